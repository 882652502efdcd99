"""``likelier decide``"""

import click
lazy import polars as pl

from likelier.cli.models import (
    Costs,
    Fitting,
    Origin,
    costs_options,
    fitting_options,
    origin_options,
)
from likelier.cli.options import threads_option
from likelier.cli.output import Output, output_options
from likelier.cli.reading import Reading, reading_options
from likelier.core.display import text_table
from likelier.core.words import printable
lazy from likelier.decision.rule import summary

_SHOWN = 10


@click.command()
@click.argument("new")
@origin_options
@costs_options
@click.option(
    "--reasons",
    type=int,
    metavar="N",
    help="Reasons to give a case.  [default: 1; in the whole table, 3]",
)
@output_options
@fitting_options
@reading_options
@threads_option
def decide(
    new: str,
    origin: Origin,
    costs: Costs,
    reasons: int | None,
    output: Output,
    fitting: Fitting,
    reading: Reading,
) -> None:
    """Give each case in NEW the action with the least expected loss.

    \b
    likelier decide new.csv --history past.csv --target outcome --loss loss.csv --refer 40
    likelier decide new.csv --model model.json --loss loss.csv --out decisions.csv
    """
    past = origin.past(reading)
    cases = reading.open(new, for_model=True)
    output.check(cases, past, origin.model, costs.loss)
    table = costs.table()
    model = origin.obtain(past, fitting)
    # The first column is usually what names a case.
    keep = cases.columns if output.whole and not output.is_page else cases.columns[:1]
    if reasons is None:
        reasons = 3 if output.whole else 1
    loss = costs.for_model(table, model)
    decisions = model.decide(cases, loss, reasons, costs.max_refer, keep=keep)
    answer = _answer(decisions, len(keep), whole=output.whole)
    output.deliver(decisions, answer, decisions, loss, model, data=cases, loss=loss)


def _answer(decisions: pl.DataFrame, kept: int, *, whole: bool) -> str:
    if not decisions.height:
        return summary(decisions)
    answer = summary(decisions)
    own = decisions.columns[kept:]
    chances = [name for name in own if name.startswith("p_")]
    shown = [decisions.columns[0], *own[:2], *chances[: {2: 1, 3: 3, 4: 4}.get(len(chances), 0)]]
    reasons = [name for name in own if name.startswith("reason_")]
    text = text_table(decisions[shown + reasons[: 1 if whole else None]], _SHOWN)
    hint = "" if whole else "\n\n--out FILE writes every case, with all its columns and reasons."
    return f"{printable(answer)}\n\n{text}{hint}"
