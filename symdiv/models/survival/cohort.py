"""The data of one fit, as arrays, and the way to read new rows in the same terms."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from symdiv.models.columns import as_numbers, match_groups
from symdiv.models.survival.inputs import array_outcome, check_aligned, evaluate_outcome
from symdiv.models.survival.outcome import Array, Outcome, Places, refuse

if TYPE_CHECKING:
    from symdiv.models.design import ModelFrame
    from symdiv.models.encoder import Encoder


class Subjects(NamedTuple):
    """Rows to predict for."""

    matrix: Array
    offset: Array | None
    strata: Places | None
    labels: pd.Index

    def effects(self, coef: Array, centres: Any = 0) -> Array:
        """Return β'(z - centres) plus the offset. Equal rows get exactly equal values."""
        total = np.zeros(len(self.matrix)) if self.offset is None else self.offset.copy()
        for column, centre, value in zip(self.matrix.T, centres + 0 * coef, coef, strict=True):
            total += (column - centre) * value
        return total


class Cohort(NamedTuple):
    """Features and outcomes. Its fields are types that a stored result may hold."""

    matrix: Array
    fields: dict[str, Any]  #: of the outcome
    rows: Places  #: their positions in the data
    names: tuple[str, ...]
    terms: tuple[str, ...]
    owners: Places  #: each column's term
    strata_levels: tuple[Hashable, ...]
    encoder: Encoder | None = None  #: if there was a formula
    labelled: bool = False  #: whether the names are those of a data frame's columns

    @classmethod
    def from_frame(cls, frame: ModelFrame) -> Cohort:
        """Take a formula's complete rows."""
        design = frame.design()
        fields, encoder = evaluate_outcome(frame, design)._asdict(), design.encoder
        layout = design.names, frame.terms, design.owners, encoder.strata_levels
        # A column may still be a view of the user's data.
        fields = {name: None if value is None else value.copy() for name, value in fields.items()}
        return cls(design.matrix, fields, design.rows, *layout, encoder)

    @classmethod
    def from_arrays(cls, X: Any, time: Any, event: Any, **design: Any) -> Cohort:
        """Take the rows that have no NaN."""
        check_aligned(X, time, event, *design.values())
        matrix, labelled = _as_matrix(X), hasattr(X, "columns")
        names = tuple(map(str, X.columns) if labelled else (f"x{j}" for j in range(len(matrix.T))))
        usable: Any = np.ones(len(matrix), bool)
        if not np.isfinite(matrix).all():
            for name, infinite in zip(names, np.isinf(matrix).T, strict=True):
                refuse(infinite, f"{name} is not finite", None)
            usable = ~np.isnan(matrix).any(axis=1)
        outcome, kept, levels = array_outcome(time, event, usable=usable, **design)
        rows = np.flatnonzero(kept)
        matrix = matrix.copy("K") if len(rows) == len(kept) else matrix[rows]
        owners = np.arange(len(names))
        return cls(matrix, outcome._asdict(), rows, names, names, owners, levels, None, labelled)

    @property
    def outcome(self) -> Outcome:
        """What was seen of the event times."""
        return Outcome(**self.fields)

    @property
    def subjects(self) -> Subjects:
        """Its own rows, labelled by their positions in the data."""
        outcome = self.outcome
        return Subjects(self.matrix, outcome.offset, outcome.strata, pd.Index(self.rows))

    def weighted(self, weights: Array | None) -> Cohort:
        """Return the cohort with these weights, and without the rows that they give none."""
        if weights is None or weights.all():
            return self._replace(fields={**self.fields, "weights": weights})
        kept = weights > 0
        fields = self.outcome._replace(weights=weights).take(kept)._asdict()
        return self._replace(matrix=self.matrix[kept], fields=fields, rows=self.rows[kept])

    def read(self, data: Any, strata: Any = None, offset: Any = None) -> Subjects:
        """Return new rows. Without a formula, their strata and offsets are given apart."""
        if self.encoder is not None:
            if strata is not None or offset is not None:
                raise ValueError("the formula takes the strata and the offset from the data")
            return Subjects(*self.encoder.encode(data))

        if self.labelled and hasattr(data, "columns"):
            columns = {str(name): name for name in data.columns}
            if absent := [name for name in self.names if name not in columns]:
                raise ValueError(f"the new rows lack {', '.join(absent)}")
            data = data[[columns[name] for name in self.names]]
        matrix = _as_matrix(data, len(self.names))
        if matrix.shape[1] != len(self.names):
            raise ValueError(f"new rows need {len(self.names)} features, not {matrix.shape[1]}")
        index = data.index if isinstance(data, pd.DataFrame) else pd.RangeIndex(len(matrix))
        refuse(~np.isfinite(matrix).all(axis=1), "a feature is missing or not finite", index)
        for role, values in (("strata", strata), ("offset", offset)):
            if (values is None) != (self.fields[role] is None):
                has = "has no" if values is not None else "needs the new rows'"
                raise ValueError(f"this fit {has} {role}")
        if strata is not None:
            labels = np.broadcast_to(np.asarray(strata, object), len(matrix))
            strata = match_groups(labels, self.strata_levels, "strata", index).codes
        if offset is not None:
            offset = np.broadcast_to(as_numbers(offset, "offset"), len(matrix))
            refuse(~np.isfinite(offset), "the offset is missing or not finite", index)
        return Subjects(matrix, offset, strata, index)


def _as_matrix(X: Any, columns: int = 1) -> Array:
    """Return a matrix. A vector is one column, or one row if there must be more columns."""
    matrix = as_numbers(X, "X")
    if matrix.ndim > 2:
        raise ValueError(f"X must have the shape (n, p) or (n,), not {matrix.shape}")
    return matrix if matrix.ndim == 2 else matrix.reshape((-1, 1) if columns == 1 else (1, -1))
