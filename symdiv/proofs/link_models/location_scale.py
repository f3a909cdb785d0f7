"""Location-scale families."""

import sympy as sp
from sympy import Expr

from symdiv.proofs.densities import cauchy
from symdiv.proofs.logic import (
    Misprint,
    Steps,
    agrees,
    cross_check,
    equal,
    quadrature,
    substitution,
    termwise,
    theorem,
)
from symdiv.proofs.logic.symbols import abstract, positive, real, x, z

f = abstract("f", cauchy, positive=True)
mu_1, mu_2 = real("mu_1", "1"), real("mu_2", "1/4")
sigma_1, sigma_2 = positive("sigma_1", "2"), positive("sigma_2", "1")
z1, z2 = (x - mu_1) / sigma_1, (x - mu_2) / sigma_2
f1, f2 = f(z1) / sigma_1, f(z2) / sigma_2
LINE = [-sp.oo, 0, sp.oo]


@theorem("Section 2.2", gap=Misprint(sp.log(sigma_1 / sigma_2), sp.log(sigma_2 / sigma_1)))
def location_scale_condition(gap: Expr) -> Steps:
    """In a location-scale family, K is symmetric exactly when E1 log f2 - E2 log f1 = log(σ2/σ1).

    The entropy is taken to be finite. The paper has the ratio upside down. The witness is a
    pair of Cauchy densities with scales 2 and 1, whose divergence is symmetric.
    """
    both_ways = (quadrature(a * sp.log(a / b), x, LINE) for a, b in ((f1, f2), (f2, f1)))
    yield cross_check(agrees("The example is symmetric", *both_ways))
    left_side = quadrature(f1 * sp.log(f2) - f2 * sp.log(f1), x, LINE)
    right_side = gap.subs({sigma_1: 2, sigma_2: 1})
    yield cross_check(agrees("The example meets the condition", left_side, right_side))

    entropies = []
    for name, density, score, scale in ("f1", f1, z1, sigma_1), ("f2", f2, z2, sigma_2):
        standard = -f(z) * (sp.log(f(z)) - sp.log(scale))
        says = f"Standardising writes the entropy of {name} in terms of f"
        yield substitution(says, -density * sp.log(density), standard, {z: score}, score.diff(x))
        entropies.append(termwise(standard, [z], {f(z): 1, f(z) * sp.log(f(z)): -sp.Symbol("H")}))
    # K(f1:f2) = -H1 - E1 log f2 and K(f2:f1) = -H2 - E2 log f1.
    yield equal("The condition's right side is H2 - H1", entropies[1] - entropies[0], gap)


@theorem("(3)", shift=(mu_1 - mu_2) / sigma_2)
def common_scale_condition(shift: Expr) -> Steps:
    """With a common scale σ, K is symmetric exactly when E log f(X + m) = E log f(X - m).

    Here X has the standard density f, and m = (μ1 - μ2)/σ.
    """
    first, score = f1.subs(sigma_1, sigma_2), z1.subs(sigma_1, sigma_2)
    for name, a, b, standard, m in (
        ("K(f1:f2)", first, f2, score, shift),
        ("K(f2:f1)", f2, first, z2, -shift),
    ):
        yield substitution(
            f"{name} is -H(f) less the mean of a shifted log f",
            sp.expand(a * sp.log(a / b), log=False),
            f(z) * sp.log(f(z) / f(z + m)),
            {z: standard},
            standard.diff(x),
        )
