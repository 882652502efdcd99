"""Cross tables of every pair of columns."""

from typing import Any

from likelier.core.arrays import Floats, Ints
from likelier.core.instructions import at
from likelier.core.jit import bare_kernel

#: A pack's codes lie below this.
PACK = 64


@bare_kernel
def cross_packs(
    packs: Any, first: int, weights: Floats, slots: Ints, tally: Any, cells: Floats, out: Floats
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
        for code in range(PACK):
            for theirs in range(PACK):
                cell = at(code * PACK + theirs)
                count = cells[cell] + tally[cell] + tally[cell + at(PACK * PACK)]
                if count:
                    cells[cell] = tally[cell] = tally[cell + at(PACK * PACK)] = 0
                    for slot in slots[pack, theirs]:
                        if slot >= 0:
                            out[code, slot] += count
