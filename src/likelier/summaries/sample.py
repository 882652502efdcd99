"""A uniform sample of bounded size, which is the whole table until that is too large.

It is the rows with the smallest random keys. A key depends only on the seed and the row's position,
so any number of threads or workers arrive at the same rows. Where rows stand for several cases, keys are
divided by their weights, so that it is a sample of the cases.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from likelier.core import limits
from likelier.core.arrays import Floats, Ints, floats, offsets_of
from likelier.tables.batch import Batch, joined
from likelier.tables.columns import frequencies, numbers
from likelier.tables.passes import Fold
from likelier.tables.table import Table, mapped
from likelier.tables.types import Wanted


def affordable_rows(cells_a_row: int) -> int:
    return min(max(limits.SAMPLE_CELLS // max(cells_a_row, 1), 1000), limits.SAMPLE_ROWS)


def generator(seed: int, stream: int = 0, skip: int = 0) -> np.random.Generator:
    """Not ``default_rng(seed)``: users make data with that, which the keys would then follow."""
    source = np.random.SeedSequence(seed, spawn_key=(0x6C6B, stream))
    return np.random.Generator(np.random.PCG64(source).advance(skip))


def random_keys(seed: int, start: int, count: int) -> Floats:
    return generator(seed, skip=start).random(count)


def keys_at(seed: int, positions: Ints) -> Floats:
    """Of rising positions that lie close together, as those of one batch do."""
    if not len(positions):
        return np.empty(0)
    keys = random_keys(seed, first := int(positions[0]), int(positions[-1]) - first + 1)
    return keys if len(keys) == len(positions) else keys[positions - first]


def safe_limits(wanted: Floats | float, rows: Floats | float) -> Floats:
    """Keys under these are too few less than once in a billion times."""
    return floats((wanted + 7 * np.sqrt(wanted) + 25) / np.maximum(rows, 1))


class _Rows(Protocol):
    def take(self, positions: Ints, /) -> Self: ...


class Sample[Rows: _Rows]:
    """The ``size`` rows with the smallest keys, of those under ``limit``, in pieces and in order."""

    def __init__(self, size: int, limit: float = np.inf) -> None:
        self._size, self.limit = size, limit
        self.pieces: list[tuple[Rows, Floats]] = []
        #: How many rows it was drawn from, and how many it has.
        self.seen = self.held = 0

    def under_limit(self, rows: Rows, keys: Floats) -> tuple[Rows, Floats]:
        if self.limit == np.inf or len(kept := np.flatnonzero(keys < self.limit)) == len(keys):
            return rows, keys
        return rows.take(kept), keys[kept]

    def add(self, pieces: list[tuple[Rows, Floats]], seen: int, limit: float = np.inf) -> None:
        """Take in what is under ``limit`` of so many further rows."""
        self.limit = min(self.limit, limit)
        self.pieces += [
            own for at, own in enumerate(pieces) if len(own[1]) or not (at or self.pieces)
        ]
        self.seen, self.held = self.seen + seen, self.held + sum(len(keys) for _, keys in pieces)
        if self.held > 1.3 * self._size:
            self.prune()

    def prune(self) -> None:
        if self.held > self._size:
            keys = np.concatenate([keys for _, keys in self.pieces])
            self.limit = min(self.limit, float(np.partition(keys, self._size)[self._size]))
            self.held = self._size
            for at, own in enumerate(self.pieces):
                self.pieces[at] = self.under_limit(*own)

    @property
    def rows(self) -> list[Rows]:
        return [rows for rows, _ in self.pieces]

    def thinned(self, weights: Floats) -> Floats:
        """The weights of its rows, given those that they had in the table."""
        if self.held == self.seen:
            return weights
        keys = np.concatenate([keys for _, keys in self.pieces])
        return thinned_weights(weights, keys * weights, self.limit) / max(self.limit, 1)


def thinned_weights(weights: Floats, keys: Floats, rates: Floats | float) -> Floats:
    """How many of each row's cases are drawn at a rate: that share, rounded up or down by its key."""
    return floats(np.ceil(weights * rates - keys))


def smallest_of_each(groups: Ints, keys: Floats, wanted: Ints) -> Ints:
    """The rows with the smallest keys, so many of each group, in their order."""
    order = np.lexsort((keys, groups))
    ranks = np.arange(len(order)) - offsets_of(np.bincount(groups))[groups[order]]
    return np.sort(order[ranks < wanted[groups[order]]])


class Offer[Rows, Sums](NamedTuple):
    """Of one batch: rows to draw from, their positions in the source, and sums over all of them."""

    rows: Rows
    positions: Ints
    sums: Sums
    weights: Floats | None = None


#: The sums over some rows, and then what ``Sample.add`` takes.
type _Drawn[Sums] = tuple[Sums, list[Any], int, float]


def sampled[Rows: _Rows, Sums](
    table: Table,
    wanted: Mapping[str, Wanted],
    offer: Callable[[Batch], Offer[Rows, Sums]],
    add: Callable[[Sums, Sums], Sums],
    size: int,
    seed: int,
    *,
    among: float | None = None,
    fill: bool = True,
) -> tuple[Sample[Rows], Sums]:
    """A sample of what the batches offer, and their sums.

    Only about ``size`` rows ever leave their partitions, given ``among`` how many they are drawn: by
    default the table's rows. Should there prove to be far fewer, ``fill`` makes a second pass.
    """
    among = 0.97 * table.rows if among is None else among
    rate = float(safe_limits(size, among))
    limit, weighted = rate if rate < 1 else np.inf, False

    def prepare(first: Batch) -> Fold[_Drawn[Sums], tuple[Sample[Rows], Sums]]:
        nonlocal limit, weighted
        if rate < 1 and (weights := offer(first).weights) is not None:
            limit, weighted = 1.5 * rate / float(weights.mean()) if weights.any() else np.inf, True
        return summarise, merge

    def gathered(parts: Iterator[_Drawn[Sums]], sample: Sample[Rows]) -> Sums:
        sums, pieces, seen, own = next(parts)
        sample.add(pieces, seen, own)
        for more, pieces, seen, own in parts:
            sample.add(pieces, seen, own)
            sums = add(sums, more)
        sample.prune()
        return sums

    def summarise(batches: Iterator[Batch]) -> _Drawn[Sums]:
        sample = Sample[Rows](size, limit)

        def work(batch: Batch) -> _Drawn[Sums]:
            rows, positions, sums, weights = offer(batch)
            keys = keys_at(seed, positions)
            if weights is not None:
                keys /= np.maximum(weights, 1e-300)
            return sums, [sample.under_limit(rows, keys)], len(positions), np.inf

        sums = gathered(mapped(work, batches), sample)
        return sums, sample.pieces, sample.seen, sample.limit

    def merge(parts: Iterator[_Drawn[Sums]]) -> tuple[Sample[Rows], Sums]:
        return (sample := Sample[Rows](size, limit)), gathered(parts, sample)

    sample, sums = table.fold_from(prepare, wanted)
    if fill and sample.held < min(size, sample.seen):
        return sampled(
            table, wanted, offer, add, size, seed, among=0 if weighted else sample.seen, fill=False
        )
    return sample, sums


def sample_rows(
    table: Table, wanted: Mapping[str, Wanted], size: int, seed: int = 0, counts: str | None = None
) -> tuple[Batch, int]:
    """At most ``size`` rows, and how many there are in all. The column ``counts`` is thinned."""

    def offer(batch: Batch) -> Offer[Batch, int]:
        if counts is None:
            return Offer(batch, batch.positions, 0)
        batch = batch.where((weights := frequencies(batch, counts)) > 0)
        return Offer(batch, batch.positions, 0, weights[weights > 0])

    sample, _ = sampled(table, wanted, offer, max, size, seed)
    return held_rows(sample, counts), sample.seen


def held_rows(sample: Sample[Batch], weights: str | None) -> Batch:
    batch = joined(sample.rows)
    if weights is None or sample.held == sample.seen:
        return batch
    return batch.with_column(weights, sample.thinned(*numbers(batch, [weights])))
