"""Reaching a Dask cluster, or starting one on this machine."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from likelier.core import threads
from likelier.core.errors import LikelierError

_PATIENCE = 10


@contextmanager
def connected(address: str) -> Iterator[Any]:
    if address.lower() != "local" and ":" not in address:
        raise LikelierError(
            f"--cluster takes a scheduler's address, like tcp://host:8786, or local; not {address!r}. "
            "A survey's column is named with --clusters."
        )
    try:
        from distributed import Client, KilledWorker, LocalCluster
    except ImportError as error:
        raise LikelierError("--cluster needs Dask: pip install 'likelier[cluster]'.") from error
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    with ExitStack() as stack:
        target: Any = address
        if address.lower() == "local":
            target = LocalCluster(
                n_workers=threads.allowed(), threads_per_worker=1, env={"POLARS_MAX_THREADS": "1"},
                host="127.0.0.1", dashboard_address=None, worker_dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
                memory_limit=0, silence_logs=logging.CRITICAL,
            )  # fmt: skip
            stack.enter_context(target)
        try:
            client = stack.enter_context(Client(target, timeout=_PATIENCE, set_as_default=False))
            client.wait_for_workers(1, timeout=6 * _PATIENCE)
        except (OSError, ValueError) as error:
            raise LikelierError(f"Cannot use the cluster {address!r}: {error}.") from error
        try:
            yield client
        except KilledWorker as error:
            raise LikelierError(
                "Workers keep dying on one partition. They may lack memory."
            ) from error
