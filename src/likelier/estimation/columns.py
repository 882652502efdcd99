"""The one column that an estimate is about."""

import os
from collections.abc import Mapping

from likelier.core.errors import LikelierError
from likelier.core.words import listed
from likelier.sampling.opening import opened
from likelier.tables.table import Data, Table, scan


def bare_values(data: Data) -> Table | None:
    """A list, array or series as a table of one column; None for anything else."""
    if isinstance(data, list | tuple):
        is_bare = not any(
            isinstance(own, Mapping | os.PathLike) or (isinstance(own, str) and os.path.exists(own))  # noqa: PTH110
            for own in data[:1]
        )
    else:
        is_bare = isinstance(data, range) or (
            hasattr(data, "dtype") and len(getattr(data, "shape", "")) == 1
        )
    return scan({str(getattr(data, "name", None) or "the values"): data}) if is_bare else None


def with_column(data: Data, column: str | None, counts: str | None = None) -> tuple[Table, str]:
    """Bare values, and a table with one column, need no name."""
    table = opened(bare_values(data) or data if column is None else data, counts)
    if column is None and len(table.columns) > 1:
        raise LikelierError(f"Name the column. {table.name} has {listed(table.columns)}.")
    return table, table.columns[0] if column is None else table.find(column)
