"""The sufficient statistics of naive Bayes, which add and subtract."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, Literal, Self, cast

import msgspec
import numpy as np

from likelier.classify.features import (
    BLANK,
    FIRST,
    Bins,
    Categories,
    Feature,
    Measure,
    Words,
    columns_of,
)
from likelier.classify.training import Outcomes, check_class_count
from likelier.core import limits
from likelier.core.arrays import Codes, Floats, Ints
from likelier.core.envelope import require
from likelier.core.errors import LikelierError
from likelier.core.words import figure, listed, quoted
from likelier.summaries.crosstab import CrossTab, counts_by_class, regrouped, sums_by_class
from likelier.summaries.documents import WordCounts
from likelier.summaries.moments import ROUNDING, Moments
from likelier.tables.columns import Coded
from likelier.tables.labels import Label, is_blank, label_text
from likelier.tables.readings import BLANKS

#: A multinomial column's summary is a table with one cell a class: the sum of its counts.
_ONE_SUM = [["sum"]]

type Summary = CrossTab | Moments | WordCounts


class Likelihood(msgspec.Struct, frozen=True):
    """How one column, or one joint group, is modelled. Categories get their levels from the counts."""

    kind: Literal["table", "gaussian", "multinomial", "words"]
    features: list[Feature]
    #: Whether it is text that is left out for as long as every row has another value.
    may_be_identifier: bool = False

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    def fits(self, summary: Summary) -> bool:
        if self.kind == "words" or isinstance(summary, WordCounts):
            alone = list(map(type, self.features)) == [Words]
            return alone and self.kind == "words" and isinstance(summary, WordCounts)
        if self.kind != "table":
            counts = isinstance(summary, CrossTab) and summary.axes == _ONE_SUM
            right = counts if self.kind == "multinomial" else isinstance(summary, Moments)
            return right and [type(feature) for feature in self.features] == [Measure]
        return (
            isinstance(summary, CrossTab)
            and len(summary.axes) == len(self.features)
            and all(
                axis == _bin_labels(feature)
                if isinstance(feature, Bins)
                else isinstance(feature, Categories)
                for feature, axis in zip(self.features, summary.axes, strict=True)
            )
        )


class Tally(msgspec.Struct, frozen=True):
    """A summary for each likelihood. Labels keep their spellings, so that merging loses nothing."""

    classes: list[Label]
    totals: Floats
    summaries: list[Summary]

    def __post_init__(self) -> None:
        count = len(self.classes)
        require(self.totals.shape == (count,), "the totals do not match the classes")
        require(all(s.classes == count for s in self.summaries), "a summary lacks a class")

    @classmethod
    def of(cls, likelihoods: Sequence[Likelihood], known: Outcomes, names: Sequence[str]) -> Self:
        """Summarise a batch; ``names`` are its own for the likelihoods' columns, in order."""
        features = [feature for likelihood in likelihoods for feature in likelihood.features]
        columns = iter(columns_of(features, known.batch, names))
        summaries: list[Summary] = []
        for likelihood in likelihoods:
            own: list[Any] = [next(columns) for _ in likelihood.features]
            if likelihood.kind == "words":
                summaries.append(
                    WordCounts.of(own[0], known.codes, len(known.totals), known.weights)
                )
            elif likelihood.kind == "table":
                summaries.append(_crosstab(likelihood, own, known))
            else:
                summaries.append(_measured(likelihood, cast(Floats, own[0]), known))
        return cls(known.spellings, known.totals, summaries)

    @classmethod
    def pooled(
        cls,
        target: str,
        likelihoods: Sequence[Likelihood],
        parts: Sequence[Tally],
        signs: Sequence[int],
    ) -> Self:
        """The sum of the parts, less those whose sign is -1."""
        labels = [label for part in parts for label in part.classes]
        if len({isinstance(label, str) for label in labels}) > 1:
            labels = list(map(label_text, labels))
        index = {label: position for position, label in enumerate(dict.fromkeys(labels))}
        check_class_count(target, list(index))
        classes = np.array([index[label] for label in labels], dtype=np.int64)
        by_class = np.repeat(
            np.array(signs, dtype=np.float64), [len(part.classes) for part in parts]
        )
        return cls(list(index), *regroup(likelihoods, parts, by_class, classes, len(index)))


def regroup(
    likelihoods: Sequence[Likelihood],
    parts: Sequence[Tally],
    signs: Floats,
    classes: Ints,
    count: int,
) -> tuple[Floats, list[Summary]]:
    """Totals and summaries with the parts' classes, laid end to end, merged into ``classes``."""
    weights = np.concatenate([part.totals for part in parts])
    totals = np.bincount(classes, weights * signs, count).astype(np.float64)
    totals[np.abs(totals) <= ROUNDING * np.bincount(classes, weights, count)] = 0
    columns: list[Any] = list(zip(*(part.summaries for part in parts), strict=True))
    moments = [own for own in columns if isinstance(own[0], Moments)]
    pooled = iter(Moments.each_pooled(moments, signs, classes, count))
    summaries: list[Summary] = []
    for likelihood, own in zip(likelihoods, columns, strict=True):
        if len(likelihood.features) > 1:
            _check_size(likelihood, list(map(len, CrossTab.united_axes(own))), count)
        kind = type(own[0])
        summaries.append(
            next(pooled) if kind is Moments else kind.pooled(own, signs, classes, count)
        )
    return totals, summaries


def _bin_labels(feature: Bins) -> list[str]:
    return list(map(str, range(feature.size - FIRST)))


def _check_size(likelihood: Likelihood, levels: list[int], classes: int) -> None:
    if len(levels) == 1:
        return
    parameters = classes * (math.prod(levels) - 1)
    if parameters > limits.JOINT_PARAMETERS or len(levels) > 30:
        naive = classes * sum(size - 1 for size in levels)
        raise LikelierError(
            f"A joint table of {listed(likelihood.names, most=3)} has {parameters:,} parameters, "
            f"where naive Bayes has {naive:,}. The limit is {limits.JOINT_PARAMETERS:,}, over at most "
            "30 columns: no data could fill it. Declare smaller groups, or use the Scorecard."
        )


def _crosstab(likelihood: Likelihood, columns: list[Floats | Coded], known: Outcomes) -> CrossTab:
    """Count the rows in which no member is blank."""
    if len(columns) == 1 and isinstance(own := columns[0], Coded):  # No row needs a new code.
        labels, places = _levels(own)
        counts = counts_by_class(
            known.codes, len(known.spellings), own.codes, len(places), known.weights
        )
        return CrossTab([labels], regrouped(counts, 1, places, len(labels)))
    axes, codes = zip(*map(_axis, likelihood.features, columns, strict=True), strict=True)
    levels, count = list(map(len, axes)), len(known.spellings)
    _check_size(likelihood, levels, count)
    cells = codes[0]
    if len(axes) > 1:
        filled = np.all([own >= FIRST for own in codes], axis=0)
        cells = np.zeros(len(filled), dtype=np.uint32)
        if filled.any():
            cells[filled] = FIRST + np.ravel_multi_index(
                [own[filled] - FIRST for own in codes], levels
            )
    counts = counts_by_class(known.codes, count, cells, FIRST + math.prod(levels), known.weights)
    return CrossTab(list(axes), counts[:, FIRST:].reshape(count, *levels))


def _levels(column: Coded) -> tuple[list[str], Ints]:
    """The different labels as text, and each code's place among them; -1 for a blank."""
    texts = [
        own
        if type(own) is str and own.strip() not in BLANKS
        else None
        if is_blank(own)
        else label_text(own)
        for own in column.labels
    ]
    index: dict[Any, int] = dict(
        zip(dict.fromkeys(filter(None, texts)), itertools.count(), strict=False)
    )
    return list(index), np.fromiter(
        map(index.get, texts, itertools.repeat(-1)), np.int64, len(texts)
    )


def _axis(feature: Feature, column: Floats | Coded) -> tuple[list[str], Codes]:
    if isinstance(column, Coded):
        labels, places = _levels(column)
        return labels, np.where(places < 0, BLANK, places + FIRST).astype(np.uint32)[column.codes]
    assert isinstance(feature, Bins)
    codes = np.empty(len(column), dtype=np.uint32)
    feature.encode(column, codes)
    return _bin_labels(feature), codes


def _measured(likelihood: Likelihood, values: Floats, known: Outcomes) -> CrossTab | Moments:
    if likelihood.kind == "multinomial":
        sums = sums_by_class(values, known.codes, len(known.totals), known.weights)
        if math.isfinite(sum(sums.tolist())):
            return CrossTab(_ONE_SUM, sums[:, None])
    else:
        moments = Moments.of(values, known.codes, known.weights, known.totals)
        if math.isfinite(sum(moments.squares.tolist())):
            return moments
    row, fault = int(np.nanargmax(np.abs(values))), "that is too large"
    if likelihood.kind == "multinomial" and (values < 0).any():
        row, fault = int((values < 0).argmax()), "a count cannot be negative"
    raise LikelierError(
        f"{known.batch.place(row)}: {quoted(likelihood.names[0])} is {figure(values[row])}, and "
        f"{fault}. Mend it, or model the column as 'binned'."
    )
