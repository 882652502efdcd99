"""Consecutive rows, the unit of all work: cutting frames into them, and joining them again."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from likelier.core.arrays import Flags, Floats, Ints
from likelier.core.errors import LikelierError
from likelier.tables.types import ColumnType, type_of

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

    def split(self, most: int) -> Iterator[Batch]:
        if len(self.rows) <= most:
            yield self
            return
        for at in range(0, len(self.rows), most):
            yield Batch(
                self.frame.slice(at, most),
                self.source,
                self.rows[at : at + most],
                self.types,
                self.start + at,
            )

    def with_column(self, name: str, values: Floats) -> Batch:
        """With other values in one of its columns."""
        frame = self.frame.clone()
        return replace(
            self, frame=frame.replace_column(frame.get_column_index(name), pl.Series(name, values))
        )

    def only(self, names: list[str]) -> Batch:
        if names == list(self.dtypes):
            return self
        batch = replace(self, frame=self.frame[names])
        vars(batch)["dtypes"] = {name: self.dtypes[name] for name in names}
        return batch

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
    """Where files store a column in several types, numbers stay numbers, and all else becomes text."""
    if len(frames) == 1:
        return frames[0]
    with suppress(pl.exceptions.SchemaError, pl.exceptions.InvalidOperationError):
        return pl.concat(frames)
    texts = [at for at, own in enumerate(zip(*frames, strict=True)) if not _are_alike(own)]
    try:
        return pl.concat(
            [own.with_columns(pl.nth(texts).cast(pl.String)) for own in frames],
            how="vertical_relaxed",
        )
    except pl.exceptions.PolarsError as error:
        raise LikelierError(f"The files do not form one table: {error}") from error


def inexact(column: pl.Series) -> pl.Series:
    """The rows with whole numbers that a float would round."""
    wide = column.dtype in (pl.Int64, pl.UInt64, pl.Int128)
    return (
        (column.alias("").cast(pl.Float64).abs() >= 2**53).arg_true()
        if wide
        else pl.Series(dtype=pl.UInt32)
    )


def _are_alike(columns: Sequence[pl.Series]) -> bool:
    dtypes = {own.dtype for own in columns if own.dtype != pl.Null}
    if all(own.is_numeric() for own in dtypes):
        return not (
            any(own.is_float() for own in dtypes) and any(len(inexact(own)) for own in columns)
        )
    return len(dtypes) == 1 or {type_of(own).kind for own in dtypes} in ({"date"}, {"other"})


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
