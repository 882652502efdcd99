"""From frequent sets to the table of their rules."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from likelier.baskets import room, subsets
from likelier.baskets import subset_kernels as kernels
from likelier.baskets.itemsets import sets_within
from likelier.baskets.ragged import Ragged
from likelier.baskets.room import Room, Watch
from likelier.baskets.search import Sets, Target
from likelier.baskets.search_kernels import LOG
from likelier.baskets.stock import Stock
from likelier.baskets.subset_kernels import RULE, Demands
from likelier.core import threads
from likelier.core.arrays import Codes

_SETS_A_TASK = 4096


class Logged(NamedTuple):
    """Rules in their compact form, the most frequent first."""

    sets: Sets
    logs: Sequence[Codes]

    @property
    def rules(self) -> int:
        return sum(map(len, self.logs)) // RULE

    def leading(self, count: int, order: str) -> Logged:
        """Only those that may be among the first so many by confidence or lift."""
        logs = []
        for log in self.logs:
            rules = log.reshape(-1, RULE)
            divisors = rules[:, 2] * (rules[:, 3].astype(np.float64) if order == "lift" else 1)
            scores = self.sets.counts[rules[:, 0]] / divisors
            if len(rules) > count:
                near = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
                rules = rules[np.sort(near[np.argsort(-scores[near], kind="stable")[:count]])]
            logs.append(rules.ravel())
        return self._replace(logs=logs)


def find_rules(stock: Stock, target: Target, demands: Demands, watch: Watch) -> Logged | Watch:
    """The rules; or the watch over the itemsets or over the rules, whichever did not fit.

    ``watch`` is for the itemsets, whose room the rules then share.
    """
    sets = sets_within(stock, replace(target, min_size=1), watch)
    if sets is None:
        return watch
    known = sets
    if named := sorted({*target.required, *target.one_of}):
        missing = subsets.missing_subsets(stock, sets, named, watch.room)
        if missing is None:
            return watch
        known = Sets.stacked([sets, missing])
    left = watch.room.gigabytes - watch.room.taken(watch.size)
    watch = watch.next(Room(left, room.RULE_BYTES, watch.room.item_bytes))
    allowed = np.isin(sets.rows.items if target.one_of else [], stock.values[list(target.one_of)])

    def work() -> list[Codes]:
        index = subsets.indexed(known.rows, known.counts)

        def find(first: int) -> Codes:
            span = first, min(first + _SETS_A_TASK, len(sets.counts))
            totals, guess = (
                watch.new_totals(),
                sets.rows.offsets[span[1]] - sets.rows.offsets[first],
            )
            while True:
                log, totals[:] = np.empty(RULE * guess, dtype=np.uint32), 0
                found = kernels.find_rules(
                    index, known.counts, span, demands, allowed, subsets.scratch(), log, totals,
                    watch.mode,
                )  # fmt: skip
                if found <= guess or watch.mode[0] != LOG or not watch.room.holds(watch.size):
                    return log[: RULE * found]
                guess = found

        firsts = range(0, len(sets.counts), _SETS_A_TASK)
        return threads.spread(find, firsts, 4 * len(sets.rows.items))

    logs = watch.over("Finding rules", work, brief=len(sets.counts) < 10 * _SETS_A_TASK)
    return watch if logs is None else Logged(sets, logs)


def rule_table(stock: Stock, logged: Logged) -> pl.DataFrame:
    (rows, set_counts), logs = logged
    sizes = [(len(log) // RULE, *kernels.measure_rules(rows.offsets, log)) for log in logs]
    starts = np.cumsum([(0, 0, 0), *sizes], axis=0)
    rules, before, after = starts[-1]
    starts[:, 2] += before
    ends, items = np.empty((2, rules + 1), np.int64), np.empty(before + after, rows.items.dtype)
    counts, measures = np.empty(rules, dtype=np.int64), np.empty((3, rules))
    ends[:, 0] = 0, before

    def write(task: int) -> None:
        sets, start = (*rows, set_counts), tuple(starts[task])
        kernels.write_rules(sets, logs[task], stock.size, start, ends, items, counts, measures)

    threads.spread(write, range(len(logs)), len(items))
    ends[1] -= before
    return pl.DataFrame({
        "antecedent": stock.lists("", Ragged(ends[0], items[:before])),
        "consequent": stock.lists("", Ragged(ends[1], items[before:])),
        "count": counts,
        **dict(zip(("support", "confidence", "lift"), measures, strict=True)),
    })  # fmt: skip
