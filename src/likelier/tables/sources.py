"""Telling what a source is, from its content rather than its name, and opening it as parts."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from likelier.core.errors import LikelierError
from likelier.tables import batch, part
from likelier.tables.batch import IN_MEMORY, Batch, numbered, slices, streamed
from likelier.tables.files import File, as_utf8, expand, opened
from likelier.tables.frames import as_frame
from likelier.tables.header import check_width
from likelier.tables.part import Needs, Part
from likelier.tables.types import Options
lazy from likelier.tables.delimited import delimited
lazy from likelier.tables.excel import sheet

_SIGNATURES = {
    "parquet": (b"PAR1",),
    "arrow": (b"ARROW1",),
    "arrow stream": (b"\xff\xff\xff\xff",),
    "workbook": (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"),
}
_JSON = re.compile(rb'(?:\xef\xbb\xbf)?\s*(\[?)\s*(?:\{\s*"|\]\s*$)')


def open_source(source: object, options: Options) -> tuple[list[Part], list[Path]]:
    """The parts of a source, and the files that they are read from."""
    paths: Any = source if isinstance(source, list | tuple) else [source]
    if paths and all(isinstance(path, str | os.PathLike | File) for path in paths):
        found = open_files(paths)
        files, parts = (
            [file.origin for file in found],
            [_open_file(file, options) for file in found],
        )
    elif isinstance(source, pl.LazyFrame):
        files, parts = [], [_lazy(source, IN_MEMORY, first_row=0)]
    else:
        files, parts = [], [_eager(as_frame(source), IN_MEMORY, first_row=0)]
    for own in parts:
        check_width(own.name, len(own.columns))
    return parts, files


@contextmanager
def reading(name: object) -> Iterator[None]:
    """Turn a failure of the system or of Polars into one message."""
    try:
        yield
    except OSError as error:
        raise LikelierError(f"Cannot read {name}: {error.strerror or error}.") from error
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise LikelierError(f"Cannot read {name}: {str(error).splitlines()[0]}") from error


def open_files(paths: Iterable[str | os.PathLike[str] | File]) -> list[File]:
    files = []
    for path in paths:
        for each in [path] if isinstance(path, File) else expand(path):
            with reading(each):
                files.append(each if isinstance(each, File) else opened(each))
    return files


def format_of(file: File) -> str:
    """One of the formats that have a signature, or else "text"."""
    with reading(file.name):
        start = file.start(4096)
    signed = (name for name, signature in _SIGNATURES.items() if start.startswith(signature))
    return next(signed, "json" if _JSON.match(start) else "text")


def _open_file(file: File, options: Options) -> Part:
    form = format_of(file)
    with reading(file.name):
        if form == "parquet":
            return _columnar(file, pl.scan_parquet)
        if form == "arrow":
            return _columnar(file, pl.scan_ipc)
        if form == "arrow stream":
            return _eager(pl.read_ipc_stream(file.path), file.name, 1)
        if form == "workbook":
            return sheet(file, options)
        file, notes, *_ = decoded = as_utf8(file, options.encoding)
        if json := _JSON.match(file.start(4096)):
            content = file.path.read_bytes().removeprefix(b"\xef\xbb\xbf")
            read = pl.read_json if json[1] else pl.read_ndjson
            frame = read(content, infer_schema_length=None)
            if frame.height == 1 and all(dtype.is_nested() for dtype in frame.dtypes):
                raise LikelierError(f"{file.name} is not a list of records, nor one record a line.")
            return replace(
                _eager(frame, file.name, 1), typed=False, notes=notes
            )  # It has no dates.
        return delimited(decoded, options)


def _eager(frame: pl.DataFrame, name: str, first_row: int) -> Part:
    def batches(needs: Needs) -> Iterator[Batch]:
        some = frame if len(needs.columns) == frame.width else frame[needs.columns]
        return numbered(slices(some), name, first_row)

    return Part(name, frame.columns, batches, True, rows=frame.height)


def _queried(
    query: pl.LazyFrame, name: str, first_row: int, needs: Needs, rows: int = 0
) -> Iterator[Batch]:
    return numbered(
        streamed(query.select(pl.selectors.by_name(needs.columns)), rows), name, first_row
    )


def _lazy(query: pl.LazyFrame, name: str, first_row: int) -> Part:
    with reading(name):
        columns = query.collect_schema().names()
    return Part(name, columns, partial(_queried, query, name, first_row), True)


def _columnar(file: File, scanner: Callable[..., pl.LazyFrame]) -> Part:
    """A file in which any stretch of rows can be found without reading the others."""
    path, name = file.path.absolute(), file.name
    whole = _lazy(query := scanner(path, glob=False), name, 1)

    def cut(width: int) -> Iterator[Part]:
        rows = batch.batch_rows(width)
        for start in range(0, whole.rows or 1, size := rows * part.PARTITION_BATCHES):
            read = partial(_slice, scanner, path, name, start, size, rows)
            yield whole.partition(read, min(size, whole.rows - start))

    whole.spool, whole.rows = file.spool, query.select(pl.len()).collect().item()
    whole.cut = None if file.is_copy else cut
    return whole


def _slice(
    scanner: Callable[..., pl.LazyFrame], path: Path, name: str, start: int, size: int, rows: int,
    needs: Needs,
) -> Iterator[Batch]:  # fmt: skip
    return _queried(scanner(path, glob=False).slice(start, size), name, start + 1, needs, rows)
