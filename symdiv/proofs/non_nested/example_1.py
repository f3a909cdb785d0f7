"""Example 1: physicians in Texas."""

from collections.abc import Callable

import sympy as sp
from sympy import Expr

from symdiv.proofs.densities import logistic_cdf, normal_cdf
from symdiv.proofs.logic import Estimate, Figure, Misprint, Steps, agrees, calculation, figures


def _probability(link: Callable[[Expr], Expr], intercept: Figure) -> Estimate:
    """Enclose an increasing link's values at all numbers that round to `intercept`."""
    centre, reach = sp.Rational(intercept), sp.Rational(str(intercept.unit)) / 2
    low, high = (float(link(centre + side * reach)) for side in (-1, 1))
    return Estimate((low + high) / 2, radius=(high - low) / 2)


@calculation(
    "Example 1", intercepts=Misprint(figures("-2.9493 -6.4408"), figures("-6.4408 -2.9493"))
)
def swapped_estimates(intercepts: tuple[Figure, Figure]) -> Steps:
    """The estimates for the logit and the probit model are exchanged.

    The paper finds the two fits indistinguishable. They give the same share of physicians in
    1995, 0.00159, if the logit intercept is -6.4408 and the probit one is -2.9493.
    """
    logit, probit = map(_probability, (logistic_cdf, normal_cdf), intercepts)
    yield agrees("The logit and the probit intercept give the same share", logit, probit)
