"""Matrix algebra, in pieces small enough that Ctrl-C is heard between them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from symdiv.models.survival.outcome import Array, Outcome, Places

_PRODUCTS = 2e9  # in one call of BLAS


def _by_columns(function: Callable[[Array], Array], columns: Array, cost: int) -> Array:
    pieces = int(columns.shape[1] * cost / _PRODUCTS) + 1
    if pieces == 1:
        return function(columns)
    return np.hstack([function(some) for some in np.array_split(columns, pieces, axis=1)])


def multiply(left: Array, right: Array) -> Array:
    """Return ``left @ right``."""
    return _by_columns(left.__matmul__, right, left.size)


def invert(matrix: Array) -> Array:
    """Return the inverse of a symmetric matrix, or NaN unless it is clearly positive definite."""
    if not len(matrix):
        return matrix
    root, failed = dpotrf(matrix)
    if failed or not (root.diagonal() ** 2 > 1e-14 * matrix.diagonal()).all():
        return np.full(matrix.shape, np.nan)
    return _by_columns(lambda sides: dpotrs(root, sides)[0], np.eye(len(root)), root.size)


def sum_by(groups: Any, values: Array, count: int) -> Array:
    """Add up the columns of `values` within groups."""
    return np.reshape([np.bincount(groups, row, count) for row in values], (len(values), count))


def spread_evenly(order: Places, weights: Array, count: int) -> Places:
    """Return `count` places, with repeats, at equal steps of cumulative weight along `order`."""
    totals = weights[order].cumsum()
    return order[totals.searchsorted((np.arange(count) + 0.5) * totals[-1] / count)]


def pool(outcome: Outcome, values: Array) -> Array:
    """Weight a column for each row, and add them up within any clusters."""
    values = values if outcome.weights is None else values * outcome.weights
    clusters = outcome.clusters
    return values if clusters is None else sum_by(clusters, values, clusters.max() + 1)
