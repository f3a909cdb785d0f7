"""First-order bounds on the rounding error of a program, at sample points."""

import math
import sys
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import NDArray

from symdiv.symbolic.stabilise.program import Node, NotStabilisedError, walk

Array = NDArray[np.float64]

#: The largest relative error of one correctly rounded operation.
UNIT = 2.0**-53
_SMALLEST, _LARGEST = 5e-324, sys.float_info.max

#: For each function in elementary.h: its value, the size of its derivative given the argument and
#: the value, and its own relative error in units.
FUNCTIONS: dict[str, tuple[Callable[..., Array], Callable[..., Array], float]] = {
    "exp": (np.exp, lambda x, y: y, 2),
    "expm1": (np.expm1, lambda x, y: np.exp(x), 4),
    "log": (np.log, lambda x, y: 1 / abs(x), 3),
    "log1p": (np.log1p, lambda x, y: 1 / abs(1 + x), 3),
    "atan": (np.arctan, lambda x, y: 1 / (1 + x * x), 2),
}


class Rounded(NamedTuple):
    """Computed values, and how far each may be from the exact one."""

    value: Array
    error: Array


class Analysis:
    """Evaluate nodes in double precision with running error bounds, from exact inputs.

    A fused multiply-add counts as two roundings, since the baseline variant has none.
    """

    def __init__(self, inputs: Mapping[Node, Array]) -> None:
        self._known = {key: Rounded(value, np.zeros(())) for key, value in inputs.items()}
        self._seen = set(inputs)

    def __call__(self, root: Node) -> Rounded:
        """Return the values and error bounds of `root`."""
        with np.errstate(all="ignore"):
            for step in walk([root], self._seen):
                self._known[step] = _apply(step, *(self._known[arg] for arg in step.args))
        return self._known[root]


def _apply(step: Node, *args: Rounded) -> Rounded:
    match step.op, args:
        case "constant", ():
            exact = (step.data * 2**20).is_integer()
            return _round(np.float64(step.data), 0, 0 if exact else 1)
        case "neg", (x,):
            return Rounded(-x.value, x.error)
        case "abs", (x,):
            return Rounded(abs(x.value), x.error)
        case "add", (x, y):
            return _add(x, y)
        case "mul", (x, y):
            return _multiply(step, x, y)
        case "fma", (x, y, z):
            return _add(_multiply(step, x, y), z)
        case "div", (x, y):
            value = x.value / y.value
            inherited = (x.error + _scale(y.error, value)) / abs(y.value)
            return _round(value, np.where(np.isinf(y.value), abs(x.value) / _LARGEST, inherited), 1)
        case "index", (x,):
            return Rounded(np.rint(x.value / step.data), np.zeros(()))
        case "offset", (x, index):
            return Rounded(x.value - step.data * index.value, x.error)
        case "lookup", (index,):
            entries = np.nan_to_num(index.value % len(step.data)).astype(int)
            return _round(np.take(step.data, entries), 0, 1)
        case "horner", (x,):
            size = polyval(abs(x.value), np.abs(step.data))
            return Rounded(polyval(x.value, step.data), 4 * UNIT * size)
        case name, (x,) if name in FUNCTIONS:
            function, slope, units = FUNCTIONS[name]
            value = function(x.value)
            return _round(value, _scale(x.error, slope(x.value, value)), units)
    raise NotStabilisedError(f"the error analysis has no bound for {step.op}")


def _scale(error: Array, factor: Array) -> Array:
    """Propagate an error. An argument that overflowed is harmless where it has no influence."""
    return np.where((factor == 0) | (error == 0), 0, error * abs(factor))


def _round(value: Array | np.float64, inherited: Array | float, units: float) -> Rounded:
    own = units * UNIT * abs(value) + _SMALLEST if units else 0
    return Rounded(np.asarray(value), np.asarray(inherited + own))


def _add(x: Rounded, y: Rounded) -> Rounded:
    return _round(x.value + y.value, x.error + y.error, 1)


def _multiply(step: Node, x: Rounded, y: Rounded) -> Rounded:
    exact = any(a.op == "constant" and abs(math.frexp(a.data)[0]) == 0.5 for a in step.args[:2])
    inherited = _scale(x.error, y.value) + _scale(y.error, x.value)
    return _round(x.value * y.value, inherited, 0 if exact else 1)
