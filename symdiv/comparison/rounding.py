"""Turn a density into masses on the whole numbers, by integrating it over rounding cells."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.special import logsumexp

from symdiv.models.fitted import Array

_STEP = 0.25
_LOG_DISTANCES = np.arange(-45, 15, _STEP)[:, None]


def log_cells(laws: Any, counts: Array, low: Any, high: Any) -> Array:
    """Return the log-probability that rounding gives `counts`. The end cells take the tails."""
    left = np.where(counts <= low, -np.inf, counts - 0.5)
    right = np.where(counts >= high, np.inf, counts + 0.5)
    below, above = _log_tail(laws, right, -1), _log_tail(laws, left, 1)
    # The difference is taken in the nearer tail, where it does not cancel.
    whole = np.minimum(below, above)
    rest = np.where(below < above, _log_tail(laws, left, -1), _log_tail(laws, right, 1))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(whole == -np.inf, whole, whole + np.log(-np.expm1(rest - whole)))


def _log_tail(laws: Any, x: Array, side: int) -> Array:
    """Return log P(X > x) for side 1, and log P(X ≤ x) for side -1, even where those underflow."""
    with np.errstate(divide="ignore"):
        values = np.log(laws.sf(x) if side > 0 else laws.cdf(x))
    deep = (values < -600) & np.isfinite(x)
    members = np.broadcast_to(np.arange(laws.shape[0]), values.shape)[deep]
    points, found = np.broadcast_to(x, values.shape)[deep], []
    for start in range(0, len(points), 1000):  # the trapezoid rule in the log of the distance
        block = slice(start, start + 1000)
        terms = laws[members[block]].logpdf(points[block] + side * np.exp(_LOG_DISTANCES))
        found += list(logsumexp(terms + _LOG_DISTANCES, axis=0, b=_STEP))
    values[deep] = found
    return values
