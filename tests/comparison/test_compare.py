"""The numbers that `compare` gives for symdiv's own regressions."""

import itertools
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

import symdiv as sd

TERMS = "art ~ female + married + kid5 + phd + ment"


def quick(*models, **options):
    return sd.compare(*models, bootstrap=0, **options)


def test_nhanes(nhanes_fits, references):
    expected, negbin, inflated = references["nhanes"], nhanes_fits["negbin"], nhanes_fits["zip"]
    result = sd.compare(negbin, inflated)
    assert result.kl == pytest.approx(expected["n_kl_nb_zip"], abs=1e-7)
    assert quick(inflated, negbin).kl == pytest.approx(expected["n_kl_zip_nb"], abs=1e-7)
    assert result.log_ratio == pytest.approx(expected["sum_llr"], abs=1e-8)
    assert result.vuong.statistic == pytest.approx(expected["vuong"]["raw"], abs=1e-7)
    assert result.aic == pytest.approx((expected["nb_aic"], expected["zip_aic"]))
    printed = expected["paper_formula_literal_over_subjects"]
    assert result.paper_estimate == pytest.approx(printed, abs=1e-7)
    assert (result.relation, result.jeffreys, result.kl_se) == ("non-nested", "decisive", 0)
    assert result.kl_interval[0] < result.kl < result.kl_interval[1]
    assert result.verdict.startswith("negbin fits better")
    assert "6.36" not in repr(result)
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


def test_a_frequency_table_is_its_expansion(nhanes_fits):
    stays = sd.datasets.load_nhanes()
    table = sd.compare(nhanes_fits["negbin"], nhanes_fits["zip"])
    rows = sd.compare("negbin", "zip", data=np.repeat(stays["y"], stays["count"]))
    pd.testing.assert_frame_equal(table.table, rows.table, rtol=1e-6)


def test_regressions_against_r(articles, references):
    names = {"nb": "negbin", "hurdle_poisson": "hurdle-poisson", "hurdle_nb": "hurdle-negbin"}
    expected = references["biochemists"]
    fits = {key: sd.fit(TERMS, articles, names.get(key, key)) for key in expected["models"]}
    nested = {"poisson": ("nb", "zip", "zinb"), "nb": ("zinb",), "zip": ("zinb",)}
    nested["hurdle_poisson"] = ("hurdle_nb",)
    for first, second in itertools.combinations(fits, 2):
        result, z = quick(fits[first], fits[second]), expected["vuong"][f"{first}_vs_{second}"]
        found = [test.statistic for test in (result.vuong, result.vuong_aic, result.vuong_bic)]
        assert found == pytest.approx([z["correct_df"][k] for k in ("raw", "aic", "bic")], abs=1e-5)
        assert result.nested == math.isnan(result.vuong.pvalue) == (second in nested.get(first, ()))


def test_divergence_is_the_sum_over_rows(articles):
    negbin, poisson = (sd.fit(TERMS, articles, family) for family in ("negbin", "poisson"))
    k, size = np.arange(600)[:, None], negbin.ancillary["size"]
    first = stats.nbinom.logpmf(k, size, size / (size + negbin.predict().to_numpy()))
    second = stats.poisson.logpmf(k, poisson.predict().to_numpy())
    assert quick(negbin, poisson).kl == pytest.approx((np.exp(first) * (first - second)).sum())


def test_heavy_tails_in_any_units(data_folder, references):
    returns, expected = pd.read_csv(data_folder / "sp500.csv")["ret"], references["sp500"]
    percent, fraction = (quick("student-t", "normal-mixture", data=returns / c) for c in (1, 100))
    assert percent.kl / len(returns) == pytest.approx(expected["kl_t_mixture_per_obs"], rel=1e-4)
    assert (percent.kl_method, fraction.kl) == ("quadrature", pytest.approx(percent.kl))
    assert fraction.vuong.statistic == pytest.approx(expected["vuong_t_vs_mixture"]["raw"], 1e-5)
    assert fraction.paper_estimate == pytest.approx(100 * percent.paper_estimate)


@pytest.fixture(scope="module")
def cbpp(data_folder):
    return pd.read_csv(data_folder / "cbpp.csv").rename_axis("row").reset_index()


def mixed(data, group, link):
    formula = "incidence ~ C(period)" + f" + (1 | {group})" * bool(group)
    return sd.fit(formula, data, "binomial", link=link, trials="size")


def test_random_intercepts_are_summed_out(cbpp):
    fits = [mixed(cbpp, "row", link) for link in ("logit", "probit")]
    u, mass = special.roots_hermitenorm(150)
    masses = []
    for fit, inverse in zip(fits, (special.expit, special.ndtr), strict=True):
        p = inverse(fit.predict(kind="linear").to_numpy() + fit.ancillary["sd"] * u[:, None])
        each = stats.binom.pmf(np.arange(35)[:, None, None], cbpp["size"].to_numpy(), p)
        masses.append(mass @ each / mass.sum())
    result = quick(*fits)
    assert result.kl_method == "summation"
    assert result.kl == pytest.approx(special.rel_entr(*masses).sum(), rel=1e-5)


def test_monte_carlo_is_within_its_error_of_the_sum(cbpp, references, monkeypatch):
    few = cbpp.query("period < 3")
    fits = mixed(few, "herd", "logit"), mixed(few, None, "probit")
    exact = quick(*fits)
    monkeypatch.setattr("symdiv.comparison.divergence._MOST_TERMS", 1)
    drawn = [quick(*fits, draws=100, seed=seed) for seed in range(20)]
    assert (exact.kl_method, drawn[0].kl_method, exact.nobs) == ("summation", "Monte Carlo", 15)
    errors = np.array([(each.kl - exact.kl) / each.kl_se for each in drawn])
    assert abs(errors.mean()) < 3 / 20**0.5
    assert 0.6 < errors.std() < 1.5


def test_herds_are_the_units(cbpp, references):
    fits = [mixed(cbpp, "herd", link) for link in ("logit", "probit")]
    result = sd.compare(*fits, draws=20, bootstrap=3)
    expected = references["cbpp"]["herd_vuong"]["raw"]
    assert result.vuong.statistic == pytest.approx(expected, abs=1e-5)
    assert np.isfinite(result.bootstrap).all()
    assert quick(mixed(cbpp, None, "logit"), fits[0], draws=2).relation == "reference within fitted"
    with pytest.raises(ValueError, match="ways that cross"):
        quick(fits[0], mixed(cbpp, "period", "logit"))


@pytest.mark.parametrize(
    ("first", "second", "relation"),
    [
        ("ment:poisson", "ment + phd:poisson", "reference within fitted"),
        ("I(2 * ment + phd):negbin", "ment + phd:negbin", "reference within fitted"),
        ("ment + phd:zinb", "ment | 1:zip", "fitted within reference"),
        ("ment:poisson", "I(ment + 1e6):poisson", "equivalent"),
        ("ment:poisson", "I(phd + 1e6):negbin", "non-nested"),
        ("ment | phd:zip", "ment | ment:zinb", "non-nested"),
        ("offset(log(phd)):poisson", "log(phd):poisson", "reference within fitted"),
        ("ment | offset(phd):zip", "ment | 1:zinb", "non-nested"),
        ("female:poisson", "female:hurdle-poisson", "reference within fitted"),
        ("ment:poisson", "ment:hurdle-poisson", "non-nested"),
        ("ment:normal", "ment:student-t", "reference within fitted"),
    ],
)
def test_nesting(first, second, relation, articles):
    pairs = (text.split(":") for text in (first, second))
    fits = [sd.fit(f"art ~ {terms}", articles[::5], family) for terms, family in pairs]
    assert quick(*fits).relation == relation


def test_links_differ_only_where_features_let_them(articles):
    def relation(terms):
        links = ("logit", "probit")
        data = articles.eval("y = art > 0")
        return quick([sd.fit(f"y ~ {terms}", data, "binomial", link=k) for k in links]).table

    assert relation("female")["relation"][1] == "equivalent"
    assert relation("ment")["relation"][1] == "non-nested"


def test_a_boundary_halves_the_p_value(articles):
    data = articles[::12]
    poisson = sd.fit("art ~ 1", data, "poisson")
    for larger, share in (
        (sd.fit("art ~ 1", data, "zip"), 0.5),
        (sd.fit("art ~ phd", data, "poisson"), 1),
    ):
        gain = 2 * (larger.loglik - poisson.loglik)
        for result in quick(poisson, larger), quick(larger, poisson):
            assert result.likelihood_ratio == pytest.approx((gain, share * stats.chi2.sf(gain, 1)))
            assert math.isnan(result.clarke.pvalue)


def test_a_fit_on_the_boundary_is_the_simpler_model():
    result = sd.compare("negbin", "poisson", data=[1, 2, 2, 3, 2, 1, 3, 2])
    assert result.kl == pytest.approx(0, abs=1e-12)
    assert result.verdict == "Neither: the two fits are the same."


def test_different_rows_are_an_error(articles):
    gaps = articles.assign(a=articles["phd"].drop(0), b=articles["phd"].drop(1))
    fit = sd.fit("art ~ a", gaps, "poisson")
    others = {
        "914 and 915 rows": sd.fit("art ~ 1", gaps, "zip"),
        "kept different ones": sd.fit("art ~ b", gaps, "zip"),
        "outcomes differ": sd.fit("kid5 ~ a", gaps, "zip"),
        "weights differ": sd.fit("art ~ a", gaps, "zip", weights="phd"),
    }
    for why, other in others.items():
        with pytest.raises(ValueError, match=f"not fitted to the same rows.*{why}"):
            quick(fit, other)
    assert quick(fit, sd.fit("art ~ 1", gaps.dropna(subset="a"), "zip")).nobs == 914


def test_a_density_is_integrated_over_rounding_cells(articles):
    y = articles["art"].to_numpy()
    result = sd.compare("poisson", "normal", data=y, bootstrap=3)
    k, normal = np.arange(21), stats.norm(y.mean(), y.std())
    cells = -np.diff(normal.sf(k + 0.5), prepend=1)
    assert result.loglik[1] == pytest.approx(np.log(cells[y]).sum())
    assert result.kl == pytest.approx(
        len(y) * special.rel_entr(stats.poisson.pmf(k, y.mean()), cells).sum()
    )
    assert "integrated over the cell" in repr(result)
    with pytest.raises(ValueError, match="cannot be integrated"):
        quick(stats.poisson(2), stats.norm(2), data=[1, 2.5])


def test_a_table_has_one_footing(articles):
    table = quick(["normal", "laplace", "poisson"], data=articles["art"]).table
    alone = quick("poisson", "laplace", data=articles["art"])
    assert table["aic"][1] == pytest.approx(alone.aic[1])


def test_a_rounding_cell_in_the_far_tail_does_not_underflow():
    result = quick(stats.poisson(2), stats.norm(2), data=[2, 300])
    assert result.pointwise_loglik[1, 1] == pytest.approx(stats.norm.logsf(297.5), rel=1e-12)


def test_a_list_gives_one_table(nhanes_fits):
    result = quick(nhanes_fits)
    assert list(result.table["model"]) == ["negbin", "zip", "poisson"]
    assert list(result.table["relation"]) == ["reference", "non-nested", "fitted within reference"]
    assert list(result.table["bic"]) == pytest.approx([fit.bic for fit in nhanes_fits.values()])
    assert result["zip"].kl == quick(nhanes_fits["negbin"], nhanes_fits["zip"]).kl
    assert "&lt;b&gt;" in quick(nhanes_fits, names=["<b>", "b", "c"])._repr_html_()


@settings(max_examples=25)
@given(
    st.lists(st.integers(0, 12), min_size=4, max_size=30).filter(lambda y: max(y) > 1),
    st.permutations(["poisson", "negbin", "zip", "hurdle-poisson"]),
)
def test_swapping_the_models(y, families):
    forward, backward = quick(*families[:2], data=y), quick(*families[1::-1], data=y)
    assert min(forward.kl, backward.kl) >= 0
    assert forward.log_ratio == -backward.log_ratio
    assert forward.vuong.statistic == pytest.approx(-backward.vuong.statistic, nan_ok=True)
    assert forward.nested == backward.nested
    assert forward.verdict in repr(forward)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": 95}, "level must be between 0 and 1"),
        ({"bootstrap": -1}, "bootstrap must be a whole number"),
        ({"names": "ab"}, "an entry for each of the 2 models"),
        ({"nparams": [1, -1]}, "numbers from 0 up"),
        ({"weights": np.ones(7)}, "not fitted with this weights"),
        ({"nested": True}, "different numbers of parameters"),
    ],
)
def test_bad_options(options, message, nhanes_fits):
    with pytest.raises(ValueError, match=message):
        sd.compare(nhanes_fits["negbin"], nhanes_fits["zip"], **options)
