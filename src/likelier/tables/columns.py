"""Columns as the arrays that kernels take: floats, or codes with their labels."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from likelier.core.arrays import Codes, Floats, kernel_input
from likelier.core.errors import LikelierError
from likelier.core.words import quoted
from likelier.tables.batch import Batch, stacked
from likelier.tables.labels import Label
lazy from likelier.tables.views import text_codes

_PLAIN_NUMBERS = {pl.Float64, pl.Int64, pl.Int32, pl.Int16, pl.Int8, pl.UInt8, pl.UInt16, pl.UInt32}
_MICROSECONDS_A_DAY = 86_400e6
# Up to here, one copy of all the columns costs less than a call for each.
_SMALL_CELLS = 200_000


def numbers(batch: Batch, names: Sequence[str]) -> list[Floats]:
    """Floats, with NaN for a blank. Dates and durations count days, dates from 1970."""
    frame, dtypes = batch.frame, batch.dtypes
    plain = all(type(dtypes[name]) in _PLAIN_NUMBERS for name in names)
    if (
        plain
        and len(names) > max(8, len(dtypes) - 50)
        and len(names) * frame.height <= _SMALL_CELLS
    ):
        frame = frame.clone()
        for name in dtypes.keys() - set(names):
            frame.drop_in_place(name)
        found = dict(
            zip(frame.columns, kernel_input(frame.to_numpy(order="fortran").T), strict=True)
        )
        return [found[name] for name in names]
    return [kernel_input(_as_number(frame.get_column(n), dtypes[n]).to_numpy()) for n in names]


def frequencies(batch: Batch, name: str) -> Floats:
    (values,) = numbers(batch, [name])
    if (wrong := ~((values >= 0) & (values < 2**53) & (values == np.floor(values)))).any():
        raise LikelierError(
            f"{batch.place(int(np.argmax(wrong)))}: {quoted(name)} counts repeated rows, so it must "
            "be a whole number of 0 or more."
        )
    return values


def _as_number(series: pl.Series, dtype: pl.DataType) -> pl.Series:
    if type(dtype) in _PLAIN_NUMBERS:
        return series
    if isinstance(dtype, pl.Datetime):  # In UTC, if it has a zone.
        return series.dt.epoch("us") / _MICROSECONDS_A_DAY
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


def coded(batch: Batch, names: Sequence[str]) -> list[Coded]:
    frame, found = batch.frame, {}
    dictionaries: dict[str, pl.Enum | pl.Categorical] = {}
    for name in names:
        dtype = batch.dtypes[name]
        if isinstance(dtype, pl.Enum) or (
            isinstance(dtype, pl.Categorical) and _is_brief(dtype, frame)
        ):
            dictionaries[name] = dtype
        elif dtype.is_numeric() or isinstance(dtype, pl.Boolean):
            found[name] = _coded_numbers(frame.get_column(name))
        else:
            series = frame.get_column(name)
            found[name] = _coded_text(
                series if isinstance(dtype, pl.String) else series.cast(pl.String)
            )
    if dictionaries:
        for series in frame.select(
            pl.nth(list(map(frame.get_column_index, dictionaries))).to_physical()
        ):
            categories = dictionaries[name := series.name].categories
            labels = categories if isinstance(categories, pl.Series) else categories.to_series()
            codes = series.to_numpy()
            if series.has_nulls():
                codes = np.fmin(codes, len(labels))
            found[name] = Coded(codes.astype(np.uint32), [*labels.to_list(), None])
    return [found[name] for name in names]


def _coded_text(text: pl.Series) -> Coded:
    if len(text) <= 1:
        return Coded(np.arange(len(text), dtype=np.uint32), text.to_list())
    codes, labels = text_codes(text)
    return Coded(codes, [None, *labels.to_list()])


def compacted(batches: Iterator[Batch]) -> pl.DataFrame:
    """All rows of the typed columns, each column's text held as codes of its own."""
    frames, dtypes = (
        [],
        defaultdict[str, pl.DataType](lambda: pl.Categorical(pl.Categories.random())),
    )
    for batch in batches:
        frame = batch.frame[list(batch.types)]
        text = [column for column in frame if column.dtype == pl.String]
        frames.append(frame.with_columns(column.cast(dtypes[column.name]) for column in text))
    return stacked(frames)


def dictionary(series: pl.Series) -> tuple[Codes, pl.Series]:
    """Like ``coded``, for a column with very many labels: no Python object is made for any.

    The last label is the blank. Others may be unused, and come in no particular order.
    """
    if series.dtype == pl.String or series.dtype == pl.Null:
        codes, labels = text_codes(series)
        codes -= np.uint32(1)  # That of a null wraps around.
        return np.minimum(codes, len(labels), out=codes), labels.extend_constant(None, 1).alias(
            series.name
        )
    dtype = series.dtype
    if isinstance(dtype, pl.Enum | pl.Categorical):
        labels = dtype.categories if isinstance(dtype, pl.Enum) else dtype.categories.to_series()
        places = series.to_physical().cast(pl.UInt32)
    elif dtype.is_integer() and (span := _span(series)) is not None:
        labels = pl.int_range(*span, eager=True).cast(dtype)
        places = (series.cast(pl.Int64) - span[0] if span[0] else series).cast(pl.UInt32)
    else:
        series = series.fill_nan(None) if dtype.is_float() else series
        labels = series.unique().drop_nulls()
        each = pl.int_range(len(labels), dtype=pl.UInt32, eager=True)
        places = series.replace_strict(labels, each, default=None, return_dtype=pl.UInt32)
    places = places.fill_null(len(labels)) if places.has_nulls() else places
    return places.to_numpy(), labels.extend_constant(None, 1)


def _span(series: pl.Series) -> tuple[int, int] | None:
    """The range of whole numbers, if listing it costs little beside the column itself."""
    low, high = series.min(), series.max()
    if not isinstance(low, int) or not isinstance(high, int) or max(-low, high) > 2**62:
        return None
    return (low, high + 1) if high - low < len(series) // 2 + 100 else None


def _is_brief(dtype: pl.Categorical, frame: pl.DataFrame) -> bool:
    """Whether looking up all of a shared dictionary costs less than coding the rows anew."""
    return frame.height > 5000 and 50 * len(dtype.categories.to_series()) < frame.height


def _coded_numbers(series: pl.Series) -> Coded:
    if series.dtype == pl.Boolean:
        return Coded(
            np.fmin(series.cast(pl.UInt8).to_numpy(), 2).astype(np.uint32), [False, True, None]
        )
    if series.dtype.is_integer() and series.len() and not series.has_nulls():
        values = series.to_numpy()
        low, high = int(values.min()), int(values.max())
        if high - low < 100:
            codes = values.astype(np.uint32)  # Both wrap around, so the difference is right.
            codes -= np.uint32(low % 2**32)
            return Coded(codes, range(low, high + 1))
    if not series.dtype.is_integer():
        series = _as_number(series, series.dtype)
    distinct = series.unique().sort(nulls_last=False)
    return Coded(distinct.search_sorted(series).to_numpy().astype(np.uint32), distinct.to_list())
