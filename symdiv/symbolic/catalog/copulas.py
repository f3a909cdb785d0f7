"""The built-in copulas. Each is compared with independence."""

from sympy import (
    Abs,
    EulerGamma,
    Expr,
    Interval,
    S,
    Symbol,
    atanh,
    cos,
    digamma,
    exp,
    expint,
    hyper,
    log,
    loggamma,
    oo,
    pi,
    polylog,
    sinh,
    sqrt,
    zeta,
)
from sympy.codegen.cfunctions import expm1, log1p

from symdiv.symbolic.catalog import student
from symdiv.symbolic.catalog.entries import Entry, Forms, Integrals, Patch, s, shape, z
from symdiv.symbolic.links import Copula, ImplicitCopula
from symdiv.symbolic.stabilise.lowering import q
from symdiv.symbolic.stabilise.primitives import (
    below,
    expit,
    extended,
    grouped,
    log1p_ratio,
    log_exprel,
    log_gamma_ratio,
    logaddexp,
    softplus,
)

u, v = Symbol("u", positive=True), Symbol("v", positive=True)
x, y = Symbol("x", real=True), Symbol("y", real=True)
theta, rho = Symbol("theta", real=True), Symbol("rho", real=True)
# The coordinates of the patches, which are logs of lengths.
outer, inner = Symbol("outer", real=True), Symbol("inner", real=True)

CORRELATIONS = Interval.open(-1, 1)
_quadratic = (x**2 - 2 * rho * x * y + y**2) / (1 - rho**2)


def _odds(parameter: Symbol) -> Expr:
    """Return a size that spreads out the approach to ±1."""
    return Abs(parameter) / (1 - Abs(parameter))


def _gaussian() -> Entry:
    rest, p = grouped((1 - z) * (1 + z)), grouped(1 - q)
    log_rest, odds = below(z, 0.5, log1p(-(z**2)), log(rest)), grouped(z**2 / rest)

    # log(1 - (k z)²) next to its pole, for the k of each direction.
    pole, pole_reverse = (log(extended(1 - k * z)) + log1p(k * z) for k in (q - 1, q))
    step, back = grouped(p * z), grouped(p * (1 + q) * odds)
    forward = below(
        q,
        0.5,
        (q * log_rest + log1p(q * (2 - q) * odds)) / (2 * p),
        below(-step, 0.5, -step * z * log1p_ratio(-(step**2)) / 2, pole / (2 * p)) - log_rest / 2,
    )
    reverse = below(
        q,
        0.5,
        (log1p(-(grouped(q * z) ** 2)) - q * log_rest) / (2 * p),
        below(
            -back, 0.5, (1 + q) * odds * log1p_ratio(back) / 2, (pole_reverse - log_rest) / (2 * p)
        )
        + log_rest / 2,
    )
    joint = exp(-_quadratic / 2) / (2 * pi * sqrt(1 - rho**2))
    return Entry(
        "gaussian",
        "Gaussian",
        ImplicitCopula(joint, exp(-(x**2) / 2) / sqrt(2 * pi), x, y, {rho: CORRELATIONS}),
        ("normal",),
        Forms(
            -log(1 - rho**2) / 2,
            log(1 - rho**2) / 2 + rho**2 / (1 - rho**2),
            (1 - rho**2) ** ((1 - s) / 2) / sqrt(1 - (1 - s) ** 2 * rho**2),
        ),
        Integrals(Abs(rho), margins=(1 - (q - 1) * z, 1 - q * z), elementary=(forward, reverse)),
    )


def _fgm() -> Entry:
    """The density is 1 ± |θ| exp(-τ), where τ has a gamma law of shape 2."""
    size, tau = grouped(1 / (1 + 1 / z)), exp(inner)
    near_zero = logaddexp(-log1p(z), log(size) + inner + log_exprel(-tau))
    ratios = log1p(size * exp(-tau)), below(z, 1, log1p(-size * exp(-tau)), near_zero)
    second, axis = grouped(2 * inner - tau - log(2)), (inner, -oo, oo, 0, -log1p(z))
    chi, level = (polylog(2, theta) - polylog(2, -theta)) / 2, log(1 - theta**2) / 2
    return Entry(
        "fgm",
        "Farlie-Gumbel-Morgenstern",
        Copula(1 + theta * (1 - 2 * u) * (1 - 2 * v), u, v, {theta: Interval(-1, 1)}),
        stated=Forms(
            level + (theta + 3 / theta) * atanh(theta) / 4 + chi / (2 * theta) - S(5) / 4,
            2 - level - (atanh(theta) + chi) / theta,
            hyper([-s / 2, (1 - s) / 2, S.Half], [S(3) / 2, S(3) / 2], theta**2),
        ),
        integrals=Integrals(
            _odds(theta),
            tuple(Patch((axis,), second + ratio, second, ratio) for ratio in ratios),
            margins=(S.One, below(z, oo, 1, 3 - q)),
        ),
    )


def _frank() -> Entry:
    """The patch is the quarter u < v < 1 - u, where v - u is exp(outer)."""
    eta = 1 - exp(-theta)
    below_line = (eta - (1 - exp(-theta * u)) * (1 - exp(-theta * v))) ** 2
    level, decay = log(theta / (2 * sinh(theta / 2))), exp(-Abs(theta))
    # The integrals of t / (exp(t) - 1) and t² / (exp(t) - 1) from 0 to |θ|.
    first = zeta(2) + Abs(theta) * log(1 - decay) - polylog(2, decay)
    second = 2 * (zeta(3) - polylog(3, decay) - Abs(theta) * polylog(2, decay))
    second += theta**2 * log(1 - decay)

    gap, room = exp(outer), -expm1(outer)
    low = room * exp(inner) / 2
    corner = grouped(expm1(-z * low) / expm1(-z)) * -expm1(-z * (room - low))
    ratio = grouped(-log_exprel(-z) - z * gap - 2 * log1p(exp(-z * gap) * corner))
    measure = grouped(log(2) + outer + inner + log(room))
    axes = (outer, -oo, 0, -log1p(z)), (inner, -oo, 0, -log1p(z * room))
    return Entry(
        "frank",
        "Frank",
        Copula(theta * eta * exp(-theta * (u + v)) / below_line, u, v, {theta: S.Reals}),
        stated=Forms(
            level + Abs(theta) / 2 - 2 + 2 * first / Abs(theta),
            -level - Abs(theta) / 6 + 2 * first / Abs(theta) - 4 * second / theta**2,
        ),
        integrals=Integrals(Abs(theta), (Patch(axes, measure + ratio, measure, ratio),)),
    )


def _clayton() -> Entry:
    """The patch is the half u < v, where -log v is exp(inner) and log(v / u) is exp(outer)."""
    c = (1 + theta) * (u * v) ** (-1 - theta) * (u**-theta + v**-theta - 1) ** (-2 - 1 / theta)
    series = hyper([1, 1, 2], [2 + 1 / theta] * 2, 1)
    moment = hyper([s * (2 + 1 / theta), 1, 1], [1 + s + 1 / theta] * 2, 1)

    gap, near = exp(outer), exp(inner)
    rise, far_rise = -expm1(-z * near), -expm1(-z * (near + gap))
    bend, both = log1p(exp(-z * gap) * rise), rise * far_rise
    slack = below(both, 0.5, grouped(rise / z) * far_rise * log1p_ratio(-both), near - bend / z)
    measure, core = log(2) + outer + inner - gap, grouped(log1p(z) - z * gap - 2 * bend)
    patch = Patch(
        tuple((variable, -oo, oo, 0, -log1p(z)) for variable in (outer, inner)),
        measure + core - near - bend / z,
        measure - 2 * near,
        core + slack,
    )
    return Entry(
        "clayton",
        "Clayton",
        Copula(c, u, v, {theta: Interval(0, oo)}),
        stated=Forms(
            log(1 + theta) - theta / (1 + theta),
            2 * theta - log(1 + theta) - theta * (2 * theta + 1) / (1 + theta) ** 2 * series,
            (1 + theta) ** s / (1 + s * theta) ** 2 * moment,
        ),
        integrals=Integrals(theta, (patch,), margins=(2 - q, 1 - (q - 1) * z)),
    )


def _gumbel() -> Entry:
    """The patch is the half u < v, where -log u is exp(inner) and log v / log u is exp(-τ)."""
    a, b = -log(u), -log(v)
    total = (a**theta + b**theta) ** (1 / theta)
    c = exp(-total) / (u * v) * (a * b) ** (theta - 1) * total ** (1 - 2 * theta)

    tau, power, size = exp(outer), grouped(1 + z), exp(inner)
    share = exp(-tau)
    log_norm = softplus(-power * tau) / power
    log_shrink = (log1p(expit(-tau) * expm1(-z * tau)) - z * softplus(-tau)) / power
    core = grouped(softplus(log(z) - inner - log_norm) - z * (tau + 2 * log_norm))
    measure = log(2) + outer - tau + 2 * inner
    patch = Patch(
        ((outer, -oo, oo, 0, -log1p(z)), (inner, -oo, oo, 0, below(z, 1, log(z), 0))),
        measure + core - size * exp(log_norm),
        measure - size * (1 + share),
        core - size * grouped((1 + share) * expm1(log_shrink)),
    )
    return Entry(
        "gumbel",
        "Gumbel",
        Copula(c * (total + theta - 1), u, v, {theta: Interval(1, oo)}),
        stated=Forms(
            EulerGamma - 1 + log(theta - 1) + (1 + exp(theta - 1) * expint(1, theta - 1)) / theta
        ),
        integrals=Integrals(theta - 1, (patch,), margins=(2 - q, 1 - (q - 1) * z)),
    )


def _student() -> Entry:
    """The patches are ±y in (0, x), where x is exp(inner) √ν and |y| / x is exp(-τ)."""
    df = Symbol("nu", positive=True)
    joint = (1 + _quadratic / df) ** (-df / 2 - 1) / (2 * pi * sqrt(1 - rho**2))
    kl = 2 * loggamma((df + 1) / 2) - loggamma(df / 2) - loggamma(df / 2 + 1)
    kl = (df + 1) * (digamma((df + 1) / 2) - digamma(df / 2)) - kl - 1 - 2 / df
    domains = {rho: CORRELATIONS, df: Interval.open(0, oo)}

    tau, half = exp(outer), grouped(shape / 2)
    size, lack = grouped(z / (1 + z)), grouped(1 / (1 + z))
    rest = grouped(lack * (1 + size))
    log_rest = below(z, 1, log1p(-(size**2)), log(rest))
    other = grouped(inner - tau)
    margins = grouped(softplus(2 * inner) + softplus(2 * other))
    x_out, y_out, x_in, y_in = (expit(sign * 2 * at) for sign in (1, -1) for at in (inner, other))
    second = log(4) + outer + student.log_measure(inner, shape) + student.log_measure(other, shape)
    patches = []
    for sign, miss in ((1, expm1(-tau) + lack), (-1, exp(-tau) + size)):
        log_slope = log1p(grouped(miss) ** 2 / rest)
        radius = grouped(2 * inner + log_slope)  # the log of the quadratic form over ν
        cross = size * (x_out * y_in + y_out * x_in) - 2 * sign * x_out * y_in * exp(-tau)
        excess = grouped(size / rest * cross - x_out * y_out)
        apart = softplus(radius) - margins
        log_excess = below(z, 1, below(Abs(excess), 0.5, log1p(excess), apart), apart)
        ratio = -2 * log_gamma_ratio(half) - (log_rest + margins) / 2 - (half + 1) * log_excess
        first = log(2 * shape / pi) - log_rest / 2 + outer - tau - log_slope
        first -= softplus(-radius) + half * softplus(radius)
        width = -log1p(shape) / 2
        axes = (
            (outer, -oo, oo, 0, -log1p(z) / 2),
            (inner, -oo, oo, width, width - log_slope / 2, width + tau),
        )
        patches.append(Patch(axes, first, second, ratio))
    return Entry(
        "student-t",
        "Student t",
        ImplicitCopula(joint, student.density(x, df), x, y, domains),
        ("t",),
        Forms(kl - log(1 - rho**2) / 2),
        Integrals(_odds(rho), tuple(patches), margins=(2 - q, 1 - q + shape), vanishes=False),
        limits={df: Interval(S(1) / 100, S(10) ** 100)},
    )


def _wrapped_cauchy() -> Entry:
    """Its log ratio has the law of the Cauchy link's at a shift of 2 |ρ| / √(1 - ρ²)."""
    c = (1 - rho**2) / (1 + rho**2 - 2 * rho * cos(2 * pi * (u - v)))
    gap, kl = 2 * z / sqrt(1 + 2 * z), -log(1 - rho**2)
    return Entry(
        "wrapped-cauchy",
        "wrapped Cauchy",
        Copula(c, u, v, {rho: CORRELATIONS}),
        stated=Forms(kl, kl, hyper([s, 1 - s], [1], -(rho**2) / (1 - rho**2))),
        integrals=student.shifted(_odds(rho), S.One, gap, log(gap)),
        symmetry_proof="wrapped_cauchy_copula",
    )


COPULAS = (_gaussian(), _fgm(), _frank(), _clayton(), _gumbel(), _student(), _wrapped_cauchy())
