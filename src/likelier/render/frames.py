"""Frames, and results with no type of their own. These are known by their columns."""

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from likelier.core.errors import LikelierError
from likelier.core.result import Result
from likelier.core.words import counted
from likelier.decision.decisions import STEPS, Decisions, Digest
from likelier.render import charts
from likelier.render.charts import ROWS, Axis
from likelier.render.models import waterfall
from likelier.render.picture import Given, Picture, pictures, some, told

_CASES = 6
_DECISIONS, _EVIDENCE = {"action", "expected_loss"}, {"row", "term", "value", "class", "evidence"}


def _verdicts(table: pl.DataFrame, name: str, chances: list[str]) -> Iterator[Picture]:
    """A row stands for its ``count`` of cases."""
    counts = (
        table.group_by(name).agg(pl.sum("count")).sort(["count", name], descending=[True, False])
    )
    chart = charts.bars(
        counts[name][:ROWS].to_list(), counts["count"][:ROWS], Axis("cases", "count")
    )
    yield Picture("actions", f"Cases by {name}", chart, some(ROWS, counts.height, "in all"))
    if chances:
        chance = min(chances, key=lambda own: (table[own] * table["count"]).sum())
        series, edges = {}, np.linspace(0, 1, STEPS + 1)
        for own in sorted(counts[name][:6]):
            rows = table.filter(table[name] == own)
            heights = np.histogram(rows[chance], edges, weights=rows["count"])[0]
            series[own] = np.r_[0, edges], np.r_[0, heights, 0]
        across = Axis(f"probability of {chance.removeprefix('p_')}", "share")
        chart = charts.lines(series, across, Axis("cases", "count"), steps=6)
        yield Picture("probabilities", f"Probability and {name}", chart)


@pictures.register
def _decisions(result: Decisions, _: Given) -> Iterator[Picture]:
    if result.spread.height:
        yield from _verdicts(result.spread, "action", result.spread.columns[1:-1])


def _cases(table: pl.DataFrame, given: Given) -> Iterator[Picture]:
    for row in (
        table["row"].unique(maintain_order=True)[:_CASES] if given.row is None else [given.row]
    ):
        if not (own := table.filter(row=row)).height:
            raise LikelierError(f"There is no evidence on row {row}.")
        yield waterfall(own)


def _bars(
    title: str, name: str, value: str, axis: Axis
) -> Callable[[pl.DataFrame, Given], Iterator[Picture]]:
    def draw(table: pl.DataFrame, _: Given) -> Iterator[Picture]:
        chart = charts.bars(table[name][:ROWS].to_list(), table[value][:ROWS], axis)
        yield Picture("bars", title, chart, some(ROWS, table.height, "rows"))

    return draw


def _thresholds(table: pl.DataFrame, _: Given) -> Iterator[Picture]:
    series = {str(action): [high - low] for action, _, low, high in table[:10].rows()}
    axis = Axis(f"probability of {table[0, 'class']}", "share")
    yield Picture(
        "thresholds",
        "Where each action is best",
        charts.series_bars([""], series, axis, stacked=True),
    )


def _points(table: pl.DataFrame, _: Given) -> Iterator[Picture]:
    own = pl.col("points")
    spans = table[1:].group_by("term").agg(0.0 * own.min(), low=own.min(), high=own.max())
    spans = spans.sort(pl.col("low") - pl.col("high"), "term")[:ROWS]
    chart = charts.intervals(spans["term"].to_list(), spans[:, 1:].rows(), Axis("points"), 0)
    yield Picture("points", "The fewest and the most points of each term", chart)


def _store(table: pl.DataFrame, _: Given) -> Iterator[Picture]:
    chart = charts.bars(["spam", "ham"], table["spam", "ham"].row(0), Axis("messages", "count"))
    yield Picture("bars", "What the filter has learnt", chart)


_BY_COLUMNS: list[tuple[set[str], Callable[[pl.DataFrame, Given], Iterator[Picture]]]] = [
    (_DECISIONS, lambda table, given: _decisions(Digest.of(table).result([]), given)),
    (_EVIDENCE, _cases),
    ({"action", "class", "low", "high"}, _thresholds),
    (
        {"verdict", "p_spam"},
        lambda table, _: _verdicts(table.with_columns(count=1), "verdict", ["p_spam"]),
    ),
    (
        {"token", "evidence"},
        _bars("The telling words", "token", "evidence", Axis("times the odds of spam", "ratio")),
    ),
    ({"term", "value", "points"}, _points),
    ({"spam", "ham", "tokens"}, _store),
    (
        {"item", "confidence"},
        _bars("Suggested items", "item", "confidence", Axis("confidence", "share")),
    ),
    (
        {"size", "frequent"},
        _bars("Frequent sets by size", "size", "frequent", Axis("sets", "count")),
    ),
    ({"check", "p_value"}, _bars("How usual the data are", "check", "p_value", Axis("p-value"))),
]


@pictures.register
def _frame(table: pl.DataFrame, given: Given) -> Iterator[Picture]:
    draw = next((own for columns, own in _BY_COLUMNS if columns <= set(table.columns)), None)
    if draw and table.height:
        yield from draw(table, given)


@pictures.register
def _result(result: Result, given: Given) -> Iterator[Picture]:
    return _frame(result.table, given)


@told.register
def _frame_in_words(table: pl.DataFrame) -> Result:
    answer = f"A table of {counted(table.height, 'row')}."
    if set(table.columns) >= _DECISIONS:
        answer = Digest.of(table).result([]).answer
    elif set(table.columns) >= _EVIDENCE and table.height:
        answer = f"The evidence on {counted(table['row'].n_unique(), 'case')}, term by term."
    return Result(answer, table, ())
