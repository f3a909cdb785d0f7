"""Symmetric measures and pairwise matrices."""

import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats
from scipy.spatial.distance import jensenshannon

import symdiv as sd

D = sd.distribution
module = sys.modules[sd.pairwise.__module__]


def test_means_of_the_two_directions():
    p, r = stats.expon(), stats.expon(scale=3)
    both = [np.log(3) - 2 / 3, 2 - np.log(3)]
    means = {
        "minimum": min,
        "arithmetic": np.mean,
        "geometric": stats.gmean,
        "harmonic": stats.hmean,
    }
    for name, mean in means.items():
        assert sd.symmetrised(p, r, name) == pytest.approx(mean(both), rel=1e-14)
        assert sd.symmetrised(p, p, name) == 0
    assert sd.jeffreys(p, r) == pytest.approx(4 / 3, rel=1e-14)
    assert sd.symmetrised(stats.uniform(), stats.uniform(0, 2), "harmonic") == 2 * np.log(2)
    with pytest.raises(ValueError, match="choose from minimum, arithmetic"):
        sd.symmetrised(p, r, "median")


def test_bhattacharyya_and_hellinger():
    shift = np.array([1e-12, 1, 100])
    p, r = D("normal", loc=shift), D("normal")
    np.testing.assert_allclose(sd.bhattacharyya(p, r), shift**2 / 8, rtol=1e-14)
    expected = [1e-12 / 8**0.5, (1 - np.exp(-1 / 8)) ** 0.5, 1]
    np.testing.assert_allclose(sd.hellinger(p, r), expected, rtol=1e-14)


def test_jensen_shannon_is_the_gain_in_entropy():
    parts, weights = [stats.norm(), stats.laplace(1, 2), stats.logistic(-2)], [0.5, 0.3, 0.2]

    def surprise(x):
        density = np.dot(weights, [part.pdf(x) for part in parts])
        return -density * np.log(density)

    entropy = integrate.quad(surprise, -90, 90, points=[-2, 0, 1], epsabs=0, epsrel=1e-12)[0]
    expected = entropy - np.dot(weights, [part.entropy() for part in parts])
    assert sd.jensen_shannon(parts, weights) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("family", ["gamma", "weibull", "pareto"])
def test_jensen_shannon_is_the_mean_divergence_from_the_mixture(family):
    shapes, scales = np.exp(np.random.default_rng(0).normal(size=(2, 12)))
    parts = sd.distribution(family, shape=shapes, scale=scales)
    expected = sd.kl(parts, sd.mixture([parts[k] for k in range(12)])).mean()
    assert sd.jensen_shannon(parts) == pytest.approx(expected, rel=1e-10)


def test_jensen_shannon_at_its_extremes():
    assert sd.jensen_shannon([stats.uniform(), stats.uniform(2)]) == pytest.approx(np.log(2))
    assert sd.jensen_shannon([stats.t(3)] * 3) == sd.jensen_shannon([[0.1, 0.9]] * 3) == 0
    assert sd.jensen_shannon(D("normal", loc=[0, 1e-9])) == pytest.approx(
        1e-18 / 8, rel=1e-10, abs=0
    )
    assert sd.jensen_shannon([stats.expon(), stats.norm()], [1, 0]) == 0


@settings(max_examples=25)
@given(st.integers(0, 2**31), st.integers(2, 5))
def test_jensen_shannon_obeys_both_bounds(seed, count):
    rng = np.random.default_rng(seed)
    vectors, weights = rng.dirichlet(np.ones(4), count), rng.dirichlet(np.ones(count))
    assert sd.jensen_shannon(vectors[:2]) == pytest.approx(jensenshannon(*vectors[:2]) ** 2)
    bounds = sd.jensen_shannon_bounds(vectors, weights)
    matrix = stats.entropy(vectors[:, None], vectors[None], axis=2)
    pairs = np.triu(np.outer(weights, weights) * (matrix + matrix.T)).sum()
    assert bounds == pytest.approx((pairs, stats.entropy(weights)))
    assert sd.jensen_shannon(vectors, weights) <= min(bounds)


@pytest.mark.parametrize("order", [1, 0.5, 0.8])
def test_a_matrix_of_mixed_kinds(order):
    parts = [stats.norm(), stats.skewnorm(1), stats.norm(1, 2), stats.expon(), stats.t(5)]
    parts.append(sd.mixture(parts[:2]))
    expected = [[sd.renyi(p, r, order) for r in parts] for p in parts]
    np.testing.assert_allclose(sd.pairwise(parts, order), expected, rtol=2e-10)


@pytest.mark.parametrize(
    ("members", "order", "share"),
    [
        (D("laplace", loc=np.arange(400), scale=2), 1, 0.5),
        (D("gumbel", loc=np.arange(400) / 9), 0.5, 0.5),
        (D("gumbel", loc=np.arange(400) / 9), 1, 1),
        (D("normal", loc=np.arange(400), scale=np.arange(1, 401)), 1, 1),
        (D("multivariate-normal", mean=np.arange(800).reshape(-1, 2), cov=np.eye(2)), 1, 0.5),
    ],
    ids=["even", "half", "skew", "scales", "multivariate"],
)
def test_proved_symmetry_halves_the_work(members, order, share, monkeypatch):
    sizes = []

    def counted(*arguments, **options):
        values = sd.renyi(*arguments, **options)
        sizes.append(values.size)
        return values

    monkeypatch.setattr(module, "renyi", counted)
    matrix = sd.pairwise(members, order)
    np.testing.assert_allclose(matrix, sd.renyi(members[:, None], members, order), rtol=1e-12)
    assert sum(sizes) == share * 400 * 399


def test_a_matrix_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="may have 20,000 rows, not 20,001"):
        sd.pairwise(D("poisson", mean=np.ones(20_001)))
