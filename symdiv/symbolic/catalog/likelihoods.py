"""The log-likelihood of one row of a regression, as a function of its linear predictors.

Shapes are measured so that the simpler family lies at zero, where a fit can reach it: a negative
binomial's size and Student's degrees of freedom are both 1 / expm1(shape).
"""

from collections.abc import Mapping
from dataclasses import dataclass

import sympy
from sympy import Eq, Expr, Piecewise, Symbol, exp, log, loggamma, pi
from sympy.codegen.cfunctions import expm1, log1p

from symdiv.symbolic.stabilise.smooth import (
    Log1pRatio,
    LogAddExp,
    LogDecayRatio,
    LogNormalCdf,
    LogRising,
)

y, eta, logit, shape = sympy.symbols("y eta logit shape", real=True)
log_scale, log_other_scale = sympy.symbols("log_scale log_other_scale", real=True)
trials, dispersion = sympy.symbols("trials dispersion", positive=True)


@dataclass(frozen=True)
class Likelihood:
    """A log-likelihood in two parts, of which `constant` does not depend on the predictors."""

    predictors: tuple[Symbol, ...]
    varying: Expr
    constant: Expr


def _density(name: str, parameters: Mapping[str, Expr]) -> Expr:
    m, r, n, p, a, s, v = symbols = sympy.symbols("mean size trials p loc scale df")
    z, factorial = (y - a) / s, loggamma(y + 1)
    gammas = loggamma(y + r) - loggamma(r) - factorial
    choices = loggamma(n + 1) - factorial - loggamma(n - y + 1)
    peak = loggamma((v + 1) / 2) - loggamma(v / 2) - log(v * pi) / 2 - log(s)
    density = {
        "poisson": y * log(m) - m - factorial,
        "negbin": gammas + r * log(r / (r + m)) + y * log(m / (r + m)),
        "binomial": choices + y * log(p) + (n - y) * log(1 - p),
        "normal": -(z**2) / 2 - log(s) - log(2 * pi) / 2,
        "student-t": peak - (v + 1) / 2 * log(1 + z**2 / v),
    }[name]
    return density.subs({k: parameters[k.name] for k in symbols if k.name in parameters})


def _split_log(argument: Expr) -> Expr:
    """Write a logarithm as a sum, in which each term in the dispersion vanishes with it."""
    total = sympy.S.Zero
    for factor in sympy.Mul.make_args(sympy.factor(argument)):
        base, power = factor.as_base_exp()
        if base.is_Add and base.has(dispersion):
            start = base.subs(dispersion, 0)
            total += power * (log(start) + log1p(sympy.factor(base / start - 1)))
        else:
            total += power * log(base)
    return sympy.expand_log(total, force=True)


def _split_loggamma(argument: Expr) -> Expr:
    """Take out of log Γ(count + size) the part that grows without bound as the dispersion falls."""
    count, size = sympy.expand(argument).as_independent(dispersion, as_Add=True)
    if not (count and size):
        return loggamma(size or count)
    return LogRising(0, 1 / size, count) + loggamma(size) + count * log(size)


def _cancel(term: Expr) -> Expr:
    """Remove the 0/0 from a multiple of log1p(c dispersion) / dispersion."""
    if not sympy.denom(term).has(dispersion):
        return term
    return term.replace(log1p, lambda value: value * Log1pRatio(0, value))


def _likelihood(density: Expr, *predictors: Symbol) -> Likelihood:
    """Rewrite a textbook log density so that it stays accurate down to a dispersion of zero."""
    density = density.replace(loggamma, _split_loggamma).replace(log, _split_log)
    terms = map(_cancel, sympy.Add.make_args(sympy.expand_mul(density)))
    total = sympy.Add(*terms).subs(dispersion, expm1(shape))
    constant, varying = total.as_independent(*predictors, as_Add=True)
    # log n! - log (n - y)! would lose digits to a large number of trials.
    rest = trials - y + 1
    falling = LogRising(0, 1 / rest, y) + y * log(rest)
    constant = constant.subs(loggamma(trials + 1), falling + loggamma(rest))
    return Likelihood(predictors, varying, constant.subs(loggamma(y + 1), LogRising(0, 1, y)))


def _log_expit(value: Expr) -> Expr:
    return -LogAddExp(0, -value)


def _binomial(log_success: Expr, log_failure: Expr) -> Likelihood:
    p = Symbol("p", positive=True)
    density = _density("binomial", {"trials": trials, "p": p})
    logs = {log(p): log_success, log(1 - p): log_failure}
    expanded = _likelihood(density.subs(logs), eta)
    varying = expanded.varying.collect([value.as_coeff_Mul()[1] for value in logs.values()])
    return Likelihood((eta,), varying, expanded.constant)


def _with_zeros(count: Likelihood, at_zero: Expr, elsewhere: Expr) -> Likelihood:
    varying = Piecewise((at_zero, Eq(y, 0)), (elsewhere, True))
    return Likelihood((eta, logit, *count.predictors[1:]), varying, count.constant)


def _hazard(count: Likelihood) -> Expr:
    """Return -log P(y = 0)."""
    return -count.varying.subs(y, 0).replace(LogRising, lambda *_: 0)


def inflated(count: Likelihood) -> Likelihood:
    """Add structural zeros, with probability expit(logit)."""
    kept = -LogAddExp(0, logit)
    return _with_zeros(count, kept + LogAddExp(logit, -_hazard(count)), kept + count.varying)


def hurdle(count: Likelihood) -> Likelihood:
    """Give zero the probability expit(logit), and share out the rest as `count` does."""
    hazard = _hazard(count)
    positive = sympy.expand_log(log(hazard), force=True) + LogDecayRatio(0, hazard)
    return _with_zeros(count, _log_expit(logit), _log_expit(-logit) + count.varying - positive)


def scale_mixture(first: Likelihood) -> Likelihood:
    """Mix two scales, of which the first has the weight expit(logit)."""
    other = first.varying.subs(log_scale, log_other_scale)
    varying = LogAddExp(logit + first.varying, other) - LogAddExp(0, logit)
    return Likelihood((*first.predictors, log_other_scale, logit), varying, first.constant)


def likelihoods() -> dict[str, Likelihood]:
    """Return every likelihood by the name of its kernel."""
    mean, size = {"mean": exp(eta)}, 1 / dispersion
    located = {"loc": eta, "scale": exp(log_scale)}
    poisson = _likelihood(_density("poisson", mean), eta)
    negbin = _likelihood(_density("negbin", {**mean, "size": size}), eta, shape)
    normal = _likelihood(_density("normal", located), eta, log_scale)
    student = _likelihood(_density("student-t", {**located, "df": size}), eta, log_scale, shape)
    return {
        "poisson": poisson,
        "negbin": negbin,
        "zip": inflated(poisson),
        "zinb": inflated(negbin),
        "hurdle-poisson": hurdle(poisson),
        "hurdle-negbin": hurdle(negbin),
        "binomial-logit": _binomial(_log_expit(eta), _log_expit(-eta)),
        "binomial-probit": _binomial(LogNormalCdf(0, eta), LogNormalCdf(0, -eta)),
        "normal": normal,
        "student-t": student,
        "normal-mixture": scale_mixture(normal),
    }
