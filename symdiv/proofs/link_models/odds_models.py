"""Equations (10) and (12) to (14): comparing proportional odds models."""

import sympy as sp
from sympy import Expr

from symdiv.proofs.link_models.links import odds_divergence, proportional_odds
from symdiv.proofs.logic import Misprint, Steps, equal, theorem
from symdiv.proofs.logic.symbols import fraction, positive, real, theta, u

alpha_j, alpha_r = positive("alpha_j", "3"), positive("alpha_r", "5/4")
theta_j, theta_r = real("theta_j", "2"), real("theta_r", "1/2")
weight = fraction("w_j", "1/4")
EQUATION_12 = (sp.exp(theta) + 1) / (sp.exp(theta) - 1) * theta - 2


@theorem("(12)", value=EQUATION_12)
def equation_12(value: Expr) -> Steps:
    """At tilt e^θ, both divergences of proportional odds are θ(e^θ + 1)/(e^θ - 1) - 2."""
    for direction, reverse in ("to", False), ("from", True):
        found = odds_divergence(sp.exp(theta), reverse)
        yield equal(f"The divergence {direction} the baseline has this value", found, value)
    yield equal("It is even in θ", value.subs(theta, -theta), value)


@theorem(
    "(13), (14)",
    tilt=alpha_j / alpha_r,
    by_tilts=(alpha_j + alpha_r) / (alpha_j - alpha_r) * sp.log(alpha_j / alpha_r) - 2,
    by_effects=(sp.exp(theta_j) + sp.exp(theta_r))
    / (sp.exp(theta_j) - sp.exp(theta_r))
    * (theta_j - theta_r)
    - 2,
)
def equations_13_and_14(tilt: Expr, by_tilts: Expr, by_effects: Expr) -> Steps:
    """Two odds models with one baseline are linked by the ratio of their tilts.

    So their divergence is (12) at the difference of their effects.
    """
    composed = proportional_odds(proportional_odds(u, alpha_r), tilt)
    yield equal("This tilt takes model r to model j", composed, proportional_odds(u, alpha_j))
    yield equal("That gives (13)", odds_divergence(tilt), by_tilts)
    effects = {alpha_j: sp.exp(theta_j), alpha_r: sp.exp(theta_r)}
    yield equal("In terms of the effects it is (14)", by_tilts.subs(effects), by_effects)


@theorem("Section 3.2", factor=Misprint(alpha_j, alpha_j**weight))
def tilt_of_average(factor: Expr) -> Steps:
    """The tilt of the average model (10) is Π α_j^w_j; the paper leaves out the weights."""
    says = "The term w_j β_j'z of the average effect multiplies the tilt by this factor"
    yield equal(says, sp.exp(weight * sp.log(alpha_j)), factor)
