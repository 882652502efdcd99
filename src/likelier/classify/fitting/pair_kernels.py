"""Kernels for tables of two features. Sums are the gradients, row by row, and then the curvatures.

A gain is twice the log likelihood won, so under pure noise it behaves like a chi-square.
"""

import numpy as np

from likelier.core.arrays import Floats, Ints
from likelier.core.jit import kernel

_RIDGE = 2.5
_RATE = 0.5
_SPLITS = 4
_LEAST_SPLIT_GAIN = 4.0
_CELL_RIDGES = (5.0, 25.0)


@kernel
def _best_split(sums: Floats, height: int, width: int, found: Floats) -> float:
    """The gain of the best cut into quadrants; ``found`` gets the cut and the quadrants' steps."""
    corners = np.empty((2, height, width))
    for part in range(2):
        for row in range(height):
            run = 0.0
            for column in range(width):
                run += sums[(part * height + row) * width + column]
                corners[part, row, column] = run + (corners[part, row - 1, column] if row else 0.0)
    best, bottom, right = 0.0, height - 1, width - 1
    for row in range(1, bottom):
        for column in range(1, right):
            g0, h0 = corners[0, row, column], corners[1, row, column]
            g1, h1 = corners[0, row, right] - g0, corners[1, row, right] - h0
            g2, h2 = corners[0, bottom, column] - g0, corners[1, bottom, column] - h0
            g3 = corners[0, bottom, right] - g0 - g1 - g2
            h3 = corners[1, bottom, right] - h0 - h1 - h2
            h0, h1, h2, h3 = h0 + _RIDGE, h1 + _RIDGE, h2 + _RIDGE, h3 + _RIDGE
            # The sum of g * g / h over the quadrants, times the product of the h: no division.
            upper, lower = h0 * h1, h2 * h3
            gain = (g0 * g0 * h1 + g1 * g1 * h0) * lower + (g2 * g2 * h3 + g3 * g3 * h2) * upper
            if gain > (best + 1e-9) * upper * lower:
                best = gain / (upper * lower)
                found[0], found[1] = row, column
                found[2], found[3], found[4], found[5] = g0 / h0, g1 / h1, g2 / h2, g3 / h3
    return best


@kernel
def _best_ridge(sums: Floats, size: int) -> tuple[float, float]:
    """The gain to expect on new rows from a step in every cell, by Stein's estimate; and its ridge."""
    best, chosen = 2.0, np.inf
    for ridge in _CELL_RIDGES:
        gain, curvatures = 0.0, sums[size:]
        for cell in range(size):
            inverse = 1 / (curvatures[cell] + ridge)
            freedom = curvatures[cell] * inverse
            gain += sums[cell] * sums[cell] * inverse * (2 - freedom) - 2 * freedom
        if gain > best:
            best, chosen = gain, ridge
    return best, chosen


@kernel
def pair_gains(sums: Floats, pairs: Ints, gains: Floats) -> None:
    """Write the gain on offer from each pair, whose height and width are its last two entries."""
    found = np.empty(6)
    for pair in range(len(pairs)):
        height, width = pairs[pair, 2], pairs[pair, 3]
        by_cells, _ = _best_ridge(sums[pair], height * width)
        gains[pair] = max(_best_split(sums[pair], height, width, found), by_cells)


@kernel
def pair_step(sums: Floats, height: int, width: int, limit: float, step: Floats) -> float:
    """Write a step of a few cuts into quadrants, and one in each cell if that too would pay.

    Returns about the gain. The gradients are left as they will be after the cuts.
    """
    size, found, won = height * width, np.empty(6), 0.0
    for _ in range(_SPLITS):
        gain = _best_split(sums, height, width, found)
        if gain < _LEAST_SPLIT_GAIN:
            break
        won += gain * _RATE * (2 - _RATE)
        for row in range(height):
            for column in range(width):
                change = _RATE * found[2 + 2 * (row > found[0]) + (column > found[1])]
                step[row * width + column] += change
                sums[row * width + column] -= sums[size + row * width + column] * change
    gain, ridge = _best_ridge(sums, size)
    for cell in range(size):
        step[cell] = min(max(step[cell] + sums[cell] / (sums[size + cell] + ridge), -limit), limit)
    return won + (gain if ridge < np.inf else 0.0)
