"""Pictures as matplotlib's figures. No window opens, and pyplot is never loaded."""

from io import BytesIO
from typing import Any

from matplotlib.figure import Figure

from likelier.core.errors import LikelierError, check_choice

# Each of these registers the pictures of its own kinds of thing.
from likelier.render import (  # noqa: F401
    baskets,
    decisions,
    dependence,
    estimates,
    frames,
    likelihood,
    models,
    samples,
)
from likelier.render.picture import Given, pictures
from likelier.render.style import WIDTH, label, look

_TITLE = 0.45


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows a plain figure only once pyplot has been used."""
        with look():
            self.savefig(image := BytesIO(), format="png")
        return image.getvalue()


def plot(
    thing: object,
    kind: str | None = None,
    *,
    data: Any = None,
    loss: Any = None,
    columns: Any = None,
    row: int | None = None,
    prior: Any = None,
) -> Figure:
    """Draw a result, a model, a sample, a belief, a loss, or the frame from ``decide`` or ``explain``.

    Parameters
    ----------
    kind
        Only the pictures of one kind, such as ``"calibration"``. By default all.
    data, loss
        For a model: some cases, which add the kinds ``"strength"``, ``"regions"`` and ``"case"``,
        and the loss whose actions the regions show.
    columns
        The two that the regions span; by default the strongest.
    row
        The case whose evidence is shown, from 0.
    prior
        For a belief, the one that it was updated from: the prior and the likelihood are drawn too.

    Examples
    --------
    >>> from likelier import Beta
    >>> figure = plot(Beta(12, 8), prior=Beta(5, 5))
    >>> len(figure.axes[0].lines)
    3
    """
    found = list(pictures(thing, Given(data, loss, columns, row, prior)))
    if not found:
        raise LikelierError(f"There is nothing to draw of this {type(thing).__name__}.")
    if kind in ("strength", "regions", "case") and kind not in {own.kind for own in found}:
        raise LikelierError(f"The kind {kind!r} needs a model, and as data some cases that differ.")
    if kind is not None:
        check_choice("kind", kind, dict.fromkeys(own.kind for own in found))
        found = [own for own in found if own.kind == kind]
    lines = [found[at : at + 2] for at in range(0, len(found), 2)]
    heights = [max(own.chart.height for own in line) + _TITLE for line in lines]
    with look():
        figure = _Figure((WIDTH * len(lines[0]), sum(heights)), dpi=110, layout="constrained")
        panels = figure.subfigures(len(lines), len(lines[0]), squeeze=False, height_ratios=heights)
        for at, (picture, panel) in enumerate(zip(found, panels.flat, strict=False)):
            head, body = panel.subfigures(2, 1, height_ratios=[_TITLE, heights[at // 2] - _TITLE])
            head.text(
                0.02, 0.1, label(picture.title, 46), fontsize=11, fontweight="bold", va="bottom"
            )
            picture.chart.draw(body.subplots())
    return figure
