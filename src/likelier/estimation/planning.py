"""What is known of a population before it is sampled: its strata, their sizes and their spreads."""

from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from likelier.core.arrays import Floats
from likelier.core.errors import LikelierError, check_chance, check_number, check_whole
from likelier.core.words import figure, listed, percent, quoted
from likelier.estimation.means import variance
from likelier.estimation.proportions import holds_labels, proportion
from likelier.sampling.drawing import take_census
from likelier.sampling.figures import by_group
from likelier.sampling.opening import opened
from likelier.sampling.plan import Plan
from likelier.sampling.survey import Survey
from likelier.tables.names import Named, as_names
from likelier.tables.table import Data, Table


class Strata(NamedTuple):
    keys: pl.DataFrame
    #: Only relative, unless ``finite``.
    sizes: Floats
    finite: bool
    sds: Floats
    #: Where a proportion is to be estimated.
    shares: Floats | None
    #: What is estimated, in words that start with " of".
    subject: str
    notes: list[str]
    #: Notes on the spread.
    assumed: list[str]
    #: The share of rows that have a value.
    filled: float


def _sizes(table: Table, strata: Named) -> tuple[pl.DataFrame, Floats, list[str]]:
    if isinstance(table, Survey):
        found = table.domains(strata, [])
        return found.groups.keys, found.sizes, list(table.notes)
    census = take_census(table, Plan.of(table, n=1, strata=strata))[0]
    return census.keys, census.sizes, [*table.notes, *census.notes]


def strata_for(
    data: Data, pilot: Data, column: str | None, value: object, strata: Named, population: Any,
    sd: float | None, p: float | None,
) -> Strata:  # fmt: skip
    if [column, sd, p].count(None) < 2:
        raise LikelierError("Give only one of column, sd and p.")
    whole, earlier = (None if own is None else opened(own) for own in (data, pilot))
    source = earlier if whole is None else whole
    if source is None and (column is not None or as_names(strata)):
        raise LikelierError("column and strata need the table to be sampled, or a pilot.")
    keys, sizes, notes = (
        (pl.DataFrame(), np.ones(1), []) if source is None else _sizes(source, strata)
    )
    finite = whole is not None or (
        isinstance(source, Survey) and float(sizes.sum()) > 1.001 * len(source)
    )
    if isinstance(population, Real) or (population is not None and not keys.width):
        check_whole(
            "population", int(population) if isinstance(population, float) else population, 1
        )
        sizes, finite = np.maximum((sizes * (float(population) / sizes.sum())).round(), 1), True
    elif population is not None:
        sizes, finite = by_group(keys, population, "population").clip(1), True
    sizes = np.maximum(sizes.round(), 1)
    shares, subject, filled = None, "", 1.0
    if source is not None and column is not None:
        source = source if earlier is None else earlier
        sds, shares, assumed = _measured(
            source, column, value, keys, strata, is_pilot=source is earlier
        )
        subject, name = f" of {source.find(column)}", source.find(column)
        counts = source.map(
            lambda own: (own.frame[name].count(), own.frame.height), {name: "infer"}
        )
        present, rows = np.sum(counts, axis=0)
        if (filled := float(present / rows)) < 1:
            assumed.append(f"Allows for a blank in {percent(1 - filled, 2)} of the rows.")
        if isinstance(source, Survey) and source.design.stages[0].units is not None:
            assumed.append(
                "This size is for rows drawn singly. For clusters, give the pilot's deff."
            )
    elif sd is not None:
        sds, assumed = np.full(len(sizes), check_number("sd", sd, 1e-300, 1e150)), []
    else:
        shares = np.full(len(sizes), check_chance("p", 0.5 if p is None else p, 0.1))
        assumed = ["Assumes a proportion of 50%, the worst case; p gives another."] * (p is None)
    if shares is not None:
        sds = np.sqrt(shares * (1 - shares) * (sizes / np.maximum(sizes - 1, 1) if finite else 1))
    return Strata(keys, sizes, finite, sds, shares, subject, notes, assumed, filled)


def _measured(
    table: Table, column: str, value: object, keys: pl.DataFrame, strata: Named, *, is_pilot: bool
) -> tuple[Floats, Floats | None, list[str]]:
    """A stratum that shows too little of its own spread is given that of all rows."""
    rate = value is not None or holds_labels(table, column)

    def measure(by: Named) -> pl.DataFrame:
        found = (
            proportion(table, column, value, by=by) if rate else variance(table, column, by=by)
        ).table
        if found.columns.index("estimate") > len(as_names(by)):
            labels = found[table.find(column)].unique(maintain_order=True)
            raise LikelierError(
                f"Name the value of {quoted(column)} that counts: {listed(labels, 'or')}."
            )
        seen = pl.col("estimate")
        if rate and is_pilot:  # None in a pilot is not none in the population.
            seen = seen.clip(0.5 / (pl.col("n") + 1), 1 - 0.5 / (pl.col("n") + 1))
        return found.select(*found.columns[: len(as_names(by))], seen).drop_nulls()

    overall = measure(None)["estimate"]
    if not len(overall) or not 0 < overall[0] < (1 if rate else np.inf):
        raise LikelierError(
            f"{quoted(column)} does not vary in {table.name}, so it suggests no size."
        )
    each = np.array([overall[0]])
    if keys.width:
        own = {row[:-1]: row[-1] for row in measure(strata).iter_rows()}
        each = by_group(keys, own, "the pilot", otherwise=overall[0])
    told = (
        f"a share of {percent(overall[0])}" if rate else f"a spread of {figure(overall[0] ** 0.5)}"
    )
    return (
        np.sqrt(each),
        each if rate else None,
        [f"{table.name} shows {told} in {table.find(column)}."],
    )
