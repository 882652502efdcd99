"""What a model remembers of its training rows, column by column, to hold new rows against."""

from collections.abc import Sequence
from typing import cast

import msgspec
import numpy as np
from msgspec.structs import replace

from likelier.classify.features import Bins, Categories, Feature, Words
from likelier.core.arrays import Floats, Ints
from likelier.core.envelope import require
from likelier.summaries.documents import are_keys

_TOKENS, _LEAST_USES = 100, 20


class Counted(msgspec.Struct, frozen=True, tag="counted", omit_defaults=True):
    feature: int
    #: Classes by codes.
    counts: Floats
    #: Features whose blanks were counted as this one's too: the others of a joint group.
    partners: tuple[int, ...] = ()


class Worded(msgspec.Struct, frozen=True, tag="worded"):
    """The commonest tokens of a text column."""

    feature: int
    keys: Ints
    #: Classes by keys.
    counts: Floats

    @classmethod
    def of(cls, feature: int, keys: Ints, counts: Floats) -> Worded:
        totals = counts.sum(axis=0)
        common = np.flatnonzero(totals >= _LEAST_USES)
        kept = np.sort(common[np.argsort(-totals[common], kind="stable")[:_TOKENS]])
        return cls(feature, keys[kept], counts[:, kept])


class Measured(msgspec.Struct, frozen=True, tag="measured"):
    """By class: the rows that have a value, their mean and their centred squares.

    Of a count, only the sum is known. Its blanks then count as 0, and it has no squares.
    """

    feature: int
    weight: Floats
    mean: Floats
    squares: Floats | None


class Scores(msgspec.Struct, frozen=True):
    """Rows by the tenth of their log odds under the training shares; or, with more than two classes
    and then no edges, by their likeliest class."""

    edges: Floats
    counts: Floats

    @classmethod
    def of(cls, scores: Floats, weights: Floats) -> Scores:
        edges = np.zeros(0)
        if len(scores) == 2:
            odds = scores[1] - scores[0]
            order = np.argsort(odds)
            reached = weights[order].cumsum()
            # A little below a row's own score, so that rounding never moves its equals across.
            edges = (
                np.unique(
                    odds[order[np.searchsorted(reached, reached[-1] * np.arange(1, 10) / 10)]]
                )
                - 1e-7
            )
        return cls(edges, cls(edges, edges).counted(scores, weights))

    def counted(self, scores: Floats, weights: Floats) -> Floats:
        if len(scores) == 2:
            cells, size = np.searchsorted(self.edges, scores[1] - scores[0]), len(self.edges) + 1
        else:
            cells, size = scores.argmax(axis=0), len(scores)
        return np.bincount(cells, weights, size).astype(np.float64)


class Past(msgspec.Struct, frozen=True):
    #: The rows of each class.
    totals: Floats
    columns: list[Counted | Worded | Measured]
    #: None for naive Bayes, which keeps only what adds up.
    scores: Scores | None

    def scaled(self, factors: Floats) -> Past:
        """As if each class had so many times its rows."""
        if (factors == 1).all():
            return self
        columns = [
            replace(own, weight=own.weight * factors, squares=cast(Floats, own.squares) * factors)
            if isinstance(own, Measured)
            else replace(own, counts=own.counts * factors[:, None])
            for own in self.columns
        ]
        return Past(self.totals * factors, columns, self.scores)

    def check(self, features: Sequence[Feature], classes: int) -> None:
        """For a scorecard that comes from a file."""
        require(
            self.totals.shape == (classes,) and self.totals.min() > 0, "the totals are malformed"
        )
        for own in self.columns:
            feature = features[own.feature] if 0 <= own.feature < len(features) else None
            if isinstance(own, Measured) and isinstance(feature, Bins) and own.squares is not None:
                shapes = {own.weight.shape, own.mean.shape, own.squares.shape}
                require(
                    shapes == {(classes,)} and np.min([own.weight, own.squares]) >= 0,
                    "moments are malformed",
                )
                continue
            if isinstance(own, Counted) and isinstance(feature, Categories | Bins):
                fits = own.counts.shape == (classes, feature.size) and not own.partners
            elif isinstance(own, Worded) and isinstance(feature, Words):
                fits = are_keys(own.keys) and own.counts.shape == (classes, len(own.keys))
            else:
                raise ValueError("some counts have no feature")
            require(fits and own.counts.min(initial=0) >= 0, "some counts do not fit their feature")
        if (scores := self.scores) is not None:
            size = scores.edges.size + 1 if classes == 2 else classes
            fits = scores.edges.ndim == 1 and scores.counts.shape == (size,)
            require(
                fits and scores.counts.min() >= 0 and scores.counts.any(),
                "the scores are malformed",
            )
