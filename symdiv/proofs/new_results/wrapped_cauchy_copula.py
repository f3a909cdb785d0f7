"""A copula that is symmetric at every order.

Its density depends only on u - v, modulo 1. Writing that difference as arctan(x)/π carries the
uniform density to a Cauchy density on the line, and the copula to a narrower one.
"""

import sympy as sp
from sympy import Expr

from symdiv.proofs.densities import cauchy
from symdiv.proofs.logic import Steps, equal, substitution, theorem
from symdiv.proofs.logic.engine import TIME_LIMIT, generic, symmetric
from symdiv.proofs.logic.symbols import fraction, positive, s, t, theta, u, v, x, y
from symdiv.proofs.new_results import cauchy_link
from symdiv.symbolic import Copula

r = fraction("r", "1/2")
k = positive("k", "3")
DENSITY = (1 - r**2) / (1 + r**2 - 2 * r * sp.cos(2 * sp.pi * (u - v)))


@theorem("After Corollary 2", precision=(1 + r) / (1 - r), involution=1 / (k * t))
def wrapped_cauchy_copula(precision: Expr, involution: Expr) -> Steps:
    """The copula (1 - r²)/(1 + r² - 2r cos 2π(u - v)) is symmetric at every order, for 0 < r < 1.

    So order 1/2 is not the only symmetric measure of dependence for every copula. At
    u - v = arctan(x)/π, the density is the ratio of Cauchy densities with scales 1/k and 1.
    Both are even, and the map t → 1/(kt) exchanges them on the positive half-line.
    """
    for margin in u, v:
        says = f"The density has period 1 in {margin}"
        yield equal(says, DENSITY.subs(margin, margin + 1), DENSITY)
    on_line = sp.expand_trig(DENSITY.subs(u, v + sp.atan(x) / sp.pi))
    yield equal(
        "Over a period it is a Cauchy density in x, with this k, so its margins are uniform",
        on_line * (sp.atan(x) / sp.pi).diff(x),
        cauchy(x, precision),
    )
    yield substitution(
        "This involution turns M(s) into M(1-s)",
        cauchy(t, k) ** s * cauchy(t) ** (1 - s),
        cauchy(y, k) ** (1 - s) * cauchy(y) ** s,
        {y: involution},
        -involution.diff(t),
    )
    copula = Copula(DENSITY, u, v, {r: sp.Interval.open(0, 1)}, time_limit=TIME_LIMIT)
    yield symmetric("Symmetry also follows from the copula's definition alone", copula)


@theorem("After Corollary 2", information=-sp.log(1 - r**2))
def wrapped_cauchy_information(information: Expr) -> Steps:
    """That copula's mutual information, and its reverse, are -log(1 - r²).

    Each slice of the copula is a rotation of the Cauchy link at θ = 2r/√(1 - r²).
    """
    shift = {theta: 2 * r / sp.sqrt(1 - r**2)}
    section = sp.expand_trig(sp.expand(1 / DENSITY.subs(v, sp.acos(r) / (2 * sp.pi))))
    link = sp.expand_trig(1 / cauchy_link.DENSITY.subs(shift))
    yield equal("The slice at cos 2πv = r is that link's density", section, link)
    found = generic(cauchy_link.CAUCHY_LINK.kl()).subs(shift)
    yield equal("The link has this divergence", found, information)
