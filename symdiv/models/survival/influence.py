"""How a fit responds to each subject: the source of its robust errors and of its curves' bands."""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from symdiv.divergence import Link
from symdiv.models.survival._likelihood import PartialLikelihood
from symdiv.models.survival._odds import OddsLikelihood
from symdiv.models.survival._sample import Sample
from symdiv.models.survival._system import LevelSystem
from symdiv.models.survival.algebra import invert, multiply, pool, sum_by
from symdiv.models.survival.grid import lay_pieces
from symdiv.models.survival.outcome import Array, Places
from symdiv.models.survival.shape import interval_terms, shape_of

_SIDES = 16  # that are solved for at once


class Influence(ABC):
    """First-order expansions about a fit, in the sample's standardised units.

    Attributes
    ----------
    information : ndarray
        The negated Hessian in the coefficients, with the baseline following them.
    scores : ndarray
        A column for each input row: what a unit of its weight adds to the gradient.
    """

    sample: Sample
    information: Array

    @property
    @abstractmethod
    def scores(self) -> Array:
        """See the class."""

    @abstractmethod
    def level_slopes(self, knots: Places) -> Array:
        """Return a row for each knot: the derivatives of its level in the coefficients."""

    @abstractmethod
    def level_scores(self, knots: Places) -> Array:
        """Return a row for each knot: its level's derivative in each weight, at fixed β."""

    @abstractmethod
    def level_covariance(self, knots: Places) -> tuple[Array, Array]:
        """Return the model's covariance of the levels at fixed β, and theirs with the gradient."""

    @cached_property
    def inverse(self) -> Array:
        """The inverse of the information, or NaN if that is not positive definite."""
        return invert(self.information)

    @cached_property
    def shifts(self) -> Array:
        """A column for each independent unit: how far it moves the coefficients."""
        return multiply(self.inverse, pool(self.sample.outcome, self.scores))

    def covariance(self, errors: str) -> Array:
        """Return the sandwich, or else the inverse of the information."""
        return multiply(self.shifts, self.shifts.T) if errors == "sandwich" else self.inverse

    def level_moments(self, knots: Places, covariance: Array, errors: str) -> tuple[Array, Array]:
        """Return the levels' covariance, and theirs with the coefficients, which have theirs."""
        if errors == "sandwich":
            moves = pool(self.sample.outcome, self.level_scores(knots))
            own, mixed = moves @ moves.T, moves @ self.shifts.T
        else:
            own, mixed = self.level_covariance(knots)
            mixed = mixed @ self.inverse
        slopes = self.level_slopes(knots)
        total = mixed + slopes @ covariance
        return own + total @ slopes.T + slopes @ mixed.T, total


class FullInfluence(Influence):
    """For maximum likelihood. Knots with no mass are merged with the one before."""

    def __init__(self, sample: Sample, link: Link, coef: Array, levels: Array) -> None:
        knots, outcome = sample.knots, sample.outcome
        if sample.grid is None:
            kept = outcome.take(sample.order)
            pieces = lay_pieces(kept, knots, knots.locate(kept))
        else:
            pieces = sample.grid.pieces
        rises = np.concatenate([[True], knots.steps(levels)[1:], [True]])
        self.sample, self._signs = sample, pieces.signs
        self._places = np.cumsum(rises, dtype=np.intc) - np.intc(1)
        self.levels = np.append(levels, np.inf)[rises]
        self.below, self.above = self._places[pieces.below], self._places[pieces.above]

        effects = np.einsum("j,ji->i", coef, sample.design)
        effects += 0 if outcome.offset is None else outcome.offset[sample.order]
        lower, upper = self.levels[self.below] + effects, self.levels[self.above] + effects
        terms = interval_terms(link, lower, upper)
        if shape_of(link).kinked:
            terms[3:5] = _smooth_curvatures(link, lower, upper, int(outcome.event.sum()))
        self._slopes, self._terms = terms[1:3], terms * pieces.weights
        self._system = LevelSystem(len(self.levels), sample.rows, _SIDES)
        self._system.load(self.levels, self.below, self.above, self._terms)
        self._shadows, self.information, self._scores = self.project(sample.design, sample.design)

    @property
    def scores(self) -> Array:
        """See `Influence`."""
        return self._scores

    def project(
        self, lower: Array, upper: Array, rates: tuple[Array, Array] | None = None
    ) -> tuple[Array, Array, Array]:
        """Regress on the levels some features, given at each piece's two ends.

        They may depend on the level there, with derivatives `rates`. Return each level's share of
        them, and the information and scores of what is left.
        """
        _, slope_lower, slope_upper, curve_lower, curve_upper, coupling = self._terms
        pull = coupling * (lower - upper)
        sides = self._at_levels(curve_lower * lower + pull, curve_upper * upper - pull)
        if rates is not None:
            drifts = self._at_levels(slope_lower * rates[0], slope_upper * rates[1])
            sides -= drifts
        shadows = self._system.divide(sides.T).T
        lower, upper = lower - shadows[:, self.below], upper - shadows[:, self.above]
        parts = (lower, curve_lower), (upper, curve_upper), (lower - upper, coupling)
        information = np.sum([multiply(z * weights, z.T) for z, weights in parts], axis=0)
        if rates is not None:
            mixed = multiply(drifts, shadows.T)
            information += mixed + mixed.T
        return shadows, information, self._gather(lower, upper)

    def level_slopes(self, knots: Places) -> Array:
        """See `Influence`."""
        return -self._shadows[:, self._places[knots]].T

    def level_scores(self, knots: Places) -> Array:
        """See `Influence`."""
        responses = self._responses(knots)
        return self._gather(responses[:, self.below], responses[:, self.above])

    def level_covariance(self, knots: Places) -> tuple[Array, Array]:
        """See `Influence`."""
        own = self._responses(knots)[:, self._places[knots]]
        return own, np.zeros((len(knots), self.sample.features))

    def _at_levels(self, lower: Array, upper: Array) -> Array:
        size = len(self.levels)
        return sum_by(self.below, lower, size) + sum_by(self.above, upper, size)

    def _responses(self, knots: Places) -> Array:
        sides = np.zeros((len(self.levels), len(knots)))
        sides[self._places[knots], np.arange(len(knots))] = 1
        return self._system.divide(sides).T

    def _gather(self, lower: Array, upper: Array) -> Array:
        """Return each input row's derivative along moves of its pieces' ends."""
        slopes = self._slopes * self._signs
        values = slopes[0] * lower + slopes[1] * upper
        return sum_by(self.sample.order, values, len(self.sample.outcome.time))


def _smooth_curvatures(link: Link, lower: Array, upper: Array, events: int) -> Array:
    """Average the curvatures over a window that shrinks with n, as quantile regression does.

    A kink holds all the curvature, and the few rows that sit on it would decide the errors. A wide
    window has a small share, for samples so small that the narrow one may be empty.
    """

    def over(width: float) -> Array:
        ends = (interval_terms(link, lower + d, upper + d)[1:3] for d in (-width, width))
        return np.subtract(*ends) / (2 * width)

    return (events * over(events ** (-1 / 3)) + over(4)) / (events + 1)


class PartialInfluence(Influence):
    """For a partial likelihood, whose derivatives in the weights hold for any ties."""

    def __init__(self, likelihood: PartialLikelihood, coef: Array) -> None:
        self.sample, self._likelihood, self._coef = likelihood.sample, likelihood, coef
        self.information = likelihood.information_at(coef) * self.sample.weight_scale

    @cached_property
    def scores(self) -> Array:
        """See `Influence`. They are central differences, over 1/1000 of a standard error."""
        scores, slopes = self._zeros(len(self._coef)), self._likelihood.weight_slopes
        steps = 1e-3 * np.sqrt(self.sample.weight_scale / abs(self.information.diagonal()))
        for j, step in enumerate(np.diag(steps)):
            change = slopes(self._coef + step) - slopes(self._coef - step)
            scores[j, self.sample.order] = change / (2 * step[j])
        return scores

    def level_slopes(self, knots: Places) -> Array:
        """See `Influence`."""
        return self._errors[knots, 2 : 2 + len(self._coef)]

    def level_scores(self, knots: Places) -> Array:
        """See `Influence`."""
        scores = self._zeros(len(knots))
        for k in np.flatnonzero(knots):
            scores[k, self.sample.order] = self._recursion.level_slopes(self._coef, knots[k])
        return scores / self.sample.weight_scale

    def level_covariance(self, knots: Places) -> tuple[Array, Array]:
        """See `Influence`. The knots are of one stratum."""
        variances, growths = self._errors[:, :2].T
        first, second = np.minimum.outer(knots, knots), np.maximum.outer(knots, knots)
        own = variances[first] * np.exp(growths[second] - growths[first])
        return own / self.sample.weight_scale, self._errors[knots, 2 + len(self._coef) :]

    @cached_property
    def _recursion(self) -> OddsLikelihood:
        odds = self._likelihood
        return odds if isinstance(odds, OddsLikelihood) else OddsLikelihood(self.sample, 0)

    @cached_property
    def _errors(self) -> Array:
        return self._recursion.level_errors(self._coef)

    def _zeros(self, count: int) -> Array:
        return np.zeros((count, len(self.sample.outcome.time)))
