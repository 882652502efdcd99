"""The bootstrap: the uncertainty of any statistic, from resamples of the rows."""

import statistics
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from scipy import special

from likelier.core import limits
from likelier.core.arrays import Floats, offsets_of
from likelier.core.errors import LikelierError, check_choice, check_whole
from likelier.core.result import Result
from likelier.core.threads import using
from likelier.core.words import counted
from likelier.estimation import resampling
from likelier.estimation.columns import bare_values
from likelier.estimation.intervals import normal_quantile
from likelier.estimation.reporting import estimates
from likelier.estimation.resampling import OF_MOMENTS, Resampled
from likelier.sampling.opening import plain
from likelier.summaries.groups import GroupedReader, Groups, named_groups
from likelier.summaries.segments import Segments
from likelier.tables.names import Named, as_names
from likelier.tables.table import Data, Table

_NAMES: dict[Any, str] = {
    np.mean: "mean",
    statistics.mean: "mean",
    np.sum: "total",
    sum: "total",
    np.median: "median",
}
_METHODS = {"bca": "bias-corrected and accelerated (BCa)", "percentile": "percentile"}


def as_table(data: Data, column: str | None) -> tuple[Table, str | None]:
    if (named := bare_values(data)) is not None:
        return named, named.columns[0]
    table = plain(data, "Resampling", if_simple=False)
    return table, column and table.find(column)


def bootstrap(
    data: Data,
    statistic: str | Callable[[Any], Any] = "mean",
    column: str | None = None,
    *,
    by: Named = None,
    method: str = "bca",
    resamples: int = 9999,
    counts: str | None = None,
    level: float = 0.95,
    seed: int = 0,
    threads: int | None = None,
) -> Result:
    """The standard error, interval and ``bias`` of a statistic, by resampling the rows.

    Parameters
    ----------
    data, column
        Numbers, or a table with or without a column of it.
    statistic
        "mean", "total", "variance", "sd", "median", or a function that gives a number. It gets a
        NumPy array of the column, or with no column a Polars frame.
    method : {"bca", "percentile"}

    Examples
    --------
    >>> table = {"x": [1, 2, 3, 4, 5, 6, 7, 8], "y": [2, 1, 4, 3, 7, 8, 6, 9]}
    >>> slope = lambda rows: rows["y"].sum() / rows["x"].sum()
    >>> round(bootstrap(table, slope, resamples=999).estimate, 3)
    1.111
    """
    check_choice("method", method, _METHODS)
    check_whole("resamples", resamples, 20, limits.REPEATS)
    check_whole("seed", seed, 0)
    z = normal_quantile(level)
    rule: Any = _NAMES.get(statistic, statistic)
    if not callable(rule):
        check_choice("statistic", rule, [*OF_MOMENTS, "median"])
    with using(threads):
        if isinstance(data, np.ndarray) and data.ndim > 1 and callable(rule):
            groups, samples = Groups(pl.DataFrame(), np.zeros(1, dtype=np.int64), []), iter([data])
        else:
            table, column = as_table(data, column)
            if column is None and not callable(rule) and len(table.columns) == 1:
                column = table.columns[0]
            if column is None and (counts or not callable(statistic)):
                raise LikelierError(f"Name the column of {table.name} to resample.")
            rule = statistic if column is None else rule
            groups, samples = (
                _frames(table, by) if column is None else _values(table, column, by, counts)
            )
        random, lost, found = np.random.default_rng(seed), 0, []
        for rows in samples:
            if len(rows) < 2:
                if not groups.keys.width:
                    raise LikelierError("A bootstrap needs two rows or more.")
                found.append([np.nan] * 4 + [len(rows), np.nan])
                continue
            own = _resampled(rule, rows, resamples, random)
            kept = own.replicates[np.isfinite(own.replicates)]
            lost += resamples - len(kept)
            se, low, high, bias = _summarised(own._replace(replicates=kept), z, method)
            found.append([own.estimate, se, low, high, len(rows), bias])
    notes = [
        *groups.notes,
        f"The interval is the {_METHODS[method]} one, from {resamples:,} resamples with seed {seed}.",
    ]
    notes += ["Each group is resampled at its own size."] * bool(groups.keys.width)
    if lost:
        notes.append(f"Left out {counted(lost, 'resample')} in which the statistic is undefined.")
    name = (
        rule
        if isinstance(rule, str)
        else getattr(rule, "__name__", "").replace("<lambda>", "") or "statistic"
    )
    columns = dict(
        zip(("estimate", "se", "low", "high", "n", "bias"), np.array(found).T, strict=True)
    )
    return estimates(f"{name} of {column}" if column else name, groups.keys, columns, level, notes)


def _values(
    table: Table, column: str, by: Named, counts: str | None
) -> tuple[Groups, Iterator[Any]]:
    rows, groups = Segments.read(GroupedReader(table, by, [column], counts))
    if rows.weights.sum() > limits.RESAMPLED_ROWS:
        raise LikelierError(
            f"The counts make over {limits.RESAMPLED_ROWS:,} rows, the most to resample."
        )
    x, times = rows.values[0], rows.weights.astype(np.int64)
    return groups, (
        np.repeat(x[a:b], times[a:b]) if counts else x[a:b] for a, b in pairwise(rows.offsets)
    )


def _frames(table: Table, by: Named) -> tuple[Groups, Iterator[Any]]:
    frame = table.collect()
    keys = pl.DataFrame([frame[table.find(name)] for name in as_names(by)])
    groups = named_groups(keys, np.ones(frame.height))
    order, ends = (
        np.argsort(groups.positions, kind="stable"),
        offsets_of(np.bincount(groups.positions + 1, minlength=2)),
    )
    notes = [
        *table.notes,
        *groups.notes,
        *[f"Left out {counted(ends[1], 'row')} with no group."] * bool(ends[1]),
    ]
    return groups._replace(notes=notes), (frame[order[a:b]] for a, b in pairwise(ends[1:]))


def _resampled(rule: Any, rows: Any, resamples: int, random: np.random.Generator) -> Resampled:
    if callable(rule):
        return resampling.of_function(rule, rows, resamples, random)
    if rule == "median":
        return resampling.of_median(rows, resamples, random)
    return resampling.of_moments(rule, rows, resamples, random)


def _summarised(found: Resampled, z: float, method: str) -> tuple[float, float, float, float]:
    """The standard error, the bounds and the bias. Resamples that are all alike bound nothing."""
    estimate, replicates = found.estimate, found.replicates
    if len(replicates) < 2 or not np.isfinite(estimate):
        return np.nan, np.nan, np.nan, np.nan
    se, ends = float(replicates.std(ddof=1)), np.array([-z, z])
    if method == "bca":
        tie = 1e-9 * se
        below = ((replicates < estimate - tie).mean() + (replicates <= estimate + tie).mean()) / 2
        shift, values = special.ndtri(below), found.jackknife()
        pulls = (
            np.nanmean(values) - values[np.isfinite(values)]
            if np.isfinite(values).any()
            else values[:0]
        )
        pulls = (
            pulls / np.abs(pulls).max()
            if np.ptp(np.append(pulls, 0)) > tie / len(values)
            else pulls[:0]
        )
        acceleration = (pulls**3).sum() / max(6 * (pulls @ pulls) ** 1.5, 1e-300)
        with np.errstate(divide="ignore", invalid="ignore"):
            ends = shift + (shift + ends) / np.maximum(1 - acceleration * (shift + ends), 0)
    bounds: Floats = np.full(2, np.nan)
    if not np.isnan(ends).any() and np.ptp(replicates):
        bounds = np.quantile(replicates, special.ndtr(ends))
    return se, bounds[0], bounds[1], float(replicates.mean() - estimate)
