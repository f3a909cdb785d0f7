"""Fit a location and a scale: by least squares, least absolute deviations, or a search."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from symdiv.models.fitted import Array
from symdiv.models.regression.parts import Part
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


def solve_normal(problem: Problem) -> Solution:
    """Minimise the squared deviations."""
    weights, total = problem.weights, _total(problem)
    theta, residuals, gram = problem.parts[0].least_squares(problem.y, weights)
    scale = math.sqrt(residuals @ (residuals if weights is None else weights * residuals) / total)
    return _located(problem, theta, gram, scale, 2, math.log(2 * math.pi * math.e) / 2)


def solve_laplace(problem: Problem) -> Solution:
    """Minimise the absolute deviations."""
    main, failure = problem.parts[0], ""
    weights = np.ones(len(problem.y)) if problem.weights is None else problem.weights
    theta, residuals, gram = main.least_squares(problem.y, weights)
    if main.columns is None:
        theta[0] = median(problem.y - main.predict(0 * theta), weights)
    elif (weights * residuals).any():
        rows = np.flatnonzero(weights)
        theta, settled = _least_deviations(main.take(rows), problem.y[rows], weights[rows], theta)
        failure = "" if settled else "the least absolute deviations were not found"
    scale = float(weights @ abs(problem.y - main.predict(theta))) / _total(problem)
    found = _located(problem, theta, gram, scale, 1, math.log(2 * math.e))
    return found._replace(failure=found.failure or failure)


def _located(
    problem: Problem, theta: Array, gram: Array, scale: float, curvature: float, entropy: float
) -> Solution:
    """Complete a solution, given a standard law's information on its log scale, and entropy."""
    scale, total, weights = max(scale, 1e-145), _total(problem), problem.weights
    theta = np.append(theta, math.log(scale))
    information = np.zeros((len(theta), len(theta)))
    information[:-1, :-1], information[-1, -1] = gram / scale**2, curvature * total
    failure = _COLLAPSED if _has_collapsed(problem, theta) else ""
    if weights is not None and not weights.all() and problem.parts[0].null_space(weights > 0).size:
        failure = "these data do not determine all the parameters"
    return Solution(problem, theta, information, -total * (theta[-1] + entropy), 1, failure)


def _least_deviations(part: Part, y: Array, weights: Array, theta: Array) -> tuple[Array, bool]:
    """Solve the linear program by Mehrotra's interior-point method, and say if that succeeded.

    A residual is the difference of its two `sides`, and its weight is split into two `shares` that
    the features balance. At the optimum, each side or else its share is zero.
    """
    signs, residuals = np.array([[1.0], [-1.0]]), y - part.predict(theta)
    linear = part._replace(offset=None)
    sides = np.maximum(signs * residuals, 0) + np.average(abs(residuals), weights=weights)
    shares, floor = np.array([weights, weights]) / weights.sum(), 1e-15 * median(abs(y), weights)
    for _ in range(200):
        gap = np.vdot(sides, shares)
        if gap <= 1e-12 * np.minimum(abs(residuals), abs(residuals).mean()) @ shares.sum(0) + floor:
            return theta, True
        ratios = sides / shares
        stiffness = 1 / ratios.sum(axis=0)
        gram, aims = part.gram(len(y), stiffness), -sides
        for correcting in (False, True):
            targets = aims[1] - aims[0]
            step = part.regress(targets, stiffness, gram)
            moves = signs * (stiffness * (linear.predict(step) - targets))
            shifts = aims - ratios * moves
            first, second = (
                1 / max(1, -1.0001 * (change / value).min())
                for change, value in ((moves, shares), (shifts, sides))
            )
            if not correcting:
                left = np.vdot(shares + first * moves, sides + second * shifts) / gap
                aims = (left**3 * gap / sides.size - moves * shifts) / shares - sides
        shares, sides, theta = (
            shares + first * moves,
            sides + second * shifts,
            theta + second * step,
        )
        residuals = y - part.predict(theta)
    return theta, False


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
