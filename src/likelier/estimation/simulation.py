"""Judging estimators by trying them where the truth is known."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from likelier.core import limits, progress
from likelier.core.arrays import Floats
from likelier.core.errors import LikelierError, check_choice, check_number, check_whole
from likelier.core.result import Result
from likelier.core.words import figure, listed, percent, quoted
from likelier.estimation.bootstrap import as_table
from likelier.estimation.estimators import ESTIMATORS, Estimator
from likelier.estimation.intervals import normal_quantile
from likelier.estimation.populations import Finite, Infinite, as_population
from likelier.estimation.resampling import as_number
from likelier.summaries.sample import generator
from likelier.tables.names import distinct_names
lazy from likelier.estimation import design_study as study

_COLUMNS = ("estimator", "n", "bias", "variance", "mse", "coverage", "truth", "bias_se")
_KEPT = 2000


@dataclass(frozen=True, repr=False, eq=False)
class Study(Result):
    """``distributions`` has, for each row of ``table``, up to 2,000 of the estimates, evenly by rank."""

    distributions: tuple[Floats, ...]


def _thinned(estimates: Floats) -> Floats:
    ranked = np.sort(estimates[np.isfinite(estimates)])
    return (
        ranked
        if len(ranked) <= _KEPT
        else ranked[np.arange(1, 2 * _KEPT, 2) * len(ranked) // (2 * _KEPT)]
    )


def simulate(
    estimators: Any,
    population: Any,
    *,
    n: int | Iterable[int] | None = None,
    repeats: int = 2000,
    column: str | None = None,
    truth: float | Mapping[str, float] | None = None,
    replace: bool = False,
    designs: Mapping[str, Mapping[str, Any]] | None = None,
    level: float = 0.95,
    seed: int = 0,
) -> Study:
    """The ``bias``, ``variance``, ``mse`` and ``coverage`` of estimators, all on the same samples.

    Parameters
    ----------
    estimators
        Names or functions: one, a list, or a dict. A function takes a NumPy array, and gives a number,
        an (estimate, low, high), or a result that has those.
    population
        A SciPy distribution; one in writing, like ``"lognormal(0, 1.5)"``; a function of a NumPy
        generator and a count; or a finite one: numbers, or a table with ``column``.
    truth
        What is estimated, for all or by name. For a function the default is its own value on the
        whole population.
    replace
        Whether draws from a finite population are put back.
    designs
        By name, arguments of ``sample`` to try on a table beside simple random samples. Each draws
        about ``n`` rows, unless it has its own. The table then also has ``design``, the variance by
        ``formula``, and ``deff``: how many times that of a simple sample the variance was.

    Examples
    --------
    >>> round(simulate("mean", [1, 2, 4, 7, 11], n=2).variance, 9)
    4.95
    """
    check_whole("repeats", repeats, 2, limits.REPEATS)
    check_whole("seed", seed, 0)
    normal_quantile(level)
    if designs is not None:
        if truth is not None or replace:
            raise LikelierError(
                "With designs, the truth is the table's, and replace is each design's."
            )
        return _of_designs(estimators, population, column, designs, n, repeats, level, seed)
    source, named = as_population(population, column, replace=replace), _named(estimators)
    if n is None:
        most = len(source.whole) if isinstance(source, Finite) and not replace else math.inf
        n = [size for size in (10, 100, 1000) if size < most] or 2
    sizes = list(n) if isinstance(n, Iterable) else [n]
    for size in sizes or [0]:
        check_whole("n", size, 1, limits.RESAMPLED_ROWS)
    truths, notes = _truths(named, source, truth)
    rows, kept = [], []
    for size in sizes:
        parts: dict[str, list[Floats]] = {name: [] for name in named}
        with progress.watcher.task(f"Drawing samples of {size:,}", repeats):
            for samples in source.samples(size, repeats, np.random.default_rng([seed, size])):
                for name, estimator in named.items():
                    parts[name].append(np.array(estimator.apply(samples.copy(), level)))
                progress.watcher.advance(len(samples))
        exact = isinstance(source, Finite) and source.is_exhausted(size, repeats)
        notes += [
            f"At n = {size:,} every possible sample was taken once, so the figures are exact."
        ] * exact
        for name, own in parts.items():
            found = np.concatenate(own, axis=1)
            kept.append(_thinned(found[0]))
            if lost := np.count_nonzero(~np.isfinite(found[0])):
                notes.append(
                    f"{name} is undefined in {lost:,} samples of {size:,}, which are left out."
                )
            rows.append(
                (name, size, *_judged(found[:, np.isfinite(found[0])], truths[name], exact=exact))
            )
    schema = dict.fromkeys(_COLUMNS, pl.Float64()) | {"estimator": pl.String(), "n": pl.Int64()}
    table = pl.DataFrame(rows, schema, orient="row").fill_nan(None)
    if table["coverage"].count():
        notes.append(
            f"Coverage is of {percent(level, 9)} intervals; a sample that gives none is a miss."
        )
    notes.append(
        f"{repeats:,} samples of each size, with seed {seed}. bias_se is the chance error of bias."
    )
    return Study(_answer(table, source.name), table, (*source.notes, *notes), tuple(kept))


def _of_designs(
    estimators: Any, population: Any, column: str | None, designs: Any, n: Any, repeats: int,
    level: float, seed: int,
) -> Study:  # fmt: skip
    table, column = as_table(population, column)
    if column is None or not (
        isinstance(designs, Mapping) and all(isinstance(own, Mapping) for own in designs.values())
    ):
        raise LikelierError(
            "Name a column, and give designs like {'stratified': {'strata': 'region'}}."
        )
    names = (
        [estimators] if isinstance(estimators, str) or callable(estimators) else list(estimators)
    )
    for name in names or [None]:
        check_choice("With designs, an estimator", name, study.ESTIMATORS)
    simple = study.Population(table, column, {})
    sources = {"simple": simple} | {
        str(name): study.Population(table, column, own) for name, own in designs.items()
    }
    if not np.isfinite(simple.values).any() or np.isinf(simple.values).any():
        raise LikelierError(f"{quoted(column)} must hold finite numbers.")
    sizes = (
        list(n)
        if isinstance(n, Iterable)
        else [min(100, len(simple.values) // 2) if n is None else n]
    )
    rows, kept = [], []
    for size, (design, source) in product(sizes or [0], sources.items()):
        check_whole("n", size, 2, limits.RESAMPLED_ROWS)
        scheme, drawn = source.scheme(size), 0
        parts: dict[str, list[Floats]] = {name: [] for name in names}
        with progress.watcher.task(f"Drawing {design} samples", repeats):
            for samples in source.samples(scheme, repeats, generator(seed, stream=size)):
                drawn += len(samples.design.weights)
                for name, own in parts.items():
                    own.append(study.applied(name, samples, level))
        for name, own in parts.items():
            found, (truth, linear) = np.concatenate(own, axis=1), study.aim(name, source.values)
            judged = _judged(found[:, np.isfinite(found[0])], truth, exact=False)
            kept.append(_thinned(found[0]))
            formula = deff = math.nan
            if linear is not None:
                formula, count = source.variance(scheme, linear), len(linear)
                usual = count * (count * repeats / drawn - 1) * linear.var(ddof=1)
                deff = judged[1] / usual if usual > 0 else math.nan
            rows.append((design, name, round(drawn / repeats), *judged, formula, deff))
    found_table = pl.DataFrame(
        rows, ["design", *_COLUMNS, "formula", "deff"], orient="row"
    ).fill_nan(None)
    notes = [
        *dict.fromkeys([*table.notes, *(note for own in sources.values() for note in own.notes)]),
        f"{repeats:,} samples of each design, with seed {seed}.",
        f"Coverage is of {percent(level, 9)} intervals.",
        "formula is the variance in theory; a systematic draw's is taken for a random one's.",
    ]
    return Study(
        _design_answer(found_table.filter(estimator=names[0]).tail(len(sources)), column),
        found_table,
        tuple(notes),
        tuple(kept),
    )


def _design_answer(table: pl.DataFrame, column: str) -> str:
    what = f"the {table[0, 'estimator'].removesuffix('_t')} of {column}"
    told = [
        f"{figure(deff, 2)} ({design})"
        for design, deff in table["design", "deff"][1:].drop_nulls().iter_rows()
    ]
    if not told:
        return f"How the designs do on {what}."
    return f"The variance of {what} is that of a simple sample of as many rows times {', '.join(told)}."


def _own(name: str, function: Callable[[Floats], Any]) -> Estimator:
    def figures(sample: Floats) -> list[float]:
        given = function(sample)
        if isinstance(given, Result):
            given = given.estimate, given.low, given.high
        if isinstance(given, tuple | list | np.ndarray) and np.shape(given) == (3,):
            return [*(as_number(own, name) for own in given), 1]
        return [as_number(given, name), np.nan, np.nan, 0]

    def apply(samples: Floats, _: float) -> Floats:
        found = np.array([figures(sample) for sample in samples]).T
        return found[:3] if found[3].any() else found[:1]

    return Estimator(apply, None)


def _named(given: Any) -> dict[str, Estimator]:
    if not isinstance(given, Mapping):
        each = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
        names = distinct_names(
            [own if isinstance(own, str) else getattr(own, "__name__", "estimator") for own in each]
        )
        given = dict(zip(names, each, strict=True))
    if not given:
        raise LikelierError(f"Give a function or a name, such as {listed(ESTIMATORS, 'or', 3)}.")
    for own in given.values():
        if not callable(own):
            check_choice("An estimator", own, ESTIMATORS)
    return {
        str(name): _own(name, own) if callable(own) else ESTIMATORS[own]
        for name, own in given.items()
    }


def _truths(
    named: dict[str, Estimator],
    source: Infinite | Finite,
    given: float | Mapping[str, float] | None,
) -> tuple[dict[str, float], list[str]]:
    stated = (
        given
        if isinstance(given, Mapping)
        else {}
        if given is None
        else dict.fromkeys(named, given)
    )
    if unknown := stated.keys() - named.keys():
        raise LikelierError(
            f"truth names {listed(unknown)}, but the estimators are {listed(named)}."
        )
    truths, notes = {}, []
    for name, estimator in named.items():
        if name in stated:
            truths[name] = check_number("truth", stated[name], -1e300, 1e300)
        elif estimator.target:
            truths[name] = source.truth(estimator.target)
        else:
            truths[name] = _limit(name, estimator, source)
            whole = "the population" if isinstance(source, Finite) else "a million values"
            notes.append(f"The truth for {name} is its own value on {whole}; truth= gives another.")
        if not np.isfinite(truths[name]):
            raise LikelierError(f"What {quoted(name)} estimates is undefined in this population.")
    return truths, notes


def _limit(name: str, estimator: Estimator, source: Infinite | Finite) -> float:
    """What a function gives on the whole population, if it settles on anything."""

    def of(values: Floats) -> float:
        return float(estimator.apply(values[None].copy(), 0)[0, 0])

    value = of(source.whole)
    if isinstance(source, Infinite):
        parts = np.array([of(part) for part in source.whole.reshape(256, -1)[:64]])
        if abs(value - np.median(parts)) > 1.5 * parts.std() + 0.01 * np.ptp(
            np.quantile(source.whole, [0.25, 0.75])
        ):
            raise LikelierError(
                f"{quoted(name)} keeps changing as samples grow. Give what it estimates as truth."
            )
    return value


def _judged(found: Floats, truth: float, *, exact: bool) -> list[float]:
    """The variance has the number of samples as its divisor, so that MSE is bias² plus variance."""
    if not found.size:
        return [np.nan] * 4 + [truth, np.nan]
    errors = found[0] - truth
    coverage = np.mean((found[1] <= truth) & (truth <= found[2])) if len(found) > 1 else np.nan
    noise = 0.0 if exact else errors.std() / np.sqrt(len(errors))
    return [errors.mean(), errors.var(), np.mean(errors**2), coverage, truth, noise]


def _answer(table: pl.DataFrame, source: str) -> str:
    last = table.filter(pl.col("n") == pl.max("n"), pl.col("mse").is_not_null()).sort("mse")
    if not last.height or np.ptp(last["truth"].to_numpy()) > 1e-3 * np.sqrt(last[0, "mse"]):
        return f"How the estimators do on samples from {source}."
    name, n, *_, mse = last.row(0)[:5]
    least = " the least error, with" * bool(last.height > 1 and mse < last[1, "mse"])
    return f"On samples of {n:,} from {source}, {name} has{least} a typical miss of {figure(mse**0.5)}."
