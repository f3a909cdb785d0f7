"""The Gaussian copula."""

import sympy as sp
from sympy import Expr

from symdiv.proofs.logic import Steps, equal, ordered, termwise, theorem
from symdiv.proofs.logic.symbols import fraction, real, x, y

rho, size = real("rho", "1/2"), fraction("r", "1/2")
LOG_DENSITY = (x**2 + y**2) / 2 - (x**2 - 2 * rho * x * y + y**2) / (2 * (1 - rho**2))
LOG_DENSITY -= sp.log(1 - rho**2) / 2


def _mean_log_density(correlation: Expr) -> Expr:
    """Average log c over standard normal scores x and y with the given correlation."""
    constant, quadratic = LOG_DENSITY.as_independent(x, y)
    moments = {x**2: 1, y**2: 1, x * y: correlation}
    return constant + termwise(quadratic, [x, y], moments)


@theorem(
    "After Corollary 2",
    forward=-sp.log(1 - rho**2) / 2,
    reverse=sp.log(1 - rho**2) / 2 + rho**2 / (1 - rho**2),
    relation="<",
)
def gaussian_is_asymmetric(forward: Expr, reverse: Expr, relation: str) -> Steps:
    """At any correlation ρ ≠ 0, the Gaussian copula's mutual information is below its reverse."""
    yield equal("The mutual information has this value", _mean_log_density(rho), forward)
    yield equal("Its reverse has this value", -_mean_log_density(0), reverse)
    for name, correlation in ("positive", size), ("negative", -size):
        gap = (forward - reverse).subs(rho, correlation)
        yield ordered(f"At {name} ρ, K(c:1) {relation} K(1:c)", gap, relation, 0, along=size)
