"""Terms: the pieces of evidence that a model adds up. Evidence is a log likelihood for each class."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import cast

import msgspec
import numpy as np

from likelier.classify.features import FIRST, CodedFeature, Encoded, Feature, described
from likelier.classify.scoring_kernels import add_parabolas
from likelier.classify.words import WordTable
from likelier.core.arrays import Codes, Floats, Ints
from likelier.core.words import figure

#: For some rows, a key each, equal where they share a value; and a key's words, one a feature.
type Values = tuple[Ints | Floats, Callable[[float], list[str]]]


class Table(msgspec.Struct, frozen=True, omit_defaults=True):
    """Evidence looked up by the code of one feature, or by the groups of the codes of two."""

    features: list[int]
    #: Classes by codes; for a pair, by the first feature's groups by the second's.
    evidence: Floats
    #: For a pair, the group of each code of each feature.
    groups: list[Codes] = []

    def values(self, features: Sequence[Feature], encoded: Encoded, rows: Ints) -> Values:
        own = [cast(CodedFeature, features[position]) for position in self.features]
        codes = [encoded.codes[position, rows] for position in self.features]
        if not self.groups:
            keys, column = codes[0].astype(np.int64), encoded.columns[self.features[0]]
            if isinstance(column, np.ndarray) and own[0].type.is_numeric:
                keys[(keys == FIRST) & (column[rows] == 0)] = -1  # "0" says more than "under 1".
            return keys, lambda key: ["0" if key < 0 else described(own[0], int(key), int(key))]
        width = self.evidence.shape[2]
        down, across = self.groups

        def words(key: float) -> list[str]:
            spans = (
                np.flatnonzero(g == own)
                for g, own in zip(self.groups, divmod(int(key), width), strict=True)
            )
            return [
                described(f, int(span[0]), int(span[-1]))
                for f, span in zip(own, spans, strict=True)
            ]

        return down[codes[0]].astype(np.int64) * width + across[codes[1]], words


@dataclass(frozen=True)
class Curve:
    """Evidence that is a parabola in a measure: a Gaussian, or with no curvature a count's line."""

    features: list[int]
    #: For each class: the centre, and the height, slope and curvature there.
    parabolas: Floats
    is_count: bool = False

    def add(self, encoded: Encoded, scores: Floats) -> bool:
        """Add to the scores; return whether every value is one that the term can take."""
        values = cast(Floats, encoded.columns[self.features[0]])
        return not (add_parabolas(values, self.parabolas, scores) and self.is_count)

    def values(self, features: Sequence[Feature], encoded: Encoded, rows: Ints) -> Values:
        keys = cast(Floats, encoded.columns[self.features[0]])[rows]
        return keys, lambda key: ["blank" if math.isnan(key) else figure(key, 7)]


@dataclass(frozen=True)
class JointTable:
    """The probability of every combination of several features, in each class.

    A blank or unseen member is summed out, so the rest of the group still gives its evidence.
    """

    features: list[int]
    probabilities: Floats

    def add(self, encoded: Encoded, scores: Floats) -> bool:
        codes = encoded.codes[self.features]
        known = codes >= FIRST
        patterns = (1 << np.arange(len(codes), dtype=np.int64)) @ known
        order = np.argsort(patterns, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(patterns[order])) + 1):
            if len(rows) and (members := known[:, rows[0]]).any():
                margin = self.probabilities.sum(axis=tuple(np.flatnonzero(~members) + 1))
                scores[:, rows] += log_of(margin[(slice(None), *(codes[members][:, rows] - FIRST))])
        return True

    def values(self, features: Sequence[Feature], encoded: Encoded, rows: Ints) -> Values:
        combinations, keys = np.unique(
            encoded.codes[self.features][:, rows], axis=1, return_inverse=True
        )

        def words(key: float) -> list[str]:
            codes = zip(self.features, combinations[:, int(key)].tolist(), strict=True)
            return [described(cast(CodedFeature, features[at]), code, code) for at, code in codes]

        return keys.ravel(), words


type Term = Table | Curve | JointTable | WordTable


def log_of(probabilities: Floats) -> Floats:
    """Without ghost counts a probability can be 0. Its log stays finite, so that sums stay defined."""
    return np.log(np.maximum(probabilities, 1e-300))
