"""Distributions made from others: by a link, or as the equilibrium of a lifetime."""

from symdiv.divergence.derived.equilibrium import (
    cumulative_residual_kl,
    equilibrium,
    scaled_survival_divergence,
)
from symdiv.divergence.derived.linked import geometric_maximum, geometric_minimum

__all__ = [
    "cumulative_residual_kl",
    "equilibrium",
    "geometric_maximum",
    "geometric_minimum",
    "scaled_survival_divergence",
]
