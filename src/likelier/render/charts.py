"""The few forms that all pictures take. Categories run down the side, where long names have room."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from likelier.core.arrays import Floats
from likelier.render.picture import Chart
from likelier.render.style import (
    BLUE,
    COLOURS,
    DASHES,
    EITHER_WAY,
    GREY,
    INK,
    ORANGE,
    SHADES,
    label,
    labels,
    legend,
    scale,
)

#: Rows that a picture has room for.
ROWS = 20
#: An axis of log ratios reaches at least so far each way, so that next to nothing looks like it.
SLIGHT = 0.15


class Axis(NamedTuple):
    name: str
    #: As ``style.scale`` takes it.
    unit: str = "number"


def finite(values: Any) -> Floats:
    """With NaN, which is not drawn, for a blank or an infinity."""
    numbers = np.array(values, dtype=np.float64)
    return np.where(np.isfinite(numbers), numbers, np.nan)


class Side:
    """Names down the side of a chart, the first on top."""

    def __init__(self, names: Sequence[object], width: int = 26, lines: int = 2) -> None:
        self._texts = labels(names, width, lines)
        self.places = np.arange(len(names))
        tallest = max((text.count("\n") for text in self._texts), default=0)
        self.height = 0.85 + len(names) * (0.23 + 0.14 * tallest)

    def mark(self, axes: Any) -> None:
        axes.set_yticks(self.places, self._texts)
        axes.set_ylim(max(len(self.places), 1) - 0.5, -0.5)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)


def bars(names: Sequence[object], values: ArrayLike, axis: Axis, base: float = 0) -> Chart:
    """Bars from ``base``. Where they go both ways, each way has its colour."""
    side, lengths = Side(names), finite(values) - base

    def draw(axes: Any) -> None:
        colours = np.where(
            (lengths > 0) & ((lengths < 0).any() or axis.unit == "ratio"), ORANGE, BLUE
        )
        axes.barh(side.places, np.nan_to_num(lengths), 0.7, base, color=colours)
        if axis.unit == "ratio":
            axes.update_datalim([(-SLIGHT, 0), (SLIGHT, 0)])
            axes.autoscale_view()
        axes.axvline(base, color=GREY, linewidth=0.8)
        side.mark(axes)
        scale(axes.xaxis, axis.unit, axis.name, 4)

    return Chart(draw, side.height)


def series_bars(
    names: Sequence[object],
    series: Mapping[str, ArrayLike],
    axis: Axis,
    *,
    stacked: bool,
    title: str = "",
) -> Chart:
    side, table = Side(names), np.nan_to_num(finite(list(series.values())))

    def draw(axes: Any) -> None:
        thickness, handles = 0.76 / (1 if stacked else len(table)), []
        for at, (values, ends) in enumerate(zip(table, table.cumsum(axis=0), strict=True)):
            places = side.places + (0 if stacked else thickness * (at + 0.5) - 0.38)
            colour = [*COLOURS, GREY, "#dddddd"][at]
            handles.append(
                axes.barh(
                    places,
                    values,
                    thickness,
                    (ends - values) * stacked,
                    color=colour,
                    edgecolor="white",
                )
            )
        side.mark(axes)
        scale(axes.xaxis, axis.unit, axis.name, 4)
        legend(axes, handles, list(series), title)

    return Chart(draw, side.height + 0.4 + 0.12 * len(table) + 0.1 * len(names))


def intervals(
    names: Sequence[object],
    table: ArrayLike,
    axis: Axis,
    none: float | None = None,
    marked: int = 0,
    width: int = 26,
) -> Chart:
    """Rows of an estimate and its bounds. An open end runs to the edge, and ``none`` gets a line.

    The last ``marked`` rows stand out.
    """
    side, (middle, low, high) = Side(names, width, 2 + (width > 26)), finite(table).reshape(-1, 3).T

    def draw(axes: Any) -> None:
        colours = np.where(side.places < len(names) - marked, BLUE, ORANGE)
        axes.scatter(middle, side.places, 28, colours, zorder=3)
        axes.plot(np.append(low, high), np.tile(side.places, 2), linestyle="")
        if none is not None:
            axes.axvline(none, color=INK, linewidth=0.8)
        left, right = axes.get_xlim()
        open_ended = np.isnan(low) != np.isnan(high)
        ends = (
            np.where(open_ended & np.isnan(own), edge, own)
            for own, edge in ((low, left), (high, right))
        )
        axes.hlines(side.places, *ends, colors=colours)
        axes.set_xlim(left, right)
        side.mark(axes)
        scale(axes.xaxis, axis.unit, axis.name, 4)

    return Chart(draw, side.height + 0.15)


def lines(
    series: Mapping[Any, tuple[Any, Any]], across: Axis, up: Axis | None,
    marks: Mapping[str, tuple[float | None, float | None]] | None = None, steps: int = 0,
) -> Chart:  # fmt: skip
    """The first ``steps`` of the series are stairs. A mark is a point, or a line if it has one side."""

    def draw(axes: Any) -> None:
        handles = []
        for at, (x, y) in enumerate(series.values()):
            style = (
                {"drawstyle": "steps-post"}
                if at < steps
                else {"linestyle": DASHES[max(at - steps, 0) % 4]}
            )
            handles += axes.plot(finite(x), finite(y), **style)
        for x, y in (marks or {}).values():
            if x is None or y is None:
                rule = axes.axhline if x is None else axes.axvline
                handles.append(
                    rule(
                        y if x is None else x,
                        color=GREY if len(handles) > len(series) else INK,
                        linewidth=1,
                        linestyle="--",
                    )
                )
            else:
                handles += axes.plot(x, y, "o", color=ORANGE)
        scale(axes.xaxis, across.unit, across.name)
        if up is None:
            axes.set(yticks=[], ylim=(0, None))
            axes.spines["left"].set_visible(False)
        else:
            scale(axes.yaxis, up.unit, up.name)
        named = [
            (handle, name)
            for handle, name in zip(handles, [*series, *(marks or {})], strict=True)
            if name != ""
        ]
        if named:
            legend(axes, [own[0] for own in named], [own[1] for own in named])

    return Chart(draw)


def cells(
    values: ArrayLike, rows: Sequence[object], columns: Sequence[object], meaning: Axis,
    names: tuple[str, str] = ("", ""), top: float | None = None,
) -> Chart:  # fmt: skip
    """A grid of shades. Ratios have a colour each way."""
    grid, side = finite(values), Side(rows, 20, 1)
    most = (
        top
        or float(np.nan_to_num(np.abs(grid)).max(initial=SLIGHT * (meaning.unit == "ratio")))
        or 1
    )
    texts = labels(columns, 20, 1)

    def draw(axes: Any) -> None:
        colours, least = (EITHER_WAY, -most) if meaning.unit == "ratio" else (SHADES, 0)
        edges = np.arange(len(columns) + 1) - 0.5, np.arange(len(rows) + 1) - 0.5
        mesh = axes.pcolormesh(
            *edges,
            grid,
            cmap=colours.with_extremes(bad="#eeeeee"),
            vmin=least,
            vmax=most,
            rasterized=grid.size > 600,
        )
        side.mark(axes)
        stride = len(texts) // (ROWS + 1) + 1
        axes.set_xticks(range(0, len(texts), stride), texts[::stride], rotation=90)
        axes.set(ylabel=label(names[0], 30, 1), xlabel=label(names[1], 36, 1))
        bar = axes.figure.colorbar(mesh, ax=axes, aspect=25)
        bar.outline.set_visible(False)
        scale(bar.ax.yaxis, meaning.unit, meaning.name)
        bar.ax.grid(visible=False)

    return Chart(draw, max(0.17 * len(rows), 2.2) + 0.6 + 0.075 * max(map(len, texts), default=0))
