"""Kernels that number groups and add up their rows. Callers make room for every code."""

from likelier.core.arrays import Codes, Flags, Floats, Ints
from likelier.core.instructions import MIXER, at, prefetch
from likelier.core.jit import bare_kernel, step


@step
def _home(key: int, slots: Ints) -> int:
    mixed = at(key ^ key >> 32) * MIXER
    return (mixed >> at(32)) * at(len(slots)) >> at(32)


@bare_kernel
def number_keys(
    keys: Ints, row: int, slots: Ints, known: Ints, count: int, out: Codes
) -> tuple[int, int]:
    """Number keys in order of appearance, from ``row`` until ``known`` is full; return how far it
    came and the new count. A slot is a key and its number plus 1, and there are more than keys."""
    last = at(len(slots) - 1)
    while row < len(keys):
        prefetch(slots, at(2) * _home(keys[at(min(row + 12, len(keys) - 1))], slots))
        key = keys[at(row)]
        place = _home(key, slots)
        while slots[place, 1] and slots[place, 0] != key:
            place = (place + at(1)) & last
        if not slots[place, 1]:
            if count == len(known):
                break
            known[count], count = row, count + 1
            slots[place, 0], slots[place, 1] = key, count
        out[at(row)] = slots[place, 1] - 1
        row += 1
    return row, count


@bare_kernel
def add_powers(codes: Codes, values: Floats, weights: Floats, sums: Floats) -> None:
    """A group's row is its first value, then the sums of powers 0, 1, ... of distances from that.
    There are powers up to the third or the sixth. No weights means weights of 1."""
    for row in range(len(codes)):
        prefetch(sums, at(codes[min(row + 12, len(codes) - 1)]) * at(sums.shape[1]))
        group, weight = codes[row], weights[row] if len(weights) else 1.0
        if not sums[group, 1]:
            sums[group, 0] = values[row]
        gap = values[row] - sums[group, 0]
        cube = weight * gap * gap * gap
        sums[group, 1] += weight
        sums[group, 2] += weight * gap
        sums[group, 3] += weight * gap * gap
        sums[group, 4] += cube
        if sums.shape[1] > 5:
            sums[group, 5] += cube * gap
            sums[group, 6] += cube * gap * gap
            sums[group, 7] += cube * gap * gap * gap


@bare_kernel
def add_products(codes: Codes, xs: Floats, ys: Floats, weights: Floats, sums: Floats) -> None:
    """A group's row is its first x and y, then 4 by 4 sums of products of their distances' powers."""
    for row in range(len(codes)):
        group, term = codes[row], weights[row] if len(weights) else 1.0
        if not sums[group, 2]:
            sums[group, 0], sums[group, 1] = xs[row], ys[row]
        x, y = xs[row] - sums[group, 0], ys[row] - sums[group, 1]
        for cell in range(2, 18, 4):
            sums[group, cell] += term
            sums[group, cell + 1] += term * y
            sums[group, cell + 2] += term * y * y
            sums[group, cell + 3] += term * y * y * y
            term *= x


@bare_kernel
def scatter(codes: Codes, values: Floats, cursors: Ints, out: Floats) -> None:
    """Write each group's values from its cursor on."""
    for row in range(len(codes)):
        out[at(cursors[codes[row]])] = values[row]
        cursors[codes[row]] += 1


@bare_kernel
def sift(
    codes: Codes, values: Floats, weights: Floats, edges: Floats, wanted: Flags, counts: Floats,
    keep: Flags,
) -> None:  # fmt: skip
    """Each code has sorted edges, with gaps around them. Mark the rows in the ``wanted`` gaps, and count
    the others: gap ``k``, below edge ``k``, in cell ``2k``, and that edge itself in cell ``2k + 1``."""
    for row in range(len(codes)):
        code, value, low, high = codes[row], values[row], 0, edges.shape[1]
        while low < high:
            middle = (low + high) // 2
            if edges[code, middle] < value:
                low = middle + 1
            else:
                high = middle
        on_edge = low < edges.shape[1] and edges[code, low] == value
        keep[row] = wanted[code, low] and not on_edge
        if not keep[row]:
            counts[2 * low + on_edge, code] += weights[row] if len(weights) else 1.0
