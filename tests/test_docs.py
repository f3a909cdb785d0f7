"""Every example in the manual and in the docstrings runs, and shows what it says."""

import doctest
import importlib
import re
import shlex
from pathlib import Path

import pytest

from symdiv.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SOURCES = sorted(p for p in (ROOT / "symdiv").rglob("*.py") if ">>>" in p.read_text("utf-8"))
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "pycon")], ids=lambda p: p.name)
def test_python_examples(page):
    # An empty line in the output would end it; white space is ignored anyway.
    text = re.sub(r"\n\n", "\n", "".join(blocks(page, "pycon")))
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    assert doctest.DocTestRunner(optionflags=FLAGS).run(examples).failed == 0


@pytest.mark.parametrize(
    "command",
    [line for page in PAGES for block in blocks(page, "console") for line in block.splitlines()],
)
def test_commands(command, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    assert main(shlex.split(command.removeprefix("$ symdiv "))) == 0
    assert capsys.readouterr().out


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.name)
def test_docstrings(source):
    module = importlib.import_module(".".join(source.relative_to(ROOT).with_suffix("").parts))
    failed, attempted = doctest.testmod(module, optionflags=FLAGS)
    assert (failed, attempted > 0) == (0, True)
