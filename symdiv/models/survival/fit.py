"""Fit one survival model, from a formula or from arrays."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from symdiv import divergence
from symdiv.divergence import Link
from symdiv.models.errors import CollinearityError, ConvergenceWarning, SeparationError, name_rows
from symdiv.models.survival._newton import Status
from symdiv.models.survival.diagnosis import describe_collinearity, find_separation
from symdiv.models.survival.estimator import Estimator
from symdiv.models.survival.outcome import Outcome, as_numbers, check_outcome, evaluate_outcome
from symdiv.models.survival.result import SurvivalFit


def fit_survival(
    formula: str, data: object, link: str | Link = "po", method: str = "mle"
) -> SurvivalFit:
    """Fit a semiparametric survival model to right-censored data.

    Parameters
    ----------
    formula : str
        ``Surv(time, event) ~ terms``, in formulaic's notation. The event is coded 0/1, false/true
        or 1/2, or is a comparison such as ``status == 2``.
    data : DataFrame or mapping
        Rows with a missing value in any column that the formula uses are dropped and counted.
    link : str or Link
        "po", "ph", "reversed-ph", "probit", "laplace", or a compiled link of your own.
    method : {"mle", "partial"}
        Maximum likelihood with an intercept for each event time, or the partial likelihood (Cox's
        for "ph", the modified one for "po").

    Raises
    ------
    CollinearityError, SeparationError
        If the coefficients have no single finite optimum.

    Examples
    --------
    >>> import symdiv as sd
    >>> fit = sd.fit_survival("Surv(time, status == 2) ~ log(bili)", sd.datasets.load_pbc())
    >>> fit.nobs, fit.events
    (418, 161)
    """
    from symdiv.models.design import ModelFrame  # formulaic is slow to import

    estimator = Estimator(divergence.link(link), method)
    frame = ModelFrame(formula, data)
    terms = range(len(frame.terms))
    design = frame.design(terms, frame.complete(terms))
    outcome = evaluate_outcome(frame, design)
    return _fit(estimator, design.matrix, outcome, design.names, len(frame))


def fit_survival_arrays(
    X: ArrayLike, time: ArrayLike, event: ArrayLike, link: str | Link = "po", method: str = "mle"
) -> SurvivalFit:
    """Fit a survival model to arrays, as `fit_survival` does to a formula.

    Parameters
    ----------
    X : array_like, shape (n, p) or (n,)
        Numeric features, without an intercept. A data frame's columns name the coefficients.
    time, event : array_like, shape (n,)
        Matched with `X` by position. Rows with NaN in any of the three are dropped and counted.
    link, method
        As in `fit_survival`.
    """
    estimator = Estimator(divergence.link(link), method)
    labels = [a.index for a in (X, time, event) if isinstance(a, (pd.Series, pd.DataFrame))]
    columns = getattr(X, "columns", None)
    X, time, event = as_numbers(X, "X"), as_numbers(time, "time"), as_numbers(event, "event")
    X = X[:, None] if X.ndim == 1 else X
    if X.ndim != 2 or not time.shape == event.shape == X.shape[:1]:
        shapes = f"{X.shape}, {time.shape} and {event.shape}"
        raise ValueError(f"X, time and event must have shapes (n, p), (n,) and (n,), not {shapes}")
    if any(not index.equals(labels[0]) and index.isin(labels[0]).all() for index in labels[1:]):
        raise ValueError("X, time and event have the same row labels in different orders")
    names = [f"x{j}" for j in range(X.shape[1])] if columns is None else list(map(str, columns))

    rows, index = len(X), None
    if not (np.isfinite(X).all() and np.isfinite(time).all() and np.isfinite(event).all()):
        for name, infinite in zip(names, np.isinf(X).T, strict=True):
            if infinite.any():
                raise ValueError(f"{name} is not finite in {name_rows(infinite)}")
        index = pd.Index(np.flatnonzero(~(np.isnan(X).any(axis=1) | np.isnan(time + event))))
        X, time, event = X[index], time[index], event[index]
    if not len(X):
        raise ValueError(f"no rows are left to fit: {rows} were given, and none is complete")
    return _fit(estimator, X, check_outcome(time, event, index), names, rows)


def _fit(
    estimator: Estimator, X: NDArray[np.float64], outcome: Outcome, names: Sequence[str], rows: int
) -> SurvivalFit:
    sample = estimator.prepare(X, outcome)
    status, coef, cov, loglik, iterations = estimator.solver(sample).fit()
    if status == Status.COLLINEAR:
        raise CollinearityError(describe_collinearity(sample, names))
    if status != Status.CONVERGED:
        found = find_separation(sample, np.arange(len(names)), estimator.method == "partial")
        if found is not None:
            raise SeparationError(
                f"separation: {' with '.join(names[j] for j in found)} ranks every event ahead of, "
                "or level with, those who outlive it, so the likelihood has no finite optimum"
            )
    if status == Status.STALLED:
        message = f"the fit did not converge in {iterations} iterations"
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return SurvivalFit(
        link=estimator.link,
        method=estimator.method,
        names=tuple(names),
        loglik=loglik,
        nobs=len(X),
        dropped=rows - len(X),
        events=sample.events,
        converged=status != Status.STALLED,
        iterations=iterations,
        _coef=coef / sample.scales,
        _scales=sample.scales,
        _scaled_cov=cov,
    )
