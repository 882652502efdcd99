"""Giving each distinct row of key columns a code that holds from batch to batch."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl

from likelier.core.arrays import Codes, Ints, frozen
from likelier.core.errors import LikelierError
from likelier.core.words import quoted
from likelier.summaries.group_kernels import number_keys
from likelier.tables.batch import Batch, stacked
from likelier.tables.types import type_of
from likelier.tables.views import text_codes


class Numbering:
    """Numbers for whole-number keys, which hold from batch to batch."""

    def __init__(self) -> None:
        self.count = 0
        self._slots, self._rows = np.zeros((1024, 2), dtype=np.int64), np.empty(400, dtype=np.int64)

    def __call__(self, keys: Ints) -> tuple[Codes, Ints]:
        """Each key's number, and the rows where new ones first appear."""
        out, row, before, keys = np.empty(len(keys), dtype=np.uint32), 0, self.count, frozen(keys)
        while True:
            row, self.count = number_keys(keys, row, self._slots, self._rows, self.count, out)
            if row == len(keys):
                return out, self._rows[before : self.count]
            self._grow()

    def _grow(self) -> None:
        used = self._slots[self._slots[:, 1] > 0]
        keys, unused = np.empty(self.count, dtype=np.int64), np.empty(self.count, dtype=np.uint32)
        keys[used[:, 1] - 1] = used[:, 0]
        self._slots = np.zeros((4 * len(self._slots), 2), dtype=np.int64)
        number_keys(frozen(keys), 0, self._slots, np.empty(self.count, dtype=np.int64), 0, unused)
        self._rows = np.resize(self._rows, 4 * len(self._rows))


class _Book:
    """The numbers of keys of one set of types: another file may give the same bits another meaning."""

    def __init__(self, dtypes: list[pl.DataType]) -> None:
        self.dtypes, self._numberings = dtypes, [Numbering() for _ in range(2 * len(dtypes))]
        #: The code of each number.
        self.codes = np.zeros(0, dtype=np.uint32)

    def numbers(self, keys: list[Ints]) -> tuple[Codes, Ints]:
        numberings = iter(self._numberings)
        numbers, fresh = next(numberings)(keys[0])
        for own in keys[1:]:
            pairs = numbers.astype(np.int64) << 32 | next(numberings)(own)[0]
            numbers, fresh = next(numberings)(pairs)
        return numbers, fresh


class Coder:
    """Codes count up in order of first appearance. ``seen`` are another coder's, to start from."""

    def __init__(self, names: Sequence[str], seen: Sequence[pl.DataFrame] = ()) -> None:
        self._names = list(names)
        # Polars forgets a dictionary that no column uses.
        self._dictionaries = [
            pl.Series(dtype=pl.Categorical(pl.Categories.random())) for _ in names
        ]
        #: The rows of the codes, in order.
        self.rows: list[pl.DataFrame] = []
        self._books: list[_Book] = []
        self._source: str | None = None
        self.size = 0 if names else 1
        #: Where in the last batch the new codes first appear.
        self.fresh: Ints = np.zeros(0, dtype=np.int64)
        self.absorb(seen)

    def __reduce__(self) -> tuple[Any, ...]:
        return Coder, (self._names, self.rows)

    def absorb(self, seen: Sequence[pl.DataFrame]) -> Codes:
        """Our code for each code of the coder that has ``seen`` these rows."""
        found = [np.zeros(0 if self._names else 1, dtype=np.uint32)]
        for _, run in groupby(seen, lambda frame: frame.schema):
            batch, self._source = Batch(pl.concat(run), "", range(0)), None
            found.append(self.codes(batch, self.whole_numbers(batch)))
        return np.concatenate(found)

    def whole_numbers(self, batch: Batch) -> list[Ints]:
        """The keys as numbers that are equal only where they are. Any thread may call this."""
        found = []
        for name, own in zip(self._names, self._dictionaries, strict=True):
            column = batch.frame.get_column(name)
            if (kind := type_of(column.dtype).kind) == "other" and column.dtype != pl.Time:
                raise LikelierError(f"Column {quoted(name)} holds {column.dtype}, not labels.")
            if column.dtype in (pl.String, pl.Decimal, pl.Int128, pl.UInt64) or kind == "empty":
                codes, labels = text_codes(column)
                found.append(np.append(-1, labels.cast(own.dtype).to_physical().to_numpy())[codes])
            elif column.dtype.is_float():
                found.append(column.cast(pl.Float64).to_numpy().view(np.int64))
            else:
                found.append(column.to_physical().cast(pl.Int64).fill_null(-(2**63)).to_numpy())
        return found

    def codes(self, batch: Batch, keys: list[Ints]) -> Codes:
        if not keys:
            return np.zeros(batch.frame.height, dtype=np.uint32)
        if batch.source != self._source:
            dtypes = [batch.dtypes[name] for name in self._names]
            self._book = next((own for own in self._books if own.dtypes == dtypes), _Book(dtypes))
            self._books += [self._book] * (self._book not in self._books)
            self._source = batch.source
        book = self._book
        numbers, self.fresh = book.numbers(keys)
        if len(self.fresh) or not self.rows:
            self.rows.append(batch.frame[self._names][self.fresh])
            new = np.arange(self.size, self.size + len(self.fresh), dtype=np.uint32)
            book.codes, self.size = np.concatenate([book.codes, new]), self.size + len(new)
        return numbers if len(self._books) == 1 else book.codes[numbers]

    @property
    def keys(self) -> pl.DataFrame:
        """By code. A 32-bit float goes by way of its digits, so that 0.1 is still 0.1."""
        plain = (
            pl.col(pl.Categorical).cast(pl.String),
            pl.col(pl.Float32).cast(pl.String).cast(pl.Float64),
        )
        runs = [
            pl.concat(run).with_columns(plain)
            for _, run in groupby(self.rows, lambda own: own.schema)
        ]
        return stacked(runs) if runs else pl.DataFrame()
