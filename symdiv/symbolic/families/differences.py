"""Rewrite a function's change between two points so that every term shrinks with the step.

A divergence is zero between equal members, so it is its own change from there. Written plainly,
terms of size 1 cancel down to δ². After this rewriting they have size δ, so half as many digits
are lost, and double-double arithmetic has enough for any two distinct doubles.
"""

from collections.abc import Mapping

import sympy
from sympy import Add, Expr, Function, Mul, Symbol, exp, log, loggamma


class log_step(Function):
    """log(new) - log(old), of the arguments (old, new, new - old)."""


class loggamma_step(Function):
    """log Γ(new) - log Γ(old), of the arguments (old, new, new - old)."""


class expm1(Function):
    """exp(x) - 1."""


class exprel(Function):
    """(exp(x) - 1) / x."""


class Difference:
    """Changes in expressions, as each symbol in `steps` moves from its start by its step."""

    def __init__(self, steps: Mapping[Symbol, tuple[Expr, Expr]]) -> None:
        self._starts = {symbol: start for symbol, (start, _) in steps.items()}
        self._steps = {symbol: step for symbol, (_, step) in steps.items()}

    def old(self, expr: Expr) -> Expr:
        """Return the value at the start."""
        value = expr.xreplace(self._starts)
        return sympy.factor(value) if value.is_Add and value.is_rational_function() else value

    def new(self, expr: Expr) -> Expr:
        """Return the value at the end, with each part that starts from zero as a change."""
        if expr.is_Atom or not self._moving(expr):
            return expr
        if isinstance(expr, Add | log) and self.old(expr) == 0:
            return self.change(expr)
        return expr.func(*map(self.new, expr.args))

    def change(self, expr: Expr) -> Expr:
        """Return the value at the end less that at the start."""
        moving = self._moving(expr)
        if not moving:
            return sympy.S.Zero
        if expr.is_Symbol:
            return self._steps[expr]
        if expr.is_Add:
            return Add(*map(self.change, expr.args))
        if expr.is_Mul:
            return self._of_product(expr, moving)
        if isinstance(expr, exp):
            return self.old(expr) * expm1(self.change(expr.exp))
        if expr.is_Pow:
            return self._of_power(expr)
        if isinstance(expr, log | loggamma):
            (inner,) = expr.args
            step = log_step if isinstance(expr, log) else loggamma_step
            return step(self.old(inner), self.new(inner), self.change(inner))
        if self.old(expr) == 0:
            return self.new(expr)
        raise ValueError(f"no rule gives the change in {expr}")

    def _moving(self, expr: Expr) -> set[Symbol]:
        return expr.free_symbols & self._starts.keys()

    def _of_product(self, expr: Mul, moving: set[Symbol]) -> Expr:
        still, rest = expr.as_independent(*moving, as_Add=False)
        head, *tail = sorted(Mul.make_args(rest), key=lambda factor: self.old(factor) != 0)
        if tail and len(moving) == 1 and rest.is_rational_function() and self.old(head) != 0:
            (symbol,) = moving  # The product rule would cancel in m / (m + k).
            slope = (rest - self.old(rest)) / (symbol - self._starts[symbol])
            return still * sympy.factor(slope) * self._steps[symbol]
        others = Mul(*tail)
        change = self.change(head) * self.new(others)
        if self.old(head) != 0:
            change += self.old(head) * self.change(others)
        return still * change

    def _of_power(self, expr: Expr) -> Expr:
        base, power = expr.args
        if not power.is_Integer:
            return self.old(expr) * expm1(self.change(power * log(base)))
        old, new, count = self.old(base), self.new(base), abs(int(power))
        change = self.change(base) * Add(*(old**k * new ** (count - 1 - k) for k in range(count)))
        return change if power > 0 else -change / (old * new) ** count
