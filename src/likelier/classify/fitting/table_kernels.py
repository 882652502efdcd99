"""Kernels that work out one feature's table from its sums.

``positions`` place the codes along the feature's range, from 0 to 1. They are NaN for codes that
have no neighbours: a blank, or a category.
"""

import numpy as np

from likelier.core.arrays import Floats
from likelier.core.jit import kernel

_WIDTHS = (0.0, 0.03, 0.15)
_GHOSTS = (3.0, 20.0, 150.0)
_LENGTHS = (0.0, 0.2, 2.0)
_SPREADS = (0.03, 0.12, 0.35, 1.0, 2.5)
_TREND_SPREAD = 0.8
#: The spread, of wiggle and trend alike, of a feature that has nothing to say.
_SILENT_SPREAD = 0.01


@kernel
def _link(positions: Floats, length: float, links: Floats) -> None:
    """Write how strongly each code is tied to the one before; the last entry, past the end, is 0."""
    for code in range(len(links)):
        gap = positions[code] - positions[code - 1] if 0 < code < len(positions) else np.nan
        links[code] = np.exp(-gap / length) if gap == gap and length > 0 else 0.0


@kernel
def naive_evidence(
    counts: Floats, shares: Floats, positions: Floats, ordered: bool, out: Floats
) -> float:
    """Write smoothed naive Bayes evidence, and what leaving one row out adds to its own class's.

    Counts are spread over neighbouring bins and given ghosts in the classes' shares, by amounts
    chosen for the best leave-one-out likelihood, which is returned.
    """
    classes, size = counts.shape
    smooth, sizes, links = np.empty((classes, size)), np.empty(size), np.empty(size + 1)
    best = -np.inf
    for width in _WIDTHS:
        if width > 0 and not ordered:
            break
        _link(positions, width, links)
        for code in range(size):
            sizes[code] = 0.0
        for label in range(classes):
            carried = 0.0
            for code in range(size):
                carried = carried * links[code] + counts[label, code]
                smooth[label, code] = carried
            carried = 0.0
            for code in range(size - 1, -1, -1):
                smooth[label, code] += carried
                carried = (carried + counts[label, code]) * links[code]
                sizes[code] += smooth[label, code]
        for ghosts in _GHOSTS:
            fit = 0.0
            for label in range(classes):
                for code in range(size):
                    if counts[label, code] > 0:
                        others = max(smooth[label, code] - 1, 0.0) + ghosts * shares[1, label]
                        fit += counts[label, code] * np.log(
                            others / (max(sizes[code] - 1, 0.0) + ghosts)
                        )
            if fit > best + 1e-9:
                best = fit
                for label in range(classes):
                    for code in range(size):
                        own = smooth[label, code] / shares[0, label] + ghosts
                        without = max(smooth[label, code] - 1, 0.0) / shares[1, label] + ghosts
                        out[0, label, code] = own / (sizes[code] + ghosts)
                        out[1, label, code] = without / own
    return best


@kernel
def correct(
    sums: Floats,
    correction: Floats,
    positions: Floats,
    ordered: bool,
    scepticism: float,
    limit: float,
) -> Floats:
    """One Newton step of a table's correction, under the prior that makes the data likeliest.

    The prior is a level, plus a trend along the positions, plus an AR(1) process whose spread and
    length are chosen by marginal likelihood. That process has a tridiagonal precision, so a
    candidate costs one forward elimination, and the level and trend follow from a 2 by 2 system.
    With ``scepticism``, a candidate must also beat silence by that much log likelihood.
    """
    size = len(correction)
    # The right-hand sides: the data's pull, and the curvature along the level and along the trend.
    sides, trend = np.empty((size, 3)), np.empty(size)
    pull = level = slant = tilted_pull = slope = 0.0
    for code in range(size):
        curvature = sums[size + code]
        trend[code] = positions[code] - 0.5 if positions[code] == positions[code] else 0.0
        sides[code, 0] = sums[code] + curvature * correction[code]
        sides[code, 1], sides[code, 2] = curvature, curvature * trend[code]
        pull, tilted_pull = pull + sides[code, 0], tilted_pull + sides[code, 0] * trend[code]
        level, slant, slope = (
            level + curvature,
            slant + sides[code, 2],
            slope + sides[code, 2] * trend[code],
        )
    links, step, work = np.empty(size + 1), np.zeros(size), np.empty((size, 5))
    best = -np.inf
    for length in _LENGTHS:
        if length > 0 and not ordered:
            break
        _link(positions, length, links)
        for candidate in range(-1 if length == 0 and scepticism > 0 else 0, len(_SPREADS)):
            silent = candidate < 0
            spread = _SILENT_SPREAD if silent else _SPREADS[candidate]
            trend_spread = _SILENT_SPREAD if silent else _TREND_SPREAD
            a, b, c = level + 0.01, slant, slope + 1 / trend_spread**2
            e, f = pull, tilted_pull
            fit = 2 * (scepticism * silent - np.log(trend_spread))
            u = v = w = inverse = 0.0
            own = 1 / spread**2
            volume = 1.0
            for code in range(size):
                following = 1 / (spread**2 * (1 - links[code + 1] ** 2))
                tie = own * links[code]
                factor = tie * inverse
                pivot = own + following * links[code + 1] ** 2 + sums[size + code] - tie * factor
                u, v, w = (
                    sides[code, 0] + factor * u,
                    sides[code, 1] + factor * v,
                    sides[code, 2] + factor * w,
                )
                inverse = 1 / pivot
                a, b, c = a - v * v * inverse, b - v * w * inverse, c - w * w * inverse
                e, f, fit = e - u * v * inverse, f - u * w * inverse, fit + u * u * inverse
                work[code, 0], work[code, 1], work[code, 2] = u * inverse, v * inverse, w * inverse
                work[code, 3] = factor
                volume *= own * inverse
                if not 1e-200 < volume < 1e200:
                    fit, volume = fit + np.log(volume), 1.0
                own = following
            determinant = a * c - b * b
            shift, tilt = (c * e - b * f) / determinant, (a * f - b * e) / determinant
            fit += shift * e + tilt * f + np.log(volume / determinant)
            if fit > best + 1e-9:
                best, carried = fit, 0.0
                for code in range(size - 1, -1, -1):
                    wiggle = work[code, 0] - shift * work[code, 1] - tilt * work[code, 2] + carried
                    carried = wiggle * work[code, 3]
                    wanted = wiggle + shift + tilt * trend[code] - correction[code]
                    step[code] = min(max(wanted, -limit), limit)
    return step
