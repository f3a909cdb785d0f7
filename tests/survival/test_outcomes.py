"""The ways to write an outcome agree, and wrong ones are refused by name."""

import numpy as np
import pandas as pd
import pytest
from cohorts import study
from likelihoods import assert_same_fit

import symdiv as sd

DATA = {
    "x": [1, 3, 2, 0, 5],
    "a": [0, 1, 3, 2, 1],
    "t": [1, 2, 4, 3, 5],
    "e": [1, 1, 0, 1, 1],
    "gap": [1, 1, np.nan, 1, 1],
}


def test_the_spellings_of_intervals_agree():
    data = study("interval", 100, np.random.default_rng(0))
    lower, upper = data["lower"], np.where(data["time"] > 100, np.inf, data["time"])
    lower, upper = (
        np.where(lower == 0, -np.inf, lower),
        np.where(lower == 0, upper.clip(0, 9), upper),
    )
    lower[:10] = upper[:10] = np.linspace(0.3, 2, 10)
    code = np.select([upper == np.inf, lower == upper, lower == -np.inf], [0, 1, 2], 3)
    frame = pd.DataFrame({"x": data["X"][:, 0], "lower": lower, "upper": upper, "code": code})
    frame["first"] = np.where(code == 2, upper, lower)
    gaps = frame.replace([-np.inf, np.inf], np.nan)
    gaps.loc[100] = [0, *[np.nan] * 4]
    fit = sd.fit_survival_arrays(frame["x"], upper, lower=lower)
    assert_same_fit(fit, sd.fit_survival("Surv(lower, upper, type='interval2') ~ x", frame))
    for outcome in ("lower, upper, type='interval2'", 'first, upper, code, type="interval"'):
        other = sd.fit_survival(f"Surv({outcome}) ~ x", gaps)
        assert_same_fit(fit, other)
        assert (other.nobs, other.dropped) == (100, 1)
    assert f"{(code == 2).sum()} left-censored, {(code == 3).sum()} interval-censored" in repr(fit)


def test_left_censoring_mirrors_right_censoring(pbc):
    pbc = pbc.assign(time=pbc["time"] + (pbc["status"] != 2) / 2)  # ties would not mirror
    right = sd.fit_survival("Surv(time, status == 2) ~ age + bili", pbc, "ph")
    left = sd.fit_survival("Surv(-time, status == 2, type='left') ~ age + bili", pbc, "reversed-ph")
    assert_same_fit(right, left, units=-1)


def test_an_uncensored_outcome_counts_only_by_its_order(pbc):
    fit = sd.fit_survival("log(bili) - 2 ~ age", pbc)
    assert_same_fit(fit, sd.fit_survival("Surv(bili) ~ age", pbc))
    assert_same_fit(fit, sd.fit_survival_arrays(pbc["age"], -1 / pbc["bili"]))
    assert "a positive coefficient means a lower outcome" in repr(fit)


def test_rows_that_lack_a_weight_or_a_label_are_counted():
    data = study("right", 40, np.random.default_rng(1))
    labels, weights = [None, *"ab" * 19, "a"], [*[1] * 39, np.nan]
    fit = sd.fit_survival_arrays(**data, strata=labels, weights=weights)
    assert (fit.nobs, fit.dropped, fit.rows.tolist()) == (38, 2, list(range(1, 39)))


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("Surv(t, a, e) ~ x", {}, "entry time is not before the exit time in row 0"),
        ("Surv(t, a, type='interval2') ~ x", {}, "lower end is above its upper end in row 0"),
        ("Surv(a, t, type='interval2', entry=gap - 2) ~ x", {}, "entry time is missing in row 2"),
        ("Surv(a, t, x, type='interval') ~ e", {}, "the code is not 0 .* in row 4"),
        ("Surv(a, gap + 9, 3, type='interval') ~ x", {}, "time is missing in row 2"),
        ("Surv(a, t, e, type='left') ~ x", {}, r"is written Surv\(time, event, type='left'\)"),
        ("Surv(t, e, type='mstate') ~ x", {}, "unknown type 'mstate'"),
        ("Surv(a, t, type='interval2') ~ x", {"method": "partial"}, "need method='mle'"),
        ("Surv(a, t + 9, type='interval2') ~ x", {}, "nothing is ordered"),
        ("Surv(t, e) ~ x", {"weights": [1, 1, -1, 1, 1]}, "weight is negative in row 2"),
        ("Surv(t, e) ~ x", {"weights": [0] * 5}, "all the weights are zero"),
        ("Surv(t, e) ~ x", {"weights": [0, 0, 1, 0, 0]}, "no events"),
        ("Surv(t, e) ~ x", {"errors": "robust"}, "choose from ordinary, sandwich"),
        ("Surv(t, e) ~ x + cluster(gap)", {}, "one cluster"),
        ("Surv(t, e) ~ I(x > 1) + strata(x > 1)", {}, "constant in each stratum"),
    ],
)
def test_bad_outcomes(formula, options, message):
    with pytest.raises(ValueError, match=message):
        sd.fit_survival(formula, DATA, **options)
