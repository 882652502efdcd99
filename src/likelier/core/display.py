"""Tables for people: rounded, cut to a screenful, and with users' text kept as text."""

from collections.abc import Iterable
from html import escape

lazy import polars as pl
lazy from rich.cells import cell_len

from likelier.core.words import counted, figure, printable, shortened, telling_digits

_ROWS = 30
_COLUMNS, _CHARACTERS = 60, 200
_BOUNDED = ("estimate", "low", "high")


def _cell(value: object, digits: int = 3) -> str:
    if value is None:
        return ""
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    while (
        isinstance(value, float) and 0.99 < value < 1 and digits < 6 and round(value, digits) == 1
    ):
        digits += 1  # It may be a probability, and 1 would read as certain.
    return figure(value, digits) if isinstance(value, float) else printable(str(value))


def _columns(frame: pl.DataFrame) -> list[list[str]]:
    """The cells of each column. An estimate shows the digits that tell it from its bounds."""
    digits = [3] * frame.height
    if all(name in frame.columns and frame[name].dtype.is_float() for name in _BOUNDED):
        digits = [telling_digits(*bounds) for bounds in frame["low", "high"].rows()]
    return [
        list(
            map(
                _cell,
                series.to_list(),
                digits if series.name in _BOUNDED else [3] * len(series),
                strict=True,
            )
        )
        for series in frame
    ]


def _rest(frame: pl.DataFrame, rows: int) -> str:
    return f"... and {counted(frame.height - rows, 'more row')}" if frame.height > rows else ""


def text_table(frame: pl.DataFrame, rows: int = _ROWS) -> str:
    """Lay out a frame in columns, numbers to the right. No value is wrapped or cut."""
    columns = []
    for series, own in zip(frame, _columns(frame.head(rows)), strict=True):
        cells = [printable(series.name), *own]
        width = max(map(cell_len, cells))
        gaps = [" " * (width - cell_len(cell)) for cell in cells]
        sides = (gaps, cells) if series.dtype.is_numeric() else (cells, gaps)
        columns.append([left + right for left, right in zip(*sides, strict=True)])
    lines = ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]
    return "\n".join([*lines, _rest(frame, rows)]).rstrip()


def html_table(frame: pl.DataFrame, rows: int = _ROWS) -> str:
    """A table of at most so many rows, and of as many columns and characters as a page can bear."""
    shown = frame[:rows, :_COLUMNS]
    sides = [
        ' style="text-align:right"' if own.is_numeric() else ' style="text-align:left"'
        for own in shown.dtypes
    ]

    def line(tag: str, cells: Iterable[str]) -> str:
        each = zip(sides, cells, strict=True)
        inner = (
            f"<{tag}{side}>{escape(shortened(own, _CHARACTERS))}</{tag}>" for side, own in each
        )
        return f"<tr>{''.join(inner)}</tr>"

    head = line("th", map(printable, shown.columns))
    body = "\n".join(line("td", row) for row in zip(*_columns(shown), strict=True))
    wider = f"... and {counted(frame.width - _COLUMNS, 'more column')}" * (frame.width > _COLUMNS)
    rest = "".join(f"<p>{own}</p>" for own in (_rest(frame, rows), wider) if own)
    return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>{rest}"
