import argparse
import json

import pytest
import sympy as sp

from symdiv.cli import derive
from symdiv.symbolic.parsing import parse_domain, parse_formula

a, u = sp.symbols("a u", real=True)


def run(*arguments):
    parser = argparse.ArgumentParser()
    derive.configure(parser)
    return derive.run(parser.parse_args(arguments))


def test_table(capsys):
    assert run("a*u/(1-(1-a)*u)", "-p", "a=(0,oo)", "--latex") == 0
    output = capsys.readouterr().out
    assert "symmetry for all orders: proved" in output
    assert r"\log{\left(a \right)}" in output


def test_json(capsys):
    assert run("u^a", "-p", "a=(0,oo)", "--order", "1/3", "--solve", "a", "--format", "json") == 0
    report = json.loads(capsys.readouterr().out)
    assert parse_formula(report["kl_reverse"]["expression"]) == a - 1 - sp.log(a)
    assert report["symmetry"]["status"] == "refuted"
    assert report["symmetry"]["witness"]["order"] == "1/3"
    assert [(s["value"], s["proved"]) for s in report["solutions"]] == [("1", True)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["u^a"], "a is neither"),
        (["exp(-x^2)"], "integrates to"),
        (["u*v"], "integral over v"),
        (["u^a", "-p", "a>0"], "write it as"),
        (["u^a", "-p", "a=(1,0)"], "smaller first"),
        (["u^2", "--order", "-1"], "order must be"),
        (["u^2", "--time-limit", "0"], "positive number of seconds"),
        (["((9^999)^999)^999", "--time-limit", "0.2"], "raise --time-limit"),
    ],
)
def test_errors(arguments, message):
    with pytest.raises(ValueError, match=message):
        run(*arguments)


def test_formulas():
    assert parse_formula("2*u^a + 0.1") == 2 * u**a + sp.Rational(1, 10)
    expected = sp.Piecewise((u, (u > 0) & (u < a)), (abs(a), True))
    assert parse_formula("u if 0 < u < a else abs(a)") == expected
    assert parse_formula("Piecewise((u, (u > 0) & (u < a)), (Abs(a), True))") == expected
    assert parse_domain("a=[-1/2, pi)") == (a, sp.Interval.Ropen(-sp.S.Half, sp.pi))


@pytest.mark.parametrize(
    "text",
    [
        "print(1)",
        "u.name",
        "exp('u')",
        "[u][0]",
        "lambda: 1",
        "u +",
        "u < 1",
        "exp",
        "9^9^9",
        "u % 2",
    ],
)
def test_only_mathematics_is_read(text):
    with pytest.raises(ValueError, match=r"unknown function|not |cannot|too large"):
        parse_formula(text)
