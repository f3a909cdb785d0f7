"""The log-probability of an interval, and its derivatives in the ends, for the survival fitters."""

from collections.abc import Callable

import sympy
from sympy import Expr, Symbol

from symdiv.symbolic.stabilise.lowering import Lowering
from symdiv.symbolic.stabilise.program import Node, node
from symdiv.symbolic.stabilise.tails import Tail, UpperTail

LOWER, UPPER = node("input", data=0), node("input", data=1)

# Past this drop in the log tail, what lies beyond the far end is negligible.
_NEGLIGIBLE = 700

h_near, h_far, s_near, s_far, odds, spread = sympy.symbols("h0 h1 s0 s1 odds spread")


def _derivatives() -> list[Expr]:
    """Differentiate log(T(near) - T(far)), as functions of the hazards h and their slopes s.

    With drop = log T(near) - log T(far), the function is log T(near) + log(1 - exp(-drop)), and
    the derivative of the second term in the drop is odds = 1 / expm1(drop).
    """

    def along(expr: Expr, near: int, far: int, drop: Expr) -> Expr:
        steps = {h_near: near * s_near, h_far: far * s_far, odds: -odds * (1 + odds) * drop}
        return sympy.Add(*(sympy.factor(expr.diff(key) * step) for key, step in steps.items()))

    slopes = [-h_near * (1 + odds), h_far * odds]
    curves = [-along(slope, 1, 1, spread) for slope in slopes]  # both ends move together
    return [*slopes, *curves, sympy.factor(along(slopes[0], 0, 1, h_far))]


def interval_terms(density: Expr, x: Symbol) -> tuple[Node, ...]:
    """Return `terms_from_tails` for a density whose tails SymPy can integrate."""
    return terms_from_tails(UpperTail(density, x).at, UpperTail(density.subs(x, -x), x).at)


def terms_from_tails(
    upper: Callable[[Node], Tail], mirror: Callable[[Node], Tail]
) -> tuple[Node, ...]:
    """Return the terms that kernel.h lists, for the interval from `LOWER` to `UPPER`.

    An interval mostly below zero is mirrored, so that it is always the smaller tail that is
    subtracted.
    """
    mirrored = node("lt", UPPER, -LOWER)

    def pick(if_mirrored: Node, otherwise: Node) -> Node:
        same = if_mirrored is otherwise
        return otherwise if same else node("select", mirrored, if_mirrored, otherwise)

    def tail_at(y: Node) -> Tail:
        return Tail(*map(pick, mirror(y), upper(y)))

    near, far = tail_at(pick(-UPPER, LOWER)), tail_at(pick(-LOWER, UPPER))
    drop = near.log_mass - far.log_mass
    closed = node("lt", drop, _NEGLIGIBLE)
    share = node("select", closed, -node("expm1", -drop), 1)
    far_hazard = node("select", closed, far.hazard, 0)
    lower = Lowering(
        {
            h_near: near.hazard,
            h_far: far_hazard,
            s_near: near.hazard_slope,
            s_far: node("select", closed, far.hazard_slope, 0),
            odds: node("select", closed, node("exp", -drop) / share, 0),
            spread: far_hazard - near.hazard,
        }
    )
    slope_near, slope_far, curve_near, curve_far, coupling = map(lower, _derivatives())
    return (
        near.log_mass + node("log", share),
        pick(-slope_far, slope_near),
        pick(-slope_near, slope_far),
        pick(curve_far, curve_near),
        pick(curve_near, curve_far),
        coupling,
    )
