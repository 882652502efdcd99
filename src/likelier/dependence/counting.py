"""A joint distribution from data."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from likelier.core.arrays import Floats, kernel_input
from likelier.core.errors import LikelierError, check_whole
from likelier.core.threads import AnyExecutor, using
from likelier.core.words import quoted
from likelier.dependence.joint import Joint
from likelier.sampling.opening import plain
from likelier.summaries.bins import find_edges
from likelier.summaries.groups import GroupedReader, Rows, code_weights
from likelier.tables.names import Named, as_names
from likelier.tables.table import Data


def joint(
    data: Data,
    columns: Named = None,
    *,
    counts: str | None = None,
    bins: int | None = None,
    threads: int | None = None,
    executor: AnyExecutor = None,
) -> Joint:
    """The share of rows with each combination of the columns' values.

    Parameters
    ----------
    counts
        A column of frequencies, or of any weights of 0 or more.
    bins
        Cuts each column with more numbers than this into bins of about equal frequency, which gives
        it a density. A bin's value is its mean.

    Examples
    --------
    >>> joint({"rain": [1, 1, 0, 0], "wet": [1, 1, 1, 0]}).given(wet=1).probability(rain=1)
    0.666...
    """
    if bins is not None:
        check_whole("bins", bins, 2)
    table = plain(data, "A joint distribution")
    weight = [] if counts is None else [table.find(counts, "which counts names")]
    names = as_names(columns) or [name for name in table.columns if name not in weight]

    def checked(batches: Iterator[Rows]) -> Iterator[Rows]:
        for rows in batches:
            for own in rows.values:
                rows.refuse(own < 0, 0, weight[0], "but cannot be below 0.")
            yield rows

    with using(threads, executor):
        reader = GroupedReader(table, names, weight)
        sums = reader.fold(lambda batches: code_weights(checked(batches)))
    groups = reader.groups(sums[0])
    values, weights, edges = groups.keys, groups.totals(sums[-1]), {}
    if not weights.any():
        raise LikelierError(f"{quoted(weight[0])} is 0 in every row.")
    for column in values if bins else ():
        if column.dtype.is_numeric() and column.n_unique() > (bins or 0):
            x = kernel_input(column.cast(pl.Float64).to_numpy())
            edges[column.name] = ends = _ends(x, weights, bins or 0)
            codes = np.searchsorted(ends[1:-1], x, "right")
            means = np.bincount(codes, x * weights) / np.maximum(
                np.bincount(codes, weights), 1e-300
            )
            means = np.clip(means, ends[:-1], np.nextafter(ends[1:], -np.inf))
            values = values.with_columns(pl.Series(column.name, means[codes]))
    return Joint.weighted(values, weights, groups.notes, edges)


def _ends(x: Floats, weights: Floats, bins: int) -> Floats:
    if np.isinf(x).any():
        raise LikelierError("A column with an infinite value has no density.")
    return np.unique([x.min(), *find_edges(x, weights, bins, weighted=True), x.max()])
