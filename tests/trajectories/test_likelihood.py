"""Each family against its likelihood written out with SciPy, and the Fitted protocol."""

import pickle
import pickletools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from panels import joint_logliks, marginal_logliks, row_logliks, simulated
from scipy import special
from statsmodels.tools.numdiff import approx_fprime, approx_hess3

import symdiv as sd
from symdiv.models.fitted import Fitted


def test_pointwise_logliks_and_posterior(case):
    data, fit = case
    priors, logliks = joint_logliks(fit.family, fit.table.coef.to_numpy(), data)
    assert isinstance(fit, Fitted)
    assert_allclose(fit.class_loglik, logliks, rtol=1e-11)
    assert_allclose(fit.pointwise_loglik, special.logsumexp(priors + logliks, axis=1), rtol=1e-11)
    assert_allclose(fit.posterior, special.softmax(priors + logliks, axis=1), atol=1e-12)
    assert_allclose(fit.predict(kind="membership"), np.exp(priors)[fit.units], rtol=1e-11)
    assert fit.loglik == pytest.approx(fit.weights @ fit.pointwise_loglik, rel=1e-12)
    assert_array_equal(fit.outcomes, data.y[fit.rows])
    assert_array_equal(fit.units, data.id[fit.rows])


def test_standard_errors_and_scores(case):
    data, fit = case
    values = fit.table.coef.to_numpy()
    scores = approx_fprime(values, lambda v: marginal_logliks(fit.family, v, data), centered=True)
    hessian = approx_hess3(values, lambda v: marginal_logliks(fit.family, v, data).sum(), 1e-4)
    cov = np.linalg.inv(-hessian)
    assert abs(scores.sum(axis=0)).max() < 1e-5
    assert_allclose(fit.cov, cov, rtol=1e-4, atol=1e-5)
    assert_allclose(fit.se.to_numpy().ravel(), np.sqrt(cov.diagonal())[: fit.coef.size], rtol=1e-4)
    # This product is the same in any parameters.
    ours = fit.scores() @ np.linalg.solve(fit.information(), fit.scores().T)
    assert_allclose(ours, scores @ cov @ scores.T, rtol=1e-4, atol=1e-5)


def test_loglik_of_other_outcomes(case):
    data, fit = case
    draws = fit.simulate(6, seed=1).reshape(2, 3, -1)
    other = data.assign(y=pd.Series(draws[1, 2], fit.rows))
    expected = marginal_logliks(fit.family, fit.table.coef.to_numpy(), other)
    assert_allclose(fit.loglik_of(draws)[1, 2], expected, rtol=1e-11)

    y = fit.outcomes
    y[0], y[-1] = np.nan, 0.5 if fit.discrete else np.inf
    assert_allclose(fit.loglik_of(y), [np.nan, *fit.pointwise_loglik[1:-1], -np.inf], rtol=1e-12)


def test_draws_follow_the_fitted_law(case):
    _, fit = case
    draws = fit.simulate(2000, seed=2)
    assert_array_equal(fit.simulate(seed=3), fit.simulate(1, seed=3)[0])
    assert abs((draws.mean(axis=0) - fit.predict()) / draws.std(axis=0)).max() < 4.5 / 2000**0.5
    # Under the fitted law, the ratio of any other law's likelihood to its own has mean 1.
    other = fit.refit(weights=np.random.default_rng(4).uniform(0.3, 1.7, len(fit.weights)))
    ratios = np.exp(other.loglik_of(draws) - fit.loglik_of(draws))
    assert abs(ratios.mean() - 1) < 4 * ratios.std() / ratios.size**0.5


@pytest.mark.parametrize("family", ["poisson", "zip", "hurdle-poisson", "rounded-two-part"])
def test_class_means_are_sums_over_the_counts(family):
    fit = sd.fit_trajectories("y ~ t", simulated(family), "id", "t", 2, family)
    coef, counts = fit.coef.to_numpy(), np.arange(120)[:, None]
    sd_at_1 = fit.outcome_cov.iloc[-1, -1] ** 0.5 if "two-part" in family else None
    with np.errstate(divide="ignore"):
        logliks = row_logliks(family, counts, coef[:, :2].sum(1), coef[:, -2:].sum(1), sd_at_1)
    assert_allclose(fit.predict({"t": [1]}, "classes"), counts.T @ np.exp(logliks), rtol=1e-10)


def test_new_rows_are_read_like_the_fitted_ones(case):
    data, fit = case
    new = data.iloc[fit.rows[::-1]].drop(columns="y")
    for kind in "mean", "classes", "membership":
        assert_allclose(fit.predict(new, kind), fit.predict(kind=kind).loc[new.index], rtol=1e-11)
    some = data[data.id > 70].sample(frac=1, random_state=0)
    posterior = fit.predict(some, "posterior").sort_index()
    pd.testing.assert_frame_equal(posterior, fit.posterior.loc[71:], rtol=1e-10)
    assert_array_equal(fit.assignments, fit.posterior.idxmax(axis=1))


def test_trajectories_are_weighted_means(case):
    data, fit = case
    last = data.dropna().query("t == 1")
    weights, fitted = fit.posterior.loc[last.id, 2], fit.predict(last, "classes")[2]
    means = [np.average(values, weights=weights) for values in (fitted, last.y)]
    assert_allclose(fit.trajectories().iloc[-1], [2, 1, *means, weights.sum()], rtol=1e-11)


def test_weights_stand_for_repeated_subjects(case):
    data, fit = case
    counts = np.random.default_rng(5).integers(0, 4, len(fit.weights))
    copies = pd.concat([data[counts[data.id] > k].assign(copy=k) for k in range(3)])
    model = {"time": "t", "family": fit.family, "membership": "x", "offset": "o"}
    repeated = sd.fit_trajectories("y ~ t", copies, copies["copy"] + 3 * copies.id, **model)
    weighted = sd.fit_trajectories("y ~ t", data, "id", weights=counts[data.id], **model)
    for other in weighted, fit.refit(weights=counts):
        assert_allclose(other.table, repeated.table, rtol=1e-4, atol=1e-7)
        assert_allclose([other.bic, other.entropy], [repeated.bic, repeated.entropy], rtol=1e-7)
        assert_array_equal(other.weights, counts)


def test_refitting_other_outcomes(case):
    data, fit = case
    y = abs(fit.simulate(seed=6)) if fit.family == "two-part" else fit.simulate(seed=6)
    other = data.assign(y=pd.Series(y, fit.rows))
    fresh = sd.fit_trajectories("y ~ t + offset(o)", other, "id", "t", 2, fit.family, "x")
    assert fit.refit(y).loglik == pytest.approx(fresh.loglik, abs=1e-8)
    assert_array_equal(fit.outcomes, data.y.dropna())


def test_a_refit_leaves_the_boundary():
    data = simulated("hurdle-poisson")
    fits = [
        sd.fit_trajectories("y ~ t | 1", each, "id", "t", 1, "hurdle-poisson")
        for each in (data.assign(y=data.y + 1), data)
    ]
    assert "boundary" in fits[0].flags[0]
    assert_allclose(fits[0].refit(fits[1].outcomes).table, fits[1].table, rtol=1e-6, atol=1e-9)


def test_rounding_a_two_part_fit():
    data = simulated("two-part")
    density, mass = (
        sd.fit_trajectories("y ~ t", data, "id", "t", 2, family)
        for family in ("two-part", "rounded-two-part")
    )
    assert (density.discrete, density.rounded().discrete, mass.rounded()) == (False, True, mass)
    assert_allclose(density.rounded().table, mass.table, rtol=1e-5, atol=1e-8)
    with pytest.raises(ValueError, match="whole number"):
        density.refit(density.outcomes / 2).rounded()
    with pytest.raises(ValueError, match="cannot be integrated"):
        sd.fit_trajectories("y ~ t", data, "id", "t", 1).rounded()


def test_a_pickle_is_whole_and_names_no_inner_module(case):
    data, fit = case
    stored = pickle.dumps(fit)
    names = {text for _, text, _ in pickletools.genops(stored) if str(text).startswith("symdiv")}
    assert names == {"symdiv", "symdiv.models.encoder"}
    opened = pickle.loads(stored)
    assert repr(opened) == repr(fit)
    assert_array_equal(opened.predict(data), fit.predict(data))


def test_what_a_fit_returns_is_not_its_own(case):
    _, fit = case
    before = repr(fit), fit.pointwise_loglik.sum()
    for name in "posterior", "class_loglik", "cov", "coef", "shares":
        table = getattr(fit, name)
        table.iloc[0] = 0
    for name in "outcomes", "weights", "pointwise_loglik", "times", "units":
        getattr(fit, name)[:] = 0
    assert (repr(fit), fit.pointwise_loglik.sum()) == before
