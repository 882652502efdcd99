"""Which cases to refer when people can review only so many: those that save most, early ones first.

A case's rank is a complex number, which NumPy orders by its real part and then its imaginary part.
"""

from collections.abc import Callable, Mapping
from operator import add
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from likelier.core import limits
from likelier.core.arrays import Flags, Floats, Ints
from likelier.decision.policy import TIE
from likelier.summaries.sample import Offer, sampled
from likelier.tables.batch import Batch
from likelier.tables.table import Table
from likelier.tables.types import Wanted

#: The cut at which no case is referred, and the one at which all are that it does not harm.
NONE, ALL = complex(-np.inf, 0), complex(0, np.inf)


class Queue(NamedTuple):
    ranks: NDArray[np.complex128]
    weights: Floats

    @classmethod
    def of(cls, savings: Floats, positions: Ints, weights: Floats | None = None) -> Queue:
        return cls(-savings + 1j * positions, np.ones(len(savings)) if weights is None else weights)

    def take(self, positions: Ints) -> Queue:
        return Queue(self.ranks[positions], self.weights[positions])

    def up_to(self, cut: complex) -> Flags:
        return np.less_equal(self.ranks, cut)

    def last_within(self, room: float, otherwise: complex) -> complex:
        """The last rank up to which the weights fit."""
        order = np.lexsort((self.ranks.imag, self.ranks.real))
        fitting = int(np.searchsorted(self.weights[order].cumsum(), room, "right"))
        return complex(self.ranks[order[fitting - 1]]) if fitting else otherwise


def _room(max_refer: float, total: float) -> float:
    return (max_refer * total if max_refer < 1 else max_refer) * (1 + TIE)


def within_quota(savings: Floats, max_refer: float, weights: Floats | None = None) -> Flags:
    """Of cases that are all at hand."""
    queue = Queue.of(savings, np.arange(len(savings)), weights)
    worthwhile = queue.take(np.flatnonzero(savings >= 0))
    return queue.up_to(worthwhile.last_within(_room(max_refer, queue.weights.sum()), NONE))


def find_cut(
    table: Table, wanted: Mapping[str, Wanted], queue_of: Callable[[Batch], Queue], max_refer: float
) -> complex:
    """The rank of the last case to refer, exactly. Where the cases are too many to hold, a sample
    shows between which ranks it lies, and the next pass holds only those."""

    def survey(after: complex, last: complex, among: float | None) -> tuple[Queue, int, Any]:
        def offer(batch: Batch) -> Offer[Queue, Floats]:
            queue = queue_of(batch)
            before = queue.up_to(after)
            inside = queue.take(np.flatnonzero(queue.up_to(last) & ~before))
            sums = [queue.weights.sum(), queue.weights[before].sum(), inside.weights.sum()]
            return Offer(inside, inside.ranks.imag.astype(np.int64), np.array(sums))

        sample, sums = sampled(
            table, wanted, offer, add, limits.SAMPLE_ROWS, 0, among=among, fill=False
        )
        return Queue(*map(np.concatenate, zip(*sample.rows, strict=True))), sample.seen, sums

    sure, tried, among = (NONE, ALL), (NONE, ALL), None
    while True:
        held, seen, (total, before, inside) = survey(*tried, among)
        room, count = _room(max_refer, total) - before, len(held.ranks)
        if room < 0 and tried[0] != sure[0]:
            sure = tried = sure[0], tried[0]
        elif room >= inside and tried[1] != sure[1]:
            sure = tried = tried[1], sure[1]
        elif room >= inside:
            return tried[1]
        elif count == seen:
            return held.last_within(room, tried[0])
        else:
            share, reach, weight = room / inside, min(3 / np.sqrt(count + 1), 1), held.weights.sum()
            low = held.last_within((share - reach) * weight, tried[0])
            high = (
                held.last_within((share + reach) * weight, tried[1])
                if share + reach < 1
                else tried[1]
            )
            sure, tried, among = tried, (low, high), seen * min(2 * reach, 1)
