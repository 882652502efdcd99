"""What the cross tables of all pairs show: their information, and a valid p-value for each."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from likelier.core import threads
from likelier.core.arrays import Flags, Floats, Ints, floats, kernel_input, offsets_of
from likelier.dependence.pair_kernels import PACK, cross_packs
from likelier.dependence.tables import Counts, Fisher, is_sparse
from likelier.dependence.variables import Levels
from likelier.summaries.groups import UNWEIGHTED

#: The rows of what ``pair_figures`` gives.
FIGURES = ("n", "mutual_information", "strength", "p_value")


def pair_figures(
    levels: Sequence[Levels], binned: Flags, weights: Floats | None, *, first_only: bool
) -> Floats:
    """For each column against each later one, over the rows that have both.

    Every column has a slot for its blank, and then one for each level.
    """
    starts, rows = offsets_of(np.array([own.size + 1 for own in levels])), len(levels[0].codes)
    members: list[list[int]] = []
    packs, slots, used = (
        np.empty((len(levels), rows), np.uint8),
        np.full((len(levels), PACK, 6), -1),
        PACK,
    )
    for column, own in enumerate(levels):
        skipped = int(own.codes.min())
        size = own.size + 1 - skipped
        if used == PACK or used * size > PACK or len(members[-1]) == slots.shape[2]:
            packs[len(members)], used = 0, 1
            members.append([])
        pack = len(members) - 1
        packs[pack] += (own.codes.astype(np.uint8) - np.uint8(skipped)) * np.uint8(used)
        slots[pack, :, len(members[-1])] = starts[column] + skipped + np.arange(PACK) // used % size
        members[-1].append(column)
        used *= size
    each = UNWEIGHTED if weights is None else kernel_input(weights)

    def figures(pack: int) -> list[Floats]:
        out, tally = np.zeros((PACK, starts[-1])), np.zeros(2 * PACK * PACK, dtype=np.uint32)
        cross_packs(packs[: len(members)], pack, each, slots, tally, np.zeros(PACK * PACK), out)
        out[:, starts[:-1]] = 0
        found = []
        for position, column in enumerate(members[pack]):
            own = (
                np.arange(starts[column] + 1, starts[column + 1])[:, None]
                == slots[pack, :, position]
            )
            later = starts[column + 1 :]
            if len(later) > 1 and not (first_only and column):
                with np.errstate(divide="ignore", invalid="ignore"):
                    strip = _Strip(own @ out[:, later[0] :], later - later[0])
                    found.append(strip.figures(binned[column], binned[column + 1 :]))
        return found

    parts = threads.spread(
        figures, range(1 if first_only else len(members)), rows * len(members) ** 2
    )
    return np.hstack([own for part in parts for own in part])


class _Strip:
    """One column's tables with several others, side by side."""

    def __init__(self, cells: Floats, starts: Ints) -> None:
        self._cells, self._starts = cells, starts
        self._owners = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        self._rows, self._columns = self._sums(cells), cells.sum(axis=0)
        self._n = self._rows.sum(axis=0)

    def _sums(self, values: NDArray[Any]) -> Floats:
        return np.add.reduceat(values, self._starts[:-1], axis=-1, dtype=np.float64)

    def figures(self, own_binned: bool, binned: Flags) -> Floats:
        cells, rows, columns, n, sums = self._cells, self._rows, self._columns, self._n, self._sums
        expected = rows[:, self._owners] * (columns / np.maximum(n, 1)[self._owners])
        possible, filled = expected > 0, np.where(expected > 0, expected, 1)
        pearson = sums(((cells - expected) ** 2 / filled).sum(axis=0))
        information = np.maximum(sums(special.xlogy(cells, cells / filled).sum(axis=0)) / n, 0)
        heights, widths = floats((rows > 0).sum(axis=0) - 1), sums(np.sign(columns)) - 1
        df = np.where((heights > 0) & (widths > 0), heights * widths, np.nan)
        entropy = np.minimum(
            special.entr(rows / n).sum(axis=0), sums(special.entr(columns / n[self._owners]))
        )
        # Linfoot's coefficient is a normal pair's correlation. Joe's scaling lets any pair reach 1.
        chance = np.minimum(df / (2 * n), 0.9 * entropy)
        strength = np.sqrt(
            np.expm1(-2 * np.maximum(information - chance, 0)) / np.expm1(-2 * (entropy - chance))
        )
        small, tiny = (sums((possible & (expected < bound)).sum(axis=0)) for bound in (5, 1))
        sparse = ((tiny > 0) | (small > 0.2 * (heights + 1) * (widths + 1))) & (df > 0)
        p_value = special.chdtrc(df, pearson)
        for pair in np.flatnonzero(sparse):
            p_value[pair] = _pooled_p_value(cells[:, self._starts[pair] : self._starts[pair + 1]])
        if own_binned or binned.any():
            trend, part = self._trend(own_binned, binned, heights, widths)
            first, rest = (
                special.chdtrc(part, trend),
                special.chdtrc(df - part, np.maximum(pearson - trend, 0)),
            )
            least = np.minimum(first, np.where(sparse, p_value, rest))
            p_value = np.where((own_binned | binned) & (df > part), least * (2 - least), p_value)
        return np.array([n, information, np.minimum(strength, 1) + 0.0, p_value])

    def _trend(
        self, own_binned: bool, binned: Flags, heights: Floats, widths: Floats
    ) -> tuple[Floats, Floats]:
        """The part of Pearson's statistic that lies along the order of the bins, and its df."""
        rows, columns, n, owners, sums = (
            self._rows,
            self._columns,
            self._n,
            self._owners,
            self._sums,
        )
        down = rows.cumsum(axis=0) - rows / 2 - n / 2
        across = columns.cumsum() - columns / 2 - (n.cumsum() - n / 2)[owners]
        down /= np.sqrt((rows * down**2).sum(axis=0) / n)
        across /= np.sqrt(sums(columns * across**2) / n)[owners]
        by_column = (self._cells * down[:, owners]).sum(axis=0)
        if not own_binned:
            return (sums(self._cells * across) ** 2 / np.maximum(rows, 1)).sum(axis=0) * (
                n - 1
            ) / n, heights
        both, one = sums(by_column * across) ** 2 / n, sums(by_column**2 / np.maximum(columns, 1))
        return np.where(binned, both, one) * (n - 1) / n, np.where(binned, 1, widths)


def _pooled_p_value(cells: Floats) -> float:
    """Merge the rarest levels until Pearson's test holds, or else Fisher's applies."""
    cells = cells[cells.any(axis=1)][:, cells.any(axis=0)]
    while True:
        rows, columns = cells.sum(axis=1), cells.sum(axis=0)
        if not is_sparse(np.outer(rows, columns / rows.sum())):
            counts = Counts(cells[None])
            return float(special.chdtrc(counts.df, counts.pearson(counts.cells)))
        if cells.shape == (2, 2):
            return Fisher(cells).p_value()
        if len(rows) == 2 or (len(columns) > 2 and columns.min() < rows.min()):
            cells, rows = cells.T, columns
        cells = cells[np.argsort(rows, kind="stable")]
        cells[1] += cells[0]
        cells = cells[1:]
