"""The rows that a scorecard or a cross-validation holds: all of them, or else a seeded sample."""

from collections import Counter
from collections.abc import Callable, Mapping
from operator import add
from typing import NamedTuple

import numpy as np

from likelier.classify.training import Outcomes, check_class_count, outcomes, weights_of
from likelier.core import limits
from likelier.core.arrays import Floats, Ints
from likelier.summaries.sample import (
    Offer,
    Sample,
    affordable_rows,
    held_rows,
    keys_at,
    safe_limits,
    sampled,
    smallest_of_each,
)
from likelier.tables.batch import Batch, joined
from likelier.tables.labels import Label, LabelIndex, merge_spellings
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
    if table.in_memory and table.rows <= affordable_rows(
        len(wanted) + _CELLS_A_CLASS * limits.CLASSES
    ):
        known = outcomes(table.stream(lambda own: joined(list(own)), wanted), target, weights)
        check(known.batch)
        return Gathered(known, len(known.codes), None, [])

    def offer(batch: Batch) -> Offer[Batch, Counter[tuple[str, Label]]]:
        known = outcomes(batch, target, weights)
        check(known.batch)
        counts = known.totals if weights is None else np.bincount(known.codes)
        sums = Counter[tuple[str, Label]]({("unknown", ""): known.unknown})
        for label, total, count in zip(
            known.spellings, known.totals.tolist(), counts.tolist(), strict=True
        ):
            sums["weight", label], sums["rows", label] = total, count
        return Offer(
            known.batch, known.batch.positions, sums, None if weights is None else known.weights
        )

    sample, sums = sampled(table, wanted, offer, add, affordable_rows(len(wanted)), seed)
    totals, counts = (
        {own: sums[kind, own] for k, own in sums if k == kind} for kind in ("weight", "rows")
    )
    check_class_count(target, list(totals))
    rows = Sample[Batch](affordable_rows(len(wanted) + _CELLS_A_CLASS * len(totals)), sample.limit)
    rows.add(sample.pieces, sample.seen)
    del sample
    rows.prune()
    known = outcomes(held_rows(rows, weights), target, weights)._replace(
        unknown=sums["unknown", ""]
    )
    if rows.held == rows.seen:
        return Gathered(known, rows.seen, None, [])

    classes, places, _ = merge_spellings(target, list(counts), np.array(list(counts.values())))
    index, sizes = LabelIndex(classes), np.bincount(places, list(counts.values()))
    held = np.bincount(class_codes(known, index), minlength=len(classes))
    if (scarce := held < np.minimum(sizes, least)).any():
        rates = np.where(scarce, safe_limits(least, sizes), 0)

        def more(batch: Batch) -> tuple[Batch, Ints, Floats]:
            own = outcomes(batch, target, weights)
            codes, keys = class_codes(own, index), keys_at(seed, own.batch.positions)
            kept = np.flatnonzero(keys < rates[codes])
            return own.batch.take(kept), codes[kept], keys[kept]

        batches, *marks = zip(*table.map(more, wanted), strict=True)
        codes, keys = map(np.concatenate, marks)
        extra = joined(batches).take(smallest_of_each(codes, keys, np.full(len(classes), least)))
        if weights is not None:  # The classes' shares are put right later.
            own = weights_of(extra, weights)
            extra = extra.with_column(weights, own * (known.weights.min() / own.mean()))
        both = [known.batch.where(~scarce[class_codes(known, index)]), extra]
        known = outcomes(joined(both), target, weights)._replace(unknown=known.unknown)
    return Gathered(known, rows.seen, totals, [classes[at] for at in np.flatnonzero(scarce)])


def class_codes(known: Outcomes, index: LabelIndex) -> Ints:
    """Each row's class, as its position in an index that has them all."""
    return np.array([index.find(own) or 0 for own in known.spellings], np.int64)[known.codes]
