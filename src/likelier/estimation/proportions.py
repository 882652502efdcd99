"""Proportions: counted, with Wilson's, Jeffreys's or the exact interval, or drawn towards a prior."""

from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import special

from likelier.core import limits
from likelier.core.arrays import Floats, Ints, floats
from likelier.core.errors import LikelierError, check_choice, option
from likelier.core.result import Result
from likelier.core.threads import AnyExecutor, using
from likelier.core.words import figure, listed, percent, quoted
from likelier.estimation.beliefs.beta import Beta
from likelier.estimation.columns import with_column
from likelier.estimation.intervals import normal_quantile, wilson
from likelier.estimation.reporting import estimates, repeated
from likelier.estimation.surveyed import SHARE_METHODS, exact_bounds, share_columns, side_by_side
from likelier.sampling.domains import Domains
from likelier.sampling.survey import Survey
from likelier.summaries.groups import GroupedReader, Groups, Rows, code_weights, named_groups
from likelier.tables.batch import Batch
from likelier.tables.columns import numbers
from likelier.tables.labels import LabelIndex, label_text
from likelier.tables.names import Named, fold
from likelier.tables.table import Data, Table

_METHODS = {
    "wilson": "Wilson's",
    "jeffreys": "Jeffreys's",
    "exact": "Clopper and Pearson's exact one",
}
_YES_AND_NO = [("true", "false"), ("1", "0"), ("yes", "no"), ("y", "n")]


class Tally(NamedTuple):
    """For each row of ``keys``, so many successes in so many trials."""

    keys: pl.DataFrame
    successes: Floats
    trials: Floats
    #: What is counted, in words.
    what: str
    by: list[str]
    notes: list[str]
    #: How many rows each group has: one for each value.
    values: int = 1


def holds_labels(table: Table, column: str) -> bool:
    """Whether a column holds words, truth values, or nothing but 0 and 1."""
    name = table.find(column)

    def judge(batches: Iterator[Batch]) -> bool:
        for batch in batches:
            if batch.types[name].kind in ("text", "boolean"):
                return True
            if batch.types[name].kind != "empty":
                if not batch.types[name].is_numeric:
                    return False
                (values,) = numbers(batch, [name])
                if ((values != 0) & (values != 1) & ~np.isnan(values)).any():
                    return False
        return True

    return table.stream(judge, {name: "infer"})


def _default_value(column: str, labels: pl.Series) -> object:
    """True, 1 or yes among such; else None, for each value in turn."""
    spelt = [fold(label_text(label)) for label in labels.head(3)]
    if pair := next((pair for pair in _YES_AND_NO if set(spelt) <= set(pair)), None):
        return labels[spelt.index(pair[0])] if pair[0] in spelt else pair[0]
    if len(labels) > limits.CLASSES:
        raise LikelierError(
            f"Column {quoted(column)} has {len(labels):,} different values. "
            f"Name the one to count, as in {option('value', labels[0])}."
        )
    return None


def _position(column: str, labels: pl.Series, index: LabelIndex, value: object) -> int | None:
    """None for a value that never occurs, unless it looks like a slip of the hand."""
    text, spelt = fold(label_text(value)), {fold(label_text(label)) for label in labels.head(3)}
    side = next((pair.index(text) for pair in _YES_AND_NO if text in pair), None)
    alike = [] if side is None else [pair[side] for pair in _YES_AND_NO if spelt <= set(pair)]
    for spelling in value, *alike:
        if (position := index.find(spelling)) is not None:
            return position
    similar = [own for own in list(index.exact)[:5000] if abs(len(own) - len(text)) <= 1]
    if not any(map(str.isdigit, text)) and (near := get_close_matches(text, similar, 1, 0.75)):
        raise LikelierError(
            f"{quoted(value)} is never in {quoted(column)}. Did you mean {listed(near)}?"
        )
    return None


def chosen_values(
    column: str, labels: pl.Series, value: object
) -> tuple[list[int], str, list[str]]:
    """The positions of the values to count; those in words, or nothing for each in turn; and notes."""
    stated, index = value is not None, LabelIndex(labels.to_list())
    value = value if stated else _default_value(column, labels)
    values = (
        list(value)
        if isinstance(value, list | tuple | set | range)
        else [value] * (value is not None)
    )
    found = [_position(column, labels, index, own) for own in values]
    words = (
        label_text(own if at is None else labels[at]) for own, at in zip(values, found, strict=True)
    )
    absent = [own for own, at in zip(values, found, strict=True) if at is None and stated]
    notes = [f"{listed(absent, 'or')} is never in {quoted(column)}, which has {listed(labels)}."]
    return [at for at in found if at is not None], " or ".join(words), notes * bool(absent)


def tally(
    table: Table, column: str, value: object, by: Named, trials: str | None, counts: str | None,
    *, each: bool = False,
) -> Tally:  # fmt: skip
    """``each`` asks for every value, even of a column of yes and no."""
    column = table.find(column)
    if trials is not None:
        if value is not None:
            raise LikelierError("With trials, the column counts successes, so it takes no value.")
        return _summed(GroupedReader(table, by, [column, trials], counts))
    reader = GroupedReader(table, by, [], counts, labels=[column])
    weights = reader.fold(code_weights)[0]
    cells = reader.groups(weights)
    weights = cells.totals(weights)
    groups, values = _apart(cells, column, weights)
    labels, totals = values.keys.to_series(), groups.totals(weights)
    positions, words, notes = chosen_values(column, labels, value)
    if words and not each:
        successes = groups.totals(weights * np.isin(values.positions, positions))
        what = f"share of rows where {column} is {words}"
        return Tally(groups.keys, successes, totals, what, reader.by, cells.notes + notes)
    _check_size(groups, labels)
    matrix = np.zeros((groups.size, values.size))
    matrix[groups.positions, values.positions] = weights
    keys, totals = repeated(groups.keys, {column: labels}), np.repeat(totals, values.size)
    return Tally(
        keys, matrix.ravel(), totals, f"share of each {column}", reader.by, cells.notes, values.size
    )


def _apart(cells: Groups, column: str, weights: Floats) -> tuple[Groups, Groups]:
    """Each cell's group, and its value of the column."""
    keys = cells.keys
    return named_groups(keys.drop(column), weights), named_groups(keys[[column]], weights)


def _check_size(groups: Groups, labels: pl.Series) -> None:
    if groups.size * len(labels) > limits.TABLE_CELLS:
        raise LikelierError(
            f"{groups.size:,} groups by {len(labels):,} values are over {limits.TABLE_CELLS:,} rows. "
            f"Name one value, as in {option('value', labels[0])}."
        )


class Marked(NamedTuple):
    """A sample's rows in their groups, each with the position of its label."""

    found: Domains
    positions: Ints
    labels: pl.Series
    #: The labels that count together, and those in words; nothing if each counts in turn.
    chosen: list[int]
    what: str

    @classmethod
    def read(cls, survey: Survey, column: str, value: object, by: Named) -> Marked:
        found = survey.domains(by, [], (column := survey.find(column),))
        groups, values = _apart(found.groups, column, found.counts)
        chosen, words, notes = chosen_values(column, labels := values.keys.to_series(), value)
        groups, positions = (
            groups._replace(notes=found.groups.notes + notes),
            values.positions[found.codes],
        )
        found = replace(found, codes=groups.positions[found.codes], groups=groups)
        return cls(
            found, positions, labels, chosen, words and f"share of rows where {column} is {words}"
        )

    def marks(self, chosen: list[int]) -> Floats:
        return floats(np.isin(self.positions, chosen))


def _under_design(own: Marked, method: str, level: float) -> Result:
    check_choice("With a design, method", method, SHARE_METHODS)
    groups, sets, keys = own.found.groups, [own.chosen], own.found.groups.keys
    if not own.what:
        _check_size(groups, own.labels)
        sets, keys = (
            [[at] for at in range(len(own.labels))],
            repeated(keys, {own.labels.name: own.labels}),
        )
    parts = [share_columns(own.found, own.marks(chosen), level, method) for chosen in sets]
    notes = [*groups.notes, f"The interval is {SHARE_METHODS[method]}."]
    what = own.what or f"share of each {own.labels.name}"
    return estimates(
        what, keys, side_by_side(parts), level, notes, by=groups.keys.columns, show=percent
    )


def refuse_with_design(prior: object, trials: str | None) -> None:
    if prior is not None or trials is not None:
        raise LikelierError(
            "A prior or trials cannot honour the design of a sample. For successes in trials, "
            "estimate their ratio."
        )


def check_trials(rows: Rows, names: list[str], trials: int = 1) -> Rows:
    """The rows' first column counts successes, and the one at ``trials`` their trials."""
    for position in 0, trials:
        own = rows.values[position]
        rows.refuse(
            (own < 0) | (own != np.floor(own)), position, names[position], "but must be a count."
        )
    rows.refuse(
        rows.values[0] > rows.values[trials], 0, names[0], f"more than its {quoted(names[trials])}."
    )
    return rows


def _summed(reader: GroupedReader) -> Tally:
    names = reader.columns
    weights, *sums = reader.fold(
        lambda batches: code_weights(check_trials(r, names) for r in batches)
    )
    groups = reader.groups(weights)
    successes, trials = map(groups.totals, sums)
    return Tally(
        groups.keys,
        successes,
        trials,
        f"share of {names[0]} in {names[1]}",
        reader.by,
        groups.notes,
    )


def binomial_bounds(
    successes: Floats, trials: Floats, level: float, method: str
) -> tuple[Floats, Floats]:
    z, failures = normal_quantile(level), trials - successes
    trials = np.where(trials > 0, trials, np.nan)
    if method == "wilson":
        return wilson(successes / trials, trials, z)
    if method == "jeffreys":
        return beta_bounds(successes + 0.5 + 0 * trials, failures + 0.5, level)
    return exact_bounds(successes, trials, (1 - level) / 2)


def beta_bounds(a: Floats, b: Floats, level: float) -> tuple[Floats, Floats]:
    """Many groups share their counts, and each quantile takes microseconds."""
    normal_quantile(level)
    pairs, back = np.unique(a + 1j * b, return_inverse=True)
    inverses = special.betaincinv, special.betainccinv
    low, high = (inverse(pairs.real, pairs.imag, (1 - level) / 2)[back] for inverse in inverses)
    return floats(low), floats(high)


def posterior(found: Tally, prior: object) -> tuple[Floats, Floats, str]:
    """The parameters of each row's Beta posterior, and a note on the prior."""
    if found.values > 1:
        raise LikelierError("A prior is for the rate of one value. Name it with value (--value).")
    source = ""
    if isinstance(prior, str):
        check_choice("prior", prior, ("jeffreys", "uniform", "empirical"))
        source = ", estimated from all the groups" * (prior == "empirical")
        named = {"jeffreys": Beta.jeffreys(), "uniform": Beta(1, 1)}
        prior = named.get(prior) or Beta.from_groups(found.successes, found.trials)
    if not isinstance(prior, Beta):
        raise LikelierError(f"The prior of a rate is a Beta or 'empirical', not {quoted(prior)}.")
    named_prior = f"Beta({figure(prior.a)}, {figure(prior.b)})"
    note = f"Estimates are posterior means, from the prior {named_prior}{source}."
    return prior.a + found.successes, prior.b + found.trials - found.successes, note


def beta_columns(a: Floats, b: Floats, level: float) -> dict[str, Floats]:
    mean, (low, high) = a / (a + b), beta_bounds(a, b, level)
    return {
        "estimate": mean,
        "se": np.sqrt(mean * (1 - mean) / (a + b + 1)),
        "low": low,
        "high": high,
    }


def proportion(
    data: Data,
    column: str | None = None,
    value: object = None,
    *,
    by: Named = None,
    method: str | None = None,
    prior: Beta | str | None = None,
    trials: str | None = None,
    counts: str | None = None,
    level: float = 0.95,
    threads: int | None = None,
    executor: AnyExecutor = None,
) -> Result:
    """The share of rows with a value: ``estimate``, ``se``, ``low``, ``high``, ``n`` and ``count``.

    Parameters
    ----------
    value
        By default true, 1 or yes in a column of such, and otherwise each value in turn. Several
        count together.
    method : {"wilson", "jeffreys", "exact"}
        Wilson's by default. With a design: "beta" by default, "wilson", "logit" or "mean".
    prior : Beta or "empirical"
        Gives the posterior's mean and interval. ``"empirical"`` estimates the prior from all the
        groups, which draws the small ones towards the rest.
    trials
        A column of trials, where ``column`` counts each row's successes.

    Examples
    --------
    >>> print(proportion({"paid": ["yes"] * 7 + ["no"] * 3}, "paid").answer)
    The share of rows where paid is yes is 70% (95% interval 39.7% to 89.2%), from 10 rows.
    """
    if prior is not None and method is not None:
        raise LikelierError("A prior has its own interval. Give prior or method, not both.")
    with using(threads, executor):
        table, column = with_column(data, column, counts)
        if isinstance(table, Survey):
            refuse_with_design(prior, trials)
            method = {None: "beta", "exact": "beta", "t": "mean"}.get(method, str(method))
            return _under_design(Marked.read(table, column, value, by), method, level)
        check_choice("method", method := method or "wilson", _METHODS)
        found = tally(table, column, value, by, trials, counts)
    if prior is None:
        n = np.where(found.trials > 0, found.trials, np.nan)
        rate, (low, high) = (
            found.successes / n,
            binomial_bounds(found.successes, found.trials, level, method),
        )
        columns = {"estimate": rate, "se": np.sqrt(rate * (1 - rate) / n), "low": low, "high": high}
        note = f"The interval is {_METHODS[method]}."
    else:
        a, b, note = posterior(found, prior)
        columns = beta_columns(a, b, level)
    columns |= {"n": found.trials, "count": found.successes}
    notes = [*found.notes, note]
    return estimates(
        found.what,
        found.keys,
        columns,
        level,
        notes,
        by=found.by,
        show=percent,
        unit="trial" if trials else "row",
    )
