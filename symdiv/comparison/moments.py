"""The mean and covariance of a statistic of the whole sample, under a fitted model."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from symdiv.comparison.batches import batch_size, in_batches
from symdiv.comparison.grids import grid_of
from symdiv.comparison.model import Model
from symdiv.models.errors import check_choice
from symdiv.models.fitted import Array

#: The most observations in a simulated sample.
MAX_OBSERVATIONS = 10_000_000

# Each statistic is the sample's mean of a function of an outcome and of the sample's centre.
_TERMS: dict[str, Callable[[Array, Any], Array]] = {
    "mean": lambda y, centre: y,
    "variance": lambda y, centre: (y - centre) ** 2,
    "zeros": lambda y, centre: 1.0 * (y == 0),
}


def check_names(names: Sequence[str]) -> list[str]:
    """Return the names if each is that of a statistic."""
    return [check_choice("statistic", name, tuple(_TERMS)) for name in names]


def named_statistics(names: Sequence[str], sample: Array) -> Array:
    """Evaluate statistics by their names."""
    return np.array([_TERMS[name](sample, sample.mean()).mean() for name in names])


def exact_moments(model: Model, names: Sequence[str]) -> tuple[Array, Array]:
    """Return the moments for independent rows. The variance's are those of its limiting law."""
    weights = model.row_weights
    shares = weights / weights.sum() if model.laws.shape[0] > 1 else np.ones(1)
    grid = grid_of(model.laws)
    centre = grid.expect(grid.outcomes) @ shares
    terms = np.array([_TERMS[name](grid.outcomes, centre) for name in names])
    means = grid.expect(terms)
    errors = terms - means[:, grid.rows]
    masses = shares[grid.rows] * grid.probabilities
    if not model.discrete:
        # A moment that is infinite is decided by the last points of the quadrature.
        squares = errors**2 * masses
        if (squares[:, grid.probabilities < 1e-27].sum(axis=1) > 1e-4 * squares.sum(axis=1)).any():
            raise ValueError(
                f"the tails of {model.name} are too heavy for this statistic to be nearly normal"
            )
    return means @ shares, (errors * masses) @ errors.T / weights.sum()


def simulate_statistic(
    model: Model, statistic: Callable[[Array], Any], count: int, seed: Any, workers: int | None
) -> Array:
    """Return the statistic of `count` samples, in which a unit of weight w appears w times."""
    weights = model.row_weights
    if (weights % 1).any() or weights.sum() > MAX_OBSERVATIONS:
        raise ValueError(
            f"simulation needs whole weights, with a total of at most {MAX_OBSERVATIONS:,}"
        )
    size = batch_size(int(weights.sum()))
    values = in_batches(partial(_simulate, model, statistic), count, size, seed, workers)
    if values.ndim > 2 or not np.isfinite(values).all():
        raise ValueError("the statistic must give a finite number, or a vector, for every sample")
    return values


def _simulate(
    model: Model, statistic: Callable[[Array], Any], size: int, rng: np.random.Generator
) -> Array:
    counts = model.row_weights.astype(np.intp)
    rows = np.repeat(np.arange(len(counts)), counts)
    if model.laws is not None and counts.max() > 1:
        laws = model.laws[rows] if model.laws.shape[0] > 1 else model.laws
        samples = laws.rvs((size, len(rows)), rng)
    else:
        copies = np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)
        draws = model.simulate(size * counts.max(), rng)
        samples = draws.reshape(size, -1, len(counts))[:, copies, rows]
    return np.array([statistic(sample) for sample in np.asarray(samples, float)], float)
