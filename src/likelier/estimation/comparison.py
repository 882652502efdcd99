"""Which group is best, how sure that is, and what a wrong choice would cost."""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl

from likelier.core.arrays import Floats, Ints
from likelier.core.errors import LikelierError, check_choice, option
from likelier.core.result import Result
from likelier.core.threads import AnyExecutor, using
from likelier.core.words import figure, listed, percent, quoted
from likelier.estimation.beliefs.beta import Beta
from likelier.estimation.beliefs.normal import NormalInverseGamma
from likelier.estimation.contest import (
    BetaSides,
    Difference,
    Sides,
    StudentSides,
    best_and_loss,
    chance_above,
)
from likelier.estimation.correlated import Correlated
from likelier.estimation.proportions import (
    Marked,
    beta_columns,
    holds_labels,
    posterior,
    refuse_with_design,
    tally,
)
from likelier.estimation.reporting import group_name, keyed, some_groups
from likelier.estimation.student import bounds
from likelier.estimation.surveyed import share_columns
from likelier.sampling.opening import opened
from likelier.sampling.survey import Survey
from likelier.summaries.spread import PlainDesign, Spread
from likelier.tables.labels import LabelIndex
from likelier.tables.names import Named, as_names
from likelier.tables.table import Data

_ALL_PAIRS_UP_TO = 5
_MOST_DIFFERENCES = 30


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """``table`` has each group's ``estimate``, ``low``, ``high``, ``p_best``, ``expected_loss``, ``n``.

    ``differences`` has ``group`` less ``versus``: ``estimate``, ``low``, ``high`` and ``p_above``;
    with a design also ``se``, ``df`` and ``p_value``.
    """

    differences: pl.DataFrame

    def shown_tables(self) -> list[pl.DataFrame]:
        many = self.table.height > _MOST_DIFFERENCES
        return [
            self.table.sort("expected_loss", nulls_last=True) if many else self.table,
            self.differences,
        ]


class _Field(NamedTuple):
    what: str
    keys: pl.DataFrame
    sides: Sides
    columns: dict[str, Floats]
    notes: list[str]
    #: Where the groups' errors are not independent.
    together: Correlated | None = None


def compare(
    data: Data,
    column: str,
    by: Named,
    value: object = None,
    *,
    prior: Beta | NormalInverseGamma | str | None = None,
    trials: str | None = None,
    best: str = "highest",
    baseline: object = None,
    counts: str | None = None,
    level: float = 0.95,
    threads: int | None = None,
    executor: AnyExecutor = None,
) -> Comparison:
    """Compare the rate of a value, or the mean of a column, between groups.

    ``p_best`` is the chance that a group is the best, and ``expected_loss`` how far it falls short of
    the best on average, in the column's units.

    Parameters
    ----------
    value, trials
        As in ``proportion``. Without them, numbers other than 0 and 1 are compared by their means.
    prior
        Jeffreys's by default. For rates a ``Beta``, or ``"empirical"`` to draw small groups towards
        the rest; for means a ``NormalInverseGamma``.
    best : {"highest", "lowest"}
    baseline
        The group that the differences are from. By default they are between all pairs of up to
        five groups, and otherwise from the best.

    Examples
    --------
    >>> test = {"page": ["A", "B"], "sales": [120, 150], "visits": [1000, 1000]}
    >>> compare(test, "sales", by="page", trials="visits").table["p_best"].round(3).to_list()
    [0.025, 0.975]
    """
    check_choice("best", best, ("highest", "lowest"))
    if not as_names(by):
        raise LikelierError(
            f"Name the column of the groups to compare, as in {option('by', 'variant')}."
        )
    with using(threads, executor):
        design = PlainDesign(opened(data, counts), counts)
        is_rate = value is not None or trials or holds_labels(design.table, column)
        if isinstance(design.table, Survey):
            refuse_with_design(prior, trials)
            field = _under_design(design.table, column, value, by, level, is_rate=bool(is_rate))
        elif is_rate:
            field = _rates(design, column, value, by, trials, prior)
        else:
            field = _means(design, column, by, prior, level)
        known = np.isfinite(np.sum(field.sides, axis=0))
        cause = (
            "no trials"
            if isinstance(field.sides, BetaSides)
            else "under 3 rows, or only equal ones"
        )
        absent = f" The comparison leaves out the rows{some_groups(field.keys, ~known)}: {cause}."
        absent *= not known.all()
        if np.count_nonzero(known) < 2:
            raise LikelierError(f"There are not two groups to compare.{absent}")
        sides: Sides = type(field.sides)(*(own[known] for own in field.sides))
        chances, losses = np.full((2, len(known)), np.nan)
        chances[known], losses[known] = (
            field.together.best_and_loss(known, 1 if best == "highest" else -1)
            if field.together
            else best_and_loss(sides if best == "highest" else sides.mirrored())
        )
    columns = (
        beta_columns(*field.sides, level) if isinstance(field.sides, BetaSides) else field.columns
    )
    shown = {name: columns[name] for name in ("estimate", "low", "high")}
    table = keyed(
        field.keys, shown | {"p_best": chances, "expected_loss": losses, "n": field.columns["n"]}
    )
    answer = _answer(field, chances, losses, best) + absent
    differences = _differences(field, sides, np.flatnonzero(known), losses[known], baseline, level)
    return Comparison(answer, table, tuple(field.notes), differences)


def _answer(field: _Field, chances: Floats, losses: Floats, best: str) -> str:
    likeliest, safest = int(np.nanargmax(chances)), int(np.nanargmin(losses))
    likeliest = safest if chances[safest] > chances[likeliest] - 1e-6 else likeliest
    chance = "over 99.99%" if chances[likeliest] > 0.9999 else percent(chances[likeliest])
    cost = figure(losses[safest], 2)
    choice = "it" if safest == likeliest else f"{group_name(field.keys, safest)} is safest, and"
    if field.what.startswith("share"):
        cost = f"{figure(100 * losses[safest], 2)} percentage points"
        if isinstance(field.sides, BetaSides) and min(own[likeliest] for own in field.sides) < 3:
            cost += ", though with so few cases that rests much on the prior"
    return (
        f"{group_name(field.keys, likeliest)} is likeliest to have the {best} {field.what}, with a "
        f"chance of {chance}. On average, choosing {choice} loses {cost}."
    )


def _which_value(column: str, labels: pl.Series) -> LikelierError:
    return LikelierError(
        f"Which value of {quoted(column)} counts? It has {listed(labels)}. "
        f"Name one, as in {option('value', labels[0])}."
    )


def _under_design(
    survey: Survey, column: str, value: object, by: Named, level: float, *, is_rate: bool
) -> _Field:
    if is_rate:
        marked = Marked.read(survey, column, value, by)
        if not marked.what:
            raise _which_value(column, marked.labels)
        found, values, what = marked.found, marked.marks(marked.chosen), marked.what
    else:
        found, what = survey.domains(by, [column]), f"mean of {survey.find(column)}"
        (values,) = found.values
    spread = found.mean(values)
    columns, scale = spread.columns(*bounds(spread, level)), spread.se
    if is_rate:  # A share of none or all shows no variance, but has Jeffreys's.
        columns, trials = share_columns(found, values, level, "beta"), found.effective_units
        scale = np.where(scale == 0, np.sqrt(0.5) / (trials + 1), scale)
    scale = np.where(spread.exact, 0, np.where((spread.df > 1) & (scale > 0), scale, np.nan))
    sides = StudentSides(spread.estimate, scale, np.maximum(spread.df, 2))
    notes = [
        *spread.notes,
        "The chances take the groups' errors for Student's t, correlated by the design.",
    ]
    return _Field(what, spread.keys, sides, columns, notes, Correlated(found, values, sides))


def _rates(
    design: PlainDesign, column: str, value: object, by: Named, trials: str | None, prior: object
) -> _Field:
    found = tally(design.table, column, value, by, trials, design.counts)
    if found.values > 1 or found.keys.width > len(found.by):
        raise _which_value(column, found.keys.to_series(-1).head(found.values))
    a, b, note = posterior(found, "jeffreys" if prior is None else prior)
    a = np.where(found.trials > 0, a, np.nan)
    return _Field(
        found.what, found.keys, BetaSides(a, b), {"n": found.trials}, [*found.notes, note]
    )


def _means(design: PlainDesign, column: str, by: Named, prior: object, level: float) -> _Field:
    if prior is None or prior == "jeffreys":
        spread, method = design.mean(column, by), "skew"
        note = "The chances take each mean's posterior for Student's t, from Jeffreys's prior."
    elif isinstance(prior, NormalInverseGamma):
        powers, groups = design.powers([column], by)
        with np.errstate(divide="ignore", invalid="ignore"):
            mean, count, shape, scale = prior.after(powers.weight, powers.origin[0], powers.sums[2])
            spread = Spread(
                mean, np.sqrt(scale / (shape * count)), 0 * mean, 2 * shape, powers.weight
            )
        spread, method, note = spread.among(groups), "t", f"The prior of each group is {prior}."
    else:
        raise LikelierError(f"The prior of a mean is a NormalInverseGamma, not {quoted(prior)}.")
    low, high = bounds(spread, level, method)
    scale = np.where((spread.df > 1) & (spread.se > 0), spread.se, np.nan)
    columns = {"estimate": spread.estimate, "low": low, "high": high, "n": spread.n}
    sides = StudentSides(spread.estimate, scale, spread.df)
    return _Field(
        f"mean of {design.table.find(column)}", spread.keys, sides, columns, [*spread.notes, note]
    )


def _differences(
    field: _Field, sides: Sides, rows: Ints, losses: Floats, baseline: object, level: float
) -> pl.DataFrame:
    keys, order = field.keys[rows], np.argsort(losses, kind="stable").tolist()
    if baseline is None and len(order) <= _ALL_PAIRS_UP_TO:
        pairs = [(later, earlier) for earlier, later in combinations(range(len(order)), 2)]
    else:
        base = order[0]
        if baseline is not None:
            names = [group_name(keys, row) for row in range(keys.height)]
            named = (
                ", ".join(map(str, baseline)) if isinstance(baseline, tuple | list) else baseline
            )
            if (base := LabelIndex(names).find(named)) is None:
                raise LikelierError(
                    f"baseline is {quoted(baseline)}, but the groups compared are {listed(names)}."
                )
        pairs = [(row, base) for row in order if row != base]
        if len(pairs) > _MOST_DIFFERENCES:
            field.notes.append(
                f"The differences are those of the best {_MOST_DIFFERENCES} other groups."
            )
    found = []
    for one, other in pairs[:_MOST_DIFFERENCES]:
        if field.together:
            own = field.together.difference(rows[one], rows[other], level)
        else:
            low, high = map(
                Difference(sides, one, other).quantile, [(1 - level) / 2, (1 + level) / 2]
            )
            gap, above = sides.mean[one] - sides.mean[other], chance_above(sides, one, other)
            own = {"estimate": gap, "low": low, "high": high, "p_above": above}
        found.append({"group": group_name(keys, one), "versus": group_name(keys, other)} | own)
    return pl.DataFrame(found)
