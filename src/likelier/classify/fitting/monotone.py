"""Holding tables to a direction. If every table is monotone in a feature, so is their sum."""

import numpy as np
lazy from scipy.optimize import isotonic_regression

from likelier.classify.features import FIRST
from likelier.core.arrays import Floats


def monotone(values: Floats, weights: Floats, direction: int) -> Floats:
    """The nearest values that rise (1) or fall (-1) along the bins; a blank is free."""
    held = values.copy()
    held[FIRST:] = isotonic_regression(
        values[FIRST:], weights=weights[FIRST:] + 1e-3, increasing=direction > 0
    ).x
    return held


def monotone_table(
    table: Floats, weights: Floats, directions: tuple[int | None, int | None]
) -> Floats:
    """The same down the rows and along the columns of a pair's table; None leaves one free."""
    for _ in range(2):
        for direction in directions:
            if direction is not None:
                table = np.column_stack(
                    [monotone(*own, direction) for own in zip(table.T, weights.T, strict=True)]
                )
            table, weights = table.T, weights.T
    if directions[0] and directions[1]:
        # Mending one direction can undo the other. A running extreme keeps both.
        table = table.copy()
        table[FIRST:] = directions[0] * np.maximum.accumulate(directions[0] * table[FIRST:], axis=0)
    return table
