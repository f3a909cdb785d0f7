"""Data that has no estimate gets an error that names the cause."""

import numpy as np
import pandas as pd
import pytest
from likelihoods import ESTIMATORS, simulate
from scipy.optimize import linprog

import symdiv as sd

EVERY_ESTIMATOR = pytest.mark.parametrize(("link", "method"), ESTIMATORS)


@EVERY_ESTIMATOR
def test_separation_of_four_subjects(link, method):
    with pytest.raises(sd.SeparationError, match="separation: x0 "):
        sd.fit_survival_arrays([1, 1, 0, 0], [1, 2, 3, 4], [1, 1, 1, 1], link, method)


@EVERY_ESTIMATOR
@pytest.mark.parametrize("kind", ["no events", "dies first", "orders all"])
def test_separation_names_only_the_guilty_feature(link, method, kind):
    X, time, event = simulate(3000, 3)
    event[time.argmin()] = True
    X[:, 1] = {
        "no events": ~event & (X[:, 1] > 2),
        "dies first": time == time.min(),
        "orders all": np.log(time),
    }[kind]
    with pytest.raises(sd.SeparationError, match="separation: x1 ranks"):
        sd.fit_survival_arrays(X, time, event, link, method)


def is_separated(X, time, event, ties_compete):
    """Solve the linear program with a constraint for every pair of subjects."""
    later = (time > time[:, None]) | ((time == time[:, None]) & (ties_compete | ~event))
    first, second = np.nonzero(later & event[:, None])
    gaps = X[second] - X[first]
    return linprog(gaps.sum(axis=0), gaps, np.zeros(len(gaps)), bounds=(-1, 1)).fun < -1e-7


@EVERY_ESTIMATOR
def test_small_samples_converge_unless_separated(link, method):
    verdicts = []
    for seed in range(80):
        X, time, event = simulate(9, 2, seed, distinct=[None, 4][seed % 2])
        X[:, 0] = 3 * X[:, 0] - np.log(time)
        X[:, 1], X[:2, 1], event[:4] = X[:, 1] > 1, (0, 1), True
        event[time.argmin()] = True
        verdicts.append(is_separated(X, time, event, method == "partial"))
        if verdicts[-1]:
            with pytest.raises(sd.SeparationError):
                sd.fit_survival_arrays(X, time, event, link, method)
        else:
            assert sd.fit_survival_arrays(X, time, event, link, method).converged
    assert 3 < sum(verdicts) < 77


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ("age + bili + edema + I(3*age - bili + 7)", r"is collinear with age, bili;"),
        ("age + I(0*age + 0.1)", "is constant"),
        ("age + C(status > 5)", "is constant"),
        ("age + I(time < 0)", "is constant"),
    ],
)
def test_collinearity(terms, message, pbc):
    with pytest.raises(sd.CollinearityError, match=message):
        sd.fit_survival(f"Surv(time, status == 2) ~ {terms}", pbc)


def test_more_features_than_rows_are_collinear():
    with pytest.raises(sd.CollinearityError, match="collinear"):
        sd.fit_survival_arrays(*simulate(6, 9))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"event": [0, 0, 0, 0]}, "no events"),
        ({"time": [1, -2, 3, -4]}, r"time is negative in row 1 \(and 1 more\)"),
        ({"time": [np.nan, 2, -3, 4]}, "time is negative in row 2"),
        ({"time": [1, 2, np.inf, 4]}, "time is not finite in row 2"),
        ({"time": [2, 2, 2, 2], "event": [1, 1, 1, 1]}, "all events are at one time"),
        ({"event": [0, 1, 2, 1]}, r"values 0, 1, 2; .*status == 2"),
        ({"event": [0, 0.5, 1, 1]}, "must be coded 0/1"),
        ({"X": [1, 2, -np.inf, 4]}, "x0 is not finite in row 2"),
        ({"X": list("abcd")}, "X must be numeric"),
        ({"X": [1, 2, 3]}, r"must have shapes"),
        ({"X": [np.nan] * 4}, "none is complete"),
        ({"X": np.zeros((4, 5001))}, "the limit is 5000"),
        ({"X": pd.Series([1, 3, 2, 0]), "time": pd.Series(range(4))[::-1]}, "different orders"),
        ({"method": "em"}, "choose from mle, partial"),
        ({"link": "probit", "method": "partial"}, "choose from po, ph$"),
        ({"link": "change-point"}, "choose from po, ph, reversed-ph, probit"),
    ],
)
def test_bad_arrays(change, message):
    arguments = {"X": [1, 3, 2, 0], "time": [1, 2, 3, 4], "event": [1, 1, 0, 1]} | change
    with pytest.raises(ValueError, match=message):
        sd.fit_survival_arrays(**arguments)
