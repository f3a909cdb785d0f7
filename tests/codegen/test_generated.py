"""The checked-in code is current, and agrees with quadrature of each catalog definition."""

import difflib
from pathlib import Path

import pytest

import symdiv as sd
from symdiv.symbolic.catalog import LINKS
from symdiv.symbolic.codegen.targets import TARGETS, generate


@pytest.mark.parametrize("target", TARGETS)
def test_generated_files_are_current(target):
    for path, text in generate(target).items():
        stored = (Path(__file__).parents[2] / "symdiv" / path).read_text(encoding="utf-8")
        diff = list(difflib.unified_diff(stored.splitlines(), text.splitlines(), lineterm=""))
        if diff:
            pytest.fail("\n".join([f"{path} is stale: run `make generate`", *diff[:80]]))


@pytest.mark.parametrize(
    "entry", [e for e in LINKS if not e.integrals], ids=lambda entry: entry.name
)
@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(
    ("theta", "order"), [(1e-8, 1), (-0.7, 1), (12, 1), (0.7, 0.3), (-3, 0.5), (2, 1.3), (-0.2, 3)]
)
def test_kernels_match_quadrature_of_the_definition(entry, reverse, theta, order):
    (parameter,) = entry.definition.parameters
    expected = entry.definition.quadrature({parameter: theta}, order, reverse, dps=20).value
    got = sd.link(entry.name).renyi(theta, order, reverse=reverse)
    assert got == pytest.approx(float(expected), rel=1e-15 if order == 1 else 2e-14, abs=0)
