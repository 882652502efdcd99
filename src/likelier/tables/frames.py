"""Tables that are already in memory, as Polars frames."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from likelier.core.errors import LikelierError
from likelier.tables.names import distinct_names


def as_frame(data: object) -> pl.DataFrame:
    if isinstance(data, pl.DataFrame):
        return data
    if hasattr(data, "to_frame"):  # A series.
        return as_frame(data.to_frame())
    pandas = sys.modules.get("pandas")
    try:
        if pandas and isinstance(data, pandas.DataFrame):
            return _from_pandas(data)
        if isinstance(data, Mapping):
            return pl.DataFrame([_column(str(name), values) for name, values in data.items()])
        if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
            keys = dict.fromkeys(key for row in data for key in row)
            return as_frame({key: [row.get(key) for row in data] for key in keys})
        if hasattr(data, "__arrow_c_stream__"):
            return pl.DataFrame(data)
    except (pl.exceptions.PolarsError, TypeError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise LikelierError(f"The data do not form a table: {cause}") from error
    raise LikelierError(
        "data must be a path, a Polars, pandas or Arrow table, or a dict of columns, "
        f"not {type(data).__name__}."
    )


def _column(name: str, values: Any) -> pl.Series:
    if isinstance(values, pl.Series):
        return values.alias(name)
    if hasattr(values, "isna"):
        return _pandas_column(name, values)
    if isinstance(values, np.ndarray) and values.dtype != object:
        return pl.Series(name, values)
    if hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__"):
        return pl.Series(values).alias(name)
    if isinstance(values, str) or not hasattr(values, "__iter__"):  # One case, given as scalars.
        values = [values]
    cells = [cell.item() if isinstance(cell, np.generic) else cell for cell in values]
    # NaN is how pandas and NumPy spell a blank among other objects.
    cells = [None if isinstance(cell, float) and cell != cell else cell for cell in cells]
    column = pl.Series(name, cells, strict=False)
    if column.dtype == pl.Object:  # Such as pandas' intervals and periods, which are labels.
        return pl.Series(name, [cell if cell is None else str(cell) for cell in cells])
    return column


def _from_pandas(frame: Any) -> pl.DataFrame:
    """Categories keep their codes, and become their labels in one query for all."""
    columns, decoded = [], []
    names = distinct_names([str(name) for name in frame.columns])
    for position, (name, (_, column)) in enumerate(zip(names, frame.items(), strict=True)):
        if column.dtype.name != "category":
            columns.append(_pandas_column(name, column))
            continue
        columns.append(pl.Series(name, column.array.codes))
        # The code of a blank, -1, counts from the end.
        levels = _column(name, [*column.dtype.categories.to_numpy(dtype=object), None])
        if isinstance(levels.dtype, pl.String):
            levels = levels.cast(pl.Enum(levels.slice(0, len(levels) - 1)))
        decoded.append(pl.lit(levels).gather(pl.nth(position)))
    return pl.DataFrame(columns).with_columns(decoded) if decoded else pl.DataFrame(columns)


def _pandas_column(name: str, column: Any) -> pl.Series:
    """Convert without pyarrow, which Polars' own conversion needs for all but NumPy's types."""
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return pl.Series(name, column.to_numpy(), nan_to_null=True)
    if dtype.name == "category":
        return _from_pandas(column.to_frame(name)).to_series()
    if getattr(dtype, "storage", "") == "pyarrow":
        return pl.Series(column.array.__arrow_array__()).alias(name)
    blank = np.flatnonzero(column.isna())
    if dtype.kind in "iufb" and hasattr(dtype, "numpy_dtype"):
        filler = dtype.numpy_dtype.type(0)
        values = column.to_numpy(dtype=dtype.numpy_dtype, na_value=filler)
        return pl.Series(name, values).scatter(blank, None)
    if hasattr(dtype, "subtype") and dtype.kind in "iufb":  # Sparse.
        return pl.Series(name, column.to_numpy(), nan_to_null=True)
    if getattr(dtype, "tz", None):
        utc = pl.Series(name, column.dt.tz_convert(None).to_numpy())
        return utc.dt.convert_time_zone(getattr(dtype.tz, "key", None) or "UTC")
    return _column(name, column.to_numpy(dtype=object, na_value=None))
