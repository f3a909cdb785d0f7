"""Functions that keep their relative accuracy, for forms that the catalog states."""

from collections.abc import Callable
from functools import cache

import mpmath
import sympy
from sympy import Expr

from symdiv.symbolic.stabilise.chebyshev import fit_polynomial
from symdiv.symbolic.stabilise.lowering import Lowering, Primitive, q
from symdiv.symbolic.stabilise.program import ONE, ORDER, ZERO, Node, node, polynomial
from symdiv.symbolic.stabilise.rounding import UNIT


def _primitive(program: Callable[..., Node]) -> Callable[..., Expr]:
    """Turn a function of nodes into one of expressions."""

    def lower(self: Primitive, lowering: Lowering) -> Node:
        return program(*map(lowering, self.args))

    return type(program.__name__, (Primitive,), {"lower": lower, "__doc__": program.__doc__})


@cache
def _unit_fit(function: Callable[[mpmath.mpf], mpmath.mpf]) -> tuple[float, ...]:
    coefficients = fit_polynomial(function, 0, 1, UNIT)
    assert coefficients is not None
    return coefficients


def _log1p_decay(x: Node) -> Node:
    return node("log1p", node("exp", -node("abs", x)))


def _log_sinh_ratio(square: mpmath.mpf) -> mpmath.mpf:
    half = mpmath.sqrt(square) / 2
    return mpmath.log(mpmath.sinh(half) / half) / square


def _atan_ratio(square: mpmath.mpf) -> mpmath.mpf:
    return mpmath.atan(mpmath.sqrt(square)) / mpmath.sqrt(square)


@_primitive
def below(x: Node, limit: Node, then: Node, otherwise: Node) -> Node:
    """`then` where x < `limit`, else `otherwise`."""
    return node("select", node("lt", x, limit), then, otherwise)


@_primitive
def grouped(x: Node) -> Node:
    """x, in brackets that SymPy cannot open."""
    return x


@_primitive
def softplus(x: Node) -> Node:
    """log(1 + exp(x))."""
    return node("max", 0, x) + _log1p_decay(x)


@_primitive
def expit(x: Node) -> Node:
    """1 / (1 + exp(-x))."""
    decay = node("exp", -node("abs", x))
    return node("select", node("lt", x, 0), decay, ONE) / (ONE + decay)


@_primitive
def logaddexp(x: Node, y: Node) -> Node:
    """log(exp(x) + exp(y))."""
    return node("max", x, y) + _log1p_decay(x - y)


@_primitive
def log_exprel(x: Node) -> Node:
    """log((exp(x) - 1) / x)."""
    size = node("abs", x)
    near = x * 0.5 + x * x * polynomial(_unit_fit(_log_sinh_ratio), x * x)
    far = node("max", 0, x) + node("log", -node("expm1", -size) / size)
    return node("select", node("lt", size, 1), near, far)


@_primitive
def log1p_ratio(x: Node) -> Node:
    """log(1 + x) / x."""
    return node("select", node("lt", node("abs", x), UNIT), ONE, node("log1p", x) / x)


@_primitive
def atan_ratio(x: Node) -> Node:
    """atan(x) / x, for |x| ≤ 1."""
    return polynomial(_unit_fit(_atan_ratio), x * x)


@_primitive
def log_gamma_ratio(x: Node) -> Node:
    """log(Γ(x + 1/2) / (Γ(x) √x)): Stirling's series at x + 12, less the steps up to there."""
    excess, steps = ZERO, 12
    for k in range(steps):
        step = ONE * 0.25 / ((x + k) * (x + (k + 1)))
        excess = excess + step + excess * step
    orders = range(2, 18, 2)
    series = [float(sympy.bernoulli(n)) * (2 ** (1 - n) - 2) / (n * (n - 1)) for n in orders]
    inverse = ONE / (x + steps)
    return inverse * polynomial(series, inverse * inverse) - node("log1p", excess) * 0.5


@_primitive
def fitted(x: Node) -> Node:
    """The Chebyshev series that follows the shape in an interval kernel's last argument."""
    return node("fitted", x)


class extended(Primitive):
    """A polynomial in the order, one variable and its exponentials, in double-double."""

    def lower(self, lowering: Lowering) -> Node:
        """Return the node that evaluates this call."""
        (variable,) = self.free_symbols - {q} or {q}
        return node("extended", lowering(variable), ORDER, data=self.args[0])
