"""Decide whether a column holds numbers or categories, and refuse it where that is unclear."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from symdiv.models.errors import name_rows
from symdiv.models.names import fold

#: The most columns that a design matrix, and so a categorical feature, may have.
MAX_FEATURES = 5000

# Text that seldom repeats is taken as categories only up to this many.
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


def settle_type(
    values: ExtensionArray, name: str, index: pd.Index, declared: bool = False
) -> NDArray[Any] | pd.Categorical:
    """Return a column without missing values as NumPy numbers or as categories.

    `declared` says that the formula wraps the column in ``C()``, which settles any doubt.
    """
    if isinstance(values, pd.Categorical):
        values = values.remove_unused_categories()
        _check_level_count(name, len(values.categories))
        return values
    if values.dtype.kind == "O":
        values = pd.Series(values).infer_objects().array
    if values.dtype.kind == "b":
        return values.to_numpy(bool)
    if values.dtype.kind in "iuf" and not declared:
        return values.to_numpy(float)  # products of small integer types would wrap around
    if values.dtype.kind in "mM" and not declared:
        return values.to_numpy()
    column = pd.Series(values, index, name=name)
    levels = column.value_counts(sort=False)
    if not declared:
        _check_text(column, levels)
    _check_level_count(name, len(levels))
    return values.to_numpy(None if values.dtype.kind in "iuf" else object)


def _check_level_count(name: object, count: int) -> None:
    if count > MAX_FEATURES:
        raise ValueError(f"column {name!r} has {count} categories; the limit is {MAX_FEATURES}")


def _check_text(column: pd.Series, levels: pd.Series) -> None:
    name, advice = column.name, f"write C({column.name}) if these are categories"
    numeric = np.asarray(pd.to_numeric(levels.index.astype(object), errors="coerce").notna())
    if numeric.all():
        raise ValueError(f"column {name!r} holds numbers as text; convert it, or {advice}")
    if 2 * levels[numeric].sum() >= len(column) or numeric.sum() > _FEW_LEVELS:
        stray = column.isin(levels.index[~numeric])
        raise ValueError(
            f"column {name!r} holds numbers, but {name_rows(stray, column.index)} has "
            f"{column[stray].iloc[0]!r}; correct it, or {advice}"
        )
    if len(levels) > max(_FEW_LEVELS, len(column) / 2):
        raise ValueError(
            f"column {name!r} is text with {len(levels)} different values, such as "
            f"{column.iloc[0]!r}; convert it to numbers, or {advice}"
        )
    spellings: dict[str, object] = {}
    for level in levels.index:
        if (other := spellings.setdefault(fold(level).rstrip("."), level)) != level:
            raise ValueError(
                f"column {name!r} has both {other!r} and, in "
                f"{name_rows(column == level, column.index)}, {level!r}; "
                f"use one spelling, or write C({name}) if they differ"
            )
