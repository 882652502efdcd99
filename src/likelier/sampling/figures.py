"""Numbers that a user gives for each group: known totals, or the sizes to draw."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from likelier.core.arrays import Floats
from likelier.core.errors import LikelierError, check_number
from likelier.core.result import Result
from likelier.core.words import listed, quoted
from likelier.tables.labels import LabelIndex, label_text
from likelier.tables.table import scan


def entries(names: list[str], given: Any, role: str) -> list[tuple[tuple[Any, ...], Any]]:
    if type(given).__name__ == "Series" and hasattr(given, "to_dict"):  # As pandas counts values.
        given = given.to_dict()
    if isinstance(given, Mapping) and all(np.ndim(own) == 0 for own in given.values()):
        return [(key if isinstance(key, tuple) else (key,), own) for key, own in given.items()]
    table = scan(given.table if isinstance(given, Result) else given)
    keys = [table.find(name, f"as {role} needs") for name in names]
    others = [name for name in table.columns if name not in keys]
    if len(others) != 1 and "n" not in others:
        raise LikelierError(
            f"{role} needs {listed(names)} and one column of numbers, or one named n."
        )
    rows = table.collect()[[*keys, "n" if "n" in others else others[0]]].iter_rows()
    return [(row[:-1], row[-1]) for row in rows]


def _name(key: tuple[Any, ...]) -> str:
    return quoted(", ".join("(blank)" if own is None else label_text(own) for own in key))


def by_group(keys: pl.DataFrame, given: Any, role: str, otherwise: float | None = None) -> Floats:
    """One number for each row of ``keys``, from a mapping or a table that has all and no others;
    or, with ``otherwise``, any."""
    labels = [own.unique(maintain_order=True).to_list() for own in keys]
    indexes = [LabelIndex(own) for own in labels]
    rows = {key: row for row, key in enumerate(keys.iter_rows())}
    found = np.full(keys.height, np.nan)
    for key, value in entries(keys.columns, given, role):
        places = [index.find(own) for index, own in zip(indexes, key, strict=False)]
        spelt = tuple(own[at] for own, at in zip(labels, places, strict=False) if at is not None)
        number = check_number(f"{role} for {_name(key)}", value, 0, 1e300)
        if spelt not in rows or len(key) != keys.width:
            if number and otherwise is None:
                raise LikelierError(
                    f"{role} names {_name(key)}, but no row has that in {listed(keys.columns)}. "
                    "Merge it with a similar group."
                )
        elif not np.isnan(found[rows[spelt]]):
            raise LikelierError(f"{role} names {_name(key)} twice.")
        else:
            found[rows[spelt]] = number
    if otherwise is not None:
        return np.where(np.isnan(found), otherwise, found)
    if np.isnan(found).any():
        lacking = keys.row(int(np.isnan(found).argmax()))
        raise LikelierError(f"{role} has no number for {_name(lacking)} in {listed(keys.columns)}.")
    return found
