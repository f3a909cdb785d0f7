"""Functions that keep a log-likelihood and its derivatives accurate where textbook forms are not.

SymPy applies the chain rule to them like any others. Only their own derivatives get special forms.
"""

from functools import cache

import sympy
from sympy import Expr, Function, Piecewise, Rational, S, Symbol, log
from sympy.codegen.cfunctions import expm1, log1p

from symdiv.symbolic.stabilise.lowering import Lowering
from symdiv.symbolic.stabilise.program import ONE, Node, node
from symdiv.symbolic.stabilise.tails import UpperTail

x, y = sympy.symbols("x y", positive=True)

_SERIES_BELOW, _SERIES_TERMS = Rational(1, 16), 17
# From this argument on, so many terms of Stirling's series are exact in double precision.
_STIRLING_FROM, _STIRLING_TERMS = 10, 7


class Smooth(Function):
    """``Smooth(order, x, y)`` is a derivative in `x` of the class's `definition`."""

    definition: Expr

    def fdiff(self, argindex: int = 2) -> Expr:
        """Differentiate in `x`."""
        assert argindex == 2
        return self.func(self.args[0] + 1, *self.args[1:])

    @classmethod
    def form(cls, order: int) -> Expr:
        """Return a derivative in the form that a kernel evaluates."""
        return cls.definition.diff(x, order)


class _Polynomial(Smooth):
    @classmethod
    def form(cls, order: int) -> Expr:
        return sympy.horner(cls.definition.diff(x, order), x)


class _Removable(Smooth):
    """A function whose definition is 0/0 at zero, and so cancels nearby."""

    series: Expr

    @classmethod
    def form(cls, order: int) -> Expr:
        series = sympy.horner(cls.series.diff(x, order), x)
        return Piecewise((series, x < _SERIES_BELOW), (super().form(order), True))


class Log1pRatio(_Removable):
    """log(1 + x) / x, for x >= 0."""

    definition = log1p(x) / x
    series = sympy.Add(*((-x) ** k / (k + 1) for k in range(_SERIES_TERMS)))


class LogDecayRatio(_Removable):
    """log((1 - exp(-x)) / x), for x >= 0."""

    definition = log(-expm1(-x)) - log(x)
    series = -x / 2 + sympy.Add(
        *(sympy.bernoulli(k) * x**k / (k * sympy.factorial(k)) for k in range(2, 12, 2))
    )


class _Stirling(_Polynomial):
    """What Stirling's formula leaves out of log Γ(1/x)."""

    definition = sympy.Add(
        *(
            sympy.bernoulli(k) * x ** (k - 1) / (k * (k - 1))
            for k in range(2, 2 * _STIRLING_TERMS + 1, 2)
        )
    )


class _Steps(_Polynomial):
    definition = sympy.expand(sympy.prod(1 + k * x for k in range(_STIRLING_FROM)))


def _log_rising() -> Expr:
    """Step both gamma functions up by their recurrence, and subtract Stirling's series termwise."""
    m = _STIRLING_FROM
    start, end = x / (1 + m * x), x / (1 + (y + m) * x)
    series = (y - S.Half) * log1p(y * start) + y * (Log1pRatio(0, y * start) - 1)
    steps = (
        log(_Steps(0, x)) - log(_Steps(0, x / (1 + y * x))) + y * log1p(m * x) - m * log1p(y * x)
    )
    return series + _Stirling(0, end) - _Stirling(0, start) + steps


class LogRising(Smooth):
    """log Γ(y + 1/x) - log Γ(1/x) + y log x: for whole y, the sum of log(1 + k x) over k < y."""

    definition = Piecewise((0, sympy.Eq(y * (y - 1), 0, evaluate=False)), (_log_rising(), True))


class LogNormalCdf(Smooth):
    """log Φ(x), up to its second derivative."""


class LogAddExp(Function):
    """log(exp(a) + exp(b))."""

    def fdiff(self, argindex: int = 1) -> Expr:
        """Differentiate in either argument."""
        return _Share(*(self.args if argindex == 1 else self.args[::-1]))


class _Share(Function):
    """exp(a) / (exp(a) + exp(b))."""

    def fdiff(self, argindex: int = 1) -> Expr:
        return (1 if argindex == 1 else -1) * self * _Share(*self.args[::-1])


@cache
def _normal_tail() -> UpperTail:
    z = Symbol("z", real=True)
    return UpperTail(sympy.exp(-(z**2) / 2) / sympy.sqrt(2 * sympy.pi), z)


class SmoothLowering(Lowering):
    """Lower the functions above, and divide by each denominator only once."""

    def _lower(self, expr: Expr) -> Node:
        if isinstance(expr, LogAddExp | _Share):
            a, b = map(self, sympy.ordered(expr.args))
            lesser = node("exp", -node("abs", a - b))
            if isinstance(expr, LogAddExp):
                return node("max", a, b) + node("log1p", lesser)
            return node("select", node("lt", *map(self, expr.args)), lesser, 1) * (
                ONE / (lesser + 1)
            )
        if isinstance(expr, LogNormalCdf):
            tail = _normal_tail().at(-self(expr.args[1]))
            return (tail.log_mass, tail.hazard, -tail.hazard_slope)[expr.args[0]]
        if isinstance(expr, Smooth):
            order, *arguments = expr.args
            inner = SmoothLowering(dict(zip((x, y), map(self, arguments), strict=False)))
            return inner(expr.form(int(order)))
        return super()._lower(expr)

    def _product(self, expr: Expr) -> Node:
        value = ONE
        for factor in sympy.ordered(sympy.Mul.make_args(expr)):
            base, power = factor.args if factor.is_Pow and factor.exp.is_Integer else (factor, 1)
            for _ in range(abs(power)):
                value *= self(base) if power > 0 else ONE / self(base)
        return value
