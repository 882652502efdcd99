"""The fit so far, as odds for each row, and the sums that say where it is still wrong."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np

from likelier.classify.fitting.cases import Cases
from likelier.classify.fitting.row_kernels import step_and_sum
from likelier.core import threads
from likelier.core.arrays import Floats, Ints

#: Two rows of codes and a width, which make a row's cell: first * width + second.
Cells: TypeAlias = tuple[int, int, int]

_BLOCK_ROWS = 2**16


class Residuals:
    """One class against the rest. A step is applied during the next pass, so a term costs one."""

    def __init__(self, cases: Cases, label: int, odds: Floats) -> None:
        self._cases, self._odds = cases, odds
        self._hits = cases.weights * (cases.classes == label)
        blocks = 1 if len(odds) <= _BLOCK_ROWS else min(2 * -(-len(odds) // (4 * _BLOCK_ROWS)), 32)
        bounds = [len(odds) * block // blocks for block in range(blocks + 1)]
        self._blocks = list(zip(bounds, bounds[1:], strict=False))
        self._pending: tuple[Cells, Floats] | None = None

    def sums(self, term: Cells, size: int) -> Floats:
        """The gradient and curvature of the log likelihood in each cell of a term."""
        stepped, step = self._pending or (term, np.zeros(size))
        self._pending = None
        cases = self._cases

        def block(bounds: tuple[int, int]) -> Floats:
            return step_and_sum(
                cases.codes,
                self._hits,
                cases.weights,
                self._odds,
                *bounds,
                stepped,
                step,
                term,
                size,
            )

        if len(self._blocks) == 1:
            return block(self._blocks[0])
        total: Floats = np.sum(threads.spread(block, self._blocks, 2 * len(self._odds)), axis=0)
        return total

    def step(self, term: Cells, step: Floats) -> None:
        """Add to the log odds in each cell of the term whose sums were last taken."""
        self._pending = term, step

    def settled(self) -> Floats:
        if self._pending:
            self.sums(self._pending[0], len(self._pending[1]))
        return self._odds

    def by_row(self, rows: Ints | None) -> Floats:
        """Each row's gradient and curvature, side by side."""
        some = slice(None) if rows is None else rows
        miss = 1 / (1 + self.settled()[some])
        expected = self._cases.weights[some] * (1 - miss)
        return np.column_stack([self._hits[some] - expected, expected * miss]).ravel()


def each_class(
    cases: Cases, shares: Floats, labels: Sequence[int]
) -> Iterator[tuple[int, Residuals]]:
    """Visit classes in turn, each against the rest as they now stand, and update their ``shares``.

    The rest is the sum of the classes before and of those after. Taking a class from the total
    instead would cancel to nothing where that class is all but certain.
    """
    after = np.zeros_like(shares)
    for label in range(len(shares) - 2, labels[0] - 1, -1):
        np.add(after[label + 1], shares[label + 1], out=after[label])
    before = shares[: labels[0]].sum(axis=0)
    for label in labels:
        rest = before + after[label]
        residuals = Residuals(cases, label, shares[label] / rest)
        yield label, residuals
        np.clip(residuals.settled() * rest, 1e-100, 1e100, out=shares[label])
        before += shares[label]
