"""Stabilise the closed form of a Kullback-Leibler divergence in one real parameter."""

from collections.abc import Iterator

import mpmath
import sympy
from sympy import Expr, Symbol

from symdiv.symbolic.stabilise import rules
from symdiv.symbolic.stabilise.chebyshev import fit_polynomial
from symdiv.symbolic.stabilise.cover import BREAKS, Domain, Form, cover
from symdiv.symbolic.stabilise.halves import LARGE, SMALL, Half, is_zero, split, t
from symdiv.symbolic.stabilise.limits import overflow_test
from symdiv.symbolic.stabilise.program import THETA, Piece, polynomial
from symdiv.symbolic.stabilise.rounding import UNIT

# The bound takes every rounding at its worst, and a unit is at most one ULP. Kernels that meet it
# measure under 4 ULP.
TOLERANCE = 7 * UNIT


def stabilise_kl(expr: Expr, theta: Symbol, tolerance: float = TOLERANCE) -> tuple[Piece, ...]:
    """Return pieces that evaluate `expr`, which vanishes at θ = 0, for every real θ."""
    halves = split(expr, theta)
    signs = tuple(sign for half in halves for sign in half.signs)
    forms = [form for half in halves for form in (*_closed_forms(half), *_polynomials(half))]
    domain = Domain(signs, tolerance, overflow_test(halves, lambda kl: kl))
    return tuple(cover(forms, domain))


def _closed_forms(half: Half) -> Iterator[Form]:
    lower = half.lowering()
    yield Form(lower(half.expr), half.signs, "closed form")
    for facing in map(half.facing, half.signs):
        for point in (LARGE, SMALL):
            rewritten = rules.partial_fractions(rules.log_space(half.expr, facing * point), facing)
            yield Form(lower(rewritten), half.signs, "closed form, its leading terms taken out")


def _polynomials(half: Half) -> Iterator[Form]:
    """Approximate the form over its leading power, on ever wider intervals around zero."""
    exact = sympy.lambdify(t, half.expr, "mpmath")
    with mpmath.workdps(200):
        tiny = mpmath.mpf(2) ** -64
        if not exact(tiny):
            return
        degree = int(mpmath.nint(mpmath.log(abs(exact(2 * tiny) / exact(tiny)), 2)))
    x = half.variable
    even = is_zero(half.expr - half.expr.xreplace({t: -t}))

    def quotient(point: mpmath.mpf) -> mpmath.mpf:
        point = mpmath.sqrt(point) if even else point
        return exact(point) / point**degree

    for reach in BREAKS[1:]:
        interval = (0, reach**2) if even else (-reach if x is THETA else 0, reach)
        coefficients = fit_polynomial(quotient, *interval, UNIT / 4) if reach < 10 else None
        if coefficients is None:
            return
        value = polynomial(coefficients, x * x if even else x) * half.lowering()(t**degree)
        yield Form(value, half.signs, "polynomial: the closed form cancels", reach=reach)
