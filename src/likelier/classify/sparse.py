"""Naive Bayes on a sparse matrix of counts, which may be far too wide to have a term a column."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from likelier.classify.likelihoods import coins, dice
from likelier.classify.sparse_kernels import add_evidence, add_rows
from likelier.classify.terms import log_of
from likelier.core import threads
from likelier.core.arrays import Floats, Ints
from likelier.core.errors import LikelierError

_SPAN_ENTRIES = 2**18


@dataclass(frozen=True)
class SparseCounts:
    #: Classes by columns, and the rows of each class.
    sums: Floats
    totals: Floats
    alpha: float
    #: Whether only presence counts.
    bernoulli: bool

    def _spans(self, matrix: Any, most: int) -> tuple[Any, list[tuple[int, int]]]:
        """SciPy's matrix in compressed rows, and at most so many runs of them."""
        matrix = matrix.tocsr()
        offsets = matrix.indptr
        if (
            offsets[0]
            or (np.diff(offsets) < 0).any()
            or offsets[-1] > min(len(matrix.data), len(matrix.indices))
        ):
            raise LikelierError("The sparse matrix is malformed.")
        if self.bernoulli:
            matrix = (matrix > 0).astype(np.float64)
        elif matrix.dtype not in (np.float64, np.float32, np.int64):
            matrix = matrix.astype(np.float64)
        marks = np.linspace(0, matrix.nnz, min(matrix.nnz // _SPAN_ENTRIES + 1, most) + 1)[1:-1]
        return matrix, list(
            pairwise([0, *np.searchsorted(matrix.indptr, marks).tolist(), matrix.shape[0]])
        )

    def update(self, given: Any, classes: Ints, weights: Floats) -> Self:
        matrix, spans = self._spans(given, 2 if 4 * self.sums.size < given.nnz else 1)

        def summed(span: tuple[int, int]) -> Floats:
            rows, sums = slice(*span), np.zeros_like(self.sums)
            offsets = matrix.indptr[span[0] : span[1] + 1]
            _check(
                add_rows(offsets, matrix.indices, matrix.data, classes[rows], weights[rows], sums)
            )
            return sums

        sums, *others = threads.spread(summed, spans, matrix.nnz)
        for own in *others, self.sums:
            sums += own
        return replace(
            self, sums=sums, totals=self.totals + np.bincount(classes, weights, len(self.totals))
        )

    @cached_property
    def _evidence(self) -> tuple[Floats, Floats]:
        """Against the first class: by column and other class, and for a row that has nothing."""
        base = np.zeros(len(self.totals))
        if self.bernoulli:
            evidence, base = coins(self.sums, self.totals[:, None], self.alpha)
        else:
            evidence = log_of(dice(self.sums, self.alpha))
        return (evidence[1:] - evidence[0]).T.copy(), base

    def judged(self, given: Any, priors: Floats, finish: Callable[[Floats], Any]) -> Any:
        """What ``finish`` makes of the scores, which are classes by rows, with the rows put first."""
        (matrix, spans), (evidence, base) = self._spans(given, 1024), self._evidence
        with np.errstate(divide="ignore"):
            start = (np.log(priors) + base)[:, None]

        def score(span: tuple[int, int]) -> Any:
            others = np.zeros((span[1] - span[0], len(priors) - 1))
            offsets = matrix.indptr[span[0] : span[1] + 1]
            _check(add_evidence(offsets, matrix.indices, matrix.data, evidence, others))
            scores = np.repeat(start, len(others), axis=1)
            scores[1:] += others.T
            return finish(scores).T

        return np.concatenate(threads.spread(score, spans, matrix.nnz))


def _check(sound: bool) -> None:
    if not sound:
        raise LikelierError(
            "Negative values in data, NaN, infinity or a column out of range: "
            "a sparse matrix must hold counts."
        )
