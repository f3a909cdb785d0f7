"""Generalised estimating equations for grouped rows, and Pan's criterion for choosing one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from symdiv.models.errors import check_choice
from symdiv.models.fitted import Array
from symdiv.models.regression.estimates import title_of
from symdiv.models.regression.estimation import solve
from symdiv.models.regression.families import LINKS, choose_link
from symdiv.models.regression.fitting import report_failure
from symdiv.models.regression.inputs import read_formula, with_groups
from symdiv.models.regression.problem import Problem
from symdiv.models.reporting import wald_table
from symdiv.models.results import Result, count_rows

CORRELATIONS = ("independence", "exchangeable", "ar1")
_ITERATIONS = 200


@dataclass(frozen=True, repr=False, eq=False)
class GEEFit(Result):
    """A marginal regression, which has a quasi-likelihood but no likelihood.

    Attributes
    ----------
    family, link, correlation : str
    names : tuple of str
        The features.
    alpha, scale : float
        The working correlation's parameter, and the mean squared Pearson residual.
    quasi_loglik : float
        Under independence, with a scale of 1.
    qic : float
        Pan's criterion: -2 `quasi_loglik` + 2 trace(Ω V), for the robust covariance V and the
        information Ω under independence, both at these coefficients.
    qic_geepack : float
        The variant in R's geepack, whose Ω is that of the independence fit, over that fit's scale.
    nobs, dropped, groups : int
    converged : bool
    """

    family: str
    link: str
    correlation: str
    names: tuple[str, ...]
    alpha: float
    scale: float
    quasi_loglik: float
    qic: float
    qic_geepack: float
    nobs: int
    dropped: int
    groups: int
    converged: bool
    _coef: Array
    _cov: Array

    @property
    def table(self) -> pd.DataFrame:
        """The coefficients, robust standard errors, Wald statistics and two-sided p-values."""
        return wald_table(self._coef, self._cov, pd.Index(self.names, name="feature"))

    @property
    def coef(self) -> pd.Series:
        """The coefficients."""
        return self.table["coef"]

    @property
    def se(self) -> pd.Series:
        """Their robust standard errors."""
        return self.table["se"]

    @property
    def cov(self) -> pd.DataFrame:
        """Their robust covariance matrix."""
        return pd.DataFrame(self._cov, self.names, self.names, copy=True)

    @property
    def heading(self) -> str:
        """What was fitted, to how many rows, and its criterion."""
        alpha = "" if self.correlation == "independence" else f" {self.alpha:.4f}"
        title = title_of(self.family, self.link)
        return "\n".join(
            [
                f"{title} GEE, with {self.correlation} working correlation{alpha}",
                f"{count_rows(self.nobs, self.dropped)}, {self.groups} groups",
                f"QIC {self.qic:.2f}" if self.converged else "The fit DID NOT CONVERGE.",
            ]
        )

    def _shown(self) -> pd.DataFrame:
        return self.table.reset_index()


class _Panel(NamedTuple):
    """Rows in order of group and time, with a working correlation between those of a group."""

    correlation: str
    codes: NDArray[np.intp]
    starts: NDArray[np.intp]
    times: Array

    def sum(self, values: Array) -> Array:
        return np.add.reduceat(values, self.starts, axis=-1)

    def estimate(self, residuals: Array, alpha: float) -> float:
        """Improve `alpha` by least squares on the products of residuals of unit variance."""
        sizes = np.bincount(self.codes)
        if self.correlation == "independence" or sizes.max() == 1:
            return 0.0
        if self.correlation == "exchangeable":
            products = (self.sum(residuals) ** 2).sum() - residuals @ residuals
            return float(products / (sizes @ (sizes - 1)))
        gradient = curvature = 0.0
        later = np.arange(len(residuals))
        for gap in range(1, sizes.max()):
            later = later[later - gap >= self.starts[self.codes[later]]]
            lags = self.times[later] - self.times[later - gap]
            slopes = lags * alpha ** (lags - 1)
            gradient += float(slopes @ (residuals[later] * residuals[later - gap] - alpha**lags))
            curvature += float(slopes @ slopes)
        return float(np.clip(alpha + gradient / curvature, (alpha - 1) / 2, (alpha + 1) / 2))

    def whiten(self, values: Array, alpha: float) -> Array:
        """Remove the working correlation from the last axis."""
        if self.correlation == "ar1":
            carried = alpha ** np.diff(self.times, prepend=0).clip(1)
            carried[self.starts] = 0
            return (values - carried * np.roll(values, 1, axis=-1)) / np.sqrt(1 - carried**2)
        sizes = np.bincount(self.codes)
        shares = (1 - np.sqrt((1 - alpha) / (1 + (sizes - 1) * alpha))) / sizes
        return (values - (shares * self.sum(values))[..., self.codes]) / np.sqrt(1 - alpha)


def fit_gee(
    formula: str,
    data: object,
    family: str = "binomial",
    *,
    groups: str | ArrayLike,
    correlation: str = "independence",
    waves: str | ArrayLike | None = None,
    link: str | None = None,
    weights: str | ArrayLike | None = None,
    trials: str | ArrayLike | None = None,
    offset: str | ArrayLike | None = None,
    exposure: str | ArrayLike | None = None,
) -> GEEFit:
    """Fit a marginal binomial or Poisson regression to grouped rows, and compute its QIC.

    Parameters
    ----------
    formula, data, family, link, weights, trials, offset, exposure
        As in `fit`.
    groups : str or array_like
        The label of each row's group. Rows may be in any order.
    correlation : {"independence", "exchangeable", "ar1"}
        The working correlation within a group.
    waves : str or array_like, optional
        Whole numbers whose differences are the lags. "ar1" needs them.
    """
    link = choose_link(check_choice("family", family, ("binomial", "poisson")), link)
    if (check_choice("correlation", correlation, CORRELATIONS) == "ar1") != (waves is not None):
        raise ValueError("waves give the lags of the ar1 correlation: give both, or neither")
    given = {"weights": weights, "trials": trials, "offset": offset, "exposure": exposure}
    given |= {"groups": groups, "waves": waves}
    problem, origin, frame, design = read_formula(formula, data, family, link, given, ("offset",))
    if (labels := frame.groups("groups", design)) is None:
        raise ValueError("groups must name a column, or give a label for each row")
    grouped, origin = with_groups(problem, origin._replace(rows=None), labels)
    times = np.zeros(len(problem.y)) if waves is None else frame.numbers("waves", design)
    times = np.asarray(times)[... if origin.rows is None else origin.rows]
    order = np.lexsort((times, grouped.codes))
    if grouped.trials is not None:
        order = order[grouped.trials[order] > 0]
    codes, times = np.unique(grouped.codes[order], return_inverse=True)[1], times[order]
    lags = np.diff(times)[np.diff(codes) == 0]
    if waves is not None and ((lags == 0) | (lags != np.floor(lags))).any():
        raise ValueError("within a group, waves must differ by whole numbers, and not repeat")
    panel = _Panel(correlation, codes, np.flatnonzero(np.diff(codes, prepend=-1)), times)
    return _solve(grouped.without_groups().take(order), panel, origin.dropped)


def _standardise(problem: Problem, theta: Array) -> tuple[Array, Array]:
    """Return the Pearson residuals, and the mean's gradient over the standard deviation."""
    (eta,), link = problem.predictors(theta), LINKS[problem.link]
    trials = 1 if problem.trials is None else problem.trials
    mean = trials * link.inverse(eta)
    sd = np.sqrt(mean * link.inverse(-eta) if problem.family == "binomial" else mean)
    sd = np.maximum(sd, 1e-150)
    design = problem.parts[0].design(len(problem.y))
    return (problem.y - mean) / sd, design * (trials * link.slope(eta) / sd)


def _solve(problem: Problem, panel: _Panel, dropped: int) -> GEEFit:
    independent = solve(problem)
    theta, alpha, failure = independent.theta, 0.5, independent.failure
    report_failure(failure)
    if independent.boundary:
        raise ValueError(f"the coefficients have no finite solution. {independent.boundary[0]}")
    if len(panel.starts) <= len(theta):
        raise ValueError("robust standard errors need more groups than there are coefficients")
    with np.errstate(all="ignore"):
        for _ in range(_ITERATIONS):
            residuals, design = _standardise(problem, theta)
            scale, earlier = float(np.mean(residuals**2)), alpha
            alpha = panel.estimate(residuals / np.sqrt(scale), alpha)
            white = panel.whiten(design, alpha)
            if not np.isfinite(white).all():
                raise ValueError(f"the {panel.correlation} correlation cannot be {alpha:.3g}")
            pulls = np.linalg.solve(
                white @ white.T, panel.sum(white * panel.whiten(residuals, alpha))
            )
            theta = theta + (step := pulls.sum(axis=1))
            if max(abs(alpha - earlier), *(abs(step) / (1 + abs(theta)))) < 1e-9:
                break
        else:
            report_failure(failure := f"the equations were not solved in {_ITERATIONS} iterations")

    cov = pulls @ pulls.T * (np.nan if failure else 1)
    quasi = float(problem.terms(theta)[0].sum())
    residuals, reference = _standardise(problem, independent.theta)
    convert = problem.to_coefficients()
    return GEEFit(
        family=problem.family,
        link=problem.link,
        correlation=panel.correlation,
        names=problem.parts[0].names,
        alpha=alpha,
        scale=scale,
        quasi_loglik=quasi,
        qic=2 * float(np.vdot(design @ design.T, cov) - quasi),
        qic_geepack=2
        * float(np.vdot(reference @ reference.T, cov) / np.mean(residuals**2) - quasi),
        nobs=len(problem.y),
        dropped=dropped,
        groups=len(panel.starts),
        converged=not failure,
        _coef=convert @ theta,
        _cov=convert @ cov @ convert.T,
    )
