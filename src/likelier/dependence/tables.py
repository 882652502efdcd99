"""Tests on tables of counts, which are by stratum, level of x and level of y."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from likelier.core.arrays import Floats, Ints, floats
from likelier.dependence.variables import Levels
from likelier.estimation.beliefs.belief import bisected
from likelier.estimation.intervals import normal_quantile

#: Mantel and Haenszel's test needs a square matrix of this side.
_MOST_CONTRASTS = 1600
_PERMUTED_CELLS = 30_000_000


class Test(NamedTuple):
    test: str
    statistic: float | None
    df: float | None
    p_value: float | None
    #: What ``effect`` measures.
    measure: str | None = None
    effect: float | None = None
    low: float | None = None
    high: float | None = None


def is_sparse(expected: Floats) -> bool:
    """By Cochran's rule, of the cells that can be filled."""
    possible = expected[expected > 0]
    return bool(len(possible) and (possible.min() < 1 or (possible < 5).mean() > 0.2))


def noncentralities(cdf: Callable[[float], Any], statistic: float, level: float) -> list[float]:
    """The interval of a noncentrality, given the statistic's distribution function under each."""
    z, root = normal_quantile(level), math.sqrt(statistic)
    if statistic > 1e6:
        return [(root - z) ** 2, (root + z) ** 2]
    tails = (1 + level) / 2, (1 - level) / 2
    return [
        bisected(lambda r, p=p: cdf(r * r) > p, 0, 4 * (root + z)) ** 2 if cdf(0) > p else 0
        for p in tails
    ]


def product_covariance(left: Floats, right: Floats, sizes: Floats) -> Floats:
    """Of the sums of products of two sets of scores, when rows are shuffled within strata.

    ``left`` and ``right`` are each stratum's centred sums of squares and products.
    """
    a, b = left.shape[1], right.shape[1]
    both = (left.reshape(-1, a * a).T / np.maximum(sizes - 1, 1)) @ right.reshape(-1, b * b)
    return both.reshape(a, a, b, b).transpose(0, 2, 1, 3).reshape(a * b, a * b)


@dataclass(frozen=True)
class Counts:
    cells: Floats

    @classmethod
    def of(cls, x: Levels, y: Levels, strata: Ints, weights: Floats | None) -> Counts:
        shape = int(strata.max()) + 1, x.size, y.size
        flat = (strata * x.size + x.codes - 1) * y.size + y.codes - 1
        return cls(np.bincount(flat, weights, math.prod(shape)).reshape(shape).astype(np.float64))

    @cached_property
    def margins(self) -> tuple[Floats, Floats, Floats]:
        return self.cells.sum(axis=2), self.cells.sum(axis=1), self.cells.sum(axis=(1, 2))

    @cached_property
    def dfs(self) -> Ints:
        rows, columns, _ = self.margins
        return ((rows > 0).sum(axis=1) - 1) * ((columns > 0).sum(axis=1) - 1)

    @property
    def df(self) -> int:
        return int(self.dfs.sum())

    def informative(self) -> Counts:
        """Only the strata in which both vary."""
        return Counts(self.cells[self.dfs > 0])

    @cached_property
    def expected(self) -> Floats:
        rows, columns, sizes = self.margins
        return rows[:, :, None] * (columns / sizes[:, None])[:, None]

    def pearson(self, cells: Floats) -> Any:
        """Of these counts, or of many tables with the same margins."""
        expected = self.expected
        return ((cells - expected) ** 2 / np.where(expected > 0, expected, 1)).sum(
            axis=(-3, -2, -1)
        )

    def deviance(self, fitted: Floats) -> float:
        return max(2 * float(special.kl_div(self.cells, fitted).sum()), 0.0)

    def _chi_square(
        self, name: str, statistic: float, measure: str, scale: Any, level: float
    ) -> Test:
        ends = noncentralities(
            lambda own: special.chndtr(statistic, self.df, own), statistic, level
        )
        effect, low, high = map(scale, (statistic, *ends))
        p_value = float(special.chdtrc(self.df, statistic))
        return Test(
            name, statistic, self.df, p_value, measure, effect, min(low, effect), max(high, effect)
        )

    def asymptotic(self, total: float, level: float) -> list[Test]:
        most = total * (min(self.cells.shape[1:]) - 1)
        pearson, deviance = float(self.pearson(self.cells)), self.deviance(self.expected)
        return [
            self._chi_square(
                "chi_square", pearson, "Cramér's V", lambda own: min(own / most, 1) ** 0.5, level
            ),
            self._chi_square(
                "g",
                deviance,
                "mutual information",
                lambda own: min(own / (2 * total), math.log(min(self.cells.shape[1:]))),
                level,
            ),
        ]

    @cached_property
    def _contrasts(self) -> Floats:
        """Takes the gaps from the expected counts, summed over strata, to independent normal scores."""
        rows, columns, sizes = self.margins
        if math.prod(self.cells.shape[1:]) > _MOST_CONTRASTS:
            return np.empty((math.prod(self.cells.shape[1:]), 0))
        left, right = (
            own[:, :, None] * (np.eye(own.shape[1]) - (own / sizes[:, None])[:, None])
            for own in (rows, columns)
        )
        covariance = product_covariance(left, right, sizes)
        scale = np.sqrt(np.where(covariance.diagonal() > 0, covariance.diagonal(), 1))
        values, vectors = np.linalg.eigh(covariance / scale / scale[:, None])
        kept = values > 1e-9
        return floats(vectors[:, kept] / np.sqrt(values[kept]) / scale[:, None])

    def common(self, cells: Floats) -> Any:
        """Mantel and Haenszel's statistic of general association."""
        gaps = (cells - self.expected).sum(axis=-3)
        return ((gaps.reshape(*gaps.shape[:-2], -1) @ self._contrasts) ** 2).sum(axis=-1)

    def log_odds(self) -> tuple[float, float]:
        """Mantel and Haenszel's common log odds ratio, and Robins, Breslow and Greenland's error."""
        (a, b), (c, d), sizes = *self.cells.transpose(1, 2, 0), self.margins[2]
        r, s, p = a * d / sizes, b * c / sizes, (a + d) / sizes
        with np.errstate(divide="ignore", invalid="ignore"):
            above, below = r.sum(), s.sum()
            log_odds = np.log(above / below)
            variance = (r / above + s / below) @ (p / above + (1 - p) / below) / 2
        return float(log_odds), float(np.sqrt(variance))

    def mantel_haenszel(self, level: float, *, alone: bool = False) -> list[Test]:
        """With the test of homogeneity, where two strata allow one."""
        if not (df := self._contrasts.shape[1]):
            return []
        statistic = float(self.common(self.cells))
        test = Test("mantel_haenszel", statistic, df, float(special.chdtrc(df, statistic)))
        if self.cells.shape[1:] == (2, 2):
            log_odds, error = self.log_odds()
            low, high = (
                math.exp(log_odds + side * normal_quantile(level) * error) for side in (-1, 1)
            )
            test = test._replace(
                measure="odds ratio", effect=math.exp(log_odds), low=low, high=high
            )
        if alone or self.df <= df:
            return [test]
        statistic = self.deviance(self._without_interaction())
        return [
            test,
            Test(
                "homogeneity",
                statistic,
                self.df - df,
                float(special.chdtrc(self.df - df, statistic)),
            ),
        ]

    def _without_interaction(self) -> Floats:
        """Iterative proportional fitting of one association to all strata."""
        fitted = self.expected.copy()
        margins = [self.cells.sum(axis=axis, keepdims=True) for axis in range(3)]
        for _ in range(min(max(2 * 10**7 // fitted.size, 50), 5000)):
            worst = 0.0
            for axis, margin in enumerate(margins):
                own = fitted.sum(axis=axis, keepdims=True)
                worst = max(worst, float((np.abs(own - margin) / (margin + 1)).max()))
                fitted *= margin / np.where(own > 0, own, 1)
            if worst < 1e-10:
                break
        return fitted

    def _shuffled(self, count: int, random: np.random.Generator) -> Floats:
        """Tables with the same margins, drawn cell by cell."""
        rows, columns, _ = (np.tile(own.astype(np.int64), (count, 1, 1)) for own in self.margins)
        out = np.zeros((count, *self.cells.shape))
        for row in range(rows.shape[2] - 1):
            wanted, left = rows[..., row], columns.sum(axis=2)
            for column in range(columns.shape[2]):
                left -= columns[..., column]
                last = column == columns.shape[2] - 1
                drawn = (
                    wanted if last else random.hypergeometric(columns[..., column], left, wanted)
                )
                out[..., row, column], wanted = drawn, wanted - drawn
                columns[..., column] -= drawn
        out[..., -1, :] = columns
        return out

    def permutation(self, seed: int) -> Test:
        """By Pearson's statistic; across strata, by the rarer of that and Mantel and Haenszel's."""
        random, size = np.random.default_rng(seed), self.cells.size
        count = (
            9999
            if 9999 * size < _PERMUTED_CELLS / 10
            else max(min(_PERMUTED_CELLS // size, 1999), 199)
        )
        statistics = [self.pearson, *[self.common] * (len(self.cells) > 1)]
        found, step = [[[own(self.cells)] for own in statistics]], 4_000_000 // size + 1
        for first in range(0, count, step):
            tables = self._shuffled(min(step, count - first), random)
            found.append([own(tables) for own in statistics])
        return Test("permutation", float(found[0][0][0]), None, shuffled_p_value(np.hstack(found)))


def shuffled_p_value(statistics: Floats) -> float:
    """Rows are statistics, and columns tables, the seen one first. Rounding must not break ties."""
    above = [
        len(own) - np.searchsorted(np.sort(own), own * (1 - 1e-9) - 1e-12) for own in statistics
    ]
    rarest = np.min(above, axis=0)
    return float((rarest <= rarest[0]).mean())


class Fisher:
    """The exact distribution of a 2 by 2 table's first cell, over all that is not negligible."""

    def __init__(self, cells: Floats) -> None:
        (a, b), (c, d) = cells.tolist()
        self._cells, self._seen = (a, b, c, d), a
        self._mean = (a + b) * (a + c) / (a + b + c + d)

    def _logs(self, centre: float, reach: float) -> tuple[Floats, Floats]:
        """Values around a centre, and their log probabilities but for a constant."""
        a, b, c, d = self._cells
        first, last = (
            max(a - min(a, d), math.floor(centre - reach)),
            min(a + min(b, c), math.ceil(centre + reach)),
        )
        values = np.arange(first, last + 1.0)
        gaps = values[:-1] - a
        return values, np.append(
            0, np.log((b - gaps) * (c - gaps) / ((a + gaps + 1) * (d + gaps + 1))).cumsum()
        )

    def p_value(self) -> float:
        """Of all tables that are no likelier than this one."""
        a, b, c, d = self._cells
        spread = math.sqrt(min(self._mean, (b + d) * (c + d) / (a + b + c + d)))
        values, logs = self._logs(self._mean, 40 * spread + 500)
        if not values[0] <= a <= values[-1]:
            return 0.0
        chances = np.exp(logs - logs.max())
        return min(
            float(chances[logs <= logs[int(a - values[0])] + 1e-7].sum() / chances.sum()), 1.0
        )

    def test(self, level: float) -> Test:
        """With the conditional maximum likelihood odds ratio and its exact interval."""
        a, b, c, d = self._cells
        values, logs = self._logs(a, 15 * math.sqrt(min(self._cells)) + 80)
        gaps, tail = values - a, (1 - level) / 2

        def odds(weights: Any, target: float) -> float:
            def is_below(log_odds: float) -> bool:
                return bool(special.softmax(logs + log_odds * gaps) @ weights < target)

            return math.exp(bisected(is_below, -80, 80))

        low = odds(gaps >= 0, tail) if a * d else 0.0
        high = odds(gaps > 0, 1 - tail) if b * c else math.inf
        effect = odds(gaps, 0) if a * b * c * d else math.inf if a * d else 0.0
        return Test("fisher", None, None, self.p_value(), "odds ratio", effect, low, high)
