"""Cross-validate the weightings of a ranking, and its subsets.

The score is the log-likelihood of what was seen of a held-out subject, so it is proper for every
kind of censoring and truncation. A fitted curve is a staircase that gives no probability to a new
event time, so it is first drawn as straight lines through a few of its points, on a clock that
counts the study's events.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from symdiv.models.parallel import check_count, gather
from symdiv.models.results import Result
from symdiv.models.survival.cohort import Subjects
from symdiv.models.survival.outcome import Outcome
from symdiv.selection.curves import null_curves, predict_batch, work
from symdiv.selection.enumeration import Members
from symdiv.selection.fitting import map_batches
from symdiv.selection.information import measure_subsets, weigh
from symdiv.selection.resampling import deal, find_units
from symdiv.selection.study import Array, Places, Study

if TYPE_CHECKING:
    from symdiv.selection.result import Ranking

# A curve is drawn through this many points at most, with at least so many events between two.
_POINTS, _EVENTS = 10, 15


@dataclass(frozen=True, repr=False, eq=False)
class CrossValidation(Result):
    """Held-out scores, in nats a subject; higher is better. See `Ranking.cross_validate`.

    Attributes
    ----------
    ranking : Ranking
    folds : int
    null_score : float
        The score of the model with no terms.
    """

    ranking: Ranking
    folds: int
    null_score: float
    _weightings: tuple[str, ...]
    _figures: Array
    _subset_scores: Array

    @property
    def table(self) -> pd.DataFrame:
        """Two rows for each weighting, best first: its `models` are the average or the best one.

        `gain` is the score less the null model's, and `lag` is the first row's score less this
        one's. Their standard errors pair the subjects, and leave out the noise of refitting.
        """
        labels = [(name, models) for name in self._weightings for models in ("average", "best")]
        table = pd.DataFrame(labels, columns=["weighting", "models"])
        table[["score", "gain", "gain_se", "lag", "lag_se"]] = self._figures
        return table.sort_values("lag", kind="stable", ignore_index=True)

    @property
    def subsets(self) -> pd.DataFrame:
        """Each subset's score and gain, in the ranking's order; NaN if it failed in any fold."""
        scores = self._subset_scores[self.ranking._order]
        table = self.ranking.table[["terms", "size", "information", "rank", "aic", "bic"]]
        return table.assign(score=scores, gain=scores - self.null_score)

    @property
    def heading(self) -> str:
        """The ranking's heading, and what the score is."""
        score = f"Held-out log-likelihood for each subject, from {self.folds} folds"
        return f"{self.ranking.heading}\n{score}; the null model scores {self.null_score:.4f}"

    def _shown(self) -> pd.DataFrame:
        return self.table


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


def _lay_out(outcome: Outcome) -> tuple[Array, Array]:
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


def cross_validate(ranking: Ranking, folds: int, seed: Any, workers: int | None) -> CrossValidation:
    """See `Ranking.cross_validate`. Only rows that have every term are scored."""
    study, folds = ranking._data, check_count("folds", folds, 2)
    weightings = tuple(w for w in ranking._criteria if not np.isnan(ranking._weigh(w)).all())
    if not (weightings and ranking.nobs):
        raise ValueError("there is nothing to score: no subset has a weight, or no row every term")
    kinds, _, unit_weights = find_units(study.outcome)
    dealt = deal(study.outcome, folds, np.random.default_rng(seed))
    layout = _lay_out(study.outcome)
    held_out = (unit_weights * counts[kinds] for counts in dealt)
    tasks = [
        partial(_score_fold, study, ranking._members, weightings, *layout, w) for w in held_out
    ]
    rows, scores, subset_totals = zip(*gather(tasks, workers, "fold"), strict=True)

    # A kind of unit may be in several folds, and has one total in each.
    units = np.concatenate([fold * dealt.shape[1] + kinds[at] for fold, at in enumerate(rows)])
    weights = unit_weights[np.concatenate(rows)]
    sizes, counts = np.bincount(units, weights, dealt.size), dealt.ravel()
    sums = [np.bincount(units, weights * row, dealt.size) for row in np.hstack(scores)]
    totals = np.array(sums, float)
    subjects = np.einsum("u,u", counts, sizes)

    def mean_and_error(values: Array) -> tuple[Array, Array]:
        mean = np.einsum("ku,u->k", values, counts) / subjects
        squares = np.einsum("ku,u->k", (values - mean[:, None] * sizes) ** 2, counts)
        return mean, np.sqrt(squares) / subjects

    null, means = np.split(mean_and_error(totals)[0], [1])
    best = totals[1 + np.argmax(np.nan_to_num(means, nan=-np.inf))]
    figures = [means, *mean_and_error(totals[1:] - totals[0]), *mean_and_error(best - totals[1:])]
    return CrossValidation(
        ranking,
        folds,
        null.item(),
        weightings,
        np.transpose(figures),
        sum(subset_totals) / subjects,
    )


def _score_fold(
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
