"""``likelier relate``"""

import click

import likelier as lk
from likelier.cli import terminal
from likelier.cli.designs import Declaration, design_options
from likelier.cli.estimating import seed_option
from likelier.cli.options import level_option, split_names, workers_options
from likelier.cli.output import Output, output_options
from likelier.cli.reading import ReadingOptions, reading_options


@click.command()
@click.argument("file")
@click.argument("x", required=False)
@click.argument("y", required=False)
@click.option(
    "--given", metavar="COL", multiple=True, help="Test among rows that are alike in these."
)
@click.option("--ignore", metavar="COL", multiple=True, help="Columns to leave out.")
@click.option("--counts", metavar="COL", help="A column of row frequencies.")
@click.option("--confounders", is_flag=True, help="Give only the table of third variables.")
@level_option
@seed_option
@design_options
@output_options
@reading_options
@workers_options
def relate(
    file: str,
    x: str | None,
    y: str | None,
    given: tuple[str, ...],
    ignore: tuple[str, ...],
    counts: str | None,
    confounders: bool,
    level: float,
    seed: int,
    declaration: Declaration,
    output: Output,
    reading: ReadingOptions,
) -> None:
    """Find the columns of FILE that go together; or test X against Y, and look for a third behind them.

    \b
    likelier relate loans.csv
    likelier relate loans.csv outcome
    likelier relate loans.csv housing outcome --given purpose
    """
    if (y is None and (given or confounders)) or (given and confounders):
        raise click.UsageError("--given and --confounders each need X and Y, and not the other.")
    table = reading.open(file)
    output.check(table)
    table = declaration.open(table)
    ignored = split_names(ignore, table.columns)
    if x is None or y is None:
        output.report(lk.pairwise(table, against=x, ignore=ignored, counts=counts))
        return
    if confounders:
        output.report(lk.confounders(table, x, y, ignore=ignored, counts=counts, level=level))
        return
    test = lk.independence(
        table, x, y, split_names(given, table.columns), counts=counts, level=level, seed=seed
    )
    terminal.note(test.notes)
    text, shown = test.text(notes=False), list[object]([test])
    alone = given or output.as_json or output.out == "-" or isinstance(table, lk.Survey)
    if not alone and test.p_value is not None:
        third = lk.confounders(table, x, y, ignore=ignored, counts=counts, level=level)
        if third.table.height:
            terminal.note(third.notes)
            shown.append(third)
            text += f"\n\n{third.text(notes=False)}"
    output.deliver(test.table, text, *shown)
