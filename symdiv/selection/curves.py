"""The survival curves that subsets predict."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from symdiv.models.columns import as_numbers
from symdiv.models.parallel import stop_if_abandoned
from symdiv.models.survival.calibration import untruncate
from symdiv.models.survival.cohort import Subjects
from symdiv.models.survival.outcome import Array, Places
from symdiv.models.survival.prediction import MAX_PREDICTIONS
from symdiv.selection.enumeration import Members
from symdiv.selection.fitting import fit_batch, map_batches, split_by
from symdiv.selection.information import mean_features
from symdiv.selection.mixture import merge_shifts
from symdiv.selection.reporting import evenly_spaced
from symdiv.selection.study import Study

_NO_TERMS = np.empty((1, 0), np.int16)
_TIMES = 500
_CELLS = 50_000  # the probabilities that are worked on at once


def choose_times(study: Study, times: ArrayLike | None) -> Array:
    """Check the times that were asked for, or return evenly spaced event times."""
    if times is None:
        events = np.unique(study.outcome.time[study.outcome.event])
        return events[evenly_spaced(len(events), _TIMES)]
    values = np.atleast_1d(as_numbers(times, "times"))
    if values.ndim > 1 or not len(values) or np.isnan(values).any():
        raise ValueError("times must be a list of one or more numbers, none of them missing")
    return values


def check_size(curves: int, times: int) -> None:
    """Refuse a table that is empty or too large."""
    if not 0 < curves * times <= MAX_PREDICTIONS:
        limit = f"ask for 1 to {MAX_PREDICTIONS:,} predictions at a time"
        raise ValueError(f"there are {curves:,} curves at {times:,} times; {limit}")


def tabulate(values: Array, times: Array, ends: Array | float, labels: Any) -> pd.DataFrame:
    """Return a column for each curve, which is unknown after its end unless it is zero."""
    values = np.where((times[:, None] > ends) & (values.T > 0), np.nan, np.minimum(values.T, 1))
    return pd.DataFrame(values, pd.Index(times, name="time"), labels)


def work(subjects: Subjects, times: Array) -> int:
    """Return the cost of predicting at `times`, in rows of a fit."""
    return len(subjects.matrix) * len(times) // 4


def follow_up(study: Study, subjects: Subjects) -> Array:
    """Return the last time that was observed in each subject's stratum."""
    outcome = study.outcome
    if outcome.strata is None:
        return np.full(len(subjects.matrix), outcome.time.max())
    last = np.full(len(study.specials.strata_levels), -np.inf)
    np.maximum.at(last, outcome.strata, outcome.time)
    return last[subjects.strata]


def _blocks(count: int, cells: int) -> list[slice]:
    """Cut `count` items, each of so many cells, into pieces that stay in the cache."""
    step = max(1, _CELLS // cells)
    return [slice(start, start + step) for start in range(0, count, step)]


def predict_batch(
    study: Study, members: Members, subjects: Subjects, times: Array
) -> Iterator[tuple[Places, slice, Array]]:
    """Yield some subsets' places, some subjects, and an array (subsets, subjects, times).

    Each subset has its own fitted baseline. Those that cannot be fitted are left out.
    """
    for fits in fit_batch(study, members, baselines=True):
        assert fits.baselines is not None
        fitted = np.flatnonzero(fits.statuses == 0)
        for rows in _blocks(len(subjects.matrix), len(times)):
            features = subjects.matrix[rows, fits.columns] - fits.sample.centres
            strata = None if subjects.strata is None else subjects.strata[rows, None]
            knots = np.atleast_2d(fits.sample.knots.find(times, strata))
            for some in (fitted[b] for b in _blocks(len(fitted), len(features) * len(times))):
                stop_if_abandoned()
                effects = np.einsum("sj,ij->si", fits.coefs[some], features)
                if subjects.offset is not None:
                    effects += subjects.offset[rows]
                positions = fits.baselines[some[:, None, None], knots] + effects[..., None]
                yield fits.places[some], rows, study.link.law.sf(positions)


def mix(
    study: Study,
    members: Members,
    weights: Array,
    subjects: Subjects,
    shares: Array | None,
    times: Array,
    workers: int | None,
) -> Array:
    """Return the weighted sum of the subsets' curves, in an array (subjects, times).

    Given the subjects' `shares`, it has one row, their mean.
    """
    task = partial(_mix_batch, subjects=subjects, shares=shares, times=times)
    sums = map_batches(task, study, members, workers, weights, extra_work=work(subjects, times))
    return sum(sums, np.zeros(()))


def _mix_batch(
    study: Study,
    members: Members,
    weights: Array,
    subjects: Subjects,
    shares: Array | None,
    times: Array,
) -> Array:
    if shares is not None:
        means = _each_batch(study, members, subjects, shares, times)
        return np.einsum("s,st->t", weights, means)[None]
    total = np.zeros((len(subjects.matrix), len(times)))
    for places, rows, values in predict_batch(study, members, subjects, times):
        total[rows] += np.einsum("s,sit->it", weights[places], values)
    return total


def each(
    study: Study,
    members: Members,
    subjects: Subjects,
    shares: Array,
    times: Array,
    workers: int | None,
) -> Array:
    """Return each subset's mean curve over the subjects, in an array (subsets, times)."""
    task = partial(_each_batch, subjects=subjects, shares=shares, times=times)
    means = map_batches(task, study, members, workers, extra_work=work(subjects, times))
    return np.vstack(list(means))


def _each_batch(
    study: Study, members: Members, subjects: Subjects, shares: Array, times: Array
) -> Array:
    """Subjects whose effects lie close together are merged, so a large study costs little more."""
    means, link = np.zeros((len(members), len(times))), study.link
    strata = np.zeros(len(shares), np.intp) if subjects.strata is None else subjects.strata
    for fits in fit_batch(study, members, baselines=True):
        assert fits.baselines is not None
        for rows in split_by(strata):
            features = subjects.matrix[rows[:, None], fits.columns] - fits.sample.centres
            offset = 0 if subjects.offset is None else subjects.offset[rows]
            knots = fits.sample.knots.find(times, strata[rows[0]])
            for k in np.flatnonzero(fits.statuses == 0):
                stop_if_abandoned()
                effects = np.einsum("ij,j->i", features, fits.coefs[k]) + offset
                shifts, masses = merge_shifts(link, effects, shares[rows])
                for some in _blocks(len(shifts), len(times)):
                    values = link.law.sf(fits.baselines[k, knots] + shifts[some, None])
                    means[fits.places[k]] += np.einsum("i,it->t", masses[some], values)
    return means


def null_curves(study: Study, subjects: Subjects, times: Array) -> Array:
    """Return the curves of the model with no terms, in an array (subjects, times)."""
    return _mix_batch(replace(study, forced=()), _NO_TERMS, np.ones(1), subjects, None, times)


def population_shares(study: Study, member: Members, rows: Places, shares: Array) -> Array:
    """Return the shares of some rows before truncation, by one subset's chances of entering."""
    own = study.outcome.take(rows)
    if own.entry is None:
        return shares
    (fits,) = fit_batch(study, member, baselines=True)
    assert fits.baselines is not None
    subjects = study.subjects(rows)._replace(matrix=study.matrix[rows[:, None], fits.columns])
    starts = fits.baselines[0, fits.sample.knots.find(own.entry, own.strata)]
    entries = starts + subjects.effects(fits.coefs[0], fits.sample.centres)
    weights = untruncate(study.link.law, entries, shares)
    return weights / weights.sum()


def shift_null(
    study: Study, coefs: Any, weights: Array, subjects: Subjects, shares: Array | None, times: Array
) -> Array:
    """Return `mix` for models that shift the null's curve by β'(z - reference)."""
    law, complete = study.link.law, study.complete
    origins = study.origin
    if origins is None:
        own = study.outcome.take(complete)
        origins = mean_features(study.matrix[complete], own, subjects.strata)
    features = subjects.matrix - origins

    total = np.zeros((len(features) if shares is None else 1, len(times)))
    for _, rows, null in predict_batch(replace(study, forced=()), _NO_TERMS, subjects, times):
        positions, mixed = law.isf(null), np.zeros(null.shape[1:])
        for some in _blocks(len(weights), null.size):
            values = law.sf(positions + (coefs[some] @ features[rows].T)[..., None])
            mixed += np.einsum("s,sit->it", weights[some], values)
        if shares is None:
            total[rows] = mixed
        else:
            total += np.einsum("i,it->t", shares[rows], mixed)
    return total
