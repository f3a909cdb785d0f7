"""Decide whether a column holds numbers or categories, and refuse it where that is unclear."""

import numpy as np
import pandas as pd

from symdiv.models.errors import name_rows
from symdiv.models.names import fold

#: The most columns that a design matrix, and so a categorical feature, may have.
MAX_FEATURES = 5000

# Text that is all digits, or that seldom repeats, is taken as categories only up to this many.
_FEW_LEVELS = 20


def as_frame(data: object) -> pd.DataFrame:
    """Return a pandas frame for a pandas or Polars frame, or for a mapping of columns."""
    if isinstance(data, pd.DataFrame):
        return data
    if hasattr(data, "get_columns"):
        return pd.DataFrame({column.name: column.to_numpy() for column in data.get_columns()})
    if hasattr(data, "keys"):
        return pd.DataFrame(dict(data))  # type: ignore[call-overload]
    raise TypeError(f"data must be a data frame or a mapping of columns, not {type(data).__name__}")


def settle_type(column: pd.Series, declared: bool) -> pd.Series:
    """Return a column without missing values as NumPy numbers or as categories.

    `declared` says that the formula wraps the column in ``C()``, which settles any doubt.
    """
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.cat.remove_unused_categories()
        _check_level_count(column.name, len(column.cat.categories))
        return column
    if column.dtype == object:
        column = column.infer_objects()
    if column.dtype.kind in "iuf" and not declared:
        return column.astype(float)  # products of small integer types would wrap around
    if column.dtype.kind == "b":
        return column.astype(bool)
    if column.dtype.kind in "mM" and not declared:
        return column
    levels = column.value_counts(sort=False)
    if not declared:
        _check_text(column, levels)
    _check_level_count(column.name, len(levels))
    return column if column.dtype.kind in "iuf" else column.astype(object)


def _check_level_count(name: object, count: int) -> None:
    if count > MAX_FEATURES:
        raise ValueError(f"column {name!r} has {count} categories; the limit is {MAX_FEATURES}")


def _check_text(column: pd.Series, levels: pd.Series) -> None:
    name, advice = column.name, f"write C({column.name}) if these are categories"
    numeric = np.asarray(pd.to_numeric(levels.index.astype(object), errors="coerce").notna())
    many = len(levels) > _FEW_LEVELS
    if not numeric.all() and 2 * levels[numeric].sum() >= len(column):
        stray = column.isin(levels.index[~numeric])
        raise ValueError(
            f"column {name!r} holds numbers, but {name_rows(stray, column.index)} has "
            f"{column[stray].iloc[0]!r}; correct it, or {advice}"
        )
    if many and (numeric.all() or 2 * len(levels) > len(column)):
        raise ValueError(
            f"column {name!r} is text with {len(levels)} different values, such as "
            f"{column.iloc[0]!r}; convert it to numbers, or {advice}"
        )
    spellings: dict[str, object] = {}
    for level in levels.index:
        if (other := spellings.setdefault(fold(level), level)) != level:
            raise ValueError(
                f"column {name!r} has both {other!r} and, in "
                f"{name_rows(column == level, column.index)}, {level!r}; "
                f"use one spelling, or write C({name}) if they differ"
            )
