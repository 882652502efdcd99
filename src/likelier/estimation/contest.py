"""Which of several uncertain numbers is the highest, and by how much.

Every integral is taken over the distributions' own quantiles, so a posterior from a million trials
is resolved as well as one from ten.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from likelier.core import threads
from likelier.core.arrays import Floats, Ints, floats

_NEGLIGIBLE = 1e-11
#: Up to so many contenders, all their quantiles are on the grid.
_FEW = 12
# The double exponential rule: probabilities that crowd towards 0 and 1, and their weights.
_STEPS = np.linspace(-3.1, 3.1, 125)
_NODES = special.expit(np.pi * np.sinh(_STEPS))
_WEIGHTS = np.cosh(_STEPS) / np.cosh(np.pi / 2 * np.sinh(_STEPS)) ** 2
_WEIGHTS /= _WEIGHTS.sum()


class BetaSides(NamedTuple):
    a: Floats
    b: Floats

    @property
    def mean(self) -> Floats:
        return self.a / (self.a + self.b)

    def cdf(self, sides: Ints, x: Floats) -> Floats:
        return floats(special.betainc(self.a[sides, None], self.b[sides, None], np.clip(x, 0, 1)))

    def quantile(self, sides: Ints, p: Floats) -> Floats:
        return floats(
            special.betaincinv(self.a[sides, None], self.b[sides, None], np.minimum(p, 1 - 1e-15))
        )

    def mirrored(self) -> BetaSides:
        return BetaSides(self.b, self.a)


class StudentSides(NamedTuple):
    mean: Floats
    scale: Floats
    df: Floats

    def cdf(self, sides: Ints, x: Floats) -> Floats:
        return special.stdtr(
            self.df[sides, None], (x - self.mean[sides, None]) / self.scale[sides, None]
        )

    def quantile(self, sides: Ints, p: Floats) -> Floats:
        t = special.stdtrit(self.df[sides, None], np.minimum(p, 1 - 1e-15))
        return floats(self.mean[sides, None] + self.scale[sides, None] * t)

    def mirrored(self) -> StudentSides:
        return self._replace(mean=-self.mean)


type Sides = BetaSides | StudentSides


def best_and_loss(sides: Sides) -> tuple[Floats, Floats]:
    """For each side, the chance that it is the highest, and what it falls short of that on average.

    The highest has the product M of all the distribution functions. In each cell of a grid, a side
    gets the part of M's rise that its own logarithm contributes, so the chances add up to 1.
    """
    rows, back, copies = np.unique(
        np.array(sides).T, axis=0, return_inverse=True, return_counts=True
    )
    own: Sides = type(sides)(*rows.T)
    every, leader = np.arange(len(rows)), np.argmax(own.mean, keepdims=True)
    lowest, highest = own.quantile(every, np.array([_NEGLIGIBLE, 1 - _NEGLIGIBLE])).T
    start = _foot(own, copies, float(lowest.max()), float(highest.max()))
    live = np.flatnonzero(highest >= start)
    few = len(live) <= _FEW
    spread = floats(special.expit(np.sinh(np.linspace(-3.9, 3.9, 2001 if few else 101))))
    marked = np.union1d(live if few else np.argmax(highest, keepdims=True), leader)
    grid = np.unique(np.append(own.quantile(marked, spread), start))
    grid = grid[grid >= start]
    top = _log_top(own, live, copies, grid)
    for _ in range(40):
        middles = (grid[1:] + grid[:-1])[np.diff(np.exp(top)) > (1e-3 if few else 5e-3)] / 2
        if not len(middles := np.setdiff1d(middles, grid)):
            break
        order = np.argsort(grid := np.append(grid, middles))
        grid, top = grid[order], np.append(top, _log_top(own, live, copies, middles))[order]
    rises = np.diff(np.exp(top)) / np.maximum(np.diff(top), 1e-300) * (np.diff(top) > 0)
    chances = np.zeros(len(rows))
    chances[live] = np.concatenate([np.diff(logs) @ rises for logs in _log_cdfs(own, live, grid)])
    chances = np.maximum(chances, 0) / (np.maximum(chances, 0) @ copies)
    below = np.sort(own.quantile(leader, spread)[0])
    below = np.append(below[below < start], start)
    shortfall = np.trapezoid(own.cdf(leader, below)[0], below)
    shortfall += np.trapezoid(np.maximum(own.cdf(leader, grid)[0] - np.exp(top), 0), grid)
    return chances[back.ravel()], (shortfall + (own.mean[leader] - own.mean))[back.ravel()]


def _log_cdfs(sides: Sides, which: Ints, grid: Floats) -> list[Floats]:
    def logs(some: Ints) -> Floats:
        return np.log(np.maximum(sides.cdf(some, grid), 1e-300))

    return threads.spread(
        logs, np.array_split(which, len(which) // 512 + 1), 50 * len(which) * len(grid)
    )


def _log_top(sides: Sides, which: Ints, copies: Ints, grid: Floats) -> Floats:
    parts = np.array_split(which, len(which) // 8192 + 1)
    return floats(
        np.sum(
            [copies[some] @ np.concatenate(_log_cdfs(sides, some, grid)) for some in parts], axis=0
        )
    )


def _foot(sides: Sides, copies: Ints, low: float, high: float) -> float:
    """A point that the highest side is almost surely above. Among many, it rules most of them out."""
    every = np.arange(len(copies))
    for _ in range(12 * (len(copies) > _FEW)):
        middle = (low + high) / 2
        surely = _log_top(sides, every, copies, np.array([middle]))[0] < np.log(_NEGLIGIBLE)
        low, high = (middle, high) if surely else (low, middle)
    return low


class Difference:
    """The distribution of one side less another, averaged over whichever is narrower."""

    def __init__(self, sides: Sides, one: int, other: int) -> None:
        self._sides, self._pair = sides, np.array([one, other])
        self._nodes = sides.quantile(self._pair, _NODES)
        widths = np.diff(sides.quantile(self._pair, np.array([0.1, 0.9])))
        self._narrow = int(np.argmin(widths))

    def cdf(self, gap: float) -> float:
        if self._narrow:
            return float(self._sides.cdf(self._pair[:1], self._nodes[1] + gap)[0] @ _WEIGHTS)
        # The mirror image gives the upper tail without subtracting from 1.
        origin = 1 if isinstance(self._sides, BetaSides) else 0
        above = self._sides.mirrored().cdf(self._pair[1:], origin - self._nodes[0] + gap)
        return float(above[0] @ _WEIGHTS)

    def quantile(self, p: float) -> float:
        ends = self._sides.quantile(
            self._pair, np.array([min(p, 1 - p) / 2, 1 - min(p, 1 - p) / 2])
        )
        low, high = ends[0] - ends[1, ::-1]
        for _ in range(32):
            middle = (low + high) / 2
            low, high = (middle, high) if self.cdf(middle) < p else (low, middle)
        return float(low + high) / 2


def chance_above(sides: Sides, one: int, other: int) -> float:
    return min(Difference(sides, other, one).cdf(0), 1.0)
