"""The one place where formulas and data frames become arrays."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from symdiv.models import formula as formulas
from symdiv.models.columns import (
    MAX_FEATURES,
    Groups,
    as_frame,
    as_numbers,
    column_names,
    find_groups,
    is_missing,
    kind_of,
    settle_type,
    values_of,
)
from symdiv.models.encoder import (
    Block,
    Encoder,
    assemble,
    check_finite,
    joint_labels,
    label,
    total_offset,
)
from symdiv.models.errors import CollinearityError
from symdiv.models.expressions import State, evaluate, pools_rows
from symdiv.models.factors import (
    Levels,
    Numbers,
    as_column,
    as_factor,
    check_length,
    full_rank_products,
)
from symdiv.models.formula import Part, Uses
from symdiv.models.names import find_column, resolve


@dataclass(frozen=True)
class Design:
    """The features of some terms on some rows."""

    matrix: NDArray[np.float64]
    names: tuple[str, ...]
    owners: NDArray[np.intp]  #: for each column, the place of its term, or -1 for the intercept
    rows: NDArray[np.intp]  #: the rows' positions in the data
    index: pd.Index  #: the rows' labels in the data
    offset: NDArray[np.float64] | None
    strata: Groups | None  #: in sorted order
    cluster: Groups | None  #: in order of first appearance
    group: Groups | None  #: of the random intercept, in order of first appearance
    encoder: Encoder

    @property
    def intercept(self) -> bool:
        """Whether the first column is the intercept."""
        return bool(len(self.owners) and self.owners[0] < 0)

    @property
    def inputs(self) -> tuple[str, ...]:
        """The columns that the matrix depends on."""
        return self.encoder.features_only().inputs

    @property
    def frame(self) -> pd.Index:
        """The rows, for their count."""
        return self.index

    def row_at(self, point: Mapping[str, Any]) -> NDArray[np.float64]:
        """Return the features at a point that is given in the data's own columns."""
        return self.encoder.row_at(point)


class ModelFrame:
    """A formula with the columns that it uses. Its terms are referred to by their place.

    Parameters
    ----------
    formula, data
    parts : int
        The most parts, with ``|`` between them, that the right side may have.
    intercept : bool
        Whether designs start with an intercept, unless the formula removes it. Otherwise they are
        coded as beside an intercept but have none, as a model with a free baseline needs.
    specials : collection of {"offset", "strata", "cluster", "group"}
        The special terms that are accepted. "group" is ``(1 | group)``.
    extra : mapping, optional
        Further right sides on the same rows, by name.
    columns : mapping, optional
        Auxiliary columns by their role, each a column's name, a value for each row, or None.
    """

    def __init__(
        self,
        formula: str,
        data: object,
        *,
        parts: int = 1,
        intercept: bool = False,
        specials: Collection[str] = (),
        extra: Mapping[str, str] | None = None,
        columns: Mapping[str, object] | None = None,
    ) -> None:
        names = column_names(data)
        for role, text in {"formula": formula, **(extra or {})}.items():
            if not isinstance(text, str):
                raise TypeError(f"{role} must be a string, not {type(text).__name__}")
        given = {role: value for role, value in (columns or {}).items() if value is not None}
        named = {role: find_column(v, names) for role, v in given.items() if isinstance(v, str)}
        reserved = tuple(named.values())

        self.outcome, self._outcome_uses, written = formulas.parse(formula, names, reserved)
        formulas.check_accepted(written, parts, specials)
        self._parts: dict[int | str, Part] = dict(enumerate(written))
        for role, text in (extra or {}).items():
            side = formulas.parse_right(text, names, (*reserved, *self._outcome_uses.values()))
            formulas.check_accepted(side, 1, ())
            self._parts[role] = side[0]
        self.parts = len(written)
        self.terms = tuple(term.name for term in written[0].terms)
        self.factors = tuple(term.factors for term in written[0].terms)

        uses = self._outcome_uses | self._uses(range(len(self.terms)))
        frame = as_frame(data, (*uses.values(), *reserved))
        self._intercept, self._index = intercept, frame.index
        self._declared = frozenset().union(*(part.declared for part in self._parts.values()))
        self._outcome_lacking: np.ufunc = np.logical_or
        self._values = {name: values_of(frame[column]) for name, column in uses.items()}
        self._auxiliary = {
            role: values_of(
                frame[named[role]] if role in named else _align(value, role, frame.index)
            )
            for role, value in given.items()
        }
        self._missing = {name: is_missing(v) for name, v in self._values.items()}
        self._gaps = {role: is_missing(v) for role, v in self._auxiliary.items()}

    def __len__(self) -> int:
        return len(self._index)

    def complete(self, terms: Iterable[int] | None = None) -> NDArray[np.bool_]:
        """Return the rows that lack nothing, ignoring the first part's terms other than `terms`."""
        uses = self._uses(range(len(self.terms)) if terms is None else terms)
        gaps = [*(self._missing[name] for name in uses), *self._gaps.values()]
        outcome = self._outcome_lacking.reduce([self._missing[n] for n in self._outcome_uses])
        return np.asarray(~np.logical_or.reduce([outcome, *gaps]))

    def tolerate_missing_outcome(self) -> None:
        """Count a row's outcome as missing only if all its columns are, as an open end needs."""
        self._outcome_lacking = np.logical_and

    def design(
        self,
        terms: Iterable[int] | None = None,
        rows: NDArray[np.bool_] | None = None,
        part: int | str = 0,
    ) -> Design:
        """Evaluate `terms` of a part on `rows`, exactly as a formula with those terms alone would.

        The defaults are all the terms, and the complete rows.
        """
        side = self._parts[part]
        chosen = {k: side.terms[k] for k in (range(len(side.terms)) if terms is None else terms)}
        positions = np.flatnonzero(self.complete() if rows is None else rows)
        if not len(positions):
            raise ValueError(f"no rows are left to fit: {self._why_empty()}")
        index = self._index if len(positions) == len(self) else self._index[positions]
        inputs = tuple({name: None for term in chosen.values() for name in term.uses})
        columns = self._settled({*inputs, *side.uses}, positions, index)

        special = {kind: side.specials.get(kind, ()) for kind in formulas.SPECIALS}
        codes = {code: None for term in chosen.values() for code in term.factors}
        encoded = (*codes, *special["offset"], *special["strata"])
        states: dict[str, State] = {code: [] for code in encoded}
        values = {code: evaluate(code, columns, state) for code, state in states.items()}
        values |= {code: evaluate(code, columns) for code in special["cluster"] + special["group"]}
        factors = {code: as_factor(values[code], label(code), index) for code in codes}
        blocks, names, owners = self._lay_out(side, chosen, factors)
        strata, cluster, group = (
            find_groups(joint_labels(special[kind], values, index), kind, sort=kind == "strata")
            if special[kind]
            else None
            for kind in ("strata", "cluster", "group")
        )
        needed = {*inputs, *resolve(" ".join(encoded[len(codes) :]), side.uses, formulas.KNOWN)}
        encoder = Encoder(
            names=names,
            kinds={
                name: kind_of(columns[name]) for name in (*inputs, *side.uses) if name in needed
            },
            orders={
                name: find_groups(column.categories, name).levels
                for name, column in columns.items()
                if getattr(column, "ordered", False)
            },
            states=states,
            pooled=tuple(c for c in states if pools_rows(c, columns, states[c], values[c])),
            levels={c: f.groups.levels for c, f in factors.items() if isinstance(f, Levels)},
            blocks=blocks,
            offsets=special["offset"],
            strata=special["strata"],
            strata_levels=strata.levels if strata else (),
        )
        matrix = assemble(blocks, factors, names, index)
        offset = total_offset(special["offset"], values, index)
        return Design(
            matrix, names, owners, positions, index, offset, strata, cluster, group, encoder
        )

    def evaluate_outcome(self, design: Design, functions: Mapping[str, Callable[..., Any]]) -> Any:
        """Evaluate the left side on the rows of `design`."""
        columns = self._settled(self._outcome_uses, design.rows, design.index)
        own = {name: column.copy() for name, column in columns.items()}  # results keep the outcome
        return evaluate(self.outcome, own, functions=functions)

    def response(self, design: Design) -> NDArray[np.float64]:
        """Return the left side as finite numbers, with a column for each argument of ``cbind``."""
        name, index = f"the outcome {label(self.outcome)}", design.index
        if self.outcome.startswith("Surv("):
            raise ValueError("Surv() is the outcome of a survival model, which takes no family")
        value = self.evaluate_outcome(design, {"cbind": lambda *columns: columns})
        if getattr(value, "ndim", 0) == 1 and isinstance(level := next(iter(value)), str):
            raise ValueError(f"{name} is text; test for a category: {self.outcome} == {level!r}")
        if type(value) is not tuple:
            return check_finite(as_column(value, name, index), name, index)
        if len(value) != 2:
            raise ValueError("cbind takes two columns: the successes and the failures")
        return np.column_stack(
            [check_finite(as_column(v, name, index), name, index) for v in value]
        )

    def numbers(self, role: str, design: Design) -> NDArray[np.float64] | None:
        """Return an auxiliary column as finite numbers, if it was given. Durations are in days."""
        if role not in self._auxiliary:
            return None
        column = settle_type(self._auxiliary[role][design.rows], role, design.index)
        return check_finite(as_numbers(column, role), role, design.index)

    def groups(self, role: str, design: Design) -> Groups | None:
        """Return an auxiliary column as groups in order of first appearance, if it was given."""
        if role not in self._auxiliary:
            return None
        return find_groups(self._auxiliary[role][design.rows], role)

    def recoded(self, design: Design) -> list[int]:
        """Return the terms that bear on how an interaction with a categorical factor is coded."""
        terms = self._parts[0].terms
        shared = {
            code
            for term in terms
            if len(term.factors) > 1 and design.encoder.levels.keys() & term.factors
            for code in term.factors
        }
        return [k for k, term in enumerate(terms) if shared.intersection(term.factors)]

    def _lay_out(
        self,
        side: Part,
        terms: Mapping[int, formulas.Term],
        factors: Mapping[str, Numbers | Levels],
    ) -> tuple[tuple[Block, ...], tuple[str, ...], NDArray[np.intp]]:
        """Return the blocks of columns, and each column's name and term."""
        shown = self._intercept and side.intercept
        blocks: list[Block] = [()] * shown
        names, owners = ["Intercept"] * shown, [-1] * shown
        spanning = frozenset(code for code, factor in factors.items() if factor.spans_intercept)
        shape = tuple(term.factors for term in terms.values())
        plan = full_rank_products(shape, spanning, shown or not self._intercept)
        for (k, term), products in zip(terms.items(), plan, strict=True):
            for members in products:
                coded = {code: factors[code].coding(reduced) for code, reduced in members}
                labels = [[label(code) + end for end in ends] for code, (ends, _) in coded.items()]
                if len(names) + math.prod(map(len, labels)) > MAX_FEATURES + shown:
                    raise ValueError(f"there are too many features; the limit is {MAX_FEATURES}")
                blocks.append(tuple((code, coding) for code, (_, coding) in coded.items()))
                names += [":".join(reversed(each)) for each in product(*reversed(labels))]
            if len(names) == len(owners):
                raise CollinearityError(f"{term.name} is constant, or collinear with the rest")
            owners += [k] * (len(names) - len(owners))
        return tuple(blocks), tuple(names), np.array(owners, dtype=np.intp)

    def _settled(
        self, names: Iterable[str], rows: NDArray[np.intp], index: pd.Index
    ) -> dict[str, Any]:
        kept = slice(None) if len(rows) == len(self) else rows
        return {
            name: settle_type(self._values[name][kept], name, index, name in self._declared)
            for name in names
        }

    def _uses(self, terms: Iterable[int]) -> Uses:
        """Return the columns of the right sides, of whose first part only `terms` count."""
        uses: Uses = {}
        for key, part in self._parts.items():
            for term in part.terms if key != 0 else (part.terms[k] for k in terms):
                uses |= term.uses
            uses |= part.uses
        return uses

    def _why_empty(self) -> str:
        counts = {name: gaps.sum() for name, gaps in (self._missing | self._gaps).items()}
        gaps = ", ".join(f"{name} in {count}" for name, count in counts.items() if count)
        return (
            f"of {len(self)} rows, values are missing for {gaps}" if gaps else "the data is empty"
        )


def _align(values: Any, role: str, index: pd.Index) -> pd.Series:
    """Return values that were given apart from the data, and are matched with it by position."""
    check_length(values, role, index)
    if not isinstance(values, pd.Series):
        return pd.Series(values if isinstance(values, list) else np.asanyarray(values))
    if not values.index.equals(index) and values.index.isin(index).all():
        raise ValueError(f"{role} and the data have the same row labels in different orders")
    return values
