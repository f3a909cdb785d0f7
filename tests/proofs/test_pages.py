import difflib
from pathlib import Path

import pytest

from symdiv import proofs
from symdiv.proofs import __main__ as command

DOCS = Path(__file__).parents[2] / "docs"


def test_pages_are_up_to_date(tmp_path, monkeypatch, findings):
    monkeypatch.setattr(proofs.Claim, "run", lambda claim: findings[claim.name])
    assert command.main([str(tmp_path)]) == 0
    for name in "results.md", "errata.md":
        old, new = ((d / name).read_text("utf-8").splitlines(True) for d in (DOCS, tmp_path))
        diff = "".join(difflib.unified_diff(old, new, f"docs/{name}", "regenerated"))
        assert not diff, f"Run `python -m symdiv.proofs docs`.\n{diff}"


def test_a_surprise_writes_no_page(tmp_path, monkeypatch, capsys, findings):
    wrong = findings["number-of-pairs"].claim.asserting(pairs=1)
    monkeypatch.setattr(command, "claims", lambda: [wrong])
    assert command.main([str(tmp_path)]) == 1
    assert "SURPRISE" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_a_missing_folder_is_an_error(tmp_path, capsys):
    with pytest.raises(SystemExit):
        command.main([str(tmp_path / "nowhere")])
    assert "not a folder" in capsys.readouterr().err
