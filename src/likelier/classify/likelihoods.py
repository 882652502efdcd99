"""From the counts and moments of naive Bayes to its terms of evidence."""

import math
from collections.abc import Sequence
from typing import cast

import numpy as np
from msgspec.structs import replace

from likelier.classify.features import FIRST, Bins, Categories, Feature, Words
from likelier.classify.past import Counted, Measured, Past, Worded
from likelier.classify.tally import Likelihood, Summary
from likelier.classify.terms import Curve, JointTable, Table, Term, log_of
from likelier.classify.training import restates_target
from likelier.classify.words import WordTable
from likelier.core.arrays import Floats
from likelier.summaries.crosstab import CrossTab, regrouped
from likelier.summaries.documents import WordCounts
from likelier.summaries.moments import Moments
from likelier.tables.identifiers import all_different
from likelier.tables.labels import are_codes, merge_spellings

#: The least variance of a class, as a share of its column's own.
_VARIANCE_FLOOR = 1e-9


def dice(counts: Floats, alpha: float) -> Floats:
    """Probabilities within each class, with ghost counts; uniform for a class without any."""
    flat = counts.reshape(len(counts), -1) + alpha
    flat[flat.sum(axis=1) == 0] = 1
    flat /= flat.sum(axis=1, keepdims=True)
    return flat.reshape(counts.shape)


def coins(counts: Floats, rows: Floats, alpha: float) -> tuple[Floats, Floats]:
    """What the presence of each column adds to the evidence, and the evidence when all are absent."""
    present = (counts + alpha) / np.maximum(rows + 2 * alpha, 1e-300)
    absent = log_of(1 - present)
    return log_of(present) - absent, absent.sum(axis=1)


class Estimates:
    """The features and terms that summaries imply. ``totals`` are of the classes that have rows."""

    def __init__(
        self,
        likelihoods: Sequence[Likelihood],
        summaries: Sequence[Summary],
        totals: Floats,
        alpha: float,
    ) -> None:
        self.features: list[Feature] = []
        self.terms: list[Term] = []
        self.parameters = 0
        self.notes: list[str] = []
        self.leaks: list[str] = []
        self.identifiers: list[str] = []
        #: Gaussian columns that do not vary within some class.
        self.spikes: list[str] = []
        self.past = Past(totals, [], None)
        self._classes, self._alpha = len(totals), alpha
        sums: dict[int, Floats] = {}
        for likelihood, summary in zip(likelihoods, summaries, strict=True):
            position = len(self.features)
            if isinstance(summary, Moments):
                self.features += likelihood.features
                self._gaussian(position, summary)
            elif isinstance(summary, WordCounts):
                self.features += likelihood.features
                self._words(position, summary)
            elif likelihood.kind == "multinomial":
                self.features += likelihood.features
                sums[position] = summary.counts[: self._classes, 0]
                self.past.columns.append(Measured(position, totals, sums[position] / totals, None))
            else:
                self._table(likelihood, summary)
        if sums:
            self._multinomial(sums)

    def _smoothed(self, counts: Floats) -> Floats:
        self.parameters += len(counts) * max(counts[0].size - 1, 0)
        return dice(counts, self._alpha)

    def _table(self, likelihood: Likelihood, summary: CrossTab) -> None:
        counts, first = summary.counts[: self._classes], len(self.features)
        if likelihood.may_be_identifier:
            sizes = counts.sum(axis=0)
            if (
                all_different(likelihood.names[0], int(np.count_nonzero(sizes)), sizes.sum())
                and sizes.max() < 5
            ):
                self.identifiers += likelihood.names
                return
        for axis, (feature, labels) in enumerate(
            zip(likelihood.features, summary.axes, strict=True), 1
        ):
            if isinstance(feature, Categories):
                totals = counts.sum(
                    axis=tuple(other for other in range(counts.ndim) if other != axis)
                )
                seen = [
                    label for label, total in zip(labels, totals.tolist(), strict=True) if total
                ]
                merged = merge_spellings(
                    feature.name, labels, totals, exact_case=are_codes(sorted(seen))
                )
                counts = regrouped(counts, axis, merged.positions, len(merged.labels))
                feature = replace(feature, levels=merged.labels)
                self.notes += merged.notes
            self.features.append(feature)
        if not counts.size:
            return
        positions, probabilities = list(range(first, len(self.features))), self._smoothed(counts)
        for axis, position in enumerate(positions, 1):
            margin = counts.sum(axis=tuple({*range(1, counts.ndim)} - {axis}))
            blanks = np.maximum(self.past.totals - margin.sum(axis=1), 0).round(6)
            partners = tuple(own for own in positions if own != position)
            self.past.columns.append(Counted(position, np.c_[blanks, 0 * blanks, margin], partners))
        if len(positions) > 1:
            self.terms.append(JointTable(positions, probabilities))
            return
        self.terms.append(
            Table(positions, np.hstack([np.zeros((len(counts), FIRST)), log_of(probabilities)]))
        )
        if restates_target(counts, binned=isinstance(self.features[-1], Bins)):
            self.leaks += likelihood.names

    def _gaussian(self, position: int, moments: Moments) -> None:
        self.parameters += 2 * self._classes
        weight, mean, squares = (
            part[: self._classes] for part in (moments.weight, moments.mean, moments.squares)
        )
        self.past.columns.append(Measured(position, weight, mean, squares))
        rows, centre, spread = moments.overall()
        variance = spread / max(rows, 1e-300)
        if math.sqrt(variance) <= 1e-13 * abs(centre) or variance < 1e-290:
            return  # A constant tells no class from another.
        # A class that never shows this column is taken to be like all the rest.
        seen = weight > 0
        means = np.where(seen, mean, centre)
        variances = np.where(seen, squares / np.where(seen, weight, 1), variance)
        if variances.min() < _VARIANCE_FLOOR * variance:
            self.spikes.append(self.features[position].name)
        variances = np.maximum(variances, _VARIANCE_FLOOR * variance)
        heights = -0.5 * np.log(2 * np.pi * variances)
        self.terms.append(
            Curve([position], np.array([means, heights, 0 * means, -0.5 / variances]).T.copy())
        )
        if squares.sum() < 0.01 * spread and rows >= 5 * self._classes:
            self.leaks.append(self.features[position].name)

    def _words(self, position: int, summary: WordCounts) -> None:
        """A die for each class, with a face a word; or, if words count once, a coin for each word."""
        counts, texts = summary.counts[: self._classes, :-1], summary.counts[: self._classes, -1:]
        self.past.columns.append(Worded.of(position, summary.keys, counts))
        base = np.zeros(self._classes)
        if cast(Words, self.features[position]).distinct:
            self.parameters += counts.size
            evidence, base = coins(counts, texts, self._alpha)
        else:
            evidence = log_of(self._smoothed(counts)) if counts.size else counts
        self.terms.append(WordTable([position], summary.keys, evidence.T.copy(), base, False))

    def _multinomial(self, sums: dict[int, Floats]) -> None:
        """All count columns together are one die for each class, and a row is a run of throws."""
        slopes = log_of(self._smoothed(np.array(list(sums.values())).T))
        for position, slope in zip(sums, slopes.T, strict=True):
            parabolas = np.zeros((self._classes, 4))
            parabolas[:, 2] = slope
            self.terms.append(Curve([position], parabolas, is_count=True))
