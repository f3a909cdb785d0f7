"""The built-in families of counts. Entries that share a name differ in their parameters."""

from sympy import Abs, Eq, Expr, Interval, Max, Piecewise, S, exp, log, loggamma, oo, sqrt, symbols

from symdiv.symbolic.families.definition import (
    COUNT,
    EXTENDED,
    NON_NEGATIVE,
    POSITIVE,
    PROBABILITY,
    Exponential,
    Family,
    ZeroModified,
    eta,
    x,
)

mean, p, zero, trials = symbols("mean p zero trials", nonnegative=True)
size = symbols("size", positive=True)
logit = symbols("logit", extended_real=True)

POISSON = Family(
    "poisson",
    {mean: NON_NEGATIVE},
    x * log(mean) - mean - loggamma(x + 1),
    (S.Zero, oo),
    (mean, sqrt(mean)),
    ("poisson", {"mu": mean}),
    discrete=True,
    certain=((Eq(mean, 0), S.Zero),),
    exponential=Exponential((log(mean),), exp(eta[0])),
)


def _waiting(success: Expr, failure: Expr, log_success: Expr, **fields: object) -> Family:
    """Define the number of failures before `size` successes."""
    return Family(
        "negbin",
        log_density=(loggamma(x + size) - loggamma(size) - loggamma(x + 1))
        + (size * log_success + x * log(failure)),
        support=(S.Zero, oo),
        bulk=(size * failure / success, sqrt(size * failure) / success),
        scipy=("nbinom", {"n": size, "p": success}),
        discrete=True,
        exponential=Exponential((log(failure),), -size * log(1 - exp(eta[0])), (-eta[0],), (size,)),
        **fields,  # type: ignore[arg-type]
    )


NEGBIN = _waiting(
    size / (size + mean),
    mean / (size + mean),
    -log(1 + mean / size),
    parameters={mean: NON_NEGATIVE, size: POSITIVE},
    certain=((Eq(mean, 0), S.Zero),),
)
_NEGBIN_P = _waiting(
    p,
    1 - p,
    log(p),
    parameters={size: POSITIVE, p: Interval.Lopen(0, 1)},
    certain=((Eq(p, 1), S.Zero),),
)

_LOG_CHOICES = loggamma(trials + 1) - loggamma(x + 1) - loggamma(trials - x + 1)
BINOMIAL = Family(
    "binomial",
    {trials: COUNT, p: PROBABILITY},
    _LOG_CHOICES + x * log(p) + (trials - x) * log(1 - p),
    (S.Zero, trials),
    (trials * p, sqrt(trials * p * (1 - p))),
    ("binom", {"n": trials, "p": p}),
    discrete=True,
    certain=((Eq(p, 0), S.Zero), (Eq(p, 1), trials), (Eq(trials, 0), S.Zero)),
    exponential=Exponential((log(p) - log(1 - p),), trials * log(1 + exp(eta[0])), fixed=(trials,)),
)
_BINOMIAL_LOGIT = BINOMIAL.given(
    {p: 1 / (1 + exp(-logit))},
    parameters={trials: COUNT, logit: EXTENDED},
    log_density=_LOG_CHOICES
    - (x * Max(-logit, 0) + (trials - x) * Max(logit, 0) + trials * log(1 + exp(-Abs(logit)))),
    certain=((Eq(logit, -oo), S.Zero), (Eq(logit, oo), trials), (Eq(trials, 0), S.Zero)),
    exponential=Exponential((logit,), trials * log(1 + exp(eta[0])), fixed=(trials,)),
    sign=logit,
)


def _bernoulli(binomial: Family) -> Family:
    _, chance = binomial.parameters
    return binomial.given(
        {trials: 1},
        name="bernoulli",
        log_density=(binomial.log_density - _LOG_CHOICES).subs(trials, 1),
        scipy=("bernoulli", {"p": binomial.scipy[1]["p"]}),
        within=("binomial", {"trials": S.One, str(chance): chance}),
    )


def _with_zeros(name: str, base: Family, hurdle: bool) -> Family:
    """Define counts that are zero with probability `zero`, and else come from `base`.

    Past a hurdle, they come from the positive part of `base`.
    """
    at_zero = exp(base.log_density.subs(x, 0))
    factor = (1 - zero) / (1 - at_zero) if hurdle else 1 - zero
    mass = zero if hurdle else zero + factor * at_zero
    # Without inflation, the mass at zero may be too small for a double.
    log_mass = Piecewise((-oo if hurdle else log(at_zero), Eq(zero, 0)), (log(mass), True))
    return base.given(
        {},
        name=name,
        parameters={**base.parameters, **({mean: POSITIVE} if hurdle else {}), zero: PROBABILITY},
        log_density=Piecewise((log_mass, Eq(x, 0)), (log(factor) + base.log_density, True)),
        certain=((Eq(zero, 1), S.Zero), *(() if hurdle else base.certain)),
        exponential=None,
        modified=ZeroModified(base, mass, factor),
    )


COUNTS = (
    POISSON,
    NEGBIN,
    _NEGBIN_P,
    _NEGBIN_P.given(
        {size: 1, x: x - 1},
        name="geometric",
        support=(S.One, oo),
        scipy=("geom", {"p": p}),
        certain=((Eq(p, 1), S.One),),
    ),
    BINOMIAL,
    _BINOMIAL_LOGIT,
    _bernoulli(BINOMIAL),
    _bernoulli(_BINOMIAL_LOGIT),
    _with_zeros("zip", POISSON, hurdle=False),
    _with_zeros("zinb", NEGBIN, hurdle=False),
    _with_zeros("hurdle-poisson", POISSON, hurdle=True),
    _with_zeros("hurdle-negbin", NEGBIN, hurdle=True),
)
