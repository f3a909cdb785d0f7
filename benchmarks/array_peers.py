"""Race a link's kernel against a formula in NumPy, numexpr, Numba, PyTorch and JAX."""

import re
from functools import partial

import jax
import numba
import numexpr
import numpy as np
import torch
from timing import contest

import symdiv as sd

jax.config.update("jax_enable_x64", True)
THREADS = sd.kernels.usable_cpus()
for set_threads in (numba.set_num_threads, numexpr.set_num_threads, torch.set_num_threads):
    set_threads(THREADS)


def define(formula, module, **extra):
    lines = ["def f(t):"]
    lines += ["    a = abs(t)"] * bool(re.search(r"\ba\b", formula))
    lines += ["    z = t*t"] * bool(re.search(r"\bz\b", formula))
    names = {name: getattr(module, name) for name in ("abs", "exp", "expm1", "tanh", "where")}
    names |= {"log": module.log, "log1p": module.log1p, **extra}
    exec("\n".join([*lines, f"    return {formula}"]), names)
    return names["f"]


def peers(formula):
    """Return, for each peer, a function from θ to a call that evaluates it in the peer's arrays."""
    on_numpy, on_torch = define(formula, np), define(formula, torch)
    on_jax = jax.jit(define(formula, jax.numpy))
    expanded = re.sub(r"\bz\b", "(t*t)", re.sub(r"\ba\b", "abs(t)", formula))
    scalar = define(formula, np, where=numba.njit(inline="always")(lambda c, x, y: x if c else y))
    serial, parallel = (numba.vectorize(["f8(f8)"], target=t)(scalar) for t in ("cpu", "parallel"))

    def bind(function, convert=np.asarray):
        return lambda theta: lambda x=convert(theta): function(x)  # noqa: B008

    return {
        "NumPy": bind(on_numpy),
        "numexpr": bind(lambda t: numexpr.evaluate(expanded, {"t": t})),
        "Numba": bind(serial),
        "Numba, parallel": bind(parallel),
        "PyTorch": bind(on_torch, torch.from_numpy),
        "JAX": bind(lambda t: on_jax(t).block_until_ready(), jax.numpy.asarray),
    }


def compare(task, ours, formula, sizes, tolerance):
    """Yield a row for each size, after checking that the formula gives the same values."""
    rivals = peers(formula)
    for size in sizes:
        theta = np.random.default_rng(size).normal(0, 2, size)
        calls = {name: bind(theta) for name, bind in rivals.items()}
        with np.errstate(all="ignore"):
            np.testing.assert_allclose(calls["NumPy"](), ours(theta), **tolerance)
            row = contest(task, f"{size:,}", partial(ours, theta), calls, seconds=0.15, rounds=3)
        yield row
