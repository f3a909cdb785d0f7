"""The manual's page of the links' and copulas' definitions and closed forms."""

from collections.abc import Iterator

import sympy
from sympy import Expr

from symdiv.symbolic.catalog import COPULAS, LINKS, Entry
from symdiv.symbolic.catalog.entries import s
from symdiv.symbolic.codegen.pipeline import derive
from symdiv.symbolic.links import ImplicitCopula, LocationLink, SurvivalLink
from symdiv.symbolic.stabilise.lowering import q

_INTRODUCTION = r"""# Closed forms of the links and copulas

These are the formulas behind [`sd.link` and `sd.copula`](divergences.md). Evaluated as written,
most of them cancel or overflow; the kernels do not.

$M(s) = \int f_\theta^s f_0^{1-s}$ gives the Rényi divergences of order $q$:
$K_q(f_\theta : f_0) = \log M(q) / (q - 1)$ and $K_q(f_0 : f_\theta) = \log M(1 - q) / (q - 1)$.
For a copula, $f_\theta$ is its density and $f_0$ is 1.

A *derived* form comes from SymPy. A *stated* form is written in the catalog and checked numerically
only; it holds where its integral is finite, and as a limit where it is 0/0. The tests compare both
kinds with quadrature of the definition. What has no form here is computed by quadrature alone."""

_KL = r"K(f_\theta : f_0)", r"K(f_0 : f_\theta)"


def _latex(expr: Expr) -> str:
    return str(sympy.latex(expr)).replace(r"\operatorname", r"\mathrm")


def _math(*lines: str) -> str:
    return "\n".join(f"```math\n{line}\n```" for line in lines)


def _definition(entry: Entry) -> str:
    link = entry.definition
    if isinstance(link, SurvivalLink):
        lines = [rf"S_\theta = G(S_0), \quad G(u) = {_latex(link.G)}"]
    elif isinstance(link, LocationLink):
        lines = [rf"f_\theta(x) = g(x + \theta), \quad g(x) = {_latex(link.density)}"]
    elif isinstance(link, ImplicitCopula):
        lines = [rf"\text{{the copula of }} f(x, y) = {_latex(link.density)}"]
    else:
        lines = [f"c(u, v) = {_latex(link.density)}"]
    domains = (rf"{_latex(symbol)} \in {_latex(d)}" for symbol, d in link.parameters.items())
    return _math(*lines, r", \quad ".join(domains))


def _forms(kls: tuple[Expr | None, Expr | None], moment: Expr | None) -> Iterator[str]:
    if kls[0] is not None and kls[0] == kls[1]:
        yield f"{' = '.join(_KL)} = {_latex(kls[0])}"
    else:
        yield from (f"{k} = {_latex(kl)}" for k, kl in zip(_KL, kls, strict=True) if kl is not None)
    if moment is not None:
        yield f"M(s) = {_latex(moment)}"


def _section(entry: Entry) -> str:
    names = ", ".join(f"`{name}`" for name in (entry.name, *entry.aliases))
    parts = [f"### {entry.title[0].upper()}{entry.title[1:]}: {names}", _definition(entry)]
    if entry.derives_kl or not entry.integrals:
        forward, reverse = derive(entry, False), derive(entry, True)
        moment = None if forward.moment is None else forward.moment.subs(q, s)
        parts += ["Derived, with $s > 0$:" if moment is not None else "Derived:"]
        parts += [_math(*_forms((forward.kl, reverse.kl), moment))]
    stated = entry.stated
    if lines := list(_forms((stated.kl, stated.kl_reverse), stated.moment)):
        parts += ["Stated, and checked numerically only:", _math(*lines)]
    return "\n\n".join(parts)


def print_page() -> str:
    """Return the page, in Markdown."""
    sections = ["## Links", *map(_section, LINKS), "## Copulas", *map(_section, COPULAS)]
    return "\n\n".join([_INTRODUCTION, *sections])
