"""The promised accuracy, on every variant that this processor runs."""

import math
import sys

import mpmath
import numpy as np
import pytest
import textbook

from symdiv.kernels import Variant, available_variants
from symdiv.symbolic.stabilise.cover import BREAKS

VARIANTS = [Variant(name) for name in available_variants()]
LINKS = pytest.mark.parametrize("name", textbook.FORMS)
DIRECTIONS = pytest.mark.parametrize("reverse", [False, True])

ORDERS = [
    *(1e-100, 1e-12, 0.01, 0.25, 0.3, 0.5, 0.7, 0.75, 0.9, 1.3, 2, 2.5, 7, 1e3, 1e9, 1e100),
    *(centre + side * gap for centre in (0.5, 1) for side in (-1, 1) for gap in (2.3e-16, 1e-7)),
]


def evaluate(variant, name, reverse, *args):
    function = ("kl", "renyi")[len(args) - 1] + "_reverse" * reverse
    return getattr(variant.links[name], function)(*args)


def around(points):
    points = np.array(points, dtype=float)
    return np.concatenate([np.nextafter(points, 0), points, np.nextafter(points, np.inf)])


@pytest.mark.parametrize("name", [*textbook.FORMS, *textbook.KL_ALONE])
@DIRECTIONS
def test_kl_is_within_four_ulp(name, reverse):
    rng = np.random.default_rng(1)
    sizes = np.concatenate(
        [
            10 ** rng.uniform(-150, 300, 200),
            10 ** rng.uniform(-3, 3, 500),
            rng.uniform(0, 8, 1200),
            around([*BREAKS[1:-1], 1e-150, 709.78, 709.79, 745.2, 1.89e154, 1.9e154, 1e300]),
        ]
    )
    theta = np.concatenate([sizes, -sizes])
    exact = [textbook.divergence(name, value, 1, reverse) for value in theta]
    for variant in VARIANTS:
        results = evaluate(variant, name, reverse, theta)
        for value, got, expected in zip(theta, results, exact, strict=True):
            if expected > sys.float_info.max:
                assert got == np.inf, (variant.name, value)
            else:
                assert abs(got - expected) <= 4 * math.ulp(expected), (variant.name, value)


@LINKS
@DIRECTIONS
def test_renyi_is_within_its_tolerance(name, reverse):
    rng = np.random.default_rng(2)
    for order in [*ORDERS, *rng.uniform(0, 3, 8)]:
        scaled = np.concatenate([10 ** rng.uniform(-2, 3, 24), BREAKS[1:-2], [1e-9]])
        sizes = np.concatenate([scaled / max(order, 1), 10 ** rng.uniform(-100, 300, 4)])
        theta = np.concatenate([sizes, -sizes])
        results = np.array([evaluate(v, name, reverse, theta, order) for v in VARIANTS])
        for value, got in zip(theta, results.T, strict=True):
            expected = textbook.divergence(name, value, order, reverse)
            if expected > sys.float_info.max:
                assert (got == np.inf).all(), (value, order)
            elif not (error := abs(got / float(expected) - 1).max()) <= 1e-14:
                allowed = 1e-14 * textbook.condition(name, value, order, reverse)
                assert error <= allowed, (value, order)


@pytest.mark.parametrize(
    ("name", "reverse", "sign"),
    [("ph", False, -1), ("ph", True, 1), ("reversed-ph", False, 1), ("reversed-ph", True, -1)],
)
def test_infinite_from_exactly_the_first_double_past_the_pole(name, reverse, sign):
    rng = np.random.default_rng(3)
    for order in [2, 1 + 2**-52, 1e100, *(1 + 10 ** rng.uniform(-15, 20, 100))]:
        with mpmath.workdps(150):
            edge = -mpmath.log(1 - 1 / mpmath.mpf(order))
        theta = sign * around([float(edge)])
        exact = [float(textbook.divergence(name, value, order, reverse)) for value in theta]
        assert math.isfinite(exact[0])
        assert exact[-1] == np.inf
        for variant in VARIANTS:
            np.testing.assert_allclose(evaluate(variant, name, reverse, theta, order), exact, 1e-9)


@LINKS
@DIRECTIONS
@pytest.mark.parametrize("variant", VARIANTS, ids=available_variants())
def test_special_values_raise_no_flags(variant, name, reverse):
    theta = [0.0, -0.0, 5e-324, np.nan, np.inf, -np.inf, sys.float_info.max, -sys.float_info.max]
    for order in [1, *ORDERS]:
        with np.errstate(all="raise"):
            result = evaluate(variant, name, reverse, theta, order)
        np.testing.assert_array_equal(result[:6], [0, 0, 0, np.nan, np.inf, np.inf])
        assert not np.signbit(result[:3]).any()
        assert (result[6:] > 1e200).all()


@LINKS
def test_renyi_variants_with_fused_multiply_add_agree_exactly(name):
    if len(VARIANTS) < 3:
        pytest.skip("this processor runs fewer than two such variants")
    theta = np.random.default_rng(4).normal(0, 5, 10_000)
    for order in (0.1, 0.5, 1.5):
        first, second = (evaluate(variant, name, False, theta, order) for variant in VARIANTS[1:])
        np.testing.assert_array_equal(first, second)
