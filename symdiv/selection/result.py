"""The result of ranking subsets."""

from collections import Counter
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from symdiv.divergence import Link
from symdiv.models.results import Result, count_rows
from symdiv.models.survival.estimator import Estimator
from symdiv.selection.subsets import STATUSES

_SHOWN = 32

_Items = tuple[tuple[str, Any], ...]


@dataclass(frozen=True, repr=False, eq=False)
class Ranking(Result):
    """Subsets of terms, ranked by information. Its length is the number of subsets.

    Attributes
    ----------
    link, method, order, missing
        As given to `rank`.
    terms : tuple of str
        The formula's terms.
    nobs, dropped, events : int
        The rows that are complete for all terms, the other rows, and the events in the former.
    """

    link: Link
    method: str
    order: float
    terms: tuple[str, ...]
    nobs: int
    dropped: int
    events: int
    missing: str
    _at: _Items | None
    _reference: str | _Items
    _records: NDArray[np.void]

    def __len__(self) -> int:
        return len(self._records)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each subset, best first.

        The columns are terms, size, effect (if `rank` was given `at`), information, rank, weight,
        loglik, aic, bic, nobs and status. A subset whose status is not "ok" has no figures.
        """
        return self.head(len(self))

    def head(self, count: int = 10) -> pd.DataFrame:
        """Return the first `count` rows of `table`, without building the rest."""
        records = self._records[:count]
        information, deviance = records["information"], -2 * records["loglik"]
        ranks = 1 + np.searchsorted(-information, -information)
        total = np.nansum(self._records["information"])
        columns = {
            "terms": self._name_subsets(records["subset"]),
            "size": np.bitwise_count(records["subset"]).astype(int),
            **({} if self._at is None else {"effect": records["effect"]}),
            "information": information,
            "rank": pd.arrays.IntegerArray(ranks, np.isnan(information)),
            "weight": information / (total if 0 < total < np.inf else np.nan),
            "loglik": records["loglik"],
            "aic": deviance + 2 * records["coefficients"],
            "bic": deviance + np.log(records["nobs"]) * records["coefficients"],
            "nobs": records["nobs"].astype(int),
            "status": np.array(STATUSES, dtype=object)[records["status"]],
        }
        return pd.DataFrame(columns)

    @property
    def heading(self) -> str:
        """What was ranked and how, on how many rows, and which subsets could not be."""
        measure = "Kullback-Leibler" if self.order == 1 else f"Rényi (order {self.order:g})"
        where = "averaged over subjects" if self._at is None else f"at {_describe(self._at)}"
        reference = self._reference
        null = f"{reference} features" if isinstance(reference, str) else _describe(reference)
        lines = [
            f"{len(self)} subsets in the {Estimator(self.link, self.method).title}",
            f"{measure} divergence from the null ({null}), {where}",
            count_rows(self.nobs, self.dropped, self.events),
        ]
        if self._rows_vary:
            lines[-1] += " in the full model"
            lines.append(
                "Subsets use their own rows: compare loglik, aic and bic at equal nobs only"
            )
        failures = Counter(self._records["status"][self._records["status"] != 0].tolist())
        if failures:
            causes = (f"{count} ({STATUSES[code]})" for code, count in sorted(failures.items()))
            lines.append(f"Not ranked: {', '.join(causes)}")
        if np.isinf(self._records["information"][0]):
            lines.append("Some divergences are infinite at this order, so there are no weights")
        return "\n".join(lines)

    def summary_table(self, count: int) -> pd.DataFrame:
        """Return `head` for reading: terms as in a formula, and no column that is all alike."""
        table = self.head(count)
        table["terms"] = table["terms"].map(" + ".join)
        table.insert(0, "rank", [f"{'-' if pd.isna(k) else k:>4}" for k in table.pop("rank")])
        alike = ["nobs"] * (not self._rows_vary) + ["status"] * (not self._records["status"].any())
        return table.drop(columns=alike)

    def _shown(self) -> pd.DataFrame:
        return self.summary_table(_SHOWN)

    def __repr__(self) -> str:
        hidden = len(self) - _SHOWN
        return super().__repr__() + (f"\n... and {hidden} more" if hidden > 0 else "")

    @property
    def _rows_vary(self) -> bool:
        return bool((self._records["nobs"] != self.nobs).any())

    def _name_subsets(self, subsets: NDArray[np.int32]) -> list[tuple[str, ...]]:
        """Join the names of each subset's two halves, which take few enough values to list."""
        middle = len(self.terms) // 2
        low, high = (
            [
                tuple(compress(terms, (bits >> k & 1 for k in range(len(terms)))))
                for bits in range(2 ** len(terms))
            ]
            for terms in (self.terms[:middle], self.terms[middle:])
        )
        return [low[subset % len(low)] + high[subset >> middle] for subset in subsets.tolist()]


def _describe(point: _Items) -> str:
    return ", ".join(f"{name}={value}" for name, value in point)
