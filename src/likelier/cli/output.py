"""Options that say where the whole table goes."""

import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import click
lazy import polars as pl

import likelier as lk
from likelier.cli import terminal
from likelier.cli.options import group
from likelier.core.atomic import check_destination, writing
from likelier.core.words import counted, printable
lazy from likelier.core.result import Result
lazy from likelier.tables.table import Table
lazy from likelier.tables.writing import WRITERS, check_output, write


def input_files(inputs: Iterable[Table | Path | str | None]) -> list[Path]:
    given = [source for source in inputs if source is not None]
    files = [file for s in given for file in ([Path(s)] if isinstance(s, str | Path) else s.files)]
    return [Path("/dev/stdin") if str(file) == "-" else file for file in files]


def is_page(path: str | None) -> bool:
    return str(path).lower().endswith((".html", ".htm"))


def write_report(path: str, *shown: object, **given: Any) -> None:
    lk.report(list(shown), path, **given)
    terminal.say(f"Wrote a report to {path}.")


@contextmanager
def standard_output() -> Iterator[IO[bytes]]:
    """A terminal is shown control codes, not steered by them."""
    with writing("to standard output"):
        yield (stream := io.BytesIO() if sys.stdout.isatty() else sys.stdout.buffer)
        if stream is not sys.stdout.buffer:
            stream.seek(0)
            sys.stdout.writelines(
                printable(line.decode().removesuffix("\n")) + "\n" for line in stream
            )
        sys.stdout.flush()


@dataclass
class Output:
    out: str | None
    as_json: bool

    @property
    def whole(self) -> bool:
        """Whether anyone gets the whole table."""
        return self.as_json or self.out is not None

    @property
    def printed(self) -> str | None:
        """The format in which the whole table goes to standard output, if it does."""
        return ".json" if self.as_json else ".csv" if self.out == "-" else None

    @property
    def file(self) -> str | None:
        """The file that the whole table goes to, if any."""
        return None if self.out == "-" or self.is_page else self.out

    @property
    def is_page(self) -> bool:
        return is_page(self.out)

    def check(self, *inputs: Table | Path | str | None) -> None:
        if self.out == "-" and self.as_json:
            raise click.UsageError("--out - and --json both write to standard output. Choose one.")
        if self.is_page:
            check_destination(str(self.out), input_files(inputs))
        elif self.file:
            check_output(self.file, input_files(inputs))

    def deliver(self, table: pl.DataFrame, answer: str, *shown: object, **given: Any) -> None:
        """Write the table where it was asked for, and print the answer unless the table is printed.

        A report is of the things ``shown`` if there are any, with the options ``given``.
        """
        if self.is_page:
            write_report(str(self.out), *shown or [table], **given)
        elif self.file:
            write(table, self.file)
            terminal.say(f"Wrote {counted(table.height, 'row')} to {self.out}.")
        if self.printed:
            with standard_output() as stream:
                WRITERS[self.printed](table.lazy(), stream)
        else:
            print(answer)

    def report(self, result: Result) -> None:
        terminal.note(result.notes)
        self.deliver(result.table, result.text(notes=False), result)


json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print the table as a list of records."
)
output_options = group(
    "output",
    Output,
    click.option(
        "--out",
        metavar="FILE",
        help="Write the whole table (.csv, .parquet, .json, .xlsx, or - for CSV on standard output) "
        "or a report (.html).",
    ),
    json_option,
)
