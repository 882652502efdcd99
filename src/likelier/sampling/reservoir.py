"""A simple or stratified random sample in one pass: the rows of each stratum with the smallest keys.

How many a stratum gives is known only at the end. Until then it keeps the rows under a limit that
leaves a wide margin. Should that prove too few, a second pass takes the same rows as a luckier first.
"""

import numpy as np

from likelier.core.arrays import Codes, Floats, Ints
from likelier.sampling.allocation import LEAST, bounded, shares_of
from likelier.sampling.census import Census, Counting, Lot
from likelier.sampling.plan import Plan
from likelier.summaries.coding import Coder
from likelier.summaries.sample import random_keys, safe_limits, smallest_of_each
from likelier.tables.batch import Batch, joined

_SPARE_ROWS = 20_000


class Reservoir:
    def __init__(
        self, plan: Plan, seed: int, rows: int, final: tuple[Coder, Floats] | None = None
    ) -> None:
        """The table has about so many ``rows``. ``final`` has limits by the codes of an earlier pass."""
        self._plan, self._seed, self._rows, self._final = plan, seed, rows, final
        self._limits = np.zeros(0)
        self._batches: list[Batch] = []
        self._marks: list[tuple[Ints, Floats, Ints]] = []
        self._held, self._room = 0, _SPARE_ROWS

    def add(self, lot: Lot, counting: Counting) -> None:
        batch, keys = lot.batch, random_keys(self._seed, lot.batch.start, len(lot.codes))
        if (more := counting.coder.size - len(self._limits)) > 0:
            new = np.ones(more)
            if self._final is not None:
                coder, limits = self._final
                new = np.append(limits, 1).take(coder.absorb(counting.coder.rows[-1:]), mode="clip")
            self._limits = np.append(self._limits, new)
        rows = np.flatnonzero(keys < self._limits.max(initial=1e-300))
        rows = rows[keys[rows] < self._limits[lot.codes[rows]]]
        if self._held + len(rows) > self._room:
            self.tighten(counting)
            rows = rows[keys[rows] < self._limits[lot.codes[rows]]]
            self._room = 2 * (self._held + len(rows)) + _SPARE_ROWS
        self._batches.append(batch.take(rows))
        self._marks.append((lot.codes[rows].astype(np.int64), keys[rows], batch.start + rows))
        self._held += len(rows)

    def absorb(self, later: Reservoir, codes: Codes, counting: Counting) -> None:
        """Take in a later partition's rows, once ``counting`` has taken in its counts."""
        self._limits = np.pad(
            self._limits, (0, len(counting.rows) - len(self._limits)), constant_values=1
        )
        self._limits[codes] = np.minimum(self._limits[codes], later._limits)
        self._batches += later._batches
        self._marks += [(codes[own].astype(np.int64), keys, at) for own, keys, at in later._marks]
        self._held += later._held
        if self._held > self._room:
            self.tighten(counting)
            self._room = 2 * self._held + _SPARE_ROWS

    def tighten(self, counting: Counting) -> None:
        plan, rows = self._plan, counting.rows
        if self._final is not None or not rows.any():
            return
        total = float(plan.n or (plan.fraction or 0) * rows.sum())
        if plan.n and plan.rule == "proportional" and self._rows:
            total *= min(1.03 * rows.sum() / self._rows, 1)
        if plan.rule is None:
            wanted = np.full(len(rows), plan.most_stated)
        else:
            shares = shares_of(plan.rule, rows, counting.spreads(np.arange(len(rows)), len(rows)))
            wanted = bounded(total, shares, np.minimum(rows, LEAST), rows)
        margin = 1 if plan.rule == "proportional" else 2  # For shares that later rows will move.
        self._limits = np.minimum(self._limits, safe_limits(margin * wanted, rows))
        if self._batches:
            batch, (codes, keys, positions) = self._merged()
            kept = np.flatnonzero(keys < self._limits[codes])
            self._batches, self._held = [batch.take(kept)], len(kept)
            self._marks = [(codes[kept], keys[kept], positions[kept])]

    def _merged(self) -> tuple[Batch, tuple[Ints, Floats, Ints]]:
        codes, keys, positions = map(np.concatenate, zip(*self._marks, strict=True))
        return joined(self._batches), (codes, keys, positions)

    def smallest(self, census: Census, wanted: Ints) -> tuple[Batch, Ints, Ints] | None:
        """The rows in their order, with their positions and strata; None if too few were kept."""
        batch, (codes, keys, positions) = self._merged()
        strata, limits = census.cells[codes], np.ones(len(wanted))
        np.minimum.at(limits, census.cells, self._limits)
        if (np.bincount(strata, keys < limits[strata], len(wanted)) < wanted).any():
            return None
        kept = smallest_of_each(strata, keys, wanted)
        return batch.take(kept), positions[kept], strata[kept]
