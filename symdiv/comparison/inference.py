"""Tests of which model fits better, from each unit's log-likelihood ratio."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from symdiv.comparison.chi_squares import chi_square_tail
from symdiv.models.fitted import Array


class Test(NamedTuple):
    """A test statistic and its p-value. Either is NaN where it does not apply."""

    statistic: float = math.nan
    pvalue: float = math.nan


Method = Callable[[Array, Array, float], Test]


def coincide(ratios: Array) -> bool:
    """Return whether two fits differ only by what optimisers leave, which is noise to a test."""
    return bool(abs(ratios).max() < 1e-6)


def _squares(ratios: Array, weights: Array) -> float:
    return float(weights @ (ratios - np.average(ratios, weights=weights)) ** 2)


def vuong(ratios: Array, weights: Array, penalty: float) -> Test:
    """Test, on both sides, whether the sum of the ratios less `penalty` has mean zero."""
    n = weights.sum()
    squares = _squares(ratios, weights)
    if n <= 1 or np.ptp(ratios) == 0:
        return Test()
    z = float(weights @ ratios - penalty) / math.sqrt(squares * n / (n - 1))
    return Test(z, float(2 * special.ndtr(-abs(z))))


def clarke(ratios: Array, weights: Array, penalty: float) -> Test:
    """Count the units whose ratio exceeds its share of `penalty`, and apply the sign test."""
    share = penalty / weights.sum()
    above, below = float(weights @ (ratios > share)), float(weights @ (ratios < share))
    tail = special.betainc(max(above, below), min(above, below) + 1, 0.5) if above + below else 1
    return Test(above, min(1.0, 2 * float(tail)))


def likelihood_ratio(gain: float, df: float, edges: int | None) -> Test:
    """Test a model against a larger one, whose log-likelihood is higher by `gain`.

    `edges` counts the parameters that the smaller model puts on their boundary, and is None if
    it leaves some undefined. Only with 0 or 1 has the statistic a known law.
    """
    statistic = max(2 * gain, 0.0)
    if edges is None or edges > 1 or not df >= 1:
        return Test(statistic)
    tails = [special.chdtrc(k, statistic) if k else statistic == 0 for k in (df, df - edges)]
    return Test(statistic, float(np.mean(tails)))


def distinguishability(
    ratios: Array, weights: Array, first: tuple[Array, Array], second: tuple[Array, Array]
) -> Test:
    """Test whether the ratios vary more than estimation explains: Vuong's variance test.

    `first` and `second` hold each model's scores and observed information. If the models' best
    members coincide, the statistic is a sum of χ²₁ variables weighted by the squared eigenvalues
    of diag(A₁⁻¹, -A₂⁻¹) B, where A is an information and B the covariance of all the scores.
    """
    parts = [scores @ _inverse_root(information) for scores, information in (first, second)]
    signs = np.repeat([1.0, -1.0], [part.shape[1] for part in parts])
    whitened = np.hstack(parts) * np.sqrt(weights)[:, None]
    values, vectors = np.linalg.eigh(whitened.T @ whitened)
    root = vectors * np.sqrt(np.maximum(values, 0))
    statistic = _squares(ratios, weights)
    return Test(
        statistic, chi_square_tail(np.linalg.eigvalsh(root.T * signs @ root) ** 2, statistic)
    )


def _inverse_root(information: Array) -> Array:
    """Return R with R R' the inverse, leaving out directions that the data do not determine."""
    scales = np.sqrt(np.abs(np.diag(information)))
    scales[scales == 0] = 1
    values, vectors = np.linalg.eigh(information / scales / scales[:, None])
    kept = values > 1e-12
    return vectors[:, kept] / np.sqrt(values[kept]) / scales[:, None]
