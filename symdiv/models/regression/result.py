"""The result of a regression."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from symdiv.models.columns import as_numbers
from symdiv.models.errors import check_choice
from symdiv.models.fitted import Array
from symdiv.models.regression.boundaries import limiting_predictors
from symdiv.models.regression.estimates import Estimates
from symdiv.models.regression.estimation import solve, solve_each
from symdiv.models.regression.families import FAMILIES
from symdiv.models.regression.inputs import check_outcomes, check_weights, impossible, per_row
from symdiv.models.regression.mixed import MixedProblem
from symdiv.models.regression.prediction import expected, on_new_rows
from symdiv.models.regression.problem import Problem


@dataclass(frozen=True, repr=False, eq=False)
class RegressionFit(Estimates):
    """A regression that was fitted by `fit` or `fit_arrays`, or built by `specify`.

    Its independent units are the rows, or the groups if it has a random intercept.
    """

    @property
    def discrete(self) -> bool:
        """Whether the likelihood is a mass, as opposed to a density."""
        return FAMILIES[self.family].discrete

    @property
    def outcomes(self) -> Array:
        """The outcome in each row that was used."""
        return self._problem.y.copy()

    @property
    def rows(self) -> NDArray[np.intp]:
        """The positions of those rows in the data."""
        rows = self._origin.rows
        return np.arange(len(self._problem.y)) if rows is None else rows.copy()

    @property
    def units(self) -> NDArray[np.intp]:
        """For each of those rows its unit, numbered in order of first appearance."""
        groups = self._problem.groups
        return np.arange(len(self._problem.y)) if groups is None else groups.copy()

    @property
    def weights(self) -> Array:
        """How many times each unit was observed."""
        weights = self._problem.weights
        return np.ones(self._problem.unit_count) if weights is None else weights.copy()

    @property
    def pointwise_loglik(self) -> Array:
        """The log-likelihood of one observation of each unit, with all its constants."""
        return self._problem.pointwise(self._solution.theta, self._problem.y)

    @property
    def random_effects(self) -> pd.Series:
        """The most probable random intercept of each group."""
        if not isinstance(self._problem, MixedProblem):
            raise AttributeError("this model has no random intercept")
        modes = self._problem.integrals().describe(self._solution.theta)[0]
        return pd.Series(modes, pd.Index(self._origin.levels), name="intercept")

    def loglik_of(self, outcomes: ArrayLike) -> Array:
        """Return `pointwise_loglik` for other outcomes, whose leading axes are kept."""
        problem, y = self._problem, as_numbers(outcomes, "outcomes")
        if y.shape[-1:] != problem.y.shape and not (problem.uniform and y.ndim):
            raise ValueError(f"outcomes must have a last axis of {len(problem.y)} rows")
        flat = y.reshape(-1, y.shape[-1])
        flagged = impossible(self.family, flat, problem.trials) & ~np.isnan(flat)
        values = problem.pointwise(self._solution.theta, np.where(flagged, 0, flat))
        values[problem.per_unit(flagged) > 0] = -np.inf
        return values.reshape(*y.shape[:-1], -1)

    def predict(
        self,
        data: Any = None,
        kind: str = "mean",
        *,
        offset: Any = None,
        exposure: Any = None,
    ) -> pd.Series:
        """Predict the rows that were fitted, or new ones.

        Parameters
        ----------
        data : DataFrame, mapping or array_like, optional
            New rows. After `fit_arrays` they are a matrix, or a pair ``(X, Z)``.
        kind : {"mean", "linear"}
            The expected outcome (of one binomial trial, and averaged over any random intercept),
            or the first part's linear predictor. `laws` gives everything else.
        offset, exposure : str or array_like, optional
            For the new rows, unless the fit named a column that `data` has too.
        """
        check_choice("kind", kind, ("mean", "linear"))
        problem, index = self._on(data, {"offset": offset, "exposure": exposure})
        theta = self._solution.theta
        values = expected(problem, theta) if kind == "mean" else problem.predictors(theta)[0]
        index = pd.Index(self.rows) if index is None else index
        return pd.Series(np.broadcast_to(values, len(index)), index, name=kind, copy=True)

    def laws(
        self, data: Any = None, *, trials: Any = None, offset: Any = None, exposure: Any = None
    ) -> Any:
        """Return each row's `symdiv.Distribution`, or None if a random intercept ties the rows.

        The arguments describe new rows, as in `predict`.
        """
        problem, _ = self._on(data, {"trials": trials, "offset": offset, "exposure": exposure})
        predictors = limiting_predictors(self._solution, problem)
        return problem.law([np.broadcast_to(predictors[0], problem.y.shape), *predictors[1:]])

    def simulate(self, size: int | None = None, *, seed: Any = None) -> Array:
        """Draw one outcome for each row, whatever its weight, and `size` times if that is given."""
        shape = self._problem.y.shape if size is None else (size, len(self._problem.y))
        return self._problem.simulate(self._solution.theta, shape, np.random.default_rng(seed))

    def scores(self) -> Array:
        """Return the gradient of each unit's log-likelihood, in an array (units, nparams).

        The parameters are the search's own: coefficients of standardised features, logs of scales
        and so on. Those that a boundary holds have zeros, here and in `information`.
        """
        scores = self._problem.scores(self._solution.theta)
        scores[:, self._solution.pinned] = 0
        return scores

    def information(self) -> Array:
        """Return the negated Hessian of `loglik`, in the parameters that `scores` uses."""
        information, pinned = self._solution.information.copy(), self._solution.pinned
        information[pinned, :] = information[:, pinned] = 0
        return information

    def refit(
        self,
        outcomes: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        rows: ArrayLike | None = None,
    ) -> Self:
        """Fit the same model to other outcomes or weights, starting from this fit.

        A fit that fails or is separated has `converged` false; nothing is raised or warned.

        Parameters
        ----------
        outcomes : array_like, optional
            If all rows have the same law, there may be any number of them.
        weights : array_like, optional
            For each unit. By default they stay as they are, unless the rows change.
        rows : array_like of int, optional
            For each of the new outcomes, which of this fit's rows has its features.
        """
        problem, origin = self._problem, self._origin
        if rows is not None:
            if problem.groups is not None:
                raise ValueError("the rows of groups cannot be chosen; give the groups weights")
            problem = problem.take(rows := np.asarray(rows))
            origin = origin._replace(rows=self.rows[rows])
        y, frequencies = problem.y, problem.weights
        if outcomes is not None:
            y = np.array(as_numbers(outcomes, "outcomes"))
            if y.shape != problem.y.shape:
                if not (problem.uniform and y.ndim == 1 and len(y)):
                    raise ValueError(f"outcomes must have shape {problem.y.shape}, not {y.shape}")
                origin, frequencies = origin._replace(rows=None, dropped=0), None
        elif math.isnan(y[0]):
            raise ValueError("a specified model has no outcomes of its own; give some")
        if weights is not None:
            units = len(y) if problem.groups is None else problem.unit_count
            frequencies = check_weights(np.array(per_row(weights, units, "weights")))
        check_outcomes(problem.family, y, problem.trials)
        return type(self)(solve(problem._replace(y=y, weights=frequencies), self._solution), origin)

    def refit_laws(self, weights: ArrayLike) -> tuple[Any, NDArray[np.bool_]]:
        """Refit under each row of `weights`, in one compiled loop for the discrete families.

        Returns
        -------
        laws : Distribution
            With a row of parameters for each fit, and one column if all rows have the same law.
        converged : ndarray of bool
            For each fit. The laws of the others are this fit's.
        """
        problem, table = self._problem, np.ascontiguousarray(as_numbers(weights, "weights"))
        if table.shape[1:] != (problem.unit_count,):
            raise ValueError(f"weights must have shape (fits, {problem.unit_count})")
        thetas, converged = solve_each(self._solution, check_weights(table))
        thetas[~converged] = self._solution.theta
        return problem.law(problem.predictors(thetas)), converged

    def structure(self) -> dict[str, Any]:
        """Describe the family and the designs, from which nesting can be told."""
        problem = self._problem
        parts = dict(
            zip(("mean", "zero"), problem.parts[: FAMILIES[self.family].regressions], strict=False)
        )
        binomial, random = self.family == "binomial", problem.groups is not None
        found = {
            "name": "mixed " * random + f"{self.link} " * binomial + self.family,
            "family": self.family,
            "link": self.link if binomial else None,
            "classes": 2 if self.family == "normal-mixture" else None,
            "designs": {key: part.matrix(len(problem.y)) for key, part in parts.items()},
            "offset": parts["mean"].offset,
            "zero_offset": parts["zero"].offset if "zero" in parts else None,
            "trials": problem.trials,
            "random": random or None,
        }
        return {
            k: v.copy() if isinstance(v, np.ndarray) else v
            for k, v in found.items()
            if v is not None
        }

    def _on(self, data: Any, given: dict[str, Any]) -> tuple[Problem, pd.Index | None]:
        if data is not None:
            return on_new_rows(self._problem, self._origin, data, given)
        for role in (role for role, values in given.items() if values is not None):
            raise ValueError(f"{role} is for new rows, so give their data too")
        return self._problem, None
