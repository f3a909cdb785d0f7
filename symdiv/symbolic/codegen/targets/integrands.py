"""The integrands of the links and copulas whose divergences SymPy does not derive."""

import sympy
from sympy import Expr, Interval, nan, oo

from symdiv.symbolic.catalog import COPULAS, LINKS, Entry
from symdiv.symbolic.catalog.entries import Integrals, shape, z
from symdiv.symbolic.codegen.functions import print_includes, print_map
from symdiv.symbolic.codegen.patches import print_patch
from symdiv.symbolic.codegen.statements import Definitions
from symdiv.symbolic.stabilise.lowering import Lowering, q
from symdiv.symbolic.stabilise.primitives import below, extended
from symdiv.symbolic.stabilise.program import node

# Below this z, a divergence that vanishes like z² underflows at every order.
_NEGLIGIBLE = 1e-215


def _size(entry: Entry, integrals: Integrals) -> Expr:
    """Return z, which is NaN outside the parameters' domain and infinite at its open ends."""
    size = integrals.size
    for parameter, domain in entry.domains.items():
        for sign, end, is_open in _ends(domain):
            inside = below(sign * parameter, sign * end, size, oo) if is_open else size
            size = below(sign * end, sign * parameter, nan, inside)
    return size


def _ends(domain: Interval) -> list[tuple[int, Expr, bool]]:
    ends = (-1, domain.inf, domain.left_open), (1, domain.sup, domain.right_open)
    return [end for end in ends if end[1].is_finite]


def _known(entry: Entry, integrals: Integrals, reverse: bool) -> Expr:
    """Return the divergence where it needs no quadrature, and NaN elsewhere."""
    value = integrals.elementary[reverse] if integrals.elementary else nan
    margin = integrals.margins[reverse]
    if margin != 1:
        exact = extended(margin) if margin.is_Add else margin
        value = below(1, q, below(0, exact, value, oo), value)
    if integrals.vanishes:
        value = below(sympy.Abs(z), _NEGLIGIBLE, 0, value)
    domain, *_ = entry.domains.values()
    return below(z, oo, value, oo) if domain.right_open else value


def _print_entry(definitions: Definitions, entry: Entry, integrals: Integrals) -> str:
    def kernel(name: str, expr: Expr, symbols: list[Expr]) -> str:
        lower = Lowering({symbol: node("input", data=k) for k, symbol in enumerate(symbols)})
        return print_map(definitions, f"{entry.prefix}_{name}", lower(expr), len(symbols))

    parameters = list(entry.domains)
    symbols = [z, shape][: len(parameters)]
    size = kernel("size", _size(entry, integrals), parameters)
    known = [
        kernel(name, _known(entry, integrals, reverse), symbols)
        for reverse, name in ((False, "known"), (True, "known_reverse"))
    ]
    patches = [print_patch(definitions, entry.prefix, patch) for patch in integrals.patches]
    fields = [f'"{entry.prefix}"', len(parameters), size, f"{{{', '.join(known)}}}"]
    fields += [int(integrals.mirrored), int(integrals.vanishes), len(patches)]
    rows = "".join(f"\n      {patch}," for patch in patches)
    return f"    {{{', '.join(map(str, fields))}{f', {{{rows}}}' * bool(patches)}}},\n"


def files() -> dict[str, str]:
    """Return the C functions and their table."""
    definitions = Definitions()
    entries = (*LINKS, *COPULAS)
    rows = "".join(_print_entry(definitions, e, e.integrals) for e in entries if e.integrals)
    table = f"static const integrand integrands[] = {{\n{rows}    {{NULL}},\n}};"
    includes = f'{print_includes("../")}\n#include "../integrand.h"'
    return {"csrc/generated/integrands.h": f"{includes}\n\n{definitions}\n\n{table}"}
