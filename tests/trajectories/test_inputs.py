"""What is accepted, and how the rest is refused, in Python and on the command line."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from panels import simulated

import symdiv as sd
from symdiv.cli import main

DATA = simulated("zip", missing=0)
ROW = np.arange(len(DATA))


def fit(data=DATA, formula="y ~ t", **options):
    return sd.fit_trajectories(formula, data, **{"subject": "id", "time": "t", **options})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"family": "negbin"}, "choose from normal, poisson, zip"),
        ({"classes": 0}, "classes must be a positive whole number"),
        ({"classes": 2.0}, "classes must be a positive whole number"),
        ({"classes": 21}, "the limit is 20"),
        ({"classes": 4, "data": DATA[:9]}, "3 subjects are too few for 4 classes"),
        ({"classes": 20, "formula": "y ~ C(id)"}, "1619 coefficients; the limit is 1000"),
        ({"starts": 0}, "starts must be"),
        ({"workers": 0}, "workers must be"),
        ({"subject": None}, "subject must name a column"),
        ({"time": "when"}, "when"),
        ({"time": ROW // 2 % 3}, "subject 0 has a second row at time 0, in row 1"),
        ({"time": ROW % 31}, "31 different values.* the limit is 30"),
        ({"time": ROW % 31, "family": "two-part"}, "the limit is 30"),
        ({"time": ROW % 6}, "no subject was seen at both times 0 and 3"),
        ({"time": np.tile(["a", "b", "c"], 80)}, "time must be numeric"),
        ({"membership": "t"}, "t must be the same in all of a subject's rows"),
        ({"membership": "x + I(2 * x)"}, "collinear with the rest in membership"),
        ({"weights": ROW}, "weights must be the same in all of a subject's rows"),
        ({"weights": DATA.id - 1}, "weights are negative or not finite in row 0"),
        ({"weights": 0 * ROW}, "the weights are all zero"),
        ({"formula": "y ~ t | t"}, r"\|"),
        ({"formula": "y ~ 0"}, "no terms"),
        ({"formula": "y ~ t + I(t**2) + I(t**3)"}, r"I\(t \*\* 3\) is constant, or collinear"),
        ({"formula": "I(y / 2) ~ t", "family": "zip"}, "must be a whole number from 0 up"),
        ({"formula": "I(y - 1) ~ t", "family": "two-part"}, "negative in row"),
        ({"formula": "I(0 * y) ~ t", "family": "zip"}, "every outcome is zero"),
        ({"formula": "I(y * t) ~ t"}, "outcomes at time 0 have no variance of their own"),
        ({"formula": "I(y * 1e7**t) ~ C(t)"}, "100,000 times more widely at time 1 than at time 0"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        fit(**options)


def test_the_most_classes():
    result = fit(classes=20, family="poisson", starts=1)
    assert (result.classes, result.nparams, result.converged) == (20, 59, True)


def test_the_most_times():
    rng = np.random.default_rng(0)
    y = rng.normal(size=(100, 30)).cumsum(axis=1)
    who, t = np.divmod(np.arange(y.size), 30)
    result = fit({"id": who, "t": t, "y": y.ravel()}, "y ~ C(t)", classes=1)
    assert_allclose(result.outcome_cov, np.cov(y.T, bias=True), atol=1e-9)


def test_rows_with_gaps_are_counted_and_subjects_keep_their_labels():
    data = DATA.assign(
        id="<b>" + DATA.id.astype(str), x=DATA.x.mask(ROW < 3), y=DATA.y.mask(ROW == 9)
    )
    result = fit(data, membership="x", family="zip")
    assert "79 subjects, 236 rows used, 4 dropped" in result.heading
    assert result.posterior.index[:2].tolist() == ["<b>1", "<b>2"]


def test_predictions_need_what_the_fit_had():
    result, new = fit(offset=DATA.o.to_numpy()), DATA[:3]
    assert_allclose(result.predict(new, offset="o"), result.predict()[:3])
    assert_allclose(result.predict(new, "posterior", offset=new.o), result.posterior[:1])
    with pytest.raises(ValueError, match="give offset= for new rows"):
        result.predict(new)
    with pytest.raises(ValueError, match="no variance for time 2, in row 0"):
        result.predict(new.assign(t=new.t + 2), "posterior", offset=0)
    with pytest.raises(ValueError, match="last axis of 240 rows"):
        result.loglik_of([1, 2])
    with pytest.raises(ValueError, match=r"weights must have shape \(80,\)"):
        result.refit(weights=ROW)
    for outcome in "scale(y)", "I(y - y.mean())":
        with pytest.raises(ValueError, match="depends on the other rows"):
            fit(formula=f"{outcome} ~ t").predict(DATA, "posterior")


@pytest.fixture
def command(tmp_path):
    DATA.assign(w=1 + DATA.id % 2).to_csv(tmp_path / "long.csv", index=False)
    return ["fit", str(tmp_path / "long.csv"), "y ~ t", "--subject", "id"]


def test_the_command_gives_the_functions_numbers(command, capsys):
    options = "--time t --family zip --classes 2 --membership x --offset o --weights w --starts 5"
    assert main([*command, *options.split(), "--seed", "3", "--format", "json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    expected = fit(family="zip", membership="x", offset="o", weights=1 + DATA.id % 2, seed=3)
    assert (printed["starts"], printed["nobs"], printed["flags"]) == (5, 120, [])
    assert_allclose(pd.DataFrame(printed["table"]).se, expected.table.se, rtol=1e-6)


def test_other_models_refuse_a_mixtures_tables(command, capsys):
    for options in ["Surv(t + 1, y > 0) ~ x"], ["y ~ t", "--family", "zip"]:
        assert main([*command[:2], *options, "--show", "optima"]) == 1
        assert "mixtures" in capsys.readouterr().err


def test_the_commands_other_tables(command, capsys, tmp_path):
    def shown(*options):
        assert main([*command, "--time", "t", "--format", "csv", "--show", *options]) == 0
        return pd.read_csv(io.StringIO(capsys.readouterr().out))

    expected, subjects = fit(), shown("subjects")
    assert subjects.columns.tolist() == ["subject", "class", "class 1", "class 2"]
    assert_allclose(subjects, np.c_[:80, expected.assignments, expected.posterior], atol=1e-12)
    assert_allclose(shown("trajectories"), expected.trajectories())
    assert_allclose(shown("optima", "--plot", str(tmp_path / "curves.svg")), expected.optima)
    assert "<svg" in (tmp_path / "curves.svg").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "needs --subject and --time"),
        ("--time t --link ph", "--link is not for a mixture"),
        ("--time t --show baseline", "choose from coefficients, subjects"),
    ],
)
def test_the_commands_refusals(command, capsys, options, message):
    assert main([*command, *options.split()]) == 1
    assert message in capsys.readouterr().err
