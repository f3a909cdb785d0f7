"""Equilibrium distributions, parents, and divergences between survival functions."""

import pickle

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import symdiv as sd
from symdiv.divergence.derived import summaries

EXPONENTIAL, PO = stats.expon(), sd.link("po")
TAILS = np.array([1e-200, 1e-9, 0.3])

KNOWN = {
    "exponential": (stats.expon(scale=1e-9), stats.expon(scale=1e-9)),
    "rayleigh": (stats.rayleigh(scale=1e9), stats.halfnorm(scale=1e9)),
    "lomax": (stats.lomax(2.5), stats.lomax(1.5)),
    "weibull": (stats.weibull_min(0.25), stats.gengamma(4, 0.25)),
}


@pytest.mark.parametrize(("lifetime", "expected"), KNOWN.values(), ids=KNOWN)
def test_equilibrium_in_both_tails(lifetime, expected):
    law = sd.equilibrium(lifetime)
    assert law.lifetime_mean == pytest.approx(lifetime.mean(), rel=1e-13)
    below, above = law.ppf(TAILS), law.isf(TAILS)
    assert_allclose([law.cdf(below), law.sf(above)], [TAILS] * 2, rtol=1e-11)
    assert_allclose([expected.cdf(below), expected.sf(above)], [TAILS] * 2, rtol=1e-11)
    assert_allclose(law.logpdf(above[1:]), expected.logpdf(above[1:]), rtol=1e-12)


def test_kinks_bounded_supports_and_slow_tails():
    # S is 1 up to 1, and then falls in straight lines through (2, 3/4) to (4, 0).
    lifetime = stats.rv_histogram(([1, 3], [1, 2, 4]), density=False)
    law = pickle.loads(pickle.dumps(sd.equilibrium(lifetime)))
    areas = np.array([0, 0, 0.5, 1.875, 2.4375, 2.625, 2.625])
    assert_allclose(law.cdf([-1, 0, 0.5, 2, 3, 4, 5]), areas / 2.625, rtol=1e-12)
    assert_array_equal(law.ppf([0, 1, np.nan]), [0, 4, np.nan])
    assert sd.equilibrium(stats.pareto(1.01)).lifetime_mean == pytest.approx(101, rel=1e-11)
    assert sd.equilibrium(stats.gamma(2)).logsf(1e3) == pytest.approx(np.log(501) - 1e3, rel=1e-14)


def test_divergences_match_quadrature_of_the_survival_functions():
    first, second = stats.weibull_min(2), stats.gamma(2, scale=0.7)
    mean, other = mpmath.sqrt(mpmath.pi) / 2, 1.4

    def integrate(function):
        def integrand(x):
            return function(mpmath.exp(-x * x), (1 + x / 0.7) * mpmath.exp(-x / 0.7))

        return mpmath.quad(integrand, [0, 1, 3, 6, 14])

    cross = integrate(lambda a, b: a * mpmath.log(a / b))
    renyi = mpmath.log(integrate(lambda a, b: (a / mean) ** 0.3 * (b / other) ** 0.7)) / -0.7
    expected = [float(renyi), float(cross / mean - mpmath.log(mean / other))]
    assert_allclose(sd.scaled_survival_divergence(first, second, [0.3, 1]), expected, rtol=1e-10)
    residual = float(cross + other - mean)
    assert sd.cumulative_residual_kl(first, second) == pytest.approx(residual, rel=1e-10)
    assert sd.cumulative_residual_kl(first, stats.uniform()) == np.inf


@pytest.mark.parametrize("alpha", [0.2, 2])
def test_the_parent_of_the_extended_exponential(alpha):
    parent, x = PO.parent(EXPONENTIAL, -np.log(alpha)), np.array([0, 1e-3, 1, 30, 600])
    u, rest = np.exp(-x), 1 - alpha
    survival = alpha**2 * u / (1 - rest * u) ** 2
    assert_allclose(parent.sf(x), survival, rtol=1e-12)
    density = survival * (1 + rest * u) / (1 - rest * u)
    assert_allclose(parent.pdf(x[1:]), density[1:], rtol=1e-8)
    assert parent.pdf(0) == pytest.approx(density[0], abs=1e-6)
    assert_allclose(parent.isf(survival[2:]), x[2:], rtol=1e-12)
    assert parent.mean() == pytest.approx(alpha)


def test_a_parent_is_as_far_from_its_lifetime_as_the_link_says():
    lifetime, link = stats.weibull_min(0.8), sd.link("yang-prentice")
    parent = pickle.loads(pickle.dumps(link.parent(lifetime, 0.5, 0.2)))
    found = sd.scaled_survival_divergence(parent, lifetime)
    assert found == pytest.approx(link.kl(0.5, 0.2), rel=1e-10)


def test_the_cauchy_link_makes_cumulative_residual_kl_symmetric():
    parent, expected = sd.link("cauchy").parent(EXPONENTIAL, -0.25), np.log1p(1 / 64)
    assert sd.cumulative_residual_kl(parent, EXPONENTIAL) == pytest.approx(expected, rel=1e-10)
    assert sd.cumulative_residual_kl(EXPONENTIAL, parent) == pytest.approx(expected, rel=1e-10)


def test_a_jump_in_the_links_slope_gives_an_atom():
    parent, atom = sd.link("change-point").parent(EXPONENTIAL, 1), np.log1p(np.exp(-1))
    assert_allclose(parent.sf([0.3, 0.4]), np.exp([-0.3, -2.4]), rtol=1e-13)
    assert_allclose(parent.ppf([0.3, 0.9]), atom, rtol=1e-12)
    with pytest.raises(ValueError, match=r"no density: .* atom at 0\.313262"):
        parent.pdf(1)


@pytest.mark.parametrize(
    ("name", "theta", "reason"),
    [
        ("po", -np.log(2.0001), "rises above 1 just after x = 0"),
        ("cauchy", 1.0001 / (2 * np.pi), "rises above 1 just after x = 0"),
        ("cauchy", -0.35254, r"rises at x = 0\.750"),
        ("change-point", -1, r"jumps up at x = 1\.31326"),
        ("probit", 1, r"divides by g\(1\), which is inf"),
        ("probit", -1, r"divides by g\(1\), which is 0"),
    ],
)
def test_a_parent_that_is_no_survival_function_is_refused(name, theta, reason):
    with pytest.raises(ValueError, match=f"not a survival function: it {reason}"):
        sd.link(name).parent(EXPONENTIAL, theta)


@pytest.mark.parametrize(
    ("lifetime", "message"),
    [
        (stats.norm(), "cannot be negative"),
        (stats.pareto(1), "infinite mean"),
        (stats.halfcauchy(), "infinite mean"),
        (stats.poisson(2), "must be continuous"),
        (stats.expon(scale=[1, 2]), "one lifetime"),
        (stats.gamma(np.nan), "NaN"),
    ],
)
def test_what_is_no_lifetime_is_refused(lifetime, message):
    with pytest.raises(ValueError, match=message):
        sd.equilibrium(lifetime)


def test_the_limits_on_quadrature(monkeypatch):
    class Rippled(stats.rv_continuous):
        def _cdf(self, x):
            return x + np.sin(1e6 * np.pi * x) / (1e6 * np.pi)

        def _ppf(self, q):
            return q

        def _isf(self, q):
            return 1 - q

    with pytest.raises(sd.ToleranceError, match="too rough to integrate with 128 panels"):
        sd.equilibrium(Rippled(a=0, b=1))
    monkeypatch.setattr(summaries, "MAX_BISECTIONS", 1)
    with pytest.raises(sd.ToleranceError, match="did not settle in 1 bisections"):
        sd.link("change-point").apply(EXPONENTIAL, 1).var()
