"""The law of a weighted sum of χ²₁ variables."""

from __future__ import annotations

import math

import numpy as np

from symdiv.models.fitted import Array


def chi_square_tail(weights: Array, x: float) -> float:
    """Return the chance that a sum of χ²₁ variables with non-negative weights exceeds x.

    The Laplace transform is inverted along a ray from its saddle point, where the integrand
    decays quickly and does not cancel, so far tails keep their relative accuracy.
    """
    if x <= 0 or not weights.any():
        return float(x <= 0)
    x, weights = x / weights.max(), weights / weights.max()
    upper = x >= weights.sum()  # the saddle of the smaller tail is the better one
    low, high = (0.0, 0.5) if upper else (-(len(weights) / 2 + 1) / x, 0.0)
    for _ in range(40):
        saddle = (low + high) / 2
        slope = (weights / (1 - 2 * weights * saddle)).sum() - 1 / saddle - x
        low, high = (saddle, high) if slope < 0 else (low, saddle)
    width = (2 * ((weights / (1 - 2 * weights * saddle)) ** 2).sum() + saddle**-2) ** -0.5
    step = 0.08
    ray = width * np.exp(np.arange(-30, 6, step) + 3j * math.pi / 8)
    s = saddle + ray
    exponent = -0.5 * np.log(1 - 2 * np.outer(s, weights)).sum(axis=1) - s * x
    integral = float((np.exp(exponent) / s * ray).sum().imag) * step / math.pi
    return integral if upper else 1 + integral
