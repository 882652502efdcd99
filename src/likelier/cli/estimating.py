"""Options that the commands for estimates share."""

from dataclasses import dataclass
from typing import Any

import click

import likelier as lk
from likelier.cli.options import group, level_option, split_names
from likelier.core.errors import share_of
lazy from likelier.tables.table import Table


@dataclass
class Grouping:
    by: tuple[str, ...]
    counts: str | None
    level: float

    def arguments(self, table: Table) -> dict[str, Any]:
        return vars(self) | {"by": split_names(self.by, table.columns)}


grouping_options = group(
    "grouping",
    Grouping,
    click.option("--by", metavar="COL", multiple=True, help="Columns that form the groups."),
    click.option("--counts", metavar="COL", help="A column of row frequencies."),
    level_option,
)


def _prior(_: click.Context, __: click.Parameter, given: str | None) -> Any:
    if given is None or given.lower() in ("empirical", "jeffreys", "uniform"):
        return given and given.lower()
    try:
        if "<" in given:
            about, under = map(share_of, given.split("<"))
        else:
            a, b = map(float, given.lower().removeprefix("beta").strip("()").split(","))
    except ValueError:
        raise click.BadParameter(
            "give empirical, a Beta's two numbers as 2,38, or a belief as '5%<10%'."
        ) from None
    return lk.Beta.from_belief(about, under=under) if "<" in given else lk.Beta(a, b)


prior_option = click.option(
    "--prior",
    callback=_prior,
    help="Of a rate: empirical, from all the groups; a Beta as 2,38; "
    "or '5%<10%' for about 5%, surely under 10%.",
)
value_option = click.option("--value", help="The value whose share is wanted.")
trials_option = click.option(
    "--trials", metavar="COL", help="Trials, where COLUMN counts successes."
)
seed_option = click.option("--seed", type=int, default=0, show_default=True)
