"""Judging designs by drawing from a known population again and again."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from likelier.core import progress
from likelier.core.arrays import Floats, Ints, floats, kernel_input
from likelier.core.errors import LikelierError
from likelier.core.words import quoted
from likelier.estimation.student import bounds
from likelier.estimation.surveyed import quantile_columns, share_columns
from likelier.sampling.census import Counting, Lot, lots, wanted_by
from likelier.sampling.design import Design, Stage
from likelier.sampling.domains import Domains
from likelier.sampling.plan import Plan
from likelier.sampling.selection import Picker, Scheme
from likelier.summaries.groups import Groups
from likelier.tables.batch import Batch
from likelier.tables.columns import numbers
from likelier.tables.table import Table
from likelier.tables.types import NUMBER

ESTIMATORS = ("mean", "mean_t", "total", "total_t", "median", "proportion")
_ROWS_AT_ONCE = 200_000


class Population:
    """One column of a table in memory, with the strata, clusters and sizes that a design needs."""

    def __init__(self, table: Table, column: str, settings: Mapping[str, Any]) -> None:
        if unknown := settings.keys() - Plan.__dataclass_fields__.keys():
            raise LikelierError(
                f"A design takes the arguments of sample, not {quoted(min(unknown))}."
            )
        given = dict(settings)
        if given.get("allocation") == "neyman":
            given.setdefault("column", column)
        stated = not isinstance(given.get("allocation") or "", str)
        self._has_size = stated or bool({"n", "fraction"} & given.keys())
        if not self._has_size:
            given["n"] = 1
        self._plan = plan = Plan.of(table, **given)

        def read(batches: Iterator[Batch]) -> tuple[Counting, list[Lot], list[Floats]]:
            counting, kept, values = Counting(replace(plan, n=None)), [], []
            for lot in lots(plan, counting.coder, batches):
                counting.add(lot)
                kept.append(lot._replace(batch=lot.batch.bare()))
                values += numbers(lot.batch, [column])
            return counting, kept, values

        counting, kept, values = table.stream(read, wanted_by(plan) | {column: NUMBER}, whole=True)
        self._census, self.values = counting.finished(table), np.concatenate(values)
        self._cells = self._census.cells[np.concatenate([lot.codes for lot in kept])]
        self._sizes = kernel_input(np.concatenate([lot.sizes for lot in kept]))
        self.notes = self._census.notes

    def scheme(self, rows: int) -> Scheme:
        """Unless the design states its own size, one that gives about so many rows."""
        if self._has_size:
            return Scheme(self._plan, self._census)
        census, n = self._census, rows
        if self._plan.clusters:
            each = np.minimum(census.rows, self._plan.per_cluster or census.rows.max())
            usual = np.average(each, weights=census.sizes if self._plan.size else None)
            n = int(
                np.clip(
                    round(rows / usual), np.minimum(np.bincount(census.strata), 2).sum(), len(each)
                )
            )
        return Scheme(replace(self._plan, n=n), census)

    def samples(
        self, scheme: Scheme, repeats: int, random: np.random.Generator
    ) -> Iterator[Domains]:
        """Many at a time, as the strata and groups of one large sample."""
        sizes, designs, values = scheme.row_sizes(self._sizes), [], []
        for repeat in range(repeats):
            quota, points = scheme.rows_quota(random), scheme.points(random)
            keys = random.random(0 if points else len(self._cells))
            rows, _ = Picker(quota, points)(self._cells, sizes, keys)
            designs.append(scheme.design(self._cells[rows], sizes[rows] if len(sizes) else sizes))
            values.append(self.values[rows])
            # Only "adjust" looks beyond a stratum.
            full = len(rows) * len(designs) > _ROWS_AT_ONCE or designs[0].lonely == "adjust"
            if full or repeat + 1 == repeats:
                yield _together(designs, values)
                progress.watcher.advance(len(designs))
                designs, values = [], []

    def variance(self, scheme: Scheme, linear: Floats) -> float:
        """Of the estimated total, by formula. For unequal chances that is Hájek's approximation."""
        plan, quota, cells, within = scheme.plan, scheme.quota, self._cells, 0.0
        strata, totals, sizes = cells, linear, self._sizes
        if plan.clusters:
            strata, totals = self._census.strata, floats(np.bincount(cells, linear))
            sizes = scheme.cluster_sizes(np.arange(len(strata)))
        chances = quota.chances(strata, sizes)
        if plan.per_cluster:
            rows = self._census.rows
            spread = np.bincount(cells, (linear - (totals / rows)[cells]) ** 2) / np.maximum(
                rows - 1, 1
            )
            within = (
                rows * (rows / np.minimum(rows, plan.per_cluster) - 1) * spread / chances
            ).sum()
        shares, expanded = chances * (1 if plan.replace else 1 - chances), totals / chances
        centres = np.bincount(strata, shares * expanded) / np.bincount(strata, shares).clip(1e-300)
        between = np.bincount(strata, shares * (expanded - centres[strata]) ** 2)
        factor = 1 if plan.replace else quota.units / np.maximum(quota.units - 1, 1)
        return float((between * factor).sum() + within)


def _together(designs: list[Design], values: list[Floats]) -> Domains:
    def numbered(parts: list[Ints], counts: list[int]) -> Ints:
        return np.concatenate(
            [own + first for own, first in zip(parts, np.cumsum([0, *counts]), strict=False)]
        )

    stages = []
    for same in zip(*(design.stages for design in designs), strict=True):
        units, parents, drawn, fractions = map(list, zip(*same, strict=True))
        stages.append(
            Stage(
                None if units[0] is None else numbered(units, list(map(len, parents))),
                numbered(parents, list(map(len, drawn))),
                np.concatenate(drawn),
                np.concatenate(fractions),
            )
        )
    design = Design(
        np.concatenate([own.weights for own in designs]), tuple(stages), designs[0].lonely
    )
    codes, every = np.repeat(np.arange(len(values)), list(map(len, values))), np.concatenate(values)
    groups = Groups(pl.DataFrame({"repeat": np.arange(len(values))}), codes, [])
    return Domains(design, np.arange(len(codes)), codes, [every], groups).where(~np.isnan(every))


def applied(estimator: str, found: Domains, level: float) -> Floats:
    """Each sample's estimate and bounds."""
    (values,) = found.values
    if estimator == "median":
        columns = quantile_columns(found, np.array([0.5]), level)
        ends = (
            np.nan_to_num(columns["low"], nan=-np.inf),
            np.nan_to_num(columns["high"], nan=np.inf),
        )
        return np.array([columns["estimate"], *ends])
    if estimator == "proportion":
        if ((values != 0) & (values != 1)).any():
            raise LikelierError("A proportion needs a column of 0 and 1.")
        columns = share_columns(found, values, level, "beta")
        return np.array([columns[name] for name in ("estimate", "low", "high")])
    spread = found.total(values) if estimator.startswith("total") else found.mean(values)
    return np.array(
        [spread.estimate, *bounds(spread, level, "t" if estimator.endswith("_t") else "skew")]
    )


def aim(estimator: str, values: Floats) -> tuple[float, Floats | None]:
    """The truth, and the values whose estimated total varies as the estimate does, if there are any."""
    known = values[~np.isnan(values)]
    if estimator == "median":
        return float(np.quantile(known, 0.5, method="inverted_cdf")), None
    if estimator.startswith("total"):
        return float(known.sum()), np.nan_to_num(values)
    return float(known.mean()), np.nan_to_num(values - known.mean()) / len(known)
