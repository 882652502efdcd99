"""Finding the row of column names in a grid of text, below any titles."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import polars as pl

from likelier.core import limits
from likelier.core.errors import LikelierError, option
from likelier.core.words import counted, listed
from likelier.tables.names import distinct_names, literal
from likelier.tables.readings import BLANKS, BLANKS_AMONG_VALUES, unescaped
from likelier.tables.types import Options

#: Rows at the top of a grid in which to look for the header.
TOP_ROWS = 200

#: What could be a number or a date in any spelling.
NUMERAL = re.compile(r"[-+($€£ ]*\.?\d[-\d.,:/' ]*([eE][-+]?\d+)?[%)$€£ ]*")


@dataclass(frozen=True)
class Header:
    names: list[str]
    #: How many rows lie above the first row of data.
    rows: int
    notes: list[str]


def find_header(source: str, top: Sequence[Sequence[str]], options: Options) -> Header:
    """Name the columns from the top rows of a grid."""
    top = [[cell.strip() for cell in row] for row in top]
    check_width(source, max((_extent(row) for row in top if len(row) > limits.COLUMNS), default=0))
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
    return Header(distinct_names(list(map(literal, given))), chosen[-1], notes)


def check_width(source: str, columns: int) -> None:
    if columns > limits.COLUMNS:
        raise LikelierError(
            f"There are {columns:,} columns in {source}; the limit is {limits.COLUMNS:,}."
        )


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
    # The last row passed over, if only its shortness marks it as a title.
    doubtful = None
    start = 0 if sure else _below_details(source, filled, width)
    for index, (position, row) in enumerate(filled[start:], start):
        body = [row for _, row in filled[index + 1 :]]
        cells = sum(map(bool, row))
        if not body:
            break
        labelled = row[0].endswith(":") and not (cells > 1 and row[1].endswith(":"))
        remark = labelled or row[0].startswith(("# ", "sep="))
        if remark and _reads_as_names(body[0], 1):
            continue
        if cells >= width or (cells == width - 1 and not row[0]):  # An index has no name.
            break
        parted = filled[index + 1][0] > position + 1
        short = _extent(row) <= 2 < width and any(_reads_as_names(later, cells) for later in body)
        if short or (cells == 1 and row[0]) or (parted and _reads_as_names(body[0], cells)):
            doubtful = (
                None if remark or parted or len(row) + 1 < width or cells + 2 < width else position
            )
            continue
        if _reads_as_names(body[0], cells) and (_figure_columns(body[1:]) or cells * 2 <= width):
            raise _two_rows(source, position)
        break
    if not sure:
        if doubtful is not None and not _figure_columns(body):
            raise _either(source, doubtful, position)
        _check_is_header(source, position, row, body)
    return position


def _below_details(source: str, filled: Sequence[tuple[int, Sequence[str]]], width: int) -> int:
    """Details as wide as the table show by the empty row below them. Give the index after it."""
    gaps = [i for i in range(1, len(filled)) if filled[i][0] > filled[i - 1][0] + 1]
    if not gaps or gaps[0] > 10 or gaps[0] + 1 in gaps:
        return 0
    above, (position, row) = [row for _, row in filled[: gaps[0]]], filled[gaps[0]]
    body = [row for _, row in filled[gaps[0] + 1 :]]
    if (
        not body
        or not _reads_as_names(row, width - 1)
        or all(_extent(own) < width for own in above)
    ):
        return 0
    if all(own[0].endswith(":") for own in above):
        return gaps[0]
    # Words over the figures below are names, or else a fault that the first row would have hidden.
    words = [row[i] for i in _figure_columns(body) if i < len(row)]
    if list(row) != list(above[0]) and any(
        word.lower() not in BLANKS_AMONG_VALUES for word in words
    ):
        raise _either(source, filled[0][0], position)
    if len(above) == 1 and not words:
        raise _either(source, filled[0][0], position)
    return 0


def _either(source: str, first: int, second: int) -> LikelierError:
    return LikelierError(
        f"{source}: the column names could be in row {first + 1} or, below a title, in row "
        f"{second + 1}. Pass {option('header', first + 1)} or {option('header', second + 1)}."
    )


def _reads_as_names(row: Sequence[str], more_than: int) -> bool:
    cells = [cell for cell in row if cell]
    return (
        len(cells) > more_than
        and not all(map(NUMERAL.fullmatch, cells))
        and (not any(map(NUMERAL.fullmatch, cells)) or _is_series(cells))
    )


def _is_series(cells: Sequence[str]) -> bool:
    """Whether the figures among names count upwards, as years or numbered columns do."""
    figures = [cell for cell in cells if NUMERAL.fullmatch(cell)]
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
    return [i for i, cells in enumerate(columns) if cells and all(map(NUMERAL.fullmatch, cells))]


def _check_is_header(
    source: str, position: int, row: Sequence[str], body: Sequence[Sequence[str]]
) -> None:
    over_figures = [row[i] for i in _figure_columns(body) if i < len(row) and row[i]]
    if over_figures and all(map(NUMERAL.fullmatch, over_figures)) and not _is_series(over_figures):
        raise LikelierError(
            f"{source}, row {position + 1}: this looks like data ({listed(row, most=4)}), not "
            f"column names. If there is no header, pass {option('header', 0)}; "
            f"if this is the header, {option('header', position + 1)}."
        )
    if len(body) > 2 and (columns := _figure_columns(body[1:])):
        # A row of units has no figure where the table has them, and leaves the other columns empty.
        second = [body[0][i] for i in columns if i < len(body[0]) and body[0][i]]
        units = [cell for cell in second if cell.lower() not in BLANKS_AMONG_VALUES - {"-"}]
        names = set(row)
        units = [cell for cell in units if not cell.startswith("--") and cell not in names]
        alone = len(second) == sum(map(bool, body[0])) and len(row) > 2
        words = len(set(units) - {"-"})
        if units and (alone or words > 1) and not any(map(NUMERAL.fullmatch, second)):
            raise _two_rows(source, position)


def _two_rows(source: str, position: int) -> LikelierError:
    first, second = position + 1, position + 2
    return LikelierError(
        f"{source}, rows {first} and {second}: the header seems to take two rows. Join them with "
        f"{option('header', [first, second])}, or name the one that holds the column names, "
        f"for example {option('header', second)}."
    )
