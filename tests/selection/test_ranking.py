from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
import textbook
from likelihoods import PBC_FORMULA, simulate
from numpy.testing import assert_allclose
from scipy import special

import symdiv as sd

DEATH = "Surv(time, status == 2) ~ "
MEDIAN = {"age": 51.92, "edema": 0, "albumin": 3.53, "bili": 1.3, "protime": 10.6}


def by_terms(ranking):
    return ranking.table.set_index(ranking.table["terms"].map(" + ".join))


@pytest.mark.parametrize(("edema", "column"), [(0, "absent"), (1, "present")])
def test_the_papers_options_reproduce_its_table(edema, column, pbc):
    printed = pd.read_csv(files("symdiv") / "proofs/link_models/table_1.csv", index_col="terms")
    expected = printed[f"effect_{column}"].fillna(printed["effect_absent"])
    if edema:
        expected["edema + log(albumin)"] = -4.45  # blank in the paper; this is timereg's value
    options = {"method": "partial", "reference": "zero", "missing": "per-subset"}
    table = by_terms(sd.rank(PBC_FORMULA, pbc, at=MEDIAN | {"edema": edema}, **options))
    assert_allclose(table.loc[printed.index, "effect"], expected, rtol=0, atol=0.05)
    if not edema:
        assert table.loc[printed.index, "rank"].tolist() == printed["rank_absent"].tolist()


def test_the_default_measure_on_pbc(pbc):
    table = by_terms(sd.rank(PBC_FORMULA, pbc))
    singles = ["log(bili)", "log(albumin)", "log(protime)", "edema", "age"]
    assert_allclose(
        table.loc[singles, "information"], [0.294, 0.126, 0.123, 0.109, 0.036], atol=5e-4
    )
    assert table["information"].iloc[0] == pytest.approx(0.508, abs=5e-4)
    assert table["rank"].tolist() == list(range(1, 32))
    assert_allclose(table["weight"], table["information"] / table["information"].sum())
    assert set(table["nobs"]) == {391}
    assert "effect" not in table


def test_the_default_does_not_depend_on_units_origin_or_row_order(pbc):
    moved = pbc.assign(protime=pbc["protime"] / 10, age=2027 - 12 * pbc["age"])[::-1]
    pd.testing.assert_frame_equal(*(sd.rank(PBC_FORMULA, d).table for d in (pbc, moved)), rtol=1e-8)


@pytest.mark.parametrize("missing", ["common", "per-subset"])
def test_each_subset_is_the_fit_of_its_own_formula(missing, pbc):
    formula = DEATH + "age * sex + C(edema) + bs(chol, df=4)"
    table = sd.rank(formula, pbc, missing=missing, hierarchy=False).table
    rows = pbc.dropna(subset="chol") if missing == "common" else pbc
    assert table["terms"].nunique() == 31
    for row in table.itertuples():
        fit = sd.fit_survival(DEATH + " + ".join(row.terms), rows)
        penalties = np.array([0, 2, np.log(fit.nobs)]) * len(fit.coef)
        assert_allclose([-2 * row.loglik, row.aic, row.bic], penalties - 2 * fit.loglik, 1e-11)
        assert (row.size, row.nobs) == (len(row.terms), fit.nobs)


@pytest.mark.parametrize(("link", "order"), [("ph", 1), ("ph", 0.3), ("probit", 2)])
def test_information_follows_its_definition(link, order, pbc):
    formula, point = DEATH + "age + sex", {"age": 60, "sex": "m"}
    coef = sd.fit_survival(formula, pbc, link).coef.to_numpy()
    eta, at_point = np.c_[pbc["age"], pbc["sex"] == "m"] @ coef, coef @ [60, 1]
    for options, effects in [
        ({}, eta - eta.mean()),
        ({"reference": point}, eta - at_point),
        ({"at": point}, [at_point - eta.mean()]),
        ({"at": pd.Series(point), "reference": {"age": 50, "sex": "f"}}, [coef @ [10, 1]]),
    ]:
        expected = np.mean([float(textbook.divergence(link, theta, order)) for theta in effects])
        table = by_terms(sd.rank(formula, pbc, link, order=order, **options))
        assert table.loc["age + sex", "information"] == pytest.approx(expected, rel=1e-9)


def test_subsets_without_an_optimum_are_not_ranked(pbc):
    data = pbc.assign(months=12 * pbc["age"], spared=(pbc["status"] == 0) & (pbc["id"] < 60))
    ranking = sd.rank(DEATH + "age + months + spared", data)
    table = ranking.table
    assert table["status"].tolist()[:2] == ["ok", "ok"]
    assert table["status"].value_counts().to_dict() == {"separation": 3, "collinear": 2, "ok": 2}
    assert table.loc[2:, ["information", "rank", "weight", "loglik", "aic"]].isna().all(axis=None)
    assert table["weight"].sum() == pytest.approx(1)
    assert "Not ranked: 3 (separation), 2 (collinear)" in repr(ranking)


def test_infinite_information_ties_for_first_and_has_no_weights(pbc):
    ranking = sd.rank(DEATH + "log(bili) + age + trt", pbc, "ph", order=2)
    infinite = np.isinf(ranking.table["information"])
    assert 1 < infinite.sum() < 7
    assert set(ranking.table["rank"][infinite]) == {1}
    assert ranking.table["weight"].isna().all()
    assert "infinite" in ranking.heading


def test_forced_terms_a_size_limit_and_the_hierarchy_choose_the_subsets(pbc):
    def subsets(**options):
        return set(by_terms(sd.rank(DEATH + "age * sex + bili", pbc, **options)).index)

    assert subsets(max_size=1) == {"age", "sex", "bili"}
    assert subsets(max_size=1, hierarchy=False) == {"age", "sex", "bili", "age:sex"}
    assert subsets(forced="bili", max_size=2) == {"bili", "age + bili", "sex + bili"}
    assert subsets(forced="sex : age") == {"age + sex + age:sex", "age + sex + bili + age:sex"}
    assert len(subsets()) == 9


def test_both_directions_of_an_asymmetric_link(pbc):
    ranking = sd.rank(PBC_FORMULA, pbc, "ph", at=MEDIAN | {"age": 75, "bili": 0.6})
    table, theta = ranking.table, ranking.table["effect"]
    assert_allclose(table["information"], np.expm1(-theta) + theta, rtol=1e-10)
    assert_allclose(table["information_reverse"], np.expm1(theta) - theta, rtol=1e-10)
    ranks = table["information_reverse"].rank(ascending=False)
    assert table["rank_reverse"].tolist() == ranks.tolist()
    moved = table["terms"][ranks != table.index + 1].tolist()
    assert moved
    assert ranking.disagreements["terms"].tolist() == moved
    assert f"{len(moved)} subsets rank differently" in ranking.heading
    for symmetric in (sd.rank(PBC_FORMULA, pbc), sd.rank(PBC_FORMULA, pbc, "ph", order=0.5)):
        assert "rank_reverse" not in symmetric.table
        assert symmetric.disagreements.empty


def test_weights_inclusion_and_the_best_of_each_size(pbc):
    ranking = sd.rank(DEATH + "age + sex + trt + log(bili)", pbc, forced="age")
    table = ranking.table
    for name in ("aic", "bic"):
        assert_allclose(table[f"{name}_weight"], special.softmax(-table[name] / 2), rtol=1e-10)
        best = table.sort_values(name).groupby("size")["terms"].first()
        assert ranking.best_by_size(name)["terms"].tolist() == best.tolist()
    best = table.groupby("size")["terms"].first()
    assert ranking.best_by_size()["terms"].tolist() == best.tolist()
    holds = np.array([[term in terms for terms in table["terms"]] for term in ranking.terms])
    assert_allclose(ranking.inclusion, holds @ table[["weight", "aic_weight", "bic_weight"]])


def test_likelihoods_of_different_rows_get_no_weights(pbc):
    ranking = sd.rank(DEATH + "age + chol", pbc, missing="per-subset")
    assert ranking.inclusion.isna().all().tolist() == [False, True, True]
    with pytest.raises(ValueError, match="different rows"):
        ranking.average("aic")


def test_workers_change_nothing():
    X, time, event = simulate(500, 10)
    data = pd.DataFrame(X).add_prefix("x").assign(time=time, event=event)
    one, three = (sd.rank("Surv(time, event) ~ .", data, workers=k) for k in (1, 3))
    pd.testing.assert_frame_equal(one.table, three.table, check_exact=True)
    assert one.table["terms"].nunique() == len(one) == 1023
    assert repr(one).endswith("... and 991 more")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": 0}, "order must be positive"),
        ({"missing": "drop"}, "choose from common, per-subset"),
        ({"reference": "median"}, "choose from mean, zero"),
        ({"workers": 0}, "workers must be"),
        ({"at": [1, 2]}, "must map each column"),
        ({"at": {"bili": 1}}, "a point needs bili, sex"),
        ({"at": {"bili": 0, "sex": "f"}}, "not all finite"),
        ({"at": {"bili": "high", "sex": "f"}}, "needs a number for bili"),
        ({"at": {"bili": 1, "sex": "x"}}, "category is not in the data"),
        ({"forced": "age"}, "cannot force 'age'"),
        ({"max_size": 0}, "max_size must be a positive"),
        ({"forced": ["sex", "log(bili)"], "max_size": 1}, "counts the 2 forced terms"),
        ({"formula": DEATH + "1"}, "no terms"),
        ({"formula": DEATH + "+".join(f"I(age**{k})" for k in range(23))}, "max_size.*screen"),
    ],
)
def test_bad_options(options, message, pbc):
    with pytest.raises(ValueError, match=message):
        sd.rank(**{"formula": DEATH + "log(bili) + sex", "data": pbc} | options)
