"""What the runtime knows of each link and copula, apart from its kernels."""

from collections.abc import Iterable

from sympy import Expr, Symbol
from sympy.printing.numpy import NumPyPrinter

from symdiv.symbolic.catalog import COPULAS, LINKS, Entry
from symdiv.symbolic.catalog.entries import draw, odds, shape, w
from symdiv.symbolic.links import LocationLink, kinks

_HEADER = '''"""Facts about the built-in links and copulas."""

import functools

import numpy

from symdiv.kernels.facts import Facts, Transfer

# fmt: off'''


def _print_lambda(arguments: Iterable[Symbol], value: Expr) -> str:
    return f"lambda {', '.join(map(str, arguments))}: {NumPyPrinter().doprint(value)}"


def _print_facts(entry: Entry, row: int | None) -> str:
    link = entry.definition
    domains = tuple((float(d.inf), float(d.sup)) for d in entry.domains.values())
    fields = [
        f"{entry.name!r}, {entry.title!r}, {entry.aliases!r}, {entry.prefix!r}, row={row}",
        f"symmetric={bool(entry.symmetry_proof) or link._is_plainly_symmetric()}",
        f"domains={domains}".replace("inf", "numpy.inf"),
    ]
    if isinstance(link, LocationLink) and (points := kinks(link.density, link.variable)):
        fields.append(f"kinks={points}")
    if entry.tail and entry.tail.series is not None:
        fields.append(f"series={_print_lambda((w, shape, draw), entry.tail.series)}")
    if stated := entry.transfer:
        maps = stated.forward, stated.inverse, stated.log_slope, stated.log_slope.diff(odds)
        lines = "".join(f"            {_print_lambda((odds, *entry.domains), m)},\n" for m in maps)
        fields.append(f"transfer=Transfer(\n{lines}        )")
    return "    Facts(\n" + "".join(f"        {field},\n" for field in fields) + "    ),\n"


def files() -> dict[str, str]:
    """Return a Python module."""
    links = "".join(_print_facts(entry, row) for row, entry in enumerate(LINKS))
    copulas = "".join(_print_facts(entry, None) for entry in COPULAS)
    text = f"# ruff: noqa: E501\n{_HEADER}\nLINKS = (\n{links})\n\nCOPULAS = (\n{copulas})"
    return {"kernels/generated/catalog.py": text}
