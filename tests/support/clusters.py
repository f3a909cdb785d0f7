"""A real Dask cluster, of processes that talk over the loopback interface."""

import os
import signal
from contextlib import contextmanager

import joblib
from distributed import Client, LocalCluster, WorkerPlugin


class KillOnce(WorkerPlugin):
    """Kill the first worker to start a second task, and leave its process id in a file."""

    def __init__(self, path):
        self.path, self.started = path, 0

    def transition(self, key, start, finish, **details):
        self.started += finish == "executing"
        if self.started == 2 and not self.path.exists():
            with self.path.open("x") as file:
                file.write(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)


@contextmanager
def on_cluster(workers=2):
    """Start a cluster, and make it joblib's backend."""
    with (
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        yield client
