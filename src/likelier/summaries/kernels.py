"""Kernels that reduce a column to a summary. Callers guarantee that every code is in range."""

import numpy as np

from likelier.core.arrays import Codes, Floats, Ints
from likelier.core.jit import kernel

_BLOCK = 256


@kernel
def count_cells(classes: Codes, codes: Codes, weights: Floats, counts: Floats) -> None:
    """Add the rows' weights to ``counts``, by lane, class and code.

    An addition to a cell waits for the one before, so with four lanes neighbouring rows take turns.
    """
    lanes, _, size = counts.shape
    flat, width = counts.reshape(-1), np.uint64(size)
    lane = np.uint64(len(flat) // 4 if lanes == 4 else 0)
    whole = len(codes) // 4
    for group in range(whole):
        row = 4 * group
        a = classes[row] * width + codes[row]
        b = classes[row + 1] * width + codes[row + 1] + lane
        c = classes[row + 2] * width + codes[row + 2] + lane + lane
        d = classes[row + 3] * width + codes[row + 3] + lane + lane + lane
        flat[a] += weights[row]
        flat[b] += weights[row + 1]
        flat[c] += weights[row + 2]
        flat[d] += weights[row + 3]
    for row in range(4 * whole, len(codes)):
        flat[classes[row] * width + codes[row]] += weights[row]


@kernel
def recode(codes: Codes, new_codes: Codes, out: Codes) -> None:
    for row in range(len(codes)):
        out[row] = new_codes[codes[row]]


@kernel
def find_bins(values: Floats, edges: Floats, first: int, out: Codes) -> None:
    """Write ``first`` plus the number of edges at or below each value; 0 for a blank.

    The binary search takes each of its steps for a whole block of rows, with no branch, so the
    processor overlaps them. The padding is NaN, which no value reaches.
    """
    size = 1
    while size <= len(edges):
        size *= 2
    padded = np.empty(size)
    for position in range(size):
        padded[position] = edges[position - 1] if 0 < position <= len(edges) else np.nan
    for start in range(0, len(values), _BLOCK):
        block, found = values[start : start + _BLOCK], out[start : start + _BLOCK]
        step = np.uint32(size // 2)
        middle = padded[step]
        for row in range(len(block)):
            found[row] = step * (middle <= block[row])
        while step > 1:
            step = np.uint32(step // 2)
            for row in range(len(block)):
                found[row] += step * (padded[found[row] + step] <= block[row])
        for row in range(len(block)):
            found[row] = (found[row] + first) * (block[row] == block[row])


@kernel
def equal_frequency_edges(values: Floats, weights: Floats, bins: int, edges: Floats) -> int:
    """Write the lowest value of every bin but the first, from sorted values; return how many.

    No value counts for more than one bin's share. So a frequent value gets a bin of its own, and
    the other values share out the remaining bins.
    """
    distinct, mass = np.empty(len(values)), np.empty(len(values))
    count, share = 0, 0.0
    for row in range(len(values)):
        if abs(values[row]) < np.inf:
            if count == 0 or values[row] != distinct[count - 1]:
                distinct[count], mass[count] = values[row], 0.0
                count += 1
            mass[count - 1] += weights[row]
            share += weights[row] / bins
    for _ in range(6):
        capped = 0.0
        for position in range(count):
            capped += min(mass[position], share)
        share = capped / bins
    made, current, below = 0, 0, 0.0
    for position in range(count):
        capped = min(mass[position], share)
        # The nudge keeps rounding from deciding a value that lies just on a boundary.
        wanted = position if count <= bins else int((below + capped / 2) / share + 1e-9)
        if position > 0 and wanted > current and made < len(edges):
            edges[made] = distinct[position]
            made += 1
        current, below = wanted, below + capped
    return made


@kernel
def group_rows(classes: Codes, weights: Floats, block: int, bounds: Ints, order: Codes, ordered: Floats) -> None:
    """Sort each block of rows by class. ``bounds`` has a row a block: where each class's run ends."""
    for index in range(len(bounds)):
        start, ends = index * block, bounds[index]
        own = classes[start : start + block]
        for row in range(len(own)):
            ends[own[row]] += 1
        place = start
        for label in range(len(ends)):
            place, ends[label] = place + ends[label], place
        for row in range(len(own)):
            place = ends[own[row]]
            order[place], ordered[place], ends[own[row]] = start + row, weights[start + row], place + 1


@kernel
def class_moments(values: Floats, order: Codes, bounds: Ints, weights: Floats, out: Floats) -> int:
    """Merge into ``out`` the weight, mean and centred squares of each class; count negative values.

    Each class's run within a block is gathered while the block is in cache, so that the sums
    vectorise. They are sums of distances from the mean so far, or at first from one of the values,
    so nothing large cancels, and a constant column has exactly no spread.
    """
    gathered = np.empty(bounds[0, -1] if len(bounds) else 0)
    negative, start = 0.0, 0
    for index in range(len(bounds)):
        for label in range(bounds.shape[1]):
            stop = bounds[index, label]
            rows, shares = order[start:stop], weights[start:stop]
            start, origin = stop, out[1, label]
            for position in range(len(rows)):
                gathered[position] = values[rows[position]]
            if out[0, label] == 0:
                for position in range(len(rows) - 1, -1, -1):
                    origin = gathered[position] if gathered[position] == gathered[position] else origin
            total = distance = squares = 0.0
            for position in range(len(rows)):
                value = gathered[position]
                share = shares[position] if value == value else 0.0
                gap = value - origin if value == value else 0.0
                total += share
                distance += share * gap
                squares += share * gap * gap
                negative += 1.0 if value < 0 else 0.0
            if total > 0:
                out[0, label] += total
                out[1, label] = origin + distance / out[0, label]
                out[2, label] += max(squares - distance * distance / out[0, label], 0.0)
    return int(negative)
