"""Whether two columns are dependent, also given others."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from likelier.core.errors import check_whole
from likelier.core.result import Result
from likelier.core.threads import AnyExecutor, using
from likelier.core.words import p_text, quoted
from likelier.dependence.rao_scott import rao_scott
from likelier.dependence.scores import SmoothTest, linear_test
from likelier.dependence.tables import Counts, Fisher, Test, is_sparse
from likelier.dependence.variables import Cases, Variable, read_cases, strata_of
from likelier.estimation.intervals import normal_quantile
from likelier.estimation.reporting import with_interval
from likelier.sampling.opening import opened, plain
from likelier.sampling.survey import Survey
from likelier.tables.labels import label_text
from likelier.tables.names import Named, as_names, distinct_names
from likelier.tables.table import Data

#: Past so many cells, or levels, a table gives way to the rows, or pools its rarest levels.
_MOST_CELLS, _MOST_LEVELS = 150_000, 200
_SCORE_CELLS = 60_000_000
_EXACT_UP_TO = 10**9
_SHOWN_BINS, _SHOWN_LEVELS = 5, 10
_SCHEMA = {name: pl.String if name in ("test", "measure") else pl.Float64 for name in Test._fields}


@dataclass(frozen=True, repr=False, eq=False)
class Independence(Result):
    """One row a ``test``: ``statistic``, ``df``, ``p_value``, and the ``effect`` with its interval."""

    #: Of the test or tests that suit these data; None where there is nothing to test.
    p_value: float | None
    #: Whether that is below 1 - level. False is no proof of independence.
    dependent: bool
    #: Rows by the levels or bins of the two.
    crosstab: pl.DataFrame

    @property
    def verdict(self) -> str:
        return self.answer

    def shown_tables(self) -> list[pl.DataFrame]:
        return [self.crosstab, self.table]


def independence(
    data: Data,
    x: str,
    y: str,
    given: Named = None,
    *,
    counts: str | None = None,
    level: float = 0.95,
    seed: int = 0,
    threads: int | None = None,
    executor: AnyExecutor = None,
) -> Independence:
    """Test whether two columns are independent, among rows that are alike in those ``given``.

    The table has each test that applies. The answer and ``p_value`` rest on those that are valid for
    the data: an exact or permutation test where counts are small. A ``Survey`` gets Rao and Scott's.

    Examples
    --------
    >>> trial = {"pill": [1, 1, 0, 0], "cured": [1, 0, 1, 0], "n": [9, 1, 2, 8]}
    >>> round(independence(trial, "pill", "cured", counts="n").p_value, 4)
    0.0055
    """
    normal_quantile(level)
    check_whole("seed", seed, 0)
    with using(threads, executor):
        table = opened(data, counts)
        if isinstance(table, Survey) and not as_names(given):
            return _under_design(table, x, y, level)
        table = plain(table, "A test given other columns")
        return tested(read_cases(table, [x, y, *as_names(given)], counts).complete(), level, seed)


def _under_design(survey: Survey, x: str, y: str, level: float) -> Independence:
    test, df, cases = rao_scott(survey, x, y)
    first, second = cases.variables
    table = pl.DataFrame([test], _SCHEMA, orient="row").with_columns(
        df_denominator=pl.lit(float(df))
    )
    notes = *cases.notes, "The table estimates the population. The test is Rao and Scott's F."
    answer = _answer(first, second, [], {test.test: test}, test.p_value, level)
    dependent = test.p_value is not None and test.p_value < 1 - level
    return Independence(answer, table, notes, test.p_value, dependent, _crosstab(cases))


def tested(cases: Cases, level: float, seed: int) -> Independence:
    x, y, *given = cases.variables
    notes, tests = [], []
    levels = [own.levels for own in cases.variables if own.levels]
    strata = strata_of(levels[2:], cases.rows)
    cells = (int(strata.max()) + 1) * math.prod(min(own.size, _MOST_LEVELS) for own in levels[:2])
    tabled = len(levels) == len(cases.variables) and cells <= _MOST_CELLS
    if tabled:
        pooled = [own.pooled(cases.weights, _MOST_LEVELS) for own in levels[:2]]
        tests = _table_tests(
            Counts.of(pooled[0], pooled[1], strata, cases.weights), bool(given), level, seed
        )
    width = 8 + 16 * len(given) + 2 * sum(min(own.levels.size, 100) for own in (x, y) if own.levels)
    rows = cases
    if not tabled or (
        x.values is not None and y.values is not None and not (x.is_two_valued and y.is_two_valued)
    ):
        rows = cases.single(_SCORE_CELLS // width, seed)
        tests += linear_test(rows.variables, level)
    if not tabled:
        tests += SmoothTest(rows.variables).tests(seed)
    most = _MOST_LEVELS if tabled else 20 if x.levels and y.levels else 100
    notes += [
        f"Took all but the {most - 1} commonest values of {quoted(own.name)} as one."
        for own in (x, y)
        if own.levels and own.levels.size > most
    ]
    by_name = {test.test: test for test in tests}
    p_value, basis = _verdict(by_name, sparse="permutation" in by_name or _is_small(tests, cases))
    dependent = p_value is not None and p_value < 1 - level
    answer = _answer(x, y, given, by_name, p_value, level)
    if basis:
        notes.append(f"The verdict rests on {basis}.")
    if dependent:
        notes.append("Dependence is not cause.")
    table = pl.DataFrame(tests, _SCHEMA, orient="row").fill_nan(None)
    return Independence(answer, table, (*rows.notes, *notes), p_value, dependent, _crosstab(cases))


def _table_tests(whole: Counts, stratified: bool, level: float, seed: int) -> list[Test]:
    counts, total = whole.informative(), float(whole.cells.sum())
    if not counts.df:
        return [Test(name, 0, 0, None) for name in ("chi_square", "g")]
    tests = counts.asymptotic(total, level)
    if stratified:
        tests += counts.mantel_haenszel(level)
    if not stratified and counts.cells.shape == (1, 2, 2):
        if total < _EXACT_UP_TO or counts.expected.min() < 1000:
            tests.append(Fisher(counts.cells[0]).test(level))
    elif total < _EXACT_UP_TO and is_sparse(counts.expected):
        tests.append(counts.permutation(seed))
    return tests


def _is_small(tests: list[Test], cases: Cases) -> bool:
    """Whether a 2 by 2 table expects under 5 in a cell."""
    if not any(test.test == "fisher" for test in tests):
        return False
    rarest = (
        np.bincount(v.levels.codes, cases.weights)[1:].min() for v in cases.variables if v.levels
    )
    return bool(math.prod(rarest) < 5 * cases.total)


def _verdict(tests: dict[str, Test], *, sparse: bool) -> tuple[float | None, str]:
    if sparse:
        name = "permutation" if "permutation" in tests else "fisher"
        return tests[name].p_value, f"the {name} test, since some counts are small"
    if "homogeneity" in tests:  # The two are independent.
        least = min(tests[name].p_value or 0 for name in ("mantel_haenszel", "homogeneity"))
        return least * (2 - least), "the mantel_haenszel and homogeneity tests together"
    if "smooth" in tests:
        return tests[
            "smooth"
        ].p_value, "the smooth test, which assumes no straight line or normal curve"
    if "chi_square" in tests and tests["chi_square"].df:
        return tests["chi_square"].p_value, "the chi_square test"
    return None, ""


def _effect(x: Variable, y: Variable, tests: dict[str, Test], level: float) -> str:
    names = "fisher", "mantel_haenszel", "partial_correlation", "anova", "chi_square"
    test = next((tests[n] for n in names if n in tests and tests[n].effect is not None), None)
    if test is None or test.effect != test.effect:
        return ""
    bounds = [None if own != own else own for own in (test.effect, test.low, test.high)]
    if test.measure == "odds ratio":
        return (
            f" The odds of {y.name} {y.label(0)} are {with_interval(bounds, level)} times as high for "
            f"{x.name} {x.label(0)} as for {x.label(1)}."
        )
    worded = [
        f"{v.name} being {v.label(1)}" for v in (x, y) if v.values is None and v.is_two_valued
    ]
    of = f" with {' and '.join(worded)}" * bool(worded and test.measure == "correlation")
    return (
        f" {'The ' * (test.test != 'chi_square')}{test.measure}{of} is "
        f"{with_interval(bounds, level)}."
    )


def _answer(
    x: Variable, y: Variable, given: Sequence[Variable], tests: dict[str, Test], p_value: float | None,
    level: float,
) -> str:  # fmt: skip
    pair, third = f"{x.name} and {y.name}", " and ".join(own.name for own in given)
    among = f" among rows with the same {third}" * bool(given)
    if p_value is None:
        return f"There is nothing to test, and no degree of freedom: {pair} never both vary{among}."
    effect = _effect(x, y, tests, level)
    if p_value >= 1 - level:
        return (
            f"There is no clear sign that {pair} are dependent{among} ({p_text(p_value)}), which does "
            f"not show that they are independent.{effect}"
        )
    answer = f"{pair} are dependent{among} ({p_text(p_value)})."
    common, differing = (
        tests[n].p_value if n in tests else None for n in ("mantel_haenszel", "homogeneity")
    )
    if (
        "permutation" not in tests
        and common is not None
        and differing is not None
        and differing < 1 - level
    ):
        clear = "there is one" if common < 1 - level else "there is no clear one"
        answer += (
            f" The association differs by {third} ({p_text(differing)}); on average {clear} "
            f"({p_text(common)})."
        )
    linear = tests.get("partial_correlation")
    if linear and (linear.p_value or 0) >= 1 - level:
        answer += " They are not clearly correlated, so it is no simple trend."
    return answer + effect


def _crosstab(cases: Cases) -> pl.DataFrame:
    x, y = cases.variables[:2]
    left, top = (
        v.binned(_SHOWN_BINS, cases.weights).pooled(cases.weights, most)
        for v, most in ((x, 30), (y, _SHOWN_LEVELS))
    )
    cells = Counts.of(left, top, np.zeros(cases.rows, dtype=np.int64), cases.weights).cells[0]
    names = distinct_names([f"{x.name} \\ {y.name}", *map(label_text, top.labels)])
    return pl.DataFrame(
        dict(zip(names, [left.labels, *cells.T.round().astype(np.int64)], strict=True))
    )
