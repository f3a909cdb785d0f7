"""What a closed form does where doubles run out."""

import math
import sys
from collections.abc import Callable, Sequence

import mpmath
import numpy as np
import sympy
from sympy import Expr

from symdiv.symbolic.stabilise.halves import Half, t
from symdiv.symbolic.stabilise.interpreter import evaluate
from symdiv.symbolic.stabilise.lowering import q
from symdiv.symbolic.stabilise.program import (
    INFINITY,
    MAGNITUDE,
    ORDER,
    THETA,
    Node,
    constant,
    node,
    substitute,
)


def overflow_test(
    halves: Sequence[Half], divergence: Callable[[Expr], Expr]
) -> Callable[[float, float], bool]:
    """Return a test of whether `divergence` of the halves exceeds every double at (θ, order)."""

    def overflows(theta: float, order: float) -> bool:
        sign = 1 if theta > 0 else -1
        half = next(half for half in halves if sign in half.signs)
        exact = sympy.lambdify((t, q), divergence(half.expr), "mpmath")
        with mpmath.workdps(400):
            value = exact(mpmath.mpf(half.facing(sign) * abs(theta)), mpmath.mpf(order))
            return bool(abs(value) > sys.float_info.max)

    return overflows


def reach_infinity(value: Node, signs: Sequence[int], even: bool, order: float) -> Node:
    """Give an infinite θ of these signs its limit, if `value` meets inf - inf or 0 inf there."""
    patched = value
    for sign in signs:
        probe = {THETA: sign * np.array([1e150, 1e300, np.inf]), ORDER: order}
        far, farther, limit = evaluate(value, probe) * np.ones(3)
        if math.isnan(limit):
            # This far out, an elementary function has either settled or grows for ever.
            settled = math.isfinite(far) and math.isclose(far, farther, rel_tol=1e-15)
            known = substitute(value, {THETA: constant(sign * 1e300)}) if settled else INFINITY
            mask = node("eq", MAGNITUDE if even else THETA, sign * math.inf)
            patched = node("select", mask, known, patched)
    return patched
