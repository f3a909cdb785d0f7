"""What a fit must know of a link's law."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from symdiv.divergence import Link
from symdiv.models.survival.outcome import Array


class Shape(NamedTuple):
    """Whether the likelihood has a single optimum, and whether its curvature jumps."""

    log_concave: bool
    kinked: bool


def interval_terms(link: Link, lower: Array, upper: Array) -> Array:
    """Return `LinkKernels.interval_terms`, with zeros for an interval that is the whole line.

    So has an empty one, which a fit allows only to a row whose weight is next to nothing.
    """
    terms = link.kernels.interval_terms(lower, upper)
    terms[:, (lower == -np.inf) & (upper == np.inf) | (lower == upper)] = 0
    return terms


@lru_cache(maxsize=64)
def shape_of(link: Link) -> Shape:
    """Probe the curvature of the log-density, on adjacent intervals that reach into both tails."""
    ends = np.sinh(np.linspace(-6, 6, 400))
    log_mass, _, _, lower, upper, _ = link.kernels.interval_terms(ends[:-1], ends[1:])
    curvatures = (lower + upper)[log_mass > -200]
    return Shape(bool((curvatures > -1e-7).all()), bool(link.law.kinks))
