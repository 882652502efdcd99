"""CSV and its kin. Polars splits the fields; where it gives up, the ``csv`` module takes over."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice

import polars as pl

from likelier.core import limits
from likelier.core.errors import LikelierError, option
from likelier.core.words import counted
from likelier.tables import layout
from likelier.tables.files import File, undecodable
from likelier.tables.part import Batch, Part, Restart, numbered, streamed
from likelier.tables.types import Options

# A comma comes last, since it also appears in numbers and prose.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
# Follows the last line. No file holds it, since a lone surrogate is not valid UTF-8.
_END = "\ud800"


def delimited(file: File, options: Options, notes: list[str]) -> Part:
    """Open a file that is already UTF-8."""
    text = _Text(file, options)
    if options.separator is None and text.separator not in (",", "\t"):
        words = _SEPARATORS.get(text.separator, repr(text.separator))
        notes = [*notes, f"Read {file.name} as separated by {words}."]
    notes = [*notes, *text.header.notes]
    return Part(file.name, text.header.names, text.batches, False, text.separator, notes)


def _sniff(sample: str) -> str:
    if stated := re.match(r'"?sep=([ -~\t])"?\s*\n', sample):  # Excel's own way to say it.
        return stated[1]
    lines = [line for line in re.sub(r'"[^"]*"', "", sample).splitlines() if line.strip()][:40]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        # Apostrophes would be taken for quotes.
        return sniffer.sniff("\n".join(lines).replace("'", ""), "".join(_SEPARATORS)).delimiter
    except csv.Error:  # Rows differ in length, as under a title, or there is one column.
        usual = [mark for mark in _SEPARATORS if 2 * sum(mark in x for x in lines) > len(lines)]
        return usual[0] if usual else ","


class _Text:
    def __init__(self, file: File, options: Options) -> None:
        self._file, self._options = file, options
        sample = file.start(2**16).decode("utf-8-sig", errors="ignore")
        if sample.count("\0") > 0.1 * len(sample):
            raise undecodable(file, "UTF-8")
        self.separator = options.separator or _sniff(sample)
        with self._rows() as rows:
            top = list(islice(rows, layout.TOP_ROWS + max(options.header_rows or [0])))
        self._width = max(map(len, top), default=0)
        self.header = layout.find_header(file.name, top, options)
        self._tidied = self._lengths_checked = False
        # Polars takes a quote only as a field's first character, and skips lines, not rows.
        above = [cell for row in top[: self.header.rows] for cell in row]
        if f'{self.separator} "' in sample or any("\n" in cell or '"' in cell for cell in above):
            self._tidy()

    @contextmanager
    def _rows(self) -> Iterator[Iterator[list[str]]]:
        csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))
        with self._file.path.open(encoding="utf-8-sig", newline="") as stream:
            try:
                yield self._closed(
                    csv.reader(
                        chain(stream, [_END]),
                        delimiter=self.separator,
                        skipinitialspace=self.separator != "\t",
                    )
                )
            except UnicodeError as error:
                raise undecodable(self._file, "UTF-8") from error

    def _closed(self, rows: Iterator[list[str]]) -> Iterator[list[str]]:
        """Pass rows on, and refuse a quote that never closes: it swallows the end mark."""
        number = 0
        try:
            for number, row in enumerate(rows, 1):
                if row == [_END]:
                    return
                if row and row[-1].endswith(_END):
                    number -= 1
                    break
                yield row
        except csv.Error:
            pass
        raise LikelierError(
            f"{self._file.name}, row {number + 1}: a quote opens here and never closes. "
            "Close or remove it."
        )

    def batches(self) -> Iterator[Batch]:
        width = len(self.header.names)
        query = pl.scan_csv(
            self._file.path,
            glob=False,
            separator=self.separator,
            has_header=False,
            skip_lines=self.header.rows,
            schema={str(position): pl.String for position in range(self._width)},
            missing_columns="insert",
            extra_columns="raise",
            raise_if_empty=False,
        )
        stored = numbered(streamed(query), self._file.name, self.header.rows + 1)
        try:
            for batch in layout.table_rows(stored, self.header.names, self._options):
                if batch.frame.to_series(width - 1).has_nulls():
                    self._check_lengths()
                yield batch
        except pl.exceptions.PolarsError:
            if self._tidied:
                raise
            self._tidy()
            raise Restart from None

    def _tidy(self) -> None:
        """Copy the rows with orderly quotes, read as leniently as a spreadsheet reads them."""
        self._width = len(self.header.names)
        with self._rows() as rows:
            self._file = self._file.copy(self._rewritten(rows))
        self._tidied = True

    def _rewritten(self, rows: Iterator[list[str]]) -> Iterator[bytes]:
        for number, row in enumerate(rows, 1):
            if number <= self.header.rows:
                row = []
            for cell in row[self._width :]:
                if cell.strip():
                    raise layout.extra_field(f"{self._file.name}, row {number}", cell, self._width)
            line = io.StringIO()
            csv.writer(line, delimiter=self.separator).writerow(row[: self._width])
            yield line.getvalue().encode()

    def _check_lengths(self) -> None:
        """Refuse a row that lacks fields, which Polars pads: its values may have shifted left."""
        if self._options.ragged or self._lengths_checked:
            return
        width = len(self.header.names)
        line = pl.first()
        short = (
            pl.scan_lines(self._file.path, glob=False)
            .slice(self.header.rows)
            .filter(line.str.count_matches(self.separator, literal=True) < width - 1)
            .filter(line.str.strip_chars(self.separator + " \t\r") != "")
        )
        if short.head(1).collect().height:  # Or only a line break inside quotes.
            with self._rows() as rows:
                footer: deque[tuple[int, int]] = deque()
                for number, row in islice(enumerate(rows, 1), self.header.rows, None):
                    if "".join(row).strip():
                        footer.append((number, len(row)))
                    if len(footer) > (self._options.skip_footer or 0):
                        self._check_length(*footer.popleft())
        self._lengths_checked = True

    def _check_length(self, number: int, length: int) -> None:
        if length < (width := len(self.header.names)):
            raise LikelierError(
                f"{self._file.name}, row {number} has {counted(length, 'field')} where the header "
                f"has {width}. Mend it, or take the last ones as blank with "
                f"{option('ragged', True)}. For text below the table there is "
                f"{option('skip_footer', 1)}."
            )
