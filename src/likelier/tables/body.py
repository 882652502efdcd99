"""The rows below a header that are cases: not empty rows, rules, totals or footnotes."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from likelier.core import limits
from likelier.core.errors import LikelierError, option
from likelier.core.words import counted, quoted
from likelier.tables.batch import Batch, joined
from likelier.tables.header import NUMERAL
from likelier.tables.part import Snag
from likelier.tables.readings import tidy
from likelier.tables.types import Options

_TOTAL = (
    r"(?i)^\s*((grand |sub-? ?)?totals?|sum|summe|gesamt(summe|ergebnis)?|totaal|totale|"
    r"total g[ée]n[ée]ral|average|mean)\s*(:|\(.*\))?\s*$"
)


def table_rows(
    batches: Iterator[Batch],
    names: list[str],
    options: Options,
    top: bool = True,
    bottom: bool = True,
) -> Iterator[Batch]:
    """The table proper: its named columns, without empty rows or a footer.

    The batches may be a stretch of it, which lacks its ``top`` or ``bottom``.
    """
    held, alone = _body(next(batches), names), top
    is_long = held.frame.height > limits.FOOTER_ROWS
    if top and options.skip_footer != 0:
        _check_subtotals(held)
    for batch in batches:
        batch = _body(batch, names)
        if batch.frame.height > limits.FOOTER_ROWS:
            yield held
            held, alone, is_long = batch, False, True
        else:  # So the last batch holds all of any footer.
            held = joined([held, batch])
    if not bottom:
        yield held
        return
    if not (top or is_long):
        raise Snag("tail")
    keep = max(held.frame.height - (options.skip_footer or 0), 0)
    last = Batch(held.frame.head(keep), held.source, held.rows[:keep])
    if options.skip_footer != 0:
        _check_footer(last, alone, options.skip_footer or 0)
    yield last


def _body(batch: Batch, names: list[str]) -> Batch:
    columns = batch.frame.get_columns()
    for beyond in columns[len(names) :]:
        if (found := _filled(beyond).arg_true()).len():
            raise extra_field(batch.place(found[0]), beyond[found[0]], len(names))
    frame = batch.frame[:, : len(names)]
    frame.columns = names
    if len(names) > 1 and (furniture := _furniture(frame)):
        return _body(batch.where(~np.isin(np.arange(frame.height), furniture)), names)
    # Spaces and the empty string sort before "!". One column without them rules out empty rows.
    full = (column for column in columns[:5] if not column.has_nulls())
    if any(column.dtype != pl.String or not (column < "!").any() for column in full):
        return replace(batch, frame=frame)
    keep = np.zeros(frame.height, dtype=np.bool_)
    if len(columns) == 1:  # Alone in its row, a blank is written as two quotes.
        keep |= (columns[0].cast(pl.String) == "").fill_null(False).to_numpy()
    for column in columns:
        if not (doubtful := np.flatnonzero(~keep)).size:
            return replace(batch, frame=frame)
        keep[doubtful] = _filled(column[doubtful]).to_numpy()
    return replace(batch, frame=frame).where(keep)


def _furniture(frame: pl.DataFrame) -> list[int]:
    """Rows that repeat the header, as where files were joined, or that are rules of dashes."""
    first = frame.to_series()
    if first.dtype != pl.String:
        return []
    cell = pl.first()
    suspect = (cell == first.name) | cell.is_between(pl.lit("--"), pl.lit("-."))
    suspects = frame.select(suspect.arg_true()).to_series()
    if suspects.is_empty():
        return []
    return [
        position
        for position, row in zip(suspects, frame[suspects].iter_rows(), strict=True)
        if list(row) == frame.columns or all(re.fullmatch(r"\s*-+\s*", str(cell)) for cell in row)
    ]


def _check_subtotals(batch: Batch) -> None:
    """Subtotals recur, so the first rows are enough to look at."""
    texts = (
        column for column in batch.frame.head(2000).get_columns()[:2] if column.dtype == pl.String
    )
    for column in texts:
        for position in column.str.contains(r"(?i)^\s*sub-? ?total").arg_true().head(1):
            if None in batch.frame.row(position) and position < batch.frame.height - 1:
                raise LikelierError(
                    f"{batch.place(position)}, column {quoted(column.name)}: this is a subtotal, not a "
                    f"case. Remove such rows, or keep them with {option('skip_footer', 0)}."
                )


def _filled(cells: pl.Series) -> pl.Series:
    return (
        cells.cast(pl.String).str.strip_chars(" \t\r\n\x1a\u00a0").str.len_bytes() > 0
    ).fill_null(False)


def extra_field(place: str, value: str, width: int) -> LikelierError:
    return LikelierError(
        f"{place}: {quoted(value)} lies beyond the {counted(width, 'column')} that the header "
        "names. Remove it, give its column a name, or quote a value that holds the separator."
        + f" Below a long title, give the header's row, as in {option('header', 250)}."
        * (width == 1)
    )


def _check_footer(batch: Batch, whole_table: bool, skipped: int) -> None:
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
        f"{option('skip_footer', skipped + frame.height - position)}, or keep it with skip_footer=0."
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
    if len(row) > 2 and row[0] and not any(row[1:]) and not NUMERAL.fullmatch(row[0]):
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
        if NUMERAL.fullmatch(cell):
            numbers = tidy(frame[name].cast(pl.String)).cast(pl.Float64, strict=False).to_numpy()
            above, total = numbers[:-1], numbers[-1]
            if np.count_nonzero(above > 0) > 2 and np.isclose(np.nansum(above), total, rtol=1e-6):
                return name, f"{quoted(cell)} is the sum of the rows above, so this is no case"
    return None
