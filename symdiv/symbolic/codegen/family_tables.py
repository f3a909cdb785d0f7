"""Print what the library knows of each family at run time, as Python that needs no SymPy."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import sympy
from sympy import Piecewise, S, Symbol
from sympy.printing.numpy import NumPyPrinter
from sympy.printing.pycode import MpmathPrinter

from symdiv.symbolic.codegen.family_kernels import ends
from symdiv.symbolic.codegen.statements import indent, literal
from symdiv.symbolic.families.definition import COUNT, Family, x
from symdiv.symbolic.families.derivation import Pair
from symdiv.symbolic.families.reduction import Reduction


class _Arrays(NumPyPrinter):
    def _print_Piecewise(self, expr: Piecewise) -> str:
        (value, test), *rest = expr.args
        return f"numpy.where({', '.join(map(self._print, (test, value, Piecewise(*rest))))})"

    def _print_Min(self, expr: sympy.Min) -> str:
        return f"numpy.minimum({', '.join(map(self._print, sympy.ordered(expr.args)))})"


class _Precise(MpmathPrinter):
    def _print_exprel(self, expr: Any) -> str:
        return f"mpmath.hyp1f1(1, 2, {self._print(expr.args[0])})"

    def _print_log(self, expr: sympy.log) -> str:
        constant, rest = expr.args[0].as_coeff_Add()
        name, inner = ("log1p", rest) if constant == 1 else ("log", expr.args[0])
        return f"mpmath.{name}({self._print(inner)})"

    def _print_polygamma(self, expr: sympy.polygamma) -> str:
        return f"mpmath.digamma({self._print(expr.args[1])})"

    def _print_Symbol(self, expr: Symbol) -> str:
        return expr.name.replace("lambda", "lambda_")


def _function(family: Family, values: Mapping[str, Any] | Iterable[Any]) -> str:
    show = _Arrays().doprint
    if isinstance(values, Mapping):
        body = f"{{{', '.join(f'{key!r}: {show(value)}' for key, value in values.items())}}}"
    else:
        body = f"({', '.join(map(show, values))},)"
    return f"lambda {', '.join(map(str, family.parameters))}: {body}"


def print_form(row: int, pair: Pair) -> list[str]:
    """Print one `Form`."""
    family = pair.family
    certain = [(point, test) for test, point in family.certain]
    support = [Piecewise(*certain, (end, True)) for end in family.support]
    domains = []
    for symbol, domain in family.parameters.items():
        low, has_low, high, has_high = ends(domain)
        low, high = (literal(float(end)).replace("INFINITY", "numpy.inf") for end in (low, high))
        domains.append(
            f"{symbol.name!r}: Domain({low}, {has_low}, {high}, {has_high}, {domain == COUNT})"
        )
    scipy, arguments = family.scipy
    direct = all(value.is_Symbol for value in arguments.values()) and not family.modified
    fields = {
        "row": row,
        "name": repr(family.name),
        "domains": f"{{{', '.join(domains)}}}",
        "discrete": family.discrete,
        "even_about": repr(str(family.location) if pair.is_even() else None),
        "landmarks": _function(family, [*support, *family.bulk]),
        "scipy": repr(scipy),
        "to_scipy": _function(family, arguments),
        "from_scipy": {value.name: key for key, value in arguments.items()} if direct else {},
        "factor": _function(family, [family.modified.factor]) if family.modified else None,
        "within": repr(family.within[0]),
        "widen": _function(family, family.within[1]) if family.within[0] else None,
    }
    return ["Form(", *indent(f"{key}={value}," for key, value in fields.items()), "),"]


def print_precise(row: int, pair: Pair, reduction: Reduction) -> list[str]:
    """Print a family's log density and closed forms as functions of mpmath numbers."""
    show = _Precise().doprint
    first, second = (", ".join(map(str, side)) for side in (pair.twins, pair.twins.values()))
    constant, varying = pair.family.log_density.as_independent(x, as_Add=True)
    body = [f"constant = {show(constant)}", f"return lambda x: constant + {show(varying)}"]
    lines = [f"def log_density_{row}({first}):", *indent(body)]
    for renyi, kind in enumerate(("kl", "renyi")):
        body = []
        steps: list[Any] = [pair.equal(), *pair.edges(bool(renyi)), *reduction.definitions.items()]
        for left, right in [*steps, *reduction.cases[renyi], (S.true, S.NaN)]:
            if left.is_Symbol:
                body.append(f"{show(left)} = {show(right)}")
            elif left is S.true:
                body.append(f"return {show(right)}")
                break
            else:
                body += [f"if {show(left)}:", f"    return {show(right)}"]
        lines += ["", "", f"def {kind}_{row}({first}, {second}, q):", *indent(body)]
    return [*lines, "", ""]
