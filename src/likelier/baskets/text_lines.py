"""Files and sheets with one basket a line."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

import numpy as np
import polars as pl

from likelier.baskets.lists import Gathered, flattened
from likelier.baskets.ragged import Ragged, stacked
from likelier.baskets.stock import check_extent
from likelier.core import progress
from likelier.core.arrays import Ints, offsets_of
from likelier.core.errors import LikelierError, option
from likelier.core.words import counted, quoted
from likelier.tables.files import File, as_utf8, undecodable
from likelier.tables.names import as_names
from likelier.tables.part import slices, streamed
from likelier.tables.readings import tidy
from likelier.tables.sources import format_of, reading
from likelier.tables.types import Options

_TOP = 1000
_MOST_TITLES = 10
_ITEM_COLUMN = re.compile(r"(?i)(?:item|product|article|sku|column|col|v)[ _#.]*[0-9]+")
_ITEMS = re.compile(r"(?i)items?|products?|articles?|baskets?|transactions?|item\(s\)")


def separator_of(lines: Sequence[str]) -> str | None:
    """The mark in the most lines. A comma is also written inside names, so it needs a clear lead."""
    bare = [re.sub(r'"[^"]*"', "", line) for line in lines]
    uses = {mark: sum(mark in line.strip() for line in bare) for mark in "\t;|,"}
    uses[","] = (uses[","] + 1) // 2
    best = max(uses, key=uses.__getitem__)
    return best if 50 * uses[best] > len(lines) else None


def split(lines: pl.Series, separator: str) -> pl.Series:
    """The fields of each line, with their quotes. Between spaces no field is empty."""
    if separator == " ":
        if not lines.str.contains('["\t]').any():
            return lines.str.strip_chars().str.split(" ")
        return lines.str.extract_all(r'"(?:[^"]|"")*"\S*|\S+')
    if not lines.str.contains('"', literal=True).any():
        return lines.str.split(separator)
    mark = f"\\x{ord(separator):02x}"
    fields = (lines + separator).str.extract_all(f'(?: *"(?:[^"]|"")*")?[^{mark}]*{mark}')
    return fields.list.eval(pl.element().str.strip_suffix(separator))


def unquoted(fields: pl.Series) -> pl.Series:
    inner = tidy(fields).str.extract(r'^"((?:[^"]|"")*)"$').str.replace_all('""', '"', literal=True)
    return inner.fill_null(fields)


def _fields(file: File, options: Options, notes: list[str]) -> Iterator[pl.Series]:
    """Batches of lines, each a list of its fields."""
    if format_of(file) == "workbook":
        from likelier.tables.excel import cells

        grid, own = cells(file, options)
        notes += own
        yield from (
            part.select(pl.concat_list(pl.all())).to_series() for part in slices(grid) if part.width
        )
        return
    if format_of(file) != "text":
        raise LikelierError(
            f"{file.name} is a table. Read it with Baskets.from_columns (--form table)."
        )
    file, own, bare_returns = as_utf8(file, options.encoding)
    notes += own
    if b"\0" in file.start(4096):
        raise undecodable(file, "UTF-8")
    separator, enclosed = options.separator, False
    try:
        for position, frame in enumerate(streamed(pl.scan_lines(file.path, glob=False))):
            lines = frame.to_series().str.strip_prefix("\ufeff")
            lines = lines.str.split("\r").explode() if bare_returns else lines
            if not position:
                top = [line for line in lines.head(_TOP) if line.strip()]
                whole = sum(bool(re.fullmatch(r'\s*"[^"]*,[^"]*"\s*', line)) for line in top)
                enclosed = not separator and separator_of(top) is None and 10 * whole > len(top)
                separator = separator or ("," if enclosed else _separator(file, top))
            yield split(unquoted(lines) if enclosed else lines, separator or ",")
    except pl.exceptions.ComputeError as error:
        raise undecodable(file, "UTF-8") from error


def _separator(file: File, lines: list[str]) -> str:
    """With no mark, spaces separate items, except that a CSV file may hold one named item a line."""
    codes = sum(bool(re.fullmatch(r"[0-9\s]+", line)) for line in lines)
    if any(re.fullmatch(r'\s*"[^"]*"(\s+"[^"]*")+\s*', line) for line in lines):
        return separator_of(lines) or " "
    is_csv = re.search(r"(?i)\.[ct]sv(\.\w+)?$", file.name) and 2 * codes <= len(lines)
    return separator_of(lines) or ("," if is_csv else " ")


def _top(fields: pl.Series) -> list[list[str]]:
    sizes, flat = flattened(fields.head(_TOP))
    cells, ends = tidy(unquoted(flat.cast(pl.String))).fill_null("").to_list(), offsets_of(sizes)
    return [cells[first:last] for first, last in pairwise(ends)]


def _item_header(rows: list[list[str]]) -> tuple[int, list[bool]] | None:
    """The line of names like "Item 1", from 1, and which of its columns are such."""
    for number, row in enumerate(rows[:_MOST_TITLES], 1):
        cells, numbered = list(filter(None, row)), [bool(_ITEM_COLUMN.fullmatch(c)) for c in row]
        named = sum(numbered) > max(len(cells) - 3, 1) or (
            len(cells) == 1 and _ITEMS.fullmatch(cells[0])
        )
        below = {cell for other in rows[number:] for cell in other}
        if named and below and below.isdisjoint(cells) and not below <= {"", "0", "1"}:
            if any(_ITEM_COLUMN.fullmatch(cell) for cell in below):
                return None
            return number, numbered if any(numbered) else []
    return None


def holds_baskets(file: File, options: Options) -> bool:
    """Whether a file has one basket a line, and not a table's rows below a header."""
    if format_of(file) not in ("text", "workbook"):
        return False
    with reading(file.name):
        first_batch = list(islice(_fields(file, options, []), 1))
    rows = [row for fields in first_batch for row in _top(fields) if any(row)]
    if len(rows) < 2:
        return True
    if header := _item_header(rows):
        values = {cell.lower() for row in rows[header[0] :] for cell in row[1:]}
        return not (values and values <= {"", "0", "1", "true", "false", "t", "f", "x", "y", "n"})
    lengths = [len(row) for row in rows]
    width = max(set(lengths), key=lengths.count)
    body = lengths[min(_MOST_TITLES, len(rows) // 2) :]
    if width < 2 or body.count(width) < 0.9 * len(body):
        return True
    # A header has a name for nearly every column, and its names are not met again.
    filled = [sum(map(bool, row)) for row in rows[: _MOST_TITLES + 1]]
    least = max(max(filled) - 1, min(max(filled), 2))
    first = next(number for number, count in enumerate(filled) if count >= least)
    names = set(filter(None, rows[first]))
    recurring = names & {cell for row in rows[first + 1 :] for cell in row}
    return 3 * len(recurring) > len(names) or all(name.isdigit() for name in names)


def gather(files: Sequence[File], options: Options) -> Gathered:
    notes: list[str] = []
    parts, labels = [], pl.Categorical(pl.Categories.random())
    _held = pl.Series(dtype=labels)  # Polars forgets a dictionary that no column uses.
    for file in files:
        with reading(file.name), progress.watcher.task(f"Reading {file.name}"):
            parts.append(_baskets(file, options, labels, notes))
    rows = stacked(parts)
    found = Gathered(*rows, unquoted(labels.categories.to_series()), list(dict.fromkeys(notes)))
    found.tidy(as_names(options.missing), typed=False)
    found.note_blanks()
    return found


def _baskets(file: File, options: Options, labels: pl.Categorical, notes: list[str]) -> Ragged:
    """The lines that hold anything, below any title or header."""
    stated, parts = options.header_rows, [Ragged(np.zeros(1, np.int64), np.empty(0, np.uint32))]
    above, columns, lines, entries = max(stated or [0]), [], 0, 0
    for position, fields in enumerate(_fields(file, options, notes)):
        if not position and stated != [] and (header := _item_header(_top(fields))):
            above, columns = max(above, header[0]), header[1]
            notes.append(f"Took line {header[0]} of {file.name} for a header.")
        sizes, flat = flattened(fields)
        rows = Ragged(offsets_of(sizes), flat.fill_null("").cast(labels).to_physical().to_numpy())
        if not all(columns):
            places = np.arange(len(rows.items)) - np.repeat(rows.offsets[:-1], sizes)
            rows = rows.keeping(np.array([*columns, True])[np.minimum(places, len(columns))])
        lines, entries = lines + rows.rows, entries + len(rows.items)
        check_extent(lines, entries)
        parts.append(rows)
        progress.watcher.advance(rows.rows)
    rows, spellings = stacked(parts), tidy(unquoted(labels.categories.to_series()))
    rows = rows.keeping((spellings != "").to_numpy()[rows.items])
    used = np.flatnonzero(rows.sizes[above:]) + above
    used = used[: len(used) - (options.skip_footer or 0)]
    if options.header is None and not above and (titles := _titles(rows, used)):
        first = spellings[int(rows.items[rows.offsets[used[0]]])]
        notes.append(
            f"Took {counted(titles, 'line')} at the top of {file.name}, from {quoted(first)}, for a "
            f"title; {option('header', 0)} keeps every line."
        )
        used = used[titles:]
    return rows if len(used) == rows.rows else rows.take(used)


def _titles(rows: Ragged, used: Ints) -> int:
    """How many leading lines share no word with the rest, where hardly any other line is like that."""
    if len(used) < 20:
        return 0
    recurs = np.bincount(rows.items)[rows.items] > 1
    alone = np.diff(offsets_of(recurs)[rows.offsets])[used] == 0
    titles = int(np.argmin(alone))
    return titles if titles <= _MOST_TITLES and alone[titles:].mean() <= 0.005 else 0
