import io
import json

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import symdiv as sd
from symdiv.cli import main

FORMULA = "Surv(time, status == 2) ~ age * sex + log(bili)"
OPTIONS = ["--link=ph", "--forced=age", "--max-size=3", "--replicates=39", "--folds=3", "--seed=4"]
TABLES = {
    "subsets": lambda r: r.table,
    "sizes": lambda r: r.best_by_size(),
    "disagreements": lambda r: r.disagreements,
    "inclusion": lambda r: r.inclusion,
    "coefficients": lambda r: r.average().table,
    "divergences": lambda r: r.average().divergences().to_frame(),
    "pairwise": lambda r: r.average().pairwise(),
    "survival": lambda r: r.average().survival(),
    "bootstrap": lambda r: r.bootstrap(39, seed=4).table,
    "cross-validation": lambda r: r.cross_validate(3, seed=4).table,
    "scores": lambda r: r.cross_validate(3, seed=4).subsets,
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "pbc.csv"
    sd.datasets.load_pbc()[:70].to_csv(path, index=False)
    return str(path)


@pytest.mark.parametrize("name", TABLES)
def test_each_table_is_the_librarys(name, path, capsys):
    ranking = sd.rank(FORMULA, pd.read_csv(path), "ph", forced="age", max_size=3)
    expected = TABLES[name](ranking).select_dtypes("number")
    assert main(["rank", path, FORMULA, *OPTIONS, "--show", name, "--format=csv"]) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert_allclose(table[expected.columns].astype(float), expected.astype(float), rtol=1e-9)
    assert main(["rank", path, FORMULA, *OPTIONS, "--show", name]) == 0
    assert "Every subset holds age" in capsys.readouterr().out


@pytest.mark.parametrize("command", ["rank", "screen"])
def test_only_a_table_for_reading_is_cut_short(command, path, capsys, monkeypatch):
    def last_lines(*options):
        assert main([command, path, "Surv(time, status == 2) ~ age + sex + bili", *options]) == 0
        return capsys.readouterr().out.split("\n\n")[-1].splitlines()[1:]

    monkeypatch.setattr("symdiv.cli.listing._READABLE", 2)
    assert last_lines()[2].startswith("... and more")
    assert len(last_lines("--top=3")) == 3
    assert len(last_lines("--format=csv")) == {"rank": 7, "screen": 3}[command]


def test_screen_reports_every_column(path, capsys):
    formula = "Surv(time, status == 2) ~ . - id"
    assert main(["screen", path, formula, "--covariates=age + sex", "--format=json"]) == 0
    document = json.loads(capsys.readouterr().out)
    expected = sd.screen(formula, pd.read_csv(path), covariates="age + sex").table
    assert [row["feature"] for row in document["table"]] == expected["feature"].tolist()
    assert_allclose([row["fdr"] for row in document["table"]], expected["fdr"], rtol=1e-9)
    assert document["covariates"] == ["age", "sex[T.m]"]


@pytest.mark.parametrize(
    ("command", "panels"),
    [("rank", 5), ("rank --figure=sizes --figure=link-density", 2), ("screen", 1), ("demo", 5)],
)
def test_plots_are_written(command, panels, path, tmp_path):
    name, *options = command.split()
    data = [] if name == "demo" else [path, "Surv(time, status == 2) ~ age + bili"]
    assert main([name, *data, *options, "--plot", str(tmp_path / "a.svg")]) == 0
    assert (tmp_path / "a.svg").read_text().count('id="axes_') == panels  # with any colour bar


@pytest.mark.parametrize(
    ("point", "who"), [("age=50", "the study"), ("age=50,sex=f", "one subject")]
)
def test_a_curve_is_drawn_for_a_point_that_has_its_stratum(point, who, path, tmp_path):
    options = ["--at", point, "--figure=survival", "--plot", str(tmp_path / "a.svg")]
    assert main(["rank", path, "Surv(time, status == 2) ~ age + strata(sex)", *options]) == 0
    assert f"for {who}" in (tmp_path / "a.svg").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--figure=sizes", "--figure needs --plot"),
        ("--weighting=dic", "choose from information"),
        ("--forced=chol", "cannot force 'chol'"),
    ],
)
def test_bad_options(options, message, path, capsys):
    assert main(["rank", path, FORMULA, options]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("name", ["sizes", "inclusion", "coefficients", "survival"])
def test_top_cuts_every_table_short(name, path, capsys):
    assert main(["rank", path, FORMULA, "--show", name, "--top=2", "--format=csv"]) == 0
    assert len(pd.read_csv(io.StringIO(capsys.readouterr().out))) == 2
