"""Fitting distributions by maximum likelihood."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from scipy import special

from likelier.core.arrays import floats, kernel_input
from likelier.core.errors import LikelierError, check_whole, option
from likelier.core.threads import AnyExecutor, using
from likelier.core.words import counted, listed
from likelier.estimation.columns import with_column
from likelier.estimation.likelihood import sufficient
from likelier.estimation.likelihood.families import (
    BERNOULLI,
    BINOMIAL,
    CATEGORICAL,
    FAMILIES,
    NORMAL,
    Family,
    family_named,
)
from likelier.estimation.likelihood.maximum import Maximum
from likelier.estimation.likelihood.ranking import Staircase, plausible
from likelier.estimation.likelihood.results import (
    Fit,
    by_group,
    failure_notes,
    fit_answer,
    fit_columns,
    fit_notes,
    ranking_answer,
)
from likelier.estimation.likelihood.sufficient import Reduced, Sufficient
from likelier.estimation.proportions import check_trials, holds_labels, tally
from likelier.estimation.reporting import keyed
from likelier.sampling.opening import plain
from likelier.summaries.groups import GroupedReader, Groups, Rows, named_groups
from likelier.summaries.powers import Powers
from likelier.summaries.segments import Segments
from likelier.summaries.thinning import thinned
from likelier.tables.labels import label_text
from likelier.tables.names import Named
from likelier.tables.table import Data, Table

_METHOD = (
    "Standard errors come from the observed information, and intervals from the likelihood ratio."
)
_KS = "ks is the widest gap between the fitted and the seen share of values below any point."
_ROUNDED = (
    "The values are whole numbers, so a continuous family is scored by its chance of "
    "rounding to each."
)


def fit(
    data: Data,
    column: str | None = None,
    family: str | None = None,
    *,
    by: Named = None,
    observed: str | None = None,
    trials: str | int | None = None,
    value: object = None,
    fixed: Mapping[str, float] | None = None,
    counts: str | None = None,
    level: float = 0.95,
    threads: int | None = None,
    executor: AnyExecutor = None,
) -> Fit:
    """Fit a family of distributions to a column, or rank the plausible ones by AIC.

    Parameters
    ----------
    data
        A table, or the ``sufficient`` statistics of earlier fits.
    family
        Such as "normal", "poisson" or "weibull". An unknown name lists them all.
    observed
        A column that is 0 where the true value is only known to be larger (right-censored).
    trials
        For binomial: a column, or one number for all rows.
    value
        For bernoulli, the value that is a success. With ``observed``, that column's mark of an event.
    fixed
        Parameters that are known.

    Examples
    --------
    >>> lives = {"days": [3, 5, 8, 8], "failed": [1, 1, 1, 0]}
    >>> round(fit(lives, "days", "exponential", observed="failed").estimate, 6)
    0.125
    """
    chosen = None if family is None else family_named(family)
    with using(threads, executor), np.errstate(all="ignore"):
        if isinstance(data, Sufficient):
            if any([by, observed, trials, counts, chosen not in (None, data.family)]):
                raise LikelierError("Sufficient statistics have their own family, groups and rows.")
            return _from_summary(data, fixed, level, [])
        table, column = with_column(data, column)
        table = plain(table, "A likelihood")
        event, value = (None, value) if observed is None else (value, None)
        if chosen is None and trials is not None:
            chosen = BINOMIAL
        if (
            (chosen is None and observed is None and holds_labels(table, column))
            or value is not None
            or chosen in (BERNOULLI, CATEGORICAL)
        ):
            _check_options(chosen or BERNOULLI, observed, trials, value)
            summary, notes = _labels(table, column, chosen, value, by, counts)
            return _from_summary(summary, fixed, level, notes)
        source = _Source(table, column, by, {observed: event} if observed else {}, trials, counts)
        if chosen is None:
            if fixed:
                raise LikelierError(f"fixed needs a family, as in {option('family', 'normal')}.")
            return _ranked(source, level)
        _check_options(chosen, observed, trials, value)
        reduced, groups = source.reduced(chosen)
        maximum = Maximum(chosen, reduced, chosen.stated(fixed or {}, "fixed"))
        notes = groups.notes + source.notes(reduced)
        found = _single(maximum, source.column, groups.keys, level, notes)
        return (
            found if chosen is BINOMIAL else replace(found, seen=(source.column, source.staircase))
        )


def _check_options(family: Family, observed: object, trials: object, value: object) -> None:
    if observed is not None and family.censoring is None:
        able = [name for name, own in FAMILIES.items() if own.censoring]
        raise LikelierError(
            f"{family.name} takes no censored rows. Those that do are {listed(able)}."
        )
    if (trials is None) == (family is BINOMIAL):
        raise LikelierError(
            f"binomial, and only it, needs trials: a column or a number, as in {option('trials', 10)}."
        )
    if value is not None and family is not BERNOULLI:
        raise LikelierError("value is only for bernoulli.")


class _Source:
    """A column of numbers, with its trials or whether it was observed."""

    def __init__(
        self, table: Table, column: str, by: Named, observed: dict[str, object],
        trials: str | int | None, counts: str | None,
    ) -> None:  # fmt: skip
        self.censored, self._trials = bool(observed), trials
        if trials is not None and not isinstance(trials, str):
            check_whole("trials", trials, 1)
        second = [name for name in (*observed, trials) if isinstance(name, str)]
        self.reader = GroupedReader(table, by, [column, *second], counts, flags=observed)
        self.column = self.reader.columns[0]

    def checked(self, batches: Iterator[Rows], family: Family) -> Iterator[Rows]:
        names = [*self.reader.columns, "trials"]
        for rows in batches:
            x, flags = rows.values[0], rows.values[1] if self.censored else None
            if flags is not None:
                cause = "but must be 1 where the value was observed, and 0 where it is censored. "
                cause += f"For another mark of an event, give {option('value', 2)}."
                rows.refuse((flags != 0) & (flags != 1), 1, names[1], cause)
            cause = f"but {family.name} takes only {family.support.words}."
            rows.refuse(~sufficient.possible(family, x, flags), 0, self.column, cause)
            if family is BINOMIAL and len(rows.values) == 1:
                rows = rows._replace(values=[x, kernel_input(np.full(len(x), self._trials))])
            yield check_trials(rows, names) if family is BINOMIAL else rows

    def held(self, family: Family) -> tuple[list[Rows], Groups]:
        batches, groups, rows = thinned(self.reader, partial(self.checked, family=family))
        if rows is not None:
            groups.notes.append(
                f"Fitted to a random {sum(len(own.codes) for own in batches):,} of the {rows:,} rows"
                f"{', drawn group by group' * bool(self.reader.by)}."
            )
        return batches, groups

    def staircase(self) -> Staircase:
        return Staircase(Segments.of(*self.held(NORMAL)))

    def reduced(self, family: Family) -> tuple[Reduced, Groups]:
        if not family.has_sufficient or (self.censored and family.censoring == "rows"):
            batches, groups = self.held(family)
            return sufficient.reduced(family, batches, groups, censored=self.censored), groups
        powers = self.reader.fold(
            lambda rows: sufficient.statistics(family, self.checked(rows, family))
        )
        groups = self.reader.groups(next(iter(powers.values())).weight)
        return sufficient.summed(powers, groups), groups

    def notes(self, data: Reduced) -> list[str]:
        cut = round(float((data.n - data.events).sum()))
        return [f"{cut:,} of {counted(data.n.sum(), 'row')} are censored."] * self.censored


def _bernoulli_powers(successes: Any, trials: Any) -> dict[str, Powers]:
    rate = successes / np.maximum(trials, 1)
    return {"x": Powers(rate[None], np.array([trials, 0 * rate, successes * (1 - rate), 0 * rate]))}


def _labels(
    table: Table, column: str, family: Family | None, value: object, by: Named, counts: str | None
) -> tuple[Sufficient, list[str]]:
    column = table.find(column)
    found = tally(table, column, value, by, None, counts, each=family is CATEGORICAL)
    if found.keys.width == len(found.by):
        powers = _bernoulli_powers(found.successes, found.trials)
        return Sufficient(
            BERNOULLI,
            column,
            found.keys,
            powers,
            found.what.removeprefix(f"share of rows where {column} is "),
        ), [
            *found.notes,
            f"p is the {found.what}.",
        ]
    if family is BERNOULLI:
        labels = found.keys.to_series(-1).head(found.values)
        raise LikelierError(
            f"bernoulli needs 0 and 1, or one of {listed(labels)} as in {option('value', labels[0])}."
        )
    powers = _bernoulli_powers(found.successes, found.successes)
    return Sufficient(CATEGORICAL, column, found.keys, powers), found.notes


def _from_summary(
    summary: Sufficient, fixed: Mapping[str, float] | None, level: float, notes: list[str]
) -> Fit:
    family, keys = summary.family, summary.keys
    if family is not CATEGORICAL:
        maximum = Maximum(family, Reduced.of(summary.powers), family.stated(fixed or {}, "fixed"))
        return replace(_single(maximum, summary.column, keys, level, notes), summary=summary)
    if fixed:
        raise LikelierError("categorical has no parameter that can be fixed.")
    seen, by = summary.powers["x"].weight, pl.DataFrame(keys.get_columns()[:-1])
    groups = named_groups(by, seen)
    n = groups.totals(seen)[groups.positions]
    maximum = Maximum(family, Reduced.of(_bernoulli_powers(seen, n)), {})
    loglik = groups.totals(floats(special.xlogy(seen, seen / n)))[groups.positions]
    labels = keys.to_series(-1)
    columns = fit_columns(maximum, level) | {"parameter": list(map(label_text, labels))}
    table = keyed(by, columns | {"loglik": loglik, "aic": 2 * (labels.n_unique() - 1 - loglik)})
    answer = fit_answer(table, summary.column, by.columns, level, {})
    return Fit(answer, table, (*notes, *fit_notes(maximum, keys), _METHOD), maximum, keys, summary)


def _summary(maximum: Maximum, column: str, keys: pl.DataFrame) -> Sufficient | None:
    sample = maximum.data.sample
    return None if sample.kept else Sufficient(maximum.named, column, keys, sample.powers)


def _single(
    maximum: Maximum, column: str, keys: pl.DataFrame, level: float, notes: list[str]
) -> Fit:
    if np.isnan(maximum.summit.value).all():
        raise LikelierError(" ".join(failure_notes(maximum, keys)))
    table = keyed(by_group(keys, len(maximum.free)), fit_columns(maximum, level))
    own = fit_notes(maximum, keys)
    answer = fit_answer(table, column, keys.columns, level, maximum.fixed)
    return Fit(
        answer, table, (*notes, *own, _METHOD), maximum, keys, _summary(maximum, column, keys)
    )


def _ranked(source: _Source, level: float) -> Fit:
    batches, groups = source.held(NORMAL)
    keys, column = groups.keys, source.column
    censored = source.censored and not all(rows.values[1].all() for rows in batches)
    families, notes = plausible(batches, censored=censored)
    fits = [
        Maximum(own, sufficient.reduced(own, batches, groups, censored=censored), {})
        for own in families
    ]
    failures = [note for own in fits for note in failure_notes(own, keys)]
    if not (fits := [own for own in fits if not np.isnan(own.summit.value).all()]):
        raise LikelierError(failures[0])
    stairs, tables, owners, aics = Staircase(Segments.of(batches, groups)), [], [], []
    for own in fits:
        rounding, distance = stairs.judged(own)
        times, columns = len(own.free), fit_columns(own, level)
        columns["loglik"] += np.repeat(rounding, times)
        columns["aic"] -= 2 * np.repeat(rounding, times)
        notes += [_ROUNDED] * bool(rounding.any() and _ROUNDED not in notes)
        extra = {"delta_aic": columns["aic"], "ks": np.repeat(distance, times)}
        tables.append(keyed(by_group(keys, times), columns | extra))
        owners.append(np.repeat(np.arange(groups.size), times))
        aics.append(own.aic - 2 * rounding)
    least, owner = np.fmin.reduce(aics), np.concatenate(owners)
    table = pl.concat(tables).with_columns(pl.col("delta_aic") - pl.Series(least[owner]))
    table = table[np.lexsort((table["aic"].to_numpy(), owner))]
    order = np.nan_to_num(aics, nan=1e100)[:, np.isfinite(least)].sum(axis=1).argsort(kind="stable")
    best = fits[order[0]]
    notes = [
        *groups.notes,
        *source.notes(best.data),
        *notes,
        *failures,
        *fit_notes(best, keys),
        _METHOD,
        _KS,
    ]
    answer = ranking_answer(table, column, keys, fits, np.array(aics))
    rivals = tuple(fits[at] for at in order[1:])
    summary = _summary(best, column, keys)
    return Fit(
        answer,
        table,
        tuple(dict.fromkeys(notes)),
        best,
        keys,
        summary,
        (source.column, source.staircase),
        rivals,
    )
