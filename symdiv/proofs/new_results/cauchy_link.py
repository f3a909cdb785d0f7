"""A link that answers Remark 1's open question."""

import sympy as sp
from mpmath import findroot
from sympy import Expr

from symdiv.proofs.densities import cauchy
from symdiv.proofs.link_models.remark_1 import CONDITION, forward, g, reverse
from symdiv.proofs.logic import (
    Figure,
    Steps,
    agrees,
    calculation,
    equal,
    figures,
    ordered,
    quadrature,
    theorem,
)
from symdiv.proofs.logic.engine import TIME_LIMIT, generic
from symdiv.proofs.logic.symbols import theta, u, x
from symdiv.symbolic import LocationLink

CAUCHY_LINK = LocationLink(cauchy(x), x, time_limit=TIME_LIMIT)
SCORE = -sp.cot(sp.pi * u)
LINK = sp.S.Half + sp.atan(theta + SCORE) / sp.pi
DENSITY = 1 / (1 - theta * sp.sin(2 * sp.pi * u) + theta**2 * sp.sin(sp.pi * u) ** 2)
# On an exponential baseline the parent is u g(u). Its slope in u is g² times this.
SLOPE = sp.expand(1 / DENSITY - u * (1 / DENSITY).diff(u))


@theorem("Remark 1", density=DENSITY, divergence=sp.log(1 + theta**2 / 4))
def cauchy_link(density: Expr, divergence: Expr) -> Steps:
    """The link G(u) = 1/2 + arctan(θ - cot πu)/π meets Remark 1's condition at every θ.

    The paper could find no such link. This one is the Cauchy location link, written on the unit
    interval. It is symmetric and has g(1) = 1, so both cumulative residual divergences are
    μ log(1 + θ²/4), where μ is the common mean.
    """
    yield equal("The link has this density", 1 / LINK.diff(u), 1 / density)
    likelihood_ratio = cauchy(SCORE + theta) / cauchy(SCORE)
    yield equal("That is the Cauchy likelihood ratio at quantile u", likelihood_ratio, LINK.diff(u))
    values = {g(1): density.subs(u, 1)}
    for name, symbol in ("K(g:g*)", forward), ("K(g*:g)", reverse):
        values[symbol] = generic(CAUCHY_LINK.kl(reverse=symbol == reverse))
        yield equal(f"So {name} is the Cauchy link's", values[symbol], divergence)
    yield equal("Remark 1's condition holds", CONDITION.subs(values), 0)


@theorem("Remark 1", reach=sp.Rational(1, 10), margin=(45 - 11 * sp.pi) / 50)
def cauchy_parent_exists(reach: Expr, margin: Expr) -> Steps:
    """On an exponential baseline, that link's parent is a survival function for |θ| ≤ 1/10.

    The parent u g(u), with u = e^(-λx), runs from 1 to 0, so it need only be monotone. Its slope
    in u is g² times a polynomial in θ, u, sines and cosines, which is bounded term by term.
    """
    yield equal("The slope is g² times the polynomial", (u * DENSITY).diff(u), DENSITY**2 * SLOPE)
    square = theta**2 * sp.sin(sp.pi * u) ** 2
    terms = sp.Poly(SLOPE - 1 - square, theta, u, *SLOPE.atoms(sp.sin, sp.cos)).terms()
    least = 1 - sum(abs(coefficient) * reach ** powers[0] for powers, coefficient in terms)
    yield equal("Dropping its square term, the polynomial is at least this margin", least, margin)
    yield ordered("The margin is positive", margin, ">", 0)


@calculation("Remark 1", ends=figures("-0.1591549 0.3525358"), divergence=Figure("0.01550419"))
def cauchy_parent_range(ends: tuple[Figure, Figure], divergence: Figure) -> Steps:
    """The parent stops being monotone at θ = -1/(2π) and at θ = 0.3525358.

    At θ = 1/4 on the unit exponential, both cumulative residual divergences are 0.01550419.
    """
    (lowest,) = sp.solve(SLOPE.subs(u, 1), theta)
    yield agrees("At this θ the slope vanishes at u = 1", lowest, ends[0])
    touching = sp.lambdify((theta, u), [SLOPE, SLOPE.diff(u)], "mpmath")
    highest, _ = findroot(touching, (0.3, 0.5))
    yield agrees("At this θ it has a double zero inside", highest, ends[1])

    baseline = sp.exp(-x)
    parent = (u * DENSITY).subs({u: baseline, theta: sp.Rational(1, 4)})
    for name, a, b in ("K_s(S1:S2)", parent, baseline), ("K_s(S2:S1)", baseline, parent):
        value = quadrature(a * sp.log(a / b) + b - a, x, [0, 1, 5, 80])
        yield agrees(f"By its definition, {name} has this value", value, divergence)
