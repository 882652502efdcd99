"""Columns as the arrays that kernels take: floats, or codes with their labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from likelier.core.arrays import Codes, Floats, kernel_input
from likelier.tables.labels import Label

_PLAIN_NUMBERS = (pl.Float64, pl.Int64, pl.Int32, pl.Int16, pl.Int8, pl.UInt8, pl.UInt16, pl.UInt32)
_MICROSECONDS_A_DAY = 86_400e6
# Up to here, one copy of all the columns costs less than a call for each.
_SMALL_CELLS = 200_000


def numbers(frame: pl.DataFrame, names: Sequence[str]) -> list[Floats]:
    """Floats, with NaN for a blank. Dates and durations count days, dates from 1970."""
    columns = [_as_number(frame.get_column(name)) for name in names]
    if len(columns) > 8 and len(columns) * frame.height <= _SMALL_CELLS:
        return list(kernel_input(pl.DataFrame(columns).to_numpy(order="fortran").T))
    return [kernel_input(column.to_numpy()) for column in columns]


def _as_number(series: pl.Series) -> pl.Series:
    dtype = series.dtype
    if type(dtype) in _PLAIN_NUMBERS:
        return series
    if isinstance(dtype, pl.Datetime):  # The time on the clock, as a file of text would show it.
        return series.dt.replace_time_zone(None).dt.epoch("us") / _MICROSECONDS_A_DAY
    if isinstance(dtype, pl.Duration):
        return series.dt.total_microseconds() / _MICROSECONDS_A_DAY
    if isinstance(dtype, pl.Date):
        return series.to_physical()
    if isinstance(dtype, pl.Float32):  # By way of its digits, so that 0.1 stays 0.1.
        series = series.cast(pl.String)
    return series.cast(pl.Float64, strict=False)


class Coded(NamedTuple):
    """A column as positions in a list of labels, which may hold blanks and unused entries."""

    codes: Codes
    labels: Sequence[Label | None]


def coded(frame: pl.DataFrame, names: Sequence[str]) -> list[Coded]:
    found: dict[str, Coded] = {}
    dictionaries: dict[str, pl.Enum | pl.Categorical] = {}
    expressions = []
    for name in names:
        series = frame.get_column(name)
        dtype = series.dtype
        if dtype.is_numeric() or isinstance(dtype, pl.Boolean):
            found[name] = _coded_numbers(series)
            continue
        column = pl.nth(frame.get_column_index(name))
        if not isinstance(dtype, pl.Enum):
            # A dictionary of its own: Polars' shared one holds every label of the process.
            dtype = pl.Categorical(pl.Categories.random())
            column = column.cast(pl.String).cast(dtype)
        dictionaries[name] = dtype
        expressions.append(column.to_physical())
    if expressions:
        for series in frame.select(expressions):
            categories = dictionaries[series.name].categories
            labels = categories if isinstance(categories, pl.Series) else categories.to_series()
            codes = series.to_numpy()
            if series.has_nulls():
                codes = np.fmin(codes, len(labels))
            found[series.name] = Coded(codes.astype(np.uint32), [*labels.to_list(), None])
    return [found[name] for name in names]


def _coded_numbers(series: pl.Series) -> Coded:
    if series.dtype == pl.Boolean:
        return Coded(
            np.fmin(series.cast(pl.UInt8).to_numpy(), 2).astype(np.uint32), [False, True, None]
        )
    if series.dtype.is_integer() and series.len() and not series.has_nulls():
        values = series.to_numpy()
        low, high = int(values.min()), int(values.max())
        if high - low < 100:
            return Coded((values - low).astype(np.uint32), range(low, high + 1))
    if not series.dtype.is_integer():
        series = _as_number(series)
    distinct = series.unique().sort(nulls_last=False)
    return Coded(distinct.search_sorted(series).to_numpy().astype(np.uint32), distinct.to_list())
