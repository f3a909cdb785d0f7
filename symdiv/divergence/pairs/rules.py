"""Rules of 24 nodes for the mean of a function, over an interval or over consecutive integers.

A rule is four rows: its nodes as fractions of the range, their weights, and the weights that give
the last two coefficients of the interpolating polynomial, which are small if it is accurate.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

NODES = 24
#: Beyond this level, rounding a node to an integer is lost in the rounding of a double.
DEEPEST_LEVEL = 46

Array = NDArray[np.float64]


@cache
def interval_rule() -> Array:
    """Return the Gauss-Lobatto rule. It includes both ends, so no jump can hide beside one."""
    couplings = _couplings(np.inf)
    ends = couplings.copy()
    ends[-1] = np.sqrt((NODES - 1) / (2 * NODES - 3))
    nodes = np.linalg.eigvalsh(np.diag(ends, -1))
    nodes[[0, -1]] = -1, 1
    return _rule((nodes + 1) / 2, nodes, couplings)


@cache
def integer_rule(level: int) -> Array:
    """Return the rule for 24 · 2^level integers, on those nearest to its Gauss nodes."""
    count = NODES * 2.0**level
    couplings = _couplings(count)
    places = np.rint((np.linalg.eigvalsh(np.diag(couplings, -1)) * count + count - 1) / 2)
    return _rule(places / count, (2 * places + 1) / count - 1, couplings)


def _couplings(count: float) -> Array:
    """Return the recurrence of the polynomials orthonormal on `count` even steps of (-1, 1)."""
    k = np.arange(1.0, NODES)
    return k * np.sqrt((1 - (k / count) ** 2) / (4 * k**2 - 1))


def _rule(fractions: Array, nodes: Array, couplings: Array) -> Array:
    values = [np.ones(NODES), nodes / couplings[0]]
    for k in range(1, NODES - 1):
        values.append((nodes * values[k] - couplings[k - 1] * values[k - 1]) / couplings[k])
    coefficients = np.linalg.inv(np.transpose(values))
    return np.array([fractions, *coefficients[[0, -2, -1]]])
