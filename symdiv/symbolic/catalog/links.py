"""The built-in links. In each, θ = 0 is no effect and a positive θ means earlier events."""

from sympy import (
    Abs,
    Expr,
    Interval,
    Piecewise,
    S,
    Symbol,
    cosh,
    exp,
    hyper,
    log,
    oo,
    pi,
    sinh,
    sqrt,
)
from sympy.codegen.cfunctions import expm1, log1p
from sympy.codegen.numpy_nodes import logaddexp, maximum, minimum

from symdiv.symbolic import LocationLink, SurvivalLink
from symdiv.symbolic.catalog import student
from symdiv.symbolic.catalog.entries import (
    Entry,
    Forms,
    Integrals,
    Patch,
    Tail,
    Transfer,
    odds,
    s,
    shape,
    z,
)
from symdiv.symbolic.stabilise.halves import t
from symdiv.symbolic.stabilise.lowering import q
from symdiv.symbolic.stabilise.primitives import atan_ratio, below, expit, grouped, softplus

x, y = Symbol("x", real=True), Symbol("y", real=True)
u = Symbol("u", positive=True)
theta = Symbol("theta", real=True)


def _change_point() -> Entry:
    """F is multiplied by exp(θ) up to odds of -θ, and from there on S is divided by it."""
    p = 1 / (1 + exp(-theta))
    G = Piecewise(((1 - p) * u / p, u < p), (1 - p + p * (u - p) / (1 - p), True))

    def early(at: Expr, effect: Expr) -> Expr:
        return at + effect - logaddexp(at, log(-expm1(at + effect)))

    forward = Piecewise((early(odds, theta), odds < -theta), (-early(-odds, -theta), True))
    log_slope = Piecewise((theta, odds < -theta), (-theta, True))
    return Entry(
        "change-point",
        "change point",
        SurvivalLink(G, u, {theta: S.Reals}),
        transfer=Transfer(forward, forward.subs(theta, -theta), log_slope),
    )


def _cauchy() -> Entry:
    near = atan_ratio(below(t, 1, t, 1 / t))
    mills = below(t, 1, (1 + t**2) * (pi / 2 - t * near), (t + 1 / t) * near)
    return Entry(
        "cauchy",
        "generalised Cauchy",
        LocationLink(1 / (pi * (1 + x**2)), x),
        ("cauchit",),
        Forms(moment=hyper([s, 1 - s], [1], -(theta**2) / 4)),
        student.shifted(Abs(theta), S.One, z, log(z)),
        Tail(-log(pi) - student.log1p_square(t, S.One), -2 / (t + 1 / t), mills),
        derives_kl=True,
    )


def _hypsecant() -> Entry:
    """Its log ratio has the law of the Cauchy link's at a shift of 2 sinh(θ/2)."""
    decay, rest = exp(-t), -expm1(-z)
    return Entry(
        "hypsecant",
        "generalised hyperbolic secant",
        LocationLink(1 / (pi * cosh(x)), x),
        ("hyperbolic-secant",),
        Forms(moment=hyper([s, 1 - s], [1], -(sinh(theta / 2) ** 2))),
        student.shifted(Abs(theta), S.One, exp(z / 2) * rest, z / 2 + log(rest)),
        Tail(
            log(2 / pi) - t - log1p(grouped(decay) ** 2),
            expm1(-2 * t) / (1 + grouped(decay) ** 2),
            (1 + grouped(decay) ** 2) * atan_ratio(decay),
        ),
        derives_kl=True,
    )


def _student() -> Entry:
    df = Symbol("nu", positive=True)
    a, at = (df + 1) / 2, -(theta**2) / (4 * df)
    kl = a * theta**2 / (df + 3) * hyper([1, 1, a + 1, df / 2 + 1], [2, a / 2 + 1, (a + 3) / 2], at)
    return Entry(
        "student-t",
        "generalised Student t",
        LocationLink(student.density(x, df), x, {df: Interval.open(0, oo)}),
        ("t",),
        Forms(kl, kl, hyper([a * s, a * (1 - s), df / 2], [a / 2, (a + 1) / 2], at)),
        student.shifted(Abs(theta), shape, z / sqrt(shape), log(z) - log(shape) / 2),
        student.tail(),
        limits={df: Interval(S(10) ** -100, S(10) ** 100)},
    )


def _scale_hazard(at: Expr, effect: Expr) -> Expr:
    """Return what log odds `at` become when the cumulative hazard is scaled by exp(`effect`)."""
    # Below -40, the log odds and the log of the hazard are the same double.
    log_hazard = effect + log(logaddexp(0, maximum(at, -40))) + minimum(at + 40, 0)
    hazard = exp(maximum(log_hazard, -40))
    return hazard + log(-expm1(-hazard)) + minimum(log_hazard + 40, 0)


def _yang_prentice() -> Entry:
    """The hazard ratio runs from exp(θ₁) at first to exp(θ₂) at last. x is the log odds of F_0."""
    short, long = Symbol("theta_1", real=True), Symbol("theta_2", real=True)
    r, b = exp(short - long), exp(long)
    c = 1 + s * (b - 1)

    gap = grouped(z - shape)
    hazard = softplus(x + gap)
    first = grouped(shape - softplus(-x - gap) - exp(shape) * hazard)
    second = grouped(-softplus(x) - softplus(-x))
    near = z - expm1(shape) * hazard - 2 * log1p(expit(x) * expm1(gap))
    ratio = below(Abs(z - shape) + Abs(shape), 1, near, first - second)

    # With a low final hazard, f_θ lies near x = exp(-θ₂), so the late patch is in the log of x.
    turn = grouped(below(gap, 0, -gap, 0) + 4)
    late = [part.xreplace({x: grouped(turn + exp(y))}) for part in (first, second, ratio)]
    patches = (
        Patch(((x, -oo, turn, 0, -gap, -z),), first, second, ratio),
        Patch(((y, -oo, oo, 0, -shape),), late[0] + y, late[1] + y, late[2]),
    )

    lead = short - long
    growth = logaddexp(lead - logaddexp(0, -odds), -logaddexp(0, odds))
    return Entry(
        "yang-prentice",
        "Yang-Prentice",
        SurvivalLink((1 + r * (1 - u) / u) ** -b, u, {short: S.Reals, long: S.Reals}),
        stated=Forms(
            kl_reverse=(r * b + 1) * (short - long) / (r - 1) - long - 2,
            moment=b**s * r ** (1 - s) / c * hyper([2 - 2 * s, c], [c + 1], 1 - r),
        ),
        integrals=Integrals(
            short,
            patches,
            margins=(1 + q * expm1(shape), 1 + (1 - q) * expm1(shape)),
            vanishes=False,
        ),
        transfer=Transfer(
            _scale_hazard(odds + lead, long),
            _scale_hazard(odds, -long) - lead,
            short - expm1(long) * logaddexp(0, odds + lead) - 2 * growth,
        ),
        limits=dict.fromkeys((short, long), Interval(-400, 400)),
    )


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
    _change_point(),
    _cauchy(),
    _hypsecant(),
    _student(),
    _yang_prentice(),
)
