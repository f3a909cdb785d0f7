"""Time compiled links against the built-in links that they match, and time their quadrature."""

import numpy as np
from sympy import Interval, cosh, oo, symbols
from timing import duration, print_header, print_row, race

import symdiv as sd

u, a, b = symbols("u a b", positive=True)
x = symbols("x", real=True)
POSITIVE = Interval.open(0, oo)

# Each user's link, its built-in match, and its own parameter as a function of θ.
MATCHES = {
    "logistic density, in θ": (
        sd.symbolic.LocationLink(1 / (4 * cosh(x / 2) ** 2), x),
        "po",
        np.array,
    ),
    "PO, in α": (
        sd.symbolic.SurvivalLink(a * u / (1 - (1 - a) * u), u, {a: POSITIVE}),
        "po",
        lambda theta: np.exp(-theta),
    ),
    "PH, in π": (sd.symbolic.SurvivalLink(u**a, u, {a: POSITIVE}), "ph", np.exp),
}


def ratio(link, builtin, theta, values, order):
    calls = {
        "own": lambda: link.renyi(values, order),
        "builtin": lambda: builtin.renyi(theta, order),
    }
    times = race(calls)
    return f"{times['own'] / times['builtin']:.2f}"


def main():
    rng = np.random.default_rng(0)
    print_header("link", "values", "KL, time / built-in", "Rényi, time / built-in")
    for label, (definition, name, convert) in MATCHES.items():
        for exponent in (4, 6, 7):
            theta = rng.normal(0, 2, 10**exponent)
            arguments = definition.compile(), sd.link(name), theta, convert(theta)
            print_row(label, f"1e{exponent}", ratio(*arguments, 1.0), ratio(*arguments, 0.3))

    G = (1 + a / b * (1 - u) / u) ** -b
    link = sd.symbolic.SurvivalLink(G, u, {a: POSITIVE, b: POSITIVE}).compile()
    values = rng.lognormal(size=(2, 10_000))
    seconds = race({"quadrature": lambda: link.renyi(*values, 0.3)})["quadrature"]
    print(f"\nYang-Prentice by quadrature: {duration(seconds / 10_000)} a value")


if __name__ == "__main__":
    main()
