"""The paper's three studies, and the simulated chance of passing."""

import math
import pickle

import numpy as np
import pytest
from scipy import special, stats

import symdiv as sd


@pytest.mark.parametrize(("p", "size"), [(0.8, 74.7), (0.7, 171.4), (0.65, 308.1), (0.6, 699.2)])
def test_binary_study(p, size):
    truth = sd.specify("binomial", p=p)
    same_coefficient = stats.bernoulli(special.ndtr(special.logit(p)))
    assert 5 / sd.sample_size(truth, same_coefficient).kl == pytest.approx(size, abs=0.05)
    refitted = sd.sample_size(truth, "binomial", link="probit", n=100, replicates=20)
    assert (refitted.n, refitted.table["chance"][0]) == (math.inf, 0)


def test_binary_study_with_a_normal_feature():
    x, weights = special.roots_hermitenorm(40)
    truths = [sd.specify("binomial", X=x, coef=[special.logit(p), 1]) for p in (0.8, 0.6)]
    sizes = [sd.sample_size(each, "binomial", link="probit", weights=weights).n for each in truths]
    assert np.round(sizes, -3).tolist() == [26_000, 68_000]


@pytest.mark.parametrize(("ratio", "size"), [(5, 1055), (3.2, 4334)])
def test_mixture_study(ratio, size):
    truth = sd.specify("normal-mixture", loc=0, scale1=1, scale2=ratio**0.5, weight1=0.5)
    assert round(5 / sd.sample_size(truth, "student-t").kl) == size


COUNTS = {(5, 0.1): 44, (2, 0.5): 123, (2, 0.1): 652, (1, 0.5): 760, (1, 0.1): 5978}
COUNTS |= {(0.6, 0.6): 3092, (1, 0.7): 825, (2, 0.9): 368, (5, 0.95): 153}


@pytest.mark.parametrize(("mean", "zero"), COUNTS)
def test_count_study(mean, zero):
    result = sd.sample_size(sd.distribution("zip", mean=mean, zero=zero), "negbin")
    assert round(5 / result.kl) == COUNTS[mean, zero]
    assert (result.n - 1) * result.kl <= 5 < result.n * result.kl


def test_chance_against_an_exact_binomial_sum():
    result = sd.sample_size(
        stats.bernoulli(0.8), stats.bernoulli(0.9), n=[60, 200], replicates=4000
    )
    for n, chance, se in result.table[["n", "chance", "se"]].itertuples(index=False):
        k = np.arange(n + 1)
        passes = special.rel_entr(k, 0.9 * n) + special.rel_entr(n - k, 0.1 * n) > 5
        assert chance == pytest.approx(stats.binom.pmf(k, n, 0.8) @ passes, abs=3.5 * se)


def test_a_density_against_an_exact_law():
    """Between the normal fit and the standard normal, the divergence has a known mean."""
    result = sd.sample_size(stats.norm(0.5), stats.norm(), n=20, replicates=300)
    exact = 10 * (0.25 - special.digamma(9.5) + math.log(10))
    assert result.table["mean"][0] == pytest.approx(
        exact, abs=3 * result.divergences.std() / 300**0.5
    )


@pytest.mark.parametrize("terms", ["female", "ment + phd"])  # by tables, and row by row
def test_simulation_is_compare_on_new_samples(terms, articles):
    pilot, rng = sd.fit(f"art ~ {terms}", articles, "negbin"), np.random.default_rng(0)
    design, laws, direct = articles[terms.split(" + ")].to_numpy(), pilot.laws(), []
    for rows in rng.integers(len(design), size=(40, 300)):
        y = laws[rows].rvs(None, rng)
        fits = [sd.fit_arrays(design[rows], y, family) for family in ("negbin", "poisson")]
        direct.append(sd.compare(*fits, bootstrap=0).kl)
    simulated = sd.sample_size(pilot, "poisson", n=300, replicates=80).divergences[0]
    assert stats.ks_2samp(direct, simulated).pvalue > 0.01


def test_a_size_has_the_same_samples_in_any_list():
    truth = sd.specify("zip", mean=2, zero=0.5)
    alone, listed = (sd.sample_size(truth, "negbin", n=n, replicates=50) for n in (9, [10**12, 9]))
    np.testing.assert_array_equal(alone.divergences[0], listed.divergences[1])
    assert listed.table["mean"][0] == pytest.approx(listed.table["expected"][0], rel=1e-4)
    assert repr(pickle.loads(pickle.dumps(listed))) == repr(listed)


THREE_ROWS = sd.specify("poisson", X=[0, 1, 2], coef=[0, 1])


@pytest.mark.parametrize(
    ("truth", "rival", "options", "message"),
    [
        (stats.poisson(2), "zip", {"threshold": 0}, "positive number"),
        (stats.poisson(2), "zip", {"n": 1.5}, "positive whole number"),
        (sd.specify("poisson", X=[0, 1], coef=[0, 1]), THREE_ROWS, {}, "has other rows"),
        (stats.poisson(2), "nb", {}, "unknown family"),
        (stats.poisson(2), stats.norm(), {}, "the other a density"),
        (stats.poisson([1, 2]), "zip", {}, "give one law"),
        (stats.gamma(2), stats.expon(), {"n": 9}, "nothing can be simulated"),
        (stats.t(5), "normal", {"n": 10**8}, "the limit is 10,000,000"),
    ],
)
def test_refusals(truth, rival, options, message):
    with pytest.raises(ValueError, match=message):
        sd.sample_size(truth, rival, **options)


def test_a_truth_with_a_power_tail():
    truth, k = stats.zipf(3.5), np.arange(1, 10**5)
    expected = truth.pmf(k) @ (truth.logpmf(k) - stats.poisson.logpmf(k, truth.mean()))
    assert sd.sample_size(truth, "poisson").kl == pytest.approx(expected, rel=1e-5)
    with pytest.raises(ValueError, match="the limit is 10,000,000"):
        sd.sample_size(stats.zipf(2.1), "poisson")


def test_a_rival_without_a_zero_part_ignores_its_offset(articles):
    truth = sd.fit("art ~ 1 | offset(female)", articles, "zip")
    assert sd.project(truth, "poisson").law.mean() == pytest.approx(truth.predict().mean())
