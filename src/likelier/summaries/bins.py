"""Cutting a column of numbers into bins of about equal frequency."""

from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np

from likelier.core.arrays import Floats
from likelier.core.words import figure, telling_digits
from likelier.summaries.kernels import equal_frequency_edges


def find_edges(values: Floats, weights: Floats, bins: int, *, weighted: bool) -> Floats:
    """The lowest value of every bin but the first. Blanks and infinities place no edge.

    >>> find_edges(np.array([0.0] * 90 + [1, 2, 3, 4]), np.ones(94), 3, weighted=False)
    array([1., 3.])
    """
    if weighted:
        order = np.argsort(values)
        values, weights = values[order], weights[order]
    else:
        values = np.sort(values)
    edges = np.empty(bins - 1)
    return edges[: equal_frequency_edges(values, weights, bins, edges)]


def range_text(edges: Floats, kind: str, first: int, last: int) -> str:
    """The values in a run of bins, of a column of this kind.

    >>> [range_text(np.array([18.0, 30]), "integer", bin, bin) for bin in range(3)]
    ['under 18', '18 to 29', '30 or more']
    """
    low = float(edges[first - 1]) if first else None
    high = float(edges[last]) if last < len(edges) else None
    if low is None and high is None:
        return "any value"
    dated, years = kind == "date", kind == "integer" and 1800 <= edges[0] <= edges[-1] <= 2200

    digits = max(
        [7, *(telling_digits(*own) for own in pairwise(edges[max(first - 2, 0) : last + 2]))]
    )

    def show(value: float) -> str:
        return _day(value) if dated else f"{value:.0f}" if years else figure(value, digits)

    if low is None or high is None:
        below, above = ("before {}", "{} or later") if dated else ("under {}", "{} or more")
        return below.format(show(high or 0)) if low is None else above.format(show(low))
    if kind in ("integer", "date") and low.is_integer() and high.is_integer():
        return show(low) if high == low + 1 else f"{show(low)} to {show(high - 1)}"
    return f"{show(low)} to {'before' if dated else 'under'} {show(high)}"


def _day(days: float) -> str:
    moment = datetime(1970, 1, 1) + timedelta(days=min(max(days, -719_162), 2_932_896))
    if days.is_integer():
        return moment.date().isoformat()
    text = (moment + timedelta(microseconds=500)).isoformat(" ", "milliseconds")
    return text.removesuffix(":00.000").removesuffix(".000")
