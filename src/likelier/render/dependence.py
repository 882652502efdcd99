"""What goes with what."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from likelier.dependence.confounders import Confounders
from likelier.dependence.independence import Independence
from likelier.dependence.joint import Joint
from likelier.dependence.joint_normal import JointNormal
from likelier.dependence.pairwise import Pairs
from likelier.estimation.beliefs.normal import Normal
from likelier.render import charts
from likelier.render.charts import ROWS, Axis
from likelier.render.picture import Given, Picture, pictures, some

_STRENGTH = Axis("strength")


@pictures.register
def _pairs(result: Pairs, given: Given) -> Iterator[Picture]:
    table = result.table["x", "y", "strength"].drop_nulls()
    names = (
        table.select(pl.concat_list("x", "y").explode().unique(maintain_order=True))
        .to_series()
        .to_list()
    )
    if table.height >= len(names) > 2:  # Else one column stands against the others.
        places = {name: at for at, name in enumerate(names[:ROWS])}
        grid = np.full((len(places), len(places)), np.nan)
        for x, y, strength in table.filter(
            pl.all_horizontal(pl.col("x", "y").is_in(list(places)))
        ).iter_rows():
            grid[places[x], places[y]] = grid[places[y], places[x]] = strength
        caption = "0 is no dependence of any shape; 1 is one column fixing the other."
        chart = charts.cells(grid, list(places), list(places), _STRENGTH, top=1)
        yield Picture(
            "map",
            "How strongly the columns go together",
            chart,
            caption + some(ROWS, len(names), "columns: those in the strongest pairs"),
        )
    top = table[:12]
    chart = charts.bars([f"{x} and {y}" for x, y, _ in top.rows()], top["strength"], _STRENGTH)
    yield Picture("strongest", "The strongest pairs", chart, "Dependence is not cause.")


@pictures.register
def _independence(result: Independence, given: Given) -> Iterator[Picture]:
    names, *columns = result.crosstab
    x, _, y = names.name.rpartition(" \\ ")
    totals = np.maximum(sum(own.to_numpy() for own in columns), 1)
    series = {own.name: own.to_numpy() / totals for own in columns}
    chart = charts.series_bars(names.to_list(), series, Axis("", "share"), stacked=True, title=y)
    caption = "This is of all rows together. Were the two unrelated, the bars would be alike."
    yield Picture("shares", f"{y} by {x}", chart, caption)


@pictures.register
def _confounders(result: Confounders, given: Given) -> Iterator[Picture]:
    if not result.table.height:
        return
    first, is_odds = result.table.row(0, named=True), result.measure.startswith("odds ratio")
    axis, third = (
        Axis(result.measure.split(",")[0], "ratio" if is_odds else "number"),
        first["confounder"],
    )

    def scaled(rows: list[tuple[float | None, ...]]) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log(charts.finite(rows)) if is_odds else charts.finite(rows)

    names = [*result.within["level"], f"allowing for {third}", "all rows together"]
    rows = [
        *result.within[:, 1:].rows(),
        (first["adjusted"], first["low"], first["high"]),
        (first["crude"], None, None),
    ]
    caption = f"The {result.measure}. The upright line is no association."
    yield Picture(
        "within",
        f"The association within each {third}",
        charts.intervals(names, scaled(rows), axis, 0, 2),
        caption,
    )
    if (top := result.table[:ROWS]).height > 1:
        chart = charts.intervals(
            top["confounder"].to_list(), scaled(top["adjusted", "low", "high"].rows()), axis, 0
        )
        yield Picture(
            "adjusted",
            "Allowing for each other column",
            chart,
            some(ROWS, result.table.height, "columns"),
        )


@pictures.register
def _joint(joint: Joint, given: Given) -> Iterator[Picture]:
    names, chance = joint.table.columns[:-1], Axis("probability", "share")

    def likeliest(name: str) -> pl.DataFrame:
        table = joint.marginal(name).table
        return table[np.sort(np.argsort(-table["probability"].to_numpy(), kind="stable")[:30])]

    if len(names) > 1:
        chances = {tuple(row[:2]): row[2] for row in joint.marginal(*names[:2]).table.iter_rows()}
        down, across = (likeliest(name)[name].to_list() for name in names[:2])
        grid = [[chances.get((a, b), 0) for b in across] for a in down]
        yield Picture(
            "joint",
            " with ".join(names[:2]),
            charts.cells(grid, down, across, chance, (names[0], names[1])),
        )
    for name in names[:6]:
        values, shares = likeliest(name)
        caption = some(len(values), joint.table[name].n_unique(), "values: the likeliest")
        yield Picture("marginal", name, charts.bars(values.to_list(), shares, chance), caption)


@pictures.register
def _joint_normal(joint: JointNormal, given: Given) -> Iterator[Picture]:
    names, means, sds = joint.table
    if len(names) == 1:
        yield from pictures(Normal(means[0], sds[0]), Given())
        return
    turn = np.linspace(0, 2 * np.pi, 200)
    ring = np.linalg.cholesky(joint.matrix[:2, :2]) @ [np.cos(turn), np.sin(turn)]
    series = {
        f"holds {share:.0%}": tuple(
            means[:2].to_numpy()[:, None] + ring * np.sqrt(-2 * np.log1p(-share))
        )
        for share in (0.5, 0.95)
    }
    yield Picture(
        "joint", " with ".join(names[:2]), charts.lines(series, Axis(names[0]), Axis(names[1]))
    )
