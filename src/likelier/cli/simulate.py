"""``likelier simulate``"""

import re
from typing import Any

import click

import likelier as lk
from likelier.cli.estimating import seed_option
from likelier.cli.options import level_option, split_names, threads_option
from likelier.cli.output import Output, output_options
from likelier.cli.reading import Reading, reading_options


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
    "proportion_jeffreys or proportion_exact.",
)
@click.option("-n", "--n", metavar="SIZES", multiple=True, help="[default: 10,100,1000]")
@click.option("--repeats", type=int, default=2000, show_default=True, help="Samples of each size.")
@click.option("--truth", type=float, help="What all the estimators aim at.")
@click.option("--replace", is_flag=True, help="Put draws from a file back.")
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
    reading: Reading,
    **options: Any,
) -> None:
    """Try estimators on samples from a distribution, or from COLUMN of a file.

    \b
    likelier simulate "lognormal(0, 1.5)" -n 30,400
    likelier simulate loans.csv income --estimator mean,median -n 50
    """
    table = (
        None if re.fullmatch(r"[A-Za-z ]+\(.*\)", population.strip()) else reading.open(population)
    )
    output.check(table)
    sizes: list[Any] = [int(text) if text.isdecimal() else text for text in split_names(n, [])]
    output.report(
        lk.simulate(split_names(estimators, []), table or population, n=sizes or None, **options)
    )
