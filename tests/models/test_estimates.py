"""The fitters find the optimum of the right likelihood."""

import json
import os
import subprocess
import sys

import likelihoods
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from likelihoods import ESTIMATORS, assert_same_fit, simulate
from numpy.testing import assert_allclose

import symdiv as sd

EVERY_ESTIMATOR = pytest.mark.parametrize(("link", "method"), ESTIMATORS)


@pytest.mark.parametrize("study", ["pbc", "veteran", "lung"])
@pytest.mark.parametrize("key", ["mle_po", "mle_ph", "mle_probit", "partial_ph", "partial_po"])
def test_reference_fits(study, key, data_folder, pbc):
    block = json.loads((data_folder / "survival-references.json").read_text())[study]
    data = pbc if study == "pbc" else pd.read_csv(data_folder / f"{study}.csv")
    method, link = key.split("_")
    fit, expected = sd.fit_survival(block["formula"], data, link, method), block[key]
    assert (fit.nobs, fit.events, fit.dropped) == (
        block["n"],
        block["events"],
        len(data) - block["n"],
    )
    assert_allclose((fit.coef - expected["coef"]) / fit.se, 0, atol=1e-6)
    if "se" in expected:
        assert_allclose(fit.se, expected["se"], rtol=1e-6)
        assert_allclose(fit.loglik, expected["loglik"], rtol=1e-12)


@EVERY_ESTIMATOR
@pytest.mark.parametrize("censor_last", [False, True])
def test_optimum_and_curvature_of_the_definition(link, method, censor_last):
    X, time, event = simulate(600, 2, distinct=5) if method == "mle" else simulate(300, 2, 1, 120)
    event[time == time.max()] = not censor_last
    time[:3], event[:3] = 0, False
    fit = sd.fit_survival_arrays(X, time, event, link, method)
    definition = likelihoods.full if method == "mle" else likelihoods.partial

    def loglik(beta):
        return definition(beta, X, time, event, link)

    gradient, hessian = likelihoods.derivatives(loglik, fit.coef.to_numpy())
    assert_allclose(fit.loglik, loglik(fit.coef), rtol=1e-11)
    assert_allclose(gradient * fit.se, 0, atol=1e-6)
    if (link, method) != ("po", "partial"):
        assert_allclose(np.linalg.inv(fit.cov), -hessian, rtol=1e-5, atol=1e-3)
        return
    # Its covariance is a sandwich, with the inverse Hessian as its bread.
    bread = np.linalg.inv(-hessian)
    filling = likelihoods.baseline_variance(fit.coef.to_numpy(), X, time, event)
    assert_allclose(fit.cov, bread + bread @ filling @ bread, rtol=1e-5)


def test_partial_odds_intervals_cover_under_a_strong_effect():
    rng, scores = np.random.default_rng(6), []
    for _ in range(2000):
        x = rng.normal(size=200)
        time = np.exp(rng.logistic(size=200) - 3 * x)
        fit = sd.fit_survival_arrays(x, time, np.ones(200), "po", "partial")
        scores.append((fit.coef.iloc[0] - 3) / fit.se.iloc[0])
    assert np.std(scores) == pytest.approx(1, abs=0.035)


@pytest.mark.parametrize("link", likelihoods.LAWS)
def test_without_features_the_likelihood_is_kaplan_meiers(link):
    data = {"t": [1, 2, 2, 2, 3, 4, np.nan], "e": [1, 1, 1, 0, 0, 1, 1]}
    fit = sd.fit_survival("Surv(t, e) ~ 1", data, link)
    # The curve drops by 1/6, 1/3 and 1/2, and two subjects are censored where it is at 1/2.
    assert fit.loglik == pytest.approx(np.log(1 / 6 * (1 / 3) ** 2 * (1 / 2) ** 3), rel=1e-12)
    assert (fit.nobs, fit.dropped, fit.events, len(fit.coef)) == (6, 1, 4, 0)


def test_reversing_time_swaps_the_two_hazard_links():
    X, time, _ = simulate(5000, 3)
    event = np.ones(5000)
    forward = sd.fit_survival_arrays(X, time, event, "ph")
    assert_same_fit(forward, sd.fit_survival_arrays(X, 1 / time, event, "reversed-ph"), units=-1)


@settings(max_examples=60)
@given(st.sampled_from(ESTIMATORS), st.integers(0, 99), st.integers(-150, 150), st.integers(0, 6))
def test_row_order_units_and_origin_do_not_matter(estimator, seed, scale, shift):
    X, time, event = simulate(300, 3, seed, distinct=[None, 7][seed % 2])
    units, order = np.array([10.0**scale, -1, 1e-3]), np.random.default_rng(seed).permutation(300)
    moved = ((X + 10.0**shift) * units)[order], 365.25 * time[order], event[order]
    fit = sd.fit_survival_arrays(X, time, event, *estimator)
    assert_same_fit(fit, sd.fit_survival_arrays(*moved, *estimator), units)


@EVERY_ESTIMATOR
def test_a_calendar_year_and_its_square_converge(link, method, pbc):
    pbc = pbc.assign(year=1974 + pbc["id"] % 11)
    raw, centred = (
        sd.fit_survival(f"Surv(time, status == 2) ~ I({x}) + I(({x})**2)", pbc, link, method)
        for x in ("year", "year - 1979")
    )
    assert raw.converged
    assert_allclose(raw.table.iloc[1], centred.table.iloc[1], rtol=1e-6)


@EVERY_ESTIMATOR
def test_a_gross_outlier_that_fits_the_model_changes_nothing(link, method):
    X, time, event = simulate(400, 2)
    fit = sd.fit_survival_arrays(X, time, event, link, method)
    spoiled = np.r_[X, [[-1e6, 0]]], np.r_[time, np.median(time)], np.r_[event, False]
    assert_same_fit(fit, sd.fit_survival_arrays(*spoiled, link, method))


@EVERY_ESTIMATOR
def test_a_large_sample_recovers_the_truth(link, method):
    rng, beta = np.random.default_rng(5), np.array([2.0, -0.5])
    X = rng.normal(size=(100_000, 2))
    time = np.exp(likelihoods.LAWS[link].rvs(size=len(X), random_state=rng) - X @ beta)
    fit = sd.fit_survival_arrays(X, np.minimum(time, 50), time < 50, link, method)
    assert fit.converged
    assert (abs(fit.coef - beta) < 4 * fit.se).all()


@pytest.mark.parametrize("variant", sd.kernels.available_variants())
def test_each_variant_fits_alike(variant, pbc):
    program = (
        "import symdiv as sd; data = sd.datasets.load_pbc().query('status != 1');"
        f"print(sd.kernels.ACTIVE.name, *(sd.fit_survival({likelihoods.PBC_FORMULA!r}, data, *e)"
        f".se.iloc[0] for e in {ESTIMATORS}))"
    )
    environment = {**os.environ, "SYMDIV_SIMD": variant}
    name, *got = subprocess.check_output([sys.executable, "-c", program], env=environment).split()
    expected = [sd.fit_survival(likelihoods.PBC_FORMULA, pbc, *e).se.iloc[0] for e in ESTIMATORS]
    assert name.decode() == variant
    assert_allclose(list(map(float, got)), expected, rtol=1e-9)
