"""A text file in blocks of whole rows, parsed a little ahead of their use.

Left to stream a file by itself, Polars reads hundreds of megabytes ahead.
"""

import codecs
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import polars as pl

from likelier.core import limits
from likelier.core.threads import ahead

_GLIMPSE = 2**17
_AHEAD = 2


def _last_break(block: bytes, *, quoting: bool) -> int:
    """The position of the last line break outside quotes; 0 or less if there is none to cut at."""
    end = block.rfind(b"\n")
    if not quoting or b'"' not in block:
        return end
    inside = block.count(b'"', 0, max(end, 0)) % 2
    while inside and end > 0:
        start = block.rfind(b"\n", 0, max(block.rfind(b'"', 0, end), 0))
        inside, end = (inside + block.count(b'"', max(start, 0), end)) % 2, start
    return end


def _blocks(path: Path, skipped: int, rows: int, *, quoting: bool) -> Iterator[bytes]:
    """Of about so many rows. Each starts with a line to skip, so none can pass for compressed."""
    with path.open("rb") as stream:
        deque(islice(stream, skipped), maxlen=0)
        if not skipped and stream.read(3) != codecs.BOM_UTF8:
            stream.seek(0)
        last = path.stat().st_size
        while True:
            start = stream.tell()
            glimpse = stream.read(_GLIMPSE)
            size = len(glimpse) * rows // (glimpse.count(b"\n") + 1) + 1
            while True:
                stream.seek(start)
                block = stream.read(min(size, last - start))
                if start + size >= last:
                    yield b"\n" + block
                    return
                if (end := _last_break(block, quoting=quoting)) > 0:
                    break
                if size > 4 * limits.LINE_BYTES:
                    raise pl.exceptions.ComputeError("a quote does not close")
                size *= 2
            stream.seek(start + end + 1)
            yield b"".join([b"\n", memoryview(block)[: end + 1]])


def parsed_blocks(
    path: Path, skipped: int, rows: int, parse: Callable[[bytes], pl.DataFrame], *, quoting: bool
) -> Iterator[pl.DataFrame]:
    """The rows below the first ``skipped`` lines, in at least one frame."""
    return ahead(parse, _blocks(path, skipped, rows, quoting=quoting), _AHEAD)
