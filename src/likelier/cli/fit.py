"""``likelier fit``"""

import click

import likelier as lk
from likelier.cli.estimating import Grouping, grouping_options, trials_option, value_option
from likelier.cli.options import assignments, workers_options
from likelier.cli.output import Output, output_options
from likelier.cli.reading import ReadingOptions, reading_options


@click.command()
@click.argument("file")
@click.argument("column")
@click.option(
    "--family",
    metavar="NAME",
    help="Such as normal, poisson or weibull; an unknown name lists them all.  "
    "[default: rank the plausible ones]",
)
@click.option(
    "--observed",
    metavar="COL",
    help="0 where the true value is only known to be larger; or, with --value, anything but that.",
)
@trials_option
@value_option
@click.option(
    "--fixed", metavar="NAME=NUMBER", multiple=True, callback=assignments, help="A known parameter."
)
@grouping_options
@output_options
@reading_options
@workers_options
def fit(
    file: str,
    column: str,
    family: str | None,
    observed: str | None,
    trials: str | None,
    value: str | None,
    fixed: dict[str, str],
    grouping: Grouping,
    output: Output,
    reading: ReadingOptions,
) -> None:
    """Fit a distribution to COLUMN by maximum likelihood.

    \b
    likelier fit loans.csv income
    likelier fit parts.csv hours --family weibull --observed failed --by supplier
    """
    table = reading.open(file)
    output.check(table)
    try:
        known = {name: float(text) for name, text in fixed.items()}
    except ValueError:
        raise click.BadParameter("write it as NAME=NUMBER.", param_hint="--fixed") from None
    each = int(trials) if trials and trials.isdecimal() and trials not in table.columns else trials
    groups = grouping.arguments(table)
    output.report(
        lk.fit(
            table,
            column,
            family,
            observed=observed,
            trials=each,
            value=value,
            fixed=known,
            **groups,
        )
    )
