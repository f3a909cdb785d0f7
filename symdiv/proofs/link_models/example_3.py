"""Example 3: the Gumbel family."""

import sympy as sp
from sympy import Expr

from symdiv.proofs.logic import Steps, equal, ordered, theorem
from symdiv.proofs.logic.engine import TIME_LIMIT, asymmetric, generic
from symdiv.proofs.logic.symbols import t, theta, x
from symdiv.symbolic import LocationLink

GUMBEL_LINK = LocationLink(sp.exp(-x - sp.exp(-x)), x, time_limit=TIME_LIMIT)


@theorem("Example 3", gap=sp.exp(theta) - sp.exp(-theta) - 2 * theta, relation=">")
def gumbel_is_asymmetric(gap: Expr, relation: str) -> Steps:
    """Two Gumbel laws a distance θ apart have a symmetric divergence only at θ = 0."""
    found = generic(GUMBEL_LINK.kl()) - generic(GUMBEL_LINK.kl(reverse=True))
    yield equal("The two divergences differ by this gap", found, gap)
    yield equal("The gap is odd in θ", gap.subs(theta, -theta), -gap)
    yield ordered("It is positive for positive θ", gap.subs(theta, t), relation, 0, along=t)
    yield asymmetric(GUMBEL_LINK)
