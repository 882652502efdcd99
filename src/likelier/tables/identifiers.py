"""Telling the columns that only name their rows."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from likelier.core.errors import option
from likelier.core.words import listed
from likelier.tables.batch import Batch
from likelier.tables.columns import numbers
from likelier.tables.types import ColumnType

_IDENTIFIER_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|key|no|nr|number|index|idx|row|ref|seq|row_?num)$|^id[\W_]|^unnamed)"
    r"|[a-z](Id|ID|No|Number)$|^#$"
)
_PEEK = 40


def identifier_notes(names: Sequence[str], numbered: Sequence[str] = ()) -> list[str]:
    if not names:
        return []
    note = f"Left out {listed(names)}, as an identifier: it differs in every row."
    if numbered:
        note += f" If it is a quantity, keep it with {option('types', {numbered[0]: 'number'})}."
    return [note]


def is_named_id(name: str) -> bool:
    return _IDENTIFIER_NAME.search(name) is not None


def all_different(name: str, distinct: float, count: float) -> bool:
    return count >= (3 if is_named_id(name) else 20) and distinct >= 0.95 * count


def is_identifier(batch: Batch, name: str, kind: ColumnType, suspect: bool) -> bool:
    """All different, and either text, a running number, or whole numbers under a name like "id"."""
    named = is_named_id(name)
    if not (kind.kind == "text" or kind.is_numeric) or not (named or suspect):
        return False
    dtype, series = batch.dtypes[name], batch.frame.get_column(name)
    if isinstance(dtype, pl.Enum) and 2 * len(dtype.categories) < len(series):
        return False
    first = series.slice(0, _PEEK).to_list()
    if len(set(first)) < 0.9 * len(first) or (
        kind.kind == "number" and not all(map(_is_whole, first))
    ):
        return False
    if kind.kind == "text" or named:
        return all_different(name, series.n_unique(), series.count())
    [values] = numbers(batch, [name])
    steps, count = np.diff(values), len(values)
    if count < 20:
        return False
    if (steps > 0).all() or (steps < 0).all():
        # A file sorted by a quantity would have ties, unless its values were far apart.
        return bool(np.abs(steps).mean() < count / 10)
    return bool(np.ptp(values) == count - 1) and series.n_unique() == count


def _is_whole(value: object) -> bool:
    return isinstance(value, float) and value.is_integer()
