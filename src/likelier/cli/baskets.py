"""Options that say how a file holds baskets, and which sets of their items are wanted."""

from dataclasses import dataclass
from typing import Any

import click

import likelier as lk
from likelier.cli.options import group, split_names
from likelier.cli.output import Output
from likelier.cli.reading import ReadingOptions
from likelier.core.errors import share_of
lazy from likelier.baskets.baskets import Baskets
lazy from likelier.baskets.text_lines import table_options
lazy from likelier.tables.sources import open_files
lazy from likelier.tables.types import Options


def items(given: tuple[str, ...], baskets: Baskets) -> list[str]:
    """Items from repeated options, each an item or a list with commas."""
    whole = [text for text in given if baskets.stock.index.find(text) is not None]
    return split_names(given, whole)


@dataclass
class Layout:
    basket: tuple[str, ...]
    item: str | None
    quantity: str | None
    form: str | None
    bins: int
    counts: str | None
    ignore: tuple[str, ...]
    max_basket: int | None

    def open(self, path: str, reading: ReadingOptions, output: Output) -> Baskets:
        files, ignored = open_files([path]), self.ignore
        output.check(*(file.origin for file in files))
        if self.quantity and not self.basket:
            raise click.UsageError("--quantity is for order lines, with --basket and --item.")
        guessed = (
            None
            if self.basket or self.item
            else table_options(files[0], Options.named(reading.options))
        )
        if self.basket or self.item:
            if self.form or self.counts:
                raise click.UsageError("--form and --counts are not for order lines.")
            table = reading.open(files)
            keys = split_names(self.basket, table.columns)
            baskets = lk.Baskets.from_lines(
                table, basket=keys, item=self.item, quantity=self.quantity
            )
        elif self.form == "baskets" or (guessed is None and not (self.form or self.counts)):
            baskets = lk.Baskets.read(files, **reading.options)
        else:
            stated = {
                name: own
                for name, own in reading.options.items()
                if own is not None and own is not False
            }
            table = lk.scan(files, **(guessed or {}) | stated)
            ignored = tuple(text for text in ignored if "=" in text and text not in table.columns)
            columns = tuple(text for text in self.ignore if text not in ignored)
            baskets = lk.Baskets.from_columns(
                table,
                ignore=split_names(columns, table.columns),
                one_hot=None if self.form is None else self.form == "one-hot",
                bins=self.bins,
                counts=self.counts,
            )
        if ignored or self.max_basket:
            return baskets.without(items(ignored, baskets), over=self.max_basket)
        return baskets


layout_options = group(
    "layout",
    Layout,
    click.option(
        "--basket", metavar="COL", multiple=True, help="Of order lines: names the basket."
    ),
    click.option("--item", metavar="COL", help="Of order lines: names the item."),
    click.option(
        "--quantity", metavar="COL", help="Of order lines: 0 or less is a return, and left out."
    ),
    click.option(
        "--form",
        type=click.Choice(["baskets", "one-hot", "table"]),
        help="One basket a line, a column an item, or any table.  [default: told from the file]",
    ),
    click.option("--bins", type=int, default=4, show_default=True, help="For a table's numbers."),
    click.option("--counts", metavar="COL", help="A table's column of row frequencies."),
    click.option(
        "--ignore", metavar="ITEM", multiple=True, help="Items, or columns, to leave out."
    ),
    click.option(
        "--max-basket", type=click.IntRange(min=1), metavar="N", help="Leave out larger baskets."
    ),
)


@dataclass
class Bounds:
    min_support: float | None
    min_count: int | None
    max_size: int | None
    containing: tuple[str, ...]
    top: int | None

    def arguments(self, baskets: Baskets) -> dict[str, Any]:
        given = vars(self) | {"containing": items(self.containing, baskets)}
        return {name: value for name, value in given.items() if value is not None}


bounds_options = group(
    "bounds",
    Bounds,
    click.option(
        "--min-support", type=share_of, help="The least share of baskets, like 0.01 or 1%."
    ),
    click.option("--min-count", type=int, metavar="N", help="The least number of baskets."),
    click.option("--max-size", type=int, metavar="N", help="The most items in a set or a rule."),
    click.option(
        "--containing", metavar="ITEM", multiple=True, help="Items that must all be in it."
    ),
    click.option("--top", type=int, metavar="N", help="Keep the first so many."),
)
memory_option = click.option(
    "--memory", type=float, default=4, show_default=True, metavar="GB", help="For the answer."
)
