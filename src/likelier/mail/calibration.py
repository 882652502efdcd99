"""From a score to the probability of spam, and from that to a verdict."""

import math
from collections.abc import Sequence
from typing import NamedTuple

#: With fewer messages of either kind, every verdict is unsure.
LEAST_MESSAGES = 10


def _logistic(log_odds: float) -> float:
    return 1 / (1 + math.exp(min(-log_odds, 700)))


class Calibration(NamedTuple):
    """The log odds of spam, as a line in the score."""

    intercept: float = 0.0
    slope: float = 0.0

    def p_spam(self, score: float) -> float:
        return _logistic(self.intercept + self.slope * score)

    @classmethod
    def fit(cls, scores: Sequence[float], is_spam: Sequence[int]) -> Calibration:
        """Newton's method on scores that each left their own message out. A standard normal prior on
        both numbers keeps the line finite when the two kinds do not overlap."""
        intercept = slope = 0.0
        for _ in range(50):
            pull, tilt, weight, moment, spread = -intercept, -slope, 1.0, 0.0, 1.0
            for score, label in zip(scores, is_spam, strict=True):
                p = _logistic(intercept + slope * score)
                pull, tilt, doubt = pull + label - p, tilt + (label - p) * score, p - p * p
                weight, moment, spread = (
                    weight + doubt,
                    moment + doubt * score,
                    spread + doubt * score * score,
                )
            area = weight * spread - moment * moment
            up, around = (
                (spread * pull - moment * tilt) / area,
                (weight * tilt - moment * pull) / area,
            )
            stride = max(abs(up), abs(around), 1)
            intercept, slope = intercept + up / stride, slope + around / stride
            if abs(up) + abs(around) < 1e-7:
                break
        if slope < 0:  # Leaving out turns scores that tell nothing against their own label.
            return cls(math.log((sum(is_spam) + 1) / (len(is_spam) - sum(is_spam) + 1)), 0.0)
        return cls(intercept, slope)


class Losses(NamedTuple):
    lost_ham: float = 9.0
    missed_spam: float = 1.0
    unsure: float = 0.2

    def verdict(self, p_spam: float) -> str:
        """The one with the least expected loss; of equals, the one that loses no mail."""
        risks = {
            "ham": self.missed_spam * p_spam,
            "unsure": self.unsure,
            "spam": self.lost_ham * (1 - p_spam),
        }
        return min(risks, key=risks.__getitem__)
