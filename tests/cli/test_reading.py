"""Files as people save them give the clean file's result, or an error that names the cause."""

import re

import pytest
from likelihoods import assert_same_fit

import symdiv as sd
from symdiv.cli.reading import read_table

FORMULA = "Surv(time, dead) ~ bili + alk.phos + arm"


@pytest.fixture
def data(pbc):
    arm = pbc["trt"].map({1: "None", 2: "Drug"})
    return pbc[["time", "bili", "alk.phos"]].assign(dead=pbc["status"] == 2, arm=arm)


def fit_text(text, tmp_path, decimal=None):
    (tmp_path / "data.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    return sd.fit_survival(FORMULA, read_table(str(tmp_path / "data.txt"), [FORMULA], decimal))


def semicolons(text):
    return re.sub(r"(?<=\d)\.", ",", text.replace(",", ";"))


SPELLINGS = {
    "tabs": lambda text: text.replace(",", "\t"),
    "decimal commas": semicolons,
    "spaces around cells": lambda text: text.replace(",", " , "),
    "separated by spaces": lambda text: text.replace(",", " "),
    "byte-order mark and Windows line ends": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "title": lambda text: 'Survival time and bili, by "arm"\n\n' + semicolons(text),
    "empty rows": lambda text: text.replace("\n", "\n\n,,,,\n", 5),
    "capitals": str.upper,
    "two forms of an accent": lambda text: text.replace("Drug", "Dé", 9).replace(
        "Drug", "De\u0301"
    ),
    "trailing separator": lambda text: text.replace("\n", ",\n"),
}


@pytest.mark.parametrize("respell", SPELLINGS.values(), ids=list(SPELLINGS))
def test_same_result_as_the_clean_data(respell, data, tmp_path):
    expected = sd.fit_survival(FORMULA, data)
    fit = fit_text(respell(data.to_csv(index=False, na_rep="NA")), tmp_path)
    assert_same_fit(expected, fit)
    assert fit.dropped == expected.dropped


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("4500,1.1,", "4500,<0.5,", r"'bili' holds numbers, but line 3 has '<0\.5'"),
        ("4500,1.1,", '"4,500",1.1,', "'4,500' in line 3, column 'time'"),
        ("4500,1.1,", "4500,1,1,", "do not fit its header"),
        ("400,14.5,", "400,14,5,", "do not fit its header"),
        ("4500,", "-4500,", "time is negative in line 3"),
        ("alk.phos", "bili", "2 columns named 'bili'"),
    ],
)
def test_a_damaged_cell_is_named(old, new, message, data, tmp_path):
    with pytest.raises(ValueError, match=message):
        fit_text(data.to_csv(index=False).replace(old, new, 1), tmp_path)


def test_a_row_that_lost_a_cell_is_named(data, tmp_path):
    text = data.assign(visits=3, age=[None, *range(len(data) - 1)]).to_csv(index=False)
    assert_same_fit(sd.fit_survival(FORMULA, data), fit_text(text, tmp_path))
    with pytest.raises(ValueError, match="line 3 has 6 cells, but the header has 7"):
        fit_text(text.replace("None,3,0.0\n", "None,0.0\n", 1), tmp_path)


def test_a_mark_that_could_group_thousands_needs_the_option(data, tmp_path):
    data = data.dropna().assign(bili=data["bili"] + 1).astype({"alk.phos": int})
    text = data.to_csv(index=False, sep=";", float_format="%.3f")
    with pytest.raises(ValueError, match=r"'15\.500' in line 2.*--decimal"):
        fit_text(text, tmp_path)
    assert_same_fit(sd.fit_survival(FORMULA, data), fit_text(text, tmp_path, "."))


@pytest.mark.parametrize(("content", "message"), [(b"", "empty"), (b"time\n\xe9", "not UTF-8")])
def test_unreadable_files(content, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        fit_text(content, tmp_path)
