"""Time compiled links against the matching built-in links, by closed form and by quadrature."""

from functools import partial

import numpy as np
from sympy import Interval, cosh, oo, symbols
from timing import contest, print_rows

import symdiv as sd

u, a, b = symbols("u a b", positive=True)
x = symbols("x", real=True)
POSITIVE = Interval.open(0, oo)
# On a busy machine, a derivation that ran out of time would leave quadrature to be timed instead.
PATIENT = {"time_limit": 600}

# Each user's link, its built-in match, and its own parameter as a function of θ.
MATCHES = {
    "logistic density, in θ": (
        sd.symbolic.LocationLink(1 / (4 * cosh(x / 2) ** 2), x, **PATIENT),
        "po",
        np.array,
    ),
    "PO, in α": (
        sd.symbolic.SurvivalLink(a * u / (1 - (1 - a) * u), u, {a: POSITIVE}, **PATIENT),
        "po",
        lambda theta: np.exp(-theta),
    ),
    "PH, in π": (sd.symbolic.SurvivalLink(u**a, u, {a: POSITIVE}, **PATIENT), "ph", np.exp),
}


def rows():
    theta = np.random.default_rng(0).normal(0, 2, 10**6)
    for label, (definition, name, convert) in MATCHES.items():
        for measure, order in ("KL", 1.0), ("Rényi", 0.3):
            ours = partial(definition.compile().renyi, convert(theta), order)
            builtin = {"the built-in link": partial(sd.link(name).renyi, theta, order)}
            yield contest(f"compiled {label}, {measure}", f"{len(theta):,}", ours, builtin)

    G = (1 + a / b * (1 - u) / u) ** -b
    link = sd.symbolic.SurvivalLink(G, u, {a: POSITIVE, b: POSITIVE}).compile()
    effects = theta[:20_000].reshape(2, -1) / 2
    builtin = {"the built-in link": partial(sd.link("yang-prentice").renyi, *effects, 0.3)}
    ours = partial(link.renyi, *np.exp(effects), 0.3)
    yield contest("compiled Yang-Prentice, both effects varying", "10,000", ours, builtin)


if __name__ == "__main__":
    print_rows(rows())
