"""``likelier estimate``"""

from typing import Any

import click

import likelier as lk
from likelier.cli.designs import Declaration, design_options
from likelier.cli.estimating import (
    Grouping,
    grouping_options,
    prior_option,
    seed_option,
    trials_option,
    value_option,
)
from likelier.cli.options import split_names, workers_options
from likelier.cli.output import Output, output_options
from likelier.cli.reading import ReadingOptions, reading_options
from likelier.core.errors import share_of
lazy from likelier.estimation.proportions import holds_labels

#: The options that each statistic takes.
_STATISTICS = {
    "mean": ("method",),
    "total": ("method",),
    "variance": ("method",),
    "proportion": ("method", "value", "trials", "prior"),
    "ratio": ("method", "denominator"),
    "median": (),
    "quantile": ("p",),
}


def _shares(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[float] | None:
    try:
        return list(map(share_of, split_names(given, []))) or None
    except ValueError:
        raise click.BadParameter("give shares like 0.9 or 90%.") from None


@click.command()
@click.argument("file")
@click.argument("column")
@click.option(
    "--statistic",
    type=click.Choice(list(_STATISTICS), case_sensitive=False),
    help="[default: the mean of numbers, and the proportion of labels or of 0 and 1]",
)
@grouping_options
@value_option
@trials_option
@prior_option
@click.option("--denominator", metavar="COL", help="For the ratio of COLUMN to this one.")
@click.option("-p", "--p", metavar="SHARE", multiple=True, callback=_shares, help="For quantiles.")
@click.option(
    "--method",
    help="skew or t; wilson, jeffreys or exact; robust or chi_square; bca or percentile. "
    "For a sample's proportion: beta, wilson, logit or mean; its ratio: stringer.",
)
@click.option("--bootstrap", is_flag=True, help="Resample a mean, total, variance or median.")
@seed_option
@design_options
@output_options
@reading_options
@workers_options
def estimate(
    file: str,
    column: str,
    statistic: str | None,
    grouping: Grouping,
    bootstrap: bool,
    seed: int,
    declaration: Declaration,
    output: Output,
    reading: ReadingOptions,
    **options: Any,
) -> None:
    """Estimate the mean, a proportion or another statistic of COLUMN, with its interval.

    \b
    likelier estimate loans.csv income --by housing
    likelier estimate loans.csv outcome --value defaulted --by purpose
    likelier estimate loans.csv amount -p 0.5,0.9
    likelier estimate survey.csv income --strata region --clusters town --weights weight
    """
    table = reading.open(file)
    output.check(table)
    table = declaration.open(table)
    given = {name: own for name, own in options.items() if own is not None}
    if statistic is None:
        asked = (name for name, own in _STATISTICS.items() if given.keys() & set(own) - {"method"})
        statistic = next(asked, None)
    if statistic is None:
        plain = given.get("method") in ("t", "skew") or not holds_labels(table, column)
        statistic = "mean" if plain else "proportion"
    if bootstrap and statistic not in ("mean", "total", "variance", "median"):
        raise click.UsageError(
            f"--bootstrap is for a mean, total, variance or median, not a {statistic}."
        )
    if extra := given.keys() - set(("method",) if bootstrap else _STATISTICS[statistic]):
        raise click.UsageError(
            f"--{min(extra)} is not for the {'bootstrap' if bootstrap else statistic}."
        )
    if statistic == "ratio" and "denominator" not in given:
        raise click.UsageError("A ratio needs --denominator COL.")
    given |= grouping.arguments(table)
    if bootstrap:
        output.report(lk.bootstrap(table, statistic, column, seed=seed, **given))
    else:
        output.report(getattr(lk, statistic.replace("median", "quantile"))(table, column, **given))
