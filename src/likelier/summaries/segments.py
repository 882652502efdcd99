"""The rows themselves, group after group, for what has no small summary."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from likelier.core import threads
from likelier.core.arrays import Floats, Ints, floats, kernel_input, offsets_of
from likelier.summaries.group_kernels import scatter
from likelier.summaries.groups import UNWEIGHTED, GroupedReader, Groups, Rows, code_weights


def held(batches: Iterator[Rows]) -> list[Rows]:
    """Rows to keep, without the columns that are of no more use."""
    return [rows._replace(batch=rows.batch.bare()) for rows in batches]


@dataclass(frozen=True)
class Segments:
    """Group ``g`` has the rows from ``offsets[g]`` to ``offsets[g + 1]``."""

    offsets: Ints
    values: list[Floats]
    #: Empty if all are 1.
    weights: Floats

    @classmethod
    def read(cls, reader: GroupedReader) -> tuple[Self, Groups]:
        batches = reader.stream(held)
        return cls.of(batches, groups := reader.groups(cls.uses(batches))), groups

    @staticmethod
    def uses(batches: Sequence[Rows]) -> Floats:
        """The weight of each code."""
        return floats(code_weights(rows._replace(values=[]) for rows in batches)[0])

    @classmethod
    def of(cls, batches: Sequence[Rows], groups: Groups) -> Self:
        places = np.where(groups.positions < 0, groups.size, groups.positions).astype(np.uint32)
        codes = np.concatenate([places[rows.codes] for rows in batches])
        offsets = offsets_of(np.bincount(codes, minlength=groups.size + 1))

        def arranged(parts: list[Floats]) -> Floats:
            if not len(values := np.concatenate(parts)):
                return UNWEIGHTED
            scatter(codes, values, offsets[:-1].copy(), out := np.empty(len(values)))
            return kernel_input(out[: offsets[-2]])

        columns = zip(*(rows.values for rows in batches), strict=True)
        weights = arranged([rows.weights for rows in batches])
        return cls(offsets[:-1], [arranged(list(parts)) for parts in columns], weights)

    @property
    def owners(self) -> Ints:
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    @property
    def full_weights(self) -> Floats:
        return self.weights if len(self.weights) else np.ones(self.offsets[-1])

    def take(self, rows: Ints) -> Self:
        """Rows that stay in the order of their groups."""
        offsets = offsets_of(np.bincount(self.owners[rows], minlength=len(self.offsets) - 1))
        weights = kernel_input(self.weights[rows]) if len(self.weights) else UNWEIGHTED
        return type(self)(offsets, [kernel_input(own[rows]) for own in self.values], weights)

    def distinct(self) -> Self:
        """Of sorted rows, each value of a group once, with its weight. Other columns are added up."""
        x, fresh = self.values[0], np.zeros(self.offsets[-1] + 1, dtype=np.bool_)
        fresh[1:-1] = x[1:] != x[:-1]
        fresh[self.offsets] = True
        starts = np.flatnonzero(fresh[:-1])
        weights, *others = (
            np.add.reduceat(own, starts) for own in (self.full_weights, *self.values[1:])
        )
        return type(self)(np.searchsorted(starts, self.offsets), [x[starts], *others], weights)

    def sorted(self) -> Self:
        """By the first column, within each group."""
        if len(self.values) > 1 or len(self.weights):
            return self.take(np.lexsort((self.values[0], self.owners)))
        if len(self.values[0]) < 30 * len(self.offsets):  # A call for each group would cost more.
            order, values = np.argsort(self.values[0]), np.empty(len(self.values[0]))
            scatter(
                self.owners.astype(np.uint32)[order],
                self.values[0][order],
                self.offsets[:-1].copy(),
                values,
            )
            return type(self)(self.offsets, [kernel_input(values)], self.weights)
        values, spans = self.values[0].copy(), list(pairwise(self.offsets.tolist()))

        def sort(some: list[tuple[int, int]]) -> None:
            for first, last in some:
                values[first:last].sort()

        large = len(values) > 5000 * len(spans)  # Else the threads would only pass the GIL about.
        threads.spread(sort, [spans[0::2], spans[1::2]], len(values) * large)
        return type(self)(self.offsets, [kernel_input(values)], self.weights)
