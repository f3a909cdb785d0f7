"""Map a link's one parameter to a real θ that is zero for no effect, as the stabiliser needs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import sympy
from sympy import Expr, Interval, Symbol, exp, log
from sympy.codegen.cfunctions import expm1

from symdiv.symbolic.stabilise.lowering import Lowering, q
from symdiv.symbolic.stabilise.program import (
    MAGNITUDE,
    ONE,
    THETA,
    Node,
    Piece,
    node,
    substitute,
    walk,
)

theta = Symbol("theta", real=True)
_own = Symbol("a", positive=True)


@dataclass(frozen=True)
class Chart:
    """The parameter as a function of θ. If `odds` is not None, it is exp(θ) in the parameter."""

    domain: Interval
    parameter: Expr
    odds: Expr | None

    def adapt(self, pieces: tuple[Piece, ...]) -> tuple[Piece, ...]:
        """Rewrite pieces in θ so that they take the parameter, and give NaN outside its domain."""
        if self.odds is None and self.domain == sympy.S.Reals:
            return pieces
        known = self._known_nodes()
        for step in walk(piece.value for piece in pieces):
            if step.op == "extended":
                known[step] = self._extended(step)
        pieces = tuple(
            replace(p, mask=p.mask and substitute(p.mask, known), value=substitute(p.value, known))
            for p in pieces
        )
        ends = [(THETA, self.domain.inf), (self.domain.sup, THETA)]
        outside = (node("lt", *pair) for pair in ends if not any(map(_is_infinite, pair)))
        return (*pieces, *(Piece(mask, ONE * math.nan, "outside the domain") for mask in outside))

    def _known_nodes(self) -> dict[Node, Node]:
        """Return θ, and the exponentials of θ that follow from the parameter with less error."""
        if self.odds is None:
            return {}
        lower = Lowering({_own: THETA})
        above, below = map(lower, sympy.fraction(self.odds))
        excess = lower(sympy.numer(self.odds) - sympy.denom(self.odds))
        if self.odds == _own:
            effect = node("log", THETA)
        else:
            negative = node("lt", excess, 0)
            size = node("log1p", node("abs", excess) / node("select", negative, above, below))
            effect = node("select", negative, -size, size)
        return {
            THETA: effect,
            node("exp", THETA): above / below,
            node("exp", -THETA): below / above,
            node("exp", -MAGNITUDE): node("min", above, below) / node("max", above, below),
            node("expm1", THETA): excess / below,
            node("expm1", -THETA): -excess / above,
        }

    def _extended(self, step: Node) -> Node:
        """Evaluate a pole's factor from the parameter itself, since θ has been rounded."""
        if self.odds is None:
            return step
        (x,) = step.data.free_symbols - {q}
        exact = step.data.replace(expm1, lambda y: exp(y) - 1).subs(x, log(self.odds))
        above, below = sympy.fraction(sympy.together(exact))
        return node("extended", *step.args, data=above) / Lowering({_own: THETA})(below)


def _is_infinite(end: object) -> bool:
    return bool(getattr(end, "is_infinite", False))


def charts(domain: Interval) -> Iterator[Chart]:
    """Yield the usual charts of an interval: θ is the parameter, its log, or its log odds."""
    low, high = domain.inf, domain.sup
    if low <= 0 <= high:
        yield Chart(domain, theta, None)
    if low.is_finite and high.is_finite:
        yield Chart(
            domain, (low + high * exp(theta)) / (1 + exp(theta)), (_own - low) / (high - _own)
        )
    elif low.is_finite:
        yield Chart(domain, low + exp(theta), _own - low)
