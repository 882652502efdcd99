"""Kernels over ragged rows: ``items[offsets[r]:offsets[r + 1]]``. Callers check every index."""

import numpy as np

from likelier.core.arrays import Codes, Ints
from likelier.core.instructions import at
from likelier.core.jit import bare_kernel


@bare_kernel
def recode_rows(
    offsets: Ints, codes: Codes, new_codes: Codes, seen: Ints, ends: Ints, items: Codes
) -> None:
    """Give items new codes, and keep each once a row. The last code of ``seen`` is left out.

    ``seen`` starts as zeros and has two columns: an item's last row, and how many rows hold it.
    """
    end, blank = at(0), len(seen) - 1
    for row in range(1, len(offsets)):
        seen[blank, 0] = row
        for entry in range(at(offsets[row - 1]), at(offsets[row])):
            items[end] = item = new_codes[codes[entry]]
            fresh = seen[item, 0] != row
            seen[item, 0] = row
            seen[item, 1] += fresh
            end += at(fresh)
        ends[row] = end


@bare_kernel
def transpose(offsets: Ints, items: Codes, order: Ints, cursors: Ints, out: Codes) -> None:
    """For each item, list the rows that hold it, from its cursor on, by their places in ``order``."""
    for place in range(len(order)):
        for entry in range(at(offsets[order[place]]), at(offsets[order[place] + 1])):
            item = items[entry]
            out[at(cursors[item])] = np.uint32(place)
            cursors[item] += 1
