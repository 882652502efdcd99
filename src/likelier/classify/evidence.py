"""The form that every model here takes: a prior, plus the evidence of each term."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from likelier.classify.features import Encoded, Feature
from likelier.classify.scoring_kernels import add_tables, rank_tables, rank_term
from likelier.classify.terms import Table, Term
from likelier.core import threads
from likelier.core.arrays import Codes, Flags, Floats, Ints

_SPAN_CELLS = 150_000


class Tables:
    """Tables packed end to end, so that one call scores them all."""

    def __init__(self, tables: Sequence[Table], classes: int) -> None:
        layout, groups = [], [np.zeros(0, dtype=np.uint32)]
        cell = group = 0
        for table in tables:
            if table.groups:
                down, across = table.groups
                layout.append(
                    [cell, *table.features, table.evidence.shape[2], group, group + len(down)]
                )
                groups += table.groups
                group += len(down) + len(across)
            else:
                layout.append([cell, table.features[0], -1, 0, 0, 0])
            cell += table.evidence.size // classes
        self._layout = np.array(layout, dtype=np.int64).reshape(-1, 6)
        self._groups = np.concatenate(groups)
        flat = [table.evidence.reshape(classes, -1) for table in tables]
        self._evidence = np.ascontiguousarray(
            np.concatenate([*flat, np.zeros((classes, 1))], axis=1)
        )
        self._speaks = np.logical_or.reduceat(
            self._evidence != 0, self._layout[:, 0], axis=1
        ).T.copy()

    def add(self, codes: Codes, scores: Floats, only: slice = slice(None)) -> None:
        layout, speaks, rows = self._layout[only], self._speaks[only], scores.shape[1]
        if not len(layout):
            return
        size = max(_SPAN_CELLS // len(layout), 2048)
        threads.spread(
            lambda span: add_tables(
                codes, layout, self._groups, self._evidence, speaks, scores, span
            ),
            [(start, min(start + size, rows)) for start in range(0, rows, size)],
            rows * len(layout) // 3,
        )

    def rank(
        self, codes: Codes, contests: Ints, either: Flags, supports: Floats, terms: Ints
    ) -> None:
        rank_tables(
            codes, self._layout, self._groups, self._evidence, contests, either, supports, terms
        )


class Evidence:
    def __init__(self, features: Sequence[Feature], prior: Floats, terms: Sequence[Term]) -> None:
        self.features = features
        #: A score for each class, before any evidence.
        self.prior = prior
        tables = [term for term in terms if isinstance(term, Table)]
        self._tables = Tables(tables, len(prior))
        self._others = [term for term in terms if not isinstance(term, Table)]
        self.terms: list[Term] = [*tables, *self._others]

    def names(self, term: Term) -> list[str]:
        return [self.features[position].name for position in term.features]

    def scores(self, encoded: Encoded) -> tuple[Floats, bool]:
        """The prior plus all evidence, classes by rows; and whether every value could be taken."""
        scores = np.empty((len(self.prior), encoded.codes.shape[1]))
        scores[:] = self.prior[:, None]
        self._tables.add(encoded.codes, scores)
        taken = [term.add(encoded, scores) for term in self._others]
        return scores, all(taken) and (not self._others or bool(np.isfinite(scores).all()))

    def strongest(
        self, encoded: Encoded, contests: Ints, either: Flags, count: int, least: float
    ) -> tuple[Ints, Floats]:
        """By row and rank: the terms that say most, and over ``least``, for the first class in
        ``contests`` against the second, or ``either`` way; -1 for none. And their log odds."""
        terms, supports = np.full((len(either), count), -1), np.full((len(either), count), least)
        self._tables.rank(encoded.codes, contests, either, supports, terms)
        for position in range(len(self.terms) - len(self._others), len(self.terms)):
            rank_term(self.of_term(position, encoded), position, contests, either, supports, terms)
        return terms, supports

    def of_term(self, position: int, encoded: Encoded) -> Floats:
        """One term's evidence, classes by rows; not finite for a value that it cannot take."""
        scores = np.zeros((len(self.prior), encoded.codes.shape[1]))
        term = self.terms[position]
        if isinstance(term, Table):
            self._tables.add(encoded.codes, scores, slice(position, position + 1))
        elif not term.add(encoded, scores):
            scores[:, cast(Floats, encoded.columns[term.features[0]]) < 0] = np.nan
        return scores


def softmax(scores: Floats) -> Floats:
    """Probabilities from scores, classes by rows."""
    if len(scores) == 2:  # One exponential is enough, and they take most of the time.
        shares = np.empty_like(scores)
        odds = np.subtract(scores[1], scores[0], out=shares[1])
        np.exp(np.minimum(odds, 700, out=odds), out=odds)
        np.reciprocal(np.add(odds, 1, out=shares[0]), out=shares[0])
        odds *= shares[0]
        return shares
    shares = scores - scores.max(axis=0)
    np.exp(shares, out=shares)
    shares /= shares.sum(axis=0)
    return shares


def log_total(scores: Floats) -> Floats:
    """The log of the sum over classes of the exponentials of the scores."""
    top = scores.max(axis=0)
    total: Floats = top + np.log(np.exp(scores - top).sum(axis=0))
    return total
