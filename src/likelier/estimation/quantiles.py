"""Quantiles, with intervals that assume no distribution."""

from collections.abc import Callable, Iterable

import numpy as np
from scipy import special

from likelier.core.arrays import Floats, Ints, offsets_of
from likelier.core.errors import LikelierError, check_number
from likelier.core.result import Result
from likelier.core.threads import AnyExecutor, using
from likelier.core.words import percent
from likelier.estimation.columns import with_column
from likelier.estimation.intervals import normal_quantile
from likelier.estimation.reporting import estimates, repeated
from likelier.estimation.surveyed import quantile_columns
from likelier.sampling.survey import Survey
from likelier.summaries.groups import GroupedReader, Groups
from likelier.summaries.segments import Segments
from likelier.summaries.sifting import sifted
from likelier.summaries.thinning import thinned
from likelier.tables.names import Named
from likelier.tables.table import Data


def quantile(
    data: Data,
    column: str | None = None,
    p: float | Iterable[float] = 0.5,
    *,
    by: Named = None,
    counts: str | None = None,
    level: float = 0.95,
    threads: int | None = None,
    executor: AnyExecutor = None,
) -> Result:
    """Quantiles, interpolated as NumPy's and R's are. Several ``p`` add a column of that name.

    The interval lies between two of the values, and covers at least ``level`` of the time for any
    distribution. A bound is blank where the rows are too few for one.

    Examples
    --------
    >>> median = quantile({"x": range(1, 21)}, "x")
    >>> median.estimate, median.low, median.high
    (10.5, 6.0, 15.0)
    """
    several = isinstance(p, Iterable) and not isinstance(p, str)
    shares = np.array([check_number("p", own, 0, 1) for own in (p if several else [p])])  # type: ignore[union-attr]
    if not len(shares):
        raise LikelierError("p must hold a share, like 0.5.")
    z = normal_quantile(level)
    with using(threads, executor):
        table, column = with_column(data, column, counts)
        if isinstance(table, Survey):
            found = table.domains(by, [column])
            columns, groups = quantile_columns(found, shares, level), found.groups
            note = "Each is the least value with that share at or below it. The interval is Woodruff's."
        else:
            each, groups = _exact(GroupedReader(table, by, [column], counts), shares, level)
            estimate, low, high, n = (own.ravel() for own in each)
            se = (high - low) / (2 * z)
            columns = {"estimate": estimate, "se": se, "low": low, "high": high, "n": n}
            note = "The interval lies between two of the values, and assumes no distribution."
    name = "median" if shares[0] == 0.5 else f"{percent(shares[0], 9)} quantile"
    return estimates(
        f"{'quantiles' if len(shares) > 1 else name} of {column}",
        repeated(groups.keys, {"p": shares}) if several else groups.keys,
        columns,
        level,
        [*groups.notes, note],
        by=groups.keys.columns,
    )


def _exact(reader: GroupedReader, shares: Floats, level: float) -> tuple[list[Floats], Groups]:
    batches, groups, rows = thinned(reader, fair=False)
    some = Segments.of(batches, groups).sorted()
    del batches
    if rows is None:
        return order_statistics(some, shares, level), groups
    held, (value, n) = np.maximum(np.diff(some.offsets), 1)[:, None], _by_rank(some)
    reach = (normal_quantile(level) + 4) * np.sqrt(shares * (1 - shares) / held) + 25 / held
    lows = np.nan_to_num(value(np.floor((shares - reach) * n)), nan=-np.inf)
    highs = np.nan_to_num(value(np.ceil((shares + reach) * n)), nan=np.inf)
    while True:
        with np.errstate(invalid="ignore"):
            found = np.array(
                [
                    order_statistics(own, shares, level)
                    for own in sifted(reader, groups, lows, highs)
                ]
            )
        unsure = ~np.isclose(found[0], found[1], rtol=0, atol=0, equal_nan=True).all(axis=0)
        if not (unsure := unsure | (np.isnan(found[0, 0]) & (found[0, 3] > 0))).any():
            note = f"The {rows:,} values were too many to hold, so a further pass found the exact ranks."
            return list(found[0]), groups._replace(notes=[*groups.notes, note])
        lows[unsure], highs[unsure] = -np.inf, np.inf


def _by_rank(rows: Segments) -> tuple[Callable[[Floats], Floats], Ints]:
    """Of sorted rows: the values at each group's ranks, from 0, with NaN beyond it; and its size."""
    running = offsets_of(rows.weights) if len(rows.weights) else None
    ends = rows.offsets if running is None else running[rows.offsets]
    before, n = ends[:-1, None], np.diff(ends)[:, None]
    values = rows.values[0] if len(rows.values[0]) else np.zeros(1)

    def value(rank: Floats) -> Floats:
        place = before + np.clip(rank, 0, None).astype(np.int64)
        if running is not None:
            place = np.searchsorted(running, place, "right") - 1
        return np.where((rank >= 0) & (rank < n), values.take(place, mode="clip"), np.nan)

    return value, n


def order_statistics(rows: Segments, shares: Floats, level: float) -> list[Floats]:
    """From sorted rows: the estimate, its bounds and the count, each by group and share."""
    value, n = _by_rank(rows)
    position = (n - 1) * shares
    below, above = value(np.floor(position)), value(np.ceil(position))
    sizes, back = np.unique(n + 0.0, return_inverse=True)
    tail, back = (1 - level) / 2, back.ravel()
    low = value(_most_below(sizes[:, None], shares, tail)[back])
    high = value(n - 1 - _most_below(sizes[:, None], 1 - shares, tail)[back])
    estimate = below + (above - below) * (position % 1)
    return [estimate, np.minimum(low, estimate), np.maximum(high, estimate), n + 0.0 * shares]


def _most_below(n: Floats, p: Floats, tail: float) -> Floats:
    """The largest binomial count whose lower tail is within ``tail``; -1 if there is none."""
    low, high = np.broadcast_arrays(-1.0 + 0 * p, n + 0.0)
    while (high - low > 1).any():
        middle = np.maximum(np.floor((low + high) / 2), 0)
        within = (middle < n) & (special.betaincc(middle + 1, np.maximum(n - middle, 1), p) <= tail)
        low, high = np.where(within, middle, low), np.where(within, high, middle)
    return low
