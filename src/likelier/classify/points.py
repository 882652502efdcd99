"""A scorecard of two classes as points that add up."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby, product
from typing import NamedTuple, cast

import numpy as np
import polars as pl

from likelier.classify.evidence import Evidence
from likelier.classify.features import BLANK, FIRST, RARER, UNSEEN, Bins, CodedFeature, described
from likelier.classify.profiles import group_labels
from likelier.classify.terms import Table
from likelier.core.arrays import Floats
from likelier.core.errors import LikelierError, check_number, check_whole, option
from likelier.core.result import Result
from likelier.core.words import figure, listed, quoted
from likelier.tables.labels import Label

BASE = "(base)"


class Scaling(NamedTuple):
    base: float
    odds: float
    double: float
    decimals: int


def points(evidence: Evidence, classes: Sequence[Label], good: int, scaling: Scaling) -> Result:
    if len(classes) != 2:
        raise LikelierError(f"Points are for two classes, and this model has {len(classes)}.")
    tables = [term for term in evidence.terms if isinstance(term, Table)]
    if texts := [evidence.names(term)[0] for term in evidence.terms if not isinstance(term, Table)]:
        raise LikelierError(
            f"The words of {listed(texts)} cannot be listed. Fit a model that ignores it."
        )
    base = check_number("base", scaling.base, -1e9, 1e9)
    odds, double = (
        check_number(name, getattr(scaling, name), 1e-9, 1e9) for name in ("odds", "double")
    )
    check_whole("decimals", scaling.decimals, 0, 12)
    factor = double / math.log(2)

    def rounded(scores: Floats, shift: float = 0) -> Floats:
        return cast(
            Floats,
            (factor * (scores[good] - scores[1 - good]) + shift).round(scaling.decimals) + 0.0,
        )

    rows: list[tuple[str, str | None, float]] = [
        (BASE, None, float(rounded(evidence.prior, base - factor * math.log(odds))))
    ]
    for table in tables:
        features = [cast(CodedFeature, evidence.features[at]) for at in table.features]
        if (own := rounded(table.evidence)).any():
            lines = _of_pair(features, table, own) if table.groups else _of_one(features[0], own)
            rows += [(" & ".join(evidence.names(table)), *line) for line in lines]
    frame = pl.DataFrame(
        rows, {"term": pl.String, "value": pl.String, "points": pl.Float64}, orient="row"
    )
    answer = (
        f"Add the points of each term to the base. At {figure(base, 9)} the odds of "
        f"{quoted(classes[good])} are {figure(odds, 9)} to 1, and every "
        f"{figure(double, 9)} points double them."
    )
    slack = (len(tables) + 1) / 2 / 10**scaling.decimals
    notes = [
        f"Rounding moves a score by at most {figure(slack)} points.",
        "A value, or a pair of values, that is not listed gets none.",
    ]
    if slack > double / 4:
        notes.append(f"For a closer score, give {option('decimals', scaling.decimals + 1)}.")
    if frame.height > 300 and any(table.groups for table in tables):
        notes.append(
            "Most rows are for pairs of columns. A model with pairs=False (--no-pairs) has none."
        )
    return Result(
        answer, frame.cast({"points": pl.Float64 if scaling.decimals else pl.Int64}), tuple(notes)
    )


def _of_one(feature: CodedFeature, own: Floats) -> Iterator[tuple[str, float]]:
    alike = own.__getitem__ if isinstance(feature, Bins) else int
    for _, run in groupby(range(FIRST, feature.size), alike):
        codes = list(run)
        yield described(feature, codes[0], codes[-1]), float(own[codes[0]])
    yield from (
        (described(feature, code, code), float(own[code])) for code in (BLANK, UNSEEN) if own[code]
    )


def _of_pair(
    features: list[CodedFeature], table: Table, own: Floats
) -> Iterator[tuple[str, float]]:
    down, across = (
        {
            group: words
            if words != RARER
            else " or ".join(
                described(feature, code, code) for code in np.flatnonzero(groups == group).tolist()
            )
            for group, words in group_labels(feature, groups).items()
        }
        for feature, groups in zip(features, table.groups, strict=True)
    )
    for row, column in product(down, across):
        if own[row, column]:
            yield f"{down[row]} & {across[column]}", float(own[row, column])
