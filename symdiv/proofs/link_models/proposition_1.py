"""Proposition 1: survival links."""

import sympy as sp
from sympy import Expr

from symdiv.proofs.link_models.links import ODDS_LINK, G, g
from symdiv.proofs.logic import (
    Misprint,
    Steps,
    agrees,
    cross_check,
    equal,
    quadrature,
    substitution,
    theorem,
)
from symdiv.proofs.logic.engine import divergence
from symdiv.proofs.logic.symbols import abstract, q, s, u, x

baseline = abstract("f2", lambda x: sp.exp(-x), positive=True)
S2 = abstract("S2", lambda x: sp.exp(-x), lambda x: -baseline(x), positive=True)
f1, f2 = -G(S2(x)).diff(x), baseline(x)


@theorem("Proposition 1", moment=g(u) ** s, forward=g(u) * sp.log(g(u)), reverse=-sp.log(g(u)))
def proposition_1(moment: Expr, forward: Expr, reverse: Expr) -> Steps:
    """If S1 = G(S2), every divergence between f1 and f2 is that between g and the uniform.

    This holds for any link G with density g on (0, 1), and any baseline S2. So for each order q
    separately, K_q is symmetric between f1 and f2 exactly when it is between g and the uniform
    density g*.
    """
    for name, integrand, over_u in (
        ("M(s)", f1**s * f2 ** (1 - s), moment),
        ("K(f1:f2)", f1 * sp.log(f1 / f2), forward),
        ("K(f2:f1)", f2 * sp.log(f2 / f1), reverse),
    ):
        says = f"u = S2(x) frees {name} from the baseline"
        yield substitution(says, integrand, over_u, {u: S2(x)}, -S2(x).diff(x))


@theorem("(22)", sign=Misprint(sp.S.One, sp.S.NegativeOne))
def reverse_as_expectation(sign: Expr) -> Steps:
    """K(g*:g) is -E* log g, where E* averages over the uniform density.

    With K(g:g*) = -H(g), this gives the paper's condition for symmetry, H(g) = E* log g, which
    is right as printed. The witness is proportional odds with α = 3.
    """
    expectation = quadrature(sign * sp.log(g(u)), u, [0, 1])
    reverse = divergence(ODDS_LINK, reverse=True)
    yield cross_check(agrees("The example's divergence has this value", reverse, expectation))
    yield equal("The integrands are equal", sp.log(1 / g(u)), sign * sp.log(g(u)))


@theorem("After (22)", factor=Misprint(-q / (q - 1), q / (q - 1)))
def reverse_as_entropy(factor: Expr) -> Steps:
    """K_q(g*:g) is q/(q - 1) times the Rényi entropy of g of order 1 - q."""
    moment = abstract("M", lambda order: ODDS_LINK.moment(q).subs(q, order), positive=True)
    order = 1 - q
    entropy = sp.log(moment(order)) / (1 - order)
    yield equal(
        "Both are multiples of log M(1-q)", sp.log(moment(order)) / (q - 1), factor * entropy
    )
