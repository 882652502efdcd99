"""One file or frame of a source, and the batches of rows that it yields."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from likelier.core.arrays import Flags, Ints
from likelier.core.errors import LikelierError
from likelier.tables.types import ColumnType

#: What messages call a source that is no file.
IN_MEMORY = "the data"

_BATCH_CELLS = 2**21


def batch_rows(columns: int) -> int:
    """Rows that keep a batch near the processor's cache, yet outweigh the cost per column."""
    return min(max(_BATCH_CELLS // max(columns, 1), 4096), 2**17)


@dataclass(frozen=True)
class Batch:
    """Consecutive rows, the unit of all work, which remember where they came from."""

    frame: pl.DataFrame
    source: str
    #: As a spreadsheet numbers them in a file of text or cells; positions from 0 in memory.
    rows: range | Ints
    types: dict[str, ColumnType] = field(default_factory=dict)
    #: How many rows of the source come before.
    start: int = 0

    @cached_property
    def dtypes(self) -> dict[str, pl.DataType]:
        """Asked of Polars once, since it builds each anew, and an Enum's slowly."""
        return dict(zip(self.frame.columns, self.frame.dtypes, strict=True))

    def typed(self, frame: pl.DataFrame, types: dict[str, ColumnType], start: int) -> Batch:
        batch = Batch(frame, self.source, self.rows, types, start)
        if frame is self.frame:
            vars(batch)["dtypes"] = self.dtypes
        return batch

    @property
    def row_numbers(self) -> Ints:
        rows = self.rows
        return np.arange(rows.start, rows.stop) if isinstance(rows, range) else rows

    def where(self, keep: Flags) -> Batch:
        return replace(self, frame=self.frame.filter(keep), rows=self.row_numbers[keep])

    def take(self, positions: Ints) -> Batch:
        rows = self.rows
        numbers = positions + rows.start if isinstance(rows, range) else rows[positions]
        return replace(self, frame=self.frame[positions], rows=numbers)

    def only(self, names: Collection[str]) -> Batch:
        return (
            self if len(names) == self.frame.width else replace(self, frame=self.frame[list(names)])
        )

    def bare(self) -> Batch:
        """Only where the rows came from."""
        return replace(self, frame=pl.DataFrame())

    def place(self, position: int) -> str:
        if self.source == IN_MEMORY:
            return f"Row {self.rows[position]} (counting from 0)"
        return f"{self.source}, row {self.rows[position]}"


def joined(batches: Sequence[Batch]) -> Batch:
    """Several batches as one, under the name of the first one's source."""
    first = batches[0]
    if len(batches) == 1:
        return first
    rows = np.concatenate([batch.row_numbers for batch in batches])
    return replace(first, frame=stacked([batch.frame for batch in batches]), rows=rows)


def stacked(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    try:
        return frames[0] if len(frames) == 1 else pl.concat(frames, how="vertical_relaxed")
    except pl.exceptions.PolarsError as error:
        raise LikelierError(f"The files do not form one table: {error}") from error


class Restart(Exception):
    """A guess made at the start of a source proved wrong and was mended: read it again."""


@dataclass
class Part:
    """A file or frame with its cells as they are stored. It yields at least one batch."""

    name: str
    columns: list[str]
    #: Given the columns that need not come as text, should the part find plain numbers in them.
    batches: Callable[[Collection[str]], Iterator[Batch]]
    #: Whether the source has types of its own, so that text in it is text on purpose.
    typed: bool
    separator: str | None = None
    notes: Sequence[str] = ()
    #: Holds on to a spooled copy for as long as the part may be read.
    spool: object = None


def numbered(frames: Iterator[pl.DataFrame], source: str, first_row: int) -> Iterator[Batch]:
    for frame in frames:
        yield Batch(frame, source, range(first_row, first_row + frame.height))
        first_row += frame.height


def slices(frame: pl.DataFrame) -> Iterator[pl.DataFrame]:
    rows = batch_rows(frame.width)
    return iter([frame]) if frame.height <= rows else frame.iter_slices(rows)


def streamed(query: pl.LazyFrame) -> Iterator[pl.DataFrame]:
    schema, empty = query.collect_schema(), True
    for frame in query.collect_batches(chunk_size=batch_rows(len(schema))):
        empty = False
        yield frame
    if empty:
        yield pl.DataFrame(schema=schema)
