"""Baskets from a table with a row for each item of each basket."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from likelier.baskets.lists import Gathered
from likelier.baskets.ragged import grouped
from likelier.core.arrays import Codes
from likelier.core.errors import LikelierError, option
from likelier.core.words import counted, listed, quoted
from likelier.tables.batch import Batch
from likelier.tables.columns import compacted, dictionary, numbers
from likelier.tables.names import Named, as_names
from likelier.tables.readings import Reading
from likelier.tables.table import Table
from likelier.tables.types import NUMBER, TEXT, Wanted

_QUANTITY = re.compile(r"(?i)quantity|qty|units|menge")


def gather(table: Table, basket: Named, item: Named, quantity: str | None) -> Gathered:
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
    frame, remarks = _lines(table, dict.fromkeys([*keys, *names], want), quantity)
    if isinstance(frame[names[0]].dtype, pl.List):
        frame = frame.explode(names[0])
    if nested := [column.name for column in frame if column.dtype.is_nested()]:
        raise LikelierError(f"Column {quoted(nested[0])} holds lists or records, not labels.")
    lines = Gathered(
        np.empty(0, dtype=np.int64), *dictionary(frame[names[0]]), [*table.notes, *remarks]
    )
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


def _lines(
    table: Table, wanted: dict[str, Wanted], quantity: str | None
) -> tuple[pl.DataFrame, list[str]]:
    """Without returns, if ``quantity`` is named. A column that looks like one only gets a note."""
    alike = (own for own in table.columns if _QUANTITY.fullmatch(own) and own not in wanted)
    name = next(alike, None) if quantity is None else table.find(quantity, "which quantity names")
    if name is None:
        return table.stream(compacted, wanted), []
    returns: list[int] = []

    def bought(batches: Iterator[Batch]) -> Iterator[Batch]:
        returns.clear()
        for batch in batches:
            returns.append(int((returned := numbers(batch, [name])[0] <= 0).sum()))
            batch = replace(
                batch.only(list(wanted)), types={own: batch.types[own] for own in wanted}
            )
            yield batch if quantity is None else batch.where(~returned)

    want: Wanted = "carry" if quantity is None else NUMBER
    frame = table.stream(lambda own: compacted(bought(own)), {name: want} | wanted)
    some = f"{counted(sum(returns), 'line')} with a {quoted(name)} of 0 or less"
    note = (
        f"Left out {some}."
        if quantity
        else f"Took {some} for purchases; {option('quantity', name)} leaves them out."
    )
    return frame, [note] * any(returns)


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
