"""The built-in families of densities. Entries that share a name differ in their parameters."""

from collections.abc import Callable
from typing import Any

from sympy import Abs, And, Expr, Max, Min, S, Symbol, exp, log, loggamma, oo, pi, sqrt, symbols

from symdiv.symbolic.families.definition import POSITIVE, REAL, Case, Exponential, Family, eta, t, x
from symdiv.symbolic.families.differences import exprel
from symdiv.symbolic.stabilise.lowering import q

loc, low, high, mu, b_low = symbols("loc low high mu b_low", real=True)
scale, rate, shape, df, sigma, a, b, width = symbols(
    "scale rate shape df sigma a b width", positive=True
)
z = (x - loc) / scale
Second = Callable[[Any], Any]


def _location_scale(name: str, scipy: str, standard: Expr, *shapes: Symbol, **more: Any) -> Family:
    return Family(
        name,
        {**dict.fromkeys(shapes, POSITIVE), loc: REAL, scale: POSITIVE},
        standard - log(scale),
        (-oo, oo),
        (loc, scale),
        (scipy, {str(symbol): symbol for symbol in (*shapes, loc, scale)}),
        location=loc,
        scale=scale,
        **more,
    )


def _lifetime(name: str, scipy: str, standard: Expr, bulk: Any, **more: Any) -> Family:
    """Define a family on the positive numbers, from the density and bulk at scale 1."""
    shapes = more.pop("shapes", {})
    return Family(
        name,
        dict.fromkeys([*shapes.values(), scale], POSITIVE),
        standard.subs(x, x / scale) - log(scale),
        more.pop("support", (S.Zero, oo)),
        (bulk[0] * scale, bulk[1] * scale),
        (scipy, {**shapes, "scale": scale}),
        scale=scale,
        **more,
    )


def _normal_form(mean: Expr, deviation: Expr) -> Exponential:
    partition = eta[0] ** 2 / (2 * eta[1]) - log(eta[1]) / 2
    return Exponential((mean / deviation**2, deviation**-2), partition, (eta[1],))


def _gamma_form(power: Expr, decay: Expr, *fixed: Symbol) -> Exponential:
    return Exponential((power, decay), loggamma(eta[0]) - eta[0] * log(eta[1]), eta, fixed)


def _laplace_kl(second: Second) -> tuple[Case, ...]:
    shift, ratio = Abs(second(loc) - loc) / scale, second(scale) / scale
    return (Case(True, log(ratio) + (shift + exp(-shift)) / ratio - 1),)


def _laplace_renyi(second: Second) -> tuple[Case, ...]:
    shift, ratio = Abs(second(loc) - loc) / scale, second(scale) / scale
    other = (1 - q) / ratio
    decay = Min(q, other) * shift
    log_moment = log(1 + decay * exprel(-Abs(q - other) * shift)) - decay - log(q + other)
    return Case(q + other > 0, log(ratio) + log_moment / (q - 1)), Case(True, oo)


def _cauchy_kl(second: Second) -> tuple[Case, ...]:
    distance = (second(loc) - loc) ** 2 + (second(scale) - scale) ** 2
    return (Case(True, log(1 + distance / (4 * scale * second(scale)))),)


def _pareto_renyi(second: Second) -> tuple[Case, ...]:
    mixed, gap = shape + (1 - q) * (second(shape) - shape), log(second(scale) / scale)
    shapes = log(shape / second(shape)) + log(shape / mixed) / (q - 1)
    return (
        Case(And(second(scale) <= scale, mixed > 0), shapes - second(shape) * gap),
        Case(q < 1, shapes + q * shape * gap / (1 - q)),
        Case(True, oo),
    )


def _uniform(length: Expr, *extra: Symbol) -> Family:
    def kl(second: Second) -> tuple[Case, ...]:
        nested = And(second(low) <= low, high <= second(high))
        return Case(nested, log(second(length) / length)), Case(True, oo)

    def renyi(second: Second) -> tuple[Case, ...]:
        nested, otherwise = kl(second)
        outside = Max(second(low) - low, 0) + Max(high - second(high), 0)
        overlap = And(q < 1, low < second(high), second(low) < high)
        return nested, Case(overlap, nested.value + log(1 - outside / length) / (q - 1)), otherwise

    return Family(
        "uniform",
        {low: REAL, high: REAL} | dict.fromkeys(extra, POSITIVE),
        -log(length),
        (low, high),
        (low + length / 2, length),
        ("uniform", {"loc": low, "scale": length}),
        stated_kl=kl,
        stated_renyi=renyi,
    )


NORMAL = _location_scale(
    "normal", "norm", -(z**2) / 2 - log(2 * pi) / 2, exponential=_normal_form(loc, scale)
)
LAPLACE = _location_scale(
    "laplace", "laplace", -Abs(z) - log(2), stated_kl=_laplace_kl, stated_renyi=_laplace_renyi
)
STUDENT_T = _location_scale(
    "student-t",
    "t",
    loggamma((df + 1) / 2) - loggamma(df / 2) - (log(pi * df) + (df + 1) * log(1 + z**2 / df)) / 2,
    df,
)
_LOGNORMAL = _lifetime(
    "lognormal",
    "lognorm",
    -((log(x) / sigma) ** 2) / 2 - log(x) - log(sigma) - log(2 * pi) / 2,
    (1, Min(sigma, 1)),
    shapes={"s": sigma},
    exponential=_normal_form(log(scale), sigma),
)
_GAMMA = _lifetime(
    "gamma",
    "gamma",
    (shape - 1) * log(x) - x - loggamma(shape),
    (shape, sqrt(shape)),
    shapes={"a": shape},
    exponential=_gamma_form(shape, 1 / scale),
)
_GAMMA_RATE = _GAMMA.given(
    {scale: 1 / rate}, parameters={shape: POSITIVE, rate: POSITIVE}, scale=rate
)
_WEIBULL = _lifetime(
    "weibull",
    "weibull_min",
    log(shape) + (shape - 1) * log(x) - x**shape,
    (1, Min(1 / shape, 1)),
    shapes={"c": shape},
    exponential=_gamma_form(S.One, scale**-shape, shape),
    from_exponential=scale * t ** (1 / shape),
)
_BETA = Family(
    "beta",
    {a: POSITIVE, b: POSITIVE, low: REAL, high: REAL},
    (a - 1) * log((x - low) / (high - low))
    + (b - 1) * log((high - x) / (high - low))
    + (loggamma(a + b) - loggamma(a) - loggamma(b) - log(high - low)),
    (low, high),
    (low + (high - low) * a / (a + b), (high - low) * sqrt(a * b / (a + b + 1)) / (a + b)),
    ("beta", {"a": a, "b": b, "loc": low, "scale": high - low}),
    exponential=Exponential(
        (a, b), loggamma(eta[0]) + loggamma(eta[1]) - loggamma(eta[0] + eta[1]), eta, (low, high)
    ),
)
_UNIT_BETA = _BETA.given(
    {low: 0, high: 1}, within=("beta", {"a": a, "b": b, "low": S.Zero, "high": S.One})
)

CONTINUOUS = (
    NORMAL,
    LAPLACE,
    STUDENT_T,
    _location_scale("cauchy", "cauchy", -log(1 + z**2) - log(pi), stated_kl=_cauchy_kl),
    _location_scale("logistic", "logistic", -Abs(z) - 2 * log(1 + exp(-Abs(z)))),
    _location_scale(
        "gumbel",
        "gumbel_r",
        -z - exp(-z),
        exponential=_gamma_form(S.One, exp(loc / scale), scale),
        from_exponential=loc - scale * log(t),
    ),
    _LOGNORMAL.given(
        {scale: exp(mu)}, parameters={mu: REAL, sigma: POSITIVE}, location=mu, scale=sigma
    ),
    _LOGNORMAL,
    _lifetime(
        "half-normal",
        "halfnorm",
        -(x**2) / 2 - log(pi / 2) / 2,
        (1, 1),
        exponential=_gamma_form(S.Half, scale**-2),
    ),
    _GAMMA,
    _GAMMA_RATE,
    _GAMMA.given(
        {shape: 1},
        name="exponential",
        scipy=("expon", {"scale": scale}),
        within=("gamma", {"shape": S.One, "scale": scale}),
    ),
    _GAMMA_RATE.given(
        {shape: 1}, name="exponential", within=("gamma", {"shape": S.One, "rate": rate})
    ),
    _GAMMA.given(
        {shape: df / 2, scale: 2},
        name="chi-squared",
        parameters={df: POSITIVE},
        scipy=("chi2", {"df": df}),
        scale=None,
        within=("gamma", {"shape": df / 2, "scale": S(2)}),
    ),
    _lifetime(
        "inverse-gamma",
        "invgamma",
        -(shape + 1) * log(x) - 1 / x - loggamma(shape),
        (1 / shape, 1 / (shape * sqrt(shape + 1))),
        shapes={"a": shape},
        exponential=_gamma_form(shape, scale),
    ),
    _WEIBULL,
    _lifetime(
        "rayleigh", "rayleigh", log(x) - x**2 / 2, (1, 1), exponential=_gamma_form(S.One, scale**-2)
    ),
    _lifetime(
        "pareto",
        "pareto",
        log(shape) - (shape + 1) * log(x),
        (1 + Min(1 / shape, 1), Min(1 / shape, 1)),
        shapes={"b": shape},
        support=(scale, oo),
        from_exponential=scale * exp(t / shape),
        stated_renyi=_pareto_renyi,
    ),
    _UNIT_BETA,
    _BETA,
    _uniform(high - low),
    # SciPy's form, whose exact width is not the distance between its rounded ends.
    _uniform(width, width).given({}, name="_uniform"),
    # One break of a Dirichlet's stick. The rest of the stick is a sum, kept as two doubles.
    _UNIT_BETA.given(
        {b: b + b_low},
        name="_stick",
        parameters={a: POSITIVE, b: POSITIVE, b_low: REAL},
        within=("", {}),
    ),
)
