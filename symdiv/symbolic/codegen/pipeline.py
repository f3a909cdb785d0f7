"""The stages between a link's definition and its printed kernels."""

from typing import NamedTuple

from sympy import Expr, Symbol

from symdiv.symbolic.catalog import Entry
from symdiv.symbolic.stabilise.kl import stabilise_kl
from symdiv.symbolic.stabilise.lowering import q
from symdiv.symbolic.stabilise.program import KLProgram, OrderRange
from symdiv.symbolic.stabilise.renyi import stabilise_renyi


class ClosedForms(NamedTuple):
    """One direction of a link's divergences, exactly."""

    theta: Symbol
    kl: Expr
    moment: Expr | None


class Programs(NamedTuple):
    """One direction of a link's divergences, in floating point."""

    kl: KLProgram
    renyi: tuple[OrderRange, ...]


def derive(entry: Entry, reverse: bool) -> ClosedForms:
    """Integrate the definition, for Rényi's divergence too unless the entry states integrals."""
    link = entry.definition
    (theta,) = link.parameters
    moment = None if entry.integrals else link.moment(q, reverse=reverse)
    return ClosedForms(theta, link.kl(reverse=reverse), moment)


def stabilise(forms: ClosedForms) -> Programs:
    """Remove cancellation and overflow."""
    renyi = () if forms.moment is None else stabilise_renyi(forms.moment, forms.theta)
    return Programs(stabilise_kl(forms.kl, forms.theta), renyi)
