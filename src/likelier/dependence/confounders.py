"""Whether a third column accounts for an association."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import special

from likelier.core.arrays import Floats, Ints
from likelier.core.errors import LikelierError
from likelier.core.result import Result
from likelier.core.threads import AnyExecutor, spread, using
from likelier.core.words import counted, figure, listed, p_text
from likelier.dependence.scores import Adjustment
from likelier.dependence.tables import Counts
from likelier.dependence.variables import Cases, Variable, read_cases, strata_of
from likelier.estimation.intervals import normal_quantile
from likelier.sampling.opening import plain
from likelier.tables.labels import label_text
from likelier.tables.names import Named
from likelier.tables.table import Data

VERDICTS = ("reverses", "explains", "weakens", "unchanged")
_MOST_ROWS = 2_000_000
_COARSE_BINS = 4
_SHOWN_LEVELS = 12


class _Association(NamedTuple):
    """On a scale where 0 is none: a log odds ratio, a difference, or Fisher's z of a correlation."""

    value: float
    se: float
    p_value: float


_UNDEFINED = _Association(math.nan, math.nan, math.nan)


@dataclass(frozen=True, repr=False, eq=False)
class Confounders(Result):
    """One row a ``confounder``, the one that changes the association most first.

    ``within`` has the association at each ``level`` of that first one: ``estimate``, ``low``, ``high``.
    """

    sentences: tuple[str, ...]
    #: What the association is measured by, in words.
    measure: str
    within: pl.DataFrame

    def findings(self) -> list[str]:
        return list(self.sentences)


class _Measure:
    """The association of two variables, as one signed number."""

    def __init__(self, cases: Cases) -> None:
        x, y = cases.variables[:2]
        self.is_odds = x.is_two_valued and y.is_two_valued
        sides = [v for v in (x, y) if v.is_two_valued], [v for v in (x, y) if not v.is_two_valued]
        self.is_difference = len(sides[0]) == 1 and sides[1][0].values is not None
        if self.is_odds:
            self.name = (
                f"odds ratio of {y.name} {y.label(0)}, {x.name} {x.label(0)} against {x.label(1)},"
            )
        elif self.is_difference:
            (x,), (y,) = sides
            self.name = f"difference in mean {y.name}, {x.name} {x.label(1)} less {x.label(0)},"
        else:
            scored = any(v.values is None and not v.is_two_valued for v in (x, y))
            self.name = (
                f"correlation of {x.name} and {y.name}"
                + ", with labels scored to make it largest," * scored
            )
        self._scores = _scores(x, y) if not self.is_odds else np.empty((2, 0))
        if self.is_difference and x.levels:
            self._scores[0] = x.levels.codes

    def shown(self, value: float) -> float:
        return (
            math.exp(value) if self.is_odds else value if self.is_difference else math.tanh(value)
        )

    def within(self, cases: Cases, rows: Ints | slice, strata: Ints, basis: Floats) -> _Association:
        if self.is_odds:
            counts = _counts(cases, strata)
            return (
                _Association(
                    *counts.log_odds(), counts.mantel_haenszel(0.5, alone=True)[0].p_value or 0
                )
                if counts.df
                else _UNDEFINED
            )
        scores = self._scores[:, rows]
        x, y = (adjust := Adjustment(strata, basis))(scores)
        xx, xy, yy, df = x @ x, x @ y, y @ y, adjust.df - 1
        if df < 2 or min(np.array([xx, yy]) - 1e-11 * len(x) * scores.var(axis=1)) <= 0:
            return _UNDEFINED
        if self.is_difference:
            pulls = x * (y - xy / xx * x)
            value, se = xy / xx, math.sqrt(pulls @ pulls * len(x) / df) / xx
        else:
            value, se = (
                math.atanh(np.clip(xy / math.sqrt(xx * yy), -1 + 1e-15, 1 - 1e-15)),
                (df - 1) ** -0.5,
            )
        return _Association(
            float(value), float(se), float(2 * special.stdtr(df, -abs(value) / max(se, 1e-300)))
        )

    def differs(self, cases: Cases, rows: Ints | slice, strata: Ints) -> float:
        """The p-value of the association being the same in all strata, where they are large enough."""
        if self.is_odds:
            counts = _counts(cases, strata)
            counts = Counts(counts.cells[counts.expected.min(axis=(1, 2), initial=np.inf) >= 3])
            return (
                (counts.mantel_haenszel(0.5)[1].p_value or 0) if len(counts.cells) > 1 else math.nan
            )
        x, y = (adjust := Adjustment(strata, np.empty((0, len(strata)))))(self._scores[:, rows])
        with np.errstate(divide="ignore", invalid="ignore"):  # Cochran's Q of the slopes.
            xx = np.bincount(strata, x * x)
            slopes, leverage = (
                np.bincount(strata, x * y) / xx,
                x * x / xx[strata] + 1 / adjust.sizes[strata],
            )
            precision = xx**2 / np.bincount(
                strata, (x * (y - slopes[strata] * x) / (1 - leverage)) ** 2
            )
            kept = (xx**2 / np.bincount(strata, x**4) >= 12) & np.isfinite(precision)
        if np.count_nonzero(kept) < 2:
            return math.nan
        slopes, precision = slopes[kept], precision[kept]
        return float(
            special.chdtrc(
                len(slopes) - 1, precision @ (slopes - np.average(slopes, weights=precision)) ** 2
            )
        )


def _counts(cases: Cases, strata: Ints) -> Counts:
    x, y = (own.levels for own in cases.variables[:2])
    assert x is not None and y is not None  # noqa: PT018
    return Counts.of(x, y, strata, cases.weights).informative()


def _scores(x: Variable, y: Variable) -> Floats:
    """Numbers as they are. Many labels get the scores that go best with the other, by turns."""
    scores = np.array([x.numbers, y.numbers])
    free = [
        (side, v.levels.pooled(None, 100, 5).codes - 1)
        for side, v in enumerate((x, y))
        if v.levels and v.values is None and v.levels.size > 2
    ]
    if len(free) == 2:
        scores[1] = np.sin(free[1][1] + 1.0)
    for side, codes in free * (25 if len(free) == 2 else 1):
        means = np.bincount(codes, scores[1 - side] - scores[1 - side].mean()) / np.bincount(codes)
        scores[side] = (means / (np.abs(means).max() or 1))[codes]
    return scores


def _verdict(crude: _Association, adjusted: _Association) -> str:
    """A change counts only if it is more than the adjustment's own noise."""
    if not math.isfinite(adjusted.value) or not math.isfinite(crude.value):
        flips = crude.value * adjusted.value < 0 and adjusted.p_value < 0.01
        return "reverses" if flips else "unchanged"
    noise = max(crude.se, 2.5 * math.sqrt(abs(adjusted.se**2 - crude.se**2)))
    kept = adjusted.value / crude.value if crude.value else 1
    if abs(adjusted.value - crude.value) <= noise or kept > 0.9:
        return "unchanged"
    if kept < 0 and (
        adjusted.p_value < 0.01 or (kept < -0.5 and abs(adjusted.value) > adjusted.se)
    ):
        return "reverses" if abs(crude.value) > crude.se else "unchanged"
    if crude.p_value >= 0.05:
        return "unchanged"
    return "explains" if kept < 0.1 or (kept < 0.5 and adjusted.p_value > 0.01) else "weakens"


def confounders(
    data: Data,
    x: str,
    y: str,
    *,
    candidates: Named = None,
    ignore: Named = None,
    counts: str | None = None,
    level: float = 0.95,
    threads: int | None = None,
    executor: AnyExecutor = None,
) -> Confounders:
    """Try each other column as the third variable behind the association of two.

    The table has the ``crude`` association, the one ``adjusted`` for each ``confounder`` with its
    interval and ``p_value``, a ``verdict``, and ``p_differs`` for whether it varies with that column.

    Examples
    --------
    >>> stones = {"care": list("AAAABBBB"), "size": list("SSLLSSLL"), "cured": [1, 0] * 4}
    >>> stones["n"] = [81, 6, 192, 71, 234, 36, 55, 25]
    >>> confounders(stones, "care", "cured", counts="n").verdict
    'reverses'
    """
    with using(threads, executor):
        cases = read_cases(
            plain(data, "The search for confounders"),
            [x, y],
            counts,
            others=candidates or None,
            ignore=ignore,
        )
        return adjusted_for_each(cases.complete(2), level)


def adjusted_for_each(cases: Cases, level: float) -> Confounders:
    z, (x, y, *others) = normal_quantile(level), cases.variables
    if flat := [own.name for own in (x, y) if own.levels and own.levels.size < 2]:
        raise LikelierError(f"{listed(flat)} does not vary, so there is no association to explain.")
    if not (x.is_two_valued and y.is_two_valued):
        cases = cases.single(_MOST_ROWS)
    measure = _Measure(cases)

    def unadjusted(own: Cases, rows: Ints | slice) -> _Association:
        return measure.within(
            own, rows, np.zeros(own.rows, dtype=np.int64), np.empty((0, own.rows))
        )

    whole = unadjusted(cases, slice(None))

    def tried(third: Variable) -> tuple[_Association, _Association, float, float]:
        rows: Ints | slice = slice(None) if third.present.all() else np.flatnonzero(third.present)
        own = Cases([*cases.variables[:2], third], cases.weights)
        if not isinstance(rows, slice):
            own = own.take(rows)
            if not own.rows or any(v.levels and v.levels.size < 2 for v in own.variables[:2]):
                return _UNDEFINED, _UNDEFINED, math.nan, 0
        third, none = own.variables[2], np.empty((0, own.rows))
        crude = whole if isinstance(rows, slice) else unadjusted(own, rows)
        # An odds ratio has only its strata to take a number out, so they are finer.
        bins = np.clip(own.total / 10 if measure.is_odds else own.total**0.5 / 4, 2, 256)
        strata = strata_of([third.binned(int(bins), own.weights)], own.rows)
        adjusted = measure.within(own, rows, strata, none if third.levels else third.numbers[None])
        coarse = (
            strata
            if third.levels
            else strata_of([third.binned(_COARSE_BINS, own.weights)], own.rows)
        )
        return crude, adjusted, measure.differs(own, rows, coarse), own.total

    found, settled = [], []
    results = spread(tried, cases.variables[2:], 10 * cases.rows * len(others))
    for third, (crude, adjusted, differs, n) in zip(others, results, strict=True):
        if math.isnan(crude.value) or math.isnan(adjusted.value):
            settled.append(third.name)
            continue
        shown = map(
            measure.shown,
            (
                crude.value,
                adjusted.value,
                adjusted.value - z * adjusted.se,
                adjusted.value + z * adjusted.se,
            ),
        )
        first, second, low, high = shown
        verdict = _verdict(crude, adjusted)
        order = VERDICTS.index(verdict), np.nan_to_num(adjusted.value / (crude.value or 1))
        found.append(
            (
                order,
                (third.name, first, second, verdict, low, high, adjusted.p_value, differs, int(n)),
            )
        )
    schema = {
        "confounder": pl.String,
        "crude": pl.Float64,
        "adjusted": pl.Float64,
        "verdict": pl.String,
    }
    schema |= dict.fromkeys(("low", "high", "p_value", "p_differs"), pl.Float64)
    rows = [row for _, row in sorted(found, key=lambda own: own[0])]
    table = pl.DataFrame(rows, schema | {"n": pl.Int64}, orient="row").fill_nan(None)
    notes = list(cases.notes)
    if settled:
        notes.append(f"Left out {listed(settled)}: among rows alike in it, the two hardly vary.")
    if table["n"].n_unique() > 1:
        notes.append("Each row leaves out the blanks of its own column, also for crude.")
    answer, *sentences = _sentences(table, x.name, y.name, measure.name)
    first_named = (own for own in others if table.height and own.name == table[0, "confounder"])
    within = pl.DataFrame(
        [row for own in first_named for row in _by_level(measure, cases, own, z)],
        {"level": pl.String} | dict.fromkeys(("estimate", "low", "high"), pl.Float64),
        orient="row",
    )
    name = measure.name.rstrip(",")
    return Confounders(answer, table, tuple(notes), tuple(sentences), name, within.fill_nan(None))


def _by_level(
    measure: _Measure, cases: Cases, third: Variable, z: float
) -> Iterator[tuple[object, ...]]:
    levels = third.binned(_COARSE_BINS, cases.weights).pooled(cases.weights, _SHOWN_LEVELS)
    for code, label in enumerate(levels.labels, 1):
        rows = np.flatnonzero(levels.codes == code)
        own, found = Cases(cases.variables[:2], cases.weights).take(rows), _UNDEFINED
        if not any(v.levels and v.levels.size < 2 for v in own.variables):
            found = measure.within(own, rows, 0 * rows, np.empty((0, len(rows))))
        yield label_text(label), *(measure.shown(found.value + s * found.se) for s in (0, -z, z))


def _sentences(table: pl.DataFrame, x: str, y: str, measure: str) -> list[str]:
    sentences: list[str] = []
    for name, crude, adjusted, verdict, _, _, p_value, differs, _ in table.head(3).rows():
        if verdict != "unchanged":
            does = {"explains": "accounts for"}.get(verdict, verdict)
            sentence = (
                f"Allowing for {name} {does} the association of {x} and {y}: the {measure} goes from "
                f"{figure(crude)} to {figure(adjusted, 4 if 1 < adjusted < 2 else 3)} "
                f"({p_text(p_value)})."
            )
            if sentences:
                sentence = (
                    f"Allowing for {name} {does} it too, to {figure(adjusted)} ({p_text(p_value)})."
                )
            if differs is not None and differs < 0.01:
                sentence += f" The association also differs by {name} ({p_text(differs)})."
            sentences.append(sentence)
    if not sentences:
        tried = counted(table.height, "other column")
        return [
            f"Of {tried}, none alone reverses, explains or weakens the association of {x} and {y}."
        ]
    return [
        *sentences,
        "That shows no cause: such a column may lie behind the two, between them, or after both.",
    ]
