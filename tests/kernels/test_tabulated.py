"""The ufuncs that take quadrature and keep tables: their layouts, poles and limits."""

import pickle
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from oracles import ENTRIES, kernel, stated

import symdiv as sd
from symdiv.kernels import ACTIVE, Variant, available_variants

STUDENT = ACTIVE.shaped_links["student-t"].renyi
seeds = st.integers(0, 2**32 - 1)


def untabulated(ufunc, *values, order):
    """Among many different orders, each value gets a quadrature of its own."""
    return ufunc(*values, np.r_[order, -np.arange(40)])[0]


@settings(max_examples=25)
@given(seeds)
def test_tables_agree_with_quadrature_of_each_value(seed):
    rng = np.random.default_rng(seed)
    df, order = np.exp(rng.normal(0, [3, 2]))
    theta = np.exp(rng.normal(0, 5, 6)) * rng.choice([-1, 1], 6)
    expected = [untabulated(STUDENT, value, df, order=order) for value in theta]
    assert_allclose(STUDENT(theta, df, order), expected, rtol=2e-13)


def test_orders_on_the_inner_axis_share_tables():
    theta, orders = np.linspace(1, 3.9, 20_000), [0.3, 1]
    frank = sd.copula("frank")
    by_row = frank.renyi(theta, np.c_[orders])
    assert_array_equal(frank.renyi(np.c_[theta], orders), by_row.T)
    assert_allclose(frank.renyi(theta[::5000], 0.3), by_row[0, ::5000], rtol=1e-13)


def test_a_value_does_not_depend_on_what_was_asked_before():
    theta = np.random.default_rng(0).lognormal(0, 3, 300)
    first, second = (Variant(ACTIVE.name).links["cauchy"].renyi for _ in range(2))
    assert_array_equal(first(theta, 0.3), [second(value, 0.3) for value in theta[::-1]][::-1])


@settings(max_examples=10)
@given(st.sampled_from([0, 1, 7, 600]), st.sampled_from([2, -1, -3]), st.integers(-3, 3), seeds)
def test_strides_types_and_overlap(size, step, shift, seed):
    buffer = np.random.default_rng(seed).integers(-9, 9, size + 8).astype(float)
    theta = buffer[4:-4]
    expected = STUDENT(theta, 3, 0.3)
    assert_array_equal(STUDENT(theta[::step], 3, 0.3), expected[::step])
    assert_array_equal(STUDENT(theta, np.full(size, 3.0), np.full(size, 0.3)), expected)
    for dtype in np.int8, np.float32:
        assert_array_equal(STUDENT(theta.astype(dtype), 3, 0.3), expected)
    assert_array_equal(STUDENT(theta, 3, 0.3, out=buffer[4 + shift : shift - 4]), expected)


def test_threads_share_the_tables():
    theta = np.random.default_rng(0).normal(0, 30, (4, 2000))
    ufunc = Variant(ACTIVE.name).links["hypsecant"].renyi
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda row: ufunc(row, 0.7), theta))
    assert_array_equal(found, sd.link("hypsecant").renyi(theta, 0.7))


@pytest.mark.parametrize("name", available_variants())
def test_the_variants_agree(name):
    variant = Variant(name)
    for group in "links", "shaped_links", "copulas":
        for key, kernels in getattr(variant, group).items():
            values = [1.5 if key == "gumbel" else 0.5, 3][: kernels.kl.nin]
            expected = untabulated(getattr(ACTIVE, group)[key].renyi, *values, order=0.7)
            assert untabulated(kernels.renyi, *values, order=0.7) == pytest.approx(expected, 1e-13)


@pytest.mark.parametrize("order", [1e-30, 0.1, 1, 1e30])
def test_results_that_underflow_do_so_smoothly(order):
    theta = np.geomspace(1e-200, 1e-140, 100)
    expected = (theta * np.sqrt(order) / 6) ** 2 / 2  # Frank's Fisher information is 1/36
    assert_allclose(sd.copula("frank").renyi(theta, order), expected, rtol=1e-12, atol=1e-315)


def test_mass_halfway_between_distant_bends_is_found():
    hypsecant, frank = ENTRIES["hypsecant"], ENTRIES["frank_copula"]
    for case in (hypsecant, [7000], 0.496), (frank, [6e8], 1, True):
        assert kernel(*case) == pytest.approx(float(stated(*case)), rel=1e-14)


def test_labelled_arrays_and_pickles():
    student = sd.link("student-t", df=3)
    found = student.kl(pd.Series([0, 1], ["a", "b"]))
    pd.testing.assert_series_equal(found, pd.Series([0, 0.313931569193227], ["a", "b"]), rtol=1e-14)
    for thing in student, sd.link("yang-prentice"), sd.copula("t", df=2.5), STUDENT:
        assert pickle.loads(pickle.dumps(thing)) is thing


def test_parameters_beyond_the_limit_on_work_are_refused():
    with pytest.raises(ArithmeticError, match=r"hypsecant .* too extreme for its 1024 panels"):
        sd.link("hypsecant").renyi(1e280, 1e60)


def test_a_signal_stops_a_long_call():
    def interrupt(*_):
        raise KeyboardInterrupt

    orders = np.linspace(0.1, 0.9, 10**6)  # hours of work
    previous = signal.signal(signal.SIGVTALRM, interrupt)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
        with pytest.raises(KeyboardInterrupt):
            sd.copula("clayton").renyi(2, orders)
    finally:
        signal.signal(signal.SIGVTALRM, previous)
