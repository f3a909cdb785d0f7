"""What holds in every family."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import symdiv as sd
from symdiv.models.fitted import Fitted


def test_recovers_the_truth(fit, truth):
    assert isinstance(fit, Fitted)
    assert (fit.converged, fit.boundary) == (True, ())
    assert (abs(fit.table["coef"] - truth.table["coef"]) < 3.5 * fit.table["se"]).all()
    assert fit.loglik > truth.loglik_of(fit.outcomes).sum()


def test_likelihood_and_means_are_those_of_the_laws(fit):
    laws = fit.laws()
    assert fit.pointwise_loglik == pytest.approx(laws.logpdf(fit.outcomes), abs=1e-11)
    assert fit.loglik == pytest.approx(fit.pointwise_loglik.sum(), abs=1e-9)
    trials = fit.structure().get("trials", 1)
    assert trials * fit.predict().to_numpy() == pytest.approx(laws.mean(), rel=1e-11)


def test_draws_follow_the_laws(truth):
    draws, laws = truth.simulate(50, seed=2), truth.laws()
    levels = laws.cdf(draws)
    if truth.discrete:
        levels -= np.random.default_rng(3).random(draws.shape) * laws.pdf(draws)
    assert stats.kstest(levels.ravel(), "uniform").pvalue > 0.005
    assert (truth.simulate(50, seed=2) == draws).all()


def test_weights_are_repeats(fit, fit_like, X):
    weights = np.random.default_rng(4).integers(0, 4, len(X))
    repeated = fit_like(X.repeat(weights, axis=0), fit.outcomes.repeat(weights))
    for weighted in (fit_like(X, fit.outcomes, weights=weights), fit.refit(weights=weights)):
        assert weighted.nobs == repeated.nobs
        assert [weighted.loglik, weighted.bic] == pytest.approx([repeated.loglik, repeated.bic])
        pd.testing.assert_frame_equal(weighted.table, repeated.table, atol=1e-6)


def test_an_offset_moves_its_coefficient(fit, fit_like, X):
    moved = fit_like(X, fit.outcomes, offset=5 + 2 * X[:, 0])
    assert moved.loglik == pytest.approx(fit.loglik, abs=1e-8)
    assert (fit.coef - moved.coef).to_numpy()[:3] == pytest.approx([5, 2, 0], abs=1e-6)
    predicted = moved.predict(X[:5], offset=5 + 2 * X[:5, 0])
    assert predicted.to_numpy() == pytest.approx(fit.predict().to_numpy()[:5])


def test_units_of_features_do_not_matter(fit, fit_like, X):
    rescaled = fit_like((X + np.array([1e6, 0])) * [1e-70, 1e90], fit.outcomes)
    assert rescaled.loglik == pytest.approx(fit.loglik, abs=1e-6)
    assert rescaled.table["z"].iloc[1:3].to_numpy() == pytest.approx(fit.table["z"].iloc[1:3])


def test_scores_vanish_and_vary_as_the_information_says(fit, truth, X):
    rows = np.tile(np.arange(len(X)), 25)
    large = fit.refit(truth.simulate(25, seed=5).ravel(), rows=rows)
    scores, information = large.scores(), large.information()
    units = np.sqrt(information.diagonal())
    assert scores.sum(axis=0) / units == pytest.approx(
        0, abs=0.05 if fit.family == "laplace" else 1e-6
    )
    assert (scores.T @ scores - information) / units / units[:, None] == pytest.approx(0, abs=0.12)


def test_batches_of_refits_are_single_fits(fit, fit_like, X):
    weights = np.random.default_rng(6).poisson(1, (3, len(X)))
    laws, converged = fit.refit_laws(weights)
    assert converged.all()
    expected = [fit_like(X, fit.outcomes, weights=row).loglik for row in weights]
    assert (weights * laws.logpdf(fit.outcomes)).sum(axis=1) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("name", ["poisson", "negbin", "zip", "zinb", "hurdle-negbin"])
def test_batches_of_tables_reach_boundaries(name):
    counts = np.arange(9)
    tables = np.random.default_rng(7).multinomial(25, stats.poisson(1.5).pmf(counts), 30)
    laws, converged = sd.fit_arrays(None, counts, name, weights=tables[0]).refit_laws(tables)
    assert converged.all()
    expected = [sd.fit_arrays(None, counts.repeat(row), name).loglik for row in tables]
    assert (tables * laws.logpdf(counts)).sum(axis=1) == pytest.approx(expected, abs=1e-7)


def test_a_pickle_names_no_private_module(fit, X):
    stored = pickle.dumps(fit)
    assert b"symdiv.models" not in stored
    copy = pickle.loads(stored)
    assert repr(copy) == repr(fit)
    assert copy.predict(X[:3]).equals(fit.predict(X[:3]))


def test_a_fit_shares_nothing_with_its_caller(fit, fit_like, X):
    features, y, weights = X.copy(), fit.outcomes, np.ones(len(X))
    own = fit_like(features, y, weights=weights)
    before = repr(own), own.pointwise_loglik.tolist()
    features[:], y[:], weights[:] = 0, 0, 0
    own.coef.index.name, own.table.index.names = "changed", ["a", "b"]
    assert (repr(own), own.pointwise_loglik.tolist()) == before
    assert own.coef.index.name is None


@pytest.mark.parametrize("name", ["negbin", "zip", "student-t"])
def test_very_many_rows_give_the_fit_of_their_table(name):
    rng = np.random.default_rng(8)
    x = rng.integers(0, 3, 40_000)
    data = pd.DataFrame({"x": x, "y": rng.negative_binomial(2, 0.1 / (1 + x))})
    table = data.value_counts().reset_index()
    whole, short = sd.fit("y ~ x", data, name), sd.fit("y ~ x", table, name, weights="count")
    pd.testing.assert_frame_equal(whole.table, short.table, rtol=1e-7)


@pytest.mark.parametrize("intercept", [True, False])
def test_wide_designs_have_the_information_of_the_textbook(intercept):
    rng = np.random.default_rng(9)
    X, Z = rng.normal(size=(1500, 60)), rng.normal(size=(1500, 30))
    y = rng.poisson(np.exp(X[:, 0])) * (rng.random(1500) < 0.5)
    fit = sd.fit_arrays(X, y, "zip", Z=Z, intercept=intercept)
    A, B = fit.structure()["designs"].values()

    def gradient(coef):
        mean, odds = np.exp(A @ coef[: A.shape[1]]), np.exp(B @ coef[A.shape[1] :])
        structural = (y == 0) * odds / (odds + np.exp(-mean))
        return np.append((1 - structural) * (y - mean) @ A, (structural - odds / (1 + odds)) @ B)

    steps = fit.coef.to_numpy() + 1e-20j * np.eye(fit.nparams)
    hessian = np.array([gradient(step).imag * 1e20 for step in steps])
    assert gradient(fit.coef.to_numpy()) == pytest.approx(0, abs=1e-7)
    assert fit.cov.to_numpy() == pytest.approx(np.linalg.inv(-hessian), abs=1e-7)
