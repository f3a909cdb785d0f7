"""Mixtures of trajectories, and survival fits."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import special

import symdiv as sd

FORMULA = "Surv(time, status == 2) ~ age + log(bili)"


def test_growth_mixtures(growth_fits, references):
    expected, result = references["pbc4"], sd.compare(*growth_fits, bootstrap=3)
    assert result.log_ratio == pytest.approx(expected["cov_vs_no_cov"]["sum_llr"], abs=1e-5)
    assert result.vuong_bic.statistic == pytest.approx(expected["cov_vs_no_cov"]["bic"], abs=1e-4)
    assert (result.relation, result.nobs) == ("fitted within reference", 312)
    assert result.likelihood_ratio.pvalue < 1e-6
    assert np.isfinite(result.bootstrap).all()

    spread, drawn = result.pseudoclass, expected["pseudoclass_sum_llr"]
    assert spread.mean == pytest.approx(drawn["exact_mean"], abs=3 * spread.sd / 2000**0.5)
    assert spread.sd == pytest.approx(drawn["sd"], rel=0.07)

    samples = growth_fits[0].simulate(400, seed=1)
    ratios = np.subtract(*(fit.loglik_of(samples) for fit in growth_fits)).sum(axis=1)
    assert result.kl == pytest.approx(ratios.mean(), abs=3.5 * ratios.std() / 20)
    assert 0 < result.kl_se < result.kl / 100


def test_pseudoclasses_of_many_subjects_keep_their_moments(growth_fits, references, monkeypatch):
    monkeypatch.setattr("symdiv.comparison.pseudoclass._DRAWN", 30)
    spread = sd.compare(*growth_fits, bootstrap=0, draws=2).pseudoclass
    expected = references["pbc4"]["pseudoclass_sum_llr"]
    assert spread[:2] == pytest.approx((expected["exact_mean"], expected["sd"]), abs=0.7)


def test_counts_against_a_two_part_density(data_folder):
    wide = pd.read_csv(data_folder / "rwm498.csv")[:150]
    data = pd.wide_to_long(wide, "y", "id", "year").reset_index().eval("t = year - 1986")

    def fit(family, classes=2):
        return sd.fit_trajectories("y ~ t", data, "id", "t", classes, family, starts=5)

    def compare(*fits):
        return sd.compare(*fits, bootstrap=0, draws=4)

    counts, density = fit("zip"), fit("two-part")
    result = compare(counts, density)
    assert result.loglik[1] == pytest.approx(fit("rounded-two-part").loglik)
    assert (result.relation, "integrated over" in result.notes[0]) == ("non-nested", True)
    single = sd.fit("y ~ t", data, "zip")
    assert compare(fit("zip", 1), single).relation == "equivalent"
    fewer = compare(single, counts)
    assert (fewer.relation, fewer.nobs) == ("reference within fitted", 150)
    assert math.isnan(fewer.likelihood_ratio.pvalue)
    with pytest.raises(ValueError, match="mass at zero and the other a density"):
        compare(density, fit("normal"))
    with pytest.raises(ValueError, match="cannot be integrated"):
        compare(counts, fit("normal"))


def test_survival_links(pbc):
    fits = [sd.fit_survival(FORMULA, pbc, link) for link in ("ph", "po")]
    result = sd.compare(*fits, bootstrap=5)
    assert result.log_ratio == pytest.approx(fits[0].loglik - fits[1].loglik)
    times = np.unique(pbc.query("status == 2")["time"])
    curves = [fit.predict_survival(pbc, times, level=None)["survival"] for fit in fits]
    first, second = (
        -np.diff(curve.to_numpy().reshape(len(pbc), -1), prepend=1, append=0) for curve in curves
    )
    assert result.kl == pytest.approx(special.rel_entr(first, second).sum())
    assert (result.relation, result.vuong_aic) == ("non-nested", result.vuong)
    assert np.isfinite([*result.bootstrap, *result.distinguishability]).all()


def test_survival_nesting_and_refusals(pbc):
    def fit(terms, link="po", **options):
        return sd.fit_survival(f"Surv(time, status == 2) ~ {terms}", pbc, link, **options)

    assert sd.compare(fit("age"), fit("age + sex"), bootstrap=0).nested
    assert not sd.compare(fit("sex"), fit("sex", "ph"), bootstrap=0).nested
    with pytest.raises(ValueError, match="partial likelihood"):
        sd.compare(fit("age"), fit("age", "ph", method="partial"))
    with pytest.raises(ValueError, match="not fitted to the same rows"):
        sd.compare(fit("age"), fit("chol"))
