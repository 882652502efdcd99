"""What decisions came to on cases whose class is known, as sums that merge."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from likelier.core.arrays import Flags, Floats, Ints, floats
from likelier.decision.metrics import Average
from likelier.decision.policy import Policy, Stakes, first_least, picked
from likelier.summaries.moments import Moments

_NAMES = ("loss", "expected_loss", "log_loss", "brier", "accuracy", "referral_rate")


class Trial(NamedTuple):
    """A model's word on some cases, beside the truth. Arrays have the cases last."""

    log_probabilities: Floats
    truth: Ints
    weights: Floats
    stakes: Stakes
    #: Under a quota, the cases that it refers.
    referred: Flags | None = None

    @classmethod
    def joined(cls, parts: Sequence[Trial]) -> Trial:
        logs, truth, weights, stakes, referred = zip(*parts, strict=True)
        return cls(
            np.concatenate(logs, axis=1), np.concatenate(truth), np.concatenate(weights),
            Stakes.joined(stakes), None if referred[0] is None else np.concatenate(referred),
        )  # fmt: skip

    def take(self, rows: Ints) -> Trial:
        stakes = self.stakes.take(rows)
        referred = None if self.referred is None else self.referred[rows]
        return Trial(
            self.log_probabilities.take(rows, axis=1),
            self.truth[rows],
            self.weights[rows],
            stakes,
            referred,
        )

    def savings(self, policy: Policy) -> Floats:
        return policy.savings(self.stakes.risks(np.exp(self.log_probabilities)))


class Ledger(NamedTuple):
    """The measures are those named; then the loss if every case got one action, for each action; and
    then what the decisions save against each of those."""

    moments: Moments
    least: Floats
    most: Floats
    #: Actions by classes.
    confusion: Floats

    @classmethod
    def of(cls, trial: Trial, policy: Policy) -> Ledger:
        logs, truth, weights, stakes, referred = trial
        risks = stakes.risks(probabilities := np.exp(logs))
        actions, realised = policy.choose(risks, referred), stakes.given_classes(truth)
        squares = (
            np.einsum("kn,kn->n", probabilities, probabilities)
            - 2 * picked(probabilities, truth)
            + 1
        )
        named: list[Any] = [
            ours := picked(realised, actions),
            picked(risks, actions),
            -picked(logs, truth),
            np.maximum(squares, 0) / (1 + (len(logs) == 2)),
            first_least(-probabilities) == truth,
            (actions == len(risks) - 1) & policy.loss.refers,
        ]
        total, found = float(weights.sum()), []
        for values in chain(map(floats, named), realised, (own - ours for own in realised)):
            gaps = values - (mean := float(np.einsum("n,n", values, weights)) / (total or 1))
            ends = (values.min(), values.max()) if len(values) else (np.inf, -np.inf)
            found.append((total, mean, np.einsum("n,n", np.square(gaps, out=gaps), weights), *ends))
        columns, shape = np.array(found).T, (len(risks), len(logs))
        counts = np.bincount(actions * shape[1] + truth, weights, math.prod(shape))
        return cls(
            Moments(*columns[:3]), columns[3], columns[4], counts.reshape(shape).astype(np.float64)
        )

    def merged(self, other: Ledger) -> Ledger:
        size = len(self.least)
        both = Moments.pooled(
            [self.moments, other.moments], np.ones(2 * size), np.tile(np.arange(size), 2), size
        )
        least, most = np.minimum(self.least, other.least), np.maximum(self.most, other.most)
        return Ledger(both, least, most, self.confusion + other.confusion)

    def _measure(self, at: int) -> Average:
        own = self.moments.weight, self.moments.mean, self.moments.squares, self.least, self.most
        return Average(*(float(column[at]) for column in own))

    def named(self, name: str) -> Average:
        return self._measure(_NAMES.index(name))

    def best_single(self, candidates: int) -> tuple[int, Average, Average]:
        """Which of the first actions would be best for all cases, its loss, and the saving on that."""
        action = int(self.moments.mean[len(_NAMES) :][:candidates].argmin())
        at = len(_NAMES) + action
        return action, self._measure(at), self._measure(at + len(self.confusion))
