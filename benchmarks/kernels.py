"""Time each link's kernels against NumPy, numexpr, Numba, PyTorch and JAX, on the same CPUs."""

import argparse
import re
import timeit

import jax
import numba
import numexpr
import numpy as np
import torch
from formulas import ORDER, TEXTBOOK, accurate, textbook
from timing import print_header, print_row, race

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
    formula = formula.replace(f"log({ORDER})", f"({np.log(ORDER)})")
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


def compare(key, sizes, spread):
    link = sd.link(key[0])
    ours = link.kl if key[1] == "kl" else lambda theta: link.renyi(theta, ORDER)
    rivals = {"accurate": peers(accurate(key)), "textbook": peers(textbook(key))}
    for size in sizes:
        theta = np.random.default_rng(size).normal(0, spread, size)
        calls = {(kind, name): f(theta) for kind in rivals for name, f in rivals[kind].items()}
        np.testing.assert_allclose(calls["accurate", "NumPy"](), ours(theta), rtol=3e-14)
        calls |= {"symdiv": lambda theta=theta: ours(theta), "copy": theta.copy}
        times = race(calls, seconds=0.15, rounds=3)
        cells = [f"{times['symdiv'] / size * 1e9:.2f}", f"{times['symdiv'] / times['copy']:.1f}"]
        for kind in rivals:
            name = min(rivals[kind], key=lambda name, kind=kind: times[kind, name])
            cells.append(f"{times[kind, name] / times['symdiv']:.1f} ({name})")
        print_row(*key, f"{size:.0e}".replace("e+0", "e"), *cells)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("links", nargs="*")
    parser.add_argument("--sizes", nargs="+", type=float, default=[1e4, 1e6, 1e7])
    parser.add_argument("--spread", type=float, default=2, help="the standard deviation of θ")
    args = parser.parse_args()
    print(f"{sd.kernels.ACTIVE.name} kernels, {THREADS} threads")
    for call in ("kl(0.7)", "renyi(0.7, 0.3)"):
        seconds = min(timeit.repeat(f"po.{call}", globals={"po": sd.link("po")}, number=20_000))
        print(f"po.{call}: {seconds / 20_000 * 1e6:.2f} µs")
    columns = ("ns a value", "time / copy", "speed-up, same accuracy", "speed-up, textbook")
    print_header("link", "kernel", "values", *columns)
    with np.errstate(all="ignore"):
        for key in TEXTBOOK:
            if key[0] in args.links or not args.links:
                compare(key, map(int, args.sizes), args.spread)


if __name__ == "__main__":
    main()
