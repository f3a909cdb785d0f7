"""Divergences by double-exponential quadrature, for many parameter values at once.

What is integrated is the excess (f^q g^(1-q) - q f - (1-q) g) / (q - 1), or its limit at q = 1. It
is never negative, so its integral keeps its relative accuracy when f is close to g. Both densities
are integrated too, on the same nodes: a mass other than 1 shows that something was missed.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from symdiv.kernels import ACTIVE

Array = NDArray[np.float64]

_TOLERANCE = 2e-13
_LEVELS = range(3, 9)  # the step is 2^-level
_REACH = 5.5  # nodes come within 1e-83 of an end
_BATCH = 256
_NEGLIGIBLE = -600  # a log density below which an overflow in its formula is ignored
# Below this divergence, the difference of two log densities has lost too many digits.
_SMALL = 1e-6

_exp_remainder = ACTIVE.links["ph"].kl_reverse  # exp(x) - 1 - x


@dataclass(frozen=True)
class Segment:
    """An interval on which two densities are smooth. Each function also takes the parameters."""

    ends: Callable[..., tuple[Array, Array]]
    log_first: Callable[..., Array]  #: of the point
    log_second: Callable[..., Array]
    #: Of the point and s. Its integral over s from 0 to 1 is `log_first` - `log_second`.
    ratio_slope: Callable[..., Array] | None


def integrate(segments: Sequence[Segment], values: Array, order: float, reverse: bool) -> Array:
    """Return the divergence for each column of parameter `values`, or NaN where it is in doubt."""
    result = np.empty(values.shape[1])
    with np.errstate(all="ignore"):
        for start in range(0, len(result), _BATCH):
            batch, part = values[:, start : start + _BATCH], result[start : start + _BATCH]
            part[:] = _refine(segments, batch, order, reverse, 0)
            small = ~(part > _SMALL * min(order, 1))
            part[small] = np.nan
            if small.any() and all(segment.ratio_slope for segment in segments):
                rough, fine = (
                    _refine(segments, batch[:, small], order, reverse, k) for k in (3, 4)
                )
                part[small] = np.where(abs(rough - fine) <= _TOLERANCE * fine, fine, np.nan)
    return result


def _refine(
    segments: Sequence[Segment], values: Array, order: float, reverse: bool, path_nodes: int
) -> Array:
    """Halve the step until each divergence settles."""
    result, previous = np.full((2, values.shape[1]), np.nan)
    sums, active = np.zeros((4, len(result))), np.arange(len(result))
    for level in _LEVELS:
        for segment in segments:
            parameters = values[:, active, None]
            x, weights = _nodes(*segment.ends(*parameters), level)
            first, second = segment.log_first(x, *parameters), segment.log_second(x, *parameters)
            ratio = (
                _path_ratio(segment, x, parameters, path_nodes) if path_nodes else first - second
            )
            logs = (second, first, -ratio) if reverse else (first, second, ratio)
            sums[:, active] += np.sum(_integrands(*logs, order) * weights, axis=-1)

        *masses, moment, excess = sums[:, active] * 2.0**-level
        value = excess
        if order != 1:
            value = np.where(moment < 0.5, np.log(moment), np.log1p((order - 1) * excess))
            value /= order - 1
        settled = abs(value - previous[active]) <= _TOLERANCE * value
        settled &= (abs(np.array(masses) - 1) <= _TOLERANCE).all(axis=0) & np.isfinite(value)
        result[active[settled]], previous[active] = value[settled], value
        noisy = (value < _SMALL * min(order, 1) / 2) & (not path_nodes)
        active = active[~settled & ~noisy & np.isfinite(value)]
        if not len(active):
            break
    return result


@cache
def _rule(level: int) -> tuple[Array, Array]:
    """Return π/2 sinh(s) and its derivative, at the s that this level adds."""
    count = int(_REACH * 2**level)
    s = np.arange(-count, count + 1) / 2**level
    s = s if level == _LEVELS[0] else s[1::2]
    return np.pi / 2 * np.sinh(s), np.pi / 2 * np.cosh(s)


def _nodes(lower: Array, upper: Array, level: int) -> tuple[Array, Array]:
    """Return points and weights. Each point is placed relative to the nearer finite end."""
    y, slope = _rule(level)
    if np.isinf(lower).all() or np.isinf(upper).all():
        distance = np.exp(y)
        return upper - distance if np.isinf(lower).all() else lower + distance, distance * slope
    distance = (upper - lower) / (1 + np.exp(2 * abs(y)))
    weights = (upper - lower) * slope / (2 * np.cosh(y) ** 2)
    return np.where(y < 0, lower + distance, upper - distance), weights


def _path_ratio(segment: Segment, x: Array, parameters: Array, count: int) -> Array:
    assert segment.ratio_slope is not None
    nodes, weights = np.polynomial.legendre.leggauss(count)
    slopes = [segment.ratio_slope(x, (1 + s) / 2, *parameters) for s in nodes]
    return np.asarray(
        sum(weight / 2 * slope for weight, slope in zip(weights, slopes, strict=True))
    )


def _integrands(first: Array, second: Array, ratio: Array, order: float) -> Array:
    """Return f, g, f^q g^(1-q) and the excess, from log f, log g and their difference."""
    first, second, ratio = np.broadcast_arrays(first, second, ratio)
    f, g = np.exp(first), np.exp(second)
    product = f if order == 1 else np.exp(order * first + (1 - order) * second)

    def remainder(y: Array, top: Array) -> Array:
        """Return `product` (exp(y) - 1 - y), given that `product` exp(y) is `top`."""
        far = top - np.where(product == 0, 0, product * (1 + y))
        return np.where(abs(y) < 30, product * _exp_remainder(y), far)

    excess = remainder(-order * ratio, g)
    if order != 1:
        excess += order / (1 - order) * remainder((1 - order) * ratio, f)
    lost = ~np.isfinite(ratio) & ~(np.fmax(first, second) > _NEGLIGIBLE)
    return np.where(lost, 0, [f, g, product, excess])
