"""The one way in: every function and command takes its data through ``scan``."""

import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import batched, chain, islice
from typing import Any

import numpy as np
import polars as pl

from likelier.core import progress, threads
from likelier.core.arrays import Floats
from likelier.core.errors import LikelierError, warn
from likelier.core.words import listed
from likelier.tables.batch import IN_MEMORY, Batch, batch_rows, stacked
from likelier.tables.conversion import Converter, Findings
from likelier.tables.derived import derived
from likelier.tables.names import Columns, design_columns, literal
from likelier.tables.part import Part, Restart
from likelier.tables.passes import Fold, Pass, Place, Stretch
from likelier.tables.sources import open_source
from likelier.tables.types import NUMBER, TEXT, Options, Wanted

#: A path or glob, a Polars, pandas or Arrow table, a dict of columns, or what ``scan`` returns.
type Data = object

_FIRST_ROWS = 2000
_OPENED = (
    "_parts", "files", "name", "columns", "is_text", "find", "_added", "_remarks", "declared",
    "_spellings", "_converter", "_counted", "_stored", "_derived", "rows", "in_memory",
)  # fmt: skip


class Table:
    """A source that has been opened, and can be read in batches any number of times."""

    _head: Batch | None = None
    _most_rows = 2**62

    def __init__(self, source: object, options: Options) -> None:
        self._parts, self.files = open_source(source, options)
        first = self._parts[0]
        self.name = first.name if len(self._parts) == 1 else f"{first.name} and the rest"
        self.columns = first.columns
        self._spellings = [self._matched(part) for part in self._parts]
        self._stored = list(map(literal, first.columns))
        if self._stored != first.columns:
            self._spellings = [own or first.columns for own in self._spellings]
        self._derived = derived(options.derive, self.name, self._stored) if options.derive else []
        self.columns = [*self._stored, *options.derive]
        self.is_text = not first.typed
        self.find = Columns(self.name, self.columns).find
        self._added: dict[str, Floats] = {}
        self._remarks: list[str] = []
        #: The types that the user stated, which rule over all others.
        self.declared = {
            self.find(name, "which types names"): kind for name, kind in options.declared().items()
        }
        self._converter = Converter(options)
        self._counted: dict[Place, int] = {}
        #: About how many there are, or somewhat more; 0 if that is not known.
        self.rows = sum(part.rows for part in self._parts)
        self.in_memory = not (self.files or isinstance(source, pl.LazyFrame))
        if options.ignore_design:
            self._adopt(self.altered(design_columns(self.columns).values()))

    def _adopt(self, other: Table) -> None:
        """Read the source that another has opened."""
        vars(self).update({name: getattr(other, name) for name in _OPENED})

    def for_workers(self) -> dict[str, object]:
        """Its names, without its rows."""
        return {name: getattr(self, name) for name in ("name", "columns", "find", "declared")}

    def altered(
        self, hidden: Iterable[str], added: Mapping[str, Floats] | None = None, *notes: str
    ) -> Table:
        """The same rows as a plain table, without some columns and with others."""
        table, dropped = Table.__new__(Table), set(hidden)
        table._adopt(self)
        table._added, table._remarks = {**self._added, **(added or {})}, [*self._remarks, *notes]
        table.columns = [name for name in (*self.columns, *(added or ())) if name not in dropped]
        table.find = Columns(self.name, table.columns).find
        return table

    def for_work_of(self, cells: int) -> Table:
        """The same rows in batches that stay small though each row gives rise to so many cells."""
        if cells <= 16:
            return self
        table = self.altered(())
        table._most_rows = batch_rows(cells)
        return table

    def _matched(self, part: Part) -> list[str] | None:
        """A part's own names for the first part's columns, if they differ in spelling or order."""
        first = self._parts[0]
        if part.typed != first.typed or (part.separator == ";") != (first.separator == ";"):
            raise LikelierError(
                f"{part.name} has another format than {first.name}. Read them apart."
            )
        if part.columns == self.columns:
            return None
        find = Columns(part.name, part.columns).find
        own = [find(name, f"though {first.name} has one") for name in self.columns]
        if extra := set(part.columns) - set(own):
            raise LikelierError(
                f"{part.name} has columns that {first.name} lacks: {listed(sorted(extra))}."
            )
        return own

    @property
    def notes(self) -> tuple[str, ...]:
        """What has been inferred so far that a tidy file would not have needed."""
        notes = [note for part in self._parts[:3] for note in part.notes]
        return tuple(dict.fromkeys([*notes, *self._converter.notes, *self._remarks]))

    def __repr__(self) -> str:
        return f"<{self.name}: {listed(self.columns)}>"

    def stream[Answer](
        self,
        consume: Callable[[Iterator[Batch]], Answer],
        wanted: Mapping[str, Wanted],
        *,
        whole: bool = False,
    ) -> Answer:
        """Hand ``consume`` the batches in order, in this process. See ``fold``."""
        return self._settled(lambda own, rows: consume(own.here(rows)), wanted, whole)

    def fold[Summary, Answer](
        self,
        summarise: Callable[[Iterator[Batch]], Summary],
        merge: Callable[[Iterator[Summary]], Answer],
        wanted: Mapping[str, Wanted],
        *,
        whole: bool = False,
    ) -> Answer:
        """Summarise each partition, on any executor in force, and merge the summaries in their order.

        A partition has at least one batch, of the ``wanted`` columns, typed; if ``whole``, the others
        come too, as they are stored. All starts again whenever a late cell changes a column's type, so
        neither function may keep anything between calls, and both must go to the end of their input.
        """
        return self.fold_from(lambda _: (summarise, merge), wanted, whole=whole)

    def fold_from[Summary, Answer](
        self,
        prepare: Callable[[Batch], Fold[Summary, Answer]],
        wanted: Mapping[str, Wanted],
        *,
        whole: bool = False,
    ) -> Answer:
        """A fold whose two functions depend on the first batch."""
        return self._settled(
            lambda own, rows: own.fold(rows, prepare, self._counted), wanted, whole
        )

    def map[Answer](
        self, work: Callable[[Batch], Answer], wanted: Mapping[str, Wanted]
    ) -> list[Answer]:
        """Apply ``work`` to every batch, side by side."""
        return self.fold(
            lambda batches: list(mapped(work, batches)),
            lambda lists: [answer for own in lists for answer in own],
            wanted,
        )

    def _pass(self, wanted: Mapping[str, Wanted], whole: bool) -> tuple[Pass, Stretch]:
        wanted = {name: self.declared.get(name, want) for name, want in wanted.items()}
        columns = [name for name in self.columns if whole or name in wanted] or self.columns[:1]
        worked = [own for own in self._derived if own.name in columns]
        wanted |= {name: NUMBER for own in worked for name in own.sources}
        # A type comes from all files together, so none of several may settle it for itself.
        alone = len(self._parts) == 1 and self.is_text
        numeric = self._converter.open_to_numbers(wanted) if alone else set()
        rows = Stretch(list(zip(self._parts, self._spellings, strict=True)), 0, self._added)
        return Pass(
            self._converter,
            self._stored,
            columns,
            wanted,
            numeric,
            worked,
            self._most_rows,
        ), rows

    def _settled[Answer](
        self, run: Callable[[Pass, Stretch], Answer], wanted: Mapping[str, Wanted], whole: bool
    ) -> Answer:
        own, rows = self._pass(wanted, whole)
        while True:
            with suppress(Restart), progress.watcher.task(f"Reading {self.name}", self.rows):
                return run(own, rows)

    def typed(self, picked: Batch, done: Collection[str]) -> pl.DataFrame:
        """Of rows picked from a stream that wanted the columns ``done``, type the others.

        A column that these rows and the first ones cannot settle keeps its cells as they are spelt.
        """
        frame, part, batches = picked.frame, self._parts[0], [picked]
        done = {*done, *(name for own in self._derived for name in (own.name, *own.sources))}
        if not (names := [name for name in frame.columns if name not in done]):
            return frame
        if self.is_text:
            if self._head is None:
                first = self._settled(lambda own, rows: next(own.cells(rows))[1], {}, True)
                self._head = first.take(np.arange(min(first.frame.height, _FIRST_ROWS)))
            batches.insert(0, self._head)

        def converted(some: list[str], want: Wanted) -> list[pl.Series]:
            wanted = {name: self.declared.get(name, want) for name in some}
            while True:
                try:
                    stored, findings = ((part, own) for own in batches), Findings()
                    found = list(self._converter.typed(stored, wanted, findings))
                    self._converter.conclude(findings, wanted)
                    return found[-1].frame[some].get_columns()
                except Restart:
                    continue
                except LikelierError:
                    if want == "carry":
                        raise
                    ways = [([name], want) for name in some] if some[1:] else [(some, "carry")]
                    return [own for way in ways for own in converted(*way)]

        return frame.with_columns(converted(names, "stored"))

    def collect(self, want: Wanted = "stored") -> pl.DataFrame:
        """All rows and columns."""
        frames = self.stream(
            lambda batches: [batch.frame for batch in batches], dict.fromkeys(self.columns, want)
        )
        frame = stacked(frames)
        declared_text = (name for name, kind in self.declared.items() if kind is TEXT)
        return frame.with_columns(frame[name].cast(pl.String) for name in declared_text)

    def with_plain_numbers(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Of text that mixes numbers with other things, respell the numbers: "1.200,5 €" as "1200.5"."""
        return self._converter.with_plain_numbers(self._parts[0], cells)


def mapped[Answer](work: Callable[[Batch], Answer], batches: Iterator[Batch]) -> Iterator[Answer]:
    """Answers in order, with only a few batches in memory at a time."""
    first = list(islice(batches, 2))
    if len(first) < 2 or threads.allowed() == 1:
        return map(work, chain(iter(first), batches))
    if (
        first[0].source == IN_MEMORY
    ):  # There is no reading to overlap with, so the caller works too.
        groups = batched(chain(iter(first), batches), 4 * threads.allowed(), strict=False)
        return chain.from_iterable(threads.spread(work, own, sys.maxsize) for own in groups)
    return threads.streaming(work, chain(iter(first), batches))


def scan(source: Data, **options: Any) -> Table:
    """Open a source with options. The result goes wherever ``data`` does.

    Parameters
    ----------
    source
        A path, a glob, a list of paths or ``"-"`` for standard input; a Polars, pandas or Arrow
        table; a dict of columns; or a list of dicts, one a row.
    separator, encoding : str
        Of a text file.
    decimal : {".", ","}
    dates : {"dmy", "mdy", "ymd"}
        The order in dates like 01/02/03.
    header : int or list of int
        The row or rows, counted from 1, that hold the column names; 0 if none does. True
        still skips any title, but takes the first full row for names even if it looks like data.
    skip_footer : int
        Rows to leave out at the end, such as totals.
    ragged : bool
        Whether a row may stop early, its last cells blank.
    sheet : str or int
        Of a workbook, by name or counted from 1.
    missing : str or list of str
        More spellings of a blank.
    types : dict
        ``"text"``, ``"number"``, ``"date"`` or ``"boolean"``, by column.
    derive : dict
        Further columns, each as a formula over the others: ``{"value": "quantity * price"}``.
    ignore_design : bool
        Whether to leave out the columns in which a saved sample carries its design.

    Examples
    --------
    >>> scan({"zip": [2139, 10001]}, types={"zip": "text"})
    <the data: 'zip'>
    """
    if isinstance(source, Table):
        if options:
            raise LikelierError("This source is already open. Give all options to the first scan.")
        return source
    return Table(source, Options.named(options) if options else _DEFAULTS)


_DEFAULTS = Options()


def read(source: Data, **options: Any) -> pl.DataFrame:
    """Read a whole source into a Polars frame. The options are those of ``scan``.

    What had to be inferred is said in a ``LikelierWarning``.

    Examples
    --------
    >>> read({"amount": ["$1,200", "$950"]}, types={"amount": "number"}, decimal=".").rows()
    [(1200,), (950,)]
    """
    table = scan(source, **options)
    frame = table.collect()
    if not frame.height and table.is_text:
        raise LikelierError(f"{table.name} has a header, but no rows below it.")
    warn(table.notes)
    return frame
