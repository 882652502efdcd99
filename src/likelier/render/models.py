"""A model: the evidence of its terms, where each action is best, and one case's evidence."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from likelier.classify.drift import Drift
from likelier.classify.explanation import contest
from likelier.classify.model import Model
from likelier.classify.profiles import Profile, profiles
from likelier.render import charts
from likelier.render.charts import ROWS, SLIGHT, Axis, Side
from likelier.render.picture import Chart, Given, Picture, pictures, some
from likelier.render.regions import regions, some_cases
from likelier.render.style import BLUE, GREY, INK, ORANGE, legend, scale
from likelier.tables.labels import label_text
from likelier.tables.table import scan

_TERMS = 10


@pictures.register
def _model(model: Model, given: Given) -> Iterator[Picture]:
    found = sorted(profiles(model.evidence), key=lambda own: -own.strength)
    cases = None if given.data is None else some_cases(model, given)
    if cases is not None and cases.height and model.terms:
        strengths = _strengths(model, cases)
        found.sort(key=lambda own: -strengths[" & ".join(own.names)])
        names = sorted(strengths, key=lambda name: -strengths[name])[:ROWS]
        chart = charts.bars(
            names, [strengths[own] for own in names], Axis("typical evidence, in log odds")
        )
        caption = f"How far each term moves the odds, over {cases.height:,} cases."
        yield Picture(
            "strength", "What counts most", chart, caption + some(ROWS, len(strengths), "terms")
        )
        yield from regions(
            model, cases, [own.names[0] for own in found if len(own.names) == 1], given
        )
        yield waterfall(model.explain(given.data, [given.row or 0]))
    for profile in found[:_TERMS]:
        yield _evidence(model, profile)


def _strengths(model: Model, cases: pl.DataFrame) -> dict[str, float]:
    names, wanted = model.reading(table := scan(cases))
    encoded = model.score(table.stream(next, wanted), names).encoded
    each = (model.evidence.of_term(at, encoded) for at in range(len(model.terms)))
    spans = (np.ptp(own - own.mean(axis=1, keepdims=True), axis=0).mean() for own in each)
    return dict(zip(model.terms, map(float, spans), strict=True))


def _evidence(model: Model, profile: Profile) -> Picture:
    """Of two classes it is for the rarer. A pair is shown for the class that it says most about."""
    title, evidence, classes = " & ".join(profile.names), profile.evidence, model.classes
    focus = int(np.argmin(model.evidence.prior))
    if len(classes) == 2:
        evidence = evidence - evidence[::-1]
    elif evidence.ndim == 3:
        focus = int(evidence.std(axis=(1, 2)).argmax())
    odds, labels = (
        Axis(f"times the odds of {label_text(classes[focus])}", "ratio"),
        profile.labels[0],
    )
    if evidence.ndim == 3:
        chart = charts.cells(
            evidence[focus], labels, profile.labels[1], odds, (profile.names[0], profile.names[1])
        )
        return Picture("evidence", title, chart, "What the two add together, beyond each alone.")
    if profile.starts is not None and len(classes) == 2:
        return Picture("evidence", title, _along(profile, evidence[focus], odds))
    if profile.starts is not None:
        kept = np.unique(np.linspace(0, len(labels) - 1, ROWS).round().astype(np.int64))
    else:
        kept = np.argsort(-np.abs(evidence).max(axis=0), kind="stable")[:ROWS]
        kept = kept[np.argsort(-evidence[focus, kept])] if len(classes) == 2 else np.sort(kept)
    caption, names = some(len(kept), len(labels), "values"), [labels[at] for at in kept]
    if len(classes) == 2:
        return Picture("evidence", title, charts.bars(names, evidence[focus, kept], odds), caption)
    shown = np.sort(np.argsort(-evidence.std(axis=1), kind="stable")[:30])
    chart = charts.cells(
        evidence[shown][:, kept].T,
        names,
        [classes[at] for at in shown],
        Axis("times the odds", "ratio"),
        ("", model.target),
    )
    return Picture("evidence", title, chart, caption + some(len(shown), len(classes), "classes"))


def _along(profile: Profile, evidence: Any, odds: Axis) -> Chart:
    """The last bin has no end, so it is drawn as wide as the one before."""
    starts = np.asarray(profile.starts)
    x, y = (
        np.append(starts, 2 * starts[-1] - starts[-2]),
        evidence[[*range(len(starts)), len(starts) - 1]],
    )

    def draw(axes: Any) -> None:
        axes.axhline(0, color=GREY, linewidth=0.8)
        axes.step(x, y, where="post")
        axes.update_datalim([(x[0], -SLIGHT), (x[0], SLIGHT)])
        axes.autoscale_view()
        scale(axes.xaxis, "number", profile.names[0], 4)
        scale(axes.yaxis, odds.unit, odds.name)
        if profile.is_dated:
            axes.xaxis.set_major_formatter(lambda days, _: str(np.datetime64(int(days), "D")))
        if len(evidence) > len(starts):
            legend(axes, [axes.axhline(evidence[-1], color=ORANGE, linestyle=":")], ["blank"])

    return Chart(draw, 2.7)


@pictures.register
def _drift(result: Drift, given: Given) -> Iterator[Picture]:
    top = result.table[:ROWS]
    names = [
        name if verdict == "stable" else f"{name} ({verdict})"
        for name, verdict in top[:, :2].rows()
    ]
    caption = "A change that is more than chance has its size in brackets." + some(
        ROWS, result.table.height, "checks"
    )
    yield Picture(
        "stability",
        "How far each column has moved",
        charts.bars(names, top["psi"], Axis("stability index")),
        caption,
    )
    shares = result.shares[:ROWS]
    series = {"in training": shares["before"], "now, as estimated": shares["estimate"]}
    chart = charts.series_bars(shares["class"].to_list(), series, Axis("", "share"), stacked=False)
    yield Picture(
        "shares", "The classes' shares", chart, some(ROWS, result.shares.height, "classes")
    )


def waterfall(evidence: pl.DataFrame) -> Picture:
    """From the rows that ``explain`` gives for one case."""
    found = contest(evidence)
    side = Side([term if value is None else f"{term}: {value}" for term, value, _ in found.lines])
    amounts = np.array([line[2] for line in found.lines])
    starts = np.append(amounts[:-1].cumsum() - amounts[:-1], 0)

    def draw(axes: Any) -> None:
        colours = [GREY, *np.where(amounts[1:-1] > 0, BLUE, ORANGE), INK]
        axes.use_sticky_edges = False
        axes.barh(side.places, amounts, 0.7, starts, color=colours)
        axes.vlines(
            (starts + amounts)[:-1], side.places[:-1], side.places[1:], colors=GREY, linewidth=0.7
        )
        axes.axvline(0, color=GREY, linewidth=0.8)
        side.mark(axes)
        scale(axes.xaxis, "ratio", "odds")

    caption = f"The {found.what}. Each bar starts where the one above ends; blue ones are for it."
    return Picture("case", found.verdict.rstrip("."), Chart(draw, side.height), caption)
