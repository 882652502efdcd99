"""What a fit returns."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
lazy from scipy import stats

from likelier.core.arrays import Floats
from likelier.core.errors import LikelierError, check_choice
from likelier.core.result import Result
from likelier.core.words import counted, figure, percent
from likelier.estimation.intervals import normal_quantile
from likelier.estimation.likelihood.families import GEOMETRIC_FROM_ZERO
from likelier.estimation.likelihood.maximum import FAILURES, Maximum
from likelier.estimation.likelihood.ranking import Staircase
from likelier.estimation.likelihood.sufficient import Sufficient
from likelier.estimation.reporting import keyed, some_groups, with_interval

_CURVE_POINTS = 201
_CURVE_REACH = 3.5


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Result):
    """One row a parameter. The members beside ``table`` are of the family with the least AIC."""

    maximum: Maximum
    keys: pl.DataFrame
    #: None where the likelihood needs the rows.
    summary: Sufficient | None
    #: For a picture: the column's name, and what reads it again. None unless it held numbers.
    seen: tuple[str, Callable[[], Staircase]] | None = None
    #: The other families that were tried.
    rivals: tuple[Maximum, ...] = ()

    @property
    def sufficient(self) -> Sufficient:
        """The sufficient statistics: see their ``table``, add them up, or fit them again."""
        if self.summary is None:
            raise LikelierError(
                f"This {self.maximum.family.name} likelihood has no sufficient statistic short of "
                "the rows themselves."
            )
        return self.summary

    @property
    def information(self) -> Floats:
        """The observed information of the free parameters: a matrix, or one for each group."""
        with np.errstate(all="ignore"):
            if self.maximum.family.name == "categorical":
                return np.diag((self.table["n"] / self.table["estimate"]).to_numpy())
            return self.maximum.information if self.keys.width else self.maximum.information[0]

    @property
    def distribution(self) -> Any:
        """The fitted distribution as SciPy's, for its quantiles, tails and draws."""
        family = self.maximum.family
        if self.keys.width or family.name in ("binomial", "categorical"):
            raise LikelierError(
                "A distribution needs one group, and a family other than binomial and categorical."
            )
        return family.distribution(stats, *self.maximum.estimate[:, 0])

    def likelihood(
        self, parameter: str | None = None, values: ArrayLike | None = None
    ) -> pl.DataFrame:
        """The likelihood curve, with any other parameter at its best: for each ``value``, its
        ``loglik``, and the likelihood ``relative`` to the maximum."""
        fit, keys = self.maximum, self.keys
        names = list(fit.family.parameters)
        free = [name for name in names if name not in fit.fixed]
        if fit.family.name == "categorical":
            raise LikelierError(
                "For a category's curve, fit bernoulli with that category as value."
            )
        check_choice("parameter", parameter := parameter or next(iter(free), None), free)
        axis = names.index(str(parameter))
        with np.errstate(all="ignore"):
            if values is None:
                ends, best = fit.bounds(_CURVE_REACH)[:, axis], fit.estimate[axis]
                ends = np.where(np.isfinite(ends), ends, best + [[-9], [9]] * fit.se[axis])
                half = _CURVE_POINTS // 2
                grid = np.r_[
                    np.linspace(ends[0], best, half, False), np.linspace(best, ends[1], half + 1)
                ].T
            else:
                grid = np.tile(np.asarray(values, dtype=np.float64).ravel(), (len(fit.data.n), 1))
            curve = fit.profile(axis, grid)
        relative = np.exp(curve - fit.summit.value[:, None])
        keys = keys[np.repeat(np.arange(keys.height), grid.shape[1])] if keys.width else keys
        return keyed(
            keys, {"value": grid.ravel(), "loglik": curve.ravel(), "relative": relative.ravel()}
        )


def fit_columns(fit: Maximum, level: float) -> dict[str, Any]:
    """By group, and within that by parameter."""
    names, groups = list(fit.family.parameters), len(fit.data.n)
    low, high = fit.bounds(normal_quantile(level))
    each = {"estimate": fit.estimate, "se": fit.se, "low": low, "high": high}
    shared = {"loglik": fit.summit.value, "aic": fit.aic, "n": fit.data.n}
    return {
        "family": pl.repeat(fit.family.name, groups * len(names), eager=True),
        "parameter": pl.Series(names)[np.tile(np.arange(len(names)), groups)],
        **{name: own.T.ravel() for name, own in each.items()},
        **{name: np.repeat(own, len(names)) for name, own in shared.items()},
    }


def by_group(keys: pl.DataFrame, times: int) -> pl.DataFrame:
    return keys[np.repeat(np.arange(keys.height), times)] if keys.width else keys


def failure_notes(fit: Maximum, keys: pl.DataFrame) -> list[str]:
    return [
        f"There is no {fit.family.name} fit{some_groups(keys, failed)}: {cause}."
        for failed, cause in zip(fit.failures, FAILURES, strict=True)
        if failed.any()
    ]


def fit_notes(fit: Maximum, keys: pl.DataFrame) -> list[str]:
    """Once the bounds have been found."""
    name, notes = fit.family.name, failure_notes(fit, keys)
    if fit.by_wald.any():
        which = some_groups(keys, fit.by_wald)
        notes.append(f"Rounding hides the likelihood ratio{which}, so the bounds are Wald's.")
    if (edge := np.isinf(fit.summit.point[0])).any():
        notes.append(
            f"The estimate{some_groups(keys, edge)} lies on an edge, and has no standard error."
        )
    if name == "geometric":
        zero = fit.family is GEOMETRIC_FROM_ZERO
        what = (
            "failures before a success, since some are 0"
            if zero
            else "trials up to a success, from 1"
        )
        notes.append(f"Geometric values count the {what}.")
    return notes


def fit_answer(
    table: pl.DataFrame, column: str, by: Sequence[str], level: float, fixed: Collection[str]
) -> str:
    family, rows = table[0, "family"], counted(table[0, "n"], "row")
    if by:
        return f"The {family} fit of {column} by {' and '.join(by)}, with {percent(level, 9)} intervals."
    if table.height > 2:
        return f"The {family} fit of {column}, from {rows}, with {percent(level, 9)} intervals."
    parts = [
        f"{name} {figure(own[0], 6)}, held fixed"
        if name in fixed
        else f"{name} {with_interval(own, level)}"
        for name, *own in table["parameter", "estimate", "low", "high"].rows()
    ]
    return f"The {family} fit of {column}, from {rows}, has {' and '.join(parts)}."


def ranking_answer(
    table: pl.DataFrame, column: str, keys: pl.DataFrame, fits: list[Maximum], aics: Floats
) -> str:
    if keys.width:
        wins = np.argmin(np.nan_to_num(aics, nan=np.inf), axis=0)[np.isfinite(aics).any(axis=0)]
        told = (
            f"{fits[own].family.name} in {count:,}" for own, count in Counter(wins).most_common()
        )
        groups = counted(keys.height, "group")
        return f"Of {groups}, the family that fits {column} best is {', '.join(told)}."
    (name, _, gap), *others = table["family", "delta_aic", "ks"].unique(maintain_order=True).rows()
    families = counted(len(fits), "plausible family", "plausible families")
    answer = f"Of {families}, {name} fits {column} best"
    if close := [own[0] for own in others if own[1] < 2]:
        answer += f", and {' and '.join(close)} about as well"
    poor = gap > np.clip(1.36 / np.sqrt(fits[0].data.events[0]), 0.02, 0.45)
    verdict = "Even so it fits poorly: its" if poor else "Its"
    return f"{answer}. {verdict} shares are off by up to {figure(100 * gap, 2)} percentage points."
