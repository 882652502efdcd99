"""Sums of powers by group: all that a mean, a variance or a ratio needs of the rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import comb
from typing import Self

import numpy as np

from likelier.core.arrays import Codes, Floats, Ints, floats
from likelier.summaries.group_kernels import add_powers, add_products
from likelier.summaries.groups import Rows


@dataclass(frozen=True)
class Powers:
    """``sums[i, ..., group]`` adds up the rows' distances from ``origin`` to the power ``i``, with
    an axis for each variable. About the means, which ``pooled`` gives, nothing large cancels."""

    #: By variable and group.
    origin: Floats
    sums: Floats

    @classmethod
    def of(cls, batches: Iterator[Rows], order: int = 3) -> Self:
        """Of the rows' one variable, to an order of 3 or 6; or of their two, to 3."""
        adder = None
        for rows in batches:
            adder = adder or Adder(len(rows.values), order)
            adder.add(rows.codes, rows.values, rows.weights, rows.size)
        assert adder is not None
        return cls(*adder.arrays)

    @classmethod
    def of_rows(cls, samples: Floats, order: int) -> Self:
        """Each row of a matrix is a group."""
        mean = samples[:, 0] + (samples - samples[:, :1]).mean(axis=1)
        gaps, term, sums = samples - mean[:, None], np.ones(samples.shape), []
        for _ in range(order + 1):
            sums.append(term.sum(axis=1))
            term *= gaps
        return cls(mean[None], np.array(sums))

    @classmethod
    def stacked(cls, parts: Sequence[Powers]) -> Self:
        return cls(
            *(
                np.concatenate(own, axis=-1)
                for own in zip(*((p.origin, p.sums) for p in parts), strict=True)
            )
        )

    @property
    def weight(self) -> Floats:
        return floats(self.sums[(0,) * len(self.origin)])

    @property
    def mean(self) -> Floats:
        """Of the first variable, once pooled; NaN with no rows."""
        return np.where(self.weight > 0, self.origin[0], np.nan)

    @property
    def totals(self) -> Floats:
        """By variable and group. Before pooling, they are exact for whole numbers."""
        firsts = [self.sums[tuple(unit)] for unit in np.eye(len(self.origin), dtype=np.int64)]
        return floats(self.origin * self.weight + firsts)

    def take(self, groups: Ints) -> Self:
        return type(self)(self.origin[:, groups], self.sums[..., groups])

    def about(self, origin: Floats) -> Self:
        """The same rows' sums about another origin, by the binomial theorem."""
        sums = self.sums.copy()
        with np.errstate(over="ignore", invalid="ignore"):
            for axis, shift in enumerate(self.origin - origin):
                view, shifts = sums.swapaxes(0, axis), [shift]
                for _ in view[2:]:
                    shifts.append(shifts[-1] * shift)
                for power in range(len(view) - 1, 0, -1):
                    for lower in range(power):
                        view[power] += comb(power, lower) * shifts[power - lower - 1] * view[lower]
        return type(self)(origin, sums)

    def merged(self, later: Powers, codes: Codes, size: int) -> Self:
        """About each group's first origin, so that the totals of whole numbers stay exact."""
        more = (0, size - self.origin.shape[-1])
        origin, sums = (
            np.pad(own, [*[(0, 0)] * (own.ndim - 1), more]) for own in (self.origin, self.sums)
        )
        known = type(self)(origin, sums).weight[codes] > 0
        origin[:, codes] = np.where(known, origin[:, codes], later.origin)
        sums[..., codes] += later.about(origin[:, codes]).sums
        return type(self)(origin, sums)

    def pooled(self, positions: Ints, size: int) -> Self:
        """Merge groups into new ones, about their means. Those at -1 are dropped."""
        kept = np.flatnonzero((positions >= 0) & (self.weight > 0))
        own, places, variables = self.take(kept), positions[kept], len(self.origin)
        anchor = np.zeros((variables, size))
        anchor[:, places] = own.origin
        weight = np.maximum(np.bincount(places, own.weight, size), 1e-300)
        for axis, unit in enumerate(np.eye(variables, dtype=np.int64)):
            gaps = own.sums[tuple(unit)] + own.weight * (own.origin[axis] - anchor[axis, places])
            anchor[axis] += np.bincount(places, gaps, size) / weight
        terms = own.about(anchor[:, places]).sums
        cells = int(np.prod(terms.shape[:-1]))
        sums = np.array(
            [np.bincount(places, term, size) for term in terms.reshape(cells, len(kept))]
        )
        return type(self)(anchor, sums.astype(np.float64).reshape(*terms.shape[:-1], size))


class Adder:
    """Adds up batches, about each group's first value."""

    def __init__(self, variables: int, order: int) -> None:
        self._shape = (order + 1,) * variables
        self._sums, self._size = np.zeros((0, variables + (order + 1) ** variables)), 0

    def add(self, codes: Codes, values: Sequence[Floats], weights: Floats, size: int) -> None:
        if size > len(self._sums):
            self._sums = np.pad(self._sums, ((0, size + size // 2 - len(self._sums)), (0, 0)))
        self._size = size
        if len(values) == 1:
            add_powers(codes, values[0], weights, self._sums)
        else:
            add_products(codes, values[0], values[1], weights, self._sums)

    @property
    def arrays(self) -> tuple[Floats, Floats]:
        columns, variables = self._sums[: self._size].T, len(self._shape)
        return columns[:variables], columns[variables:].reshape(*self._shape, self._size)
