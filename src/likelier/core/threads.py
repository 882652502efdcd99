"""One pool of threads for kernels. Work is split by the data's size, never by the thread count,
so a result does not depend on how many there are."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any

from likelier.core.errors import LikelierError, check_whole

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# Below this many cells, waking another thread takes longer than it saves.
_WORTHWHILE_CELLS = 100_000

_allowed: ContextVar[int] = ContextVar("threads", default=_CORES)
_executor: ContextVar[Any] = ContextVar("executor", default=None)

#: A Dask client or a ``concurrent.futures.Executor``; None to work in this process.
type AnyExecutor = object


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(_CORES - 1, 1), "likelier")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def allowed() -> int:
    return _allowed.get()


def executor() -> Any:
    return _executor.get()


@contextmanager
def using(threads: int | None, executor: AnyExecutor = None) -> Iterator[None]:
    """Limit the threads of everything inside, and give it an executor; None keeps what is in force."""
    if threads is not None:
        check_whole("threads", threads, 1)
    if executor is not None and not hasattr(executor, "submit"):
        raise LikelierError(
            "executor must be a Dask client or a concurrent.futures.Executor, "
            f"not {type(executor).__name__}."
        )
    with (
        _allowed.set(min(threads or allowed(), _CORES)),
        _executor.set(_executor.get() if executor is None else executor),
    ):
        yield


def spread[Item, Answer](
    function: Callable[[Item], Answer], items: Sequence[Item], cells: int
) -> list[Answer]:
    """Map over items on all allowed threads, the caller's too, if ``cells`` of work warrant it.

    Answers come in order, and of several failures the earliest item's is raised.
    """
    helpers = min(allowed(), len(items)) - 1
    if helpers < 1 or cells < _WORTHWHILE_CELLS:
        return [function(item) for item in items]
    waiting = list(enumerate(items))[::-1]
    answers: dict[int, Answer] = {}
    failures: dict[int, BaseException] = {}

    def work() -> None:
        with using(1):
            while not failures:
                try:
                    position, item = waiting.pop()
                except IndexError:
                    return
                try:
                    answers[position] = function(item)
                except BaseException as failure:
                    failures[position] = failure

    futures = [_pool().submit(work) for _ in range(helpers)]
    work()
    for future in futures:
        if not future.cancel():
            future.result()
    if failures:
        raise failures[min(failures)]
    return [answers[position] for position in range(len(items))]


def watched[Answer](
    work: Callable[[], Answer], watch: Callable[[], object], stop: Callable[[], object]
) -> Answer:
    """Do ``work`` on a thread of its own, and call ``watch`` every few milliseconds meanwhile.

    Python hears Ctrl-C only on the main thread, and never inside a kernel. Here it does hear it, and
    calls ``stop``, after which the work must soon end.
    """
    with ThreadPoolExecutor(1, "likelier") as pool:
        try:
            future = pool.submit(copy_context().run, work)
            while not wait([future], timeout=0.01).done:
                watch()
        except BaseException:
            stop()
            raise
    return future.result()


def ahead[Item, Answer](
    work: Callable[[Item], Answer], items: Iterable[Item], workers: int
) -> Iterator[Answer]:
    """Answers in order, while so many later items are worked on and the next is being made."""
    with ThreadPoolExecutor(workers, "likelier") as pool:
        yield from in_order(pool, work, items, workers)


def streaming[Item, Answer](
    work: Callable[[Item], Answer], items: Iterable[Item]
) -> Iterator[Answer]:
    """Like ``spread``, for items that are too many to hold."""

    def alone(item: Item) -> Answer:
        with using(1):
            return work(item)

    return ahead(alone, items, allowed())


def in_order[Item, Answer](
    pool: Executor, work: Callable[[Item], Answer], items: Iterable[Item], lead: int
) -> Iterator[Answer]:
    """At most ``lead`` later items are under way. Dask's own ``map`` has no such bound."""
    waiting: deque[Future[Answer]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > lead:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()
