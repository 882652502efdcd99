"""Messages from an mbox, which may be gzipped, a Maildir, a folder of files, or standard input."""

import gzip
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import IO, Any

from likelier.core import limits
from likelier.core.errors import LikelierError
from likelier.core.words import quoted

#: A message as bytes or from the ``email`` package, a path, ``"-"``, or several of these.
type Mail = Any
#: Where a message came from, and its bytes.
type Sourced = tuple[str, bytes]

_BLOCK = 2**22
# A line of a body may start with "From " too. One that starts a message has a time in it, or stands
# between a blank line and a header.
_ENVELOPE = re.compile(
    rb"\nFrom (?:\S+ +\w{3},? [^\n]{0,30}\d:\d\d[^\n]{0,60}\n"
    rb"|(?:(?<=\n\nFrom )|(?<=\n\r\nFrom ))[^\n]{0,300}\n(?=[A-Z][A-Za-z0-9-]{1,70}:))"
)
_LOOKAHEAD = 500


def in_stream(stream: IO[bytes], name: str) -> Iterator[Sourced]:
    """Each message of an mbox, numbered from 1; or else the one message."""
    held = bytearray(stream.read(_BLOCK))
    if held.startswith(b"\x1f\x8b"):
        whole = stream if stream.seekable() else BytesIO(held + stream.read())
        whole.seek(0)
        stream = gzip.GzipFile(fileobj=whole)  # type: ignore[assignment]
        held = bytearray(stream.read(_BLOCK))
    if lead := re.match(rb"(?:\xef\xbb\xbf)?\s*(?=From )", held):
        del held[: lead.end()]
    # Some programs end an mbox's lines with a carriage return alone.
    ends = bytes.maketrans(b"\r", b"\n") if lead and b"\n" not in held else None
    held, count, searched = held.translate(ends) if ends else held, 0, 0
    while True:
        more, start = stream.read(_BLOCK), 0
        end = len(held) - _LOOKAHEAD * bool(more)
        for found in _ENVELOPE.finditer(held, searched) if lead else ():
            if found.start() >= end:
                break
            count += 1
            yield f"{name}:{count}", bytes(held[start : found.start() + 1])
            start = found.start() + 1
        found = None  # type: ignore[assignment]  # A match would keep the buffer from being resized.
        held, searched = held[start:] if start else held, max(end - start, 0)
        if not more:
            break
        held += more.translate(ends) if ends else more
        if len(held) > limits.MESSAGE_BYTES:
            raise LikelierError(f"{name} has a message of over {limits.MESSAGE_BYTES:,} bytes.")
    if held.strip():
        yield f"{name}:{count + 1}" if count else name, bytes(held)


def _files(folder: Path) -> list[Path]:
    """Numbers in names count by their value, as in an MH folder."""

    def order(name: str) -> list[Any]:
        return [int(own) if at % 2 else own for at, own in enumerate(re.split("([0-9]+)", name))]

    with os.scandir(folder) as entries:
        names = [own.name for own in entries if own.is_file() and not own.name.startswith(".")]
    return [folder / name for name in sorted(names, key=order)]


def _in_path(path: Path) -> Iterator[Sourced]:
    """Folders within a folder are left alone, since one of them may hold the other kind of mail."""
    if not path.exists() and (
        named := re.fullmatch(r"(.+):([0-9]+)", str(path))
    ):  # As classify prints it.
        box = Path(named[1])
        if (
            found := next(islice(_in_path(box), max(int(named[2]) - 1, 0), None), None)
        ) is None or not int(named[2]):
            raise LikelierError(f"There is no message {named[2]} in {box}. They count from 1.")
        yield found
        return
    if boxes := [path / own for own in ("cur", "new") if (path / own).is_dir()]:
        for file in (file for box in boxes for file in _files(box)):
            try:
                if content := file.read_bytes():
                    yield str(file), content
            except FileNotFoundError:  # A mail reader has moved it meanwhile.
                continue
        return
    files = _files(path) if path.is_dir() else [path]
    if not files and (inner := next((own for own in path.iterdir() if own.is_dir()), None)):
        raise LikelierError(f"{path} holds only folders. Name each mailbox in it, such as {inner}.")
    for file in files:
        with file.open("rb") as stream:
            yield from in_stream(stream, str(file))


def messages(mail: Mail, name: str = "message") -> Iterator[Sourced]:
    if isinstance(mail, bytes | bytearray):
        yield name, bytes(mail)
    elif hasattr(mail, "as_bytes"):
        yield name, mail.as_bytes()
    elif isinstance(mail, str) and "\n" in mail:
        yield name, mail.encode(errors="replace")
    elif isinstance(mail, str | os.PathLike):
        try:
            yield from (
                in_stream(sys.stdin.buffer, "-")
                if mail == "-"
                else _in_path(Path(mail).expanduser())
            )
        except (OSError, EOFError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise LikelierError(
                f"Cannot read {getattr(error, 'filename', None) or mail}: {cause}."
            ) from error
    elif isinstance(mail, Iterable):
        for position, own in enumerate(mail, 1):
            yield from messages(own, f"{name} {position}")
    elif mail is not None:
        raise LikelierError(f"Give a message as bytes, or a mailbox's path, not {quoted(mail)}.")
