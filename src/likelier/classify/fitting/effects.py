"""The table of one feature: started from naive Bayes, then corrected by backfitting."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from likelier.classify.evidence import Tables, softmax
from likelier.classify.features import FIRST, Bins
from likelier.classify.fitting.cases import Cases, Column, some_rows
from likelier.classify.fitting.monotone import monotone
from likelier.classify.fitting.residuals import Residuals
from likelier.classify.fitting.table_kernels import correct, naive_evidence
from likelier.classify.terms import Table
from likelier.core.arrays import Floats
from likelier.summaries.crosstab import counts_by_class, totals_by_class

#: The most that one step may change a log odds: a Newton step from far away overshoots.
STEP_LIMIT = 2.0
#: With more categories than this, naive Bayes would mostly memorise, so they start from nothing.
MANY_LEVELS = 100
# Backfitting adds what is missing more readily than it takes back what was overstated.
_CAUTION = 0.75
_WEIGHING_ROWS = 2**15
_STEPS = 255
#: A strength that an idle column reaches by a chance of _BY_CHANCE, as measured on pure noise.
_TELLING, _BY_CHANCE = 0.5, 0.2
#: Each column beyond chance that reaches it stands for so many that tell something, if faintly.
_UNSEEN_TELLING = 12.0


class Effect:
    """``directions`` gives each class's, if the feature is constrained: 1 to rise, -1 to fall."""

    def __init__(
        self, position: int, column: Column, total: float, directions: Sequence[int] | None
    ) -> None:
        self.position, self.directions = position, directions
        self.counts = column.counts
        self.sizes: Floats = column.counts.sum(axis=0)
        #: Each code's share of the rows.
        self.shares: Floats = self.sizes / total
        self.ordered = isinstance(column.feature, Bins)
        self._positions = self.sizes * np.nan
        if self.ordered:
            # Mostly by rank, but a frequent value, like 0, stands further from its neighbours.
            sizes = self.sizes[FIRST:]
            by_weight = (sizes.cumsum() - sizes / 2) / max(sizes.sum(), 1e-300)
            self._positions[FIRST:] = (
                0.7 / len(sizes) * np.arange(0.5, len(sizes)) + 0.3 * by_weight
            )
        self.start, self._correction = np.zeros(self.counts.shape), np.zeros(self.counts.shape)
        #: The leave-one-out log likelihood that the feature wins on its own.
        self.strength = 0.0
        #: The log odds against its telling anything, unless it has shown that it does.
        self.scepticism = 0.0

    @property
    def evidence(self) -> Floats:
        return self.start + self._correction

    def centred(self) -> tuple[Floats, Floats]:
        """The average evidence over the rows, and the evidence less that."""
        evidence = self.evidence
        average = evidence.dot(self.shares)
        evidence -= average[:, None]
        return average, evidence

    def begin(self, shares: Floats, baseline: float) -> Floats:
        """Start from naive Bayes; return what leaving a row out adds to its own class's evidence."""
        out = np.empty((2, *self.counts.shape))
        self.strength = (
            naive_evidence(self.counts, shares, self._positions, self.ordered, out) - baseline
        )
        if not self.ordered and len(self.sizes) > MANY_LEVELS:
            return np.zeros(self.counts.shape)
        np.log(out, out=out)
        evidence, left_out = out[0], out[1]
        self.start = evidence - evidence[0] if len(evidence) == 2 else evidence
        if self.directions:
            if (
                len(evidence) > 2
            ):  # Against the one class that goes the other way, the rest are monotone.
                self.start = (
                    evidence - evidence[self.directions.index(-np.sign(sum(self.directions)))]
                )
            own = zip(self.start, self.directions, strict=True)
            self.start = np.array([monotone(row, self.sizes, direction) for row, direction in own])
        return cast(Floats, left_out)

    def improve(self, label: int, residuals: Residuals) -> float:
        """Take one step, and return about twice the log likelihood that it wins."""
        correction, size = self._correction[label], len(self.sizes)
        sums = residuals.sums((self.position, self.position, 0), size)
        step = correct(sums, correction, self._positions, self.ordered, self.scepticism, STEP_LIMIT)
        if self.directions:
            now = self.start[label] + correction
            step = monotone(now + step, sums[size:], self.directions[label]) - now
        correction += step
        residuals.step(step)
        return float(step.dot(sums[:size]))


def naive_start(cases: Cases, effects: Sequence[Effect], seed: int) -> tuple[Floats, Floats]:
    """Give each effect its naive Bayes evidence, weighed down for what the features share.

    Returns the prior and each row's scores. The one weight is fitted to leave-one-out evidence.
    """
    totals = totals_by_class(cases.classes, cases.class_count, cases.weights)
    shares = np.array([totals, np.maximum(totals - 1, totals / 2)]) / totals.sum()
    baseline = float(
        totals.dot(np.log(shares[1] * totals.sum() / max(totals.sum() - 1, totals.sum() / 2)))
    )
    adjustments = [effect.begin(shares, baseline) for effect in effects]
    scepticism, left_out = _scepticism(effects), []
    for effect, adjustment in zip(effects, adjustments, strict=True):
        if scepticism and effect.strength < scepticism:
            effect.start[:], effect.scepticism = 0, scepticism
        else:
            left_out.append(Table([effect.position], adjustment))
    scores = np.zeros((cases.class_count, len(cases.classes)))
    Tables([Table([e.position], e.start) for e in effects], len(totals)).add(cases.codes, scores)
    rows = some_rows(len(cases.classes), _WEIGHING_ROWS, seed)
    some = cases.sample(rows)
    own = np.zeros((cases.class_count, len(some.classes)))
    Tables(left_out, len(totals)).add(some.codes, own)
    prior = np.log(shares[0])
    weight = _CAUTION * _best_weight(
        *_held_out(some, scores if rows is None else scores[:, rows], own), prior
    )
    for effect in effects:
        effect.start *= weight
    scores *= weight
    scores += prior[:, None]
    return prior, scores


def _scepticism(effects: Sequence[Effect]) -> float:
    """Among many idle columns some look telling by chance, so the fewer do, the more each must show."""
    telling = sum(effect.strength > _TELLING for effect in effects)
    by_chance = _BY_CHANCE * len(effects)
    share = (_UNSEEN_TELLING * max(telling - by_chance - by_chance**0.5, 0) + 1) / (
        len(effects) + 1
    )
    # Half as much again, since what a column shows is the best of several smoothings.
    return max(-1.5 * float(np.log(share)), 0.0)


def _held_out(cases: Cases, scores: Floats, own: Floats) -> tuple[Floats, Floats]:
    """Leave-one-out evidence, and the weight of each class that has it.

    Two classes have one number a row, so rows with about the same are counted together.
    """
    truth = cases.classes == np.arange(cases.class_count, dtype=np.uint32)[:, None]
    own *= truth
    own += scores
    if cases.class_count > 2:
        return own, truth * cases.weights
    odds = own[1] - own[0]
    low, step = odds.min(), max(np.ptp(odds), 1e-9) / _STEPS
    codes = ((odds - low) / step + 0.5).astype(np.uint32)
    grid = np.outer([0, 1], low + step * np.arange(_STEPS + 1))
    return grid, counts_by_class(cases.classes, 2, codes, _STEPS + 1, cases.weights)


def _best_weight(evidence: Floats, counts: Floats, prior: Floats) -> float:
    """Newton's method from 0, where the curvature is greatest, so it climbs and never overshoots."""
    observed, sizes = float((evidence * counts).sum()), counts.sum(axis=0)
    weight = 0.0
    for _ in range(8):
        weighted = softmax(prior[:, None] + weight * evidence) * evidence
        means = weighted.sum(axis=0)
        curvature = float((((weighted * evidence).sum(axis=0) - means**2) * sizes).sum())
        step = (observed - float((means * sizes).sum())) / (curvature + 1)
        weight = min(max(weight + step, 0.0), 1.2)
        if abs(step) <= 0.15 * weight or weight in (0.0, 1.2):
            break
    return weight
