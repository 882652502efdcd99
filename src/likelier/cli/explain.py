"""``likelier explain``"""

import math

import click
lazy import polars as pl

from likelier.cli.models import Fitting, Origin, fitting_options, origin_options
from likelier.cli.options import threads_option
from likelier.cli.output import Output, output_options
from likelier.cli.reading import Reading, reading_options
from likelier.core.display import text_table
from likelier.core.words import printable
lazy from likelier.classify.explanation import contest


@click.command()
@click.argument("cases")
@origin_options
@click.option(
    "--row",
    "rows",
    type=click.IntRange(min=0),
    metavar="N",
    multiple=True,
    help="A case, counted from 0.  [default: the first; with --out or --json, all]",
)
@output_options
@fitting_options
@reading_options
@threads_option
def explain(
    cases: str,
    origin: Origin,
    rows: tuple[int, ...],
    output: Output,
    fitting: Fitting,
    reading: Reading,
) -> None:
    """Show the evidence behind the probabilities of CASES, term by term.

    \b
    likelier explain new.csv --model model.json --row 3
    likelier explain new.csv --model model.json --out evidence.parquet
    """
    past = origin.past(reading)
    table = reading.open(cases, for_model=True)
    output.check(table, past, origin.model)
    evidence = origin.obtain(past, fitting).explain(
        table, rows or (None if output.whole and not output.is_page else [0])
    )
    shown = [evidence.filter(row=row) for row in rows or [0]]
    answer = "\n\n".join(_case(own) for own in shown if own.height)
    output.deliver(evidence, answer or "There are no cases to explain.")


def _case(evidence: pl.DataFrame) -> str:
    """One case's evidence for its likeliest class against the next."""
    found = contest(evidence)
    table = pl.DataFrame(
        [
            (term, value, f"{amount:+6.2f}", math.exp(min(amount, 700)))
            for term, value, amount in found.lines
        ],
        ["term", "value", "log odds", "times the odds"],
        orient="row",
    )
    return f"{printable(f'{found.verdict} The {found.what}:')}\n\n{text_table(table)}"
