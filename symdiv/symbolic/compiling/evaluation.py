"""Evaluate the divergences that have no kernel of their own."""

import ctypes
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import sympy

from symdiv.divergence.quadrature import Array, Segment, integrate
from symdiv.kernels import ORDER_RANGE, ufunc_at
from symdiv.symbolic.compiling.build import address
from symdiv.symbolic.compiling.closed import exact_value
from symdiv.symbolic.compiling.plan import Plan
from symdiv.symbolic.links import Link
from symdiv.symbolic.stabilise.lowering import q

_TOLERANCE = 1e-12


def make_segments(plan: Plan, library: ctypes.CDLL | None) -> list[Segment]:
    """Bind the plan's integrands to their kernels, or to NumPy where they have none."""
    functions: dict[Any, Any] = {None: None}
    for k, (expr, symbols) in enumerate(plan.maps()):
        if kernel := address(library, f"map{k}"):
            functions[expr] = ufunc_at(kernel, len(symbols), False, f"map{k}")
        else:
            functions[expr] = sympy.lambdify(symbols, expr, ["scipy", "numpy"], dummify=True)
    return [
        Segment(
            sympy.lambdify(plan.parameters, part.ends, "numpy", dummify=True),
            *(functions[expr] for expr in (part.log_first, part.log_second, part.ratio_slope)),
        )
        for part in plan.integrands
    ]


class Evaluator:
    """One direction's divergences, by the quickest of these that can vouch for its result.

    In turn: the stabilised closed form run with NumPy, double-precision quadrature, the closed
    form in mpmath, and mpmath quadrature.
    """

    def __init__(self, link: Link, plan: Plan, segments: list[Segment], reverse: bool) -> None:
        self._link, self._segments, self._reverse = link, segments, reverse
        self._parameters, self._direction = plan.parameters, plan.directions[reverse]

    def kl(self, *values: Any, out: Any = None) -> Any:
        """Behave as a Kullback-Leibler kernel's ufunc does."""
        return self.renyi(*values, 1.0, out=out)

    def renyi(self, *arguments: Any, out: Any = None) -> Any:
        """Behave as a Rényi kernel's ufunc does."""
        # Passing through ufuncs aligns labelled arrays, and gives the result their type.
        zero = reduce(np.add, (np.multiply(np.isnan(argument), 0.0) for argument in arguments))
        *values, orders = (np.ravel(np.asarray(np.add(zero, argument))) for argument in arguments)
        valid = (ORDER_RANGE[0] <= orders) & (orders <= ORDER_RANGE[1])
        for value, domain in zip(values, self._link.parameters.values(), strict=True):
            above: Callable[..., Any] = np.greater if domain.left_open else np.greater_equal
            below: Callable[..., Any] = np.less if domain.right_open else np.less_equal
            valid &= above(value, float(domain.inf)) & below(value, float(domain.sup))
        result, table = np.full(len(orders), np.nan), np.array(values, dtype=float)
        for order in np.unique(orders[valid]):
            rows = valid & (orders == order)
            result[rows] = self._at_order(table[:, rows], float(order))
        result = result.reshape(np.shape(zero))
        return np.add(zero, result) if out is None else np.add(zero, result, out=out)

    def _at_order(self, values: Array, order: float) -> Array:
        programs = self._direction.programs
        if programs.kl if order == 1 else programs.renyi:
            return programs.run(values[0], order)
        points, places = np.unique(values, axis=1, return_inverse=True)
        result = np.full(points.shape[1], np.nan)
        if self._segments:
            result = integrate(self._segments, points, order, self._reverse)
        for k in np.flatnonzero(np.isnan(result)):
            result[k] = self._in_mpmath(points[:, k].tolist(), order)
        return result[places.ravel()]

    def _in_mpmath(self, values: list[float], order: float) -> float:
        point = dict(zip(self._parameters, values, strict=True))
        kl, moment = self._direction.kl, self._direction.moment
        closed = kl if order == 1 else None if moment is None else sympy.log(moment) / (q - 1)
        if closed is not None and (value := exact_value(closed, point | {q: order})) >= 0:
            return value
        point = dict(zip(self._link.parameters, values, strict=True))
        estimate = self._link.quadrature(point, order, self._reverse, dps=15)
        if not estimate.error <= _TOLERANCE * estimate.value:
            raise ArithmeticError(f"quadrature reached only {estimate} at {point}, order {order}")
        return float(estimate)
