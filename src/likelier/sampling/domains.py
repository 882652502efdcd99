"""A sample's rows in groups, and the estimates that are functions of their weighted totals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from likelier.core.arrays import Flags, Floats, Ints, floats
from likelier.core.errors import LikelierError
from likelier.sampling.design import Design
from likelier.sampling.variance import Scores, paired, uncertainty
from likelier.summaries.groups import GroupedReader, Groups
from likelier.summaries.segments import Segments, held
from likelier.summaries.spread import Spread
from likelier.tables.names import Named
from likelier.tables.table import Table


@dataclass(frozen=True)
class Domains:
    """The rows that have a group, a weight and every value. The others still count in the design."""

    design: Design
    rows: Ints
    codes: Ints
    values: list[Floats]
    groups: Groups

    @classmethod
    def read(
        cls, table: Table, design: Design, by: Named, columns: list[str], labels: Sequence[str] = ()
    ) -> Self:
        reader = GroupedReader(table, by, columns, labels=labels)
        batches = reader.stream(held)
        groups = reader.groups(Segments.uses(batches))
        inside = np.concatenate(
            [np.ones(len(own.codes), np.bool_) if own.kept is None else own.kept for own in batches]
        )
        if len(inside) != len(design.weights):
            raise LikelierError(f"{table.name} has changed since it was opened. Open it again.")
        codes = np.concatenate([groups.positions[own.codes] for own in batches])
        values = [np.concatenate(own) for own in zip(*(b.values for b in batches), strict=True)]
        found = cls(design, np.flatnonzero(inside), codes, values, groups)
        kept = (codes >= 0) & (found.weights > 0)
        return found if kept.all() else found.where(kept)

    def where(self, kept: Flags) -> Self:
        values = [own[kept] for own in self.values]
        return replace(self, rows=self.rows[kept], codes=self.codes[kept], values=values)

    @cached_property
    def weights(self) -> Floats:
        weights = self.design.weights
        return weights if len(weights) == len(self.rows) else weights[self.rows]

    def sums(self, values: Floats | None) -> Floats:
        return floats(np.bincount(self.codes, values, self.groups.size))

    @cached_property
    def counts(self) -> Floats:
        return self.sums(None)

    @cached_property
    def sizes(self) -> Floats:
        """Of each group in the population; NaN with no rows."""
        return np.where(self.counts > 0, self.sums(self.weights), np.nan)

    def centred(self, values: Floats) -> tuple[Floats, Floats]:
        """Weighted means, and each row's distance from its own. Equal values give exactly 0."""
        origin = np.zeros(self.groups.size)
        origin[self.codes] = values
        gaps = values - origin[self.codes]
        shift = self.sums(self.weights * gaps) / self.sizes
        gaps -= shift[self.codes]
        return origin + shift, gaps

    def scores(self, values: Floats) -> Scores:
        return Scores(self.rows, self.codes, self.weights * values, self.groups.size)

    def mean(self, values: Floats) -> Spread:
        estimate, gaps = self.centred(values)
        return self._spread(estimate, gaps, gaps, self.sizes)

    def total(self, values: Floats) -> Spread:
        estimate = self.sums(self.weights * values) + 0 * self.sizes
        return self._spread(estimate, values, self.centred(values)[1], np.ones(self.groups.size))

    def ratio(self, above: Floats, below: Floats) -> Spread:
        divisor, extent = self.sums(self.weights * below), self.sums(self.weights * np.abs(below))
        divisor = np.where(np.abs(divisor) > 1e-14 * extent, divisor, np.nan)
        estimate = self.sums(self.weights * above) / divisor
        gaps = above - np.nan_to_num(estimate)[self.codes] * below
        gaps *= np.abs(gaps) > 1e-14 * np.abs(above)
        return self._spread(estimate, gaps, gaps, divisor)

    def _spread(self, estimate: Floats, linear: Floats, gaps: Floats, divisor: Floats) -> Spread:
        """The estimate varies as the total of ``linear`` over ``divisor``."""
        scores, n, sizes = self.scores(linear), self.counts, self.sizes
        found, exact = uncertainty(self.design, scores), self.exact
        # Within one unit a mean's residuals cancel, which says nothing of how units differ.
        unknown = (found.units < 2) & (found.variance == 0) & ~exact
        variance = np.where(unknown, np.nan, found.variance) + 0 * estimate
        with np.errstate(all="ignore"):
            unseen = np.where(sizes > 1.001 * n, 1 - n / sizes, 1)
            simple = self.sums(self.weights * gaps * gaps) * sizes / (n - 1) * unseen
            deff = np.where((simple > 0) & (n > 1), variance / simple, np.nan)
        stated = found.df if self.groups.keys.width else np.array([self.design.df])
        return Spread(
            estimate,
            np.sqrt(variance) / np.abs(divisor),
            found.skewness * np.sign(divisor),
            np.minimum(found.df, self._effective_df()),
            n,
            extra={"df": stated, "deff": deff},
            exact=exact,
        ).among(self.groups)

    @cached_property
    def exact(self) -> Flags:
        """Groups that are known in full: each is some strata, all of whose rows were taken."""
        design, size = self.design, self.groups.size
        if design.stages[0].fractions.max() < 1:
            return np.zeros(size, dtype=np.bool_)
        drawn, strata = design.stages[0].drawn, design.strata[self.rows]
        if drawn.sum() > len(design.stages[0].parents):
            return np.zeros(size, dtype=np.bool_)
        if design.certain.all():
            return self.counts > 0
        owners = paired(strata, len(drawn), self.codes, size)[1]
        # A unit that was taken for its size is a stratum, but no whole group.
        doubtful = ~design.certain[self.rows] | (drawn[strata] == 1)
        return np.asarray(
            (self.sums(floats(doubtful)) == 0) & (len(owners) == len(np.unique(owners)))
        )

    def _kish(self, weights: Floats) -> Floats:
        first, codes, size = self.design.stages[0], self.codes, self.groups.size
        if first.units is not None:
            back, _, codes = paired(first.units[self.rows], len(first.parents), codes, size)
            weights = floats(np.bincount(back, weights))
        sums, squares = (np.bincount(codes, own, size) for own in (weights, weights**2))
        return floats(sums**2 / squares.clip(1e-300))

    @cached_property
    def effective_units(self) -> Floats:
        """Kish's effective number of first units: what is safe to assume where nothing varies."""
        return self._kish(self.weights)

    def _effective_df(self) -> Floats | float:
        """Where a few large clusters make up most of a group, the variance rests on those few."""
        first = self.design.stages[0]
        if first.units is None or (len(self.design.terms) > 1 and first.fractions.max() == 1):
            return np.inf
        if not first.fractions.any():
            return np.maximum(self.effective_units - 1, 2)
        left = np.sqrt(1 - first.fractions)[first.units[self.rows]]
        return np.maximum(self._kish(self.weights * left) - 1, 2)
