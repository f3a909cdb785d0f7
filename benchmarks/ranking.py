"""Time ranking and screening against a loop over SurPyval's fit, of which a sample is timed."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import surpyval
from startup import python
from timing import Row, print_rows, race

import symdiv as sd

FORMULA = "Surv(time, event) ~ ."
PEER = "SurPyval, in a loop"
SAMPLE = 30


def simulate(n, p):
    """Draw from a proportional odds model with up to 20 effects, and about 40% censoring."""
    rng = np.random.default_rng(n)
    X, coefs = rng.normal(size=(n, p)), np.linspace(-0.6, 0.8, min(p, 20))
    times = np.exp(rng.logistic(size=n) - X[:, :20] @ coefs)
    censoring = np.exp(rng.logistic(0.7, size=n))
    return X, np.minimum(times, censoring), times <= censoring


def as_table(X, times, event):
    return pd.DataFrame(X).add_prefix("x").join(pd.DataFrame({"time": times, "event": event * 1}))


def peer_seconds(designs, times, event):
    """Return SurPyval's mean time for a fit."""

    def loop():
        for X in designs:
            rows = ~np.isnan(X).any(axis=1)
            surpyval.ProportionalOdds.fit(times[rows], X[rows], 1 - event[rows])

    return race({PEER: loop}, rounds=1)[PEER] / len(designs)


def subsets_seconds(X, times, event, sample=SAMPLE):
    chosen = np.random.default_rng(0).random((sample, X.shape[1])) < 0.5
    designs = [X[:, columns] for columns in chosen if columns.any()]
    return peer_seconds(designs, times, event) * (2 ** X.shape[1] - 1)


def seconds(call):
    return race({"symdiv": call}, rounds=2)["symdiv"]


def command(name, data, *options):
    """Return the time of a whole command, and its peak memory in MB, which Linux reports."""
    program = (
        "import sys; from symdiv.cli import main; status = main(sys.argv[1:]); "
        "print(open('/proc/self/status').read().partition('VmHWM:')[2].split()[0]); exit(status)"
    )
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(path := Path(folder, "data.csv"), index=False, float_format="%.6g")
        run, start = python("-c", program, name, path, FORMULA, *options), time.perf_counter()
        output = run().stdout
        return time.perf_counter() - start, int(output.split()[-1]) / 1000


def rankings():
    for n, p, sample in ((400, 5, SAMPLE), (400, 15, SAMPLE), (20_000, 6, 3)):
        arrays = simulate(n, p)
        data, peer = as_table(*arrays), subsets_seconds(*arrays, sample)
        size = f"{2**p - 1:,} subsets, n = {n:,}"
        yield Row("`rank`", size, seconds(lambda d=data: sd.rank(FORMULA, d).table), PEER, peer)
        if p == 15:
            yield Row("`symdiv rank`", size, command("rank", data, "--format=csv")[0], PEER, peer)

    arrays = simulate(100, 20)
    ours, memory = command("rank", as_table(*arrays), "--top=10")
    size = f"1,048,575 subsets, n = 100; peak {memory:.0f} MB"
    yield Row("`symdiv rank`", size, ours, PEER, subsets_seconds(*arrays))

    arrays = simulate(400, 5)
    ranking, peer = sd.rank(FORMULA, as_table(*arrays)), subsets_seconds(*arrays)
    size = "31 subsets, n = 400"
    yield Row("`bootstrap`, 200 samples", size, seconds(ranking.bootstrap), PEER, 200 * peer)
    yield Row("`cross_validate`, 10 folds", size, seconds(ranking.cross_validate), PEER, 10 * peer)


def screens():
    X, *outcome = simulate(500, 20_000)
    size, gaps = "20,000 features, n = 500", np.where(X > 2.33, np.nan, X)
    for task, features, fixed in (
        ("`screen`", X, X[:, :0]),
        ("`screen`, 3 covariates", X[:, 3:], X[:, :3]),
        ("`screen`, 1% missing", gaps, X[:, :0]),
    ):
        peer = 20_000 * peer_seconds([np.c_[fixed, x] for x in features.T[-SAMPLE:]], *outcome)
        ours = seconds(lambda X=features, Z=fixed: sd.screen(X, *outcome, covariates=Z).table)
        yield Row(task, size, ours, PEER, peer)
        if features is X:
            ours = command("screen", as_table(X, *outcome), "--format=csv")[0]
            yield Row("`symdiv screen`", size, ours, PEER, peer)


def rows():
    yield from rankings()
    yield from screens()


if __name__ == "__main__":
    print_rows(rows())
