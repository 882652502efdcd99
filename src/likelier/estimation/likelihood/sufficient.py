"""Reducing rows to what a family's likelihood needs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from likelier.core.arrays import Flags, Floats, kernel_input
from likelier.core.display import text_table
from likelier.core.errors import LikelierError
from likelier.estimation.likelihood.families import ABOVE_ZERO, STATISTICS, Family
from likelier.estimation.likelihood.sample import Kept, Statistics
from likelier.estimation.reporting import keyed
from likelier.summaries.groups import Groups, Rows, named_groups
from likelier.summaries.powers import Adder, Powers
from likelier.summaries.segments import Segments
from likelier.tables.batch import stacked
from likelier.tables.names import fold


@dataclass(frozen=True, repr=False, eq=False)
class Sufficient:
    """All that a family's likelihood needs of some rows. Two add up, and ``fit`` takes one as data."""

    family: Family
    column: str
    keys: pl.DataFrame
    powers: dict[str, Powers]
    #: The value that is a success, if one was.
    event: str = ""

    @property
    def table(self) -> pl.DataFrame:
        """By group, ``n`` and the mean of each statistic; and a variance where one is needed."""
        columns = {"n": next(iter(self.powers.values())).weight}
        for name, own in self.powers.items():
            if self.family.name != "categorical":
                columns["mean" if name == "x" else f"mean_{name}"] = own.mean
            if self.family.name.endswith("normal"):
                with np.errstate(invalid="ignore"):
                    columns["variance" if name == "x" else f"variance_{name}"] = (
                        own.sums[2] / own.weight
                    )
        return keyed(self.keys, columns)

    def __repr__(self) -> str:
        return f"Sufficient for {self.family.name}, of {self.column}:\n{text_table(self.table)}"

    def __add__(self, other: Sufficient) -> Sufficient:
        if not isinstance(other, Sufficient):
            return NotImplemented
        kinds = {(own.family.name, fold(own.event), *own.keys.columns) for own in (self, other)}
        if len(kinds) > 1:
            raise LikelierError(
                "Sufficient statistics add up only for the same family, value and groups."
            )
        both = {
            name: Powers.stacked([own, other.powers[name]]) for name, own in self.powers.items()
        }
        keys = stacked([self.keys, other.keys])
        groups = named_groups(keys, next(iter(both.values())).weight)
        return replace(self, keys=groups.keys, powers=_pooled(both, groups))

    def __radd__(self, other: object) -> Sufficient:
        return self if other == 0 else NotImplemented


def _pooled(powers: dict[str, Powers], groups: Groups) -> dict[str, Powers]:
    return {name: own.pooled(groups.positions, groups.size) for name, own in powers.items()}


class Reduced(NamedTuple):
    """The data as one family sees them."""

    sample: Statistics
    #: The same, as if no row were censored, for a first guess.
    rough: Statistics
    #: By group: the rows, and those of them that are not censored.
    n: Floats
    events: Floats

    @classmethod
    def of(cls, powers: dict[str, Powers]) -> Reduced:
        n = next(iter(powers.values())).weight
        sample = Statistics(powers, np.arange(len(n)))
        return cls(sample, sample, n, n * sample.mean("observed") if "observed" in powers else n)


def possible(family: Family, x: Floats, observed: Floats | None) -> Flags:
    """A row that is censored at 0 says nothing, and so does no harm."""
    holds = family.support.holds(x)
    return (
        holds
        if observed is None or family.support is not ABOVE_ZERO
        else holds | (x == 0) & (observed == 0)
    )


def statistics(family: Family, batches: Iterable[Rows]) -> dict[str, Powers]:
    """By code. The rows have their values, and then any second column."""
    adders = {name: Adder(1, 3) for name in family.statistics}
    for rows in batches:
        x, second = rows.values[0], rows.values[1] if len(rows.values) > 1 else np.ones(1)
        for name, adder in adders.items():
            values = kernel_input(np.broadcast_to(STATISTICS[name](x, second), x.shape))
            adder.add(rows.codes, [values], rows.weights, rows.size)
    return {name: Powers(*adder.arrays) for name, adder in adders.items()}


def summed(powers: dict[str, Powers], groups: Groups) -> Reduced:
    return Reduced.of(_pooled(powers, groups))


def reduced(family: Family, batches: Sequence[Rows], groups: Groups, *, censored: bool) -> Reduced:
    """From rows that are held, of which those are kept that the statistics cannot stand for."""
    if not censored or family.censoring == "summed":
        whole = summed(statistics(family, batches), groups)
        if family.has_sufficient:
            return whole
        sample = replace(whole.sample, kept=Kept(Segments.of(batches, groups)))
        return whole._replace(sample=sample, rough=sample)
    n = groups.totals(Segments.uses(batches))
    if family.support is ABOVE_ZERO:
        batches = [
            rows if rows.values[0].all() else rows.where(rows.values[0] > 0) for rows in batches
        ]
    rough = summed(statistics(family, batches), groups).sample
    seen = summed(statistics(family, (rows.where(rows.values[1] > 0) for rows in batches)), groups)
    if family.has_sufficient:
        batches = [rows.where(rows.values[1] == 0) for rows in batches]
    rows = Segments.of([rows._replace(values=rows.values[:1]) for rows in batches], groups)
    kept = Kept(rows.sorted().distinct() if family.has_sufficient else rows)
    return Reduced(replace(seen.sample, kept=kept), replace(rough, kept=kept), n, seen.n)
