"""The survival likelihood of a user's link, if it is a location link."""

from contextlib import suppress

import mpmath
import numpy as np
import sympy
from sympy import Expr, Interval, Rational, S, Symbol

from symdiv.symbolic.compiling.charts import charts, theta
from symdiv.symbolic.stabilise.interpreter import evaluate
from symdiv.symbolic.stabilise.interval import LOWER, UPPER, interval_terms
from symdiv.symbolic.stabilise.program import Node

_CHECKED = ((-6.5, -5), (-2, -1.5), (-0.5, 1), (0.2, 0.3), (1, 2), (5, 6.5))


def as_location(
    G: Expr, u: Symbol, parameter: Symbol, domain: Interval
) -> tuple[Expr, Expr] | None:
    """Return a density in θ that gives this survival link, and the parameter as a function of θ.

    The link shifts a location exactly if its maps compose as their θ add. The survival function is
    then S(θ) = G(1/2) at θ, and the sign of θ is chosen so that it decreases.
    """
    other = sympy.Dummy(real=True)
    for chart in charts(domain):
        if chart.odds is None and domain != S.Reals:
            continue
        for own in (chart.parameter, chart.parameter.subs(theta, -theta)):
            survival = G.subs({parameter: own, u: S.Half})
            composed = G.subs(parameter, own).subs(u, survival.subs(theta, other))
            gap = composed - survival.subs(theta, theta + other)
            if (
                abs(gap.evalf(30, subs={theta: Rational(3, 7), other: Rational(5, 4)})) < 1e-25
                and survival.subs(theta, 1) < S.Half
                and sympy.simplify(sympy.expand_log(gap, force=True)) == 0
            ):
                density = sympy.simplify(-survival.diff(theta))
                return density.replace(_has_variable_exponent, _as_exponential), own
    return None


def _has_variable_exponent(expr: Expr) -> bool:
    return bool(expr.is_Pow and expr.exp.has(theta))


def _as_exponential(power: Expr) -> Expr:
    return sympy.exp(power.exp * sympy.log(power.base))


def checked_interval_terms(density: Expr, x: Symbol) -> tuple[Node, ...] | None:
    """Return the interval kernel's terms, if they can be derived and agree with quadrature."""
    # The rules cover a class of forms, and SymPy has many ways to object to the others.
    with suppress(Exception):
        terms = interval_terms(density, x)
        ends = dict(zip((LOWER, UPPER), np.transpose(_CHECKED), strict=True))
        got = np.array([evaluate(term, ends) for term in terms])
        g = sympy.lambdify(x, density, "mpmath")
        for (a, b), (log_mass, lower, upper, *_) in zip(_CHECKED, got.T, strict=True):
            at_lower, at_upper = g(mpmath.mpf(a)), g(mpmath.mpf(b))
            scale = at_lower + at_upper  # mpmath's tolerance is absolute
            mass = scale * mpmath.quad(lambda y: g(y) / scale, np.linspace(a, b, 31))  # noqa: B023
            expected = [mpmath.log(mass), -at_lower / mass, at_upper / mass]
            if not np.allclose([log_mass, lower, upper], np.array(expected, float), 1e-9, 1e-12):
                return None
        return terms if np.isfinite(got).all() else None
    return None
