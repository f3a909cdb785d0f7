"""Turn a formula or arrays into a checked problem."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from symdiv.models.columns import MAX_FEATURES, Groups, as_numbers, find_groups
from symdiv.models.errors import name_rows
from symdiv.models.fitted import Array
from symdiv.models.regression._scans import are_counts
from symdiv.models.regression.families import FAMILIES
from symdiv.models.regression.mixed import MixedProblem
from symdiv.models.regression.parts import Part
from symdiv.models.regression.problem import Problem
from symdiv.models.survival.inputs import check_aligned

if TYPE_CHECKING:
    from symdiv.models.design import Design, ModelFrame

#: Past this, terms of the size of y log y leave the log-likelihood too few digits.
MAX_COUNT = 10**10
#: Continuous outcomes past this have squares that overflow.
MAX_OUTCOME = 1e100
#: The most rows that weights may stand for within groups, where each must be written out.
MAX_EXPANDED = 10**7


class Origin(NamedTuple):
    """Where a problem's rows came from, and how to read new ones."""

    rows: NDArray[np.intp] | None = None  #: their positions in the data, unless they are all of it
    dropped: int = 0
    encoders: tuple[Any, ...] = ()  #: of a formula's parts
    #: The offset, exposure and trials that were given, each with its column's name if it had one.
    sources: tuple[tuple[str, str | None], ...] = ()
    levels: tuple[Any, ...] = ()  #: the labels of the groups


class Columns(NamedTuple):
    """Complete rows, with None for whatever was not given."""

    y: Array
    weights: Array | None
    trials: Array | None
    offset: Array | None
    exposure: Array | None
    labels: pd.Index | None  #: of the rows, for messages


def impossible(family: str, y: Array, trials: Array | None) -> NDArray[np.bool_]:
    """Flag the outcomes that a family cannot give."""
    if not FAMILIES[family].discrete:
        return ~(abs(y) <= MAX_OUTCOME)
    most = MAX_COUNT if family != "binomial" else 1 if trials is None else trials
    return (y < 0) | (y > most) | (y != np.floor(y))


def check_outcomes(
    family: str, y: Array, trials: Array | None, index: pd.Index | None = None
) -> Array:
    """Return `y`, unless the family cannot give one of its values."""
    most = 1 if family == "binomial" else MAX_COUNT
    if trials is None and FAMILIES[family].discrete and are_counts(y, most):
        return y
    if not (flagged := impossible(family, y, trials)).any():
        return y
    if family != "binomial":
        counts = f"whole numbers from 0 to {MAX_COUNT:.0e}"
        rule = counts if FAMILIES[family].discrete else f"no larger than {MAX_OUTCOME:.0e}"
    elif trials is None:
        rule = "0 or 1, unless there are trials"
    else:
        rule = "whole numbers from 0 to the trials"
    found = f"{name_rows(flagged, index)} has {y[flagged][0]:.12g}"
    raise ValueError(f"{family} outcomes must be {rule}, but {found}")


def check_weights(weights: Array, index: pd.Index | None = None) -> Array:
    """Return frequencies, or rows of them, unless one is negative or all are zero."""
    if weights.size and not 0 <= weights.min() <= weights.max() < np.inf:
        flagged = np.atleast_2d(~(weights >= 0) | np.isinf(weights)).any(axis=0)
        raise ValueError(f"weights are negative or not finite in {name_rows(flagged, index)}")
    if not weights.any(axis=-1).all():
        raise ValueError("no rows are left to fit: the weights are all zero")
    return weights


def check_trials(family: str, trials: Array | None, index: pd.Index | None = None) -> Array | None:
    """Return the trials, if the family has any and they are counts."""
    if trials is not None and family != "binomial":
        raise ValueError(f"trials and cbind() are for the binomial family, not {family}")
    if trials is not None and (flagged := impossible("poisson", trials, None)).any():
        rule = f"whole numbers from 0 to {MAX_COUNT:.0e}"
        raise ValueError(f"trials must be {rule}, but are not in {name_rows(flagged, index)}")
    return trials


def total_offset(
    link: str, offsets: list[Array | None], exposure: Array | None, index: pd.Index | None = None
) -> Array | None:
    """Add up the offsets that were given, and the log of the exposure."""
    if exposure is not None:
        if link != "log":
            raise ValueError("an exposure is for count families; use an offset")
        if (flagged := exposure <= 0).any():
            raise ValueError(f"the exposure is not positive in {name_rows(flagged, index)}")
        offsets = [*offsets, np.log(exposure)]
    given = [offset for offset in offsets if offset is not None]
    return np.sum(given, axis=0) if given else None


def assemble(family: str, link: str, columns: Columns, parts: list[Part]) -> Problem:
    """Check the columns, and give every role a part. A zero part defaults to the first's terms."""
    y, weights, trials, offset, exposure, index = columns
    roles, main = FAMILIES[family].roles, parts[0]
    trials = check_trials(family, trials, index)
    check_outcomes(family, y, trials, index)
    weights = None if weights is None else check_weights(weights, index)
    for part in parts:
        part.check_rank(len(y), weights)
    if len(parts) < FAMILIES[family].regressions:
        parts = [main, main._replace(offset=None)]
    if "positive" in roles and parts[1].offset is not None:
        parts = [main, parts[1]._replace(offset=-parts[1].offset)]
    if offset is not None or exposure is not None:
        main = main._replace(offset=total_offset(link, [main.offset, offset], exposure, index))
    every = (main, *parts[1:], *[Part()] * (len(roles) - len(parts)))
    trials, weights = (None if array is None else array.copy() for array in (trials, weights))
    return Problem(family, link, y.copy(), trials, weights, every)


def with_groups(problem: Problem, origin: Origin, groups: Groups) -> tuple[MixedProblem, Origin]:
    """Put the rows in groups. A row of weight w becomes w rows of its group."""
    if problem.family not in ("binomial", "poisson"):
        raise ValueError(f"groups are for the binomial and poisson families, not {problem.family}")
    codes, levels = groups
    if (weights := problem.weights) is not None:
        if (weights != np.floor(weights)).any() or weights.sum() > max(MAX_EXPANDED, len(codes)):
            raise ValueError(
                f"weights within groups must be whole numbers that add up to {MAX_EXPANDED:.0e} "
                "at most; count the outcomes as successes out of trials instead"
            )
        copies = np.repeat(np.arange(len(codes)), weights.astype(np.intp))
        problem, (codes, kept) = problem.take(copies), pd.factorize(codes[copies])
        levels = tuple(levels[k] for k in kept)
        origin = origin._replace(rows=copies if origin.rows is None else origin.rows[copies])
    if len(levels) < 2:
        raise ValueError("there must be at least two groups")
    grouped = problem._replace(parts=(*problem.parts, Part()), groups=codes)
    return MixedProblem(*grouped), origin._replace(levels=levels)


def read_formula(
    formula: str,
    data: object,
    family: str,
    link: str,
    given: Mapping[str, object],
    specials: tuple[str, ...],
) -> tuple[Problem, Origin, ModelFrame, Design]:
    """Evaluate a formula, and the auxiliary columns that are `given`, on the complete rows."""
    from symdiv.models.design import ModelFrame

    most = FAMILIES[family].regressions
    frame = ModelFrame(formula, data, parts=most, intercept=True, specials=specials, columns=given)
    complete = frame.complete()
    designs = [frame.design(rows=complete, part=k) for k in range(frame.parts)]
    main = designs[0]
    if any(design.group for design in designs[1:]):
        raise ValueError(f"groups are for the binomial and poisson families, not {family}")
    y, (weights, trials, offset, exposure) = (
        frame.response(main),
        (frame.numbers(role, main) for role in Columns._fields[1:-1]),
    )
    sources = _sources(given)
    if y.ndim == 2:
        if trials is not None:
            raise ValueError("give either cbind(successes, failures) or trials, not both")
        y, trials, sources = y[:, 0], y.sum(axis=1), (*sources, ("trials", None))
    parts = [
        Part.of(d.matrix[:, d.intercept :], d.names[d.intercept :], d.intercept, d.offset)
        for d in designs
    ]
    problem = assemble(
        family, link, Columns(y, weights, trials, offset, exposure, main.index), parts
    )
    dropped, encoders = len(frame) - len(y), tuple(design.encoder for design in designs)
    return problem, Origin(main.rows if dropped else None, dropped, encoders, sources), frame, main


def read_matrix(X: Any, rows: int, role: str) -> tuple[Array, list[str]]:
    """Return features with a row for each outcome, and their names."""
    matrix = np.empty((rows, 0)) if X is None else as_numbers(X, role)
    matrix = matrix[:, None] if matrix.ndim == 1 else matrix
    if matrix.ndim != 2 or len(matrix) != rows:
        raise ValueError(f"{role} must have shape ({rows}, p) or ({rows},), not {np.shape(X)}")
    if matrix.shape[1] > MAX_FEATURES:
        raise ValueError(f"there are too many features; the limit is {MAX_FEATURES}")
    if hasattr(X, "columns"):
        return matrix, list(map(str, X.columns))
    return matrix, [f"{role.lower()}{j}" for j in range(matrix.shape[1])]


def part_of(matrix: Array, names: list[str], intercept: bool) -> Part:
    """Standardise features. A first column of ones is the intercept."""
    if names and matrix[0, 0] == 1 and (matrix[:, 0] == 1).all():
        return Part.of(matrix[:, 1:], names[1:], True, None)
    return Part.of(matrix, names, intercept, None)


def read_arrays(
    family: str, link: str, designs: Mapping[str, Any], given: Mapping[str, Any], intercept: bool
) -> tuple[Problem, Origin]:
    """Match arrays by position, and drop the rows in which any is missing."""
    if len(designs) > FAMILIES[family].regressions:
        raise ValueError(f"Z is for the zero part, which the {family} family does not have")
    check_aligned(*designs.values(), *given.values())
    if (y := as_numbers(given["y"], "y")).ndim != 1:
        raise ValueError(f"y must have one axis, not shape {y.shape}")
    total, groups = len(y), given["groups"]
    vectors = [y, *(per_row(given[role], total, role) for role in Columns._fields[1:-1])]
    matrices, names = zip(
        *(read_matrix(X, total, role) for role, X in designs.items()), strict=True
    )
    if groups is not None and (groups := np.asarray(pd.Series(groups))).shape != y.shape:
        raise ValueError(f"groups must have a label for each of the {total} rows")

    gaps = [] if groups is None else [pd.isna(groups)]
    for role, array in zip((*designs, *Columns._fields), (*matrices, *vectors), strict=False):
        if array is not None and not np.isfinite(array).all():
            if (infinite := np.isinf(array).reshape(total, -1).any(axis=1)).any():
                raise ValueError(f"{role} is not finite in {name_rows(infinite)}")
            gaps.append(np.isnan(array).reshape(total, -1).any(axis=1))
    rows = np.flatnonzero(~np.any(gaps, axis=0)) if gaps else range(total)
    if not len(rows):
        raise ValueError(f"no rows are left to fit: {total} were given, and none is complete")
    origin, index = Origin(sources=_sources(given)), None
    if len(rows) < total:
        rows = np.asarray(rows)
        origin, index = origin._replace(rows=rows, dropped=total - len(rows)), pd.Index(rows)
        matrices = tuple(matrix[rows] for matrix in matrices)
        *vectors, groups = (None if array is None else array[rows] for array in (*vectors, groups))

    parts = [part_of(*pair, intercept) for pair in zip(matrices, names, strict=True)]
    problem = assemble(family, link, Columns._make((*vectors, index)), parts)
    if groups is None:
        return problem, origin
    return with_groups(problem, origin, find_groups(groups, "groups"))


def per_row(values: ArrayLike | None, rows: int, role: str) -> Array | None:
    """Return a number for each row, from as many or from one."""
    if values is None:
        return None
    array = as_numbers(values, role)
    if array.shape not in ((), (rows,)):
        raise ValueError(
            f"{role} must have a value for each of {rows} rows, not shape {array.shape}"
        )
    return array if array.ndim else np.full(rows, array)


def _sources(given: Mapping[str, object]) -> tuple[tuple[str, str | None], ...]:
    pairs = ((role, given[role]) for role in ("trials", "offset", "exposure"))
    return tuple((role, v if isinstance(v, str) else None) for role, v in pairs if v is not None)
