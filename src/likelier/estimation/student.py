"""Intervals from Student's distribution, and their widening for skewness."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from likelier.core.arrays import Floats, floats
from likelier.estimation.intervals import normal_quantile
from likelier.summaries.spread import Spread


def per_distinct(function: Callable[[Floats], Any], values: Floats) -> Floats:
    """Apply a slow function once for each distinct value."""
    distinct, back = np.unique(values, return_inverse=True)
    return floats(function(distinct)[back])


def student_quantile(df: Floats, level: float) -> Floats:
    normal_quantile(level)
    return per_distinct(
        lambda own: -special.stdtrit(np.where(own > 0, own, np.nan), (1 - level) / 2), df
    )


def hall(skewness: Floats, quantile: float) -> Floats:
    """A quantile of the studentised mean, by the inverse of Hall's (1992) transformation."""
    shifted = quantile - skewness / 6
    root = np.cbrt(1 + skewness * shifted)
    return floats(3 * shifted / (root * root + root + 1))


def bounds(spread: Spread, level: float, method: str = "skew") -> tuple[Floats, Floats]:
    """Student's interval, or its envelope with Hall's. There is none where nothing varies."""
    df = spread.extra.get("df", spread.df) if method == "t" else spread.df
    below = above = student_quantile(df, level)
    if method == "skew":
        z, skewness = normal_quantile(level), np.nan_to_num(spread.skewness, posinf=0, neginf=0)
        below, above = (
            np.maximum(below, hall(skewness, z)),
            np.maximum(above, -hall(skewness, -z)),
        )
    se = np.where(spread.se > 0, spread.se, np.nan)
    below, above = (np.where(spread.exact, 0, own * se) for own in (below, above))
    return spread.estimate - below, spread.estimate + above
