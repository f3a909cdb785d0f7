"""Every example in the manual and in the docstrings runs, and shows what it says."""

import ast
import doctest
import importlib
import re
import shlex
from pathlib import Path

import pytest

import symdiv as sd
from symdiv.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SOURCES = sorted(p for p in (ROOT / "symdiv").rglob("*.py") if ">>>" in p.read_text("utf-8"))
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def run_examples(text, names, path):
    examples = doctest.DocTestParser().get_doctest(text, names, path.name, str(path), 0)
    assert doctest.DocTestRunner(optionflags=FLAGS).run(examples).failed == 0


def pages_with(language):
    found = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", found, ids=lambda page: page.name)


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    """Let examples write files, and read data by its path in a clone."""
    for folder in (Path("symdiv/datasets"), Path("tests/data")):
        (tmp_path / folder.parent).mkdir()
        (tmp_path / folder).symlink_to(ROOT / folder)
    monkeypatch.chdir(tmp_path)


@pages_with("pycon")
def test_python_examples(page):
    # An empty line in the output would end it; white space is ignored anyway.
    run_examples(re.sub(r"\n\n", "\n", "".join(blocks(page, "pycon"))), {}, page)


@pages_with("console")
def test_commands(page, capsys):
    """Each command succeeds, and prints what the page shows under it, if that is anything."""
    text = "".join(blocks(page, "console")).replace("\\\n", "")
    for example in re.split(r"^\$ ", text, flags=re.M)[1:]:
        command, _, shown = example.partition("\n")
        program, *arguments = shlex.split(command, comments=True)
        assert (program, main(arguments)) == ("symdiv", 0), command
        printed = capsys.readouterr().out
        assert printed or "--output" in arguments, command
        if shown.strip():
            assert doctest.OutputChecker().check_output(shown, printed, FLAGS), printed


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.name)
def test_docstrings(source):
    parts = source.relative_to(ROOT).with_suffix("").parts
    module = importlib.import_module(".".join(parts).removesuffix(".__init__"))
    # doctest's own search passes over public names, whose __module__ is the package.
    for node in ast.walk(ast.parse(source.read_text("utf-8"))):
        if isinstance(node, (ast.Module, ast.ClassDef, ast.FunctionDef)):
            run_examples(ast.get_docstring(node) or "", vars(module) | {"sd": sd}, source)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            assert anchor in anchors(target.read_text("utf-8")), f"{path}#{anchor}"


def anchors(text):
    headings = re.findall(r"^#+ (.*)", text, re.M)
    slugs = {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}
    return slugs | set(re.findall(r'<a id="([^"]*)"', text))
