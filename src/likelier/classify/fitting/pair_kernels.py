"""Kernels for tables of two features. Sums are gradient and curvature, by rows by columns.

A gain is twice the log likelihood won, so under pure noise it behaves like a chi-square.
"""

import numpy as np

from likelier.core.arrays import Codes, Floats, Ints
from likelier.core.jit import kernel

_RIDGE = 2.5
_RATE = 0.5
_SPLITS = 4
_LEAST_SPLIT_GAIN = 4.0
_CELL_RIDGES = (5.0, 25.0)


@kernel
def _best_split(sums: Floats, corners: Floats, found: Floats) -> float:
    """The gain of the best cut into quadrants; ``found`` gets the cut and the quadrants' steps."""
    _, height, width = sums.shape
    for part in range(2):
        for row in range(height):
            run = 0.0
            for column in range(width):
                run += sums[part, row, column]
                corners[part, row, column] = run + (corners[part, row - 1, column] if row else 0.0)
    best, bottom, right = 0.0, height - 1, width - 1
    for row in range(1, bottom):
        for column in range(1, right):
            g0, h0 = corners[0, row, column], corners[1, row, column]
            g1, h1 = corners[0, row, right] - g0, corners[1, row, right] - h0
            g2, h2 = corners[0, bottom, column] - g0, corners[1, bottom, column] - h0
            g3, h3 = (
                corners[0, bottom, right] - g0 - g1 - g2,
                corners[1, bottom, right] - h0 - h1 - h2,
            )
            h0, h1, h2, h3 = h0 + _RIDGE, h1 + _RIDGE, h2 + _RIDGE, h3 + _RIDGE
            upper, lower = h0 * h1, h2 * h3
            gain = (g0 * g0 * h1 + g1 * g1 * h0) * lower + (g2 * g2 * h3 + g3 * g3 * h2) * upper
            if gain > (best + 1e-9) * upper * lower:
                best = gain / (upper * lower)
                found[0], found[1] = row, column
                found[2], found[3], found[4], found[5] = g0 / h0, g1 / h1, g2 / h2, g3 / h3
    return best


@kernel
def _cell_gain(sums: Floats, ridge: float) -> float:
    """The gain to expect on new rows from a step in every cell: Stein's unbiased estimate."""
    gain = 0.0
    for row in range(sums.shape[1]):
        for column in range(sums.shape[2]):
            gradient, curvature = sums[0, row, column], sums[1, row, column]
            inverse = 1 / (curvature + ridge)
            gain += (
                gradient * gradient * inverse * (2 - curvature * inverse) - 2 * curvature * inverse
            )
    return gain


@kernel
def rank_pairs(codes: Codes, residuals: Floats, pairs: Ints, gains: Floats) -> None:
    """Write the gain on offer from each pair: its two rows of codes, its height and its width."""
    found = np.empty(6)
    for pair in range(len(pairs)):
        down, across = codes[pairs[pair, 0]], codes[pairs[pair, 1]]
        height, width = pairs[pair, 2], pairs[pair, 3]
        mixed, sums = np.zeros(2 * height * width), np.empty((2, height, width))
        stride, one, two = np.uint64(width), np.uint64(1), np.uint64(2)
        for row in range(np.uint64(len(down))):
            place = (down[row] * stride + across[row]) * two
            gradient = mixed[place] + residuals[two * np.uint64(row)]
            curvature = mixed[place + one] + residuals[two * np.uint64(row) + one]
            mixed[place], mixed[place + one] = gradient, curvature
        for part in range(2):
            for level in range(height):
                for column in range(width):
                    sums[part, level, column] = mixed[2 * (level * width + column) + part]
        split = _best_split(sums, np.empty((2, height, width)), found)
        gains[pair] = max(
            split, _cell_gain(sums, _CELL_RIDGES[0]), _cell_gain(sums, _CELL_RIDGES[1])
        )


@kernel
def pair_step(sums: Floats, limit: float) -> Floats:
    """A few cuts into quadrants, then a step in each cell if that too would pay. Spends ``sums``."""
    _, height, width = sums.shape
    step, corners, found = np.zeros((height, width)), np.empty((2, height, width)), np.empty(6)
    for _ in range(_SPLITS):
        if _best_split(sums, corners, found) < _LEAST_SPLIT_GAIN:
            break
        for row in range(height):
            for column in range(width):
                change = _RATE * found[2 + 2 * (row > found[0]) + (column > found[1])]
                step[row, column] += change
                sums[0, row, column] -= sums[1, row, column] * change
    best, chosen = 2.0, np.inf
    for ridge in _CELL_RIDGES:
        gain = _cell_gain(sums, ridge)
        if gain > best:
            best, chosen = gain, ridge
    for row in range(height):
        for column in range(width):
            change = step[row, column] + sums[0, row, column] / (sums[1, row, column] + chosen)
            step[row, column] = min(max(change, -limit), limit)
    return step
