"""Bounds (9) and (11) for a mixture.

Each bound is proved pointwise, for any number of components. At one point x, `component` is the
density of any one of them and `mixture` is their weighted mean.
"""

import sympy as sp
from sympy import Expr

from symdiv.proofs.logic import Misprint, Steps, equal, ordered, theorem
from symdiv.proofs.logic.symbols import fraction, integer, positive, t

component, other = positive("f_j", "1/2"), positive("f_k", "3/4")
mixture, reference = positive("f_m", "2/3"), positive("f_r", "1/5")
weight = fraction("w_j", "1/4")
count = integer("N", "31", positive=True)


def _beside_tangent(curve: Expr, tangent: Expr, density: Expr, relation: str) -> Steps:
    """Prove that a curve lies to one side of a line that touches it at the mixture."""
    yield equal(
        "The line is affine, so its weighted mean is its value at f_m", tangent.diff(density, 2), 0
    )
    yield equal("It meets the curve at f_m", (curve - tangent).subs(density, mixture), 0)
    for side, value in ("above", mixture * (1 + t)), ("below", mixture / (1 + t)):
        gap = sp.expand_log((curve - tangent).subs(density, value))
        yield ordered(
            f"The curve keeps to its side of the line {side} f_m", gap, relation, 0, along=t
        )


@theorem("(9)", relation=">")
def mixture_bound(relation: str) -> Steps:
    """For any reference density, K(f_m:f_r) ≤ Σ w_j K(f_j:f_r).

    The integrand f log(f/f_r) lies above its tangent at f = f_m.
    """
    curve = component * sp.log(component / reference)
    tangent = component * sp.log(mixture / reference) + component - mixture
    yield from _beside_tangent(curve, tangent, component, relation)


@theorem("(11)", relation="<")
def entropy_bound(relation: str) -> Steps:
    """The Jensen-Shannon divergence Σ w_j K(f_j:f_m) is at most H(w) = -Σ w_j log w_j."""
    log_ratio = sp.log(component / (weight * component + t))
    gap = sp.logcombine(log_ratio + sp.log(weight))
    says = "The other components make log(f_j/f_m) less than -log w_j"
    yield ordered(says, gap, relation, 0, along=t)


@theorem("(11)", relation=">")
def jeffreys_bound(relation: str) -> Steps:
    """The Jensen-Shannon divergence is at most B, the sum of w_j w_k J_jk over j < k.

    B is also the sum of w_j w_k K(f_j:f_k) over all j and k. For each j, the integrand
    f_j log(f_j/f) lies above its tangent at f = f_m, so Σ w_k K(f_j:f_k) ≥ K(f_j:f_m).
    """
    curve = component * sp.log(component / other)
    tangent = component * (sp.log(component / mixture) + 1 - other / mixture)
    yield from _beside_tangent(curve, tangent, other, relation)


@theorem("Section 3, item 1", pairs=Misprint(count / 2, count * (count - 1) / 2))
def number_of_comparisons(pairs: Expr) -> Steps:
    """A symmetric divergence compares N models in N(N - 1)/2 evaluations, not N/2."""
    j = sp.Dummy(integer=True)
    yield equal("Each model meets every earlier one", sp.summation(j - 1, (j, 1, count)), pairs)
