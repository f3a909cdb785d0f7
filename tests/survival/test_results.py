"""What a fit predicts, tests and offers to comparisons, against direct sums."""

import pickle

import cohorts
import likelihoods
import numpy as np
import pandas as pd
import pytest
from cohorts import DESIGNS, LAWS, study
from numpy.testing import assert_allclose

import symdiv as sd
from symdiv.models.survival import prediction

FORMULA = "Surv(time, status == 2) ~ age + C(edema) + strata(sex) + offset(log(bili))"


def seeded(design, n, link="po", seed=0):
    return study(design, n, np.random.default_rng(seed), link)


def test_curves_are_the_baseline_shifted(pbc):
    fit, rows = sd.fit_survival(FORMULA, pbc, "cauchy"), pbc.iloc[:6]
    curves, effects = fit.predict_survival(rows, [0, 800, 3000]), fit.predict(rows)
    assert_allclose(effects, fit.predict().iloc[:6])
    for label, row in rows.iterrows():
        own = fit.baseline.query(f"stratum == '{row['sex']}'")
        levels = np.r_[-np.inf, own["h"]][own["time"].searchsorted([0, 800, 3000], "right")]
        expected = LAWS["cauchy"].sf(levels + effects[label])
        assert_allclose(curves.loc[curves["row"] == label, "survival"], expected, rtol=1e-10)
    assert (curves["low"] <= curves["survival"]).all()
    assert (curves["survival"] <= curves["high"]).all()
    reopened = pickle.loads(pickle.dumps(fit)).predict_survival(rows, [0, 800, 3000])
    pd.testing.assert_frame_equal(reopened, curves)


def test_without_features_the_band_is_greenwoods():
    fit = sd.fit_survival(
        "Surv(t, e) ~ 1", {"t": [1, 2, 2, 2, 3, 4], "e": [1, 1, 1, 0, 0, 1]}, "ph"
    )
    curve = fit.predict_survival({"t": 0}, [0.5, 2, 4, 9]).set_index("time").drop(columns="row")
    spread = np.exp(1.959963985 * np.sqrt(1 / 30 + 2 / 15) / np.log(2))
    expected = [[1, 1, 1], 0.5 ** np.array([1, spread, 1 / spread]), [0, 0, 0], [0, 0, 0]]
    assert_allclose(curve, expected, rtol=1e-7)


def test_nothing_is_predicted_past_follow_up(pbc):
    fit, point = sd.fit_survival("Surv(time, status == 2) ~ bili", pbc), {"bili": 0.3}
    curve = fit.predict_survival(point, pbc["time"].max() + np.array([0, 1]))
    assert curve["survival"].isna().tolist() == [False, True]
    assert fit.predict_quantiles(point, 0.99)["time"].tolist() == [np.inf]


@pytest.mark.parametrize("given", [None, 0.6])
@pytest.mark.parametrize("size", [200, 2000])
def test_quantiles_invert_the_curve(size, given):
    data = seeded("right", size) | {"strata": np.arange(size) % 2}
    fit, new = sd.fit_survival_arrays(**data), {"data": data["X"][:4], "strata": [1, 0, 0, 1]}
    times = np.unique(data["time"])
    curves = fit.predict_survival(times=times, given=given, level=None, **new)["survival"]
    failed = 1 - curves.to_numpy().reshape(4, 1, -1) >= np.array([[0.1], [0.5]])
    table = fit.predict_quantiles(probabilities=[0.1, 0.5], given=given, **new)
    assert table["time"].tolist() == times[failed.argmax(axis=2)].ravel().tolist()
    assert ((table["low"] < table["time"]) & (table["time"] < table["high"])).all()
    assert len(fit.predict_survival([0, 0], strata=0)) <= 500


def test_limits_allow_for_an_event_anywhere_between_two_visits():
    fit = sd.fit_survival_arrays(**seeded("visits", 20_000))
    truth = LAWS["po"].sf(cohorts.baseline(0.8) + 0.4)
    low, high = fit.predict_survival([0.5, 0], 0.8)[["low", "high"]].iloc[0]
    assert low < truth < high
    assert fit.predict_quantiles([0.5, 0])[["low", "high"]].iloc[0].tolist() == [0.5, 1]


@pytest.mark.parametrize("design", DESIGNS)
def test_concordance_counts_every_pair(design):
    rng = np.random.default_rng(1)
    data = study(design, 120, rng) | {"strata": rng.integers(0, 2, 120), "weights": rng.random(120)}
    data["X"] = data["X"].round()
    fit = sd.fit_survival_arrays(**data)
    lower, upper, entry, strata, weights = fit.outcomes.T
    outlives = (lower > upper[:, None]) | ((lower == upper[:, None]) & (lower < upper))
    pairs = outlives * (entry < upper[:, None]) * (strata == strata[:, None])
    pairs, effects = pairs * np.outer(weights, weights), fit.predict().to_numpy()
    agreement = (1 + np.sign(effects[:, None] - effects)) / 2
    assert fit.concordance() == pytest.approx(np.average(agreement, weights=pairs), rel=1e-12)


def test_the_link_check_is_the_score_test_of_the_wider_model():
    data = seeded("ties", 300, "probit")
    fit, law = sd.fit_survival_arrays(**data), LAWS["probit"]
    X, steps = data["X"] - data["X"].mean(axis=0), fit.baseline
    place = steps["time"].searchsorted(data["time"], "right")

    def loglik(values):
        levels = np.r_[-np.inf, values[4:]]
        lower, upper = (
            law.cdf(levels[k] + X @ values[:2] + X @ values[2:4] * law.cdf(levels[k]))
            for k in (place - data["event"], place)
        )
        return np.log(np.where(data["event"], upper, 1) - lower).sum()

    start = np.r_[fit.coef, 0, 0, steps["h"] + data["X"].mean(axis=0) @ fit.coef]
    gradient, hessian = likelihoods.derivatives(loglik, start, 3e-4)
    expected = gradient @ np.linalg.solve(-hessian, gradient)
    assert fit.check_link().loc["(all terms)", "statistic"] == pytest.approx(expected, rel=1e-4)


def test_summary(pbc):
    fit = sd.fit_survival(FORMULA, pbc, "ph")
    summary, own = fit.summary(0.9), fit.coef.iloc[1:]
    assert_allclose(summary.table["ratio_high"], np.exp(fit.coef + 1.644853627 * fit.se))
    wald = own @ np.linalg.solve(fit.cov.iloc[1:, 1:], own)
    assert_allclose(summary.terms.loc["C(edema)"], [wald, 2, np.exp(-wald / 2)])
    null = sd.fit_survival(FORMULA.replace("age + C(edema) + ", ""), pbc, "ph")
    assert summary.tests["statistic"].iloc[0] == pytest.approx(2 * (fit.loglik - null.loglik))
    assert repr(pickle.loads(pickle.dumps(summary))) == repr(summary)
    assert "Design: 2 strata, an offset" in repr(null.summary())
    marked = sd.fit_survival("time ~ C(`<b>`)", pbc.rename(columns={"edema": "<b>"}))
    assert "<b>" not in marked.summary()._repr_html_()


@pytest.mark.parametrize("design", ["right", "truncated", "visits"])
def test_a_true_model_is_calibrated(design):
    table = sd.fit_survival_arrays(**seeded(design, 15_000)).calibration().query("time < 3")
    assert table["group"].unique().tolist() == [1, 2, 3]
    assert_allclose(table["fitted"], table["observed"], atol=0.025)


def test_the_divergence_of_two_links_sums_over_the_event_times():
    data = seeded("truncated", 80)
    fits = {link: sd.fit_survival_arrays(**data | {"link": link}) for link in ("po", "ph")}
    masses = []
    for link, fit in fits.items():
        steps = fit.baseline
        survival = LAWS[link].sf(steps["h"].to_numpy() + fit.predict().to_numpy()[:, None])
        cells = -np.diff(survival, prepend=1, append=0)
        cells *= np.r_[steps["time"], np.inf] > data["entry"][:, None]
        masses.append(cells / cells.sum(axis=1, keepdims=True) + 1e-300)
    expected = (masses[0] * np.log(masses[0] / masses[1])).sum(axis=1)
    assert_allclose(fits["po"].unit_kl(fits["ph"]), expected, rtol=1e-8, atol=1e-14)
    assert not fits["po"].unit_kl(fits["po"]).any()
    assert fits["po"].nparams == 2 + np.isfinite(steps["h"]).sum()


def test_units_are_clusters():
    data = seeded("ties", 150) | {"cluster": np.arange(150) // 3}
    fit, counts = sd.fit_survival_arrays(**data), np.arange(50) % 3
    shifts = np.linalg.solve(fit.information(), fit.scores().T)
    assert_allclose(shifts @ shifts.T, fit.cov, rtol=1e-6)
    assert fit.pointwise_loglik.shape == fit.weights.shape == (50,)
    weighted = sd.fit_survival_arrays(**data, weights=counts[data["cluster"]])
    assert_allclose(fit.refit(weights=counts).coef, weighted.coef)
    with pytest.raises(ValueError, match="method='mle'"):
        sd.fit_survival_arrays(**data, method="partial").structure()


def test_a_fit_does_not_share_its_inputs():
    data = seeded("truncated", 50) | {"weights": np.ones(50)}
    frame = pd.DataFrame({"x": data["X"][:, 0], "t": data["time"], "w": 1.0})
    fits = sd.fit_survival_arrays(**data), sd.fit_survival("t ~ x", frame, weights="w")
    before = [repr(fit.summary()) for fit in fits]
    for name in ("X", "time", "entry", "weights"):
        data[name] *= 3 + data[name]
    frame.iloc[:25] = 7
    assert [repr(fit.summary()) for fit in fits] == before


def test_a_fit_of_format_1_says_what_it_lacks(data_folder):
    fit = pickle.loads((data_folder / "results-format-1.pickle").read_bytes())[0]
    assert (fit.errors, fit.intervals().shape) == ("ordinary", (5, 2))
    with pytest.raises(ValueError, match="fit it again"):
        fit.summary()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"data": [1, 2, 3]}, "need 2 features, not 3"),
        ({"data": [1, np.nan]}, "a feature is missing or not finite in row 0"),
        ({"strata": None}, "needs the new rows' strata"),
        ({"strata": "c"}, "strata is 'c'"),
        ({"offset": 1}, "has no offset"),
        ({"times": [1, np.nan]}, "none missing"),
        ({"level": 95}, "between 0 and 1"),
        ({"given": np.nan}, "given must be a time"),
        ({"data": np.zeros((prediction.MAX_PREDICTIONS // 1000 + 1, 2))}, "limit of 50,000,000"),
    ],
)
def test_bad_predictions(change, message):
    fit = sd.fit_survival_arrays(**seeded("right", 40), strata=["a", "b"] * 20)
    with pytest.raises(ValueError, match=message):
        fit.predict_survival(**{"data": [0, 1], "times": np.arange(1000), "strata": "a"} | change)
