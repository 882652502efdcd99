"""Fits over their data, likelihood curves, and beliefs before and after."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from likelier.core.arrays import Floats
from likelier.core.errors import LikelierError
from likelier.core.result import Result
from likelier.estimation.beliefs.belief import Belief
from likelier.estimation.beliefs.dirichlet import Dirichlet
from likelier.estimation.likelihood.families import COUNTS, NUMBERS
from likelier.estimation.likelihood.maximum import Maximum
from likelier.estimation.likelihood.ranking import Staircase
from likelier.estimation.likelihood.results import Fit
from likelier.estimation.reporting import group_name, with_interval
from likelier.render import charts
from likelier.render.charts import Axis
from likelier.render.estimates import by_group
from likelier.render.picture import Given, Picture, pictures, told
from likelier.tables.labels import label_text

_GROUPS = 4


@pictures.register
def _fit(fit: Fit, given: Given) -> Iterator[Picture]:
    best, keys = fit.maximum, fit.keys
    if best.family.name == "categorical":
        yield by_group(fit.table.drop("family"), "The share of each", Axis("", "share"))
        return
    sizes = np.where(np.isnan(best.summit.value), 0, best.data.n)
    groups = [
        at for at in np.sort(np.argsort(-sizes, kind="stable")[:_GROUPS]).tolist() if sizes[at]
    ]
    names = [group_name(keys, at) if keys.width else "" for at in groups]
    if fit.seen is not None:
        column, stairs = fit.seen[0], fit.seen[1]()
        for at, name in zip(groups, names, strict=True):
            yield _over_data([best, *fit.rivals[:2]], at, name, Axis(column), stairs)
    for parameter in (name for name in best.family.parameters if name not in best.fixed):
        if len(sizes) > _GROUPS:
            own = fit.table.filter(family=best.family.name, parameter=parameter).drop(
                "family", "parameter"
            )
            yield by_group(own, f"The {best.family.name} {parameter}", Axis(""))
            continue
        curves = (
            fit.likelihood(parameter)["value", "relative"].to_numpy().reshape(len(sizes), -1, 2)
        )
        series = {name: tuple(curves[at].T) for at, name in zip(groups, names, strict=True)}
        yield Picture(
            "likelihood", f"The likelihood of the {best.family.name} {parameter}",
            charts.lines(series, Axis(parameter), Axis("relative to the best value")),
            "How well each value explains the data. A narrow curve means a sure estimate.",
        )  # fmt: skip


def _over_data(
    fits: list[Maximum], group: int, name: str, across: Axis, stairs: Staircase
) -> Picture:
    """Shares in bins; or, since censored rows have no bin, the share that lasts past each value."""
    x, below, censored = stairs.steps(group)
    whole = bool((x == np.floor(x)).all())
    low, high = x[np.minimum(np.searchsorted(below, [0.002, 0.995]), len(x) - 1)]

    def seen(edges: Floats) -> Floats:
        return np.append(0, below)[np.searchsorted(x, edges, side="right")]

    def fitted(fit: Maximum, edges: Floats) -> Any:
        counts = fit.family.support is COUNTS or fit.family.name == "bernoulli"
        floor = -1 if counts else -np.inf if fit.family.support is NUMBERS else 0
        with np.errstate(all="ignore"):
            return fit.family.cdf(
                np.maximum(np.floor(edges) if counts else edges, floor), *fit.estimate[:, group]
            )

    title, series = "The fit over the data" + f": {name}" * bool(name), dict[str, Any]()
    if censored:
        grid = np.linspace(min(x[0], 0), x[-1], 300)
        series = {"seen": (grid, 1 - seen(grid))} | {
            own.family.name: (grid, 1 - fitted(own, grid)) for own in fits
        }
        chart = charts.lines(series, across, Axis("share that lasts longer", "share"), steps=1)
        return Picture(
            "data", title, chart, "The steps allow for the censored rows (Kaplan and Meier)."
        )
    width = (high - low) / np.clip(2 * fits[0].data.n[group] ** 0.4, 6, 40) or 1
    width, start = (np.ceil(width), low - 0.5) if whole else (width, low - 1e-9 * width)
    edges = start + width * np.arange(int((high - start) / width) + 2)
    series["seen"] = np.r_[edges[0], edges], np.r_[0, np.diff(seen(edges)), 0]
    starts = edges[:-1] if whole else np.linspace(edges[0], edges[-2], 200)
    for own in fits:
        series[own.family.name] = (
            starts + width / 2,
            fitted(own, starts + width) - fitted(own, starts),
        )
    chart = charts.lines(series, across, Axis("share of rows", "share"), steps=1)
    return Picture(
        "data", title, chart, "The most extreme values, under 1% of the rows, are not drawn."
    )


@pictures.register
def _belief(belief: Belief, given: Given) -> Iterator[Picture]:
    """The posterior is the prior times the likelihood, so their ratio gives the likelihood's shape."""
    prior = given.prior
    if prior is not None and type(prior) is not type(belief):
        raise LikelierError(
            f"prior must be the {type(belief).__name__} that this one was updated from."
        )
    low, high = belief.quantile([0.0005, 0.9995])
    series = {}
    if prior is not None and prior.is_proper:
        ends = np.clip(
            prior.quantile([0.002, 0.998]), low - 2 * (high - low), high + 2 * (high - low)
        )
        wide = np.linspace(low - 4 * (high - low), high + 4 * (high - low), 2000)
        ratio = _ratio(belief, prior, wide)
        ends = np.r_[ends, low, high, wide[ratio > 0.01 * ratio.max()]]
        low, high = ends.min(), ends.max()
    grid = np.linspace(low, high, 400)[1:-1]
    series["" if prior is None else "posterior"] = grid, belief.density(grid)
    if prior is not None and prior.is_proper:
        ratio = _ratio(belief, prior, grid)
        series |= {
            "prior": (grid, prior.density(grid)),
            "likelihood": (grid, ratio / np.trapezoid(ratio, grid)),
        }
    caption = "The likelihood is what the data alone say, scaled to the same area." * (
        len(series) > 1
    )
    yield Picture(
        "belief", "How likely each value is", charts.lines(series, Axis("value"), None), caption
    )


def _ratio(posterior: Belief, prior: Belief, grid: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return np.nan_to_num(charts.finite(posterior.density(grid) / prior.density(grid)))


@told.register
def _belief_in_words(belief: Belief) -> Result:
    values = belief.quantile(0.5), *belief.interval()
    table = pl.DataFrame([values], ["median", "low", "high"], orient="row")
    return Result(
        f"The value is about {with_interval(values, 0.95)}.", table, (f"The belief is {belief}.",)
    )


@told.register
def _shares_in_words(belief: Dirichlet) -> Result:
    each = {label_text(name): belief.marginal(name) for name in belief.categories}
    rows = [(name, own.mean, *own.interval()) for name, own in each.items()]
    table = pl.DataFrame(rows, ["category", "estimate", "low", "high"], orient="row")
    return Result("The share of each category, with 95% intervals.", table, ())


@pictures.register
def _shares(belief: Dirichlet, given: Given) -> Iterator[Picture]:
    yield by_group(told(belief).table, "The share of each", Axis("", "share"))
