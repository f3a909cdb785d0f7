"""Rebuild a design's features on new rows."""

from __future__ import annotations

import copy
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from symdiv.models.columns import (
    as_frame,
    as_numbers,
    column_names,
    is_missing,
    match_groups,
    settle_type,
    values_of,
)
from symdiv.models.errors import name_rows
from symdiv.models.expressions import KNOWN, State, evaluate
from symdiv.models.factors import Levels, Numbers, as_column, as_factor, check_length
from symdiv.models.names import find_column, resolve

#: Adjacent columns: the products of some factors' columns, given as expressions with their coding.
Block = tuple[tuple[str, NDArray[Any] | None], ...]


class Encoded(NamedTuple):
    """New rows as a model sees them."""

    matrix: NDArray[np.float64]
    offset: NDArray[np.float64] | None
    strata: NDArray[np.intp] | None  #: places in the encoder's `strata_levels`
    index: pd.Index


@dataclass(frozen=True, eq=False)
class Encoder:
    """How a design was built, with the levels and the transforms' state of its own rows.

    Stored results hold one, so its fields are built-in values and NumPy arrays, and its name and
    place stay as they are.
    """

    names: tuple[str, ...]
    kinds: dict[str, str]  #: "number", "date", "duration" or "category" for each input
    orders: dict[str, tuple[Hashable, ...]]  #: the levels of the inputs that are ordered categories
    states: dict[str, State]  #: for every expression
    pooled: tuple[str, ...]  #: the expressions whose value in one row depends on other rows
    levels: dict[str, tuple[Hashable, ...]]  #: for the categorical factors
    blocks: tuple[Block, ...]
    offsets: tuple[str, ...]
    strata: tuple[str, ...]
    strata_levels: tuple[Hashable, ...]

    @property
    def inputs(self) -> tuple[str, ...]:
        """The columns that new rows need."""
        return tuple(self.kinds)

    def encode(self, data: object) -> Encoded:
        """Return the matrix, offset and strata of a data frame, or of a mapping such as a point.

        A missing value, or a category that the model has not seen, is an error that names its row.
        """
        for code in self.states.keys() & self.pooled:
            raise ValueError(
                f"{code} depends on the other rows, so it has no value on new ones; "
                "use center() or scale(), or make it a column of the data"
            )
        names = column_names(data)
        uses = {name: find_column(name, names) for name in self.kinds}
        frame = as_frame(data, uses.values())
        index = frame.index
        columns = {name: self._read(frame[column], name) for name, column in uses.items()}
        states = copy.deepcopy(self.states)
        values = {code: evaluate(code, columns, state) for code, state in states.items()}
        factors = {
            code: as_factor(values[code], label(code), index, self.levels.get(code))
            for code in {code for block in self.blocks for code, _ in block}
        }
        strata = None
        if self.strata:
            labels = joint_labels(self.strata, values, index)
            strata = match_groups(labels, self.strata_levels, "strata", index).codes
        matrix = assemble(self.blocks, factors, self.names, index)
        return Encoded(matrix, total_offset(self.offsets, values, index), strata, index)

    def features_only(self) -> Encoder:
        """Return an encoder without the offsets and strata, so that new rows need neither."""
        states = {code: self.states[code] for block in self.blocks for code, _ in block}
        inputs = resolve(" ".join(states), self.kinds, KNOWN)
        kinds = {name: self.kinds[name] for name in inputs}
        return replace(self, kinds=kinds, states=states, offsets=(), strata=(), strata_levels=())

    def row_at(self, point: Mapping[str, Any]) -> NDArray[np.float64]:
        """Return the features at one point, which needs no columns for offsets or strata."""
        encoder, given = self.features_only(), dict(point)
        try:
            row = {name: given[str(find_column(name, given))] for name in encoder.inputs}
        except ValueError:
            needed, found = ", ".join(encoder.inputs), ", ".join(map(str, given))
            raise ValueError(f"a point needs {needed}; it has {found}") from None
        for name, value in row.items():
            if self.kinds[name] == "number" and isinstance(value, str):
                raise ValueError(f"a point needs a number for {name}, not {value!r}")
        try:
            return encoder.encode(pd.DataFrame([row])).matrix[0]
        except ValueError as error:
            raise ValueError(f"the terms are not all finite and known at {row}: {error}") from error

    def _read(self, column: pd.Series, name: str) -> Any:
        if (missing := is_missing(values := values_of(column))).any():
            raise ValueError(f"{name} is missing in {name_rows(missing, column.index)}")
        if name in self.orders:
            codes, levels = match_groups(column.array, self.orders[name], name, column.index)
            return pd.Categorical.from_codes(codes, levels, ordered=True)
        match self.kinds[name]:
            case "number" if isinstance(values, np.ndarray):
                return settle_type(values, name, column.index)
            case "number" if column.infer_objects().dtype.kind == "b":
                return column.to_numpy(bool)
            case "number":
                return as_numbers(column, name)
            case "date":
                return pd.to_datetime(column, format="ISO8601").array
        return column.to_numpy()


def label(code: str) -> str:
    """Return an expression as the names of features show it."""
    return code[1:-1] if code.count("`") == 2 and code[0] == code[-1] == "`" else code


def assemble(
    blocks: Sequence[Block],
    factors: Mapping[str, Numbers | Levels],
    names: Sequence[str],
    index: pd.Index,
) -> NDArray[np.float64]:
    """Multiply out the blocks. Within each, the first factor's columns vary fastest."""
    rows = len(index)
    matrix, start = np.empty((len(names), rows)), 0
    for block in blocks:
        product = None
        for code, coding in block:
            if isinstance(factor := factors[code], Levels):
                columns = np.take(np.asarray(coding), factor.groups.codes, axis=1)
            else:
                columns = factor.values if coding is None else factor.values[coding]
            if product is not None:
                with np.errstate(all="ignore"):
                    columns = columns[:, None] * product
                columns = columns.reshape(len(columns) * len(product), rows)
            product = columns
        stop = start + (1 if product is None else len(product))
        matrix[start:stop], start = 1 if product is None else product, stop
    if not np.isfinite(matrix).all():
        for name, column in zip(names, matrix, strict=True):
            check_finite(column, name, index)
    return matrix.T


def check_finite(values: NDArray[np.float64], name: str, index: pd.Index) -> NDArray[np.float64]:
    """Return `values`, unless one is infinite or NaN."""
    if not (finite := np.isfinite(values)).all():
        raise ValueError(f"{name} is not finite in {name_rows(~finite, index)}")
    return values


def total_offset(
    codes: Sequence[str], values: Mapping[str, Any], index: pd.Index
) -> NDArray[np.float64] | None:
    """Return the sum of the offsets, if there are any."""
    names = {code: f"offset({label(code)})" for code in codes}
    each = [check_finite(as_column(values[c], names[c], index), names[c], index) for c in codes]
    return np.sum(each, axis=0) if each else None


def joint_labels(codes: Sequence[str], values: Mapping[str, Any], index: pd.Index) -> Any:
    """Return each row's value of one expression, or the tuple of its values of several."""
    columns = [getattr(values[code], "values", values[code]) for code in codes]
    for code, column in zip(codes, columns, strict=True):
        check_length(column, label(code), index)
        if (missing := pd.isna(column)).any():
            raise ValueError(f"{label(code)} is missing in {name_rows(missing, index)}")
    return columns[0] if len(codes) == 1 else pd.MultiIndex.from_arrays(columns)
