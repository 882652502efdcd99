"""Telling what a source is, from its content rather than its name, and opening it as parts."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from likelier.core import limits
from likelier.core.errors import LikelierError
from likelier.tables.frames import as_frame
from likelier.tables.part import IN_MEMORY, Part, numbered, slices, streamed
from likelier.tables.types import Options


def open_source(source: object, options: Options) -> tuple[list[Part], list[Path]]:
    """The parts of a source, and the files that they are read from."""
    paths: Any = source if isinstance(source, list | tuple) else [source]
    if paths and all(isinstance(path, str | os.PathLike) for path in paths):
        from likelier.tables.files import expand

        files = [file for path in paths for file in expand(path)]
        parts = [_open_file(file, options) for file in files]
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


def _open_file(path: Path, options: Options) -> Part:
    from likelier.tables.delimited import delimited
    from likelier.tables.files import as_utf8, opened

    with reading(path):
        file = opened(path)
        start = file.start(8)
        if start.startswith(b"PAR1"):
            return _lazy(pl.scan_parquet(file.path, glob=False), file.name, 1, file.spool)
        if start.startswith(b"ARROW1"):
            return _lazy(pl.scan_ipc(file.path, glob=False), file.name, 1, file.spool)
        if start.startswith(b"\xff\xff\xff\xff"):
            return _eager(pl.read_ipc_stream(file.path), file.name, 1)
        if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            from likelier.tables.excel import sheet

            return sheet(file, options)
        file, notes, _ = decoded = as_utf8(file, options.encoding)
        if json := re.match(rb'(?:\xef\xbb\xbf)?\s*(\[?)\s*(?:\{\s*"|\]\s*$)', file.start(4096)):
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
