"""Bootstrap intervals for the information and the rank of subsets."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from symdiv.models.parallel import check_count, replicate
from symdiv.models.results import Result
from symdiv.models.survival.prediction import check_level
from symdiv.selection.enumeration import Members
from symdiv.selection.information import measure_subsets, rank_values
from symdiv.selection.reporting import SHOWN, as_ranks, readable
from symdiv.selection.resampling import resample
from symdiv.selection.study import Array, Places, Study

if TYPE_CHECKING:
    from symdiv.selection.result import Ranking


@dataclass(frozen=True, repr=False, eq=False)
class RankingBootstrap(Result):
    """Intervals for the best subsets of a ranking. Get one from `Ranking.bootstrap`.

    Attributes
    ----------
    ranking : Ranking
    level : float
    information, ranks : ndarray
        A row for each replicate and a column for each row of `table`; NaN where the fit failed.
    """

    ranking: Ranking
    level: float
    information: Array
    ranks: Array

    @property
    def table(self) -> pd.DataFrame:
        """A row for each subset, best first.

        Beside terms, size, information and rank are the ends of their intervals (information_low,
        information_high, rank_low, rank_high), the share of replicates in which the subset came
        `first`, and the number in which its fit `failed`. If most did, it has no intervals.
        """
        table = self.ranking.head(self.ranks.shape[1])
        estimate = table["information"].to_numpy()
        low, high = _corrected_percentiles(self.information, self.level, estimate)
        best, worst = _percentiles(self.ranks, self.level)
        return table[["terms", "size", "information"]].assign(
            information_low=low,
            information_high=high,
            rank=table["rank"],
            rank_low=as_ranks(best),
            rank_high=as_ranks(worst),
            first=np.mean(self.ranks == 1, axis=0),
            failed=np.isnan(self.ranks).sum(axis=0),
        )

    @property
    def heading(self) -> str:
        """The ranking's heading, and how it was resampled."""
        replicates, subsets = self.ranks.shape
        which = "" if subsets == len(self.ranking) else f", for the best {subsets} subsets"
        intervals = f"{100 * self.level:g}% intervals from {replicates} bootstrap samples{which}"
        return f"{self.ranking.heading}\n{intervals}"

    def _shown(self) -> pd.DataFrame:
        return readable(self.table.head(SHOWN))


def bootstrap(
    ranking: Ranking, replicates: int, level: float, top: int, seed: Any, workers: int | None
) -> RankingBootstrap:
    """See `Ranking.bootstrap`."""
    level = check_level(level)
    # With fewer, even the extreme replicates make an interval of a lower level.
    check_count("replicates", replicates, math.ceil(round(2 / (1 - level), 6)) - 1)
    best = ranking._order[: check_count("top", top)].astype(np.intp)
    task = partial(_replicate, ranking._data, ranking._members, best)
    results = replicate(task, replicates, seed=seed, workers=workers)
    information, ranks = map(np.array, zip(*results, strict=True))
    return RankingBootstrap(ranking, level, information, ranks)


def _replicate(
    study: Study, members: Members, best: Places, rng: np.random.Generator
) -> tuple[Array, Array]:
    sample = study.reweighted(resample(study.outcome, rng))
    information = measure_subsets(sample, members, 1)["information"]
    return information[best], rank_values(information)[best]


def _percentiles(values: Array, level: float) -> Array:
    """Return the order statistics that enclose `level` of each column, or NaN if most are NaN."""
    ordered, counts = np.sort(values, axis=0), np.count_nonzero(~np.isnan(values), axis=0)
    outside = np.maximum(((counts + 1) * (1 - level) / 2 + 1e-9).astype(int) - 1, 0)
    ends = np.take_along_axis(ordered, np.array([outside, counts - 1 - outside]), axis=0)
    return np.where(2 * counts > len(values), ends, np.nan)


def _corrected_percentiles(values: Array, level: float, estimates: Array) -> Array:
    """Lower the percentiles by twice the bias, which is measured without the wild replicates.

    Every coefficient adds noise to information, as to R², and resampling adds as much again.
    """
    ends = _percentiles(values, level)
    with np.errstate(invalid="ignore"):
        bias = np.nansum(np.clip(values, *ends), 0) / (~np.isnan(values)).sum(0) - estimates
    bias[np.isinf(ends[1]) | np.isinf(estimates)] = 0
    return np.maximum(ends - 2 * np.maximum(bias, 0), 0)
