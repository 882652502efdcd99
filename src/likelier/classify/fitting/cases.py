"""The training rows as codes: the compact copy that a scorecard is corrected on."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from likelier.classify.features import BLANK, FIRST, Bins, Categories, CodedFeature, extract
from likelier.classify.training import Outcomes, truth_values
from likelier.core import threads
from likelier.core.arrays import Codes, Floats, Ints
from likelier.summaries.bins import find_edges
from likelier.summaries.crosstab import counts_by_class, regrouped
from likelier.summaries.kernels import recode
from likelier.summaries.moments import Moments
from likelier.tables.columns import Coded
from likelier.tables.labels import are_codes, label_text, merge_spellings
from likelier.tables.types import ColumnType

#: The strongest features, among which pairs are sought.
PAIRED_FEATURES = 16
_EDGE_ROWS = 2**16


@dataclass(frozen=True)
class Cases:
    #: A row of codes for each feature, then spare rows for the coarser codes of pairs. If the
    #: cases are odd in number, one more, of blanks, ends each row.
    codes: Codes
    classes: Codes
    weights: Floats
    class_count: int

    def sample(self, rows: Ints | None) -> Cases:
        if rows is None:
            return self
        return replace(
            self,
            codes=self.codes.take(rows, axis=1),
            classes=self.classes[rows],
            weights=self.weights[rows],
        )


def some_rows(count: int, most: int, seed: int) -> Ints | None:
    """One row at random from each of ``most`` equal stretches; None if all rows will do."""
    if count <= 2 * most:
        return None
    positions = (np.arange(most) + np.random.default_rng(seed).random(most)) * (count / most)
    return positions.astype(np.int64)


@dataclass(frozen=True)
class Column:
    feature: CodedFeature
    #: The weight of the rows, classes by codes.
    counts: Floats
    notes: list[str]
    #: Of numbers that all fall in one bin, whose counts could show no drift.
    moments: Moments | None = None


def code_cases(
    known: Outcomes, classes: Codes, class_count: int, types: Mapping[str, ColumnType], seed: int
) -> tuple[Cases, list[Column]]:
    frame, weights = known.batch.frame, known.weights
    names = list(types)
    extracted = extract(known.batch, names, [kind.kind == "text" for kind in types.values()])
    codes = np.empty((len(names) + PAIRED_FEATURES, frame.height + frame.height % 2), np.uint32)
    codes[:, -1] = BLANK
    bins = int(min(max(weights.sum() / 100, 16, 3 * class_count), 255))
    weighted = bool((weights != weights[0]).any())
    rows = some_rows(frame.height, _EDGE_ROWS, seed)
    some = slice(None) if rows is None else rows

    def code(position: int) -> Column:
        name, column, out = names[position], extracted[position], codes[position, : frame.height]
        if isinstance(column, Coded):
            counts = counts_by_class(
                classes, class_count, column.codes, len(column.labels), weights
            )
            return _categories(name, types[name], column, counts, out)
        feature = truth_values(name, types[name])
        if types[name].kind != "boolean":
            edges = find_edges(column[some], weights[some], bins, weighted=weighted)
            feature = Bins(name, types[name], edges)
        feature.encode(column, out)
        counts = counts_by_class(classes, class_count, out, feature.size, weights)
        if len(feature.edges):
            return Column(feature, counts, [])
        return Column(feature, counts, [], Moments.of(column, classes, weights, counts.sum(axis=1)))

    columns = threads.spread(code, range(len(names)), frame.height * 16)
    return Cases(codes, classes, weights, class_count), columns


def _categories(name: str, kind: ColumnType, column: Coded, counts: Floats, out: Codes) -> Column:
    texts = [None if label is None else label_text(label) for label in column.labels]
    totals = counts.sum(axis=0)
    seen = sorted(
        text for text, total in zip(texts, totals.tolist(), strict=True) if text and total
    )
    merged = merge_spellings(name, texts, totals, exact_case=are_codes(seen))
    feature = Categories(name, kind, cast(list[str], merged.labels))
    new_codes = np.where(merged.positions < 0, BLANK, FIRST + merged.positions)
    recode(column.codes, new_codes.astype(np.uint32), out)
    return Column(feature, regrouped(counts, 1, new_codes, feature.size), merged.notes)
