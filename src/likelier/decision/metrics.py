"""Estimates with intervals for the measures of a classifier. Weights are frequencies."""

import math
from itertools import batched
from typing import NamedTuple

import numpy as np

from likelier.core.arrays import Flags, Floats, Ints, floats
from likelier.core.threads import spread
from likelier.estimation import intervals


class Estimate(NamedTuple):
    estimate: float | None
    low: float | None = None
    high: float | None = None


class Average(NamedTuple):
    """Of one figure a case: the cases' weight, and its mean, centred squares and extremes."""

    total: float
    mean: float
    squares: float
    least: float
    most: float

    def bounded(self, least: float, most: float, z: float) -> Estimate:
        """The mean of values that could have been as small as ``least`` or as large as ``most``.

        As in Agresti and Coull's interval for a rate, a few imagined cases at each extreme keep
        the interval honest when costly mistakes are rare, or have not been seen at all.
        """
        imagined = z**2 / 2
        count = self.total + 2 * imagined
        centre = (self.mean * self.total + imagined * (least + most)) / count
        squares = self.squares + self.total * (self.mean - centre) ** 2
        squares += imagined * ((least - centre) ** 2 + (most - centre) ** 2)
        margin = z * math.sqrt(squares) / count
        low = max(centre - margin, min(least, self.least))
        high = min(centre + margin, max(most, self.most))
        return Estimate(self.mean, min(low, self.mean), max(high, self.mean))

    def plain(self, z: float) -> Estimate:
        if self.total <= 1:
            return Estimate(self.mean)
        margin = z * math.sqrt(self.squares / self.total / (self.total - 1))
        return Estimate(self.mean, self.mean - margin, self.mean + margin)

    def rate(self, z: float) -> Estimate:
        return wilson(min(self.mean, 1), self.total, z)


class Weighted(NamedTuple):
    """The weights of the cases, and the normal quantile that sets the width of intervals."""

    weights: Floats
    z: float

    @property
    def total(self) -> float:
        return float(self.weights.sum())

    def average(self, values: Floats | Flags) -> float:
        return float(np.einsum("n,n", floats(values), self.weights)) / self.total

    def auc(self, probabilities: Floats, truth: Ints) -> Estimate:
        """Each class against the rest, averaged, with DeLong's variance on the logit scale."""
        totals = np.bincount(truth, self.weights)
        present = np.flatnonzero(totals)
        if len(present) < 2:
            return Estimate(None)
        judged = present[1:] if len(probabilities) == 2 else present
        area, influence = 0.0, np.zeros(len(truth))
        for some in batched(judged, 8, strict=False):
            for own_area, own_influence in spread(
                lambda at: self._placements(probabilities[at], truth == at),
                some,
                len(truth) * len(some),
            ):
                area += own_area / len(judged)
                influence += own_influence / len(judged)
        error = math.sqrt(float((self.weights * influence**2).sum()))
        if error < 1e-12 or not 0 < area < 1:  # No overlap was seen, which does not prove none.
            return wilson(min(area, 1.0), float(totals[present].min()), self.z)
        logit, margin = math.log(area / (1 - area)), self.z * error / (area * (1 - area))
        return Estimate(area, *(0.5 + math.tanh((logit + m) / 2) / 2 for m in (-margin, margin)))

    def _placements(self, scores: Floats, positive: Flags) -> tuple[float, Floats]:
        """The area, and each case's pull on it, from the share of the other class that it beats."""
        _, ranks = np.unique(scores, return_inverse=True)
        shares, totals = [], []
        for members in positive, ~positive:
            tied = np.bincount(ranks, self.weights * members)
            totals.append(tied.sum())
            shares.append(((np.cumsum(tied) - tied / 2) / totals[-1])[ranks])
        placements = np.where(positive, shares[1], 1 - shares[0])
        area = float((placements * self.weights)[positive].sum() / totals[0])
        return area, (placements - area) / np.where(positive, *totals)

    def tenths(self, values: Floats) -> Ints:
        """Each case's bin, of ten with about equal frequency. Equal values share one."""
        _, ranks = np.unique(values, return_inverse=True)
        tied = np.bincount(ranks, self.weights)
        middles = (np.cumsum(tied) - tied / 2) / self.total
        bins: Ints = (middles * 10).astype(np.int64)[ranks]
        return bins

    def calibration_error(self, stated: Floats, happened: Flags) -> Estimate:
        """The mean gap between stated and observed rates, in bins of equal frequency.

        Chance alone opens a gap, so the lower bound also gives up the most that chance adds on
        average.
        """
        bins = self.tenths(stated)
        gaps = np.bincount(bins, self.weights * (happened - stated))
        noise = (happened - stated) ** 2 + stated * (1 - stated)
        variances = np.bincount(bins, self.weights * noise / 2)
        estimate = float(np.abs(gaps).sum()) / self.total
        margin = self.z * math.sqrt(variances.sum() + 1) / self.total
        chance = float(np.sqrt(variances * 2 / math.pi).sum()) / self.total
        return Estimate(estimate, max(estimate - chance - margin, 0.0), min(estimate + margin, 1.0))


def wilson(rate: float, count: float, z: float) -> Estimate:
    return Estimate(rate, *map(float, intervals.wilson(rate, count, z)))
