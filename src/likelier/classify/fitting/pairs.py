"""Tables for pairs of features, whose evidence together differs from the sum of its parts."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from likelier.classify.features import BLANK, FIRST, UNSEEN
from likelier.classify.fitting.cases import PAIRED_FEATURES, Cases, some_rows
from likelier.classify.fitting.effects import STEP_LIMIT, Effect
from likelier.classify.fitting.monotone import monotone_table
from likelier.classify.fitting.pair_kernels import pair_step, rank_pairs
from likelier.classify.fitting.residuals import Residuals
from likelier.classify.terms import Table
from likelier.core import threads
from likelier.core.arrays import Codes, Floats
from likelier.summaries.kernels import equal_frequency_edges, recode

_MOST_PAIRS = 40
_LEAST_GAIN = 7.0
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
        self._evidence = np.zeros((classes, down.size, across.size))

    def improve(self, label: int, residuals: Residuals) -> float:
        """Take one step, and return about how much log likelihood it wins."""
        down, across = self._axes
        cells, evidence = (down.row, across.row, across.size), self._evidence[label]
        sums = residuals.sums(cells, evidence.size)
        step = pair_step(sums.reshape(2, *evidence.shape).copy(), STEP_LIMIT)
        if down.effect.directions or across.effect.directions:
            first, second = (
                a.effect.directions[label] if a.effect.directions else None for a in self._axes
            )
            step = (
                monotone_table(evidence + step, sums[1].reshape(step.shape), (first, second))
                - evidence
            )
        evidence += step
        residuals.step(cells, step.ravel())
        return float(step.ravel() @ sums[0]) / 2

    def table(self) -> Table | None:
        """The finished table, which is silent on what training never saw."""
        evidence = self._evidence
        for axis in self._axes:
            evidence[:, [UNSEEN] if axis.effect.sizes[BLANK] else [BLANK, UNSEEN]] = 0
            evidence = evidence.swapaxes(1, 2)
        if not evidence.any():
            return None
        return Table(
            [a.effect.position for a in self._axes], evidence, [a.groups for a in self._axes]
        )


class PairSearch:
    """Finds, for each class, the pairs of strong features that would mend its residuals most."""

    def __init__(self, cases: Cases, effects: Sequence[Effect], seed: int) -> None:
        levels = int(np.clip(np.sqrt(cases.weights.sum() / 30), 4, 24))
        spreads = {effect: _spreads(effect) for effect in effects}
        self._axes: list[Axis] = []
        for effect in sorted(effects, key=lambda effect: -round(float(spreads[effect].sum()), 9)):
            if len(self._axes) == PAIRED_FEATURES:
                break
            if (groups := _groups(effect, int(spreads[effect].argmax()), levels)) is not None:
                row = len(cases.codes) - PAIRED_FEATURES + len(self._axes)
                recode(cases.codes[effect.position], groups, cases.codes[row])
                self._axes.append(Axis(effect, groups, int(groups.max()) + 1, row))
        self._rows = some_rows(len(cases.classes), _RANKING_ROWS, seed)
        self._codes = cases.codes[-PAIRED_FEATURES:]
        if self._rows is not None:
            self._codes = self._codes.take(self._rows, axis=1)
        self._classes = cases.class_count
        self._candidates = list(combinations(range(len(self._axes)), 2))
        shapes = [(a, b, self._axes[a].size, self._axes[b].size) for a, b in self._candidates]
        self._shapes = np.array(shapes, dtype=np.int64).reshape(-1, 4)
        self.pairs: dict[int, Pair] = {}

    def best(self, residuals: Residuals) -> list[Pair]:
        by_row, gains = residuals.by_row(self._rows), np.empty(len(self._shapes))
        shares = [slice(start, start + 15) for start in range(0, len(gains), 15)]
        threads.spread(
            lambda own: rank_pairs(self._codes, by_row, self._shapes[own], gains[own]),
            shares,
            8 * len(by_row),
        )
        order = np.argsort(-gains.round(6), kind="stable")[:_MOST_PAIRS]
        chosen = order[gains[order] >= _LEAST_GAIN].tolist()
        for candidate in chosen:
            if candidate not in self.pairs:
                down, across = self._candidates[candidate]
                self.pairs[candidate] = Pair(self._axes[down], self._axes[across], self._classes)
        return [self.pairs[candidate] for candidate in chosen]


def _spreads(effect: Effect) -> Floats:
    """The variance of a feature's evidence over the rows, for each class."""
    shares = effect.sizes / effect.sizes.sum()
    evidence = effect.evidence
    spreads: Floats = (evidence - (evidence @ shares)[:, None]) ** 2 @ shares
    return spreads


def _groups(effect: Effect, label: int, levels: int) -> Codes | None:
    """Runs of bins of about equal weight; or the commonest categories, by evidence, and the rest.

    Categories are never merged by their evidence, which the same rows would then seem to confirm.
    None if too many rows have a rare one.
    """
    sizes = effect.sizes[FIRST:]
    groups = np.arange(len(effect.sizes), dtype=np.uint32)
    if effect.ordered:
        bins, edges = np.arange(len(sizes), dtype=np.float64), np.empty(levels - 1)
        edges = edges[: equal_frequency_edges(bins, sizes, levels, edges)]
        groups[FIRST:] = FIRST + np.searchsorted(edges, bins, side="right")
        return groups
    common = np.argsort(-sizes, kind="stable")[: max(levels, 12)]
    if sizes[common].sum() < sizes.sum() / 2:
        return None
    order = np.argsort(effect.evidence[label, FIRST + common].round(9), kind="stable")
    groups[FIRST:] = FIRST + len(common)
    groups[FIRST + common[order]] = FIRST + np.arange(len(common))
    return groups
