"""Example 6: proportional odds between equilibrium distributions."""

import sympy as sp
from sympy import Expr

from symdiv.proofs.link_models.links import ODDS_LINK, POSITIVE, proportional_odds
from symdiv.proofs.logic import (
    Misprint,
    Steps,
    agrees,
    cross_check,
    equal,
    ordered,
    quadrature,
    substitution,
    theorem,
)
from symdiv.proofs.logic.engine import divergence
from symdiv.proofs.logic.symbols import alpha, half, p, rate, t, u, x

S2 = sp.exp(-rate * x)
g = sp.factor(proportional_odds(u).diff(u))
PARENT = u * g / g.subs(u, 1)
"""S1 by (16), as a function of u = S2(x)."""
S1 = PARENT.subs(u, S2)


@theorem("Example 6", parent=alpha**2 * S2 / (1 - (1 - alpha) * S2) ** 2, mean=alpha / rate)
def example_6(parent: Expr, mean: Expr) -> Steps:
    """On an exponential baseline u = e^(-λx), the parent is S1 = α²u/(1 - (1 - α)u)²."""
    yield equal("The exponential is its own equilibrium distribution", -S2.diff(x), rate * S2)
    yield equal("(16) gives this parent", S1, parent)
    density = -proportional_odds(S2).diff(x)
    yield equal("Over this mean, it is the linked equilibrium density", parent / mean, density)


@theorem("Example 6", tilts=Misprint(POSITIVE, sp.Interval.Lopen(0, 2)))
def parent_needs_small_tilt(tilts: sp.Interval) -> Steps:
    """The parent S1 is a survival function only for α ≤ 2; the paper sets no limit."""
    if 3 in tilts:
        yield ordered("At α = 3 the parent is below 1", PARENT.subs({alpha: 3, u: half}), "<", 1)
    slope = PARENT.diff(u)
    yield equal("At the range's end S1 is flat at u = 1", slope.subs({u: 1, alpha: tilts.sup}), 0)
    for name, tilt in ("inside the range", tilts.sup * p), ("at its end", tilts.sup):
        yield ordered(f"S1 rises with u for α {name}", slope.subs(alpha, tilt), ">", 0)
    beyond = slope.subs({u: 1, alpha: tilts.sup + t})
    yield ordered("Beyond the range it falls at u = 1", beyond, "<", 0)


def _ordered_by_tilt(says: str, left: Expr, relation: str, right: Expr) -> Steps:
    yield ordered(f"For α < 1, {says}", left.subs(alpha, p), relation, right.subs(alpha, p))
    left, right = (side.subs(alpha, 1 + t) for side in (left, right))
    yield ordered("For α > 1 the order is reversed", right, relation, left)


@theorem("Example 6", relation=Misprint(">", "<"))
def order_of_input_and_output(relation: str) -> Steps:
    """For α < 1 the output of link (1) is below its input, not above it."""
    says = f"output {relation} input"
    yield from _ordered_by_tilt(says, proportional_odds(u), relation, u)


@theorem("Example 6", relation=Misprint("<", ">"))
def order_of_parent_and_equilibrium(relation: str) -> Steps:
    """For α < 1 the equilibrium survival function S1e is above its parent S1, not below it.

    The paper states the order for S2e and S2, but these are the same exponential, so it is read
    here as a claim about S1.
    """
    says = f"S1e {relation} S1"
    yield from _ordered_by_tilt(says, proportional_odds(u), relation, PARENT)


@theorem("After (19)", density=Misprint(sp.factor(-S1.diff(x)), sp.factor(rate * S1 / alpha)))
def equilibrium_not_parent(density: Expr) -> Steps:
    """K(S1:S2) is the divergence between the equilibrium densities, not the parent densities.

    The witness is Example 6 at α = 3/2, where the second density is exponential either way.
    """
    integrand, point = density * sp.log(density / (rate * S2)), {alpha: sp.Rational(3, 2)}
    sides = quadrature(integrand, x, [0, 5, 80], point), divergence(ODDS_LINK, at=point)
    yield cross_check(agrees("In the example, this density diverges by ∫ g log g", *sides))
    yield substitution("It does at every α", integrand, g * sp.log(g), {u: S2}, -S2.diff(x))
