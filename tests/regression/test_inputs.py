"""Formulas, arrays, new rows, and what is refused."""

import signal
from functools import partial

import numpy as np
import pandas as pd
import pytest

import symdiv as sd
from symdiv.models.regression import inputs


@pytest.fixture(scope="module")
def data(read):
    return read("biochemists").assign(years=lambda d: 1 + d.index % 4)


def test_missing_rows_are_dropped_and_counted(data):
    gaps = data.assign(ment=data["ment"].mask(data.index % 100 == 0))
    whole = sd.fit("art ~ kid5 | ment", gaps.dropna(), "zip")
    by_arrays = sd.fit_arrays(gaps[["kid5"]], gaps["art"], "zip", Z=gaps[["ment"]])
    for fit in (sd.fit("art ~ kid5 | ment", gaps, "zip"), by_arrays):
        assert "905 rows used, 10 dropped" in repr(fit)
        assert fit.rows.tolist() == gaps.dropna().index.tolist()
        pd.testing.assert_frame_equal(fit.table, whole.table)


@pytest.mark.parametrize("name", ["negbin", "zinb", "hurdle-poisson"])
def test_new_rows_are_encoded_as_the_old(name, data):
    fit = sd.fit("art ~ C(years) + scale(ment)", data, name, exposure="years")
    some = data.iloc[[900, 3]].drop(columns="art")
    assert fit.predict(some).to_dict() == pytest.approx(fit.predict()[[900, 3]].to_dict())
    assert fit.laws(some).mean() == pytest.approx(fit.predict(some).to_numpy())
    doubled = fit.predict(some, "linear", exposure=2 * some["years"])
    assert (doubled - fit.predict(some, "linear")).to_numpy() == pytest.approx(np.log(2))


@pytest.mark.parametrize("name", ["zip", "hurdle-poisson"])
def test_each_part_has_its_own_offset(name, data):
    plain = sd.fit("art ~ ment | kid5", data, name)
    moved = sd.fit("art ~ ment + offset(ment) | kid5 + offset(2 * kid5)", data, name)
    assert (plain.coef - moved.coef).to_numpy() == pytest.approx([0, 1, 0, 2], abs=1e-7)
    assert moved.predict(data).to_numpy() == pytest.approx(plain.predict().to_numpy())


def test_columns_of_new_arrays_are_matched_by_name(data):
    fit = sd.fit_arrays(data[["kid5", "ment"]], data["art"], "poisson")
    assert fit.predict(data[["ment", "kid5"]]).to_numpy() == pytest.approx(fit.predict().to_numpy())
    with pytest.raises(ValueError, match="must have the columns kid5, ment"):
        fit.predict(data[["ment", "years"]])
    with pytest.raises(ValueError, match="give exposure= for the new rows"):
        sd.fit_arrays(None, [1, 2], "poisson", exposure=[1, 3]).predict(np.empty((1, 0)))


@pytest.mark.parametrize(
    ("formula", "name", "options", "message"),
    [
        ("art ~ 1", "gamma", {}, "choose from poisson, negbin"),
        ("art ~ 1", "poisson", {"link": "logit"}, "unknown poisson link"),
        ("I(art - 1) ~ 1", "zip", {}, r"whole numbers .* row 0 \(and 274 more\) has -1"),
        ("I(art / 2) ~ 1", "negbin", {}, "whole numbers .* has 0.5"),
        ("I(art * 1e10) ~ 1", "poisson", {}, r"from 0 to 1e\+10"),
        ("I(art * 1e101) ~ 1", "normal", {}, r"no larger than 1e\+100"),
        ("art ~ 1", "binomial", {}, "0 or 1, unless there are trials"),
        ("art ~ 1", "binomial", {"trials": "years"}, "from 0 to the trials"),
        ("art ~ 1", "poisson", {"trials": "years"}, "for the binomial family"),
        ("art ~ 1", "poisson", {"exposure": "ment"}, "exposure is not positive"),
        ("art ~ 1", "normal", {"exposure": "years"}, "use an offset"),
        ("art ~ 1", "poisson", {"weights": -np.ones(915)}, "weights are negative"),
        ("art ~ 1", "poisson", {"weights": np.zeros(915)}, "weights are all zero"),
        ("art ~ ment + I(2 * ment + 1)", "poisson", {}, "collinear with ment"),
        ("art ~ I(art > 0) | 1", "hurdle-poisson", {}, "constant among the positive counts"),
        ("art ~ (1 | years)", "negbin", {}, "binomial and poisson families"),
        (
            "art ~ (1 | years)",
            "poisson",
            {"weights": np.full(915, inputs.MAX_EXPANDED // 900)},
            "weights within groups",
        ),
    ],
)
def test_refusals(formula, name, options, message, data):
    with pytest.raises(ValueError, match=message):
        sd.fit(formula, data, name, **options)


@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        ([1, 2], [0, 1, 1], {}, r"X must have shape \(3, p\)"),
        ([1, np.inf], [0, 1], {}, "X is not finite in row 1"),
        (["a", "b"], [0, 1], {}, "X must be numeric"),
        (None, [], {}, "no rows are left"),
        (None, [np.nan], {}, "no rows are left"),
        (None, [0, 1], {"Z": [1, 2]}, "Z is for the zero part"),
        (None, [0, 1], {"intercept": False}, "an intercept or a feature"),
        (None, [0, 1], {"groups": [1, 2]}, "more than one trial"),
        (None, [0, 1], {"groups": [1, 1]}, "at least two groups"),
        (pd.Series([1, 2]), pd.Series([0, 1], [1, 0]), {}, "different orders"),
    ],
)
def test_refusals_of_arrays(X, y, options, message):
    with pytest.raises(ValueError, match=message):
        sd.fit_arrays(X, y, "binomial", **options)


def test_a_specified_model_needs_all_its_parameters():
    with pytest.raises(ValueError, match="zip needs mean, zero here; it got mean"):
        sd.specify("zip", mean=2)
    with pytest.raises(ValueError, match="zero cannot be 2"):
        sd.specify("zip", mean=2, zero=2)


@pytest.mark.parametrize("grouped", [False, True])
def test_a_signal_stops_compiled_work(grouped):
    """Only the compiled loop can raise an error whose traceback passes through it."""
    y, groups = np.arange(200) % 7, np.arange(200) // 10
    fit = sd.fit_arrays(groups, y + 5 * (groups % 2), "poisson", groups=groups if grouped else None)
    many = np.tile(y + 1.0, (30_000, 1))
    if grouped:
        work = partial(fit._problem.integrals().values, np.ones(3), many)
    else:
        work = partial(fit._problem.objective().fit_each, many, np.zeros(2), None, None)
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)
        with pytest.raises(KeyboardInterrupt) as caught:
            work()
    finally:
        signal.signal(signal.SIGVTALRM, previous)
    assert "must_stop" in caught.traceback[-1].name
