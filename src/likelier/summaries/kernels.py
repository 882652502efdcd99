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
def count_codes(codes: Codes, counts: Ints) -> None:
    for code in codes:
        counts[code] += 1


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
def class_moments(
    values: Floats, classes: Codes, weights: Floats, totals: Floats, out: Floats
) -> None:
    """Write the weight, mean and centred squares of each class, whose weights are ``totals``.

    The sums are of distances from the class's first value, so nothing large cancels, and a
    constant column has exactly no spread. Even and odd rows sum in lanes of their own.
    """
    count = len(totals)
    origins, lanes, blanks = np.empty(count), np.zeros(4 * count), np.zeros(count)
    for label in range(count):
        origins[label] = np.nan
    wanting = count
    for row in range(len(values)):
        if origins[classes[row]] != origins[classes[row]] and values[row] == values[row]:
            origins[classes[row]] = values[row]
            wanting -= 1
            if wanting == 0:
                break
    last = len(values) - 1
    for half in range((len(values) + 1) // 2):
        a, b = np.uint64(2 * half), np.uint64(min(2 * half + 1, last))
        class_a, class_b = classes[a], classes[b]
        gap_a, gap_b = values[a] - origins[class_a], values[b] - origins[class_b]
        weight_a, weight_b = weights[a], weights[b] if b > a else 0.0
        if gap_a + gap_b != gap_a + gap_b:
            if values[a] != values[a]:
                blanks[class_a] += weight_a
                gap_a = 0.0
            if values[b] != values[b]:
                blanks[class_b] += weight_b
                gap_b = 0.0
        lanes[4 * class_a] += weight_a * gap_a
        lanes[4 * class_a + 1] += weight_a * gap_a * gap_a
        lanes[4 * class_b + 2] += weight_b * gap_b
        lanes[4 * class_b + 3] += weight_b * gap_b * gap_b
    for label in range(count):
        if origins[label] == origins[label]:
            weight = totals[label] - blanks[label]
            distance = lanes[4 * label] + lanes[4 * label + 2]
            squares = lanes[4 * label + 1] + lanes[4 * label + 3] - distance * distance / weight
            out[0, label], out[1, label] = weight, origins[label] + distance / weight
            out[2, label] = 0.0 if squares < 0 else squares


@kernel
def class_sums(values: Floats, classes: Codes, weights: Floats, lanes: Floats) -> bool:
    """Add weighted counts, blanks aside, into four lanes a class; return whether any is negative."""
    whole, least = len(values) // 4, 0.0
    for group in range(whole):
        row = 4 * group
        a, b, c, d = values[row], values[row + 1], values[row + 2], values[row + 3]
        i, j, k, m = classes[row], classes[row + 1], classes[row + 2], classes[row + 3]
        least = a if a < least else least
        least = b if b < least else least
        least = c if c < least else least
        least = d if d < least else least
        lanes[4 * i] += (a if a > 0 else 0.0) * weights[row]
        lanes[4 * j + 1] += (b if b > 0 else 0.0) * weights[row + 1]
        lanes[4 * k + 2] += (c if c > 0 else 0.0) * weights[row + 2]
        lanes[4 * m + 3] += (d if d > 0 else 0.0) * weights[row + 3]
    for row in range(4 * whole, len(values)):
        least = values[row] if values[row] < least else least
        lanes[4 * classes[row]] += (values[row] if values[row] > 0 else 0.0) * weights[row]
    return least < 0
