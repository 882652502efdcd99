"""Sharing a sample out among strata."""

import numpy as np

from likelier.core.arrays import Floats, Ints, floats

ALLOCATIONS = ("proportional", "equal", "neyman")
#: With fewer from a stratum, its variance could not be estimated.
LEAST = 2


def shares_of(allocation: str, sizes: Floats, sds: Floats | None) -> Floats:
    if allocation == "equal":
        return np.ones(len(sizes))
    if allocation == "proportional" or sds is None or not (sds > 0).any():
        return sizes
    # A stratum whose spread is unknown gets the usual one; one with none is filled last.
    usual = np.average(sds[sds > 0], weights=sizes[sds > 0])
    return floats(sizes * np.maximum(np.nan_to_num(sds, nan=usual), 1e-9 * usual))


def rounded(exact: Floats, total: int) -> Ints:
    """Whole numbers with that total. The largest remainders go up, and of equals the first."""
    counts = np.floor(exact + 1e-9).astype(np.int64)
    counts[np.argsort(np.round(counts - exact, 9), kind="stable")[: total - counts.sum()]] += 1
    return counts


def bounded(total: float, shares: Floats, least: Floats, most: Floats) -> Floats:
    """In proportion to the shares, except where that would pass a bound."""
    # The sum is piecewise linear in the rate, with a bend where a stratum leaves or meets a bound.
    bends = np.sort(np.concatenate([least / shares, most / shares]))
    low, high = 0, len(bends) - 1
    while high - low > 1:
        middle = (low + high) // 2
        below = np.clip(bends[middle] * shares, least, most).sum() <= total
        low, high = (middle, high) if below else (low, middle)
    lower, upper = (np.clip(bends[end] * shares, least, most) for end in (low, high))
    rise = upper.sum() - lower.sum()
    return floats(lower + (upper - lower) * np.clip((total - lower.sum()) / (rise or 1), 0, 1))


def allocated(total: int, shares: Floats, most: Floats) -> Ints:
    """
    >>> allocated(20, np.array([100.0, 100, 4]), np.array([100.0, 100, 4]))
    array([9, 9, 2])
    """
    return rounded(bounded(total, shares, np.minimum(most, LEAST), most), total)
