"""Time survival fits against SurPyval, and against R's survival and timereg.

R's times leave out its start and the reading of the data.
"""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import surpyval
from ranking import FORMULA, as_table, simulate
from timing import Row, contest, print_rows, race

import symdiv as sd


def size(X):
    return f"n = {len(X):,}, p = {X.shape[1]}"


def design(times):
    """Return entry times, and clusters of about five."""
    rng = np.random.default_rng(0)
    return times * rng.uniform(0, 0.9, len(times)), rng.integers(0, len(times) // 5, len(times))


def against_r(task, peer, ours, X, times, event):
    with tempfile.TemporaryDirectory() as folder:
        np.vstack([times, event, *design(times), X.T]).tofile(path := Path(folder, "data"))
        command = ["Rscript", Path(__file__).with_suffix(".R"), peer, path, str(len(X))]
        theirs = float(subprocess.check_output(command))
    return Row(task, size(X), race({"": ours}, seconds=0.5)[""], f"R's {peer}", theirs)


def rows():
    for n, p in ((50, 2), (400, 5), (5_000, 30), (100_000, 10)):
        X, times, event = data = simulate(n, p)
        peers = {"SurPyval": partial(surpyval.ProportionalOdds.fit, times, X, 1 - event)}
        calls = {
            "arrays": partial(sd.fit_survival_arrays, *data),
            "a formula": partial(sd.fit_survival, FORMULA, as_table(*data)),
        }
        for source, call in calls.items():
            yield contest(f"Proportional odds, from {source}", size(X), call, peers, rounds=2)

    for link, peer, sizes in (
        ("po", "prop.odds", ((391, 5), (1_000, 10))),
        ("ph", "coxph.fit", ((1_000, 10), (100_000, 10), (20_000, 100))),
    ):
        for data in (simulate(n, p) for n, p in sizes):
            ours = partial(sd.fit_survival_arrays, *data, link, "partial")
            yield against_r(f"Partial likelihood, {link}", peer, ours, *data)

    data = simulate(20_000, 10)
    cox, (entry, cluster) = partial(sd.fit_survival_arrays, *data, "ph", "partial"), design(data[1])
    ours = partial(cox, entry=entry, strata=cluster % 10, cluster=cluster)
    yield against_r("Cox, with truncation, strata and clusters", "coxph", ours, *data)
    yield against_r(
        "Cox, and a curve with its band",
        "survfit",
        lambda: cox().predict_survival(data[0][0]),
        *data,
    )


def print_scaling():
    """Print the time for each row, which a linear method keeps level."""
    for link, method in (("po", "mle"), ("ph", "partial"), ("po", "partial")):
        for n in (1_000, 30_000, 1_000_000):
            call = partial(sd.fit_survival_arrays, *simulate(n, 10), link, method)
            seconds = race({"": call}, rounds=1)[""]
            print(f"{link}, {method}, n = {n:,}: {seconds / n * 1e6:.2f} µs a row")


if __name__ == "__main__":
    print_rows(rows())
    print_scaling()
