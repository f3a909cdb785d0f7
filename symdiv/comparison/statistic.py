"""The divergence between the laws of a chosen statistic under two models."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from symdiv.comparison.footing import align
from symdiv.comparison.moments import (
    check_names,
    exact_moments,
    named_statistics,
    simulate_statistic,
)
from symdiv.comparison.result import Spread, jeffreys_grade
from symdiv.comparison.sources import as_model
from symdiv.divergence.pairs import distribution, kl
from symdiv.models.columns import as_numbers
from symdiv.models.fitted import Array
from symdiv.models.parallel import check_count
from symdiv.models.results import Result

Moments = tuple[Array, Array]  # the mean of a statistic, and its variance or covariance
_FOLDS = 20


@dataclass(frozen=True, repr=False, eq=False)
class StatisticDivergence(Result):
    """The divergence between two models' laws of a statistic. What does not apply is NaN.

    Attributes
    ----------
    draws : ndarray
        The divergence at each draw of the reference's parameters, or one value without draws.
    se : float
        The Monte Carlo standard error of `kl`, from simulation or from draws taken as independent.
    mean_term, variance_term : float
        For a normal statistic, the parts of `kl` that its means and its variances give.
    wppp : float or ndarray
        The weighted posterior predictive p-value: the chance that the statistic is no larger under
        the fitted model than under the reference. A vector has one for each component.
    """

    draws: Array
    se: float
    mean_term: float = math.nan
    variance_term: float = math.nan
    wppp: Any = math.nan

    @property
    def kl(self) -> float:
        """K(reference : fitted) in nats, averaged over the draws."""
        return float(self.draws.mean())

    @property
    def jeffreys(self) -> str | None:
        """The grade of 2 `kl` on Jeffreys' scale."""
        return jeffreys_grade(self.kl)

    def spread(self, level: float = 0.95) -> Spread:
        """Return the posterior mean, standard deviation and central interval of the divergence."""
        if len(self.draws) < 2:
            raise ValueError("the spread needs draws of the reference's parameters")
        return Spread.of(self.draws, level)

    @property
    def table(self) -> pd.DataFrame:
        """Each quantity that applies."""
        rows = {name: getattr(self, name) for name in ("kl", "se", "mean_term", "variance_term")}
        for k, value in enumerate(np.ravel(self.wppp)):
            rows[f"wppp[{k}]" if np.ndim(self.wppp) else "wppp"] = value
        return pd.DataFrame(rows.items(), columns=["quantity", "value"]).dropna()

    @property
    def heading(self) -> str:
        """The grade of the difference."""
        over = f", averaged over {len(self.draws):,} draws" * (len(self.draws) > 1)
        return f"The difference is {self.jeffreys} on Jeffreys' scale{over}"

    def _shown(self) -> pd.DataFrame:
        return self.table


def statistic_kl(
    reference: Any,
    fitted: Any,
    statistic: str | Sequence[str] | Callable[[Array], Any] | None = None,
    *,
    n: float | None = None,
    replicates: int = 2000,
    seed: Any = 0,
    workers: int | None = None,
) -> StatisticDivergence:
    """Compare what two models predict for a statistic T that is close to normal.

    With T of mean μ and covariance Σ/n under each model, twice the divergence is
    n (μr - μf)' Σf⁻¹ (μr - μf) + tr(Σf⁻¹ Σr) - log det(Σf⁻¹ Σr) - p.

    Parameters
    ----------
    reference, fitted : fits, or pairs (μ, Σ)
        Two fits to the same rows, with `statistic`; or their moments, with `n`. The reference's μ
        and Σ may have a first axis of posterior draws, over which the result is averaged.
    statistic : str, sequence of str or callable, optional
        "mean", "variance" or "zeros" (their share), or several of these for a vector; or a function
        from a sample's outcomes to a number or a vector. Names have exact moments if the rows are
        independent. Otherwise the moments are simulated.
    n : float, optional
        The sample size.
    replicates : int
        The simulated samples from each model.
    seed, workers : optional
        The results depend on the seed, and not on the number of threads.

    Examples
    --------
    >>> import symdiv as sd
    >>> result = sd.statistic_kl((0, 1), (0.3, 2), n=100)
    >>> round(result.mean_term, 4), round(result.variance_term, 4), round(result.wppp, 4)
    (2.25, 0.0966, 0.0416)
    """
    if (statistic is None) == (n is None):
        raise ValueError("give two fits and a statistic, or two pairs (mean, variance) and n")
    if statistic is None:
        if not (isinstance(n, Real) and 0 < n < math.inf):
            raise ValueError(f"n must be a positive number, not {n!r}")
        return _normal(_given(reference, n), _given(fitted, n))

    first, second = align([as_model(reference), as_model(fitted)], workers)
    if any(
        m.support or (m.laws is None and not hasattr(m.fit, "simulate")) for m in (first, second)
    ):
        raise ValueError("a statistic needs two models of counts, or two densities, to draw from")
    if not callable(statistic):
        names = check_names([statistic] if isinstance(statistic, str) else statistic)
        pick = 0 if isinstance(statistic, str) else slice(None)
        if first.laws is not None and second.laws is not None:
            found = (exact_moments(model, names) for model in (first, second))
            return _normal(*((mean[pick], cov[pick, pick]) for mean, cov in found))
        statistic = partial(_picked, names, pick)
    count, seeds = check_count("replicates", replicates, 2 * _FOLDS), np.random.default_rng(seed)
    pair = [simulate_statistic(m, statistic, count, seeds, workers) for m in (first, second)]
    return _simulated(*pair)


def _picked(names: list[str], pick: Any, sample: Array) -> Any:
    return named_statistics(names, sample)[pick]


def _given(pair: Any, n: Any) -> Moments:
    if not isinstance(pair, (tuple, list)) or len(pair) != 2:
        raise ValueError("with n, each model is a pair (mean, variance)")
    return as_numbers(pair[0], "the mean"), as_numbers(pair[1], "the variance") / n


def _simulated(first: Array, second: Array) -> StatisticDivergence:
    """Use the samples' moments, and a jackknife over folds of the samples for the error."""

    def using(kept: Any) -> StatisticDivergence:
        return _normal(*((v[kept].mean(axis=0), np.cov(v[kept].T)) for v in (first, second)))

    if first.shape[1:] == (1,):
        first, second = first[:, 0], second[:, 0]
    values = [using(np.arange(len(first)) % _FOLDS != fold).kl for fold in range(_FOLDS)]
    return replace(using(slice(None)), se=math.sqrt((_FOLDS - 1) * np.var(values)))


def _normal(reference: Moments, fitted: Moments) -> StatisticDivergence:
    (mean, cov), (other_mean, other_cov) = reference, fitted
    shape = np.shape(other_mean)
    if len(shape) > 1 or np.shape(other_cov) != shape * 2:
        raise ValueError("the fitted model needs one mean and one variance or covariance matrix")
    for value, core in (mean, shape), (cov, shape * 2):
        if core not in (np.shape(value), np.shape(value)[1:]) or not np.size(value):
            raise ValueError(f"the reference's moments must have shape {core}, after any draws")
    variances = [np.diagonal(each, 0, -2, -1) if shape else each for each in (cov, other_cov)]
    if not all(np.isfinite(each).all() for each in (*reference, *fitted)):
        raise ValueError("the means and variances must be finite")
    if not all((each > 0).all() for each in variances):
        raise ValueError("the statistic must have a positive variance under each model")

    def law(centre: Array, spread: Array) -> Any:
        if shape:
            return distribution("multivariate-normal", mean=centre, cov=spread)
        return distribution("normal", loc=centre, scale=np.sqrt(spread))

    target = law(other_mean, other_cov)
    terms = kl(law(mean, other_cov), target), kl(law(other_mean, cov), target)
    chances = ndtr((mean - other_mean) / np.sqrt(variances[0] + variances[1]))
    wppp = np.reshape(chances, (-1, *shape)).mean(axis=0)
    found = averaged(np.ravel(terms[0] + terms[1]))
    return replace(
        found,
        mean_term=float(np.mean(terms[0])),
        variance_term=float(np.mean(terms[1])),
        wppp=wppp if shape else float(wppp),
    )


def averaged(draws: Array) -> StatisticDivergence:
    """Return the result for the divergences at some draws."""
    varies = len(draws) > 1 and np.isfinite(draws).all()
    return StatisticDivergence(draws, draws.std(ddof=1) / len(draws) ** 0.5 if varies else 0.0)
