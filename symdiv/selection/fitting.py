"""Fit subsets in batches. A batch sorts the data once, and starts each fit from the one before."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from symdiv.models.parallel import progress, run_tasks
from symdiv.models.survival._newton import Status
from symdiv.models.survival._sample import Sample
from symdiv.models.survival.diagnosis import find_separation
from symdiv.models.survival.outcome import Outcome
from symdiv.selection.enumeration import Members
from symdiv.selection.study import Array, Mask, Places, Study, group_rows

T = TypeVar("T")

#: Stored rankings hold places in this list, so it may only grow.
STATUSES = ("ok", "separation", "not converged", "collinear", "too few events")

# Rows times subsets in one batch: enough to hide its set-up, and done in well under a second.
_BATCH_WORK = 200_000
_SMALLEST_BATCH = 4
# Subsets of many terms share few columns, and a batch pays for all that it holds.
_WIDE, _WIDE_BATCH = 64, 64


@dataclass(frozen=True)
class Fits:
    """The fits of subsets that share their rows. Those that failed have NaN for every figure."""

    places: Places  #: of the subsets, in their batch
    columns: Places  #: of the study, those that any of the subsets uses
    included: Mask  #: for each subset, which of `columns` it uses
    matrix: Array  #: the rows of `columns`
    outcome: Outcome
    sample: Sample
    statuses: NDArray[np.int8]  #: places in STATUSES
    coefs: Array  #: in the data's units, and zero for a column that is left out
    logliks: Array
    baselines: Array | None


def map_batches(
    function: Callable[..., T],
    study: Study,
    members: Members,
    workers: int | None,
    *extras: NDArray[np.generic],
    extra_work: int = 0,
) -> Iterator[T]:
    """Yield ``function(study, batch, *extras)`` for each batch of `members`.

    Each of `extras` has a row for each subset. `extra_work` is what `function` spends on a subset
    besides its fit, in rows. Batches do not depend on the number of workers.
    """
    size = max(_SMALLEST_BATCH, _BATCH_WORK // (len(study.matrix) + extra_work))
    size = min(size, _WIDE_BATCH) if len(study.names) > _WIDE else size
    batches = [slice(start, start + size) for start in range(0, len(members), size)]
    tasks = (partial(function, study, members[b], *(each[b] for each in extras)) for b in batches)
    with progress(len(members), "fit") as advance:
        results = run_tasks(tasks, workers)
        for batch, result in zip(batches, results, strict=True):
            advance(len(members[batch]))
            yield result


def fit_batch(study: Study, members: Members, baselines: bool = False) -> Iterator[Fits]:
    """Fit each subset to the rows that have its terms. One with too few events is left out."""
    included, gaps = study.columns(members), np.isnan(study.matrix)
    patterns = gaps[group_rows(gaps)[0]] if gaps.any() else gaps[:0]
    for places in share_rows(included @ patterns.T):
        columns = np.flatnonzero(included[places].any(axis=0))
        rows = np.flatnonzero(~gaps[:, columns].any(axis=1))
        matrix, outcome = study.matrix[:, columns], study.outcome
        if len(rows) < len(gaps):
            matrix, outcome = matrix[rows], outcome.take(rows)
        try:
            sample = study.estimator.prepare(matrix, outcome)
        except ValueError:
            continue
        solver = study.estimator.solver(sample)
        chosen = np.ascontiguousarray(included[places][:, columns])
        results = solver.fit_subsets(chosen, baselines)
        collinear = (results[0] == Status.COLLINEAR).any()
        if collinear and (spare := _spare_columns(study, columns, matrix)).any():
            chosen &= ~spare
            results = solver.fit_subsets(chosen, baselines)
        statuses, coefs, logliks = results[:3]
        labels = diagnose(sample, study.method, statuses, chosen)
        coefs[labels != 0] = logliks[labels != 0] = np.nan
        yield Fits(
            places,
            columns,
            chosen,
            matrix,
            outcome,
            sample,
            labels,
            coefs / sample.scales,
            logliks,
            results[3] if baselines else None,
        )


def share_rows(lost: Mask) -> list[Places]:
    """Group fits by the rows that they lose, which `lost` marks for each."""
    if not lost.any():
        return [np.arange(len(lost))]
    return split_by(group_rows(lost)[1])


def split_by(kinds: Places) -> list[Places]:
    """Return the places of each kind."""
    order = np.argsort(kinds, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1)


def _spare_columns(study: Study, columns: Places, matrix: Array) -> Mask:
    """Mark the columns that a term can do without, because these rows lack one of its levels.

    A level at which information is measured cannot be spared, and neither can a whole term.
    """
    spare, owners = np.zeros(len(columns), bool), study.owners[columns]
    points = [point[columns] for point in (study.point, study.origin) if point is not None]
    recoded = [coding[0] for coding in study.codings]
    for term in np.setdiff1d(np.flatnonzero(np.bincount(owners) > 1), recoded):
        own = np.flatnonzero(owners == term)
        levels = np.unique(np.vstack([matrix, *points])[:, own], axis=0)
        if 1 < len(levels) <= len(own):
            steps = levels[1:] - levels[0]
            ranks = [np.linalg.matrix_rank(steps[:, : j + 1]) for j in range(len(own))]
            spare[own] = np.diff(ranks, prepend=0) == 0
    return spare


def diagnose(
    sample: Sample, method: str, statuses: NDArray[np.int8], included: Mask
) -> NDArray[np.int8]:
    """Return each fit's place in STATUSES, given how its solver ended."""
    labels = np.zeros(len(statuses), np.int8)
    if not statuses.any():
        return labels
    labels[statuses == Status.COLLINEAR] = STATUSES.index("collinear")
    labels[statuses == Status.STALLED] = STATUSES.index("not converged")
    doubtful = (statuses == Status.STALLED) | (statuses == Status.FLAT)
    for k in np.flatnonzero(doubtful):
        if not doubtful[k]:
            continue
        features = find_separation(sample, np.flatnonzero(included[k]), method == "partial")
        if features is not None:  # they separate the data in every subset that holds them
            separated = doubtful & included[:, features].all(axis=1)
            labels[separated], doubtful[separated] = STATUSES.index("separation"), False
    return labels
