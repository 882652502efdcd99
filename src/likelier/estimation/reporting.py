"""Estimates as a result: a table by group, and an answer in words."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from likelier.core.arrays import Flags, Floats
from likelier.core.result import Result
from likelier.core.words import counted, figure, listed, percent, telling_digits
from likelier.tables.labels import label_text


@dataclass(frozen=True, repr=False, eq=False)
class Estimates(Result):
    """After any groups, ``table`` has ``estimate``, ``se``, ``low``, ``high`` and ``n``."""

    #: What is estimated, in words.
    quantity: str
    is_share: bool


def repeated(keys: pl.DataFrame, columns: Mapping[str, Any]) -> pl.DataFrame:
    """Each group's keys once for each row of some further columns."""
    inner = pl.DataFrame(dict(columns))
    return (
        _beside(keys, inner.columns).join(inner, how="cross", maintain_order="left_right")
        if keys.width
        else inner
    )


def _beside(keys: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    return keys.rename({name: f"{name} (group)" for name in keys.columns if name in names})


def keyed(keys: pl.DataFrame, columns: Mapping[str, Any]) -> pl.DataFrame:
    """A table with the groups first, in which NaN is blank and counts are whole."""
    own = (pl.Series(name, values, nan_to_null=True) for name, values in columns.items())
    whole = (series.cast(pl.Int64) if series.name in ("n", "count") else series for series in own)
    return pl.DataFrame([*_beside(keys, list(columns)), *whole])


def group_name(keys: pl.DataFrame, row: int) -> str:
    return ", ".join(map(label_text, keys.row(int(row))))


def some_groups(keys: pl.DataFrame, which: Flags) -> str:
    """Words that name some groups, starting with " for"; none if there are no groups."""
    if not keys.width:
        return ""
    rows = np.flatnonzero(which)
    names = listed([group_name(keys, row) for row in rows[:3]] + [""] * len(rows[3:]), most=3)
    return f" for {names}"


def with_interval(
    values: Sequence[float | None], level: float, show: Callable[[float, int], str] = figure
) -> str:
    """An estimate and its bounds, with enough digits to tell them apart.

    >>> with_interval([1000.2512, 1000.2463, 1000.2561], 0.95)
    '1,000.251 (95% interval 1,000.246 to 1,000.256)'
    """
    estimate, low, high = values
    if estimate is None:
        return "undefined"
    if low is None and high is None:
        return f"{show(estimate, 6)}, with no interval"
    digits = telling_digits(low, high)
    if low is None or high is None:
        bounds = f"up to {show(high or 0, digits)}" if low is None else f"from {show(low, digits)}"
    else:
        bounds = f"{show(low, digits)} to {show(high, digits)}"
    return f"{show(estimate, digits)} ({percent(level, 9)} interval {bounds})"


def estimates(
    what: str,
    keys: pl.DataFrame,
    columns: Mapping[str, Floats],
    level: float,
    notes: Sequence[str],
    *,
    by: Sequence[str] | None = None,
    show: Callable[[float, int], str] = figure,
    unit: str = "row",
    one_sided: bool = False,
) -> Estimates:
    """``columns`` has at least ``estimate``, ``low``, ``high`` and ``n``."""
    table, notes, by = keyed(keys, columns), list(notes), keys.columns if by is None else by
    undefined, open_ended = (
        np.isnan(columns["estimate"]),
        np.isnan(columns["high"] + (0 if one_sided else columns["low"])),
    )
    if undefined.any():
        notes.append(f"The estimate is undefined{some_groups(keys, undefined)}.")
    if (open_ended := open_ended & ~undefined).any():
        notes.append(
            f"The rows are too few, or too much alike, to bound it{some_groups(keys, open_ended)}."
        )
    if table.height == 1:
        told = with_interval(table["estimate", "low", "high"].row(0), level, show)
        answer = f"The {what} is {told}, from {counted(table[0, 'n'], unit)}."
    else:
        answer = (
            f"The {what}{' by ' * bool(by)}{' and '.join(by)}, with {percent(level, 9)} intervals."
        )
    return Estimates(answer, table, tuple(notes), what, show is percent)
