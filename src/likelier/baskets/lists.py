"""Baskets from lists, and the labels of items from their spellings."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from operator import iadd
from typing import Any

import numpy as np
import polars as pl

from likelier.baskets.fields import separator_of, split, unbracketed, unquoted
from likelier.baskets.ragged import Ragged
from likelier.core.arrays import Codes, Ints, offsets_of
from likelier.core.errors import LikelierError
from likelier.core.words import counted, quoted
from likelier.tables.columns import dictionary
from likelier.tables.labels import label_text, united
from likelier.tables.readings import Reading, lossless_types


@dataclass
class Gathered:
    """Rows of positions in ``spellings``, where a null is a blank."""

    offsets: Ints
    codes: Codes
    spellings: pl.Series
    notes: list[str]
    ids: pl.Series | None = None

    @property
    def uses(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.spellings))

    def note_blanks(self) -> None:
        blank = self.spellings.is_null().to_numpy()
        if count := int(np.count_nonzero(blank[self.codes])):
            self.notes.append(f"Left out {counted(count, 'blank item')}.")

    def split(self, separator: str | None = None) -> Gathered | None:
        """With each spelling taken for a list of items, unless they are only names with a comma."""
        cells = self.spellings.fill_null("").scatter(np.flatnonzero(self.uses == 0), "")
        mark = separator or separator_of(cells.filter(cells != "").head(1000).to_list())
        if mark is None or not len(cells):
            return None
        sizes, flat = flattened(split(unbracketed(cells), mark))
        if not separator and len(set(sizes[self.uses > 0])) == 1 and sizes.max() == 2:
            pairs = flat.str.strip_chars().gather(np.flatnonzero(np.repeat(sizes == 2, sizes)))
            if not pairs.gather_every(2).is_in(pairs.gather_every(2, 1).implode()).any():
                return None
        codes, spellings = dictionary(flat)
        rows = Ragged(offsets_of(sizes), codes).take(self.codes.astype(np.int64))
        return Gathered(
            rows.offsets[self.offsets], rows.items, unquoted(spellings), self.notes, self.ids
        )

    def tidy(self, missing: Collection[str] = (), *, typed: bool) -> None:
        """Read the spellings as a table's text is read, and unite those that differ only in case or
        spacing. Codes like 85123A and 85123a, and single letters, stay apart."""
        self.spellings = as_labels(self.spellings)
        if self.spellings.dtype != pl.String:
            return
        countries = self.spellings.str.contains(r"^\s*[A-Z]{2,3}\s*$").sum() > max(
            len(self.spellings) / 2, 1
        )
        reading = Reading("text", escaped=not typed, keeps_na=typed or countries)
        text, uses = reading.present(self.spellings, missing), self.uses
        text = text.scatter(np.flatnonzero(uses == 0), None)
        text, notes = united(text, uses, " as one item", apart=r"\S*[0-9]\S*|.")
        self.notes += notes
        numbered = not typed and text.count() and pl.Int64 in lossless_types(text)
        self.spellings = text.cast(pl.Int64) if numbered else text


def as_labels(values: pl.Series) -> pl.Series:
    """Whole numbers as such, and all else as text."""
    if values.dtype.is_float():
        values = values.fill_nan(None)
        if ((values == values.round()) & (values.abs() < 2**53)).all():
            return values.cast(pl.Int64)
        return values.cast(pl.String).str.strip_suffix(".0")
    return values if values.dtype.is_integer() else values.cast(pl.String)


def gather(baskets: Any) -> Gathered:
    """Items stay exactly as they are given."""
    ids = None
    if isinstance(baskets, Mapping):
        ids, baskets = pl.Series(list(baskets), strict=False), baskets.values()
    if isinstance(baskets, pl.Series) and isinstance(baskets.dtype, pl.List):
        sizes, flat = flattened(baskets)
    else:
        held = _checked(baskets)
        sizes = np.fromiter(map(len, held), np.int64, len(held))
        flat = _column(reduce(iadd, held, []))
    if flat.dtype == pl.Boolean or _is_one_hot(sizes, flat):
        raise LikelierError(
            "These look like rows of a one-hot table, not lists of items. "
            "Give them to Baskets.from_columns, as a table with the items' names."
        )
    codes, spellings = dictionary(flat)
    labels = as_labels(spellings)
    if labels.dtype == pl.String:
        labels = labels.set(labels.str.strip_chars() == "", None)
    found = Gathered(offsets_of(sizes), codes, labels, [], ids)
    if flat.has_nulls() or flat.dtype.is_float() or labels.null_count() > 1:
        found.note_blanks()
    return found


def flattened(column: pl.Series) -> tuple[Ints, pl.Series]:
    """The sizes of a column's lists, and their items end to end."""
    sizes = column.list.len().fill_null(0)
    flat = column.filter(sizes > 0).explode()
    if flat.dtype.is_nested():
        raise LikelierError("A basket holds items, which are text or numbers, not further lists.")
    return sizes.to_numpy().astype(np.int64), flat


def _is_one_hot(sizes: Ints, flat: pl.Series) -> bool:
    alike = flat.dtype.is_numeric() and len(sizes) > 0 and sizes[0] > 2 and not np.ptp(sizes)
    return bool(alike and ((flat == 0) | (flat == 1)).all())


def _checked(baskets: Any) -> Sequence[Collection[Any]]:
    if hasattr(baskets, "tocsr"):  # A sparse one-hot matrix, whose items are its columns' numbers.
        matrix = (baskets > 0).tocsr()
        return [matrix.indices[first:last].tolist() for first, last in pairwise(matrix.indptr)]
    if (
        isinstance(baskets, str | bytes)
        or not isinstance(baskets, Iterable)
        or hasattr(baskets, "columns")
    ):
        raise LikelierError(
            f"Baskets takes lists of items, not {type(baskets).__name__}. There are also "
            "Baskets.read for a file, Baskets.from_lines and Baskets.from_columns."
        )
    held = baskets if isinstance(baskets, list) else list(baskets)
    if set(map(type, held)) <= {list, tuple, set, frozenset}:
        return held
    return list(_collections(held))


def _collections(baskets: Iterable[Any]) -> Iterator[list[Any]]:
    for position, basket in enumerate(baskets):
        if basket is None or (isinstance(basket, float) and basket != basket):
            basket = []
        if isinstance(basket, str | bytes | Mapping) or not isinstance(basket, Iterable):
            raise LikelierError(
                f"Basket {position} is {quoted(basket)}, but must be a list of items, like ['a', 'b']."
            )
        yield basket.tolist() if isinstance(basket, np.ndarray) else list(basket)


def _column(items: list[Any]) -> pl.Series:
    try:
        if type(next(iter(items), "")) in (str, int, bool):
            return pl.Series(items)
    except TypeError, OverflowError:  # They are of several types.
        pass
    plain = [item.item() if isinstance(item, np.generic) else item for item in items]
    plain = [
        None if str(item) in ("nan", "<NA>", "NaT") and not isinstance(item, str) else item
        for item in plain
    ]
    if all(item is None or (type(item) in (int, float) and abs(item) < 2**53) for item in plain):
        return pl.Series(plain, dtype=pl.Float64, strict=False)
    if all(item is None or isinstance(item, bool) for item in plain):
        return pl.Series(plain)
    if any(isinstance(item, list | set | dict) for item in plain):
        raise LikelierError("A basket holds items, which are text or numbers, not further lists.")
    return pl.Series(
        [None if item is None else label_text(item) for item in plain], dtype=pl.String
    )
