"""The formulas that the peers evaluate, and a race against the textbook's, which lose digits.

Each is source text that all of the peers can compile. `t` is θ and `a` is |θ|. The order is written
in as a constant, which helps the peers.
"""

import math

import mpmath
from array_peers import compare
from timing import print_rows

import symdiv as sd

ORDER = 0.3

TEXTBOOK = {
    ("po", "kl"): "t*(exp(t) + 1)/(exp(t) - 1) - 2",
    ("ph", "kl"): "exp(-t) + t - 1",
    ("reversed-ph", "kl"): "exp(t) - t - 1",
    ("probit", "kl"): "0.5*t*t",
    ("laplace", "kl"): "a + exp(-a) - 1",
    ("change-point", "kl"): "t*tanh(0.5*t)",
    ("po", "renyi"): "log((exp({q}*t) - exp({p}*t))/((exp(t) - 1)*{d}))*{w}",
    ("ph", "renyi"): "({q}*t - log({p} + {q}*exp(t)))*{w}",
    ("reversed-ph", "renyi"): "(-{q}*t - log({p} + {q}*exp(-t)))*{w}",
    ("probit", "renyi"): "({q}/2)*t*t",
    ("laplace", "renyi"): "log(({q}*exp(-{p}*a) - {p}*exp(-{q}*a))/{d})*{w}",
    ("change-point", "renyi"): "log((exp({q}*t) + exp({p}*t))/(exp(t) + 1))*{w}",
}

# A form that does not overflow, and the variable and reach of the polynomial that replaces it near
# zero. Where there is no entry, the textbook formula is already accurate.
STABLE = {
    ("po", "kl"): ("a - 2 + 2*a/expm1(a)", "a*a", 3),
    ("ph", "kl"): ("t - 1 + exp(-t)", "t", 1.5),
    ("reversed-ph", "kl"): ("exp(t) - 1 - t", "t", 1.5),
    ("laplace", "kl"): ("a - 1 + exp(-a)", "a", 1),
    ("po", "renyi"): ("(log(expm1({d}*a)/(-{d}*expm1(-a))) - {q}*a)*{w}", "a*a", 2),
    ("ph", "renyi"): (
        "where(t > 700, t - log({q})*{w}, ({q}*t - log1p({q}*expm1(t)))*{w})",
        "t",
        0.5,
    ),
    ("reversed-ph", "renyi"): (
        "where(t < -700, -t - log({q})*{w}, (-{q}*t - log1p({q}*expm1(-t)))*{w})",
        "t",
        0.5,
    ),
    ("laplace", "renyi"): ("(log1p({q}/{d}*expm1({d}*a)) - {q}*a)*{w}", "a", 0.75),
    ("change-point", "renyi"): ("(log((1 + exp({d}*a))/(1 + exp(-a))) - {q}*a)*{w}", "a*a", 1),
}


def _fill(formula):
    q = ORDER
    formula = formula.replace("log({q})", f"({math.log(q)})")
    return formula.format(q=q, p=1 - q, d=f"({2 * q - 1})", w=f"({1 / (q - 1)})")


def textbook(key):
    return _fill(TEXTBOOK[key])


def accurate(key):
    """Return a formula as accurate as symdiv's: the shortest near-minimax polynomial near zero."""
    from symdiv.symbolic.stabilise.chebyshev import fit_polynomial

    if key not in STABLE:
        return textbook(key)
    far, variable, reach = STABLE[key]
    with mpmath.workdps(80):
        q = mpmath.mpf(ORDER)
        source = TEXTBOOK[key].format(q="q", p="(1 - q)", d="(2*q - 1)", w="(1/(q - 1))")

    def quotient(x):
        t = mpmath.sqrt(x) if variable == "a*a" else x
        return eval(source, {**vars(mpmath), "t": t, "a": abs(t), "q": q}) / t**2

    interval = {"a*a": (0, reach**2), "a": (0, reach), "t": (-reach, reach)}[variable]
    *rest, series = map(repr, fit_polynomial(quotient, *interval, 1e-16 if "kl" in key else 4e-15))
    for coefficient in reversed(rest):
        series = f"({coefficient} + {'z' if variable == 'a*a' else variable}*{series})"
    return f"where(a < {reach}, z*{series}, {_fill(far)})"


def kernel(key):
    """Return the name of a task, and symdiv's function for it."""
    link = sd.link(key[0])
    if key[1] == "kl":
        return f"{link.name} link, KL", link.kl
    return f"{link.name} link, Rényi", lambda theta: link.renyi(theta, ORDER)


def rows():
    for key in TEXTBOOK:
        if key[0] in ("po", "ph"):
            task, ours = kernel(key)
            task += ", against the textbook formula"
            yield from compare(task, ours, textbook(key), (10**6,), {"atol": 1e-8})


if __name__ == "__main__":
    print_rows(rows())
