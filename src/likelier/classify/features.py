"""Features: how a column becomes codes or numbers, and how a code reads in the user's words."""

from collections.abc import Sequence
from functools import cached_property
from itertools import repeat
from typing import NamedTuple

import msgspec
import numpy as np
import polars as pl

from likelier.core import threads
from likelier.core.arrays import Codes, Floats
from likelier.core.envelope import require
from likelier.summaries.bins import range_text
from likelier.summaries.documents import Documents
from likelier.summaries.kernels import find_bins, recode
from likelier.tables.batch import Batch
from likelier.tables.columns import Coded, coded, numbers
from likelier.tables.labels import LabelIndex, are_codes, is_blank
from likelier.tables.types import ColumnType
from likelier.text.scanner import PAIRS, SHAPES

#: Every coded feature starts with these two codes; its own levels or bins count from FIRST.
BLANK, UNSEEN, FIRST = 0, 1, 2
#: The words for a group of several categories.
RARER = "a rarer category"


class Measure(msgspec.Struct, frozen=True, tag_field="form", tag="measure"):
    """A number, used as it is."""

    name: str
    type: ColumnType


class Categories(msgspec.Struct, frozen=True, dict=True, tag_field="form", tag="categories"):
    name: str
    type: ColumnType
    levels: list[str]

    @property
    def size(self) -> int:
        return FIRST + len(self.levels)

    @cached_property
    def reading(self) -> ColumnType:
        """How to read the column in a new file."""
        return ColumnType("text", keeps_na=self.type.keeps_na or "NA" in self._index.exact)

    @cached_property
    def holds_codes(self) -> bool:
        return are_codes(self.levels)

    @cached_property
    def _index(self) -> LabelIndex:
        return LabelIndex(self.levels, exact_case=self.holds_codes)

    def position(self, spelling: str) -> int | None:
        return self._index.find(spelling)

    def encode(self, column: Coded, out: Codes) -> int:
        """Write the codes, and return how many cells hold a category that is not a level."""
        labels = column.labels
        found = np.fromiter(map(self._index.exact.get, labels, repeat(-1)), np.int64, len(labels))  # type: ignore[arg-type]
        new_codes, any_unseen = (found + FIRST).astype(np.uint32), False
        for at in np.flatnonzero(found < 0).tolist():
            new_codes[at] = BLANK
            if is_blank(label := labels[at]):
                continue
            if (position := self._index.find(label)) is not None:
                new_codes[at] = FIRST + position
            elif label != "NA":  # Here it is no country's code.
                new_codes[at], any_unseen = UNSEEN, True
        recode(column.codes, new_codes, out)
        return int(np.count_nonzero(out == UNSEEN)) if any_unseen else 0

    def describe(self, first: int, last: int) -> str:
        if first != last:
            return RARER
        return '"blank"' if self.levels[first] == "blank" else self.levels[first]


class Words(msgspec.Struct, frozen=True, tag_field="form", tag="words"):
    """Free text, as tokens."""

    name: str
    type: ColumnType
    #: Whether a token counts once in a text; and whether there are pairs of words, and their shapes.
    distinct: bool
    phrases: bool = False

    @property
    def mode(self) -> int:
        return (PAIRS | SHAPES) * self.phrases

    def documents(self, column: pl.Series) -> Documents:
        return Documents.of(column, self.mode, distinct=self.distinct)


class Bins(msgspec.Struct, frozen=True, tag_field="form", tag="bins"):
    """Numbers, dates or truth values cut at edges. An edge is the lowest value of its bin."""

    name: str
    type: ColumnType
    edges: Floats

    def __post_init__(self) -> None:
        require(self.edges.ndim == 1, "edges must be a list")

    @property
    def size(self) -> int:
        return FIRST + len(self.edges) + 1

    @property
    def is_two_valued(self) -> bool:
        """Whether it is a truth value or a Bernoulli feature, rather than a number cut into bins."""
        return self.type.kind == "boolean" or self.edges.tolist() == [ABOVE_ZERO]

    def encode(self, column: Floats, out: Codes) -> int:
        find_bins(column, self.edges, FIRST, out)
        return 0

    def describe(self, first: int, last: int) -> str:
        """The range of a run of bins."""
        if self.is_two_valued and first == last and len(self.edges):
            words = ("false", "true") if self.type.kind == "boolean" else ("0 or less", "above 0")
            return words[first > 0]
        return range_text(self.edges, self.type.kind, first, last)


#: The one edge of a Bernoulli feature: anything above 0 is present.
ABOVE_ZERO = 1e-300

type CodedFeature = Categories | Bins
type Feature = Categories | Bins | Measure | Words


def described(feature: CodedFeature, first: int, last: int) -> str:
    """What the codes from ``first`` to ``last`` stand for."""
    if first < FIRST:
        return "blank" if first == BLANK else "not seen in training"
    return feature.describe(first - FIRST, last - FIRST)


def extract(batch: Batch, names: Sequence[str], labelled: Sequence[bool]) -> list[Floats | Coded]:
    """The named columns, coded where they are ``labelled`` and else as numbers."""
    pairs = list(zip(names, labelled, strict=True))
    labels = iter(coded(batch, [name for name, is_labelled in pairs if is_labelled]))
    figures = iter(numbers(batch, [name for name, is_labelled in pairs if not is_labelled]))
    return [next(labels) if is_labelled else next(figures) for is_labelled in labelled]


def columns_of(
    features: Sequence[Feature], batch: Batch, names: Sequence[str]
) -> list[Floats | Coded | Documents]:
    """``names`` are the batch's own for the features' columns."""
    pairs = list(zip(features, names, strict=True))
    plain = [
        (name, isinstance(own, Categories)) for own, name in pairs if not isinstance(own, Words)
    ]
    others = iter(extract(batch, [name for name, _ in plain], [coded for _, coded in plain]))
    return [
        own.documents(batch.frame[name]) if isinstance(own, Words) else next(others)
        for own, name in pairs
    ]


class Encoded(NamedTuple):
    """Rows as a model's terms take them."""

    #: Features by rows. The row of a measure or a text is never written or read.
    codes: Codes
    columns: list[Floats | Coded | Documents]
    #: By feature, the cells that hold a category that training never saw.
    unseen: list[int]


def encode(features: Sequence[Feature], batch: Batch, names: Sequence[str]) -> Encoded:
    columns = columns_of(features, batch, names)
    codes = np.empty((len(features), batch.frame.height), dtype=np.uint32)

    def fill(position: int) -> int:
        feature = features[position]
        if isinstance(feature, Measure | Words):
            return 0
        return feature.encode(columns[position], codes[position])  # type: ignore[arg-type]

    # A thread gains only if each call outlasts the handing over of the GIL.
    unseen = threads.spread(fill, range(len(features)), batch.frame.height * 12)
    return Encoded(codes, columns, unseen)
