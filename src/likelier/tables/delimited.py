"""CSV and its kin. Polars splits the fields; where it gives up, the ``csv`` module takes over."""

import csv
import io
import re
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice

import polars as pl

from likelier.core import limits
from likelier.core.errors import LikelierError, option
from likelier.core.words import counted
from likelier.tables import part
from likelier.tables.blocks import parsed_blocks
from likelier.tables.body import extra_field, table_rows
from likelier.tables.files import Decoded, File, undecodable
from likelier.tables.header import TOP_ROWS, find_header
from likelier.tables.inference import SURE_POINT
from likelier.tables.part import Batch, Part, Restart, numbered
from likelier.tables.types import Options

# A comma comes last, since it also appears in numbers and prose.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
# Follows the last line. No file holds it, since a lone surrogate is not valid UTF-8.
_END = "\ud800"
# Several blocks are in flight at once, as bytes and as cells.
_BLOCK_ROWS = 2**16
_DECIMALS = re.compile(r"(?:(?:-?[0-9]++(?:\.[0-9]++)?(?:[eE][-+]?[0-9]++)?)?\n)++")


def delimited(decoded: Decoded, options: Options) -> Part:
    file, notes, bare_returns = decoded
    text = _Text(file, options, bare_returns)
    if (
        options.separator is None
        and text.separator not in (",", "\t")
        and len(text.header.names) > 1
    ):
        words = _SEPARATORS.get(text.separator, repr(text.separator))
        notes = [*notes, f"Read {file.name} as separated by {words}."]
    notes = [*notes, *text.header.notes]
    return Part(file.name, text.header.names, text.batches, False, text.separator, notes)


def _sniff(sample: str) -> str:
    if stated := re.match(r'"?sep=([ -~\t])"? *[\r\n]', sample):  # Excel's own way to say it.
        return stated[1]
    lines = [line for line in re.sub(r'"[^"]*"', "", sample).splitlines() if line.strip()][:40]
    below = "\n".join(lines[1:])
    if (
        "," in below
        and re.fullmatch(r"[^,;|\t]+", lines[0])
        and re.fullmatch(r"[-0-9.,\n]+", below)
    ):
        return ";"  # One column, whose commas lie inside its numbers.
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        # Any quote left over would set the sniffer guessing from its neighbours alone.
        return sniffer.sniff(re.sub("[\"']", "", "\n".join(lines)), "".join(_SEPARATORS)).delimiter
    except csv.Error:  # Rows differ in length, as under a title, or there is one column.
        usual = [mark for mark in _SEPARATORS if 2 * sum(mark in x for x in lines) > len(lines)]
        return usual[0] if usual else ","


class _Text:
    def __init__(self, file: File, options: Options, bare_returns: bool) -> None:
        self._file, self._options = file, options
        sample = file.start(2**16).decode("utf-8-sig", errors="ignore")
        if sample.count("\0") > 0.1 * len(sample):
            raise undecodable(file, "UTF-8")
        self.separator = options.separator or _sniff(sample)
        #: Whether a quote encloses a field. Files with tabs often have quotes as plain text.
        self._quoting = True
        self._tidied = self._lengths_checked = False
        if self.separator == "\t" and not self._quotes_are_orderly(TOP_ROWS):
            self._quoting = False
        with self._rows() as rows:
            self._top = list(islice(rows, TOP_ROWS + max(options.header_rows or [0])))
        self._width = max(map(len, self._top), default=0)
        self.header = find_header(file.name, self._top, options)
        # Polars takes a quote only as a field's first character, and skips lines, not rows.
        above = "".join(chain.from_iterable(self._top[: self.header.rows]))
        misquoted = f'{self.separator} "' in sample or "\n" in above or '"' in above
        if bare_returns or (self._quoting and misquoted):
            self._tidy()
        self._parses_numbers = self.separator == ","

    def batches(self, numeric: Collection[str]) -> Iterator[Batch]:
        """The rows as text, but for any plain numbers among the ``numeric`` columns."""
        schema: dict[str, pl.DataType] = dict.fromkeys(map(str, range(self._width)), pl.String())
        parsed = self._plain_numbers(numeric) if self._parses_numbers else {}

        def parse(block: bytes) -> pl.DataFrame:
            query = pl.scan_csv(
                block,
                separator=self.separator,
                quote_char='"' if self._quoting else None,
                has_header=False,
                skip_lines=1,
                schema=schema | parsed,
                missing_columns="insert",
                extra_columns="raise",
                raise_if_empty=False,
            )
            return query.with_columns(pl.col(pl.Float64).fill_nan(None)).collect()

        rows = min(part.batch_rows(self._width), _BLOCK_ROWS)
        frames = parsed_blocks(
            self._file.path, self.header.rows, rows, parse, quoting=self._quoting
        )
        try:
            stored = numbered(frames, self._file.name, self.header.rows + 1)
            for batch in table_rows(stored, self.header.names, self._options):
                if batch.frame.to_series(batch.frame.width - 1).has_nulls():
                    self._check_lengths()
                yield batch
        except pl.exceptions.PolarsError:
            if parsed:
                self._parses_numbers = False
            elif self._tidied or not self._quoting:
                self._check_lengths(surely=True)
                raise
            elif self.separator == "\t" and not self._quotes_are_orderly(None):
                self._quoting = False
            else:
                self._tidy()
            raise Restart from None

    def _plain_numbers(self, numeric: Collection[str]) -> dict[str, pl.DataType]:
        """The columns that start with nothing but decimals, which Polars parses as it splits them.

        Whole numbers stay text, since they may yet prove to be codes with leading zeros.
        """
        parsed: dict[str, pl.DataType] = {}
        body = self._top[self.header.rows :]
        for position, name in enumerate(self.header.names):
            cells = "\n".join(row[position] for row in body if position < len(row))
            if name in numeric and SURE_POINT.search(cells) and _DECIMALS.fullmatch(cells + "\n"):
                parsed[str(position)] = pl.Float64()
        return parsed

    @contextmanager
    def _rows(self, *, strict: bool = False) -> Iterator[Iterator[list[str]]]:
        csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))
        with self._file.path.open(encoding="utf-8-sig", newline="") as stream:
            rows = csv.reader(
                chain(stream, [_END]),
                delimiter=self.separator,
                skipinitialspace=self.separator != "\t",
                quoting=csv.QUOTE_MINIMAL if self._quoting else csv.QUOTE_NONE,
                strict=strict,
            )
            try:
                yield self._closed(rows)
            except UnicodeError as error:
                raise undecodable(self._file, "UTF-8") from error

    def _closed(self, rows: Iterator[list[str]]) -> Iterator[list[str]]:
        """Pass rows on, and refuse a quote that never closes: it swallows the end mark."""
        number = 0
        with suppress(csv.Error):
            for row in rows:
                if row == [_END]:
                    return
                if row and row[-1].endswith(_END):
                    break
                number += 1
                yield row
        raise self._open_quote(number + 1)

    def _open_quote(self, number: int) -> _QuoteError:
        return _QuoteError(
            f"{self._file.name}, row {number}: a quote opens here and does not close in its field. "
            "Close or remove it."
        )

    def _quotes_are_orderly(self, count: int | None) -> bool:
        try:
            with self._rows(strict=True) as rows:
                deque(islice(rows, count), maxlen=0)
        except _QuoteError:
            return False
        return True

    def _tidy(self) -> None:
        """Copy the rows with orderly quotes, read as leniently as a spreadsheet reads them."""
        self._width = len(self.header.names)
        with self._rows() as rows:
            self._file = self._file.copy(self._rewritten(rows))
        self._tidied = self._quoting = True

    def _rewritten(self, rows: Iterator[list[str]]) -> Iterator[bytes]:
        text = io.StringIO()
        writer = csv.writer(text, delimiter=self.separator)
        for number, row in enumerate(rows, 1):
            if number <= self.header.rows:
                row = []
            self._check_extra(number, row)
            # A stray quote, closed by another many rows later, would swallow the rows between.
            if any(
                "\n" in cell and cell.count(self.separator) >= max(self._width - 1, 2)
                for cell in row
            ):
                raise self._open_quote(number)
            writer.writerow(row[: self._width])
            yield text.getvalue().encode()
            text.seek(0)
            text.truncate()

    def _check_extra(self, number: int, row: list[str]) -> None:
        for cell in row[len(self.header.names) :]:
            if cell.strip():
                raise extra_field(f"{self._file.name}, row {number}", cell, len(self.header.names))

    def _check_lengths(self, *, surely: bool = False) -> None:
        """Refuse a row that lacks fields, which Polars pads: its values may have shifted left."""
        if not surely and (self._options.ragged or self._lengths_checked):
            return
        width, line = len(self.header.names), pl.first()
        short = (
            pl.scan_lines(self._file.path, glob=False)
            .slice(self.header.rows)
            .filter(line.str.count_matches(self.separator, literal=True) < width - 1)
            .filter(line.str.strip_chars(self.separator + " \t\r") != "")
        )
        if surely or short.head(1).collect().height:  # Or only a line break inside quotes.
            with self._rows() as rows:
                footer: deque[tuple[int, int]] = deque()
                for number, row in islice(enumerate(rows, 1), self.header.rows, None):
                    self._check_extra(number, row)
                    if "".join(row).strip():
                        footer.append((number, len(row)))
                    if len(footer) > (self._options.skip_footer or 0):
                        self._check_length(*footer.popleft())
        self._lengths_checked = True

    def _check_length(self, number: int, length: int) -> None:
        if length < (width := len(self.header.names)) and not self._options.ragged:
            raise LikelierError(
                f"{self._file.name}, row {number} has {counted(length, 'field')} where the header "
                f"has {width}. Mend it, or take the last ones as blank with "
                f"{option('ragged', True)}. For text below the table there is "
                f"{option('skip_footer', 1)}."
            )


class _QuoteError(LikelierError):
    pass
