"""Rows in groups: reading them with their numbers, and naming the groups once all are known."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from likelier.core.arrays import Codes, Flags, Floats, Ints, frozen, kernel_input
from likelier.core.errors import LikelierError
from likelier.core.words import counted, listed, quoted
from likelier.summaries.group_kernels import number_keys
from likelier.tables.columns import dictionary, frequencies, numbers
from likelier.tables.labels import is_blank, same_label, united
from likelier.tables.names import Named, as_names
from likelier.tables.part import Batch, stacked
from likelier.tables.table import Table, mapped
from likelier.tables.types import NUMBER, ColumnType, Wanted, type_of

#: Stands for weights that are all 1.
UNWEIGHTED = kernel_input(np.empty(0))


class Groups(NamedTuple):
    #: One row a group, sorted. With no columns there is one group.
    keys: pl.DataFrame
    #: The group of each code; -1 where a key is blank.
    positions: Ints
    notes: list[str]

    @property
    def size(self) -> int:
        return self.keys.height if self.keys.width else 1

    def totals(self, by_code: Floats) -> Floats:
        return np.bincount(self.positions + 1, by_code, self.size + 1)[1:].astype(np.float64)


def named_groups(keys: pl.DataFrame, uses: Floats) -> Groups:
    """Sort keys that may repeat, be blank, or be spelt in several ways."""
    if not keys.width:
        return Groups(pl.DataFrame(), np.zeros(len(uses), dtype=np.int64), [])
    columns: list[pl.Series] = []
    notes: list[str] = []
    positions = np.zeros(keys.height, dtype=np.int64)
    for column in keys.get_columns():
        name, dtype = column.name, column.dtype
        if dtype.is_float():
            column = column.fill_nan(None)
        elif type_of(dtype).kind == "text":
            spelt = column.cast(pl.String)
            text, own = united(spelt, uses, f" in {quoted(name)} as one label")
            notes += own
            column = text if dtype != pl.Enum else column if text is spelt else text.cast(dtype)
        ranks = np.zeros_like(positions)
        if dtype != pl.Null:
            ranks = np.nan_to_num(column.rank("dense").to_numpy()).astype(np.int64)
        known = (positions >= 0) & (ranks > 0)
        positions = np.where(known, positions * ranks.max(initial=0) + ranks - 1, -1)
        if columns:
            positions[known] = np.unique(positions[known], return_inverse=True)[1]
        columns.append(column.alias(name))
    firsts = np.zeros(positions.max(initial=-1) + 2, dtype=np.int64)
    firsts[positions] = np.arange(keys.height)
    return Groups(pl.DataFrame([column[firsts[:-1]] for column in columns]), positions, notes)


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


class Coder:
    """Gives each distinct row of key columns a code, and remembers the rows."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = list(names)
        # Polars forgets a dictionary that no column uses.
        self._dictionaries = [
            pl.Series(dtype=pl.Categorical(pl.Categories.random())) for _ in names
        ]
        self._seen: list[pl.DataFrame] = []
        self._numberings: list[Numbering] = []
        self._dtypes: list[pl.DataType] = []
        self._source, self._first = "", 0
        self.size = 0 if names else 1
        #: Where in the last batch the new codes first appear.
        self.fresh: Ints = np.zeros(0, dtype=np.int64)

    def whole_numbers(self, batch: Batch) -> list[Ints]:
        """The keys as numbers that are equal only where they are. Any thread may call this."""
        found = []
        for name, own in zip(self._names, self._dictionaries, strict=True):
            column = batch.frame.get_column(name)
            if (kind := type_of(column.dtype).kind) == "other" and column.dtype != pl.Time:
                raise LikelierError(f"Column {quoted(name)} holds {column.dtype}, not labels.")
            if column.dtype in (pl.String, pl.Decimal, pl.Int128, pl.UInt64) or kind == "empty":
                column = column.cast(pl.String).cast(own.dtype)
            if column.dtype.is_float():
                found.append(column.cast(pl.Float64).to_numpy().view(np.int64))
            else:
                found.append(column.to_physical().cast(pl.Int64).fill_null(-(2**63)).to_numpy())
        return found

    def codes(self, batch: Batch, keys: list[Ints]) -> Codes:
        if not keys:
            return np.zeros(batch.frame.height, dtype=np.uint32)
        if batch.source != self._source:  # Another file may give the same numbers another meaning.
            dtypes = [batch.dtypes[name] for name in self._names]
            if dtypes != self._dtypes:
                self._numberings, self._first = (
                    [Numbering() for _ in range(2 * len(keys))],
                    self.size,
                )
            self._source, self._dtypes = batch.source, dtypes
        numberings = iter(self._numberings)
        codes, fresh = next(numberings)(keys[0])
        for own in keys[1:]:
            pairs = codes.astype(np.int64) << 32 | next(numberings)(own)[0]
            codes, fresh = next(numberings)(pairs)
        self.fresh = fresh
        if len(fresh) or not self._seen:
            rows = batch.frame[self._names][fresh]
            rows = rows.cast({pl.Categorical: pl.String})
            # By way of its digits, so that a 32-bit 0.1 is still 0.1.
            self._seen.append(
                rows.with_columns(pl.col(pl.Float32).cast(pl.String).cast(pl.Float64))
            )
            self.size += len(fresh)
        return codes + np.uint32(self._first) if self._first else codes

    @property
    def keys(self) -> pl.DataFrame:
        """By code."""
        seen = self._seen
        if any(own.schema != seen[0].schema for own in seen[1:]):
            seen = [own.cast({pl.Enum: pl.String}) for own in seen]
        return stacked(seen) if seen else pl.DataFrame()


class Rows(NamedTuple):
    """Rows with no blank among their numbers."""

    codes: Codes
    values: list[Floats]
    weights: Floats
    #: How many codes there are so far.
    size: int
    batch: Batch
    kept: Flags | None

    def refuse(self, wrong: Flags, column: int, name: str, cause: str) -> None:
        """Name the first of the ``wrong`` rows, if there is one."""
        if wrong.any():
            row = int(np.argmax(wrong))
            place = self.batch.place(row if self.kept is None else np.flatnonzero(self.kept)[row])
            raise LikelierError(
                f"{place}: {quoted(name)} is {self.values[column][row]:.15g}, {cause}"
            )


class GroupedReader:
    """Columns of numbers by the groups of other columns. ``counts`` names a column of frequencies.

    ``labels`` are further keys that are no groups, and ``flags`` the columns that say yes or no, each
    with the value that means yes, if it is another.
    """

    def __init__(
        self, table: Table, by: Named, columns: Sequence[str], counts: str | None = None,
        labels: Sequence[str] = (), flags: Mapping[str, object] | None = None,
    ) -> None:  # fmt: skip
        self.table = table
        self.by = list(dict.fromkeys(table.find(name, "which by names") for name in as_names(by)))
        self.columns = [table.find(name) for name in columns]
        self._flags = {table.find(name): yes for name, yes in (flags or {}).items()}
        self._units: dict[str, None] = {}
        self._keys = [*self.by, *labels]
        self._counts = None if counts is None else table.find(counts, "which counts names")
        if len(set(self._keys)) < len(self._keys):
            raise LikelierError(f"{listed(set(self.by) & set(labels))} cannot also be a group.")
        self._coder, self._blanks = Coder(self._keys), 0.0

    def fold[Answer](self, consume: Callable[[Iterator[Rows]], Answer]) -> Answer:
        """As ``Table.stream``: ``consume`` may be called again, and must keep nothing."""
        wanted: dict[str, Wanted] = dict.fromkeys(self._keys, "stored")
        wanted |= dict.fromkeys([*self.columns, *filter(None, [self._counts])], NUMBER)
        for name, yes in self._flags.items():
            wanted[name] = ColumnType("boolean") if yes is None else "stored"
        return self.table.stream(lambda batches: consume(self._rows(batches)), wanted)

    def _rows(self, batches: Iterator[Batch]) -> Iterator[Rows]:
        self._coder, self._blanks = Coder(self._keys), 0.0
        for keys, rows in mapped(self._prepared, batches):
            codes = self._coder.codes(rows.batch, keys)
            if (kept := rows.kept) is not None:
                blank = rows.weights[~kept].sum() if len(rows.weights) else np.count_nonzero(~kept)
                self._blanks += float(blank)
                weights = kernel_input(rows.weights[kept]) if len(rows.weights) else UNWEIGHTED
                values, codes = [kernel_input(own[kept]) for own in rows.values], codes[kept]
                rows = rows._replace(values=values, weights=weights)
            yield rows._replace(codes=codes, size=self._coder.size)

    def _prepared(self, batch: Batch) -> tuple[list[Ints], Rows]:
        weights, kept = UNWEIGHTED, None
        if self._counts is not None:
            weights = frequencies(batch, self._counts)
            if not weights.all():
                batch, weights = batch.where(weights > 0), kernel_input(weights[weights > 0])
        values = numbers(batch, self.columns)
        for position, name in enumerate(self.columns):
            if self._flags.get(name) is not None:
                codes, labels = dictionary(batch.frame[name])
                marks = [
                    np.nan if is_blank(own) else same_label(own, self._flags[name])
                    for own in labels
                ]
                values[position] = kernel_input(np.array(marks)[codes])
            elif batch.dtypes[name] == pl.Duration:
                self._units[f"{quoted(name)} is counted in days."] = None
        rows = Rows(np.empty(0, dtype=np.uint32), values, weights, 0, batch, None)
        for position, (name, own) in enumerate(zip(self.columns, values, strict=True)):
            if not (finite := np.isfinite(own)).all():
                rows.refuse(
                    np.isinf(own), position, name, "which no estimate can take in. Mend it."
                )
                kept = finite if kept is None else kept & finite
        return self._coder.whole_numbers(batch), rows._replace(kept=kept)

    def groups(self, uses: Floats) -> Groups:
        """After a fold, given the weight of each code. With no rows left, it refuses."""
        groups = named_groups(self._coder.keys, uses + 1)
        unnamed, notes = (
            float(uses[groups.positions < 0].sum()),
            [*self.table.notes, *self._units, *groups.notes],
        )
        for count, names in (self._blanks, self.columns), (unnamed, self._keys):
            if count:
                notes.append(
                    f"Left out {counted(count, 'row')} with a blank in {listed(names, 'or')}."
                )
        if unnamed == uses.sum():
            cause = f"There are no rows in {self.table.name} to estimate from."
            raise LikelierError(" ".join([cause, *notes[-2:]]))
        return groups._replace(notes=notes)


def code_weights(batches: Iterable[Rows]) -> Floats:
    """The weight of each code, and then its weighted total of each column."""
    totals = np.zeros((0, 0))
    for rows in batches:
        weights = rows.weights if len(rows.weights) else None
        terms = [weights, *(own if weights is None else own * weights for own in rows.values)]
        own = np.array(
            [np.bincount(rows.codes, term, rows.size) for term in terms], dtype=np.float64
        )
        own[: len(totals), : totals.shape[1]] += totals
        totals = own
    return totals
