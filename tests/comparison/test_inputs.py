"""Models that were fitted elsewhere."""

import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import integrate, stats
from statsmodels.discrete.truncated_model import HurdleCountModel
from statsmodels.miscmodels.ordinal_model import OrderedModel

import symdiv as sd

QUIET = {"disp": 0, "maxiter": 1000}


def quick(*models, **options):
    return sd.compare(*models, bootstrap=0, **options)


@pytest.fixture(scope="module")
def sample(articles):
    data = articles[::3]
    return data["art"], sm.add_constant(data[["female", "ment"]]), data


COUNT_MODELS = {
    "poisson": lambda y, X: sm.Poisson(y, X, exposure=1 + X["female"]).fit(**QUIET),
    "negbin": lambda y, X: sm.NegativeBinomial(y, X).fit(**QUIET),
    "negbin-1": lambda y, X: sm.NegativeBinomialP(y, X, p=1).fit(**QUIET),
    "negbin-geometric": lambda y, X: sm.NegativeBinomial(y, X, "geometric").fit(**QUIET),
    "zip": lambda y, X: sm.ZeroInflatedPoisson(y, X, X).fit(**QUIET),
    "probit zip": lambda y, X: sm.ZeroInflatedPoisson(y, X, inflation="probit").fit(**QUIET),
    "zinb": lambda y, X: sm.ZeroInflatedNegativeBinomialP(y, X, X.iloc[:, ::2]).fit(**QUIET),
    "cloglog hurdle-poisson": lambda y, X: HurdleCountModel(y, X.copy()).fit(method="nm", **QUIET),
    "cloglog hurdle-negbin": lambda y, X: HurdleCountModel(y, X.copy(), dist="negbin").fit(
        method="nm", **QUIET
    ),
    "negbin of size 2": lambda y, X: sm.GLM(y, X, sm.families.NegativeBinomial(alpha=0.5)).fit(),
    "GeneralizedPoisson": lambda y, X: sm.GeneralizedPoisson(y, X).fit(**QUIET),
}


@pytest.mark.filterwarnings("ignore::RuntimeWarning:statsmodels")
@pytest.mark.parametrize("name", COUNT_MODELS)
def test_statsmodels_counts(name, sample):
    y, X, data = sample
    theirs = COUNT_MODELS[name](y, X)
    result = quick(theirs, sd.fit("art ~ phd", data, "hurdle-poisson"))
    assert (result.names[0], result.nparams[0]) == (name, len(theirs.params))
    assert result.loglik[0] == pytest.approx(theirs.llf, abs=1e-8)
    assert math.isnan(result.kl) == (name == "GeneralizedPoisson")


def test_statsmodels_gives_what_our_fits_give(sample):
    y, X, data = sample
    theirs = sd.compare(COUNT_MODELS["negbin"](y, X), COUNT_MODELS["zip"](y, X), bootstrap=20)
    fits = [sd.fit("art ~ female + ment", data, family) for family in ("negbin", "zip")]
    pd.testing.assert_frame_equal(theirs.table, sd.compare(*fits, bootstrap=20).table, rtol=1e-2)


def test_statsmodels_binomials_and_densities(sample):
    y, X, data = sample
    pairs = np.column_stack([y, data["kid5"] + 1])
    binomial = [
        sm.families.Binomial(k()) for k in (sm.families.links.Logit, sm.families.links.CLogLog)
    ]
    gamma = sm.families.Gamma(sm.families.links.Log())
    for fits, relation in [
        ((sm.Logit(y > 0, X).fit(disp=0), sm.Probit(y > 0, X).fit(disp=0)), "non-nested"),
        ([sm.GLM(pairs, X, each, freq_weights=y + 1).fit() for each in binomial], "non-nested"),
        ((sm.OLS(y, X).fit(), sm.GLM(y, X[["const"]]).fit()), "fitted within reference"),
        ((sm.WLS(y + 1, X, data["phd"]).fit(), sm.GLM(y + 1, X, gamma).fit()), "unknown"),
    ]:
        result = quick(*fits)
        assert result.loglik == pytest.approx([fit.llf for fit in fits])
        assert (result.relation, result.kl > 0) == (relation, True)


def test_statsmodels_short_of_the_optimum(sample):
    y, X, _ = sample
    with pytest.warns(sm.tools.sm_exceptions.ConvergenceWarning):
        stopped = sm.Poisson(y, X).fit(disp=0, maxiter=1)
    with pytest.raises(ValueError, match="did not converge"):
        quick(stopped, "zip", data=y)
    shrunk = sm.Poisson(y, X).fit_regularized(alpha=20, disp=0)
    assert "below the maximum" in repr(quick(shrunk, "zip", data=y))


def test_frozen_distributions():
    x = stats.norm.rvs(size=50, random_state=1)
    result = sd.compare(stats.Normal(), stats.laplace(0, 0.8), data=x, nparams=[0, 1])
    exact = math.log(1.6) + (2 / math.pi) ** 0.5 / 0.8 - stats.norm.entropy()
    assert result.kl == pytest.approx(50 * exact)
    assert result.log_ratio == pytest.approx(
        sum(stats.norm.logpdf(x) - stats.laplace.logpdf(x, 0, 0.8))
    )
    assert result.aic[1] == pytest.approx(2 - 2 * result.loglik[1])
    assert np.isnan([*result.kl_interval, *result.distinguishability]).all()
    impossible = quick(stats.norm(), stats.expon(), data=x)
    assert (impossible.kl, impossible.log_ratio) == (math.inf, math.inf)
    assert "impossible under" in impossible.verdict


def test_scipy_families_are_fitted():
    x = stats.logistic.rvs(size=80, random_state=2)
    result = sd.compare(stats.logistic, stats.norm, data=x, bootstrap=10)
    first, second = stats.logistic(*stats.logistic.fit(x)), stats.norm(*stats.norm.fit(x))
    exact = integrate.quad(lambda v: first.pdf(v) * (first.logpdf(v) - second.logpdf(v)), -60, 60)
    assert (result.kl, result.nparams) == (pytest.approx(80 * exact[0]), (2, 2))
    assert np.ptp(result.bootstrap) > 0


def test_arrays_give_what_they_allow():
    first, second = np.random.default_rng(3).normal(-2, 1, (2, 40))
    result, ratios = sd.compare(first, list(second)), first - second
    assert result.vuong.statistic == pytest.approx(stats.ttest_1samp(ratios, 0).statistic)
    above = int((ratios > 0).sum())
    assert result.clarke == pytest.approx((above, stats.binomtest(above, 40).pvalue))
    assert np.isnan([result.kl, *result.aic, *result.vuong_aic]).all()
    assert "Unknown: the divergence needs both fitted laws" in repr(result)
    nested = sd.compare(first, first + 0.1, nparams=[2, 5], nested=True)
    assert nested.likelihood_ratio == pytest.approx((8, stats.chi2.sf(8, 3)))


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        (([-1.0, -2.0], [-1.0]), {}, "2 and 1 units"),
        (([-1.0, np.nan], [-1.0, -2.0]), {}, "missing or \\+inf in row 1"),
        (([-np.inf, -1.0], [-1.0, -np.inf]), {}, "under each model some of the data"),
        ((pd.Series([-1.0, -2.0]), pd.Series([-1.0, -2.0], [1, 0])), {}, "in another order"),
        (([-1.0], object()), {}, "cannot compare this object"),
        ((["zip"],), {"data": [1, 2]}, "at least two"),
        ((stats.norm(), stats.t(3)), {}, "needs data="),
        ((stats.norm(), stats.t(3)), {"data": [1, np.nan]}, "missing or infinite in row 1"),
        ((stats.norm([0, 1, 2]), stats.t(3)), {"data": [1, 2]}, "one for each of 2 outcomes"),
        ((stats.geom, "zip"), {"data": [1, 2]}, "cannot fit geom"),
        ((sd.specify("poisson", mean=1), "zip"), {"data": [1]}, "specified model has no data"),
    ],
)
def test_refusals(models, options, message):
    with pytest.raises(ValueError, match=message):
        sd.compare(*models, **options)


def test_ordered_probabilities_are_not_compared_with_a_density(sample):
    y, X, _ = sample
    ordered = OrderedModel(y.clip(0, 2), X[["ment"]]).fit(method="bfgs", **QUIET)
    normal = sm.OLS(y.clip(0, 2), X).fit()
    assert "integrated over the cell" in quick(ordered, normal).notes[0]


def test_a_regularised_fit_is_refused(sample):
    model = sm.OLS(*sample[:2])
    with pytest.raises(ValueError, match="regularised OLS"):
        quick(model.fit_regularized(alpha=0.1), model.fit())


def test_weights_with_and_without_a_random_intercept(sample):
    data = sample[2].assign(w=lambda d: d.index % 4, g=lambda d: d.index % 11)
    formulas = "art ~ ment + (1 | g)", "art ~ ment"
    mixed, plain = (sd.fit(each, data, "poisson", weights="w") for each in formulas)
    glm = sm.GLM(
        data["art"], sample[1][["const", "ment"]], sm.families.Poisson(), freq_weights=data["w"]
    )
    repeated = data.loc[data.index.repeat(data["w"])]
    expected = quick(*(sd.fit(each, repeated, "poisson") for each in formulas), draws=5)
    for rival in plain, glm.fit():
        result = quick(mixed, rival, draws=5)
        assert (result.relation, result.nobs) == ("fitted within reference", 11)
        assert (result.kl, result.log_ratio) == pytest.approx((expected.kl, expected.log_ratio))


def test_a_survival_fit_is_not_compared_with_a_regression(data_folder):
    lung = pd.read_csv(data_folder / "lung.csv")
    with pytest.raises(ValueError, match=r"only one of .* is a survival fit"):
        quick(
            sd.fit_survival("Surv(time, age > 50) ~ sex", lung),
            sd.fit("time ~ sex", lung, "normal"),
        )
