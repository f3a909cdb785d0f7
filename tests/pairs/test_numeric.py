"""Pairs with no closed form, against values worked out by hand or by other means."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mpmath import mp
from scipy import special, stats

import symdiv as sd

D = sd.distribution


def close(value, rel=1e-10):
    return pytest.approx(value, rel=rel, abs=0)


def from_normal(p, loc, scale):
    """K(p : normal), from SciPy's entropy and moments."""
    spread = (p.var() + (p.mean() - loc) ** 2) / scale**2
    return spread / 2 + np.log(2 * np.pi * scale**2) / 2 - p.entropy()


@pytest.mark.parametrize(
    "p",
    [
        stats.laplace(1e6, 1e-6),
        stats.logistic(-3e4, 1e-3),
        stats.t(2.5),
        stats.gamma(0.05),
        stats.gamma(3, loc=-2),
        stats.beta(0.2, 0.4),
        stats.uniform(2, 1e-7),
        stats.lognorm(2),
        stats.pareto(2.2),
        stats.triang(0.3),
        stats.arcsine(),
        stats.dweibull(0.7),
        stats.truncnorm(-1, 2, loc=1e5, scale=1e-3),
        stats.chi(3, scale=1e-9),
    ],
    ids=lambda p: p.dist.name,
)
def test_any_density_against_a_normal(p):
    found = sd.kl(p, stats.norm(0.5, 2), full_output=True)
    assert found.value == close(from_normal(p, 0.5, 2))
    assert found.method == "quadrature"
    assert 0 <= found.error <= 1e-10 * found.value


@settings(max_examples=60)
@given(st.floats(-8, 8), st.floats(-8, 8), st.floats(-6, 6), st.floats(0.05, 0.95))
def test_narrow_and_distant_peaks_are_found(log_shift, log_scale, log_other, order):
    p, r = D("normal", loc=10**log_shift, scale=10**log_scale), D("normal", scale=10**log_other)
    for q in (1, order):
        assert sd.renyi(sd.mixture([p]), r, q) == close(sd.renyi(p, r, q))


def test_a_light_narrow_component_counts():
    spike, weight = D("normal", loc=1e4, scale=1e-8), 1e-9
    mixed = sd.mixture([D("normal"), spike], [1 - weight, weight])
    expected = (1 - weight) * np.log1p(-weight) + weight * (
        np.log(weight) + sd.kl(spike, D("normal"))
    )
    assert sd.kl(mixed, D("normal")) == close(expected)


@pytest.mark.parametrize(
    ("p", "r", "order"),
    [
        (stats.cauchy(), stats.norm(), 1),
        (stats.t(2), stats.norm(), 1),
        (stats.cauchy(), stats.laplace(), 1),
        (stats.norm(), stats.expon(), 1),
        (stats.gamma(2), stats.gamma(2, loc=1e-9), 1),
        (stats.expon(), stats.invgamma(2), 1),
        (stats.pareto(0.9), stats.expon(), 1),
        (stats.levy(), stats.expon(), 1),
        (stats.laplace(), stats.norm(0, 100), 1.01),
        (stats.t(3), stats.t(7), 2),
        (stats.gamma(0.5), stats.weibull_min(2), 2),
        (stats.uniform(), stats.expon(loc=1), 0.5),
        (stats.poisson(2), stats.binom(50, 0.04), 1),
        (stats.poisson(2), stats.geom(0.3), 1),
        (stats.nbinom(2, 0.5), stats.poisson(2), 1.5),
        (stats.zipf(1.8), stats.geom(0.5), 1),
    ],
)
def test_a_mismatched_support_or_divergent_tail_is_infinite(p, r, order):
    assert sd.renyi(p, r, order) == np.inf


def test_a_tail_that_only_just_converges_is_finite():
    assert sd.kl(stats.t(2.05), stats.norm()) == close(from_normal(stats.t(2.05), 0, 1))


@pytest.mark.parametrize("order", [1, 0.4, 1.2])
@pytest.mark.parametrize(
    ("p", "r"),
    [
        (stats.poisson(3), stats.nbinom(2, 0.4)),
        (stats.binom(4000, 0.5), stats.poisson(1990)),
        (stats.betabinom(30, 2, 3), stats.binom(30, 0.4)),
        (stats.skellam(3, 2), stats.dlaplace(0.4)),
        (stats.rv_discrete(values=([0, 3, 900], [0.5, 0.3, 0.2])), stats.geom(0.01, loc=-1)),
    ],
)
def test_counts_match_a_plain_sum(p, r, order):
    k = np.arange(-100, 4001)
    k = k[p.pmf(k) > 0]
    ratio = p.logpmf(k) - r.logpmf(k)
    if order == 1:
        expected = p.pmf(k) @ ratio
    else:
        expected = special.logsumexp(p.logpmf(k) + (order - 1) * ratio) / (order - 1)
    found = sd.renyi(p, r, order, full_output=True)
    assert (found.value, found.method) == (close(expected, 1e-9), "summation")


def test_huge_counts_keep_their_inflated_zero():
    inflated, plain = D("zip", mean=1e9, zero=0.25), D("poisson", mean=1e9)
    assert sd.kl(plain, inflated) == close(-np.log(0.75))
    assert sd.kl(inflated, plain) == close(0.75 * np.log(0.75) + 0.25 * (np.log(0.25) + 1e9))


def test_a_negative_binomial_near_its_limit():
    size = np.array([1e6, 1e10, 1e15, 1e20])
    found = sd.kl(D("negbin", mean=2, size=size), D("poisson", mean=2))
    np.testing.assert_allclose(found * size**2, 1, rtol=1e-5)  # (mean / size)² / 4


def test_histograms_may_have_gaps():
    edges = np.arange(5.0)
    p, r = (stats.rv_histogram((counts, edges)) for counts in ([1, 0, 2, 1], [2, 1, 1, 4]))
    assert sd.kl(p, r) == close(stats.entropy([1, 0, 2, 1], [2, 1, 1, 4]))
    assert sd.kl(r, p) == np.inf


def test_more_digits():
    with mp.workdps(50):
        expected = 1 + mp.log(2 * mp.pi) / 2 - (1 + mp.log(2))
        assert abs(sd.kl(stats.laplace(), stats.norm(), dps=35) / expected - 1) < 1e-35
        assert abs(sd.kl(stats.expon(), stats.expon(scale=2), dps=40) - (mp.log(2) - 0.5)) < 1e-40
        assert (
            abs(sd.kl(D("poisson", mean=1), D("negbin", mean=1, size=1), dps=30) - _sum()) < 1e-30
        )
    with pytest.raises(ValueError, match="only double precision"):
        sd.kl(stats.skewnorm(1), stats.norm(), dps=30)
    with pytest.raises(ValueError, match=r"dps must be a whole number in \[1, 1000\]"):
        sd.kl(stats.norm(), stats.norm(1), dps=10**6)


def _sum():
    masses = [mp.exp(-1) / mp.factorial(k) for k in range(60)]
    return mp.fsum(mass * mp.log(mass * 2 ** (k + 1)) for k, mass in enumerate(masses))


def test_a_mass_function_against_a_density_is_an_error():
    with pytest.raises(ValueError, match="poisson has a mass function and normal a density"):
        sd.kl(stats.norm(), stats.poisson(3))


class Rippled(stats.rv_continuous):
    """A uniform density with a ripple that no rule can follow."""

    def _pdf(self, x, depth):
        return 1 + depth * np.sin(1e9 * x)

    def _ppf(self, q, depth):
        return q


def test_a_tolerance_that_is_out_of_reach_raises():
    rippled = Rippled(a=0, b=1, name="rippled")(1e-6)
    with pytest.raises(sd.ToleranceError, match="did not reach a relative error of 1e-10"):
        sd.kl(rippled, stats.norm())
    assert sd.kl(rippled, stats.norm(), rtol=1e-4) == close(
        from_normal(stats.uniform(), 0, 1), 1e-4
    )
