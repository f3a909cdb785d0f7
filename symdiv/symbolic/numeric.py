"""Hand SymPy densities to the mpmath oracle."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from statistics import NormalDist

import sympy as sp
from mpmath import mp, mpf
from sympy.core.relational import Relational

from symdiv import reference
from symdiv.reference.divergences import precision
from symdiv.symbolic.pair import Pair, break_points

# A break point such as expit(700) needs hundreds of digits to be told from the end of the range.
_POINT_DIGITS = 700


def _remembered(function: Callable[[mpf], mpf]) -> Callable[[mpf], mpf]:
    cached = lru_cache(maxsize=8192)(lambda x, _precision: function(x))
    return lambda x: cached(x, mp.prec)


def _erfinv(x: mpf) -> mpf:
    """Invert erf by Newton's method on log erfc, which unlike mpmath's is quick near ±1."""
    tail = 1 - abs(x)
    if not 0 < tail < 0.75:
        return mp.erfinv(x)
    # Below the range of a float, the leading term of the asymptotic expansion is close enough.
    z = (
        mpf(-NormalDist().inv_cdf(float(tail) / 2) / 2**0.5)
        if tail > 1e-300
        else mp.sqrt(-mp.log(tail))
    )
    step, bits = z, 40
    while bits < mp.prec or 2 * mp.mag(step) > -mp.prec:
        bits = min(2 * bits, mp.prec)
        with mp.workprec(bits + 20):
            value = mp.erfc(z)
            step = mp.log(value / tail) * value * mp.exp(z * z) * mp.sqrt(mp.pi) / 2
            z += step
    return mp.sign(x) * z


# Costly functions that a quadrature calls with the same arguments again and again.
_REPEATED = {"gamma": _remembered(mp.gamma), "erfinv": _remembered(_erfinv)}


@lru_cache(maxsize=256)
def _function(expression: sp.Expr, symbols: tuple[sp.Symbol, ...]) -> Callable[..., mpf]:
    # Common subexpressions would be evaluated outside the branch that guards them.
    shared = not expression.has(sp.Piecewise)
    # A parameter may be named gamma, and lambdify would let it hide the function.
    names = {symbol: sp.Dummy(real=True) for symbol in symbols}
    modules = [_REPEATED, "mpmath"]
    return sp.lambdify([*names.values()], expression.xreplace(names), modules, cse=shared)


def branch_at(expression: sp.Expr, point: Mapping[sp.Symbol, sp.Expr]) -> sp.Expr:
    """Decide the conditions exactly, as rounding would miss a special value such as q = a / 3."""
    return expression.xreplace({r: r.xreplace(point) for r in expression.atoms(Relational)})


def callable_at(
    expression: sp.Expr, variables: Sequence[sp.Symbol], point: Mapping[sp.Symbol, sp.Expr]
) -> Callable[..., mpf]:
    """Return `expression` as an mpmath function of `variables`, with the parameters at `point`."""
    function = _function(expression, (*point, *variables))
    with precision(_POINT_DIGITS):
        values = [mp.convert(value.evalf(_POINT_DIGITS)) for value in point.values()]
    return lambda *x: function(*values, *x)


class Oracle:
    """Quadrature of one pair of densities, at any values of its parameters.

    `landmarks` are further points at which to divide the range, such as the centres of the two
    densities, so that nodes cluster there.
    """

    def __init__(self, pair: Pair, landmarks: Sequence[sp.Expr] = ()) -> None:
        self.pair = pair
        self.breaks = break_points([pair.first, pair.second], pair.variables)
        self.breaks[-1] += landmarks

    def divergence(
        self, point: Mapping[sp.Symbol, sp.Expr], order: sp.Expr, reverse: bool, dps: int
    ) -> reference.Estimate:
        """Return K_order(first : second) at `point`, or K_order(second : first) if `reverse`."""
        pair = self.pair.swapped() if reverse else self.pair
        first, second = (callable_at(f, pair.variables, point) for f in (pair.first, pair.second))
        with precision(_POINT_DIGITS):
            q = mp.convert(order.evalf(_POINT_DIGITS))
            outer = self.points(0, point)()
        if len(pair.limits) == 1:
            return reference.divergence(first, second, outer, q, dps)
        return reference.joint_divergence(first, second, outer, self.points(1, point), q, dps)

    def points(self, axis: int, point: Mapping[sp.Symbol, sp.Expr]) -> Callable[..., list[mpf]]:
        """Return the ends and break points of one variable, as a function of the outer ones."""
        lower, upper = (mp.convert(float(end)) for end in self.pair.limits[axis][1:])
        roots = [callable_at(b, self.pair.variables[:axis], point) for b in self.breaks[axis]]

        def evaluate(*outer: mpf) -> list[mpf]:
            found = [lower, upper]
            for root in roots:
                try:
                    value = mp.convert(root(*outer))
                except ZeroDivisionError:
                    continue  # This break point is at infinity.
                if not value.imag and lower < value.real < upper:
                    found.append(value.real)
            return found

        return evaluate
