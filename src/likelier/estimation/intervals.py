"""Intervals that need no special function, for one estimate or for arrays of them."""

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from likelier.core.arrays import Floats
from likelier.core.errors import check_chance


def normal_quantile(level: float) -> float:
    """How many standard errors to either side hold so much of a normal distribution."""
    return -NormalDist().inv_cdf((1 - check_chance("level", level, 0.95)) / 2)


def wilson(rate: ArrayLike, count: ArrayLike, z: ArrayLike) -> tuple[Floats, Floats]:
    """The rates that a score test would not reject.

    >>> np.round(wilson(0.7, 10, 1.96), 4)
    array([0.3968, 0.8922])
    """
    rate, imagined = np.asarray(rate, dtype=np.float64), np.square(z) / np.asarray(count)
    centre = (rate + imagined / 2) / (1 + imagined)
    margin = np.sqrt(imagined * rate * (1 - rate) + imagined**2 / 4) / (1 + imagined)
    return np.clip(centre - margin, 0, rate), np.clip(centre + margin, rate, 1)
