"""The search: what it does not depend on, and what it says of a doubtful optimum."""

import threading
from concurrent.futures import CancelledError

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from panels import simulated

import symdiv as sd
from symdiv.models.parallel import run_tasks, stop_if_abandoned
from symdiv.models.trajectories import search


def fit(data, *args, formula="y ~ t", **options):
    return sd.fit_trajectories(formula, data, "id", "t", *args, **options)


@pytest.mark.parametrize(("family", "subjects"), [("zip", 500), ("normal", 2500)])
def test_any_number_of_workers_gives_the_same_numbers(family, subjects):
    data = simulated(family, subjects)
    one, three = (fit(data, 3, family, "x", starts=12, seed=7, workers=w) for w in (1, 3))
    assert_array_equal(one.table, three.table)
    assert_array_equal(one.optima, three.optima)
    assert one.starts == 12


def test_samples_of_a_large_panel_keep_a_rare_class(monkeypatch):
    data = simulated("normal", 9000)
    data.loc[data.id < 4, "y"] += 15
    sampled = fit(data, 3, starts=10)
    monkeypatch.setattr(search, "_SAMPLE", 10**6)
    assert sampled.loglik == pytest.approx(fit(data, 3, starts=5).loglik, abs=1e-7)
    assert sampled.assignments.index[sampled.assignments == 3].tolist() == [0, 1, 2, 3]
    assert sampled.flags == ("Class 3 is tiny: 4.0 subjects, or 0.04%.",)


@settings(max_examples=10)
@given(st.integers(-40, 40), st.floats(-1e6, 1e6), st.floats(-2000, 2000), st.integers(0, 99))
def test_units_origins_and_row_order_do_not_matter(power, shift, origin, seed):
    data, scale = simulated("normal"), 10.0**power
    moved = data.assign(y=(data.y + shift) * scale, t=data.t + origin)
    plain, other = fit(data), fit(moved.sample(frac=1, random_state=seed), seed=seed)
    assert other.loglik + len(other.rows) * np.log(scale) == pytest.approx(plain.loglik, abs=1e-6)
    assert_allclose(other.posterior.sort_index(), plain.posterior, atol=1e-6)
    assert_allclose(other.se.t / scale, plain.se.t, rtol=1e-6)


def test_variances_may_differ_widely_between_times():
    data = simulated("normal")
    plain, wide = (fit(d, formula="y ~ C(t)") for d in (data, data.assign(y=data.y * 5e4**data.t)))
    shift = np.log(5e4) * data.dropna().t.sum()
    assert (wide.loglik + shift, wide.flags) == (pytest.approx(plain.loglik, abs=1e-7), ())


@pytest.mark.parametrize("family", ["zip", "hurdle-poisson"])
def test_every_start_settles_with_counts_in_the_millions(family):
    data = simulated(family)
    y = np.random.default_rng(0).poisson(1e6 * (1 + data.id % 2)) * (data.y > 0)
    result = fit(data.assign(y=y), 2, family, formula="y ~ 1")
    assert result.recurrences == result.starts == 20
    assert_allclose(np.exp(result.coef.Intercept), [1e6, 2e6], rtol=1e-3)


@pytest.mark.parametrize("family", ["poisson", "zip", "hurdle-poisson"])
def test_one_class_of_counts_is_a_regression(family):
    data = simulated(family)
    ours, theirs = fit(data, 1, family, offset="o"), sd.fit("y ~ t", data, family, offset="o")
    assert ours.loglik == pytest.approx(theirs.loglik, abs=1e-9)
    assert_allclose(ours.table.se, theirs.table.se, rtol=1e-6)


def test_times_may_be_each_subjects_own():
    data = simulated("poisson")
    data["age"] = data.t + data.x
    exact = sd.fit_trajectories("y ~ age", data, "id", "age", 2, "poisson")
    assert exact.loglik == pytest.approx(fit(data, 2, "poisson", formula="y ~ age").loglik)


def test_a_class_of_abstainers_is_on_the_boundary():
    data = simulated("poisson")
    result = fit(data.assign(y=(data.y + 30) * (data.id >= 20)), 2, "poisson")
    assert result.converged
    assert result.flags[0].endswith("have no standard error, in: class 1.")
    assert result.se.isna().to_numpy().tolist() == [[True, True], [False, False]]
    assert result.shares[1] == pytest.approx(0.25)


def test_a_feature_that_decides_the_class_is_flagged():
    data = simulated("normal")
    result = fit(data.assign(y=data.y + 30 * (data.x > 0)), membership="x")
    assert result.flags[-1].endswith("in: class 2 membership.")


def test_classes_that_coincide_are_flagged():
    result = fit(simulated("poisson").assign(y=3), 2, "poisson")
    assert result.flags[0].startswith("Classes 1 and 2 coincide")


def test_a_variance_that_the_classes_explain_away():
    data = simulated("normal", missing=0)
    first = 20.0 * (data.id % 2)
    nearly = fit(data.assign(y=data.y.where(data.t > 0, first + data.o / 100)))
    assert "degenerate: the variance at time 0" in nearly.flags[0]
    exactly = nearly.refit(data.y.where(data.t > 0, first))
    assert (exactly.converged, exactly.recurrences) == (False, 0)
    assert exactly.table.se.isna().all()
    assert "DID NOT CONVERGE" in repr(exactly)


def test_a_likelihood_without_bound_warns():
    data = simulated("two-part", missing=0).query("t == 0")
    with pytest.warns(sd.ConvergenceWarning, match="variance at time 0 vanishes"):
        result = fit(data.assign(y=data.id % 3), 2, "two-part", formula="y ~ 1", starts=3)
    assert not result.converged


def test_an_optimum_that_one_start_found_is_flagged(visits):
    result = fit(visits, 6, "zip", formula="y ~ t + I(t**2) | t", starts=2, seed=1)
    assert result.optima.starts.tolist() == [1, 1]
    assert result.flags[0].startswith("Only one start")


def test_a_compiled_pass_stops_once_its_caller_has():
    who, t = np.divmod(np.arange(60_000), 24)
    data = pd.DataFrame({"id": who, "t": t, "y": np.random.default_rng(0).normal(size=len(t))})
    result, started, cancelled = fit(data, 1), threading.Event(), threading.Event()

    def long():
        started.set()
        with pytest.raises(CancelledError):  # noqa: PT012
            while True:
                stop_if_abandoned()
        with pytest.raises(CancelledError):
            result.information()
        cancelled.set()

    def failing():
        started.wait()
        raise ValueError("enough")

    with pytest.raises(ValueError, match="enough"):
        list(run_tasks([failing, long], workers=2))
    assert cancelled.wait(30)
