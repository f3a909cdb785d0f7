"""Try the symbolic engine on definitions outside the catalog.

Each truth below is model-labelled from an argument that does not use the engine, given beside it.
Closed forms are compared with SciPy's double-precision quadrature, at a point that the engine's own
checks do not use. Run with names as arguments to try only some definitions.
"""

import sys
import time
from collections import Counter
from functools import partial
from itertools import pairwise

import numpy as np
import sympy as sp
from scipy import integrate
from scipy.special import rel_entr
from sympy import Abs, Piecewise, Rational, cos, erf, exp, gamma, pi, sqrt

from symdiv.symbolic import Copula, LocationLink, SurvivalLink

a, b, q, u, v, x = sp.symbols("a b q u v x", real=True)
POSITIVE, UNIT = sp.Interval.open(0, sp.oo), sp.Interval.open(0, 1)
SIGNED, HALF = sp.Interval.open(-1, 1), Rational(1, 2)
ONE, TWO = {a: POSITIVE}, {a: POSITIVE, b: POSITIVE}


def po(odds):
    return odds * u / (1 - (1 - odds) * u)


def normal(z):
    return exp(-(z**2) / 2) / sqrt(2 * pi)


def student(df):
    return (
        gamma((df + 1) / 2) / (gamma(df / 2) * sqrt(df * pi)) * (1 + x**2 / df) ** (-(df + 1) / 2)
    )


def survival(G, parameters=ONE):
    return SurvivalLink(G, u, parameters)


def location(g, parameters=None):
    return LocationLink(g, x, parameters)


def copula(c, parameters):
    return Copula(c, u, v, parameters)


s, t = sp.erfinv(2 * u - 1), sp.erfinv(2 * v - 1)
same_third = sp.Or(
    *(
        (u > Rational(k, 3))
        & (v > Rational(k, 3))
        & (u < Rational(k + 1, 3))
        & (v < Rational(k + 1, 3))
        for k in range(3)
    )
)

SYMMETRIC = {
    # The graph of G is its own mirror image in the line from (0, 1) to (1, 0).
    "PO, as odds": survival(1 / (1 + (1 / u - 1) / a)),
    "PO, as tanh": survival((1 + sp.tanh((sp.log(u / (1 - u)) + a) / 2)) / 2, {a: sp.S.Reals}),
    "superellipse": survival((1 - (1 - u) ** a) ** (1 / a)),
    "Wang transform": survival((1 + erf(s + a)) / 2, {a: sp.S.Reals}),
    "Cauchy, as a link": survival(HALF + sp.atan(a - sp.cot(pi * u)) / pi, {a: sp.S.Reals}),
    # The slopes 2, 1 and 1/2 of such a graph, in another order.
    "shuffled steps": survival(
        Piecewise((u, u < a), (2 * u - a, u < (1 + 2 * a) / 3), ((1 + u) / 2, True)), {a: UNIT}
    ),
    # The density is even about some point.
    "Cauchy": location(1 / (pi * (1 + x**2))),
    "Student t, 3": location(student(sp.Integer(3))),
    "Student t": location(student(a), ONE),
    "hyperbolic secant": location(1 / (pi * sp.cosh(x))),
    "power-exponential": location(
        a * exp(-(Abs(x) ** a)) / (2 * gamma(1 / a)), {a: sp.Interval.open(1, 6)}
    ),
    "quartic exponential": location(exp(-(x**4)) / (2 * gamma(Rational(5, 4)))),
    "normal, off centre": location(normal((x - b) / a) / a, {a: POSITIVE, b: sp.S.Reals}),
    "even normal mixture": location((normal(x) + normal(x - 3)) / 2),
    "logistic type III": location(
        gamma(2 * a) / gamma(a) ** 2 * exp(a * x) / (1 + exp(x)) ** (2 * a), ONE
    ),
    "triangular": location(sp.Max(0, 1 - Abs(x))),
    # Each section is a symmetric link, turned around the circle.
    "wrapped Cauchy copula": copula(
        (1 - a**2) / (1 + a**2 - 2 * a * cos(2 * pi * (u - v))), {a: UNIT}
    ),
    "checkerboard copula": copula(Piecewise((2, same_third), (HALF, True)), {}),
}
ASYMMETRIC = {
    # These contain proportional hazards, whose two KL divergences differ.
    "power": survival(u**a),
    "dual power": survival(1 - (1 - u) ** a),
    "Yang-Prentice": survival((1 + a / b * (1 - u) / u) ** -b, TWO),
    "Kumaraswamy": survival(1 - (1 - u**a) ** b, TWO),
    "beta(a, 2)": survival(u**a * (1 + a - a * u)),
    "logistic type I": location(a * exp(-x) / (1 + exp(-x)) ** (a + 1), ONE),
    "log-gamma": location(exp(a * x - exp(x)) / gamma(a), ONE),
    # The likelihood ratio is monotone, and the graph of G is not its own mirror image.
    "quadratic": survival(u + a * u * (1 - u), {a: SIGNED}),
    "exponential tilt": survival((exp(a * u) - 1) / (exp(a) - 1)),
    "PO mixture": survival((po(a) + po(a**2)) / 2, {a: UNIT}),
    "PO + 1e-9": survival((1 - Rational(1, 10**9)) * po(a) + u**2 / 10**9),
    # The density is log-concave, and not even about any point.
    "skew-normal": location(normal(x) * (1 + erf(a * x / sqrt(2))), {a: sp.Interval.open(0, 5)}),
    "asymmetric Laplace": location(
        a / (1 + a) * Piecewise((exp(a * x), x < 0), (exp(-x), True)), ONE
    ),
    # The least and the greatest likelihood ratio are not reciprocals.
    "PO and its inverse, mixed": survival((po(a) + po(1 / a)) / 2),
    "FGM copula": copula(1 + a * (1 - 2 * u) * (1 - 2 * v), {a: sp.Interval(-1, 1)}),
    "cosine copula": copula(1 + a * cos(2 * pi * (u - v)), {a: UNIT}),
    "Frank copula": copula(
        a
        * (1 - exp(-a))
        * exp(-a * (u + v))
        / (1 - exp(-a) - (1 - exp(-a * u)) * (1 - exp(-a * v))) ** 2,
        ONE,
    ),
    # One direction is infinite at orders where the other is finite.
    "Clayton copula": copula(
        (1 + a) * (u * v) ** (-a - 1) * (u**-a + v**-a - 1) ** (-2 - 1 / a), ONE
    ),
    "Gaussian copula": copula(
        exp((2 * a * s * t - a**2 * (s**2 + t**2)) / (1 - a**2)) / sqrt(1 - a**2), {a: SIGNED}
    ),
}


def by_scipy(definition, point, order, reverse):
    """Integrate the definition in double precision."""
    density = definition.density.subs(point)
    densities = [density, sp.S.One]
    if isinstance(definition, LocationLink):
        densities = [density.subs(x, x + point[definition.theta]), density]
    both = sp.lambdify(definition.variable, densities, ["scipy", "numpy"])

    def integrand(*z):
        with np.errstate(all="ignore"):
            first, second = both(*np.array(z))[:: -1 if reverse else 1]
            value = rel_entr(first, second) if order == 1 else first**order * second ** (1 - order)
        return value if first + second > 1e-40 else 0.0

    quad = partial(integrate.quad, epsabs=1e-9, limit=200, full_output=True)
    if isinstance(definition, LocationLink):
        kinks = [k - shift for k in (-1, 0, 1) for shift in (0, float(point[definition.theta]))]
        total = sum(
            quad(integrand, *span)[0] for span in pairwise([-np.inf, *sorted(kinks), np.inf])
        )
    elif isinstance(definition, Copula):
        section = partial(quad, integrand, 0, 1, points=[1 / 3, 2 / 3])
        total = quad(lambda z: section(args=z)[0], 0, 1, points=[1 / 3, 2 / 3])[0]
    else:
        total = quad(integrand, 0, 1)[0]
    return total if order == 1 else np.log(total) / (order - 1)


def judge_form(definition, order, reverse):
    form = definition.derive(order, reverse)
    if not form.closed:
        return "none"
    point = {p: Rational(3, 5) + k for k, p in enumerate(definition.parameters)}
    value = float(form.expression.subs(point | {q: Rational(2, 5)}).evalf(20, chop=True))
    expected = by_scipy(definition, point, 0.4 if order == q else 1, reverse)
    return "right" if np.isclose(value, expected, rtol=1e-6, atol=0) else "WRONG"


def main(names):
    verdicts, forms, slowest = Counter(), Counter(), 0.0
    for truth, family in (("proved", SYMMETRIC), ("refuted", ASYMMETRIC)):
        for name, definition in family.items():
            if names and name not in names:
                continue
            start = time.perf_counter()
            status = definition.symmetry().status
            seconds = time.perf_counter() - start
            slowest = max(slowest, seconds)
            verdicts[{truth: "right", "undecided": "undecided"}.get(status, "WRONG")] += 1
            found = [
                judge_form(definition, *which) for which in ((1, False), (1, True), (q, False))
            ]
            forms.update(found)
            print(
                f"{name:26} {status:9} {seconds:5.1f} s   KL, reverse, Rényi:", *found, flush=True
            )
    print(f"verdicts: {dict(verdicts)}; the slowest took {slowest:.1f} s")
    print(f"closed forms: {dict(forms)}")
    return int("WRONG" in verdicts + forms)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
