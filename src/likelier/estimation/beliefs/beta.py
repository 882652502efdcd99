"""A belief about a share."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import special
lazy from scipy import stats
lazy from scipy.optimize import minimize

from likelier.core.arrays import Floats
from likelier.core.errors import LikelierError, check_chance, check_whole
from likelier.core.words import counted
from likelier.estimation.beliefs.belief import (
    TINY,
    Belief,
    Check,
    Surprise,
    bisected,
    check_parameters,
    dispersion,
    observations,
    plain,
    stated,
    surprise,
)
from likelier.estimation.contest import BetaSides, chance_above

_FEWEST_GROUPS = 5


def log_choose(trials: Any, successes: Any) -> Any:
    return -np.log1p(trials) - special.betaln(trials - successes + 1, successes + 1)


@dataclass(frozen=True)
class Beta(Belief):
    """A belief about a share, worth ``a`` successes and ``b`` failures.

    Data are ``successes`` and ``trials``: numbers, or columns of them. Without ``trials``, each of
    the successes is 0 or 1.

    Examples
    --------
    >>> posterior = Beta(5, 5).update(successes=7, trials=10)
    >>> posterior, posterior.mean
    (Beta(a=12.0, b=8.0), 0.6)
    """

    a: float
    b: float

    def __post_init__(self) -> None:
        check_parameters(self, a=TINY, b=TINY)

    @classmethod
    def jeffreys(cls) -> Self:
        """The prior that is proportional to the square root of Fisher's information."""
        return cls(0.5, 0.5)

    @classmethod
    def from_belief(
        cls,
        about: float,
        *,
        under: float | None = None,
        over: float | None = None,
        sure: float = 0.95,
    ) -> Beta:
        """The prior whose median is ``about``, and that is ``sure`` of ``under`` or of ``over``.

        >>> round(Beta.from_belief(0.05, under=0.10).cdf(0.10), 6)
        0.95
        """
        point, below = stated(check_chance("about", about, 0.05), under, over, sure)
        check_chance("over" if under is None else "under", point, 0.1)

        def with_median(log_b: float) -> Beta:
            return cls(float(special.btdtria(0.5, math.exp(log_b), about)), math.exp(log_b))

        return with_median(
            bisected(lambda b: abs(with_median(b).cdf(point) - 0.5) < abs(below - 0.5), -7, 30)
        )

    @classmethod
    def from_groups(cls, successes: Any, trials: Any) -> Self:
        """The prior that best explains many groups' rates (empirical Bayes).

        It maximises their evidence times the root of 1/a + 1/b, which keeps the prior's weight
        finite when the groups differ no more than chance would have them.
        """
        hits, tries = cls._data(successes, trials)
        if np.count_nonzero(tries) < _FEWEST_GROUPS:
            raise LikelierError(
                f"A prior can be estimated only from {_FEWEST_GROUPS} groups or more."
            )
        if not ((hits > 0) & (hits < tries)).any():
            raise LikelierError(
                "A prior cannot be estimated: no group has both successes and failures."
            )
        pairs, times = np.unique(hits + 1j * (tries - hits), return_counts=True)

        def misfit(logs: Floats) -> float:
            a, b = np.exp(logs)
            evidence = times @ (
                special.betaln(a + pairs.real, b + pairs.imag) - special.betaln(a, b)
            )
            return float(np.log(a * b / (a + b)) / 2 - evidence)

        start = np.log(10 * np.array([hits.sum(), (tries - hits).sum()]) / tries.sum())
        options: Any = {"xatol": 1e-7, "fatol": 1e-9, "initial_simplex": start + np.eye(3, 2)}
        return cls(*np.exp(minimize(misfit, start, method="Nelder-Mead", options=options).x))

    @property
    def mean(self) -> float:
        return self.a / (self.a + self.b)

    @property
    def sd(self) -> float:
        return math.sqrt(self.mean * (1 - self.mean) / (self.a + self.b + 1))

    @property
    def mode(self) -> float | None:
        """None where the density is flat, or rises towards both ends."""
        if max(self.a, self.b) < 1 or self.a == self.b == 1:
            return None
        return (
            (self.a - 1) / (self.a + self.b - 2)
            if min(self.a, self.b) > 1
            else float(self.a > self.b)
        )

    def _log_density(self, x: Floats) -> Floats:
        inside = special.xlogy(self.a - 1, x) + special.xlog1py(self.b - 1, -x)
        return np.where((x < 0) | (x > 1), -np.inf, inside - special.betaln(self.a, self.b))

    def _cdf(self, x: Floats) -> Floats:
        return special.betainc(self.a, self.b, np.clip(x, 0, 1))

    def _quantile(self, p: Floats) -> Floats:
        return special.betaincinv(self.a, self.b, p)

    @staticmethod
    def _data(successes: Any, trials: Any) -> list[Floats]:
        hits, tries = observations(0, whole=True, successes=successes, trials=trials)
        if (over := hits > tries).any():
            raise LikelierError(
                f"There cannot be {counted(hits[over][0], 'success', 'successes')} in "
                f"{counted(tries[over][0], 'trial')}."
            )
        return [hits, tries]

    def update(self, successes: Any, trials: Any = 1) -> Self:
        hits, tries = self._data(successes, trials)
        return type(self)(self.a + hits.sum(), self.b + (tries - hits).sum())

    def log_evidence(self, successes: Any, trials: Any = 1) -> float:
        """The log probability of all the data together."""
        hits, tries = self._data(successes, trials)
        after = self.update(hits, tries)
        ratio = special.betaln(after.a, after.b) - special.betaln(self.a, self.b)
        return float(log_choose(tries, hits).sum() + ratio)

    def forecast(self, trials: int = 1) -> Any:
        """The predictive distribution of the successes in further trials, as SciPy's."""
        check_whole("trials", trials, 0)
        return stats.betabinom(trials, self.a, self.b)

    def predictive(self, successes: Any = None, trials: int = 1) -> Any:
        """The probability of so many successes in further trials; by default, of each number."""
        if successes is None:
            return self.forecast(trials).pmf(np.arange(trials + 1))
        self._data(successes, trials)
        return plain(self.forecast(trials).pmf(successes))

    def check(self, successes: Any, trials: Any = 1) -> Surprise:
        """Whether the data are too surprising: in their total, or in how their batches differ."""
        hits, tries = self._data(successes, trials)
        total, count = int(hits.sum()), int(tries.sum())
        below, above = (
            self._tail(total, count),
            type(self)(self.b, self.a)._tail(count - total, count),
        )
        checks = [
            Check("number of successes", total, count * self.mean, min(2 * min(below, above), 1))
        ]
        if (tries > 1).any():
            rate = total / count
            checks += dispersion(hits, tries * rate, tries * rate * (1 - rate))
        return surprise(checks)

    def _tail(self, successes: int, trials: int) -> float:
        """The predictive probability of so many or fewer: that the share is below an order statistic."""
        if successes == trials:
            return 1.0
        sides = BetaSides(np.array([successes + 1, self.a]), np.array([trials - successes, self.b]))
        return chance_above(sides, 0, 1)
