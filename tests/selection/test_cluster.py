"""Work on a Dask cluster gives the numbers that threads do, also when a worker is killed."""

import os

import joblib
import numpy as np
import pandas as pd
import pytest
from clusters import KillOnce, on_cluster
from likelihoods import simulate

import symdiv as sd

X, TIME, EVENT = simulate(1000, 10)
DATA = pd.DataFrame(X).add_prefix("x").assign(time=TIME, event=EVENT)
WIDE = np.random.default_rng(0).normal(size=(200, 1500))


def small():
    return sd.rank("Surv(time, event) ~ x0 + x1 + x2", DATA[:100], "ph")


JOBS = {
    "rank": lambda: sd.rank("Surv(time, event) ~ .", DATA).table,
    "screen": lambda: sd.screen(WIDE, TIME[:200], EVENT[:200]).table,
    "bootstrap": lambda: small().bootstrap(39).table,
    "cross_validate": lambda: small().cross_validate(3).table,
    "divergences": lambda: small().average().divergences().to_frame(),
}


@pytest.fixture(scope="module")
def client():
    with on_cluster() as client:
        yield client


def on_threads(job):
    with joblib.parallel_config(backend="threading"):
        return job()


def test_a_cluster_gives_the_same_numbers(client):
    for name, job in JOBS.items():
        before = sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
        pd.testing.assert_frame_equal(job(), on_threads(job), check_exact=True, obj=name)
        assert (
            sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > before
        )


def test_the_numbers_survive_the_death_of_a_worker(client, tmp_path):
    client.wait_for_workers(2)
    workers = client.run(os.getpid).values()
    client.register_plugin(KillOnce(tmp_path / "killed"), name="kill")
    pd.testing.assert_frame_equal(JOBS["rank"](), on_threads(JOBS["rank"]), check_exact=True)
    assert int((tmp_path / "killed").read_text()) in workers
