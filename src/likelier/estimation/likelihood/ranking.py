"""With no family named: which could have given the values, and how close each one comes."""

from collections.abc import Sequence

import numpy as np

from likelier.core.arrays import Floats, offsets_of
from likelier.estimation.likelihood import families
from likelier.estimation.likelihood.families import COUNTS, Family
from likelier.estimation.likelihood.maximum import Maximum
from likelier.estimation.likelihood.sufficient import possible
from likelier.summaries.groups import Rows
from likelier.summaries.segments import Segments

_CONTINUOUS = (
    families.NORMAL, families.LOGNORMAL, families.EXPONENTIAL, families.GAMMA, families.WEIBULL,
    families.BETA,
)  # fmt: skip
#: Whole numbers with this sd are fine enough for a density to stand for their probability.
_FINE = 3


def plausible(batches: Sequence[Rows], sd: float, *, censored: bool) -> list[Family]:
    def fits(family: Family) -> bool:
        held = (
            possible(family, r.values[0], r.values[1] if censored else None).all() for r in batches
        )
        return bool(family.censoring or not censored) and all(held)

    counting = list(filter(fits, (families.POISSON, families.GEOMETRIC)))
    return (
        counting
        if counting and sd < _FINE and not censored
        else counting + list(filter(fits, _CONTINUOUS))
    )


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
        logs = np.append(0, np.log1p(-np.minimum(events / at_risk, 1 - 1e-15)).cumsum())
        first = logs[rows.offsets[:-1]][self._owners]
        self._before, self._after = -np.expm1(logs[:-1] - first), -np.expm1(logs[1:] - first)

    def distance(self, fit: Maximum) -> Floats:
        """Kolmogorov and Smirnov's: the widest gap to the fitted distribution function."""
        family, parameters = fit.family, fit.estimate[:, self._owners]
        at = family.cdf(self._x, *parameters)
        before = family.cdf(self._x - 1, *parameters) if family.support is COUNTS else at
        gaps = np.maximum(np.abs(at - self._after), np.abs(before - self._before))
        out, filled = np.full(len(self._offsets) - 1, np.nan), np.diff(self._offsets) > 0
        out[filled] = np.maximum.reduceat(gaps, self._offsets[:-1][filled])
        return out
