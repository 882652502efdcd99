"""Tables for pairs of features, whose evidence together differs from the sum of its parts."""

import heapq
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from likelier.classify.features import BLANK, FIRST, UNSEEN
from likelier.classify.fitting.cases import PAIRED_FEATURES, Cases, some_rows
from likelier.classify.fitting.effects import STEP_LIMIT, Effect
from likelier.classify.fitting.monotone import monotone_table
from likelier.classify.fitting.pair_kernels import pair_gains, pair_step
from likelier.classify.fitting.residuals import Residuals
from likelier.classify.fitting.row_kernels import sum_pairs
from likelier.classify.terms import Table
from likelier.core import threads
from likelier.core.arrays import Codes
from likelier.summaries.kernels import equal_frequency_edges, recode

_MOST_PAIRS = 40
_LEAST_GAIN = 5.0
_GAIN_BY_CUTS = 1.2
_GAIN_BY_SCEPTICISM = 2.5
_RANKING_ROWS = 2**16


class Axis(NamedTuple):
    """A feature with its codes gathered into a few groups, which like codes count from FIRST."""

    effect: Effect
    groups: Codes
    size: int
    #: Where the cases hold these coarser codes.
    row: int


class Pair:
    def __init__(self, down: Axis, across: Axis, classes: int) -> None:
        self._axes = down, across
        self._evidence = np.zeros((classes, down.size * across.size))
        self._used = False

    def improve(self, label: int, residuals: Residuals) -> float:
        """Take one step, and return about twice the log likelihood that it wins."""
        down, across = self._axes
        evidence = self._evidence[label]
        sums = residuals.sums((down.row, across.row, across.size), len(evidence))
        step = np.zeros(len(evidence))
        if not (gain := pair_step(sums, down.size, across.size, STEP_LIMIT, step)):
            return 0
        if down.effect.directions or across.effect.directions:
            first, second = (
                a.effect.directions[label] if a.effect.directions else None for a in self._axes
            )
            wanted, curvatures = (
                own.reshape(down.size, -1) for own in (evidence + step, sums[len(step) :])
            )
            step = monotone_table(wanted, curvatures, (first, second)).ravel() - evidence
        evidence += step
        self._used = self._used or bool(step.any())
        residuals.step(step)
        return gain

    def table(self) -> Table | None:
        """The finished table, which is silent on what training never saw."""
        down, across = self._axes
        evidence = self._evidence.reshape(-1, down.size, across.size)
        evidence[:, UNSEEN if down.effect.sizes[BLANK] else BLANK : FIRST] = 0
        evidence[:, :, UNSEEN if across.effect.sizes[BLANK] else BLANK : FIRST] = 0
        if not self._used:
            return None
        return Table(
            [down.effect.position, across.effect.position], evidence, [down.groups, across.groups]
        )


class PairSearch:
    """Finds, for each class, the pairs of strong features that would mend its residuals most."""

    def __init__(self, cases: Cases, effects: Sequence[Effect], seed: int) -> None:
        levels = int(np.clip(np.sqrt(cases.weights.sum() / 30), 4, 24))
        # For each class, the variance of a feature's evidence over the rows.
        spreads = {e: np.square(e.centred()[1]).dot(e.shares).tolist() for e in effects}
        self._axes: list[Axis] = []
        for effect in sorted(effects, key=lambda effect: -round(sum(spreads[effect]), 9)):
            if len(self._axes) == PAIRED_FEATURES:
                break
            if groups := _groups(effect, spreads[effect].index(max(spreads[effect])), levels):
                codes = np.array([BLANK, UNSEEN, *groups], dtype=np.uint32)
                row = len(cases.codes) - PAIRED_FEATURES + len(self._axes)
                self._axes.append(Axis(effect, codes, max(groups) + 1, row))
        threads.spread(
            lambda axis: recode(
                cases.codes[axis.effect.position], axis.groups, cases.codes[axis.row]
            ),
            self._axes,
            4 * len(cases.classes),
        )
        self._rows = some_rows(len(cases.classes), _RANKING_ROWS, seed)
        self._codes = cases.codes[-PAIRED_FEATURES:]
        self._classes = cases.class_count
        self._candidates = list(combinations(range(len(self._axes)), 2))
        shapes = [(a, b, self._axes[a].size, self._axes[b].size) for a, b in self._candidates]
        self._shapes = np.array(shapes, dtype=np.int64).reshape(-1, 4)
        cells = self._shapes[:, 2] * self._shapes[:, 3]
        self._largest = int(cells.max(initial=0))
        # The best of many cuts gains more by chance than the best of few.
        cuts = np.maximum((self._shapes[:, 2:] - FIRST - 1).prod(axis=1), 1)
        self._thresholds = (
            _LEAST_GAIN
            + _GAIN_BY_CUTS * np.log(cuts)
            + _GAIN_BY_SCEPTICISM * max(effect.scepticism for effect in effects)
        )
        self.pairs: dict[int, Pair] = {}

    def best(self, residuals: Residuals) -> list[Pair]:
        rows, by_row = residuals.telling(self._rows)
        codes = self._codes if rows is None else self._codes.take(rows, axis=1)
        gains = np.empty(len(self._shapes))

        def judge(own: slice) -> None:
            shapes = self._shapes[own]
            sums = np.empty((len(shapes), 2 * self._largest))
            sum_pairs(codes, by_row, shapes, sums)
            pair_gains(sums, shapes, gains[own])

        threads.spread(
            judge,
            [slice(start, start + 30) for start in range(0, len(gains), 30)],
            16 * len(by_row),
        )
        order = np.argsort(-gains.round(6), kind="stable")[:_MOST_PAIRS]
        chosen = order[gains[order] >= self._thresholds[order]].tolist()
        for candidate in chosen:
            if candidate not in self.pairs:
                down, across = self._candidates[candidate]
                self.pairs[candidate] = Pair(self._axes[down], self._axes[across], self._classes)
        return [self.pairs[candidate] for candidate in chosen]


def _groups(effect: Effect, label: int, levels: int) -> list[int]:
    """Runs of bins of about equal weight; or the commonest categories, by evidence, and the rest.

    Categories are never merged by their evidence, which the same rows would then seem to confirm.
    Empty if too many rows have a rare one.
    """
    sizes = effect.sizes[FIRST:]
    if effect.ordered:
        bins, edges = np.arange(len(sizes), dtype=np.float64), np.empty(levels - 1)
        edges = edges[: equal_frequency_edges(bins, sizes, levels, edges)]
        return [FIRST + group for group in edges.searchsorted(bins, side="right").tolist()]
    shares, evidence = effect.shares[FIRST:].tolist(), effect.evidence[label, FIRST:].tolist()
    common = heapq.nlargest(max(levels, 12), range(len(shares)), key=shares.__getitem__)
    if sum(shares[level] for level in common) < sum(shares) / 2:
        return []
    groups = [FIRST + len(common)] * len(shares)
    for rank, level in enumerate(sorted(common, key=lambda level: round(evidence[level], 9))):
        groups[level] = FIRST + rank
    return groups
