"""Regressions whose rows share a normal random intercept within groups."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symdiv.models._optimiser import Optimum, Status, maximise
from symdiv.models.fitted import Array
from symdiv.models.regression._intercepts import RandomIntercepts
from symdiv.models.regression.draws import draw
from symdiv.models.regression.families import likelihood_of, parameters_of
from symdiv.models.regression.problem import Problem, Solution

#: An sd of the intercepts that no search goes past: the odds of groups would differ by e¹⁰⁰.
LARGEST_SD = 50.0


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

    def layout(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return the rows in order of their groups, and the boundaries of the groups among them."""
        return np.argsort(self.codes, kind="stable"), np.append(0, np.bincount(self.codes).cumsum())

    def integrals(self) -> RandomIntercepts:
        """Return what the optimiser maximises."""
        (order, starts), rows = self.layout(), len(self.y)
        main = self.parts[0].take(order)
        return RandomIntercepts(
            likelihood_of(self.family, self.link),
            self.y[order],
            np.ones(rows) if self.trials is None else self.trials[order],
            np.ascontiguousarray(main.design(rows).T),
            np.zeros(rows) if main.offset is None else main.offset,
            starts,
            np.ones(self.unit_count) if self.weights is None else self.weights,
        )

    def pointwise(self, theta: Array, y: Array) -> Array:
        """Return each group's log-likelihood for possible outcomes, keeping their leading axis."""
        values = self.per_unit(likelihood_of(self.family, self.link).constants(y, self.trials))
        outcomes = np.atleast_2d(y).take(self.layout()[0], axis=1)
        return values + self.integrals().values(theta, outcomes).reshape(values.shape)

    def per_unit(self, values: NDArray[Any]) -> Array:
        """Add up the last axis within groups."""
        order, starts = self.layout()
        return np.add.reduceat(values[..., order], starts[:-1], axis=-1)

    def scores(self, theta: Array) -> Array:
        """Return the gradient of each group's log-likelihood."""
        return self.integrals().describe(theta)[1]

    def law(self, predictors: Sequence[Array]) -> Any:
        """Return None, since the rows are dependent."""

    def simulate(self, theta: Array, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        """Draw new intercepts, and then outcomes, with the rows on the last axis."""
        effects = theta[-1] * rng.standard_normal((*shape[:-1], self.unit_count))
        predictor = self.predictors(theta)[0] + effects[..., self.codes]
        law = parameters_of(self.family, self.link, [predictor], self.trials)
        return draw(self.family, law, shape, rng)


def solve_mixed(problem: MixedProblem, fixed: Solution, start: Array | None) -> Solution:
    """Maximise the marginal likelihood, given the solution that has no random intercept."""
    theta, information = np.append(fixed.theta, 0), np.pad(fixed.information, (0, 1))
    at_zero = fixed._replace(problem=problem, theta=theta, information=information)
    if fixed.failure:
        return at_zero
    note = "The groups differ no more than chance explains: the random intercept's sd is 0."
    at_zero = at_zero._replace(
        boundary=(*fixed.boundary, note), pinned=(*fixed.pinned, len(fixed.theta))
    )
    if fixed.boundary:
        return at_zero

    integrals, constant = problem.integrals(), fixed.problem.objective().constant()
    limits = np.append(np.full(len(fixed.theta), np.inf), LARGEST_SD)
    starts = [np.append(fixed.theta, sd) for sd in (0.5, 3)]  # zero may be a lesser optimum
    for theta in starts if start is None or not start[-1] else [start, *starts]:
        found = maximise(integrals, theta, -limits, limits)
        gain = found.value + constant - fixed.loglik
        if gain > 1e-8 + 1e-14 * abs(found.value) or found.status == Status.STALLED:
            signs = np.append(np.ones(len(fixed.theta)), np.sign(found.x[-1]))
            estimates = found.x * signs, found.information * signs * signs[:, None]
            failure = _failure(found, integrals.exact)
            return Solution(problem, *estimates, found.value + constant, found.iterations, failure)
    return at_zero


def _failure(found: Optimum, exact: bool) -> str:
    if (sd := abs(found.x[-1])) < LARGEST_SD and exact and found.status == Status.CONVERGED:
        return ""
    return (
        f"the random intercept's sd reached {sd:.3g} without settling; "
        "the groups may predict the outcome almost perfectly"
    )
