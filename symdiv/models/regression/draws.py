"""Draw outcomes from a family, with NumPy's generators alone."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from symdiv.models.fitted import Array

# NumPy's Poisson generator refuses means near 2⁶³.
_LARGEST_MEAN = 1e18


def draw(
    family: str, law: Mapping[str, Any], shape: tuple[int, ...], rng: np.random.Generator
) -> Array:
    """Return outcomes, given parameters that broadcast to `shape`, and one size or df."""
    if family == "binomial":
        return rng.binomial(np.int64(law["trials"]), law["p"], shape).astype(float)
    if "loc" in law:
        return np.asarray(law["loc"] + _errors(family, law, shape, rng))
    mean, size = law["mean"], law.get("size", math.inf)
    if family.startswith("hurdle"):
        counts = _positive_counts(mean, size, shape, rng)
    else:
        counts = _counts(mean, size, 1, shape, rng)
    if "zero" in law:
        counts *= rng.random(shape) >= law["zero"]
    return counts.astype(float)


def _errors(
    family: str, law: Mapping[str, Any], shape: tuple[int, ...], rng: np.random.Generator
) -> Any:
    if family == "laplace":
        return rng.laplace(0, law["scale"], shape)
    if family == "normal-mixture":
        scale = np.where(rng.random(shape) < law["weight1"], law["scale1"], law["scale2"])
        return scale * rng.standard_normal(shape)
    df = law.get("df", math.inf)
    errors = rng.standard_normal(shape) if df == math.inf else rng.standard_t(df, shape)
    return law["scale"] * errors


def _counts(
    mean: Any, size: float, time: Any, shape: tuple[int, ...], rng: np.random.Generator
) -> Any:
    """Run, for some time, the process whose count at time 1 has this mean and size."""
    frailty = time if size == math.inf else rng.standard_gamma(size * time, shape) / size
    return rng.poisson(np.minimum(mean * frailty, _LARGEST_MEAN), shape)


def _positive_counts(
    mean: Any, size: float, shape: tuple[int, ...], rng: np.random.Generator
) -> Any:
    """Draw the process's first jump, given that it comes before time 1, and then the rest.

    A negative binomial process jumps at a constant rate, by amounts from a logarithmic series.
    """
    rate = np.maximum(mean if size == math.inf else size * np.log1p(mean / size), 1e-200)
    left = np.maximum(1 + np.log1p(rng.random(shape) * np.expm1(-rate)) / rate, 0)
    jump = rng.logseries(np.minimum(mean / (mean + size), 1 - 1e-16), shape)
    return jump + _counts(mean, size, left, shape, rng)
