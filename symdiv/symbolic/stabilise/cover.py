"""Choose, among equivalent forms, the cheapest that are accurate across the whole range of θ."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from itertools import pairwise
from operator import and_

import numpy as np
from numpy.typing import NDArray

from symdiv.symbolic.stabilise.interpreter import Array, evaluate
from symdiv.symbolic.stabilise.limits import reach_infinity
from symdiv.symbolic.stabilise.program import (
    MAGNITUDE,
    ONE,
    ORDER,
    THETA,
    Node,
    NotStabilisedError,
    Piece,
    node,
    walk,
)
from symdiv.symbolic.stabilise.rounding import Analysis

#: Where one form may hand over to the next, as values of scale |θ|.
BREAKS = (0, 0.125, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75, 2, 3, 4, 7.25, 32, 512, 1e100, math.inf)

_SAMPLES = np.unique(
    [
        *(1e-150, 1e-50, 1e-16, 1e-8, 1e-4, *BREAKS[1:-1], *2.0 ** np.arange(-8, 10, 0.25)),
        *(700, 709, 710, 745, 1500, 1e4, 1e8, 1e16, 1e50, 1e150, 1.5e154, 1e160, 1e300),
    ]
)
_NUDGE = 1e-4  # the relative step from which the condition number is estimated
_UNDERFLOW = 1e-306

# Rough instruction counts. Any other operation counts as one.
_COSTS = {
    "exp": 22,
    "expm1": 24,
    "log": 34,
    "log1p": 36,
    "div": 8,
    "atan": 200,
    "neg": 0,
    "lookup": 0,
}


@dataclass(frozen=True)
class Form:
    """One way to compute a function, for θ of the given signs and scale |θ| up to `reach`."""

    value: Node
    signs: tuple[int, ...]
    reason: str
    omitted: Node | None = None  #: the leading terms that an approximation leaves out
    reach: float = math.inf


@dataclass(frozen=True)
class Domain:
    """Where the forms must be accurate, and how accurate."""

    signs: tuple[int, ...]
    tolerance: float
    #: Whether the exact value at (θ, order) is too large for a double.
    overflows: Callable[[float, float], bool]
    conditioned: bool = False  #: whether the tolerance grows with the condition number
    orders: tuple[float, ...] = (1.0,)
    scale: Node = ONE
    edge: tuple[int, Node] | None = None  #: a sign of θ, and the |θ| past which nothing is needed


def cover(forms: Sequence[Form], domain: Domain) -> list[Piece]:
    """Return pieces that cover `domain` at the least expected cost: a shortest path over BREAKS."""
    accurate = {sign: _accuracy(forms, domain, sign) for sign in domain.signs}
    costs = np.array([_cost(form.value) for form in forms], dtype=float)

    def cheapest(signs: Sequence[int], low: float, high: float) -> tuple[float, Form]:
        rows = (low <= _SAMPLES) & (high >= _SAMPLES)
        usable = np.all([accurate[sign][:, rows].all(axis=1) for sign in signs], axis=0)
        offers = np.where(usable, costs, np.inf)
        return _expected(offers.min(), low, high), forms[int(offers.argmin())]

    def is_gap(low: float, high: float) -> bool:
        return any(cheapest([sign], low, high)[0] == math.inf for sign in domain.signs)

    @cache
    def best_from(start: int) -> tuple[float, list[Piece]]:
        low = BREAKS[start]
        if low == math.inf:
            return 0, []
        options = []
        for stop in range(len(BREAKS) - 1, start, -1):
            high = BREAKS[stop]
            for groups in ([domain.signs], [(sign,) for sign in domain.signs]):
                total, pieces = best_from(stop)
                for signs in groups:
                    cost, form = cheapest(signs, low, high)
                    mask = _mask(domain.scale, low, high, signs[0] if len(groups) > 1 else 0)
                    value = form.value
                    if high == math.inf and cost < math.inf:
                        even = len(domain.signs) == 1
                        value = reach_infinity(value, signs, even, domain.orders[-1])
                    total, pieces = total + cost, [Piece(mask, value, form.reason), *pieces]
                options.append((round(total, 6), pieces))
        return min(options, key=lambda option: option[0])

    total, pieces = best_from(0)
    if total == math.inf:
        gaps = [span for span in pairwise(BREAKS) if is_gap(*span)]
        raise NotStabilisedError(f"no form is accurate for |θ| in {gaps} at orders {domain.orders}")
    return pieces


def on_side(sign: int) -> Node:
    """Return the mask of the lanes where θ has the given sign."""
    return node("le", 0, THETA) if sign > 0 else node("lt", THETA, 0)


def _mask(scale: Node, low: float, high: float, sign: int) -> Node | None:
    x = scale * MAGNITUDE
    tests = [node("le", low, x)] if low else []
    tests += [node("lt", x, high)] if high < math.inf else []
    tests += [on_side(sign)] if sign else []
    return reduce(and_, tests) if tests else None


def _cost(value: Node) -> int:
    steps = [step for step in walk([value]) if not step.uniform]
    shared = sum(step.op == "exp" and node("expm1", *step.args) in steps for step in steps)
    return sum(_COSTS.get(step.op, 1) for step in steps) - shared * (_COSTS["exp"] - 2)


def _expected(cost: float, low: float, high: float) -> float:
    """Weigh a piece's cost by the chance that one of 32 lanes needs it, if |θ| is about 2."""
    if cost == math.inf:
        return cost
    chance = 1 - (1 - math.exp(-low / 2) + math.exp(-high / 2)) ** 32
    return 4 + max(chance, 0.01) * cost


def _accuracy(forms: Sequence[Form], domain: Domain, sign: int) -> NDArray[np.bool_]:
    """Return whether each form is accurate at each sample of scale |θ|, for all sampled orders."""
    orders = np.array(domain.orders)
    scaled = _SAMPLES[:, None]
    size = scaled / evaluate(domain.scale, {ORDER: orders}) * np.ones_like(orders)
    size[-1] = _SAMPLES[-1]
    theta = sign * np.stack([size, size * (1 - _NUDGE)])
    analysis = Analysis({THETA: theta, ORDER: orders})

    values, errors = np.full((2, len(forms), *theta.shape), np.nan)
    with np.errstate(all="ignore"):
        for k, form in enumerate(forms):
            if sign in form.signs:
                values[k], error = analysis(form.value)
                omitted = 0 if form.omitted is None else 2 * abs(analysis(form.omitted).value)
                errors[k] = np.where(scaled <= form.reach, error + omitted, np.inf)
        errors = np.maximum(errors - _UNDERFLOW, 0) / np.maximum(abs(values), _UNDERFLOW)
        errors[~np.isfinite(values + errors)] = np.inf
        condition = _condition(values, errors) if domain.conditioned else 1
    accurate = errors[:, 0] <= domain.tolerance * condition

    needless = np.zeros_like(size, dtype=bool)
    if domain.edge is not None and domain.edge[0] == sign:
        needless = size >= analysis(domain.edge[1]).value
    for row, column in np.argwhere(~accurate.any(axis=0) & ~needless):
        if domain.overflows(theta[0, row, column], orders[column]):
            accurate[:, row, column] = values[:, 0, row, column] == np.inf
    return np.asarray((accurate | needless).all(axis=2))


def _condition(values: Array, errors: Array) -> Array:
    """Estimate the condition number in θ, at least 1, from the best form at each point."""
    here, nudged = np.take_along_axis(values, errors.argmin(axis=0)[None], axis=0)[0]
    reliable = errors.min(axis=0).max(axis=0) < _NUDGE / 100
    return np.fmax(1, np.where(reliable & (here != 0), abs(1 - nudged / here) / _NUDGE, 1))
