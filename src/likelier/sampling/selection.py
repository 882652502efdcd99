"""Choosing units once their numbers are known, and the design that results."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from likelier.core.arrays import Floats, Ints, floats, kernel_input, offsets_of
from likelier.sampling.census import Census
from likelier.sampling.design import Design, Stage
from likelier.sampling.plan import Plan
from likelier.sampling.selection_kernels import select_at_points, select_by_size, select_in_turn
from likelier.summaries.groups import UNWEIGHTED


@dataclass(frozen=True)
class Quota:
    """By group, leaving aside the units that are certain: those of at least ``cutoffs`` in size."""

    units: Ints
    sizes: Floats
    wanted: Ints
    cutoffs: Floats

    @classmethod
    def of(
        cls, units: Ints, sizes: Floats, wanted: Ints, largest: tuple[Ints, Floats] | None = None
    ) -> Self:
        """Of the ``largest``, one is certain if it fills an interval of what the larger ones leave."""
        quota = cls(units.copy(), sizes.copy(), wanted.copy(), np.full(len(units), np.inf))
        if largest is not None and len(largest[0]):
            ranked = largest[1][np.lexsort((-largest[1], largest[0]))]
            starts = offsets_of(np.bincount(largest[0], minlength=len(units))).tolist()
            for group, (first, last) in enumerate(pairwise(starts)):
                top = ranked[first:last][: wanted[group]]
                rest = sizes[group] - np.append(0, top.cumsum())
                fills = (wanted[group] - np.arange(len(top))) * top >= rest[:-1] * (1 - 1e-11)
                if (
                    sure := len(top)
                    if wanted[group] == units[group]
                    else int(fills.cumprod().sum())
                ):
                    quota.cutoffs[group], quota.sizes[group] = top[sure - 1], rest[sure]
                    quota.units[group] -= sure
                    quota.wanted[group] -= sure
        return quota

    @property
    def rates(self) -> Floats:
        return self.wanted / np.where(self.wanted > 0, self.sizes, 1)

    def chances(self, groups: Ints, sizes: Floats) -> Floats:
        """With replacement, how often a unit is expected."""
        if not len(sizes):
            return self.rates[groups]
        return np.where(sizes >= self.cutoffs[groups], 1, self.rates[groups] * sizes)


class Points(NamedTuple):
    """Places along the lines on which each group's units lie."""

    groups: Ints
    places: Floats


class Picker:
    """Takes units in order, a batch at a time: at ``points`` if there are any, and else at random."""

    def __init__(self, quota: Quota, points: Points | None = None) -> None:
        self._quota, self._points = quota, points
        self._left, self._passed = quota.units.copy(), np.zeros(len(quota.units))
        self._needed, self._taken = quota.wanted.copy(), np.zeros_like(quota.wanted)
        if points is not None:
            order = np.lexsort((points.places, points.groups))
            offsets = offsets_of(np.bincount(points.groups, minlength=len(quota.units)))
            self._places, self._order = points.places[order], np.append(order, -1)
            self._cursors, self._ends = offsets[:-1].copy(), offsets[1:]

    def __call__(self, groups: Ints, sizes: Floats, keys: Floats) -> tuple[Ints, Ints]:
        """The positions taken, and the number of the point that took each; -1 if none did."""
        quota, left = self._quota, self._left
        if self._points is not None:
            out, hits = np.empty((2, len(groups) + len(self._places)), dtype=np.int64)
            count = select_at_points(
                groups, sizes, quota.cutoffs, self._places, self._cursors, self._ends, left,
                self._passed, out, hits,
            )  # fmt: skip
            return out[:count].copy(), self._order[hits[:count]]
        out = np.empty(len(groups), dtype=np.int64)
        if len(sizes):
            count = select_by_size(
                groups, sizes, keys, quota.cutoffs, quota.rates, quota.wanted, left, self._passed,
                self._taken, out,
            )  # fmt: skip
        else:
            count = select_in_turn(groups, keys, left, self._needed, out)
        return out[:count].copy(), np.full(count, -1)


class Scheme:
    """A plan as it applies to one population."""

    def __init__(self, plan: Plan, census: Census) -> None:
        self.plan, self.census = plan, census
        units, largest = census.rows, census.largest
        sizes = census.sizes
        if plan.clusters:
            units, largest = np.bincount(census.strata), (census.strata, census.sizes)
            sizes = floats(np.bincount(census.strata, census.sizes) if plan.size else units)
        wanted = plan.quotas(census.keys, floats(units), sizes, census.sds)
        #: Of the first stage, by stratum.
        self.quota = Quota.of(units, sizes, wanted, largest if plan.size else None)

    def cluster_sizes(self, cells: Ints) -> Floats:
        return kernel_input(self.census.sizes[cells]) if self.plan.size else UNWEIGHTED

    def row_sizes(self, sizes: Floats) -> Floats:
        """Those that count when rows are picked."""
        return UNWEIGHTED if self.plan.clusters else sizes

    def rows_quota(self, random: np.random.Generator) -> Quota:
        """By cell. Any clusters are drawn here, in a random order."""
        if not self.plan.clusters:
            return self.quota
        rows = self.census.rows
        order = np.argsort(random.random(len(rows)), kind="stable")
        taken, _ = Picker(self.quota)(
            self.census.strata[order], self.cluster_sizes(order), random.random(len(rows))
        )
        wanted = np.zeros_like(rows)
        wanted[order[taken]] = np.minimum(rows[order[taken]], self.plan.per_cluster or rows.max())
        return Quota.of(rows, floats(rows), wanted)

    def points(self, random: np.random.Generator) -> Points | None:
        quota = self.quota
        groups = np.repeat(np.arange(len(quota.wanted)), quota.wanted)
        if self.plan.replace:
            return Points(groups, random.random(len(groups)) * quota.sizes[groups])
        if self.plan.method == "systematic":
            steps = np.arange(len(groups)) - offsets_of(quota.wanted)[groups]
            starts = random.random(len(quota.wanted))[groups]
            return Points(groups, (steps + starts) * (quota.sizes[groups] / quota.wanted[groups]))
        return None

    def design(self, cells: Ints, sizes: Floats) -> Design:
        """Of the rows that were taken, from their cells and sizes."""
        plan, units, strata = self.plan, None, cells
        if plan.clusters:
            drawn, units = np.unique(cells, return_inverse=True)
            strata, sizes = self.census.strata[drawn], self.cluster_sizes(drawn)
        chances = self.quota.chances(strata, sizes)
        # One row a cluster shows no spread within it; a variance with replacement needs none.
        as_replaced = plan.replace or plan.per_cluster == 1
        if plan.size and not as_replaced:  # A certain unit is a stratum to itself.
            apart = len(self.quota.units) + np.arange(len(strata))
            strata = np.unique(np.where(chances == 1, apart, strata), return_inverse=True)[1]
        stages = [Stage.of(units, strata, chances * (not as_replaced))]
        if units is not None:
            within = (np.bincount(units) / self.census.rows[drawn])[units]
            stages.append(Stage.of(None, units, within))
            chances = chances[units] * within
        lonely = ((stages[0].drawn[strata] == 1) & (stages[0].fractions < 1)).any()
        return Design(1 / chances, tuple(stages), "adjust" if lonely else "error")
