"""Score subsets and their averages on the subjects that one fold holds out.

The score is the log-likelihood of what was seen of a held-out subject, so it is proper for every
kind of censoring and truncation. A fitted curve is a staircase that gives no probability to a new
event time, so it is first drawn as straight lines through a few of its points, on a clock that
counts the study's events.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from symdiv.models.survival.cohort import Subjects
from symdiv.models.survival.outcome import Outcome
from symdiv.selection.curves import null_curves, predict_batch, work
from symdiv.selection.enumeration import Members
from symdiv.selection.fitting import map_batches
from symdiv.selection.information import measure_subsets, weigh
from symdiv.selection.resampling import find_units
from symdiv.selection.study import Array, Places, Study

# A curve is drawn through this many points at most, with at least so many events between two.
_POINTS, _EVENTS = 10, 15


@dataclass(frozen=True)
class _Scorer:
    """Held-out subjects' probabilities, which are linear in their curves at a few `times`."""

    subjects: Subjects
    times: Array
    #: For what was seen and for entry, each subject's share of each step between the times.
    shares: Array
    weights: Array
    floor: float  #: this much of a prediction is spread over all steps, so that none is impossible

    def probabilities(self, survival: Array, rows: slice = slice(None)) -> Array:
        """Return those of what was seen and of entry, in an array (..., 2, subjects)."""
        steps = -np.diff(survival, prepend=1, append=0)
        steps = (1 - self.floor) * steps + self.floor / steps.shape[-1]
        return np.einsum("...ik,eik->...ei", steps, self.shares[:, rows])


def _log_likelihood(probabilities: Array) -> Array:
    return np.log(probabilities[..., 0, :] / probabilities[..., 1, :])


def lay_out(outcome: Outcome) -> tuple[Array, Array]:
    """Return the times that curves are drawn through, and each row's `_Scorer.shares`."""
    ends, kinds = np.unique(outcome.time[outcome.event], return_inverse=True)
    _, counts, _ = find_units(outcome._replace(clusters=None))
    clock = np.r_[0, np.cumsum(np.bincount(kinds, counts[outcome.event]))]
    count = np.clip(int(clock[-1]) // _EVENTS, 1, _POINTS)
    points = np.unique(np.searchsorted(clock, np.linspace(0, clock[-1], count + 1)))
    edges = np.r_[clock[points], clock[-1] + 1]  # the last step is all that follows the last event

    def later(times: Array, side: Any = "right") -> Array:
        position = clock[np.searchsorted(ends, times, side)]
        return np.clip((edges[1:] - position[:, None]) / np.diff(edges), 0, 1)

    beyond, start = later(outcome.time), later(outcome.time, "left")
    if outcome.after is not None:
        start = np.maximum(start, later(outcome.after))
    seen = np.where(outcome.event[:, None], start - beyond, beyond)
    entered = np.ones_like(seen) if outcome.entry is None else later(outcome.entry)
    return ends[points[1:] - 1], np.array([seen, entered])


def score_fold(
    study: Study,
    members: Members,
    weightings: tuple[str, ...],
    times: Array,
    shares: Array,
    held_out: Array,
) -> tuple[Places, Array, Array]:
    """Return the rows scored, their scores by the null and each weighting, and subsets' totals."""
    training = study.reweighted(study.outcome.case_weights - held_out)
    if not training.outcome.event.any():
        raise ValueError("one fold holds all the events, so there are too few to cross-validate")
    rows = np.intersect1d(study.complete, np.flatnonzero(held_out))
    if not len(rows):
        return rows, np.empty((1 + 2 * len(weightings), 0)), np.zeros(len(members))
    floor = 1 / (1 + find_units(training.outcome._replace(clusters=None))[1].sum())
    scorer = _Scorer(study.subjects(rows), times, shares[:, rows], held_out[rows], floor)

    records, columns = measure_subsets(training, members, 1), []
    for weighting in weightings:
        weights = np.nan_to_num(weigh(records, weighting, len(training.complete)))
        columns += [weights, (np.arange(len(weights)) == weights.argmax()) & weights.any()]
    task, extra = partial(_score_batch, scorer=scorer), work(scorer.subjects, times)
    mixed, totals = np.zeros(()), []
    for sums, batch in map_batches(
        task, training, members, 1, np.transpose(columns), extra_work=extra
    ):
        mixed = mixed + sums
        totals.append(batch)
    null = scorer.probabilities(null_curves(training, scorer.subjects, times))
    with np.errstate(invalid="ignore"):  # a weighting with no weights in this fold has no score
        return rows, _log_likelihood(np.vstack([null[None], mixed])), np.concatenate(totals)


def _score_batch(
    study: Study, members: Members, weights: Array, scorer: _Scorer
) -> tuple[Array, Array]:
    """Return the batch's weighted sums of probabilities, and each subset's total score."""
    mixed = np.zeros((weights.shape[1], 2, len(scorer.weights)))
    totals = np.full(len(members), np.nan)
    for places, rows, survival in predict_batch(study, members, scorer.subjects, scorer.times):
        probabilities = scorer.probabilities(survival, rows)
        mixed[..., rows] += np.einsum("sw,sei->wei", weights[places], probabilities)
        scores = np.einsum("si,i->s", _log_likelihood(probabilities), scorer.weights[rows])
        totals[places] = np.nan_to_num(totals[places]) + scores
    return mixed, totals
