"""From the counts and moments of naive Bayes to its terms of evidence."""

import math
from collections.abc import Sequence
from typing import cast

import numpy as np
from msgspec.structs import replace

from likelier.classify.features import FIRST, Bins, Categories, Feature, Words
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


class Estimates:
    """The features and terms that summaries imply. ``kept`` picks the classes that have rows."""

    def __init__(
        self,
        likelihoods: Sequence[Likelihood],
        summaries: Sequence[Summary],
        kept: int,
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
        self._classes, self._alpha = kept, alpha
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
                sums[position] = summary.counts[:kept, 0]
            else:
                self._table(likelihood, summary)
        if sums:
            self._multinomial(sums)

    def _smoothed(self, counts: Floats) -> Floats:
        """Probabilities within each class, with ghost counts; uniform for a class without any."""
        flat = counts.reshape(len(counts), -1) + self._alpha
        flat[flat.sum(axis=1) == 0] = 1
        self.parameters += len(flat) * max(flat.shape[1] - 1, 0)
        probabilities: Floats = flat / flat.sum(axis=1, keepdims=True)
        return probabilities.reshape(counts.shape)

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
        overall = moments.overall()
        variance = float(overall.squares[0] / max(overall.weight[0], 1e-300))
        if math.sqrt(variance) <= 1e-13 * abs(overall.mean[0]) or variance < 1e-290:
            return  # A constant tells no class from another.
        # A class that never shows this column is taken to be like all the rest.
        seen = weight > 0
        means = np.where(seen, mean, overall.mean[0])
        variances = np.where(seen, squares / np.where(seen, weight, 1), variance)
        if variances.min() < _VARIANCE_FLOOR * variance:
            self.spikes.append(self.features[position].name)
        variances = np.maximum(variances, _VARIANCE_FLOOR * variance)
        heights = -0.5 * np.log(2 * np.pi * variances)
        self.terms.append(
            Curve([position], np.array([means, heights, 0 * means, -0.5 / variances]).T.copy())
        )
        if squares.sum() < 0.01 * overall.squares[0] and overall.weight[0] >= 5 * self._classes:
            self.leaks.append(self.features[position].name)

    def _words(self, position: int, summary: WordCounts) -> None:
        """A die for each class, with a face a word; or, if words count once, a coin for each word."""
        counts, texts = summary.counts[: self._classes, :-1], summary.counts[: self._classes, -1:]
        base = np.zeros(self._classes)
        if cast(Words, self.features[position]).distinct:
            self.parameters += counts.size
            present = (counts + self._alpha) / np.maximum(texts + 2 * self._alpha, 1e-300)
            absent = log_of(1 - present)
            evidence, base = log_of(present) - absent, absent.sum(axis=1)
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
