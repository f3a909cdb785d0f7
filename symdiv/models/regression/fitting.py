"""Fit one regression, from a formula or from arrays."""

from __future__ import annotations

import warnings

import numpy as np
from numpy.typing import ArrayLike

from symdiv.models.errors import ConvergenceWarning, SeparationError
from symdiv.models.regression.boundaries import SEPARATION
from symdiv.models.regression.estimation import solve
from symdiv.models.regression.families import choose_link
from symdiv.models.regression.inputs import Origin, read_arrays, read_formula, with_groups
from symdiv.models.regression.problem import Problem
from symdiv.models.regression.result import RegressionFit


def fit(
    formula: str,
    data: object,
    family: str,
    *,
    link: str | None = None,
    weights: str | ArrayLike | None = None,
    trials: str | ArrayLike | None = None,
    offset: str | ArrayLike | None = None,
    exposure: str | ArrayLike | None = None,
) -> RegressionFit:
    """Fit a regression for counts, proportions or a location and scale, by maximum likelihood.

    Parameters
    ----------
    formula : str
        ``outcome ~ terms``. In zero-inflated and hurdle families, terms after ``|`` are those of
        the zero part, which otherwise has the same terms. ``offset(x)`` is an offset, and
        ``(1 | group)`` a normal random intercept for the binomial and Poisson families.
    data : DataFrame or mapping
        Rows with a missing value in any column that is used are dropped and counted.
    family : str
        "poisson", "negbin", "zip", "zinb", "hurdle-poisson", "hurdle-negbin", "binomial",
        "normal", "student-t", "laplace" or "normal-mixture" (two scales and one location).
    link : {"logit", "probit"}, optional
        For the binomial family. The default is "logit".
    weights : str or array_like, optional
        How many times each row was observed. This and the rest are columns' names, or values.
    trials : str or array_like, optional
        The binomial denominators, unless the outcome is 0/1 or ``cbind(successes, failures)``.
    offset, exposure : str or array_like, optional
        The offset, and the log of the exposure, are added to the first part's predictor.

    Raises
    ------
    CollinearityError, SeparationError
        If the coefficients have no single finite optimum. An optimum at the end of a parameter's
        range is no error: the result's `boundary` describes it.

    Examples
    --------
    >>> import symdiv as sd
    >>> fit = sd.fit("y ~ 1", sd.datasets.load_nhanes(), "negbin", weights="count")
    >>> round(fit.loglik, 4), round(float(fit.ancillary["size"]), 4)
    (-4189.7095, 0.1555)
    """
    link = choose_link(family, link)
    given = {"weights": weights, "trials": trials, "offset": offset, "exposure": exposure}
    problem, origin, _, design = read_formula(
        formula, data, family, link, given, ("offset", "group")
    )
    if design.group:
        problem, origin = with_groups(problem, origin, design.group)
    return _fit(problem, origin)


def fit_arrays(
    X: ArrayLike | None,
    y: ArrayLike,
    family: str,
    *,
    Z: ArrayLike | None = None,
    link: str | None = None,
    weights: ArrayLike | None = None,
    trials: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    exposure: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    intercept: bool = True,
) -> RegressionFit:
    """Fit a regression to arrays, as `fit` does to a formula.

    Parameters
    ----------
    X : array_like, shape (n, p) or (n,), or None
        Numeric features. A data frame's columns name the coefficients.
    y : array_like, shape (n,)
        Matched with the others by position. Rows with NaN in any are dropped and counted.
    family, link, weights, trials, offset, exposure
        As in `fit`. Weights that are a law's probabilities give the family's closest member.
    Z : array_like, optional
        The features of the zero part, by default `X`. A column of ones gives it none.
    groups : array_like, optional
        A label for each row. Rows with the same label share a normal random intercept.
    intercept : bool
        Whether to add an intercept. A first column of ones is taken as the intercept regardless.
    """
    link = choose_link(family, link)
    given = {"weights": weights, "trials": trials, "offset": offset, "exposure": exposure}
    designs = {"X": X} if Z is None else {"X": X, "Z": Z}
    return _fit(*read_arrays(family, link, designs, {**given, "y": y, "groups": groups}, intercept))


def _fit(problem: Problem, origin: Origin) -> RegressionFit:
    if "positive" in problem.roles and (problem.y > 1).any():
        positive = np.sign(problem.y) * (1 if problem.weights is None else problem.weights)
        problem.parts[0].check_rank(len(positive), positive, " among the positive counts")
    if problem.groups is not None and problem.family == "binomial":
        trials = np.bincount(problem.groups, problem.trials)
        if trials.max() <= 1:
            raise ValueError("a random intercept needs some group to have more than one trial")
    solution = solve(problem)
    report_failure(solution.failure)
    return RegressionFit(solution, origin)


def report_failure(failure: str) -> None:
    """Raise an error for separation, and warn the caller's caller of any other failure."""
    if failure.startswith(SEPARATION):
        raise SeparationError(failure)
    if failure:
        warnings.warn(f"the fit did not converge: {failure}", ConvergenceWarning, stacklevel=4)
