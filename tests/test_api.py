"""The API reference is what the docstrings say today."""

import difflib
import inspect
import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

api = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "tools/api.py")))
FUNCTIONS = {
    f"{module}.{name}": thing
    for module, things in api.public_names().items()
    for name, thing in things.items()
    if inspect.isfunction(thing)
}


def test_the_page_is_current():
    stored, page = api.PAGE.read_text("utf-8").splitlines(), api.page().splitlines()
    diff = list(difflib.unified_diff(stored, page, lineterm=""))
    assert not diff, "\n".join(["docs/api.md is stale: run `make generate`", *diff[:80]])


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_docstring_describes_only_parameters_that_exist(name):
    signature = inspect.signature(FUNCTIONS[name]).parameters
    section = api.sections(inspect.getdoc(FUNCTIONS[name])).get("Parameters", "")
    heads = re.findall(r"^(\S[^:\n]*)", section, re.M)
    described = {word for head in heads for word in re.findall(r"\w+", head)}
    assert described <= set(signature) or any(p.kind is p.VAR_KEYWORD for p in signature.values())


def test_a_docstring_becomes_markdown():
    docstring = """Sum x*y of `a*b`.

    Parameters
    ----------
    x, y : array_like
        The first
        two.
    seed

    Examples
    --------
    >>> 2 * 3
    6
    """
    assert api.markdown(inspect.cleandoc(docstring)).split("\n\n") == [
        r"Sum x\*y of `a*b`.",
        "**Parameters**",
        "- `x, y` (array_like): The first two.\n- `seed`",
        "**Examples**",
        "```python\n>>> 2 * 3\n6\n```",
    ]
