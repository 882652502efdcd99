"""From a path, glob or stream to plain files that can be read twice."""

import bz2
import codecs
import errno
import glob
import gzip
import io
import lzma
import os
import shutil
import sys
import tempfile
import weakref
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
lazy from charset_normalizer import from_bytes

from likelier.core import limits
from likelier.core.errors import LikelierError, option

_CHUNK = 2**20
_SAMPLE = 2**16
# In order of preference: nearly any bytes are valid Windows-1252, and hardly any UTF-8 by chance.
_ENCODINGS = ("utf_8", "utf_16", "cp1252")
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_UNPACKERS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


class Spool:
    """A private folder for copies, removed with the last reference to it."""

    def __init__(self) -> None:
        self._folder: Path | None = None

    def new(self) -> Path:
        if self._folder is None:
            self._folder = Path(tempfile.mkdtemp(prefix="likelier-"))
            weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        return self._folder / os.urandom(6).hex()


@dataclass(frozen=True)
class File:
    """A file's content, which may be a spooled copy, under the name that the user knows."""

    name: str
    path: Path
    spool: Spool
    origin: Path

    @property
    def is_copy(self) -> bool:
        return self.path != self.origin

    def start(self, size: int) -> bytes:
        with self.path.open("rb") as stream:
            return stream.read(size)

    def copy(self, chunks: Iterator[bytes]) -> File:
        copy = self.spool.new()
        try:
            with copy.open("wb") as stream:
                stream.writelines(chunks)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            raise LikelierError(
                f"There is no room for a copy of {self.name} in {copy.parents[1]}. "
                "Set TMPDIR to a larger place."
            ) from error
        return replace(self, path=copy)


def expand(source: str | os.PathLike[str]) -> list[Path]:
    """The files that a path or glob names. A file's exact name wins over its use as a pattern."""
    path = Path(source).expanduser()
    if path.is_dir():
        raise LikelierError(f"{source} is a folder. Name a file, or a glob like {path / '*.csv'}.")
    if path.exists() or str(source) == "-":
        return [path]
    matches = sorted(glob.glob(str(path), recursive=True))  # noqa: PTH207
    if not (files := [Path(match) for match in matches if Path(match).is_file()]):
        raise LikelierError(f"There is no file {source}.")
    return files


def opened(path: Path) -> File:
    """Spool what cannot be read twice, and unpack what is compressed."""
    file = File("standard input" if str(path) == "-" else str(path), path, Spool(), path)
    if str(path) == "-":
        file = file.copy(_bounded(file, sys.stdin.buffer))
    elif not path.is_file():
        with path.open("rb") as stream:
            file = file.copy(_bounded(file, stream))
    start = file.start(8)
    for magic, unpack in _UNPACKERS.items():
        if start.startswith(magic):
            try:
                with unpack(file.path) as stream:
                    return file.copy(_bounded(file, stream, file.path.stat().st_size))
            except (EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError) as error:
                raise LikelierError(f"{file.name} is damaged or cut short: {error}.") from error
    return file


def check_expansion(name: str, packed: int, expanded: int) -> None:
    if expanded > max(limits.EXPANDED_BYTES, packed * limits.EXPANSION_RATIO):
        raise LikelierError(
            f"{name} expands past {limits.EXPANDED_BYTES // 2**20} MB and "
            f"{limits.EXPANSION_RATIO} times its size, the limit for a compressed file. "
            "If it is what you expect, unpack it first."
        )


def too_long(file: File) -> LikelierError:
    return LikelierError(
        f"{file.name} has a line of over {limits.LINE_BYTES // 2**20} MB, the limit for one line. "
        "Is it a table?"
    )


def _bounded(file: File, stream: IO[bytes], packed: int = 0) -> Iterator[bytes]:
    """Chunks of a stream, until it proves to be a decompression bomb or an endless line."""
    total = unbroken = 0
    for chunk in iter(partial(stream.read, _CHUNK), b""):
        total += len(chunk)
        if packed:
            check_expansion(file.name, packed, total)
        unbroken = 0 if b"\n" in chunk or b"\r" in chunk else unbroken + len(chunk)
        if unbroken >= limits.LINE_BYTES:
            raise too_long(file)
        yield chunk


class Decoded(NamedTuple):
    file: File
    notes: list[str]
    #: Whether a carriage return stands alone, as at the line ends of an old Mac.
    bare_returns: bool
    lines: int


def as_utf8(file: File, encoding: str | None) -> Decoded:
    """The file as UTF-8, with a note if it was anything else."""
    sample, bare_returns, lines = b"", False, 1
    with file.path.open("rb") as stream:
        for position, chunk in enumerate(_bounded(file, stream)):
            if position == 0 and (b"\0" in chunk[:4] or chunk.startswith(_UTF16_MARKS)):
                sample = chunk[:_SAMPLE]
            elif not sample and not chunk.isascii():  # ASCII says nothing of the encoding.
                sample = _accented(chunk)
            codes = np.frombuffer(chunk, np.uint8)
            lines += int(np.count_nonzero(codes == 10))
            if b"\r" in chunk and not bare_returns:
                bare_returns = bool(np.count_nonzero((codes[:-1] == 13) & (codes[1:] != 10)))
    notes = []
    if encoding is None and sample:
        matches = from_bytes(sample, cp_isolation=list(_ENCODINGS), threshold=float("inf"))
        possible = {name for match in matches for name in match.could_be_from_charset}
        encoding = next((name for name in _ENCODINGS if name in possible), "utf_8")
        if encoding != "utf_8":
            notes.append(f"Read {file.name} as {'UTF-16' if '16' in encoding else 'Windows-1252'}.")
    try:
        codec = codecs.lookup(encoding or "utf_8").name
        if codec != "utf-8":
            with io.TextIOWrapper(file.path.open("rb"), codec, newline="") as text:
                copy = file.copy(piece.encode() for piece in iter(partial(text.read, _CHUNK), ""))
            return as_utf8(copy, "utf_8")._replace(notes=notes)
    except LookupError as error:
        raise LikelierError(f"There is no text encoding named {encoding!r}.") from error
    except UnicodeError as error:
        raise undecodable(file, codec) from error
    return Decoded(file, notes, bare_returns, lines)


def _accented(chunk: bytes) -> bytes:
    """The whole lines of a chunk that are not plain ASCII."""
    lines = chunk.splitlines(keepends=True)
    if len(chunk) == _CHUNK:  # The last line may stop in the middle of a character.
        lines.pop()
    return b"".join([line for line in lines if not line.isascii()][:500])


def undecodable(file: File, encoding: str) -> LikelierError:
    example = "utf-16-le" if b"\0" in file.start(4) else "cp1250"
    return LikelierError(
        f"{file.name} is not {encoding} text throughout. If it is a table, name its encoding, "
        f"for example {option('encoding', example)}."
    )
