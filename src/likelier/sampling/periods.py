"""Catching a systematic draw whose step falls in with a period in the data.

The same pass takes parts of the samples that other starts would have given. If a column differs far
more between starts than chance allows, the one start that was drawn cannot stand for the rest.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import special

from likelier.core.arrays import Floats, Ints, floats
from likelier.core.errors import LikelierError, option
from likelier.core.words import figure, quoted
from likelier.sampling.selection import Points, Quota

_PROBED_STRATA, _STARTS, _LEVELS = 8, 400, 12
_PROBED_CELLS = 2_000_000


class Probe(NamedTuple):
    stratum: int
    step: float
    #: By interval and start.
    places: Floats


def probes(quota: Quota, columns: int, random: np.random.Generator) -> list[Probe]:
    """For the strata that give the most rows."""
    open_to_chance = (quota.wanted >= 3) & (quota.wanted < quota.units)
    strata = [own for own in np.argsort(-quota.wanted, kind="stable") if open_to_chance[own]]
    found = []
    for stratum in strata[:_PROBED_STRATA]:
        budget = np.clip(_PROBED_CELLS // columns, 8000, 50_000) // len(strata[:_PROBED_STRATA])
        n, apart = quota.wanted[stratum], -(-quota.units[stratum] // quota.wanted[stratum])
        count = min(apart, _STARTS, budget // 16)
        starts = (np.arange(count) + (0.5 if count == apart else random.random(count))) / count
        intervals = np.argsort(random.random(n), kind="stable")[: budget // count]
        step = quota.sizes[stratum] / n
        found.append(Probe(int(stratum), step, (intervals[:, None] + starts) * step))
    return found


def with_probes(points: Points, found: list[Probe]) -> Points:
    groups = (np.full(own.places.size, own.stratum) for own in found)
    places = (own.places.ravel() for own in found)
    return Points(
        np.concatenate([points.groups, *groups]), np.concatenate([points.places, *places])
    )


def _levels(column: pl.Series) -> Iterator[Ints]:
    """The rows of each common value, and of each quarter of a column of numbers."""
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Null):
        return
    if column.dtype in (pl.Date, pl.Datetime):  # What is found later may follow the calendar.
        parts = [column.dt.weekday(), column.dt.month()]
        for part in parts + ([] if column.dtype == pl.Date else [column.dt.hour()]):
            yield from _levels(part)
    ranks = column.rank("dense").fill_null(0).to_numpy().astype(np.int64)
    counts = np.bincount(ranks)
    for rank in np.argsort(-counts, kind="stable")[:_LEVELS]:
        yield np.flatnonzero(ranks == rank)
    if len(counts) > _LEVELS and (column.dtype.is_numeric() or column.dtype.is_temporal()):
        quarters = (4 * (counts.cumsum() - counts) // len(ranks))[ranks]
        yield from (np.flatnonzero(quarters == own) for own in range(4))
        yield np.flatnonzero(ranks > np.quantile(ranks, 0.98))


def _is_periodic(rows: Ints, intervals: int, starts: int) -> bool:
    share = len(rows) / (intervals * starts)
    if not 0 < share < 1:
        return False
    counts = floats(np.bincount(rows % starts, minlength=starts))
    statistic = np.square(counts - intervals * share).sum() / (intervals * share * (1 - share))
    if statistic > 0.9999 * intervals * starts:  # The start alone decides it.
        return starts == 2 or intervals > 3
    enough = min(len(rows), intervals * starts - len(rows)) >= 8
    return bool(
        enough and statistic > 3 * (starts - 1) and special.chdtrc(starts - 1, statistic) < 1e-7
    )


def check_periods(rows: pl.DataFrame, found: list[Probe], unit: str) -> None:
    """``rows`` are those at the probes' points, in the order of the points."""
    first = 0
    for probe in found:
        for column in rows.slice(first, probe.places.size):
            if any(_is_periodic(own, *probe.places.shape) for own in _levels(column)):
                raise LikelierError(
                    f"A systematic step of {figure(probe.step)} {unit} falls in with a period in "
                    f"{quoted(column.name)}, so the sample would show too few kinds of row. Draw at "
                    f"random with {option('method', 'simple')}, or choose another size."
                )
        first += probe.places.size
