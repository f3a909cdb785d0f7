"""The Farlie-Gumbel-Morgenstern copula."""

import sympy as sp
from sympy import Expr

from symdiv.proofs.logic import Steps, equal, ordered, theorem
from symdiv.proofs.logic.symbols import fraction, theta, u, v

EXCESS = theta * (1 - 2 * u) * (1 - 2 * v)
size = fraction("r", "1/2")


def _gap(excess: Expr) -> Expr:
    """Return the integrand of K(c:1) - K(1:c) at a point where c = 1 + excess."""
    return (2 + excess) * sp.log(1 + excess)


@theorem("After Corollary 2", reflection=1 - u, relation="<")
def fgm_is_asymmetric(reflection: Expr, relation: str) -> Steps:
    """At any θ ≠ 0, the FGM copula's mutual information is below its reverse.

    The density is 1 + θ(1 - 2u)(1 - 2v), with |θ| ≤ 1. Points pair off with densities 1 + r and
    1 - r, and each pair adds less to the mutual information than to its reverse.
    """
    yield equal("This reflection negates c - 1", EXCESS.subs(u, reflection), -EXCESS)
    pair = _gap(size) + _gap(-size)
    yield ordered(
        f"A pair's share of K(c:1) - K(1:c) is {relation} 0", pair, relation, 0, along=size
    )
