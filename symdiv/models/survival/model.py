"""A fitted model with its data: what predictions, tests and comparisons are worked out from."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from symdiv.models.errors import CollinearityError, SeparationError
from symdiv.models.survival._newton import Status
from symdiv.models.survival._sample import Sample
from symdiv.models.survival.cohort import Cohort, Subjects
from symdiv.models.survival.diagnosis import describe_collinearity, find_separation
from symdiv.models.survival.estimator import Estimator
from symdiv.models.survival.influence import Influence
from symdiv.models.survival.knots import Knots
from symdiv.models.survival.outcome import Array, Mask, Places

_CELLS = 2_000_000  # rows times knots, in the influences that are held at once


@dataclass(frozen=True)
class Model:
    """Row z has F(t) = G(h(t) + β'(z - centres) + offset), where h is a staircase."""

    estimator: Estimator
    errors: str
    cohort: Cohort
    coef: Array
    scales: Array
    covariance: Array  #: of the coefficients times the scales
    centres: Array
    knots: Knots
    levels: Array  #: h at each knot
    loglik: float
    converged: bool
    iterations: int

    @classmethod
    def fit(cls, estimator: Estimator, cohort: Cohort, errors: str) -> Model:
        """Fit rows with positive weights, and raise if there is no single finite optimum."""
        outcome, names = cohort.outcome, cohort.names
        if errors == "sandwich" and outcome.clusters is not None and not np.ptp(outcome.clusters):
            raise ValueError("all rows are in one cluster; robust errors need many")
        sample = estimator.prepare(cohort.matrix, outcome)
        status, coef, covariance, loglik, iterations, levels = estimator.solve(sample, errors)
        if status == Status.COLLINEAR:
            raise CollinearityError(describe_collinearity(sample, names))
        if status != Status.CONVERGED:
            found = find_separation(sample, np.arange(len(names)), estimator.method == "partial")
            if found is not None:
                raise SeparationError(
                    f"separation: {' with '.join(names[j] for j in found)} ranks every event ahead "
                    "of, or level with, those who outlive it, so the likelihood has no finite "
                    "optimum"
                )
        estimates = coef / sample.scales, sample.scales, covariance, sample.centres
        ending = loglik, status != Status.STALLED, iterations
        return cls(estimator, errors, cohort, *estimates, sample.knots, levels, *ending)

    @cached_property
    def sample(self) -> Sample:
        """The data as it was fitted."""
        return self.estimator.prepare(self.cohort.matrix, self.cohort.outcome)

    @cached_property
    def influence(self) -> Influence:
        """The expansion about the fit."""
        return self.estimator.influence(self.sample, self.coef * self.scales, self.levels)

    @property
    def steps(self) -> Mask:
        """The knots at which the baseline rises."""
        return self.knots.steps(self.levels)

    @cached_property
    def openings(self) -> Knots:
        """The knots at their earliest: between that and its own time, a step's place is unknown."""
        outcome, knots = self.cohort.outcome, self.knots
        if outcome.after is None:
            return knots
        times, following = np.full(len(knots.times) + 1, -np.inf), knots.locate(outcome)[1] + 1
        own = (
            ...
            if knots.strata is None
            else np.append(knots.strata, -1)[following] == outcome.strata
        )
        np.maximum.at(times, following[own], outcome.after[own])
        return knots._replace(times=times[:-1])

    def effects(self, subjects: Subjects) -> Array:
        """Return what each row adds to the baseline."""
        return subjects.effects(self.coef, self.centres)

    def position_moments(
        self, matrix: Array, knots: Places, origins: Places
    ) -> tuple[Array, Array, Array]:
        """Return the variances of h + η at some knots and at an origin, and their covariance.

        Each row of `matrix` has a row of `knots`, and one of `origins` in the same stratum.
        """
        size = len(self.levels)
        keys, places = np.unique(knots * size + origins[:, None], return_inverse=True)
        pairs, places = np.array(np.divmod(keys, size)), places.reshape(knots.shape)
        own, mixed = np.empty((3, len(keys))), np.empty((2, len(keys), len(self.coef)))
        step = int(np.clip(_CELLS // len(self.cohort.rows), 1, 64))
        for start in range(0, len(keys), step):
            some = slice(start, start + step)
            distinct, at = np.unique(pairs[:, some], return_inverse=True)
            first, second = at = at.reshape(2, -1)
            levels, cross = self.influence.level_moments(distinct, self.covariance, self.errors)
            own[:, some] = levels[first, first], levels[second, second], levels[first, second]
            mixed[:, some] = cross[at]

        z = (matrix - self.centres) / self.scales
        shared = np.einsum("ij,ij->i", z @ self.covariance, z)[:, None]
        late, early = sum(
            (z[:, j, None] * mixed[:, places, j] for j in range(len(self.coef))),
            np.zeros((2, 1, 1)),
        )
        parts = 2 * late, 2 * early, late + early
        first, second, both = (own[k, places] + parts[k] + shared for k in range(3))
        return first, second, both
