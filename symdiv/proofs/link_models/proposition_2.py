"""Proposition 2: generalised location links."""

from typing import Any

import sympy as sp
from sympy import Expr

from symdiv.proofs.densities import logistic_cdf
from symdiv.proofs.link_models.example_3 import GUMBEL_LINK
from symdiv.proofs.logic import (
    Misprint,
    Steps,
    agrees,
    cross_check,
    equal,
    quadrature,
    substitution,
    theorem,
)
from symdiv.proofs.logic.engine import divergence
from symdiv.proofs.logic.symbols import abstract, abstract_distribution, q, theta, x, y

G, g = abstract_distribution("G", "g", lambda y: sp.exp(-sp.exp(-y)))
quantile: Any = abstract(
    "Ginv", lambda u: -sp.log(-sp.log(u)), lambda u: 1 / g(quantile(u)), real=True
)
F2, baseline = abstract_distribution("F2", "f2", logistic_cdf)
SCORE = quantile(F2(x))
F1 = G(SCORE + theta)
f1, f2 = F1.diff(x), baseline(x)
GUMBEL_RANGE = [-6, 0, 5, 80]  # Beyond it the integrands are below 1e-30.


@theorem("Above (5)", offset=Misprint(theta, sp.S.Zero))
def meaning_of_the_shift(offset: Expr) -> Steps:
    """In model (5), Y1 and Y2 + θ have the same law, not two laws a distance θ apart.

    Here Yi = G⁻¹(Fi(X)), with one X in both.
    """
    first = quantile(F1).replace(quantile(G(sp.Wild("y"))), lambda y: y)
    yield equal("Y1 differs from Y2 + θ by this offset", first - (SCORE + theta), offset)


@theorem(
    "Proposition 2 (1) and its proof",
    forward=Misprint(-g(y) * sp.log(g(y + theta)), g(y) * sp.log(g(y) / g(y - theta))),
    reverse=Misprint(-g(y) * sp.log(g(y - theta)), g(y) * sp.log(g(y) / g(y + theta))),
)
def proposition_2_kl(forward: Expr, reverse: Expr) -> Steps:
    """If F1 = G(G⁻¹(F2) + θ), K is symmetric exactly when E log g(Y + θ) = E log g(Y - θ).

    This holds for any G whose density g has finite entropy H, and any baseline F2, because
    K(f1:f2) = -H - E log g(Y - θ) and K(f2:f1) = -H - E log g(Y + θ), where Y has density g. The
    proposition is right, but its printed proof omits H and exchanges the signs of θ. The witness
    is the Gumbel link at θ = 0.7.
    """
    for name, a, b, score, over_y in (
        ("K(f1:f2)", f1, f2, SCORE + theta, forward),
        ("K(f2:f1)", f2, f1, SCORE, reverse),
    ):
        example = divergence(GUMBEL_LINK, reverse=a == f2), quadrature(over_y, y, GUMBEL_RANGE)
        yield cross_check(agrees(f"In the example, {name} is this integral", *example))
        says = f"A change of variable frees {name} from the baseline"
        yield substitution(says, a * sp.log(a / b), over_y, {y: score}, score.diff(x))


@theorem("Proposition 2 (2)", shifts=(-theta, theta))
def proposition_2_renyi(shifts: tuple[Expr, Expr]) -> Steps:
    """In model (5), K_q(f1:f2) = K_q(g(y):g(y - θ)) and K_q(f2:f1) = K_q(g(y):g(y + θ)).

    So for each order q separately, the model is symmetric exactly when these two are equal.
    """
    for name, a, b, score, shift in (
        ("K_q(f1:f2)", f1, f2, SCORE + theta, shifts[0]),
        ("K_q(f2:f1)", f2, f1, SCORE, shifts[1]),
    ):
        yield substitution(
            f"A change of variable frees {name} from the baseline",
            a**q * b ** (1 - q),
            g(y) ** q * g(y + shift) ** (1 - q),
            {y: score},
            score.diff(x),
        )
