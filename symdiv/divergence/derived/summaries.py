"""Moments and entropy, as integrals over the log odds, so that no scale need be guessed."""

from __future__ import annotations

from collections.abc import Callable
from math import comb
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.integrate import cubature

from symdiv.divergence.laws import log_tails
from symdiv.divergence.pairs import ToleranceError
from symdiv.divergence.pairs.base import Array

if TYPE_CHECKING:
    from symdiv.divergence.derived.base import Derived

#: The most masses that a moment of a discrete distribution may sum, over all of an array.
MAX_TERMS = 10**7
#: The most bisections of the integral for a moment.
MAX_BISECTIONS = 400

_REACHES = (48, 160, 640)  # in log odds


@np.errstate(all="ignore")
def _mean_of(law: Derived, function: Callable[[Array], Array]) -> Array:
    """Average a function that keeps the axes of its points, and adds a last one."""
    column = (-1, *(1,) * len(law.shape))
    if law.discrete:
        low, high = law._at_odds(np.reshape([-90.0, 90.0], column))
        count = np.nanmax(high - low, initial=0) + 1
        if not count * np.size(low) <= MAX_TERMS:
            raise ValueError(f"this would sum {count:.3g} masses, and the limit is {MAX_TERMS}")
        points = low + np.arange(count).reshape(column)
        masses = law.pdf(points)[..., None]
        return np.where(masses == 0, 0, masses * function(points)).sum(axis=0)

    def both_sides(size: Array) -> Array:
        odds = np.multiply.outer(size, [-1, 1]).reshape(column)
        values = np.exp(np.add(*log_tails(odds)))[..., None] * function(law._at_odds(odds))
        return values.reshape(len(size), 2, *values.shape[1:])

    # Past the last odds, each side goes on falling as it did, or else it diverges.
    for reach in _REACHES:
        before, last = both_sides(reach - np.array([16.0, 0.0]))
        rate = np.log(before / last) / 16
        rest = np.where(abs(last) < 1e-18, 0, np.where(rate > 1e-9, last / rate, last * np.inf))
        if not np.any(abs(rest) > 1e-12):
            break

    def integrand(at: Array) -> Array:
        values = np.moveaxis(both_sides(np.sinh(at[:, 0])), 0, -1) * np.cosh(at[:, 0])
        return np.moveaxis(np.where(np.isfinite(rest)[..., None], values, 0), -1, 0)

    ends = [0], [np.arcsinh(reach)]
    found = cubature(integrand, *ends, rtol=1e-11, atol=1e-12, max_subdivisions=MAX_BISECTIONS)
    if not np.all(found.error <= 1e-6 * (1 + abs(found.estimate))):
        raise ToleranceError(f"the integral did not settle in {MAX_BISECTIONS} bisections")
    return (found.estimate + rest).sum(axis=0)


def _about_median(law: Derived, count: int) -> tuple[Array, Array, list[Array]]:
    """Return the median, a scale, and the moments of (X - median) / scale up to order `count`."""
    median, scale = law.median(), law.isf(0.25) - law.ppf(0.25)
    scale, powers = np.where(scale > 0, scale, 1), np.arange(count + 1)
    means = _mean_of(law, lambda x: ((x - median) / scale)[..., None] ** powers)
    return median, scale, list(np.moveaxis(means, -1, 0))


def _moved(moments: list[Array], order: int, by: Array) -> Array:
    """Return a moment of X + `by`. The highest one decides whether it is finite."""
    terms = (comb(order, k) * moments[k] * by ** (order - k) for k in range(order + 1))
    return np.where(np.isfinite(moments[order]), sum(terms), moments[order])


@np.errstate(all="ignore")
def moment(law: Derived, order: Any) -> Any:
    """Return a moment about zero."""
    if not (order >= 0 and order == int(order)):
        raise ValueError(f"the order of a moment must be a whole number, not {order}")
    median, scale, moments = _about_median(law, int(order))
    return (_moved(moments, int(order), median / scale) * scale**order)[()]


@np.errstate(all="ignore")
def standard(law: Derived, letters: str) -> tuple[Any, ...]:
    """Return the summaries that some of the letters "mvsk" name."""
    if not letters or set(letters) - set("mvsk"):
        raise ValueError(f'moments must be some of the letters "mvsk", not {letters!r}')
    count = max(map("mvsk".index, letters)) + 1
    median, scale, moments = _about_median(law, count)
    central = [_moved(moments, order, -moments[1]) for order in range(2, count + 1)]
    found = [median + scale * moments[1], *(value * scale**2 for value in central[:1])]
    found += [value / central[0] ** (1.5 + k / 2) - 3 * k for k, value in enumerate(central[1:])]
    return tuple(
        value[()] for letter, value in zip("mvsk", found, strict=False) if letter in letters
    )


def entropy(law: Derived) -> Any:
    """Return the mean of -log f."""

    def surprise(x: Array) -> Array:
        logs = law.logpdf(x)  # Far quantiles may round onto an end, where f is 0 or infinite.
        return np.where(np.isinf(logs), 0, -logs)[..., None]

    return _mean_of(law, surprise)[..., 0][()]
