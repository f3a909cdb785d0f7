"""Every design's fit is the optimum of its own likelihood, and its errors are the right ones."""

import signal

import cohorts
import likelihoods
import numpy as np
import pandas as pd
import pytest
from cohorts import DESIGNS, LAWS, study
from hypothesis import given, settings
from hypothesis import strategies as st
from likelihoods import assert_same_fit
from numpy.testing import assert_allclose

import symdiv as sd
from symdiv.models.survival import grid
from symdiv.models.survival.estimator import Estimator
from symdiv.models.survival.outcome import Outcome

CASES = [
    ("right", "cauchy", "mle"),
    ("ties", "po", "mle"),
    ("ties", "ph", "partial"),
    ("ties", "po", "partial"),
    ("truncated", "probit", "mle"),
    ("truncated", "ph", "partial"),
    ("truncated", "po", "partial"),
    ("left", "hypsecant", "mle"),
    ("visits", "reversed-ph", "mle"),
    ("interval", "student-t(df=3)", "mle"),
]
EVERY_CASE = pytest.mark.parametrize(("design", "link", "method"), CASES)


def fit_rows(data, rows=slice(None), **changes):
    arrays = {name: value[rows] for name, value in data.items() if isinstance(value, np.ndarray)}
    return sd.fit_survival_arrays(**data | arrays | changes)


@pytest.mark.parametrize(
    ("design", "link"),
    [("ties", link) for link in LAWS]
    + [("truncated", "po"), ("left", "cauchy"), ("visits", "laplace"), ("interval", "ph")],
)
def test_a_general_optimiser_finds_the_same_optimum(design, link):
    """It may put mass at every upper end, so this also checks that Turnbull's are enough."""
    rng = np.random.default_rng(4)
    data = study(design, 60 if design in ("ties", "visits") else 24, rng, link)
    count = len(data["time"])
    data |= {"weights": rng.uniform(0.5, 2, count), "offset": rng.normal(0, 0.3, count)}
    ends = data["time"] if data["event"] is None else data["time"][data["event"]]
    times = np.unique(ends[np.isfinite(ends)])
    fit = sd.fit_survival_arrays(**data)
    last_is_certain = fit.baseline["h"].iloc[-1] == np.inf
    if last_is_certain:  # the optimiser cannot reach an infinite level
        last = data["time"] >= fit.baseline["time"].iloc[-1]
        before = np.minimum(data.get("lower", np.inf), fit.baseline["time"].iloc[-1] - 1e-9)
        lower = np.where(last, before, data.get("lower", data["time"]))
        upper = np.where(
            last | (data["event"] is not None and ~data["event"]), np.inf, data["time"]
        )
        data |= {"lower": lower, "time": upper, "event": None}
        times = times[times < fit.baseline["time"].iloc[-1]]
    coef, loglik = cohorts.maximise(data, times)
    assert_allclose(fit.loglik, loglik, atol=1e-7)
    assert_allclose((fit.coef - coef) / fit.se, 0, atol=1e-3)
    assert_allclose(fit.weights @ fit.pointwise_loglik, fit.loglik, rtol=1e-10)


def test_truncated_intervals_reach_the_optimum_but_for_the_made_up_subject(monkeypatch):
    data = study("truncated-interval", 14, np.random.default_rng(0), "ph")
    times = np.unique(np.r_[data["time"], data["entry"]])
    coef, loglik = cohorts.maximise(data, times[(times > 0) & (times < np.inf)])
    assert loglik - 0.05 < sd.fit_survival_arrays(**data).loglik < loglik
    monkeypatch.setattr(grid, "_GHOST", 1e-7)
    fit = sd.fit_survival_arrays(**data)
    assert_allclose(fit.loglik, loglik, atol=1e-4)
    assert_allclose((fit.coef - coef) / fit.se, 0, atol=1e-3)


@pytest.mark.parametrize("link", ["po", "ph"])
def test_partial_likelihoods_sum_over_the_right_risk_sets(link):
    rng = np.random.default_rng(2)
    data = study("truncated", 150, rng, link, 5 * cohorts.BETA)
    time, entry = np.ceil(data["time"] * 20), np.floor(data["entry"] * 20)
    X, event, strata = data["X"], data["event"], rng.integers(0, 3, 150)
    weights, offset = rng.uniform(0.2, 3, 150), rng.normal(size=150)

    def loglik(beta):
        risk, total = np.exp(X @ beta + offset), 0
        for own in strata == np.arange(3)[:, None]:
            odds = 0
            for t in np.unique(time[event & own]):
                tied, at_risk = event & own & (time == t), own & (entry < t) & (time >= t)
                for gone in np.arange(tied.sum()) / tied.sum():
                    w = risk / (1 + risk * odds)
                    shares, mean = weights @ (w * (at_risk - gone * tied)), weights[tied].mean()
                    total += (weights * np.log(w))[tied].mean() - mean * np.log(shares)
                    odds += (link == "po") * mean / shares
        return total

    design = {"entry": entry, "strata": strata, "weights": weights, "offset": offset}
    fit = sd.fit_survival_arrays(X, time, event, link, "partial", **design)
    assert_allclose(fit.loglik, loglik(fit.coef), rtol=1e-11)
    moves = 1e-4 * np.diag(fit.se)
    assert_allclose([loglik(fit.coef + d) - loglik(fit.coef - d) for d in moves], 0, atol=1e-10)


@EVERY_CASE
def test_the_sandwich_is_the_infinitesimal_jackknife(design, link, method):
    rng = np.random.default_rng(3)
    data = study(design, 90, rng, link) | {"method": method, "strata": rng.integers(0, 2, 90)}
    weights, cluster = rng.uniform(0.5, 2, 90), rng.integers(0, 5, 90)
    law, point = sd.link(link).law, {"data": [0.5, 1], "times": 1, "strata": 1}

    def estimates(weights):
        fit = fit_rows(data, weights=weights, errors="ordinary")
        return np.r_[fit.coef, law.isf(fit.predict_survival(**point, level=None)["survival"])]

    changes = 1e-3 * weights * (cluster == np.arange(5)[:, None])
    shifts = [(estimates(weights + d) - estimates(weights - d)) / 2e-3 for d in changes]
    fit = fit_rows(data, weights=weights, cluster=cluster)
    band = law.isf(fit.predict_survival(**point)[["high", "low"]].iloc[0])
    errors = np.r_[fit.se, np.diff(band) / (2 * 1.959963985)]
    assert_allclose(errors, np.linalg.norm(shifts, axis=0), rtol=2e-4)


@settings(max_examples=30)
@given(st.sampled_from(DESIGNS[:-1]), st.sampled_from(["po", "ph", "probit"]), st.integers(0, 99))
def test_whole_weights_count_subjects_in_any_order(design, link, seed):
    rng = np.random.default_rng(seed)
    data = study(design, 120, rng, link) | {"strata": rng.choice(["a", "b"], 120)}
    counts = rng.integers(0, 4, 120)
    weighted = fit_rows(data, weights=counts)
    repeated = fit_rows(data, rng.permutation(np.repeat(np.arange(120), counts)))
    assert_allclose((weighted.coef - repeated.coef) / weighted.se, 0, atol=1e-5)
    assert_allclose(weighted.se, repeated.se, rtol=1e-4)
    assert_allclose(weighted.concordance(), repeated.concordance(), rtol=1e-12)
    assert f"{(counts == 0).sum()} more rows have weight zero" in weighted.heading


@EVERY_CASE
def test_copies_in_strata_of_their_own_add_information(design, link, method):
    data = study(design, 100, np.random.default_rng(5), link) | {"method": method}
    once, twice = fit_rows(data), np.tile(np.arange(100), 2)
    both = fit_rows(data, twice, strata=np.arange(200) // 100, offset=7.0 * (np.arange(200) > 99))
    assert_allclose(both.coef, once.coef, rtol=1e-6)
    assert_allclose(both.se * np.sqrt(2), once.se, rtol=1e-5)
    assert_allclose(both.loglik, 2 * once.loglik, rtol=1e-9)
    paired = fit_rows(data, twice, strata=np.arange(200) // 100, cluster=twice)
    assert_allclose(paired.se, fit_rows(data, errors="sandwich").se, rtol=1e-5)


@pytest.mark.parametrize(("link", "method"), [*likelihoods.ESTIMATORS, ("cauchy", "mle")])
def test_splitting_follow_up_changes_nothing(link, method):
    data = study("right", 200, np.random.default_rng(6), link) | {"method": method}
    time, event, cut = data["time"], data["event"], data["time"] * np.linspace(0.1, 0.9, 200)
    pieces = {
        "entry": np.r_[0 * cut, cut],
        "time": np.r_[cut, time],
        "event": np.r_[0 * cut, event],
    }
    subject = np.tile(np.arange(200), 2)
    assert_same_fit(fit_rows(data), fit_rows(data, subject, **pieces))
    robust = fit_rows(data, subject, **pieces, cluster=subject)
    assert_same_fit(fit_rows(data, errors="sandwich"), robust)


def test_matched_pairs_are_a_logistic_regression_of_differences():
    rng = np.random.default_rng(7)
    x = rng.normal(size=(400, 2))
    time = rng.exponential(np.exp(-x))
    design = {"strata": np.arange(800) // 2}
    fit = sd.fit_survival_arrays(x.ravel(), time.ravel(), None, "ph", "partial", **design)
    lead = (x[:, 0] - x[:, 1]) * np.sign(time[:, 1] - time[:, 0])
    chance = 1 / (1 + np.exp(-lead * fit.coef.iloc[0]))
    assert lead @ (1 - chance) == pytest.approx(0, abs=1e-8)
    assert fit.se.iloc[0] == pytest.approx((lead**2 @ (chance * (1 - chance))) ** -0.5, rel=1e-6)


@pytest.mark.parametrize("link", ["laplace", "cauchy", "student-t(df=0.5)", "hypsecant"])
def test_tiny_samples_converge_unless_they_have_no_optimum(link):
    fitted = 0
    for seed in range(150 if link == "laplace" else 40):
        data = study(("right", "ties", "left")[seed % 3], 7 + seed % 8, np.random.default_rng(seed))
        try:
            fit = fit_rows(data, link=link)
        except (sd.SeparationError, sd.CollinearityError):
            continue
        fitted += 1
        assert fit.converged
        assert np.isfinite(fit.se).all()
    assert fitted > 30


@pytest.mark.parametrize("link", ["cauchy", "student-t(df=3)"])
def test_wild_features_do_not_hold_a_heavy_tailed_fit_at_a_poor_optimum(link):
    """An offset moves the start of the search, here to the truth. From zero, 1 in 5 falls short."""
    shortfalls = []
    for rng in map(np.random.default_rng, range(40)):
        data = study("right", 100, rng, link, 2 * cohorts.BETA)
        data["X"][:5, 0] = rng.normal(0, 15, 5)
        helped = fit_rows(data, offset=data["X"] @ (2 * cohorts.BETA))
        shortfalls.append(helped.loglik - fit_rows(data).loglik)
    assert np.mean(np.array(shortfalls) > 1e-4) <= 0.05


@pytest.mark.parametrize("outlier", [1e3, 1e5])
@pytest.mark.parametrize("link", ["po", "ph"])
def test_an_outlier_who_fails_first_leaves_a_partial_fit_alone(link, outlier):
    X, time, event = likelihoods.simulate(200, 1)
    spoiled = np.r_[X, [[outlier]]], np.r_[time, 0], np.r_[event, True]
    fits = (sd.fit_survival_arrays(*data, link, "partial") for data in ((X, time, event), spoiled))
    assert_same_fit(*fits)


def test_a_sole_first_entrant_who_fails_does_not_end_the_study():
    data = study("truncated", 150, np.random.default_rng(8), "ph")
    data |= {"entry": data["entry"] + 2, "time": data["time"] + 2}
    rows = np.append(np.arange(150), 0)
    early = {name: np.append(data[name], value) for name, value in (("entry", 0), ("time", 1))}
    fit, plain = fit_rows(data, rows, **early, event=np.append(data["event"], 1)), fit_rows(data)
    assert_allclose(fit.coef, plain.coef, rtol=1e-6)
    later = fit.predict_survival([0, 0], [2.5, 3], given=2)
    pd.testing.assert_frame_equal(later, plain.predict_survival([0, 0], [2.5, 3]), rtol=1e-5)


def test_an_optimum_at_infinity_under_truncation_is_not_called_converged():
    """Late entrants fail faster than proportional odds allow, however large their effect."""
    rng = np.random.default_rng(9)
    late = np.arange(200) < 60
    entry = late * rng.uniform(0.2, 0.5, 200)
    time = entry + rng.exponential(np.where(late, 0.1, 1))
    with pytest.warns(sd.ConvergenceWarning):
        fit = sd.fit_survival_arrays(late, time.clip(max=0.7), time < 0.7, entry=entry)
    assert not fit.converged
    assert fit.se.isna().all()
    assert "DID NOT CONVERGE" in repr(fit)
    with pytest.raises(ValueError, match="did not converge"):
        fit.predict_survival([1])


@EVERY_CASE
def test_separation_within_strata_is_named(design, link, method):
    data = study(design, 80, np.random.default_rng(10), link)
    strata = np.arange(80) % 2
    upper = data["time"] if data["event"] is None else np.where(data["event"], data["time"], np.inf)
    data["X"][:, 1] = (upper <= 0.5) - 3 * strata
    with pytest.raises(sd.SeparationError, match="separation: x1 ranks"):
        fit_rows(data, method=method, strata=strata)


@pytest.mark.parametrize(("link", "method"), [("po", "mle"), ("ph", "partial"), ("po", "partial")])
def test_a_long_fit_handles_signals_as_it_goes(link, method):
    X, time, event = likelihoods.simulate(2000, 150)
    estimator, heard = Estimator(sd.link(link), method), []
    solver = estimator.solver(estimator.prepare(X / 10, Outcome(time, event)))
    previous = signal.signal(signal.SIGVTALRM, lambda *_: heard.append(1))
    signal.setitimer(signal.ITIMER_VIRTUAL, 1e-4, 1e-4)
    try:
        solver.fit()
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    assert len(heard) >= 3  # a deaf call would leave one, for when it returns


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("seed", "endless"), [(5, True), (8, True), (12, True), (7, False)])
def test_a_truncated_laplace_fit_on_an_endless_plateau_has_no_estimate(seed, endless, sign):
    rng, late = np.random.default_rng(seed), (np.arange(80) < 12) * 1.0
    x, entry = rng.normal(size=80), late * rng.uniform(0.5, 1.5, 80)
    time = entry + rng.exponential(size=80) * np.exp(-x / 2) / (1 + late * (seed % 3))
    X, design = np.c_[sign * late, x], {"link": "laplace", "entry": entry}
    if endless:
        with pytest.warns(sd.ConvergenceWarning, match="late entrants"):
            fit = sd.fit_survival_arrays(X, time, **design)
    else:
        fit = sd.fit_survival_arrays(X, time, **design)
    far = sd.fit_survival_arrays(x, time, offset=20 * late, **design)
    assert (fit.loglik - far.loglik < 1e-6) == endless
    assert fit.se.isna().all() == endless
    status = sd.screen(X[:, 0], time, covariates=x, **design).table["status"][0]
    assert status == ("not converged" if endless else "ok")


@pytest.mark.parametrize(("seed", "nested"), [(7, False), (9, False), (5, True), (8, True)])
def test_an_endless_plateau_is_found_from_its_edge_and_among_nested_groups(seed, nested):
    rng, late = np.random.default_rng(seed), (np.arange(80) < 12) * 1.0
    x, entry = rng.normal(size=80), late * rng.uniform(0.5, 1.5, 80)
    time = entry + rng.exponential(size=80) * np.exp(-x / 2) / (1 + late * (seed % 3))
    x, time = (np.c_[x, np.arange(80) < 6], time) if nested else (np.sign(x), np.ceil(4 * time) / 4)
    with pytest.warns(sd.ConvergenceWarning, match="late entrants"):
        fit = sd.fit_survival_arrays(np.c_[late, x], time, link="laplace", entry=entry)
    assert fit.se.isna().all()
