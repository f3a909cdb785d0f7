"""``symdiv fit --family``."""

import io
import json

import pandas as pd
import pytest

from symdiv.cli import main


@pytest.fixture
def run(capsys, data_folder):
    def run(name, *arguments):
        status = main(["fit", str(data_folder / f"{name}.csv"), *arguments])
        return status, *capsys.readouterr()

    return run


def test_csv_has_every_parameter(run, references):
    status, out, err = run("biochemists", "art ~ .", "--family", "zinb", "--format", "csv")
    expected = references["biochemists"]["models"]["zinb"]
    assert (status, "915 rows used" in err) == (0, True)
    assert pd.read_csv(io.StringIO(out))["coef"].tolist() == pytest.approx(
        [*expected["coef"].values(), expected["size"]], abs=1e-5
    )


@pytest.mark.parametrize("options", [["binomial:probit"], ["binomial", "--link", "probit"]])
def test_a_link_may_be_named_either_way(options, run, references):
    formula = "incidence ~ C(period) + (1 | herd)"
    _, out, _ = run("cbpp", formula, "--trials", "size", "--format", "json", "--family", *options)
    expected = references["cbpp"]["herd_probit"]["loglik_full"]
    assert json.loads(out)["loglik"] == pytest.approx(expected, abs=1e-6)


def test_groups_give_the_qic(run):
    _, out, _ = run("ohio", "resp ~ age + smoke", "--family", "binomial", "--groups", "id")
    assert "QIC 1829.48" in out


@pytest.mark.filterwarnings("default::RuntimeWarning")
def test_a_fit_without_an_optimum_fails(run):
    status, out, err = run("ohio", "I(2 * age) ~ age", "--family", "normal")
    assert (status, "DID NOT CONVERGE" in out, "collapses" in err) == (1, True, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--trials", "age"], "needs --family"),
        (["--family", "poison"], "choose from poisson"),
        (["--family", "binomial", "--correlation", "ar1"], "need --groups"),
        (["--family", "binomial:logit", "--link", "probit"], "different links"),
    ],
)
def test_refusals(options, message, run):
    status, out, err = run("ohio", "resp ~ smoke", *options)
    assert (status, out, message in err) == (1, "", True)
