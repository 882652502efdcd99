"""One file or frame of a source, and the batches of rows that it yields."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import batched
from typing import NamedTuple

import numpy as np
import polars as pl

from likelier.core.arrays import Flags, Ints
from likelier.core.errors import LikelierError
from likelier.tables.types import ColumnType

#: What messages call a source that is no file.
IN_MEMORY = "the data"

_BATCH_CELLS = 2**21
#: Batches in a partition, which is what one worker reads and summarises at a time.
PARTITION_BATCHES = 8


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
    #: Each row's place among those of the source, once some have been left out.
    picked: Ints | None = None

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

    @property
    def positions(self) -> Ints:
        own = self.picked
        return np.arange(self.start, self.start + len(self.rows)) if own is None else own

    def where(self, keep: Flags) -> Batch:
        return self._part(self.frame.filter(keep), np.flatnonzero(keep))

    def take(self, positions: Ints) -> Batch:
        return self._part(self.frame[positions], positions)

    def _part(self, frame: pl.DataFrame, positions: Ints) -> Batch:
        rows = self.rows
        numbers = positions + rows.start if isinstance(rows, range) else rows[positions]
        picked = positions + self.start if self.picked is None else self.picked[positions]
        return replace(self, frame=frame, rows=numbers, picked=picked)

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
    picked = np.concatenate([batch.positions for batch in batches])
    return replace(first, frame=stacked([own.frame for own in batches]), rows=rows, picked=picked)


def stacked(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    try:
        return frames[0] if len(frames) == 1 else pl.concat(frames, how="vertical_relaxed")
    except pl.exceptions.PolarsError as error:
        raise LikelierError(f"The files do not form one table: {error}") from error


class Restart(Exception):
    """A guess made at the start of a source proved wrong and was mended: read it again."""


class Snag(Exception):
    """Rows that cannot be read as their file was taken to be written. Its part may know a remedy."""

    @property
    def kind(self) -> str:
        return str(self.args[0])


class Needs(NamedTuple):
    #: A part may leave out the others.
    columns: list[str]
    #: Those that need not come as text, should the part find plain numbers in them.
    numeric: Collection[str]


@dataclass
class Part:
    """A file or frame with its cells as they are stored. It yields at least one batch."""

    name: str
    columns: list[str]
    batches: Callable[[Needs], Iterator[Batch]]
    #: Whether the source has types of its own, so that text in it is text on purpose.
    typed: bool
    separator: str | None = None
    notes: Sequence[str] = ()
    #: Holds on to a spooled copy for as long as the part may be read.
    spool: object = None
    #: About how many it has, or somewhat more; 0 if that is not known.
    rows: int = 0
    #: Given how many columns are needed, parts that another process can read from the file.
    cut: Callable[[int], Iterator[Part]] | None = None
    mend: Callable[[Snag], None] | None = None

    def partition(self, batches: Callable[[Needs], Iterator[Batch]], rows: int) -> Part:
        return Part(self.name, [], batches, self.typed, self.separator, rows=rows)


def partitions(part: Part, width: int) -> Iterator[Part]:
    """What has no file that a worker can open is read here, and travels with its partitions."""
    if part.cut is not None:
        return part.cut(width)

    def holding(group: tuple[Batch, ...]) -> Part:
        return part.partition(lambda _: iter(group), sum(own.frame.height for own in group))

    return map(
        holding, batched(part.batches(Needs(part.columns, ())), PARTITION_BATCHES, strict=False)
    )


def numbered(frames: Iterator[pl.DataFrame], source: str, first_row: int) -> Iterator[Batch]:
    for frame in frames:
        yield Batch(frame, source, range(first_row, first_row + frame.height))
        first_row += frame.height


def slices(frame: pl.DataFrame) -> Iterator[pl.DataFrame]:
    rows = batch_rows(frame.width)
    return iter([frame]) if frame.height <= rows else frame.iter_slices(rows)


def streamed(query: pl.LazyFrame, rows: int = 0) -> Iterator[pl.DataFrame]:
    """Frames of about so many rows, as Polars makes them: to ask it for one size would copy them all."""
    schema = query.collect_schema()
    rows, held, any_given = rows or batch_rows(len(schema)), [], False
    for frame in query.collect_batches():
        held.append(frame)
        if 3 * (height := sum(map(len, held))) >= rows:
            yield from stacked(held).iter_slices(-(-height // max(round(height / rows), 1)))
            held, any_given = [], True
    if held or not any_given:
        yield stacked(held or [pl.DataFrame(schema=schema)])
