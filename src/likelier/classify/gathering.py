"""The rows that a scorecard or a cross-validation holds: all of them, or else a seeded sample."""

from collections import Counter
from collections.abc import Callable, Mapping
from operator import add
from typing import NamedTuple

import numpy as np

from likelier.classify.training import Outcomes, check_class_count, outcomes
from likelier.core.arrays import Floats, Ints
from likelier.summaries.sample import Offer, Sample, affordable_rows, keys_at, safe_limits, sampled
from likelier.tables.labels import Label, LabelIndex, merge_spellings
from likelier.tables.part import Batch, joined
from likelier.tables.table import Table
from likelier.tables.types import Wanted

#: What fitting holds for each row and class, as a multiple of what it holds for a cell.
_CELLS_A_CLASS = 3


class Gathered(NamedTuple):
    known: Outcomes
    #: The rows with a known class, in all the table.
    rows: int
    #: Of a sample, the weight of each spelling of a class in all the table.
    totals: Mapping[Label, float] | None
    #: The classes of which a uniform sample had too few rows.
    scarce: list[Label]


def gather(
    table: Table,
    wanted: Mapping[str, Wanted],
    target: str,
    weights: str | None,
    seed: int,
    least: int,
    check: Callable[[Batch], object] = id,
) -> Gathered:
    """A sample has at least ``least`` rows of each class, or all that there are.

    ``check`` sees every batch, while a fault in it can still be named by its file and row.
    """

    def offer(batch: Batch) -> Offer[Batch, Counter[tuple[str, Label]]]:
        known = outcomes(batch, target, weights)
        check(known.batch)
        counts = known.totals if weights is None else np.bincount(known.codes)
        sums = Counter[tuple[str, Label]]({("unknown", ""): known.unknown})
        for label, total, count in zip(
            known.spellings, known.totals.tolist(), counts.tolist(), strict=True
        ):
            sums["weight", label], sums["rows", label] = total, count
        return Offer(known.batch, known.batch.positions, sums)

    sample, sums = sampled(table, wanted, offer, add, affordable_rows(len(wanted)), seed)
    totals, counts = (
        {own: sums[kind, own] for k, own in sums if k == kind} for kind in ("weight", "rows")
    )
    check_class_count(target, list(totals))
    rows = Sample[Batch](affordable_rows(len(wanted) + _CELLS_A_CLASS * len(totals)))
    rows.add(sample.pieces, sample.seen)
    del sample
    rows.prune()
    known = outcomes(joined(rows.rows), target, weights)._replace(unknown=sums["unknown", ""])
    if rows.held == rows.seen:
        return Gathered(known, rows.seen, None, [])

    classes, places, _ = merge_spellings(target, list(counts), np.array(list(counts.values())))
    index, sizes = LabelIndex(classes), np.bincount(places, list(counts.values()))
    held = np.bincount(_classes(known, index), minlength=len(classes))
    if (scarce := held < np.minimum(sizes, least)).any():
        rates = np.where(scarce, safe_limits(least, sizes), 0)

        def more(batch: Batch) -> tuple[Batch, Ints, Floats]:
            own = outcomes(batch, target, weights)
            codes, keys = _classes(own, index), keys_at(seed, own.batch.positions)
            kept = np.flatnonzero(keys < rates[codes])
            return own.batch.take(kept), codes[kept], keys[kept]

        batches, *marks = zip(*table.map(more, wanted), strict=True)
        codes, keys = map(np.concatenate, marks)
        order = np.lexsort((keys, codes))
        ranks = np.arange(len(order)) - np.searchsorted(codes[order], codes[order])
        both = [
            known.batch.where(~scarce[_classes(known, index)]),
            joined(batches).take(order[ranks < least]),
        ]
        known = outcomes(joined(both), target, weights)._replace(unknown=known.unknown)
    return Gathered(known, rows.seen, totals, [classes[at] for at in np.flatnonzero(scarce)])


def _classes(known: Outcomes, index: LabelIndex) -> Ints:
    return np.array([index.find(own) or 0 for own in known.spellings], np.int64)[known.codes]
