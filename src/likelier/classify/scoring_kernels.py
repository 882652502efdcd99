"""Kernels that add evidence to scores. Scores are classes by rows, so inner loops run along rows."""

import numpy as np

from likelier.core.arrays import Codes, Flags, Floats, Ints
from likelier.core.instructions import at
from likelier.core.jit import bare_kernel, kernel, step

_BLOCK = 1024


@kernel
def add_tables(
    codes: Codes,
    layout: Ints,
    groups: Codes,
    evidence: Floats,
    speaks: Flags,
    scores: Floats,
    span: tuple[int, int],
) -> None:
    """Add each table's evidence for the cell that each row falls in.

    A row of ``layout`` is a table: its first cell in ``evidence``, its feature, and for a pair the
    second feature, the width of the table, and where in ``groups`` each feature's codes are mapped
    to its rows and columns. A block of scores stays in cache while all tables pass over it, and a
    table is skipped for any class that it says nothing about.
    """
    cells = np.empty(_BLOCK, dtype=np.uint32)
    for start in range(span[0], span[1], _BLOCK):
        stop = min(start + _BLOCK, span[1])
        for table in range(len(layout)):
            found = codes[layout[table, 1], start:stop]
            if layout[table, 2] >= 0:
                second, width = codes[layout[table, 2], start:stop], np.uint32(layout[table, 3])
                down, across = groups[layout[table, 4] :], groups[layout[table, 5] :]
                for row in range(len(found)):
                    cells[row] = down[found[row]] * width + across[second[row]]
                found = cells[: stop - start]
            for label in range(len(scores)):
                if speaks[table, label]:
                    own, block = evidence[label, layout[table, 0] :], scores[label, start:stop]
                    for row in range(len(found)):
                        block[row] += own[found[row]]


@kernel
def add_parabolas(values: Floats, parabolas: Floats, scores: Floats) -> int:
    """Add, for each value but a blank, a parabola in it; return how many values are negative.

    A row of ``parabolas`` is a class: its centre, and the height, slope and curvature there.
    """
    negative = 0.0
    for start in range(0, len(values), _BLOCK):
        own = values[start : start + _BLOCK]
        blanks = 0.0
        for row in range(len(own)):
            negative += 1.0 if own[row] < 0 else 0.0
            blanks += 0.0 if own[row] == own[row] else 1.0
        for label in range(len(scores)):
            centre, height = parabolas[label, 0], parabolas[label, 1]
            slope, curvature = parabolas[label, 2], parabolas[label, 3]
            block = scores[label, start : start + _BLOCK]
            if blanks == centre == height == curvature == 0:
                for row in range(len(own)):
                    block[row] += slope * own[row]
                continue
            for row in range(len(own)):
                gap = own[row] - centre
                term = height + gap * (slope + curvature * gap)
                block[row] += term if gap == gap else 0.0
    return int(negative)


@step
def _rank(support: float, term: int, row: int, either: bool, supports: Floats, terms: Ints) -> None:
    """Insert a term among a row's strongest, which are sorted; ``either`` way, if so."""
    strength, rank = abs(support) if either else support, supports.shape[1]
    while rank and strength > abs(supports[row, rank - 1]):
        rank -= 1
        if rank + 1 < supports.shape[1]:
            supports[row, rank + 1], terms[row, rank + 1] = supports[row, rank], terms[row, rank]
        supports[row, rank], terms[row, rank] = support, term


@bare_kernel
def rank_tables(
    codes: Codes, layout: Ints, groups: Codes, evidence: Floats, contests: Ints, either: Flags,
    supports: Floats, terms: Ints,
) -> None:  # fmt: skip
    """Rank the tables by their evidence for each row's first class in ``contests`` over its second."""
    last = supports.shape[1] - 1
    for start in range(0, len(either), _BLOCK):
        for table in range(len(layout)):
            cells, first, second = layout[table, 0], layout[table, 1], layout[table, 2]
            width, down, across = layout[table, 3], layout[table, 4], layout[table, 5]
            for row in range(at(start), at(min(start + _BLOCK, len(either)))):
                cell = at(codes[at(first), row])
                if second >= 0:
                    cell = at(groups[at(down) + cell]) * at(width)
                    cell += at(groups[at(across) + at(codes[at(second), row])])
                cell += at(cells)
                support = (
                    evidence[at(contests[0, row]), cell] - evidence[at(contests[1, row]), cell]
                )
                if (abs(support) if either[row] else support) > abs(supports[row, at(last)]):
                    _rank(support, table, row, either[row], supports, terms)


@bare_kernel
def rank_term(
    own: Floats, term: int, contests: Ints, either: Flags, supports: Floats, terms: Ints
) -> None:
    """As ``rank_tables``, for one term whose evidence is given, classes by rows."""
    for row in range(len(either)):
        _rank(
            own[contests[0, row], row] - own[contests[1, row], row],
            term,
            row,
            either[row],
            supports,
            terms,
        )
