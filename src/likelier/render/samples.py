"""A sample: how it is spread over its strata, and what its design does to precision."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import polars as pl

from likelier.core.errors import LikelierError
from likelier.estimation.means import mean
from likelier.render import charts
from likelier.render.charts import ROWS, Axis
from likelier.render.picture import Given, Picture, pictures, some
from likelier.sampling.survey import Survey
from likelier.tables.labels import label_text


def _stratum_names(survey: Survey, rows: pl.DataFrame) -> list[str]:
    """A saved design numbers its strata. Their names are in the columns that are constant in each."""
    strata = survey.design.strata
    _, firsts, owners = np.unique(strata, return_index=True, return_inverse=True)
    constant = [own for own in rows if own.n_unique() > 1 and own.equals(own[firsts[owners]])]
    naming = sorted(constant, key=lambda own: (own.dtype.is_numeric(), -own.n_unique()))
    naming = naming[:1] if naming and naming[0].n_unique() == len(firsts) else naming[:3]
    names = [", ".join(label_text(own[row]) for own in naming) for row in firsts.tolist()]
    if len(set(names)) < len(names) or not naming:
        return [f"stratum {own + 1}" if len(names) > 1 else "all" for own in strata[firsts]]
    return names


@pictures.register
def _survey(survey: Survey, given: Given) -> Iterator[Picture]:
    design = survey.design
    rows = survey.overview().table.drop(survey.bookkeeping, strict=False)
    drawn, stood_for = np.bincount(design.strata), np.bincount(design.strata, design.weights)
    drawn, stood_for, names = drawn[drawn > 0], stood_for[drawn > 0], _stratum_names(survey, rows)
    kept = np.argsort(-stood_for, kind="stable")[:ROWS]
    series = {
        "of the population": stood_for[kept] / stood_for.sum(),
        "of the sample": drawn[kept] / drawn.sum(),
    }
    chart = charts.series_bars(
        [names[at] for at in kept], series, Axis("share", "share"), stacked=False
    )
    caption = "Weights make up for any difference between the two." + some(
        ROWS, len(names), "strata: the largest"
    )
    yield Picture("allocation", "How the sample is spread", chart, caption)
    effects = {}
    for name in [own.name for own in rows if own.dtype.is_numeric() and own.n_unique() > 1][:ROWS]:
        with suppress(LikelierError):  # The design may give no variance, or the column no mean.
            if effect := mean(survey, name).deff:
                effects[name] = np.log(effect)
    if effects:
        chart = charts.bars(list(effects), list(effects.values()), Axis("design effect", "ratio"))
        caption = "The variance of each mean, over that in a simple sample. Under 1 is a gain."
        yield Picture("effect", "What the design does to precision", chart, caption)
