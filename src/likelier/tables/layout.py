"""Where the table lies in a grid of text: below titles, above totals, between empty rows."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np
import polars as pl

from likelier.core import limits
from likelier.core.errors import LikelierError, option
from likelier.core.words import counted, listed, quoted
from likelier.tables.names import distinct_names
from likelier.tables.part import Batch, joined
from likelier.tables.readings import BLANKS, BLANKS_AMONG_VALUES, tidy, unescaped
from likelier.tables.types import Options

#: Rows at the top of a grid in which to look for the header.
TOP_ROWS = 200

_FIGURE = re.compile(r"[-+($€£ ]*\.?\d[-\d.,:/' ]*([eE][-+]?\d+)?[%)$€£ ]*")
_TOTAL = (
    r"(?i)^\s*((grand |sub-? ?)?totals?|sum|summe|gesamt(summe|ergebnis)?|totaal|totale|"
    r"total g[ée]n[ée]ral|average|mean)\s*(:|\(.*\))?\s*$"
)


@dataclass(frozen=True)
class Header:
    names: list[str]
    #: How many rows lie above the first row of data.
    rows: int
    notes: list[str]


def find_header(source: str, top: Sequence[Sequence[str]], options: Options) -> Header:
    """Name the columns from the top rows of a grid."""
    top = [[cell.strip() for cell in row] for row in top]
    if not any(map(any, top)):
        raise LikelierError(f"{source} is empty.")
    chosen, notes = options.header_rows, []
    if chosen is None:
        chosen = [_header_position(source, top, sure=options.header is True) + 1]
        if above := sum(map(any, top[: chosen[0] - 1])):
            notes.append(
                f"Took row {chosen[0]} of {source} as the header, and skipped "
                f"{counted(above, 'line')} of text above it."
            )
    if not chosen:
        return Header([f"column_{n + 1}" for n in range(max(map(_extent, top)))], 0, [])
    if chosen[-1] > len(top) or not any(any(top[row - 1]) for row in chosen):
        raise LikelierError(f"{source} has no names in row {chosen[-1]}, which header points to.")
    given = _joined([top[row - 1] for row in chosen])
    given = unescaped(pl.Series(given[: _extent(given)], dtype=pl.String)).to_list()
    if repeated := [name for name, count in Counter(given).items() if name and count > 1]:
        notes.append(f"Numbered the columns of {source} that share a name: {listed(repeated)}.")
    return Header(distinct_names(given), chosen[-1], notes)


def _extent(row: Sequence[str]) -> int:
    return max((position for position, cell in enumerate(row, 1) if cell), default=0)


def _joined(rows: Sequence[Sequence[str]]) -> list[str]:
    """Join the rows of a header. A name in an upper row spans the gap to its right."""
    spanning, names = [""] * (len(rows) - 1), []
    for *upper, last in zip_longest(*rows, fillvalue=""):
        spanning = [
            cell or (held if last else "") for cell, held in zip(upper, spanning, strict=True)
        ]
        names.append(" ".join(" ".join([*spanning, last]).split()))
    return names


def _header_position(source: str, top: Sequence[Sequence[str]], *, sure: bool) -> int:
    """The header is the first row that reaches across the table, unless what follows disagrees."""
    filled = [(position, row) for position, row in enumerate(top) if any(row)]
    lengths = Counter(len(row) for _, row in filled[len(filled) // 2 :])
    length = max(lengths, key=lambda size: (lengths[size], size))
    extents = sorted(_extent(row) for _, row in filled)
    width = min(extents[len(extents) * 9 // 10], length)
    for index, (position, row) in enumerate(filled[:-1]):
        body = [row for _, row in filled[index + 1 :]]
        cells = sum(map(bool, row))
        if cells >= width:
            break
        if _extent(row) <= 2 and width > 2 and len(row) <= length:  # A title, or "Exported:, date".
            if any(_reads_as_names(later, cells) for later in body):
                continue
        elif cells == 1 and row[0]:
            continue
        if not _reads_as_names(body[0], cells):
            break
        if filled[index + 1][0] > position + 1:  # An empty row parts it from the table.
            continue
        if _has_figures(body[1:]) or cells * 2 <= width:
            raise _two_rows(source, position)
        break
    else:
        position, row, body = *filled[-1], []
    if not sure:
        _check_is_header(source, position, row, body)
    return position


def _reads_as_names(row: Sequence[str], more_than: int) -> bool:
    cells = [cell for cell in row if cell]
    return (
        len(cells) > more_than
        and not all(map(_FIGURE.fullmatch, cells))
        and (not any(map(_FIGURE.fullmatch, cells)) or _is_series(cells))
    )


def _is_series(cells: Sequence[str]) -> bool:
    """Whether the figures among names count upwards, as years or numbered columns do."""
    figures = [cell for cell in cells if _FIGURE.fullmatch(cell)]
    if not all(cell.isdecimal() and len(cell) < 5 for cell in figures):
        return False
    numbers = list(map(int, figures))
    if len(numbers) == 1:
        return 1900 <= numbers[0] <= 2100
    return numbers == list(range(numbers[0], numbers[0] + len(numbers)))


def _figure_columns(body: Sequence[Sequence[str]]) -> list[int]:
    columns = (
        [c for c in cells if c not in BLANKS] for cells in zip_longest(*body[:20], fillvalue="")
    )
    return [i for i, cells in enumerate(columns) if cells and all(map(_FIGURE.fullmatch, cells))]


def _has_figures(body: Sequence[Sequence[str]]) -> bool:
    return bool(_figure_columns(body))


def _check_is_header(
    source: str, position: int, row: Sequence[str], body: Sequence[Sequence[str]]
) -> None:
    over_figures = [row[i] for i in _figure_columns(body) if i < len(row) and row[i]]
    if over_figures and all(map(_FIGURE.fullmatch, over_figures)) and not _is_series(over_figures):
        raise LikelierError(
            f"{source}, row {position + 1}: this looks like data ({listed(row, most=4)}), not "
            f"column names. If there is no header, pass {option('header', 0)}; "
            f"if this is the header, {option('header', position + 1)}."
        )
    if len(body) > 2 and (columns := _figure_columns(body[1:])):
        # A row of units has no figure where the table has them, and leaves the other columns empty.
        second = [body[0][i] for i in columns if i < len(body[0]) and body[0][i]]
        units = [cell for cell in second if cell.lower() not in BLANKS_AMONG_VALUES - {"-"}]
        alone = len(second) == sum(map(bool, body[0])) and len(row) > 2
        words = len(set(units) - {"-"})
        if units and (alone or words > 1) and not any(map(_FIGURE.fullmatch, second)):
            raise _two_rows(source, position)


def _two_rows(source: str, position: int) -> LikelierError:
    first, second = position + 1, position + 2
    return LikelierError(
        f"{source}, rows {first} and {second}: the header seems to take two rows. Join them with "
        f"{option('header', [first, second])}, or name the one that holds the column names, "
        f"for example {option('header', second)}."
    )


def table_rows(batches: Iterator[Batch], names: list[str], options: Options) -> Iterator[Batch]:
    """The table proper: its named columns, without empty rows or a footer."""
    held, alone = _body(next(batches), names), True
    for batch in batches:
        batch = _body(batch, names)
        if batch.frame.height > limits.FOOTER_ROWS:
            yield held
            held, alone = batch, False
        else:  # So the last batch holds all of any footer.
            held = joined([held, batch])
    if options.skip_footer is None:
        _check_footer(held, alone)
    keep = max(held.frame.height - (options.skip_footer or 0), 0)
    yield Batch(held.frame.head(keep), held.source, held.rows[:keep])


def _body(batch: Batch, names: list[str]) -> Batch:
    columns = batch.frame.get_columns()
    for beyond in columns[len(names) :]:
        if (found := _filled(beyond).arg_true()).len():
            raise extra_field(batch.place(found[0]), beyond[found[0]], len(names))
    frame = batch.frame[:, : len(names)]
    frame.columns = names
    # Spaces and the empty string sort before "!". One column without them rules out empty rows.
    full = (column for column in columns[:5] if not column.has_nulls())
    if any(column.dtype != pl.String or not (column < "!").any() for column in full):
        return replace(batch, frame=frame)
    keep = np.zeros(frame.height, dtype=np.bool_)
    for column in columns:
        if not (doubtful := np.flatnonzero(~keep)).size:
            return replace(batch, frame=frame)
        keep[doubtful] = _filled(column[doubtful]).to_numpy()
    return replace(batch, frame=frame).where(keep)


def _filled(cells: pl.Series) -> pl.Series:
    return (cells.cast(pl.String).str.strip_chars().str.len_bytes() > 0).fill_null(False)


def extra_field(place: str, value: str, width: int) -> LikelierError:
    return LikelierError(
        f"{place}: {quoted(value)} lies beyond the {counted(width, 'column')} that the header "
        "names. Remove it, give its column a name, or quote a value that holds the separator."
    )


def _check_footer(batch: Batch, whole_table: bool) -> None:
    """Refuse totals and footnotes in the last rows, which would pass for cases."""
    frame = batch.frame
    if frame.height < 2:
        return
    last = [
        [(cell or "").strip() for cell in row] for row in frame.tail(6).cast(pl.String).iter_rows()
    ]
    offset = frame.height - len(last)
    for index, row in enumerate(last):
        position = offset + index
        if position and (found := _not_a_case(frame, position, row, index == len(last) - 1)):
            break
    else:
        if not whole_table or not (found := _unlabelled_total(frame, last[-1])):
            return
        position = frame.height - 1
    name, cause = found
    raise LikelierError(
        f"{batch.place(position)}, column {quoted(name)}: {cause}. Leave it out with "
        f"{option('skip_footer', frame.height - position)}, or keep it with skip_footer=0."
    )


def _not_a_case(
    frame: pl.DataFrame, position: int, row: list[str], is_last: bool
) -> tuple[str, str] | None:
    for name, cell in zip(frame.columns, row, strict=True):
        if re.match(_TOTAL, cell) and (is_last or not all(row)):
            # Where the word is common in its column, it is a category.
            uses = frame[name].cast(pl.String).str.contains(_TOTAL).sum()
            if uses <= 2 or (not all(row) and uses * 4 < frame.height):
                return name, f"{quoted(cell)} marks a row of totals, not a case"
    if len(row) > 2 and row[0] and not any(row[1:]) and not _FIGURE.fullmatch(row[0]):
        rest = frame.tail(frame.height - position)[:, 1:]
        longest = frame[:position, 0].cast(pl.String).str.len_chars().max()
        lone = not any(_filled(column).any() for column in rest)
        if lone and (
            " " in row[0] or not row[0][0].isalnum() or len(row[0]) > int(str(longest or 0))
        ):
            return frame.columns[0], f"{quoted(row[0])} looks like a footnote, not a case"
    return None


def _unlabelled_total(frame: pl.DataFrame, row: list[str]) -> tuple[str, str] | None:
    if all(row) or frame.height < 4:
        return None
    for name, cell in zip(frame.columns, row, strict=True):
        if _FIGURE.fullmatch(cell):
            numbers = tidy(frame[name].cast(pl.String)).cast(pl.Float64, strict=False).to_numpy()
            above, total = numbers[:-1], numbers[-1]
            if np.count_nonzero(above > 0) > 2 and np.isclose(np.nansum(above), total, rtol=1e-6):
                return name, f"{quoted(cell)} is the sum of the rows above, so this is no case"
    return None
