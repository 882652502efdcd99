"""Baskets, from whatever form they come in."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, Self

import numpy as np
import polars as pl

from likelier.baskets import lists, order_lines, rows, text_lines
from likelier.baskets.lists import Gathered
from likelier.baskets.stock import Items, Stock
from likelier.core.errors import LikelierError, check_whole
from likelier.core.words import counted, listed
from likelier.sampling.opening import plain
from likelier.tables.files import File
from likelier.tables.names import Named
from likelier.tables.sources import open_files
from likelier.tables.table import Data, Table, scan
from likelier.tables.types import Options


class Baskets:
    """Sets of items, held as codes. An item counts once in a basket, and blanks are left out.

    Parameters
    ----------
    baskets
        Lists of items, which are text or whole numbers; a dict of them; or a column of lists.

    Examples
    --------
    >>> Baskets([["tea", "milk", "tea"], ["jam"]])
    <2 baskets of 3 items, such as 'jam', 'milk' and 'tea'>
    """

    stock: Stock
    #: What was inferred or left out.
    notes: tuple[str, ...]
    _ids: pl.Series | None

    def __init__(self, baskets: Iterable[Any] | Gathered) -> None:
        found = baskets if isinstance(baskets, Gathered) else lists.gather(baskets)
        self.stock = Stock.of(found.offsets, found.codes, found.spellings)
        self.notes, self._ids = tuple(found.notes), found.ids

    @classmethod
    def read(cls, path: Any, **options: Any) -> Self:
        """Read files or sheets with one basket a line.

        The options are ``separator``, ``encoding``, ``sheet``, ``missing``, ``skip_footer``, and
        ``header``, the number of lines above the baskets.
        """
        return cls(text_lines.gather(open_files(_paths(path) or [path]), Options.named(options)))

    @classmethod
    def from_lines(
        cls, data: Data, *, basket: Named, item: Named, quantity: str | None = None
    ) -> Self:
        """From order lines: each row names a basket, in one column or several, and one item.

        ``quantity`` names a column in which 0 or less marks a return, which is left out.

        Examples
        --------
        >>> lines = {"order": [7, 8, 7], "product": ["tea", "jam", "milk"]}
        >>> list(Baskets.from_lines(lines, basket="order", item="product"))
        [['milk', 'tea'], ['jam']]
        """
        return cls(order_lines.gather(plain(data, "Mining baskets"), basket, item, quantity))

    @classmethod
    def from_columns(
        cls,
        data: Data,
        columns: Named = None,
        *,
        ignore: Named = None,
        one_hot: bool | None = None,
        bins: int = 4,
        counts: str | None = None,
    ) -> Self:
        """From a table with one basket a row.

        If its columns mark what a row holds, their names are the items; ``one_hot`` says so where
        the guess is wrong. Otherwise the items are ``column=value``, with numbers in ``bins`` of
        about equal frequency. ``counts`` names a column of row frequencies.

        Examples
        --------
        >>> list(Baskets.from_columns({"tea": [1, 0], "milk": [1, 1]}))
        [['milk', 'tea'], ['milk']]
        >>> list(Baskets.from_columns({"drink": ["tea", "tea"], "size": ["S", "L"]}))
        [['drink=tea', 'size=S'], ['drink=tea', 'size=L']]
        """
        check_whole("bins", bins, 2)
        return cls(
            rows.gather(plain(data, "Mining baskets"), columns, ignore, one_hot, bins, counts)
        )

    def without(self, items: Items = None, *, over: int | None = None) -> Self:
        """Leave out these items, and then the baskets with ``over`` so many items.

        Examples
        --------
        >>> list(Baskets([["bag", "tea"], ["jam", "milk", "tea"]]).without("bag", over=2))
        [['tea']]
        """
        stock, notes, ids = self.stock, list(self.notes), self._ids
        kept = stock.baskets
        if codes := stock.find(items, "The list of items to leave out"):
            kept = kept.keeping(~np.isin(kept.items, codes))
            notes.append(f"Left out {listed(stock.by_code[codes])}.")
        if over is not None:
            check_whole("over", over, 1)
            small = np.flatnonzero(kept.sizes <= over)
            if large := kept.rows - len(small):
                notes.append(
                    f"Left out {counted(large, 'basket')} of over {counted(over, 'item')}."
                )
                kept, ids = kept.take(small), self.ids[small]
        return type(self)(Gathered(*kept, stock.by_code, notes, ids))

    @property
    def ids(self) -> pl.Series:
        """What names each basket, or else its position."""
        return pl.int_range(len(self), eager=True) if self._ids is None else self._ids

    @property
    def items(self) -> pl.DataFrame:
        """Each ``item`` with its ``count`` and ``support``, the most frequent first."""
        counts = self.stock.counts
        return pl.DataFrame(
            {"item": self.stock.by_code, "count": counts, "support": counts / len(self)}
        )

    def __len__(self) -> int:
        return self.stock.size

    def __iter__(self) -> Iterator[list[Any]]:
        stock = self.stock
        values = stock.values.astype(stock.value_type)[stock.baskets.items]
        column = stock.lists("", stock.baskets._replace(items=values)).list.sort()
        for first in range(0, len(column), 10_000):
            yield from column.slice(first, 10_000).to_list()

    def __repr__(self) -> str:
        labels = self.stock.by_code
        some = f", such as {listed(labels.head(3))}" if len(labels) else ""
        return f"<{counted(len(self), 'basket')} of {counted(len(labels), 'item')}{some}>"


def _paths(source: object) -> list[Any]:
    """The paths that a source names. Text in a list is a basket typed wrongly unless it is a file."""
    if isinstance(source, str | os.PathLike):
        return [source]
    several = isinstance(source, list | tuple) and all(
        isinstance(path, os.PathLike | File) or (isinstance(path, str) and os.path.isfile(path))  # noqa: PTH113
        for path in source
    )
    return list(source) if several else []  # type: ignore[call-overload]


def _holds_baskets(given: Mapping[Any, Any]) -> bool:
    """A dict's values are baskets, not columns, if their lengths differ or they share their items."""
    if not all(isinstance(own, list | tuple | set | frozenset) for own in given.values()):
        return False
    if len(set(map(len, given.values()))) > 1 or any(
        isinstance(own, set) for own in given.values()
    ):
        return True
    cells = [[str(cell) for cell in islice(own, 100)] for own in islice(given.values(), 1000)]
    distinct = {cell for own in cells for cell in own}
    shared = len(distinct) < sum(map(len, cells)) and all(
        len(set(own)) == len(own) for own in cells
    )
    return shared and not distinct <= {"0", "1", "True", "False"}


def any_baskets(source: Any) -> Baskets:
    if isinstance(source, Baskets):
        return source
    if paths := _paths(source):
        files = open_files(paths)
        options = text_lines.table_options(files[0], Options())
        return (
            Baskets.read(files) if options is None else Baskets.from_columns(scan(files, **options))
        )
    if isinstance(source, Mapping) and _holds_baskets(source):
        return Baskets(source)
    records = isinstance(source, list) and source and isinstance(source[0], Mapping)
    if records or isinstance(source, Table | Mapping | pl.LazyFrame) or hasattr(source, "columns"):
        return Baskets.from_columns(source)
    return Baskets(source)


def as_baskets(source: Any) -> Baskets:
    """Baskets to search in, of which there must be some."""
    if not len(baskets := any_baskets(source)):
        raise LikelierError(" ".join(["There are no baskets.", *baskets.notes]))
    return baskets
