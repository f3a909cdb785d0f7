"""Files as people save them give the clean file's result, or an error that names the cause."""

import datetime
import decimal
import io
import re
import sys

import numpy as np
import pandas as pd
import pytest
from likelihoods import assert_same_fit

import symdiv as sd
from symdiv.cli.reading import read_table, select_rows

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
        ("400,14.5,", "400,14,5,", "do not fit its header"),
        ("4500,", "-4500,", "time is negative in line 3"),
        ("4500,1.1,", "4500,1,1,", "line 3 has 6 cells"),
        ("4500,", '"4500,', "do not fit its header|quote is left open"),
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


def test_another_encoding_needs_the_option(data, tmp_path):
    (path := tmp_path / "a.txt").write_text(data.to_csv(sep="\t"), "utf-16")
    with pytest.raises(ValueError, match="--encoding"):
        read_table(str(path), [FORMULA])
    fit = sd.fit_survival(FORMULA, read_table(str(path), [FORMULA], encoding="utf-16"))
    assert_same_fit(sd.fit_survival(FORMULA, data), fit)


def test_a_row_of_totals_is_refused(data, tmp_path):
    with pytest.raises(ValueError, match="line 395 starts with 'Total'"):
        fit_text(data.to_csv() + "Total,750000,1270.5,590000,True,Drug\n", tmp_path)


def workbook(**sheets):
    with pd.ExcelWriter(buffer := io.BytesIO(), engine="openpyxl") as writer:
        for title, table in sheets.items():
            table.to_excel(writer, sheet_name=title, index=False, startrow=2, na_rep="NA")
            writer.sheets[title]["A1"] = "Survival time and bili"
    return buffer.getvalue()


FILES = {
    "workbook": lambda data: workbook(notes=data[["arm"]].head(), trial=data),
    "numbers as text": lambda data: workbook(trial=data.astype(str)),
    "parquet": lambda data: data.to_parquet(),
    "parquet with an index": lambda data: data.convert_dtypes().set_index("time").to_parquet(),
    "parquet decimals": lambda data: data.assign(
        bili=[decimal.Decimal(str(value)) for value in data["bili"]]
    ).to_parquet(),
}


@pytest.mark.parametrize("save", FILES.values(), ids=list(FILES))
def test_workbooks_and_parquet(save, data, tmp_path):
    expected, fit = sd.fit_survival(FORMULA, data), fit_text(save(data), tmp_path)
    assert_same_fit(expected, fit)
    assert fit.dropped == expected.dropped


def test_a_workbook_names_its_rows_and_sheets(data, tmp_path):
    damaged = data.head(60).astype({"bili": object})
    damaged.loc[1, "bili"] = "<0.5"
    with pytest.raises(ValueError, match="with --sheet: first, second"):
        fit_text(workbook(first=data.head(), second=damaged), tmp_path)
    with pytest.raises(ValueError, match=r"row 5 has '<0\.5'"):
        sd.fit_survival(FORMULA, read_table(str(tmp_path / "data.txt"), [FORMULA], sheet="second"))


@pytest.mark.parametrize(
    ("content", "module", "extra"),
    [(b"PK\x03\x04 cut short", "python_calamine", "excel"), (b"PAR1 PAR1", "pyarrow", "parquet")],
)
def test_a_broken_file_and_a_missing_extra(content, module, extra, tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="is not a readable"):
        fit_text(content, tmp_path)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ModuleNotFoundError, match=re.escape(f'pip install ".[{extra}]"')):
        fit_text(content, tmp_path)


DATED = "Surv(end - start, dead) ~ bili"


@pytest.fixture
def dated(data):
    start = pd.Timestamp("1980-01-02") + pd.to_timedelta(data.index, "D")
    return data.assign(start=start, end=start + pd.to_timedelta(data["time"], "D")).head(80)


@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%d", "%Y/%m/%d %H:%M", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d%b%Y", "%B %d, %Y"],
)
def test_dates(form, dated, tmp_path):
    dated.to_csv(tmp_path / "a.csv", date_format=form)
    fit = sd.fit_survival(DATED, read := read_table(str(tmp_path / "a.csv"), [DATED]))
    assert_same_fit(sd.fit_survival("Surv(time, dead) ~ bili", dated), fit)
    assert len(select_rows(read, "start < '1980-01-05'")) == 3


def test_dates_in_workbooks_and_parquet(dated, tmp_path):
    expected = sd.fit_survival("Surv(time, dead) ~ bili", dated)
    dated["end"] = dated["end"].map(datetime.datetime.date)
    for content in (workbook(trial=dated), dated.to_parquet()):
        (tmp_path / "a").write_bytes(content)
        assert_same_fit(expected, sd.fit_survival(DATED, read_table(str(tmp_path / "a"), [DATED])))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("01/02/2020 03/04/2020", r"'01/02/2020' in line 2.*--dates"),
        ("13/02/2020 02/13/2020", "line 3 has '02/13/2020'"),
        ("13/02/20 14/02/20", "write its year in full"),
        ("2020-01-01 2020-01-02 soon", "line 4 has 'soon'"),
    ],
)
def test_dates_that_could_be_misread(cells, message, tmp_path):
    (tmp_path / "a.csv").write_text("\n".join(["start", *cells.split()]))
    with pytest.raises(ValueError, match=message):
        read_table(str(tmp_path / "a.csv"), ["start"])


def test_the_order_of_day_and_month_can_be_given(tmp_path):
    (tmp_path / "a.csv").write_text("start\n01/02/2020")
    assert read_table(str(tmp_path / "a.csv"), ["start"], dates="mdy")["start"].dt.day.item() == 2


def test_a_file_of_twenty_thousand_columns(tmp_path):
    values = np.random.default_rng(0).integers(0, 1000, (4, 20_000)) / 4
    lines = [[f"gene {k}" for k in range(20_000)], *values.astype(str)]
    (tmp_path / "a.csv").write_text("\n".join(map(";".join, lines)).replace(".", ","))
    read = read_table(str(tmp_path / "a.csv"), ["gene 7"], everything=True)
    np.testing.assert_array_equal(read, values)
