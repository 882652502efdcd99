"""Baskets in the coded form that every search starts from, and the way back to their labels."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from arro3.core import Array, list_array
from numpy.typing import NDArray

from likelier.baskets.layout_kernels import recode_rows
from likelier.baskets.ragged import Ragged
from likelier.core import limits
from likelier.core.arrays import Codes, Ints, frozen, offsets_of
from likelier.core.errors import LikelierError
from likelier.core.words import listed, quoted
from likelier.tables.labels import LabelIndex, label_text

#: Wherever items are named: one, several, or none.
type Items = str | int | Iterable[str | int] | None


def as_items(named: Items) -> list[object]:
    if named is None:
        return []
    return [named] if isinstance(named, str) or not isinstance(named, Iterable) else list(named)


def check_extent(baskets: int, entries: int) -> None:
    if baskets > limits.BASKETS or entries > limits.BASKET_ENTRIES:
        raise LikelierError(
            f"There are {baskets:,} baskets or more, with {entries:,} items in all; the limits are "
            f"{limits.BASKETS:,} and {limits.BASKET_ENTRIES:,}. Take a sample."
        )


@dataclass(frozen=True, eq=False)
class Stock:
    """An item's code is its rank by falling frequency, so the frequent items of a basket come first."""

    baskets: Ragged
    counts: Ints
    #: Sorted, and either text or whole numbers.
    labels: pl.Series
    #: Where each item is among the labels.
    places: Ints

    @classmethod
    def of(cls, offsets: Ints, codes: Codes, spellings: pl.Series) -> Stock:
        """From rows of positions in ``spellings``, which may repeat, be unused, or be null."""
        check_extent(len(offsets) - 1, len(codes))
        labels = spellings.drop_nulls().unique().sort()
        places = (spellings.rank("dense") - 1).fill_null(len(labels)).to_numpy(writable=True)
        seen = np.zeros((len(labels) + 1, 2), dtype=np.int64)
        ends, items = np.zeros(len(offsets), dtype=np.int64), np.empty(len(codes), dtype=np.uint32)
        recode_rows(offsets, frozen(codes), places.astype(np.uint32), seen, ends, items)
        counts, rows = seen[:-1, 1], Ragged(ends, items[: ends[-1]])
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        # Turning the rows into columns and back sorts them all at once.
        baskets = rows.transposed(counts).transposed(rows.sizes, order)
        used = counts > 0
        return cls(baskets, counts[order], labels.filter(used), (np.cumsum(used) - 1)[order])

    @property
    def size(self) -> int:
        return self.baskets.rows

    @cached_property
    def longest(self) -> int:
        return int(self.baskets.sizes.max(initial=0))

    @property
    def most(self) -> int:
        """The count of the most frequent item."""
        return int(self.counts[:1].sum())

    def frequent(self, min_count: int) -> int:
        """How many items are in so many baskets."""
        return int(np.count_nonzero(self.counts >= min_count))

    @cached_property
    def by_code(self) -> pl.Series:
        return self.labels.gather(self.places)

    @cached_property
    def index(self) -> LabelIndex:
        return LabelIndex(self.by_code.to_list())

    def hint(self, item: object) -> str:
        names = {own.lower(): own for own in list(self.index.exact)[:20_000]}
        near = [names[own] for own in get_close_matches(label_text(item).lower(), names, 3)]
        return f" Did you mean {listed(near, 'or')}?" if near else ""

    def find(self, named: Items, argument: str) -> list[int]:
        """The codes of items that must exist."""
        codes = []
        for item in as_items(named):
            if (code := self.index.find(item)) is None:
                raise LikelierError(
                    f"{argument} names {quoted(item)}, which no basket holds.{self.hint(item)}"
                )
            codes.append(code)
        return sorted(set(codes))

    @cached_property
    def dtype(self) -> pl.DataType:
        """Of an item in a result. Text is an Enum, which takes a byte or two and not sixteen."""
        if self.labels.dtype == pl.String:
            return pl.Enum(self.labels)
        return pl.Int32() if self.labels.is_between(0, 2**31 - 1).all() else self.labels.dtype

    @cached_property
    def values(self) -> Ints:
        """What kernels write for each item. Values rise as labels do."""
        return self.by_code.to_numpy().astype(np.int64) if self.dtype == pl.Int32 else self.places

    @cached_property
    def value_type(self) -> np.dtype[Any]:
        if not isinstance(self.dtype, pl.Enum):
            return np.dtype(np.uint32)
        physical: np.dtype[Any] = pl.Series(dtype=self.dtype).to_physical().to_numpy().dtype
        return physical

    def lists(self, name: str, rows: Ragged) -> pl.Series:
        """Rows of values as a column of lists of labels, which shares their memory."""
        offsets, values = rows
        if not len(values):
            return pl.Series(name, [[]] * (len(offsets) - 1), dtype=pl.List(self.dtype))
        plain = values.view(np.int32) if self.dtype == pl.Int32 else values
        lists = pl.Series(list_array(Array.from_numpy(offsets), Array.from_numpy(plain)))
        if isinstance(self.dtype, pl.Enum):
            lists = lists.list.eval(pl.element().cat.to(self.dtype))
        elif self.dtype != pl.Int32:
            flat = Array.from_arrow(self.labels[values])
            lists = pl.Series(list_array(Array.from_numpy(offsets), flat))
        return lists.alias(name)

    def codes_of(self, values: NDArray[Any]) -> Codes:
        order = np.argsort(self.values).astype(np.uint32)
        return order[np.searchsorted(self.values[order], values)]

    def coded(self, lists: pl.Series) -> Ragged:
        """The reverse of ``lists``, to the items' codes."""
        flat = lists.explode().drop_nulls()
        if isinstance(self.dtype, pl.Enum) or self.dtype == pl.Int32:
            values = flat.to_physical()
        else:
            values = self.labels.search_sorted(flat)
        return Ragged(offsets_of(lists.list.len().to_numpy()), self.codes_of(values.to_numpy()))
