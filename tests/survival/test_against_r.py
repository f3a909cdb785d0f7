"""Fits agree with the values that tests/data/survival-designs.R stored from R's packages."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import symdiv as sd

DATA = Path(__file__).parents[1] / "data"
STORED = json.loads((DATA / "survival-designs.json").read_text())
POINT = {"age": 60, "ph_ecog": 1, "sex": 2, "shift": 0.1}
MONTHS = [3, 8, 15]
TERMS = " ~ age + ph_ecog"
BAND = ["survival", "low", "high"]


def by_link(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case["link"])


@pytest.fixture(scope="module")
def lung():
    data = pd.read_csv(DATA / "lung.csv").dropna(subset=["ph_ecog", "wt_loss"])
    row, month = np.arange(1, len(data) + 1), np.ceil(data["time"] / 30)
    died, width = data["status"] == 2, 1 + row % 3
    lower = np.where(died, width * ((month - 1) // width), month)
    return data.assign(
        died=died,
        month=month,
        untied=data["time"] + row / 1000,
        entry=month * (row % 4) // 5,
        count=1 + row % 3,
        weight=0.5 + row % 5 / 4,
        lower=lower,
        upper=np.where(died, lower + width, np.inf),
        first=np.select(
            [(month > 12) & (row % 4 > 0), (month > 6) & (row % 4 != 1)], [12, 6], np.nan
        ),
        second=np.select([month > 12, (month > 6) | (row % 3 == 0)], [np.nan, 12], 6),
        shift=data["wt_loss"] / 50,
        centre=row % 23,
    )


def assert_fit(fit, case):
    assert_allclose((fit.coef - case["coef"]) / fit.se, 0, atol=1e-6)
    assert_allclose(fit.se, case["se"], rtol=1e-6)
    assert_allclose(fit.loglik, case["loglik"], rtol=1e-10)


@pytest.mark.parametrize("name", STORED["coxph"])
def test_coxph(name, lung):
    case = STORED["coxph"][name]
    arguments = {"data": lung, "link": "ph", "method": "partial", "weights": case["weights"]}
    fit = sd.fit_survival(case["formula"], **arguments)
    assert_fit(fit, case)
    ordinary = sd.fit_survival(case["formula"], **arguments, errors="ordinary")
    assert_allclose(ordinary.se, case["ordinary"], rtol=1e-6)
    summary = fit.summary()
    assert_allclose(summary.tests["statistic"], case["tests"], rtol=1e-6)
    assert_allclose(summary.concordance, case["concordance"], rtol=1e-10)
    curve = fit.predict_survival(POINT, MONTHS)
    for column in filter(case.__contains__, BAND):
        assert_allclose(curve[column], case[column], rtol=1e-6)
    assert fit.predict_quantiles(POINT, [0.25, 0.5, 0.75])["time"].tolist() == case["quartiles"]
    if "later" in case:
        assert_allclose(fit.predict_survival(POINT, 15, given=3.5)[BAND].T[0], case["later"], 1e-6)


def test_truncation_against_a_binary_regression_of_each_month(lung):
    formula = f"Surv(entry, month, died){TERMS} + strata(sex) + offset(shift)"
    fit = sd.fit_survival(formula, lung, "ph", weights="count")
    assert_allclose(fit.coef, STORED["glm"]["coef"], rtol=1e-6)
    assert_allclose(fit.loglik, STORED["glm"]["loglik"], rtol=1e-10)


@by_link(STORED["orm"]["uncensored"])
def test_orm_of_a_heavily_tied_outcome(case, lung):
    fit = sd.fit_survival(f"month{TERMS}", lung, case["link"])
    assert_fit(fit, case)
    assert_allclose(fit.summary().tests["statistic"].iloc[0], case["ratio"], rtol=1e-7)
    sandwich = sd.fit_survival(f"month{TERMS}", lung, case["link"], errors="sandwich")
    assert_allclose(sandwich.se, case["sandwich"], rtol=1e-6)
    clustered = sd.fit_survival(f"month{TERMS} + cluster(centre)", lung, case["link"])
    assert_allclose(clustered.se, case["clustered"], rtol=1e-6)


@by_link(STORED["orm"]["right"])
def test_orm_with_censoring_and_weights(case, lung):
    fit = sd.fit_survival(f"Surv(month, died){TERMS}", lung, case["link"], weights="count")
    assert_fit(fit, case)
    assert_allclose(fit.predict_survival(POINT, MONTHS)[BAND].T, [case[k] for k in BAND], 1e-6)


@by_link(STORED["survreg"])
def test_survreg_with_left_and_interval_censoring(case, lung):
    formula = f"Surv(first, second, type='interval2'){TERMS} + cluster(centre)"
    assert_fit(sd.fit_survival(formula, lung, case["link"], weights="weight"), case)
    ordinary = sd.fit_survival(formula, lung, case["link"], weights="weight", errors="ordinary")
    assert_allclose(ordinary.se, case["ordinary"], rtol=1e-6)


def test_timereg(lung):
    case, formula = STORED["timereg"], f"Surv(untied, died){TERMS}"
    fit = sd.fit_survival(formula, lung, "po", "partial")
    assert_allclose(fit.coef, case["coef"], rtol=1e-6)
    survival = fit.predict_survival({"age": 0, "ph_ecog": 0}, 30 * np.array(MONTHS))["survival"]
    assert_allclose(1 / survival - 1, case["odds"], rtol=1e-5)
    inverse = fit._model.influence.inverse / np.outer(fit._scales, fit._scales)
    assert_allclose(inverse.ravel(), case["inverse_information"], rtol=1e-6)
    # timereg's sandwich has martingale residuals where ours has derivatives in the weights.
    robust = sd.fit_survival(formula, lung, "po", "partial", errors="sandwich")
    assert_allclose(robust.se, case["robust"], rtol=0.03)


@pytest.mark.parametrize("link", ["po", "ph", "cauchy"])
def test_without_features_every_link_gives_the_nonparametric_curve(link, lung):
    fit = sd.fit_survival("Surv(entry, month, died) ~ 1", lung, link, weights="count")
    assert_allclose(fit.predict_survival(POINT, MONTHS)["survival"], STORED["kaplan_meier"], 1e-8)
    fit = sd.fit_survival("Surv(lower, upper, type='interval2') ~ 1", lung, link)
    # R stops its iteration at changes of 5e-5.
    assert_allclose(fit.predict_survival(POINT, MONTHS)["survival"], STORED["turnbull"], atol=1e-3)
