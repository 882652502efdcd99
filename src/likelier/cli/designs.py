"""Options that state a design: of a sample to draw, or of one that is to be estimated from."""

import re
from dataclasses import dataclass
from typing import Any

import click

import likelier as lk
from likelier.cli.options import Command, group, split_names
lazy from likelier.sampling.opening import opened
lazy from likelier.tables.table import Table

_strata = click.option(
    "--strata", metavar="COL", multiple=True, help="Columns that form the strata."
)


def _allocation(_: click.Context, __: click.Parameter, given: str | None) -> Any:
    if given is None or "=" not in given:
        return given
    pairs = [text.rpartition("=") for text in given.split(",")]
    if not all(size.strip().isdecimal() and mark for _, mark, size in pairs):
        raise click.BadParameter("write each stratum's size as north=40,south=20.")
    return {name.strip(): int(size) for name, _, size in pairs}


def drawing_options(command: Command) -> Command:
    for option in reversed([
        click.option(
            "--method",
            type=click.Choice(["simple", "systematic"], case_sensitive=False),
            help="At random, or at even steps.  [default: simple]",
        ),
        _strata,
        click.option(
            "--allocation",
            callback=_allocation,
            help="proportional, equal or neyman; north=40,south=20; or a file from sample-size.",
        ),
        click.option("--clusters", metavar="COL", multiple=True, help="Draw whole groups of rows."),
        click.option("--per-cluster", type=int, metavar="N", help="Draw so many rows from each."),
        click.option("--size", metavar="COL", help="Draw in proportion to this amount."),
        click.option("--min-size", type=float, metavar="X", help="Count smaller sizes as this."),
    ]):  # fmt: skip
        command = option(command)
    return command


@dataclass
class Declaration:
    strata: tuple[str, ...]
    clusters: tuple[str, ...]
    weights: str | None
    population: tuple[str, ...]
    lonely: str | None
    absent: str | None
    poststratify: tuple[str, str] | None

    def open(self, table: Table) -> Table:
        """With the design that the options state or that the file carries, if there is one."""
        if not any(vars(self).values()):
            return opened(table)
        strata, clusters, sizes = (
            split_names(own, table.columns) for own in (self.strata, self.clusters, self.population)
        )
        if any(re.fullmatch(r"[0-9]{1,3}(,[0-9]{3})+", own) for own in self.population):
            raise click.UsageError(
                "Write --population without commas, and repeat it for each stage."
            )
        numeric = [
            own not in table.columns and re.fullmatch(r"[0-9]*\.?[0-9]+", own) for own in sizes
        ]
        survey = lk.Survey(
            table,
            strata=strata,
            clusters=clusters,
            weights=self.weights,
            population=[
                float(own) if is_number else own
                for own, is_number in zip(sizes, numeric, strict=True)
            ],
            lonely=self.lonely,
            absent=self.absent or "error",
        )
        if self.poststratify:
            columns, totals = self.poststratify
            return survey.poststratify(split_names((columns,), table.columns), totals)
        return survey


design_options = group(
    "declaration",
    Declaration,
    _strata,
    click.option(
        "--clusters", metavar="COL", multiple=True, help="One column a stage, largest first."
    ),
    click.option("--weights", metavar="COL", help="Sampling weights."),
    click.option(
        "--population",
        metavar="COL",
        multiple=True,
        help="Units to draw from at each stage; or a number.",
    ),
    click.option(
        "--lonely",
        type=click.Choice(["error", "adjust", "average", "remove"]),
        help="What to do about a stratum with one unit.",
    ),
    click.option(
        "--absent",
        type=click.Choice(["error", "reweight", "outside"]),
        help="What to do about rows missing from a saved sample.",
    ),
    click.option(
        "--poststratify",
        nargs=2,
        metavar="COL FILE",
        help="Scale the weights to the totals in FILE.",
    ),
)
