"""``likelier compare``"""

from typing import Any

import click

import likelier as lk
from likelier.cli import terminal
from likelier.cli.designs import Declaration, design_options
from likelier.cli.estimating import (
    Grouping,
    grouping_options,
    prior_option,
    trials_option,
    value_option,
)
from likelier.cli.options import workers_options
from likelier.cli.output import Output, output_options
from likelier.cli.reading import ReadingOptions, reading_options


@click.command()
@click.argument("file")
@click.argument("column")
@grouping_options
@value_option
@trials_option
@click.option(
    "--best", type=click.Choice(["highest", "lowest"]), default="highest", show_default=True
)
@click.option("--baseline", metavar="GROUP", help="The group that the differences are from.")
@click.option("--differences", is_flag=True, help="Give those to --out or --json, not the groups.")
@prior_option
@design_options
@output_options
@reading_options
@workers_options
def compare(
    file: str,
    column: str,
    grouping: Grouping,
    differences: bool,
    declaration: Declaration,
    output: Output,
    reading: ReadingOptions,
    **options: Any,
) -> None:
    """Say which group has the best rate or mean of COLUMN, and how sure that is.

    \b
    likelier compare visits.csv bought --by page
    likelier compare loans.csv outcome --value defaulted --by purpose --best lowest
    """
    table = reading.open(file)
    output.check(table)
    table = declaration.open(table)
    result = lk.compare(table, column, **grouping.arguments(table), **options)
    terminal.note(result.notes)
    output.deliver(
        result.differences if differences else result.table, result.text(notes=False), result
    )
