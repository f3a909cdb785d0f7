import numpy as np
import pandas as pd
import pytest
from likelihoods import simulate
from numpy.testing import assert_allclose
from scipy import sparse, stats
from statsmodels.duration.hazard_regression import PHReg

import symdiv as sd

DEATH = "Surv(time, status == 2) ~ "


def test_cox_fits_agree_with_statsmodels():
    X, time, event = simulate(120, 6, distinct=40)
    X[:15, 3] = np.nan
    table = sd.screen(X[:, 2:], time, event, "ph", "partial", covariates=X[:, :2]).table
    for j, row in enumerate(table.sort_index().itertuples(), 2):
        rows = ~np.isnan(X[:, j])
        base, fit = (
            PHReg(time[rows], X[rows][:, columns], event[rows], ties="efron").fit()
            for columns in ([0, 1], [0, 1, j])
        )
        p = stats.chi2.sf(2 * (fit.llf - base.llf), 1)
        assert_allclose([row.coef, row.se, row.p], [fit.params[2], fit.bse[2], p], rtol=1e-6)
        others = np.c_[np.ones(rows.sum()), X[rows, :2]]
        theta = row.coef * (X[rows, j] - others @ np.linalg.lstsq(others, X[rows, j])[0])
        assert row.information == pytest.approx(np.mean(theta + np.expm1(-theta)))
        assert row.information_reverse == pytest.approx(np.mean(np.expm1(theta) - theta))
    assert_allclose(table["fdr"], stats.false_discovery_control(table["p"]))


@pytest.mark.parametrize("method", ["mle", "partial"])
def test_unadjusted_information_is_that_of_ranks_single_terms(method, pbc):
    formula = DEATH + "age + log(bili) + sex + chol"
    table = sd.screen(formula, pbc, method=method, order=2).table
    ranked = sd.rank(formula, pbc, "po", method, 2, missing="per-subset", max_size=1).table
    assert_allclose(table[["information", "nobs"]], ranked[["information", "nobs"]], rtol=1e-7)
    fit = sd.fit_survival(DEATH + "log(bili)", pbc, method=method)
    assert_allclose(table.loc[1, ["coef", "se"]].astype(float), [*fit.coef, *fit.se], rtol=1e-6)


def test_a_bad_feature_is_flagged_in_its_own_row():
    X, time, event = simulate(80, 2)
    good = X[:, 0]
    features = pd.DataFrame(
        {
            "ok": good,
            "partly missing": np.where(np.arange(80) % 4, good, np.nan),
            "constant": 3,
            "separation": -time,
            "collinear": 2 * X[:, 1] + 1,
            "all missing": np.nan,
            "not finite": np.r_[np.inf, good[1:]],
            "not numeric": list("abcd") * 20,
            "too few events": np.where(event, np.nan, good),
        }
    )
    screening = sd.screen(features, time, event, covariates=X[:, 1])
    table = screening.table
    assert table["status"].tolist() == table["feature"].tolist()
    assert table[["coef", "information", "rank", "p", "fdr"]].count().tolist() == [2] * 5
    alone = sd.screen(good, time, event, covariates=X[:, 1]).table
    assert table["information"][0] == pytest.approx(alone["information"][0], rel=1e-9)
    assert "1 (separation)" in screening.heading


def test_p_values_of_noise_are_uniform_and_signals_are_found():
    X, time, event = simulate(300, 2)
    noise = np.random.default_rng(1).normal(size=(300, 1000))
    table = sd.screen(np.c_[X, noise], time, event).table
    assert stats.kstest(table.sort_index()["p"][2:], "uniform").pvalue > 0.01
    assert table.index[table["fdr"] < 0.05].tolist() == [0, 1]


def test_every_kind_of_input_gives_the_same_table():
    X, time, event = simulate(90, 140)
    counts = (X > 0.5).astype(np.int8)
    frame = pd.DataFrame(counts).add_prefix("x")
    expected = sd.screen(counts.astype(float), time, event, workers=1).table
    for found in (
        sd.screen(counts, time, event, workers=3),
        sd.screen(sparse.csr_array(counts), time, event),
        sd.screen(frame, time, event),
        sd.screen("Surv(t, e) ~ . - id", frame.assign(t=time, e=event, id=range(90))),
    ):
        pd.testing.assert_frame_equal(found.table.sort_index(), expected.sort_index(), rtol=1e-9)


def test_rows_without_an_outcome_or_a_covariate_are_counted(pbc):
    data = pbc[["time", "status", "age", "chol", "bili"]]
    screening = sd.screen(DEATH + ".", data, covariates="log(chol)")
    assert screening.table["feature"].tolist() == ["bili", "age"]
    assert (screening.nobs, screening.dropped) == (data["chol"].count(), data["chol"].isna().sum())


def test_refusals(pbc):
    X, time, event = simulate(30, 2)
    for call, message in [
        (lambda: sd.screen(X[:20], time, event), "20.*30|30.*20"),
        (lambda: sd.screen(X[None], time, event), "a row for each subject"),
        (lambda: sd.screen(X, time, event, covariates=X[:9]), "covariates has 9"),
        (lambda: sd.screen(X, time, event, covariates=np.ones(30)), "alone cannot be fitted"),
        (lambda: sd.screen(X, time, event * 0), "no events"),
        (lambda: sd.screen(DEATH + "C(stage)", pbc), "use rank"),
        (lambda: sd.screen(DEATH + "age", pbc, strata=pbc["sex"]), "go in the formula"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_a_term_that_cannot_be_evaluated_is_flagged_in_its_own_row():
    data = sd.datasets.load_pbc().assign(same=1, blank=np.nan)
    formula = "Surv(time, status == 2) ~ log(bili) + log(edema) + C(same) + log(blank)"
    table = sd.screen(formula, data).table.sort_index()
    assert table["feature"].tolist() == ["log(bili)", "log(edema)", "C(same)", "log(blank)"]
    assert table["status"].tolist() == ["ok", "not finite", "constant", "all missing"]
