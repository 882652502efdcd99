"""Rules that are more than chance.

A rule is tested against every rule with only a part of its antecedent, the empty part included:
once over all baskets, and once within strata of basket size, since big baskets hold everything. Its
p-value is the largest of these. As in Webb's layered critical values, each size of rule has a share
of alpha, divided among all the rules of that size that the items could form, searched or not.
"""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from likelier.baskets import room, subsets
from likelier.baskets.baskets import as_baskets
from likelier.baskets.room import Room, Watch
from likelier.baskets.rule_search import Logged, rule_table
from likelier.baskets.rules import Rules
from likelier.baskets.search import Sets, Target, expanded, search
from likelier.baskets.stock import Items, Stock
from likelier.baskets.strata import Strata
from likelier.baskets.subset_kernels import productive
from likelier.core import limits, progress
from likelier.core.arrays import Codes, Floats
from likelier.core.errors import check_chance, check_number, check_whole, option
from likelier.core.threads import AnyExecutor, spread, using
from likelier.core.words import counted, figure, percent

_FEWEST_BASKETS = 5
_SETS_A_TASK = 2**15
_CELLS_A_TASK = 2**23
_SENTENCES = 10


@dataclass(frozen=True, repr=False, eq=False)
class SignificantRules(Rules):
    """The table also has ``p_value``, corrected for the search. The strongest evidence is first."""

    def findings(self) -> list[str]:
        """The strongest rules, each about items that no earlier one names."""
        sentences: list[str] = []
        told: set[object] = set()
        for before, after, count, _, confidence, lift, *_ in self.table.head(5000).iter_rows():
            if told.isdisjoint(before + after) and len(sentences) < _SENTENCES:
                told.update(before + after)
                sentences.append(
                    f"- Of {round(count / confidence):,} baskets with {' and '.join(map(str, before))}, "
                    f"{percent(confidence, 2)} also hold {after[0]}: {figure(lift, 2)} times its "
                    f"usual {percent(confidence / lift, 2)}."
                )
        caution = (
            "Association is not cause: a season, a promotion or a customer may lie behind both."
        )
        return [*sentences, caution] if sentences else []

    def shown_tables(self) -> list[pl.DataFrame]:
        return []


def significant_rules(
    baskets: object,
    alpha: float = 0.05,
    *,
    min_support: float | None = None,
    min_count: int | None = None,
    min_confidence: float = 0,
    min_lift: float = 0,
    max_size: int = 4,
    containing: Items = None,
    consequent: Items = None,
    top: int | None = None,
    threads: int | None = None,
    executor: AnyExecutor = None,
) -> SignificantRules:
    """Find the rules, with one item as the consequent, that beat every simpler rule.

    The tests allow for the size of baskets and of the search: the chance that any rule at all is
    false is at most ``alpha``. The other parameters are those of ``rules``; none is needed.

    Examples
    --------
    >>> baskets = [["tea", "milk"], ["bread", "jam"], ["tea", "milk"], ["eggs", "bread"]] * 30
    >>> significant_rules(baskets, consequent="milk").table["antecedent", "count", "lift"].rows()
    [(['tea'], 60, 2.0)]
    """
    check_chance("alpha", alpha, 0.05)
    check_whole("max_size", max_size, 2, limits.TESTED_SIZE)
    if top is not None:
        check_whole("top", top, 1)
    confidence, lift = (
        room.share("min_confidence", min_confidence),
        check_number("min_lift", min_lift),
    )
    with using(threads, executor):
        held = as_baskets(baskets)
        stock = held.stock
        floor = room.least_count(min_support, min_count, stock.size) or _FEWEST_BASKETS
        target = Target.asked(stock, 2, max_size, containing, consequent).at(floor)
        tester, tables = _Tester(stock, target, alpha), []
        reaches: list[int] = []
        for size in range(2, max_size + 1):
            with progress.watcher.task(f"Testing rules of {size} items"):
                count, sets = _affordable(stock, Target(floor, max_size=size), reaches[-1:])
                tables.append(tester.rules(sets, size))
            reaches.append(count)
    table = pl.concat(tables).filter(pl.col("confidence") >= confidence, pl.col("lift") >= lift)
    table = table.sort(["p_value", "confidence"], descending=[False, True], maintain_order=True)
    found, among = table.height, f"in {counted(stock.size, 'basket')}"
    among += ", of those asked for," * any([confidence, lift, target.required, target.one_of])
    answer = f"No rule {among} is more than chance would give."
    if found:
        verb = "is" if found == 1 else "are"
        answer = f"{counted(found, 'rule')} {among} {verb} more than chance."
    notes = [
        *held.notes,
        f"A rule must beat every simpler rule, also among baskets of like size. The chance that any "
        f"is false is at most {percent(alpha)}, if the baskets are independent.",
        _reach_text(reaches),
    ]
    if top is not None and top < found:
        table = table.head(top)
        notes.append(f"{option('top', top)} keeps the strongest.")
    return SignificantRules(answer, table.with_columns(pl.col("p_value").exp()), tuple(notes), held)


def _reach_text(counts: list[int]) -> str:
    least = f"in at least {counted(counts[0], 'basket')}"
    if len(set(counts)) == 1:
        return f"Tried rules of up to {len(counts) + 1} items {least}."
    larger = ", ".join(f"of {size} in {count:,}" for size, count in enumerate(counts[1:], 3))
    return f"Tried rules of 2 items {least}, {larger}."


def _affordable(stock: Stock, target: Target, earlier: list[int]) -> tuple[int, Sets]:
    """The lowest count, near enough, at which the sets are few enough to test; and those sets."""
    space = Room(math.inf, 0, 0, limits.TESTED_SETS + len(stock.counts))

    def attempt(count: int) -> list[Codes] | None:
        return search(stock, target.at(count), Watch(space))

    # It is seldom far above the floor, and a search that fails is cut short, so look from below.
    count = too_low = max([target.min_count, *earlier])
    while (logs := attempt(count)) is None:
        if count > stock.most:
            return count, expanded(stock, target, [])
        too_low, count = count, 2 * count
    while count > max(1.25 * too_low, too_low + 1):
        if (found := attempt(middle := max(math.isqrt(count * too_low), too_low + 1))) is None:
            too_low = middle
        else:
            count, logs = middle, found
    return count, expanded(stock, target, logs)


class _Tester:
    def __init__(self, stock: Stock, target: Target, alpha: float) -> None:
        self._stock, self._target, self._alpha = stock, target, alpha
        self._strata = Strata.by_size(stock)

    def _log_penalty(self, size: int) -> float:
        """What a p-value is multiplied by. The two rules of a pair are one test."""
        possible = math.comb(self._stock.frequent(self._target.min_count), size)
        halvings = min(size - 1, self._target.max_size - 2)
        return math.log(max(possible * (size if size > 2 else 1), 1) * 2**halvings)

    def rules(self, sets: Sets, size: int) -> pl.DataFrame:
        """The significant rules of one size, with the logarithms of their corrected p-values."""
        stock, target, index = self._stock, self._target, subsets.indexed(sets.rows, sets.counts)
        limit = math.log(self._alpha) - self._log_penalty(size)
        rows = np.flatnonzero(sets.rows.sizes == size)
        members = stock.codes_of(sets.rows.take(rows).items).reshape(-1, size)
        wanted = np.isin(members, target.required).sum(axis=1) == len(target.required)
        rows, members = rows[wanted], members[wanted]
        log_p, sides = np.empty(members.shape), np.empty((len(rows), size), dtype=np.int64)

        def screen(first: int) -> None:
            own, scratch = slice(first, first + _SETS_A_TASK), subsets.scratch(2**size)
            counts = np.empty(2**size, dtype=np.int64)
            productive(index, rows[own], stock.size, limit, scratch, counts, log_p[own], sides[own])

        spread(screen, range(0, len(rows), _SETS_A_TASK), 100 * len(rows))
        if size == 2:  # Rounding must not decide which way round a pair comes first.
            log_p[:, 1] = log_p[:, 0]
        if target.one_of:
            log_p[~np.isin(members, target.one_of)] = 0
        if self._strata.count > 1:
            self._retest(members, limit, log_p)
        kept, position = np.nonzero(log_p <= limit)
        after = stock.counts[members[kept, position]]
        log = np.stack([rows[kept], 1 << position, sides[kept, position], after], axis=1)
        table = rule_table(stock, Logged(sets, [log.astype(np.uint32).ravel()]))
        return table.with_columns(p_value=log_p[kept, position] + self._log_penalty(size))

    def _retest(self, members: Codes, limit: float, log_p: Floats) -> None:
        """A task takes sets with the same rarest items, whose baskets it then goes through once."""
        passed = np.flatnonzero((log_p <= limit).any(axis=1))
        passed = passed[np.argsort(members[passed].max(axis=1), kind="stable")]
        step = _CELLS_A_TASK // (self._strata.count << members.shape[1])

        def retest(first: int) -> None:
            rows = passed[first : first + step]
            self._strata.retest(members[rows], limit, own := log_p[rows])
            log_p[rows] = own

        spread(retest, range(0, len(passed), step), 1000 * len(passed))
