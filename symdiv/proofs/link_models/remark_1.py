"""Remark 1: the cumulative residual divergence.

K_s(S1:S2) = ∫ S1 log(S1/S2) + μ2 - μ1, with S1 and S2 related by (15).
"""

import sympy as sp
from sympy import Expr

from symdiv.proofs.link_models.equilibrium import PARENT, S2, S2e, mu_1, mu_2
from symdiv.proofs.link_models.links import g
from symdiv.proofs.logic import Steps, equal, ordered, substitution, termwise, theorem
from symdiv.proofs.logic.symbols import positive, t, u, x

forward, reverse = positive("K_forward", "1/5"), positive("K_reverse", "1/4")
h = positive("h", "2")
INTEGRALS = {1: 1, g(u): 1, g(u) * sp.log(g(u)): forward, sp.log(g(u)): -reverse}
CONDITION = forward - g(1) * reverse - 2 * (1 - g(1)) - (1 + g(1)) * sp.log(g(1))
"""The left side less the right of the paper's condition, with K(g:g*) as `forward`."""
ASYMMETRY = (h + 1) * sp.log(h) - 2 * (h - 1)


@theorem("Remark 1", condition=CONDITION, divergence=mu_2 * forward)
def remark_1(condition: Expr, divergence: Expr) -> Steps:
    """K_s is symmetric exactly when K(g:g*) - c K(g*:g) = 2(1 - c) + (1 + c) log c, c = g(1).

    When c = 1, K_s(S1:S2) is μ2 K(g:g*), and the condition is that of Proposition 1.
    """
    mean = mu_2 / g(1)
    first, second, ratio = PARENT.subs(mu_1, mean), S2(x), g(u) / g(1)
    values = []
    for name, a, b, over_u, means in (
        ("K_s(S1:S2)", first, second, mu_2 * ratio * sp.log(ratio), mu_2 - mean),
        ("K_s(S2:S1)", second, first, -mu_2 * sp.log(ratio), mean - mu_2),
    ):
        says = f"u = S2e(x) frees {name} from the baseline"
        yield substitution(says, a * sp.log(a / b), over_u, {u: S2e(x)}, -S2e(x).diff(x))
        values.append(termwise(over_u, [u], INTEGRALS) + means)
    yield equal("They differ by μ1 times the condition", values[0] - values[1], mean * condition)
    yield equal("At c = 1 the first has this value", values[0].subs(g(1), 1), divergence)


@theorem("Remark 1", integrand=ASYMMETRY, relation=">")
def no_monotone_solution(integrand: Expr, relation: str) -> Steps:
    """No link with a monotone density meets Remark 1's condition, except the identity.

    With h = g/g(1), the condition sets to 0 an integral whose integrand has the sign of h - 1.
    A monotone h stays on one side of 1. That rules out proportional odds, proportional hazards
    and the change point.
    """
    integral = termwise(g(1) * integrand.subs(h, g(u) / g(1)), [u], INTEGRALS)
    yield equal("The condition is g(1) times the integral of this integrand", integral, CONDITION)
    yield ordered("It is positive above 1", integrand.subs(h, sp.exp(t)), relation, 0, along=t)
    yield ordered("It is negative below 1", 0, relation, integrand.subs(h, sp.exp(-t)), along=t)
