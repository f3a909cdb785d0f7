"""Gather the features to screen, of which there may be too many to go through a formula."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from symdiv.models import formula as formulas
from symdiv.models.columns import as_frame, as_numbers, find_groups
from symdiv.models.errors import CollinearityError
from symdiv.models.expressions import KNOWN
from symdiv.models.names import quote_dotted, resolve
from symdiv.models.survival.inputs import (
    array_outcome,
    check_aligned,
    evaluate_outcome,
    survival_frame,
)
from symdiv.models.survival.outcome import Outcome
from symdiv.selection.study import Array, Mask, Places


class Features(NamedTuple):
    """Candidate features. A matrix keeps its own type, to be converted a block at a time."""

    values: Any  #: a 2-d array, or a sparse one in columns
    names: NDArray[np.object_]
    numeric: Mask

    def block(self, rows: Places, columns: slice) -> Array:
        """Return some of the values as doubles, in one layout whatever that of the input."""
        values = self.values[:, columns]
        values = values.toarray() if hasattr(values, "toarray") else values
        values = values if len(rows) == len(values) else values[rows]
        return np.asfortranarray(as_numbers(values, "X"))


class Setting(NamedTuple):
    """What every feature is fitted with, on the `rows` where none of it is missing."""

    rows: Places
    outcome: Outcome
    covariates: Array
    names: tuple[str, ...]

    def without_weightless(self) -> "Setting":
        """Leave out the rows whose weight is zero."""
        kept = np.flatnonzero(self.outcome.case_weights)
        return Setting(self.rows[kept], self.outcome.take(kept), self.covariates[kept], self.names)


def as_features(X: Any) -> Features:
    """Take an array, a sparse matrix or a data frame, where a column of two categories is 0/1."""
    if hasattr(X, "columns") or isinstance(X, (dict, pd.Series)):
        return _from_frame(X.to_frame() if isinstance(X, pd.Series) else as_frame(X))
    values = X.tocsc() if hasattr(X, "tocsc") else np.asanyarray(X)
    values = values[:, None] if values.ndim == 1 else values
    if values.ndim != 2:
        raise ValueError(f"X must have a row for each subject, but its shape is {values.shape}")
    names = np.array([f"x{j}" for j in range(values.shape[1])], object)
    return Features(values, names, np.ones(len(names), bool))


def _from_frame(frame: pd.DataFrame) -> Features:
    names = np.array([str(name) for name in frame.columns.tolist()], object)
    numeric = np.array([dtype.kind in "iufb" for dtype in frame.dtypes.tolist()], bool)
    if numeric.all():
        return Features(frame.to_numpy(float, na_value=np.nan), names, numeric)
    values = np.full(frame.shape, np.nan, order="F")
    values[:, numeric] = frame.loc[:, numeric].to_numpy(float, na_value=np.nan)
    for j in np.flatnonzero(~numeric):
        present = frame.iloc[:, j].notna().to_numpy()
        column = frame.iloc[present, j].infer_objects()
        if column.dtype.kind in "iufb" or column.empty:
            values[present, j], numeric[j] = column, True
        elif column.dtype.kind == "O" and column.nunique() <= 2:
            groups = find_groups(column.array, names[j], sort=True)
            values[present, j], numeric[j] = groups.codes, True
            names[j] += f"[T.{groups.levels[-1]}]"
    return Features(values, names, numeric)


def read_arrays(
    X: Any, features: Features, time: Any, event: Any, covariates: Any, **design: Any
) -> Setting:
    """Return the setting of `features`, which were taken from `X`."""
    count = features.values.shape[0]
    fixed = as_features(np.empty((count, 0)) if covariates is None else covariates)
    if fixed.values.shape[0] != count:
        raise ValueError(f"X has {count} rows, but covariates has {fixed.values.shape[0]}")
    values = fixed.block(np.arange(count), slice(None))
    for name in fixed.names[~fixed.numeric | np.isinf(values).any(axis=0)]:
        raise ValueError(f"the covariate {name} is not all finite numbers; a formula can code it")
    usable = np.count_nonzero(np.isnan(values), axis=1) == 0
    check_aligned(X, time, event, covariates, *design.values())
    outcome, kept, _ = array_outcome(time, event, usable=usable, **design)
    prefix = "" if hasattr(covariates, "keys") or hasattr(covariates, "columns") else "covariate "
    names = tuple(prefix + name for name in fixed.names)
    return Setting(np.flatnonzero(kept), outcome, values[kept], names).without_weightless()


def read_formula(
    formula: str, data: object, covariates: str | None, weights: Any
) -> tuple[Features, Setting]:
    """Return a formula's terms as features. Its dot leaves out the columns of `covariates`."""
    if not isinstance(covariates, (str, type(None))):
        raise ValueError("with a formula, covariates must be terms, such as 'age + sex'")
    frame = as_frame(data)
    columns = tuple(frame.columns.tolist())

    def used(*texts: object) -> set[object]:
        codes = [quote_dotted(text, columns) for text in texts if isinstance(text, str)]
        return set(resolve(" ".join(codes), columns, KNOWN).values())

    # Parsing is slow with many columns, so one of those that nothing names stands in for them all.
    reserved = used(covariates, f"`{weights}`" if isinstance(weights, str) else None)
    named = used(formula) | reserved
    others = [column for column in columns if column not in named]
    few = tuple(column for column in columns if column in named or [column] == others[:1])
    outcome, _, parts = formulas.parse(formula, few, tuple(reserved))
    formulas.check_accepted(parts, 1, ("offset", "strata", "cluster"))
    specials = [f"{kind}({code})" for kind, codes in parts[0].specials.items() for code in codes]
    narrow = frame[list(few)]
    fixed = survival_frame(
        f"{outcome} ~ {' + '.join([covariates or '1', *specials])}", narrow, weights
    )
    design = fixed.design()

    pieces = []
    for term in parts[0].terms:
        inputs = list(term.uses.values())
        plain = term.factors == (f"`{next(iter(term.uses), '')}`",)
        if others and others[0] in inputs:
            if not plain:
                raise ValueError("in screen, the dot cannot be part of an interaction")
            pieces.append(frame[others])
        else:
            pieces.append(frame[inputs] if plain else _evaluate(outcome, term, narrow))
    if not pieces:
        raise ValueError("the formula has no terms to screen; a dot stands for all other columns")
    setting = Setting(design.rows, evaluate_outcome(fixed, design), design.matrix, design.names)
    features = _from_frame(pd.concat([piece.reset_index(drop=True) for piece in pieces], axis=1))
    return features, setting.without_weightless()


def _evaluate(outcome: str, term: formulas.Term, data: pd.DataFrame) -> pd.DataFrame:
    """Return a term's column or, if it has none, one that gets the status which says why."""
    frame = survival_frame(f"{outcome} ~ {':'.join(term.factors)}", data)
    if not frame.complete().any():
        return pd.DataFrame(np.nan, range(len(data)), [term.name])
    try:
        design = frame.design()
    except CollinearityError:
        return pd.DataFrame(0.0, range(len(data)), [term.name])
    except ValueError as error:
        if "is not finite" not in str(error):
            raise
        return pd.DataFrame(np.inf, range(len(data)), [term.name])
    if len(design.names) > 1:
        raise ValueError(f"screen takes terms of one column, and {term.name} has more; use rank")
    return pd.DataFrame(design.matrix, design.rows, design.names).reindex(range(len(data)))
