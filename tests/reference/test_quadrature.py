import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mpmath import mp, mpf

from symdiv.reference import copula_divergence, divergence, integral

LINE = [-mp.inf, mp.inf]


@pytest.fixture(autouse=True)
def _digits():
    with mp.workdps(50):
        yield


def uniform(_u):
    return 1


def power(a):
    return lambda u: a * u ** (mpf(a) - 1)


def assert_accurate(estimate, expected, digits):
    assert abs(estimate.value - expected) <= estimate.error <= abs(expected) * mpf(10) ** -digits


@pytest.mark.parametrize(("shift", "order"), [(0.7, 1), (1e-8, 1), (1e-100, 0.3), (50, 0.3)])
def test_normal_shift(shift, order):
    found = divergence(lambda x: mp.npdf(x + shift), mp.npdf, [*LINE, 0, -shift], order, dps=20)
    assert_accurate(found, mpf(order) * mpf(shift) ** 2 / 2, 19)


def test_a_peak_far_from_every_break_point_is_found():
    found = divergence(lambda x: mp.npdf(x + 20), mp.npdf, [*LINE, 0, -20], order=4, dps=15)
    assert_accurate(found, 800, 14)


def test_heavy_tails():
    def cauchy(x):
        return 1 / (mp.pi * (1 + x * x))

    assert_accurate(divergence(lambda x: cauchy(x + 2), cauchy, LINE), mp.log(2), 29)


def test_a_tail_that_cancels_to_zero_is_not_taken_for_a_hole():
    def logistic(x):
        cdf = 1 / (1 + mp.exp(-x))
        return cdf * (1 - cdf)

    found = divergence(logistic, lambda x: logistic(x + 3), LINE, dps=20)
    assert_accurate(found, 3 * mp.coth(1.5) - 2, 19)


@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(st.floats(0.05, 20).filter(lambda a: a != 1), st.floats(0.05, 0.95))
def test_power_densities(a, order):
    with mp.workdps(80):
        q = mpf(order)
        expected = mp.log(a**q / (1 + q * (mpf(a) - 1))) / (q - 1)
        assert_accurate(divergence(power(a), uniform, [0, 1], order, dps=15), expected, 14)


@pytest.mark.parametrize("order", [2, 2.001, 5])
def test_divergent_integrals_are_infinite(order):
    assert divergence(power(0.5), uniform, [0, 1], order, dps=10).value == mp.inf


def test_an_integral_that_only_just_converges_is_finite():
    q = 2 - mpf(2) ** -20
    expected = mp.log(2**-q / (1 - q / 2)) / (q - 1)
    assert_accurate(divergence(power(0.5), uniform, [0, 1], q, dps=12), expected, 11)


def test_unequal_supports():
    def half(u):
        return 2 if u < 0.5 else 0

    assert_accurate(divergence(half, uniform, [0, 0.5, 1]), mp.log(2), 29)
    assert divergence(uniform, half, [0, 0.5, 1]).value == mp.inf
    assert_accurate(divergence(uniform, half, [0, 0.5, 1], 0.25), mp.log(2) / 3, 29)


def test_equal_densities_give_exactly_zero():
    assert divergence(mp.npdf, mp.npdf, LINE, dps=10).value == 0


def test_missing_mass_and_unlisted_kinks_show_in_the_error():
    assert divergence(lambda u: u, uniform, [0, 1], dps=10).error > 0.01
    kinked = integral(lambda u: abs(u - 0.25), [0, 1])
    assert 1e-20 < abs(kinked.value - 0.3125) <= kinked.error


def test_copula():
    # A cosine copula has the divergences of one section.
    found = copula_divergence(lambda u, v: 1 + 0.6 * mp.cospi(2 * (u - v)), reverse=True, dps=5)
    assert_accurate(found, -mp.log((1 + mp.sqrt(1 - mpf(0.6) ** 2)) / 2), 4)


def test_threads_keep_their_own_precision():
    def run(dps):
        return divergence(power(3), uniform, [0, 1], dps=dps)

    with ThreadPoolExecutor(2) as pool:
        for dps, found in zip([5, 30] * 2, pool.map(run, [5, 30] * 2), strict=True):
            assert_accurate(found, mp.log(3) - mpf(2) / 3, dps - 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((uniform, uniform, [0, 1], 0), "order must be"),
        ((uniform, uniform, [1, 1]), "two distinct end points"),
        ((lambda u: 4 * u - 1, uniform, [0, 1]), "took the value -"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        divergence(*arguments)


def test_the_oracle_does_not_load_sympy():
    code = "import sys, symdiv.reference; sys.exit('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
