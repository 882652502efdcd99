"""``likelier explain``"""

import math

import click
lazy import polars as pl

from likelier.cli.models import Costs, Fitting, Origin, fitting_options, origin_options
from likelier.cli.options import threads_option
from likelier.cli.output import Output, output_options
from likelier.cli.reading import ReadingOptions, reading_options
from likelier.core.display import text_table
from likelier.core.words import printable
lazy from likelier.classify.explanation import contest


@click.command()
@click.argument("cases")
@origin_options
@click.option("--loss", metavar="FILE", help="Also give the expected loss of each action.")
@click.option("--refer", metavar="COST", help="What it costs to pass a case to a person.")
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
    loss: str | None,
    refer: str | None,
    output: Output,
    fitting: Fitting,
    reading: ReadingOptions,
) -> None:
    """Show the evidence behind the probabilities of CASES, term by term.

    \b
    likelier explain new.csv --model model.json --row 3 --loss loss.csv
    likelier explain new.csv --model model.json --out evidence.parquet
    """
    past = origin.past(reading)
    table = reading.open(cases, for_model=True)
    output.check(table, past, origin.model, loss)
    costs = Costs(loss, refer, None)
    losses, model = costs.table(), origin.obtain(past, fitting)
    evidence = model.explain(table, rows or (None if output.whole and not output.is_page else [0]))
    shown = {row: [_case(own)] for row in rows or [0] if (own := evidence.filter(row=row)).height}
    if loss or refer:
        losses = costs.for_model(losses, model)
        risks = -model.discriminants(table, "risk", losses)
        for row, parts in shown.items():
            parts.insert(0, _risks(row, list(model.policy(losses).actions), risks[row].tolist()))
    answer = "\n\n".join(part for parts in shown.values() for part in parts)
    output.deliver(evidence, answer or "There are no cases to explain.")


def _risks(row: int, actions: list[object], risks: list[float]) -> str:
    table = pl.DataFrame({"action": actions, "expected_loss": risks}).sort(
        "expected_loss", maintain_order=True
    )
    answer = printable(f"Row {row}: {table[0, 0]} has the least expected loss.")
    return f"{answer}\n\n{text_table(table)}"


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
