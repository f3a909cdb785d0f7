"""The model in which the paper's asymptotic properties are exact.

The statistic T is normal, with mean μr and variance σr²/n under the reference model and with mean
μf and variance σf²/n under the fitted one. The posterior of μr is normal, with mean μf + Δ and
variance v_post/n. Plugging in the estimate of μr is the case v_post = 0.
"""

from functools import cache

import sympy as sp
from sympy import Expr

from symdiv.proofs.densities import normal
from symdiv.proofs.logic import termwise
from symdiv.proofs.logic.symbols import positive, real, y, z

n = positive("n", "100")
var_r = positive("sigma_r^2", "1")
var_f = positive("sigma_f^2", "2")
spread = positive("v_post", "1")
mean_f = real("mu_f", "1/4")
delta = real("Delta", "3/10")


def expectation(quadratic: Expr, *scores: Expr) -> Expr:
    """Average a quadratic over independent standard normal scores."""
    for score in scores:
        quadratic = termwise(quadratic, [score], {1: 1, score: 0, score**2: 1})
    return quadratic


def variance_term(ratio: Expr) -> Expr:
    """Return the paper's Q."""
    return ratio - sp.log(ratio) - 1


@cache
def twice_kld() -> Expr:
    """Derive 2 KLD from definition (2.2), by averaging over T and then over the posterior."""
    mean_r = mean_f + delta + sp.sqrt(spread / n) * y
    statistic = mean_r + sp.sqrt(var_r / n) * z
    ratio = normal(statistic, mean_r, var_r / n) / normal(statistic, mean_f, var_f / n)
    return expectation(2 * sp.expand_log(sp.log(ratio)), z, y)
