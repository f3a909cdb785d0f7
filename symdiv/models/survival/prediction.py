"""Survival curves and quantiles of new rows, with pointwise confidence limits."""

from __future__ import annotations

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from symdiv.models.columns import as_numbers
from symdiv.models.survival.cohort import Subjects
from symdiv.models.survival.knots import Knots
from symdiv.models.survival.model import Model
from symdiv.models.survival.outcome import Array, Places

#: The most rows in a table of predictions.
MAX_PREDICTIONS = 50_000_000
# Each knot's variance takes a pass over the data, so no more are used unless they are asked for.
_LANDMARKS = 500
_CELLS = 500_000  # the predictions that are worked on at once
_ROUNDING = 1e-8  # of a level


def check_level(level: float) -> float:
    """Return a confidence level, if it is one."""
    if not (isinstance(level, Real) and 0 < level < 1):
        raise ValueError(f"level must be between 0 and 1, such as 0.95, not {level!r}")
    return float(level)


def critical_value(level: float) -> float:
    """Return how many standard errors a two-sided interval reaches."""
    return float(ndtri((1 + check_level(level)) / 2))


class Curves:
    """Some rows' curves, conditional on survival to a `given` time if there is one.

    Bands are symmetric on the link's scale, h + η. For a conditional curve the scale is that of
    the log cumulative hazard, which is the same under proportional hazards.
    """

    def __init__(self, model: Model, subjects: Subjects, given: float | None) -> None:
        self.model, self.matrix, self.law = model, subjects.matrix, model.estimator.link.law
        self.strata = None if subjects.strata is None else subjects.strata[:, None]
        self.effects, self.conditional = model.effects(subjects)[:, None], given is not None
        start = np.full((len(self.matrix), 1), -np.inf if given is None else given)
        self.origins = model.knots.find(start, self.strata)
        self.start = model.levels[self.origins] + self.effects

    def values(self, knots: Places) -> Array:
        """Return the curves at some knots, on the bands' scale."""
        positions = self.model.levels[knots] + self.effects
        if not self.conditional:
            return positions
        return np.log(np.maximum(self.law.logsf(self.start) - self.law.logsf(positions), 0))

    def errors(self, knots: Places) -> Array:
        """Return the standard errors of `values`, and zero where those are infinite."""
        variances, early, both = self.model.position_moments(self.matrix, knots, self.origins[:, 0])
        values = self.values(knots)
        if self.conditional:
            a, b = (
                np.nan_to_num(np.exp(self.law.logpdf(x) - self.law.logsf(x)))
                for x in (self.model.levels[knots] + self.effects, self.start)
            )
            variances = (a * a * variances + b * b * early - 2 * a * b * both) / np.exp(2 * values)
        return np.where(np.isinf(values), 0, np.sqrt(np.maximum(variances, 0)))

    def survival(self, values: Array) -> Array:
        """Return the probabilities for values on the bands' scale."""
        return np.exp(-np.exp(values)) if self.conditional else self.law.sf(values)

    def values_for(self, probabilities: Array) -> Array:
        """Return the values at which the event has come with some probabilities."""
        return (
            np.log(-np.log1p(-probabilities)) if self.conditional else self.law.ppf(probabilities)
        )

    def reach(self, values: Array, knots: Knots) -> tuple[Array, Places]:
        """Return the first time at which each curve is at a value, or ∞, and a landmark near it."""
        if self.conditional:
            values = self.law.ilogsf(self.law.logsf(self.start) - np.exp(values))
        levels = self.model.levels
        wanted = values - self.effects - _ROUNDING
        # A stratum's levels rise as its times do, so they can be searched in the same way.
        passed = knots._replace(times=levels).passed(wanted, self.strata, "left")
        first, last = knots.passed(-np.inf, self.strata, "left"), knots.passed(np.inf, self.strata)
        times = np.where(passed < last, knots.times[np.minimum(passed + 1, last)], np.inf)
        count = last - first - (levels[last] == np.inf)
        near = np.minimum(first + 1 + _snap(np.minimum(passed - first, count - 1), count), last)
        return np.where(np.isnan(wanted), np.nan, times), near


def _snap(places: Any, count: Any) -> Places:
    """Move places among `count` to the nearest landmark. Those crowd towards both ends."""
    span, gap = np.maximum(count - 1, 1), np.pi / (_LANDMARKS - 1)
    angles = np.rint(np.arccos(np.clip(1 - 2 * places / span, -1, 1)) / gap) * gap
    snapped = np.rint(span * (1 - np.cos(angles)) / 2)
    return np.where(count > _LANDMARKS, snapped, places).astype(np.intp)


def default_times(model: Model, strata: Places | None = None) -> Array:
    """Return the times at which the curves of some strata step, or a few hundred of them."""
    knots, steps = model.knots, model.steps
    if strata is not None and knots.strata is not None:
        steps &= np.isin(knots.strata, strata)
    times = np.unique(knots.times[steps])
    return times[np.unique(_snap(np.arange(len(times)), len(times)))]


def survival_table(
    model: Model, subjects: Subjects, times: Any, level: float | None, given: float | None
) -> pd.DataFrame:
    """See `SurvivalFit.predict_survival`."""
    if times is None:
        times = default_times(model, subjects.strata)
        times = times if given is None else times[times > given]
    times, outcome = _as_vector(times, "times"), model.cohort.outcome
    followed = np.full(len(model.cohort.strata_levels) or 1, -np.inf)
    strata = np.zeros(len(outcome.time), np.intp) if outcome.strata is None else outcome.strata
    np.maximum.at(followed, strata, outcome.time)

    def predict(curves: Curves, reach: float | None) -> list[Array]:
        knots = np.maximum(model.knots.find(times, curves.strata), curves.origins)
        values = curves.values(knots)
        unseen = times > followed[0 if curves.strata is None else curves.strata]
        values[unseen & (values < np.inf)] = np.nan
        if reach is None:
            return [curves.survival(values)]
        margins = reach * curves.errors(knots)
        highest = values + margins
        if outcome.after is not None:  # a step that is under way may have been taken already
            later = np.maximum(knots, model.openings.find(times, curves.strata, "left"))
            highest = np.maximum(highest, curves.values(later) + reach * curves.errors(later))
        return [curves.survival(each) for each in (values, highest, values - margins)]

    return _tabulate(model, subjects, ("time", "survival"), times, level, given, predict)


def quantile_table(
    model: Model, subjects: Subjects, probabilities: Any, level: float | None, given: float | None
) -> pd.DataFrame:
    """See `SurvivalFit.predict_quantiles`."""
    probabilities = _as_vector(probabilities, "probabilities")
    if not ((probabilities > 0) & (probabilities < 1)).all():
        raise ValueError("probabilities must be between 0 and 1")

    def predict(curves: Curves, reach: float | None) -> list[Array]:
        values = curves.values_for(probabilities)
        times, near = curves.reach(values, model.knots)
        if reach is None:
            return [times]
        margins = reach * curves.errors(np.maximum(near, curves.origins))
        low = curves.reach(values - margins, model.openings)[0]
        return [times, low, curves.reach(values + margins, model.knots)[0]]

    return _tabulate(model, subjects, ("probability", "time"), probabilities, level, given, predict)


def _as_vector(values: Any, role: str) -> Array:
    vector = np.atleast_1d(as_numbers(values, role))
    if vector.ndim > 1 or np.isnan(vector).any():
        raise ValueError(f"{role} must be a number or a list of numbers, with none missing")
    return vector


def _tabulate(
    model: Model,
    subjects: Subjects,
    names: tuple[str, str],
    points: Array,
    level: float | None,
    given: float | None,
    predict: Any,
) -> pd.DataFrame:
    """Call `predict` on blocks of rows, and return a line for each row and point."""
    count, reach = len(subjects.labels), None if level is None else critical_value(level)
    if count * len(points) > MAX_PREDICTIONS:
        raise ValueError(
            f"{count} rows at {len(points)} points are more than the limit of "
            f"{MAX_PREDICTIONS:,} predictions; ask for fewer at a time"
        )
    if given is not None and np.isnan(given):
        raise ValueError("given must be a time, not NaN")
    columns = [names[1], *(("low", "high") * (reach is not None))]
    results, step = np.empty((len(columns), count, len(points))), _CELLS // (len(points) + 1) + 1
    for start in range(0, count if len(points) else 0, step):
        some = slice(start, start + step)
        block = Subjects._make(None if values is None else values[some] for values in subjects)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            results[:, some] = predict(Curves(model, block, given), reach)
    table = {"row": subjects.labels.to_flat_index().repeat(len(points))}
    table[names[0]] = np.tile(points, count)
    table |= zip(columns, results.reshape(len(columns), -1), strict=True)
    return pd.DataFrame(table, copy=False)
