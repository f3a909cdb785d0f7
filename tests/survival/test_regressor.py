"""The scikit-learn estimator."""

import pickle

import numpy as np
import pandas as pd
import pytest
from cohorts import study
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import symdiv as sd
from symdiv.sklearn import SurvivalRegressor


@pytest.fixture
def data():
    found = study("right", 200, np.random.default_rng(0))
    y = np.array(list(zip(found["event"], found["time"], strict=True)), [("e", "?"), ("t", "<f8")])
    return pd.DataFrame(found["X"], columns=["a", "b"]), y


def test_it_is_the_librarys_fit(data):
    X, y = data
    model = pickle.loads(pickle.dumps(clone(SurvivalRegressor("ph", "partial")).fit(X, y)))
    fit = sd.fit_survival_arrays(X, y["t"], y["e"], "ph", "partial")
    assert model.result_.names == ("a", "b")
    assert_allclose(model.predict(X), X @ fit.coef)
    assert model.score(X, y) == pytest.approx(fit.concordance())
    expected = fit.predict_survival(X[["b", "a"]][:3], [0, 1, 2])["survival"]
    curves = model.predict_survival_function(X[:3])
    assert_allclose(np.ravel([curve([0, 1, 2]) for curve in curves]), expected)
    assert_allclose(model.predict_survival_function(X[:3], return_array=True)[2], curves[2].y)


def test_a_grid_search_over_a_pipeline(data):
    X, y = data
    grid = {"survivalregressor__link": ["po", "cauchy", sd.link("student-t", df=3)]}
    search = GridSearchCV(make_pipeline(StandardScaler(), SurvivalRegressor()), grid, cv=2).fit(
        X, y
    )
    alone = SurvivalRegressor("cauchy").fit(X[100:], y[100:]).score(X[:100], y[:100])
    assert search.cv_results_["split0_test_score"][1] == pytest.approx(alone)
    assert search.predict(X).shape == (200,)


def test_weights_are_counts(data):
    X, y = data
    counts = np.arange(200) % 3
    rows = np.repeat(np.arange(200), counts)
    weighted = SurvivalRegressor().fit(X, y, counts)
    assert_allclose(weighted.coef_, SurvivalRegressor().fit(X.iloc[rows], y[rows]).coef_)
    assert weighted.score(X, y, counts) == pytest.approx(weighted.score(X.iloc[rows], y[rows]))


def test_misuse(data):
    X, y = data
    with pytest.raises(NotFittedError):
        SurvivalRegressor().predict(X)
    with pytest.raises(ValueError, match="structured array"):
        SurvivalRegressor().fit(X, y["t"])
    with pytest.raises(ValueError, match="NaN"):
        SurvivalRegressor().fit(X.where(X < 2), y)
    with pytest.raises(ValueError, match="feature names"):
        SurvivalRegressor().fit(X, y).predict(X[["b", "a"]])
