"""What lies along a ray beyond the last point at which both densities can be evaluated.

Doubles end there, so the trend of the last stretch is taken to continue. In the ray's coordinate
u, a power of the distance is a straight line in the logarithm.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from symdiv.divergence.pairs.rules import NODES

Array = NDArray[np.float64]

_NOISE = 2e-13  # the rounding of a log density that far out


class Tail(NamedTuple):
    """The integrals past `reach` of p, r, the excess and the product, the last times a scale."""

    reach: float
    diverges: bool
    sums: Array
    errors: Array
    log_scale: float


def beyond_reach(
    sample: Callable[[Array], Array], usable: float, lost: float, order: float
) -> Tail | None:
    """Return a ray's tail, or None if its trend does not say whether that is finite.

    `sample` gives log p and log r at 24 coordinates, up to the first that is out of reach. That
    one is between `usable` and `lost`.
    """
    for _ in range(2):
        u = np.linspace(usable, lost, NODES)
        count = sample(u).shape[1]
        usable, lost = u.item(max(count - 1, 0)), u.item(min(count, NODES - 1))
    step = usable / 16
    logs = sample(usable - step * np.maximum(3.0 - np.arange(NODES), 0))[:, :4]
    if logs.shape[1] < 4:
        return None
    with np.errstate(all="ignore"):
        p, r = logs
        if order >= 1 and np.isfinite(logs).all():
            loss, gain = -order * p, np.log(abs(p - r)) if order == 1 else (1 - order) * r
            *_, earlier, later = shares = np.diff(loss) / np.diff(gain)
            # A trend counts once both densities are far down their tails, or are plain powers.
            steady = np.ptp(np.diff(logs), axis=1) < -1e-7 * np.diff(logs)[:, -1]
            settled = (steady | (logs[:, 3] < -100)).all() and (order > 1 or gain[3] > 14)
            if settled and gain[3] > gain[2] and later < 1 + 1e-9:
                rise = later - earlier
                settling = rise < 0.7 * (earlier - shares[0]) and later + 3 * rise < 1
                return Tail(usable, True, p, p, 0) if rise < 1e-9 or settling else None
        scale = order * p[3] + (1 - order) * r[3] if order != 1 and p[3] > -np.inf else -np.inf
        # Each way is tried with the last slope and the one before, which shows its error. That
        # grows if the tail is longer than a step.
        sums = np.array(
            [[way(logs, k, step, order) for k in (3, 2)] for way in (_straight, _geometric)]
        )
        length = 1 + 1 / np.nanmin([*abs(np.diff(logs)[:, -1]), np.inf])
        errors = abs(sums[:, 0] - sums[:, 1]) + _NOISE * abs(sums[:, 0])
        errors[:, 2] += _NOISE * abs(sums[:, 0, :2]).sum(axis=1) / min(abs(order - 1) or 1, 1)
        errors = np.nan_to_num(length * errors, nan=np.inf, posinf=np.inf)
        best = errors.argmin(axis=0), np.arange(4)
        return Tail(usable, False, np.nan_to_num(sums[:, 0][best]), errors[best], scale)


def _straight(logs: Array, k: int, step: float, q: float) -> list[float]:
    """Integrate with both log densities continued as straight lines."""
    present = logs[:, 3] > -np.inf
    (p, r), (s, t) = np.exp(logs[:, 3]), np.where(present, logs[:, k - 1] - logs[:, k], 1) / step
    mixed = q * s + (1 - q) * t if present.all() else np.inf
    if not (s > 0 and t > 0 and mixed > 0):
        return [np.nan] * 4
    if q == 1:
        moment = p * ((logs[0, 3] - logs[1, 3]) / s + (t - s) / s**2) if p else 0
        return [p / s, r / t, moment - p / s + r / t, 0]
    product = np.exp(q * logs[0, 3] + (1 - q) * logs[1, 3]) / mixed if present.all() else 0
    return [p / s, r / t, (product - q * p / s) / (q - 1) + r / t, 1 / mixed]


def _geometric(logs: Array, k: int, step: float, q: float) -> list[float]:
    """Integrate with the logarithm of each integrand continued as a straight line."""
    p, r = logs

    def tail(values: Array) -> float:
        slope = (values[k - 1] - values[k]) / step
        return 0 if values[3] == -np.inf else np.exp(values[3]) / slope if slope > 0 else np.nan

    if q == 1:
        moment = np.sign(p[3] - r[3]) * tail(p + np.log(abs(p - r)))
        return [tail(p), tail(r), moment - tail(p) + tail(r), 0]
    product = q * p + (1 - q) * r
    excess = (tail(product) - q * tail(p)) / (q - 1) + tail(r)
    return [tail(p), tail(r), excess, tail(product - product[3])]
