"""The vector functions are as accurate as the error analysis assumes."""

import ctypes

import mpmath
import numpy as np
import pytest

from symdiv.kernels import available_variants, ufunc_at
from symdiv.symbolic.codegen.functions import print_exports, print_map
from symdiv.symbolic.codegen.statements import Definitions
from symdiv.symbolic.compiling.build import address, build_library, find_compiler
from symdiv.symbolic.stabilise.program import THETA, node
from symdiv.symbolic.stabilise.rounding import FUNCTIONS, UNIT

rng = np.random.default_rng(0)
SIGNED = np.r_[rng.uniform(-2, 2, 3000), rng.uniform(-700, 709.78, 500), 1e-300, 709.78]
POSITIVE = np.r_[rng.uniform(0, 3, 3000), 10 ** rng.uniform(-300, 308, 500)]
CASES = {
    "exp": (mpmath.exp, SIGNED),
    "expm1": (mpmath.expm1, SIGNED),
    "log": (mpmath.log, np.r_[POSITIVE, 5e-324, 1e-310, 1.79e308]),
    "log1p": (mpmath.log1p, np.r_[POSITIVE, rng.uniform(-1, 0, 2000), -1 + 1e-16]),
    "erfcx": (lambda x: mpmath.erfc(x) * mpmath.exp(x * x), POSITIVE[POSITIVE < 1e6]),
}


@pytest.fixture(scope="module", params=available_variants())
def primitives(request, tmp_path_factory):
    definitions, folder = Definitions(), tmp_path_factory.mktemp("primitives")
    names = {name: print_map(definitions, f"try_{name}", node(name, THETA), 1) for name in CASES}
    build_library(print_exports(definitions, names), find_compiler(), request.param, folder)
    library = ctypes.CDLL(str(folder / "link.so"))
    return {name: ufunc_at(address(library, name), 1, False, name) for name in CASES}


@pytest.mark.parametrize("name", CASES)
def test_relative_error(name, primitives):
    exact, points = CASES[name]
    units = FUNCTIONS[name][1] if name in FUNCTIONS else 8
    with mpmath.workdps(40):
        pairs = zip(points.tolist(), primitives[name](points).tolist(), strict=True)
        assert max(abs(got / exact(mpmath.mpf(x)) - 1) for x, got in pairs) <= units * UNIT


@pytest.mark.parametrize("name", ["exp", "expm1", "log", "log1p"])
def test_edges_match_numpy(name, primitives):
    points = np.array([np.nan, np.inf, -np.inf, 0, -1, -2, 710, -745, -746, 1e308, -1e308])
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(primitives[name](points), getattr(np, name)(points), rtol=4e-16)
