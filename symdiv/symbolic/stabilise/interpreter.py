"""Run a program with NumPy, for the error analysis and for machines without a C compiler."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import mpmath
import numpy as np
import scipy.special
import sympy
from numpy.polynomial.polynomial import polyval
from numpy.typing import NDArray

from symdiv.reference.divergences import precision
from symdiv.symbolic.stabilise.lowering import q
from symdiv.symbolic.stabilise.program import ORDER, THETA, Node, Piece, walk

Array = NDArray[np.float64]

_OPERATIONS: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "and": np.logical_and,
    "div": np.divide,
    "eq": np.equal,
    "fma": lambda x, y, z: x * y + z,
    "le": np.less_equal,
    "lt": np.less,
    "max": np.maximum,
    "min": np.minimum,
    "mul": np.multiply,
    "neg": np.negative,
    "select": np.where,
}


def apply(step: Node, *args: Array) -> Array:
    """Return the value of one node, given those of its arguments."""
    match step.op:
        case "constant":
            return np.array(step.data)
        case "horner":
            return polyval(args[0], step.data)
        case "index":
            return np.rint(args[0] / step.data)
        case "offset":
            return args[0] - step.data * np.rint(args[0] / step.data)
        case "lookup":
            return np.take(step.data, np.nan_to_num(args[0] % len(step.data)).astype(int))
        case "extended":
            (x,) = step.data.free_symbols - {q}
            exact = sympy.lambdify((x, q), step.data, "mpmath")
            with precision(40):
                return np.vectorize(lambda *a: exact(*map(mpmath.mpf, a)), [float])(*args)
    function = _OPERATIONS.get(step.op) or getattr(np, step.op, None)
    return (function or getattr(scipy.special, step.op))(*args)


def evaluate(root: Node, inputs: Mapping[Node, Any]) -> Array:
    """Return the value of `root`."""
    values = dict(inputs)
    with np.errstate(all="ignore"):
        for step in walk([root], set(inputs)):
            values[step] = apply(step, *(values[arg] for arg in step.args))
    return np.asarray(values[root])


def run_pieces(pieces: Sequence[Piece], x: Array, order: float) -> Array:
    """Do what the kernel printed from `pieces` does, on a one-dimensional array."""
    result = np.full(x.shape, np.nan)
    for piece in pieces:
        mask: Any = ... if piece.mask is None else evaluate(piece.mask, {THETA: x, ORDER: order})
        result[mask] = evaluate(piece.value, {THETA: x[mask], ORDER: order})
    return result
