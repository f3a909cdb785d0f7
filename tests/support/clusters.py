"""A real Dask cluster, of processes that talk over the loopback interface."""

from contextlib import contextmanager

import joblib
from distributed import Client, LocalCluster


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
