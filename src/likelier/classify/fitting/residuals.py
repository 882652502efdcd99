"""The fit so far, as odds for each row, and the sums that say where it is still wrong."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from likelier.classify.evidence import softmax
from likelier.classify.fitting.cases import Cases
from likelier.classify.fitting.row_kernels import step_and_sum
from likelier.core import threads
from likelier.core.arrays import Floats, Ints

#: Two rows of codes and a width, which make a row's cell: first * width + second.
type Cells = tuple[int, int, int]

_SPAN_ROWS = 2**16
#: A row whose class is this certain, and rightly, has no pull on the fit.
_CERTAIN = 5e-4
# Odds stay far enough from the largest float for the product of two.
_SUREST = 1e60


class Residuals:
    """One class against the rest. A step is applied during the next pass, so a term costs one."""

    def __init__(self, cases: Cases, label: int, odds: Floats) -> None:
        self._count, even = len(odds), cases.codes.shape[1]
        self._codes = cases.codes
        self._rows = np.empty((3, even))
        self._rows[:, -1] = 0  # A row that only makes the number even has no weight.
        rows = self._rows[:, : self._count]
        np.minimum(odds, _SUREST, out=rows[0])
        rows[1] = cases.weights
        np.multiply(cases.weights, cases.classes == label, out=rows[2])
        self._cells = np.zeros(even, dtype=np.uint32)
        self._factors: Floats | None = None
        self._size = 1
        spans = 1 if even <= _SPAN_ROWS else min(2 * -(-even // (4 * _SPAN_ROWS)), 32)
        self._spans = list(pairwise(even // 2 * span // spans * 2 for span in range(spans + 1)))

    def sums(self, term: Cells, size: int) -> Floats:
        """The gradient of the log likelihood in each cell of a term, and then the curvature."""
        factors = np.ones(self._size) if self._factors is None else self._factors
        self._factors, self._size = None, size

        def over(span: tuple[int, int]) -> Floats:
            return step_and_sum(self._codes, self._rows, self._cells, span, factors, term, size)

        if len(self._spans) == 1:
            return over(self._spans[0])
        total: Floats = np.sum(threads.spread(over, self._spans, 2 * len(self._cells)), axis=0)
        return total

    def step(self, step: Floats) -> None:
        """Add to the log odds in each cell of the term whose sums were last taken."""
        self._factors = np.exp(step)

    def odds(self) -> Floats:
        odds: Floats = self._rows[0]
        if self._factors is not None:
            odds *= self._factors.take(self._cells)
            self._factors = None
        return odds[: self._count]

    def pulls(self) -> tuple[Floats, Floats]:
        """Each row's gradient and curvature."""
        miss = 1 / (1 + self.odds())
        _, weights, hits = self._rows[:, : self._count]
        expected = weights - weights * miss
        return hits - expected, expected * miss

    def telling(self, rows: Ints | None) -> tuple[Ints | None, Floats]:
        """Of some rows, those that are not already certain, and their residuals side by side."""
        self.odds()
        odds, weights, hits = (
            self._rows[:, : self._count] if rows is None else self._rows.take(rows, axis=1)
        )
        miss = 1 / (1 + odds)
        expected = weights - weights * miss
        gaps = hits - expected
        doubtful = np.abs(gaps) > _CERTAIN * weights
        residuals = np.empty((len(odds), 2))
        residuals[:, 0], residuals[:, 1] = gaps * doubtful, expected * miss * doubtful
        if np.count_nonzero(doubtful) > 0.8 * len(odds):  # Picking them out would not pay.
            return rows, residuals.ravel()
        picked = np.flatnonzero(doubtful)
        return picked if rows is None else rows[picked], residuals.take(picked, axis=0).ravel()


class Standing:
    """The fit so far, for all classes. Of two, the first is the reference and is never visited."""

    def __init__(self, cases: Cases, scores: Floats) -> None:
        self._cases = cases
        self.labels = range(cases.class_count == 2, cases.class_count)
        self._only: Residuals | None = None
        if len(self.labels) == 1:
            self._only = Residuals(cases, 1, np.exp(np.clip(scores[1] - scores[0], -70, 70)))
        else:
            self._shares = np.maximum(softmax(scores), 1e-30)

    def each_class(self) -> Iterator[tuple[int, Residuals]]:
        """Visit the classes in turn, each against the rest as they now stand.

        The rest is the sum of the classes before and of those after. Taking a class from the
        total instead would cancel to nothing where that class is all but certain.
        """
        if self._only:
            yield 1, self._only
            return
        shares = self._shares
        before, after = np.zeros(shares.shape[1]), np.zeros(shares.shape)
        for label in range(len(shares) - 2, -1, -1):
            np.add(after[label + 1], shares[label + 1], out=after[label])
        for label in self.labels:
            rest = before + after[label]
            residuals = Residuals(self._cases, label, shares[label] / rest)
            yield label, residuals
            np.clip(residuals.odds() * rest, 1e-100, 1e100, out=shares[label])
            before += shares[label]
