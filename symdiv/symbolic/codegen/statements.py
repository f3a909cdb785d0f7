"""Print the nodes of a program as C statements on vectors."""

import math
import textwrap
from collections.abc import Iterable, Mapping
from functools import reduce

from sympy import Expr

from symdiv.symbolic.stabilise.lowering import LIBM, q
from symdiv.symbolic.stabilise.program import ORDER, Node, walk

_TEMPLATES = {
    "add": "{} + {}",
    "mul": "{} * {}",
    "div": "{} / {}",
    "neg": "-{}",
    "and": "{} & {}",
    "pow": "v_each2(pow, {}, {})",
    "fitted": "v_chebyshev(shape + 1, SERIES_TERMS, {})",
    **{name: f"v_each({name}, {{}})" for name in LIBM},
}
MASKS = {"lt", "le", "eq", "and"}


def literal(value: float) -> str:
    """Print a double exactly."""
    return repr(value).replace("inf", "INFINITY").replace("nan", "NAN")


def indent(lines: Iterable[str]) -> list[str]:
    """Indent by one level."""
    return [f"    {line}" if line else line for line in lines]


class Definitions:
    """The tables and functions of one C file. Equal ones are defined once."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}

    def name(self, suggestion: str, template: str) -> str:
        """Define `template`, with its name in place of ``@``, unless it is already defined."""
        if suggestion.endswith("_"):
            suggestion += str(sum(name.startswith(suggestion) for name in self._names.values()))
        return self._names.setdefault(template, suggestion)

    def __str__(self) -> str:
        return "\n\n".join(text.replace("@", name) for text, name in self._names.items())


class Scope:
    """A C block and the variables that it sees. If `grouped`, its own are groups of vectors."""

    def __init__(
        self, definitions: Definitions, names: Mapping[Node, str], grouped: bool = False
    ) -> None:
        self.definitions, self._grouped = definitions, grouped
        self.lines: list[str] = []
        self._names = dict(names)

    def inner(self, names: Mapping[Node, str] | None = None, grouped: bool = True) -> "Scope":
        """Return a nested block."""
        return Scope(self.definitions, {**self._names, **(names or {})}, grouped)

    def evaluate(self, root: Node) -> str:
        """Add the statements that `root` still needs, and return its C expression."""
        for step in walk([root], set(self._names)):
            if step.op == "constant":
                self._names[step] = f"v_set({literal(step.data)})"
            elif step is ORDER:
                self._names[step] = "v_set(order)"
            else:
                kind, prefix = ("vm", "m") if step.op in MASKS else ("vd", "x")
                name = f"{prefix}{len(self._names)}"
                self._names[step] = f"{name}[k]" if self._grouped else name
                start = f"{kind} {name}[GROUP]; EACH" if self._grouped else f"const {kind}"
                self.lines.append(f"{start} {self._names[step]} = {self._operation(step)};")
        return self._names[root]

    def _operation(self, step: Node) -> str:
        args = [self._names[arg] for arg in step.args]
        if step.op == "horner":
            args[:0] = self._table(step.data), str(len(step.data))
        elif step.op == "lookup":
            args.insert(0, self._table(step.data))
        elif step.op == "index":
            return f"v_fma({args[0]}, v_set({literal(1 / step.data)}), v_set(ROUNDER))"
        elif step.op == "offset":
            return f"v_offset({args[0]}, {round(-math.log2(step.data))})"
        elif step.op == "extended":
            body = f"static double @(double x, double q) {{\n    return {_dd(step.data)}.high;\n}}"
            return f"v_each2({self.definitions.name('extended_', body)}, {', '.join(args)})"
        elif step.op in _TEMPLATES:
            return _TEMPLATES[step.op].format(*args)
        return f"v_{step.op}({', '.join(args)})"

    def _table(self, entries: Iterable[float]) -> str:
        values = textwrap.indent(textwrap.fill(", ".join(map(literal, entries)), 96), "    ")
        return self.definitions.name("table_", f"TABLE(@) = {{\n{values}}};")


def _dd(expr: Expr) -> str:
    """Print a polynomial in a variable, the order and exponentials with double_double.h."""
    if expr.is_Symbol:
        return "dd_set(q)" if expr == q else "dd_set(x)"
    if expr.is_Rational:
        return f"dd_ratio({expr.p}, {expr.q})"
    factors = [expr.base] * int(expr.exp) if expr.is_Pow else expr.args
    name = "mul" if expr.is_Pow else type(expr).__name__.lower()
    first, *rest = map(_dd, factors)
    if not rest:
        return f"dd_{name}({first})"
    return reduce(lambda a, b: f"dd_{name}({a}, {b})", rest, first)
