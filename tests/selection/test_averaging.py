import pickle

import numpy as np
import pandas as pd
import pytest
import textbook
from likelihoods import PBC_FORMULA, simulate
from numpy.testing import assert_allclose
from scipy import special, stats

import symdiv as sd

DEATH = "Surv(time, status == 2) ~ "
MEDIAN = {"age": 51.92, "edema": 0, "albumin": 3.53, "bili": 1.3, "protime": 10.6}
PAPER = {"method": "partial", "reference": "zero", "missing": "per-subset"}


def separate_fits(ranking, data, left=DEATH):
    formulas = (left + " + ".join(terms) for terms in ranking.table["terms"])
    return [sd.fit_survival(formula, data, ranking.link, ranking.method) for formula in formulas]


@pytest.mark.parametrize(
    ("edema", "effect", "expected", "below"),
    [
        (0, 12.289, [10.56, 11.974, 3.71, 5.12, 1.410, 7.985, 3.019, 10.289], 127),
        (1, 13.376, [11.20, 12.56, 3.30, 4.66, 1.359, 7.305, 3.047, 11.376], 130),
    ],
)
def test_the_papers_options_reproduce_its_averages(edema, effect, expected, below, pbc):
    """The refitted effects are within 0.05 of the printed ones, and so is what follows."""
    point = MEDIAN | {"edema": edema}
    average = sd.rank(PBC_FORMULA, pbc, at=point, **PAPER).average()
    z = [point["age"], edema, *np.log([point[name] for name in ("albumin", "bili", "protime")])]
    assert average.coef @ z == pytest.approx(effect, abs=0.05)
    assert_allclose(average.divergences(), expected, rtol=0, atol=0.05)
    pairs = average.pairwise().to_numpy()[np.triu_indices(31, 1)]
    assert len(pairs) == 465
    assert abs(np.count_nonzero(pairs < average.entropy) - below) <= 2


@pytest.mark.parametrize("weighting", ["information", "reverse", "aic", "bic"])
def test_coefficients_are_the_weighted_mean_of_separate_fits(weighting, pbc):
    ranking = sd.rank(DEATH + "age + sex + C(edema)", pbc, "ph")
    names = {"information": "weight", "reverse": "weight_reverse"}
    weights = ranking.table[names.get(weighting, f"{weighting}_weight")]
    average = ranking.average(weighting)
    coefs = pd.DataFrame([fit.coef for fit in separate_fits(ranking, pbc)])[average.coef.index]
    assert_allclose(average.coef, weights.to_numpy() @ coefs.fillna(0), rtol=1e-7)
    assert_allclose(average.table["inclusion"], weights.to_numpy() @ coefs.notna())
    assert_allclose(average.models()["weight"], weights.nlargest(7))
    best = ranking.average(weighting, top=1).coef
    assert_allclose(best, coefs.fillna(0).iloc[weights.argmax()], rtol=1e-7)


def test_pairs_and_bounds_average_over_the_subjects(pbc):
    data = pbc[:60]
    ranking = sd.rank(DEATH + "age + log(bili)", data, "ph")
    features = pd.DataFrame({"age": data["age"], "log(bili)": np.log(data["bili"])})
    centred = features - features.mean()
    effects = np.array([centred[f.coef.index] @ f.coef for f in separate_fits(ranking, data)])
    gaps = effects[:, None] - effects
    expected = np.mean(gaps + np.expm1(-gaps), axis=2)
    average, table = ranking.average(), ranking.table
    assert_allclose(average.pairwise(), expected, rtol=1e-6)
    figures, weights = average.divergences(), table["weight"].to_numpy()
    assert figures["B"] == pytest.approx(weights @ expected @ weights, rel=1e-6)
    assert figures["Σ w K(f_j:f_0)"] == pytest.approx(weights @ table["information"])
    assert figures["H(w)"] == pytest.approx(stats.entropy(weights))
    assert figures["K(f_r:f_0)"] == pytest.approx(average.information)


def test_pairs_take_the_rankings_order(pbc):
    ranking = sd.rank(DEATH + "age + log(bili)", pbc, "ph", order=0.3, at=MEDIAN)
    first, second = ranking.table["effect"][:2]
    expected = [float(textbook.divergence("ph", first - second, 0.3, back)) for back in (0, 1)]
    matrix = ranking.average().pairwise(top=2).to_numpy()
    assert_allclose(matrix, [[0, expected[0]], [expected[1], 0]], rtol=1e-6)


@pytest.mark.parametrize(("link", "method"), [("probit", "mle"), ("ph", "partial")])
def test_the_curve_is_the_weighted_mean_of_separate_fits(link, method, pbc):
    left = DEATH + "strata(sex) + offset(edema) + "
    ranking = sd.rank(left + "age + log(bili)", pbc, link, method)
    new, times = pbc[:5], [0, 400, 2000.5, 9000]
    tables = (fit.predict_survival(new, times) for fit in separate_fits(ranking, pbc, left))
    curves = np.array([t.pivot(index="time", columns="row", values="survival") for t in tables])
    average = ranking.average()
    expected = np.tensordot(ranking.table["weight"], curves, 1)
    assert_allclose(average.survival(new, times), expected, rtol=1e-6)
    assert_allclose(average.model_survival(new, times), curves.mean(axis=2).T, rtol=1e-6)
    everyone = average.survival(pbc, times).mean(axis=1)
    assert_allclose(average.survival(times=times)["average"], everyone)


@pytest.mark.parametrize("link", ["po", "ph", "cauchy"])
def test_merging_subjects_keeps_the_mean_curve(link):
    X, time, _ = simulate(3000, 2)
    data, times = {"a": X[:, 0], "b": X[:, 1], "time": time}, [0.1, 1, 20]
    average = sd.rank("time ~ a + b", data, link).average()
    for baseline in ("fitted", "null"):
        each, mean = (average.survival(who, times, baseline=baseline) for who in (data, None))
        assert_allclose(mean["average"], each.mean(axis=1), rtol=0, atol=1e-8)


def test_the_papers_curve_shifts_kaplan_meiers(pbc):
    ranking = sd.rank(PBC_FORMULA, data := pbc.dropna(subset="protime"), at=MEDIAN)
    average, table = ranking.average(), ranking.table
    observed = average.kaplan_meier()
    sample = stats.CensoredData.right_censored(data["time"], data["status"] != 2)
    assert_allclose(observed, stats.ecdf(sample).sf.evaluate(observed.index), rtol=1e-8)
    shifted = special.expit(
        special.logit(observed.to_numpy())[:, None] - table["effect"].to_numpy()
    )
    curve = average.survival(MEDIAN, baseline="null")[0]
    assert_allclose(curve, shifted @ table["weight"], rtol=1e-6)


def test_thinning_stays_close_and_keeps_a_small_average_whole(pbc):
    average = sd.rank(PBC_FORMULA + " + sex + stage", pbc).average()
    thin = average.thinned(40, 60)
    assert len(thin) <= 40
    assert_allclose(thin.survival(times=[1000, 3000]), average.survival(times=[1000, 3000]), 0.03)
    pd.testing.assert_frame_equal(average.thinned().table, average.table)


def test_a_stored_ranking_can_still_be_averaged(pbc):
    average = sd.rank(DEATH + "bs(age, df=4) + sex", pbc).average()
    opened = pickle.loads(pickle.dumps(average))
    pd.testing.assert_frame_equal(opened.survival(pbc[:2]), average.survival(pbc[:2]))
    assert repr(opened.ranking.average()) == repr(average)


def test_a_ranking_of_the_first_format_says_that_it_has_no_data(data_folder):
    ranking = pickle.loads((data_folder / "results-format-1.pickle").read_bytes())[1]
    assert ranking.best_by_size()["size"].tolist() == [1, 2, 3, 4, 5]
    assert ranking.inclusion.notna().all(axis=None)
    with pytest.raises(ValueError, match="stored without its data; call rank again"):
        ranking.average()


def test_refusals(pbc, monkeypatch):
    ranking = sd.rank(DEATH + "age + bili", pbc)
    with pytest.raises(ValueError, match="choose from information, aic, bic"):
        ranking.average("reverse")
    with pytest.raises(ValueError, match="times must be"):
        ranking.average().survival(times=[np.nan])
    with pytest.raises(ValueError, match="zero or infinite"):
        sd.rank(DEATH + "log(bili)", pbc, "ph", order=3).average()
    monkeypatch.setattr("symdiv.selection.averaging.MAX_PAIRWISE", 2)
    with pytest.raises(ValueError, match="limited to 2 models, and there are 3; give top"):
        ranking.average().pairwise()


def test_the_mean_curve_under_truncation_is_that_of_the_whole_population():
    rng = np.random.default_rng(0)
    x, entry = rng.normal(size=3000), rng.exponential(2, 3000) * (rng.random(3000) < 0.8)
    time = np.exp(rng.logistic(size=3000) - 2 * x)
    seen = pd.DataFrame({"x": x, "entry": entry, "time": time, "died": 1}).query("time > entry")
    average, times = sd.rank("Surv(entry, time, died) ~ x", seen).average(), [0.5, 1, 3]
    truth = (time[:, None] > times).mean(axis=0)  # the entrants' own mean curve is 0.15 higher
    assert_allclose(average.survival(times=times)["average"], truth, atol=0.04)
    assert_allclose(average.model_survival(times=times)["x"], truth, atol=0.04)
    with pytest.raises(ValueError, match="no rows"):
        average.model_survival(seen[:0])
