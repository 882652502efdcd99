"""Itemsets and rules."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from likelier.baskets.itemsets import Itemsets
from likelier.baskets.rules import Rules
from likelier.render import charts
from likelier.render.charts import ROWS, Axis
from likelier.render.picture import Chart, Given, Picture, pictures, some
from likelier.render.style import SHADES, scale
from likelier.tables.labels import label_text

_POINTS, _STRONGEST = 20_000, 12


def _items(items: list[Any]) -> str:
    return ", ".join(map(label_text, items))


@pictures.register
def _itemsets(result: Itemsets, given: Given) -> Iterator[Picture]:
    if (top := result.table[:ROWS]).height:
        chart = charts.bars(
            list(map(_items, top["items"].to_list())),
            top["support"],
            Axis("share of baskets", "share"),
        )
        yield Picture(
            "strongest", "The most frequent sets", chart, some(ROWS, result.table.height, "sets")
        )


@pictures.register
def _rules(result: Rules, given: Given) -> Iterator[Picture]:
    if not (count := result.table.height):
        return
    top = replace(result, table=result.table[:_STRONGEST]).with_measures("intervals").table
    names = [f"{_items(before)} → {_items(after)}" for before, after in top[:, :2].rows()]
    chart = charts.intervals(
        names,
        top["confidence", "confidence_low", "confidence_high"].rows(),
        Axis("confidence", "share"),
        width=32,
    )
    caption = (
        "Of the baskets with what is before the arrow, the share that also hold what is after it."
    )
    yield Picture("strongest", "The first rules, with 95% intervals", chart, caption)
    chart = charts.intervals(
        names,
        np.log(top["lift", "lift_low", "lift_high"].to_numpy()),
        Axis("lift", "ratio"),
        0,
        width=32,
    )
    yield Picture(
        "lift",
        "Their lift",
        chart,
        "How many times its usual share that is. Association is not cause.",
    )
    every = result.table["support", "confidence", "lift"]
    commonest = np.argpartition(-every["support"].to_numpy(), min(count, 2000) - 1)[:2000]
    points = every[np.union1d(commonest, np.arange(0, count, count // _POINTS + 1))].sort("lift")

    def draw(axes: Any) -> None:
        support, confidence, lift = points.to_numpy().T
        logs = np.log(lift)
        dots = axes.scatter(
            np.log(100 * support), confidence, 22 if count < 500 else 7, logs, cmap=SHADES, linewidths=0,
            vmin=logs.min() - 0.3 * np.ptp(logs) - 0.01, rasterized=count > 500,
        )  # fmt: skip
        scale(axes.xaxis, "ratio", "support, in % of baskets")
        scale(axes.yaxis, "share", "confidence")
        bar = axes.figure.colorbar(dots, ax=axes, aspect=25)
        bar.outline.set_visible(False)
        scale(bar.ax.yaxis, "ratio", "lift")

    caption = "Each point is a rule." + some(
        points.height, count, "rules: the commonest, and others at even steps"
    )
    yield Picture("scatter", "Support against confidence", Chart(draw), caption)
