"""What the information says about an optimum, and what a reader of the fit should be told."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, compress

import numpy as np

from symdiv.models._optimiser import Status
from symdiv.models.errors import list_some
from symdiv.models.fitted import Array
from symdiv.models.trajectories.model import Model
from symdiv.models.trajectories.search import Solution

TINY_SHARE, TINY_SIZE = 0.01, 5
#: A variance is degenerate once the classes have shrunk it this much more than another.
DEGENERATE = 1e-4


def covariance(information: Array, jacobian: Array, unit: float, status: int) -> Array:
    """Return the natural parameters' covariance, with NaN for those that are not determined.

    A direction without curvature is held where it is. `unit` is a typical subject's weight.
    """
    if status == Status.STALLED:
        return np.full(information.shape, np.nan)
    # A steep coordinate is scaled to unit curvature, and a flat one is left to look flat.
    scales = np.sqrt(np.maximum(information.diagonal(), unit))
    values, vectors = np.linalg.eigh(information / scales / scales[:, None])
    curved = values > (1e-7 if status == Status.FLAT else 1e-13)
    slopes = jacobian / scales @ vectors
    root = slopes[:, curved] / np.sqrt(values[curved])
    root[abs(slopes[:, ~curved]).max(axis=1, initial=0) > 1e-3 * abs(slopes).max(axis=1)] = np.nan
    return np.asarray(root @ root.T)


def search_flags(solution: Solution, model: Model, times: Array) -> Iterator[str]:
    """Yield doubts about the optimum, and the variances that it has."""
    ratios = model.variance_ratios(solution.theta) / model.variance_ratios(solution.single)
    low = len(ratios) and ratios.min() < DEGENERATE * (ratios.max() if solution.converged else 1)
    cause = f"the variance at time {times[ratios.argmin()]:g}" if low else ""
    if not solution.converged:
        cause = f", because {cause} vanishes" if low else ""
        yield f"No start reached an optimum{cause}. Try fewer classes or terms."
    elif low:
        yield f"The classes are degenerate: {cause} has all but vanished."
    if solution.recurrences == 1 < len(solution.reached):
        yield "Only one start reached this optimum, so more starts may find a better one."


def class_flags(sizes: Array, logliks: Array) -> Iterator[str]:
    """Yield a sentence for each tiny class, and for each pair that the data cannot tell apart."""
    for k, size in enumerate(sizes, 1):
        if len(sizes) > 1 and size < max(TINY_SIZE, TINY_SHARE * sizes.sum()):
            yield f"Class {k} is tiny: {size:.1f} subjects, or {size / sizes.sum():.2%}."
    for j, k in combinations(range(len(sizes)), 2):
        if np.allclose(logliks[:, j], logliks[:, k], rtol=0, atol=1e-3):
            yield f"Classes {j + 1} and {k + 1} coincide, so fewer classes fit as well."


def boundary_flags(labels: Sequence[tuple[str, str]], cov: Array) -> Iterator[str]:
    """Yield a sentence for the parts whose parameters have no single finite optimum."""
    lost = np.isnan(cov.diagonal())
    if parts := list(dict.fromkeys(part for part, _ in compress(labels, lost))):
        yield (
            "Optimum on the boundary. Some parameters are infinite or undetermined, and have no "
            f"standard error, in: {list_some(parts)}."
        )
