"""What `compare` needs of a survival fit: each unit's log-likelihood, and its divergence."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from symdiv.models.survival.algebra import sum_by
from symdiv.models.survival.estimates import Estimates
from symdiv.models.survival.estimator import Estimator
from symdiv.models.survival.grid import lay_pieces
from symdiv.models.survival.model import Model
from symdiv.models.survival.outcome import Array, Outcome, Places
from symdiv.models.survival.shape import interval_terms

_CUTS = 500  # the most event times that a divergence tells apart, in each stratum
_CELLS = 200_000  # that are worked on at once


class Comparable(Estimates):
    """A fit as a model of independent units: its clusters, or else its rows.

    It has no model of the censoring, so it cannot simulate.
    """

    @property
    def _likelihood(self) -> Model:
        if self.method != "mle":
            raise ValueError(
                "a partial likelihood is not a probability of the data, so it cannot be compared "
                "between models; fit with method='mle'"
            )
        return self._model

    @property
    def discrete(self) -> bool:
        """True: the likelihood is a product of probabilities."""
        return True

    @property
    def nparams(self) -> int:
        """The number of coefficients and of the baseline's distinct finite levels."""
        model = self._likelihood
        return len(self.names) + int(np.isfinite(model.levels[model.steps]).sum())

    @property
    def outcomes(self) -> Array:
        """Each row's interval for its event, its entry, its stratum and its weight in a unit."""
        outcome = self._data.outcome
        upper = np.where(outcome.event, outcome.time, np.inf)
        entry = -np.inf if outcome.entry is None else outcome.entry
        strata = 0 if outcome.strata is None else outcome.strata
        within = _find_units(outcome)[2]
        return np.column_stack(np.broadcast_arrays(outcome.lower, upper, entry, strata, within))

    @property
    def rows(self) -> Places:
        """The positions in the data of the rows that were used."""
        return self._data.rows.copy()

    @property
    def units(self) -> Places:
        """Each row's unit."""
        return _find_units(self._data.outcome)[0]

    @property
    def weights(self) -> Array:
        """How many times each unit was observed. Fractional case weights stay within the units."""
        return _find_units(self._data.outcome)[1].copy()

    @property
    def pointwise_loglik(self) -> Array:
        """The log-likelihood of one observation of each unit."""
        return _by_unit(self._data.outcome, _row_logliks(self._likelihood)[None])[0]

    def laws(self) -> None:
        """Return None: `unit_kl` stands in for the fitted laws."""

    def unit_kl(self, other: Comparable) -> Array:
        """Return each unit's K(self : other), between the fitted laws of its event times.

        All that follows the last event counts as one outcome, and more than 500 event times in a
        stratum are merged into 500 runs.
        """
        divergences = _row_divergences(self._likelihood, other._likelihood)
        return _by_unit(self._data.outcome, divergences[None])[0]

    def scores(self) -> Array:
        """Return each unit's gradient of the profile likelihood, in the coefficients."""
        return _by_unit(self._data.outcome, self._likelihood.influence.scores).T * self._scales

    def information(self) -> Array:
        """Return the negated Hessian of the profile likelihood."""
        return self._likelihood.influence.information * self._scales * self._scales[:, None]

    def structure(self) -> dict[str, Any]:
        """Return what decides whether one model is a special case of another."""
        cohort = self._likelihood.cohort
        return {
            "name": f"{self.link.name} survival",
            "family": f"survival with {self.link!r}",
            "designs": {"mean": np.column_stack([np.ones(self.nobs), cohort.matrix])},
            "offset": cohort.outcome.offset,
        }

    def refit(self, *, weights: Any) -> Self:
        """Fit the model with other `weights` of the units. Those with none are left out."""
        units, counts, within = _find_units(self._data.outcome)
        weights = np.asarray(weights, float)
        if weights.shape != counts.shape or not (np.isfinite(weights) & (weights >= 0)).all():
            raise ValueError(f"weights must be {len(counts)} finite numbers that are not negative")
        cohort = self._data.weighted(weights[units] * within)
        model = Model.fit(Estimator(self.link, self.method), cohort, self.errors)
        return self._of(model, self.dropped, self._weightless + self.nobs - len(cohort.rows))


def _find_units(outcome: Outcome) -> tuple[Places, Array, Array]:
    """Return each row's unit, how often each unit was observed, and each row's weight within it."""
    rows, weights = np.arange(len(outcome.time)), outcome.case_weights
    if outcome.default_errors == "ordinary":
        return rows, weights, np.ones(len(rows))
    units = rows if outcome.clusters is None else np.unique(outcome.clusters, False, True)[1]
    return units, np.ones(units.max() + 1), weights


def _by_unit(outcome: Outcome, values: Array) -> Array:
    """Add up a column for each row within one observation of each unit."""
    units, counts, weights = _find_units(outcome)
    return sum_by(units, values * weights, len(counts))


def _row_logliks(model: Model) -> Array:
    """Return the log-probability of what was seen of each row."""
    outcome, levels = model.cohort.outcome, np.append(model.levels, np.inf)
    pieces = lay_pieces(outcome, model.knots, model.knots.locate(outcome))
    effects = model.effects(model.cohort.subjects)[pieces.rows]
    ends = levels[pieces.below] + effects, levels[pieces.above] + effects
    log_masses = interval_terms(model.estimator.link, *ends)[0]
    return sum_by(pieces.rows, pieces.signs[None] * log_masses, len(outcome.time))[0]


def _row_divergences(first: Model, second: Model) -> Array:
    """Return K(first : second) between each row's laws of the event time, given its entry.

    Time is cut where both baselines rise, and all that follows the last cut is one cell.
    """
    layouts = [(*model.knots, model.cohort.rows) for model in (first, second)]
    if not all(map(np.array_equal, *layouts)):
        raise ValueError("the fits must have the same rows, outcomes and strata")
    knots, outcome = first.knots, first.cohort.outcome
    cuts = np.flatnonzero(first.steps & second.steps)
    starts, stops = (
        cuts.searchsorted(knots.passed(np.full(len(outcome.time), end), outcome.strata), "right")
        for end in (-np.inf, np.inf)
    )
    entered = knots.level_of(knots.locate(outcome)[0], outcome.strata)
    width = min(int((stops - starts).max()), _CUTS)
    divergences, step = np.zeros(len(entered)), _CELLS // width
    usable = np.flatnonzero((stops > starts) & (first.levels[entered] < np.inf))
    effects = [model.effects(model.cohort.subjects) for model in (first, second)]
    for start in range(0, len(usable), step):
        rows = usable[start : start + step, None]
        places = starts[rows] + (np.arange(1, width + 1) * (stops - starts)[rows] - 1) // width
        edges = np.hstack([entered[rows], np.maximum(cuts[places], entered[rows])])
        own, other = (
            _log_cells(model, model.levels[edges] + effect[rows])
            for model, effect in zip((first, second), effects, strict=True)
        )
        with np.errstate(invalid="ignore"):
            terms = np.exp(own) * (own - other)
        divergences[rows[:, 0]] = terms.sum(axis=1, where=np.exp(own) > 0)
    return np.maximum(divergences, 0)


def _log_cells(model: Model, lower: Array) -> Array:
    """Return the log-probability from each edge to the next, given survival to the first."""
    upper = np.hstack([lower[:, 1:], np.full((len(lower), 1), np.inf)])
    link, filled = model.estimator.link, upper > lower
    cells = np.full(lower.shape, -np.inf)
    cells[filled] = interval_terms(link, lower[filled], upper[filled])[0]
    return cells - link.law.logsf(lower[:, :1])
