"""Whether new cases are plausible under what a model saw in training."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise

import numpy as np
import polars as pl
from scipy import special

from likelier.classify.gauges import Finding, compared, gauge_of
from likelier.classify.past import Past
from likelier.classify.shares import Mixture
from likelier.classify.training import weights_of
from likelier.core.arrays import Floats
from likelier.core.errors import LikelierError
from likelier.core.result import Result
from likelier.core.words import counted, figure, listed, percent, quoted
from likelier.estimation.intervals import normal_quantile
from likelier.estimation.reporting import with_interval
from likelier.tables.batch import Batch
from likelier.tables.labels import Label, label_text
from likelier.tables.table import Table, mapped
from likelier.tables.types import NUMBER
lazy from likelier.classify.model import Model

SCORE = "(score)"
#: The usual readings of the stability index.
MODERATE, MAJOR = 0.1, 0.25


@dataclass(frozen=True, repr=False, eq=False)
class Drift(Result):
    """``table`` has ``column``, ``verdict``, ``psi``, ``p_value`` and the main ``change``, worst first.

    ``shares`` has each ``class``: its share ``before``, and the ``estimate`` for the new cases.
    """

    shares: pl.DataFrame
    #: Whether any verdict is other than "stable".
    drifted: bool
    level: float

    @property
    def priors(self) -> dict[Label, float]:
        """The new shares, for ``with_priors``."""
        if self.shares["estimate"].has_nulls():
            raise LikelierError("The new class shares cannot be estimated; the notes say why.")
        return dict(self.shares["class", "estimate"].iter_rows())

    def findings(self) -> list[str]:
        moved = self.shares.drop_nulls().sort(pl.col("before") - pl.col("estimate"))
        moved = moved.sort("before") if moved.height == 2 else moved
        return [
            f"If only the mix of classes has changed, and no column's unit or meaning, "
            f"the share of {quoted(label)} has gone from "
            f"{percent(before)} to {with_interval(now, self.level, percent)}."
            for label, before, *now in moved[:1].rows()
        ]

    def shown_tables(self) -> list[pl.DataFrame]:
        return [self.table, self.shares]


def drift(model: Model, past: Past, table: Table, weights: str | None, level: float) -> Drift:
    z, features, before = (
        normal_quantile(level),
        model.evidence.features,
        past.totals / past.totals.sum(),
    )
    made = (gauge_of(own, features[own.feature], past.totals) for own in past.columns)
    mixture = Mixture(gauges := [own for own in made if own], past.totals)
    names, wanted = model.reading(table)
    centre, restoring = mixture.centre()[:, None], np.log(before / model.priors)[:, None]

    def summarise(batch: Batch) -> list[Floats]:
        scored, each = model.score(batch, names), weights_of(batch, weights)
        scores = np.zeros_like(scored.scores) - centre
        sums = [
            own.read(scored.encoded, each, loadings, scores)
            for own, loadings in zip(gauges, mixture.loadings, strict=True)
        ]
        counts = past.scores.counted(scored.scores + restoring, each) if past.scores else each[:0]
        return [each.sum(keepdims=True), scores @ each, (scores * each) @ scores.T, counts, *sums]

    def added(parts: Iterator[list[Floats]]) -> list[Floats]:
        return reduce(lambda one, other: list(map(np.add, one, other, strict=True)), parts)

    wanted |= {weights: NUMBER} if weights else {}
    (rows,), first, second, counts, *sums = table.fold(
        lambda own: added(mapped(summarise, own)), added, wanted
    )
    if not rows:
        raise LikelierError(f"There are no rows in {table.name} to hold against the model.")
    shift = first / rows
    covariance = mixture.at_least(second / rows - np.outer(shift, shift))
    found = [
        (features[own.feature].name, *own.finding(total, rows))
        for own, total in zip(gauges, sums, strict=True)
    ]
    notes = list(table.notes)
    if past.scores is not None:
        found.append(
            (SCORE, *compared(past.scores.counts, counts, _score_labels(model, past.scores.edges)))
        )
    elif rows > 2 * len(before) and past.totals.min() >= 5:
        found.append((SCORE, *_mean_score(model, shift, covariance, rows, past.totals.sum())))
        notes.append(
            "Naive Bayes keeps no scores, so that row is of the mean of a linear score for each class."
        )
    estimated = mixture.shares(centre[:, 0] + shift, covariance, rows) if rows >= 10 else None
    if estimated is None:
        notes.append(
            "The class shares cannot be estimated: the rows are too few, or the columns tell too little."
        )
    notes.append(
        f"A verdict is stable unless p_value, times the {len(found)} checks, is below "
        f"{figure(1 - level)}. Then psi, the stability index, makes it slight, moderate from "
        f"{MODERATE} or major from {MAJOR}."
    )
    judged = _judged(found, level)
    drifted = bool((judged["verdict"] != "stable").any())
    return Drift(
        _answer(judged, rows),
        judged,
        tuple(notes),
        _shares(model, before, estimated, z, rows),
        drifted,
        level,
    )


def _score_labels(model: Model, edges: Floats) -> list[str]:
    if len(model.classes) > 2:
        return [f"{label_text(own)} likeliest" for own in model.classes]
    ends = [0, *special.expit(edges).tolist(), 1]
    return [
        f"p_{label_text(model.classes[1])} {figure(low, 2)} to {figure(high, 2)}"
        for low, high in pairwise(ends)
    ]


def _mean_score(
    model: Model, shift: Floats, covariance: Floats, rows: float, learnt: float
) -> Finding:
    """Hotelling's test. Between normals of equal spread, the index is the squared distance."""
    rank = max(int(np.linalg.matrix_rank(covariance, rtol=1e-9)), 1)
    distance = float(shift @ np.linalg.pinv(covariance, 1e-9) @ shift)
    statistic = distance / (1 / rows + 1 / learnt) * (rows - rank) / (rank * (rows - 1))
    towards = f"towards {label_text(model.classes[int(shift.argmax())])}"
    return Finding(distance, float(special.fdtrc(rank, rows - rank, statistic)), towards)


def _judged(found: list[tuple[str, float, float, str]], level: float) -> pl.DataFrame:
    schema = {"column": pl.String, "psi": pl.Float64, "p_value": pl.Float64, "change": pl.String}
    real, psi = pl.col("p_value") * len(found) < 1 - level, pl.col("psi")
    size = (
        pl.when(psi >= MAJOR).then(pl.lit("major")).when(psi >= MODERATE).then(pl.lit("moderate"))
    )
    verdict = pl.when(real).then(size.otherwise(pl.lit("slight"))).otherwise(pl.lit("stable"))
    table = pl.DataFrame(found, schema, orient="row").sort(
        real, psi.round(12), descending=True, maintain_order=True
    )
    return table.select("column", verdict.alias("verdict"), "psi", "p_value", "change")


def _shares(
    model: Model, before: Floats, estimated: tuple[Floats, Floats] | None, z: float, rows: float
) -> pl.DataFrame:
    """No share falls to 0, which as a prior would rule its class out for good."""
    found, se = estimated or (np.nan * before, np.nan * before)
    kept = np.maximum(found, np.minimum(0.5 / rows, before))
    kept /= kept.sum()
    inside = np.clip(found, 0, 1)
    low, high = np.clip(
        [np.minimum(inside - z * se, kept), np.maximum(inside + z * se, kept)], 0, 1
    )
    columns = {"class": model.classes, "before": before, "estimate": kept, "low": low, "high": high}
    return pl.DataFrame(columns, nan_to_null=True)


def _answer(table: pl.DataFrame, rows: float) -> str:
    cases, moved = f"The {counted(rows, 'case')}", table.filter(pl.col("verdict") != "stable")
    are, differ = ("is", "differs") if rows == 1 else ("are", "differ")
    if not moved.height:
        return f"{cases} {are} plausible under what the model saw."
    columns = moved.filter(pl.col("column") != SCORE)
    score = (
        "The score has moved"
        if moved.height > columns.height
        else "The score has not clearly moved"
    )
    if not columns.height:
        return f"{cases} {differ} from training in no one column, but the score has moved."
    how = " slightly" * bool((moved["verdict"] == "slight").all())
    return (
        f"{cases} {differ}{how} from training in {listed(columns['column'], most=3)}. "
        f"The largest change is in {columns[0, 'column']} ({columns[0, 'change']}). {score}."
    )
