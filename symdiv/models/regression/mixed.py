"""Integrate a normal random intercept out of each group, by adaptive Gauss-Hermite quadrature.

The predictor is η + σu for a standard normal u. Derivatives are posterior moments (Fisher's and
Louis's identities), taken with the nodes moving as the posterior does. With fixed nodes, a group of
millions of trials would give its information as the difference of two huge numbers.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag
from scipy.special import roots_hermitenorm

from symdiv.models._optimiser import Status, maximise
from symdiv.models.fitted import Array
from symdiv.models.regression.families import law_of, likelihood_of
from symdiv.models.regression.problem import Problem, Solution, batches

#: Each rule is used only if the next agrees with it.
NODES = (12, 25, 60, 150, 340)
_CHUNK = 2048  # rows, give or take a group


class MixedProblem(Problem):
    """Rows that are independent given their group's intercept, whose sd ends `theta`."""

    __slots__ = ()

    @property
    def roles(self) -> tuple[str, ...]:
        """The parameter that each part predicts."""
        return (*super().roles, "sd")

    @property
    def codes(self) -> NDArray[np.intp]:
        """Each row's group."""
        assert self.groups is not None
        return self.groups

    @property
    def unit_count(self) -> int:
        """The number of groups."""
        return int(self.codes.max()) + 1

    @property
    def uniform(self) -> bool:
        """False, since rows differ in their groups."""
        return False

    def without_groups(self) -> Problem:
        """Return the model whose random intercept has no spread."""
        weights = None if self.weights is None else self.weights[self.codes]
        return Problem(self.family, self.link, self.y, self.trials, weights, self.parts[:1])

    def chunks(self) -> Iterator[Chunk]:
        """Yield runs of whole groups."""
        order, rows = np.argsort(self.codes, kind="stable"), self.without_groups()
        starts = np.append(0, np.cumsum(np.bincount(self.codes)))
        cuts = np.searchsorted(
            starts, np.arange(0, len(order) + _CHUNK, _CHUNK).clip(0, len(order))
        )
        for first, stop in pairwise(np.unique(cuts)):
            own = order[starts[first] : starts[stop]]
            local = starts[first:stop] - starts[first]
            yield Chunk(rows.take(own), own, self.codes[own] - first, local, slice(first, stop))

    def pointwise(self, theta: Array, y: Array) -> Array:
        """Return each group's log-likelihood for possible outcomes, keeping their leading axes."""
        values = self.per_unit(likelihood_of(self.family, self.link).constants(y, self.trials))
        for chunk in self.chunks():
            own = y[..., chunk.rows]
            for batch in batches(own.shape, self.nodes):
                values[batch, chunk.groups] += chunk.integrate(theta, own[batch], self.nodes).value
        return values

    def per_unit(self, values: NDArray[Any]) -> Array:
        """Add up the last axis within groups."""
        order = np.argsort(self.codes, kind="stable")
        starts = np.searchsorted(self.codes[order], np.arange(self.unit_count))
        return np.add.reduceat(values[..., order], starts, axis=-1)

    def scores(self, theta: Array) -> Array:
        """Return the gradient of each group's log-likelihood."""
        weights = np.zeros(self.unit_count)
        return np.vstack([c.differentiate(theta, self.nodes, weights)[1] for c in self.chunks()])

    def modes(self, theta: Array) -> Array:
        """Return each group's most probable intercept."""
        return theta[-1] * np.hstack([c.find_modes(theta, c.problem.y)[0] for c in self.chunks()])

    def law(self, predictors: Sequence[Array]) -> Any:
        """Return None, since the rows are dependent."""

    def simulate(self, theta: Array, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        """Draw new intercepts, and then outcomes, with the rows on the last axis."""
        effects = theta[-1] * rng.standard_normal((*shape[:-1], self.unit_count))
        predictor = self.predictors(theta)[0] + effects[..., self.codes]
        law = law_of(self.family, self.link, [predictor], self.trials)
        return np.asarray(law.rvs(shape, rng), dtype=float)


class Posterior(NamedTuple):
    """The quadrature of some groups. Nodes are on the first axis."""

    value: Array
    nodes: Array
    shares: Array
    terms: Array  #: the kernel's, at each node and row
    curves: Array  #: of each row, at the mode


class Chunk(NamedTuple):
    """Whole groups, with each one's rows together."""

    problem: Problem
    rows: NDArray[np.intp]  #: in the whole problem
    codes: NDArray[np.intp]
    starts: NDArray[np.intp]
    groups: slice  #: in the whole problem

    def _sum(self, values: Array) -> Array:
        return np.add.reduceat(values, self.starts, axis=-1)

    def _terms(self, y: Array, eta: Array, effects: Array) -> Array:
        likelihood = likelihood_of(self.problem.family, self.problem.link)
        return likelihood.derivatives(y, [eta + effects[..., self.codes]], self.problem.trials)

    @np.errstate(all="ignore")
    def find_modes(self, theta: Array, y: Array) -> tuple[Array, Array]:
        """Return each group's mode of u, by bracketed Newton steps, and each row's curvature."""
        eta, sd = self.problem.parts[0].predict(theta[:-1]), theta[-1]
        u = np.zeros((*y.shape[:-1], len(self.starts)))
        low, high, reach = u - np.inf, u + np.inf, 2 / abs(sd)
        for _ in range(200):
            terms = self._terms(y, eta, sd * u)
            slope, curve = self._sum(terms[1:])
            precision = 1 + sd * sd * curve
            step = (sd * slope - u) / precision
            if not (moving := step * step * precision > 1e-10).any():
                break
            low, high = np.where(step > 0, u, low), np.where(step < 0, u, high)
            trial = u + np.clip(step, -reach, reach)
            inside = (low < trial) & (trial < high)
            u = np.where(moving, np.where(inside, trial, (low + high) / 2), u)
        return u + step, terms[2]

    @np.errstate(all="ignore")
    def integrate(self, theta: Array, y: Array, count: int) -> Posterior:
        """Centre and scale `count` nodes on each group's posterior."""
        eta, sd = self.problem.parts[0].predict(theta[:-1]), theta[-1]
        modes, curves = self.find_modes(theta, y)
        widths = 1 / np.sqrt(1 + sd * sd * self._sum(curves))
        points, log_weights = (array.reshape(-1, *[1] * y.ndim) for array in _rule(count))
        u = modes + widths * points
        terms = self._terms(y, eta, sd * u)
        logs = self._sum(terms[0]) + log_weights - u * u / 2
        top = logs.max(axis=0)
        shares = np.exp(logs - top)
        total = shares.sum(axis=0)
        return Posterior(top + np.log(total * widths), u, shares / total, terms, curves)

    @np.errstate(all="ignore")
    def differentiate(self, theta: Array, count: int, weights: Array) -> tuple[float, Array, Array]:
        """Return the weighted value, each group's scores, and the weighted information."""
        value, u, shares, terms, curves = self.integrate(theta, self.problem.y, count)
        slopes, bends = np.where(shares[:, self.codes] > 0, terms[1:], 0)
        sd, weights, design = (
            theta[-1],
            weights[self.groups],
            self.problem.parts[0].design(len(curves)),
        )

        # As the parameters change, u moves by `drift` for each coefficient, and shrinks with sd.
        precision = 1 + sd * sd * self._sum(curves)
        gain = self._sum(curves) / precision
        drift, shrink = -sd * self._sum(design * curves) / precision, sd * gain
        design = design + sd * drift[:, self.codes]
        slope, bend, lever = self._sum(slopes), self._sum(bends), u / precision
        scores = [self._sum(slopes * x) - u * d for x, d in zip(design, drift, strict=True)]
        at_nodes = np.array([*scores, slope * lever + shrink * (u * u - 1)])
        means = (at_nodes * shares).sum(axis=1)

        mass = shares * weights
        row_bends = (mass[:, self.codes] * bends).sum(axis=0)
        row_levers = ((mass * lever)[:, self.codes] * bends).sum(axis=0)
        own = bend * lever**2 + slope * shrink * lever + u * u * (2 * shrink**2 + gain) - gain
        information = np.empty((len(theta), len(theta)))
        information[:-1, :-1] = (design * row_bends) @ design.T + (drift * weights) @ drift.T
        information[-1, :-1] = information[:-1, -1] = design @ row_levers - drift @ (
            mass * (slope / precision + 2 * shrink * u)
        ).sum(axis=0)
        information[-1, -1] = (mass * own).sum()
        spreads = ((at_nodes - means[:, None]) * np.sqrt(mass)).reshape(len(theta), -1)
        return float(weights @ value), means.T, information - spreads @ spreads.T


@cache
def _rule(count: int) -> tuple[Array, Array]:
    """Return nodes, and the logs of weights that integrate a function over √(2π)."""
    points, weights = roots_hermitenorm(count)
    return points, np.log(weights / weights.sum()) + points**2 / 2


def normal_rule(count: int = NODES[-2]) -> tuple[Array, Array]:
    """Return the nodes and weights of an expectation over the standard normal."""
    points, log_weights = _rule(count)
    return points, np.exp(log_weights - points**2 / 2)


def _evaluate(
    chunks: Sequence[Chunk], weights: Array, count: int, theta: Array
) -> tuple[float, Array, Array]:
    values, scores, informations = zip(
        *(chunk.differentiate(theta, count, weights) for chunk in chunks), strict=True
    )
    return sum(values), weights @ np.vstack(scores), np.sum(informations, axis=0)


def solve_mixed(problem: MixedProblem, fixed: Solution, start: Array | None) -> Solution:
    """Maximise with ever more nodes, until more change nothing. `fixed` has no random intercept."""
    at_zero = fixed._replace(
        problem=problem._replace(nodes=NODES[0]),
        theta=np.append(fixed.theta, 0),
        information=block_diag(fixed.information, 0),
    )
    if fixed.failure:
        return at_zero
    note = "The groups differ no more than chance explains: the random intercept's sd is 0."
    at_zero = at_zero._replace(
        boundary=(*fixed.boundary, note), pinned=(*fixed.pinned, len(fixed.theta))
    )
    if fixed.boundary:
        return at_zero

    chunks, constant = list(problem.chunks()), fixed.problem.objective().constant()
    weights = np.ones(problem.unit_count) if problem.weights is None else problem.weights
    theta = start if start is not None and start[-1] else np.append(fixed.theta, 0.5)
    iterations, failure = 0, ""
    for count, more in pairwise(NODES):
        if count < problem.nodes:
            continue
        found = maximise(partial(_evaluate, chunks, weights, count), theta, iterations=40)
        theta, iterations = found.x, iterations + found.iterations
        finer = np.hstack([chunk.integrate(theta, chunk.problem.y, more).value for chunk in chunks])
        error = abs(weights @ finer - found.value) - 1e-14 * abs(found.value)
        if found.status != Status.STALLED and error < 1e-7:
            break
    else:
        if found.status == Status.STALLED or not error < 1e-3:
            failure = (
                f"the random intercept's sd reached {abs(theta[-1]):.3g} without settling; "
                "the groups may predict the outcome almost perfectly"
            )
    loglik = found.value + constant
    if not failure and loglik < fixed.loglik + 1e-9 + 1e-14 * abs(found.value):
        return at_zero._replace(iterations=iterations)
    signs = np.append(np.ones(len(theta) - 1), np.sign(theta[-1]))
    information = found.information * signs * signs[:, None]
    problem = problem._replace(nodes=count)
    return Solution(problem, theta * signs, information, loglik, iterations, failure)
