"""Stand in for laws by outcomes with probabilities, so that expectations become sums."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from symdiv.divergence.pairs.external import External
from symdiv.models.fitted import Array

MAX_CELLS = 10_000_000


class Grid(NamedTuple):
    """Cells in the order of their rows. Each row's probabilities add up to 1."""

    rows: NDArray[np.intp]
    outcomes: Array
    probabilities: Array

    @property
    def firsts(self) -> NDArray[np.intp]:
        """The first cell of each row."""
        return np.flatnonzero(np.diff(self.rows, prepend=-1))

    def expect(self, values: Array) -> Array:
        """Return each row's expectation of values that have the cells on their last axis."""
        return np.add.reduceat(values * self.probabilities, self.firsts, axis=-1)


def count_range(laws: Any) -> tuple[Array, Array]:
    """Return whole numbers beyond which a tail that falls geometrically has less than 1e-17."""
    least, most = laws.support()
    if isinstance(laws, External) and _is_too_long(laws):
        return least, np.full(laws.shape, np.inf)
    low, high = laws.ppf(1e-12), laws.isf(1e-12)
    low, high = 2 * low - laws.ppf(1e-6) - 2, 2 * high - laws.isf(1e-6) + 2
    return np.maximum(np.floor(low), least), np.minimum(np.ceil(high), most)


def _is_too_long(laws: Any) -> bool:
    """Look down the tail first: SciPy may find a far quantile by holding every term before it."""
    median = laws.ppf(0.5)
    return all((laws.sf(median + reach) > 1e-12).any() for reach in (1e3, 1e5, MAX_CELLS))


def grid_of(laws: Any, step: float = 1 / 16) -> Grid:
    """Return the grid of a vector of laws. `step` is the spacing of a density's quadrature."""
    outcomes, probabilities = _counts(laws) if laws.discrete else _quadrature(laws, step)
    rows, places = np.nonzero(probabilities.T > 0)
    probabilities = probabilities / probabilities.sum(axis=0)
    return Grid(rows, outcomes[places, rows], probabilities[places, rows])


def _counts(laws: Any) -> tuple[Array, Array]:
    low, high = count_range(laws)
    width = np.max(high - low) + 1
    _check_size(width * laws.shape[0])
    outcomes = low + np.arange(width)[:, None]
    return outcomes, np.exp(laws.logpdf(outcomes)) * (outcomes <= high)


def _quadrature(laws: Any, step: float) -> tuple[Array, Array]:
    """Apply the tanh-sinh rule on each side of the median, where there may be a kink."""
    if laws.name == "mixture":
        laws = laws[:]  # which broadcasts the weights and the components
        rules = [_quadrature(component, step) for component in laws.components]
        pairs = zip(rules, laws.parameters["weights"].T, strict=True)
        return np.vstack([rule[0] for rule in rules]), np.vstack([rule[1] * w for rule, w in pairs])
    t = np.arange(-3.75, 2.9, step)[:, None]
    _check_size(2 * len(t) * laws.shape[0])
    z = np.pi * np.sinh(t)
    outcomes = np.vstack([laws.ppf(expit(z) / 2), laws.isf(expit(z) / 2)[::-1]])
    half = np.cosh(t) * expit(z) * expit(-z)
    return outcomes, np.vstack([half, half[::-1]]) / (2 * half.sum()) * np.isfinite(outcomes)


def _check_size(cells: float) -> None:
    if not cells <= MAX_CELLS:
        raise ValueError(
            f"the model has too many rows and outcomes to sum over; the limit is {MAX_CELLS:,}"
        )
