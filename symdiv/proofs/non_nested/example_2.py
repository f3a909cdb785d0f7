"""Example 2: hospital stays in NHANES."""

from functools import cache
from typing import NamedTuple

from mpmath import mpf

from symdiv.datasets import load_nhanes
from symdiv.proofs.logic import Figure, Misprint, Steps, agrees, calculation, figures
from symdiv.proofs.non_nested import counts
from symdiv.proofs.non_nested.counts import Fit, Law, mp


class _Study(NamedTuple):
    size: int
    data: Law
    negbin: Fit
    inflated: Fit

    def loglik(self, fit: Fit) -> mpf:
        return self.size * counts.average(self.data, [mp.log(mass) for mass in fit.law])

    def aic(self, fit: Fit) -> mpf:
        return 2 * len(fit.parameters) - 2 * self.loglik(fit)


@cache
def _study() -> _Study:
    people = load_nhanes().sort_values("y")["count"].tolist()
    data = [mp.mpf(count) / sum(people) for count in people]
    fits = counts.fit_negative_binomial(data), counts.fit_inflated_poisson(data)
    return _Study(sum(people), data, *fits)


@calculation(
    "Example 2", estimates=figures("0.1473 0.1555"), aic=Figure("8383.4"), rate=Figure("0.8609")
)
def nhanes_fits(estimates: tuple[Figure, Figure], aic: Figure, rate: Figure) -> Steps:
    """The negative binomial's estimates and AIC, and the zero-inflated rate, are as printed."""
    study = _study()
    yield agrees("The negative binomial has this mean", study.negbin.parameters[0], estimates[0])
    yield agrees("It has this size", study.negbin.parameters[1], estimates[1])
    yield agrees("It has this AIC", study.aic(study.negbin), aic)
    yield agrees("The zero-inflated Poisson has this rate", study.inflated.parameters[0], rate)


@calculation(
    "Example 2", zeros=Misprint(*figures("0.1711 0.8289")), aic=Misprint(*figures("8546.0 8545.6"))
)
def nhanes_inflated_fit(zeros: Figure, aic: Figure) -> Steps:
    """The zero-inflated Poisson fit has mass 0.8289 at its extra zeros, and AIC 8545.6.

    The printed 0.1711 is the weight of the Poisson part.
    """
    study = _study()
    yield agrees("The extra zeros have this mass", study.inflated.parameters[1], zeros)
    yield agrees("The fit has this AIC", study.aic(study.inflated), aic)


@calculation(
    "Example 2",
    estimate=Misprint(*figures("40.55 6.3626")),
    half_log_ratio=Figure("40.55"),
    divergence=Figure("43.024"),
)
def nhanes_divergence(estimate: Figure, half_log_ratio: Figure, divergence: Figure) -> Steps:
    """The paper's formula Σ r log(r/f) gives 6.3626, not 40.55.

    The printed figure matches half the log-likelihood ratio; how the authors reached it is
    unknown. The divergence between the two fitted laws, times n, is 43.024.
    """
    study = _study()
    laws = study.negbin.law, study.inflated.law
    total = study.size * counts.printed_estimate(study.data, *laws)
    yield agrees("The paper's formula has this value", total, estimate)
    log_ratio = study.loglik(study.negbin) - study.loglik(study.inflated)
    yield agrees("Half the log-likelihood ratio has this value", log_ratio / 2, half_log_ratio)
    yield agrees("n K(r:f) has this value", study.size * counts.divergence(*laws), divergence)
