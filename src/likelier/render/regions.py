"""Where each action is best, over two columns, for a case that is typical in all the others."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from matplotlib.colors import ListedColormap, to_rgb
from matplotlib.patches import Patch

from likelier.classify.features import Categories
from likelier.classify.model import Model
from likelier.core.errors import LikelierError
from likelier.decision.loss import REFER
from likelier.render.picture import Chart, Given, Picture
from likelier.render.style import COLOURS, label, labels, legend, scale
from likelier.summaries.sample import sample_rows
from likelier.tables.names import Columns, as_names
from likelier.tables.table import scan

_CASES, _STEPS, _LEVELS = 2000, 120, 12


def some_cases(model: Model, given: Given) -> pl.DataFrame:
    """A sample of the columns that the model and the loss use, typed as the model takes them."""
    table = scan(given.data)
    names, wanted = model.reading(table)
    wanted = model.policy(given.loss).wanted(table) | wanted
    sample, _ = sample_rows(table, wanted, _CASES)
    return sample.frame[list(wanted)].rename(dict(zip(names, model.features, strict=True)))


def _typical(column: pl.Series, *, labelled: bool) -> pl.Series:
    known = column.drop_nulls().sort()
    if not len(known):
        return column[:1]
    return known.mode().sort()[:1] if labelled else known[len(known) // 2 :][:1]


def _sweep(column: pl.Series, *, labelled: bool) -> pl.Series:
    """The values to try: the commonest labels, or even steps over all but the extremes."""
    known = column.drop_nulls()
    if labelled or not known.dtype.is_numeric() or known.n_unique() <= _LEVELS:
        if labelled:
            counts = known.alias("value").value_counts().sort("count", "value", descending=True)
            return counts["value"][:_LEVELS].alias(column.name).sort()
        return known.unique().sort().gather_every(known.n_unique() // (_LEVELS + 1) + 1)
    values = known.cast(pl.Float64).to_numpy()
    low, high = np.quantile(values[np.isfinite(values)], [0.01, 0.99])
    return pl.Series(column.name, np.linspace(low, high, _STEPS))


def regions(
    model: Model, cases: pl.DataFrame, ranked: list[str], given: Given
) -> Iterator[Picture]:
    labelled = {own.name for own in model.evidence.features if isinstance(own, Categories)}
    known = Columns("the columns that the model and the loss use", cases.columns)
    if given.columns is None and given.loss is not None:  # What is at stake sways the action too.
        ranked = [*ranked[:1], *map(known.find, given.loss.columns), *ranked[1:]]
    if given.columns is not None:
        ranked = [known.find(name) for name in as_names(given.columns)]
        if len(set(ranked)) != 2:
            raise LikelierError("columns must name two columns.")
    sweeps = (_sweep(cases[name], labelled=name in labelled) for name in dict.fromkeys(ranked))
    usable = (own for own in sweeps if own.n_unique() > 1)
    if (x := next(usable, None)) is None or (y := next(usable, None)) is None:
        return
    if len(x) < _STEPS and (
        len(y) == _STEPS or len(y) < len(x)
    ):  # Names have more room at the side.
        x, y = y, x
    usual = [
        _typical(own, labelled=own.name in labelled)
        for own in cases
        if own.name not in (x.name, y.name)
    ]
    grid = y.to_frame().join(x.to_frame(), how="cross", maintain_order="left_right")
    grid = grid.with_columns(own.new_from_index(0, grid.height) for own in usual)
    actions = model.decide(grid, given.loss)["action"]
    order, areas = model.policy(given.loss).actions.to_list(), dict(actions.value_counts().rows())
    named = sorted(areas, key=lambda own: (own != REFER, -areas[own], order.index(own)))[
        : len(COLOURS)
    ]
    names = sorted(named, key=order.index)
    codes = actions.replace_strict(
        names, range(len(names)), default=len(names), return_dtype=pl.Int64
    ).to_numpy()
    tints = [0.35 + 0.65 * np.array(to_rgb(own)) for own in COLOURS]
    colours: list[Any] = [
        "#dddddd" if own == REFER else tint for own, tint in zip(names, tints, strict=False)
    ]
    if len(areas) > len(names):
        names, colours = [*names, "(white: another)"], [*colours, "white"]

    def draw(axes: Any) -> None:
        spans = []
        for axis, values in (axes.xaxis, x), (axes.yaxis, y):
            if len(values) == _STEPS:
                spans += [values[0], values[-1]]
                scale(axis, "number", values.name, 4)
            else:
                spans += [-0.5, len(values) - 0.5]
                texts = labels(values.to_list(), 16, 1)
                turned = axis is axes.xaxis and sum(map(len, texts)) > 30
                axis.set_ticks(range(len(values)), texts, rotation=90 * turned)
                axis.set_label_text(label(values.name, 32))
        shades = {"cmap": ListedColormap(colours), "vmin": -0.5, "vmax": len(names) - 0.5}
        axes.imshow(
            codes.reshape(len(y), -1),
            aspect="auto",
            origin="lower",
            interpolation="none",
            extent=spans,
            **shades,
        )
        axes.grid(visible=False)
        legend(axes, [Patch(color=own) for own in colours], names)

    caption = "Every other column is held at its median or its commonest value."
    caption += " Cases in the grey band go to a person, as far as any quota allows." * (
        REFER in names
    )
    yield Picture("regions", "The best action for a typical case", Chart(draw, 3.8), caption)
