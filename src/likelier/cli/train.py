"""``likelier train``"""

import click
lazy import polars as pl

import likelier as lk
from likelier.cli import terminal
from likelier.cli.evaluate import cross_validated, folds_option
from likelier.cli.models import Costs, Fitting, costs_options, fitting_options
from likelier.cli.options import level_option, workers_options
from likelier.cli.output import Output, input_files, is_page, json_option, write_report
from likelier.cli.reading import ReadingOptions, reading_options
from likelier.core.atomic import check_destination
from likelier.core.words import printable
lazy from likelier.classify.validation import TooFewCases


@click.command()
@click.argument("history")
@click.option("--out", metavar="FILE", help="Save the model, as JSON.")
@click.option("--report", metavar="FILE", help="Write its report, as HTML.")
@costs_options
@folds_option
@level_option
@json_option
@fitting_options
@reading_options
@workers_options
def train(
    history: str,
    out: str | None,
    report: str | None,
    costs: Costs,
    folds: int,
    level: float,
    as_json: bool,
    fitting: Fitting,
    reading: ReadingOptions,
) -> None:
    """Learn from the past cases in HISTORY, and say how well that works.

    \b
    likelier train past.csv --target outcome --loss loss.csv --out model.json
    """
    past = reading.open(history)
    if is_page(out) or not (report is None or is_page(report)):
        raise click.UsageError(
            "--out saves the model, as in model.json, and --report a .html file."
        )
    for path in filter(None, [out, report]):
        check_destination(path, input_files([past, costs.loss]))
    table = costs.table()
    model = fitting.fit(past)
    answer, figures = printable(repr(model).partition("\n")[0]), pl.DataFrame()
    shown: list[object] = [model]
    if folds:
        try:
            result = cross_validated(model, past, costs, table, folds, level, fitting.seed)
        except TooFewCases as cause:
            terminal.note([str(cause)])
        else:
            answer, figures = f"{result.text(notes=False)}\n\n{answer}", result.table
            shown.insert(0, result)
    if out is not None:
        model.save(out)
    if report is not None:
        loss = table or lk.Loss.zero_one(model.classes, costs.refer)
        write_report(report, *shown, loss, data=past, loss=loss)
    Output(None, as_json).deliver(figures, answer)
    terminal.say("--out FILE saves the model." if out is None else f"Saved the model as {out}.")
