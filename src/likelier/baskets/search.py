"""Running a search for itemsets, with its threads and buffers, and laying out what it finds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from likelier.baskets import search_kernels as kernels
from likelier.baskets.expansion_kernels import expand, measure
from likelier.baskets.ragged import Ragged, stacked
from likelier.baskets.room import Size, Watch
from likelier.baskets.search_kernels import Query, Space
from likelier.baskets.stock import Items, Stock
from likelier.core import threads
from likelier.core.arrays import Codes, Ints
from likelier.core.errors import LikelierError, check_whole, option
lazy from likelier.core import workers

KINDS = {"all": kernels.ALL, "closed": kernels.CLOSED, "maximal": kernels.MAXIMAL}

_TASKS = 64
_MOST_CELLS = 2**32 - 3
_MOST_GROUPS = 8


@dataclass(frozen=True)
class Target:
    """Which itemsets are wanted."""

    min_count: int = 1
    kind: str = "all"
    min_size: int = 1
    max_size: int = 2**31
    #: A set holds all of these items,
    required: Sequence[int] = ()
    #: and at least one of these, if there are any.
    one_of: Sequence[int] = ()

    @classmethod
    def asked(
        cls, stock: Stock, min_size: int, max_size: int | None, containing: Items, consequent: Items
    ) -> Target:
        check_whole("min_size", min_size, 1)
        if max_size is not None:
            check_whole("max_size", max_size, min_size)
        return cls(
            min_size=min(int(min_size), cls.max_size),
            max_size=min(int(max_size or cls.max_size), cls.max_size),
            required=stock.find(containing, "containing"),
            one_of=stock.find(consequent, "consequent"),
        )

    def ways_out(self, options: Mapping[str, object]) -> str:
        """A sentence with those options that would narrow this further."""
        useful = [option(k, v) for k, v in options.items() if k != "max_size" or self.max_size > 3]
        return f"There are fewer with {' or '.join(useful)}." * bool(useful)

    def at(self, min_count: int) -> Target:
        return replace(self, min_count=min_count)


class Sets(NamedTuple):
    """Itemsets, most frequent first."""

    rows: Ragged
    counts: Ints

    @classmethod
    def stacked(cls, parts: Sequence[Sets]) -> Sets:
        return cls(stacked([p.rows for p in parts]), np.concatenate([p.counts for p in parts]))

    def take(self, rows: Ints) -> Sets:
        return Sets(self.rows.take(rows), self.counts[rows])


def search(stock: Stock, target: Target, watch: Watch) -> list[Codes] | None:
    """The logs of a search, or None if the answer does not fit. ``watch`` then knows its size."""
    own = _Search(stock, target, watch)
    if threads.executor() is None:
        return watch.over("Searching", own.logs)
    return watch.over("Searching", own.shared_logs, brief=True)


class _Search:
    def __init__(self, stock: Stock, target: Target, watch: Watch) -> None:
        self._baskets, self._longest, self._target, self._watch = (
            stock.baskets,
            stock.longest,
            target,
            watch,
        )
        self._bound = stock.frequent(target.min_count)
        self._entries = int(stock.counts[: self._bound].sum())
        #: Of so many workers that split the tasks, which this is.
        self._share = 0, 1
        self._query = Query(KINDS[target.kind], target.min_count, target.min_size, target.max_size)

    def for_workers(self) -> dict[str, object]:
        return vars(self) | {"_baskets": self._baskets.keeping(self._baskets.items < self._bound)}

    def shared_logs(self) -> list[Codes]:
        """Each worker gets the frequent items of all baskets, and every so-manyth task."""
        count, watch = min(workers.count(), _TASKS), self._watch
        self._watch = watch.next(watch.room)
        left = watch.seconds_left

        def work(position: int) -> tuple[list[Codes] | None, Size, int]:
            self._share, self._watch = (position, count), self._watch.lasting(left)
            return (
                self._watch.over("Searching", self.logs),
                self._watch.size,
                int(self._watch.mode[0]),
            )

        shares = []
        for logs, size, mode in workers.each(work, range(count)):
            watch.absorb(size, mode)
            shares.append(logs if logs is not None and watch.fits else [])
        return [max(own, key=len) for own in zip(*shares, strict=False)]

    def logs(self) -> list[Codes]:
        """Each of ``one_of`` has a search of its own, without those that came before it."""
        roles, target = np.zeros(self._bound, dtype=np.uint32), self._target
        if any(item >= self._bound for item in target.required):
            return []
        roles[list(target.required)] = kernels.REQUIRED
        if not target.one_of or set(target.one_of) & set(target.required):
            return self._from_root(roles)
        logs = []
        for item in target.one_of:
            if item < self._bound and self._watch.mode[0] != kernels.STOP:
                roles[item] = kernels.REQUIRED
                logs += self._from_root(roles)
                roles[item] = kernels.BANNED
        return logs

    def _space(self, cells: int, bits: int, log: int) -> Space:
        items = self._bound + 1
        return Space(
            np.empty(cells, dtype=np.uint32),
            np.empty(items + bits, dtype=np.uint64),
            np.zeros(items, dtype=np.uint32),
            np.full(items, kernels.DROPPED, dtype=np.uint32),
            np.empty(items, dtype=np.uint32),
            np.zeros(min(self._longest, items) + 2, dtype=kernels.NODE),
            np.empty(log, dtype=np.uint32),
            self._watch.new_totals(),
        )

    def _from_root(self, roles: Codes) -> list[Codes]:
        cells = 3 * (self._bound + self._entries) + 8 * self._baskets.rows + 512
        top = self._space(cells, 2 * self._entries, kernels.RECORD + self._bound)
        kernels.plant(*self._baskets, roles, self._query, top)
        root = top.nodes[0]
        root["free_cells"] *= root["words"] > 0
        idle: list[Space] = []

        def explore(span: tuple[int, int]) -> Codes:
            try:
                space = idle.pop()
            except IndexError:
                space = _with_root(self._space(*_first_sizes(root, cells, self._entries)), top)
            before = space.totals.copy()
            while True:
                space.nodes[0] = root
                lack = kernels.explore(top.cells, *span, self._query, space, self._watch.mode)
                if not lack:
                    idle.append(space)
                    return space.log[int(before[2]) : int(space.totals[2])]
                before[2] *= lack != kernels.NO_LOG
                space.totals[:] = before
                space = _with_root(_enlarged(space, lack), top)

        candidates = int(root["open"]) if root["fixed"] < self._query.max_size else 0
        # The frequent items have the most baskets, so their tasks get the fewest items.
        tasks = min(4 + self._entries // 8192, _TASKS)
        cuts = {candidates * task * (task + 9) // (tasks * (tasks + 9)) for task in range(tasks)}
        spans = list(pairwise(sorted({*cuts, candidates})))
        position, count = self._share
        logs = [top.log[:0]] * len(spans)
        logs[position::count] = threads.spread(
            explore, spans[position::count], self._entries * candidates
        )
        top.totals[:] *= position == 0
        return [top.log[: int(top.totals[2])], *logs]


def _first_sizes(root: Any, cells: int, entries: int) -> tuple[int, int, int]:
    """Cells, bits and log for a thread. Memory that is never touched is free, so these are generous."""
    return min(2 * cells, _MOST_CELLS), root["free_bits"] + 2 * entries, min(256 * entries, 2**24)


def _with_root(space: Space, top: Space) -> Space:
    for name, end in ("path", "length"), ("cells", "free_cells"), ("bits", "free_bits"):
        getattr(space, name)[: top.nodes[0][end]] = getattr(top, name)[: top.nodes[0][end]]
    return space


def _enlarged(space: Space, lack: int) -> Space:
    if lack == kernels.NO_LOG:
        return space._replace(log=np.empty(4 * len(space.log), dtype=np.uint32))
    if lack == kernels.NO_BITS:
        return space._replace(bits=np.empty(4 * len(space.bits), dtype=np.uint64))
    if len(space.cells) >= _MOST_CELLS:
        raise LikelierError("These baskets are too many and too large to search. Take a sample.")
    return space._replace(cells=np.empty(min(2 * len(space.cells), _MOST_CELLS), dtype=np.uint32))


def expanded(stock: Stock, target: Target, logs: Sequence[Codes]) -> Sets:
    """The sets that logs stand for, each item as its value. Equal counts keep the logs' order."""
    values, dtype = stock.values, stock.value_type
    ends = np.cumsum([0, *map(len, logs)])
    share = min(threads.allowed(), _MOST_GROUPS) if ends[-1] > 50_000 else 1
    cuts = np.abs(ends[:, None] - np.linspace(0, ends[-1], share + 1)).argmin(axis=0)
    groups = [logs[first:last] for first, last in pairwise(cuts)]
    sizes = np.zeros((share, stock.most + 1, 2), dtype=np.int64)
    for own, group in zip(sizes, groups, strict=True):
        for log in group:
            measure(log, own)
    counts = np.flatnonzero(sizes[:, :, 0].any(axis=0))[::-1]
    used = sizes[:, counts].swapaxes(0, 1)
    running = used.reshape(-1, 2).cumsum(axis=0).reshape(used.shape)
    sizes[:, counts] = (running - used).swapaxes(0, 1)
    rows, entries = used.sum(axis=(0, 1))
    offsets, items = np.empty(rows + 1, dtype=np.int64), np.empty(entries, dtype=dtype)
    offsets[-1] = entries

    def write(position: int) -> None:
        scratch, limits = (
            np.empty((4, stock.longest + 1), np.int64),
            (target.min_size, target.max_size),
        )
        for log in groups[position]:
            expand(log, values, limits, sizes[position], scratch, offsets, items)

    threads.spread(write, range(share), entries)
    return Sets(Ragged(offsets, items), np.repeat(counts, used[:, :, 0].sum(axis=1)))
