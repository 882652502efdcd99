"""Telling what a source is, from its content rather than its name, and opening it as parts."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from likelier.core import limits
from likelier.core.errors import LikelierError
from likelier.tables.files import File, as_utf8, expand, opened
from likelier.tables.frames import as_frame
from likelier.tables.part import IN_MEMORY, Part, numbered, slices, streamed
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
    for part in parts:
        if len(part.columns) > limits.COLUMNS:
            raise LikelierError(
                f"There are {len(part.columns):,} columns in {part.name}; "
                f"the limit is {limits.COLUMNS:,}."
            )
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
            return _lazy(pl.scan_parquet(file.path, glob=False), file.name, 1, file.spool)
        if form == "arrow":
            return _lazy(pl.scan_ipc(file.path, glob=False), file.name, 1, file.spool)
        if form == "arrow stream":
            return _eager(pl.read_ipc_stream(file.path), file.name, 1)
        if form == "workbook":
            return sheet(file, options)
        file, notes, _ = decoded = as_utf8(file, options.encoding)
        if json := _JSON.match(file.start(4096)):
            content = file.path.read_bytes().removeprefix(b"\xef\xbb\xbf")
            read = pl.read_json if json[1] else pl.read_ndjson
            frame = read(content, infer_schema_length=None)
            if frame.height == 1 and all(dtype.is_nested() for dtype in frame.dtypes):
                raise LikelierError(f"{file.name} is not a list of records, nor one record a line.")
            part = _eager(frame, file.name, 1)
            part.typed, part.notes = False, notes  # JSON has no dates.
            return part
        return delimited(decoded, options)


def _eager(frame: pl.DataFrame, name: str, first_row: int) -> Part:
    return Part(name, frame.columns, lambda _: numbered(slices(frame), name, first_row), True)


def _lazy(query: pl.LazyFrame, name: str, first_row: int, spool: object = None) -> Part:
    with reading(name):
        columns = query.collect_schema().names()
    return Part(
        name, columns, lambda _: numbered(streamed(query), name, first_row), True, spool=spool
    )
