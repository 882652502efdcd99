"""Beliefs about the mean of normal values, whose variance is known or is not."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import special
lazy from scipy import stats

from likelier.core.arrays import Floats, floats
from likelier.core.errors import LikelierError, check_number
from likelier.estimation.beliefs.belief import (
    TINY,
    Belief,
    Check,
    Surprise,
    check_parameters,
    observations,
    plain,
    stated,
    surprise,
)

_LOG_TAU = math.log(2 * math.pi)


def _summary(values: Any) -> tuple[int, float, float]:
    """The count, the mean and the centred squares."""
    (x,) = observations(values=values)
    mean = float(x.mean()) if len(x) else 0.0
    return len(x), mean, float(((x - mean) ** 2).sum())


def _noise(sd: float | None, variance: float | None) -> float:
    if (sd is None) == (variance is None):
        raise LikelierError(
            "Give the known sd or variance of one value. For an unknown one there is NormalInverseGamma."
        )
    if sd is None:
        return check_number("variance", variance, TINY, 1e300)
    return check_number("sd", sd, 1e-150, 1e150) ** 2


def _shape_checks(values: Floats) -> list[Check]:
    if len(values) < 20 or values.min() == values.max():
        return []
    x = (values - values.mean()) / values.std()
    return [
        Check("skewness", float(stats.skew(x)), 0, float(stats.skewtest(x).pvalue)),
        Check("kurtosis", float(stats.kurtosis(x)) + 3, 3, float(stats.kurtosistest(x).pvalue)),
    ]


@dataclass(frozen=True)
class Normal(Belief):
    """A belief about a mean. Data are ``values``, with the known ``sd`` or ``variance`` of each.

    Examples
    --------
    >>> posterior = Normal(1, 2).update(3, variance=2)
    >>> round(3 * posterior.mean, 9), round(3 * posterior.sd**2, 9)
    (7.0, 4.0)
    """

    mean: float
    sd: float

    def __post_init__(self) -> None:
        check_parameters(self, mean=-math.inf, sd=TINY)

    @classmethod
    def jeffreys(cls) -> Self:
        """The flat prior, which is improper."""
        return cls(0, math.inf)

    @classmethod
    def from_belief(
        cls,
        about: float,
        *,
        under: float | None = None,
        over: float | None = None,
        sure: float = 0.95,
    ) -> Self:
        """The prior that is centred on ``about``, and is ``sure`` of ``under`` or of ``over``."""
        point, below = stated(about, under, over, sure)
        return cls(about, (point - about) / float(special.ndtri(below)))

    @property
    def is_proper(self) -> bool:
        return self.sd < math.inf

    @property
    def mode(self) -> float:
        self._require_proper()
        return self.mean

    def _log_density(self, x: Floats) -> Floats:
        return -(((x - self.mean) / self.sd) ** 2 + _LOG_TAU) / 2 - math.log(self.sd)

    def _cdf(self, x: Floats) -> Floats:
        return special.ndtr((x - self.mean) / self.sd)

    def _quantile(self, p: Floats) -> Floats:
        return self.mean + self.sd * special.ndtri(p)

    def update(
        self, values: Any, sd: float | None = None, *, variance: float | None = None
    ) -> Self:
        (count, mean, _), noise = _summary(values), _noise(sd, variance)
        if not count:
            return self
        precision = self.sd**-2 + count / noise
        return type(self)(mean + (self.mean - mean) * self.sd**-2 / precision, precision**-0.5)

    def log_evidence(
        self, values: Any, sd: float | None = None, *, variance: float | None = None
    ) -> float:
        """The log density of all the values together."""
        self._require_proper()
        (count, mean, squares), noise = _summary(values), _noise(sd, variance)
        wide = noise + count * self.sd**2
        misfit = squares / noise + count * (mean - self.mean) ** 2 / wide
        return -(count * (_LOG_TAU + math.log(noise)) + math.log(wide / noise) + misfit) / 2

    def forecast(self, sd: float | None = None, *, variance: float | None = None) -> Any:
        """The predictive distribution of a further value, as SciPy's."""
        self._require_proper()
        return stats.norm(self.mean, math.sqrt(self.sd**2 + _noise(sd, variance)))

    def predictive(
        self, values: Any, sd: float | None = None, *, variance: float | None = None
    ) -> Any:
        """The density of each further value."""
        return plain(self.forecast(sd, variance=variance).pdf(values))

    def check(
        self, values: Any, sd: float | None = None, *, variance: float | None = None
    ) -> Surprise:
        """Whether the values are too surprising: in their mean, their variance or their shape."""
        (x,), noise, checks = observations(values=values), _noise(sd, variance), []
        count, mean, squares = _summary(x)
        if count and self.is_proper:
            checks.append(Check.against("mean", mean, self.forecast(variance=noise / count)))
        if count > 1:
            expected = stats.chi2(count - 1, scale=noise / (count - 1))
            checks.append(Check.against("variance", squares / (count - 1), expected))
        return surprise(checks + _shape_checks(x))


@dataclass(frozen=True)
class NormalInverseGamma(Belief):
    """A belief about a mean and a variance together. Data are ``values``.

    The variance is inverse gamma with ``shape`` and ``scale``. Given it, the mean is normal about
    ``mean``, as if known from ``count`` values. ``sd``, ``interval`` and the like are of the mean.

    Examples
    --------
    >>> posterior = NormalInverseGamma.jeffreys().update([2, 4, 4, 5, 7, 8])
    >>> [round(end, 2) for end in posterior.interval()]
    [2.7, 7.3]
    """

    mean: float
    count: float
    shape: float
    scale: float

    def __post_init__(self) -> None:
        check_parameters(self, mean=-math.inf, count=0, shape=-0.5, scale=0)

    @classmethod
    def jeffreys(cls) -> Self:
        """Jeffreys's prior for each parameter alone. It is improper, and gives Student's interval."""
        return cls(0, 0, -0.5, 0)

    @property
    def is_proper(self) -> bool:
        return min(self.count, self.shape, self.scale) > 0

    @property
    def _width(self) -> float:
        self._require_proper()
        return math.sqrt(self.scale / (self.shape * self.count))

    @property
    def mode(self) -> float:
        self._require_proper()
        return self.mean

    @property
    def sd(self) -> float:
        return self._width * (
            math.sqrt(self.shape / (self.shape - 1)) if self.shape > 1 else math.inf
        )

    @property
    def variance(self) -> Any:
        """The belief about the values' variance, as a SciPy distribution."""
        self._require_proper()
        return stats.invgamma(self.shape, scale=self.scale)

    def _log_density(self, x: Floats) -> Floats:
        df, t = 2 * self.shape, (x - self.mean) / self._width
        constant = special.betaln(self.shape, 0.5) + math.log(math.sqrt(df) * self._width)
        return -(df + 1) / 2 * np.log1p(t * t / df) - constant

    def _cdf(self, x: Floats) -> Floats:
        return floats(special.stdtr(2 * self.shape, (x - self.mean) / self._width))

    def _quantile(self, p: Floats) -> Floats:
        t = np.where(p > 0, special.stdtrit(2 * self.shape, p), -np.inf)
        return self.mean + self._width * t

    def after(self, count: Any, mean: Any, squares: Any) -> tuple[Any, Any, Any, Any]:
        """The posterior's four parameters, from summaries of values or from arrays of them."""
        total, gap = self.count + count, self.mean - mean
        scale = self.scale + (squares + gap**2 * self.count * count / total) / 2
        return mean + gap * self.count / total, total, self.shape + count / 2, scale

    def update(self, values: Any) -> Self:
        summary = _summary(values)
        return type(self)(*self.after(*summary)) if summary[0] else self

    @property
    def _log_constant(self) -> float:
        self._require_proper()
        return (
            math.lgamma(self.shape) - self.shape * math.log(self.scale) - math.log(self.count) / 2
        )

    def log_evidence(self, values: Any) -> float:
        """The log density of all the values together."""
        after = self.update(values)
        return -self._log_constant + after._log_constant - (after.count - self.count) * _LOG_TAU / 2

    def forecast(self, n: int = 1) -> Any:
        """The predictive distribution of a further value, or of the mean of ``n``, as SciPy's."""
        return stats.t(2 * self.shape, self.mean, self._width * math.sqrt(1 + self.count / n))

    def predictive(self, values: Any) -> Any:
        """The density of each further value."""
        return plain(self.forecast().pdf(values))

    def check(self, values: Any) -> Surprise:
        """Whether the values are too surprising: in their mean, their variance or their shape."""
        (x,), checks = observations(values=values), []
        count, mean, squares = _summary(x)
        if count and self.is_proper:
            checks.append(Check.against("mean", mean, self.forecast(count)))
        if count > 1 and self.is_proper:
            expected = stats.f(count - 1, 2 * self.shape, scale=self.scale / self.shape)
            checks.append(Check.against("variance", squares / (count - 1), expected))
        return surprise(checks + _shape_checks(x))
