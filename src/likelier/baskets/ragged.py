"""Rows of differing length, without a Python object for each."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from likelier.baskets import layout_kernels
from likelier.core.arrays import Codes, Flags, Ints, offsets_of, spans


class Ragged(NamedTuple):
    """Row ``r`` is ``items[offsets[r]:offsets[r + 1]]``."""

    offsets: Ints
    items: NDArray[Any]

    @classmethod
    def of_matrices(cls, parts: Sequence[NDArray[Any]]) -> Ragged:
        sizes = np.repeat([part.shape[1] for part in parts], [len(part) for part in parts])
        return cls(offsets_of(sizes), np.concatenate([part.ravel() for part in parts]))

    @property
    def rows(self) -> int:
        return len(self.offsets) - 1

    @property
    def sizes(self) -> Ints:
        return np.diff(self.offsets)

    def take(self, rows: Ints) -> Ragged:
        offsets, entries = spans(self.offsets, rows)
        return Ragged(offsets, self.items[entries])

    @property
    def owners(self) -> Ints:
        """The row of each entry."""
        return np.repeat(np.arange(self.rows), self.sizes)

    def greatest(self) -> NDArray[Any]:
        """Of each row, none of which may be empty."""
        return np.maximum.reduceat(self.items, self.offsets[:-1])

    def keeping(self, entries: Flags) -> Ragged:
        return Ragged(offsets_of(entries)[self.offsets], self.items[entries])

    def transposed(self, counts: Ints, order: Ints | None = None) -> Ragged:
        """For each item, of which there are ``counts``, its rows, by their places in ``order``."""
        offsets, out = offsets_of(counts), np.empty(len(self.items), dtype=np.uint32)
        order = np.arange(self.rows) if order is None else order
        layout_kernels.transpose(self.offsets, self.items, order, offsets[:-1].copy(), out)
        return Ragged(offsets, out)


def grouped(keys: Codes | Ints, count: int) -> Ragged:
    """For each key below ``count``, the positions that have it."""
    singles = Ragged(np.arange(len(keys) + 1), np.require(keys, np.uint32, ["C", "W"]))
    return singles.transposed(np.bincount(keys, minlength=count))


def stacked(parts: Sequence[Ragged]) -> Ragged:
    sizes = np.concatenate([part.sizes for part in parts])
    return Ragged(offsets_of(sizes), np.concatenate([part.items for part in parts]))
