"""Set the fitted curves beside nonparametric ones, in groups of risk."""

from __future__ import annotations

import numpy as np
import pandas as pd

from symdiv.divergence import link
from symdiv.divergence.laws import Law
from symdiv.models.survival.algebra import spread_evenly
from symdiv.models.survival.estimator import Estimator
from symdiv.models.survival.model import Model
from symdiv.models.survival.outcome import Array, Outcome, Places
from symdiv.models.survival.prediction import default_times

_MEMBERS = 500  # of a group, whose mean curve is as good as that of all


def calibration_table(model: Model, groups: int) -> pd.DataFrame:
    """See `SurvivalFit.calibration`."""
    outcome, effects = model.cohort.outcome, model.effects(model.cohort.subjects)
    cuts = np.quantile(effects, np.arange(1, groups) / groups, method="lower")
    members = np.unique(cuts.searchsorted(effects), return_inverse=True)[1]
    times = default_times(model)
    tables = []
    for group in range(members.max() + 1):
        rows = np.flatnonzero(members == group)
        own = outcome.take(rows)
        seen = times[times <= own.time.max()]
        curves = {
            "fitted": _mean_curve(model, rows, effects, seen),
            "observed": observed_curve(own, seen),
        }
        tables.append(pd.DataFrame({"group": group + 1, "rows": len(rows), "time": seen, **curves}))
    return pd.concat(tables, ignore_index=True)


def _mean_curve(model: Model, rows: Places, effects: Array, times: Array) -> Array:
    """Average over a systematic sample."""
    law, outcome = model.estimator.link.law, model.cohort.outcome.take(rows)
    effects, weights = effects[rows], outcome.case_weights
    if outcome.entry is not None:
        starts = model.levels[model.knots.find(outcome.entry, outcome.strata)]
        weights = untruncate(law, starts + effects, weights)
    chosen = spread_evenly(outcome.sorted_rows(effects), weights, _MEMBERS)
    knots = model.knots.find(
        times, None if outcome.strata is None else outcome.strata[chosen, None]
    )
    return law.sf(model.levels[knots] + effects[chosen, None]).mean(axis=0)


def untruncate(law: Law, entries: Array, weights: Array) -> Array:
    """Let each row, which entered at some h + η, stand also for those who failed before that."""
    return np.where(entries < np.inf, weights, 0) / law.sf(entries).clip(1e-100)


def observed_curve(outcome: Outcome, times: Array) -> Array:
    """Return Kaplan and Meier's or Turnbull's curve, which is any link's fit without features."""
    estimator, pooled = Estimator(link("po"), "mle"), outcome._replace(strata=None, offset=None)
    try:
        sample = estimator.prepare(np.empty((len(outcome.time), 0)), pooled)
    except ValueError:  # there is no event, or just one time at which all fail
        return np.asarray(times < outcome.time[outcome.event].min(initial=np.inf), float)
    return estimator.link.law.sf(estimator.solve(sample).levels[sample.knots.find(times)])
