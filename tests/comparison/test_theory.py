"""The divergence of a statistic, its posterior average, and projections."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

import symdiv as sd


def test_a_scalar_statistic_by_quadrature():
    first, second = stats.norm(0.1, 0.1), stats.norm(0.3, 0.02**0.5)
    result = sd.statistic_kl((0.1, 1), (0.3, 2), n=100)
    assert result.kl == pytest.approx(first.expect(lambda t: first.logpdf(t) - second.logpdf(t)))
    assert result.wppp == pytest.approx(first.expect(second.cdf))
    assert 2 * result.variance_term == pytest.approx(0.1931471806)


@settings(max_examples=20)
@given(st.integers(1, 5), st.integers(0, 1000))
def test_a_vector_statistic_by_linear_algebra(p, seed):
    rng = np.random.default_rng(seed)
    means, roots = rng.normal(size=(2, p)), rng.normal(size=(2, p, p + 3))
    covs, gap = roots @ roots.transpose(0, 2, 1), means[0] - means[1]
    result, ratio = (
        sd.statistic_kl(*zip(means, covs, strict=True), n=30),
        np.linalg.solve(*covs[::-1]),
    )
    assert 2 * result.mean_term == pytest.approx(30 * gap @ np.linalg.solve(covs[1], gap))
    assert 2 * result.variance_term == pytest.approx(
        ratio.trace() - np.linalg.slogdet(ratio)[1] - p
    )
    assert result.wppp.shape == (p,)


def test_posterior_spread_adds_to_the_divergence():
    """A flat prior leaves the mean a variance of 1/n, which adds 1/2 to twice the value."""
    means = stats.norm.ppf((np.arange(400) + 0.5) / 400)
    means /= 10 * means.std()
    assert 2 * sd.statistic_kl((means, 1), (0, 2), n=100).kl == pytest.approx(0.6931471806)
    normal = sd.statistic_kl((means + 0.3, 1), (0, 2), n=100)
    assert special.ndtri(normal.wppp) ** 2 / 100 == pytest.approx(0.0225, rel=1e-3)
    general = sd.posterior_kl(stats.norm(means + 0.3, 0.1), stats.norm(0, 0.02**0.5))
    assert (general.kl, general.wppp) == pytest.approx((normal.kl, normal.wppp))
    assert general.spread(0.9).low == pytest.approx(np.quantile(normal.draws, 0.05))


def test_posterior_of_counts(nhanes_fits):
    means, fit = np.array([0.14, 0.15, 0.16]), nhanes_fits["poisson"]
    exact = 10117 * special.kl_div(means, fit.predict().iloc[0])
    assert sd.posterior_kl(stats.poisson(means), fit).draws == pytest.approx(exact)
    projected = sd.posterior_kl(stats.t([5, 8]), "normal", weights=10).draws
    spreads = [stats.norm(0, stats.t.std(df)).entropy() - stats.t.entropy(df) for df in (5, 8)]
    assert projected == pytest.approx(10 * np.array(spreads))


def test_the_variance_tells_apart_what_the_mean_cannot(nhanes_fits):
    fits = nhanes_fits["negbin"], nhanes_fits["poisson"]
    mean, size = fits[0].predict().iloc[0], fits[0].ancillary["size"]
    moments = []
    for law in stats.nbinom(size, size / (size + mean)), stats.poisson(mean):
        variance, kurtosis = law.stats("vk")
        moments.append((variance, variance**2 * (kurtosis + 2)))
    exact = sd.statistic_kl(*moments, n=10117)
    assert sd.statistic_kl(*fits, "variance").kl == pytest.approx(exact.kl)
    ratio = 1 + mean / size
    assert 2 * sd.statistic_kl(*fits, "mean").kl == pytest.approx(ratio - math.log(ratio) - 1)


def test_simulated_moments_agree_with_exact_ones(articles):
    data = articles[::4].assign(twice=2)
    fits = [sd.fit("art ~ ment", data, f, weights="twice") for f in ("zip", "poisson")]
    exact = sd.statistic_kl(*fits, ["mean", "zeros"])
    drawn = sd.statistic_kl(*fits, lambda y: [y.mean(), np.mean(y == 0)], replicates=400)
    assert abs(drawn.kl - exact.kl) < 3 * drawn.se < exact.kl / 3


@pytest.mark.parametrize(
    ("law", "family", "start", "expected"),
    [
        (stats.gamma(3, scale=2), "normal", None, {"loc": 6, "scale": 12**0.5}),
        (stats.t(3), "normal", None, {"loc": 0, "scale": 3**0.5}),
        (stats.norm(1e6, 2), "laplace", None, {"loc": 1e6, "scale": (8 / math.pi) ** 0.5}),
        (stats.nbinom(2, 0.25), "poisson", None, {"mean": 6}),
        (stats.poisson(1e6), "poisson", None, {"mean": 1e6}),
        (stats.t(4, 1, 2), "student-t", None, {"df": 4, "loc": 1, "scale": 2}),
        (stats.gamma(3, scale=2), stats.expon, {"scale": 1}, {"scale": 6}),
        (stats.logistic(), "normal", {"scale": 1}, {"scale": math.pi / 3**0.5}),
    ],
)
def test_projections_with_known_answers(law, family, start, expected):
    assert sd.project(law, family, start=start).parameters == pytest.approx(expected, 1e-6, 1e-7)


def test_projection_of_a_regression_is_a_minimum():
    x, weights = np.array([-2.0, 0, 1, 3]), np.array([1, 2, 3, 4])
    truth, p = sd.specify("binomial", X=x, coef=[0.5, 1]), special.expit(0.5 + x)
    result = sd.project(truth, "binomial", link="probit", weights=weights)

    def divergence(coef):
        q = special.ndtr(coef[0] + coef[1] * x)
        return weights @ (special.rel_entr(p, q) + special.rel_entr(1 - p, 1 - q)) / 10

    best = np.array(list(result.parameters.values()))
    assert result.kl == pytest.approx(divergence(best))
    assert all(
        divergence(best + step) > result.kl for step in 1e-4 * np.vstack([np.eye(2), -np.eye(2)])
    )
    constant = sd.project(truth, sd.specify("binomial", p=0.5), weights=weights)
    assert constant.law.mean() == pytest.approx(weights @ p / 10)


def test_a_projection_by_quadrature():
    law = sd.mixture([stats.norm(-4), stats.norm(3, 0.5)], [0.3, 0.7])
    result = sd.project(law, "normal")
    closest = stats.norm(0.9, (0.3 * 17 + 0.7 * 9.25 - 0.81) ** 0.5)
    exact = integrate.quad(lambda x: law.pdf(x) * (law.logpdf(x) - closest.logpdf(x)), -14, 10)
    assert result.kl == pytest.approx(exact[0], rel=1e-7)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sd.statistic_kl((0, 1), (0, 1)), "a statistic, or two pairs"),
        (lambda: sd.statistic_kl((0, 0), (0, 1), n=5), "positive variance"),
        (lambda: sd.statistic_kl((0, 1), ([0, 0], np.eye(2)), n=5), "must have shape"),
        (lambda: sd.statistic_kl(([0, 0], np.ones((2, 2))), ([0, 0], np.eye(2)), n=5), "definite"),
        (lambda: sd.posterior_kl(stats.norm(), stats.norm()), "must have shape"),
        (lambda: sd.project(stats.norm(), "poisson"), "the other a density"),
        (lambda: sd.project(stats.cauchy(), "normal"), "no member of normal"),
        (lambda: sd.project(stats.norm(), stats.gamma), "needs start="),
        (lambda: sd.project(stats.norm(), stats.expon, start={"scale": 1}), "rules out"),
        (lambda: sd.project(stats.geom(1e-7), "poisson"), "the limit is 10,000,000"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_sample_too_large_to_simulate():
    fit = sd.fit_arrays(None, [0, 1, 2], "poisson", weights=[10**7, 1, 1])
    with pytest.raises(ValueError, match="at most 10,000,000"):
        sd.statistic_kl(fit, fit, np.median)
