"""Rankings and screens take the study designs that fits do."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import symdiv as sd


def make_data(n=150):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(n, 4)), columns=["a", "b", "c", "known"])
    data["site"] = rng.choice(["north", "south", "west"], n)
    data["a"] += data["site"] == "west"
    time = np.exp(rng.logistic(size=n) - data["a"] + 0.5 * data["b"] - data["known"])
    low = 2 ** np.floor(np.log2(time))
    return data.assign(
        time=time,
        event=rng.random(n) < 0.8,
        entry=time * rng.random(n) * (rng.random(n) < 0.4),
        low=low.where(low > 0.1),
        high=(2 * low).where(low < 8),
        count=rng.integers(4, size=n),
        share=rng.uniform(0.2, 3, n),
        family=rng.integers(40, size=n),
    )


DATA = make_data()
DESIGNS = {
    "strata and offset": ("Surv(time, event) ~ strata(site) + offset(known) + ", {}),
    "sampling weights": ("Surv(time, event) ~ ", {"weights": "share"}),
    "clusters": ("Surv(time, event) ~ cluster(family) + ", {"link": "ph", "method": "partial"}),
    "truncation": ("Surv(entry, time, event) ~ ", {}),
    "truncation, partial": ("Surv(entry, time, event) ~ ", {"method": "partial"}),
    "intervals": ("Surv(low, high, type='interval2') ~ strata(site) + ", {"link": "probit"}),
    "uncensored, heavy tails": ("log(time) ~ ", {"link": "cauchy"}),
}


@pytest.mark.parametrize(("left", "options"), DESIGNS.values(), ids=DESIGNS)
def test_each_subset_and_feature_is_its_own_fit(left, options):
    ranking = sd.rank(left + "a + b + c", DATA, **options)
    features = DATA[["a", "b", "c"]]
    shares = DATA["share"] if "weights" in options else None
    means = features.groupby(DATA["site"]).transform("mean")
    centred = features - (means if "strata" in left else np.average(features, 0, shares))
    curve, times = 0, [0.5, 2]
    for row in ranking.table.itertuples():
        fit = sd.fit_survival(left + " + ".join(row.terms), DATA, **options)
        information = fit.link.kl(centred[list(row.terms)] @ fit.coef)
        assert row.information == pytest.approx(np.average(information, weights=shares), rel=1e-5)
        assert row.loglik == pytest.approx(fit.loglik, rel=1e-9)
        curve += row.weight * fit.predict_survival(DATA[:1], times, level=None)["survival"]
    assert_allclose(ranking.average().survival(DATA[:1], times)[0], curve, rtol=1e-5)

    for row in sd.screen(left + "a + c", DATA, covariates="b", **options).table.itertuples():
        fit = sd.fit_survival(left + f"b + {row.feature}", DATA, **options)
        assert_allclose([row.coef, row.se], [fit.coef.iloc[1], fit.se.iloc[1]], rtol=1e-5)


@pytest.mark.parametrize(("left", "options"), DESIGNS.values(), ids=DESIGNS)
def test_resampling_tells_signal_from_noise(left, options):
    ranking = sd.rank(left + "a + c", DATA, max_size=1, **options)
    signal, noise = ranking.bootstrap(39).table.itertuples()
    assert noise.information_low == 0
    assert signal.information_low < signal.information < signal.information_high
    assert signal.first > 0.9
    signal, noise = ranking.cross_validate(4).subsets["gain"]
    assert signal > 0.02 > noise


def test_whole_weights_count_subjects():
    formula, repeated = "Surv(time, event) ~ a + b", DATA.loc[DATA.index.repeat(DATA["count"])]
    weighted, plain = sd.rank(formula, DATA, weights="count"), sd.rank(formula, repeated)
    pd.testing.assert_frame_equal(*(r.table.drop(columns="nobs") for r in (weighted, plain)))
    assert_allclose(weighted.average().survival(), plain.average().survival(), rtol=1e-6)
    assert_allclose(weighted.average().pairwise(), plain.average().pairwise(), rtol=1e-6)


def test_the_scale_of_sampling_weights_means_nothing():
    columns = ["information", "aic_weight", "bic_weight"]
    small, large = (
        sd.rank("Surv(time, event) ~ a + b + c", DATA, weights=scale * DATA["share"]).table[columns]
        for scale in (1, 1000)
    )
    assert_allclose(small, large, rtol=1e-6)


def test_arrays_take_the_designs_that_formulas_do():
    formula = "Surv(entry, time, event) ~ a + b + strata(site) + offset(known) + cluster(family)"
    names = {"entry": "entry", "strata": "site", "offset": "known", "cluster": "family"}
    design = {role: DATA[name] for role, name in (names | {"weights": "count"}).items()}
    arrays = sd.screen(DATA[["a", "b"]], DATA["time"], DATA["event"], **design)
    assert repr(arrays) == repr(sd.screen(formula, DATA, weights="count"))


def test_a_ranking_keeps_its_own_copy_of_the_data():
    columns = {name: DATA[name].to_numpy(copy=True) for name in ("a", "time", "known", "share")}
    ranking = sd.rank("time ~ a + offset(known)", columns, weights="share")
    before = ranking.average().coef
    for values in columns.values():
        values[:] = values[::-1].copy()
    assert ranking.average().coef.equals(before)
