"""Cutting a column of numbers into bins of about equal frequency."""

import numpy as np

from likelier.core.arrays import Floats
from likelier.summaries.kernels import equal_frequency_edges


def find_edges(values: Floats, weights: Floats, bins: int, *, weighted: bool) -> Floats:
    """The lowest value of every bin but the first. Blanks and infinities place no edge.

    >>> find_edges(np.array([0.0] * 90 + [1, 2, 3, 4]), np.ones(94), 3, weighted=False)
    array([1., 3.])
    """
    if weighted:
        order = np.argsort(values)
        values, weights = values[order], weights[order]
    else:
        values = np.sort(values)
    edges = np.empty(bins - 1)
    return edges[: equal_frequency_edges(values, weights, bins, edges)]
