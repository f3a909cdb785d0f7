"""Negative binomial and zero-inflated Poisson laws, fitted to 25 digits.

These share no code with the library's fitters. A law is the list of its probabilities.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

from mpmath import MPContext, mpf

from symdiv.proofs.logic.numeric import DIGITS

mp = MPContext()
mp.dps = DIGITS

SUPPORT = 120
"""Counts from here on have probability below 1e-25 under every law that is summed over."""

Law = Sequence[mpf]


@dataclass(frozen=True)
class Fit:
    """A maximum likelihood estimate, and the law that it gives."""

    parameters: tuple[mpf, mpf]
    law: Law


def average(law: Law, values: Sequence[mpf] = range(SUPPORT)) -> mpf:
    """Return the mean of `values`, by default the count itself."""
    return mp.fdot(zip(law, values, strict=False))


def log_ratio(first: Law, second: Law) -> list[mpf]:
    """Return the log-ratio of two laws at each count."""
    return [mp.log(a / b) for a, b in zip(first, second, strict=True)]


def divergence(first: Law, second: Law) -> mpf:
    """Return K(first : second)."""
    return average(first, log_ratio(first, second))


def printed_estimate(data: Law, reference: Law, fitted: Law) -> mpf:
    """Return the mean over `data` of r log(r/f), the summand of the paper's estimate."""
    ratios = log_ratio(reference, fitted)
    return average(data, [r * ratio for r, ratio in zip(reference, ratios, strict=True)])


def inflated_poisson(rate: mpf, zeros: mpf) -> Law:
    """Mix a Poisson law with a mass `zeros` at 0."""
    start = (1 - zeros) * mp.exp(-rate)
    law = list(accumulate(range(1, SUPPORT), lambda last, k: last * rate / k, initial=start))
    return [zeros + start, *law[1:]]


def negative_binomial(mean: mpf, size: mpf) -> Law:
    """Return the law with this mean and with variance mean + mean²/size."""
    odds = mean / (mean + size)
    start = (1 - odds) ** size
    return list(
        accumulate(
            range(SUPPORT - 1), lambda last, k: last * odds * (size + k) / (k + 1), initial=start
        )
    )


def fit_negative_binomial(data: Law) -> Fit:
    """Estimate the mean and the size. The score of the size has one root, if overdispersed."""
    mean = average(data)
    variance = average(data, [(k - mean) ** 2 for k in range(SUPPORT)])

    def score(log_size: mpf) -> mpf:
        size = mp.exp(log_size)
        digammas = list(accumulate((1 / (size + k) for k in range(len(data))), initial=0))
        return average(data, digammas) / mp.log1p(mean / size) - 1

    by_moments = mp.log(mean**2 / (variance - mean))
    size = mp.exp(mp.findroot(score, (by_moments - 2, by_moments + 1), solver="pegasus"))
    return Fit((mean, size), negative_binomial(mean, size))


def fit_inflated_poisson(data: Law) -> Fit:
    """Estimate the rate and the mass at 0. The fit matches the mean and the share of zeros."""
    mean = average(data)
    positive_mean = mean / (1 - data[0])
    rate = mp.findroot(lambda rate: rate + positive_mean * mp.expm1(-rate), positive_mean)
    zeros = 1 - mean / rate
    return Fit((rate, zeros), inflated_poisson(rate, zeros))


@cache
def inflated_and_nearest(rate: str, zeros: str) -> tuple[Law, Law]:
    """Return a zero-inflated Poisson law and the negative binomial that fits it best."""
    law = inflated_poisson(mp.mpf(rate), mp.mpf(zeros))
    return law, fit_negative_binomial(law).law
