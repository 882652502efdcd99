"""Means, totals, ratios and variances."""

from dataclasses import replace

import numpy as np
from scipy import special

from likelier.core.arrays import Floats
from likelier.core.errors import check_choice, option
from likelier.core.result import Result
from likelier.core.threads import AnyExecutor, using
from likelier.core.words import figure
from likelier.estimation import surveyed
from likelier.estimation.columns import with_column
from likelier.estimation.intervals import normal_quantile
from likelier.estimation.reporting import estimates
from likelier.estimation.student import bounds, hall, per_distinct, student_quantile
from likelier.sampling.domains import Domains
from likelier.sampling.opening import opened
from likelier.sampling.survey import Survey
from likelier.summaries.powers import Powers
from likelier.summaries.spread import PlainDesign, Spread
from likelier.tables.names import Named
from likelier.tables.table import Data

_METHODS = {
    "skew": "The interval is Student's, widened on the long side where the values are skewed.",
    "t": "The interval is Student's, which covers too seldom if the values are skewed.",
}
_VARIANCE_METHODS = {
    "robust": "The divisor is n - 1. The interval allows for the tails that the values show.",
    "chi_square": "The divisor is n - 1. The interval holds only for normal values.",
}


def _reported(what: str, spread: Spread, level: float, method: str) -> Result:
    check_choice("method", method, _METHODS)
    columns = spread.columns(*bounds(spread, level, method))
    return estimates(what, spread.keys, columns, level, [*spread.notes, _METHODS[method]])


def mean(
    data: Data,
    column: str | None = None,
    *,
    by: Named = None,
    method: str = "skew",
    counts: str | None = None,
    level: float = 0.95,
    threads: int | None = None,
    executor: AnyExecutor = None,
) -> Result:
    """The mean of a column, with ``estimate``, ``se``, ``low``, ``high`` and ``n`` for each group.

    For a ``Survey`` or a saved sample they follow its design, and there are ``df`` and ``deff`` too.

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
    with using(threads, executor):
        table, column = with_column(data, column, counts)
        if isinstance(table, Survey):
            found = table.domains(by, [column])
            spread = found.mean(*found.values)
        else:
            spread = PlainDesign(table, counts).mean(column, by)
    return _reported(f"mean of {column}", spread, level, method)


def total(
    data: Data,
    column: str | None = None,
    *,
    by: Named = None,
    method: str = "skew",
    counts: str | None = None,
    level: float = 0.95,
    threads: int | None = None,
    executor: AnyExecutor = None,
) -> Result:
    """The total of a column, in the population if the data are a ``Survey``. Of a plain table it is
    the sum of the rows, and the interval is for the expected sum of as many again. See ``mean``.

    Examples
    --------
    >>> total({"x": [2, 4, 4, 5, 7, 8]}, "x").estimate
    30.0
    """
    with using(threads, executor):
        table, column = with_column(data, column, counts)
        if isinstance(table, Survey):
            found = table.domains(by, [column])
            spread = found.total(*found.values)
            spread = replace(spread, notes=(*spread.notes, *_total_notes(found)))
        else:
            spread = PlainDesign(table, counts).total(column, by)
    return _reported(f"total of {column}", spread, level, method)


def _total_notes(found: Domains) -> list[str]:
    notes = [
        "The total leaves out all that those rows stand for. If a blank means none, write 0."
    ] * any(note.startswith("Left out") for note in found.groups.notes)
    left = found.values[0][~found.design.certain[found.rows]]
    if (seen := int(np.count_nonzero(left))) < min(10, len(left) / 5):
        notes.append(
            f"Of the rows left to chance, {seen} {'is' if seen == 1 else 'are'} not 0, which is too few "
            "for the interval to be safe. A proportion bounds their number, and in a monetary-unit "
            "sample, their ratio to the amounts bounds their size: "
            f"{option('denominator', 'amount')} with {option('method', 'stringer')}."
        )
    return notes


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
    executor: AnyExecutor = None,
) -> Result:
    """The ratio of two columns' totals, over the rows that have both. See ``mean``.

    In a sample drawn in proportion to the denominator, ``method="stringer"`` gives the auditor's
    upper bound on the share of it that is overstated, even where no error was found.

    Examples
    --------
    >>> ratio({"sales": [30, 10, 20], "visits": [5, 1, 4]}, "sales", "visits").estimate
    6.0
    """
    with using(threads, executor):
        if isinstance(table := opened(data, counts), Survey):
            found = table.domains(by, [numerator, denominator])
            spread = found.ratio(*found.values)
            if method == "stringer":
                what = f"ratio of {table.find(numerator)} to {table.find(denominator)}"
                most, whole = surveyed.stringer(found, level)
                columns = spread.columns(np.array([np.nan]), np.array([most / whole]))
                notes = [*spread.notes, "The upper bound is Stringer's, on overstatements."]
                own = estimates(what, spread.keys, columns, level, notes, one_sided=True)
                return replace(
                    own, answer=f"{own.answer} In all, at most {figure(most)} is overstated."
                )
            if not found.values[0].any():
                hint = (
                    f"With no error found, {option('method', 'stringer')} can still give a bound."
                )
                spread = replace(spread, notes=(*spread.notes, hint))
        else:
            spread = PlainDesign(table, counts).ratio(numerator, denominator, by)
    names = " to ".join(map(table.find, (numerator, denominator)))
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
                [high, reach, 1 - hall(np.clip(skewness, 0, 1), -z) * relative]
            )
        spread = np.where(estimate > 0, estimate, np.nan)
        se = np.where(estimate > 0, estimate * relative, estimate)
        return {"estimate": estimate, "se": se, "low": spread * low, "high": spread * high, "n": n}


def variance(
    data: Data,
    column: str | None = None,
    *,
    by: Named = None,
    method: str = "robust",
    counts: str | None = None,
    level: float = 0.95,
    threads: int | None = None,
    executor: AnyExecutor = None,
) -> Result:
    """The variance of a column, with the divisor n - 1, and its square root as ``sd``.

    ``method="chi_square"`` gives the textbook interval, which holds only for normal values.

    Examples
    --------
    >>> variance({"x": [10_000_001, 10_000_003, 10_000_002]}, "x").sd
    1.0
    """
    check_choice("method", method, _VARIANCE_METHODS)
    with using(threads, executor):
        table, column = with_column(data, column, counts)
        if isinstance(table, Survey):
            check_choice("With a design, method", method, ["robust"])
            found = table.domains(by, [column])
            columns, groups = surveyed.variance_columns(found, level), found.groups
        else:
            powers, groups = PlainDesign(table, counts).powers([column], by, order=6)
            columns = variance_columns(powers, level, method)
    columns["sd"] = np.sqrt(columns["estimate"])
    notes = [*groups.notes, _VARIANCE_METHODS[method]]
    return estimates(f"variance of {column}", groups.keys, columns, level, notes)
