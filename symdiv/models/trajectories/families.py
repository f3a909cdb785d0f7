"""The law of one outcome given its class: which values it takes, its mean, and draws from it."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, exprel, ndtr

from symdiv.models.fitted import Array

COUNTS = ("poisson", "zip", "hurdle-poisson")
TWO_PART = ("two-part", "rounded-two-part")
DISCRETE = (*COUNTS, "rounded-two-part")

TITLES = {
    "normal": "Growth mixture",
    "poisson": "Poisson trajectory mixture",
    "zip": "Zero-inflated Poisson trajectory mixture",
    "hurdle-poisson": "Hurdle Poisson trajectory mixture",
    "two-part": "Two-part trajectory mixture",
    "rounded-two-part": "Rounded two-part trajectory mixture",
}
FAMILIES = tuple(TITLES)

# The scales past which a normal law is negligible, and past which rounding it moves no mean.
_REACH, _SMOOTH = 9, 1000


def has_zero_part(family: str) -> bool:
    """Return whether the probability of a zero has coefficients of its own."""
    return family not in ("normal", "poisson")


def is_possible(family: str, y: Array) -> NDArray[np.bool_]:
    """Return which outcomes the family can produce."""
    finite = np.isfinite(y)
    return finite & (y >= 0) & (y == np.floor(y)) if family in DISCRETE else finite


def mean(family: str, eta: Array, logit: Array, sd: Array) -> Array:
    """Return the expected outcome, zeros included, given the predictors and any normal scale."""
    if family in COUNTS:
        rate = np.exp(np.minimum(eta, 600))
        eta = 1 / exprel(-rate) if family == "hurdle-poisson" else rate
    elif family == "rounded-two-part":
        eta = _rounded_mean(eta, sd)
    return eta * expit(-logit) if has_zero_part(family) else eta


def _rounded_mean(loc: Array, sd: Array) -> Array:
    """Add up the chances of passing 1.5, 2.5 and so on. A wide law's sum is its integral."""
    z = (loc - 1) / sd
    integral = 1 + sd * (z * ndtr(z) + np.exp(-z * z / 2) / np.sqrt(2 * np.pi))
    narrow = np.minimum(sd, _SMOOTH)
    total = start = np.maximum(np.floor(loc - _REACH * narrow), 1)
    for k in range(int(2 * _REACH * np.max(sd, where=sd < _SMOOTH, initial=0)) + 2):
        total = total + ndtr((loc - start - k - 0.5) / narrow)
    return np.where(sd < _SMOOTH, total, integral)


def draw(family: str, eta: Array, logit: Array, noise: Array, rng: np.random.Generator) -> Array:
    """Draw an outcome for each predictor. `noise` is the normal error, where there is one."""
    if family in COUNTS:
        rate = np.exp(np.minimum(eta, 40))  # NumPy's limit, which only an unused curve can pass
        if family == "hurdle-poisson":  # one event, and those in what is left of the period
            left = rate + np.log1p(np.expm1(-rate) * rng.random(rate.shape))
            y = 1.0 + rng.poisson(np.maximum(left, 0))
        else:
            y = rng.poisson(rate).astype(float)
    else:
        y = np.maximum(np.rint(eta + noise), 1) if family in DISCRETE else eta + noise
    if has_zero_part(family):
        y[rng.logistic(size=y.shape) < logit] = 0
    return y
