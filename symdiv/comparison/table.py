"""Several models in one table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from symdiv.comparison import summary
from symdiv.models.results import Result

if TYPE_CHECKING:
    from symdiv.comparison.result import Comparison


@dataclass(frozen=True, repr=False, eq=False)
class ComparisonTable(Result):
    """Several models, each compared with the first. Index it by a model's name.

    Attributes
    ----------
    comparisons : tuple of Comparison
    """

    comparisons: tuple[Comparison, ...]

    def __getitem__(self, name: str) -> Comparison:
        pairs = {pair.names[1]: pair for pair in self.comparisons}
        if name not in pairs:
            raise KeyError(f"{name!r} is not among the reference's rivals: {', '.join(pairs)}")
        return pairs[name]

    @property
    def table(self) -> pd.DataFrame:
        """A row for each model: its own fit, then its comparison with the reference."""
        return tabulate(self.comparisons)

    @property
    def heading(self) -> str:
        """What was compared, and each verdict."""
        return summary.describe_table(self)

    def _shown(self) -> pd.DataFrame:
        columns = [
            "model",
            "nparams",
            "loglik",
            "aic",
            "bic",
            "kl",
            "kl_low",
            "kl_high",
            "log_ratio",
        ]
        table = self.table[columns].dropna(axis=1, how="all").round(9)
        whole = "nparams" in table and (table["nparams"] % 1 == 0).all()
        return table.astype({"nparams": int}) if whole else table


def tabulate(pairs: Sequence[Comparison]) -> pd.DataFrame:
    """Return a row for the reference, and one for each model that was compared with it."""
    blank = {"kl_method": "", "jeffreys": "", "relation": "reference", "verdict": ""}
    rows = [_own_columns(pair, 1) | _pair_columns(pair) for pair in pairs]
    return pd.DataFrame([_own_columns(pairs[0], 0) | blank, *rows], columns=list(rows[0]))


def _own_columns(pair: Comparison, place: int) -> dict[str, object]:
    values = {name: getattr(pair, name)[place] for name in ("nparams", "loglik", "aic", "bic")}
    return {"model": pair.names[place]} | values


def _pair_columns(pair: Comparison) -> dict[str, object]:
    row: dict[str, object] = {"kl": pair.kl}
    row["kl_low"], row["kl_high"] = pair.kl_interval
    for name in "kl_se", "kl_method", "jeffreys", "log_ratio", "relation":
        row[name] = getattr(pair, name)
    tests = "vuong vuong_aic vuong_bic distinguishability clarke clarke_bic likelihood_ratio"
    for name in tests.split():
        row[name], row[f"{name}_p"] = getattr(pair, name)
    return row | {"jeffreys": pair.jeffreys or "", "verdict": pair.verdict}
