"""Kernels that pass over the training rows. A term's cell is ``first * width + second`` of two
rows of codes; a single feature has width 0."""

import numpy as np

from likelier.core.arrays import Codes, Floats
from likelier.core.jit import kernel


@kernel
def step_and_sum(
    codes: Codes,
    hits: Floats,
    weights: Floats,
    odds: Floats,
    start: int,
    stop: int,
    stepped: tuple[int, int, int],
    step: Floats,
    term: tuple[int, int, int],
    cells: int,
) -> Floats:
    """Apply one term's step to the rows' odds, and sum the next term's gradient and curvature.

    Keeping odds rather than log odds leaves one exponential a cell and none a row. Even and odd
    rows sum apart, so that a frequent cell does not make each addition wait for the one before.
    """
    factors = np.empty(len(step))
    for cell in range(len(step)):
        factors[cell] = np.exp(step[cell])
    sums = np.zeros(4 * cells)
    was_down, was_across = codes[stepped[0], start:stop], codes[stepped[1], start:stop]
    down, across = codes[term[0], start:stop], codes[term[1], start:stop]
    was_width, width = np.uint64(stepped[2]), np.uint64(term[2])
    hits, weights, odds = hits[start:stop], weights[start:stop], odds[start:stop]
    one, two, four = np.uint64(1), np.uint64(2), np.uint64(4)
    for row in range(np.uint64(len(odds))):
        own = odds[row] * factors[was_down[row] * was_width + was_across[row]]
        odds[row] = own
        miss = 1 / (1 + own)
        expected = weights[row] - weights[row] * miss
        place = (down[row] * width + across[row]) * four + (np.uint64(row) & one) * two
        gradient, curvature = (
            sums[place] + (hits[row] - expected),
            sums[place + one] + expected * miss,
        )
        sums[place], sums[place + one] = gradient, curvature
    out = np.empty((2, cells))
    for cell in range(cells):
        out[0, cell] = sums[4 * cell] + sums[4 * cell + 2]
        out[1, cell] = sums[4 * cell + 1] + sums[4 * cell + 3]
    return out
