"""``likelier evaluate``"""

import click
from click.core import ParameterSource

from likelier.cli import terminal
from likelier.cli.models import (
    Costs,
    Fitting,
    Origin,
    costs_options,
    fitting_options,
    origin_options,
)
from likelier.cli.options import level_option, workers_options
from likelier.cli.output import Output, output_options
from likelier.cli.reading import ReadingOptions, reading_options
lazy from likelier.classify.model import Model
lazy from likelier.classify.validation import validate
lazy from likelier.decision.evaluation import Evaluation
lazy from likelier.decision.loss import Loss
lazy from likelier.tables.table import Table

folds_option = click.option(
    "--folds",
    type=int,
    default=5,
    show_default=True,
    help="Of cross-validation; 0 skips it in train.",
)


@click.command()
@click.argument("cases")
@origin_options
@costs_options
@folds_option
@level_option
@output_options
@fitting_options
@reading_options
@workers_options
def evaluate(
    cases: str,
    origin: Origin,
    costs: Costs,
    folds: int,
    level: float,
    output: Output,
    fitting: Fitting,
    reading: ReadingOptions,
) -> None:
    """Judge a model's decisions on CASES whose class is known.

    With neither --model nor --history, it cross-validates on CASES.

    \b
    likelier evaluate later.csv --model model.json --loss loss.csv
    likelier evaluate past.csv --target outcome --loss loss.csv
    """
    alone = origin.model is None and origin.history is None
    past = None if alone else origin.past(reading)
    known = reading.open(cases, for_model=not alone)
    output.check(known, past, origin.model, costs.loss)
    table = costs.table()
    if alone:
        result = cross_validated(
            fitting.fit(known), known, costs, table, folds, level, fitting.seed
        )
    else:
        if click.get_current_context().get_parameter_source("folds") is ParameterSource.COMMANDLINE:
            raise click.UsageError(
                "--folds is for cross-validation. Leave out --model and --history."
            )
        if past and past.files == known.files and reading.sheet == origin.history_sheet:
            terminal.note(
                ["These are the cases that the model learns from, so the figures flatter it."]
            )
        model = origin.obtain(past, fitting)
        loss = costs.for_model(table, model)
        result = model.evaluate(
            known, loss, max_refer=costs.max_refer, weights=fitting.weights, level=level
        )
        terminal.note(result.notes)
    output.deliver(result.table, result.text(notes=False), result)


def cross_validated(
    model: Model, past: Table, costs: Costs, table: Loss | None, folds: int, level: float, seed: int
) -> Evaluation:
    loss = costs.for_model(table, model)
    result = validate(model, past, loss, folds, max_refer=costs.max_refer, level=level, seed=seed)
    terminal.note(result.notes)
    return result
