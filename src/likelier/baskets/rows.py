"""Baskets from a table with one basket a row: one-hot columns, a column of lists, or any other."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np
import polars as pl

from likelier.baskets import layout, lists
from likelier.baskets.lists import Gathered, as_labels
from likelier.baskets.ragged import Ragged, grouped, stacked
from likelier.baskets.stock import check_extent
from likelier.core.arrays import Flags, Ints, kernel_input, offsets_of
from likelier.core.errors import LikelierError, option
from likelier.core.words import listed, quoted
from likelier.summaries.bins import find_edges, range_text
from likelier.tables.batch import Batch
from likelier.tables.columns import compacted, dictionary, frequencies, numbers
from likelier.tables.identifiers import identifier_notes, is_identifier
from likelier.tables.names import Named, as_names
from likelier.tables.table import Table
from likelier.tables.types import NUMBER, type_of

_ORDER = re.compile(r"(?i)(order|invoice|basket|transaction|receipt|ticket)[ _]?(id|no|number|nr)?")
_PRODUCT = re.compile(r"(?i)(item|product|article|sku|stock)[ _]?(id|no|code|name|description)?")
#: Numbers with so few values are items as they are.
_FEW_VALUES = 10
#: Quantities are taken for a one-hot table if no more of its cells than this are above 0.
_SPARSE = 0.3


class _NotOneHot(Exception):
    pass


def gather(
    table: Table, columns: Named, ignore: Named, one_hot: bool | None, bins: int, counts: str | None
) -> Gathered:
    counts = None if counts is None else table.find(counts, "which counts names")
    left_out = {counts, *(table.find(name, "which ignore names") for name in as_names(ignore))}
    named = [table.find(name, "which columns names") for name in as_names(columns)]
    names = [name for name in dict.fromkeys(named or table.columns) if name not in left_out]
    if not names:
        raise LikelierError(f"No column of {table.name} is left to make items of.")
    repeats = None if counts is None else _repeats(table, counts, len(names))
    first = table.stream(
        lambda batches: next(batches).frame[names].head(1000), dict.fromkeys(names, "carry")
    )
    if one_hot is None and not named:
        _refuse_order_lines(first)
    found = None if one_hot is not None else _padded(table, first)
    if found is None and one_hot is not False:
        with suppress(_NotOneHot):
            found, others = table.stream(
                partial(_one_hot, bool(one_hot)), dict.fromkeys(names, "infer")
            )
            if others:
                frame = table.stream(compacted, dict.fromkeys(others, "infer"))
                found = _beside([found, *_valued(frame, bins, repeats)], found.ids)
    if found is None:
        frame = table.stream(compacted, dict.fromkeys(names, "infer"))
        found = _listed(frame, typed=not table.is_text) or _ordinary(
            frame, bins, repeats, chosen=bool(named)
        )
    found.notes[:0] = table.notes
    if repeats is not None:
        order = np.repeat(np.arange(len(repeats)), repeats)
        found.offsets, found.codes = Ragged(found.offsets, found.codes).take(order)
        found.ids = None if found.ids is None else found.ids[order]
    return found


def _refuse_order_lines(first: pl.DataFrame) -> None:
    basket, item = (next(filter(own.fullmatch, first.columns), None) for own in (_ORDER, _PRODUCT))
    if basket and item and first[basket].n_unique() < first.height:
        raise LikelierError(
            f"These look like order lines. Use Baskets.from_lines with {option('basket', basket)} and "
            f"{option('item', item)}; or, for items like column=value, one_hot=False (--form table)."
        )


def _padded(table: Table, first: pl.DataFrame) -> Gathered | None:
    """Baskets whose items fill columns like "Item 1" from the left."""
    if any(dtype.is_nested() for dtype in first.dtypes):
        return None
    cells = pl.DataFrame([as_labels(column).cast(pl.String).fill_null("") for column in first])
    if (kept := layout.item_columns(first.columns, cells.rows())) is None:
        return None
    names = [name for name, keep in zip(first.columns, kept, strict=True) if keep]
    frame = table.stream(compacted, dict.fromkeys(names, "carry"))
    found = _beside([Gathered(np.arange(len(c) + 1), *dictionary(c), []) for c in frame], None)
    found.tidy(typed=False)
    others = [name for name in first.columns if name not in names]
    found.notes += [f"Left out {listed(others)}."] * bool(others)
    return found


def _beside(parts: list[Gathered], ids: pl.Series | None) -> Gathered:
    """The items of several parts, row by row."""
    starts = offsets_of(np.array([len(part.spellings) for part in parts]))
    owners = np.concatenate([Ragged(part.offsets, part.codes).owners for part in parts])
    entries = grouped(owners, len(parts[0].offsets) - 1)
    codes = np.concatenate(
        [part.codes + np.uint32(s) for part, s in zip(parts, starts, strict=False)]
    )
    spellings = pl.concat(as_labels(part.spellings).cast(pl.String) for part in parts)
    return Gathered(
        entries.offsets, codes[entries.items], spellings, [n for p in parts for n in p.notes], ids
    )


def _repeats(table: Table, name: str, width: int) -> Ints:
    parts = table.map(lambda batch: frequencies(batch, name), {name: NUMBER})
    repeats = np.minimum(np.concatenate(parts), 2**32).astype(np.int64)
    check_extent(int(repeats.sum()), int(repeats.sum()) * width)
    return repeats


def _marks(column: pl.Series) -> tuple[Flags, bool] | None:
    """Where a column marks its item as present, and whether it does so with quantities."""
    if column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null):
        values = column.cast(pl.Float64).to_numpy()
        present = values > 0
        return present, bool((values[present] != 1).any() or (values < 0).any())
    if type_of(column.dtype).kind != "text":
        return None
    text = column.cast(pl.String).str.strip_chars().str.to_lowercase().fill_null("")
    marks = [*layout.MARKS, column.name.lower()]
    return (text.is_in(marks).to_numpy(), False) if text.is_in(marks + layout.GAPS).all() else None


def _roles(batch: Batch, stated: bool) -> tuple[list[str], list[str], list[str]]:
    """The one-hot columns; those that name or date the baskets; and the others."""
    columns = [batch.frame[name] for name in batch.types]
    marks = {column.name: _marks(column) for column in columns}
    names = [name for name, own in marks.items() if own and not own[1]]
    keys = [
        column.name
        for column in columns
        if column.name not in names
        and (type_of(column.dtype).kind == "date" or column.n_unique() == len(column))
        and not column.dtype.is_float()
    ]
    amounts = [name for name, own in marks.items() if own and own[1] and name not in keys]
    filled = [own[0].mean() for name in names + amounts if (own := marks[name]) and len(own[0])]
    if stated or (filled and np.mean(filled) <= _SPARSE):
        names += amounts
    others = [name for name in marks if name not in names + keys]
    if stated and others:
        raise LikelierError(
            f"Column {quoted(others[0])} is not one-hot: it holds more than numbers, truth values or "
            f"yes and no. Leave it out with {option('ignore', others[:1])}."
        )
    if not names or 2 * len(others) > len(names) or (keys and len(names) < 2 and not stated):
        raise _NotOneHot
    return names, keys, others


def _one_hot(stated: bool, batches: Iterator[Batch]) -> tuple[Gathered, list[str]]:
    """One column at a time becomes the list of its rows, so no dense copy is made."""
    parts, ids, quantities, roles = [], [], False, None
    for batch in batches:
        names, keys, others = roles = roles or _roles(batch, stated)
        ids += [batch.frame[name] for name in keys[:1]]
        holders = []
        for name in names:
            if (marks := _marks(batch.frame[name])) is None:
                raise (
                    _NotOneHot
                    if not stated
                    else LikelierError(f"Column {quoted(name)} is not one-hot.")
                )
            holders.append(np.flatnonzero(marks[0]).astype(np.uint32))
            quantities |= marks[1]
        columns = Ragged(offsets_of(np.array(list(map(len, holders)))), np.concatenate(holders))
        parts.append(columns.transposed(np.bincount(columns.items, minlength=batch.frame.height)))
    notes = [f"Took {listed(keys)} to name the baskets, not for items."] * bool(keys)
    if (quantities or others) and not stated:
        notes.append(
            f"Took each column{f' but {listed(others)}' * bool(others)} for an item that "
            "is held or not. "
            "For items like column=value, give one_hot=False (--form table)."
        )
    return Gathered(
        *stacked(parts), pl.Series(names), notes, pl.concat(ids) if ids else None
    ), others


def _valued(frame: pl.DataFrame, bins: int, repeats: Ints | None) -> list[Gathered]:
    parts = [_items(column, bins, repeats) for column in frame]
    for name, part in zip(frame.columns, parts, strict=True):
        part.spellings = f"{name}=" + part.spellings.cast(pl.String)
    return parts


def _ordinary(frame: pl.DataFrame, bins: int, repeats: Ints | None, *, chosen: bool) -> Gathered:
    batch, single = Batch(frame, "", range(frame.height)), repeats is None
    unique = [
        c.name
        for c in frame
        if not chosen and is_identifier(batch, c.name, type_of(c.dtype), single)
    ]
    unique *= len(unique) < frame.width
    found = _beside(
        _valued(frame.drop(unique), bins, repeats), frame[unique[0]] if unique else None
    )
    found.notes += identifier_notes(unique)
    found.notes.append(
        "Took each row for a basket of items like column=value. There are also Baskets.from_lines "
        "(--basket and --item) for order lines, and Baskets.read (--form baskets) for one basket a line."
    )
    return found


def _listed(frame: pl.DataFrame, *, typed: bool) -> Gathered | None:
    """The baskets of the one column of lists: beside its ids, or named like "items"."""
    named = [column for column in frame if layout.names_items(column.name)]
    column, first = named[0] if len(named) == 1 else frame.to_series(-1), frame.to_series()
    keyed = frame.width > 1 and not first.dtype.is_nested() and first.n_unique() == len(first)
    if not (frame.width == 1 or len(named) == 1 or (frame.width == 2 and keyed)):
        return None
    found = None
    if isinstance(column.dtype, pl.List):
        found = lists.gather(column)
    elif type_of(column.dtype).kind == "text":
        found = Gathered(np.arange(len(column) + 1), *dictionary(column), []).split()
        if found is not None:
            found.tidy(typed=typed)
    if found is not None and frame.width > 1:
        found.ids = first if keyed else None
        found.notes.append(f"Took each cell of {quoted(column.name)} for a basket.")
    return found


def _items(column: pl.Series, bins: int, repeats: Ints | None) -> Gathered:
    """One column's values in each row."""
    kind, offsets = type_of(column.dtype).kind, np.arange(len(column) + 1)
    if isinstance(column.dtype, pl.List):
        return lists.gather(column)
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object):
        raise LikelierError(
            f"Column {quoted(column.name)} holds no labels or numbers. "
            f"Leave it out with {option('ignore', [column.name])}."
        )
    if kind in ("integer", "number", "date") and column.drop_nulls().n_unique() > _FEW_VALUES:
        (values,) = numbers(Batch(column.to_frame(), "", range(0)), [column.name])
        weights = kernel_input(np.ones(len(values)) if repeats is None else repeats)
        edges = find_edges(values, weights, min(bins, len(values)), weighted=repeats is not None)
        ranges = [range_text(edges, kind, each, each) for each in range(len(edges) + 1)]
        codes = np.where(np.isnan(values), len(ranges), np.searchsorted(edges, values, "right"))
        return Gathered(offsets, codes.astype(np.uint32), pl.Series([*ranges, None]), [])
    found = Gathered(offsets, *dictionary(column), [])
    found.tidy(typed=True)
    return found
