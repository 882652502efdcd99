"""``likelier decide``"""

import click

from likelier.cli import terminal
from likelier.cli.models import (
    Costs,
    Fitting,
    Origin,
    costs_options,
    fitting_options,
    origin_options,
)
from likelier.cli.options import split_names, workers_options
from likelier.cli.output import Output, output_options, standard_output, write_report
from likelier.cli.reading import ReadingOptions, reading_options
from likelier.core.display import text_table
from likelier.core.words import counted, printable
lazy from likelier.classify.deciding import Decider
lazy from likelier.decision.decisions import Decisions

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
@click.option(
    "--keep",
    metavar="COLS",
    multiple=True,
    help="Columns to put first.  [default: all; on the screen, the first]",
)
@output_options
@fitting_options
@reading_options
@workers_options
def decide(
    new: str,
    origin: Origin,
    costs: Costs,
    reasons: int | None,
    keep: tuple[str, ...],
    output: Output,
    fitting: Fitting,
    reading: ReadingOptions,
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
    usual = cases.columns if output.file or output.printed else cases.columns[:1]
    kept = split_names(keep, cases.columns) or usual
    if reasons is None:
        reasons = 3 if output.whole else 1
    loss = costs.for_model(table, model)
    decider = Decider(model, cases, model.policy(loss), reasons, costs.max_refer, kept)
    if output.file or not output.printed:
        decisions = decider.to_file(output.file)
    if output.printed:
        with standard_output() as stream:
            decisions = decider.to_stream(output.printed, stream, "to standard output")
    terminal.note(decisions.notes)
    if output.is_page:
        write_report(str(output.out), decisions, loss, model, data=cases, loss=loss)
    elif output.file:
        terminal.say(f"Wrote {counted(decisions.cases, 'row')} to {output.file}.")
    if not output.printed:
        print(_answer(decisions, len(kept), int(model.priors.argmin()), whole=output.whole))


def _answer(decisions: Decisions, kept: int, rarest: int, *, whole: bool) -> str:
    if not (first := decisions.first).height:
        return decisions.answer
    own = first.columns[kept:]
    chances = [name for name in own if name.startswith("p_")]
    chances = [chances[rarest]] if len(chances) == 2 else chances * (len(chances) <= 4)
    shown = [first.columns[0], *own[:2], *chances]
    reasons = [name for name in own if name.startswith("reason_")]
    text = text_table(first[:_SHOWN, shown + reasons[: 1 if whole else None]])
    if (more := decisions.cases - _SHOWN) > 0:
        text += f"\n... and {counted(more, 'more row')}"
    hint = "" if whole else "\n\n--out FILE writes every case, with all its columns and reasons."
    return f"{printable(decisions.answer)}\n\n{text}{hint}"
