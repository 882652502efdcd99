"""``likelier export``"""

import sys
from dataclasses import replace
from typing import Any

import click

import likelier as lk
from likelier.cli import terminal
from likelier.cli.models import (
    Costs,
    Fitting,
    Origin,
    costs_options,
    fitting_options,
    origin_options,
)
from likelier.cli.options import split_names
from likelier.cli.output import Output, input_files, json_option
from likelier.cli.reading import ReadingOptions, reading_options
from likelier.core.atomic import check_destination, replacing
from likelier.core.display import text_table
from likelier.core.words import printable


@click.command()
@click.argument("saved", metavar="[MODEL]", required=False)
@click.option("--table", metavar="NAME", help="SQL: the table of cases.")
@click.option("--schema", metavar="NAME", help="SQL: the schema that holds it.")
@click.option("--dialect", type=click.Choice(["sqlite", "duckdb"]), help="SQL.  [default: sqlite]")
@click.option(
    "--keep", metavar="COLS", multiple=True, help="SQL: columns to put first, such as an id."
)
@click.option("--points", is_flag=True, help="Give a table of points instead.")
@click.option("--base", type=float, help="Points: the score at --odds.  [default: 600]")
@click.option("--odds", type=float, help="Points: of the good class, at --base.  [default: 50]")
@click.option("--double", type=float, help="Points: how many double the odds.  [default: 20]")
@click.option(
    "--good", metavar="CLASS", help="Points: what a high score means.  [default: the commoner]"
)
@click.option("--decimals", type=int, metavar="N", help="Points.  [default: 0]")
@click.option(
    "--out", metavar="FILE", help="Write the SQL, or the points in any format of a table."
)
@json_option
@origin_options
@costs_options
@fitting_options
@reading_options
def export(
    saved: str | None, table: str | None, schema: str | None, dialect: str | None, keep: tuple[str, ...],
    points: bool, out: str | None, as_json: bool, origin: Origin, costs: Costs, fitting: Fitting,
    reading: ReadingOptions, **scaling: Any,
) -> None:  # fmt: skip
    """Write a model as one SQL query, or as a table of points.

    \b
    likelier export model.json --table applicants --keep id --loss loss.csv --dialect duckdb
    likelier export model.json --points --out points.xlsx
    """
    scaling = {name: own for name, own in scaling.items() if own is not None}
    if points == (table is not None) or any(
        [schema, dialect, keep, costs.loss, costs.refer] if points else [scaling, as_json]
    ):
        raise click.UsageError(
            "Give --table NAME with the options for SQL, or --points with its own."
        )
    if costs.max_refer is not None:
        raise click.UsageError("The query judges each row alone, so it has no --max-refer.")
    if saved and origin.model:
        raise click.UsageError("Name the model once.")
    origin, output = replace(origin, model=saved or origin.model), Output(out, as_json)
    inputs = [past := origin.past(reading), origin.model, costs.loss]
    if points:
        output.check(*inputs)
    elif out not in (None, "-"):
        check_destination(str(out), input_files(inputs))
    loss, model = costs.table(), origin.obtain(past, fitting)
    if table is None:
        if not isinstance(model, lk.Scorecard):
            raise lk.LikelierError("Only a scorecard has points.")
        card = model.points(**scaling)
        terminal.note(card.notes)
        shown = text_table(card.table, 30 if output.whole else card.table.height)
        output.deliver(card.table, f"{printable(card.answer)}\n\n{shown}", card)
        return
    path = [schema, table] if schema else table
    query = model.to_sql(
        path, costs.for_model(loss, model), dialect or "sqlite", keep=split_names(keep, [])
    )
    if out not in (None, "-"):
        with replacing(str(out)) as stream:
            stream.write(f"{query}\n".encode())
        terminal.say(f"Wrote the query to {out}.")
    elif sys.stdout.isatty():
        print("\n".join(map(printable, query.split("\n"))))
    else:
        sys.stdout.buffer.write(f"{query}\n".encode())
