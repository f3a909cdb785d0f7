"""The kernels of every family in the catalog, and the tables that describe them."""

import sympy
from sympy import Expr, bernoulli, factorial, log, pi

from symdiv.symbolic.catalog.families import FAMILIES
from symdiv.symbolic.codegen.balls import split_number
from symdiv.symbolic.codegen.family_kernels import print_family
from symdiv.symbolic.codegen.family_tables import print_form, print_precise
from symdiv.symbolic.codegen.statements import Definitions, indent
from symdiv.symbolic.families.derivation import Pair
from symdiv.symbolic.families.reduction import Reduction

_TERMS = 14  # as many as csrc/families/fine.h needs of either series
_FACTORIALS = 128
_UNCHECKED = ["# ruff: noqa", "# fmt: off", "# mypy: ignore-errors"]


def _print_series() -> str:
    """Print constants and the coefficients of series, each as the sum of two doubles."""

    def pair(value: Expr) -> str:
        return "{{{!r}, {!r}}}".format(*split_number(value))

    evens = range(2, 2 * _TERMS + 1, 2)
    constants = {"LN2": log(2), "STIRLING_CONSTANT": (log(2 * pi) - 1) / 2}
    tables = {
        "EXPREL": [1 / factorial(k + 1) for k in range(_TERMS)],
        "LOG_FACTORIAL": [log(factorial(k)) for k in range(_FACTORIALS)],
        "STIRLING": [bernoulli(k) / (k * (k - 1)) for k in evens],
        "STIRLING_SLOPE": [bernoulli(k) / sympy.S(k) for k in evens],
    }
    start = "static const __attribute__((unused)) double"
    lines = [f"#define EXP_TERMS {_TERMS}", f"#define FACTORIALS {_FACTORIALS}"]
    lines += [f"{start} {name}[] = {pair(value)};" for name, value in constants.items()]
    for name, values in tables.items():
        lines += [f"{start} {name}[][2] = {{", *indent(f"{pair(v)}," for v in values), "};"]
    return "\n".join(lines)


def files() -> dict[str, str]:
    """Return the C kernels, their Python table, and the closed forms for mpmath."""
    definitions, rows, forms, precise = Definitions(), [], [], []
    for row, pair in enumerate(map(Pair, FAMILIES)):
        reduction = Reduction(pair)
        rows.append(f"{print_family(definitions, row, pair, reduction)},")
        forms += print_form(row, pair)
        precise += print_precise(row, pair, reduction)
    table = ["const family_kernels TABLE_NAME[] = {", *indent(rows), "};"]
    imports = ["import numpy", "", "from symdiv.divergence.pairs.forms import Domain, Form"]
    return {
        "csrc/generated/series.h": _print_series(),
        "csrc/generated/families.h": "\n".join([str(definitions), "", *table]),
        "divergence/pairs/generated/forms.py": "\n".join(
            [*_UNCHECKED, *imports, "", "FORMS = (", *indent(forms), ")"]
        ),
        "divergence/pairs/generated/precise.py": "\n".join(
            [*_UNCHECKED, "import mpmath", "", "", *precise]
        ).rstrip(),
    }
