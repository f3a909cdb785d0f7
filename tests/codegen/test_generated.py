"""The checked-in code is current."""

import difflib
from pathlib import Path

import pytest

from symdiv.symbolic.codegen.targets import TARGETS, generate


@pytest.mark.parametrize("target", TARGETS)
def test_generated_files_are_current(target):
    for path, text in generate(target).items():
        stored = (Path(__file__).parents[2] / "symdiv" / path).read_text(encoding="utf-8")
        diff = list(difflib.unified_diff(stored.splitlines(), text.splitlines(), lineterm=""))
        if diff:
            pytest.fail("\n".join([f"{path} is stale: run `make generate`", *diff[:80]]))
