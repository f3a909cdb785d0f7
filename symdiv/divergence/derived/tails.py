"""The logs of many integrals and sums at once, each to its own relative accuracy.

SciPy's vectorised rules either cannot bisect at a kink, or bisect all the integrals together.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from symdiv.divergence.pairs.base import Array
from symdiv.divergence.pairs.rules import interval_rule

#: Given points, and the number of the integral that each row of them is for, the integrand's log.
LogFunction = Callable[[Array, NDArray[np.intp]], Array]

#: The most panels that one integral may bisect at a time.
MAX_PANELS = 128
#: Beyond this, an integrand is taken to continue as a power.
REACH = 1e280

_TOLERANCE, _DEPTH, _BATCH = 1e-13, 60, 2048
_BLOCK, _BLOCKS = 64, 1000


def log_integrals(log_f: LogFunction, start: Array, stop: Array) -> tuple[Array, Array]:
    """Integrate from each finite `start` to its `stop`, in either direction.

    Return the logs of the integrals, and of the errors that were left at the limit on work.
    """
    results = np.full((2, len(start)), -np.inf)
    rows = np.flatnonzero(start != stop)
    with np.errstate(all="ignore"):
        for first in range(0, len(rows), _BATCH):
            batch = rows[first : first + _BATCH]
            ends = np.clip(stop[batch], -REACH, REACH)
            results[:, batch] = _bisect(log_f, batch, start[batch], ends)
            if len(far := batch[np.isinf(stop[batch])]):
                near = np.where(abs(start[far]) < REACH, results[0, far], -np.inf)
                edges = np.copysign(np.maximum(abs(start[far]), REACH), stop[far])
                results[0, far] = np.logaddexp(near, _beyond(log_f, far, edges))
    return results[0], results[1]


def _bisect(log_f: LogFunction, rows: NDArray[np.intp], start: Array, stop: Array) -> Array:
    """Work in y = log(1 + distance / width), where a tail of any weight decays in a few steps."""
    fractions, weights, *roughness = interval_rule()
    span = stop - start
    width = np.copysign(np.where(start == 0, abs(span), np.minimum(abs(start), abs(span))), span)
    here, next_to = log_f(start[:, None] + width[:, None] * [0, 1e-6], rows).T
    width /= np.clip(np.nan_to_num(1e6 * (here - next_to), posinf=1), 1, 1e300)
    lengths = np.logaddexp(0, np.log(abs(span)) - np.log(abs(width)))

    totals, doubts = results = np.full((2, len(rows)), -np.inf)
    owners, lows = np.arange(len(rows)), np.zeros(len(rows))
    for depth in range(_DEPTH + 1):
        y = lows[:, None] + lengths[:, None] * fractions
        log_step = np.log(abs(width[owners, None])) + y
        distance = np.where(y < 700, abs(width[owners, None]) * np.expm1(y), np.exp(log_step))
        distance = np.minimum(distance, abs(span[owners, None])) * np.sign(span[owners, None])
        logs = log_f(start[owners, None] + distance, rows[owners]) + log_step
        logs[~(logs < np.inf)] = -np.inf  # a pole at an end
        top = np.maximum(logs.max(axis=1), -np.finfo(float).max)
        values = np.exp(logs - top[:, None])
        parts = top + np.log(lengths * (values @ weights))
        errors = top + np.log(lengths * abs(values @ np.transpose(roughness)).sum(axis=1))

        guess = totals.copy()
        np.logaddexp.at(guess, owners, parts)
        # A large log has a large rounding error.
        rough = errors > (guess + np.log(_TOLERANCE * (1 + abs(guess) / 100)))[owners]
        crowded = np.bincount(owners, rough)[owners] > (MAX_PANELS if depth < _DEPTH else 0)
        np.logaddexp.at(doubts, owners[rough & crowded], errors[rough & crowded])
        split = rough & ~crowded
        np.logaddexp.at(totals, owners[~split], parts[~split])
        if not split.any():
            break
        owners, lengths = np.tile(owners[split], 2), np.tile(lengths[split] / 2, 2)
        lows = np.concatenate([lows[split], lows[split] + lengths[: split.sum()]])
    return results


def _beyond(log_f: LogFunction, rows: NDArray[np.intp], edges: Array) -> Array:
    """Integrate the power that fits just inside each edge; inf if it falls too slowly."""
    before, last = log_f(edges[:, None] * [np.exp(-16), 1], rows).T
    excess = (before - last) / 16 - 1
    tail = np.where(excess > 1e-9, last + np.log(abs(edges) / excess), np.inf)
    return np.where(last > -np.inf, tail, -np.inf)


def log_sums(log_f: LogFunction, start: Array, step: int) -> Array:
    """Sum falling terms from each `start`; past the limit on work, as a geometric series."""
    totals, rows = np.full(len(start), -np.inf), np.arange(len(start))
    with np.errstate(all="ignore"):
        for block in range(_BLOCKS):
            logs = log_f(start[rows, None] + step * (block * _BLOCK + np.arange(_BLOCK)), rows)
            totals[rows] = np.logaddexp(totals[rows], np.logaddexp.reduce(logs, axis=1))
            rest = logs[:, -1] - np.log(np.expm1((logs[:, 0] - logs[:, -1]) / (_BLOCK - 1)))
            matters = rest > totals[rows] + np.log(_TOLERANCE / 100)
            rows, rest = rows[matters], rest[matters]
            if not len(rows):
                break
    totals[rows] = np.logaddexp(totals[rows], rest)
    return totals
