"""Bootstrap intervals and cross-validated scores."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import symdiv as sd
from symdiv.models.parallel import replicate
from symdiv.models.survival.outcome import Outcome
from symdiv.selection.resampling import deal

DEATH = "Surv(time, status == 2) ~ "


def study(n, coefs, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, len(coefs)))
    time = np.exp(rng.logistic(size=n) - X @ coefs)
    return pd.DataFrame(X).add_prefix("x").assign(time=time, event=1)


def test_a_replicate_is_the_ranking_of_resampled_rows(pbc):
    formula = DEATH + "age + edema + log(albumin)"
    ranking = sd.rank(formula, pbc)
    result = ranking.bootstrap(39, seed=5, top=4)
    draws = replicate(lambda rng: rng.multinomial(393, np.full(393, 1 / 393)), 2, seed=5)
    for k, counts in enumerate(draws):
        table = sd.rank(formula, pbc.loc[pbc.index.repeat(counts)]).table.set_index("terms")
        table = table.loc[ranking.head(4)["terms"].tolist()]
        assert_allclose(result.information[k], table["information"], rtol=1e-6)
        assert result.ranks[k].tolist() == table["rank"].tolist()
    assert result.table["rank_low"].tolist() == result.ranks.min(axis=0).tolist()
    assert result.table["rank_high"].tolist() == result.ranks.max(axis=0).tolist()


def test_intervals_cover_the_information_of_a_model_that_is_mostly_noise():
    """Plain percentile intervals cover it in about a third of such studies."""
    effects = 0.4 * stats.norm.ppf((np.arange(10_000) + 0.5) / 10_000)
    truth, covered = np.mean(effects / np.tanh(effects / 2) - 2), 0
    for seed in range(12):
        data = study(100, [0.4] + [0] * 7, seed)
        ranking = sd.rank("Surv(time, event) ~ .", data, forced=list(data)[:8])
        row = ranking.bootstrap(39, seed=seed, workers=1).table.iloc[0]
        covered += row["information_low"] <= truth <= row["information_high"]
    assert covered >= 10


def test_clusters_are_resampled_whole():
    data = study(60, [1.0]).assign(id=range(60))
    once = sd.rank("Surv(time, event) ~ x0", data).bootstrap(39)
    copies = data.loc[data.index.repeat(3)]
    thrice = sd.rank("Surv(time, event) ~ x0 + cluster(id)", copies).bootstrap(39)
    assert_allclose(thrice.information, once.information, rtol=1e-6)


def test_failed_replicates_are_counted():
    data = study(25, [0.5]).assign(rare=lambda d: d["time"].rank().isin([8, 15]))
    table = sd.rank("Surv(time, event) ~ x0 + rare", data).bootstrap(60).table
    failed = dict(zip(table["terms"], table["failed"], strict=True))
    assert failed["x0",] == 0
    assert 0 < failed["rare",] < 30


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(1, 5), st.booleans()), min_size=5), st.integers(2, 5))
def test_folds_share_out_every_subject_and_the_events_evenly(rows, folds):
    counts, event = np.transpose(rows)
    outcome = Outcome(np.ones(len(rows)), event > 0, weights=counts.astype(float))
    dealt = deal(outcome, folds, np.random.default_rng(0))
    assert dealt.sum(axis=0).tolist() == counts.tolist()
    assert np.ptp(dealt.sum(axis=1)) <= 1
    assert np.ptp(dealt @ event) <= 1


def test_the_gain_estimates_the_mutual_information():
    """With normal errors it is ½ log(1 + β²); cutting time into steps loses a little of that."""
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, 4000))
    data = {"x": x, "noise": noise, "time": np.exp(rng.normal(size=4000) - 0.7 * x)}
    result = sd.rank("Surv(time) ~ x + noise", data, "probit").cross_validate(5)
    gains = dict(zip(result.subsets["terms"], result.subsets["gain"], strict=True))
    error = result.table["gain_se"].max()
    assert gains["x",] == pytest.approx(np.log1p(0.7**2) / 2, abs=3 * error)
    assert error == pytest.approx(0.7 / np.sqrt(1.49 * 4000), rel=0.15)
    assert abs(gains["noise",]) < 1e-3


def test_leaving_one_out_agrees_with_separate_fits():
    """With few events a curve has one step: whether the subject outlived the last event."""
    data = study(24, [1.0, 0.0], seed=3)
    data = data.assign(event=data["time"] <= 1, time=np.where(data["time"] <= 1, 1, 2))
    result = sd.rank("Surv(time, event) ~ x0 + x1", data).cross_validate(24)
    scores = []
    for k in data.index:
        table = sd.rank("Surv(time, event) ~ x0 + x1", rest := data.drop(k)).table
        fits = [sd.fit_survival(f"Surv(time, event) ~ {'+'.join(t)}", rest) for t in table["terms"]]
        alive = np.array([fit.predict_survival(data.loc[[k]], 1)["survival"][0] for fit in fits])
        chances = (23 * abs(data["event"][k] - alive) + 0.5) / 24
        scores.append(np.log([table["weight"] @ chances, chances[table["bic"].argmin()]]))
    found = result.table.set_index(["weighting", "models"])["score"]
    assert_allclose(found[[("information", "average"), ("bic", "best")]], np.mean(scores, 0), 1e-6)


def test_noise_raises_information_but_not_the_score():
    ranking = sd.rank("Surv(time, event) ~ .", study(150, [1.2, 0, 0, 0, 0, 0, 0]))
    result = ranking.cross_validate(5)
    subsets = result.subsets[["x0" in terms for terms in result.subsets["terms"]]]
    assert stats.spearmanr(subsets["size"], subsets["information"]).statistic > 0.4
    assert stats.spearmanr(subsets["size"], subsets["score"]).statistic < -0.4
    assert result.table["lag"][0] == 0


def test_only_the_seed_matters(pbc):
    ranking = sd.rank(DEATH + "age + bili", pbc)
    for run in (
        lambda **options: ranking.bootstrap(40, **options).table,
        lambda **options: ranking.cross_validate(3, **options).table,
    ):
        assert run(seed=1, workers=1).equals(run(seed=1, workers=3))
        assert not run(seed=1).equals(run(seed=2))


def test_refusals(pbc):
    ranking = sd.rank(DEATH + "age", pbc[:30])
    for call, message in [
        (lambda: ranking.bootstrap(20), "replicates must be a whole number, at least 39"),
        (lambda: ranking.bootstrap(level=95), "between 0 and 1"),
        (lambda: ranking.cross_validate(1), "at least 2"),
        (lambda: ranking.cross_validate(31), "only 30 subjects"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
