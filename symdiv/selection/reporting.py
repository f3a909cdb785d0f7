"""What the tables and headings of this package share."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

#: The rows that a summary shows.
SHOWN = 32


def name_order(order: float) -> str:
    """Return the name of the divergence of an order."""
    return "Kullback-Leibler" if order == 1 else f"Rényi (order {order:g})"


def evenly_spaced(total: int, count: int) -> NDArray[np.intp]:
    """Return at most `count` of the places below `total`, from the first to the last."""
    return np.unique(np.linspace(0, total - 1, min(count, total)).round().astype(np.intp))


def as_ranks(ranks: NDArray[np.float64]) -> pd.arrays.IntegerArray:
    """Return ranks as whole numbers, which are missing where `ranks` is NaN."""
    return pd.arrays.IntegerArray(np.nan_to_num(ranks).astype(np.int64), np.isnan(ranks))


def count_failures(label: str, statuses: NDArray[np.int8], names: Sequence[str]) -> list[str]:
    """Return a line that counts every status but the first, or no line if there is none."""
    counts = np.bincount(statuses, minlength=len(names))
    causes = [
        f"{count} ({name})" for count, name in zip(counts[1:], names[1:], strict=True) if count
    ]
    return [f"{label}: {', '.join(causes)}"] if causes else []


def count_hidden(rows: int) -> str:
    """Return the line that ends the summary of a table with more than SHOWN rows."""
    return f"\n... and {rows - SHOWN} more" if rows > SHOWN else ""


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table for people: the rank first, terms as in a formula, and "-" for no rank."""
    table = table[sorted(table.columns, key=lambda name: name != "rank")].copy()
    for name in table.columns:
        if name == "terms":
            table[name] = table[name].map(" + ".join)
        elif isinstance(table[name].dtype, pd.Int64Dtype):
            table[name] = [("-" if pd.isna(k) else str(k)).rjust(len(name)) for k in table[name]]
    return table
