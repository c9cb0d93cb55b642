from contextlib import contextmanager

from distributed import Client, LocalCluster


@contextmanager
def local_client():
    """Two worker processes. Every port is a free one, so that test runs can overlap."""
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            worker_dashboard_address="127.0.0.1:0",
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client
