"""Results are written exactly, as text, and whole or not at all."""

import argparse
import json
import os
import stat

import numpy as np
import pandas as pd
import pytest

from symdiv.cli import main, writing
from symdiv.cli.writing import as_csv, as_json
from symdiv.files import whole_file

FORMULA = "Surv(time, status == 2) ~ age"


def test_json_holds_nested_facts_at_full_precision():
    table = pd.DataFrame({"n": pd.array([1, None], "Int64"), "x": [0.1 + 0.2, -np.inf]})
    facts = {"ends": np.array([np.nan, np.inf]), "at": {"a": np.float32(0.5)}, "ok": np.True_}
    assert json.loads(as_json(facts | {"table": table}), parse_constant=pytest.fail) == {
        "ends": [None, "inf"],
        "at": {"a": 0.5},
        "ok": True,
        "table": [{"n": 1, "x": 0.1 + 0.2}, {"n": None, "x": "-inf"}],
    }


def test_csv_guards_headers_and_text_but_not_numbers():
    table = pd.DataFrame({"=h": ["@a", None, " +b"], "x": [-1 / 3, 0, 1], "t": [("-a", "b")] * 3})
    assert as_csv(table).splitlines() == [
        "'=h,x,t",
        "'@a,-0.3333333333333333,'-a + b",
        ",0.0,'-a + b",
        "' +b,1.0,'-a + b",
    ]


@pytest.mark.parametrize("rows", [0, 1, 6, 7])
def test_pieces_join_up(rows, monkeypatch, capsys):
    monkeypatch.setattr(writing, "_PIECE_CELLS", 6)
    table = pd.DataFrame({"n": range(rows), "text": "a"})
    writing.write_result(argparse.Namespace(format="json", output=None), "", {"k": [1]}, table)
    assert json.loads(capsys.readouterr().out) == {"k": [1], "table": table.to_dict("records")}
    writing.write_result(argparse.Namespace(format="csv", output=None), "", {}, table)
    assert capsys.readouterr().out == "n,text\n" + "".join(f"{n},a\n" for n in range(rows))


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "out.csv").write_text("old")

    def interrupted():
        with whole_file(path) as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_links_permissions_and_pipes_survive(tmp_path):
    (path := tmp_path / "out.csv").touch(0o600)
    (link := tmp_path / "link.csv").symlink_to(path)
    with whole_file(link) as draft:
        draft.write_text("new")
    assert (link.is_symlink(), path.read_text()) == (True, "new")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    os.mkfifo(pipe := tmp_path / "pipe")
    with whole_file(pipe) as draft:
        assert draft == pipe


def test_output_takes_its_format_from_its_name(tmp_path, capsys):
    assert main(["derive", "u**a", "-p", "a=(0,oo)", "--output", str(tmp_path / "a.json")]) == 0
    assert not capsys.readouterr().out
    assert json.loads((tmp_path / "a.json").read_text())["kl"]["closed"]


def test_a_bad_destination_is_refused_before_any_work(tmp_path, capsys):
    (path := tmp_path / "data.csv").write_text("precious")
    assert main(["fit", str(path), FORMULA, "--output", f"{tmp_path}/./data.csv"]) == 1
    assert "is the data" in capsys.readouterr().err
    assert path.read_text() == "precious"
    image = str(tmp_path / "a.png")
    assert main(["fit", str(path), FORMULA, "--output", image, "--plot", image]) == 1
    assert "the same file" in capsys.readouterr().err
    with pytest.raises(SystemExit, match="2"):
        main(["fit", str(path), FORMULA, "--output", str(tmp_path / "no" / "a.csv")])
    assert "there is no folder" in capsys.readouterr().err


def test_cells_and_names_are_never_evaluated(tmp_path, pbc, capsys):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    data = pbc[["time", "status"]].assign(arm=np.where(pbc["id"] % 2, code, "{0}"))
    for name in (code, f"offset({code})", "<b>{x}</b>"):
        data[name] = np.random.default_rng(len(name)).normal(size=len(data))
    data.to_csv(tmp_path / "a.csv", index=False)
    assert main(["fit", str(tmp_path / "a.csv"), "Surv(time, status == 2) ~ ."]) == 0
    output = capsys.readouterr().out
    assert all(name in output for name in data.columns[2:])
    data.rename(columns={code: f"time`+{code}+`time"}).to_csv(tmp_path / "a.csv", index=False)
    assert main(["fit", str(tmp_path / "a.csv"), "Surv(time, status == 2) ~ ."]) == 1
    assert "cannot hold a backtick" in capsys.readouterr().err
    assert not (tmp_path / "ran").exists()
