"""Fit one survival model, from a formula or from arrays."""

import warnings

from numpy.typing import ArrayLike

from symdiv import divergence
from symdiv.divergence import Link
from symdiv.models.errors import ConvergenceWarning, check_choice
from symdiv.models.survival.cohort import Cohort
from symdiv.models.survival.estimator import ERRORS, Estimator
from symdiv.models.survival.inputs import survival_frame
from symdiv.models.survival.model import Model
from symdiv.models.survival.result import SurvivalFit


def fit_survival(
    formula: str,
    data: object,
    link: str | Link = "po",
    method: str = "mle",
    *,
    weights: str | ArrayLike | None = None,
    errors: str | None = None,
) -> SurvivalFit:
    """Fit a semiparametric model G⁻¹(F(t | z)) = h(t) + β'z of a time or any other ordered outcome.

    Parameters
    ----------
    formula : str
        ``outcome ~ terms``, which may include ``strata()``, ``offset()`` and ``cluster()``. The
        outcome is ``Surv(time, event)``, ``Surv(entry, time, event)``,
        ``Surv(time, event, type="left")``, ``Surv(lower, upper, type="interval2")`` or an
        uncensored number. The event is coded 0/1, false/true or 1/2, or is a comparison such as
        ``status == 2``.
    data : DataFrame or mapping
        Rows with a missing value in any column that the formula uses are dropped and counted.
    link : str or Link
        "po", "ph", "reversed-ph", "probit", "laplace", "cauchy", "hypsecant", "student-t(df=3)"
        with any degrees of freedom, or a compiled link of your own.
    method : {"mle", "partial"}
        Maximum likelihood with an intercept for each event time, or the partial likelihood (Cox's
        for "ph", the modified one for "po").
    weights : str or array_like, optional
        Case weights, or their column.
    errors : {"ordinary", "sandwich"}, optional
        Ordinary errors count a weight as so many subjects. The sandwich takes each cluster, or else
        each row, as one sampled unit. It is the default if there are clusters or fractional
        weights.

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
    >>> fit.predict_survival({"bili": 2}, times=[1000, 3000]).round(3)
       row    time  survival    low   high
    0    0  1000.0     0.870  0.830  0.901
    1    0  3000.0     0.525  0.451  0.598
    """
    estimator = Estimator(divergence.link(link), method)
    frame = survival_frame(formula, data, weights)
    return _fit(estimator, Cohort.from_frame(frame), errors, len(frame))


def fit_survival_arrays(
    X: ArrayLike,
    time: ArrayLike,
    event: ArrayLike | None = None,
    link: str | Link = "po",
    method: str = "mle",
    *,
    entry: ArrayLike | None = None,
    lower: ArrayLike | None = None,
    strata: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    cluster: ArrayLike | None = None,
    errors: str | None = None,
) -> SurvivalFit:
    """Fit a survival model to arrays, as `fit_survival` does to a formula.

    All arrays are matched by position. Rows with NaN in any of them are dropped and counted.

    Parameters
    ----------
    X : array_like, shape (n, p) or (n,)
        Numeric features, without an intercept. A data frame's columns name the coefficients.
    time : array_like, shape (n,)
    event : array_like, optional
        Without it, no time is censored and times may be negative.
    entry : array_like, optional
        The times of left truncation.
    lower : array_like, optional
        Each event is known only to lie in (lower, time], unless the two are equal. A `lower` of
        ``-inf`` is left censoring, and a `time` of ``inf`` right censoring.
    strata, cluster : array_like, optional
        Labels of any type.
    offset : array_like, optional
        Added to the linear predictor.
    link, method, weights, errors
        As in `fit_survival`.
    """
    estimator = Estimator(divergence.link(link), method)
    design = {"entry": entry, "lower": lower, "strata": strata, "weights": weights}
    cohort = Cohort.from_arrays(X, time, event, **design, offset=offset, cluster=cluster)
    return _fit(estimator, cohort, errors, len(X))  # type: ignore[arg-type]


def _fit(estimator: Estimator, complete: Cohort, errors: str | None, rows: int) -> SurvivalFit:
    outcome = complete.outcome
    errors = outcome.default_errors if errors is None else check_choice("errors", errors, ERRORS)
    model = Model.fit(estimator, complete.weighted(outcome.weights), errors)
    if not model.converged:
        message = f"the fit did not converge in {model.iterations} iterations"
        if (sizes := abs(model.coef * model.scales)).max(initial=0) > 30:
            message += f"; the coefficient of {complete.names[sizes.argmax()]} may be infinite"
        elif outcome.entry is not None:
            message += "; late entrants may fail faster than the link allows at any finite effect"
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    kept = len(complete.rows)
    return SurvivalFit._of(model, rows - kept, kept - len(model.cohort.rows))
