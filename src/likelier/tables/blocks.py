"""A text file in blocks of whole rows, which can be parsed apart.

Left to stream a file by itself, Polars reads hundreds of megabytes ahead.
"""

import codecs
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from likelier.core import limits
from likelier.core.threads import ahead
from likelier.tables.batch import Batch, numbered
from likelier.tables.body import table_rows
from likelier.tables.part import Needs, Snag
from likelier.tables.types import Options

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


def blocks(path: Path, skipped: int, rows: int, *, quoting: bool) -> Iterator[tuple[int, bytes]]:
    """Of about so many rows, with their places. Each gains a first line to skip, so that none can pass
    for compressed."""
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
                    yield start, b"\n" + block
                    return
                if (end := _last_break(block, quoting=quoting)) > 0:
                    break
                if size > 4 * limits.LINE_BYTES:
                    raise Snag("quotes", "a quote does not close")
                size *= 2
            stream.seek(start + end + 1)
            yield start, b"".join([b"\n", memoryview(block)[: end + 1]])


def rows_in(block: bytes, *, quoting: bool) -> int:
    """Not counting the line to skip."""
    codes = np.frombuffer(block, np.uint8)
    breaks = np.flatnonzero(codes == 10)
    if quoting and b'"' in block:
        breaks = breaks[np.searchsorted(np.flatnonzero(codes == 34), breaks) % 2 == 0]
    return len(breaks) - block.endswith(b"\n")


def read_again(path: Path, spans: Iterable[tuple[int, int]]) -> Iterator[bytes]:
    """Blocks, from where each starts and how long it is."""
    with path.open("rb") as stream:
        for start, size in spans:
            stream.seek(start)
            if len(block := b"\n" + stream.read(size - 1)) < size:
                raise OSError("it has become shorter, or a worker has another file of that name")
            yield block


@dataclass(frozen=True)
class Parser:
    """All that it takes to turn blocks into batches, in any process."""

    source: str
    names: list[str]
    #: Of the longest row, which may end in empty fields.
    width: int
    separator: str
    quoting: bool
    #: The columns that start with nothing but decimals, which Polars can parse as it splits them.
    decimals: Collection[str]
    #: Whether rows that may lack fields are to be reported.
    wary: bool
    options: Options

    def batches(
        self, blocks: Iterable[bytes], first_row: int, needs: Needs, ends: tuple[bool, bool]
    ) -> Iterator[Batch]:
        """The rows as text, but for plain numbers. ``ends`` says if they start and end the table."""
        schema: dict[str, pl.DataType] = dict.fromkeys(map(str, range(self.width)), pl.String())
        parsed = [
            at for at, n in enumerate(self.names) if n in self.decimals and n in needs.numeric
        ]
        schema |= dict.fromkeys(map(str, parsed), pl.Float64())
        short, last = False, len(self.names) - 1

        def parse(block: bytes) -> pl.DataFrame:
            nonlocal short
            query = pl.scan_csv(
                block,
                separator=self.separator,
                quote_char='"' if self.quoting else None,
                has_header=False,
                skip_lines=1,
                schema=schema,
                missing_columns="insert",
                extra_columns="raise",
                raise_if_empty=False,
            )
            frame = query.with_columns(pl.col(pl.Float64).fill_nan(None)).collect()
            if self.wary and frame.to_series(min(last, frame.width - 1)).has_nulls():
                short = self._has_short_line(block) or short
            return frame

        try:
            stored = numbered(ahead(parse, blocks, _AHEAD), self.source, first_row)
            for batch in table_rows(stored, self.names, self.options, *ends):
                if short and batch.frame.to_series(last).has_nulls():
                    raise Snag("short")
                yield batch
        except pl.exceptions.PolarsError as error:
            raise Snag("numbers" if parsed else "quotes", str(error)) from None

    def _has_short_line(self, block: bytes) -> bool:
        """Polars pads a row that lacks fields. This may also be only a line break inside quotes."""
        line = pl.first()
        few = line.str.count_matches(self.separator, literal=True) < len(self.names) - 1
        lines = pl.scan_lines(block).filter(few)
        return (
            lines.filter(line.str.strip_chars(self.separator + " \t\r") != "").collect().height > 0
        )
