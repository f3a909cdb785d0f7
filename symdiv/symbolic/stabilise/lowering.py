"""Fix the order of operations in a SymPy expression."""

import math
from collections.abc import Mapping
from functools import partial, reduce
from operator import add, and_, mul

import sympy
from sympy import Expr, Symbol
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from symdiv.symbolic.stabilise.program import (
    ONE,
    ORDER,
    Node,
    NotStabilisedError,
    constant,
    node,
)

#: The Rényi order, in every expression that is stabilised.
q = Symbol("q", positive=True)

#: Functions that kernels take from the C library, one lane at a time.
LIBM = ("atan", "cos", "erf", "erfc", "sin", "sqrt", "tan")

_FUNCTIONS = {"exp", "expm1", "exprel", "log", "log1p", "erfcx", "Abs", *LIBM}
_COMPARISONS = {"<": "lt", "<=": "le", "==": "eq"}


class Primitive(sympy.Function):
    """A function that SymPy leaves alone, and that knows its own floating-point program."""

    def lower(self, lowering: "Lowering") -> Node:
        """Return the node that evaluates this call."""
        raise NotImplementedError


class Lowering:
    """Convert expressions to nodes, given the node for each symbol other than the order."""

    def __init__(self, symbols: Mapping[Expr, Node]) -> None:
        self._nodes = {q: ORDER, **symbols}

    def __call__(self, expr: Expr) -> Node:
        """Return the node that evaluates `expr`."""
        expr = sympy.sympify(expr)
        if expr not in self._nodes:
            self._nodes[expr] = self._lower(expr)
        return self._nodes[expr]

    def _lower(self, expr: Expr) -> Node:
        if isinstance(expr, Primitive):
            return expr.lower(self)
        if expr is sympy.nan:
            return constant(math.nan)
        if expr.is_Relational and expr.rel_op != "!=":
            test = expr.reversed if ">" in expr.rel_op else expr
            return node(_COMPARISONS[test.rel_op], self(test.lhs), self(test.rhs))
        if isinstance(expr, sympy.And):
            return reduce(and_, map(self, sympy.ordered(expr.args)))
        if isinstance(expr, sympy.Max | sympy.Min):
            return reduce(
                partial(node, type(expr).__name__.lower()), map(self, sympy.ordered(expr.args))
            )
        if expr.is_Piecewise:
            (value, test), *rest = expr.args
            otherwise = self(sympy.Piecewise(*rest)) if rest else math.nan
            return node("select", self(test), self(value), otherwise)
        if isinstance(expr, HyperbolicFunction):
            return self(expr.rewrite(sympy.exp))
        if isinstance(expr, Expr) and expr.is_number and expr.is_extended_real:
            return constant(float(expr.evalf(30)))
        if expr.is_Add:
            return self._sum(expr)
        if expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer):
            return self._product(expr)
        if expr.is_Pow and expr.exp == sympy.S.Half:
            return node("sqrt", self(expr.base))
        if expr.is_Pow:
            return node("pow", self(expr.base), self(expr.exp))
        if (name := type(expr).__name__) in _FUNCTIONS:
            return node(name.lower(), self(expr.args[0]))
        raise NotStabilisedError(f"kernels have no form of {expr}")

    def _sum(self, expr: Expr) -> Node:
        """Add the simplest terms first: their sum is often exact."""
        terms = sorted(expr.args, key=_simplicity)
        uniform = [term for term in terms if term.free_symbols <= {q}]
        if 1 < len(uniform) < len(terms):
            terms = [sympy.factor(sympy.Add(*uniform)), *terms[len(uniform) :]]
        return reduce(add, map(self, terms))

    def _product(self, expr: Expr) -> Node:
        """Multiply by polynomial factors last, so that a decaying factor meets them first."""
        uniform, bounded, growing = ([], []), ([], []), ([], [])  # type: ignore[var-annotated]
        for factor in sorted(sympy.Mul.make_args(expr), key=_simplicity):
            base, power = factor.args if factor.is_Pow and factor.exp.is_Integer else (factor, 1)
            group = uniform if self(base).uniform else growing if base.is_polynomial() else bounded
            group[bool(power < 0)].extend([self(base)] * abs(int(power)))
        value = ONE
        for above, below in (uniform, bounded, growing):
            value = reduce(mul, above, value) / reduce(mul, below, ONE)
        return value


def _simplicity(expr: Expr) -> tuple[bool, bool, object]:
    return not expr.free_symbols <= {q}, not expr.is_polynomial(), sympy.default_sort_key(expr)
