"""Means, totals, ratios and variances."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from likelier.core.arrays import Floats, floats
from likelier.core.errors import check_choice
from likelier.core.result import Result
from likelier.core.threads import using
from likelier.estimation.intervals import normal_quantile
from likelier.estimation.reporting import estimates
from likelier.summaries.powers import Powers
from likelier.summaries.spread import PlainDesign, Spread
from likelier.tables.names import Named
from likelier.tables.table import Data, scan

_METHODS = {
    "skew": "The interval is Student's, widened on the long side where the values are skewed.",
    "t": "The interval is Student's, which covers too seldom if the values are skewed.",
}
_VARIANCE_METHODS = {
    "robust": "The divisor is n - 1. The interval allows for the tails that the values show.",
    "chi_square": "The divisor is n - 1. The interval holds only for normal values.",
}


def per_distinct(function: Callable[[Floats], Any], values: Floats) -> Floats:
    """Apply a slow function once for each distinct value."""
    distinct, back = np.unique(values, return_inverse=True)
    return floats(function(distinct)[back])


def student_quantile(df: Floats, level: float) -> Floats:
    normal_quantile(level)
    return per_distinct(
        lambda own: -special.stdtrit(np.where(own > 0, own, np.nan), (1 - level) / 2), df
    )


def _hall(skewness: Floats, quantile: float) -> Floats:
    """A quantile of the studentised mean, by the inverse of Hall's (1992) transformation."""
    shifted = quantile - skewness / 6
    root = np.cbrt(1 + skewness * shifted)
    return floats(3 * shifted / (root * root + root + 1))


def bounds(spread: Spread, level: float, method: str = "skew") -> tuple[Floats, Floats]:
    """Student's interval, or its envelope with Hall's. There is none where nothing varies."""
    below = above = student_quantile(spread.df, level)
    if method == "skew":
        z, skewness = normal_quantile(level), np.nan_to_num(spread.skewness, posinf=0, neginf=0)
        below, above = (
            np.maximum(below, _hall(skewness, z)),
            np.maximum(above, -_hall(skewness, -z)),
        )
    se = np.where(spread.se > 0, spread.se, np.nan)
    return spread.estimate - below * se, spread.estimate + above * se


def _reported(what: str, spread: Spread, level: float, method: str) -> Result:
    check_choice("method", method, _METHODS)
    low, high = bounds(spread, level, method)
    columns = {
        "estimate": spread.estimate,
        "se": spread.se,
        "low": low,
        "high": high,
        "n": spread.n,
    }
    return estimates(
        what, spread.keys, columns | spread.extra, level, [*spread.notes, _METHODS[method]]
    )


def mean(
    data: Data,
    column: str,
    *,
    by: Named = None,
    method: str = "skew",
    counts: str | None = None,
    level: float = 0.95,
    threads: int | None = None,
) -> Result:
    """The mean of a column, with ``estimate``, ``se``, ``low``, ``high`` and ``n`` for each group.

    Parameters
    ----------
    method : {"skew", "t"}
        The default widens Student's interval on the long side of skewed data.
    counts
        A column that says how many times each row occurs.

    Examples
    --------
    >>> print(mean({"x": [2, 4, 4, 5, 7, 8]}, "x").answer)
    The mean of x is 5 (95% interval 2.7 to 7.3), from 6 rows.
    """
    design = PlainDesign(scan(data), counts)
    with using(threads):
        spread = design.mean(column, by)
    return _reported(f"mean of {design.table.find(column)}", spread, level, method)


def total(
    data: Data,
    column: str,
    *,
    by: Named = None,
    method: str = "skew",
    counts: str | None = None,
    level: float = 0.95,
    threads: int | None = None,
) -> Result:
    """The total of a column. Of a plain table that is the sum of its rows, and the interval is for
    the expected sum of as many again. The parameters are those of ``mean``.

    Examples
    --------
    >>> total({"x": [2, 4, 4, 5, 7, 8]}, "x").estimate
    30.0
    """
    design = PlainDesign(scan(data), counts)
    with using(threads):
        spread = design.total(column, by)
    return _reported(f"total of {design.table.find(column)}", spread, level, method)


def ratio(
    data: Data,
    numerator: str,
    denominator: str,
    *,
    by: Named = None,
    method: str = "skew",
    counts: str | None = None,
    level: float = 0.95,
    threads: int | None = None,
) -> Result:
    """The ratio of two columns' totals, over the rows that have both. See ``mean``.

    Examples
    --------
    >>> ratio({"sales": [30, 10, 20], "visits": [5, 1, 4]}, "sales", "visits").estimate
    6.0
    """
    design = PlainDesign(scan(data), counts)
    with using(threads):
        spread = design.ratio(numerator, denominator, by)
    names = " to ".join(map(design.table.find, (numerator, denominator)))
    return _reported(f"ratio of {names}", spread, level, method)


def variance_columns(powers: Powers, level: float, method: str = "robust") -> dict[str, Floats]:
    """From powers up to the sixth. The robust interval is the envelope of the chi-square one, one on
    the logarithm with the kurtosis seen, and Hall's for the mean of the squared deviations."""
    n, _, squares, _, fourths, _, sixths = powers.sums
    tail, z = (1 - level) / 2, normal_quantile(level)
    with np.errstate(all="ignore"):
        df = np.where(n > 1, n - 1, np.nan)
        estimate, kurtosis = squares / df, n * fourths / squares**2
        relative = np.sqrt(np.maximum(kurtosis - (n - 3) / df, 0) / n)
        low = df / per_distinct(lambda own: special.chdtri(own, tail), df)
        high = df / per_distinct(lambda own: special.chdtri(own, 1 - tail), df)
        if method == "robust":
            cubes = n * n * sixths / squares**3 - 3 * kurtosis + 2
            skewness = np.nan_to_num(cubes / (kurtosis - 1) ** 1.5 / np.sqrt(n), posinf=0, neginf=0)
            reach = np.exp(student_quantile(df, level) * relative)
            low = np.minimum(low, 1 / reach)
            high = np.maximum.reduce(
                [high, reach, 1 - _hall(np.clip(skewness, 0, 1), -z) * relative]
            )
        spread = np.where(estimate > 0, estimate, np.nan)
        se = np.where(estimate > 0, estimate * relative, estimate)
        return {"estimate": estimate, "se": se, "low": spread * low, "high": spread * high, "n": n}


def variance(
    data: Data,
    column: str,
    *,
    by: Named = None,
    method: str = "robust",
    counts: str | None = None,
    level: float = 0.95,
    threads: int | None = None,
) -> Result:
    """The variance of a column, with the divisor n - 1, and its square root as ``sd``.

    ``method="chi_square"`` gives the textbook interval, which holds only for normal values.

    Examples
    --------
    >>> variance({"x": [10_000_001, 10_000_003, 10_000_002]}, "x").sd
    1.0
    """
    check_choice("method", method, _VARIANCE_METHODS)
    design = PlainDesign(scan(data), counts)
    with using(threads):
        powers, groups = design.powers([column], by, order=6)
    columns = variance_columns(powers, level, method)
    columns["sd"] = np.sqrt(columns["estimate"])
    notes = [*groups.notes, _VARIANCE_METHODS[method]]
    return estimates(f"variance of {design.table.find(column)}", groups.keys, columns, level, notes)
