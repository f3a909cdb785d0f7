"""Report a solution's parameters in the data's units, with their standard errors."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg.lapack import dgesv

from symdiv.models.fitted import Array
from symdiv.models.regression.families import FAMILIES, LINKS, ROLE_LINKS
from symdiv.models.regression.inputs import Origin
from symdiv.models.regression.mixed import MixedProblem
from symdiv.models.regression.parts import Part
from symdiv.models.regression.problem import Problem, Solution
from symdiv.models.reporting import count_observations, state_criteria, wald_table
from symdiv.models.results import FORMAT, Result, count_rows

ANCILLARY = "ancillary"

Labels = tuple[tuple[str, str], ...]


@dataclass(frozen=True, repr=False, eq=False)
class Estimates(Result):
    """The half of a RegressionFit that reports on the fit, and that stores it."""

    _solution: Solution
    _origin: Origin

    def __getstate__(self) -> tuple[int, dict[str, Any]]:
        problem = self._problem._asdict() | {"parts": [p._asdict() for p in self._problem.parts]}
        solution = self._solution._asdict() | {"problem": problem}
        return FORMAT, {"solution": solution, "origin": self._origin._asdict()}

    @classmethod
    def _upgrade(cls, version: int, fields: dict[str, Any]) -> dict[str, Any]:
        """Rebuild the named tuples, which are stored as dictionaries."""
        stored = fields["solution"]["problem"]
        parts = tuple(Part(**part) for part in stored["parts"])
        problem = (Problem if stored["groups"] is None else MixedProblem)(
            **stored | {"parts": parts}
        )
        solution = Solution(**fields["solution"] | {"problem": problem})
        return {"_solution": solution, "_origin": Origin(**fields["origin"])}

    @property
    def _problem(self) -> Problem:
        return self._solution.problem

    @property
    def family(self) -> str:
        """The family's name."""
        return self._problem.family

    @property
    def link(self) -> str:
        """The link of the first part."""
        return self._problem.link

    @property
    def converged(self) -> bool:
        """Whether the fit reached an optimum, which may be on the boundary."""
        return not self._solution.failure

    @property
    def boundary(self) -> tuple[str, ...]:
        """A sentence for each parameter whose optimum is at the end of its range."""
        return self._solution.boundary

    @property
    def iterations(self) -> int:
        """The Newton steps of the search that found this optimum."""
        return self._solution.iterations

    @cached_property
    def loglik(self) -> float:
        """The log-likelihood with all its constants."""
        problem, weights = self._problem, self._problem.weights
        if not (self.converged and problem.loses_digits(problem.y)):
            return float(self._solution.loglik)
        values = problem.pointwise(self._solution.theta, problem.y)
        return float(values.sum() if weights is None else weights @ np.where(weights, values, 0))

    @property
    def nparams(self) -> int:
        """The number of free parameters, all of them counted."""
        return len(self._solution.theta)

    @property
    def nobs(self) -> float:
        """The number of observations: the rows used, each as often as its weight says."""
        problem = self._problem
        if problem.weights is None:
            return len(problem.y)
        return count_observations(
            problem.weights[... if problem.groups is None else problem.groups]
        )

    @property
    def dropped(self) -> int:
        """The number of rows left out for missing values."""
        return self._origin.dropped

    @property
    def aic(self) -> float:
        """Akaike's criterion."""
        return 2 * self.nparams - 2 * self.loglik

    @property
    def bic(self) -> float:
        """Schwarz's criterion, for the number of independent units: observations, or groups."""
        weights = self._problem.weights
        units = self._problem.unit_count if weights is None else weights.sum()
        return self.nparams * math.log(units) - 2 * self.loglik

    @property
    def table(self) -> pd.DataFrame:
        """Every parameter, by part and feature, with its standard error and Wald test."""
        values, slopes = _values(self._solution)
        index, cov = _table_index(_labels(self._problem)), _covariance(self._solution, slopes)
        return wald_table(values, cov, index.copy(), len(self._names))

    @property
    def coef(self) -> pd.Series:
        """The regression coefficients. Those of a second part are named like "zero: age"."""
        names = self._names
        return pd.Series(_values(self._solution)[0][: len(names)], names, name="coef", copy=False)

    @property
    def se(self) -> pd.Series:
        """Their standard errors, from the observed information (negbin and laplace: expected)."""
        return pd.Series(np.sqrt(self._cov.diagonal()), self._names, name="se", copy=False)

    @property
    def cov(self) -> pd.DataFrame:
        """Their covariance matrix."""
        return pd.DataFrame(self._cov, self._names, self._names)

    @property
    def _cov(self) -> Array:
        count = self._problem.places[FAMILIES[self.family].regressions - 1].stop
        return _covariance(self._solution, _values(self._solution)[1])[:count, :count]

    @property
    def ancillary(self) -> pd.Series:
        """The other parameters, such as a size or a scale. `table` has their standard errors."""
        first, values = len(self._names), _values(self._solution)[0]
        names = [name for _, name in _labels(self._problem)[first:]]
        return pd.Series(values[first:], names, name=ANCILLARY)

    @property
    def _names(self) -> pd.Index:
        return _coefficient_index(_labels(self._problem)).view()

    @property
    def heading(self) -> str:
        """What was fitted, to how many rows, and whether the optimum is an ordinary one."""
        problem = self._problem
        title = title_of(self.family, self.link) + " regression"
        if problem.groups is not None:
            title += f", with a random intercept for each of {problem.unit_count} groups"
        if math.isnan(problem.y[0]):
            return f"{title}\nSpecified, not fitted, for {len(problem.y)} rows"
        rows = count_rows(len(problem.y), self.dropped)
        if problem.weights is not None:
            rows += f", {self.nobs:.12g} observations"
        if not self.converged:
            return f"{title}\n{rows}\nThe fit DID NOT CONVERGE: {self._solution.failure}."
        criteria = state_criteria(self.loglik, self.aic, self.bic)
        notes = [f"Optimum on the boundary. {note}" for note in self.boundary]
        return "\n".join([title, rows, criteria, *notes])

    def _shown(self) -> pd.DataFrame:
        return self.table.reset_index()


def title_of(family: str, link: str) -> str:
    """Name a family, with its link if it has a choice, at the start of a sentence."""
    title = f"{link} " * (family == "binomial") + FAMILIES[family].title
    return title[0].upper() + title[1:]


def _labels(problem: Problem) -> Labels:
    """Return the part and the name of each parameter."""
    regressions = FAMILIES[problem.family].regressions
    pairs = zip(problem.roles, problem.parts[:regressions], strict=False)
    coefficients = [(role, name) for role, part in pairs for name in part.names]
    return (*coefficients, *((ANCILLARY, role) for role in problem.roles[regressions:]))


# pandas takes longer to build an index than a small model takes to fit.
@lru_cache(maxsize=32)
def _coefficient_index(labels: Labels) -> pd.Index:
    pairs = (pair for pair in labels if pair[0] != ANCILLARY)
    return pd.Index([name if part == labels[0][0] else f"{part}: {name}" for part, name in pairs])


@lru_cache(maxsize=32)
def _table_index(labels: Labels) -> pd.MultiIndex:
    return pd.MultiIndex.from_tuples(labels, names=["part", "feature"])


def _values(solution: Solution) -> tuple[Array, Array]:
    """Return the parameters, and each one's derivative in its coefficient: NaN on a boundary."""
    values = solution.problem.to_coefficients() @ solution.theta
    slopes = np.ones(len(values))
    for j, limit in solution.limits:
        values[j], slopes[j] = limit, np.nan
    roles = solution.problem.roles[FAMILIES[solution.problem.family].regressions :]
    for j, role in enumerate(roles, len(values) - len(roles)):
        link = LINKS[ROLE_LINKS[role]]
        with np.errstate(all="ignore"):
            slopes[j] = np.nan if j in solution.pinned else link.slope(values[j])
            values[j] = link.inverse(values[j])
    return values, slopes


def _covariance(solution: Solution, slopes: Array) -> Array:
    """Return the covariance of the parameters, given their `slopes` from `_values`."""
    problem, theta, information = solution[:3]
    if solution.failure or math.isnan(solution.loglik):
        return np.full_like(information, np.nan)
    information, identity = information.copy(), np.eye(len(theta))
    if problem.family == "negbin":  # a generalised linear model, once its size is known
        weights = np.ones(len(problem.y)) if problem.weights is None else problem.weights
        eta = problem.predictors(theta)[0].clip(-700, 700)
        expected = weights / (np.exp(-eta) + math.expm1(theta[-1]))
        information[:-1, :-1] = problem.parts[0].gram(len(expected), expected)
        information[-1, :-1] = information[:-1, -1] = 0
    for j in solution.pinned:
        information[j] = information[:, j] = identity[j]
        identity[j] = 0
    scales = 1 / np.sqrt(information.diagonal())
    inverse = dgesv(information * scales * scales[:, None], identity)[2]
    convert = problem.to_coefficients() * scales * slopes[:, None]
    with np.errstate(over="ignore"):
        return np.asarray(convert @ inverse @ convert.T)
