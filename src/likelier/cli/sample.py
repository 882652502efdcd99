"""``likelier sample``"""

from typing import Any

import click

import likelier as lk
from likelier.cli import terminal
from likelier.cli.designs import drawing_options
from likelier.cli.options import split_names, workers_options
from likelier.cli.output import Output, output_options
from likelier.cli.reading import ReadingOptions, reading_options
from likelier.core.display import text_table
from likelier.core.errors import share_of
lazy from likelier.tables.names import design_columns


@click.command()
@click.argument("file")
@click.option("-n", "--n", type=int, help="Rows in all; clusters, if there are any.")
@click.option("--fraction", type=share_of, metavar="SHARE", help="Like 0.01 or 1%.")
@drawing_options
@click.option("--column", metavar="COL", help="Whose spread Neyman's allocation follows.")
@click.option("--replace", is_flag=True, help="Let a row be drawn more than once.")
@click.option("--seed", type=int, help="[default: a new one, which is printed]")
@output_options
@reading_options
@workers_options
def sample(file: str, output: Output, reading: ReadingOptions, **options: Any) -> None:
    """Draw a sample from FILE. Its design goes with it, as columns that estimate then follows.

    \b
    likelier sample invoices.csv -n 500 --strata branch --out sample.csv
    likelier sample invoices.csv -n 100 --size amount --out sample.xlsx
    likelier sample pupils.csv -n 30 --clusters school --per-cluster 10 --out sample.csv
    """
    table = reading.open(file)
    allocation = options["allocation"]
    output.check(table, allocation if isinstance(allocation, str) else None)
    for role in "strata", "clusters":
        options[role] = split_names(options[role], table.columns)
    drawn = lk.sample(table, **{name: own for name, own in options.items() if own is not None})
    terminal.note(drawn.notes)
    answer = f"Drew {drawn.description}. The seed is {drawn.seed}."
    if not output.whole:
        rows = drawn.data.drop(design_columns(drawn.columns).values())
        again = f"--seed {drawn.seed} --out FILE saves these rows with their design."
        answer += f"\n\n{text_table(rows[:, :8], 10)}\n\n{again}"
    elif output.as_json or output.out == "-":
        terminal.say(answer)
    output.deliver(drawn.data, answer, drawn)
