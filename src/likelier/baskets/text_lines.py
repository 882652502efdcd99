"""Files and sheets with one basket a line."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

import msgspec
import numpy as np
import polars as pl

from likelier.baskets import layout, lists
from likelier.baskets.fields import separator_of, split, unbracketed, unquoted
from likelier.baskets.lists import Gathered, flattened
from likelier.baskets.ragged import Ragged, stacked
from likelier.baskets.stock import check_extent
from likelier.core import progress
from likelier.core.arrays import Ints, offsets_of
from likelier.core.errors import LikelierError, option
from likelier.core.words import counted, quoted
from likelier.tables.batch import slices, streamed
from likelier.tables.files import File, as_utf8, undecodable
from likelier.tables.names import as_names
from likelier.tables.readings import tidy
from likelier.tables.sources import format_of, reading
from likelier.tables.types import Options
lazy from likelier.tables.excel import cells

_TOP = 1000
_NESTED = re.compile(rb"\s*\[\s*\[")


def _fields(file: File, options: Options, notes: list[str]) -> Iterator[pl.Series]:
    """Batches of lines, each a list of its fields."""
    if format_of(file) == "workbook":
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
    file, own, bare_returns, _ = as_utf8(file, options.encoding)
    notes += own
    if b"\0" in file.start(4096):
        raise undecodable(file, "UTF-8")
    separator, bracketed = options.separator, False
    try:
        for position, frame in enumerate(streamed(pl.scan_lines(file.path, glob=False))):
            lines = frame.to_series().str.strip_prefix("\ufeff")
            lines = lines.str.split("\r").explode() if bare_returns else lines
            if not position:
                remarks = next(
                    (n for n, line in enumerate(lines) if line and not layout.is_remark(line)), 0
                )
                lines = pl.concat([pl.Series([""] * remarks, dtype=pl.String), lines[remarks:]])
                top = [line for line in lines.head(_TOP) if line.strip()]
                bracketed = all(re.fullmatch(r"\s*[\[{].*[\]}],?\s*", line) for line in top)
                separator = separator or ("," if bracketed else _separator(file, top))
            yield split(unbracketed(lines) if bracketed else lines, separator or ",")
    except pl.exceptions.ComputeError as error:
        raise undecodable(file, "UTF-8") from error


def _separator(file: File, lines: list[str]) -> str:
    """With no mark, spaces separate items, except that a CSV file may hold one named item a line."""
    codes = sum(bool(re.fullmatch(r"[0-9\s]+", line)) for line in lines)
    spaced = any(re.fullmatch(r'\s*"[^"]*"(\s+"[^"]*")+\s*', line) for line in lines)
    single = re.search(r"(?i)\.[ct]sv(\.\w+)?$", file.name) or any('"' in line for line in lines)
    return separator_of(lines) or (
        "," if single and not spaced and 2 * codes <= len(lines) else " "
    )


def _top(fields: pl.Series) -> list[list[str]]:
    sizes, flat = flattened(fields.head(_TOP))
    cells = tidy(unquoted(flat.cast(pl.String))).fill_null("").to_list()
    return [cells[first:last] for first, last in pairwise(offsets_of(sizes))]


def table_options(file: File, options: Options) -> dict[str, bool] | None:
    """How to read a file as a table; None if it has one basket a line."""
    if format_of(file) not in ("text", "workbook"):
        return {}
    if _NESTED.match(file.start(4096)):
        return None
    with reading(file.name):
        first = list(islice(_fields(file, options, []), 1))
    return layout.table_options([row for fields in first for row in _top(fields)])


def gather(files: Sequence[File], options: Options) -> Gathered:
    if _NESTED.match(files[0].start(4096)):
        try:
            return lists.gather(
                [b for file in files for b in msgspec.json.decode(file.path.read_bytes())]
            )
        except (msgspec.DecodeError, RecursionError) as error:
            raise LikelierError(
                f"{files[0].name} starts like JSON, but is not: {error}."
            ) from error
    notes: list[str] = []
    parts, labels = [], pl.Categorical(pl.Categories.random())
    _held = pl.Series(dtype=labels)  # Polars forgets a dictionary that no column uses.
    for file in files:
        with reading(file.name), progress.watcher.task(f"Reading {file.name}"):
            parts.append(_baskets(file, options, labels, notes))
    rows = stacked(parts)
    found = Gathered(*rows, unquoted(labels.categories.to_series()), list(dict.fromkeys(notes)))
    if rows.rows > 1 and rows.sizes.max() == 1:
        found = found.split(options.separator) or found
        if np.diff(found.offsets).max() == 1 and not options.separator:
            found.notes.append(
                f"Each line holds one item. For spaces between items, give {option('separator', ' ')}."
            )
    found.tidy(as_names(options.missing), typed=False)
    found.note_blanks()
    return found


def _baskets(file: File, options: Options, labels: pl.Categorical, notes: list[str]) -> Ragged:
    """The lines that hold anything, below any title or header."""
    stated, parts = options.header_rows, [Ragged(np.zeros(1, np.int64), np.empty(0, np.uint32))]
    found, lines, entries = layout.Lines(), 0, 0
    for position, fields in enumerate(_fields(file, options, notes)):
        if not position and stated != []:
            found = layout.lines_layout(_top(fields))
            notes += found.notes
        sizes, flat = flattened(fields)
        rows = Ragged(offsets_of(sizes), flat.fill_null("").cast(labels).to_physical().to_numpy())
        if not all(found.kept):
            places = np.arange(len(rows.items)) - np.repeat(rows.offsets[:-1], sizes)
            rows = rows.keeping(np.array([*found.kept, True])[np.minimum(places, len(found.kept))])
        lines, entries = lines + rows.rows, entries + len(rows.items)
        check_extent(lines, entries)
        parts.append(rows)
        progress.watcher.advance(rows.rows)
    rows, spellings = stacked(parts), tidy(unquoted(labels.categories.to_series()))
    rows = rows.keeping((~spellings.is_in(["", "```"])).to_numpy()[rows.items])
    above = max([found.above, *(stated or [])])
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
    """How many leading lines share no word with the rest, where the file's only gap follows them or
    hardly any other line is like that."""
    if len(used) < 3:
        return 0
    recurs = np.bincount(rows.items)[rows.items] > 1
    alone = np.diff(offsets_of(recurs)[rows.offsets])[used] == 0
    titles, gaps = int(np.argmin(alone)), np.flatnonzero(np.diff(used) > 1) + 1
    if len(gaps) and gaps[-1] <= min(titles, layout.MOST_TITLES):
        return int(gaps[-1])
    return (
        titles
        if len(used) >= 20 and titles <= layout.MOST_TITLES and alone[titles:].mean() <= 0.005
        else 0
    )
