"""Every ufunc of symdiv.kernels, on every SIMD variant, ignores how its arguments are laid out."""

import functools
import multiprocessing
import os
import pickle
import runpy
import signal
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from symdiv import kernels

EDGES = [0, 1, -1, 0.5, 2, 5e-324, 1e-160, 1e160, -1e308, np.inf, -np.inf, np.nan]
LARGE = 2**18 + 3  # enough for two threads

seeds = st.integers(0, 2**32 - 1)
few = settings(max_examples=12)


@functools.cache
def ufuncs_of(variant):
    """Return what the package would expose if it had been imported on this variant."""
    with mock.patch.dict(os.environ, SYMDIV_SIMD=variant):
        names = runpy.run_path(kernels.__file__, run_name=kernels.__name__ + "_" + variant)
    assert names["ACTIVE"].name == variant
    return [value for value in names.values() if isinstance(value, np.ufunc)]


@pytest.fixture(scope="module", params=kernels.available_variants())
def ufuncs(request):
    return ufuncs_of(request.param)


@pytest.fixture
def three_threads():
    previous = kernels.set_threads(3)
    yield
    kernels.set_threads(previous)


def arguments(ufunc, size, seed):
    """Draw mostly valid values of all magnitudes. The last, which may be an order, has runs."""
    rng = np.random.default_rng(seed)
    shape = (ufunc.nin, size)
    values = np.exp(rng.normal(0, 2, shape)) * rng.choice([1, 1, 1, -1], shape)
    values = np.where(rng.random(shape) < 0.1, rng.choice(EDGES, shape), values)
    if ufunc.nin > 1:
        values[-1] = values[-1, np.arange(size) // (run := rng.integers(1, size + 2)) * run]
    return values


def same(ufunc, found, expected):
    if not np.array_equal(found, expected, equal_nan=True):
        assert_array_equal(found, expected, ufunc.__name__, strict=True)


def test_every_exposed_ufunc_is_covered_and_pickles_by_name(ufuncs):
    exposed = [value for value in vars(kernels).values() if isinstance(value, np.ufunc)]
    assert [ufunc.__name__ for ufunc in ufuncs] == [ufunc.__name__ for ufunc in exposed] != []
    assert all(pickle.loads(pickle.dumps(ufunc)) is ufunc for ufunc in exposed)


@few
@given(st.integers(0, 19), seeds)
def test_a_value_does_not_depend_on_its_neighbours(ufuncs, size, seed):
    for ufunc in ufuncs:
        values = arguments(ufunc, size, seed)
        same(ufunc, ufunc(*values), np.array([ufunc(*each) for each in values.T]))


@few
@given(st.sampled_from([0, 1, 7, 9, 513, 1030]), st.sampled_from([2, -1, -3]), seeds)
def test_strides_broadcasting_and_read_only_arguments(ufuncs, size, step, seed):
    for ufunc in ufuncs:
        values = arguments(ufunc, size, seed)
        values.setflags(write=False)
        expected = ufunc(*values)
        same(ufunc, ufunc(*values[:, ::step]), expected[::step])
        same(ufunc, ufunc(*values, out=np.empty(size * abs(step))[::step]), expected)
        mixed = [*values]
        mixed[seed % ufunc.nin] = np.broadcast_to(0.75, size)
        same(ufunc, ufunc(*mixed), ufunc(*np.array(mixed)))


@few
@given(st.sampled_from([1, 6, 17, 600]), st.integers(-9, 9) | st.just(0), seeds)
def test_the_output_may_overlap_any_argument(ufuncs, size, shift, seed):
    for ufunc in ufuncs:
        buffers = arguments(ufunc, size + 20, seed)
        expected = ufunc(*buffers[:, 10:-10])
        out = buffers[seed % ufunc.nin, 10 + shift : shift - 10]
        same(ufunc, ufunc(*buffers[:, 10:-10], out=out), expected)


@pytest.mark.parametrize("dtype", [np.int8, np.uint64, np.float16, np.float32, bool, ">f8"])
def test_other_types_are_computed_in_double_precision(ufuncs, dtype):
    for ufunc in ufuncs:
        values = np.random.default_rng(0).uniform(0, 4, (ufunc.nin, 11)).astype(dtype)
        assert ufunc(*values).dtype == np.float64
        same(ufunc, ufunc(*values), ufunc(*values.astype(float)))


def test_unaligned_arguments(ufuncs):
    for ufunc in ufuncs:
        values = arguments(ufunc, 21, 0)
        shifted = np.frombuffer(b"\0" + values.tobytes(), offset=1).reshape(values.shape)
        same(ufunc, ufunc(*shifted), ufunc(*values))


@few
@given(seeds)
def test_nan_in_gives_nan_out_and_nothing_is_negative(ufuncs, seed):
    for ufunc in ufuncs:
        values = arguments(ufunc, 200, seed)
        found = ufunc(*values)
        assert np.isnan(found[np.isnan(values).any(axis=0)]).all(), ufunc.__name__
        assert not (found < 0).any(), ufunc.__name__


def test_the_variants_agree(ufuncs):
    for ufunc, baseline in zip(ufuncs, ufuncs_of("baseline"), strict=True):
        values = arguments(ufunc, 500, 1)
        assert_allclose(ufunc(*values), baseline(*values), 1e-12, 1e-300, err_msg=ufunc.__name__)


def large_call(ufunc):
    """Say whether a call on threads repeats what a small one gives."""
    values = np.abs(np.random.default_rng(0).normal(size=(ufunc.nin, 101))) % 1
    values[1:][-1:] = 0.3
    found = ufunc(*(np.resize(row, LARGE) for row in values))
    return np.array_equal(found, np.resize(ufunc(*values), LARGE), equal_nan=True)


@pytest.mark.usefixtures("three_threads")
def test_threaded_calls_from_several_threads(ufuncs):
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(large_call, ufuncs))


@pytest.mark.usefixtures("three_threads")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_threads_work_after_fork(ufuncs):
    assert large_call(ufuncs[0])
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(not large_call(ufuncs[0])), daemon=True
    )
    child.start()
    child.join(120)
    assert child.exitcode == 0


@pytest.mark.usefixtures("three_threads")
@pytest.mark.parametrize("shape", [(2**23,), (2**14, 2**12), (2**7, 2**19)])
def test_a_signal_ends_a_call_part_way(shape):
    def interrupt(*details):
        raise KeyboardInterrupt

    # An order that changes at each value makes the call slow. `out` takes no memory until written.
    order, out = np.tile([0.3, 0.4], shape[-1] // 2), np.zeros(shape)
    previous = signal.signal(signal.SIGVTALRM, interrupt)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)
        with pytest.raises(KeyboardInterrupt):
            kernels.po_renyi(1.0, order, out=out)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    assert out.flat[-1] == 0
    assert large_call(kernels.po_renyi)
