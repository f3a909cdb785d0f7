"""The edge of the range of θ in which a Rényi divergence is finite."""

from collections.abc import Sequence
from dataclasses import dataclass

import sympy
from sympy import Expr, Symbol, exp
from sympy.codegen.cfunctions import log1p
from sympy.core.relational import Relational

from symdiv.symbolic.stabilise.cover import on_side
from symdiv.symbolic.stabilise.exponential_sums import as_ratio
from symdiv.symbolic.stabilise.halves import Half, is_zero, t
from symdiv.symbolic.stabilise.lowering import Lowering, q
from symdiv.symbolic.stabilise.program import (
    INFINITY,
    MAGNITUDE,
    ORDER,
    THETA,
    Node,
    NotStabilisedError,
    Piece,
    node,
)

# How close to the edge, relatively, double precision stops being trusted.
_MARGIN = 2.0**-24


@dataclass(frozen=True)
class Edge:
    """The pole of M at t = `position`, on the side where θ has the given `sign`."""

    sign: int
    position: Expr
    moment: Expr  #: M on that side, as a function of t = |θ|

    @property
    def inner(self) -> Node:
        """The |θ| up to which ordinary forms serve."""
        return Lowering({})(self.position) * (1 - _MARGIN)

    def pieces(self) -> tuple[Piece, Piece]:
        """Return the pieces for next to the edge and beyond it."""
        lower = Lowering({t: MAGNITUDE})
        above, below = as_ratio(self.moment)
        # The pole's factor is written as an offset from its value at t = 0.
        first, second = above.exponents[0], min(below.exponents, key=lambda e: e.subs({q: 2, t: 1}))
        top, bottom = above.divided_by_exp(first), below.divided_by_exp(second)
        offset = min(bottom.forms(), key=lambda form: form.count(exp))
        signed = offset.xreplace({t: self.sign * t})  # as a function of θ itself
        ratio = lower(top.plain()) / node("extended", THETA, ORDER, data=signed)
        value = lower(sympy.factor((first - second) / (q - 1))) + node("log", ratio) / lower(q - 1)

        outer = lower(self.position) * (1 + _MARGIN)
        side = on_side(self.sign)
        return (
            Piece(
                side & node("le", self.inner, MAGNITUDE) & node("lt", MAGNITUDE, outer),
                node("select", node("lt", 0, ratio), value, INFINITY),
                "extended precision: one rounding could cross the pole",
            ),
            Piece(side & node("le", outer, MAGNITUDE), INFINITY, "the integral diverges"),
        )


def find_edge(moment: Expr, theta: Symbol, halves: Sequence[Half], order: Expr) -> Edge | None:
    """Find where a condition on both θ and the order stops holding, for orders near `order`."""
    edges = []
    growth = sympy.Dummy(positive=True)  # exp(t)
    for test in sympy.ordered(moment.atoms(Relational)):
        if not (test.has(theta) and test.has(q)):
            continue
        for half in halves:
            for sign in half.signs:
                boundary = (test.lhs - test.rhs).subs(theta, sign * sympy.log(growth))
                for root in sympy.solve(boundary, growth, check=False):
                    if root.subs(q, order).is_real and root.subs(q, order) > 1:
                        form = half.expr.xreplace({t: half.facing(sign) * t})
                        pole = as_ratio(form)[1].plain().subs(t, sympy.log(root))
                        if not is_zero(pole) or sum(len(half.signs) for half in halves) == 1:
                            raise NotStabilisedError("the finite range does not end at one pole")
                        edges.append(Edge(sign, log1p(sympy.factor(root - 1)), form))
    if len(set(edges)) > 1:
        raise NotStabilisedError("the finite range has several edges")
    return edges[0] if edges else None
