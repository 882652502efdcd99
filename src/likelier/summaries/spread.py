"""What a design says of an estimate, and the simplest design: rows drawn one by one, independently."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from likelier.core.arrays import Flags, Floats
from likelier.summaries.groups import GroupedReader, Groups
from likelier.summaries.powers import Powers
from likelier.tables.names import Named
from likelier.tables.table import Table


@dataclass(frozen=True)
class Spread:
    """By group: an estimate, and the standard error and skewness of its sampling distribution."""

    estimate: Floats
    se: Floats
    skewness: Floats
    df: Floats
    n: Floats
    keys: pl.DataFrame = field(default_factory=pl.DataFrame)
    notes: tuple[str, ...] = ()
    #: Further columns that the design reports.
    extra: dict[str, Floats] = field(default_factory=dict)
    #: The groups that a sample holds in full, so that nothing is left to estimate.
    exact: Flags | bool = False

    @classmethod
    def of_mean(cls, powers: Powers) -> Self:
        n, _, squares, cubes = powers.sums[:4]
        with np.errstate(all="ignore"):
            se = np.sqrt(np.maximum(squares, 0) / (n * (n - 1)))
            return cls(powers.mean, np.where(n > 1, se, np.nan), cubes / squares**1.5, n - 1, n)

    def scaled(self, estimate: Floats, factor: Floats) -> Self:
        skewness = self.skewness * np.sign(factor)
        return replace(self, estimate=estimate, se=self.se * np.abs(factor), skewness=skewness)

    def columns(self, low: Floats, high: Floats) -> dict[str, Floats]:
        own = {"estimate": self.estimate, "se": self.se, "low": low, "high": high, "n": self.n}
        return own | self.extra

    def among(self, groups: Groups) -> Self:
        return replace(self, keys=groups.keys, notes=tuple(groups.notes))


@dataclass(frozen=True)
class PlainDesign:
    table: Table
    counts: str | None = None

    def _by_code(self, columns: list[str], by: Named, order: int = 3) -> tuple[Powers, Groups]:
        reader = GroupedReader(self.table, by, columns, self.counts)
        powers = reader.fold(lambda batches: Powers.of(batches, order))
        return powers, reader.groups(powers.weight)

    def powers(self, columns: list[str], by: Named, order: int = 3) -> tuple[Powers, Groups]:
        powers, groups = self._by_code(columns, by, order)
        return powers.pooled(groups.positions, groups.size), groups

    def mean(self, column: str, by: Named) -> Spread:
        powers, groups = self.powers([column], by)
        return Spread.of_mean(powers).among(groups)

    def total(self, column: str, by: Named) -> Spread:
        """A group's total is that of all rows, with 0 for those outside it: its size is chance too."""
        raw, groups = self._by_code([column], by)
        powers = raw.pooled(groups.positions, groups.size)
        n, rows, outside = powers.weight, powers.weight.sum(), np.zeros_like(powers.sums)
        outside[0] = rows - n
        both = Powers.stacked([powers, Powers(np.zeros_like(powers.origin), outside)])
        spread = Spread.of_mean(both.pooled(np.tile(np.arange(groups.size), 2), groups.size))
        spread = spread.scaled(
            np.where(n, groups.totals(raw.totals[0]), np.nan), np.where(n > 1, rows, np.nan)
        )
        return replace(spread, n=n, df=n - 1).among(groups)

    def ratio(self, numerator: str, denominator: str, by: Named) -> Spread:
        """Linearised: it varies as the mean of numerator - ratio * denominator, rescaled."""
        raw, groups = self._by_code([numerator, denominator], by)
        s, (above, below) = (
            raw.pooled(groups.positions, groups.size).sums,
            map(groups.totals, raw.totals),
        )
        with np.errstate(all="ignore"):
            below = np.where(np.abs(below) > 1e-14 * np.sqrt(s[0, 2] * s[0, 0]), below, np.nan)
            ratio = above / below
            squares = s[2, 0] - 2 * ratio * s[1, 1] + ratio**2 * s[0, 2]
            squares *= squares > 1e-14 * s[2, 0]
            cubes = s[3, 0] - 3 * ratio * s[2, 1] + 3 * ratio**2 * s[1, 2] - ratio**3 * s[0, 3]
            residuals = Powers(ratio[None], np.array([s[0, 0], 0 * ratio, squares, cubes]))
            return Spread.of_mean(residuals).scaled(ratio, s[0, 0] / below).among(groups)
