from concurrent.futures import Executor, Future

import numpy as np
import polars as pl
import pytest
from distributed import Client, LocalCluster


class Wire(Executor):
    """Runs each task at once, and notes the sizes of what would travel."""

    _max_workers = 3

    def __init__(self):
        self.sent, self.received = [], []

    def submit(self, function, task):
        future = Future()
        future.set_result(answer := function(task))
        self.sent.append(len(function.args[0]) + len(task[0]))
        self.received.append(len(answer))
        return future


@pytest.fixture
def wire():
    return Wire()


@pytest.fixture(scope="session")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    settings["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, env={"POLARS_MAX_THREADS": "1"}, **settings
        ) as cluster,
        Client(cluster, set_as_default=False) as own,
    ):
        yield own


@pytest.fixture(autouse=True)
def little_room(monkeypatch, small_batches):
    """Makes tens of thousands of rows many partitions, and too many to hold."""
    monkeypatch.setattr("likelier.tables.part.PARTITION_BATCHES", 4)
    monkeypatch.setattr("likelier.core.limits.SAMPLE_ROWS", 5000)


@pytest.fixture(scope="session")
def book(applications):
    """Sorted in part, so that partitions differ in their labels."""
    rows, random = applications(24_000, seed=5), np.random.default_rng(5)
    return rows.with_columns(
        region=pl.Series([f"region {at // 2500}" for at in range(rows.height)]),
        days=random.weibull(1.5, rows.height) * 30,
        times=random.integers(0, 4, rows.height),
    )


@pytest.fixture(scope="session")
def files(book, tmp_path_factory):
    folder = tmp_path_factory.mktemp("book")
    book.write_csv(folder / "book.csv")
    book.write_parquet(folder / "book.parquet", row_group_size=3000)
    for at, part in enumerate(book.iter_slices(7000)):
        # Empty rows upset the guess of how many cases come before a partition.
        (folder / f"part{at}.csv").write_text(
            part.write_csv().replace("\nA0100", "\n\n,,\nA0100") + "\n"
        )
    return {
        "csv": folder / "book.csv",
        "parquet": folder / "book.parquet",
        "glob": folder / "part*.csv",
    }
