"""``likelier rules``"""

from typing import Any

import click

import likelier as lk
from likelier.cli import terminal
from likelier.cli.baskets import (
    Bounds,
    Layout,
    bounds_options,
    items,
    layout_options,
    memory_option,
)
from likelier.cli.options import level_option, workers_options
from likelier.cli.output import Output, output_options
from likelier.cli.reading import ReadingOptions, reading_options
from likelier.core.errors import share_of


@click.command()
@click.argument("file")
@layout_options
@bounds_options
@click.option("--min-confidence", type=share_of, default="0", help="The least confidence.")
@click.option("--min-lift", type=float, default=0, help="The least lift.")
@click.option("--consequent", metavar="ITEM", multiple=True, help="Items that rules may lead to.")
@click.option("--max-consequent", type=int, metavar="N", help="The most items that one leads to.")
@click.option("--no-redundant", is_flag=True, help="Drop a rule if a simpler one is as sure.")
@click.option(
    "--order",
    type=click.Choice(["count", "confidence", "lift"]),
    help="Of the rules at a threshold.  [default: count; with --top, lift]",
)
@click.option("--alpha", type=float, help="Test the rules, even at a threshold.  [default: 0.05]")
@click.option("--measures", is_flag=True, help="Add leverage, conviction and intervals.")
@level_option
@click.option("--recommend", metavar="ITEM", multiple=True, help="Suggest items for this basket.")
@output_options
@memory_option
@reading_options
@workers_options
def rules(
    file: str,
    layout: Layout,
    bounds: Bounds,
    consequent: tuple[str, ...],
    max_consequent: int | None,
    no_redundant: bool,
    order: str | None,
    alpha: float | None,
    measures: bool,
    level: float,
    recommend: tuple[str, ...],
    output: Output,
    memory: float,
    reading: ReadingOptions,
    **least: Any,
) -> None:
    """Find which items of the baskets in FILE go together.

    With no --min-support or --min-count, it gives only the rules that are more than chance.

    \b
    likelier rules lines.csv --basket order --item product
    likelier rules baskets.csv --min-support 1% --min-confidence 0.5 --out rules.xlsx
    """
    tested = alpha is not None or (bounds.min_support is None and bounds.min_count is None)
    if tested and order and (alpha is not None or order != "count"):
        raise click.UsageError("--order needs --min-support or --min-count, and no --alpha.")
    baskets = layout.open(file, reading, output)
    asked: dict[str, Any] = bounds.arguments(baskets) | least
    asked["consequent"] = items(consequent, baskets)
    top = asked.pop("top", 5) if recommend else 0
    if tested and not order:
        found: Any = lk.significant_rules(baskets, 0.05 if alpha is None else alpha, **asked)
    else:
        asked |= {"max_consequent": max_consequent, "redundant": not no_redundant}
        found = lk.rules(baskets, order=order, memory=memory, **asked)
    if recommend:
        terminal.note(found.notes)
        output.report(found.recommend(items(recommend, baskets), top))
        return
    output.report(found.with_measures(level=level) if measures else found)
    if found.findings() and not output.whole:
        terminal.say("--out FILE writes every rule, with its confidence, lift and p-value.")
