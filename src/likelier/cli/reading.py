"""Options that say how a file is written."""

from dataclasses import asdict, dataclass
from typing import Any

import click

import likelier as lk
from likelier.cli.options import assignments, group
lazy from likelier.tables.table import Table

_SEPARATORS: dict[str | None, str] = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass
class ReadingOptions:
    separator: str | None
    encoding: str | None
    decimal: str | None
    dates: str | None
    header: int | list[int] | None
    skip_footer: int | None
    ragged: bool
    sheet: str | None
    missing: tuple[str, ...]
    types: dict[str, str]
    derive: dict[str, str]
    ignore_design: bool

    @property
    def options(self) -> dict[str, Any]:
        return asdict(self) | {"separator": _SEPARATORS.get(self.separator, self.separator)}

    def open(self, path: object, *, for_model: bool = False) -> Table:
        """Open a file. One that is ``for_model`` to score takes its types from the model."""
        options = self.options
        if for_model:
            del options["types"]
        return lk.scan(path, **options)


def header_rows(_: click.Context, __: click.Parameter, given: str | None) -> int | list[int] | None:
    if given is None:
        return None
    try:
        rows = [int(row) for row in given.split(",")]
    except ValueError:
        raise click.BadParameter("give a row number, several with commas, or 0.") from None
    return rows if len(rows) > 1 else rows[0]


reading_options = group(
    "reading",
    ReadingOptions,
    click.option("--separator", metavar="CHAR", help="Between fields; 'tab' for a tab."),
    click.option("--encoding", metavar="NAME", help="Of a text file, such as cp1250."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option(
        "--dates", type=click.Choice(["dmy", "mdy", "ymd"]), help="The order in 01/02/03."
    ),
    click.option(
        "--header",
        metavar="ROW",
        callback=header_rows,
        help="The row of names; 1,2 joins two; 0 for none.",
    ),
    click.option("--skip-footer", type=int, metavar="N", help="Rows to leave out at the end."),
    click.option("--ragged", is_flag=True, help="Let rows stop early; the rest is blank."),
    click.option("--sheet", metavar="NAME", help="Of a workbook, by name or number."),
    click.option("--missing", metavar="TEXT", multiple=True, help="Another spelling of a blank."),
    click.option(
        "--type",
        "types",
        metavar="COL=TYPE",
        multiple=True,
        callback=assignments,
        help="text, number, date or boolean.",
    ),
    click.option(
        "--derive",
        metavar="COL=FORMULA",
        multiple=True,
        callback=assignments,
        help="A further column, like 'value=quantity * price'.",
    ),
    click.option("--ignore-design", is_flag=True, help="Take a saved sample as a plain table."),
)
