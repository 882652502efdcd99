"""Kernels that reduce a column to a summary. Callers guarantee that every code is in range."""

import numpy as np

from likelier.core.arrays import Codes, Floats, Ints
from likelier.core.jit import kernel

_BLOCK = 256


@kernel
def count_cells(classes: Codes, codes: Codes, weights: Floats, counts: Floats) -> None:
    for row in range(len(codes)):
        counts[classes[row], codes[row]] += weights[row]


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
def class_moments(values: Floats, order: Codes, bounds: Ints, weights: Floats, out: Floats) -> int:
    """Write the weight, mean and centred sum of squares of each class; return how many are negative.

    ``order`` lists rows class by class, and ``weights`` follows it. Gathering a class's values
    first lets the sums vectorise. They are sums of distances from one of the values, so a constant
    column has exactly no spread.
    """
    gathered = np.empty(len(values))
    negative = 0
    for group in range(len(bounds) - 1):
        rows, weight = order[bounds[group] : bounds[group + 1]], weights[bounds[group] :]
        origin = 0.0
        for position in range(len(rows)):
            if values[rows[position]] == values[rows[position]]:
                origin = values[rows[position]]
                break
        for position in range(len(rows)):
            gathered[position] = values[rows[position]]
        total = distance = squares = 0.0
        for position in range(len(rows)):
            value, share = gathered[position], weight[position]
            total += share if value == value else 0.0
            distance += share * (value - origin) if value == value else 0.0
            negative += value < 0
        mean = origin + distance / total if total > 0 else 0.0
        for position in range(len(rows)):
            gap = gathered[position] - mean
            term = weight[position] * gap * gap
            squares += term if gap == gap else 0.0
        out[0, group], out[1, group], out[2, group] = total, mean, squares
    return negative
