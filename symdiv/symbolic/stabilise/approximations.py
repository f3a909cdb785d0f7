"""Polynomial forms of a function that vanishes at zero, where its closed form cancels."""

from collections.abc import Callable, Iterator
from itertools import zip_longest

import mpmath
import sympy
from mpmath import mpf

from symdiv.symbolic.stabilise.chebyshev import fit_polynomial
from symdiv.symbolic.stabilise.cover import BREAKS, Form
from symdiv.symbolic.stabilise.halves import Half, is_zero, t
from symdiv.symbolic.stabilise.program import THETA, Node, NotStabilisedError, node, polynomial
from symdiv.symbolic.stabilise.rounding import UNIT

_TOLERANCE = UNIT / 2
_ENTRIES = 16  # in a table that v_lookup reads
_TABLE_REACH = 7.25


def _factor(half: Half) -> tuple[Node, Callable[[mpf], mpf]]:
    """Split the function into its leading power and a quotient that does not vanish."""
    exact = sympy.lambdify(t, half.expr, "mpmath")
    with mpmath.workdps(200):
        tiny = mpf(2) ** -64
        degree = int(mpmath.nint(mpmath.log(abs(exact(2 * tiny) / exact(tiny)), 2)))
    if degree < 1:
        raise NotStabilisedError("the function does not vanish at zero")
    return half.lowering()(t**degree), lambda x: exact(x) / x**degree


def polynomials(half: Half) -> Iterator[Form]:
    """Yield single polynomials for ever wider intervals around zero."""
    (power, quotient), x = _factor(half), half.variable
    even = is_zero(half.expr - half.expr.xreplace({t: -t}))
    for reach in (reach for reach in BREAKS[1:] if reach < _TABLE_REACH):
        if even:
            terms = fit_polynomial(lambda z: quotient(mpmath.sqrt(z)), 0, reach**2, _TOLERANCE)
        else:
            terms = fit_polynomial(quotient, -reach if x is THETA else 0, reach, _TOLERANCE)
        if terms is None:
            return
        value = polynomial(terms, x * x if even else x) * power
        yield Form(value, half.signs, "polynomial: the closed form cancels", reach=reach)


def tabulated(half: Half) -> Iterator[Form]:
    """Yield a short polynomial for each of 16 intervals, if such polynomials exist."""
    (power, quotient), x = _factor(half), half.variable
    width, first = (1.0, -_ENTRIES // 2) if x is THETA else (0.5, 0)
    rows = []
    for k in sorted(range(first, first + _ENTRIES), key=lambda k: k % _ENTRIES):
        centre = k * width
        terms = fit_polynomial(lambda r: quotient(centre + r), -width / 2, width / 2, _TOLERANCE)  # noqa: B023
        if terms is None:
            return
        rows.append(terms)
    index = node("index", x, data=width)
    coefficients = [
        node("lookup", index, data=column) for column in zip_longest(*rows, fillvalue=0.0)
    ]
    value = polynomial(coefficients, node("offset", x, data=width)) * power
    yield Form(value, half.signs, "a polynomial for each short interval", reach=_TABLE_REACH)
