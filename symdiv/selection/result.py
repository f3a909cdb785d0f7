"""The result of ranking subsets."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from symdiv.divergence import Link
from symdiv.models.errors import check_choice
from symdiv.models.results import Result, count_rows
from symdiv.models.survival.estimator import Estimator
from symdiv.selection import enumeration
from symdiv.selection.averaging import ModelAverage, average
from symdiv.selection.bootstrap import RankingBootstrap, bootstrap
from symdiv.selection.fitting import STATUSES
from symdiv.selection.information import WEIGHTINGS, Records, blank_records, rank_values, weigh
from symdiv.selection.reporting import (
    SHOWN,
    as_ranks,
    count_failures,
    count_hidden,
    evenly_spaced,
    name_order,
    readable,
)
from symdiv.selection.study import Array, Study
from symdiv.selection.validation import CrossValidation, cross_validate

if TYPE_CHECKING:
    from symdiv.selection.enumeration import Members

_Items = tuple[tuple[str, Any], ...]


@dataclass(frozen=True, repr=False, eq=False)
class Ranking(Result):
    """Subsets of terms, ranked by information. Its length is the number of subsets.

    It keeps the features and outcomes that were used, to refit them for `average`, `bootstrap` and
    `cross_validate`.

    Attributes
    ----------
    link, method, order, missing, max_size
        As given to `rank`.
    terms, forced : tuple of str
        The formula's terms, and those that every subset holds.
    nobs, dropped, events : int
        The rows that are complete for all terms, the other rows, and the events in the former.
    """

    link: Link
    method: str
    order: float
    terms: tuple[str, ...]
    forced: tuple[str, ...]
    max_size: int | None
    nobs: int
    dropped: int
    events: int
    missing: str
    _at: _Items | None
    _reference: str | _Items
    _members: Members  # in the order of fitting
    _records: Records
    _order: NDArray[np.int32]  # their places, best first
    _study: dict[str, Any] | None

    def __len__(self) -> int:
        return len(self._records)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each subset, best first.

        The columns are terms, size, effect (if `rank` was given `at`), information, rank, weight,
        loglik, aic, bic, nobs, status, aic_weight and bic_weight. An asymmetric link adds
        information_reverse, rank_reverse and weight_reverse. A subset whose status is not "ok" has
        no figures.
        """
        return self.head(len(self))

    def head(self, count: int = 10) -> pd.DataFrame:
        """Return the first `count` rows of `table`, without building the rest."""
        return self._rows(self._order[:count])

    def thinned_table(self, count: int) -> pd.DataFrame:
        """Return at most `count` rows of `table`, evenly spaced from its first to its last."""
        rows = evenly_spaced(len(self), count)
        return self._rows(self._order[rows]).set_axis(rows)

    def best_by_size(self, by: str = "information") -> pd.DataFrame:
        """Return the best subset of each size, by "information", "reverse", "aic" or "bic"."""
        values = self._records[check_choice("criterion", by, self._criteria)]
        order = np.argsort(values if by in ("aic", "bic") else -values, kind="stable")
        order = order[self._records["status"][order] == 0]
        return self._rows(order[np.unique(self._sizes(order), return_index=True)[1]])

    @property
    def disagreements(self) -> pd.DataFrame:
        """The subsets whose ranks by K(f_θ : f_0) and by K(f_0 : f_θ) differ, best first."""
        table = self._rows(self._order[self._disagree[self._order]])
        names = ["terms", "size", "information", "information_reverse", "rank", "rank_reverse"]
        return table.reindex(columns=names)

    @property
    def inclusion(self) -> pd.DataFrame:
        """For each term and each weighting, the total weight of the subsets that hold the term."""
        columns = {name: self._include(slice(None), self._weigh(name)) for name in self._criteria}
        return pd.DataFrame(columns, pd.Index(self.terms, name="term"))

    def average(
        self, weighting: str = "information", *, top: int | None = None, workers: int | None = None
    ) -> ModelAverage:
        """Average the subsets' models.

        Parameters
        ----------
        weighting : {"information", "reverse", "aic", "bic"}
            Weights in proportion to information, to the reverse information of an asymmetric link,
            to exp(-AIC / 2), or to exp(-BIC / 2).
        top : int, optional
            Keep only this many models, those with the largest weights.
        workers : int, optional
            As in `rank`.
        """
        return average(self, check_choice("weighting", weighting, self._criteria), top, workers)

    def bootstrap(
        self,
        replicates: int = 200,
        *,
        level: float = 0.95,
        top: int = 1000,
        seed: Any = 0,
        workers: int | None = None,
    ) -> RankingBootstrap:
        """Rank resampled subjects, or clusters, to get intervals for information and rank.

        Parameters
        ----------
        replicates : int
            Each costs about as much as the ranking did.
        level : float
            The intervals' confidence level.
        top : int
            Give intervals for this many of the best subsets. Their ranks are among all subsets.
        seed, workers : optional
            The result depends on the seed, and not on the number of workers.
        """
        return bootstrap(self, replicates, level, top, seed, workers)

    def cross_validate(
        self, folds: int = 10, *, seed: Any = 0, workers: int | None = None
    ) -> CrossValidation:
        """Score how well each weighting, and each subset, predicts subjects that were held out.

        Parameters
        ----------
        folds : int
            Each costs two to three times as much as the ranking did.
        seed, workers : optional
            The result depends on the seed, and not on the number of workers.
        """
        return cross_validate(self, folds, seed, workers)

    @property
    def measure(self) -> str:
        """How information is measured, in words."""
        where = "averaged over subjects" if self._at is None else f"at {_describe(self._at)}"
        reference = self._reference
        null = f"{reference} features" if isinstance(reference, str) else _describe(reference)
        return f"{name_order(self.order)} divergence from the null ({null}), {where}"

    @property
    def heading(self) -> str:
        """What was ranked and how, on how many rows, and which subsets could not be."""
        limit = "" if self.max_size is None else f" of size {self.max_size} or less"
        lines = [
            f"{len(self)} subsets{limit} in the {Estimator(self.link, self.method).title}",
            self.measure,
            count_rows(self.nobs, self.dropped, self.events),
        ]
        if self._rows_vary:
            lines[-1] += " in the full model"
            lines.append(
                "Subsets use their own rows: compare loglik, aic and bic at equal nobs only"
            )
        if self.forced:
            lines.append(f"Every subset holds {', '.join(self.forced)}")
        lines += count_failures("Not ranked", self._records["status"], STATUSES)
        if np.isinf(self._records["information"]).any():
            lines.append("Some divergences are infinite at this order, so there are no weights")
        if count := self._disagree.sum():
            lines.append(f"The link is asymmetric: {count} subsets rank differently in reverse")
        return "\n".join(lines)

    def summary_table(self, count: int) -> pd.DataFrame:
        """Return `head` for reading."""
        return self.summary(self.head(count))

    def summary(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return rows of `table` with terms as in a formula, and no column that says nothing."""
        alike = ["nobs"] * (not self._rows_vary) + ["status"] * (not self._records["status"].any())
        spare = ["aic_weight", "bic_weight"] * self._rows_vary + ["weight_reverse"]
        return readable(rows.drop(columns=alike + spare, errors="ignore"))

    def _shown(self) -> pd.DataFrame:
        return self.summary_table(SHOWN)

    def __repr__(self) -> str:
        return super().__repr__() + count_hidden(len(self))

    def _rows(self, places: NDArray[np.integer]) -> pd.DataFrame:
        def field(name: str) -> NDArray[Any]:
            return self._records[name][places]

        columns = {
            "terms": self._names(places),
            "size": self._sizes(places),
            **({} if self._at is None else {"effect": field("effect")}),
            "information": field("information"),
            "rank": as_ranks(self._ranks("information")[places]),
            "weight": self._weigh("information")[places],
            **{name: field(name) for name in ("loglik", "aic", "bic")},
            "nobs": field("nobs").astype(int),
            "status": np.array(STATUSES, dtype=object)[field("status")],
            **{f"{name}_weight": self._weigh(name)[places] for name in ("aic", "bic")},
        }
        if "reverse" in self._criteria:
            columns["information_reverse"] = field("reverse")
            columns["rank_reverse"] = as_ranks(self._ranks("reverse")[places])
            columns["weight_reverse"] = self._weigh("reverse")[places]
        return pd.DataFrame(columns, copy=False)

    @property
    def _forced(self) -> list[int]:
        return [self.terms.index(term) for term in self.forced]

    def _names(self, places: NDArray[np.integer]) -> list[tuple[str, ...]]:
        return enumeration.name_subsets(self._members[places], self._forced, self.terms)

    def _sizes(self, places: NDArray[np.integer]) -> NDArray[np.intp]:
        return enumeration.count_terms(self._members[places], self.forced)

    def _include(self, places: NDArray[np.integer] | slice, weights: Array) -> Array:
        if np.isnan(weights).all():
            return np.full(len(self.terms), np.nan)
        members, weights = self._members[places], np.nan_to_num(weights)
        return enumeration.sum_by_term(members, self._forced, len(self.terms), weights)

    def _ranks(self, direction: str) -> Array:
        return rank_values(self._records[direction])

    def _weigh(self, weighting: str) -> Array:
        return weigh(self._records, weighting, self.nobs)

    @property
    def _criteria(self) -> tuple[str, ...]:
        one_way = np.isnan(self._records["reverse"]).all()
        return tuple(name for name in WEIGHTINGS if not (name == "reverse" and one_way))

    @property
    def _disagree(self) -> NDArray[np.bool_]:
        if "reverse" not in self._criteria:
            return np.zeros(len(self), bool)
        return abs(self._ranks("information") - self._ranks("reverse")) > 0

    @property
    def _rows_vary(self) -> bool:
        return bool((self._records["nobs"] != self.nobs).any())

    @property
    def _data(self) -> Study:
        if self._study is None:
            raise ValueError("this ranking was stored without its data; call rank again")
        return Study.restore(self._study)

    @classmethod
    def _upgrade(cls, version: int, fields: dict[str, Any]) -> dict[str, Any]:
        if version > 1:
            return fields
        old, places = fields["_records"], np.arange(len(fields["terms"]), dtype=np.int16)
        records = blank_records(len(old))
        for name in ("effect", "information", "loglik", "nobs", "status"):
            records[name] = old[name]
        for name, penalty in (("aic", 2), ("bic", np.log(old["nobs"]))):
            records[name] = penalty * old["coefficients"] - 2 * old["loglik"]
        held = np.where(old["subset"][:, None] >> places & 1, places, -1)
        return fields | {
            "forced": (),
            "max_size": None,
            "_members": np.sort(held.view(np.uint16)).view(np.int16),  # so that -1 comes last
            "_records": records,
            "_order": np.arange(len(old), dtype=np.int32),
            "_study": None,
        }


def _describe(point: _Items) -> str:
    return ", ".join(f"{name}={value}" for name, value in point)
