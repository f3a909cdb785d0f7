"""The kernels of every link in the catalog, and the table that names them."""

from collections.abc import Sequence

from symdiv.symbolic import LocationLink
from symdiv.symbolic.catalog import LINKS, Entry
from symdiv.symbolic.codegen.functions import print_includes, print_interval, print_kl, print_renyi
from symdiv.symbolic.codegen.pipeline import derive, stabilise
from symdiv.symbolic.codegen.statements import Definitions
from symdiv.symbolic.stabilise.interval import interval_terms


def print_link(definitions: Definitions, entry: Entry) -> str:
    """Define a link's kernels, and return its row of the table."""
    name, link = entry.name.replace("-", "_"), entry.definition
    forms = [derive(entry, reverse) for reverse in (False, True)]
    programs = {form: stabilise(form) for form in dict.fromkeys(forms)}
    kls, renyis = [], []
    for form, suffix in zip(forms, ("", "_reverse"), strict=True):
        kls.append(print_kl(definitions, f"{name}_kl{suffix}", programs[form].kl))
        renyi = f"{name}_renyi{suffix}"
        renyis.append(print_renyi(definitions, renyi, kls[-1], programs[form].renyi))
    interval = "NULL"
    if isinstance(link, LocationLink):
        terms = interval_terms(link.density, link.variable)
        interval = print_interval(definitions, f"{name}_interval", terms)
    return f"{{{', '.join([*kls, *renyis, interval])}}}"


def _print_links(entries: Sequence[Entry]) -> str:
    definitions = Definitions()
    rows = "".join(f"    {print_link(definitions, entry)},\n" for entry in entries)
    includes = print_includes("../")
    return f"{includes}\n\n{definitions}\n\nstatic const link_kernels links[] = {{\n{rows}}};"


def _print_table(entries: Sequence[Entry]) -> str:
    """Print the Cython table that names the rows of the C one."""
    rows = "".join(
        f"        {entry.name!r}: bind_link({entry.name!r}, {entry.title!r}, {entry.aliases!r}, "
        f"&kernels.links[{index}]),\n"
        for index, entry in enumerate(entries)
    )
    return f"cdef dict bind_links(const kernel_set *kernels):\n    return {{\n{rows}    }}"


def files() -> dict[str, str]:
    """Return the C kernels and their Cython table."""
    return {
        "csrc/generated/links.h": _print_links(LINKS),
        "kernels/generated/links.pxi": _print_table(LINKS),
    }
