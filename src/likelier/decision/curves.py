"""What would have happened on the judged cases under other thresholds and other rates of referral."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from likelier.core.arrays import Floats, Ints
from likelier.core.errors import LikelierError
from likelier.decision.metrics import Weighted
from likelier.decision.policy import Policy, Stakes, first_least, picked
from likelier.estimation.intervals import wilson

_STEPS = 200


@dataclass(frozen=True)
class Curves:
    policy: Policy
    cases: Weighted
    probabilities: Floats
    truth: Ints
    stakes: Stakes

    @cached_property
    def focus(self) -> int | None:
        """The rarer of two classes, whose probability the curves speak of."""
        totals = np.bincount(self.truth, self.cases.weights, len(self.probabilities))
        return int(totals[1] <= totals[0]) if len(totals) == 2 else None

    def calibration(self) -> pl.DataFrame:
        """For each tenth of the cases, the ``stated`` probability and the ``observed`` rate.

        They are of the rarer of two classes, and with more, of each case's likeliest class.
        """
        named = first_least(-self.probabilities)
        named = named if self.focus is None else np.full_like(named, self.focus)
        stated, weights = picked(self.probabilities, named), self.cases.weights
        bins = self.cases.tenths(stated)
        sums = np.array([np.bincount(bins, weights * v) for v in (1, stated, named == self.truth)])
        n, said, seen = sums[:, sums[0] > 0]
        low, high = wilson(seen / n, n, self.cases.z)
        return pl.DataFrame(
            {"stated": said / n, "observed": seen / n, "low": low, "high": high, "n": n}
        )

    def by_threshold(self) -> pl.DataFrame:
        """The ``loss`` a case, with no referral, if every case whose probability of the rarer class
        reaches a ``threshold`` got the best action for that class, and the rest that for the other."""
        if self.focus is None:
            raise LikelierError("There is one threshold only where there are two classes.")
        own, weights = slice(len(self.policy.actions) - self.policy.loss.refers), self.cases.weights
        realised = self.stakes.given_classes(self.truth)
        above, below = (
            picked(realised, first_least(self.stakes.given_classes(0 * self.truth + label)[own]))
            for label in (self.focus, 1 - self.focus)
        )
        steps = np.minimum(self.probabilities[self.focus] * _STEPS, _STEPS - 1).astype(np.int64)
        changes = np.append(0, np.bincount(steps, weights * (below - above), _STEPS).cumsum())
        loss = self.cases.average(above) + changes / self.cases.total
        return pl.DataFrame({"threshold": np.arange(_STEPS + 1) / _STEPS, "loss": loss})

    def by_referral(self) -> pl.DataFrame:
        """The ``loss`` a case if a share were ``referred``, those first where it saves most.

        Where referral has no cost, the loss is that of the cases that are left.
        """
        risks, realised = (
            self.stakes.risks(self.probabilities),
            self.stakes.given_classes(self.truth),
        )
        refers, own = self.policy.loss.refers, picked(realised, self.policy.best_own(risks))
        order = np.argsort(
            -(self.policy.savings(risks) if refers else risks.min(axis=0)), kind="stable"
        )
        weights, shares = self.cases.weights / self.cases.total, np.arange(_STEPS + 1) / _STEPS
        changes = weights * (realised[-1] - own if refers else -own)
        reached, changed = (np.append(0, own[order].cumsum()) for own in (weights, changes))
        loss = self.cases.average(own) + np.interp(shares, reached, changed)
        if not refers:
            shares, loss = shares[:-10], loss[:-10] / (1 - shares[:-10])
        return pl.DataFrame({"referred": shares, "loss": loss})
