"""Formulas and data frames become the arrays that a user would have built."""

import numpy as np
import pandas as pd
import polars
import pytest
from likelihoods import assert_same_fit

import symdiv as sd

DEATH = "Surv(time, status == 2) ~ "


def test_transforms_categories_and_interactions(pbc):
    fit = sd.fit_survival(DEATH + "sex * log(bili) + C(stage) + sqrt(alk.phos)", pbc)
    rows = pbc.dropna(subset=["stage", "alk.phos"])
    male, bili = rows["sex"] == "m", np.log(rows["bili"])
    stages = [rows["stage"] == k for k in (2, 3, 4)]
    X = np.column_stack([male, bili, *stages, np.sqrt(rows["alk.phos"]), male * bili])
    assert_same_fit(fit, sd.fit_survival_arrays(X, rows["time"], rows["status"] == 2))
    assert fit.dropped == len(pbc) - len(rows)


@pytest.mark.parametrize(
    "formula",
    [
        "Surv(time, status == 2) ~ age + sex - 1",
        "Surv(Time, STATUS == 2) ~ Age + factor(SEX)",
        "Surv(time, 1 + (status == 2)) ~ `age` + Q('sex')",
        "Surv(time, event=status.isin([2])) ~ center(age) + I(sex == 'm')",
        "Surv(time, status == 2) ~ .",
    ],
)
def test_spellings_of_one_model(formula, pbc):
    data = pbc[["time", "status", "age", "sex"]]
    assert_same_fit(sd.fit_survival(DEATH + "age + sex", data), sd.fit_survival(formula, data))


@pytest.mark.parametrize(
    "convert",
    [
        lambda data: data.convert_dtypes(),
        lambda data: data.astype(object),
        lambda data: data.to_dict("list"),
        lambda data: polars.DataFrame(
            data[["time", "status", "sex", "chol", "id"]].to_dict("list")
        ),
        lambda data: data.set_axis([0] * len(data)),
        lambda data: data.astype({"sex": pd.CategoricalDtype(["unused", "f", "m"])}),
        lambda data: data.assign(time=pd.to_timedelta(data["time"], "D")),
        lambda data: data.astype({"id": np.int16}),
    ],
)
def test_column_types_do_not_matter(convert, pbc):
    formula = DEATH + "sex + poly(chol, 2) + I(id * id)"
    assert_same_fit(sd.fit_survival(formula, pbc), sd.fit_survival(formula, convert(pbc)))


def test_a_missing_status_is_dropped_and_not_censored(pbc):
    gappy = pbc.assign(status=pbc["status"].where(pbc["id"] > 9))
    fit = sd.fit_survival(DEATH + "age", gappy)
    assert_same_fit(fit, sd.fit_survival(DEATH + "age", pbc[pbc["id"] > 9]))
    assert "385 rows used, 8 dropped" in repr(fit)


def test_arrays_drop_and_count_missing_rows(pbc):
    expected = sd.fit_survival(DEATH + "age + chol", pbc)
    frame = pbc[["age", "chol"]]
    masked = np.ma.masked_equal(frame.fillna(-1).to_numpy(), -1)
    for X in (masked, frame.convert_dtypes(), frame):
        fit = sd.fit_survival_arrays(X, pbc["time"], pbc["status"] == 2)
        assert_same_fit(fit, expected)
        assert fit.dropped == expected.dropped > 0
    assert list(fit.coef.index) == ["age", "chol"]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        (DEATH + "log(billi)", "no column 'billi'; did you mean 'bili'"),
        (DEATH + "log(edema)", r"log\(edema\) is not finite in row 1 "),
        (DEATH + "sqrt(age - 50)", "is not finite in row"),
        (DEATH + "age +", "cannot evaluate"),
        (DEATH + "age | sex", "one outcome, then ~"),
        (DEATH + "typo", r"holds numbers, but row 6 has '1\.2x'"),
        (DEATH + "cased", r"has both 'f' and, in row 6, 'F'"),
        (DEATH + "label", "is text with 393 different values"),
        (DEATH + "empty", "values are missing for empty in 393"),
        (DEATH + "date", "'date' holds dates"),
        (DEATH + "digits", "holds numbers as text"),
        ("Surv(time, status) ~ age", "as in Surv"),
        ("Surv(time, sex) ~ age", "must be numeric"),
        ("Surv(age, time, status == 2) ~ age", "entry time is not before the exit"),
        ("cbind(time, age) ~ bili", "left side must be Surv"),
        ("age + sex", "one outcome, then ~"),
    ],
)
def test_bad_formulas_and_columns(formula, message, pbc):
    odd = pbc.index == 6
    data = pbc.assign(
        typo=pbc["bili"].astype(str).mask(odd, "1.2x"),
        cased=pbc["sex"].mask(odd, "F"),
        label="patient " + pbc["id"].astype(str),
        digits=pbc["edema"].astype(str),
        empty=np.nan,
        date=pd.to_datetime(pbc["id"], unit="D"),
    )
    with pytest.raises(ValueError, match=message):
        sd.fit_survival(formula, data)


def test_a_declared_category_may_mix_numbers_and_text(pbc):
    data = pbc.assign(grade=pbc["edema"].map({0: "0", 0.5: "1", 1: "1b"}))
    expected = sd.fit_survival(DEATH + "C(edema)", data)
    assert_same_fit(expected, sd.fit_survival(DEATH + "C(grade)", data))
