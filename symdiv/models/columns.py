"""Decide whether a column holds numbers or categories, and refuse it where that is unclear."""

from collections.abc import Collection, Hashable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pandas.api.extensions import ExtensionArray
from pandas.api.types import infer_dtype, is_list_like

from symdiv.models.errors import list_some, name_rows
from symdiv.models.names import fold

#: The most columns that a design matrix, and so a categorical feature, may have.
MAX_FEATURES = 5000

# Text that seldom repeats is taken as categories only up to this many.
_FEW_LEVELS = 20

# Python's own dates and decimals, as databases and Parquet files give them.
_CONVERTERS = {"date": pd.to_datetime, "decimal": pd.to_numeric}

Values: TypeAlias = ExtensionArray | NDArray[Any]


class Groups(NamedTuple):
    """A label for each row, as its place among the distinct labels."""

    codes: NDArray[np.intp]
    levels: tuple[Hashable, ...]  #: built-in values


def column_names(data: Any) -> tuple[Hashable, ...]:
    """Return the names in a pandas or Polars frame, or in a mapping of columns."""
    if isinstance(data, pd.DataFrame):
        return tuple(data.columns.tolist())
    if hasattr(data, "get_column"):
        return tuple(data.columns)
    if hasattr(data, "keys"):
        return tuple(data.keys())
    raise TypeError(f"data must be a data frame or a mapping of columns, not {type(data).__name__}")


def as_frame(data: Any, needed: Collection[Hashable] = ()) -> pd.DataFrame:
    """Return a pandas frame that has the `needed` columns, by default all."""
    if isinstance(data, pd.DataFrame):
        return data
    names = column_names(data)
    if hasattr(data, "get_column"):
        return pd.DataFrame({k: _from_polars(data[k]) for k in needed or names}, copy=False)
    columns = {name: data[name] for name in needed or names}
    if not any(map(is_list_like, columns.values())):  # other columns may say how many rows
        columns = {name: data[name] for name in names}
    rows = any(map(is_list_like, columns.values()))
    return pd.DataFrame(columns, copy=False) if rows else pd.DataFrame([columns])


def values_of(column: pd.Series) -> Values:
    """Return a column's values, as a NumPy array if they are plain numbers, which is quicker."""
    plain = isinstance(column.dtype, np.dtype) and column.dtype.kind in "iufb"
    return column.values if plain else column.array


def is_missing(values: Values) -> NDArray[np.bool_]:
    """Say which of a column's values are missing."""
    return values != values if isinstance(values, np.ndarray) else np.asarray(values.isna())


def _from_polars(column: Any) -> Any:
    if type(column.dtype).__name__ == "Enum":  # its first level is the reference
        return pd.Categorical(column.to_numpy(), column.dtype.categories.to_list(), ordered=True)
    return column.to_numpy()


def as_numbers(values: ArrayLike, role: str) -> NDArray[np.float64]:
    """Convert to doubles, with NaN for whatever is missing or masked. Durations count in days."""
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(float), np.nan)
    array = np.asarray(values)
    if array.dtype.kind == "m":
        return array / np.timedelta64(1, "D")
    try:
        if array.dtype.kind in "Mc":
            raise TypeError(f"it has type {array.dtype}")
        if array.dtype == object:
            array = np.where(pd.isna(array), np.nan, array)
        return np.require(array, float, ["A", "E"])  # compiled loops need aligned values
    except (TypeError, ValueError) as error:
        raise ValueError(f"{role} must be numeric: {error}") from error


def find_groups(
    values: Any, name: str, index: pd.Index | None = None, sort: bool = False
) -> Groups:
    """Number the distinct values, in order of first appearance unless they are to be sorted."""
    values = np.array(values, object) if isinstance(values, (list, tuple, range)) else values
    values = np.asarray(values) if isinstance(values, pd.arrays.NumpyExtensionArray) else values
    codes, levels = pd.factorize(values, sort=sort)
    if (codes < 0).any():
        raise ValueError(f"{name} is missing in {name_rows(codes < 0, index)}")
    if levels.dtype.kind == "f" and (abs(np.asarray(levels)) >= 2**53).any():
        raise ValueError(f"{name} has numbers too long to tell apart; make them text, as in id123")
    labels = levels.tolist() if levels.dtype.kind not in "mM" else pd.Index(levels).astype(object)
    return Groups(codes, tuple(labels if levels.dtype.kind in "iufb" else map(_built_in, labels)))


def match_groups(values: Any, levels: tuple[Hashable, ...], name: str, index: pd.Index) -> Groups:
    """Number values by their place in `levels`, and refuse any that is not there."""
    found, places = find_groups(values, name, index), {level: k for k, level in enumerate(levels)}
    codes = np.array([places.get(level, -1) for level in found.levels], np.intp)[found.codes]
    if (unseen := codes < 0).any():
        raise ValueError(
            f"a category is not in the data: {name} is {found.levels[found.codes[unseen][0]]!r} in "
            f"{name_rows(unseen, index)}, but its levels are {list_some(list(map(repr, levels)))}"
        )
    return Groups(codes, levels)


def _built_in(level: Any) -> Hashable:
    if isinstance(level, tuple):
        return tuple(map(_built_in, level))
    level = level.item() if isinstance(level, np.generic) else level
    return level if type(level) in (str, int, float, bool) else str(level)


def kind_of(column: Any) -> str:
    """Say what a settled column holds."""
    kinds = {"M": "date", "m": "duration", "O": "category"}
    return kinds.get(column.dtype.kind, "number")


def settle_type(values: Values, name: str, index: pd.Index, declared: bool = False) -> Any:
    """Return a column as NumPy numbers, as dates or as categories.

    `declared` says that the formula wraps the column in ``C()``, which settles any doubt.
    """
    if isinstance(values, np.ndarray):
        # Products of small integer types would wrap around.
        return values if declared or values.dtype == bool else values.astype(float, copy=False)
    if isinstance(values, pd.Categorical):
        return values.remove_unused_categories()
    if values.dtype.kind == "O" and not (len(values) and isinstance(values[0], str)):
        convert = _CONVERTERS.get(infer_dtype(np.asarray(values)), pd.Series.infer_objects)
        values = convert(pd.Series(values)).array
    if values.dtype.kind == "b" and not values.isna().any():
        return values.to_numpy(bool)
    if values.dtype.kind in "iufb" and not declared:
        return values.to_numpy(float)
    if values.dtype.kind in "mM":
        return values
    column = values.to_numpy(None if values.dtype.kind in "iuf" else object)
    if not declared:
        _check_text(column, name, index)
    return column


def check_level_count(name: object, count: int) -> None:
    """Refuse a categorical feature with too many levels."""
    if count > MAX_FEATURES:
        raise ValueError(f"column {name!r} has {count} categories; the limit is {MAX_FEATURES}")


def _check_text(column: NDArray[np.object_], name: str, index: pd.Index) -> None:
    advice = f"write C({name}) if these are categories"
    codes, levels = pd.factorize(column)
    if not (present := codes >= 0).all():
        column, codes, index = column[present], codes[present], index[present]
    numeric = ~np.isnan(pd.to_numeric(levels, errors="coerce").astype(float))
    if numeric.all() and len(levels):
        raise ValueError(f"column {name!r} holds numbers as text; convert it, or {advice}")
    many = len(levels) > max(_FEW_LEVELS, len(column) / 2)
    if numeric.any() and (
        many or 2 * numeric[codes].sum() >= len(column) or numeric.sum() > _FEW_LEVELS
    ):
        stray = ~numeric[codes]
        raise ValueError(
            f"column {name!r} holds numbers, but {name_rows(stray, index)} has "
            f"{column[stray][0]!r}; correct it, or {advice}"
        )
    if many:
        raise ValueError(
            f"column {name!r} is text with {len(levels)} different values, such as "
            f"{column[0]!r}; convert it to numbers, or {advice}"
        )
    spellings: dict[str, object] = {}
    for code, level in enumerate(levels):
        if (other := spellings.setdefault(fold(level).rstrip("."), level)) != level:
            raise ValueError(
                f"column {name!r} has both {other!r} and, in {name_rows(codes == code, index)}, "
                f"{level!r}; use one spelling, or write C({name}) if they differ"
            )
