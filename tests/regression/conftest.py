import json

import numpy as np
import pandas as pd
import pytest

import symdiv as sd

#: Each family's parameters beside the coefficients of its first part.
TRUTHS = {
    "poisson": {},
    "negbin": {"size": 1.5},
    "zip": {"zero_coef": [-0.5, 0.8, 0]},
    "zinb": {"zero_coef": [-0.5, 0.8, 0], "size": 3},
    "hurdle-poisson": {"zero_coef": [0.5, -0.8, 0]},
    "hurdle-negbin": {"zero_coef": [0.5, -0.8, 0], "size": 1.5},
    "binomial": {"trials": 7},
    "normal": {"scale": 2},
    "student-t": {"scale": 2, "df": 3},
    "laplace": {"scale": 2},
    "normal-mixture": {"scale1": 1, "scale2": 4, "weight1": 0.7},
}


@pytest.fixture(scope="session")
def references(data_folder):
    return json.loads((data_folder / "model-references.json").read_text())


@pytest.fixture(scope="session")
def read(data_folder):
    return lambda name: pd.read_csv(data_folder / f"{name}.csv")


@pytest.fixture(scope="session", params=TRUTHS)
def family(request):
    return request.param


@pytest.fixture(scope="session")
def X():
    return np.random.default_rng(0).normal(size=(400, 2))


@pytest.fixture(scope="session")
def truth(family, X):
    return sd.specify(family, X=X, coef=[1, 0.4, -0.3], **TRUTHS[family])


@pytest.fixture(scope="session")
def fit_like(family):
    """Fit the family of `truth` to arrays."""
    trials = TRUTHS[family].get("trials")
    return lambda X, y, **options: sd.fit_arrays(X, y, family, trials=trials, **options)


@pytest.fixture(scope="session")
def fit(truth, fit_like, X):
    return fit_like(X, truth.simulate(seed=1))
