"""Exact ranks in a file that has too many values to hold.

A sample shows between which values the wanted ranks lie. A second pass keeps the values between those,
and only counts the rest.
"""

from collections.abc import Iterator

import numpy as np

from likelier.core.arrays import Floats, kernel_input
from likelier.summaries.group_kernels import sift
from likelier.summaries.groups import GroupedReader, Groups, Rows
from likelier.summaries.segments import Segments


def sifted(reader: GroupedReader, groups: Groups, lows: Floats, highs: Floats) -> list[Segments]:
    """Every group's sorted values, true between each of its ``lows`` and ``highs``. The others are at
    the bottom of their gaps in the first answer and at the top in the second, so a rank at which the
    two agree is exact."""
    ends = np.hstack([lows, highs])
    order = np.argsort(ends, kind="stable")
    edges, depth = (
        np.take_along_axis(ends, order, 1),
        np.where(order < lows.shape[1], 1, -1).cumsum(axis=1),
    )
    wanted = np.pad(depth > 0, ((0, 1), (1, 0)))[groups.positions]
    edges = edges[groups.positions]

    def summarise(batches: Iterator[Rows]) -> tuple[Floats, list[Rows]]:
        counts, kept = np.zeros((2 * edges.shape[1] + 1, len(edges))), []
        for rows in batches:
            keep = np.empty(len(rows.codes), dtype=np.bool_)
            sift(rows.codes, rows.values[0], rows.weights, edges, wanted, counts, keep)
            kept.append(own := rows.where(keep))
            if not len(own.weights):
                kept[-1] = own._replace(weights=kernel_input(np.ones(len(own.codes))))
        return counts, kept

    counts, kept = reader.fold(summarise, again=True)
    cells, codes = np.nonzero(counts)
    bounds = np.pad(edges, ((0, 0), (1, 1)), constant_values=(-np.inf, np.inf))

    def with_counted(places: Floats) -> Segments:
        stand_ins = kept[0]._replace(
            codes=codes.astype(np.uint32), values=[places], weights=counts[cells, codes]
        )
        return Segments.of([*kept, stand_ins], groups).sorted()

    return [with_counted(bounds[codes, side]) for side in ((cells + 1) // 2, cells // 2 + 1)]
