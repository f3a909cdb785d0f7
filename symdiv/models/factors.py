"""Turn the value of an expression into columns, and decide how categories are coded."""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from formulaic import Formula
from formulaic.transforms.contrasts import Contrasts, CustomContrasts
from formulaic.utils.cast import as_columns
from numpy.typing import NDArray

from symdiv.models.columns import Groups, as_numbers, check_level_count, find_groups, match_groups
from symdiv.models.expressions import Category, explained


class Numbers(NamedTuple):
    """A numeric factor, of one column or of several, as a spline has."""

    values: NDArray[np.float64]  #: of shape (columns, rows)
    suffixes: tuple[str, ...]
    spans_intercept: bool

    def coding(self, reduced: bool) -> tuple[Sequence[str], NDArray[Any] | None]:
        """Return the columns' suffixes, and which to keep if that is not all."""
        if not reduced:
            return self.suffixes, None
        return self.suffixes[1:], np.arange(1, len(self.suffixes))


class Levels(NamedTuple):
    """A categorical factor."""

    groups: Groups
    contrasts: Any
    spans_intercept: bool

    def coding(self, reduced: bool) -> tuple[Sequence[str], NDArray[Any] | None]:
        """Return the columns' suffixes, and a matrix of each column's value at each level."""
        levels, contrasts = list(self.groups.levels), self.contrasts
        if contrasts is None or len(levels) == 1:
            suffixes = [f"[{'T.' * reduced}{level}]" for level in levels[reduced:]]
            return suffixes, np.eye(len(suffixes), len(levels), int(reduced), dtype=bool)
        with explained("the contrasts"):
            contrasts = contrasts() if isinstance(contrasts, type) else contrasts
            if not isinstance(contrasts, Contrasts):
                contrasts = CustomContrasts(contrasts)
            table = contrasts.get_coding_matrix(levels, reduced)
        form = contrasts.get_factor_format(levels, reduced)
        return [form.format(name="", field=field) for field in table], table.to_numpy(float).T


def as_factor(
    value: Any, name: str, index: pd.Index, levels: tuple[Hashable, ...] | None = None
) -> Numbers | Levels:
    """Interpret the value of an expression. With `levels`, it must be one of them in each row."""
    details = getattr(value, "__formulaic_metadata__", None)
    if not isinstance(value, Category):
        if details is not None and details.kind.value == "categorical":
            value = Category(value.__wrapped__)
        elif levels is not None or getattr(value, "dtype", np.dtype(float)).kind in "OUS":
            value = Category(value)
    if isinstance(value, Category):
        check_length(value.values, name, index)
        if levels is None and value.levels is not None:
            levels = find_groups(value.levels, name).levels
        if levels is None:
            groups = find_groups(value.values, name, index, sort=True)
        else:
            groups = match_groups(value.values, levels, name, index)
        check_level_count(name, len(groups.levels))
        return Levels(groups, value.contrasts, value.spans_intercept)

    if type(value) is not np.ndarray or value.ndim > 1:
        value = as_columns(value)
    if isinstance(value, dict):
        values = np.array([as_column(column, name, index) for column in value.values()])
        spans = details is not None and details.spans_intercept
        return Numbers(values, tuple(f"[{key}]" for key in value), spans)
    return Numbers(as_column(value, name, index)[None], ("",), False)


def as_column(value: Any, name: str, index: pd.Index) -> NDArray[np.float64]:
    """Return a number for each row."""
    array = np.asarray(value)
    if array.dtype.kind in "mM":
        raise ValueError(
            f"{name!r} holds dates or durations; convert it to numbers, as in "
            "I((end - start).dt.days)"
        )
    if not array.ndim:
        array = np.full(len(index), array)
    check_length(array, name, index)
    return as_numbers(array, name)


def check_length(values: Any, name: str, index: pd.Index) -> None:
    """Refuse what is not one value for each row."""
    if np.shape(values) != (len(index),):
        raise ValueError(f"{name} has shape {np.shape(values)}, but there are {len(index)} rows")


#: A product of factors, each with whether it loses a column.
Product = tuple[tuple[str, bool], ...]


@lru_cache(maxsize=256)
def full_rank_products(
    terms: tuple[tuple[str, ...], ...], spanning: frozenset[str], intercept: bool
) -> list[list[Product]]:
    """Return the products that code each term, so that no column is implied by earlier ones.

    This depends only on which factors span the intercept, so formulaic decides it on stand-ins.
    """
    if not spanning:
        return [[tuple((code, False) for code in term)] for term in terms]
    alias = {code: f"f{k}" for k, code in enumerate({code for term in terms for code in term})}
    codes = {name: code for code, name in alias.items()}
    data = pd.DataFrame({alias[c]: ["a", "b"] if c in spanning else [0.0, 1.0] for c in alias})
    written = ["1"] * intercept + [":".join(alias[code] for code in term) for term in terms]
    spec = Formula(written, _ordering="none").get_model_matrix(data, output="numpy").model_spec
    return [
        [
            tuple((codes[scoped.factor.expr], scoped.reduced) for scoped in product.factors)
            for product in term.scoped_terms
        ]
        for term in spec.structure[intercept:]
    ]
