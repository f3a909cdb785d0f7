"""Time survival fits against SurPyval, and ranking through each interface."""

import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import surpyval
from timing import duration, print_header, print_row, race

import symdiv as sd


def simulate(n, p):
    """Draw from a proportional odds model, with about 40% of the times censored."""
    rng = np.random.default_rng(n)
    X = rng.normal(size=(n, p))
    time = np.exp(rng.logistic(size=n) - X @ np.linspace(-0.6, 0.8, p))
    censoring = np.exp(rng.logistic(0.7, size=n))
    return X, np.minimum(time, censoring), time <= censoring


def pbc():
    data = sd.datasets.load_pbc().query("status != 1").dropna(subset="protime")
    X = np.c_[data[["age", "edema"]], np.log(data[["albumin", "bili", "protime"]])]
    return X, data["time"].to_numpy(float), data["status"].to_numpy() == 2


def as_table(X, time, event):
    data = pd.DataFrame(X).add_prefix("x")
    return f"Surv(time, event) ~ {' + '.join(data)}", data.assign(time=time, event=event)


def against_surpyval(label, X, time, event):
    formula, data = as_table(X, time, event)
    censored = (~event).astype(int)
    times = race(
        {
            "peer": lambda: surpyval.ProportionalOdds.fit(time, X, censored),
            "arrays": lambda: sd.fit_survival_arrays(X, time, event).coef,
            "formula": lambda: sd.fit_survival(formula, data).coef,
        },
        seconds=1,
    )
    ours = [
        f"{duration(times[k])} ({times['peer'] / times[k]:.1f}x)" for k in ("arrays", "formula")
    ]
    print_row(label, *X.shape, duration(times["peer"]), *ours)


def scaling(link, method):
    cells = []
    for n in (1_000, 100_000, 1_000_000):
        data = simulate(n, 10)
        call = {"fit": lambda data=data: sd.fit_survival_arrays(*data, link, method)}
        cells.append(duration(race(call, rounds=2)["fit"]))
    tracemalloc.start()
    call["fit"]()
    peak = tracemalloc.get_traced_memory()[1] / sum(array.nbytes for array in data)
    tracemalloc.stop()
    print_row(link, method, *cells, f"{peak:.1f}")


def ranking(label, X, time, event):
    formula, data = as_table(X, time, event)
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(path := Path(folder, "data.csv"), index=False)
        command = [sys.executable, "-m", "symdiv", "rank", path, formula, "--top", "10"]
        calls = {
            "library": lambda: sd.rank(formula, data).table,
            "command": lambda: subprocess.run(command, check=True, capture_output=True),
        }
        times = race(calls, rounds=2)
    print_row(label, len(X), 2 ** X.shape[1] - 1, *map(duration, times.values()))


def main():
    print_header("data", "n", "p", "SurPyval", "`fit_survival_arrays`", "`fit_survival`")
    against_surpyval("PBC", *pbc())
    for n, p in ((50, 2), (5_000, 30), (100_000, 10)):
        against_surpyval("simulated", *simulate(n, p))
    print_header("link", "method", "n = 1e3", "n = 1e5", "n = 1e6", "peak memory / data, n = 1e6")
    for link, method in [(k, "mle") for k in ("po", "ph", "probit")] + [
        ("ph", "partial"),
        ("po", "partial"),
    ]:
        scaling(link, method)
    print_header("data", "n", "subsets", "`rank`", "`symdiv rank`")
    ranking("PBC", *pbc())
    for n, p in ((400, 15), (100_000, 6)):
        ranking("simulated", *simulate(n, p))


if __name__ == "__main__":
    main()
