"""CSV and its kin. Polars splits the fields; where it gives up, the ``csv`` module takes over."""

import csv
import io
import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

import polars as pl

from likelier.core import limits
from likelier.core.errors import LikelierError, option
from likelier.core.words import counted
from likelier.tables import batch, part
from likelier.tables.batch import Batch
from likelier.tables.blocks import Parser, blocks, read_again, rows_in
from likelier.tables.body import extra_field
from likelier.tables.files import Decoded, File, too_long, undecodable
from likelier.tables.header import TOP_ROWS, find_header
from likelier.tables.inference import SURE_POINT
from likelier.tables.part import Needs, Part, Snag
from likelier.tables.types import Options

# A comma comes last, since it also appears in numbers and prose.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
# Follows the last line. No file holds it, since a lone surrogate is not valid UTF-8.
_END = "\ud800"
# Several blocks are in flight at once, as bytes and as cells.
_BLOCK_ROWS = 2**16
_DECIMALS = re.compile(r"(?:(?:-?[0-9]++(?:\.[0-9]++)?(?:[eE][-+]?[0-9]++)?)?\n)++")


def delimited(decoded: Decoded, options: Options) -> Part:
    file, notes, bare_returns, lines = decoded
    text = _Text(file, options, bare_returns)
    if (
        options.separator is None
        and text.separator not in (",", "\t")
        and len(text.header.names) > 1
    ):
        words = _SEPARATORS.get(text.separator, repr(text.separator))
        notes = [*notes, f"Read {file.name} as separated by {words}."]
    notes = [*notes, *text.header.notes]
    whole = Part(file.name, text.header.names, text.batches, False, text.separator, notes)
    whole.rows, whole.mend = lines - text.header.rows, text.mend
    whole.cut = lambda _: (whole.partition(*own) for own in text.partitions())
    return whole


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
        #: The fewest blocks in the last partition. Empty rows can push a footer far from the end.
        self._tail = 2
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
        self._decimals = self._plain_numbers() if self.separator == "," else set()

    def _parser(self) -> Parser:
        wary = not (self._options.ragged or self._lengths_checked)
        return Parser(
            self._file.name, self.header.names, self._width, self.separator, self._quoting,
            self._decimals, wary, self._options,
        )  # fmt: skip

    def _blocks(self) -> Iterator[tuple[int, bytes]]:
        rows = min(batch.batch_rows(self._width), _BLOCK_ROWS)
        return blocks(self._file.path, self.header.rows, rows, quoting=self._quoting)

    def batches(self, needs: Needs) -> Iterator[Batch]:
        own = (block for _, block in self._blocks())
        return self._parser().batches(own, self.header.rows + 1, needs, (True, True))

    def partitions(self) -> Iterator[tuple[Callable[[Needs], Iterator[Batch]], int]]:
        """How to read each, and its rows. Only the quotes before a line break tell if it ends a row,
        so they are cut here, in order. The last must have all of any footer."""
        parser, file, first_row, size = (
            self._parser(),
            self._file,
            self.header.rows + 1,
            part.PARTITION_BATCHES,
        )
        found = (
            (block if file.is_copy else (start, len(block)), rows_in(block, quoting=self._quoting))
            for start, block in self._blocks()
        )
        group = list(islice(found, size + self._tail))
        while group:
            is_last = len(group) < size + self._tail
            own, rows = zip(*(group if is_last else group[:size]), strict=True)
            path, ends = (
                None if file.is_copy else file.path.absolute(),
                (first_row == self.header.rows + 1, is_last),
            )
            yield partial(_partition, parser, path, own, first_row, ends), sum(rows)
            first_row += sum(rows)
            group = [] if is_last else [*group[size:], *islice(found, size)]

    def mend(self, snag: Snag) -> None:
        if snag.kind == "short":
            self._check_lengths()
        elif snag.kind == "tail":
            self._tail *= 4
        elif snag.kind == "numbers":
            self._decimals = set()
        elif self._tidied or not self._quoting:
            self._check_lengths()
            raise pl.exceptions.ComputeError(snag.args[1])
        elif self.separator == "\t" and not self._quotes_are_orderly(None):
            self._quoting = False
        else:
            self._tidy()

    def _plain_numbers(self) -> set[str]:
        """Whole numbers stay text, since they may yet prove to be codes with leading zeros."""
        columns = zip_longest(*self._top[self.header.rows :], fillvalue="")
        texts = zip(self.header.names, map("\n".join, columns), strict=False)
        return {
            n
            for n, cells in texts
            if SURE_POINT.search(cells) and _DECIMALS.fullmatch(cells + "\n")
        }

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
        try:
            for row in rows:
                if row == [_END]:
                    return
                if row and row[-1].endswith(_END):
                    break
                number += 1
                yield row
        except csv.Error as error:
            if "limit" in str(error) and b'"' not in self._file.start(4 * limits.LINE_BYTES):
                raise too_long(self._file) from None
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

    def _check_lengths(self) -> None:
        """Refuse a row that lacks fields: its values may have shifted left."""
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


def _partition(
    parser: Parser,
    path: Path | None,
    held: Any,
    first_row: int,
    ends: tuple[bool, bool],
    needs: Needs,
) -> Iterator[Batch]:
    """``held`` are places in a file; or the blocks themselves, of a copy that no worker can open."""
    return parser.batches(read_again(path, held) if path else held, first_row, needs, ends)


class _QuoteError(LikelierError):
    pass
