"""Divergences among models, averaged over the points at which their effects are taken."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from symdiv.divergence import Link
from symdiv.models.parallel import progress, run_tasks
from symdiv.selection.mixture import mixture_divergences
from symdiv.selection.study import Array

# The effects, and the pairs of effects, that one task holds; and the most mixtures in one task.
_EFFECTS, _PAIRS, _MIXTURES = 1_000_000, 4_000_000, 32


class Effects(NamedTuple):
    """The effect θ = β'z of each model at each point, built a few points at a time."""

    link: Link
    coefs: Any  #: a sparse matrix with a row for each model
    points: Array
    shares: Array  #: of the points

    def mixture(self, weights: Array, workers: int | None) -> Array:
        """Return the mean over the points of `mixture_divergences`."""
        step = min(_MIXTURES, _EFFECTS // len(weights))
        return self._sum(partial(_sum_mixtures, self.link, weights), step, workers)

    def pairwise(self, order: float, workers: int | None) -> Array:
        """Return the mean over the points of K(f_j : f_k)."""
        step = _PAIRS // self.coefs.shape[0] ** 2
        return self._sum(partial(_sum_pairs, self.link, order), step, workers)

    def _sum(self, function: Callable[..., Array], step: int, workers: int | None) -> Array:
        step = max(step, 1)
        pieces = [slice(start, start + step) for start in range(0, len(self.points), step)]
        tasks = (
            partial(function, (self.coefs @ self.points[p].T).T, self.shares[p]) for p in pieces
        )
        total = np.zeros(())
        with progress(len(pieces), "step") as advance:
            for value in run_tasks(tasks, workers):
                total = total + value
                advance(1)
        return total


def _sum_mixtures(link: Link, weights: Array, effects: Array, shares: Array) -> Array:
    figures = [mixture_divergences(link, row, weights) for row in effects]
    return np.einsum("i,ik->k", shares, figures)


def _sum_pairs(link: Link, order: float, effects: Array, shares: Array) -> Array:
    divergences = link.renyi_at_effects(effects[:, :, None] - effects[:, None], order)
    return np.einsum("i,ijk->jk", shares, divergences)
