"""The kernels of every link in the catalog that has a closed form, and the page of the forms."""

from functools import partial

from symdiv.symbolic import LocationLink
from symdiv.symbolic.catalog import LINKS, Entry
from symdiv.symbolic.catalog.entries import shape
from symdiv.symbolic.codegen.functions import print_includes, print_interval, print_kl, print_renyi
from symdiv.symbolic.codegen.link_page import print_page
from symdiv.symbolic.codegen.pipeline import derive, stabilise
from symdiv.symbolic.codegen.statements import Definitions
from symdiv.symbolic.stabilise.interval import interval_terms, terms_from_tails
from symdiv.symbolic.stabilise.program import SHAPE
from symdiv.symbolic.stabilise.tails import symmetric_tail


def print_link(definitions: Definitions, entry: Entry) -> str:
    """Define a link's kernels, and return its row of the table."""
    kls, renyis = ["NULL"] * 2, ["NULL"] * 2
    if entry.derives_kl or not entry.integrals:
        forms = [derive(entry, reverse) for reverse in (False, True)]
        programs = {form: stabilise(form) for form in dict.fromkeys(forms)}
        for k, suffix in enumerate(("", "_reverse")):
            kl, renyi = programs[forms[k]]
            kls[k] = print_kl(definitions, f"{entry.prefix}_kl{suffix}", kl)
            if renyi:
                renyis[k] = print_renyi(definitions, f"{entry.prefix}_renyi{suffix}", kls[k], renyi)
    return f"{{{', '.join([*kls, *renyis, _print_likelihood(definitions, entry)])}}}"


def _print_likelihood(definitions: Definitions, entry: Entry) -> str:
    link, stated = entry.definition, entry.tail
    if not isinstance(link, LocationLink):
        return "NULL"
    if stated:
        forms = stated.log_density, stated.score, stated.mills
        tail = partial(symmetric_tail, forms, {shape: SHAPE})
        terms = terms_from_tails(tail, tail)
    else:
        terms = interval_terms(link.density, link.variable)
    return print_interval(definitions, f"{entry.prefix}_interval", terms)


def files() -> dict[str, str]:
    """Return the C kernels with their table, and the page, which shares their derivations."""
    definitions = Definitions()
    rows = "".join(f"    {print_link(definitions, entry)},\n" for entry in LINKS)
    table = f"static const link_kernels links[] = {{\n{rows}}};"
    return {
        "csrc/generated/links.h": f"{print_includes('../')}\n\n{definitions}\n\n{table}",
        "../docs/closed-forms.md": print_page(),
    }
