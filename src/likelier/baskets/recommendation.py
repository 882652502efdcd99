"""What rules suggest for new baskets."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl

from likelier.baskets.baskets import Baskets, any_baskets
from likelier.baskets.ragged import Ragged, grouped
from likelier.baskets.recommendation_kernels import Book, suggest
from likelier.baskets.stock import Stock, as_items
from likelier.core import threads
from likelier.core.arrays import Ints
from likelier.core.result import Result
from likelier.core.words import counted, listed
from likelier.tables.table import Table

_SUGGESTIONS_A_TASK = 2**14


class Recommender:
    """Rules with a lift above 1, the surest first, filed under the rarest item of their antecedents."""

    def __init__(self, stock: Stock, rules: pl.DataFrame) -> None:
        simpler = -pl.col("antecedent").list.len().cast(pl.Int64)
        order = "confidence", "count", simpler, "lift"
        self._rules = rules.filter(pl.col("lift") > 1).sort(
            order, descending=True, maintain_order=True
        )
        self._stock = stock
        before, after = (stock.coded(self._rules[side]) for side in ("antecedent", "consequent"))
        self._book = Book(*before, *after, *grouped(before.greatest(), len(stock.counts)))

    def answer(self, given: Any, top: int) -> Result:
        stock, items = self._stock, _one_basket(given)
        if items is None:
            many = Baskets(given) if isinstance(given, Mapping) else any_baskets(given)
            labels, (offsets, codes) = many.stock.by_code.to_list(), many.stock.baskets
        else:
            labels = [item for item in items if item is not None and item == item]
            offsets, codes = np.array([0, len(labels)]), np.arange(len(labels))
        found = [stock.index.find(label) for label in labels]
        known = np.array([-1 if code is None else code for code in found], dtype=np.int64)[codes]
        baskets, item, rule = self._suggest(Ragged(offsets, known).keeping(known >= 0), top)
        best = self._rules[rule]
        table = pl.DataFrame({
            "item": stock.by_code[item],
            **{name: best[name] for name in ("confidence", "lift", "count")},
            "because": best["antecedent"],
        })  # fmt: skip
        notes = []
        if unknown := [label for label, code in zip(labels, found, strict=True) if code is None]:
            hint = "" if items is None else stock.hint(unknown[0])
            notes.append(f"No basket behind the rules holds {listed(unknown, 'or')}.{hint}")
        if items is not None:
            answer = f"The rules suggest {listed(table['item']) or 'nothing for this basket'}."
            return Result(answer, table, tuple(notes))
        table = table.insert_column(0, many.ids[baskets].alias("basket"))
        served = f"{table['basket'].n_unique():,} of {counted(len(many), 'basket')}"
        return Result(f"The rules suggest items for {served}.", table, (*many.notes, *notes))

    def _suggest(self, baskets: Ragged, top: int) -> Ints:
        """Rows of the basket, the item and the rule."""
        items = len(self._stock.counts)
        top = max(min(top, items), 1)
        step = _SUGGESTIONS_A_TASK // top + 1

        def task(first: int) -> Ints:
            offsets = baskets.offsets[first : first + step + 1]
            out = np.empty((len(offsets) * top, 3), dtype=np.int64)
            marks = np.zeros((2, items), dtype=np.int64)
            return out[: suggest(self._book, offsets, baskets.items, first, top, marks, out)]

        parts = threads.spread(task, range(0, baskets.rows, step), 100 * len(baskets.items))
        return np.concatenate([np.empty((0, 3), dtype=np.int64), *parts]).T


def _one_basket(given: Any) -> list[object] | None:
    """The items, unless many baskets are given."""
    if isinstance(given, Baskets | Table | Mapping | os.PathLike) or hasattr(given, "columns"):
        return None
    items = as_items(given)
    nested = any(isinstance(item, Iterable) and not isinstance(item, str) for item in items)
    return None if nested else items
