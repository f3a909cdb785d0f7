"""Section 4: the sample sizes at which n K(r:f) reaches 5."""

import math
from functools import cache

import numpy as np
import sympy as sp
from scipy import integrate, optimize
from sympy import Expr

from symdiv.proofs.densities import normal, normal_cdf, student_t
from symdiv.proofs.logic import (
    Estimate,
    Figure,
    Misprint,
    Steps,
    agrees,
    calculation,
    compares,
    equal,
    figures,
    theorem,
)
from symdiv.proofs.logic.symbols import nu, p, t, x
from symdiv.proofs.non_nested import counts

DECISIVE = 5
LOG_ODDS = sp.log(p / (1 - p))


def _probit_divergence(coefficient: Expr) -> Expr:
    """Return K(r:f) for a binary outcome with probability p under r and Φ(coefficient) under f."""
    fitted = normal_cdf(coefficient).rewrite(sp.erf)
    return p * sp.log(p / fitted) + (1 - p) * sp.log((1 - p) / (1 - fitted))


@theorem("Section 4", coefficient=Misprint(LOG_ODDS, sp.sqrt(2) * sp.erfinv(2 * p - 1)))
def probit_is_refitted(coefficient: Expr) -> Steps:
    """At a single prevalence p, no sample size tells a logit model from a fitted probit.

    Definition (2.1) puts the probit at its best fit, Φ⁻¹(p), where the divergence is 0. The
    printed sizes are matched by giving the probit the logit's coefficient, which is no best fit.
    """
    yield equal("The divergence is at its minimum, 0", _probit_divergence(coefficient), 0)


@calculation("Section 4", sizes=figures("74.7 171.4 308.1 699.2"))
def binary_sizes_without_refitting(sizes: tuple[Figure, ...]) -> Steps:
    """With one coefficient in both links, the sizes are near the printed 100, 200, 300 and 700."""
    for prevalence, size in zip(("0.8", "0.7", "0.65", "0.6"), sizes, strict=True):
        divergence = _probit_divergence(LOG_ODDS).subs(p, sp.Rational(prevalence))
        yield agrees(f"Prevalence {prevalence} needs this size", DECISIVE / divergence, size)


@cache
def _mixture_size(ratio: float) -> Estimate:
    """Return the size for an equal mixture of two centred normals against the nearest t."""
    mixture = (normal(x) + normal(x, 0, ratio)) / 2
    fitted = student_t(x / t) / t
    terms = sp.lambdify(
        (x, nu, t), 2 * mixture * sp.log(mixture / fitted.rewrite(sp.gamma)), "math"
    )

    def divergence(logs: np.ndarray) -> tuple[float, float]:
        # Beyond 12 standard deviations the mixture's mass is below 1e-32.
        return integrate.quad(
            terms, 0, 12 * ratio**0.5, tuple(np.exp(logs)), epsabs=1e-13, epsrel=0
        )

    def objective(logs: np.ndarray) -> float:
        return math.log(divergence(logs)[0])

    best = optimize.minimize(objective, np.log([5, 1.5]))
    value, error = divergence(best.x)
    return Estimate(DECISIVE / value, DECISIVE * error / value**2)


@calculation(
    "Section 4", ratio_5=Misprint(*figures("50 1055")), ratio_3_2=Misprint(*figures("100 4334"))
)
def normal_mixture_sizes(ratio_5: Figure, ratio_3_2: Figure) -> Steps:
    """Telling a mixture of two normals from a fitted t takes 1055 or 4334 values, not 50 or 100.

    These are for variance ratios of 5 and 3.2. The paper does not give the mixture's weights or
    say how the t was fitted. Here the weights are equal, and both the scale and the degrees of
    freedom are fitted, so the printed sizes are refuted on that reading only.
    """
    yield agrees("Variance ratio 5 needs this size", _mixture_size(5), ratio_5)
    yield agrees("Variance ratio 3.2 needs this size", _mixture_size(3.2), ratio_3_2)


def _count_size(rate: str, zeros: str) -> float:
    return float(DECISIVE / counts.divergence(*counts.inflated_and_nearest(rate, zeros)))


@calculation("Section 4", sizes=figures("44 123 652 760 5978 3092"))
def count_sizes(sizes: tuple[Figure, ...]) -> Steps:
    """At the points it quotes, the paper's sizes for a zero-inflated Poisson are consistent.

    It gives 100, 200, 700, 800, over 2000 and over 3000, against the best negative binomial.
    """
    rates, shares = ("5", "2", "2", "1", "1", "0.6"), ("0.1", "0.5", "0.1", "0.5", "0.1", "0.6")
    for rate, zeros, size in zip(rates, shares, sizes, strict=True):
        says = f"Rate {rate} with a share {zeros} of extra zeros needs this size"
        yield agrees(says, _count_size(rate, zeros), size)


@calculation("Section 4", relation=Misprint("<", ">"))
def many_zeros_need_more(relation: str) -> Steps:
    """The sizes for a zero-inflated Poisson do not hold for every larger share of zeros.

    The paper says that 100, 200 and 800 suffice at rates 5, 2 and 1 once the share passes a
    threshold. As the share nears 1, few counts are left to tell the laws apart.
    """
    for rate, zeros, enough in ("5", "0.95", 100), ("2", "0.9", 200), ("1", "0.7", 800):
        says = f"The size for rate {rate} and share {zeros} is {relation} {enough}"
        yield compares(says, _count_size(rate, zeros), relation, enough)
