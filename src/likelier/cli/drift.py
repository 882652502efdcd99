"""``likelier drift``"""

import click

from likelier.cli.models import Fitting, Origin, fitting_options, origin_options
from likelier.cli.options import level_option, workers_options
from likelier.cli.output import Output, output_options
from likelier.cli.reading import ReadingOptions, reading_options


@click.command()
@click.argument("new")
@origin_options
@click.option("--check", is_flag=True, help="Exit with 1 if any change is moderate or major.")
@level_option
@output_options
@fitting_options
@reading_options
@workers_options
def drift(
    new: str,
    origin: Origin,
    check: bool,
    level: float,
    output: Output,
    fitting: Fitting,
    reading: ReadingOptions,
) -> None:
    """Say whether the cases in NEW are like those that the model learnt from.

    \b
    likelier drift new.csv --model model.json
    """
    past, cases = origin.past(reading), reading.open(new, for_model=True)
    output.check(cases, past, origin.model)
    weights = None if past else fitting.weights
    result = origin.obtain(past, fitting).drift(cases, weights=weights, level=level)
    output.report(result)
    if check and result.table["verdict"].is_in(["moderate", "major"]).any():
        click.get_current_context().exit(1)
