"""Probability vectors, Dirichlet and multivariate normal distributions."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mpmath import mp
from scipy import special, stats

import symdiv as sd

D = sd.distribution
seeds, closeness = st.integers(0, 2**31), st.floats(-15, 0.5)
orders = st.sampled_from([1, 0.5, 1e-6, 0.2, 1 - 1e-9, 1.3, 40])


def close(value):
    return pytest.approx(float(value), rel=1e-12, abs=0)


def exact(array):
    return [mp.mpf(float(value)) for value in array]


@settings(max_examples=150)
@given(seeds, closeness, orders, st.sampled_from([0, 1e-7, 5e-5]))
def test_probability_vectors(seed, step, order, slack):
    rng = np.random.default_rng(seed)
    p = rng.dirichlet(np.full(rng.integers(2, 9), 0.5))
    r = p * np.exp(10**step * rng.normal(size=len(p)))
    r *= (1 + slack) / r.sum()
    with mp.workdps(90):
        a, b = ([value / mp.fsum(exact(v)) for value in exact(v)] for v in (p, r))
        q = mp.mpf(order) + (mp.mpf(10) ** -30 if order == 1 else 0)
        expected = mp.log(mp.fsum(x**q * y ** (1 - q) for x, y in zip(a, b, strict=True))) / (q - 1)
    assert sd.renyi(p, r, order) == pytest.approx(float(expected), rel=1e-12, abs=1e-55)


def test_empty_categories():
    p, r = [0.5, 0.5, 0], [0, 0.5, 0.5]
    np.testing.assert_allclose(sd.renyi(p, r, [0.5, 1, 2]), [2 * np.log(2), np.inf, np.inf])
    assert sd.renyi([1, 0], [0, 1], 0.5) == np.inf
    assert sd.kl(p, p) == sd.renyi(p, p, 3) == 0
    assert sd.kl(p, stats.poisson(1)) == pytest.approx(1 - np.log(2), rel=1e-10)
    assert np.isnan(sd.kl([np.nan, 0.5], [0.5, 0.5]))


def test_labelled_categories_are_matched_by_label():
    p = pd.Series({"a": 0.9, "b": 0.1})
    r = pd.Series({"c": 0.2, "b": 0.3, "a": 0.5})
    assert sd.kl(p, r) == close(stats.entropy([0.9, 0.1, 0], [0.5, 0.3, 0.2]))
    rows = pd.DataFrame({"x": p, "y": r}).fillna(0).T[::-1]
    np.testing.assert_allclose(sd.kl(rows, r), [0, sd.kl(p, r)])
    assert not sd.kl(rows, rows.iloc[::-1, ::-1]).any()
    p, r = (stats.rv_discrete(values=([0.5, 2.5], [w, 1 - w])) for w in (0.9, 0.5))
    assert sd.kl(p, r) == close(stats.entropy([0.9, 0.1], [0.5, 0.5]))


@pytest.mark.parametrize(
    ("p", "message"),
    [
        ([3, 1], "the sum of a probability vector must be"),
        ([1.5, -0.5], "not -0.5"),
        ([0.2, 0.3, 0.5], "3 and 2 categories"),
        ([], "an entry for each category"),
    ],
)
def test_bad_vectors(p, message):
    with pytest.raises(ValueError, match=message):
        sd.kl(p, [0.5, 0.5])


@settings(max_examples=60)
@given(seeds, closeness, orders, st.floats(-3, 9))
def test_dirichlet(seed, step, order, size):
    rng = np.random.default_rng(seed)
    a = 10**size * np.exp(rng.normal(size=rng.integers(2, 7)))
    b = a * np.exp(10**step * rng.normal(size=len(a)))

    def partition(alpha):
        return mp.fsum(map(mp.loggamma, alpha)) - mp.loggamma(mp.fsum(alpha))

    with mp.workdps(100):
        q = mp.mpf(order) + (mp.mpf(10) ** -30 if order == 1 else 0)
        mixed = [q * x + (1 - q) * y for x, y in zip(exact(a), exact(b), strict=True)]
        expected = mp.inf
        if min(mixed) > 0:
            gap = partition(mixed) - q * partition(exact(a)) - (1 - q) * partition(exact(b))
            expected = gap / (q - 1)
    found = sd.renyi(stats.dirichlet(a), stats.dirichlet(b), order)
    assert found == pytest.approx(float(expected), rel=1e-12, abs=1e-55)


def normal_renyi(p, r, order):
    """The textbook formula, with determinants and inverses in mpmath."""
    with mp.workdps(120):
        q = mp.mpf(order) + (mp.mpf(10) ** -40 if order == 1 else 0)
        (m1, s1), (m2, s2) = (
            [mp.matrix(v.tolist()) for v in d.parameters.values()] for d in (p, r)
        )
        mixed = q * s2 + (1 - q) * s1
        if min(mp.eigsy(mixed, eigvals_only=True)) <= 0:
            return mp.inf
        gap = mp.log(mp.det(mixed)) - (1 - q) * mp.log(mp.det(s1)) - q * mp.log(mp.det(s2))
        return (q * ((m1 - m2).T * mixed**-1 * (m1 - m2))[0] - gap / (q - 1)) / 2


def random_normals(rng, size, step, spread):
    root = rng.normal(size=(size, size)) * 10 ** rng.uniform(-spread, 0, size)
    other = root * (1 + 10**step * rng.normal(size=root.shape))
    units, mean = 10 ** rng.uniform(-6, 6, size), rng.normal(size=size)
    means = mean, mean + 10**step * rng.normal(size=size) * rng.integers(2)
    covs = ((x @ x.T + (x @ x.T).T) * np.outer(units, units) for x in (root, other))
    return [
        D("multivariate-normal", mean=m * units, cov=c) for m, c in zip(means, covs, strict=True)
    ]


@settings(max_examples=80)
@given(seeds, st.integers(1, 5), closeness, orders, st.sampled_from([0, 2, 4]))
def test_multivariate_normal(seed, size, step, order, spread):
    p, r = random_normals(np.random.default_rng(seed), size, step, spread)
    expected = float(normal_renyi(p, r, order))
    assert sd.renyi(p, r, order) == pytest.approx(expected, rel=1e-12, abs=1e-55)


@pytest.mark.parametrize("order", [1, 0.2, 1.1])
def test_a_large_normal_is_the_sum_of_its_rotated_parts(order):
    rng = np.random.default_rng(0)
    turn = stats.ortho_group.rvs(60, random_state=rng)
    parts = [{"loc": rng.normal(size=60), "scale": rng.uniform(1, 2, 60)} for _ in range(2)]
    p, r = (
        stats.multivariate_normal(turn @ part["loc"], turn * part["scale"] ** 2 @ turn.T)
        for part in parts
    )
    expected = sd.renyi(*(D("normal", **part) for part in parts), order).sum()
    assert sd.renyi(p, r, order) == close(expected)


def test_normals_broadcast():
    means = np.random.default_rng(0).normal(size=(4, 1, 2))
    p = D("multivariate-normal", mean=means, cov=np.eye(2))
    r = D("multivariate-normal", mean=[0, 0], cov=np.eye(2) * np.reshape([1, 2, np.nan], (3, 1, 1)))
    squares, variance = (means**2).sum(-1), np.array([1, 2, np.nan])
    expected = squares / 2 / variance + special.kl_div(1, 1 / variance)
    np.testing.assert_allclose(sd.kl(p, r), expected, rtol=1e-13)
    assert float(sd.kl(p[0, 0], r[1], dps=30)) == close(expected[0, 1])


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (D("multivariate-normal", mean=[0, 0], cov=[[1, 2], [2, 1]]), "positive definite"),
        (D("multivariate-normal", mean=[0, 0], cov=[[1, 0.5], [0, 1]]), "symmetric"),
        (D("multivariate-normal", mean=[0], cov=[[1]]), "2 and 1 dimensions"),
        (D("dirichlet", alpha=[1, 1]), "only with another"),
        (D("normal"), "number of dimensions"),
    ],
    ids=str,
)
def test_bad_normals(other, message):
    with pytest.raises(ValueError, match=message):
        sd.kl(stats.multivariate_normal([0, 0]), other)
