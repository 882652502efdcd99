"""``likelier itemsets``"""

import click

import likelier as lk
from likelier.cli import terminal
from likelier.cli.baskets import Bounds, Layout, bounds_options, layout_options, memory_option
from likelier.cli.options import workers_options
from likelier.cli.output import Output, output_options
from likelier.cli.reading import ReadingOptions, reading_options
from likelier.core.display import text_table


@click.command()
@click.argument("file")
@bounds_options
@click.option("--min-size", type=int, default=1, metavar="N", help="The fewest items in a set.")
@click.option(
    "--kind", type=click.Choice(["all", "closed", "maximal"]), default="all", show_default=True
)
@click.option("--levels", is_flag=True, help="Show Apriori's candidates and frequent sets by size.")
@layout_options
@output_options
@memory_option
@reading_options
@workers_options
def itemsets(
    file: str,
    bounds: Bounds,
    min_size: int,
    kind: str,
    levels: bool,
    layout: Layout,
    output: Output,
    memory: float,
    reading: ReadingOptions,
) -> None:
    """Find the sets of items that are in many of the baskets in FILE.

    \b
    likelier itemsets baskets.csv --min-support 1% --kind closed
    likelier itemsets lines.csv --basket order --item product --top 20 --min-size 2
    """
    baskets = layout.open(file, reading, output)
    found = lk.itemsets(
        baskets, kind=kind, min_size=min_size, memory=memory, **bounds.arguments(baskets)
    )
    if levels:
        terminal.note(found.notes)
        table = found.levels()
        output.deliver(
            table,
            f"{found.answer}\n\n{text_table(table)}",
            lk.Result(found.answer, table, found.notes),
        )
    else:
        output.report(found)
