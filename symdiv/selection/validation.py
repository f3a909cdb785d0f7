"""Cross-validate the weightings of a ranking, and its subsets."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from symdiv.models.parallel import check_count, gather
from symdiv.models.results import Result
from symdiv.selection.resampling import deal, find_units
from symdiv.selection.scoring import lay_out, score_fold
from symdiv.selection.study import Array

if TYPE_CHECKING:
    from symdiv.selection.result import Ranking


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


def cross_validate(ranking: Ranking, folds: int, seed: Any, workers: int | None) -> CrossValidation:
    """See `Ranking.cross_validate`. Only rows that have every term are scored."""
    study, folds = ranking._data, check_count("folds", folds, 2)
    weightings = tuple(w for w in ranking._criteria if not np.isnan(ranking._weigh(w)).all())
    if not (weightings and ranking.nobs):
        raise ValueError("there is nothing to score: no subset has a weight, or no row every term")
    kinds, _, unit_weights = find_units(study.outcome)
    dealt = deal(study.outcome, folds, np.random.default_rng(seed))
    layout = lay_out(study.outcome)
    held_out = (unit_weights * counts[kinds] for counts in dealt)
    tasks = [partial(score_fold, study, ranking._members, weightings, *layout, w) for w in held_out]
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
