"""The one place where formulas and data frames become arrays."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from formulaic import Formula, ModelSpec, SimpleFormula
from formulaic.errors import DataMismatchWarning, FormulaicError
from formulaic.transforms import TRANSFORMS
from formulaic.utils.stateful_transforms import stateful_eval
from numpy.typing import NDArray

from symdiv.models.columns import as_frame, settle_type
from symdiv.models.errors import CollinearityError, name_rows
from symdiv.models.names import mentioned, quote_dotted, resolve

# What R users type, beyond formulaic's own transforms.
_FUNCTIONS = {"abs": np.abs, "sqrt": np.sqrt, "log1p": np.log1p, "factor": TRANSFORMS["C"]}
_KNOWN = {*TRANSFORMS, "bool", "float", "int", "str"}
_CATEGORY = re.compile(r"\b(?:C|factor)\(\s*(`[^`]*`|[\w.]+)\s*[,)]")


@contextmanager
def _explained() -> Iterator[None]:
    """Report formulaic's errors as ValueError. Non-finite results are checked by the caller."""
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("error", DataMismatchWarning)
            yield
    except DataMismatchWarning as error:
        raise ValueError(f"a category is not in the data: {str(error).split('.')[0]}") from error
    except (FormulaicError, SyntaxError, NameError, TypeError, AttributeError) as error:
        reason = re.sub(r"\x1b\[[\d;]*m", "", str(error))
        raise ValueError(f"cannot evaluate the formula: {reason}") from error


@lru_cache(maxsize=64)
def _parse(formula: str, columns: tuple[str, ...]) -> Any:
    """Parse a formula, in which a dot stands for `columns`."""
    with _explained():
        return Formula.from_spec(formula, context={"__formulaic_variables_available__": columns})


@dataclass(frozen=True)
class Design:
    """The features of some terms on some rows, coded as beside an intercept but without one."""

    matrix: NDArray[np.float64]
    names: tuple[str, ...]
    owners: NDArray[np.intp]  #: for each column, the place of its term in the formula
    index: pd.Index  #: the rows' labels in the data
    frame: pd.DataFrame
    inputs: tuple[str, ...]  #: the columns of `frame` that the terms use
    spec: ModelSpec

    def row_at(self, point: Mapping[str, Any]) -> NDArray[np.float64]:
        """Return the features at a point that is given in the data's own columns."""
        point = dict(point)
        try:
            keys = resolve(" ".join(f"`{name}`" for name in self.inputs), point, ())
        except ValueError:
            given = ", ".join(map(str, point))
            raise ValueError(f"a point needs {', '.join(self.inputs)}; it has {given}") from None
        row = pd.DataFrame({name: [point[key]] for name, key in keys.items()})  # type: ignore[index]
        for name in row:
            if self.frame[name].dtype.kind in "iufb" and row[name].dtype.kind not in "iufb":
                raise ValueError(f"a point needs a number for {name}, not {row[name].iloc[0]!r}")
        with _explained():
            values = self.spec.get_model_matrix(row, context=_FUNCTIONS)
        if row.isna().any(axis=None) or not np.isfinite(values).all():
            raise ValueError(f"the formula's terms are not all finite at {point}")
        return np.asarray(values, dtype=float)[0, 1:]


class ModelFrame:
    """A formula with the columns that it uses. Its terms are referred to by their place."""

    def __init__(self, formula: str, data: object) -> None:
        frame = as_frame(data)
        if not isinstance(formula, str):
            raise TypeError(f"formula must be a string, not {type(formula).__name__}")
        left = resolve(formula.partition("~")[0], frame.columns, _KNOWN) if "~" in formula else {}
        others = tuple(str(column) for column in frame.columns if column not in left.values())
        parsed = _parse(quote_dotted(formula, frame.columns), others)
        if not left or not isinstance(parsed.rhs, SimpleFormula) or len(parsed.lhs) != 1:
            raise ValueError("a formula is one outcome, then ~, then terms joined by +")

        self.outcome = str(parsed.lhs[0])
        self._terms = [term for term in parsed.rhs if term.degree]
        self.terms = tuple(map(str, self._terms))
        codes = [" ".join(map(_code, term.factors)) for term in self._terms]
        self._uses = [resolve(code, frame.columns, _KNOWN) for code in codes]
        self._outcome_uses = left
        self._declared = {name for use in _CATEGORY.findall(formula) for name in mentioned(use)}
        self._index = frame.index
        used = self._columns(range(len(self.terms)))
        self._values = {name: frame[column].array for name, column in used.items()}
        self._missing = {name: np.asarray(values.isna()) for name, values in self._values.items()}

    def __len__(self) -> int:
        return len(self._index)

    def complete(self, terms: Iterable[int]) -> NDArray[np.bool_]:
        """Return which rows have a value in every column of the outcome and of `terms`."""
        return np.asarray(~np.any([self._missing[name] for name in self._columns(terms)], axis=0))

    def design(self, terms: Iterable[int], rows: NDArray[np.bool_]) -> Design:
        """Evaluate `terms` on `rows`, exactly as a formula with those terms alone would."""
        terms = list(terms)
        if not rows.any():
            raise ValueError(f"no rows are left to fit: {self._why_empty(terms)}")
        index = self._index[rows]
        columns = {
            name: settle_type(self._values[name][rows], name, index, name in self._declared)
            for name in self._columns(terms)
        }
        frame = pd.DataFrame(columns, copy=False)
        for name in (self.terms[k] for k in terms):
            if name in columns and columns[name].dtype.kind in "mM":
                raise ValueError(f"column {name!r} holds dates or durations; convert it to numbers")
        formula = SimpleFormula([*_parse("1", ()), *(self._terms[k] for k in terms)])
        with _explained():
            values = formula.get_model_matrix(frame, _FUNCTIONS, output="numpy", na_action="ignore")
        spec = values.model_spec
        matrix = np.asarray(values.__wrapped__[:, 1:], dtype=float)
        owners = np.empty(matrix.shape[1] + 1, dtype=np.intp)
        for k in terms:
            if not (places := spec.term_indices[self._terms[k]]):
                raise CollinearityError(f"{self.terms[k]} is constant, or collinear with the rest")
            owners[places] = k
        for name, finite in zip(spec.column_names[1:], np.isfinite(matrix).T, strict=True):
            if not finite.all():
                raise ValueError(f"{name} is not finite in {name_rows(~finite, index)}")
        inputs = tuple(dict.fromkeys(name for k in terms for name in self._uses[k]))
        return Design(matrix, spec.column_names[1:], owners[1:], index, frame, inputs, spec)

    def evaluate_outcome(self, design: Design, functions: Mapping[str, Callable[..., Any]]) -> Any:
        """Evaluate the left side on the rows of `design`."""
        names = {**TRANSFORMS, **_FUNCTIONS, **design.frame, **functions}
        with _explained():
            return stateful_eval(self.outcome, names, None, None, None)

    def recoded(self, design: Design) -> list[int]:
        """Return the terms that bear on how an interaction with a categorical factor is coded."""
        shared = {
            factor
            for term in self._terms
            if term.degree > 1 and any(f in design.spec.factor_contrasts for f in term.factors)
            for factor in term.factors
        }
        return [k for k, term in enumerate(self._terms) if shared.intersection(term.factors)]

    def _columns(self, terms: Iterable[int]) -> dict[str, object]:
        return self._outcome_uses | {n: c for k in terms for n, c in self._uses[k].items()}

    def _why_empty(self, terms: Iterable[int]) -> str:
        counts = {name: self._missing[name].sum() for name in self._columns(terms)}
        gaps = ", ".join(f"{name} in {count}" for name, count in counts.items() if count)
        return (
            f"of {len(self)} rows, values are missing for {gaps}" if gaps else "the data is empty"
        )


def evaluate_test(test: str, data: pd.DataFrame) -> NDArray[np.bool_]:
    """Return which rows pass `test`, in the notation of `pandas.DataFrame.query`."""
    uses = resolve(test, data.columns, ())
    columns = pd.DataFrame({name: data[column] for name, column in uses.items()})
    known = np.asarray(columns.notna().all(axis=1))
    index = data.index[known]
    columns = pd.DataFrame({k: settle_type(columns[k].array[known], k, index) for k in uses})
    with _explained():
        outcome = columns.eval(quote_dotted(test, uses), engine="python")
    if getattr(outcome, "dtype", None) != np.dtype(bool) or np.ndim(outcome) != 1:
        raise ValueError(f"{test!r} is not a test of each row, such as 'status != 1'")
    passed = known.copy()
    passed[known] = outcome
    return passed


def _code(factor: Any) -> str:
    return f"`{factor.expr}`" if factor.eval_method.value == "lookup" else str(factor.expr)
