"""The links' kernels behave as divergences, and as NumPy's own ufuncs do."""

import os
import pickle
import subprocess
import sys

import dask.array
import numpy as np
import pandas as pd
import pytest
import xarray
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import symdiv as sd
from symdiv.kernels import ACTIVE, Variant, available_variants, set_threads

VARIANTS = [Variant(name) for name in available_variants()]
PO = sd.link("po")
links = st.sampled_from([link for variant in VARIANTS for link in variant.links.values()])
orders = st.sampled_from([0.1, 0.5, 0.6, 1.0, 1.5, 4.0])


@pytest.fixture
def three_threads():
    previous = set_threads(3)
    yield
    set_threads(previous)


def large_array():
    return np.random.default_rng(0).normal(0, 3, 500_003)


def in_small_calls(theta):
    return np.concatenate([PO.kl(part) for part in np.array_split(theta, 100)])


@given(links, st.lists(st.floats(-50, 50), min_size=1, max_size=5), st.lists(orders, min_size=1))
def test_orders_broadcast(link, theta, order):
    expected = np.array([[link.renyi(t, q) for q in order] for t in theta])
    assert_array_equal(link.renyi(np.c_[theta], order), expected)
    assert_array_equal(link.renyi(theta, np.c_[order]), expected.T)


@given(links, st.floats(-1e3, 1e3), st.floats(1e-3, 50), st.floats(1e-3, 50))
def test_divergence_is_non_negative_and_grows_with_the_order(link, theta, a, b):
    low, high = link.renyi(theta, sorted([a, b]))
    assert 0 <= low <= high * (1 + 1e-13) + 1e-300


@given(links, st.floats(-1e3, 1e3), st.integers(1, 1023))
def test_reversing_is_mirroring_the_order(link, theta, k):
    q = k / 1024
    mirrored = q / (1 - q) * link.renyi(theta, 1 - q)
    assert link.renyi_reverse(theta, q) == pytest.approx(mirrored, rel=1e-13, abs=1e-300)


@pytest.mark.usefixtures("three_threads")
def test_threads_change_nothing():
    theta = large_array()
    expected = in_small_calls(theta)
    assert_array_equal(PO.kl(theta), expected)
    assert_array_equal(PO.kl(theta[::-1]), expected[::-1])


@pytest.mark.usefixtures("three_threads")
@pytest.mark.parametrize("shift", [-5, -1, 0, 1])
def test_output_may_overlap_input(shift):
    buffer = large_array()
    expected = in_small_calls(buffer[5:-5])
    assert_array_equal(PO.kl(buffer[5:-5], out=buffer[5 + shift : shift - 5]), expected)


def test_labelled_and_lazy_arrays_keep_their_type():
    values, expected = np.array([-1.0, 2.0]), PO.kl([-1.0, 2.0])
    series = pd.Series(values, ["a", "b"])
    pd.testing.assert_series_equal(PO.kl(series), pd.Series(expected, ["a", "b"]))
    assert isinstance(PO.renyi(series.to_frame(), 0.3), pd.DataFrame)
    assert PO.renyi(xarray.DataArray(values, dims="x"), 0.3).dims == ("x",)
    assert_array_equal(PO.kl(dask.array.from_array(values, chunks=1)).compute(), expected)


def test_links_and_ufuncs_pickle_by_name():
    for thing in (PO, PO.kernels.kl, sd.kernels.ph_renyi_reverse):
        assert pickle.loads(pickle.dumps(thing)) is thing


@pytest.mark.parametrize("order", [0, -1, np.inf, np.float32(-2), 1e101])
def test_a_bad_order_raises_as_a_scalar_and_gives_nan_in_an_array(order):
    with pytest.raises(ValueError, match="order must be positive"):
        PO.renyi(1.0, order)
    assert_array_equal(PO.renyi(1.0, [order, 1, np.nan]), [np.nan, PO.kl(1.0), np.nan])


def test_names_and_aliases():
    assert sd.link("logit") is sd.link("PO") is sd.link(PO) is PO
    assert sd.link("cloglog").name == "ph"
    assert sd.link("gumbel").name == "reversed-ph"
    with pytest.raises(ValueError, match=r"unknown link 'cox'; choose from po, ph, "):
        sd.link("cox")


def test_the_widest_variant_is_the_default():
    assert ACTIVE.name == os.environ.get("SYMDIV_SIMD", available_variants()[-1])
    with pytest.raises(ValueError, match="this processor runs baseline"):
        Variant("mmx")


def test_evaluating_a_kernel_loads_no_heavy_module():
    program = (
        "import sys, symdiv; symdiv.link('po').kl(1.0);"
        "print([m for m in ('sympy', 'mpmath', 'pandas', 'scipy') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
