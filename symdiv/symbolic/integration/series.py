"""Moments of a copula 1 + h(u) k(v), by the binomial series."""

import sympy as sp

from symdiv.symbolic.integration.products import NoRuleError, Value, factor
from symdiv.symbolic.pair import Pair


def binomial_series(part: Pair, order: sp.Expr) -> Value:
    """Sum binomial(s, 2n) E[h^2n] E[k^2n], where s is the power to which the copula is raised.

    The odd moments vanish, and the even ones are ratios of rising factorials, so the sum is
    hypergeometric.
    """
    if [limits[1:] for limits in part.limits] != [(0, 1), (0, 1)]:
        raise NoRuleError
    if 1 not in (part.first, part.second):
        raise NoRuleError
    density, power = (part.first, order) if part.second == 1 else (part.second, 1 - order)
    rest, lower, half = factor(density - 1), [], sp.S.Half
    for x in part.variables:
        rest, shape = rest.as_independent(x, as_Add=False)
        amplitude, parameter = _even_moments(shape, x)
        rest *= amplitude
        lower.append(parameter)
    series = sp.hyper([-power / 2, (1 - power) / 2, half], lower, rest**2)
    # Where the amplitude is 1 the density reaches 0, and the series converges only for some powers.
    margin = sum(lower) + power - 1
    if factor(rest**2 - 1) == 0:
        return Value(series, (margin,), ("the binomial series",))
    if not part.region.positive(1 - rest**2):
        raise NoRuleError
    return Value(series).by("the binomial series")


def _even_moments(shape: sp.Expr, x: sp.Symbol) -> tuple[sp.Expr, sp.Expr]:
    """Return A and b such that the 2n-th moment of `shape` on (0, 1) is A^2n (1/2)_n / (b)_n."""
    if shape.free_symbols == {x}:
        if shape.diff(x, 2) == 0 and shape.subs(x, sp.S.Half) == 0:
            return shape.subs(x, 1), sp.Rational(3, 2)
        if isinstance(shape, sp.sin | sp.cos):
            half_turns = shape.args[0] / (sp.pi * x)
            if half_turns.is_Integer and (half_turns.is_even or isinstance(shape, sp.cos)):
                return sp.S.One, sp.S.One
    raise NoRuleError
