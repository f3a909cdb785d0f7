import pickle

import numpy as np
import pandas as pd
import pytest
from likelihoods import simulate
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import symdiv as sd
from symdiv.sklearn import InformationSelector

SIGNALS, TIME, EVENT = simulate(300, 2)
NOISE = np.random.default_rng(1).normal(size=(300, 37))
X = pd.DataFrame(np.c_[NOISE, SIGNALS, np.ones(300)]).add_prefix("g")
Y = np.rec.fromarrays([EVENT, TIME], names="dead,days")


def kept(**options):
    return InformationSelector(**options).fit(X, Y).get_feature_names_out().tolist()


def test_it_keeps_the_most_informative_features_that_pass():
    assert kept(k=1) == ["g37"]
    assert kept(k="all", fdr=0.001) == ["g37", "g38"]
    assert kept(k=100) == X.columns[:-1].tolist()


def test_covariates_are_adjusted_for_and_kept():
    assert kept(k=1, covariates=["g0", 37]) == ["g0", "g37", "g38"]
    selector = InformationSelector(covariates="g37").fit(X, Y)
    expected = sd.screen(X.drop(columns="g37"), TIME, EVENT, covariates=X[["g37"]])
    assert repr(selector.screening_) == repr(expected)
    assert_allclose(np.delete(selector.pvalues_, 37), expected.table.sort_index()["p"])


def test_it_takes_gaps_sparse_matrices_and_weights():
    dense = X.where(X > 0, 0).to_numpy(copy=True)
    dense[:10, 5], counts = np.nan, np.arange(300) % 3
    weighted = InformationSelector(2).fit(sparse.csr_array(dense), Y, sample_weight=counts)
    repeated = InformationSelector(2).fit(dense.repeat(counts, axis=0), Y.repeat(counts))
    assert_allclose(weighted.scores_, repeated.scores_, rtol=1e-6)
    assert_allclose(pickle.loads(pickle.dumps(weighted)).transform(dense), dense[:, 37:39])


def test_a_grid_search_finds_the_number_of_signals():
    pipeline = make_pipeline(InformationSelector(), sd.sklearn.SurvivalRegressor())
    search = GridSearchCV(pipeline, {"informationselector__k": [1, 2, 30]}, cv=3).fit(X, Y)
    assert search.best_params_ == {"informationselector__k": 2}


def test_refusals():
    with pytest.raises(NotFittedError):
        clone(InformationSelector().fit(X, Y)).get_support()
    for options, message in [
        ({"k": -1}, "whole number"),
        ({"fdr": 5}, "between 0 and 1"),
        ({"covariates": ["age"]}, "'age' is not the name"),
    ]:
        with pytest.raises(ValueError, match=message):
            kept(**options)
