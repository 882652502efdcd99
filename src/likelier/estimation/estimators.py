"""The estimators that ``simulate`` knows by name. Each takes samples as the rows of a matrix."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from likelier.core.arrays import Floats
from likelier.core.errors import LikelierError
from likelier.estimation.means import variance_columns
from likelier.estimation.proportions import binomial_bounds
from likelier.estimation.quantiles import order_statistics
from likelier.estimation.student import bounds
from likelier.summaries.groups import UNWEIGHTED
from likelier.summaries.powers import Powers
from likelier.summaries.segments import Segments
from likelier.summaries.spread import Spread


class Estimator(NamedTuple):
    #: From samples and a level: the estimates, and any lower and upper bounds.
    apply: Callable[[Floats, float], Any]
    #: What it estimates: "mean", "median", "variance" or "sd"; None for a user's own.
    target: str | None


def _mean(method: str) -> Estimator:
    def apply(samples: Floats, level: float) -> Any:
        spread = Spread.of_mean(Powers.of_rows(samples, 3))
        return spread.estimate, *bounds(spread, level, method)

    return Estimator(apply, "mean")


def _variance(method: str, target: str = "variance") -> Estimator:
    def apply(samples: Floats, level: float) -> Any:
        columns = variance_columns(Powers.of_rows(samples, 6), level, method)
        return [
            columns[name] ** (0.5 if target == "sd" else 1) for name in ("estimate", "low", "high")
        ]

    return Estimator(apply, target)


def _median(samples: Floats, level: float) -> Any:
    rows = Segments(
        np.arange(len(samples) + 1) * samples.shape[1], [np.sort(samples).ravel()], UNWEIGHTED
    )
    estimate, low, high, _ = (own.ravel() for own in order_statistics(rows, np.array([0.5]), level))
    return estimate, np.nan_to_num(low, nan=-np.inf), np.nan_to_num(high, nan=np.inf)


def _proportion(method: str) -> Estimator:
    def apply(samples: Floats, level: float) -> Any:
        if ((samples != 0) & (samples != 1)).any():
            raise LikelierError(
                "A proportion needs a population of 0 and 1, like 'bernoulli(0.1)'."
            )
        trials = np.full(len(samples), float(samples.shape[1]))
        return samples.mean(axis=1), *binomial_bounds(samples.sum(axis=1), trials, level, method)

    return Estimator(apply, "mean")


ESTIMATORS = {
    "mean": _mean("skew"),
    "mean_t": _mean("t"),
    "median": Estimator(_median, "median"),
    "variance": _variance("robust"),
    "variance_chi_square": _variance("chi_square"),
    "variance_mle": Estimator(lambda samples, _: [samples.var(axis=1)], "variance"),
    "sd": _variance("robust", "sd"),
    "proportion": _proportion("wilson"),
    "proportion_jeffreys": _proportion("jeffreys"),
    "proportion_exact": _proportion("exact"),
}
