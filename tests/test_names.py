"""The package's lazy names are those of its subpackages, and of its stub."""

import re
from importlib import import_module
from pathlib import Path

import symdiv as sd


def test_each_name_of_the_stub_can_be_imported():
    stub = Path(sd.__file__).with_suffix(".pyi").read_text("utf-8")
    homes = map(import_module, re.findall(r"from (\S+) import \*", stub))
    expected = {name: getattr(home, name) for home in homes for name in home.__all__}
    found = {
        name: getattr(sd, name) for name in set(sd.__all__) - {"datasets", "kernels", "symbolic"}
    }
    assert found == expected
