"""Evaluate a fitted model on new rows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from symdiv.models.columns import as_frame
from symdiv.models.errors import name_rows
from symdiv.models.fitted import Array
from symdiv.models.names import find_column
from symdiv.models.regression.families import FAMILIES, LINKS, parameters_of
from symdiv.models.regression.inputs import Origin, check_trials, per_row, read_matrix, total_offset
from symdiv.models.regression.parts import Part
from symdiv.models.regression.problem import Problem


def on_new_rows(
    problem: Problem, origin: Origin, data: Any, given: Mapping[str, Any]
) -> tuple[Problem, pd.Index]:
    """Return the model on the rows of `data`, with outcomes of NaN, and those rows' labels.

    What was `given` as None is looked up under the name that it had in the fit.
    """
    regressions = FAMILIES[problem.family].regressions
    offsets: list[Array | None] = [None] * regressions
    if origin.encoders:
        data = as_frame(data)
        encoded = [encoder.encode(data) for encoder in origin.encoders]
        matrices, index = [each.matrix for each in encoded], data.index
        offsets[: len(encoded)] = [each.offset for each in encoded]
    else:
        designs = data if isinstance(data, tuple) else (data,)
        if len(designs) < regressions and problem.parts[1].names not in (
            problem.parts[0].names,
            Part().names,
        ):
            raise ValueError("the zero part has its own features, so give a pair (X, Z)")
        index = getattr(designs[0], "axes", [pd.RangeIndex(len(designs[0]))])[0]
        pairs = zip(designs, problem.parts, "XZ", strict=False)
        matrices = [_read(X, part, len(index), role) for X, part, role in pairs]

    columns, sources = {}, dict(origin.sources)
    for role, values in given.items():
        values = sources.get(role) if values is None else values
        if values is None and role in sources:
            raise ValueError(f"the model was fitted with {role}, so give {role}= for the new rows")
        if isinstance(values, str):
            values = as_frame(data)[find_column(values, as_frame(data).columns)]
        columns[role] = _finite(per_row(values, len(index), role), role, index)
    offsets[0] = total_offset(
        problem.link, [offsets[0], columns["offset"]], columns["exposure"], index
    )

    parts = list(problem.parts)
    for k, offset in enumerate(offsets):
        part, matrix = parts[k], matrices[min(k, len(matrices) - 1)]
        if offset is not None and problem.roles[k] == "positive":
            offset = -offset
        if part.columns is not None:
            part = part._replace(
                columns=((matrix[:, -len(part.scales) :] - part.centres) / part.scales).T.copy()
            )
        parts[k] = part._replace(offset=offset)
    trials = check_trials(problem.family, columns.get("trials"), index)
    y = np.full(len(index), np.nan)
    return problem._replace(y=y, trials=trials, weights=None, parts=tuple(parts)), index


def expected(problem: Problem, theta: Array) -> Array:
    """Return each row's mean, for one binomial trial and averaged over any random intercept."""
    predictors = problem.predictors(theta)
    if problem.family == "poisson" and problem.groups is not None:
        return np.exp(predictors[0] + theta[-1] ** 2 / 2)
    inverse = LINKS[problem.link].inverse
    if problem.groups is not None:
        step = 0.5 / max(theta[-1], 1)  # of a trapezoidal rule that resolves the link
        points = np.arange(-9, 9, step)
        rule = zip(points, step * LINKS["probit"].slope(points), strict=True)
        return np.asarray(sum(w * inverse(predictors[0] + theta[-1] * u) for u, w in rule))
    if FAMILIES[problem.family].regressions == 1:
        return np.asarray(inverse(predictors[0]))
    law = parameters_of(problem.family, problem.link, predictors, None)
    mean, size = np.maximum(law["mean"], 1e-200), law.get("size", np.inf)
    if problem.roles[1] == "positive":
        mean = mean / -np.expm1(-mean if size == np.inf else -size * np.log1p(mean / size))
    return np.asarray(mean * LINKS["logit"].inverse(-predictors[1]))


def _read(X: Any, part: Part, rows: int, role: str) -> Array:
    """Return features in the order of the fit, which a data frame must have by name."""
    matrix, names = read_matrix(X, rows, role)
    wanted = part.names[part.intercept :]
    if hasattr(X, "columns") and set(wanted) <= set(names):
        matrix = matrix[:, [names.index(name) for name in wanted]]
    elif hasattr(X, "columns") and not all(n[0] in "xz" and n[1:].isdecimal() for n in wanted):
        raise ValueError(f"{role} must have the columns {', '.join(wanted)}")
    ones = part.intercept and matrix.shape[1] == len(part.names) and (matrix[:, 0] == 1).all()
    if wanted and matrix.shape[1] != len(wanted) + ones:
        raise ValueError(f"{role} must have {len(wanted)} columns, not {matrix.shape[1]}")
    _finite(matrix.sum(axis=1), role, None)
    return matrix


def _finite(values: Array | None, role: str, index: pd.Index | None) -> Array | None:
    if values is not None and not (finite := np.isfinite(values)).all():
        raise ValueError(f"{role} is not finite in {name_rows(~finite, index)}")
    return values
