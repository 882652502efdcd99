"""Work on a user's executor. It schedules, retries and carries; this module only packs and unpacks.

What is packed is a pickle, as with any executor, and passes only between a job and its own workers.
"""

import copyreg
import io
import os
import pickle
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextvars import Context
from functools import partial
from types import LazyImportType
from typing import Any

import cloudpickle
import polars as pl

from likelier.core import threads
from likelier.core.errors import LikelierError


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, LazyImportType):
            return _same, (thing.resolve(),)
        if state := getattr(type(thing), "for_workers", None):
            return copyreg.__newobj__, (type(thing),), state(thing)  # type: ignore[attr-defined]
        return super().reducer_override(thing)


def _same(thing: object) -> object:
    return thing


def packed(thing: object) -> bytes:
    """An object with a method ``for_workers`` travels with only the attributes that this gives."""
    _Packer(buffer := io.BytesIO()).dump(thing)
    return buffer.getvalue()


def _perform(work: bytes, task: tuple[bytes, bytes]) -> bytes:
    """On a worker, with as many threads as it lets Polars have."""

    def run() -> bytes:
        with threads.using(pl.thread_pool_size()):
            try:
                return packed(pickle.loads(work)(pickle.loads(task[0])))
            except LikelierError as error:  # It is the user's to read, and no crash for a log.
                return packed(error)

    return Context().run(run)


def count() -> int:
    """About how many tasks the executor runs at once."""
    executor = threads.executor()
    if hasattr(client := getattr(executor, "_client", executor), "nthreads"):
        return max(sum(client.nthreads().values()), 2)
    return int(getattr(executor, "_max_workers", 0)) or 8


def each[Item, Answer](work: Callable[[Item], Answer], items: Iterable[Item]) -> Iterator[Answer]:
    """Answers in order. ``work`` runs on a copy of all that it refers to."""
    executor = threads.executor()
    if hasattr(executor, "get_executor"):
        executor = executor.get_executor(pure=False)
    # Dask would answer equal arguments from its memory, though the file may have changed.
    tasks = ((packed(item), os.urandom(8)) for item in items)
    try:
        for answer in threads.in_order(
            executor, partial(_perform, packed(work)), tasks, 2 * count()
        ):
            if isinstance(found := pickle.loads(answer), LikelierError):
                raise found
            yield found
    except (BrokenExecutor, CancelledError) as error:
        raise LikelierError(f"The executor gave up on the work: {error!r}.") from error
