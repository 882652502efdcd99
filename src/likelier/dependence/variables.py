"""Columns in memory, as levels and as numbers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Self

import numpy as np
import polars as pl
import polars.selectors as cs

from likelier.core import threads
from likelier.core.arrays import Codes, Flags, Floats, Ints, frozen, kernel_input
from likelier.core.errors import LikelierError
from likelier.core.words import counted, listed, quoted
from likelier.summaries.bins import find_edges, range_text
from likelier.summaries.groups import named_groups
from likelier.summaries.kernels import count_codes, find_bins, recode
from likelier.summaries.sample import affordable_rows, sample_rows
from likelier.tables.batch import Batch, stacked
from likelier.tables.columns import dictionary, frequencies, numbers
from likelier.tables.identifiers import identifier_notes, is_identifier
from likelier.tables.labels import label_text
from likelier.tables.names import Named, as_names
from likelier.tables.table import Table, mapped
from likelier.tables.types import NUMBER, Wanted

#: Numbers with at most so many values are levels as they are.
FEW_VALUES = 12


@dataclass(frozen=True)
class Levels:
    """Code 0 is the blank, and the others count from 1 through the sorted labels."""

    codes: Codes
    labels: pl.Series

    @property
    def size(self) -> int:
        return len(self.labels)

    def pooled(self, weights: Floats | None, most: int, fewest: float = 0) -> Self:
        """Without unused levels, and with those past the ``most`` frequent, or too rare, as one."""
        counts = np.bincount(self.codes, weights, self.size + 1)[1:]
        kept = counts > 0
        if np.count_nonzero(kept) > most or (counts[kept] < fewest).sum() > 1:
            kept &= counts >= fewest
            kept[np.argsort(-counts, kind="stable")[most - 1 :]] = False
        if kept.all():
            return self
        labels, new = self.labels.filter(kept), np.where(kept, kept.cumsum(), kept.sum() + 1)
        if counts[~kept].any():
            labels = labels.cast(pl.String).extend_constant("(the rest)", 1)
        return type(self)(np.append(0, new).astype(np.uint32)[self.codes], labels)


@dataclass(frozen=True)
class Variable:
    name: str
    kind: str
    #: None for numbers with many values.
    levels: Levels | None
    #: With NaN for a blank; None for text.
    values: Floats | None

    @cached_property
    def present(self) -> Flags:
        return self.levels.codes > 0 if self.levels else ~np.isnan(self.numbers)

    @property
    def is_two_valued(self) -> bool:
        return self.levels is not None and self.levels.size <= 2

    @property
    def numbers(self) -> Floats:
        """Its values; for text, the codes."""
        if self.values is None:
            assert self.levels is not None
            return np.where(self.levels.codes > 0, self.levels.codes, np.nan)
        return self.values

    def take(self, rows: Ints | Flags) -> Self:
        levels = self.levels and replace(self.levels, codes=self.levels.codes[rows]).pooled(
            None, 2**32
        )
        return replace(
            self, levels=levels, values=None if self.values is None else self.values[rows]
        )

    def binned(self, bins: int, weights: Floats | None = None) -> Levels:
        """Its own levels, or else bins of about equal frequency."""
        if self.levels is not None:
            return self.levels
        values, codes = kernel_input(self.numbers), np.empty(len(self.numbers), dtype=np.uint32)
        each = kernel_input(np.ones(len(values)) if weights is None else weights)
        edges = find_edges(values, each, bins, weighted=weights is not None)
        find_bins(values, edges, 1, codes)
        return Levels(
            codes, pl.Series([range_text(edges, self.kind, b, b) for b in range(len(edges) + 1)])
        )

    def label(self, level: int) -> str:
        assert self.levels is not None
        return label_text(self.levels.labels[level])


@dataclass(frozen=True)
class Cases:
    variables: list[Variable]
    #: None if all are 1.
    weights: Floats | None
    notes: list[str] = field(default_factory=list)

    @property
    def rows(self) -> int:
        return len(self.variables[0].present)

    @property
    def total(self) -> float:
        return self.rows if self.weights is None else float(self.weights.sum())

    def take(self, rows: Ints | Flags) -> Self:
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, variables=[own.take(rows) for own in self.variables], weights=weights)

    def complete(self, first: int | None = None) -> Self:
        """The rows with no blank in the ``first`` so many variables."""
        judged = self.variables[:first]
        if (kept := np.logical_and.reduce([own.present for own in judged])).all():
            return self
        own, names = self.take(kept), listed((v.name for v in judged if not v.present.all()), "or")
        note = f"Left out {counted(self.total - own.total, 'row')} with a blank in {names}."
        if not own.rows:
            raise LikelierError(f"No rows are left. {note}")
        return replace(own, notes=[*self.notes, note])

    def single(self, most: int, seed: int = 0) -> Self:
        """One row a case; of more than the ``most``, a uniform sample."""
        total, notes = int(self.total), self.notes
        if total <= most and self.weights is None:
            return self
        picks = np.arange(min(total, most))
        if total > most:
            picks = np.sort(np.random.default_rng(seed).choice(total, most, replace=False))
            notes = [*notes, f"Used a uniform sample of {most:,} of the {total:,} rows."]
        rows = (
            picks
            if self.weights is None
            else np.searchsorted(self.weights.cumsum(), picks, "right")
        )
        return replace(self.take(rows), weights=None, notes=notes)


def read_cases(
    table: Table,
    named: Sequence[str],
    counts: str | None,
    *,
    others: Named = (),
    ignore: Named = None,
) -> Cases:
    """The ``named`` columns, and after them ``others``: if None, all that can be of use."""
    names = [table.find(name) for name in named]
    if len(set(names)) < len(names):
        raise LikelierError(f"A column is named twice in {listed(names)}.")
    counts = None if counts is None else table.find(counts, "which counts names")
    skipped = {
        counts,
        *names,
        *(table.find(name, "which ignore names") for name in as_names(ignore)),
    }
    rest = table.columns if others is None else map(table.find, as_names(others))
    rest = [name for name in dict.fromkeys(rest) if name not in skipped]
    wanted: dict[str, Wanted] = dict.fromkeys([*names, *rest], "infer")
    wanted |= {counts: NUMBER} if counts else {}
    most = affordable_rows(len(wanted))
    batch, total = sample_rows(table, wanted, most, counts=counts)
    weights = None if counts is None else frequencies(batch, counts)
    exact = (
        None if total <= most or rest else _combinations(table, wanted, names, counts, batch, most)
    )
    notes = list(table.notes)
    if exact is not None:
        batch, weights = exact
    elif total > most:
        notes.append(f"Used a uniform sample of {most:,} of the {total:,} rows.")
    if weights is not None:
        batch, weights = batch.where(weights > 0), weights[weights > 0]
    if not batch.frame.height:
        raise LikelierError(f"There are no rows in {table.name}.")
    if others is None:
        suspect = weights is None or float(weights.sum()) <= 1.05 * len(weights)
        rest = [name for name in rest if batch.types[name].kind not in ("other", "empty")]
        free = (name for name in rest if table.declared.get(name) is not NUMBER)
        unique = [name for name in free if is_identifier(batch, name, batch.types[name], suspect)]
        notes += identifier_notes(unique, [name for name in unique if batch.types[name].is_numeric])
        rest = [name for name in rest if name not in unique]
    cells = batch.frame.height * len(wanted)
    made = threads.spread(lambda name: _variable(batch, name), [*names, *rest], cells)
    return Cases(
        [own for own, _ in made], weights, notes + [note for _, own in made for note in own]
    )


def _combinations(
    table: Table,
    wanted: Mapping[str, Wanted],
    names: list[str],
    counts: str | None,
    sample: Batch,
    most: int,
) -> tuple[Batch, Floats] | None:
    """Each distinct row with its count in all the table, where a sample shows that they are few."""
    if (
        any(sample.types[name].kind == "other" for name in names)
        or 20 * sample.frame[names].n_unique() > most
    ):
        return None
    weight = "+".join(["", *names])

    def summed(frames: Iterator[pl.DataFrame]) -> pl.DataFrame:
        return reduce(lambda *both: totals(stacked(both)), frames)

    def totals(frame: pl.DataFrame) -> pl.DataFrame:
        return frame.group_by(cs.by_name(names), maintain_order=True).sum()

    def count(batch: Batch) -> pl.DataFrame:
        each = np.ones(batch.frame.height) if counts is None else frequencies(batch, counts)
        return totals(batch.frame[names].hstack([pl.Series(weight, each)]))

    found = table.fold(lambda batches: summed(mapped(count, batches)), summed, wanted)
    return Batch(found[names], sample.source, range(found.height), sample.types), found[
        weight
    ].to_numpy()


def _variable(batch: Batch, name: str) -> tuple[Variable, list[str]]:
    column, kind, values = batch.frame.get_column(name), batch.types[name].kind, None
    if kind == "other":
        raise LikelierError(f"Column {quoted(name)} holds {column.dtype}, not labels or numbers.")
    if kind not in ("text", "empty"):
        (values,) = numbers(batch, [name])
        if column.dtype.is_float() and (endless := np.isinf(values)).any():
            raise LikelierError(
                f"{batch.place(int(endless.argmax()))}: {quoted(name)} is infinite. Mend it."
            )
        if column.head(300).n_unique() > FEW_VALUES + 2:
            return Variable(name, kind, None, values), []
    codes, labels = dictionary(column)
    count_codes(codes := frozen(codes), uses := np.zeros(len(labels), dtype=np.int64))
    unused = np.flatnonzero(uses[:-1] == 0)
    labels = labels.scatter(unused, None) if len(unused) else labels
    groups = named_groups(labels.to_frame(name), uses.astype(np.float64))
    if values is not None and groups.size > FEW_VALUES:
        return Variable(name, kind, None, values), []
    recode(codes, (groups.positions + 1).astype(np.uint32), out := np.empty(len(codes), np.uint32))
    return Variable(name, kind, Levels(out, groups.keys.to_series()), values), groups.notes


def strata_of(levels: Sequence[Levels], rows: int) -> Ints:
    """Each row's combination of levels, numbered from 0 without gaps."""
    strata = np.zeros(rows, dtype=np.int64)
    for own in levels:
        strata = strata * (own.size + 1) + own.codes
        if strata.max() < 8 * rows:
            strata = (np.bincount(strata) > 0).cumsum()[strata] - 1
        else:
            strata = np.unique(strata, return_inverse=True)[1]
    return strata
