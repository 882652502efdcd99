"""``likelier sample-size``"""

from typing import Any

import click

import likelier as lk
from likelier.cli.estimating import value_option
from likelier.cli.options import level_option, number_or_percentage, split_names
from likelier.cli.output import Output, output_options
from likelier.cli.reading import ReadingOptions, reading_options
from likelier.core.errors import share_of


@click.command("sample-size")
@click.argument("file", required=False)
@click.argument("column", required=False)
@click.option(
    "--margin",
    type=number_or_percentage,
    metavar="X",
    help="Half the width of the interval: 50; or 3%, of a mean or total, or points of a proportion.",
)
@click.option(
    "--difference",
    type=number_or_percentage,
    metavar="X",
    help="To be detected between two groups.",
)
@click.option(
    "--rare", type=share_of, metavar="X", help="The share or number of rows, one of which to catch."
)
@click.option(
    "--power",
    type=share_of,
    metavar="SHARE",
    help="The chance of that.  [default: 80%; for --rare, the level]",
)
@click.option("--sd", type=float, help="The spread, for a mean without a column.")
@click.option(
    "-p", "--p", type=share_of, metavar="SHARE", help="The proportion expected.  [default: 50%]"
)
@click.option("--total", is_flag=True, help="The margin is on the total.")
@value_option
@click.option("--pilot", is_flag=True, help="FILE is an earlier sample, not the population.")
@click.option("--population", type=int, metavar="N", help="Its size.")
@click.option("--strata", metavar="COL", multiple=True, help="Gives a size for each.")
@click.option(
    "--allocation",
    type=click.Choice(["proportional", "equal", "neyman"], case_sensitive=False),
    default="proportional",
    show_default=True,
)
@click.option("--deff", type=float, default=1.0, help="The design effect, as of clusters.")
@level_option
@output_options
@reading_options
def sample_size(
    file: str | None,
    pilot: bool,
    strata: tuple[str, ...],
    output: Output,
    reading: ReadingOptions,
    **options: Any,
) -> None:
    """Say how many rows a sample needs. FILE gives the population's size, and COLUMN the spread.

    \b
    likelier sample-size --margin 3% --population 5000
    likelier sample-size --difference 1% -p 4%
    likelier sample-size invoices.csv amount --margin 5 --strata branch --allocation neyman
    """
    table = None if file is None else reading.open(file)
    output.check(table)
    options["pilot" if pilot else "data"] = table
    output.report(
        lk.sample_size(strata=split_names(strata, table.columns if table else []), **options)
    )
