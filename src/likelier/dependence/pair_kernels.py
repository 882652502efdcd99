"""Cross tables of every pair of columns."""

import math
from typing import Any

from likelier.core.arrays import Flags, Floats, Ints
from likelier.core.instructions import at
from likelier.core.jit import bare_kernel, step

#: A pack's codes lie below this.
PACK = 64
#: Of a pair: its rows; mutual information; the lesser entropy; df and Pearson's statistic; the part of
#: that along the order of any bins, and its df. If the table is sparse, the statistic and df once its
#: rarest levels are merged; and if it is still sparse at two by two, those four cells.
STATISTICS = 13


@bare_kernel
def cross_packs(
    packs: Any,
    sizes: Ints,
    first: int,
    weights: Floats,
    slots: Ints,
    tally: Any,
    cells: Floats,
    out: Floats,
) -> None:
    """Count the rows by one pack's code and by each slot of it and of the later packs.

    A pack holds several columns in one byte, so one sweep of two packs serves all their pairs.
    ``slots[pack, code]`` lists the slot of each column's level, and then -1. ``tally`` and ``cells``
    are all 0, before and after; the first has two lanes, so that a cell need not wait for itself.
    """
    own, rows = packs[first], packs.shape[1]
    for pack in range(first, len(packs)):
        other = packs[pack]
        if len(weights):
            for row in range(rows):
                cells[at(own[row]) * at(PACK) + at(other[row])] += weights[row]
        else:
            for half in range(at(rows // 2)):
                row = half + half
                tally[at(own[row]) * at(PACK) + at(other[row])] += 1
                tally[(at(own[row + at(1)]) + at(PACK)) * at(PACK) + at(other[row + at(1)])] += 1
            cells[at(own[rows - 1]) * at(PACK) + at(other[rows - 1])] += rows % 2
        for code in range(sizes[first]):
            for theirs in range(sizes[pack]):
                cell = at(code * PACK + theirs)
                count = cells[cell] + tally[cell] + tally[cell + at(PACK * PACK)]
                if count:
                    cells[cell] = tally[cell] = tally[cell + at(PACK * PACK)] = 0
                    for slot in slots[pack, theirs]:
                        if slot < 0:
                            break
                        out[code, slot] += count


@step
def _margins(cells: Floats, height: int, width: int, rows: Floats, columns: Floats) -> float:
    total = 0.0
    for j in range(width):
        columns[j] = 0
    for i in range(height):
        rows[i] = 0
        for j in range(width):
            rows[i] += cells[i, j]
            columns[j] += cells[i, j]
        total += rows[i]
    return total


@step
def _pearson(
    cells: Floats, height: int, width: int, rows: Floats, columns: Floats, n: float
) -> tuple[float, bool]:
    """The statistic, and whether the table is too sparse for it by Cochran's rule."""
    statistic, small, tiny = 0.0, 0, 0
    for i in range(height):
        for j in range(width):
            expected = rows[i] * columns[j] / n
            statistic += (cells[i, j] - expected) ** 2 / expected
            small, tiny = small + (expected < 5), tiny + (expected < 1)
    return statistic, tiny > 0 or 5 * small > height * width


@step
def _centred_ranks(sizes: Floats, count: int, n: float, out: Floats) -> float:
    """Write each level's middle rank, standardised; return the levels' entropy."""
    below, squares, entropy = 0.0, 0.0, 0.0
    for level in range(count):
        out[level] = below + sizes[level] / 2 - n / 2
        below, squares = below + sizes[level], squares + sizes[level] * out[level] ** 2
        entropy -= sizes[level] / n * math.log(sizes[level] / n)
    for level in range(count):
        out[level] /= math.sqrt(squares / n)
    return entropy


@step
def _rarest(sizes: Floats, count: int, other: int) -> int:
    best = -1
    for level in range(count):
        if level != other and (best < 0 or sizes[level] < sizes[best]):
            best = level
    return best


@step
def _merge_rarest(cells: Floats, height: int, width: int, sizes: Floats) -> None:
    """Of the rows, leaving one fewer."""
    rarest = _rarest(sizes, height, -1)
    second = _rarest(sizes, height, rarest)
    for j in range(width):
        cells[second, j] += cells[rarest, j]
        cells[rarest, j] = cells[height - 1, j]


@bare_kernel
def strip_statistics(
    strip: Floats, starts: Ints, own_binned: bool, binned: Flags, cells: Floats, turned: Floats,
    margins: Floats, out: Floats,
) -> None:  # fmt: skip
    """For each of one column's tables, side by side in ``strip``, the ``STATISTICS``.

    ``cells`` is room for a table without its empty rows and columns, and ``turned`` its transpose.
    """
    rows, columns, down, across = margins[0], margins[1], margins[2], margins[3]
    for pair in range(len(starts) - 1):
        table, found, height, width = strip[:, starts[pair] : starts[pair + 1]], out[pair], 0, 0
        found[0] = n = _margins(table, len(table), table.shape[1], down, across)
        for i in range(len(table)):
            if down[i]:
                width = 0
                for j in range(table.shape[1]):
                    cells[height, width], width = table[i, j], width + (across[j] > 0)
                height += 1
        if height < 2 or width < 2:
            found[1] = 0 if n else math.nan
            continue
        _margins(cells, height, width, rows, columns)
        found[2] = min(
            _centred_ranks(rows, height, n, down), _centred_ranks(columns, width, n, across)
        )
        information = by_rows = by_columns = both = 0.0
        for i in range(height):
            along = 0.0
            for j in range(width):
                along += cells[i, j] * across[j]
                if cells[i, j]:
                    information += cells[i, j] * math.log(cells[i, j] * n / (rows[i] * columns[j]))
            by_rows, both = by_rows + along**2 / rows[i], both + along * down[i]
        for j in range(width):
            along = 0.0
            for i in range(height):
                along += cells[i, j] * down[i]
            by_columns += along**2 / columns[j]
        found[1], found[3] = max(information / n, 0), (height - 1) * (width - 1)
        found[4], sparse = _pearson(cells, height, width, rows, columns, n)
        found[5] = (both**2 / n if binned[pair] else by_columns) if own_binned else by_rows
        found[6] = (1 if binned[pair] else width - 1) if own_binned else height - 1
        found[5] *= (n - 1) / n
        while sparse and height + width > 4:
            rarer = columns[_rarest(columns, width, -1)] < rows[_rarest(rows, height, -1)]
            if height == 2 or (width > 2 and rarer):
                _merge_rarest(turned, width, height, columns)
                width -= 1
            else:
                _merge_rarest(cells, height, width, rows)
                height -= 1
            _margins(cells, height, width, rows, columns)
            found[7], sparse = _pearson(cells, height, width, rows, columns, n)
            found[8] = (height - 1) * (width - 1)
        if sparse:
            found[9], found[10], found[11], found[12] = (
                cells[0, 0],
                cells[0, 1],
                cells[1, 0],
                cells[1, 1],
            )
