"""The built-in links. In each, θ = 0 is no effect and a positive θ means earlier events."""

from dataclasses import dataclass

from sympy import Abs, Piecewise, S, Symbol, exp, pi, sqrt

from symdiv.symbolic import LocationLink, SurvivalLink


@dataclass(frozen=True)
class Entry:
    """A link's definition and the names that users know it by."""

    name: str
    title: str
    definition: LocationLink | SurvivalLink
    aliases: tuple[str, ...] = ()


x = Symbol("x", real=True)
u = Symbol("u", positive=True)
theta = Symbol("theta", real=True)
p = 1 / (1 + exp(-theta))

LINKS = (
    Entry("po", "proportional odds", LocationLink(exp(-x) / (1 + exp(-x)) ** 2, x), ("logit",)),
    Entry("ph", "proportional hazards", LocationLink(exp(x - exp(x)), x), ("cloglog",)),
    Entry(
        "reversed-ph",
        "proportional reversed hazards",
        LocationLink(exp(-x - exp(-x)), x),
        ("gumbel",),
    ),
    Entry("probit", "generalised probit", LocationLink(exp(-(x**2) / 2) / sqrt(2 * pi), x)),
    Entry("laplace", "generalised Laplace", LocationLink(exp(-Abs(x)) / 2, x)),
    Entry(
        "change-point",
        "change point",
        SurvivalLink(
            Piecewise(((1 - p) * u / p, u < p), (1 - p + p * (u - p) / (1 - p), True)),
            u,
            {theta: S.Reals},
        ),
    ),
)
