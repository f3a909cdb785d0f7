"""Print SymPy expressions as C statements on the numbers of csrc/families/ball.h."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

import sympy
from sympy import Add, Expr, Mul, S, Symbol, exp, log

from symdiv.symbolic.codegen.statements import indent, literal
from symdiv.symbolic.families.definition import Case
from symdiv.symbolic.families.differences import expm1, log_step

_COMPARISONS = {"<": "v_lt", "<=": "v_le", "==": "v_eq", "!=": "~v_eq"}


def split_number(value: Expr) -> tuple[float, float]:
    """Return the double nearest to a number, and the double nearest to what remains."""
    high = float(value.evalf(50))
    return high, float((value - sympy.Rational(high)).evalf(50)) if value.is_finite else 0.0


class BallScope:
    """A C block. Each expression is evaluated once, as is each symbol in `definitions`."""

    prefix, kind = "b", "ball"
    #: Whether to use log1p and expm1 where they apply.
    rewrites = True

    def __init__(self, names: Mapping[Expr, str], definitions: Mapping[Symbol, Expr]) -> None:
        self.lines: list[str] = []
        self._names, self._definitions, self._numbers = dict(names), definitions, count()

    def inner(self, names: Mapping[Expr, str] | None = None) -> BallScope:
        """Return a nested block."""
        scope = BallScope({**self._names, **(names or {})}, self._definitions)
        scope._numbers = self._numbers
        return scope

    def value(self, expr: Expr) -> str:
        """Add the statements that `expr` still needs, and return its C expression."""
        if expr not in self._names:
            self._names[expr] = self._evaluate(expr)
        return self._names[expr]

    def mask(self, condition: Any) -> tuple[str, str]:
        """Return the lanes in which a condition surely holds, and those in which it may."""
        if isinstance(condition, sympy.And):
            sure, possible = zip(*map(self.mask, sympy.ordered(condition.args)), strict=True)
            return " & ".join(sure), " & ".join(possible)
        test = condition.reversed if ">" in condition.rel_op else condition
        if all(side.is_Atom for side in test.args):
            left, right = (f"{self.prefix}_high({self.value(side)})" for side in test.args)
            return (f"{_COMPARISONS[test.rel_op]}({left}, {right})",) * 2
        margin = self.value(test.rhs - test.lhs)
        holds, fails = ("positive", "non_negative")[:: 1 if test.rel_op == "<" else -1]
        return f"b_{holds}({margin})", f"~b_{fails}(b_neg({margin}))"

    def cases(self, cases: Sequence[Case]) -> None:
        """Add the statements that settle the variable ``state``."""
        for condition, value in cases:
            if S(condition) is S.true:
                self.lines.append("if (!v_any(state.open)) return state.value;")
                self.lines.append(f"settle(&state, state.open, {self.value(value)});")
                return
            sure, possible = self.mask(condition)
            branch = self.inner()
            branch.lines.append(f"settle(&state, {sure}, {branch.value(value)});")
            self.lines += [f"if (v_any(state.open & {sure})) {{", *indent(branch.lines), "}"]
            self.lines.append(f"state.open &= ~({possible});")

    def _call(self, operation: str, *arguments: str) -> str:
        name = f"x{next(self._numbers)}"
        self.lines.append(
            f"const {self.kind} {name} = {self.prefix}_{operation}({', '.join(arguments)});"
        )
        return name

    def _fold(self, operation: str, terms: Sequence[Expr]) -> str:
        result = self.value(terms[0])
        for term in terms[1:]:
            result = self._call(operation, result, self.value(term))
        return result

    def _evaluate(self, expr: Expr) -> str:
        if expr in self._definitions:
            return self.value(self._definitions[expr])
        if expr.is_number:
            high, low = split_number(expr) if expr is not S.NaN else (float("nan"), 0.0)
            number = f"constant({high!r}, {low!r})" if low else f"set({literal(high)})"
            return f"{self.prefix}_{number}"
        if expr.is_Add:
            return self._sum(expr)
        if expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer):
            return self._product(expr)
        if expr.is_Pow:
            return self._call("exp", self.value(expr.exp * log(expr.base)))
        if expr.is_Piecewise:
            (first, test), *rest = expr.args
            choices = self.value(first), self.value(sympy.Piecewise(*rest))
            return self._call("select", self.mask(test)[0], *choices)
        if self.rewrites and isinstance(expr, log) and expr.args[0].as_coeff_Add()[0] == 1:
            return self.value(log_step(1, expr.args[0], expr.args[0] - 1))
        if isinstance(expr, sympy.polygamma):
            return self._call("digamma", self.value(expr.args[1]))
        arguments = sympy.ordered(expr.args) if expr.func in (sympy.Max, sympy.Min) else expr.args
        return self._call(type(expr).__name__.lower(), *map(self.value, arguments))

    def _sum(self, expr: Add) -> str:
        constant, rest = expr.as_coeff_Add()
        if self.rewrites and constant and isinstance(power := -rest / constant, exp):
            return self.value(-constant * expm1(power.exp))
        # Terms that are already known come first, and so do the parameters: their sum may be exact.
        terms = sorted(sympy.ordered(expr.args), key=lambda term: term.count_ops() > 1)
        return self._fold("add", terms)

    def _product(self, expr: Expr) -> str:
        coefficient, rest = expr.as_coeff_Mul()
        if coefficient < 0:
            opposite = Mul(-coefficient, rest, evaluate=coefficient == -1)
            return f"{self.prefix}_neg({self.value(opposite)})"
        above, below = list[Expr](), list[Expr]()
        for factor in sympy.ordered(Mul.make_args(expr)):
            base, power = factor.args if factor.is_Pow and factor.exp.is_Integer else (factor, 1)
            (above if power > 0 else below).extend([base] * abs(int(power)))
        product = self._fold("mul", above or [S.One])
        return self._call("div", product, self._fold("mul", below)) if below else product
