"""Example 4: symmetric location families."""

import sympy as sp
from sympy import Expr

from symdiv.proofs.densities import logistic_cdf, normal, student_t
from symdiv.proofs.link_models.links import POSITIVE
from symdiv.proofs.logic import Steps, equal, substitution, theorem
from symdiv.proofs.logic.engine import TIME_LIMIT, symmetric
from symdiv.proofs.logic.symbols import abstract, nu, s, theta, x, y
from symdiv.symbolic import LocationLink

DENSITIES = {
    "normal": normal(x),
    "logistic": logistic_cdf(x).diff(x),
    "Laplace": sp.exp(-abs(x)) / 2,
    "Student t": student_t(x),
}
profile = abstract("h", lambda distance: sp.exp(-distance) / 2, positive=True)


@theorem("After Proposition 2", reflection=-x - theta)
def even_densities(reflection: Expr) -> Steps:
    """Every even density gives a location link that is symmetric at all shifts and orders."""
    g = sp.Lambda(x, profile(abs(x)))
    yield substitution(
        "This reflection turns M(s) into M(1-s)",
        g(x + theta) ** s * g(x) ** (1 - s),
        g(y + theta) ** (1 - s) * g(y) ** s,
        {y: reflection},
        -reflection.diff(x),
    )


@theorem("Example 4", mirror=-x)
def example_4(mirror: Expr) -> Steps:
    """The probit, logit, Laplace and Student t links are symmetric at all shifts and orders.

    The t may have any positive degrees of freedom.
    """
    for name, density in DENSITIES.items():
        yield equal(f"The {name} density is even", density.subs(x, mirror), density)
        link = LocationLink(
            density, x, {nu: POSITIVE} if density.has(nu) else {}, time_limit=TIME_LIMIT
        )
        yield symmetric(f"The {name} link is symmetric", link)
