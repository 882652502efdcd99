"""Labels: the values of a target or a category, and the spellings that mean the same one."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from likelier.core.arrays import Floats, Ints
from likelier.core.words import listed, quoted
from likelier.tables.names import fold
from likelier.tables.readings import BLANKS

type Label = bool | int | float | str

_DECIMAL = re.compile(r"-?[0-9]{1,15}(\.[0-9]*)?")
#: Past so many spellings, Polars is sooner done than Python.
_MANY = 2000
_CODE = re.compile(r"\S*[0-9]\S*")


def label_text(label: object) -> str:
    """A label as a CSV file would spell it.

    >>> [label_text(label) for label in (True, 2.0, 2.5, "a")]
    ['true', '2', '2.5', 'a']
    """
    if isinstance(label, str):
        return label
    if isinstance(label, bool | np.bool_):
        return "true" if label else "false"
    if isinstance(label, float) and label.is_integer():
        return str(int(label))
    return str(label)


def class_text(label: object) -> str:
    """In a sentence, where a bare number would read as a quantity."""
    return f"class {text}" if _DECIMAL.fullmatch(text := label_text(label)) else text


def is_blank(label: object) -> bool:
    return label is None or label != label or (isinstance(label, str) and label.strip() in BLANKS)


class LabelIndex:
    """Finds labels by their own spelling, or else by any that can only mean one of them."""

    def __init__(self, labels: Sequence[object], *, exact_case: bool = False) -> None:
        self.exact = {label_text(label): position for position, label in enumerate(labels)}
        self._exact_case = exact_case
        self._loose: dict[str, int | None] | None = None

    def _key(self, text: str) -> str:
        key = text.strip() if self._exact_case else fold(text)
        # A spreadsheet turns the code 007 into 7, and a column with blanks turns 7 into 7.0.
        return label_text(float(key)) if _DECIMAL.fullmatch(key) else key

    def find(self, label: object) -> int | None:
        text = label_text(label)
        if (position := self.exact.get(text)) is not None:
            return position
        if self._loose is None:
            loose: dict[str, int | None] = {}
            for own, position in self.exact.items():
                key = self._key(own)
                loose[key] = None if key in loose else position
            self._loose = loose
        return self._loose.get(self._key(text))


def same_label(one: object, other: object) -> bool:
    return LabelIndex([one]).find(other) is not None


def are_codes(labels: Sequence[str]) -> bool:
    """Whether labels are item codes, like 85123A and 85123a, in which case tells things apart."""
    some = labels[:: len(labels) // 200 + 1]
    return len(labels) > 20 and 2 * sum(bool(_CODE.fullmatch(label)) for label in some) > len(some)


class Merged(NamedTuple):
    #: Sorted, each in its commonest spelling.
    labels: list[Label]
    #: For each spelling, the position of its label; -1 for a blank, or one that never occurs.
    positions: Ints
    notes: list[str]


def merge_spellings(
    column: str, spellings: Sequence[Label | None], counts: Floats, *, exact_case: bool = False
) -> Merged:
    """Unite labels that differ only in case, spacing or Unicode form.

    >>> merge_spellings("risk", ["Good", "bad", "good ", "good"], np.array([1, 5, 2, 9]))[:2]
    (['bad', 'good'], array([1, 0, 1, 1]))
    """
    if len(spellings) > _MANY and set(map(type, spellings)) <= {str, type(None)}:
        used = pl.Series(spellings, dtype=pl.String).scatter(np.flatnonzero(counts <= 0), None)
        text, notes = united(
            used, counts, f" in {quoted(column)} as one label", apart="(?s).*" * exact_case
        )
        ranks = text.rank("dense").fill_null(0).to_numpy().astype(np.int64) - 1
        firsts = np.zeros(ranks.max() + 2, dtype=np.int64)
        firsts[ranks] = np.arange(len(ranks))
        return Merged(text.gather(firsts[:-1]).to_list(), ranks, notes)
    groups: dict[object, list[tuple[float, Label, int]]] = {}
    key = str.strip if exact_case else fold
    for position, (spelling, count) in enumerate(zip(spellings, counts.tolist(), strict=True)):
        if count > 0 and spelling is not None and not is_blank(spelling):
            common = key(spelling) if isinstance(spelling, str) else spelling
            groups.setdefault(common, []).append((-count, spelling, position))
    ranked = sorted((sorted(group) for group in groups.values()), key=lambda group: group[0][1])
    positions = [-1] * len(spellings)
    for rank, group in enumerate(ranked):
        for _, _, position in group:
            positions[position] = rank
    notes = []
    if mixed := [group for group in ranked if len(group) > 1]:
        more = f", and likewise {len(mixed) - 1:,} more" if len(mixed) > 1 else ""
        variants = listed(spelling for _, spelling, _ in mixed[0])
        notes.append(f"Took {variants} in {quoted(column)} as one label{more}.")
    return Merged([group[0][1] for group in ranked], np.array(positions, dtype=np.int64), notes)


def united(
    spellings: pl.Series, uses: NDArray[Any], taken: str, *, apart: str | None = None
) -> tuple[pl.Series, list[str]]:
    """Like ``merge_spellings`` for very many labels: each as its commonest spelling, null if blank.

    Case tells apart those that match the pattern ``apart``; by default, codes among codes. A note
    reads "Took ...", and then ``taken``.
    """
    if len(spellings) <= _MANY:
        few = set(spellings.to_list()) - {None}
        if len({fold(own) for own in few if own == own.strip() and own not in BLANKS}) == len(few):
            return spellings, []
    text = spellings.str.strip_chars()
    text = text.set(text.is_in(list(BLANKS)).fill_null(False), None)
    if apart is None and are_codes(text.gather_every(len(text) // 200 + 1).drop_nulls().to_list()):
        apart = _CODE.pattern
    key = text
    if text.str.contains(r"[^ -~]|  ").any():
        key = key.str.normalize("NFKC").str.replace_all(r"\s+", " ").str.replace_all("ß", "ss")
    key = key.str.to_lowercase().str.strip_suffix(".")
    if key.equals(text) or key.n_unique() == text.n_unique():
        return text, []
    if apart:
        key = text.zip_with(text.str.contains(f"^(?:{apart})$").fill_null(False), key)
    frame = pl.DataFrame({"key": key, "label": text, "uses": uses})
    ranked = frame.drop_nulls().group_by("key", "label").agg(pl.sum("uses"))
    ranked = ranked.sort(["uses", "label"], descending=[True, False])
    groups = ranked.group_by("key", maintain_order=True).agg("label")
    mixed = groups["label"].filter(groups["label"].list.len() > 1)
    if not len(mixed):
        return text, []
    more = f", and likewise {len(mixed) - 1:,} more" * (len(mixed) > 1)
    best = key.replace_strict(groups["key"], groups["label"].list.first(), default=None)
    return best, [f"Took {listed(mixed[0])}{taken}{more}."]
