"""The Taylor series of a Rényi divergence in θ, with coefficients that depend on the order."""

from collections.abc import Iterator
from math import factorial

import sympy
from sympy import QQ, Expr
from sympy.polys.rings import PolyElement, ring

from symdiv.symbolic.stabilise.cover import Form
from symdiv.symbolic.stabilise.exponential_sums import ExponentialSum
from symdiv.symbolic.stabilise.halves import Half, t
from symdiv.symbolic.stabilise.lowering import q
from symdiv.symbolic.stabilise.program import (
    ONE,
    ORDER,
    Node,
    NotStabilisedError,
    constant,
    node,
    polynomial,
)

_TERMS = 48
_RING, _Q = ring([q], QQ)


@sympy.cacheit
def _log_series(total: ExponentialSum) -> list[PolyElement]:
    """Return the series of the log of `total` over its leading term."""
    series = [_RING.zero] * (_TERMS + 8)
    for exponent, coefficient in total.terms:
        rate = _RING(sympy.expand(exponent / t))
        for (power,), factor in sympy.Poly(coefficient, t).terms():
            term = _RING(factor)
            for k in range(len(series) - power):
                series[power + k] += term / factorial(k)
                term *= rate
    leading = next(k for k, term in enumerate(series) if term)
    f = [term.exquo(series[leading]) for term in series[leading:]]
    # Compare coefficients in f (log f)' = f'.
    logs = [_RING.zero]
    for k in range(1, _TERMS + 2):
        logs.append(f[k] - sum((j * logs[j] * f[k - j] for j in range(1, k)), _RING.zero) / k)
    return logs


def series_forms(
    half: Half, above: ExponentialSum, below: ExponentialSum, order: Expr, scale: Node
) -> Iterator[Form]:
    """Yield truncations of the series of log(`above` / `below`) / (`order` - 1).

    The log vanishes at orders 0 and 1 and to second order in t, so these factors are divided out
    exactly. The series is in `scale` times t, which keeps its radius from shrinking with the order.
    """
    try:
        pairs = list(zip(_log_series(above), _log_series(below), strict=True))[2:]
        exact = [(a - b).exquo(_RING(order * (order - 1))) for a, b in pairs]
    except (ValueError, sympy.BasePolynomialError) as error:
        raise NotStabilisedError("the series' coefficients are not polynomials") from error

    x = scale * half.variable
    factor = (ORDER if order is q else constant(order)) * half.variable * half.variable
    coefficients = [_coefficient(c, k, scale) for k, c in enumerate(exact)]
    if not any(exact[1::2]):
        coefficients, x = coefficients[::2], x * x
    power = x * x
    for length in range(2, len(coefficients) - 3):
        omitted = polynomial(coefficients[length : length + 4], x) * power
        value = factor * polynomial(coefficients[:length], x)
        yield Form(value, half.signs, "Taylor series: the closed form cancels", factor * omitted)
        power *= x


def _coefficient(exact: PolyElement, k: int, scale: Node) -> Node:
    """Evaluate `exact` / `scale`^k as a polynomial in a variable no larger than 1."""
    if scale is ONE:
        values, x = exact.compose(_Q, _Q + QQ(1, 2)).to_dense()[::-1], ORDER - 0.5
    elif exact.degree() <= k:
        values, x = [0] * (k + 1 - len(exact.to_dense())) + exact.to_dense(), ONE / ORDER
    else:
        raise NotStabilisedError("the series' coefficients grow too fast with the order")
    table = tuple(map(float, values)) or (0.0,)
    return constant(table[0]) if len(table) == 1 else node("horner", x, data=table)
