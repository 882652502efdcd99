"""A text column in a scorecard: naive Bayes on its tokens, damped, times a slope for each class.

The slopes are fitted beside the other columns' tables, to scores that leave each row's own words out.
"""

from typing import NamedTuple

import numpy as np

from likelier.classify.evidence import log_total, softmax
from likelier.classify.fitting.cases import Cases, some_rows
from likelier.classify.fitting.residuals import Residuals
from likelier.classify.past import Worded
from likelier.classify.words import SILENT_TOKENS, WordTable
from likelier.core import limits, threads
from likelier.core.arrays import Floats, Ints, floats, spans
from likelier.summaries.document_kernels import sum_own_class, sum_tokens
from likelier.summaries.documents import Documents

#: Ghost counts a class, among which leaving out chooses.
_GHOSTS = 0.2, 2.0, 10.0
_CHOOSING_ROWS = 2**11
_SPAN_ROWS = 2**14


class _Start(NamedTuple):
    loss: float
    slope: float
    #: By class, beyond the log of its share.
    shifts: Floats


class TextEffect:
    def __init__(self, position: int, documents: Documents, cases: Cases, seed: int) -> None:
        self._position, self._cases = position, cases
        codes, keys, counts = documents.counted(cases.classes, cases.class_count, cases.weights)
        totals = counts.sum(axis=1)
        kept = np.flatnonzero(
            totals > _floor(totals, limits.WORD_CELLS // max(cases.class_count, 4))
        )
        kept = kept[np.argsort(keys[kept])]
        places = np.full(len(keys), -1)
        places[kept] = np.arange(len(kept))
        self._keys, self._counts, self._totals = keys[kept], counts[kept], totals[kept]
        self._places, self._offsets = places[codes], np.append(0, documents.ends)
        self._sizes = np.bincount(cases.classes, cases.weights, cases.class_count)
        rows = some_rows(len(cases.classes), _CHOOSING_ROWS, seed)
        rows = np.arange(len(cases.classes)) if rows is None else rows
        starts = {
            own: self._start(self._left_out(own, self._table(own), rows), rows) for own in _GHOSTS
        }
        ghosts = min(starts, key=lambda own: round(starts[own].loss, 9))
        self._evidence, (_, slope, self.shifts) = self._table(ghosts), starts[ghosts]
        every = np.array_split(np.arange(len(cases.classes)), len(cases.classes) // _SPAN_ROWS + 1)
        parts = threads.spread(
            lambda own: self._left_out(ghosts, self._evidence, own), every, len(codes)
        )
        self._scores, self._slopes = np.hstack(parts), np.full(cases.class_count, slope)

    def _table(self, ghosts: float) -> Floats:
        """Ghosts are shared out as the classes are, so a rare word says little about any."""
        table: Floats = np.log1p(self._counts * (self._sizes.mean() / ghosts / self._sizes))
        return table

    def _left_out(self, ghosts: float, table: Floats, rows: Ints) -> Floats:
        """Classes by rows. A row that stands for several cases leaves one of them out."""
        offsets, tokens = spans(self._offsets, rows)
        places, ends, classes = self._places[tokens], offsets[1:], self._cases.classes[rows]
        sums, (known, own, alone) = np.zeros((len(rows), table.shape[1])), np.zeros((3, len(rows)))
        shares, sizes = np.minimum(self._cases.weights[rows], 1), self._sizes[classes]
        scales = self._sizes.mean() / ghosts / np.maximum(sizes - shares, sizes / 2)
        sum_tokens(places, ends, table, sums, known)
        sum_own_class(places, ends, classes, shares, self._counts, self._totals, scales, own, alone)
        sums[np.arange(len(rows)), classes] = own
        return _centred(sums).T / np.sqrt(known - alone + SILENT_TOKENS)

    def _start(self, scores: Floats, rows: Ints) -> _Start:
        """One slope for all classes, by Newton's method; their shifts follow by iterative scaling."""
        weights, shares = self._cases.weights[rows], self._sizes / self._sizes.sum()
        hits = (self._cases.classes[rows] == np.arange(len(shares))[:, None]) * weights
        observed, middle = hits.sum(axis=1) + shares, scores @ weights / weights.sum()
        scores, prior, slope = scores - middle[:, None], np.log(shares), 0.0
        for _ in range(12):
            chances = softmax(prior[:, None] + slope * scores)
            prior += np.log(observed / (chances @ weights + shares))
            chances = softmax(prior[:, None] + slope * scores)
            means = (chances * scores).sum(axis=0)
            pull = (hits * scores).sum() - means @ weights - slope
            step = pull / (((chances * scores**2).sum(axis=0) - means**2) @ weights + 1)
            slope = max(slope + float(step), 0.0)
        fitted = prior[:, None] + slope * scores
        loss = (log_total(fitted) @ weights - (hits * fitted).sum()) / weights.sum()
        return _Start(float(loss), slope, prior - np.log(shares) - slope * middle)

    @property
    def scores(self) -> Floats:
        scores: Floats = self.evidence_of(slice(None)) + self.shifts[:, None]
        return scores

    def evidence_of(self, rows: Ints | slice) -> Floats:
        return floats(self._slopes[:, None] * self._scores[:, rows])

    def commonest(self) -> Worded:
        return Worded.of(self._position, self._keys, self._counts.T)

    def improve(self, label: int, residuals: Residuals) -> float:
        """One step of a class's slope and shift, as ``Effect.improve``."""
        line, (gaps, curvatures) = self._scores[label], residuals.pulls()
        weight = curvatures.sum() + 1
        line = line - (middle := curvatures @ line / weight)
        pull, slope = gaps @ line, self._slopes[label]
        step = np.clip((pull - slope) / (curvatures @ line**2 + 1), -slope / 2, slope / 2)
        shift = np.clip(gaps.sum() / weight, -1, 1)
        self._slopes[label] += step
        self.shifts[label] += shift - step * middle
        odds = residuals.odds()
        odds *= np.exp(np.clip(shift + step * line, -50, 50))
        return float(abs(step * pull) + shift * gaps.sum())

    def table(self) -> WordTable:
        evidence = (_centred(self._evidence) * self._slopes).round(6)
        telling = evidence.any(axis=1) | self._slopes.any()
        return WordTable(
            [self._position], self._keys[telling], evidence[telling], 0 * self._slopes, True
        )


def _centred(table: Floats) -> Floats:
    """Of two classes the first is the reference; of more, their mean."""
    return table - (table[:, :1] if table.shape[1] == 2 else table.mean(axis=1, keepdims=True))


def _floor(totals: Floats, most: int) -> float:
    """At most so many weigh more than this."""
    return float(np.partition(totals, -most - 1)[-most - 1]) if len(totals) > most else 0.0
