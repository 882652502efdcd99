"""With no family named: which could have given the values, and how close each one comes."""

from collections.abc import Sequence

import numpy as np

from likelier.core.arrays import Floats, floats, offsets_of
from likelier.core.words import counted, listed
from likelier.estimation.likelihood.families import (
    ABOVE_ZERO,
    COUNTS,
    FAMILIES,
    LOGNORMAL,
    NUMBERS,
    Family,
)
from likelier.estimation.likelihood.maximum import Maximum
from likelier.estimation.likelihood.sufficient import possible
from likelier.summaries.groups import Rows
from likelier.summaries.segments import Segments

#: Rounding matters once it changes a log likelihood by this much.
_NOTICEABLE = 0.5


def plausible(batches: Sequence[Rows], *, censored: bool) -> tuple[list[Family], list[str]]:
    """The families that take every value, and a note if a few values rule some out."""

    def misfits(family: Family) -> int:
        return sum(
            int((~possible(family, r.values[0], r.values[1] if censored else None)).sum())
            for r in batches
        )

    able = [own for own in FAMILIES.values() if own.ranked and (own.censoring or not censored)]
    lacking, rows = misfits(LOGNORMAL), sum(len(own.codes) for own in batches)
    positive = listed(own.name for own in able if own.support is ABOVE_ZERO).replace("'", "")
    note = f"{counted(lacking, 'value')} of 0 or less rules out {positive}."
    return [own for own in able if not misfits(own)], [note] * (0 < 20 * lacking < rows)


class Staircase:
    """Each group's empirical distribution function, or with censored rows Kaplan and Meier's."""

    def __init__(self, rows: Segments) -> None:
        if len(rows.values) > 1:
            rows = Segments(
                rows.offsets, [rows.values[0], rows.values[1] * rows.full_weights], rows.weights
            )
        rows = rows.sorted().distinct()
        self._x, self._owners, self._offsets = rows.values[0], rows.owners, rows.offsets
        running = offsets_of(rows.weights)
        at_risk = running[rows.offsets[1:]][self._owners] - running[:-1]
        events = rows.values[1] if len(rows.values) > 1 else rows.weights
        self._events, self._censored = events, rows.weights - events
        logs = np.append(0, np.log1p(-np.minimum(events / at_risk, 1 - 1e-15)).cumsum())
        first = logs[rows.offsets[:-1]][self._owners]
        self._before, self._after = -np.expm1(logs[:-1] - first), -np.expm1(logs[1:] - first)

    def steps(self, group: int) -> tuple[Floats, Floats, bool]:
        """A group's distinct values, the share at or below each, and whether any are censored."""
        own = slice(*self._offsets[group : group + 2])
        return self._x[own], self._after[own], bool(self._censored[own].any())

    def judged(self, fit: Maximum) -> tuple[Floats, Floats]:
        """What rounding adds to the log likelihood; and Kolmogorov and Smirnov's distance.

        A density cannot be compared with the probabilities of a family for counts. So for whole numbers,
        where it matters, a continuous family gets its probability of rounding to each.
        """
        x, size, parameters = self._x, len(self._offsets) - 1, fit.estimate[:, self._owners]
        floor = -np.inf if fit.family.support is NUMBERS else 0

        def cdf(shift: float) -> Floats:
            return floats(
                fit.family.cdf(
                    np.maximum(x + shift, -1 if fit.family.support is COUNTS else floor),
                    *parameters,
                )
            )

        at, rounding = cdf(0), np.zeros(size)
        before = cdf(-1) if fit.family.support is COUNTS else at
        if fit.family.support is not COUNTS and (x == np.floor(x)).all() and np.abs(x).max() < 1e9:
            low, high = cdf(-0.5), cdf(0.5)
            density = (cdf(1e-3) - cdf(-1e-3)) / (x + 1e-3 - np.maximum(x - 1e-3, floor))
            terms = self._events * np.log((high - low) / density) + self._censored * np.log(
                (1 - high) / (1 - at)
            )
            rounding = floats(
                np.bincount(
                    self._owners,
                    np.where(density > 1e-9, np.nan_to_num(terms, posinf=0, neginf=0), 0),
                    size,
                )
            )
            rounding *= np.abs(rounding) > _NOTICEABLE
            at, before = high, low
        gaps = np.maximum(np.abs(at - self._after), np.abs(before - self._before))
        out, filled = np.full(size, np.nan), np.diff(self._offsets) > 0
        out[filled] = np.maximum.reduceat(gaps, self._offsets[:-1][filled])
        return rounding, out
