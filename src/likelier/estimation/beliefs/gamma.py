"""A belief about a rate of events."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import special
lazy from scipy import stats

from likelier.core.arrays import Floats, floats
from likelier.core.errors import LikelierError, check_choice
from likelier.estimation.beliefs.belief import (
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


@dataclass(frozen=True)
class Gamma(Belief):
    """A belief about a rate of events, worth ``shape`` events in an exposure of ``rate``.

    Data are Poisson ``counts``, each over an ``exposure``; or exponential ``durations``, with
    ``observed`` 0 for those that were cut short.

    Examples
    --------
    >>> Gamma(2, 1).update(counts=[3, 5]), Gamma(2, 1).update(durations=[3, 5], observed=[1, 0])
    (Gamma(shape=10.0, rate=3.0), Gamma(shape=3.0, rate=9.0))
    """

    shape: float
    rate: float

    def __post_init__(self) -> None:
        check_parameters(self, shape=0, rate=0)

    @classmethod
    def jeffreys(cls, family: str = "poisson") -> Self:
        """For ``"poisson"`` counts or ``"exponential"`` durations. Both are improper."""
        check_choice("family", family, ("poisson", "exponential"))
        return cls(0.5 * (family == "poisson"), 0)

    @classmethod
    def from_belief(
        cls,
        about: float,
        *,
        under: float | None = None,
        over: float | None = None,
        sure: float = 0.95,
    ) -> Gamma:
        """The prior whose median is ``about``, and that is ``sure`` of ``under`` or of ``over``."""
        point, below = stated(about, under, over, sure)
        if min(about, point) <= 0:
            raise LikelierError("A rate lies above 0.")

        def with_median(log_shape: float) -> Gamma:
            shape = math.exp(log_shape)
            return cls(shape, float(special.gammaincinv(shape, 0.5)) / about)

        return with_median(
            bisected(lambda s: abs(with_median(s).cdf(point) - 0.5) < abs(below - 0.5), -6, 30)
        )

    @property
    def is_proper(self) -> bool:
        return self.shape > 0 and self.rate > 0

    @property
    def mean(self) -> float:
        self._require_proper()
        return self.shape / self.rate

    @property
    def sd(self) -> float:
        return self.mean / math.sqrt(self.shape)

    @property
    def mode(self) -> float:
        return max(self.mean - 1 / self.rate, 0.0)

    def _log_density(self, x: Floats) -> Floats:
        inside = special.xlogy(self.shape - 1, x) - self.rate * x - self._log_constant
        return np.where((x < 0) | np.isinf(x), -np.inf, inside)

    @property
    def _log_constant(self) -> float:
        self._require_proper()
        return math.lgamma(self.shape) - self.shape * math.log(self.rate)

    def _cdf(self, x: Floats) -> Floats:
        return floats(special.gammainc(self.shape, self.rate * np.maximum(x, 0)))

    def _quantile(self, p: Floats) -> Floats:
        return floats(special.gammaincinv(self.shape, p) / self.rate)

    @staticmethod
    def _data(counts: Any, exposure: Any, durations: Any, observed: Any) -> list[Floats]:
        """Events, and the exposure of each."""
        if (counts is None) == (durations is None):
            raise LikelierError("Give either counts or durations.")
        if counts is None:
            times, events = observations(0, durations=durations, observed=observed)
            if not np.isin(events, (0, 1)).all():
                raise LikelierError("observed must be 1 for an event, and 0 for one cut short.")
            return [events, times]
        events, times = observations(0, counts=counts, exposure=exposure)
        if (events[times == 0] > 0).any():
            raise LikelierError("There cannot be events in an exposure of 0.")
        return [*observations(whole=True, counts=events), times]

    def update(
        self, counts: Any = None, exposure: Any = 1, *, durations: Any = None, observed: Any = 1
    ) -> Self:
        events, times = self._data(counts, exposure, durations, observed)
        return type(self)(self.shape + events.sum(), self.rate + times.sum())

    def log_evidence(
        self, counts: Any = None, exposure: Any = 1, *, durations: Any = None, observed: Any = 1
    ) -> float:
        """The log probability, or density, of all the data together."""
        events, times = self._data(counts, exposure, durations, observed)
        after = type(self)(self.shape + events.sum(), self.rate + times.sum())
        own = (
            0
            if counts is None
            else (special.xlogy(events, times) - special.gammaln(events + 1)).sum()
        )
        return float(own - self._log_constant + after._log_constant)

    def forecast(self, exposure: float = 1, *, waiting: bool = False) -> Any:
        """The predictive distribution, as SciPy's, of the events in a further exposure, or of the
        time to wait for the next one."""
        self._require_proper()
        if waiting:
            return stats.lomax(self.shape, scale=self.rate)
        return stats.nbinom(
            self.shape, self.rate / (self.rate + observations(0, exposure=exposure)[0].sum())
        )

    def predictive(self, counts: Any = None, exposure: float = 1, *, durations: Any = None) -> Any:
        """The probability of each further count, or the density of each further duration."""
        self._data(counts, exposure, durations, 1)
        if counts is None:
            return plain(self.forecast(waiting=True).pdf(durations))
        return plain(self.forecast(exposure).pmf(counts))

    def check(
        self, counts: Any = None, exposure: Any = 1, *, durations: Any = None, observed: Any = 1
    ) -> Surprise:
        """Whether the data are too surprising: in their total, or in how much they vary."""
        events, times = self._data(counts, exposure, durations, observed)
        total, span, checks = events.sum(), times.sum(), []
        if counts is None and total and events.all():
            if self.is_proper:
                expected = stats.betaprime(total, self.shape, scale=self.rate)
                checks.append(Check.against("total duration", span, expected))
            if total > 1 and times.all():  # Bartlett's test for exponential values.
                spread = 2 * total * (math.log(span / total) - np.log(times).mean())
                usual = stats.chi2(total - 1, scale=1 + (total + 1) / (6 * total))
                checks.append(Check.against("spread of the log durations", spread, usual))
        elif span:
            if self.is_proper:
                checks.append(Check.against("number of events", total, self.forecast(span)))
            if counts is not None:
                checks += dispersion(events, times * total / span, times * total / span)
        return surprise(checks)
