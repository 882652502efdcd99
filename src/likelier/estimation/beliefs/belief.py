"""What all beliefs about one number share, and how data are checked against a belief."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
lazy from scipy import stats

from likelier.core.arrays import Floats, floats
from likelier.core.errors import LikelierError, check_chance, warn
from likelier.core.result import Result
from likelier.core.words import counted, figure, p_text, quoted
from likelier.tables.frames import as_frame

#: As a least value, this stands for "above 0".
TINY = 1e-300
#: Data are surprising if some check's p-value, times the number of checks, is below this.
_SURPRISE = 0.01


class Belief(ABC):
    """A distribution over one number. An improper one can only be updated."""

    @property
    def is_proper(self) -> bool:
        return True

    def _require_proper(self) -> None:
        if not self.is_proper:
            raise LikelierError(
                f"{self} is improper: it has no probabilities until it has seen more data."
            )

    @abstractmethod
    def _log_density(self, x: Floats) -> Floats: ...

    @abstractmethod
    def _cdf(self, x: Floats) -> Floats: ...

    @abstractmethod
    def _quantile(self, p: Floats) -> Floats: ...

    def _applied(self, function: Any, x: ArrayLike) -> Any:
        self._require_proper()
        with np.errstate(divide="ignore", invalid="ignore"):
            return plain(function(np.asarray(x, dtype=np.float64)))

    def density(self, x: ArrayLike) -> Any:
        return self._applied(lambda own: np.exp(self._log_density(own)), x)

    def cdf(self, x: ArrayLike) -> Any:
        """The probability of ``x`` or less."""
        return self._applied(self._cdf, x)

    def quantile(self, p: ArrayLike) -> Any:
        if not np.all((np.asarray(p) >= 0) & (np.asarray(p) <= 1)):
            raise LikelierError(f"p must lie from 0 to 1, not {quoted(p)}.")
        return self._applied(self._quantile, p)

    def sample(self, n: int, seed: int | np.random.Generator | None = None) -> Any:
        return self.quantile(np.random.default_rng(seed).random(n))

    def interval(self, level: float = 0.95, *, shortest: bool = False) -> tuple[float, float]:
        """With equal tails, or else the shortest that holds as much."""
        outside = 1 - check_chance("level", level, 0.95)

        def ends(below: float) -> Floats:
            return floats(self.quantile([below, min(below + level, 1)]))

        below = outside / 2
        if shortest:  # It has equal densities at its ends, or else it starts or stops at an edge.
            below = bisected(
                lambda own: float(np.diff(self._applied(self._log_density, ends(own)))[0]) > 0,
                0,
                outside,
            )
            below = min(0, outside, below, key=lambda own: float(np.diff(ends(own))[0]))
        low, high = ends(below).tolist()
        return low, high


def bisected(is_below: Any, low: float, high: float) -> float:
    """Where a test that holds up to some point stops holding."""
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if is_below(middle) else (low, middle)
    return (low + high) / 2


def plain(values: Any) -> Any:
    """An array, or a Python float for one of no dimensions."""
    return float(values) if np.ndim(values) == 0 else values


def _from(least: float) -> str:
    return " above 0" if least == TINY else f" of {least:g} or more" * (least > -math.inf)


def check_parameters(belief: object, **least: float) -> None:
    """Make each field a float, of at least so much. Only ``sd`` may be infinite."""
    for name, bound in least.items():
        value = getattr(belief, name)
        number = isinstance(value, int | float | np.integer | np.floating)
        if not (number and value >= bound and (math.isfinite(value) or name == "sd")):
            raise LikelierError(
                f"{name} must be a finite number{_from(bound)}, not {quoted(value)}."
            )
        object.__setattr__(belief, name, float(value))


def stated(
    about: float, under: float | None, over: float | None, sure: float
) -> tuple[float, float]:
    """A belief in words as a point and the probability below it, beside the median ``about``."""
    if not check_chance("sure", sure, 0.95) > 0.5:
        raise LikelierError("sure must be above 0.5.")
    if under is not None and over is None and under > about:
        return under, sure
    if over is not None and under is None and over < about:
        return over, 1 - sure
    raise LikelierError("Give either under, which lies above about, or over, which lies below it.")


def observations(least: float = -math.inf, *, whole: bool = False, **named: Any) -> list[Floats]:
    """Numbers or columns of them, at one length, without the rows where any is blank."""
    columns = []
    for name, given in named.items():
        try:
            column = as_frame({name: given}).to_series().cast(pl.Float64).to_numpy()
        except (pl.exceptions.PolarsError, LikelierError) as error:
            raise LikelierError(f"{name} must be a number, or a column of numbers.") from error
        wrong = np.isinf(column) | (column < least)
        if (wrong := wrong | (column > np.floor(column)) if whole else wrong).any():
            rule = f"{'whole' if whole else 'finite'} numbers{_from(least)}"
            raise LikelierError(f"{name} must be {rule}, not {column[wrong][0]:g}.")
        columns.append(column)
    if len({len(column) for column in columns} - {1}) > 1:
        raise LikelierError(f"{' and '.join(named)} differ in length.")
    columns = list(np.broadcast_arrays(*columns))
    if (blank := reduce(np.logical_or, map(np.isnan, columns))).any():
        if np.ndim(next(iter(named.values()))) == 0:
            raise LikelierError(f"Give {' and '.join(named)}.")
        warn([f"Left out {counted(int(blank.sum()), 'blank')}."])
        return [column[~blank] for column in columns]
    return columns


class Check(NamedTuple):
    #: Completes "Surprising: ...".
    name: str
    observed: float
    expected: float
    p_value: float

    @classmethod
    def against(cls, name: str, observed: float, distribution: Any) -> Check:
        """By both tails of a SciPy distribution."""
        at = distribution.pmf(observed) if hasattr(distribution, "pmf") else 0
        tail = min(distribution.cdf(observed), max(distribution.sf(observed), 0) + at)
        return cls(name, float(observed), float(distribution.median()), min(2 * float(tail), 1))


@dataclass(frozen=True, repr=False, eq=False)
class Surprise(Result):
    """One row a ``check``: the ``observed`` and ``expected`` figures, and a ``p_value``."""

    #: The smallest, times the number of checks.
    p_value: float
    surprising: bool


def surprise(checks: Sequence[Check]) -> Surprise:
    if not checks:
        raise LikelierError(
            "There is nothing to check: the data are too few, or the belief improper."
        )
    worst = min(checks, key=lambda check: check.p_value)
    p_value = min(worst.p_value * len(checks), 1)
    answer = f"The data are not surprising under this model ({p_text(p_value)})."
    if p_value < _SURPRISE:
        answer = (
            f"The data are too surprising for this model ({p_text(p_value)}): the {worst.name} "
            f"is {figure(worst.observed)}, where about {figure(worst.expected)} was expected."
        )
    table = pl.DataFrame(checks, ["check", "observed", "expected", "p_value"], orient="row")
    note = "Check data against the belief that you held before you saw them."
    return Surprise(answer, table, (note,), p_value, p_value < _SURPRISE)


def dispersion(counts: Floats, means: Floats, variances: Floats) -> list[Check]:
    """Whether counts that share a rate vary more than that allows, if they are large enough to tell."""
    if len(counts := counts[variances > 0]) < 2 or counts.sum() < 10:
        return []
    means, variances, df = means[variances > 0], variances[variances > 0], len(counts) - 1
    # Small counts make Pearson's statistic vary more than a chi-square, so that is rescaled to match.
    excess = np.maximum(1 - 6 * (1 - variances / means) * variances / means, 0) / variances
    scale = 1 + max(float(excess.sum() - len(counts) ** 2 / variances.sum()), 0) / (2 * df)
    statistic = float(((counts - means) ** 2 / variances).sum())
    p_value = float(stats.chi2.sf(statistic / scale, df / scale))
    return [
        Check("variance between the counts, over what one rate gives", statistic / df, 1, p_value)
    ]
