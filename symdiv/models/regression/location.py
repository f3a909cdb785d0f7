"""Fit a location and a scale: units for the outcome, and least absolute deviations."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from scipy.linalg import block_diag

from symdiv.models.fitted import Array
from symdiv.models.regression.problem import Problem, Solution
from symdiv.models.regression.starts import median

Search = Callable[[Problem, Array], Solution]

_COLLAPSED = "a scale collapses to zero on rows that are fitted exactly, so there is no optimum"


def standardised(search: Search) -> Search:
    """Make a search work on the residuals of its start, in units of the start's scale."""

    def convert(problem: Problem, start: Array) -> Solution:
        main, first = problem.parts[0], len(problem.parts[0].names)
        origin, units = np.zeros(len(start)), np.ones(len(start))
        origin[:first], units[:first] = start[:first], math.exp(start[first])
        origin[first:][[role.startswith("scale") for role in problem.roles[1:]]] = start[first]
        y = (problem.y - main.predict(start[:first])) / units[0]
        parts = (main._replace(offset=None), *problem.parts[1:])
        found = search(problem._replace(y=y, parts=parts), (start - origin) / units)
        theta, total = origin + units * found.theta, _total(problem)
        with np.errstate(all="ignore"):
            information = found.information / units / units[:, None]
        loglik = found.loglik - total * start[first]
        return found._replace(problem=problem, theta=theta, information=information, loglik=loglik)

    def run(problem: Problem, start: Array) -> Solution:
        first = len(problem.parts[0].names)
        found = convert(problem, start)
        if -5 > found.theta[first] - start[first] > -100:  # outliers made the units too coarse
            found = convert(problem, found.theta)
        if problem.family == "normal-mixture":
            found = _narrow_first(found)
        if _has_collapsed(problem, found.theta):
            return found._replace(failure=_COLLAPSED, boundary=(), pinned=(), limits=())
        return found

    return run


def solve_laplace(problem: Problem) -> Solution:
    """Minimise the absolute deviations, by the dual linear program."""
    from scipy.optimize import linprog

    main, total = problem.parts[0], _total(problem)
    weights = np.ones(len(problem.y)) if problem.weights is None else problem.weights
    theta = np.zeros(len(main.names))
    if main.intercept:
        theta[0] = median(problem.y - main.predict(theta), weights)
    residuals, failure = problem.y - main.predict(theta), ""
    if main.columns is not None and residuals.any():
        theta += main.regress(residuals, weights)
        residuals = problem.y - main.predict(theta)
        unit = median(abs(residuals), weights) or 1.0
        limits = np.column_stack([-weights, weights]) / weights.max()
        design = main.design(len(weights))
        dual = linprog(-residuals / unit, None, None, design, 0 * theta, limits, "highs-ipm")
        if dual.success:
            theta -= unit * dual.eqlin.marginals
        else:
            failure = f"the least absolute deviations were not found: {dual.message}"
    scale = max(float(weights @ abs(problem.y - main.predict(theta))) / total, 1e-150)
    theta = np.append(theta, math.log(scale))
    information = block_diag(main.gram(len(weights), weights) / scale / scale, total)
    if main.null_space(weights > 0).size:
        failure = "these data do not determine all the parameters"
    failure = _COLLAPSED if _has_collapsed(problem, theta) else failure
    return Solution(problem, theta, information, -total * (1 + math.log(2 * scale)), 1, failure)


def _narrow_first(found: Solution) -> Solution:
    """Order a mixture's components by their scales."""
    if found.theta[-3] <= found.theta[-2]:
        return found
    swap = np.eye(len(found.theta))
    swap[-3:, -3:] = [[0, 1, 0], [1, 0, 0], [0, 0, -1]]
    return found._replace(theta=swap @ found.theta, information=swap @ found.information @ swap)


def _has_collapsed(problem: Problem, theta: Array) -> bool:
    """Whether the scale is down to the rounding error of the outcomes."""
    scale = theta[len(problem.parts[0].names)]
    if scale > math.log(1e-14 * abs(problem.y).max() + 1e-140):
        return False
    return bool(scale <= math.log(1e-14 * median(abs(problem.y), problem.weights) + 1e-140))


def _total(problem: Problem) -> float:
    return float(len(problem.y) if problem.weights is None else problem.weights.sum())
