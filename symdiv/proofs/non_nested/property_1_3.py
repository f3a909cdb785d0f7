"""Property 1.3: the weighted posterior predictive p-value."""

import sympy as sp
from sympy import Expr

from symdiv.proofs.densities import normal
from symdiv.proofs.logic import Misprint, Steps, equal, theorem
from symdiv.proofs.logic.symbols import real, y, z
from symdiv.proofs.non_nested.normal_model import delta, n, spread, twice_kld, var_f, var_r

a, b = real("a", "1/2"), real("b", "3/4")
SHRUNK = a / sp.sqrt(1 + b**2)


def _average(score: Expr, noise: Expr) -> Expr:
    """Return the normal score of E Φ(score), by `average_of_probit`."""
    return SHRUNK.subs({a: score.subs(noise, 0), b: score.diff(noise)}, simultaneous=True)


def _p_value_score() -> Expr:
    """Derive Φ⁻¹(WPPP) from (2.10), whose inner integral is Φ of the standardised statistic."""
    statistic_less_mean_f = delta + sp.sqrt(spread / n) * y + sp.sqrt(var_r / n) * z
    return _average(_average(statistic_less_mean_f / sp.sqrt(var_f / n), z), y)


def _limit() -> Expr:
    return sp.limit(sp.expand((twice_kld() - _p_value_score() ** 2) / n), n, sp.oo)


def _gap(variance: Expr) -> Expr:
    return delta**2 * variance / (var_f * (var_f + variance))


@theorem("For (2.10)", score=SHRUNK)
def average_of_probit(score: Expr) -> Steps:
    """For standard normal Z, E Φ(a + bZ) = Φ(a/√(1 + b²)).

    Both sides tend to 0 as a → -∞, so it is enough that their derivatives in a agree.
    """
    yield equal(
        "The derivative under the integral is that of the right side times a density in z",
        sp.log(normal(a + b * z) * normal(z)),
        sp.log(normal(score) * score.diff(a) * normal(z, -a * b / (1 + b**2), 1 / (1 + b**2))),
    )


@theorem("(2.11) to (2.13)", limit=_gap(var_r), p_value_score=sp.S.Zero)
def property_1_3(limit: Expr, p_value_score: Expr) -> Steps:
    """With the mean plugged in, [2 KLD - Φ⁻¹(WPPP)²]/n tends to Δ²σr²/(σf²(σf² + σr²)).

    When the means agree, WPPP is exactly 1/2 whatever the variances, so it misses a difference
    that the divergence detects.
    """
    yield equal("The limit in n has this value", _limit().subs(spread, 0), limit)
    yield equal("Equal means give Φ⁻¹(WPPP) = 0", _p_value_score().subs(delta, 0), p_value_score)


@theorem("(2.11)", limit=Misprint(_gap(var_r), _gap(var_r + spread)))
def posterior_p_value(limit: Expr) -> Steps:
    """Under definition (2.10), σr² in the limit (2.11) becomes σr² + v_post.

    Definition (2.10) averages over the posterior, in which the reference mean has variance
    v_post/n.
    """
    yield equal("The limit in n has this value", _limit(), limit)


@theorem("After (2.13)", power=Misprint(sp.S.One, sp.S.Half))
def order_of_p_value(power: Expr) -> Steps:
    """When the means differ, Φ⁻¹(WPPP) grows as √n, not as n."""
    score = _p_value_score()
    yield equal("It is proportional to this power of n", n * score.diff(n) / score, power)
