"""Finding the subsets of frequent sets, and counting those that a search has passed over."""

from itertools import count

import numpy as np
import polars as pl
from numpy.typing import NDArray

from likelier.baskets import subset_kernels as kernels
from likelier.baskets.ragged import Ragged, stacked
from likelier.baskets.room import Room, Size
from likelier.baskets.search import Sets
from likelier.baskets.stock import Stock
from likelier.baskets.strata import Strata
from likelier.baskets.subset_kernels import Index
from likelier.core.arrays import Ints, offsets_of


def scratch(cells: int = 64) -> NDArray[np.uint64]:
    return np.zeros((4, cells), dtype=np.uint64)


def indexed(sets: Ragged, numbers: Ints) -> Index:
    """An index of distinct sets, with all their subsets among them, to a number for each."""
    for attempt in count(1):
        slots = np.zeros(2 ** (2 * sets.rows).bit_length(), dtype=np.uint64)
        index = Index(*sets, slots, attempt << 32)
        if kernels.fill(index, numbers, scratch()):
            break
    return index


def missing_subsets(stock: Stock, sets: Sets, named: list[int], room: Room) -> Sets | None:
    """The subsets that a search for sets with the ``named`` items left out, if they fit."""
    rows = sets.rows
    for value in stock.values[named]:
        holders = rows.take(rows.owners[rows.items == value])
        rest = holders.keeping(holders.items != value)
        rows = stacked([rows, rest.take(np.flatnonzero(rest.sizes))])
        fresh: pl.Series = stock.lists("", rows).is_first_distinct()
        rows = rows.take(np.flatnonzero(fresh.to_numpy()))
        if not room.holds(Size(rows.rows, len(rows.items))):
            return None
    rows = rows.take(np.arange(len(sets.counts), rows.rows))
    counts = Strata.whole(stock).counts(rows._replace(items=stock.codes_of(rows.items)))
    return Sets(rows, counts[:, 0].astype(np.int64))


def candidates_by_size(sets: Ragged) -> list[int]:
    """From size 2 on, how many sets have only frequent subsets."""
    sizes, index = sets.sizes, indexed(sets, np.arange(1, sets.rows + 1))
    singles = int(np.count_nonzero(sizes == 1))
    out = np.zeros(sizes.max(initial=1) + 2, dtype=np.int64)
    out[2] = singles * (singles - 1) // 2
    for size in range(2, len(out) - 1):
        rows = np.flatnonzero(sizes == size)
        members = sets.take(rows).items.reshape(-1, size)
        order = np.lexsort(members.T[::-1])
        starts = np.flatnonzero(np.diff(members[order, :-1], axis=0).any(axis=1)) + 1
        groups = offsets_of(np.diff(starts, prepend=0, append=len(rows)))
        kernels.count_candidates(index, rows[order], groups, scratch()[0], out)
    return [int(candidates) for candidates in out[2:]]
