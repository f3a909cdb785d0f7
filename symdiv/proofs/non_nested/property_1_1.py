"""Property 1.1: the divergence of a normal statistic."""

import sympy as sp
from sympy import Expr

from symdiv.proofs.densities import normal
from symdiv.proofs.logic import Misprint, Steps, equal, substitution, theorem
from symdiv.proofs.logic.symbols import x, z
from symdiv.proofs.non_nested.normal_model import (
    delta,
    mean_f,
    n,
    spread,
    twice_kld,
    var_f,
    var_r,
    variance_term,
)

Q = variance_term(var_r / var_f)


@theorem("(2.3), (2.4), (A6)", factor=Misprint(sp.S.One, sp.sqrt(n)))
def density_of_statistic(factor: Expr) -> Steps:
    """The density of the statistic needs a factor √n.

    With variance σ²/n it is √n φ(√n (T - μ)/σ)/σ. Without √n it has mass 1/√n. In p dimensions
    each coordinate brings one such factor.
    """
    score = sp.sqrt(n / var_f) * (x - mean_f)
    density = factor * normal(score) / sp.sqrt(var_f)
    yield substitution(
        "The standard score has density φ, so the mass is 1",
        density,
        normal(z),
        {z: score},
        score.diff(x),
    )


@theorem("(2.5)", value=Q + n * delta**2 / var_f)
def property_1_1(value: Expr) -> Steps:
    """For a normal statistic, 2 KLD = Q(σr²/σf²) + nΔ²/σf², with no remainder.

    The statistic has variance σr²/n under the reference model and σf²/n under the fitted one,
    its two means differ by Δ, and Q(y) = y - log y - 1. The parameters are plugged in.
    """
    yield equal("Twice the mean log-ratio has this value", twice_kld().subs(spread, 0), value)


@theorem("(2.6)", limit=delta**2 / var_f)
def unequal_means(limit: Expr) -> Steps:
    """When the means differ, 2 KLD/n tends to Δ²/σf².

    This holds whether the reference mean is plugged in or averaged over a normal posterior.
    """
    yield equal("The limit in n has this value", sp.limit(twice_kld() / n, n, sp.oo), limit)


@theorem("(2.7), (2.12)", excess=Misprint(sp.S.Zero, spread / var_f))
def equal_means(excess: Expr) -> Steps:
    """When the means agree, 2 KLD - Q tends to 0 only if the reference mean is plugged in.

    Definition (2.2) averages over the posterior. If the posterior variance of the reference
    mean is v_post/n, that adds v_post/σf², which does not shrink with n.
    """
    remainder = twice_kld().subs(delta, 0) - Q
    yield equal("Under definition (2.2) this excess remains for every n", remainder, excess)
    yield equal("With the mean plugged in nothing remains", remainder.subs(spread, 0), 0)
