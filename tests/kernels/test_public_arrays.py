"""The public divergences and fitters ignore the layout and type of arrays, threads and fork.

These pass through tables, quadrature and solvers, which take the variant that was chosen at
import, so the file runs again in a process of its own for each other variant.
"""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import symdiv as sd
from symdiv import kernels
from symdiv.divergence.pairs.generated.forms import FORMS

UNIT, WHOLE = np.arange(1, 8) / 8, np.arange(1.0, 6)  # exact in every type that can hold them


def of_model(model, order, *parameters, out=None):
    return model.renyi(*parameters, order, out=out)


def of_pair(first, second, order, *parameters, out=None):
    values = iter(parameters)
    p, r = (
        sd.distribution(form.name, **{key: next(values) for key in form.domains})
        for form in (first, second)
    )
    return sd.renyi(p, r, order, out=out)


def choices(*forms):
    return [
        UNIT if domain.high == 1 else -WHOLE if key == "low" else WHOLE
        for form in forms
        for key, domain in form.domains.items()
    ]


def divergences():
    """Yield a name, a function of an order and arrays, and the values that each array may hold."""
    for name in (*kernels.ACTIVE.links, "student-t(df=3)"):
        yield name, partial(of_model, sd.link(name)), [WHOLE - 3]
    yield "yang-prentice", partial(of_model, sd.link("yang-prentice")), [WHOLE - 3] * 2
    for name in kernels.ACTIVE.copulas:
        model = sd.copula(name, df=3 if name == "student-t" else None)
        wide = name in ("frank", "clayton", "gumbel")
        yield f"{name} copula", partial(of_model, model), [WHOLE if wide else UNIT]
    forms = [form for form in FORMS if not form.name.startswith("_")]
    named = {form.name: form for form in reversed(forms)}
    unlike = [(named[a], named[b]) for a, b in [("zip", "negbin"), ("normal", "student-t")]]
    for first, second in [*zip(forms, forms, strict=True), *unlike]:
        yield f"{first.name}:{second.name}", partial(of_pair, first, second), choices(first, second)


DIVERGENCES = list(divergences())


def narrow(values):
    return values.astype(np.int16 if (values % 1 == 0).all() else np.float32)


def spread_out(values):
    wide = np.repeat(values[::-1], 3, axis=0)[::-3]
    wide.setflags(write=False)
    return wide


def unaligned(values):
    return np.frombuffer(b"\0" + values.tobytes(), values.dtype, offset=1).reshape(values.shape)


def swapped(values):
    return values.astype(values.dtype.newbyteorder())


LAYOUTS = [narrow, spread_out, unaligned, swapped, np.asfortranarray, np.ndarray.tolist]


@pytest.mark.parametrize(
    ("name", "function", "pools"), DIVERGENCES, ids=[d[0] for d in DIVERGENCES]
)
@settings(max_examples=4)
@given(st.integers(0, 2**32 - 1))
def test_divergences(name, function, pools, seed):
    rng = np.random.default_rng(seed)
    order, size = rng.choice([1, 0.3]), rng.integers(1, 12)
    arrays = [rng.choice(pool, size) for pool in pools]
    expected = function(order, *arrays)
    assert expected.dtype == np.float64
    assert (expected >= 0).all()

    for layout in LAYOUTS:
        assert_array_equal(function(order, *map(layout, arrays)), expected, layout.__name__)
    assert function(order, *(array[:0] for array in arrays)).shape == (0,)
    assert_allclose(function(order, *(array[-1] for array in arrays)), expected[-1], 1e-10)
    out = np.empty(2 * size)[::-2]
    assert function(order, *arrays, out=out) is out
    assert_array_equal(out, expected)

    arrays[0][0] = expected[0] = np.nan
    function(order, *arrays, out=(out := arrays[rng.integers(len(arrays))]))
    assert_allclose(out, expected, 1e-10)


def sample():
    rng = np.random.default_rng(0)
    X = np.round(8 * rng.normal(size=(203, 3))) / 8
    counts = rng.poisson(np.exp(1 + X[:, 0] / 2 + rng.normal(0, 0.5, 203)))
    return X, counts * (rng.random(203) < 0.7) * 1.0, (rng.random(203) < 0.8) * 1.0


def survival(X, y, flags, **options):
    return sd.fit_survival_arrays(X, y, flags, **options)


def regression(X, y, flags, **options):
    return sd.fit_arrays(X, flags if options["family"] == "binomial" else y, **options)


def trajectories(X, y, flags, **options):
    data = {"y": y, "x": flags, "id": np.arange(203) // 4, "t": np.arange(203) % 4}
    return sd.fit_trajectories("y ~ t + x", data, "id", "t", starts=2, **options)


FITTERS = [
    *(partial(survival, link=link) for link in ("po", "probit")),
    *(partial(survival, link=link, method="partial") for link in ("po", "ph")),
    *(partial(regression, family=name) for name in ("binomial", "zinb", "student-t")),
    partial(regression, family="poisson", groups=np.arange(203) // 7),
    *(partial(trajectories, family=name) for name in ("normal", "zip")),
]


@pytest.mark.parametrize("fit", FITTERS, ids=lambda fit: fit.func.__name__)
def test_fitters(fit):
    expected = fit(*(arrays := sample()))
    for layout in LAYOUTS:
        assert_allclose(
            fit(*map(layout, arrays)).coef, expected.coef, 1e-7, 1e-9, True, str(layout)
        )
    for used, fresh in zip(arrays, sample(), strict=True):
        assert used.flags.writeable
        assert_array_equal(used, fresh)


def everything(seed=0):
    """Return many results, from orders whose tables are not filled until `seed` is first used."""
    order, arrays = 0.4 + seed / 100, sample()
    values = [f(order, *(pool[:5] for pool in pools)) for _, f, pools in DIVERGENCES]
    return np.concatenate([*values, [fit(*arrays).loglik for fit in FITTERS]])


def test_threads_share_nothing_that_matters():
    with ThreadPoolExecutor(3) as pool:
        for found in list(pool.map(everything, [1] * 3)):
            assert_array_equal(found, everything(1))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_everything_works_after_fork():
    expected = everything()
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(not np.array_equal(everything(), expected))
    )
    child.start()
    child.join(120)
    child.kill()
    assert child.exitcode == 0


@pytest.mark.parametrize("variant", sorted({*kernels.available_variants()} - {kernels.ACTIVE.name}))
def test_another_variant(variant):
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "divergences or fitters"]
    ran = subprocess.run(command, env=os.environ | {"SYMDIV_SIMD": variant}, capture_output=True)
    assert ran.returncode == 0, ran.stdout.decode()
