"""`symdiv compare` and `symdiv sample-size`."""

import io
import json
import shlex

import pandas as pd
import pytest

import symdiv as sd
from symdiv.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    sd.datasets.load_nhanes().to_csv("stays.csv", index=False)

    def call(command, status=0):
        assert main(shlex.split(command)) == status
        return capsys.readouterr()[status]

    return call


def test_compare_as_json_with_a_plot(run, tmp_path):
    command = "compare stays.csv --weights count 'y ~ 1' --family negbin zip poisson"
    rows = json.loads(run(f"{command} --format json --plot fits.svg"))["table"]
    assert [row["model"] for row in rows] == ["negbin", "zip", "poisson"]
    assert (rows[1]["kl"], rows[1]["vuong"]) == pytest.approx((43.02355227, 6.23890888))
    assert (rows[0]["kl"], rows[2]["vuong_p"]) == (None, None)
    assert (tmp_path / "fits.svg").read_text().count("Contributions to a") == 2


def test_compare_log_likelihoods(run, nhanes_fits):
    columns = {name: fit.pointwise_loglik for name, fit in nhanes_fits.items()}
    sd.datasets.load_nhanes().assign(**columns).to_csv("logliks.csv")
    text = run("compare logliks.csv --loglik negbin zip --weights count --nparams 2 2 --format csv")
    row = pd.read_csv(io.StringIO(text)).iloc[1]
    assert (row["log_ratio"], row["aic"]) == pytest.approx((81.09899237, 8545.616898))


def test_compare_trajectories(run, data_folder):
    wide = pd.read_csv(data_folder / "pbc4.csv")
    pd.wide_to_long(wide, "bili", "id", "month").to_csv("long.csv")
    text = run(
        "compare long.csv 'log(bili) ~ month + I(month**2)' --subject id --time month --starts 10 "
        "--membership 'male + age10 + dpca + hepato + edema' 1 --bootstrap 0 --draws 2"
    )
    assert "1038 rows used, 210 dropped" in text
    assert "Log-likelihood ratio 21.23" in text


def test_sample_size_over_settings(run, tmp_path):
    text = run(
        "sample-size --truth zip --set mean=1,2 zero=0.1,0.5 --rival negbin --n 100 "
        "--replicates 20 --format csv --plot curves.png"
    )
    assert list(pd.read_csv(io.StringIO(text))["needed"]) == pytest.approx(
        [5978, 760, 652, 123], abs=1
    )
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_sample_size_from_a_pilot_or_with_a_feature(run):
    text = run("sample-size stays.csv --weights count 'y ~ 1' --truth zip --rival zinb")
    assert "no sample size tells them apart" in text
    text = run("sample-size --truth binomial --set p=0.8 slope=1 --rival binomial:probit")
    assert "at n = 26," in text


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("compare stays.csv 'y ~ 1' --family zip", "two families or links"),
        ("compare stays.csv 'y ~ 1' 'y ~ count'", "needs --family"),
        ("compare stays.csv 'y ~ 1' 'y ~ 1' --family zip zinb negbin", "one formula or 3, not 2"),
        ("compare stays.csv 'y ~ 1' --loglik y count", "takes the place of the formulas"),
        ("compare stays.csv 'Surv(count, y > 2) ~ y' --family zip zinb", "takes only --link"),
        ("sample-size --truth zip --rival negbin", "with --set, or else a FILE"),
        ("sample-size --truth zip --set mean=2 --rival negbin", "zip needs mean, zero"),
        ("sample-size --truth poisson --set mean=2 --rival zip --plot a.png", "a curve needs"),
    ],
)
def test_mistakes(command, message, run):
    assert message in run(command, 1)
