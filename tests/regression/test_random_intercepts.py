"""Random intercepts, against direct integration."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import symdiv as sd

LINKS = {"logit": special.expit, "probit": special.ndtr, "log": np.exp}
# Points that crowd around zero, and reach ±9.
STEPS = np.linspace(-11, 11, 1201)
POINTS, WEIGHTS = 3e-4 * np.sinh(STEPS), 3e-4 * np.cosh(STEPS) * (STEPS[1] - STEPS[0])


def integrate(fit, x, trials, parameters):
    """Return each group's log-likelihood."""
    intercept, slope, spread = parameters
    u = fit.random_effects.to_numpy()[:, None] / spread + POINTS
    mean = LINKS[fit.link]((intercept + slope * x)[:, None] + spread * u[fit.units])
    y, logs = fit.outcomes[:, None], stats.norm.logpdf(u)
    with np.errstate(divide="ignore"):
        law = stats.poisson(mean) if trials is None else stats.binom(trials[:, None], mean)
        np.add.at(logs, fit.units, np.log(law.pmf(y)))
    return special.logsumexp(logs, axis=1, b=WEIGHTS)


def sample(link, trials, intercept, spread, size, groups=20):
    rng = np.random.default_rng(1)
    labels = rng.permutation(np.arange(groups).repeat(size))
    x = rng.normal(size=len(labels))
    family, trials = ("binomial", np.full(len(x), trials)) if trials else ("poisson", None)
    options = {"link": link, "trials": trials, "groups": labels}
    truth = sd.specify(family, X=x, coef=[intercept, 0.5], sd=spread, **options)
    return sd.fit_arrays(x, truth.simulate(seed=rng), family, **options), x, trials


@pytest.mark.parametrize(
    "setting",
    [
        ("logit", 1, 0, 1.5, 6),
        ("logit", 1, -1, 6, 6),
        ("logit", 40_000_000, -6.4, 0.3, 1),
        ("probit", 40_000_000, -2.9, 0.1, 2),
        ("logit", 40_000_000, -16, 4, 1),
        ("probit", 10_000, -3, 2, 2),
        ("log", None, 0, 2, 3),
    ],
    ids=str,
)
def test_optimum_and_errors(setting):
    fit, x, trials = sample(*setting)
    assert (fit.converged, fit.boundary) == (True, ())
    found, cov = fit.table["coef"].to_numpy(), fit.table["se"].to_numpy() ** 2
    at_optimum = integrate(fit, x, trials, found)
    assert fit.pointwise_loglik == pytest.approx(at_optimum, abs=1e-7)
    assert fit.loglik == pytest.approx(at_optimum.sum(), abs=1e-6)

    def loglik(step):
        return integrate(fit, x, trials, found + step).sum()

    steps = np.diag(0.02 * np.sqrt(cov))
    assert [loglik(a) - loglik(-a) for a in steps] == pytest.approx([0, 0, 0], abs=2e-5)
    hessian = np.empty((3, 3))
    for j, k in zip(*np.tril_indices(3), strict=True):
        a, b = steps[j], steps[k]
        change = loglik(a + b) + loglik(-a - b) - loglik(a - b) - loglik(b - a)
        hessian[j, k] = hessian[k, j] = change / (4 * a[j] * b[k])
    assert np.linalg.inv(-hessian).diagonal() == pytest.approx(cov, rel=0.01)
    assert fit.scores().sum(axis=0) == pytest.approx(0, abs=1e-5)


def test_other_outcomes_have_probabilities_that_add_up():
    model = sd.specify("binomial", p=0.1, sd=5, trials=[2, 2, 3], groups=["a", "b", "a"])
    outcomes = np.indices((3, 3, 4)).reshape(3, -1).T
    chances = np.exp(model.loglik_of(outcomes).sum(axis=1))
    assert chances.sum() == pytest.approx(1, abs=1e-9)
    means = chances @ outcomes
    assert model.predict().to_numpy() * [2, 2, 3] == pytest.approx(means, abs=1e-9)
    assert model.simulate(20_000, seed=0).mean(axis=0) == pytest.approx(means, abs=0.03)
    assert model.loglik_of([3, 0, 0])[0] == -np.inf
    assert model.laws() is None


def test_a_weighted_group_is_a_repeated_one():
    fit, x, trials = sample("logit", 5, 0, 1, 3)
    weighted = fit.refit(weights=np.arange(20) % 3)
    once, twice = fit.units % 3 > 0, fit.units % 3 > 1
    X, y, n = (np.append(values[once], values[twice]) for values in (x, fit.outcomes, trials))
    groups = np.append(fit.units[once], fit.units[twice] + 20)
    repeated = sd.fit_arrays(X, y, "binomial", trials=n, groups=groups)
    pd.testing.assert_frame_equal(weighted.table, repeated.table)


def test_a_weighted_row_is_repeated_within_its_group(read):
    data, formula = read("ohio").query("id % 3 == 0"), "resp ~ smoke + (1 | id)"
    table = data[["id", "smoke", "resp"]].value_counts().reset_index()
    whole = sd.fit(formula, data, "binomial")
    pd.testing.assert_frame_equal(
        sd.fit(formula, table, "binomial", weights="count").table, whole.table
    )


def test_alike_groups_give_an_sd_of_zero():
    fit = sd.fit_arrays(None, [4, 5, 5, 6], "binomial", trials=10, groups=range(4))
    assert "sd is 0" in fit.boundary[0]
    assert fit.loglik == pytest.approx(stats.binom(10, 0.5).logpmf([4, 5, 5, 6]).sum())
    assert fit.se.to_numpy() == pytest.approx([0.1**0.5])


def test_groups_that_predict_the_outcome_do_not_converge():
    with pytest.warns(sd.ConvergenceWarning, match="without settling"):
        fit = sd.fit_arrays(None, [0, 9, 0, 9, 9], "binomial", trials=9, groups=range(5))
    assert not fit.converged
    assert "DID NOT CONVERGE" in repr(fit)
