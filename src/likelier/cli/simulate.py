"""``likelier simulate``"""

import re
from typing import Any

import click

import likelier as lk
from likelier.cli.designs import drawing_options
from likelier.cli.estimating import seed_option
from likelier.cli.options import level_option, split_names, threads_option
from likelier.cli.output import Output, output_options
from likelier.cli.reading import ReadingOptions, reading_options

#: Each kind of design, with the option that asks for it and those that shape it.
_DESIGNS = {
    "systematic": ["method"],
    "stratified": ["strata", "allocation"],
    "clustered": ["clusters", "per_cluster"],
    "by size": ["size", "min_size"],
}


def _designs(options: dict[str, Any], columns: list[str]) -> dict[str, Any] | None:
    """Take the options of designs out: each kind alone, and then all of them at once."""
    for role in "strata", "clusters":
        options[role] = split_names(options[role], columns) or None
    designs = {
        kind: {name: own for name in names if (own := options.pop(name)) not in (None, "simple")}
        for kind, names in _DESIGNS.items()
    }
    designs = {kind: own for kind, own in designs.items() if own}
    if len(designs) > 1 and not {"systematic", "clustered"} <= designs.keys():
        designs["combined"] = {
            name: value for own in designs.values() for name, value in own.items()
        }
    return designs or None


@click.command()
@click.argument("population")
@click.argument("column", required=False)
@click.option(
    "--estimator",
    "estimators",
    metavar="NAME",
    multiple=True,
    default=["mean", "mean_t"],
    show_default=True,
    help="Also median, variance, variance_mle, variance_chi_square, sd, proportion, "
    "proportion_jeffreys or proportion_exact. With a design: total, total_t, median or proportion.",
)
@click.option("-n", "--n", metavar="SIZES", multiple=True, help="[default: 10,100,1000]")
@click.option("--repeats", type=int, default=2000, show_default=True, help="Samples of each size.")
@click.option("--truth", type=float, help="What all the estimators aim at.")
@click.option("--replace", is_flag=True, help="Put draws from a file back.")
@drawing_options
@level_option
@seed_option
@output_options
@reading_options
@threads_option
def simulate(
    population: str,
    estimators: tuple[str, ...],
    n: tuple[str, ...],
    output: Output,
    reading: ReadingOptions,
    **options: Any,
) -> None:
    """Try estimators on samples from a distribution, or from COLUMN of a file.

    \b
    likelier simulate "lognormal(0, 1.5)" -n 30,400
    likelier simulate loans.csv income --estimator mean,median -n 50
    likelier simulate pupils.csv score -n 200 --strata region --clusters school
    """
    table = (
        None if re.fullmatch(r"[A-Za-z ]+\(.*\)", population.strip()) else reading.open(population)
    )
    output.check(table)
    options["designs"] = _designs(options, table.columns if table else [])
    sizes: list[Any] = [int(text) if text.isdecimal() else text for text in split_names(n, [])]
    output.report(
        lk.simulate(split_names(estimators, []), table or population, n=sizes or None, **options)
    )
