"""One pass over a population: how many rows each stratum and cluster has, and how large they are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from likelier.core.arrays import Codes, Floats, Ints, floats, kernel_input
from likelier.core.errors import LikelierError, option
from likelier.core.words import counted, figure, listed, quoted
from likelier.sampling.plan import Plan
from likelier.summaries.coding import Coder
from likelier.summaries.groups import UNWEIGHTED, by_code, named_groups
from likelier.summaries.powers import Adder, Powers
from likelier.tables.batch import Batch
from likelier.tables.columns import numbers
from likelier.tables.table import Table
from likelier.tables.types import NUMBER, Wanted


class Lot(NamedTuple):
    """A batch with each row's code of stratum and cluster, and its size; no sizes means all are 1."""

    batch: Batch
    codes: Codes
    sizes: Floats


def wanted_by(plan: Plan) -> dict[str, Wanted]:
    """Strata and clusters are coded as they are spelt, and only their distinct names are typed."""
    return dict.fromkeys(filter(None, [plan.size, plan.column]), NUMBER)


def coder_of(plan: Plan, seen: Sequence[pl.DataFrame] = ()) -> Coder:
    return Coder(list(dict.fromkeys([*plan.strata, *plan.clusters])), seen)


def lots(plan: Plan, coder: Coder, batches: Iterator[Batch]) -> Iterator[Lot]:
    for batch in batches:
        sizes = UNWEIGHTED if plan.size is None else _sizes(batch, plan.size, plan.min_size)
        yield Lot(batch, coder.codes(batch, coder.whole_numbers(batch)), sizes)


def _sizes(batch: Batch, name: str, least: float | None) -> Floats:
    (sizes,) = numbers(batch, [name])
    if least is not None:
        sizes = kernel_input(np.fmax(np.abs(sizes), least))
    if (wrong := ~((sizes > 0) & (sizes < 1e150))).any():
        row = int(wrong.argmax())
        raise LikelierError(
            f"{batch.place(row)}: the size {quoted(name)} is "
            f"{'blank' if np.isnan(sizes[row]) else figure(sizes[row])}, so the row could never be "
            f"drawn. Sample such rows apart, or give {option('min_size', 1)}, which ignores signs "
            "and counts anything smaller as that."
        )
    return sizes


@dataclass(frozen=True)
class Census:
    """A cell is a cluster, or a stratum where there are no clusters."""

    #: By code.
    cells: Ints
    #: By cell.
    strata: Ints
    rows: Ints
    sizes: Floats
    #: By stratum.
    keys: pl.DataFrame
    sds: Floats | None
    #: The cells and sizes of the rows that may be too large to leave to chance.
    largest: tuple[Ints, Floats]
    notes: list[str]


class Counting:
    """Adds up lots by code, row after row, so that no sum depends on where the batches end."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self.coder = plan, coder_of(plan)
        self.rows, self._sizes, self._adder = np.zeros(0), np.zeros(0), Adder(1, 3)
        self._merged: Powers | None = None
        self._largest = [(np.zeros(0, dtype=np.uint32), np.zeros(0))]
        self._held, self._room = 0, 100_000
        #: The row in which each code first appears.
        self._firsts: list[Ints] = []

    def add(self, lot: Lot) -> None:
        plan, size = self._plan, self.coder.size
        if more := size - len(self.rows):
            self._firsts.append(lot.batch.row_numbers[self.coder.fresh])
            self.rows, self._sizes = (np.pad(own, (0, more)) for own in (self.rows, self._sizes))
        self.rows += np.bincount(lot.codes, minlength=size)
        if plan.size:
            np.add.at(self._sizes, lot.codes, lot.sizes)
            if not (plan.clusters or plan.replace):
                self._hold(lot.codes, lot.sizes)
        if plan.column:
            (values,) = numbers(lot.batch, [plan.column])
            known = np.isfinite(values)
            self._adder.add(lot.codes[known], [kernel_input(values[known])], UNWEIGHTED, size)

    @property
    def _powers(self) -> Powers:
        return self._merged or Powers(*self._adder.arrays)

    def absorb(self, later: Counting) -> Codes:
        """Take in a later partition's counts, and give our code for each of its own."""
        known, codes = len(self.rows), self.coder.absorb(later.coder.rows)
        if len(later.rows):
            sums = by_code(
                (self.rows, self._sizes), (later.rows, later._sizes), codes, self.coder.size
            )
            self.rows, self._sizes = sums
            firsts = np.concatenate(later._firsts)
            self._firsts.append(firsts[codes[: len(firsts)] >= known])
            for own, sizes in later._largest:
                self._hold(codes[own], sizes)
            if self._plan.column:
                self._merged = self._powers.merged(later._powers, codes, self.coder.size)
        return codes

    def _hold(self, codes: Codes, sizes: Floats) -> None:
        """No more than n of a stratum's rows can be certain, and those are its largest."""
        self._largest.append((codes, sizes))
        self._held += len(codes)
        if self._held > self._room and (n := self._plan.n):
            codes, sizes = map(np.concatenate, zip(*self._largest, strict=True))
            rank = pl.col("size").rank("ordinal", descending=True).over("code")
            kept = pl.DataFrame({"code": codes, "size": sizes}).filter(rank <= n)
            self._largest, self._held = (
                [(kept["code"].to_numpy(), kept["size"].to_numpy())],
                kept.height,
            )
            self._room = max(self._room, 2 * self._held)

    def spreads(self, groups: Ints, count: int) -> Floats | None:
        """The standard deviation of the plan's column in groups of codes."""
        if not self._plan.column:
            return None
        n, _, squares, _ = self._powers.pooled(groups, count).sums
        return _sds(n, squares)

    def finished(self, table: Table) -> Census:
        plan, keys = self._plan, self.coder.keys
        if not self.rows.any():
            raise LikelierError(f"There are no rows in {table.name} to draw from.")
        keys = table.typed(Batch(keys, table.name, np.concatenate(self._firsts)), wanted_by(plan))
        named = named_groups(pl.DataFrame([keys[name] for name in plan.strata]), self.rows)
        strata, labels, notes = named.positions, named.keys, named.notes
        if (blank := strata < 0).any():
            strata, labels = np.where(blank, named.size, strata), labels.vstack(labels.clear(1))
            some = counted(self.rows[blank].sum(), "row")
            notes.append(f"Took the {some} with a blank {listed(plan.strata, 'or')} as a stratum.")
        cells, owners = strata, np.arange(strata.max() + 1)
        if plan.clusters:
            cells, owners = self._clusters(keys, strata, notes)
        rows = np.bincount(cells, self.rows).astype(np.int64)
        sizes = floats(np.bincount(cells, self._sizes if plan.size else self.rows))
        sds = self.spreads(strata, owners[-1] + 1)
        if sds is not None and plan.clusters:  # It is the clusters' totals that vary.
            totals, n = (
                np.bincount(cells, self._powers.totals[0]),
                np.bincount(owners),
            )
            gaps = totals - (np.bincount(owners, totals) / n)[owners]
            sds = _sds(floats(n), floats(np.bincount(owners, gaps**2)))
        codes, largest = map(np.concatenate, zip(*self._largest, strict=True))
        return Census(cells, owners, rows, sizes, labels, sds, (cells[codes], largest), notes)

    def _clusters(self, keys: pl.DataFrame, strata: Ints, notes: list[str]) -> tuple[Ints, Ints]:
        names = self._plan.clusters
        named = named_groups(keys[names], self.rows)
        if (blank := named.positions < 0).any():
            raise LikelierError(
                f"{listed(names, 'or')} is blank in {counted(self.rows[blank].sum(), 'row')}, but "
                "every row needs a cluster."
            )
        distinct, cells = np.unique(strata * named.size + named.positions, return_inverse=True)
        notes += named.notes
        if len(distinct) > named.size:
            notes.append("A cluster with rows in several strata counts as one cluster in each.")
        return cells, distinct // named.size


def _sds(n: Floats, squares: Floats) -> Floats:
    return np.where(n > 1, np.sqrt(squares.clip(0) / np.maximum(n - 1, 1)), np.nan)
