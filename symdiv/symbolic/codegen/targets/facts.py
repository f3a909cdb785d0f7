"""What the runtime knows of each link and copula, apart from its kernels."""

from sympy.printing.numpy import NumPyPrinter

from symdiv.symbolic.catalog import COPULAS, LINKS, Entry
from symdiv.symbolic.links import LocationLink, kinks

_HEADER = '''"""Facts about the built-in links and copulas."""

import numpy

from symdiv.kernels.facts import Facts

# fmt: off'''


def _is_symmetric(entry: Entry) -> bool:
    if entry.integrals and not entry.integrals.mirrored:
        return False  # the search for a proof would only run into its time limit
    return entry.definition.symmetry().status == "proved"


def _print_facts(entry: Entry, row: int | None) -> str:
    link = entry.definition
    domains = tuple((float(d.inf), float(d.sup)) for d in entry.domains.values())
    fields = [
        f"{entry.name!r}, {entry.title!r}, {entry.aliases!r}, {entry.prefix!r}, row={row}",
        f"symmetric={_is_symmetric(entry)}",
        f"domains={domains}".replace("inf", "numpy.inf"),
    ]
    if isinstance(link, LocationLink) and (points := kinks(link.density, link.variable)):
        fields.append(f"kinks={points}")
    if entry.tail and entry.tail.series is not None:
        fields.append(f"series=lambda w, shape, draw: {NumPyPrinter().doprint(entry.tail.series)}")
    return "    Facts(\n" + "".join(f"        {field},\n" for field in fields) + "    ),\n"


def files() -> dict[str, str]:
    """Return a Python module."""
    links = "".join(_print_facts(entry, row) for row, entry in enumerate(LINKS))
    copulas = "".join(_print_facts(entry, None) for entry in COPULAS)
    text = f"# ruff: noqa: E501\n{_HEADER}\nLINKS = (\n{links})\n\nCOPULAS = (\n{copulas})"
    return {"kernels/generated/catalog.py": text}
