"""A copula that is symmetric for Kullback-Leibler, but not at every order.

Clayton's copula is C = (u^-θ + v^-θ - 1)^(-1/θ), with θ > 0.
"""

import math
from functools import cache

import sympy as sp
from mpmath import findroot, fsum
from scipy.integrate import dblquad
from sympy import Expr, Rational

from symdiv.proofs.logic import (
    Estimate,
    Figure,
    Misprint,
    Steps,
    agrees,
    calculation,
    equal,
    figures,
    ordered,
    substitution,
    termwise,
    theorem,
)
from symdiv.proofs.logic.symbols import fraction, half, integer, positive, t, u, v, x, y

theta = positive("theta", "4/25")
w = fraction("w", "1/4")
n = integer("n", "2", positive=True)


def _density(inner: Expr) -> Expr:
    return (1 + theta) * (u * v) ** (-1 - theta) * inner ** (-2 - 1 / theta)


DENSITY = _density(u**-theta + v**-theta - 1)
INFORMATION = sp.log(1 + theta) - theta / (1 + theta)
POWER_MEAN = sp.factorial(n) / sp.rf(1 + 1 / theta, n)
"""The mean of (1 - u^θ)^n for uniform u."""


def _reverse(series: Expr) -> Expr:
    return 2 * theta - sp.log(1 + theta) - (2 + 1 / theta) * series


def _mean_log_density(inner: Expr, mean_log_w: Expr) -> Expr:
    """Average log c, with u^-θ + v^-θ - 1 written as `inner`, a product of powers of u, v and w."""
    means = {1: 1, sp.log(u): -1, sp.log(v): -1, sp.log(w): mean_log_w}
    return termwise(sp.log(_density(inner)), [u, v, w], means)


@cache
def _root() -> Rational:
    term = sp.lambdify((n, theta), POWER_MEAN**2 / n, "mpmath")
    gap = sp.lambdify((t, theta), _reverse(t) - INFORMATION, "mpmath")
    # The terms fall as n^-5.2, so those left out add less than 1e-13.
    root = findroot(lambda at: gap(fsum(term(k, at) for k in range(1, 2000)), at), (0.47, 0.48))
    return Rational(float(root))


@cache
def _integral(function: Expr) -> Estimate:
    """Integrate a function of t = c over the square, at the symmetric θ, in double precision."""
    integrand = function.subs(t, DENSITY.subs(theta, float(_root()))) * u * v
    on_log_scale = sp.lambdify((x, y), integrand.subs({u: sp.exp(x), v: sp.exp(y)}), "math")
    # The strips that are left out hold less than 1e-17 of either law.
    return Estimate(*dblquad(on_log_scale, -40, 0, -40, 0, epsabs=1e-11, epsrel=0))


@theorem("After Corollary 2", information=INFORMATION, power_mean=POWER_MEAN)
def clayton_divergences(information: Expr, power_mean: Expr) -> Steps:
    """Clayton's copula has K(c:1) = log(1 + θ) - θ/(1 + θ), and K(1:c) is a series.

    K(1:c) = 2θ - log(1 + θ) - (2 + 1/θ) Σ m_n²/n, where m_n is the mean of (1 - u^θ)^n. Both
    follow from the mean of log c, given that log u and log v have mean -1 under either law.
    """
    split = {u: (1 + t * w) ** (-1 / theta), v: (1 + t * (1 - w)) ** (-1 / theta)}
    jacobian = -sp.Matrix(list(split.values())).jacobian([t, w]).det()
    of_sum = (1 + theta) / theta**2 * t * (1 + t) ** (-2 - 1 / theta)
    says = "Under c, t = u^-θ + v^-θ - 2 has a density that is free of how t is split"
    yield substitution(says, of_sum, DENSITY, split, sp.simplify(jacobian))
    of_level, level = (1 + theta) * (1 - w**theta) / theta, (1 + t) ** (-1 / theta)
    says = "So C has the density (1 + θ)(1 - C^θ)/θ"
    yield substitution(says, of_sum, of_level, {w: level}, -level.diff(t))
    mean_log_level = sp.integrate(sp.expand(of_level * sp.log(w)), (w, 0, 1))
    found = _mean_log_density(w**-theta, mean_log_level)
    yield equal("That gives this mutual information", found, information)

    factored = _density((1 - (1 - u**theta) * (1 - v**theta)) / (u * v) ** theta)
    yield equal("log c has the term log(1 - (1 - u^θ)(1 - v^θ)), a series", factored, DENSITY)
    beta_integral = sp.beta(n + 1, 1 / theta).rewrite(sp.gamma) / theta
    yield equal("Its terms are beta integrals", beta_integral, power_mean.rewrite(sp.gamma))
    found = -_mean_log_density(w / (u * v) ** theta, -t)
    yield equal("With t for the sum of the series, that gives the reverse", found, _reverse(t))


@theorem("After Corollary 2", relation=Misprint(">", "<"))
def clayton_crosses(relation: str) -> Steps:
    """Clayton's copula has a symmetric mutual information at some θ between 1/3 and 1/2.

    The paper says that well-known copulas never have, and so that K_1/2 remains the choice. That
    holds for the two that it names. For Clayton's, the continuous gap K(1:c) - K(c:1) would have
    to keep its sign, and it does not.
    """
    count = 30

    def term(value: Rational) -> Expr:
        return sp.combsimp(POWER_MEAN.subs(theta, value) ** 2 / n)

    def gap(value: Rational, tail: Expr) -> Expr:
        summand = term(value)
        series = sum(summand.subs(n, k) for k in range(1, count + 1)) + tail
        return (_reverse(series) - INFORMATION).subs(theta, value)

    yield ordered("At θ = 1/2 the terms of the series are below 4/n⁵", term(half), "<", 4 / n**5)
    tail = sp.integrate(4 / t**5, (t, count, sp.oo))
    yield ordered("So a lower bound on the gap there is positive", gap(half, tail), ">", 0)
    upper = gap(Rational(1, 3), 0)
    yield ordered(f"At θ = 1/3 an upper bound on the gap is {relation} 0", upper, relation, 0)


@theorem("After Corollary 2", degree=sp.S.NegativeOne, edge=-theta)
def clayton_order_two(degree: Expr, edge: Expr) -> Steps:
    """For θ < 1, Clayton's K_2(c:1) is infinite and K_2(1:c) is finite.

    So the copula with a symmetric mutual information is not symmetric at every order. The density
    lies above a function b of degree -1, so ∫ c² diverges at the origin. On the half v = wu of
    the square, 1/b is u w^-θ times a bounded factor, so ∫ 1/c converges.
    """
    bound = _density(u**-theta + v**-theta)
    slope = _density(t).diff(t)
    yield ordered("c falls as u^-θ + v^-θ - 1 rises, so dropping the 1 gives b < c", slope, "<", 0)
    yield equal("b has this degree", bound.subs({u: t * u, v: t * v}), t**degree * bound)
    bounded = (1 + w**theta) ** (2 + 1 / theta) / (1 + theta)
    yield equal("1/b has this power of w", 1 / bound.subs(v, w * u), u * w**edge * bounded)


@calculation(
    "After Corollary 2",
    root=Figure("0.4727466295"),
    information=Figure("0.066132534"),
    renyi=figures("0.0192673 0.0192038"),
)
def clayton_root(root: Figure, information: Figure, renyi: tuple[Figure, Figure]) -> Steps:
    """The symmetric θ is 0.4727466295. There the divergences of order 0.3 differ by 0.3%."""
    found = _root()
    yield agrees("The closed forms cross at this θ", found, root)
    for name, integrand in ("K(c:1)", t * sp.log(t)), ("K(1:c)", -sp.log(t)):
        says = f"By quadrature of its definition, {name} has this value"
        yield agrees(says, _integral(integrand), information)
    order = 0.3
    for name, power, figure in ("c:1", order, renyi[0]), ("1:c", 1 - order, renyi[1]):
        moment = _integral(t**power)
        value, error = (
            math.log(moment.value) / (order - 1),
            moment.error / moment.value / (1 - order),
        )
        yield agrees(f"K_0.3({name}) has this value", Estimate(value, error), figure)
