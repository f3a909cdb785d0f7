"""Choose where to start, search, and keep the best of what is found."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from symdiv.models._optimiser import Status, maximise
from symdiv.models.fitted import Array
from symdiv.models.regression.boundaries import SEPARATION, Examination
from symdiv.models.regression.families import FAMILIES, LINKS
from symdiv.models.regression.location import solve_laplace, spread_starts, standardised
from symdiv.models.regression.mixed import MixedProblem, solve_mixed
from symdiv.models.regression.problem import Problem, Solution


def solve(problem: Problem, earlier: Solution | None = None) -> Solution:
    """Maximise the likelihood, starting from an `earlier` solution if that was an ordinary one."""
    start = None if earlier is None or earlier.failure or earlier.limits else earlier.theta
    if isinstance(problem, MixedProblem):
        return solve_mixed(problem, solve(problem.without_groups()), start)
    if problem.family == "laplace":
        return solve_laplace(problem)
    search = _search if FAMILIES[problem.family].discrete else standardised(_search)
    best = None if start is None else search(problem, start)
    starts = _count_starts(problem) if FAMILIES[problem.family].discrete else spread_starts(problem)
    while best is None or _may_improve(best):
        if (start := next(starts, None)) is None:
            break
        found = search(problem, start)
        best = found if best is None or _merit(found) > _merit(best, 1e-7) else best
    assert best is not None
    return best


def solve_each(solution: Solution, weights: Array) -> tuple[Array, NDArray[np.bool_]]:
    """Refit under each row of `weights`. Return the coefficients, and which fits converged."""
    problem = solution.problem
    thetas, done = np.empty((len(weights), problem.size)), np.zeros(len(weights), bool)
    if FAMILIES[problem.family].discrete and problem.groups is None:
        usable = not (solution.failure or solution.limits)
        start = solution.theta if usable else next(_count_starts(problem))
        thetas, statuses = problem.objective(False).fit_each(weights, start, *problem.bounds)
        # Without features nothing can separate the data, so a flat optimum is a boundary.
        done = statuses != Status.STALLED if problem.uniform else statuses == Status.CONVERGED
    for k in np.flatnonzero(~done):
        found = solve(problem._replace(weights=weights[k]), solution)
        thetas[k], done[k] = found.theta, not found.failure
    return thetas, done


def _search(problem: Problem, start: Array) -> Solution:
    objective = problem.objective()
    lower, upper = problem.bounds
    found = maximise(objective, start, lower, upper)
    if found.status != Status.CONVERGED or not lower[-1] + 1e-14 < found.x[-1] < upper[-1]:
        return Examination(problem, objective, found).solution()
    loglik = found.value + objective.constant()
    return Solution(problem, found.x, found.information, loglik, found.iterations)


def _may_improve(solution: Solution) -> bool:
    """Whether another start is worth trying."""
    problem = solution.problem
    if solution.failure or problem.family == "normal-mixture":
        return True
    return bool(solution.boundary) and not (problem.uniform and FAMILIES[problem.family].discrete)


def _merit(solution: Solution, margin: float = 0) -> tuple[bool, float]:
    """A separated likelihood has reached its supremum, whereas one that stalled may have none."""
    settled = not solution.failure or solution.failure.startswith(SEPARATION)
    return settled, -math.inf if math.isnan(solution.loglik) else solution.loglik + margin


def _count_starts(problem: Problem) -> Iterator[Array]:
    """Yield starts that match the mean and the share of zeros, with no effect of any feature."""
    y, weights, main = problem.y, problem.weights, problem.parts[0]

    def average(values: Array) -> float:
        return float(values.sum() / len(y) if weights is None else weights @ values / weights.sum())

    def start(*levels: float) -> Array:
        theta = np.zeros(problem.size)
        for part, place, level in zip(problem.parts, problem.places, levels, strict=False):
            if part.intercept:
                theta[place.start] = level - (0 if part.offset is None else average(part.offset))
            else:
                rest = np.full(len(y), level) - (0 if part.offset is None else part.offset)
                theta[place] = part.regress(rest, weights)
        return theta

    mean = max(average(y), 1e-9)
    if problem.family == "binomial":
        share = mean / max(mean, 1 if problem.trials is None else average(problem.trials))
        yield start(LINKS[problem.link].forward(min(share, 1 - 1e-9)))
        return
    shift = 0.0  # what the spread of the offsets adds to the log of the mean
    if main.offset is not None:
        top = main.offset.max()
        shift = top - average(main.offset) + math.log(average(np.exp(main.offset - top)) + 1e-300)
    if FAMILIES[problem.family].regressions == 1:
        yield start(math.log(mean) - shift, 0.5)
        if problem.family == "negbin":
            yield start(math.log(mean) - shift, 3)
        return

    positive = min(max(average(np.sign(y)), 1e-9), 1 - 1e-3)
    rate = mean / positive
    for _ in range(5):
        rate = -mean / positive * math.expm1(-rate)  # the mean of a truncated Poisson
    if problem.roles[1] == "positive":
        yield start(math.log(rate) - shift, logit(1 - positive), 0.5)
        return
    yield start(math.log(rate) - shift, logit(min(max(1 - mean / rate, 0.05), 0.999)), 0.3)
    yield start(math.log(mean) - shift, -3, 1)
    yield start(math.log(rate) - shift, logit(1 - positive), 0.02)
