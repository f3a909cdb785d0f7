"""Stabilise a Rényi divergence, log M / (q - 1), whose M is a ratio of exponential sums."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise, product

import sympy
from sympy import Expr, Rational, S, Symbol
from sympy.core.relational import Relational

from symdiv.symbolic.stabilise.cover import Domain, Form, cover
from symdiv.symbolic.stabilise.edge import find_edge
from symdiv.symbolic.stabilise.exponential_sums import ExponentialSum, as_ratio
from symdiv.symbolic.stabilise.halves import Half, split, t
from symdiv.symbolic.stabilise.limits import overflow_test
from symdiv.symbolic.stabilise.lowering import q
from symdiv.symbolic.stabilise.program import ONE, ORDER, OrderRange, node
from symdiv.symbolic.stabilise.taylor import series_forms

# A bound on the relative error over the condition number, short of the promised 1e-14.
TOLERANCE = 8e-15

_GENERIC = Rational(3, 7)
_LARGE_ORDERS = (3, 5, 10, 100, 1e4, 1e8, 1e16, 1e30, 1e100)


def stabilise_renyi(moment: Expr, theta: Symbol) -> tuple[OrderRange, ...]:
    """Return the pieces for each range of orders, single orders first, leaving out order 1.

    `moment` is M, the integral of f^q g^(1-q), in the symbols `theta` and `lowering.q`. Between
    two critical orders, each side is written so as to stay accurate next to its own.
    """
    critical = _critical_orders(moment, theta)
    ranges = [_stabilise(moment, theta, order, order, None) for order in critical if order % 1]
    for low, high in pairwise(critical):
        middle = (low + high) / 2
        ranges.append(_stabilise(moment, theta, low, middle, low))
        ranges.append(_stabilise(moment, theta, middle, high, high))
    last = critical[-1]
    ranges.append(_stabilise(moment, theta, last, 2 * last, last))
    ranges.append(_stabilise(moment, theta, 2 * last, S.Infinity, None))
    return tuple(ranges)


def _critical_orders(moment: Expr, theta: Symbol) -> list[Expr]:
    """Find the orders at which M is 1, has a special branch, or two of its exponents meet."""
    zeros = [test.lhs - test.rhs for test in moment.atoms(Relational) if not test.has(theta)]
    for half in split(moment, theta, _GENERIC):
        for total in as_ratio(half.expr):
            zeros += [(a - b).subs(t, 1) for a, b in combinations(total.exponents, 2)]
    return sorted({S.Zero, S.One}.union(*(sympy.solve(zero, q) for zero in zeros)))


def _stabilise(
    moment: Expr, theta: Symbol, low: Expr, high: Expr, anchor: Expr | None
) -> OrderRange:
    order = low if low == high else q
    inside = low + (min(high, 2 * low + 1) - low) * _GENERIC
    halves = split(moment.subs(q, order), theta, inside)
    signs = tuple(sign for half in halves for sign in half.signs)
    scale = ORDER if low >= 1 and order is q else ONE

    forms: list[Form] = []
    for half in halves:
        above, below = as_ratio(half.expr)
        forms += _closed_forms(half, above, below, order, anchor)
        if all(sympy.degree(exponent, t) < 2 for exponent in above.exponents + below.exponents):
            forms += series_forms(half, above, below, order, scale)

    edge = find_edge(moment, theta, halves, inside)
    domain = Domain(
        signs,
        TOLERANCE,
        overflow_test(halves, lambda m: sympy.log(m) / (order - 1)),
        conditioned=True,
        orders=tuple(_sample_orders(float(low), float(high), anchor)),
        scale=scale,
        edge=(edge.sign, edge.inner) if edge else None,
    )
    pieces = cover(forms, domain)
    return OrderRange(float(low), float(high), (*pieces, *(edge.pieces() if edge else ())))


def _sample_orders(low: float, high: float, anchor: Expr | None) -> Sequence[float]:
    if anchor is None:
        return [low] if low == high else [low, *(low * factor / 2 for factor in _LARGE_ORDERS)]
    start, stop = (low, high) if float(anchor) == low else (high, low)
    closest = math.nextafter(start, stop) if start else 1e-100
    shares = (1e-12, 1e-8, 1e-4, 0.01, 0.1, 0.25, 0.5, 0.75, 1)
    return [closest, *(start + share * (stop - start) for share in shares)]


def _closed_forms(
    half: Half, above: ExponentialSum, below: ExponentialSum, order: Expr, anchor: Expr | None
) -> Iterator[Form]:
    """Take each exponential out of the logarithm in turn, and write the rest in every way."""
    lower = half.lowering()
    weight = lower(1 / (order - 1))
    for first, second in product(above.exponents, below.exponents):
        linear = lower(sympy.factor((first - second) / (order - 1)))
        top, bottom = above.divided_by_exp(first), below.divided_by_exp(second)
        if not (top - bottom).terms:
            yield Form(linear, half.signs, "closed form")
            continue
        tops, bottoms, excesses, shortfalls = (
            list(map(lower, total.forms(anchor)))
            for total in (top, bottom, top - bottom, bottom - top)
        )
        logs = [
            *(("log", 1, a / b) for a, b in product(tops, bottoms)),
            *(("log", -1, b / a) for a, b in product(tops, bottoms)),
            *(("log1p", 1, a / b) for a, b in product(excesses, bottoms)),
            *(("log1p", -1, a / b) for a, b in product(shortfalls, tops)),
        ]
        for function, sign, argument in logs:
            value = linear + weight * sign * node(function, argument)
            yield Form(value, half.signs, f"closed form, {_describe(first - second, function)}")


def _describe(exponent: Expr, function: str) -> str:
    exponent = sympy.factor(exponent)
    return f"with exp({exponent}) taken out of the {function}" if exponent else f"by {function}"
