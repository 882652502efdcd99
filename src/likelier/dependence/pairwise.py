"""Every pair of columns at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from likelier.core import limits
from likelier.core.arrays import Floats
from likelier.core.errors import LikelierError, check_chance
from likelier.core.result import Result
from likelier.core.threads import AnyExecutor, spread, using
from likelier.core.words import counted, figure, listed, percent
from likelier.dependence.pair_kernels import PACK
from likelier.dependence.pair_tables import FIGURES, pair_figures
from likelier.dependence.variables import Variable, read_cases
from likelier.sampling.opening import plain
from likelier.tables.names import Named, as_names
from likelier.tables.table import Data

_SHOWN = 15


@dataclass(frozen=True, repr=False, eq=False)
class Pairs(Result):
    """One row a pair, the strongest first."""

    def findings(self) -> list[str]:
        return [
            f"{x} and {y} are dependent (strength {figure(strength, 2)}), though hardly "
            f"correlated ({r:.2f})."
            for x, y, strength, r in self.table.filter("uncorrelated").head(3)[:, :4].rows()
        ]

    def shown_tables(self) -> list[pl.DataFrame]:
        return [self.table.drop("covariance", "uncorrelated").head(_SHOWN)]


def pairwise(
    data: Data,
    columns: Named = None,
    *,
    against: str | None = None,
    ignore: Named = None,
    counts: str | None = None,
    alpha: float = 0.05,
    threads: int | None = None,
    executor: AnyExecutor = None,
) -> Pairs:
    """How strongly each pair of columns goes together, over the rows that have both.

    ``strength`` runs from 0 to 1 for any types, and is about the correlation for a normal pair.
    ``q_value`` is the false discovery rate at which a pair is first called dependent.
    ``against`` keeps to the pairs of one column.

    Examples
    --------
    >>> pair = pairwise({"x": [-1, 0, 1] * 50, "y": [1, 0, 1] * 50})
    >>> round(pair.strength, 6), round(abs(pair.correlation), 6), pair.uncorrelated
    (1.0, 0.0, True)
    """
    check_chance("alpha", alpha, 0.05)
    with using(threads, executor):
        source = plain(data, "The search of all pairs")
        cases = read_cases(source, as_names(against), counts, others=columns or None, ignore=ignore)
        variables, weights, notes = cases.variables, cases.weights, list(cases.notes)
        if not 2 <= len(variables) <= limits.PAIRED_COLUMNS:
            raise LikelierError(
                f"Pairs need from 2 to {limits.PAIRED_COLUMNS:,} columns, and {source.name} has "
                f"{len(variables):,} of use."
            )
        bins, cells = int(np.clip(np.sqrt(cases.total / 6), 4, 12)), cases.rows * len(variables)
        levels = spread(lambda own: own.binned(bins, weights), variables, cells)
        # A level needs some rows, or chance alone would make any pair look strong.
        most = int(np.clip(cases.total / 3, 12, PACK - 1))
        if many := [v.name for v, own in zip(variables, levels, strict=True) if own.size > most]:
            notes.append(f"Took all but the {most - 1} commonest values of {listed(many)} as one.")
        levels = [own.pooled(weights, most) if own.size > most else own for own in levels]
        binned = np.array([own.levels is None for own in variables])
        found = dict(
            zip(
                FIGURES,
                pair_figures(levels, binned, weights, first_only=bool(against)),
                strict=True,
            )
        )
    left, right = np.triu_indices(1 if against else len(variables), 1, len(variables))
    covariance, correlation = (own[left, right] for own in _linear(variables, weights))
    names, q_value = pl.Series([own.name for own in variables]), _discovery_rates(found["p_value"])
    slight = np.abs(correlation) < np.minimum(found["strength"] / 4, 0.1)
    table = pl.DataFrame({
        "x": names[left], "y": names[right], "strength": found["strength"], "correlation": correlation,
        "mutual_information": found["mutual_information"], "p_value": found["p_value"],
        "q_value": q_value, "n": found["n"].astype(np.int64), "covariance": covariance,
        "uncorrelated": (q_value < alpha) & slight,
    }, nan_to_null=True)  # fmt: skip
    table = table.sort("strength", descending=True, nulls_last=True, maintain_order=True)
    if table["p_value"].has_nulls():
        notes.append(
            "A pair is blank where one of the two does not vary in the rows that have both."
        )
    if not all(own.present.all() for own in variables):
        notes.append("Each pair uses the rows that have both; n counts them.")
    real = int(np.count_nonzero(q_value < alpha))
    answer = (
        f"None of {counted(table.height, 'pair')} of columns is clearly dependent, which does "
        "not show that none is."
    )
    if real:
        x, y = table.filter(pl.col("q_value") < alpha).row(0)[:2]
        answer = (
            f"{real:,} of {counted(table.height, 'pair')} of columns "
            f"{'is' if real == 1 else 'are'} dependent, at a false "
            f"discovery rate of {percent(alpha)}. The strongest is {x} and {y}."
        )
    return Pairs(answer, table, tuple(notes))


def _linear(variables: Sequence[Variable], weights: Floats | None) -> Floats:
    """Covariances, with the divisor n - 1, and correlations; NaN beside text."""
    out = np.full((2, len(variables), len(variables)), np.nan)
    numeric = [position for position, own in enumerate(variables) if own.values is not None]
    if len(numeric) < 2:
        return out
    centres = [
        np.nanmedian(v.numbers[v.present][:1001]) if v.present.any() else 0
        for v in (variables[p] for p in numeric)
    ]
    gappy, sums = (
        not all(variables[p].present.all() for p in numeric),
        np.zeros((4, len(numeric), len(numeric))),
    )
    for first in range(0, len(variables[0].present), step := 2**20 // len(numeric) + 256):
        x = np.array(
            [
                variables[p].numbers[first : first + step] - c
                for p, c in zip(numeric, centres, strict=True)
            ]
        )
        held = ~np.isnan(x) if gappy else np.ones((1, x.shape[1]))
        each = held * (1.0 if weights is None else weights[first : first + step])
        x = np.nan_to_num(x, copy=False) if gappy else x
        for total, own in zip(
            sums,
            (each @ held.T, x @ each.T, x * x @ each.T, (x if weights is None else x * each) @ x.T),
            strict=True,
        ):
            total += own
    n, linear, squares, products = sums
    with np.errstate(divide="ignore", invalid="ignore"):
        products, spread = products - linear * linear.T / n, squares - linear**2 / n
        spread = np.where(spread > 1e-13 * squares, spread, np.nan)
        places = np.ix_(numeric, numeric)
        out[0][places] = products / np.where(n > 1, n - 1, np.nan)
        out[1][places] = np.clip(products / np.sqrt(spread * spread.T), -1, 1)
    return out


def _discovery_rates(p_values: Floats) -> Floats:
    """Benjamini and Hochberg's."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    scaled, out = (
        p_values[order] * len(order) / np.arange(1, len(order) + 1),
        np.full(len(p_values), np.nan),
    )
    out[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return out
