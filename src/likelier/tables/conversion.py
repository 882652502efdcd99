"""Typing the columns of batches, optimistically.

A column's reading is guessed from its first cells and then holds every cell strictly. Cells that
do not fit join the sample, the guess is made again, and the source is read anew. So a type comes
from the whole column, and a tidy file is read once.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NoReturn, cast

import polars as pl

from likelier.core.errors import LikelierError, option
from likelier.core.words import quoted
from likelier.tables.batch import Batch
from likelier.tables.inference import FIGURE, Context, Guess, Misfit, infer, proven_decimal
from likelier.tables.names import as_names
from likelier.tables.part import Part, Restart, Snag
from likelier.tables.readings import Reading, is_tidy, tidy
from likelier.tables.types import NUMBER, TEXT, ColumnType, Options, Wanted, type_of

_FIRST_CELLS = 1000
_WITNESSES = 200
_CARRIED = ColumnType("text", keeps_na=True)


@dataclass
class _Column:
    """What has been learnt of one column of text."""

    context: Context
    #: The sample: the first cells, then cells that refuted a guess.
    sample: list[Batch]
    guess: Guess = field(init=False)
    #: Whether the sample has needs that the quick form would not notice.
    fussy: bool = False

    def for_workers(self) -> dict[str, object]:
        """A worker only holds cells to the guess."""
        context = replace(self.context, proven_decimal=str)
        return {"context": context, "guess": self.guess, "fussy": self.fussy}

    def learn(self) -> None:
        cells = pl.concat([batch.frame.to_series() for batch in self.sample])
        try:
            self.guess = infer(cells, self.context)
        except Misfit as misfit:
            self._give_up(misfit.cell, misfit.cause)
        self.fussy = self.guess.doubt is not None or (
            self.guess.readings[0].kind == "text"
            and not all(map(is_tidy, filter(None, set(cells.to_list()))))
        )

    def relearn(self) -> None:
        """Guess anew after a refutation. The same guess again would read the source for ever."""
        refuted = self.guess
        self.learn()
        if self.guess == refuted:
            cell = tidy(self.sample[-1].frame.to_series())[0]
            self._give_up(cell, "does not fit the rest of the column. Mend it.")

    def conclude(self) -> bool:
        """Settle what no cell has settled; return whether that changes the guess."""
        if self.guess.doubt:
            self._give_up(*self.guess.doubt)
        if not self.guess.may_be_text:
            return False
        self.context = replace(self.context, expected=TEXT)
        self.learn()
        return True

    def _give_up(self, cell: str, cause: str) -> NoReturn:
        for batch in self.sample:
            if (found := (tidy(batch.frame.to_series()) == cell).arg_true()).len():
                place = f"{batch.place(found[0])}, column {quoted(self.context.name)}"
                raise LikelierError(f"{place}: {quoted(cell)} {cause}")
        raise AssertionError("a misfit comes from the sample")

    def thorough(self, cells: pl.Series) -> tuple[pl.Series, pl.Series]:
        """Values, and which cells refute the guess."""
        first, *others = self.guess.readings
        if first.kind == "text":
            return self._tidied(cells, first), pl.Series([False])
        present = first.present(cells, self.context.missing)
        values = first.parse(present)
        refuting = values.is_null()
        for other in others:
            rival = other.parse(present)
            refuting |= rival.is_null()
            if self.guess.doubt is None:
                refuting |= (rival != values).fill_null(False)
        return values, refuting & present.is_not_null()

    def _tidied(self, cells: pl.Series, reading: Reading) -> pl.Series:
        distinct = cells.unique().drop_nulls()
        tidied = reading.present(distinct, self.context.missing)
        changed = tidied.ne_missing(distinct)
        if not changed.any():
            return cells
        return cells.replace(distinct.filter(changed), tidied.filter(changed))

    @property
    def type(self) -> ColumnType:
        first = self.guess.readings[0]
        if first.kind == "empty":
            return self.context.expected or ColumnType("empty")
        proven = len(self.guess.readings) == 1
        marks = proven and first.kind == "number" and self.context.separator not in (",", None)
        return ColumnType(
            first.kind,
            cast(Literal["", ".", ","], first.decimal if marks else ""),
            cast(Literal["", "dmy", "mdy", "ymd"], first.date_order if proven else ""),
            first.keeps_na,
        )


class _Proof:
    """The decimal mark that the first rows prove, worked out only if a column asks."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self._frame: pl.DataFrame | None = frame
        self._mark = ""

    def __call__(self) -> str:
        if self._frame is not None:
            self._mark, self._frame = proven_decimal(self._frame), None
        return self._mark


@dataclass
class Findings:
    """What a pass over some rows found."""

    #: The types of the source's first batch.
    kinds: dict[str, ColumnType] | None = None
    cases: int = 0
    #: The columns of text that were typed; and of those whose guess failed, the cells that show it.
    used: dict[str, None] = field(default_factory=dict)
    refuted: dict[str, Batch] = field(default_factory=dict)

    def absorb(self, later: Findings) -> None:
        self.used |= later.used
        self.refuted = later.refuted | self.refuted


class Converter:
    """Types the wanted columns of one source, and remembers what it learns for the next pass."""

    #: A worker's copy guesses nothing, since all partitions must be read alike.
    _is_copy = False

    def __init__(self, options: Options) -> None:
        self._options = options
        self._missing = as_names(options.missing)
        self._columns: dict[tuple[str, Wanted], _Column | None] = {}

    def for_workers(self) -> dict[str, object]:
        return vars(self) | {"_is_copy": True}

    @property
    def notes(self) -> list[str]:
        return [
            column.guess.note for column in self._columns.values() if column and column.guess.note
        ]

    def open_to_numbers(self, wanted: Mapping[str, Wanted]) -> set[str]:
        """The columns in which bare numbers would be read as just that."""
        if self._missing or self._options.decimal == ",":
            return set()
        stated = {
            name
            for name, want in wanted.items()
            if isinstance(want, ColumnType) and want.is_numeric
        }
        return stated | {name for name, want in wanted.items() if want in ("infer", "stored")}

    def typed(
        self, stored: Iterator[tuple[Part, Batch]], wanted: Mapping[str, Wanted], findings: Findings,
        start: int = 0,
    ) -> Iterator[Batch]:  # fmt: skip
        """Typed batches, until a guess fails: then the rest is only searched for more failures."""
        for part, batch in stored:
            frame, types = self._convert(part, batch, wanted, findings)
            if not findings.refuted:
                findings.kinds = findings.kinds or types
                if types != findings.kinds:
                    _check_alike(batch, findings.kinds, types, wanted)
                yield batch.typed(frame, types, start + findings.cases)
            findings.cases += frame.height

    def conclude(
        self, findings: Findings, wanted: Mapping[str, Wanted], *, is_all: bool = True
    ) -> None:
        """Learn from a pass, and start it again if need be. Only all rows can settle a doubt."""
        used = {name: cast(_Column, self._columns[name, wanted[name]]) for name in findings.used}
        for name, witnesses in findings.refuted.items():
            used[name].sample.append(witnesses)
            used[name].relearn()
        if findings.refuted or (is_all and any([own.conclude() for own in used.values()])):  # noqa: C419
            raise Restart

    def with_plain_numbers(self, part: Part, cells: pl.DataFrame) -> pl.DataFrame:
        proven = _Proof(cells)

        def respelt(cell: str) -> str:
            context = Context("", NUMBER, self._options, (), part.separator, False, proven)
            sample = pl.Series([cell])
            try:
                guess = infer(sample, context)
            except Misfit:
                return cell
            if guess.doubt:
                raise LikelierError(f"{part.name}: {quoted(cell)} {guess.doubt[1]}")
            value = guess.readings[0].parse(sample)[0]
            return cell if value is None else str(value)

        spelt = {cell for column in cells for cell in column if isinstance(cell, str)}
        plain = {cell: respelt(cell) for cell in spelt if not cell.isdecimal()}
        return cells.with_columns(pl.col(pl.String).replace(plain)) if plain else cells

    def _convert(
        self,
        part: Part,
        batch: Batch,
        wanted: Mapping[str, Wanted],
        findings: Findings,
    ) -> tuple[pl.DataFrame, dict[str, ColumnType]]:
        types, texts, changed = {}, {}, []
        decimal = _Proof(batch.frame)
        for name, dtype in batch.dtypes.items():
            if (want := wanted.get(name)) is None:
                continue
            types[name] = type_of(dtype)
            if types[name] is TEXT:
                series = batch.frame.get_column(name)
                if (name, want) not in self._columns:
                    if self._is_copy:
                        raise Snag("unmet")
                    settled = self._is_settled(part, series, dtype, want)
                    self._columns[name, want] = (
                        None if settled else self._meet(part, batch, series, want, decimal)
                    )
                if column := self._columns[name, want]:
                    texts[name], findings.used[name] = column, None
                    if dtype != pl.String:
                        changed.append(series.cast(pl.String))
            elif isinstance(want, ColumnType) and want.kind != types[name].kind:
                _check_stored(batch, name, types[name], want)
        frame = batch.frame.with_columns(changed) if changed else batch.frame
        if texts:
            pending = {
                name: column for name, column in texts.items() if name not in findings.refuted
            }
            values = self._quick(frame, pending)
            for name in pending.keys() - values.keys():
                values[name], refuting = texts[name].thorough(frame[name])
                if refuting.any():
                    findings.refuted[name] = _witnesses(batch, frame[name], refuting)
            frame = pl.DataFrame([values.get(series.name, series) for series in frame])
            types |= {name: column.type for name, column in texts.items()}
        return frame, types

    def _is_settled(self, part: Part, series: pl.Series, dtype: pl.DataType, want: Wanted) -> bool:
        """Whether a source's own text is to stay as it is."""
        if (
            not part.typed
            or self._missing
            or (isinstance(want, ColumnType) and want.kind != "text")
        ):
            return False
        if want != "infer" or not isinstance(dtype, pl.String):
            return True
        first = [cell for cell in series[:12].to_list() if cell] or series.drop_nulls()[:12]
        return 2 * sum(FIGURE.match(cell) is not None for cell in first) < len(first)

    def _meet(
        self, part: Part, batch: Batch, series: pl.Series, want: Wanted, decimal: _Proof
    ) -> _Column:
        """Guess how to read a column of text, from its first cells."""
        expected = _CARRIED if want == "carry" else want if isinstance(want, ColumnType) else None
        context = Context(
            series.name, expected, self._options, self._missing, part.separator, part.typed, decimal
        )
        cells = series[:_FIRST_CELLS].cast(pl.String).to_frame()
        column = _Column(context, [Batch(cells, batch.source, batch.rows[:_FIRST_CELLS])])
        column.learn()
        return column

    def _quick(self, frame: pl.DataFrame, columns: dict[str, _Column]) -> dict[str, pl.Series]:
        """The values of those columns whose quick form is sure of every cell."""
        values, doubts = [], []
        for position, name in enumerate(frame.columns):
            if not (column := columns.get(name)) or column.fussy:
                continue
            if form := column.guess.readings[0].quick(pl.nth(position), self._missing):
                values.append((name, form[0].alias(f"value {position}")))
                doubts.append(form[1].alias(f"doubt {position}"))
        # One query, which Polars runs over a few rows at a time while they are in cache.
        found = frame.select(*(value for _, value in values), *doubts).get_columns()
        return {
            name: series.alias(name)
            for (name, _), series, doubt in zip(values, found, found[len(values) :], strict=False)
            if not doubt.any() and series.null_count() == frame.get_column(name).null_count()
        }


def _witnesses(batch: Batch, cells: pl.Series, refuting: pl.Series) -> Batch:
    positions = refuting.arg_true().to_numpy()[:_WITNESSES]
    return Batch(cells[positions].to_frame(), batch.source, batch.row_numbers[positions])


def _check_alike(
    batch: Batch,
    first: dict[str, ColumnType],
    types: dict[str, ColumnType],
    wanted: Mapping[str, Wanted],
) -> None:
    """Files that have types of their own must agree on them."""
    for name, own in types.items():
        alike = own.kind == first[name].kind or (own.is_numeric and first[name].is_numeric)
        if not alike and own.kind != "empty" and wanted[name] in ("infer", "stored"):
            way = option("types", {name: "number" if own.is_numeric else "text"})
            raise LikelierError(
                f"Column {quoted(name)} is of type {own.kind} in {batch.source}, but {first[name].kind} "
                f"in the first file. Choose one, for example {way}."
            )


def _check_stored(batch: Batch, name: str, found: ColumnType, expected: ColumnType) -> None:
    """Any simple value can be a label, and truth values are numbers. Dates are only dates."""
    if found.kind == "empty":
        return
    clash = expected.kind != "text" and "date" in (found.kind, expected.kind)
    if (clash or found.kind == "other") and batch.frame[name].count():
        words = {"text": "text", "boolean": "truth values", "date": "dates"}
        raise LikelierError(
            f"Column {quoted(name)} of {batch.source} holds {batch.frame[name].dtype}, "
            f"where {words.get(expected.kind, 'numbers')} are needed."
        )
