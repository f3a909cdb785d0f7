"""Say what a search found when it did not end at an ordinary optimum.

A likelihood may peak where a parameter reaches the end of its range, which is a model like any
other. Or some features may predict the outcome perfectly, which is separation. In both cases the
rows concerned stop pulling on their predictor, and the other rows leave some direction free.
"""

from __future__ import annotations

import math
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import qr

from symdiv.models._optimiser import Optimum, Status, maximise
from symdiv.models.fitted import Array
from symdiv.models.regression._rows import Rows
from symdiv.models.regression.families import FAMILIES
from symdiv.models.regression.parts import Part
from symdiv.models.regression.problem import LARGEST_SHAPE, Problem, Solution

SEPARATION = "separation: "
_NEVER = -750.0  # a logit whose probability is exactly 0
_IDLE = 13.0  # a logit past which a row may have stopped pulling
_SUBJECTS = {
    "mean": "The mean count",
    "p": "The chance of success",
    "zero": "The chance of a structural zero",
    "positive": "The chance of a zero",
}

Mask = NDArray[np.bool_]


class Examination:
    """Hold each parameter that has reached a limit, until the others have an ordinary optimum."""

    def __init__(self, problem: Problem, objective: Rows, found: Optimum) -> None:
        self.problem, self.objective, self.found, self.theta = problem, objective, found, found.x
        self.iterations, self.failure = found.iterations, ""
        self.notes: list[str] = []
        self.pinned: set[int] = set()
        self.limits: dict[int, float] = {}

    def solution(self) -> Solution:
        """Examine the search, and return the verdict."""
        for check in (self._check_zeros, self._check_mixture, self._check_shape, self._check_rows):
            held = len(self.pinned)
            if self.found.status == Status.FLAT or check == self._check_rows:
                check()
            if len(self.pinned) > held and self.found.status == Status.FLAT and not self.failure:
                self._search_again()
        self._check_shape()
        if self.found.status == Status.STALLED:
            self.failure = self.failure or f"no optimum was found in {self.iterations} iterations"
        elif self.found.status == Status.FLAT and not self._is_definite():
            self.failure = self.failure or "these data do not determine all the parameters"
        loglik = self.found.value + self.objective.constant()
        found = (self.problem, self.theta, self.found.information, loglik, self.iterations)
        if self.failure:
            return Solution(*found, self.failure)
        return Solution(*found, "", tuple(self.notes), tuple(self.pinned), (*self.limits.items(),))

    def _search_again(self) -> None:
        lower, upper = map(np.copy, self.problem.bounds)
        for j in self.pinned:
            lower[j] = upper[j] = self.theta[j]
        self.found = maximise(self.objective, self.theta, lower, upper)
        self.theta, self.iterations = self.found.x, self.iterations + self.found.iterations

    def _is_definite(self) -> bool:
        """Nearly collinear features make an optimum look flat to the search."""
        free = [j for j in range(len(self.theta)) if j not in self.pinned]
        information = self.found.information[np.ix_(free, free)]
        if not (information.diagonal() > 0).all():
            return False
        scales = np.sqrt(information.diagonal())
        return bool(np.linalg.eigvalsh(information / scales / scales[:, None])[0] > 1e-14)

    def _hold_part(self, k: int, limit: float, note: str) -> None:
        """Hold a part whose predictor has the same limit in every row."""
        place = self.problem.places[k]
        self.pinned.update(range(place.start, place.stop))
        self.limits |= dict.fromkeys(range(place.start, place.stop), math.nan)
        if self.problem.parts[k].intercept:
            self.limits[place.start] = -limit if self.problem.roles[k] == "positive" else limit
        self.notes.append(note)

    def _check_zeros(self) -> None:
        problem = self.problem
        if FAMILIES[problem.family].regressions == 1 or not problem.parts[1].intercept:
            return
        theta = self.theta[problem.places[1]]
        if problem.parts[1].predict(theta).max() < -20:
            theta[0], theta[1:] = _NEVER, 0
            kind = "excess zeros" if problem.roles[1] == "zero" else "zeros"
            self._hold_part(1, -math.inf, f"There are no {kind}: their probability is 0.")

    def _check_shape(self) -> None:
        role, shape, last = self.problem.roles[-1], self.theta[-1], len(self.theta) - 1
        if role not in ("size", "df") or last in self.pinned:
            return
        if shape < 1e-14:
            self.theta[-1] = 0
            simpler = "Poisson" if role == "size" else "normal"
            self.pinned.add(last)
            self.notes.append(f"The {role} is infinite, which makes the model {simpler}.")
        elif shape > (12 if self.found.status == Status.FLAT else LARGEST_SHAPE - 1e-6):
            self._hold_part(-1, math.inf, f"The {role} is 0.")
            if self.problem.family == "hurdle-negbin" and self.problem.parts[0].intercept:
                self.notes[-1] = "The size is 0, which gives positive counts a logarithmic series."
                self.limits[0] = -math.inf

    def _check_mixture(self) -> None:
        if self.problem.family != "normal-mixture":
            return
        first, second, logit = self.theta[-3:]
        if abs(first - second) < 0.05 or abs(logit) > 12:
            residuals = self.problem.y - self.problem.predictors(self.theta)[0]
            spread = np.log(np.average(residuals**2, weights=self.problem.weights)) / 2
            self.theta[-3:] = spread, spread, 0
            self._hold_part(-1, math.nan, "The two scales are equal, which makes the model normal.")
            self.pinned.update((len(self.theta) - 3, len(self.theta) - 2))

    def _check_rows(self) -> None:
        problem = self.problem
        if self.found.status == Status.CONVERGED:
            return
        terms, predictors = problem.terms(self.theta), problem.predictors(self.theta)
        active = np.ones(len(problem.y), bool) if problem.weights is None else problem.weights > 0
        for k, place in enumerate(problem.places):
            if place.start in self.pinned or self.failure:
                continue
            pull = abs(terms[1 + k]) + abs(terms[len(predictors) + (k + 1) * (k + 2) // 2])
            idle = pull < 1e-6 + 1e-15 * abs(self.found.value)
            if (free := problem.parts[k].null_space(active & ~idle)).size:
                self._check_part(k, free, np.broadcast_to(predictors[k], active.shape), active)

    def _check_part(self, k: int, free: Array, predictor: Array, active: Mask) -> None:
        """Explain the directions in which a part's coefficients are `free`."""
        problem = self.problem
        part, role, place = problem.parts[k], problem.roles[k], problem.places[k]
        if k == 0 and "positive" in problem.roles:
            active = active & (problem.y > 0)
        design = part.design(len(active))
        moved = active & _moved(free, design)
        rising, falling = moved & (predictor > 0), moved & (predictor <= 0)
        loads = part.to_coefficients() @ free
        units = np.append(np.ones(int(part.intercept)), part.scales)
        loose = abs(loads).max(axis=1) * units > 1e-6

        if not FAMILIES[problem.family].discrete:
            return  # the likelihood is unbounded, or the features are collinear
        if (moved == active).all() and not (rising.any() and falling.any()):
            if role in _SUBJECTS and active.any() and abs(predictor[active]).min() > 4:
                note = f"{_SUBJECTS[role]} is {int(rising.any())} in every row."
                if k == 0 and "positive" in problem.roles:
                    note = "Every positive count is 1."
                self._hold_part(k, math.inf if rising.any() else -math.inf, note)
            else:
                self._hold_part(k, math.nan, f"The {role} part then has no effect.")
        elif role == "zero" and moved.any():
            self.pinned.update(
                place.start + int(j) for j in qr(free.T, pivoting=True)[2][: len(free.T)]
            )
            row = moved.argmax()
            drift = loads[:, 0] * np.sign(predictor[row] * (free[:, 0] @ design[:, row]))
            for j in np.flatnonzero(loose):
                limit = math.copysign(math.inf, drift[j]) if len(free.T) == 1 else math.nan
                self.limits[place.start + int(j)] = limit
            ends = {"0": falling.sum(), "1": rising.sum()}
            chances = " and ".join(
                f"{end} in {n} row{'s' * int(n != 1)}" for end, n in ends.items() if n
            )
            self.notes.append(f"{_SUBJECTS[role]} is {chances}, set by {_name(part, loose)}.")
        elif moved.any():
            names = _name(part, loose & _separates_alone(design, active & ~moved, rising, falling))
            where = f" in the {role} part" if len(problem.parts) > 1 and role != "size" else ""
            advice = "; give that part fewer terms" * (role == "positive")
            self.failure = (
                f"{SEPARATION}{names or _name(part, loose)}{where} predicts the outcome perfectly "
                f"in {moved.sum()} of {len(moved)} rows, so the likelihood has no finite optimum"
                + advice
            )
        else:
            rows = "positive counts" if k == 0 and "positive" in problem.roles else "rows"
            self.failure = f"the {rows} do not determine the effect of {_name(part, loose)}"


def limiting_predictors(solution: Solution, problem: Problem) -> list[Array]:
    """Return the predictors of `problem`'s rows, infinite where the optimum is their limit.

    A search stops short of a chance of 0, but a divergence from that chance does not converge.
    """
    predictors, limits = problem.predictors(solution.theta), dict(solution.limits)
    for k, (role, place) in enumerate(zip(problem.roles, problem.places, strict=True)):
        held = [j in solution.pinned for j in range(place.start, place.stop)]
        if role not in _SUBJECTS or not any(held):
            continue
        if all(held) and math.isinf(limit := limits.get(place.start, 0)):
            predictors[k] = np.full_like(predictors[k], -limit if role == "positive" else limit)
        elif role == "zero":
            fitted, weights = solution.problem.parts[k], solution.problem.weights
            inside = abs(fitted.predict(solution.theta[place])) < _IDLE
            active = np.ones(len(solution.problem.y), bool) if weights is None else weights > 0
            free = fitted.null_space(active & inside)
            moved = _moved(free, problem.parts[k].design(len(problem.y)))
            moved &= abs(predictors[k]) >= _IDLE
            predictors[k] = np.where(moved, np.copysign(np.inf, predictors[k]), predictors[k])
    return predictors


def _moved(free: Array, design: Array) -> Mask:
    """Flag the rows whose predictor changes along the `free` directions."""
    return np.asarray(abs(free.T @ design).max(axis=0, initial=0) > 1e-7)


def _name(part: Part, flagged: Mask) -> str:
    return " with ".join(compress(part.names[part.intercept :], flagged[part.intercept :]))


def _separates_alone(design: Array, level: Mask, rising: Mask, falling: Mask) -> Mask:
    """Flag the first feature, if any, with a threshold between the rising and the falling rows."""
    alone = np.zeros(len(design), bool)
    for j, feature in enumerate(design):
        for above, below in ((rising, falling), (falling, rising)):
            low = feature[above | level].min(initial=np.inf)
            if low >= feature[below | level].max(initial=-np.inf) and np.ptp(feature):
                alone[j] = True
                return alone
    return alone
