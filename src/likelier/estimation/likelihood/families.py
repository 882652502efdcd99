"""The families. Each log likelihood takes its parameters on a scale without limits: the logarithm of
a positive one, and the log odds of a probability."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import special

from likelier.core.arrays import Flags, Floats
from likelier.core.errors import LikelierError, check_choice
from likelier.core.words import listed, quoted
from likelier.estimation.beliefs.beta import log_choose
from likelier.estimation.likelihood.jets import Jet
from likelier.estimation.likelihood.sample import Statistics

_LOG_ROOT_TAU = math.log(2 * math.pi) / 2


class Scale(NamedTuple):
    to: Callable[[Any], Any]
    back: Callable[[Any], Any]
    #: Of ``back``, at a parameter's own value.
    slope: Callable[[Any], Any]
    words: str


REAL = Scale(np.positive, np.positive, np.ones_like, "a finite number")
POSITIVE = Scale(np.log, np.exp, np.positive, "above 0")
SHARE = Scale(special.logit, special.expit, lambda p: p * (1 - p), "between 0 and 1")


class Support(NamedTuple):
    holds: Callable[[Floats], Flags]
    words: str


NUMBERS = Support(np.isfinite, "numbers")
FROM_ZERO = Support(lambda x: x >= 0, "values of 0 or more")
ABOVE_ZERO = Support(lambda x: x > 0, "values above 0")
COUNTS = Support(lambda x: (x >= 0) & (x == np.floor(x)), "whole numbers of 0 or more")
FRACTIONS = Support(lambda x: (x > 0) & (x < 1), "values strictly between 0 and 1")

#: What may be averaged, from a row's value and its second column: its trials, or 1 if observed.
STATISTICS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "x": lambda x, _: x,
    "log": lambda x, _: np.log(x),
    "log_complement": lambda x, _: np.log1p(-x),
    "log_factorial": lambda x, _: special.gammaln(x + 1),
    "trials": lambda _, trials: trials,
    "log_choose": lambda x, trials: log_choose(trials, x),
    "observed": lambda _, observed: observed,
    "zero": lambda x, observed: observed * (x == 0),
}


#: Every family by its name. To make one is to list it here.
FAMILIES: dict[str, Family] = {}


@dataclass(frozen=True, eq=False)
class Family:
    name: str
    parameters: dict[str, Scale]
    support: Support
    statistics: tuple[str, ...]
    log_likelihood: Callable[..., Jet]
    #: The maximum where it has a closed form, and else a guess at it.
    start: Callable[[Statistics], Any]
    cdf: Callable[..., Any]
    #: Fisher's, from one row.
    information: Callable[..., Any]
    #: From ``scipy.stats`` and the parameters.
    distribution: Callable[..., Any]
    #: How censored rows count: in the statistics, or one by one. None refuses them.
    censoring: Literal["summed", "rows"] | None = None
    has_sufficient: bool = True
    #: Whether ``fit`` tries it when no family is named.
    ranked: bool = True

    def __post_init__(self) -> None:
        FAMILIES.setdefault(self.name, self)

    def stated(self, values: Mapping[str, Any], argument: str) -> dict[str, float]:
        """Check parameters that a user gives."""
        if not isinstance(values, Mapping):
            raise LikelierError(f"{argument} must be a dict of parameters and their values.")
        for name, value in values.items():
            if name not in self.parameters:
                raise LikelierError(
                    f"{argument} names {quoted(name)}, but {self.name} has {listed(self.parameters)}."
                )
            scale = self.parameters[name]
            with np.errstate(all="ignore"):
                if not (
                    isinstance(value, int | float | np.number) and np.isfinite(scale.to(value))
                ):
                    raise LikelierError(f"{name} must be {scale.words}, not {quoted(value)}.")
        return {name: float(value) for name, value in values.items()}


def _trials(sample: Statistics, log_odds: Jet, successes: Floats, failures: Floats) -> Jet:
    return (log_odds.log_logistic() * successes + (-log_odds).log_logistic() * failures) * sample.n


BERNOULLI = Family(
    "bernoulli", {"p": SHARE}, Support(lambda x: (x == 0) | (x == 1), "0 and 1"), ("x",),
    log_likelihood=lambda s, p: _trials(s, p, s.mean("x"), 1 - s.mean("x")),
    start=lambda s: [s.mean("x")],
    cdf=lambda x, p: (x >= 0) * (1 - p) + (x >= 1) * p,
    information=lambda p: [[1 / (p * (1 - p))]],
    distribution=lambda stats, p: stats.bernoulli(p),
    ranked=False,
)  # fmt: skip

#: Each category's share has the likelihood of that category against the rest.
CATEGORICAL = replace(BERNOULLI, name="categorical")

BINOMIAL = replace(
    BERNOULLI, name="binomial", support=COUNTS, statistics=("x", "trials", "log_choose"),
    log_likelihood=lambda s, p: (
        _trials(s, p, s.mean("x"), s.mean("trials") - s.mean("x")) + s.n * s.mean("log_choose")
    ),
    start=lambda s: [s.mean("x") / s.mean("trials")],
)  # fmt: skip


def _geometric(first: int) -> Family:
    """Values start at 1 if they count the trials up to a success, and at 0 if only the failures."""
    return Family(
        "geometric", {"p": SHARE}, COUNTS, ("x", "observed", "zero"),
        log_likelihood=lambda s, p: _trials(
            s, p, s.mean("observed"), s.mean("x") + 1 - first - s.mean("observed")
        ),
        start=lambda s: [s.mean("observed") / (s.mean("x") + 1 - first)],
        cdf=lambda x, p: -np.expm1(special.xlog1py(np.maximum(x + 1 - first, 0), -p)),
        information=lambda p: [[1 / (p * p * (1 - p))]],
        distribution=lambda stats, p: stats.geom(p, loc=first - 1),
        censoring="summed",
    )  # fmt: skip


GEOMETRIC, GEOMETRIC_FROM_ZERO = _geometric(1), _geometric(0)

POISSON = Family(
    "poisson", {"rate": POSITIVE}, COUNTS, ("x", "log_factorial"),
    log_likelihood=lambda s, rate: (rate * s.mean("x") - rate.exp() - s.mean("log_factorial")) * s.n,
    start=lambda s: [s.mean("x")],
    cdf=lambda x, rate: np.where(x < 0, 0, special.pdtr(np.maximum(x, 0), rate)),
    information=lambda rate: [[1 / rate]],
    distribution=lambda stats, rate: stats.poisson(rate),
)  # fmt: skip

EXPONENTIAL = Family(
    "exponential", {"rate": POSITIVE}, FROM_ZERO, ("x", "observed"),
    log_likelihood=lambda s, rate: (rate * s.mean("observed") - rate.exp() * s.mean("x")) * s.n,
    start=lambda s: [s.mean("observed") / s.mean("x")],
    cdf=lambda x, rate: -np.expm1(-rate * x),
    information=lambda rate: [[rate**-2]],
    distribution=lambda stats, rate: stats.expon(scale=1 / rate),
    censoring="summed",
)  # fmt: skip


def _normal_survival(x: Floats, mean: Floats, log_sd: Floats) -> Any:
    sd = np.exp(log_sd)
    z = (x - mean) / sd
    log_tail = special.log_ndtr(-z)
    hazard = np.where(z < 1e3, np.exp(-z * z / 2 - _LOG_ROOT_TAU - log_tail), z + 1 / z)
    rise = hazard * (hazard - z)
    mixed = rise * z + hazard
    return log_tail, hazard / sd, hazard * z, -rise / sd**2, -mixed / sd, -mixed * z


def _normal(sample: Statistics, name: str, mean: Jet, log_sd: Jet) -> Jet:
    gap = mean - sample.mean(name)
    misfit = (gap * gap + sample.variance(name)) * (log_sd * -2).exp()
    return (misfit * 0.5 + log_sd + _LOG_ROOT_TAU) * -sample.n


NORMAL = Family(
    "normal", {"mean": REAL, "sd": POSITIVE}, NUMBERS, ("x",),
    log_likelihood=lambda s, mean, sd: (
        _normal(s, "x", mean, sd) + s.censored(_normal_survival, mean, sd)
    ),
    start=lambda s: [s.mean("x"), np.sqrt(s.variance("x"))],
    cdf=lambda x, mean, sd: special.ndtr((x - mean) / sd),
    information=lambda mean, sd: [[sd**-2, 0], [0, 2 * sd**-2]],
    distribution=lambda stats, mean, sd: stats.norm(mean, sd),
    censoring="rows",
)  # fmt: skip

LOGNORMAL = Family(
    "lognormal", {"meanlog": REAL, "sdlog": POSITIVE}, ABOVE_ZERO, ("log",),
    log_likelihood=lambda s, mean, sd: (
        _normal(s, "log", mean, sd) - s.n * s.mean("log")
        + s.censored(lambda x, *own: _normal_survival(np.log(x), *own), mean, sd)
    ),
    start=lambda s: [s.mean("log"), np.sqrt(s.variance("log"))],
    cdf=lambda x, mean, sd: special.ndtr((np.log(x) - mean) / sd),
    information=NORMAL.information,
    distribution=lambda stats, mean, sd: stats.lognorm(sd, scale=math.exp(mean)),
    censoring="rows",
)  # fmt: skip


def _gamma_survival(x: Floats, shape: Floats, log_rate: Floats) -> Any:
    """The derivatives in the shape have no closed form, and are central differences."""
    y, step = x * np.exp(log_rate), 3e-4 * np.minimum(shape, np.sqrt(shape))
    log_y, shapes = np.log(y), np.array([shape - step, shape, shape + step])
    edges, tails = shapes * log_y - y - special.gammaln(shapes), special.gammaincc(shapes, y)
    far = edges - np.log(y + 1 - shapes + (shapes - 1) / (y + 3 - shapes))  # A continued fraction.
    below, log_tail, above = np.where(tails > 1e-280, np.log(tails), far)
    hazard, slope = np.exp(edges[1] - log_tail), (above - below) / (2 * step)
    curvature, mixed = (
        (above - 2 * log_tail + below) / step**2,
        log_y - special.digamma(shape) - slope,
    )
    return log_tail, slope, -hazard, curvature, -hazard * mixed, -hazard * (shape - y + hazard)


def _gamma(sample: Statistics, log_shape: Jet, log_rate: Jet) -> Jet:
    shape, mean_log = log_shape.exp(), sample.mean("log")
    each = shape * (log_rate + mean_log) - shape.log_gamma() - log_rate.exp() * sample.mean("x")
    return (each - mean_log) * sample.n + sample.censored(_gamma_survival, shape, log_rate)


def _gamma_start(sample: Statistics) -> Any:
    """Minka's approximation."""
    gap = np.log(sample.mean("x")) - sample.mean("log")
    shape = (3 - gap + np.sqrt((gap - 3) ** 2 + 24 * gap)) / (12 * gap)
    return shape, shape / sample.mean("x")


GAMMA = Family(
    "gamma", {"shape": POSITIVE, "rate": POSITIVE}, ABOVE_ZERO, ("x", "log"), _gamma, _gamma_start,
    cdf=lambda x, shape, rate: special.gammainc(shape, rate * x),
    information=lambda shape, rate: [[special.zeta(2, shape), -1 / rate], [-1 / rate, shape / rate**2]],
    distribution=lambda stats, shape, rate: stats.gamma(shape, scale=1 / rate),
    censoring="rows",
)  # fmt: skip


def _weibull(sample: Statistics, log_shape: Jet, log_scale: Jet) -> Jet:
    assert sample.kept is not None
    shape, mean_log = log_shape.exp(), sample.mean("log")
    powers = shape.chain(*sample.kept.power_sums(sample.groups, shape.value))
    exposure: Jet = (
        shape * (np.log(sample.kept.largest[sample.groups]) - log_scale)
    ).exp() * powers
    return (log_shape + shape * (mean_log - log_scale) - mean_log) * sample.n - exposure


def _weibull_start(sample: Statistics) -> Any:
    """The shape from the spread of the logarithms, and the best scale for that shape."""
    assert sample.kept is not None
    shape = np.nan_to_num(np.pi / np.sqrt(6 * sample.variance("log")), nan=1, posinf=1)
    share = sample.kept.power_sums(sample.groups, shape)[0] / sample.n
    return shape, sample.kept.largest[sample.groups] * share ** (1 / shape)


def _weibull_information(shape: float, scale: float) -> Any:
    lag = 1 - np.euler_gamma
    return [
        [(lag**2 + np.pi**2 / 6) / shape**2, -lag / scale],
        [-lag / scale, (shape / scale) ** 2],
    ]


WEIBULL = Family(
    "weibull", {"shape": POSITIVE, "scale": POSITIVE}, ABOVE_ZERO, ("log",), _weibull, _weibull_start,
    cdf=lambda x, shape, scale: -np.expm1(-((x / scale) ** shape)),
    information=_weibull_information,
    distribution=lambda stats, shape, scale: stats.weibull_min(shape, scale=scale),
    censoring="rows", has_sufficient=False,
)  # fmt: skip


def _beta(sample: Statistics, log_a: Jet, log_b: Jet) -> Jet:
    a, b = log_a.exp(), log_b.exp()
    each = (a - 1) * sample.mean("log") + (b - 1) * sample.mean("log_complement")
    return (each + (a + b).log_gamma() - a.log_gamma() - b.log_gamma()) * sample.n


def _beta_start(sample: Statistics) -> Any:
    left, right = np.exp(sample.mean("log")), np.exp(sample.mean("log_complement"))
    return [0.5 + own / (2 * (1 - left - right)) for own in (left, right)]


BETA = Family(
    "beta", {"a": POSITIVE, "b": POSITIVE}, FRACTIONS, ("log", "log_complement"), _beta, _beta_start,
    cdf=lambda x, a, b: special.betainc(a, b, x),
    information=lambda a, b: np.diag(special.zeta(2, [a, b])) - special.zeta(2, a + b),
    distribution=lambda stats, a, b: stats.beta(a, b),
)  # fmt: skip


def family_named(name: str) -> Family:
    check_choice("family", name.lower() if isinstance(name, str) else name, FAMILIES)
    return FAMILIES[name.lower()]


def fisher_information(family: str, **parameters: float) -> Any:
    """What one row, or one trial, is expected to tell of the parameters: a number, or a matrix.

    Examples
    --------
    >>> fisher_information("bernoulli", p=0.5)
    4.0
    """
    own = family_named(family)
    given = own.stated(parameters, "An argument")
    if missing := [name for name in own.parameters if name not in given]:
        raise LikelierError(f"The information of {own.name} needs {listed(missing)}.")
    matrix = np.array(own.information(*(given[name] for name in own.parameters)), dtype=np.float64)
    return float(matrix[0, 0]) if matrix.size == 1 else matrix
