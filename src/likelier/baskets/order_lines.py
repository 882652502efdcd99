"""Baskets from a table with a row for each item of each basket."""

import numpy as np
import polars as pl

from likelier.baskets.lists import Gathered
from likelier.baskets.ragged import grouped
from likelier.core.arrays import Codes
from likelier.core.errors import LikelierError
from likelier.core.words import counted, listed, quoted
from likelier.tables.columns import compacted, dictionary
from likelier.tables.names import Named, as_names
from likelier.tables.readings import Reading
from likelier.tables.table import Table
from likelier.tables.types import TEXT, Wanted


def gather(table: Table, basket: Named, item: Named) -> Gathered:
    """Baskets come in the order of their first lines."""
    keys = list(dict.fromkeys(table.find(name, "which basket names") for name in as_names(basket)))
    names = [table.find(name, "which item names") for name in as_names(item)]
    if not keys or len(names) != 1 or names[0] in keys:
        raise LikelierError(
            "Order lines need a column for the basket and another for the item, as in "
            f"basket='order', item='product' (--basket order --item product). {table.name} has "
            f"{listed(table.columns)}."
        )
    want: Wanted = TEXT if table.is_text else "stored"
    frame = table.stream(compacted, dict.fromkeys([*keys, *names], want))
    if isinstance(frame[names[0]].dtype, pl.List):
        frame = frame.explode(names[0])
    if nested := [column.name for column in frame if column.dtype.is_nested()]:
        raise LikelierError(f"Column {quoted(nested[0])} holds lists or records, not labels.")
    lines = Gathered(np.empty(0, dtype=np.int64), *dictionary(frame[names[0]]), list(table.notes))
    lines.tidy(typed=not table.is_text)
    owners, ids = _owners([frame[key] for key in keys])
    blanks = owners == len(ids) - 1, lines.spellings.is_null().to_numpy()[lines.codes]
    for blank, where in zip(blanks, (keys, names), strict=True):
        if count := int(np.count_nonzero(blank)):
            lines.notes.append(f"Left out {counted(count, 'line')} with no {listed(where, 'or')}.")
    kept = ~(blanks[0] | blanks[1])
    members = grouped(owners[kept], len(ids))
    used = np.flatnonzero(members.sizes)
    used = used[np.argsort(members.items[members.offsets[used]])]
    members = members.take(used)
    lines.offsets, lines.codes, lines.ids = (
        members.offsets,
        lines.codes[kept][members.items],
        ids[used],
    )
    return lines


def _owners(columns: list[pl.Series]) -> tuple[Codes, pl.Series]:
    """Each line's basket, as a position among names. The last name is for lines that lack one."""
    parts = []
    for column in columns:
        codes, names = dictionary(column)
        if names.dtype == pl.String:
            recoded, names = dictionary(Reading("text", keeps_na=True).present(names, ()))
            codes = recoded[codes]
        parts.append((codes, names))
    owners, ids = parts[0]
    for codes, names in parts[1:]:
        blank = (owners == len(ids) - 1) | (codes == len(names) - 1)
        pairs = pl.Series(owners.astype(np.int64) * len(names) + codes).scatter(
            np.flatnonzero(blank), None
        )
        owners, pairs = dictionary(pairs)
        ids = (
            ids.cast(pl.String)[pairs // len(names)]
            + ", "
            + names.cast(pl.String)[pairs % len(names)]
        )
    return owners, ids
