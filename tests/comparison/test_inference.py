"""The tests and the interval have the error rates that they state."""

import numpy as np
import pytest
from clusters import on_cluster
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import symdiv as sd
from symdiv.comparison.chi_squares import chi_square_tail
from symdiv.comparison.result import jeffreys_grade


@settings(max_examples=40)
@given(st.integers(1, 60), st.floats(1e-3, 500), st.floats(1e-6, 1e6))
def test_chi_square_tail_with_equal_weights(count, x, scale):
    found = chi_square_tail(np.full(count, scale), x * scale)
    assert found == pytest.approx(stats.chi2.sf(x, count), rel=1e-7, abs=0)


@settings(max_examples=40)
@given(st.floats(1e-4, 0.9), st.floats(1e-2, 300))
def test_chi_square_tail_of_two_exponentials(weight, x):
    exact = (np.exp(-x / 2) - weight * np.exp(-x / 2 / weight)) / (1 - weight)
    assert chi_square_tail(np.array([1, 1, weight, weight]), x) == pytest.approx(exact, 1e-7, 0)


def test_error_rates_when_both_models_are_true():
    rng, results = np.random.default_rng(0), []
    for _ in range(80):
        y, X = rng.poisson(3, 400), rng.normal(size=(400, 3))
        fits = sd.fit_arrays(X[:, :1], y, "poisson"), sd.fit_arrays(X[:, 1:], y, "poisson")
        results.append(sd.compare(*fits, bootstrap=10, workers=1))
    assert sum(result.kl_interval[0] > 0 for result in results) < 9
    pvalues = [result.distinguishability.pvalue for result in results]
    assert stats.kstest(pvalues, "uniform").pvalue > 0.01


def test_the_interval_covers_the_population_divergence():
    truth, n = sd.distribution("zip", mean=2, zero=0.5), 400
    target, rng = n * sd.project(truth, "negbin").kl, np.random.default_rng(0)
    samples = truth.rvs((60, n), rng)
    results = [sd.compare("zip", "negbin", data=y, level=0.8, workers=1) for y in samples]
    covered = sum(low < target < high for low, high in (each.kl_interval for each in results))
    assert stats.binomtest(covered, 60, 0.8).pvalue > 0.01


def test_probing_a_large_sample_keeps_each_resample_close(articles, monkeypatch):
    fits = [sd.fit("art ~ ment + phd", articles, family) for family in ("negbin", "poisson")]
    whole = sd.compare(*fits, bootstrap=10).bootstrap
    monkeypatch.setattr("symdiv.comparison.bootstrap._PROBES", 200)
    probed = sd.compare(*fits, bootstrap=10).bootstrap
    assert 0 < np.std(probed - whole) < 0.15 * whole.std()


def test_jeffreys_steps_are_the_corrected_ones():
    grades = [jeffreys_grade(twice / 2) for twice in (2.30, 2.31, 4.60, 4.61, 9.21, 9.22)]
    assert grades == ["barely worth a mention", *["substantial"] * 2, *["strong"] * 2, "decisive"]


def test_workers_and_dask_give_the_same_numbers(articles):
    fits = [sd.fit("art ~ ment", articles, family) for family in ("negbin", "zip")]
    counts, y = sd.distribution("zip", mean=2, zero=0.5), articles["phd"][:50]

    def work(workers, seed=1):
        options = {"seed": seed, "workers": workers}
        return [
            sd.compare(*fits, bootstrap=90, **options).bootstrap,
            sd.compare("normal", stats.logistic, data=y, bootstrap=3, **options).bootstrap,
            sd.sample_size(counts, "negbin", n=100, **options).divergences,
            sd.sample_size(stats.t(5), "normal", n=30, replicates=12, **options).divergences,
            sd.statistic_kl(*fits, np.max, replicates=40, **options).draws,
        ]

    alone = work(1)
    assert not any(map(np.array_equal, alone, work(1, seed=2)))
    np.testing.assert_equal(work(3), alone)
    with on_cluster(1):
        np.testing.assert_equal(work(None), alone)
