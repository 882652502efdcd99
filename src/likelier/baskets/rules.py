"""Association rules at given thresholds, their measures, and recommendations from them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from likelier.baskets import room
from likelier.baskets.baskets import Baskets, as_baskets
from likelier.baskets.itemsets import SPARE_ROWS, set_room, threshold_text
from likelier.baskets.measures import MEASURES, Counts
from likelier.baskets.recommendation import Recommender
from likelier.baskets.room import Room, Watch
from likelier.baskets.rule_search import Logged, find_rules, rule_table
from likelier.baskets.search import Target
from likelier.baskets.stock import Items, Stock
from likelier.baskets.subset_kernels import Demands
from likelier.core.errors import LikelierError, check_choice, check_number, check_whole, option
from likelier.core.result import Result
from likelier.core.threads import AnyExecutor, using
from likelier.core.words import counted, percent
from likelier.estimation.intervals import normal_quantile

ORDERS = ("count", "confidence", "lift")


@dataclass(frozen=True, repr=False, eq=False)
class Rules(Result):
    """``table`` has ``antecedent``, ``consequent``, ``count``, ``support``, ``confidence``, ``lift``."""

    baskets: Baskets

    def with_measures(self, *names: str, level: float = 0.95) -> Self:
        """Add columns: ``"leverage"``, ``"conviction"``, the ``"supports"`` of the two sides, and
        ``"intervals"`` for confidence and lift. With no name, all of them.

        Examples
        --------
        >>> found = rules([["a", "b"], ["a", "b"], ["a"], ["c"]], min_count=2, consequent="b")
        >>> found.with_measures("leverage").leverage
        0.125
        """
        asked = [one for name in names for one in ([name] if isinstance(name, str) else name)]
        for name in asked:
            check_choice("A measure", name, MEASURES)
        normal_quantile(level)
        total, (both, confidence, lift) = (
            self.baskets.stock.size,
            self.table[list(ORDERS)].to_numpy().T,
        )
        counts = Counts(
            both, np.rint(both / confidence), np.rint(confidence / lift * total), total, level, []
        )
        columns = {
            n: own for name in asked or MEASURES for n, own in MEASURES[name](counts).items()
        }
        added = (pl.Series(name, values, nan_to_null=True) for name, values in columns.items())
        all_notes = tuple(dict.fromkeys([*self.notes, *counts.notes]))
        return replace(self, table=self.table.with_columns(added), notes=all_notes)

    @cached_property
    def _recommender(self) -> Recommender:
        return Recommender(self.baskets.stock, self.table)

    def recommend(self, basket: object, top: int = 5, *, threads: int | None = None) -> Result:
        """The items that the rules suggest for a basket, or for each of many, the surest first.

        The table has ``item``, the ``confidence``, ``lift`` and ``count`` of its best rule, and that
        rule's antecedent as ``because``. For many baskets it starts with ``basket``.

        Examples
        --------
        >>> found = rules([["tea", "milk"], ["tea", "milk"], ["jam"]], min_count=2)
        >>> found.recommend(["tea"]).item
        'milk'
        """
        check_whole("top", top, 1)
        with using(threads):
            return self._recommender.answer(basket, top)


def rules(
    baskets: object,
    min_support: float | None = None,
    *,
    min_count: int | None = None,
    min_confidence: float = 0,
    min_lift: float = 0,
    max_size: int | None = None,
    max_consequent: int | None = None,
    containing: Items = None,
    consequent: Items = None,
    redundant: bool = True,
    top: int | None = None,
    order: str | None = None,
    memory: float = 4,
    threads: int | None = None,
    executor: AnyExecutor = None,
) -> Rules:
    """Find every rule that reaches the thresholds. ``significant_rules`` needs none.

    Parameters
    ----------
    baskets
        ``Baskets``, lists of items, a file with one basket a line, or a table.
    min_support, min_count
        The least share, or number, of baskets that hold both sides.
    max_size, max_consequent
        The most items in a rule, and in its consequent.
    containing
        Items that a rule must all hold, on either side.
    consequent
        The only items that may be in a consequent.
    redundant
        False drops a rule if a part of its antecedent gives as much confidence.
    top, order : {"count", "confidence", "lift"}
        Keep so many rules, in this order. The order is by count, but by lift where ``top`` picks
        among the rules above a threshold of support.
    memory
        Gigabytes that the answer may take. A larger one is refused.

    Examples
    --------
    >>> baskets = [["milk", "tea"], ["milk", "jam"], ["milk", "tea"], ["jam"]]
    >>> rules(baskets, min_count=2, min_confidence=0.9).table.rows()
    [(['tea'], ['milk'], 2, 0.5, 1.0, 1.333...)]
    """
    for name, value, least in ("top", top, 1), ("max_consequent", max_consequent, 1):
        if value is not None:
            check_whole(name, value, least)
    confidence, lift = (
        room.share("min_confidence", min_confidence),
        check_number("min_lift", min_lift),
    )
    with using(threads, executor):
        held = as_baskets(baskets)
        stock, notes = held.stock, list(held.notes)
        count = room.least_count(min_support, min_count, stock.size)
        order = order or ("lift" if top and count else "count")
        check_choice("order", order, ORDERS)
        if count is None and (top is None or order != "count"):
            raise LikelierError(
                f"Rules need a threshold, like {option('min_support', 0.01)}, or "
                f"{option('top', 100)} in order of count. significant_rules needs neither."
            )
        target = Target.asked(stock, 2, max_size, containing, consequent).at(count or 1)
        demands = Demands(
            stock.size, confidence, lift, min(max_consequent or 64, 64), bool(redundant)
        )
        space = set_room(stock, memory)
        if top is not None and order == "count":
            logged = _at_least(stock, target, demands, space, top + 1)
        else:
            logged = _all(stock, target, demands, space)
            logged = logged if top is None else logged.leading(top + 1, order)
        table, noun = rule_table(stock, logged), "rule"
    if order != "count":
        table = table.sort(order, descending=True, maintain_order=True)
    if top is not None and table.height > top:
        if table[top, order] == table[top - 1, order]:
            notes.append("More rules tie with the last one.")
        if order == "count":
            target = target.at(table[top - 1, order])
        table, noun = table[np.arange(top)], "top rule"
    answer = f"{counted(table.height, noun)} {threshold_text(stock, target.min_count)}"
    answer += f", with a confidence of {percent(confidence)} or more" * (confidence > 0)
    return Rules(f"{answer}{f', by {order}' * (table.height > 1)}.", table, tuple(notes), held)


def _all(stock: Stock, target: Target, demands: Demands, space: Room) -> Logged:
    """The rules, or a refusal that gives their number and a threshold that fits."""
    found = find_rules(stock, target, demands, Watch(space, room.PATIENCE))
    if isinstance(found, Logged):
        return found

    def size_at(count: int, deadline: float) -> float | None:
        trial = find_rules(stock, target.at(count), demands, Watch(space, deadline=deadline))
        return trial.rules if isinstance(trial, Logged) else None

    noun = "rules" if found.room.row_bytes == room.RULE_BYTES else "itemsets to make rules from"
    found.room = found.room._replace(gigabytes=space.gigabytes)
    fits = room.fitting(size_at, stock.most, target.min_count, "rules")
    others: dict[str, object] = {"max_size": 3}
    if noun == "rules":
        others |= {"max_consequent": 1} if demands.max_consequent > 1 else {}
        others |= {"min_confidence": 0.9} if demands.min_confidence < 0.9 else {}
    raise found.refusal(
        noun, threshold_text(stock, target.min_count), fits, target.ways_out(others)
    )


def _at_least(stock: Stock, target: Target, demands: Demands, space: Room, rules: int) -> Logged:
    """The most frequent rules: so many or more, unless there are fewer in all."""
    sets = 0

    def attempt(count: int, is_next: bool) -> Logged | None:
        nonlocal sets
        if is_next:
            found: Logged | Watch = _all(stock, target.at(count), demands, space)
        else:
            rows = 4 * (sets + rules) + SPARE_ROWS
            modest = min(space.gigabytes, 2 * rows * (room.SET_BYTES + room.RULE_BYTES) / 1e9)
            watch = Watch(space._replace(gigabytes=modest))
            found = find_rules(stock, target.at(count), demands, watch)
        if isinstance(found, Watch):
            return None
        sets = len(found.sets.counts)
        return found

    found = room.descend(attempt, stock.most, target.min_count, lambda own: own.rules >= rules)[1]
    return found or _all(stock, target, demands, space)
