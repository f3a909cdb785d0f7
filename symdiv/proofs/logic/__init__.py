"""The vocabulary in which claims are stated and checked."""

from symdiv.proofs.logic.claims import (
    Claim,
    Finding,
    Misprint,
    Outcome,
    Slip,
    Step,
    Steps,
    calculation,
    cross_check,
    theorem,
)
from symdiv.proofs.logic.exact import equal, geometric_sum, ordered, same, substitution, termwise
from symdiv.proofs.logic.numeric import Estimate, Figure, agrees, compares, figures, quadrature

__all__ = [
    "Claim",
    "Estimate",
    "Figure",
    "Finding",
    "Misprint",
    "Outcome",
    "Slip",
    "Step",
    "Steps",
    "agrees",
    "calculation",
    "compares",
    "cross_check",
    "equal",
    "figures",
    "geometric_sum",
    "ordered",
    "quadrature",
    "same",
    "substitution",
    "termwise",
    "theorem",
]
