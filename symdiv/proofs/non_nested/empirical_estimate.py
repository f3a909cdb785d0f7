"""The empirical estimate of the divergence."""

import sympy as sp
from sympy import Expr

from symdiv.proofs.densities import normal
from symdiv.proofs.logic import (
    Figure,
    Misprint,
    Steps,
    agrees,
    calculation,
    cross_check,
    equal,
    quadrature,
    substitution,
    theorem,
)
from symdiv.proofs.logic.symbols import abstract, positive, x, z
from symdiv.proofs.non_nested.counts import inflated_and_nearest, printed_estimate

LAPLACE_SCALE = sp.sqrt(2 / sp.pi)  # The best fit to a standard normal is its mean deviation.
r = abstract("r", normal, positive=True)
f = abstract("f", lambda x: sp.exp(-abs(x) / LAPLACE_SCALE) / (2 * LAPLACE_SCALE), positive=True)
unit = positive("c", "100")
LOG_RATIO = sp.log(r(x) / f(x))


@theorem("Sections 2.3 and 3", summand=Misprint(r(x) * LOG_RATIO, LOG_RATIO))
def empirical_estimate(summand: Expr) -> Steps:
    """The divergence is estimated by Σ log(r/f), not by Σ r log(r/f).

    The data already come from r, so the extra weight makes the mean term tend to ∫ r² log(r/f).
    The witness is a standard normal r and the Laplace density f that fits it best.
    """
    limit, divergence = r(x) * summand, r(x) * LOG_RATIO
    sides = (quadrature(side, x, [-sp.oo, 0, sp.oo]) for side in (limit, divergence))
    yield cross_check(agrees("The mean term tends to the divergence of the example", *sides))
    yield equal("The mean term and the divergence have one integrand", limit, divergence)


@theorem("Sections 2.3 and 3", factor=1 / unit)
def printed_estimate_has_units(factor: Expr) -> Steps:
    """Multiplying the data by c divides the limit of the paper's estimate by c.

    A divergence does not depend on the unit of measurement.
    """
    reference, fitted = r(x / unit) / unit, f(x / unit) / unit
    yield substitution(
        "The limit for the scaled data is this multiple of the old one",
        reference**2 * sp.log(reference / fitted),
        factor * (r(x) * r(x) * LOG_RATIO).subs(x, z),
        {z: x / unit},
        1 / unit,
    )


@calculation("Sections 2.3 and 3", limit=Figure("-0.00068"))
def printed_estimate_can_be_negative(limit: Figure) -> Steps:
    """The paper's estimate can favour the wrong model, however large the sample.

    Its mean term is negative when r is the true Poisson law of rate 1 with 10% extra zeros, and
    f is the negative binomial that fits best.
    """
    true, nearest = inflated_and_nearest("1", "0.1")
    yield agrees("The mean term has this limit", printed_estimate(true, true, nearest), limit)
