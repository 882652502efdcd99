"""From a sample of a column's cells to the readings that fit them all, or to why none does."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from likelier.core.errors import option
from likelier.core.words import listed, quoted
from likelier.tables.dates import date_formats
from likelier.tables.readings import BLANKS, BLANKS_AMONG_VALUES, Reading, tidy
from likelier.tables.types import ColumnType, Options

_UNIT = re.compile(
    r"%|(?:US|CA|AU|NZ|HK|[RCA])?\$|[€£¥₹₩₽₺₪฿]|\b(?:USD|EUR|GBP|CHF|JPY|INR|kr|zł|Kč)\b"
)
#: The start of anything that could be a number or a date.
FIGURE = re.compile(
    rf"\s*[-+−(]?\s*(?:{_UNIT.pattern})?\s*-?[.,]?\d|[A-Za-z]{{3,9}}[.,]? .*\d{{4}}"
)
# What no number holds.
_WORDY = re.compile(r"[A-DF-Za-df-z<>=/:]")
#: A point that cannot mark thousands.
SURE_POINT = re.compile(r"\.(?![0-9]{3}\b)|(?<![0-9])0\.|[0-9]{4}\.")
_REGIONS = frozenset({"EMEA", "APAC", "LATAM", "APJ", "MEA", "ROW"})


@dataclass(frozen=True)
class Context:
    """All that is known of a column besides its cells."""

    name: str
    expected: ColumnType | None
    options: Options
    missing: Collection[str]
    separator: str | None
    typed: bool
    #: The decimal mark that the source's other numbers prove, if any.
    proven_decimal: Callable[[], str]


@dataclass(frozen=True)
class Guess:
    """Readings that fit so far. The first is used, and every cell is held to them all."""

    readings: tuple[Reading, ...]
    note: str = ""
    #: A cell that the readings take differently, and how to say so, unless a later cell decides.
    doubt: tuple[str, str] | None = None
    #: Whether the column is text after all, unless a later cell shows otherwise.
    may_be_text: bool = False


class Misfit(Exception):
    def __init__(self, cell: str, cause: str) -> None:
        self.cell, self.cause = cell, cause


def infer(sample: pl.Series, context: Context) -> Guess:
    """Choose readings for a sample of raw cells."""
    kind = context.expected.kind if context.expected else None
    if kind == "text":
        return _text(sample, context)
    if plain := _plain(sample, context):
        return plain
    cells = Reading("number").present(sample, context.missing).drop_nulls()
    if cells.is_empty():
        # Words like "none" are blanks if a number follows, and else the column's only values.
        words = kind is None and not BLANKS.issuperset(tidy(sample).drop_nulls())
        return Guess((Reading("empty"),), may_be_text=words)
    distinct: list[str] = cells.unique(maintain_order=True).to_list()
    if kind == "boolean" or (kind is None and not context.typed and len(distinct) < 7):
        truths = Reading("boolean", answers=kind == "boolean")
        if not (odd := _misfits(truths, cells)):
            return Guess((truths,))
        if kind:
            raise Misfit(odd[0], "is neither true nor false")
    if kind is None and not any(map(FIGURE.match, distinct)):
        return _text(sample, context)
    guess = None
    if kind in (None, "date"):
        guess = _dates(cells, distinct, context)
    if guess is None:
        guess = _numbers(cells, distinct, context)
    return guess if guess.readings else replace(_text(sample, context), note=guess.note)


def _plain(sample: pl.Series, context: Context) -> Guess | None:
    """The same answer in a tenth of the time, for bare numbers and bare words."""
    expected, cells = context.expected, set(sample.to_list()) - {None}
    if not cells or context.missing or context.options.decimal or context.typed:
        return None
    if expected is None and not any(map(FIGURE.match, cells)):
        words = {cell.strip().lower() for cell in cells} - BLANKS_AMONG_VALUES
        return _text(sample, context) if words - {"true", "false"} else None
    if expected and not expected.is_numeric:
        return None
    if sample.cast(pl.Int64, strict=False).null_count() == sample.null_count():
        whole = Guess((Reading("integer", "."), Reading("integer", ",")))
        return None if any(_is_code(cell.lstrip("+-")) for cell in cells) else whole
    if context.separator in (",", None) and any(map(SURE_POINT.search, cells)):
        numbers = sample.cast(pl.Float64, strict=False).null_count() == sample.null_count()
        return Guess((Reading("number"),)) if numbers else None
    return None


def _misfits(reading: Reading, cells: pl.Series) -> list[str]:
    return cells.filter(reading.parse(cells).is_null()).to_list()


def _text(sample: pl.Series, context: Context) -> Guess:
    """Text, in which "NA" is Namibia or North America among such codes, and else a blank."""
    keeps_na = bool(context.expected and context.expected.keeps_na)
    others = {cell.strip() for cell in set(sample.to_list()) if cell} - BLANKS - {"NA"}
    if others and all(cell.isupper() and cell.isalpha() and 1 < len(cell) <= 5 for cell in others):
        pairs = sum(len(cell) == 2 for cell in others)
        keeps_na |= bool(others & _REGIONS) or ("YES" not in others and 2 * pairs >= len(others))
    return Guess((Reading("text", keeps_na=keeps_na, escaped=context.separator is not None),))


def _dates(cells: pl.Series, distinct: list[str], context: Context) -> Guess | None:
    formats = date_formats(distinct)
    if (stated := context.options.dates) in formats:
        formats = {stated: formats[stated]}
    readings = [
        Reading("date", date_order=order, formats=known, has_time=True)
        for order, known in formats.items()
    ]
    misfits = {reading: _misfits(reading, cells) for reading in readings}
    fitting = [reading for reading in readings if not misfits[reading]]
    if not fitting:
        odd = min(misfits.values(), key=len, default=cells.to_list())
        if not context.expected and 2 * len(odd) > len(cells):
            return None
        raise Misfit(
            odd[0], f"is not a date like the rest of the column. {_ways_out(odd, context)}"
        )
    if not _misfits(replace(fitting[0], has_time=False), cells):
        fitting = [replace(reading, has_time=False) for reading in fitting]
    habit = context.expected.date_order if context.expected else ""
    fitting = [reading for reading in fitting if reading.date_order == habit] or fitting
    first = fitting[0]
    if len(fitting) == 1:
        words = {"dmy": "day", "mdy": "month", "ymd": "year"}.get(first.date_order)
        note = f"Read the dates in {quoted(context.name)} with the {words} first."
        return Guess((first,), note if words and not stated else "")
    differing = cells.filter(first.parse(cells) != fitting[1].parse(cells))
    ways = " or ".join(option("dates", reading.date_order) for reading in fitting)
    cause = f"could have its day or its month first, and no other date settles it. Pass {ways}."
    # Dates like 01/01 read alike, but a later 01/02 would not.
    return Guess(tuple(fitting), doubt=(differing[0], cause) if len(differing) else None)


def _numbers(cells: pl.Series, distinct: list[str], context: Context) -> Guess:
    """Readings as numbers; none, if the column is text after all."""
    digits = not context.expected and all(cell.isascii() and cell.isdigit() for cell in distinct)
    if digits and (context.typed or any(map(_is_code, distinct))):
        return Guess((), _code_note(cells, distinct, context))
    if not context.expected and all(_WORDY.search(_UNIT.sub("", cell)) for cell in distinct):
        return Guess(())
    units = Counter(found[0] for cell in distinct if (found := _UNIT.search(cell)))
    unit = units.most_common(1)[0][0] if units else ""
    fitting, misfits = [], []
    for mark in context.options.decimal or ".,":
        for reading in Reading("integer", mark, unit), Reading("number", mark, unit):
            if reading.kind == "integer" and unit == "%":
                continue
            if not (odd := _misfits(reading, cells)):
                fitting.append(reading)
                break
        misfits.append(odd)
    if [reading.decimal for reading in fitting] == [","] and _outweighed(cells, context):
        if not any("," in cell for cell in distinct):  # Like 192.168.100.200.
            return _stray(cells, distinct, misfits[0], context)
        fitting = []
    if not fitting and len(misfits) == 2 and set(misfits[0]).isdisjoint(misfits[1]):
        odd = min(filter(None, misfits), key=len)
        raise Misfit(
            odd[0],
            f"has another decimal mark than the rest of the column. {_ways_out(odd, context)}",
        )
    if not fitting:
        if unit:  # The cell with the unit may be the odd one.
            misfits += [
                _misfits(Reading("number", mark), cells) for mark in context.options.decimal or ".,"
            ]
        return _stray(cells, distinct, min(misfits, key=len), context)
    marked = next((cell for cell in distinct if "." in cell or "," in cell), None)
    if len(fitting) == 2 and marked:
        if not (mark := _decimal_mark(marked, context)):
            ways = f"{option('decimal', '.')} or {option('decimal', ',')}"
            cause = (
                f"could have a decimal or a thousands mark, and nothing settles it. Pass {ways}."
            )
            return Guess(tuple(fitting), doubt=(marked, cause))
        fitting = [reading for reading in fitting if reading.decimal == mark]
    habits = {
        "a decimal comma": fitting[0].decimal == "," and not context.options.decimal,
        "commas between thousands": fitting[0].decimal == "."
        and any("," in c for c in distinct)
        and not context.options.decimal,
        "percentages (12% is 0.12)": unit == "%",
    }
    said = " and ".join(habit for habit, holds in habits.items() if holds)
    return Guess(tuple(fitting), f"Read {quoted(context.name)} with {said}." if said else "")


def _outweighed(cells: pl.Series, context: Context) -> bool:
    """Whether a few commas would turn many points into thousands, where points are decimal by custom.

    In a workbook even one point outweighs them, since it may be a cell that is stored as a number.
    """
    if context.options.decimal or context.separator not in (",", None):
        return False
    commas = cells.str.contains(",", literal=True)
    points = int((cells.str.contains(".", literal=True) & ~commas).sum())
    return points > (int(commas.sum()) if context.separator else 0)


def _code_note(cells: pl.Series, distinct: list[str], context: Context) -> str:
    """Codes need no note, unless so few have a leading zero that they may be slips."""
    codes = list(filter(_is_code, distinct))
    if context.typed or 20 * int(cells.is_in(codes).sum()) >= len(cells):
        return ""
    return (
        f"Read {quoted(context.name)} as text, to keep all the digits of {quoted(codes[0])}. "
        f"If it is a quantity, pass {option('types', {context.name: 'number'})}."
    )


def _is_code(digits: str) -> bool:
    """Whether a number would lose digits: leading zeros, or more than an integer holds."""
    return (len(digits) > 1 and digits.startswith("0")) or len(digits) > 18


def _decimal_mark(cell: str, context: Context) -> str:
    """Settle whether 1.234 or 1,234 has decimals or thousands; empty if nothing does."""
    english = context.separator in (",", None)
    if "." in cell and english:
        return "" if context.separator and context.proven_decimal() == "," else "."
    habit = context.expected.decimal if context.expected else ""
    usual = "." if english or ("." in cell and context.separator != ";") else ""
    return context.proven_decimal() or ("." if english else habit) or usual


def proven_decimal(frame: pl.DataFrame) -> str:
    """The decimal mark that unambiguous numbers in a frame's text agree on."""
    cells = [column for column in frame if column.dtype == pl.String]
    every = pl.concat([column.head(200) for column in cells])
    marks = []
    for mark, group in (r"\.", ","), (",", r"\."):
        number = rf"\d+{mark}(?:\d\d?|\d{{4,}})|0{mark}\d+|[\d{group}]{{4,}}{mark}\d+"
        proof = rf"^\W{{0,3}}(?:{number})\W{{0,3}}$"
        if every.str.contains(proof).any():
            marks.append(mark[-1])
    return marks[0] if len(marks) == 1 else ""


def _stray(cells: pl.Series, distinct: list[str], odd: list[str], context: Context) -> Guess:
    """Some cells are not numbers. Are they faults in a column of numbers, or is it text?"""
    words = Counter(odd)
    numbers = [cell for cell in distinct if cell not in words]
    if not context.expected:
        if 2 * len(odd) > len(cells) and 2 * len(words) > len(distinct) - (len(numbers) < 3):
            return Guess(())
        if _are_codes(numbers, list(words)) or (len(distinct) <= 12 and min(words.values()) > 2):
            return Guess(
                (),
                (
                    f"Read {quoted(context.name)} as text, since beside numbers it holds "
                    f"{listed(words, most=3)}."
                ),
            )
    raise Misfit(odd[0], f"is not a number like the rest of the column. {_ways_out(odd, context)}")


def _are_codes(numbers: list[str], words: list[str]) -> bool:
    """Whether whole numbers and words are identifiers together, like 536365 and C536379."""
    if not numbers or not all(map(str.isdigit, numbers)):
        return False
    if any(map(_is_code, numbers)):
        return True
    width = int(np.median([len(number) for number in numbers]))
    lettered = [w for w in words if len(w) >= width and re.fullmatch(r"[^a-z]*\d[^a-z]*", w)]
    lettered = [word for word in lettered if re.search("[A-Z]", word)]
    fixed = width >= 5 and all(len(number) == width for number in numbers)
    return 2 * len(lettered) > len(words) and (fixed or len(lettered) >= 10)


def _ways_out(odd: list[str], context: Context) -> str:
    blank = f"Mend it, or make it a blank with {option('missing', [odd[0][:40]])}"
    if context.expected:
        return f"{blank}."
    return f"{blank}, or read the column as text with {option('types', {context.name: 'text'})}."
