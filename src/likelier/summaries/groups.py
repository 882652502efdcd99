"""Rows in groups: reading them with their numbers, and naming the groups once all are known."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from likelier.core.arrays import Codes, Flags, Floats, Ints, kernel_input
from likelier.core.errors import LikelierError
from likelier.core.words import counted, listed, quoted
from likelier.summaries.coding import Coder
from likelier.tables.batch import Batch
from likelier.tables.columns import dictionary, frequencies, numbers
from likelier.tables.labels import is_blank, same_label, united
from likelier.tables.names import Named, as_names
from likelier.tables.part import changed
from likelier.tables.table import Table, mapped
from likelier.tables.types import NUMBER, ColumnType, Wanted, type_of

#: Stands for weights that are all 1.
UNWEIGHTED = kernel_input(np.empty(0))
_NOWHERE = Batch(pl.DataFrame(), "", range(0))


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


class Rows(NamedTuple):
    """Rows with no blank among their numbers."""

    codes: Codes
    values: list[Floats]
    weights: Floats
    #: How many codes there are so far.
    size: int
    batch: Batch
    kept: Flags | None

    @property
    def positions(self) -> Ints:
        return self.batch.positions if self.kept is None else self.batch.positions[self.kept]

    def where(self, keep: Flags) -> Rows:
        """Rows to hold, which no longer know where they came from."""
        weights = kernel_input(self.weights[keep]) if len(self.weights) else UNWEIGHTED
        values = [kernel_input(own[keep]) for own in self.values]
        return Rows(self.codes[keep], values, weights, self.size, _NOWHERE, None)

    def refuse(self, wrong: Flags, column: int, name: str, cause: str) -> None:
        """Name the first of the ``wrong`` rows, if there is one."""
        if wrong.any():
            row = int(np.argmax(wrong))
            place = self.batch.place(row if self.kept is None else np.flatnonzero(self.kept)[row])
            raise LikelierError(
                f"{place}: {quoted(name)} is {self.values[column][row]:.15g}, {cause}"
            )


@dataclass
class _Found:
    coder: Coder
    blanks: float = 0
    in_days: Sequence[str] = ()


def by_code(total: Any, later: Any, codes: Codes, size: int) -> Any:
    """Merge a later partition's summary, given our code for each of its own, and how many we have.

    It is sums with the codes last, a list of rows, a thing that merges itself, or several of these.
    """
    match later:
        case np.ndarray():
            total = np.pad(total, [*[(0, 0)] * (total.ndim - 1), (0, size - total.shape[-1])])
            total[..., codes] += later
            return total
        case list():
            return total + [rows._replace(codes=codes[rows.codes], size=size) for rows in later]
        case dict():
            return {name: by_code(total[name], own, codes, size) for name, own in later.items()}
        case tuple():
            return tuple(by_code(*pair, codes, size) for pair in zip(total, later, strict=True))
    return total.merged(later, codes, size)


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
        self._keys = [*self.by, *labels]
        self.counts = None if counts is None else table.find(counts, "which counts names")
        if len(set(self._keys)) < len(self._keys):
            raise LikelierError(f"{listed(set(self.by) & set(labels))} cannot also be a group.")
        self._found = _Found(Coder(self._keys))

    def for_workers(self) -> dict[str, object]:
        return vars(self) | {"_found": None}

    @property
    def _wanted(self) -> dict[str, Wanted]:
        wanted: dict[str, Wanted] = dict.fromkeys(self._keys, "stored")
        wanted |= dict.fromkeys([*self.columns, *filter(None, [self.counts])], NUMBER)
        for name, yes in self._flags.items():
            wanted[name] = ColumnType("boolean") if yes is None else "stored"
        return wanted

    def stream[Answer](self, consume: Callable[[Iterator[Rows]], Answer]) -> Answer:
        """As ``Table.stream``."""

        def read(batches: Iterator[Batch]) -> Answer:
            self._found = _Found(Coder(self._keys))
            return consume(self._rows(batches, self._found))

        return self.table.stream(read, self._wanted)

    def fold[Summary](
        self, summarise: Callable[[Iterator[Rows]], Summary], *, again: bool = False
    ) -> Summary:
        """As ``Table.fold``, for a summary that ``by_code`` merges. ``again`` keeps the last codes."""
        seen, size = self._found.coder.rows if again else [], self._found.coder.size

        def read(batches: Iterator[Batch]) -> tuple[Summary, _Found]:
            def known(rows: Rows) -> Rows:
                if again and rows.size > size:
                    raise changed(self.table.name)
                return rows

            found = _Found(Coder(self._keys, seen))
            return summarise(map(known, self._rows(batches, found))), found

        def merge(parts: Iterator[tuple[Summary, _Found]]) -> Summary:
            total, found = next(parts)
            for summary, later in parts:
                codes = found.coder.absorb(later.coder.rows)
                total, found.blanks = (
                    by_code(total, summary, codes, found.coder.size),
                    found.blanks + later.blanks,
                )
            self._found = found
            return total

        return self.table.fold(read, merge, self._wanted)

    def _rows(self, batches: Iterator[Batch], found: _Found) -> Iterator[Rows]:
        for keys, rows in mapped(partial(self._prepared, found.coder), batches):
            rows = rows._replace(codes=found.coder.codes(rows.batch, keys), size=found.coder.size)
            found.in_days = [
                name for name in self.columns if rows.batch.dtypes[name] == pl.Duration
            ]
            if (kept := rows.kept) is not None:
                blank = rows.weights[~kept].sum() if len(rows.weights) else np.count_nonzero(~kept)
                found.blanks += float(blank)
                rows = rows.where(kept)._replace(batch=rows.batch, kept=kept)
            yield rows

    def _prepared(self, coder: Coder, batch: Batch) -> tuple[list[Ints], Rows]:
        weights, kept = UNWEIGHTED, None
        if self.counts is not None:
            weights = frequencies(batch, self.counts)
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
        rows = Rows(np.empty(0, dtype=np.uint32), values, weights, 0, batch, None)
        for position, (name, own) in enumerate(zip(self.columns, values, strict=True)):
            if not (finite := np.isfinite(own)).all():
                rows.refuse(
                    np.isinf(own), position, name, "which no estimate can take in. Mend it."
                )
                kept = finite if kept is None else kept & finite
        return coder.whole_numbers(batch), rows._replace(kept=kept)

    def groups(self, uses: Floats) -> Groups:
        """After a fold, given the weight of each code. With no rows left, it refuses."""
        groups = named_groups(self._found.coder.keys, uses + 1)
        unnamed, notes = (
            float(uses[groups.positions < 0].sum()),
            [
                *self.table.notes,
                *(f"{quoted(name)} is counted in days." for name in self._found.in_days),
                *groups.notes,
            ],
        )
        for count, names in (self._found.blanks, self.columns), (unnamed, self._keys):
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
