"""Optima at the end of a range, likelihoods without an optimum, and extreme data."""

import mpmath
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats
from scipy.special import expit

import symdiv as sd

COUNTS = ["poisson", "negbin", "zip", "zinb", "hurdle-poisson", "hurdle-negbin"]


@pytest.mark.parametrize("name", ["negbin", "zip", "zinb"])
def test_counts_that_vary_little_are_poisson(name):
    fit = sd.fit_arrays(None, [1, 2, 2, 3, 2, 1, 3, 2], name)
    assert fit.converged
    assert fit.loglik == pytest.approx(-11.2657528, abs=1e-7)
    assert fit.predict().to_numpy() == pytest.approx(2)
    assert fit.se["Intercept"] == pytest.approx(16**-0.5)
    assert ("makes the model Poisson" in repr(fit)) == (name != "zip")
    assert ("no excess zeros" in repr(fit)) == (name != "negbin")
    assert sd.kl(fit.laws(), sd.distribution("poisson", mean=2)) == pytest.approx(0, abs=1e-15)


@pytest.mark.parametrize("name", ["student-t", "normal-mixture"])
def test_light_tails_are_normal(name):
    y = np.linspace(0, 1, 40)
    fit = sd.fit_arrays(None, y, name)
    assert "makes the model normal" in fit.boundary[0]
    assert fit.loglik == pytest.approx(stats.norm(0.5, y.std()).logpdf(y).sum())
    assert fit.se["Intercept"] == pytest.approx(y.std() / 40**0.5)


@pytest.mark.parametrize("name", [*COUNTS, "binomial"])
def test_all_zeros_are_certain(name, X):
    fit = sd.fit_arrays(X, np.zeros(len(X)), name)
    assert fit.converged
    assert fit.boundary
    assert fit.loglik == pytest.approx(0, abs=1e-9)
    assert not fit.simulate(seed=0).any()


def test_a_size_of_zero_is_the_logarithmic_series():
    y = np.repeat([0, 1, 2, 40], [10, 26, 3, 1])
    fit = sd.fit_arrays(None, y, "hurdle-negbin")
    series = optimize.minimize_scalar(
        lambda p: -stats.logser(p).logpmf(y[10:]).sum(), bounds=(0, 1)
    )
    assert "logarithmic series" in fit.boundary[0]
    assert fit.loglik == pytest.approx(10 * np.log(0.25) + 30 * np.log(0.75) - series.fun)
    assert fit.predict().iloc[0] == pytest.approx(y.mean(), rel=1e-4)


def test_one_group_may_have_no_excess_zeros():
    plain, inflated = [1, 2, 2, 3, 2, 1, 3, 2], [0, 0, 0, 0, 3, 4, 5, 2]
    fit = sd.fit("y ~ g", {"y": plain + inflated, "g": ["b"] * 8 + ["a"] * 8}, "zip")
    assert fit.boundary == ("The chance of a structural zero is 0 in 8 rows, set by g[T.b].",)
    assert fit.coef["zero: g[T.b]"] == -np.inf
    alone = sd.fit_arrays(None, inflated, "zip")
    assert fit.loglik == pytest.approx(alone.loglik + stats.poisson(2).logpmf(plain).sum())
    assert fit.se["zero: Intercept"] == pytest.approx(alone.se["zero: Intercept"])


def test_a_step_in_the_zero_part_leaves_a_poisson_fit():
    fit = sd.fit("y ~ 1 | x", {"y": [4, 6, 5, 5, 0, 0, 0], "x": range(7)}, "zip")
    assert "is 0 in 4 rows and 1 in 3 rows, set by x" in fit.boundary[0]
    assert fit.loglik == pytest.approx(stats.poisson(5).logpmf([4, 6, 5, 5]).sum())
    assert [fit.coef["Intercept"], fit.se["Intercept"]] == pytest.approx([np.log(5), 20**-0.5])


@pytest.mark.parametrize("name", ["poisson", "negbin", "zip", "zinb", "binomial"])
def test_a_group_of_zeros_is_separation(name, X):
    data = pd.DataFrame({"x": X[:, 0], "rare": np.arange(400) < 9, "y": X[:, 1] > 0})
    data.loc[data["rare"], "y"] = False
    with pytest.raises(sd.SeparationError, match=r"^separation: rare\S* .*in 9 of 400 rows"):
        sd.fit("y ~ x + rare", data, name)


@pytest.mark.parametrize("link", ["logit", "probit"])
def test_separation_by_a_sum_and_its_near_miss(link, X):
    y = X.sum(axis=1) > 0
    with pytest.raises(sd.SeparationError, match="x0 with x1"):
        sd.fit_arrays(X, y, "binomial", link=link)
    y[abs(X.sum(axis=1)).argsort()[8]] ^= True
    fit = sd.fit_arrays(X, y, "binomial", link=link)
    assert fit.converged
    assert fit.scores().sum(axis=0) == pytest.approx(0, abs=1e-8)
    assert not fit.refit(X[:, 0] > 0).converged


@pytest.mark.parametrize("name", ["normal", "student-t", "laplace", "normal-mixture"])
def test_an_exact_fit_has_no_optimum(name, X):
    with pytest.warns(sd.ConvergenceWarning, match="collapses"):
        fit = sd.fit_arrays(X, 3 + X @ [0.1, 0.7], name)
    assert not fit.converged
    assert fit.se.isna().all()


@pytest.mark.parametrize("name", ["student-t", "normal-mixture"])
def test_outlying_features_do_not_hold_a_heavy_tailed_fit(name, X):
    x, y = X[:100, 0].copy(), 5 * X[:100, 0] + X[:100, 1]
    x[:3] = 30
    assert sd.fit_arrays(x, y, name).coef["x0"] == pytest.approx(5, abs=0.3)


def test_the_better_explanation_of_the_zeros_is_found():
    x, y = np.linspace(-1, 1, 30), np.array([*"010310112303241210112100100110"], int)
    fit = sd.fit_arrays(x, y, "zip")

    def loss(coef):
        law, zero = stats.poisson(np.exp(coef[0] + coef[1] * x)), expit(coef[2] + coef[3] * x)
        return -np.log((y == 0) * zero + (1 - zero) * law.pmf(y)).sum()

    best = min(optimize.minimize(loss, [0, 0, -5, slope]).fun for slope in (-5, 0, 5))
    assert fit.loglik == pytest.approx(-best, abs=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_laplace_solves_the_linear_program(seed):
    rng = np.random.default_rng(seed)
    X, y, weights = rng.integers(0, 3, (60, 3)), rng.standard_cauchy(60), rng.integers(0, 4, 60)
    y, design = y.round() if seed % 2 else y, sm.add_constant(X)
    dual = optimize.linprog(-y, A_eq=design.T, b_eq=np.zeros(4), bounds=np.c_[-weights, weights])
    fit = sd.fit_arrays(X, y, "laplace", weights=weights)
    assert fit.ancillary["scale"] == pytest.approx(-dual.fun / weights.sum(), rel=1e-10)


def test_huge_counts_keep_their_digits(X):
    y = sd.specify("negbin", X=X[:40], coef=[20, 0.5, 0], size=2).simulate(seed=0)
    fit = sd.fit_arrays(X[:40], y, "negbin")
    with mpmath.workdps(40):
        r = mpmath.mpf(fit.ancillary["size"])
        exact = mpmath.fsum(
            mpmath.log(mpmath.binomial(k + r - 1, k) * (r / (r + m)) ** r * (m / (r + m)) ** k)
            for k, m in zip(y, fit.predict(), strict=True)
        )
    assert fit.converged
    assert [fit.loglik, fit.pointwise_loglik.sum()] == pytest.approx([float(exact)] * 2, abs=1e-9)


@pytest.mark.parametrize("weight", [1e-14, 1e12])
def test_the_size_of_the_weights_does_not_move_the_optimum(weight, fit, fit_like, X):
    weighted = fit_like(X, fit.outcomes, weights=weight)
    assert weighted.coef.to_numpy() == pytest.approx(fit.coef.to_numpy(), abs=1e-6)
    assert weighted.se.to_numpy() * weight**0.5 == pytest.approx(fit.se.to_numpy(), rel=1e-5)


def test_a_row_without_weight_may_be_anything(fit, fit_like, X):
    weights = np.append(np.ones(len(X)), 0)
    more = fit_like(np.vstack([X, [1e5, -1e5]]), np.append(fit.outcomes, 1), weights=weights)
    pd.testing.assert_frame_equal(more.table, fit.table, atol=1e-6)


@settings(max_examples=60)
@given(st.lists(st.integers(0, 4) | st.integers(0, 3000), min_size=1, max_size=12))
def test_a_wider_family_fits_no_worse(y):
    fits = {name: sd.fit_arrays(None, y, name) for name in COUNTS}
    assert all(fit.converged for fit in fits.values())
    for chain in (
        ["poisson", "zip", "hurdle-poisson", "hurdle-negbin"],
        ["poisson", "negbin", "zinb", "hurdle-negbin"],
        ["zip", "zinb"],
    ):
        assert np.diff([fits[name].loglik for name in chain]).min() > -1e-7


@pytest.mark.parametrize("seed", range(4))
def test_statsmodels_agrees(seed):
    rng = np.random.default_rng(seed)
    X, time = sm.add_constant(rng.lognormal(size=(150, 2))), rng.uniform(1, 9, 150)
    y = rng.poisson(time * np.exp(X @ [0, 0.1, -0.2]))
    pairs = [
        (sd.fit_arrays(X, y, "poisson", exposure=time), sm.Poisson(y, X, exposure=time)),
        (sd.fit_arrays(X, y > 3, "binomial"), sm.Logit(y > 3, X)),
        (sd.fit_arrays(X, y > 3, "binomial", link="probit"), sm.Probit(y > 3, X)),
    ]
    for ours, model in pairs:
        theirs = model.fit(disp=False)
        expected = [theirs.llf, *theirs.params, *theirs.bse]
        assert [ours.loglik, *ours.coef, *ours.se] == pytest.approx(expected, rel=1e-6)
    ours, theirs = sd.fit_arrays(X, y, "normal"), sm.OLS(y, X).fit()
    expected = [theirs.llf, *theirs.params, *theirs.bse * (147 / 150) ** 0.5]
    assert [ours.loglik, *ours.coef, *ours.se] == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize(
    ("y", "name", "outcome"),
    [
        ([0, 0, 0], "poisson", 1),
        ([0, 0, 0], "negbin", 1),
        ([0, 0, 0], "zip", 1),
        ([0, 0, 0], "hurdle-poisson", 1),
        ([1, 1, 1], "binomial", 0),
        ([1, 1, 1], "hurdle-negbin", 2),
        ([0, 1, 1], "hurdle-poisson", 2),
        ([0, 1, 1], "hurdle-negbin", 2),
    ],
)
def test_the_laws_on_a_boundary_are_the_limit(y, name, outcome):
    fit = sd.fit_arrays(None, y, name)
    assert (fit.laws().logpdf(outcome) == -np.inf).all()
    assert fit.laws().logpdf(y) == pytest.approx(fit.pointwise_loglik, abs=1e-9)
    assert sd.compare(stats.poisson(1), fit, data=y).kl == np.inf


def test_the_laws_of_rows_that_are_certain_zeros():
    y, group = [0, 0, 0, 0, 0, 0, 0, 3, 4, 2, 5, 3], np.repeat([1.0, 0.0], [4, 8])
    fit = sd.fit_arrays(None, y, "zip", Z=group)
    assert np.array_equal(fit.laws().logpdf(1) == -np.inf, group == 1)
    assert np.isinf(fit.laws((np.empty((2, 0)), [0.0, 1.0])).logpdf(1)).tolist() == [False, True]
    assert sd.compare(sd.fit_arrays(None, y, "poisson"), fit).kl == np.inf
