"""``symdiv fit`` gives the library's tables and figures."""

import io
import json
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import symdiv as sd
from symdiv.cli import main

PBC = str(Path(sd.datasets.__file__).with_name("pbc.csv"))
FORMULA = "Surv(time, status == 2) ~ age + strata(sex) + cluster(id // 2)"
POINTS = pd.DataFrame({"age": [50, 60], "sex": ["f", "m"]})
AT = ["--at", "age=50,sex=f", "--at", "age=60,sex=m"]


@pytest.fixture(scope="module")
def fit():
    return sd.fit_survival(FORMULA, sd.datasets.load_pbc(), "student-t(df=4)", weights="albumin")


def run(*options, formula=FORMULA):
    return main(
        ["fit", PBC, formula, "--link", "student-t(df=4)", "--weights", "albumin", *options]
    )


@pytest.mark.parametrize(
    ("options", "table"),
    [
        (["--level", "0.8"], lambda fit: fit.summary(0.8).table),
        (["--show", "tests"], lambda fit: fit.summary().tests),
        (["--show", "link"], lambda fit: fit.check_link()),
        (["--show", "calibration"], lambda fit: fit.calibration()),
        (["--show", "baseline"], lambda fit: fit.baseline[["time", "h"]]),
        ([*AT, "--show", "linear"], lambda fit: fit.predict(POINTS).to_frame()),
        ([*AT, "--times", "900,2000"], lambda fit: fit.predict_survival(POINTS, [900, 2000])),
        (
            [*AT, "--quantiles", "0.3", "--given", "500"],
            lambda fit: fit.predict_quantiles(POINTS, 0.3, given=500),
        ),
    ],
)
def test_tables(options, table, fit, capsys):
    assert run(*options, "--format", "csv") == 0
    expected = table(fit).drop(columns="row", errors="ignore")
    assert_allclose(pd.read_csv(io.StringIO(capsys.readouterr().out))[expected.columns], expected)


def test_new_rows_from_a_file_and_a_plot(fit, tmp_path, capsys):
    POINTS.to_csv(new := tmp_path / "new.csv", index=False)
    options = ["--predict", str(new), "--times", "900", "--format", "json"]
    assert run(*options, "--plot", str(tmp_path / "fit.svg")) == 0
    table = pd.DataFrame(json.loads(capsys.readouterr().out)["table"])
    assert_allclose(table["low"], fit.predict_survival(POINTS, 900)["low"])
    assert "Risk group 3" in (tmp_path / "fit.svg").read_text()
    assert run(*options, "--output", str(new)) == 1
    assert pd.read_csv(new).equals(POINTS)


def test_the_plots_draw_the_tables(fit):
    left, right = Figure().subplots(1, 2)
    line = sd.plots.predicted_curves(fit, POINTS, labels=["$a$", "b"], ax=left).lines[1]
    assert_allclose(line.get_ydata(), fit.predict_survival(POINTS).query("row == 1")["survival"])
    assert left.get_legend().get_texts()[0].get_text() == r"\$a\$"
    line = sd.plots.calibration(fit, 2, ax=right).lines[3]
    assert_allclose(line.get_ydata(), fit.calibration(2).query("group == 2")["observed"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--times", "5"], "needs --predict FILE or --at POINT"),
        ([*AT, "--times", "5", "--quantiles", "0.5"], "--times is for the survival table"),
        (["--offset", "bili"], "add offset(bili) to the formula"),
        (["--level", "95"], "between 0 and 1"),
        (["--family", "poisson", "--errors", "sandwich"], "--errors is only for survival models"),
    ],
)
def test_refusals(options, message, capsys):
    assert run(*options) == 1
    assert message in capsys.readouterr().err


def test_other_kinds_of_model(capsys):
    assert main(["fit", PBC, "status ~ age", "--family", "poisson"]) == 0
    assert capsys.readouterr().out.startswith("Poisson regression")
    assert main(["fit", PBC, "status ~ age", "--classes", "2"]) == 1
    assert "needs --subject and --time" in capsys.readouterr().err
    assert main(["fit", PBC, "status ~ age"]) == 0
    assert "give --family" in capsys.readouterr().err
