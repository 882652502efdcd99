"""Counts of rows by class and by the labels of one or more columns."""

from collections.abc import Sequence
from typing import Self

import msgspec
import numpy as np

from likelier.core.arrays import Codes, Floats, Ints
from likelier.core.envelope import require
from likelier.summaries.kernels import count_cells
from likelier.summaries.moments import ROUNDING


def counts_by_class(classes: Codes, count: int, codes: Codes, size: int, weights: Floats) -> Floats:
    counts = np.zeros((count, size))
    count_cells(classes, codes, weights, counts)
    return counts


def regrouped(counts: Floats, axis: int, positions: Ints, size: int) -> Floats:
    """Add up the slices along an axis into new positions; those at -1 are dropped."""
    slices = np.moveaxis(counts, axis, 0)
    out = np.zeros((size + 1, *slices.shape[1:]))
    np.add.at(out, positions, slices)
    return np.moveaxis(out[:size], 0, axis)


class CrossTab(msgspec.Struct, frozen=True, tag="crosstab"):
    """``counts`` has the classes as its first axis, then one for each list of labels in ``axes``."""

    axes: list[list[str]]
    counts: Floats

    def __post_init__(self) -> None:
        require(
            self.axes and self.counts.shape[1:] == tuple(map(len, self.axes)),
            "counts do not match labels",
        )

    @staticmethod
    def united_axes(parts: "Sequence[CrossTab]") -> list[list[str]]:
        axes = zip(*(part.axes for part in parts), strict=True)
        return [list(dict.fromkeys(label for labels in axis for label in labels)) for axis in axes]

    @classmethod
    def pooled(cls, parts: "list[CrossTab]", signs: Floats, classes: Ints, count: int) -> Self:
        """Merge the parts' classes, laid end to end, into ``classes``; a sign of -1 takes one out."""
        axes = cls.united_axes(parts)
        indexes = [{label: position for position, label in enumerate(axis)} for axis in axes]
        total, gross = np.zeros((2, count, *map(len, axes)))
        start = 0
        for part in parts:
            own = slice(start, start := start + part.classes)
            places = [
                [index[label] for label in axis]
                for index, axis in zip(indexes, part.axes, strict=True)
            ]
            cells = np.ix_(classes[own], *places)
            np.add.at(total, cells, (part.counts.T * signs[own]).T)
            np.add.at(gross, cells, part.counts)
        return cls(axes, np.where(np.abs(total) > ROUNDING * gross, total, 0.0))

    @property
    def smallest(self) -> float:
        return float(self.counts.min(initial=0))

    @property
    def classes(self) -> int:
        return len(self.counts)
