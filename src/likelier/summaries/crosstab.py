"""Counts of rows by class and by the labels of one or more columns."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain
from typing import Self

import msgspec
import numpy as np

from likelier.core.arrays import Codes, Floats, Ints
from likelier.core.envelope import require
from likelier.summaries.kernels import class_sums, count_cells
from likelier.summaries.moments import ROUNDING


def counts_by_class(classes: Codes, count: int, codes: Codes, size: int, weights: Floats) -> Floats:
    counts = np.zeros((4 if 16 * count * size < len(codes) else 1, count, size))
    count_cells(classes, codes, weights, counts)
    return np.add.reduce(counts) if len(counts) > 1 else counts[0]  # type: ignore[no-any-return]


def totals_by_class(classes: Codes, count: int, weights: Floats) -> Floats:
    return counts_by_class(np.zeros_like(classes), 1, classes, count, weights).ravel()


def sums_by_class(values: Floats, classes: Codes, count: int, weights: Floats) -> Floats:
    """Totals of a column of counts, blanks aside; NaN if one is negative."""
    lanes = np.zeros(4 * count)
    if class_sums(values, classes, weights, lanes):
        lanes[:] = np.nan
    return np.add.reduce(lanes.reshape(count, 4), axis=1)  # type: ignore[no-any-return]


def regrouped(counts: Floats, axis: int, positions: Ints, size: int) -> Floats:
    """Add up the slices along an axis into new positions; those at -1 are dropped."""
    slices = counts.swapaxes(axis, 0)
    out = np.zeros((size + 1, *slices.shape[1:]))
    if len(positions) > 1000 and np.bincount(positions[positions >= 0]).max(initial=0) <= 1:
        out[positions] = slices
    else:
        np.add.at(out, positions, slices)
    return np.ascontiguousarray(out[:size].swapaxes(0, axis))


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
    def united_axes(parts: Sequence[CrossTab]) -> list[list[str]]:
        axes = zip(*(part.axes for part in parts), strict=True)
        return [
            own[0] if own.count(own[0]) == len(own) else list(dict.fromkeys(chain(*own)))
            for own in axes
        ]

    @classmethod
    def pooled(cls, parts: list[CrossTab], signs: Floats, classes: Ints, count: int) -> Self:
        """Merge the parts' classes, laid end to end, into ``classes``; a sign of -1 takes one out."""
        axes = cls.united_axes(parts)
        indexes = [
            cache(lambda own=own: dict(zip(own, range(len(own)), strict=True))) for own in axes
        ]
        counts = np.concatenate([part._widened(axes, indexes) for part in parts])
        total = regrouped((counts.T * signs).T, 0, classes, count)
        gross = regrouped(counts, 0, classes, count)
        return cls(axes, np.where(np.abs(total) > ROUNDING * gross, total, 0.0))

    def _widened(
        self, axes: list[list[str]], indexes: Sequence[Callable[[], dict[str, int]]]
    ) -> Floats:
        counts = self.counts
        for axis, (own, wider) in enumerate(zip(self.axes, axes, strict=True), 1):
            if own != wider:
                positions = np.fromiter(
                    map(indexes[axis - 1]().__getitem__, own), np.int64, len(own)
                )
                counts = regrouped(counts, axis, positions, len(wider))
        return counts

    @property
    def smallest(self) -> float:
        return float(self.counts.min(initial=0))

    @property
    def classes(self) -> int:
        return len(self.counts)
