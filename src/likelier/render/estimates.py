"""Estimates by group, comparisons, studies of estimators, and sample sizes."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from likelier.estimation.comparison import Comparison
from likelier.estimation.reporting import Estimates, group_name
from likelier.estimation.simulation import Study
from likelier.estimation.sizes import SampleSize
from likelier.render import charts
from likelier.render.charts import ROWS, Axis
from likelier.render.picture import Given, Picture, pictures, some

_GROUPS = 40


def names_of(table: pl.DataFrame, before: str, alone: str = "all") -> list[str]:
    """Each row by the columns that stand before one."""
    keys = table[:, : table.get_column_index(before)]
    return [group_name(keys, row) if keys.width else alone for row in range(table.height)]


def by_group(table: pl.DataFrame, title: str, axis: Axis, none: float | None = None) -> Picture:
    """Of too many groups, the largest."""
    shown = table
    if table.height > _GROUPS:
        sizes = table["n"].to_numpy() if "n" in table else np.zeros(table.height)
        shown = table[np.sort(np.argsort(-sizes, kind="stable")[:_GROUPS])]
    chart = charts.intervals(
        names_of(shown, "estimate"), shown["estimate", "low", "high"].rows(), axis, none
    )
    caption = "A point is an estimate, and its line the interval."
    return Picture(
        "intervals", title, chart, caption + some(_GROUPS, table.height, "groups: the largest")
    )


@pictures.register
def _estimates(result: Estimates, given: Given) -> Iterator[Picture]:
    yield by_group(
        result.table, f"The {result.quantity}", Axis("", "share" if result.is_share else "number")
    )


@pictures.register
def _comparison(result: Comparison, given: Given) -> Iterator[Picture]:
    yield by_group(result.table, "Each group", Axis(""))
    best = result.table.sort("p_best", descending=True, nulls_last=True, maintain_order=True)[:ROWS]
    chart = charts.bars(names_of(best, "estimate"), best["p_best"], Axis("", "share"))
    yield Picture(
        "best", "The chance of being the best", chart, some(ROWS, result.table.height, "groups")
    )
    if (pairs := result.differences[:ROWS]).height:
        names = [f"{group} less {versus}" for group, versus in pairs["group", "versus"].rows()]
        chart = charts.intervals(names, pairs["estimate", "low", "high"].rows(), Axis(""), 0)
        yield Picture(
            "differences", "Differences", chart, "Where an interval crosses 0, either may be ahead."
        )


@pictures.register
def _study(result: Study, given: Given) -> Iterator[Picture]:
    """A picture for each estimator, with a curve for each size and design."""
    table = result.table.with_row_index()
    for (name,), own in list(table.group_by("estimator", maintain_order=True))[:8]:
        rows = [
            row for row in own[-6:].iter_rows(named=True) if len(result.distributions[row["index"]])
        ]
        series = {}
        for row in rows:
            values = result.distributions[row["index"]]
            low, high = np.quantile(values, [0.002, 0.995])
            counts, edges = np.histogram(
                values, 24, (low, high) if high - low > 1e-9 * abs(low) else (low - 0.5, low + 0.5)
            )
            heights = counts / len(values) / np.diff(edges)
            design = f"{row['design']}, " if "design" in row else ""
            series[f"{design}n = {row['n']:,}"] = np.r_[edges[0], edges], np.r_[0, heights, 0]
        chart = charts.lines(
            series,
            Axis(f"{name}, sample by sample"),
            None,
            {"truth": (own[0, "truth"], None)},
            len(series),
        )
        caption = "A narrow heap is a precise estimator, and one off the truth a biased one."
        yield Picture("distributions", f"How {name} varies between samples", chart, caption)


@pictures.register
def _sample_size(result: SampleSize, given: Given) -> Iterator[Picture]:
    shown = result.table[:_GROUPS]
    names = names_of(shown, "n")
    chart = charts.bars(names, shown["n"], Axis("rows", "count"))
    yield Picture("allocation", "Rows to draw", chart, some(_GROUPS, result.table.height, "strata"))
