"""From the log of a search to itemsets, most frequent first, each with its items in rising order."""

from typing import Any

from numpy.typing import NDArray

from likelier.baskets.search_kernels import OPTIONAL, RECORD
from likelier.core.arrays import Codes, Ints
from likelier.core.instructions import at, signed
from likelier.core.jit import bare_kernel

_BEYOND = 2**62


@bare_kernel
def measure(log: Codes, sizes: Ints) -> None:
    """Add each record's sets and entries to the row of ``sizes`` for its count."""
    record = 0
    while record < len(log):
        sizes[log[record], 0] += log[record + 1]
        sizes[log[record], 1] += log[record + 2]
        record += RECORD + signed(log[record + 4]) - signed(log[record + 3])


@bare_kernel
def expand(
    log: Codes,
    values: Ints,
    sizes: tuple[int, int],
    cursors: Ints,
    scratch: Ints,
    offsets: Ints,
    items: NDArray[Any],
) -> None:
    """Write each record's sets where ``cursors`` points for its count, as the items' ``values``.

    ``measure`` has made exactly enough room. The path is kept sorted from record to record, as
    value << 32 | position in the path << 1 | whether it is optional. ``scratch`` has four rows, each
    longer than any path.
    """
    path, fixed, optional, chosen = scratch[0], scratch[1], scratch[2], scratch[3]
    record = length = 0
    while record < len(log):
        count, shared = log[at(record)], signed(log[at(record + 3)])
        held, length, kept = length, signed(log[at(record + 4)]), 0
        record += RECORD
        for position in range(held):
            path[at(kept)] = key = path[at(position)]
            kept += (key & 0xFFFFFFFF) < 2 * shared
        for position in range(shared, length):
            label, hole = signed(log[at(record)]), position
            key = values[at(label & (OPTIONAL - 1))] << 32 | position << 1 | label >> 31
            while hole and path[at(hole - 1)] > key:
                path[at(hole)] = path[at(hole - 1)]
                hole -= 1
            path[at(hole)] = key
            record += 1
        free = 0
        for position in range(length):
            key = path[at(position)]
            fixed[at(position - free)] = optional[at(free)] = key >> 32
            free += key & 1
        base = length - free
        fixed[at(base)] = optional[at(free)] = _BEYOND
        row, entry = at(cursors[count, 0]), at(cursors[count, 1])
        for extra in range(max(sizes[0] - base, 0), min(sizes[1] - base, free) + 1):
            for position in range(extra):
                chosen[at(position)] = position
            chosen[at(extra)] = free
            while True:
                offsets[row] = entry
                left = right = at(0)
                for _ in range(base + extra):
                    one, other = fixed[left], optional[at(chosen[right])]
                    items[entry] = min(one, other)
                    left, right = left + at(one < other), right + at(one > other)
                    entry += at(1)
                row += at(1)
                moved = 0  # The next choice moves the first that can, and resets those before it.
                while moved < extra and chosen[at(moved)] + 1 == chosen[at(moved + 1)]:
                    chosen[at(moved)] = moved
                    moved += 1
                if moved == extra:
                    break
                chosen[at(moved)] += 1
        cursors[count, 0], cursors[count, 1] = row, entry
