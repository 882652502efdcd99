"""Baskets from a table with one basket a row: one-hot columns, a column of lists, or any other."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np
import polars as pl

from likelier.baskets import lists, text_lines
from likelier.baskets.lists import Gathered
from likelier.baskets.ragged import Ragged, grouped, stacked
from likelier.baskets.stock import check_extent
from likelier.core.arrays import Flags, Ints, kernel_input, offsets_of
from likelier.core.errors import LikelierError, option
from likelier.core.words import listed, quoted
from likelier.summaries.bins import find_edges, range_text
from likelier.tables.columns import compacted, dictionary, frequencies, numbers
from likelier.tables.names import Named, as_names
from likelier.tables.part import Batch
from likelier.tables.table import Table
from likelier.tables.types import NUMBER, type_of

_MARKS = ["1", "true", "t", "yes", "y", "x", "✓"]
_GAPS = ["0", "false", "f", "no", "n", ""]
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
    found = None
    if one_hot is not False:
        with suppress(_NotOneHot):
            found = table.stream(partial(_one_hot, bool(one_hot)), dict.fromkeys(names, "infer"))
    if found is None:
        frame = table.stream(compacted, dict.fromkeys(names, "infer"))
        found = _ordinary(frame, bins, repeats, typed=not table.is_text, chosen=bool(named))
    found.notes[:0] = table.notes
    if repeats is not None:
        order = np.repeat(np.arange(len(repeats)), repeats)
        found.offsets, found.codes = Ragged(found.offsets, found.codes).take(order)
        found.ids = None if found.ids is None else found.ids[order]
    return found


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
    return (text.is_in(_MARKS).to_numpy(), False) if text.is_in(_MARKS + _GAPS).all() else None


def _one_hot(stated: bool, batches: Iterator[Batch]) -> Gathered:
    """One column at a time becomes the list of its rows, so no dense copy is made."""
    parts, ids, key, quantities = [], [], None, False
    for batch in batches:
        frame = batch.frame
        if not batch.start:
            first = frame.to_series()
            marks = _marks(first)
            if frame.width > 1 and (marks is None or marks[1]) and first.n_unique() == len(first):
                key = first.name
        if key is not None:
            ids.append(frame[key])
        names, holders = [name for name in frame.columns if name != key], []
        for name in names:
            if (marks := _marks(frame[name])) is None:
                if stated:
                    raise LikelierError(
                        f"Column {quoted(name)} is not one-hot: it holds more than numbers, truth "
                        f"values or yes and no. Leave it out with {option('ignore', [name])}."
                    )
                raise _NotOneHot
            holders.append(np.flatnonzero(marks[0]).astype(np.uint32))
            quantities |= marks[1]
        filled = sum(map(len, holders)) / max(frame.height * len(names), 1)
        if quantities and not stated and not batch.start and filled > _SPARSE:
            raise _NotOneHot
        columns = Ragged(offsets_of(np.array(list(map(len, holders)))), np.concatenate(holders))
        parts.append(columns.transposed(np.bincount(columns.items, minlength=frame.height)))
    notes = []
    if quantities and not stated:
        notes.append(
            "Took each column for an item, held where its number is above 0. For items like "
            "column=value, give one_hot=False (--form table)."
        )
    if key is not None:
        notes.append(f"Took {quoted(key)} for the names of the baskets.")
    return Gathered(*stacked(parts), pl.Series(names), notes, pl.concat(ids) if ids else None)


def _is_identifier(column: pl.Series) -> bool:
    kind = type_of(column.dtype).kind
    if len(column) < 3 or kind not in ("text", "integer") or column.n_unique() < len(column):
        return False
    return len(column) > 20 if kind == "text" else column.is_sorted() and len(column) > _FEW_VALUES


def _ordinary(
    frame: pl.DataFrame, bins: int, repeats: Ints | None, *, typed: bool, chosen: bool
) -> Gathered:
    if frame.width <= 2 and (found := _listed(frame, typed=typed)) is not None:
        return found
    notes, spellings, start, parts = [], [], 0, []
    unique = [column.name for column in frame if not chosen and _is_identifier(column)]
    if unique and len(unique) < frame.width:
        notes.append(f"Left out {listed(unique)}, where every row differs.")
        ids, frame = frame[unique[0]], frame.drop(unique)
    else:
        ids = None
    for column in frame:
        own = _items(column, bins, repeats)
        parts.append(Ragged(own.offsets, own.codes + np.uint32(start)))
        spellings.append(f"{column.name}=" + own.spellings.cast(pl.String))
        start += len(own.spellings)
        notes += own.notes
    entries = grouped(np.concatenate([part.owners for part in parts]), frame.height)
    codes = np.concatenate([part.items for part in parts])[entries.items]
    notes.append(
        "Took each row for a basket of items like column=value. For order lines, name the "
        "columns with Baskets.from_lines (--basket and --item)."
    )
    return Gathered(entries.offsets, codes, pl.concat(spellings), notes, ids)


def _listed(frame: pl.DataFrame, *, typed: bool) -> Gathered | None:
    """The baskets of a last column of lists, after any that names them."""
    column, first = frame.to_series(frame.width - 1), frame.to_series()
    if frame.width > 1 and (first.dtype.is_nested() or first.n_unique() < len(first)):
        return None
    if isinstance(column.dtype, pl.List):
        found = lists.gather(column)
    elif type_of(column.dtype).kind == "text":
        cells = column.cast(pl.String).fill_null("")
        if (separator := text_lines.separator_of(cells.head(1000).to_list())) is None:
            return None
        cells = cells.str.replace(r"^\s*[\[{](.*)[\]}]\s*$", "${1}")
        sizes, flat = lists.flattened(text_lines.split(cells, separator))
        codes, spellings = dictionary(flat)
        spellings = text_lines.unquoted(spellings).str.replace(r"^\s*'(.*)'\s*$", "${1}")
        found = Gathered(offsets_of(sizes), codes, spellings, [])
        found.tidy(typed=typed)
        found.notes.append(f"Took each cell of {quoted(column.name)} for a list of items.")
    else:
        return None
    found.ids = first if frame.width > 1 else None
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
