"""Example 1: extremes of a geometric number of lifetimes."""

import sympy as sp
from sympy import Expr

from symdiv.proofs.link_models.links import proportional_odds
from symdiv.proofs.logic import Steps, equal, geometric_sum, theorem
from symdiv.proofs.logic.symbols import alpha, integer, p, rate, u, x

count = integer("n", "2", positive=True)


@theorem("Example 1", minimum=p, maximum=1 / p)
def geometric_extremes(minimum: Expr, maximum: Expr) -> Steps:
    """The least and greatest of a geometric number of lifetimes have proportional odds.

    Their tilts are p and 1/p, where p is the probability of a single lifetime. By Corollary 1
    each has a symmetric divergence from the law of one lifetime.
    """
    chance = p * (1 - p) ** (count - 1)
    all_survive = geometric_sum(chance * u**count, count)
    all_fail = geometric_sum(chance * (1 - u) ** count, count)
    yield equal("The minimum has this tilt", all_survive, proportional_odds(u, minimum))
    yield equal("The maximum has this tilt", 1 - all_fail, proportional_odds(u, maximum))


@theorem("Example 1", shift=-sp.log(alpha))
def logistic_is_stable(shift: Expr) -> Steps:
    """Link (1) turns the logistic 1/(1 + e^(λx)) into 1/(1 + e^(η + λx)), with η = -log α."""
    linked = proportional_odds(1 / (1 + sp.exp(rate * x)))
    yield equal("The output is the shifted logistic", linked, 1 / (1 + sp.exp(shift + rate * x)))
