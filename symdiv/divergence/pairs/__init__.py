"""The divergence between any two distributions."""

from symdiv.divergence.pairs.base import Distribution
from symdiv.divergence.pairs.constructors import distribution, mixture
from symdiv.divergence.pairs.measures import Divergence, kl, renyi
from symdiv.divergence.pairs.numeric import ToleranceError
from symdiv.divergence.pairs.symmetrised import (
    bhattacharyya,
    hellinger,
    jeffreys,
    jensen_shannon,
    jensen_shannon_bounds,
    pairwise,
    symmetrised,
)

__all__ = [
    "Distribution",
    "Divergence",
    "ToleranceError",
    "bhattacharyya",
    "distribution",
    "hellinger",
    "jeffreys",
    "jensen_shannon",
    "jensen_shannon_bounds",
    "kl",
    "mixture",
    "pairwise",
    "renyi",
    "symmetrised",
]
