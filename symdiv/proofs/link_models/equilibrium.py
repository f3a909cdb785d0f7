"""Equations (15) to (19): links between equilibrium distributions.

A lifetime with survival function S and mean μ has the equilibrium density S/μ.
"""

import sympy as sp
from sympy import Expr

from symdiv.proofs.link_models.links import G, g
from symdiv.proofs.logic import Steps, equal, substitution, termwise, theorem
from symdiv.proofs.logic.symbols import abstract, positive, s, u, x

mu_1, mu_2 = positive("mu_1", "3"), positive("mu_2", "1")
S1 = abstract("S1", lambda x: sp.exp(-x / 3), positive=True)
S2 = abstract("S2", lambda x: sp.exp(-x), positive=True)
S2e = abstract("S2e", lambda x: sp.exp(-x), lambda x: -S2(x) / mu_2, positive=True)
PARENT = -mu_1 * G(S2e(x)).diff(x)
"""S1 under (15)."""


@theorem("(15), (16)", parent=S2(x) * g(S2e(x)) / g(1), mean=mu_2 / g(1))
def equation_16(parent: Expr, mean: Expr) -> Steps:
    """If G links two equilibrium distributions, S1 = S2 g(S2e)/g(1) and μ1 = μ2/g(1).

    Here S2e is the survival function of the second equilibrium distribution.
    """
    at_zero = PARENT.subs({S2(x): 1, S2e(x): 1})
    yield equal("This mean makes S1(0) = 1", at_zero.subs(mu_1, mean), 1)
    yield equal("Differentiating (15) gives this parent", PARENT.subs(mu_1, mean), parent)


@theorem("(17) to (19)", correction=-sp.log(mu_1 / mu_2))
def equation_18(correction: Expr) -> Steps:
    """The divergence between equilibrium densities is ∫ S1 log(S1/S2)/μ1 - log(μ1/μ2).

    That is (18), with its sign. The Rényi form (17) is (19) by definition.
    """
    first, second = S1(x) / mu_1, S2(x) / mu_2
    rest = first * sp.log(first / second) - S1(x) * sp.log(S1(x) / S2(x)) / mu_1
    yield equal("The rest integrates to this", termwise(rest, [x], {S1(x): mu_1}), correction)


@theorem("After (19)", moment=g(u) ** s, forward=g(u) * sp.log(g(u)), reverse=-sp.log(g(u)))
def equilibrium_symmetry(moment: Expr, forward: Expr, reverse: Expr) -> Steps:
    """Under (15), the divergences between scaled survival functions are those of Proposition 1."""
    first, second = PARENT / mu_1, S2(x) / mu_2
    for name, integrand, over_u in (
        ("M(s)", first**s * second ** (1 - s), moment),
        ("K(S1:S2)", first * sp.log(first / second), forward),
        ("K(S2:S1)", second * sp.log(second / first), reverse),
    ):
        says = f"u = S2e(x) frees {name} from the baseline"
        yield substitution(says, integrand, over_u, {u: S2e(x)}, -S2e(x).diff(x))
