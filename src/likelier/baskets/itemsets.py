"""Frequent itemsets."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from likelier.baskets import room
from likelier.baskets.baskets import Baskets, as_baskets
from likelier.baskets.room import Room, Watch
from likelier.baskets.search import KINDS, Sets, Target, expanded, search
from likelier.baskets.stock import Items, Stock
from likelier.baskets.subsets import candidates_by_size
from likelier.core.errors import LikelierError, check_choice, check_number, check_whole, option
from likelier.core.result import Result
from likelier.core.threads import AnyExecutor, using
from likelier.core.words import counted, percent

#: Rows that a search for the top may find and throw away.
SPARE_ROWS = 200_000
_DEFAULT_TOP = 100


@dataclass(frozen=True, repr=False, eq=False)
class Itemsets(Result):
    """``table`` has ``items``, ``count`` and ``support``, the most frequent set first."""

    baskets: Baskets
    min_count: int
    max_size: int
    memory: float

    def levels(self) -> pl.DataFrame:
        """What Apriori would do at this threshold: for each ``size``, the ``candidates`` whose every
        subset is frequent, and how many of them are ``frequent`` themselves.

        Examples
        --------
        >>> itemsets([["a", "b"], ["a", "b", "c"], ["a", "c"], ["d"]], min_count=2).levels().rows()
        [(1, 4, 3), (2, 3, 2)]
        """
        stock, target = self.baskets.stock, Target(self.min_count, max_size=self.max_size)
        sets = frequent_sets(stock, target, set_room(stock, self.memory)).rows
        candidates = [len(stock.counts), *candidates_by_size(sets)][: self.max_size]
        frequent = np.bincount(sets.sizes, minlength=len(candidates) + 1)[1:]
        sizes = np.arange(1, len(candidates) + 1)
        table = pl.DataFrame({"size": sizes, "candidates": candidates, "frequent": frequent})
        return table.filter(pl.col("candidates") > 0)


def itemsets(
    baskets: object,
    min_support: float | None = None,
    *,
    min_count: int | None = None,
    kind: str = "all",
    min_size: int = 1,
    max_size: int | None = None,
    containing: Items = None,
    top: int | None = None,
    memory: float = 4,
    threads: int | None = None,
    executor: AnyExecutor = None,
) -> Itemsets:
    """Find the sets of items that are in many baskets.

    Parameters
    ----------
    baskets
        ``Baskets``, lists of items, a file with one basket a line, or a table.
    min_support, min_count
        The least share, or number, of baskets that hold a set. With neither, ``top`` is 100.
    kind : {"all", "closed", "maximal"}
        A closed set has no superset in as many baskets, and a maximal one no frequent superset.
    min_size, max_size, containing
        Keep only sets of these sizes, and only those with all of these items.
    top
        Keep so many of the most frequent sets.
    memory
        Gigabytes that the answer may take. A larger one is refused.

    Examples
    --------
    >>> itemsets([["milk", "tea"], ["milk", "jam"], ["milk", "tea"]], min_count=2).table.rows()
    [(['milk'], 3, 1.0), (['tea'], 2, 0.666...), (['milk', 'tea'], 2, 0.666...)]
    """
    check_choice("kind", kind, KINDS)
    if top is not None:
        check_whole("top", top, 1)
    with using(threads, executor):
        held = as_baskets(baskets)
        stock, notes = held.stock, list(held.notes)
        least = room.least_count(min_support, min_count, stock.size)
        target = Target.asked(stock, min_size, max_size, containing, None)
        target, space = replace(target, kind=kind, min_count=least or 1), set_room(stock, memory)
        if least is None and kind == "maximal":
            raise LikelierError(
                f"Whether a set is maximal depends on the threshold. Give one, like "
                f"{option('min_support', 0.01)}."
            )
        if least is None and top is None:
            top = _DEFAULT_TOP
            notes.append(f"With no threshold, {option('top', top)} applies.")
        if top is None or kind == "maximal":
            sets = frequent_sets(stock, target, space)
        else:
            sets = _at_least(stock, target, space, top + 1)
        noun = "itemset" if kind == "all" else f"{kind} itemset"
        if top is not None and len(sets.counts) > top:
            order = np.lexsort((sets.rows.sizes, -sets.counts))
            if sets.counts[order[top]] == sets.counts[order[top - 1]]:
                notes.append("More sets tie with the last one. Smaller ones were put first.")
            sets, noun = sets.take(order[:top]), f"most frequent {noun}"
            if kind != "maximal":
                target = target.at(int(sets.counts[-1]))
    items = stock.lists("items", sets.rows)
    table = pl.DataFrame(
        {"items": items, "count": sets.counts, "support": sets.counts / stock.size}
    )
    answer = f"{counted(table.height, noun)} {threshold_text(stock, target.min_count)}."
    return Itemsets(answer, table, tuple(notes), held, target.min_count, target.max_size, memory)


def threshold_text(stock: Stock, min_count: int) -> str:
    share = percent(min_count / stock.size)
    return f"in at least {min_count:,} of {counted(stock.size, 'basket')} ({share})"


def set_room(stock: Stock, memory: float) -> Room:
    return Room(check_number("memory", memory), room.SET_BYTES, stock.value_type.itemsize)


def sets_within(stock: Stock, target: Target, watch: Watch) -> Sets | None:
    logs = search(stock, target, watch)
    try:
        return None if logs is None else expanded(stock, target, logs)
    except MemoryError:
        return None


def frequent_sets(stock: Stock, target: Target, space: Room) -> Sets:
    """The sets, or a refusal that gives their number and a threshold that fits."""
    watch = Watch(space, room.PATIENCE)
    if (sets := sets_within(stock, target, watch)) is not None:
        return sets
    space = space._replace(gigabytes=min(space.gigabytes, space.taken(watch.size) / 2))

    def size_at(count: int, deadline: float) -> float | None:
        trial = Watch(space, deadline=deadline)
        return None if search(stock, target.at(count), trial) is None else trial.size.rows

    fits = room.fitting(size_at, stock.most, target.min_count, "itemsets")
    others = {"kind": "closed" if target.kind == "all" else "maximal", "max_size": 3, "top": 1000}
    if target.kind == "maximal":
        del others["kind"], others["top"]
    raise watch.refusal(
        "itemsets", threshold_text(stock, target.min_count), fits, target.ways_out(others)
    )


def _at_least(stock: Stock, target: Target, space: Room, rows: int) -> Sets:
    """The most frequent sets: so many or more, unless there are fewer in all."""
    modest = space._replace(rows=4 * rows + SPARE_ROWS)
    count, found = room.descend(
        lambda count, _: sets_within(stock, target.at(count), Watch(modest)),
        stock.most,
        target.min_count,
        lambda sets: len(sets.counts) >= rows,
    )
    above = expanded(stock, target, []) if found is None else found
    if len(above.counts) >= rows or count <= target.min_count:
        return above
    # Very many sets tie at the next count, so only the smallest of them are looked for.
    for size in range(target.min_size, min(target.max_size, stock.longest) + 1):
        sets = frequent_sets(stock, replace(target, min_count=count - 1, max_size=size), space)
        both = Sets.stacked([above, sets.take(np.flatnonzero(sets.counts < count))])
        if len(both.counts) >= rows:
            return both
    return frequent_sets(stock, target, space)
