import io
import json
import subprocess
import sys

import pandas as pd
import pytest
from likelihoods import PBC_FORMULA
from numpy.testing import assert_allclose

import symdiv as sd
from symdiv.cli import main


@pytest.fixture
def path(tmp_path):
    sd.datasets.load_pbc().to_csv(tmp_path / "pbc.csv", index=False)
    return str(tmp_path / "pbc.csv")


def test_demo_shows_both_rankings(capsys):
    assert main(["demo"]) == 0
    output = capsys.readouterr().out
    winners = [line.split("  ")[1] for line in output.splitlines() if line.startswith("   1 ")]
    assert winners == [f" 1 {PBC_FORMULA.partition('~ ')[2]}", " 1 age + log(protime)"]
    assert "The rankings differ because" in output


def test_rank_formats_agree_with_the_library(path, pbc, capsys):
    point = {"age": 50, "sex": "f"}
    expected = sd.rank(formula := "Surv(time, status == 2) ~ age + sex", pbc, "ph", at=point).table
    command = ["rank", path, formula, "--where", "status != 1", "--link", "ph", "--at=age=50,sex=f"]

    assert main([*command, "--format", "csv"]) == 0
    output = capsys.readouterr()
    table = pd.read_csv(io.StringIO(output.out))
    assert_allclose(table["information"], expected["information"], rtol=1e-13)
    assert "393 of 418 rows have status != 1" in output.err
    assert "393 rows used, 0 dropped" in output.err

    assert main([*command, "--format", "json", "--top", "2"]) == 0
    document = json.loads(capsys.readouterr().out)
    assert [tuple(row["terms"]) for row in document["table"]] == expected["terms"].tolist()[:2]
    assert document["table"][0]["effect"] == pytest.approx(expected["effect"][0], rel=1e-13)

    assert main(command) == 0
    assert len(capsys.readouterr().out.splitlines()) == 5 + len(expected)


def test_json_is_standard_with_infinities_and_missing_values(path, capsys):
    formula = "Surv(time, status == 2) ~ log(bili) + I(2 * log(bili))"
    assert main(["rank", path, formula, "--link=ph", "--order=3", "--format=json"]) == 0
    rows = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)["table"]
    assert [(row["information"], row["rank"]) for row in rows] == [("inf", 1)] * 2 + [(None, None)]


def test_names_stay_text_in_csv(tmp_path, pbc, capsys):
    data = pbc[["time", "age"]].assign(dead=pbc["status"] == 2).rename(columns={"age": "=1+1"})
    data.to_csv(tmp_path / "a.csv", index=False)
    for command in ("fit", "rank"):
        assert main([command, str(tmp_path / "a.csv"), "Surv(time, dead) ~ .", "--format=csv"]) == 0
        assert capsys.readouterr().out.splitlines()[1].startswith("'=1+1,")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Surv(time, status) ~ age"], "status == 2"),
        (["Surv(time, status == 2) ~ log(edema)"], "not finite in line 3 "),
        ([PBC_FORMULA, "--link", "weibull"], "unknown link"),
        ([PBC_FORMULA, "--where", "age + 1"], "not a test of each row"),
        ([PBC_FORMULA, "--where", "(age > 50) + (bili > 2) == 1"], "to count tests that pass"),
        ([PBC_FORMULA, "--where", "age >"], "cannot evaluate"),
        ([PBC_FORMULA, "--where", "agge > 1"], "did you mean 'age'"),
    ],
)
def test_errors_are_one_message(arguments, message, path, capsys):
    assert main(["rank", path, *arguments]) == 1
    output = capsys.readouterr()
    assert not output.out
    assert output.err.startswith("symdiv rank: ")
    assert message in output.err


def test_standard_input_from_another_folder(pbc, tmp_path):
    command = [sys.executable, "-m", "symdiv", "fit", "-", PBC_FORMULA, "--format", "json"]
    output = subprocess.check_output(command, input=pbc.to_csv().encode(), cwd=tmp_path)
    assert_allclose(json.loads(output)["loglik"], sd.fit_survival(PBC_FORMULA, pbc).loglik, 1e-14)


def test_help_loads_no_scientific_library():
    program = "import sys, symdiv.cli; print({'numpy', 'sympy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_wrong_usage_is_one_line(path, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["rank", path])
    assert capsys.readouterr().err == (
        "symdiv rank: the following arguments are required: FORMULA; see symdiv rank --help\n"
    )


def test_a_missing_file(capsys):
    assert main(["fit", "nowhere.csv", PBC_FORMULA]) == 1
    assert capsys.readouterr().err == "symdiv fit: nowhere.csv: No such file or directory\n"
