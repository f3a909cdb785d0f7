"""First-order bounds on the rounding error of a program, at sample points."""

import math
import sys
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyval

from symdiv.symbolic.stabilise.interpreter import Array, apply
from symdiv.symbolic.stabilise.program import Node, NotStabilisedError, walk

#: The largest relative error of one correctly rounded operation.
UNIT = 2.0**-53
_SMALLEST, _LARGEST = 5e-324, sys.float_info.max

#: For each function of one argument: its derivative, given the argument and the value, and its own
#: relative error in units.
FUNCTIONS: dict[str, tuple[Callable[[Array, Array], Array], float]] = {
    "exp": (lambda x, y: y, 2),
    "expm1": (lambda x, y: np.exp(x), 4),
    "log": (lambda x, y: 1 / x, 3),
    "log1p": (lambda x, y: 1 / (1 + x), 3),
    "atan": (lambda x, y: 1 / (1 + x * x), 2),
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
                args = [self._known[arg] for arg in step.args]
                value = apply(step, *(arg.value for arg in args))
                self._known[step] = Rounded(value, np.asarray(_error(step, value, *args)))
        return self._known[root]


def _error(step: Node, value: Array, *args: Rounded) -> Array | float:
    match step.op, args:
        case "constant", ():
            return 0 if (step.data * 2**20).is_integer() else _own(value)
        case "neg" | "abs" | "offset", (x,):
            return x.error
        case "index", _:
            return 0
        case "lookup", _:
            return _own(value)
        case "add", (x, y):
            return x.error + y.error + _own(value)
        case "mul", (x, y):
            return _product_error(step, x, y)
        case "fma", (x, y, z):
            return _product_error(step, x, y) + z.error + _own(value)
        case "div", (x, y):
            inherited = (x.error + _scale(y.error, value)) / abs(y.value)
            return np.where(np.isinf(y.value), abs(x.value) / _LARGEST, inherited) + _own(value)
        case "horner", (x,):
            return 4 * _own(polyval(abs(x.value), np.abs(step.data)))
        case name, (x,) if name in FUNCTIONS:
            slope, units = FUNCTIONS[name]
            return _scale(x.error, slope(x.value, value)) + units * _own(value)
    raise NotStabilisedError(f"the error analysis has no bound for {step.op}")


def _own(value: Array) -> Array:
    return UNIT * abs(value) + _SMALLEST


def _scale(error: Array, factor: Array) -> Array:
    """Propagate an error. An argument that overflowed is harmless where it has no influence."""
    return np.where((factor == 0) | (error == 0), 0, error * abs(factor))


def _product_error(step: Node, x: Rounded, y: Rounded) -> Array:
    exact = any(a.op == "constant" and abs(math.frexp(a.data)[0]) == 0.5 for a in step.args[:2])
    inherited = _scale(x.error, y.value) + _scale(y.error, x.value)
    return inherited if exact else inherited + _own(x.value * y.value)
