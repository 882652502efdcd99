"""Kernels that pass over the training rows, and sum their gradients and curvatures by cell.

A term's cell is ``first * width + second`` of two rows of codes; a single feature has width 0.

A load that may meet an earlier store waits for it. So these loops read several rows before they
add any, and even and odd rows sum in lanes of their own, lest one frequent cell set the pace.
"""

import numpy as np

from likelier.core.arrays import Codes, Floats, Ints
from likelier.core.jit import kernel


@kernel
def _join_lanes(lanes: Floats, sums: Floats) -> None:
    size = len(lanes) // 4
    for cell in range(size):
        sums[cell] = lanes[4 * cell] + lanes[4 * cell + 2]
        sums[size + cell] = lanes[4 * cell + 1] + lanes[4 * cell + 3]


@kernel
def step_and_sum(
    codes: Codes,
    rows: Floats,
    cells: Codes,
    span: tuple[int, int],
    factors: Floats,
    term: tuple[int, int, int],
    size: int,
) -> Floats:
    """Multiply the odds by the last term's ``factors``, and sum by the next term's cells.

    ``rows`` holds the odds, the weights, and the weights of the rows that are in the class.
    ``cells`` comes with the last term's and leaves with the next's. Keeping odds rather than log
    odds leaves no exponential a row, and two rows share a division. The span's length is even.
    """
    start, stop = span
    odds, weights, hits = rows[0, start:stop], rows[1, start:stop], rows[2, start:stop]
    down, across, own = codes[term[0], start:stop], codes[term[1], start:stop], cells[start:stop]
    lanes, width = np.zeros(4 * size), np.uint32(term[2])
    for half in range(len(own) // 2):
        a, b = 2 * half, 2 * half + 1
        odds_a, odds_b = odds[a] * factors[own[a]], odds[b] * factors[own[b]]
        cell_a, cell_b = (
            np.uint32(down[a] * width + across[a]),
            np.uint32(down[b] * width + across[b]),
        )
        shared = 1 / ((1 + odds_a) * (1 + odds_b))
        miss_a, miss_b = shared * (1 + odds_b), shared * (1 + odds_a)
        due_a, due_b = weights[a] - weights[a] * miss_a, weights[b] - weights[b] * miss_b
        gap_a, gap_b = hits[a] - due_a, hits[b] - due_b
        odds[a], odds[b], own[a], own[b] = odds_a, odds_b, cell_a, cell_b
        lanes[4 * cell_a] += gap_a
        lanes[4 * cell_a + 1] += due_a * miss_a
        lanes[4 * cell_b + 2] += gap_b
        lanes[4 * cell_b + 3] += due_b * miss_b
    sums = np.empty(2 * size)
    _join_lanes(lanes, sums)
    return sums


@kernel
def sum_pairs(codes: Codes, residuals: Floats, pairs: Ints, sums: Floats) -> None:
    """Sum for each pair, given as its two rows of codes, its height and its width.

    ``residuals`` holds each row's gradient and curvature side by side.
    """
    cells = np.empty(len(residuals) // 2, dtype=np.uint32)
    whole = len(cells) // 4
    for pair in range(len(pairs)):
        down, across, width = (
            codes[pairs[pair, 0]],
            codes[pairs[pair, 1]],
            np.uint32(pairs[pair, 3]),
        )
        for row in range(len(cells)):
            cells[row] = down[row] * width + across[row]
        lanes = np.zeros(4 * pairs[pair, 2] * pairs[pair, 3])
        for group in range(whole):
            row = 4 * group
            a, b = 4 * np.int64(cells[row]), 4 * np.int64(cells[row + 1]) + 2
            c, d = 4 * np.int64(cells[row + 2]), 4 * np.int64(cells[row + 3]) + 2
            for part in range(2):
                lanes[a + part] += residuals[2 * row + part]
                lanes[b + part] += residuals[2 * row + 2 + part]
                lanes[c + part] += residuals[2 * row + 4 + part]
                lanes[d + part] += residuals[2 * row + 6 + part]
        for row in range(4 * whole, len(cells)):
            for part in range(2):
                lanes[4 * cells[row] + part] += residuals[2 * row + part]
        _join_lanes(lanes, sums[pair])
