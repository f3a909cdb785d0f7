"""Divergences by arbitrary-precision quadrature of their definitions.

This is the oracle for every closed form and kernel. It works on plain callables and shares no
code with the symbolic derivation.
"""

from symdiv.reference.divergences import (
    Estimate,
    copula_divergence,
    divergence,
    integral,
    joint_divergence,
)

__all__ = ["Estimate", "copula_divergence", "divergence", "integral", "joint_divergence"]
