"""Telling from the first rows of a file or table how it holds its baskets."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

from likelier.core.words import listed

type Grid = Sequence[Sequence[str]]

#: In lower case, what a one-hot column holds for present and for absent.
MARKS = ["1", "1.0", "true", "t", "yes", "y", "x", "✓", "wahr", "ja", "vrai", "oui"]
GAPS = ["", "0", "0.0", "false", "f", "no", "n", "falsch", "nein", "faux", "non", "na", "?"]
MOST_TITLES = 10

_FLAGS = frozenset(MARKS + GAPS)
_PADDING = frozenset(["", "NA", "nan", "NaN", "None", "null", "NULL"])
_ITEM_COLUMN = re.compile(r"(?i)(?:item|product|article|sku)[ _#.]*[0-9]+")
_PLAIN_COLUMN = re.compile(r"(?i)(?:column|col|v|x)?[ _#.]*([0-9]+)")
_ITEMS = re.compile(r"(?i)items?|products?|articles?|baskets?|transactions?|item\(s\)")
_REMARK = re.compile(r'(?i)"?sep=.?"?$|#[ #]|% |@(?:CONVERTED|ITEM|relation|attribute|data)|```')
_NUMBERED = re.compile(r"([^0-9\s]{0,12}) ?([0-9]+)")


class Lines(NamedTuple):
    """Of a file with one basket a line."""

    #: Lines above the baskets.
    above: int = 0
    #: Which of the first fields are items. All later ones are.
    kept: Sequence[bool] = ()
    notes: Sequence[str] = ()


def names_items(name: str) -> bool:
    return _ITEMS.fullmatch(name) is not None


def is_remark(line: str) -> bool:
    return _REMARK.match(line) is not None


def _repeat_within(rows: Grid) -> bool:
    """Whether rows hold a value twice, as a table's often do and baskets seldom."""
    filled = ([cell for cell in row if cell not in _PADDING] for row in rows)
    return 5 * sum(len(set(row)) < len(row) for row in filled) > len(rows)


def _are_flags(rows: Grid) -> bool:
    """Whether most columns are one-hot."""
    width = max(map(len, rows), default=0)
    flags = sum(all(row[c].lower() in _FLAGS for row in rows if c < len(row)) for c in range(width))
    marked = any(cell.lower() in MARKS for row in rows for cell in row)
    return marked and flags >= max(2, width / 2) and any(len(row) > 1 for row in rows)


def item_columns(names: Sequence[str], rows: Grid) -> list[bool] | None:
    """Which columns hold a basket's first, second and later items, if they are named so."""
    kept = [_ITEM_COLUMN.fullmatch(name) is not None for name in names]
    if sum(kept) < 2:
        plain = [_PLAIN_COLUMN.fullmatch(name) for name in names]
        kept, numbers = [own is not None for own in plain], [int(own[1]) for own in plain if own]
        if not all(kept[1:]) or numbers not in (
            [*range(len(numbers))],
            [*range(1, len(numbers) + 1)],
        ):
            return None
    cells = [[cell for cell, keep in zip(row, kept, strict=False) if keep] for row in rows]
    values = {cell for row in cells for cell in row} - _PADDING
    measured = 2 * sum(bool(re.fullmatch(r"-?[0-9]*\.[0-9]*[1-9].*", v)) for v in values) > len(
        values
    )
    bare = all(name.isdigit() for name, keep in zip(names, kept, strict=True) if keep)
    if sum(kept) < 2 or not values or measured or (bare and all(map(str.isdigit, values))):
        return None
    return None if values & set(names) or _are_flags(cells) or _repeat_within(cells) else kept


def _named_columns(rows: Grid) -> Lines | None:
    for number, row in enumerate(rows[:MOST_TITLES], 1):
        cells, notes = list(filter(None, row)), [f"Took line {number} for a header."]
        if (
            len(cells) == 1
            and names_items(cells[0])
            and not any(cells[0] in r for r in rows[number:])
        ):
            return (
                Lines(number, (), notes) if _width(rows[number:]) is None or len(row) == 1 else None
            )
        below = rows[number:]  # Each cell may hold its column's own name, or nothing.
        own = all(
            cell in ("", name) for r in below for name, cell in zip_longest(row, r, fillvalue="")
        )
        if own and len(set(row)) == len(row) and any(any(r) and not r[0] for r in below):
            return Lines(number, (), notes)
        if (kept := item_columns(row, rows[number:])) is not None:
            others = [name for name, keep in zip(row, kept, strict=True) if name and not keep]
            return Lines(number, kept, notes + [f"Left out {listed(others)}."] * bool(others))
    return None


def _numbered_lines(rows: Grid) -> Lines | None:
    """Where each line starts with its basket's number, like 17 or T017."""
    numbered = [(n, _NUMBERED.fullmatch(row[0])) for n, row in enumerate(rows) if any(row)]
    while numbered and numbered[0][1] is None and numbered[0][0] < MOST_TITLES:
        numbered.pop(0)
    found = [own for _, own in numbered if own]
    if len(found) < max(len(numbered), 2) or len({own[1] for own in found}) > 1:
        return None
    steps = [int(b[2]) - int(a[2]) for a, b in pairwise(found)]
    others = {cell for n, _ in numbered for cell in rows[n][1:] if cell}
    alike = sum(
        (own := _NUMBERED.fullmatch(cell)) is not None and own[1] == found[0][1] for cell in others
    )
    running = len(steps) >= 20 and set(steps) == {1}
    if (
        not others
        or len({own[0] for own in found}) < len(found)
        or (2 * alike > len(others) and not running)
    ):
        return None
    return Lines(
        numbered[0][0], [False], ["Took the first field of each line for the basket's number."]
    )


def lines_layout(rows: Grid) -> Lines:
    return _named_columns(rows) or _numbered_lines(rows) or Lines()


def _width(rows: Grid) -> int | None:
    """Of a grid of several columns, below any title."""
    lengths = [len(row) for row in rows if any(row)]
    body = lengths[min(MOST_TITLES, len(lengths) // 2) :]
    width, count = Counter(body).most_common(1)[0] if body else (0, 0)
    return width if width > 1 and count >= 0.9 * len(body) else None


def table_options(rows: Grid) -> dict[str, bool] | None:
    """How to read a file as a table; None if it has one basket a line."""
    rows = [row for row in rows if any(row)]
    if len(rows) < 2 or _named_columns(rows):
        return None
    # A header has a name for nearly every column.
    filled = [sum(map(bool, row)) for row in rows[: MOST_TITLES + 1]]
    least = max(max(filled) - 1, min(max(filled), 2))
    first = next(number for number, count in enumerate(filled) if count >= least)
    header, body = rows[first], rows[first + 1 :]
    if _are_flags(body) and (len(header) > 2 or not _are_flags([header])):
        return {"header": True, "ragged": _width(rows) is None} if not _are_flags([header]) else {}
    if _width(rows) is None:
        return None
    names, places = (
        set(filter(None, header)),
        {(cell, n) for row in body for n, cell in enumerate(row) if cell},
    )
    recurring = names & {cell for cell, _ in places}
    # Items move between the columns, and a basket's blanks come last.
    moving = len(places) > len({cell for cell, _ in places}) and not _repeat_within(body)
    padded = any(not row[-1] for row in body) and all(
        b <= a for row in body for a, b in pairwise(map(bool, row))
    )
    wordy = not any(cell[0].isdigit() for cell, _ in places)
    if 3 * len(recurring) > len(names) or all(map(str.isdigit, names)):
        return None
    return None if moving and (recurring or (padded and wordy)) else {}
