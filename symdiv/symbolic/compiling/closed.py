"""Stabilise the closed forms of a user's link, and accept a result only if it checks out."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import mpmath
import numpy as np
import sympy
from sympy import Expr, Interval, Symbol
from sympy.core.relational import Relational

from symdiv.reference.divergences import precision
from symdiv.symbolic.compiling.charts import Chart, charts, theta
from symdiv.symbolic.numeric import branch_at, callable_at
from symdiv.symbolic.stabilise.interpreter import Array, run_pieces
from symdiv.symbolic.stabilise.kl import stabilise_kl
from symdiv.symbolic.stabilise.lowering import q
from symdiv.symbolic.stabilise.program import KLProgram, OrderRange
from symdiv.symbolic.stabilise.renyi import stabilise_renyi

_CHECKED_EFFECTS = (1e-9, 1e-3, 0.1, 0.4, 0.9, 1.7, 3.1, 6.5, 11, 29)
_CHECKED_ORDERS = (0.1, 0.4, 0.5, 0.6, 0.9, 1.3, 2, 3.7, 20)


@dataclass(frozen=True)
class Programs:
    """One direction's divergences as functions of the link's own parameter, where there are any."""

    kl: KLProgram | None = None
    renyi: tuple[OrderRange, ...] | None = None

    def run(self, x: Array, order: float) -> Array:
        """Do with NumPy what the printed kernels do."""
        if order == 1 and self.kl:
            return run_pieces(self.kl.portable, x, order)
        span = next(
            span for span in self.renyi or () if order == span.high or span.low < order < span.high
        )
        return run_pieces(span.pieces, x, order)


def exact_value(expr: Expr, point: dict[Symbol, float]) -> float:
    """Evaluate a closed form at exactly these doubles, however much it cancels."""
    fractions = {symbol: sympy.Rational(value) for symbol, value in point.items()}
    function = callable_at(branch_at(expr, fractions), (), fractions)
    previous = None
    for digits in (40, 80, 320, 1280, 2560):
        with precision(digits), suppress(ZeroDivisionError):
            value = mpmath.mpmathify(function()).real
            if value == previous == mpmath.inf or (previous and abs(value / previous - 1) < 1e-18):
                return float(value)
            previous = value
    return 0.0 if previous == 0 else math.nan


def stabilise(parameter: Symbol, domain: Interval, kl: Expr, moment: Expr | None) -> Programs:
    """Return programs from the first chart in which the stabiliser's rules apply."""
    programs = Programs()
    for chart in charts(domain):
        # The rules cover a class of forms, and SymPy has many ways to object to the others.
        with suppress(Exception):
            found = stabilise_kl(_in_chart(kl, parameter, chart), theta)
            adapted = KLProgram(chart.adapt(found.portable), chart.adapt(found.tabulated))
            if not _agrees(Programs(adapted), kl, parameter, chart, [1]):
                continue
            programs = Programs(adapted)
            if moment is not None:
                ranges = stabilise_renyi(_in_chart(moment, parameter, chart), theta)
                spans = tuple(replace(r, pieces=chart.adapt(r.pieces)) for r in ranges)
                renyi = sympy.log(moment) / (q - 1)
                if _agrees(Programs(adapted, spans), renyi, parameter, chart, _CHECKED_ORDERS):
                    return Programs(adapted, spans)
    return programs


def _in_chart(expr: Expr, parameter: Symbol, chart: Chart) -> Expr:
    expr = expr.subs(parameter, chart.parameter)
    for test in expr.atoms(Relational):
        roots = sympy.solve(test.lhs - test.rhs, theta) if not test.has(q) else []
        if any(root != 0 for root in roots):
            raise ValueError(f"the form changes at θ = {roots}")
    if chart.odds is None:
        return expr
    expr = expr.replace(sympy.log, lambda x: sympy.expand_log(sympy.log(sympy.factor(x))))
    return expr.replace(lambda e: e.is_Pow, lambda e: sympy.factor(e.base) ** e.exp)


def _agrees(
    programs: Programs, expr: Expr, parameter: Symbol, chart: Chart, orders: Sequence[float]
) -> bool:
    points = [chart.parameter.subs(theta, s * size) for size in _CHECKED_EFFECTS for s in (1, -1)]
    x = np.array([float(point) for point in points if chart.domain.inf < point < chart.domain.sup])
    return all(
        np.allclose(
            programs.run(x, order),
            [exact_value(expr, {parameter: value, q: order}) for value in x],
            rtol=1e-12,
            atol=0,
        )
        for order in orders
    )
