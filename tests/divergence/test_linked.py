"""A link applied to a baseline, against distributions that are known to result."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import symdiv as sd

PO, PH = sd.link("po"), sd.link("ph")
TAILS = np.array([1e-290, 1e-40, 1e-9, 0.2, 0.5])

# A link, a baseline, effects, and the result.
KNOWN = {
    "po": ("po", stats.logistic(), [2], stats.logistic(-2)),
    "ph": ("ph", stats.weibull_min(2), [-3], stats.weibull_min(2, scale=np.exp(1.5))),
    "reversed-ph": ("reversed-ph", stats.gumbel_r(), [4], stats.gumbel_r(-4)),
    "probit": ("probit", stats.Normal(), [-9], stats.norm(9)),
    "cauchy": ("cauchy", stats.cauchy(), [30], stats.cauchy(-30)),
    "hypsecant": ("hypsecant", stats.hypsecant(), [1], stats.hypsecant(-1)),
    "yang-prentice": ("yang-prentice", stats.lomax(2), [1, 1], stats.lomax(2 * np.e)),
}


@pytest.mark.parametrize(("name", "baseline", "effects", "expected"), KNOWN.values(), ids=KNOWN)
def test_both_tails_keep_their_digits(name, baseline, effects, expected):
    linked = sd.link(name).apply(baseline, *effects)
    below, above = expected.ppf(TAILS), expected.isf(TAILS)
    assert_allclose(linked.cdf(below), TAILS, rtol=2e-11)
    assert_allclose(linked.sf(above), TAILS, rtol=2e-11)
    assert_allclose(linked.logsf(below), np.log1p(-TAILS), rtol=2e-11)
    assert_allclose([linked.ppf(TAILS), linked.isf(TAILS)], [below, above], rtol=1e-11)
    points = np.concatenate([below[1:], above[1:]])
    assert_allclose(linked.logpdf(points), expected.logpdf(points), rtol=1e-11)


def test_tails_go_on_where_the_baselines_underflow():
    # For a gamma of shape 2, log S is log(1 + x) - x, and log F is near 2 log x - log 2.
    x, power = np.array([500, 720, 1e3, 1e6]), np.exp(-6)
    late = PH.apply(stats.gamma(2), -6)
    assert_allclose(late.logsf(x), power * (np.log1p(x) - x), rtol=1e-13)
    assert_allclose(late.isf(late.sf(x[:3])), x[:3], rtol=1e-12)
    early = sd.link("reversed-ph").apply(stats.gamma([2, 2]), 6)
    assert_allclose(early.logcdf(1e-250), power * (2 * np.log(1e-250) - np.log(2)), rtol=1e-13)
    assert_allclose(early.ppf(early.cdf(1e-250)), 1e-250, rtol=1e-11)


names = st.sampled_from(["po", "ph", "gumbel", "probit", "laplace", "t(0.7)", "change-point"])


@settings(max_examples=30)
@given(names, st.floats(-4, 4), st.floats(-60, -1))
def test_the_opposite_effect_undoes_a_link_and_quantiles_invert(name, theta, log_p):
    link, baseline, p = sd.link(name), stats.norm(), np.exp(log_p)
    linked = link.apply(baseline, theta)
    assert linked.cdf(linked.ppf(p)) == pytest.approx(p, rel=1e-11)
    assert linked.sf(linked.isf(p)) == pytest.approx(p, rel=1e-11)
    assert link.apply(linked, -theta).sf(baseline.isf(p)) == pytest.approx(p, rel=1e-11)


@pytest.mark.parametrize(
    ("name", "ends"),
    [("po", [np.e, 1 / np.e]), ("ph", [np.e, 0]), ("probit", [np.inf, 0]), ("cauchy", [1, 1])],
)
def test_the_ends_of_the_support_and_what_lies_outside(name, ends):
    linked = sd.link(name).apply(stats.uniform(), 1)
    assert_allclose(linked.pdf([0, 1, -1, 2, np.nan]), [*ends, 0, 0, np.nan], rtol=1e-15)
    assert_array_equal(linked.cdf([-np.inf, 0, 1, 2, np.nan]), [0, 0, 1, 1, np.nan])
    assert_array_equal(linked.ppf([0, 1, 2, -1, np.nan]), [0, 1, np.nan, np.nan, np.nan])


def test_effects_broadcast_with_the_baselines_parameters():
    scales, theta = np.array([1e-6, 1, 1e6]), np.array([[0], [1], [np.nan]])
    linked, expected = PH.apply(stats.expon(scale=scales), theta), scales * np.exp(-theta)
    assert_allclose(linked.median(), expected * np.log(2), rtol=1e-13)
    assert_allclose(linked.sf(scales), np.exp(-scales / expected), rtol=1e-13)
    assert_allclose(linked.stats("mv"), [expected, expected**2], rtol=1e-11)
    assert linked.rvs(random_state=0).shape == (3, 3)
    assert linked.rvs((5, 3, 3)).shape == (5, 3, 3)


def test_summaries():
    linked, expected = PH.apply(stats.weibull_min(2), 2), stats.weibull_min(2, scale=np.exp(-1))
    assert_allclose(linked.stats("mvsk"), expected.stats("mvsk"), rtol=1e-10)
    for method, *arguments in ["std"], ["entropy"], ["moment", 3], ["interval", 0.9], ["expect"]:
        found = getattr(linked, method)(*arguments)
        assert_allclose(found, getattr(expected, method)(*arguments), rtol=1e-9)
    # The index of the tail falls from 3 to 1.5.
    assert_allclose(PH.apply(stats.lomax(3), -np.log(2)).stats(), [2, np.inf], rtol=1e-10)


def test_scipy_takes_it_as_its_own():
    linked = pickle.loads(pickle.dumps(PO.apply(stats.logistic(), 1)))
    sample = linked.rvs(2000, random_state=np.random.default_rng(0))
    assert_array_equal(linked.rvs(3, random_state=1), linked.rvs(3, random_state=1))
    assert isinstance(linked, stats.distributions.rv_frozen)
    assert stats.kstest(sample, stats.logistic(-1).cdf).pvalue > 0.01
    assert stats.probplot(sample, dist=linked)[1][:2] == pytest.approx((1, 0), abs=0.1)
    assert linked.dist(loc=3, scale=2).median() == pytest.approx(1)
    assert stats.make_distribution(linked.dist)().icdf(0.5) == pytest.approx(-1)


def test_a_discrete_baseline():
    # Proportional hazards raises a geometric law's chance of failure to a power.
    linked, expected = PH.apply(stats.geom(0.3), -2), stats.geom(1 - 0.7 ** np.exp(-2))
    k = np.array([0, 1, 1.5, 2, 30, 3000])
    assert_allclose(linked.logpmf(k), expected.logpmf(k), rtol=1e-12)
    assert_allclose(linked.stats(), expected.stats(), rtol=1e-11)
    counts = np.arange(1, 40)
    assert_array_equal(
        [linked.ppf(linked.cdf(counts)), linked.isf(linked.sf(counts))], [counts] * 2
    )
    assert sd.kl(linked, stats.geom(0.3)) == pytest.approx(sd.kl(expected, stats.geom(0.3)), 1e-10)
    far = PH.apply(stats.poisson(3), -5).logsf(400)
    tail = special.logsumexp(stats.poisson(3).logpmf(np.arange(401, 500)))
    assert far == pytest.approx(np.exp(-5) * tail, rel=1e-13)


def test_geometric_extremes_match_the_sum_over_the_number_of_draws():
    baseline, p, x = stats.gamma(3), 0.2, np.array([[1e-3], [2], [40]])
    n = np.arange(1, 400)
    chances = p * (1 - p) ** (n - 1)
    least, greatest = sd.geometric_minimum(baseline, p), sd.geometric_maximum(baseline, p)
    assert_allclose(least.sf(x[:, 0]), baseline.sf(x) ** n @ chances, rtol=1e-13)
    assert_allclose(greatest.cdf(x[:, 0]), baseline.cdf(x) ** n @ chances, rtol=1e-13)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: PO.apply(stats.expon(), np.inf), ValueError, "must be finite"),
        (lambda: PO.apply(stats.expon(), 1, 2), TypeError, "theta, but got 2"),
        (lambda: sd.link("yang-prentice").apply(stats.expon(), 1), TypeError, "short, long"),
        (lambda: PO.apply(stats.gamma, 1), ValueError, "its parameters"),
        (lambda: PO.apply("gamma", 1), TypeError, "expected a distribution"),
        (lambda: PO.apply(stats.dirichlet([1, 2]), 1), ValueError, "of one variable"),
        (lambda: PO.apply(stats.expon(), [1, 2]).rvs(size=()), ValueError, "cannot hold"),
        (lambda: PO.apply(stats.geom(1e-9), 1).mean(), ValueError, "the limit is 10000000"),
        (lambda: sd.geometric_minimum(stats.expon(), 0), ValueError, "above 0 and at most 1"),
    ],
)
def test_refusals_name_their_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()
