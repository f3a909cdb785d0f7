"""Stabilise the closed form of a Kullback-Leibler divergence in one real parameter."""

from collections.abc import Iterator

from sympy import Expr, Symbol

from symdiv.symbolic.stabilise import rules
from symdiv.symbolic.stabilise.approximations import polynomials, tabulated
from symdiv.symbolic.stabilise.cover import Domain, Form, cover
from symdiv.symbolic.stabilise.halves import LARGE, SMALL, Half, split
from symdiv.symbolic.stabilise.limits import overflow_test
from symdiv.symbolic.stabilise.program import KLProgram
from symdiv.symbolic.stabilise.rounding import UNIT

# The bound takes every rounding at its worst, and a unit is at most one ULP. Kernels that meet it
# measure under 4 ULP.
TOLERANCE = 7 * UNIT


def stabilise_kl(expr: Expr, theta: Symbol) -> KLProgram:
    """Return pieces that evaluate `expr`, which vanishes at θ = 0, for every real θ."""
    halves = split(expr, theta)
    signs = tuple(sign for half in halves for sign in half.signs)
    forms = [form for half in halves for form in (*_closed_forms(half), *polynomials(half))]
    tables = [form for half in halves for form in tabulated(half)]
    domain = Domain(signs, TOLERANCE, overflow_test(halves, lambda kl: kl))
    return KLProgram(tuple(cover(forms, domain)), tuple(cover(forms + tables, domain)))


def _closed_forms(half: Half) -> Iterator[Form]:
    lower = half.lowering()
    yield Form(lower(half.expr), half.signs, "closed form")
    for facing in map(half.facing, half.signs):
        for point in (LARGE, SMALL):
            rewritten = rules.partial_fractions(rules.log_space(half.expr, facing * point), facing)
            yield Form(lower(rewritten), half.signs, "closed form, its leading terms taken out")
            bounded = rules.bound_fractions(rewritten, facing * point)
            yield Form(lower(bounded), half.signs, "closed form, in reciprocal powers")
