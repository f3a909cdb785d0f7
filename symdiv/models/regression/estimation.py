"""Choose where to start, search, and keep the best of what is found."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from symdiv.models._optimiser import Status, maximise
from symdiv.models.fitted import Array
from symdiv.models.regression.boundaries import SEPARATION, Examination
from symdiv.models.regression.families import FAMILIES
from symdiv.models.regression.location import Search, solve_laplace, solve_normal, standardised
from symdiv.models.regression.mixed import MixedProblem, solve_mixed
from symdiv.models.regression.problem import Problem, Solution
from symdiv.models.regression.starts import (
    count_starts,
    resistant_starts,
    spread_starts,
    tilted_starts,
)

#: Past so many rows, a search on one row in `_THINNING` gives a start that saves most steps.
_MANY_ROWS, _THINNING = 30_000, 17


def solve(problem: Problem, earlier: Solution | None = None) -> Solution:
    """Maximise the likelihood, starting from an `earlier` solution if that was an ordinary one."""
    if problem.weights is not None and 0 < (total := problem.weights.sum()) < 0.5:
        # Tolerances are in units of log-likelihood, which tiny weights would shrink to nothing.
        found = solve(problem._replace(weights=problem.weights / total), earlier)
        information, loglik = found.information * total, found.loglik * total
        return found._replace(problem=problem, information=information, loglik=loglik)
    start = None if earlier is None or earlier.failure or earlier.limits else earlier.theta
    if isinstance(problem, MixedProblem):
        return solve_mixed(problem, solve(problem.without_groups()), start)
    if problem.family in ("normal", "laplace"):
        return solve_normal(problem) if problem.family == "normal" else solve_laplace(problem)
    start = _pilot(problem) if start is None else start
    if FAMILIES[problem.family].discrete:
        best = _best_of(_search, problem, start, count_starts)
        return _try_tilts(best) if earlier is None and "zero" in problem.roles else best
    search = standardised(_search)
    best = _best_of(search, problem, start, spread_starts)
    for start in resistant_starts(best):
        best = _better(best, search(problem, start))
    return best


def solve_each(solution: Solution, weights: Array) -> tuple[Array, NDArray[np.bool_]]:
    """Refit under each row of `weights`. Return the coefficients, and which fits converged."""
    problem = solution.problem
    thetas, done = np.empty((len(weights), problem.size)), np.zeros(len(weights), bool)
    if FAMILIES[problem.family].discrete and problem.groups is None:
        usable = not (solution.failure or solution.limits)
        start = solution.theta if usable else next(count_starts(problem))
        thetas, statuses = problem.objective().fit_each(weights, start, *problem.bounds)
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


def _best_of(
    search: Search,
    problem: Problem,
    first: Array | None,
    starts: Callable[[Problem], Iterator[Array]],
) -> Solution:
    """Search from `first` and then from the usual starts, for as long as that may help."""
    best = None if first is None else search(problem, first)
    if best is None or _may_improve(best):
        for start in starts(problem):
            best = _better(best, search(problem, start))
            if not _may_improve(best):
                break
    assert best is not None
    return best


def _try_tilts(best: Solution) -> Solution:
    """Look for a higher ordinary optimum. Most of these searches drift towards a step instead."""
    problem = best.problem
    for start in tilted_starts(best):
        objective = problem.objective()
        found = maximise(objective, start, *problem.bounds, 30)
        higher = best.failure or found.value + objective.constant() > best.loglik + 1e-6
        if higher and found.status == Status.CONVERGED:
            best = _better(best, _search(problem, found.x))
    return best


def _pilot(problem: Problem) -> Array | None:
    """Return the optimum on a sample of very many rows, if it is an ordinary one."""
    if len(problem.y) < _MANY_ROWS or (problem.uniform and FAMILIES[problem.family].discrete):
        return None
    weights = None if problem.weights is None else problem.weights[::_THINNING]
    if weights is not None and not weights.any():
        return None
    found = solve(problem.take(slice(None, None, _THINNING))._replace(weights=weights))
    return None if found.failure or found.limits else found.theta


def _better(best: Solution | None, found: Solution) -> Solution:
    return found if best is None or _merit(found) > _merit(best, 1e-7) else best


def _may_improve(solution: Solution) -> bool:
    """Whether another start is worth trying."""
    problem = solution.problem
    if problem.family in ("poisson", "binomial"):  # these have no lesser optima
        return bool(solution.failure)
    if solution.failure or problem.family == "normal-mixture":
        return True
    return bool(solution.boundary) and not (problem.uniform and FAMILIES[problem.family].discrete)


def _merit(solution: Solution, margin: float = 0) -> tuple[bool, float]:
    """A separated likelihood has reached its supremum, whereas one that stalled may have none."""
    settled = not solution.failure or solution.failure.startswith(SEPARATION)
    return settled, -math.inf if math.isnan(solution.loglik) else solution.loglik + margin
