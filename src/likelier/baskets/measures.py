"""Further measures of rules. Each is one function of a rule's counts, which gives its columns."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from likelier.core.arrays import Floats
from likelier.core.words import percent
from likelier.estimation.intervals import normal_quantile, wilson


class Counts(NamedTuple):
    """By rule: the baskets with both sides, with the antecedent and with the consequent."""

    both: Floats
    before: Floats
    after: Floats
    total: int
    level: float
    #: A measure may add to these.
    notes: list[str]


type Measure = Callable[[Counts], dict[str, Floats]]
MEASURES: dict[str, Measure] = {}


def _measure(function: Measure) -> Measure:
    MEASURES[function.__name__] = function
    return function


@_measure
def leverage(n: Counts) -> dict[str, Floats]:
    return {"leverage": (n.both * n.total - n.before * n.after) / n.total**2}


@_measure
def conviction(n: Counts) -> dict[str, Floats]:
    if (n.after == n.total).any():
        n.notes.append("Conviction is undefined for a consequent in every basket.")
    with np.errstate(divide="ignore", invalid="ignore"):
        return {"conviction": n.before * (n.total - n.after) / (n.total * (n.before - n.both))}


@_measure
def intervals(n: Counts) -> dict[str, Floats]:
    """Wilson's; and for lift the delta method on its logarithm, with half a basket more a cell."""
    n.notes.append(
        f"The {percent(n.level, 9)} intervals are for one rule at a time, and do not allow for its "
        "having been picked from many."
    )
    low, high = wilson(n.both / n.before, n.before, z := normal_quantile(n.level))
    both, left, right, total = n.both + 0.5, n.before + 1, n.after + 1, n.total + 2
    error = np.sqrt(1 / both - 1 / left - 1 / right + 2 * both / (left * right) - 1 / total)
    centre, lift = both * total / (left * right), n.both * n.total / (n.before * n.after)
    return {
        "confidence_low": low,
        "confidence_high": high,
        "lift_low": np.minimum(centre * np.exp(-z * error), lift),
        "lift_high": np.maximum(centre * np.exp(z * error), lift),
    }


@_measure
def supports(n: Counts) -> dict[str, Floats]:
    return {"antecedent_support": n.before / n.total, "consequent_support": n.after / n.total}
