"""The one way out: tables as files that are whole, and that a spreadsheet can open safely."""

import io
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

import polars as pl
import polars.selectors as cs
lazy import xlsxwriter

from likelier.core.atomic import PathLike, check_destination, replacing
from likelier.core.errors import LikelierError
from likelier.core.result import Result
from likelier.core.words import listed
from likelier.tables.batch import streamed
from likelier.tables.readings import FORMULA

_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_575, 16_384, 32_767


def write(table: pl.DataFrame | pl.LazyFrame | Result, path: PathLike) -> None:
    """Write a frame, or a result's table, in the format that the path's ending names.

    The endings are ``.csv``, ``.tsv``, ``.parquet``, ``.arrow``, ``.json``, ``.jsonl`` and
    ``.xlsx``. The file appears whole or not at all. Text that a spreadsheet would run as a
    formula stays text, and ``read`` gives it back unchanged.
    """
    check_output(path)
    with replacing(path) as stream, faults(path):
        WRITERS[Path(path).suffix.lower()](
            (table.table if isinstance(table, Result) else table).lazy(), stream
        )


@contextmanager
def faults(path: object) -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:
        raise LikelierError(f"Cannot write {path}: {str(error).splitlines()[0]}") from error


def check_output(path: PathLike, inputs: Iterable[Path] = ()) -> None:
    if Path(path).suffix.lower() not in WRITERS:
        raise LikelierError(f"Cannot tell the format of {path}. End it in {listed(WRITERS, 'or')}.")
    check_destination(path, inputs)


def _escaped(text: pl.Series) -> pl.Series:
    """Put an apostrophe before a would-be formula. A number, like -5, is left as it is."""
    if not isinstance(text.dtype, pl.String | pl.Categorical | pl.Enum):
        return text
    name, text, cell = text.name, text.alias("").cast(pl.String), pl.first()
    doubtful = cell.filter((cell < "A") | (cell > "~"))  # Comparing is quicker than matching.
    if not text.to_frame().select(doubtful.str.contains(f"^{FORMULA}").any()).item():
        return text.alias(name)
    runs = text.str.contains(f"^{FORMULA}")
    runs &= ~text.str.contains(r"^[-+][0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?$")
    return ("'" + text).zip_with(runs.fill_null(False), text).alias(name)


def _flat(series: pl.Series) -> pl.Series:
    """A list as one cell: its items between commas, in quotes where they hold a comma or a quote."""
    if not isinstance(series.dtype, pl.List) or series.dtype.inner.is_nested():
        return series
    item = pl.element().cast(pl.String)
    if not series.dtype.inner.is_numeric():
        enclosed = '"' + item.str.replace_all('"', '""', literal=True) + '"'
        item = pl.when(item.str.contains('[,"]')).then(enclosed).otherwise(item)
    return series.list.eval(item).list.join(", ")


def write_text(
    frame: pl.DataFrame, stream: IO[bytes], separator: str, *, header: bool = True
) -> None:
    safe = pl.DataFrame([_escaped(_flat(series)) for series in frame])
    safe.columns = _escaped(pl.Series(frame.columns, dtype=pl.String)).to_list()
    zoned = any(getattr(own, "time_zone", None) for own in safe.dtypes)
    moments = None if zoned else "%Y-%m-%d %H:%M:%S%.f"  # As a spreadsheet reads them.
    safe.write_csv(stream, separator=separator, include_header=header, datetime_format=moments)


def _delimited(separator: str, table: pl.LazyFrame, stream: IO[bytes]) -> None:
    for position, frame in enumerate(streamed(table)):
        write_text(frame, stream, separator, header=not position)


def _json(table: pl.LazyFrame, stream: IO[bytes]) -> None:
    stream.write(b"[")
    for position, frame in enumerate(streamed(table)):
        stream.write(b"," * bool(position) + frame.write_json().encode()[1:-1])
    stream.write(b"]\n")


def _excel(table: pl.LazyFrame, stream: IO[bytes]) -> None:
    frame = pl.DataFrame(list(map(_flat, table.head(_EXCEL_ROWS + 1).collect())))
    longest = frame.select(cs.string().str.len_chars().max().fill_null(0))
    too_long = any(length > _EXCEL_CHARACTERS for row in longest.iter_rows() for length in row)
    if frame.height > _EXCEL_ROWS or frame.width > _EXCEL_COLUMNS or too_long:
        raise LikelierError(
            f"A sheet holds {_EXCEL_ROWS:,} rows, {_EXCEL_COLUMNS:,} columns and "
            f"{_EXCEL_CHARACTERS:,} characters a cell, and this table is larger. "
            "Write .csv or .parquet."
        )
    # A cell holds 15 digits, and longer whole numbers are identifiers.
    whole = (series for series in frame if series.dtype.is_integer())
    frame = frame.with_columns(
        s.cast(pl.String) for s in whole if (s.cast(pl.Float64).abs() >= 1e15).any()
    )
    settings = {"constant_memory": True, "nan_inf_to_errors": True, "remove_timezone": True}
    with tempfile.TemporaryDirectory() as folder:
        try:
            _fill(frame, content := io.BytesIO(), settings | {"tmpdir": folder})
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
    stream.write(content.getvalue())


def _fill(frame: pl.DataFrame, stream: IO[bytes], settings: Mapping[str, object]) -> None:
    with xlsxwriter.Workbook(stream, settings) as book:
        sheet = book.add_worksheet()
        # Left to itself, the sheet turns "=..." and "{=...}" into formulas and addresses into links.
        sheet.add_write_handler(str, lambda own, *cell: own.write_string(*cell))
        for position, series in enumerate(frame):
            pictures = {
                pl.Date: "yyyy-mm-dd",
                pl.Datetime: "yyyy-mm-dd hh:mm:ss",
                pl.Time: "hh:mm:ss",
            }
            picture = pictures.get(series.dtype.base_type())
            style = book.add_format({"num_format": picture}) if picture else None
            sheet.set_column(position, position, max(len(series.name) + 2, 12), style)
        sheet.write_row(0, 0, frame.columns, book.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        nested = [series.dtype.is_nested() or series.dtype == pl.Binary for series in frame]
        for number, row in enumerate(frame.iter_rows(), 1):
            cells = [str(c) if n and c is not None else c for c, n in zip(row, nested, strict=True)]
            sheet.write_row(number, 0, cells)


SEPARATORS = {".csv": ",", ".tsv": "\t"}
WRITERS: dict[str, Callable[[pl.LazyFrame, IO[bytes]], object]] = {
    **{ending: partial(_delimited, mark) for ending, mark in SEPARATORS.items()},
    ".parquet": pl.LazyFrame.sink_parquet,
    ".arrow": pl.LazyFrame.sink_ipc,
    ".json": _json,
    ".jsonl": pl.LazyFrame.sink_ndjson,
    ".xlsx": _excel,
}
