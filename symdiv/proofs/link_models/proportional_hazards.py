"""Section 3.1: proportional hazards."""

import sympy as sp
from sympy import Expr

from symdiv.proofs.link_models.links import POSITIVE, odds_divergence
from symdiv.proofs.logic import Steps, cross_check, equal, ordered, same, theorem
from symdiv.proofs.logic.engine import TIME_LIMIT, asymmetric, generic
from symdiv.proofs.logic.symbols import half, positive, q, t, theta, u
from symdiv.symbolic import SurvivalLink

ratio = positive("pi", "3")
LINK = SurvivalLink(u**ratio, u, {ratio: POSITIVE}, time_limit=TIME_LIMIT)


def _kl(effect: Expr, reverse: bool = False) -> Expr:
    return generic(LINK.kl(reverse=reverse)).subs(ratio, sp.exp(effect))


@theorem("Section 3.1", forward=sp.exp(-theta) + theta - 1, reverse=sp.exp(theta) - theta - 1)
def hazards_divergences(forward: Expr, reverse: Expr) -> Steps:
    """At hazard ratio e^θ the divergences are e^-θ + θ - 1 and e^θ - θ - 1, mirror images in θ."""
    yield equal("The divergence to the baseline has this closed form", _kl(theta), forward)
    yield equal("The one from the baseline has this", _kl(theta, reverse=True), reverse)
    yield equal("Changing the sign of θ exchanges them", forward.subs(theta, -theta), reverse)


@theorem(
    "Section 3.1",
    relation="<",
    slope=q * (1 - q) * (2 * q - 1) * (ratio - 1) ** 2 / ratio,
)
def hazards_are_asymmetric(relation: str, slope: Expr) -> Steps:
    """Unless the hazard ratio π is 1, proportional hazards is symmetric only at order 1/2.

    M(q) = π^q/A is finite where A = 1 + q(π - 1) is positive, and M(1-q) where B = π + 1 - A is.
    They cannot both be infinite. Where both are finite, an interval of π, their log-ratio is 0 at
    π = 1 and is strictly monotone in π, unless q is 0, 1/2 or 1. Order 1 is treated apart.
    """
    says = f"For π > 1, K(f1:f2) {relation} K(f2:f1); for π < 1 that is mirrored"
    yield ordered(says, _kl(t), relation, _kl(t, reverse=True), along=t)
    a, b = 1 + q * (ratio - 1), 1 + (1 - q) * (ratio - 1)
    yield equal("M(q) has the stated closed form", generic(LINK.moment(q)), ratio**q / a)
    at_edge = LINK.moment(q).subs({q: 2, ratio: half})
    yield cross_check(same("It is infinite at q = 2 and π = 1/2, where A = 0", at_edge, sp.oo))
    log_ratio = sp.log(ratio**q / a) - sp.log(ratio ** (1 - q) / b)
    yield equal("The log-ratio is 0 at π = 1", log_ratio.subs(ratio, 1), 0)
    yield equal("Its derivative is this slope over AB", log_ratio.diff(ratio), slope / (a * b))
    yield asymmetric(LINK)


@theorem("Section 3.1", gap=2 * (sp.sinh(t) - t) / (sp.exp(t) - 1), relation=">")
def odds_below_hazards(gap: Expr, relation: str) -> Steps:
    """At any effect θ ≠ 0, proportional odds diverges less than both hazards divergences.

    With t = |θ|, the smaller of those two is e^-t + t - 1, as the last two claims show.
    """
    for name, effect in ("positive", t), ("negative", -t):
        odds = odds_divergence(sp.exp(effect))
        yield equal(f"At a {name} effect the smaller exceeds it by this gap", _kl(t) - odds, gap)
    yield ordered("The gap is positive", gap, relation, 0, along=t)
