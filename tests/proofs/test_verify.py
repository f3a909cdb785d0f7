import argparse
import json

import pytest

from symdiv import proofs
from symdiv.cli import verify


def run(capsys, *argv):
    parser = argparse.ArgumentParser()
    verify.configure(parser)
    return verify.run(parser.parse_args(argv)), *capsys.readouterr()


def test_table_has_a_row_for_every_claim(capsys, monkeypatch, findings):
    monkeypatch.setattr(proofs.Claim, "run", lambda claim: findings[claim.name])
    status, out, err = run(capsys)
    _, *rows, _, totals, last = out.splitlines()
    assert (status, err, last) == (0, "", "No surprises.")
    assert [row.split()[0] for row in rows] == list(findings)
    assert sum(int(total.split()[0]) for total in totals.split(", ")) == len(findings)


def test_table_says_what_was_established(capsys):
    _, out, _ = run(capsys, "number-of-pairs", "nhanes-fits")
    rows = [" ".join(row.split()) for row in out.splitlines()]
    assert rows[1].startswith("number-of-pairs/printed-pairs refuted")
    assert rows[1].endswith("465 against 365")
    assert rows[2].startswith("number-of-pairs proved symbolically The 31 models")
    assert rows[3].startswith("nhanes-fits checked numerically only")


def test_json_has_the_witness_and_its_error(capsys):
    status, out, _ = run(capsys, "covariance-term", "--format", "json")
    printed, corrected = json.loads(out, parse_constant=pytest.fail)
    assert status == 0
    assert (printed["printed"], printed["outcome"]) == (True, "refuted")
    assert (corrected["printed"], corrected["outcome"]) == (False, "proved")
    witness = printed["steps"][-1]
    assert witness["evidence"].startswith("0.1931472 against -0.1931472")  # ±(log 2 - 1/2)
    assert witness["error"] < 1e-15


@pytest.mark.parametrize(
    ("name", "pairs"), [("number-of-pairs", 466), ("number-of-pairs/printed-pairs", 465)]
)
def test_a_surprise_either_way_fails(capsys, monkeypatch, findings, name, pairs):
    monkeypatch.setattr(proofs, "claims", lambda: [findings[name].claim.asserting(pairs=pairs)])
    status, out, _ = run(capsys)
    assert status == 1
    assert f"SURPRISE: {name} is" in out
    status, out, _ = run(capsys, "--format", "json")
    assert status == 1
    assert json.loads(out)[0]["surprise"] is True


def test_an_unknown_name_is_an_error(capsys):
    status, out, err = run(capsys, "corollary-1", "corollary-3")
    assert (status, out) == (2, "")
    assert "'corollary-3'" in err
