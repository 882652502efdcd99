"""Baskets in strata of about equal size, and the counts of given sets in each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from likelier.baskets import strata_kernels as kernels
from likelier.baskets.ragged import Ragged, grouped
from likelier.baskets.stock import Stock
from likelier.core.arrays import Codes, Floats, Ints

#: The largest basket of a stratum is under so many times the smallest.
_SIZE_RATIO = 1.15


@dataclass(frozen=True)
class Strata:
    stock: Stock
    of_basket: Ints
    count: int

    @classmethod
    def whole(cls, stock: Stock) -> Strata:
        return cls(stock, np.zeros(stock.size, dtype=np.int64), 1)

    @classmethod
    def by_size(cls, stock: Stock) -> Strata:
        sizes = stock.baskets.sizes
        steps = np.floor(np.log(np.arange(stock.longest + 1) + 0.5) / np.log(_SIZE_RATIO))
        used = np.unique(steps[np.bincount(sizes) > 0])
        return cls(stock, np.searchsorted(used, steps)[sizes], len(used))

    @cached_property
    def _holders(self) -> Ragged:
        order = np.argsort(self.of_basket.astype(np.uint8), kind="stable")
        places = self.stock.baskets.transposed(self.stock.counts, order)
        return places._replace(items=order.astype(np.uint32)[places.items])

    def counts(self, sets: Ragged) -> Codes:
        """By set, none of them empty, and by stratum. The sets' items are codes."""
        stock, out = self.stock, np.zeros((sets.rows, self.count), dtype=np.uint32)
        if sets.rows:
            rarest = sets.greatest()
            items = int(rarest.max()) + 1
            width = stock.most // 64 + self.count
            bits = np.empty(len(stock.baskets.items) // 64 + items * self.count + width, np.uint64)
            slots, words = np.zeros(items, dtype=np.int64), np.empty(width, dtype=np.int64)
            held, groups = (*self._holders,), (*grouped(rarest, items),)
            kernels.tally(
                (*stock.baskets,), held, self.of_basket, (*sets,), groups, slots, words, bits, out
            )
        return out

    def retest(self, members: Codes, limit: float, log_p: Floats) -> None:
        """Raise the log p-values of rules, by set and consequent, to what the strata support."""
        rows, size = members.shape
        counts = np.empty((2**size, rows, self.count), dtype=np.uint32)
        counts[0] = np.bincount(self.of_basket, minlength=self.count)
        items, places = np.unique(members, return_inverse=True)
        masks = [mask for mask in range(2**size) if mask.bit_count() > 1]
        parts = [items[:, None], *(members[:, mask >> np.arange(size) & 1 > 0] for mask in masks)]
        found = self.counts(Ragged.of_matrices(parts))
        counts[1 << np.arange(size)] = found[places.reshape(rows, size).T]
        counts[masks] = found[len(items) :].reshape(len(masks), rows, self.count)
        kernels.retest(counts, limit, np.empty((self.count, 4)), log_p)
