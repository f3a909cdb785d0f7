"""Split a closed form at θ = 0, where it may have a kink, and share the work if it is even."""

from dataclasses import dataclass

import sympy
from sympy import Expr, Rational, Symbol

from symdiv.symbolic.integration.substitutions import with_exponentials
from symdiv.symbolic.numeric import branch_at
from symdiv.symbolic.stabilise.lowering import Lowering, q
from symdiv.symbolic.stabilise.program import MAGNITUDE, THETA, Node

#: The size of the parameter, |θ|.
t = Symbol("t", positive=True)

#: A t at which terms that grow at different rates are far apart, and one next to the origin.
LARGE, SMALL = sympy.Integer(97), Rational(1, 997)


@dataclass(frozen=True)
class Half:
    """A closed form in `t`, and the signs of θ at which it holds when `t` is `variable`."""

    expr: Expr
    variable: Node
    signs: tuple[int, ...]

    def lowering(self) -> Lowering:
        """Return the lowering for expressions derived from this one."""
        return Lowering({t: self.variable})

    def facing(self, sign: int) -> int:
        """Return the sign of `variable` where θ has the given sign."""
        return sign if self.variable is THETA else 1


def split(expr: Expr, theta: Symbol, order: Expr = sympy.S.One) -> tuple[Half, ...]:
    """Return the halves of the branch of `expr` that holds at `order` for small θ.

    An even form has a single half for positive θ alone. A smooth one has a single half for both
    signs, so that one formula can serve a vector of mixed signs.
    """
    plus, minus = (_branch(expr.subs(theta, sign * t), order) for sign in (1, -1))
    if is_zero(plus - minus):
        return (Half(plus, MAGNITUDE, (1,)),)
    if is_zero(plus.xreplace({t: -t}) - minus):
        return (Half(plus, THETA, (1, -1)),)
    return Half(plus, MAGNITUDE, (1,)), Half(minus, MAGNITUDE, (-1,))


def _branch(expr: Expr, order: Expr) -> Expr:
    return with_exponentials(branch_at(expr, {q: order, t: SMALL / (1 + order)}))


def is_zero(expr: Expr) -> bool:
    """Return whether `expr`, a function of `t` and the order, is identically zero."""
    if abs(expr.evalf(30, subs={q: Rational(3, 7), t: Rational(2, 11)}, chop=1e-25)) > 0:
        return False
    return bool(sympy.factor(sympy.expand(expr)) == 0 or sympy.simplify(expr) == 0)
