"""Kernels over the tokens of documents. Document i has those from ``ends[i - 1]`` to ``ends[i]``.

Tables are by token and then class, so that one token's numbers lie together.
"""

import math

from likelier.core.arrays import Codes, Floats, Ints
from likelier.core.instructions import prefetch
from likelier.core.jit import bare_kernel


@bare_kernel
def count_tokens(codes: Codes, ends: Ints, classes: Codes, weights: Floats, counts: Floats) -> None:
    first = 0
    for row in range(len(ends)):
        for token in range(first, ends[row]):
            prefetch(counts, codes[min(token + 16, len(codes) - 1)] * counts.shape[1])
            counts[codes[token], classes[row]] += weights[row]
        first = ends[row]


@bare_kernel
def sum_tokens(places: Ints, ends: Ints, table: Floats, sums: Floats, known: Floats) -> None:
    """Add up each document's rows of the table, and count them. A place of -1 is no row."""
    first = 0
    for row in range(len(ends)):
        for token in range(first, ends[row]):
            prefetch(table, places[min(token + 16, len(places) - 1)] * table.shape[1])
            if places[token] >= 0:
                known[row] += 1
                for label in range(table.shape[1]):
                    sums[row, label] += table[places[token], label]
        first = ends[row]


@bare_kernel
def sum_own_class(
    places: Ints, ends: Ints, classes: Codes, shares: Floats, counts: Floats, totals: Floats,
    scales: Floats, sums: Floats, alone: Floats,
) -> None:  # fmt: skip
    """With ``shares`` of each document left out, add up log(1 + scale * count) in its own class, and
    count the tokens that then occur nowhere. Products of factors save most of the logarithms."""
    first = 0
    for row in range(len(ends)):
        product = 1.0
        for token in range(first, ends[row]):
            prefetch(counts, places[min(token + 16, len(places) - 1)] * counts.shape[1])
            place = places[token]
            if place >= 0:
                product *= 1 + scales[row] * max(counts[place, classes[row]] - shares[row], 0)
                alone[row] += totals[place] <= shares[row] * (1 + 1e-9)
                if product > 1e200:
                    sums[row], product = sums[row] + math.log(product), 1.0
        sums[row], first = sums[row] + math.log(product), ends[row]
