"""How many rows a sample needs."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import polars as pl
from scipy import special

from likelier.core.arrays import Floats, floats
from likelier.core.errors import (
    LikelierError,
    check_chance,
    check_choice,
    check_number,
    option,
    share_of,
)
from likelier.core.result import Result
from likelier.core.words import counted, figure, percent, quoted
from likelier.estimation.intervals import normal_quantile, wilson
from likelier.estimation.means import mean
from likelier.estimation.planning import Strata, strata_for
from likelier.estimation.reporting import keyed
from likelier.sampling.allocation import ALLOCATIONS, LEAST, allocated, bounded, shares_of
from likelier.tables.names import Named
from likelier.tables.table import Data

_MOST = 10**15


@dataclass(frozen=True, repr=False, eq=False)
class SampleSize(Result):
    """``table`` has ``n`` for each stratum; ``sample`` takes it as its ``allocation``."""

    #: Of all strata together; for a difference, of each of the two groups.
    n: int

    def __int__(self) -> int:
        return self.n


def sample_size(
    data: Data = None,
    column: str | None = None,
    *,
    margin: float | str | None = None,
    difference: float | str | None = None,
    rare: float | None = None,
    power: float | None = None,
    sd: float | None = None,
    p: float | None = None,
    total: bool = False,
    value: object = None,
    pilot: Data = None,
    population: Any = None,
    strata: Named = None,
    allocation: str = "proportional",
    deff: float = 1,
    level: float = 0.95,
) -> SampleSize:
    """The rows needed for one of three aims: a ``margin``, a ``difference``, or a ``rare`` kind.

    Parameters
    ----------
    data, pilot
        The table to be sampled, which gives the population's size; and an earlier sample of it. The
        spread of ``column``, or the share of its ``value``, comes from the pilot if there is one.
    margin
        Half the width of the interval, for a mean, a proportion or with ``total`` a total.
        Text like ``"2%"`` is points of a proportion, and else that share of the mean or the total.
    difference
        Between two groups, to be detected with a chance of ``power``, by default 0.8.
    rare
        The share of a kind of row, or their number. One is to be drawn with a chance of ``power``,
        by default ``level``.
    sd, p
        The spread or the proportion, if there is no column. By default ``p`` is 0.5, the worst case.
    population
        Its size; with strata, that of each may be given as in ``Survey.poststratify``.
    allocation : {"proportional", "equal", "neyman"}
    deff
        The design effect: how many times the variance exceeds a simple random sample's.

    Examples
    --------
    >>> sample_size(margin=0.05).n, sample_size(margin=0.05, population=1000).n
    (385, 278)
    >>> sample_size(difference=5, sd=10).n, sample_size(rare=0.01).n
    (64, 299)
    """
    z, aims = normal_quantile(level), {"margin": margin, "difference": difference, "rare": rare}
    if list(aims.values()).count(None) != 2:
        raise LikelierError(
            f"Give one aim: {option('margin', 0.03)}, {option('difference', 0.02)} or "
            f"{option('rare', 0.001)}."
        )
    if margin is None and (strata or total):
        raise LikelierError("strata and total are for a margin.")
    if margin is not None and power is not None:
        raise LikelierError("power is for a difference or a rare kind. A margin has its level.")
    if rare is not None and any(own is not None for own in (column, sd, p)):
        raise LikelierError("rare is the share itself, so it takes no column, sd or p.")
    check_choice("allocation", allocation, ALLOCATIONS)
    check_number("deff", deff, 1e-6, 1e6)
    known = strata_for(data, pilot, column, value, strata, population, sd, p)
    notes = [*known.notes, *[f"Allows for a design effect of {figure(deff)}."] * (deff != 1)]
    deff /= known.filled

    def plain(aim: Any) -> Any:
        if not isinstance(aim, str):
            return aim
        if known.shares is not None and not total:
            return share_of(aim)
        if column is None:
            raise LikelierError(
                f"{quoted(aim)} is a share of the mean, which takes a column to know. Give a number."
            )
        typical = (
            known.shares @ known.sizes / known.sizes.sum()
            if known.shares is not None
            else mean(data if pilot is None else pilot, column).estimate
        )
        return share_of(aim) * abs(typical) * (known.sizes.sum() * known.filled if total else 1)

    if margin is not None:
        return _for_margin(known, plain(margin), z, deff, allocation, total, level, notes)
    size = float(known.sizes[0]) if known.finite else math.inf
    if difference is not None:
        chance = check_chance("power", 0.8 if power is None else power, 0.8)
        n, aim = _for_difference(known, plain(difference), chance, level, deff, size / 2)
        notes += known.assumed
        answer = f"Each of two groups needs {counted(n, 'row')}, {2 * n:,} in all, {aim}."
        table = pl.DataFrame({"n": n, "total": 2 * n})
    else:
        chance = check_chance("power", level if power is None else power, 0.95)
        n, kind = _for_rare(rare, chance, deff, size)
        answer = (
            f"{counted(n, 'row')} hold at least one {kind} with a chance of {percent(chance, 9)}."
        )
        table = pl.DataFrame({"n": n})
    return SampleSize(answer, table, tuple(notes), n)


def _least(enough: Callable[[int], bool], low: int, most: float) -> int:
    """The least whole number from ``low`` that is enough, or ``most``."""
    high = int(min(most, _MOST))
    if most > _MOST and not enough(high):
        raise LikelierError(f"That would take over {_MOST:.0e} rows.")
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if enough(middle) else (middle + 1, high)
    return high


def _for_margin(
    known: Strata, margin: float, z: float, deff: float, allocation: str, total: bool, level: float,
    notes: list[str],
) -> SampleSize:  # fmt: skip
    sizes, whole, asked = (
        known.sizes,
        known.sizes.sum(),
        check_number("margin", margin, 1e-300, 1e300),
    )
    if total and not known.finite:
        raise LikelierError(
            f"A total needs the population's size, as in {option('population', 5000)}."
        )
    if known.shares is not None and not total and margin >= 1:
        raise LikelierError(
            f"The margin of a proportion is under 1, like 0.03 or 3%. "
            f"For a mean, give {option('sd', 15)}."
        )
    most = sizes if known.finite else np.full(len(sizes), float(_MOST))
    shares, least = shares_of(allocation, sizes, known.sds), np.minimum(most, LEAST)

    def reach(counts: Floats) -> float:
        each = (sizes * known.sds) ** 2 * (deff / counts - deff * known.finite / sizes).clip(0)
        return z * math.sqrt(each.sum()) / (1 if total else whole)

    def enough(n: int) -> bool:
        return reach(bounded(n, shares, least, most)) <= asked * (1 + 1e-12)

    n = _least(enough, int(least.sum()), most.sum() if known.finite else math.inf)
    rate = 0.5 if known.shares is None or total else float(np.average(known.shares, weights=sizes))
    if n * (rate := min(rate, 1 - rate)) < 5 and rate < 0.5:  # Too few cases for a normal curve.
        n = _least(
            lambda own: bool(wilson(rate, own / deff, z)[1] - rate <= asked),
            n,
            min(most.sum(), _MOST),
        )
        notes.append(
            "So few cases are expected that the size follows the long side of Wilson's interval."
        )
    while reach(counts := floats(allocated(n, shares, most))) > asked * (1 + 1e-12):
        n += 1  # Rounding has cost a little.
    columns = {"n": counts} | (
        {"population": sizes.round().astype(np.int64)} if known.finite else {}
    )
    table = keyed(
        known.keys, columns | ({"sd": known.sds} if known.shares is None else {"p": known.shares})
    )
    what = "total" if total else "mean" if known.shares is None else "proportion"
    within = (
        f"{figure(100 * asked, 6)} percentage points" if what == "proportion" else figure(asked, 6)
    )
    of = f" of the {whole:,.0f}" * known.finite
    answer = (
        f"{counted(n, 'row')}{of} give the {what}{known.subject} to within {within}, at a level of "
        f"{percent(level, 9)}."
    )
    if known.keys.width:
        notes.append(
            f"The allocation is {allocation.replace('neyman', 'by Neyman')}, at least two a stratum."
        )
    if total and known.shares is None and n > 1000:
        notes.append(
            "If it follows a column that is known, a draw by that size needs far fewer rows."
        )
    if n < 30 and n < whole:
        notes.append("With so few rows the interval is Student's, and somewhat wider.")
    return SampleSize(answer, table, (*notes, *known.assumed), n)


def _for_difference(
    known: Strata, difference: float, power: float, level: float, deff: float, most: float
) -> tuple[int, str]:
    if not isinstance(difference, Real) or not 0 < abs(difference) < math.inf:
        raise LikelierError("difference must be a number other than 0.")
    gap, z = abs(float(difference)), normal_quantile(level)

    def effective(n: int) -> float:
        return n / deff / max(1 - n / most, 1e-12)

    def for_means(n: int) -> bool:
        df, centre = 2 * n - 2, gap / known.sds[0] * math.sqrt(effective(n) / 2)
        t = -special.stdtrit(df, (1 - level) / 2)
        return bool(centre > 100 * t or not special.nctdtr(df, centre, t) > 1 - power)

    if known.shares is None:
        enough, told = for_means, f"a difference of {figure(gap, 6)} between their means"
    else:
        first = float(known.shares[0])
        second = first + float(difference)
        if not 0 <= second <= 1:
            raise LikelierError(
                f"A proportion of {figure(first)} cannot change by {figure(difference)}. "
                f"For a mean, give {option('sd', 15)}."
            )
        pooled = math.sqrt((first + second) * (1 - (first + second) / 2))
        apart = math.sqrt(first * (1 - first) + second * (1 - second))
        needed = (max(z * pooled + special.ndtri(power) * apart, 0) / gap) ** 2
        enough, told = lambda n: effective(n) >= needed, f"{percent(first)} from {percent(second)}"
    n = _least(enough, 2, max(most, 2))
    verb = "detect" if known.shares is None else "tell"
    return (
        n,
        f"to {verb} {told} with a chance of {percent(power, 9)}, testing at {percent(1 - level, 6)}",
    )


def _for_rare(rare: Any, chance: float, deff: float, size: float) -> tuple[int, str]:
    if (share := check_number("rare", rare, 1e-15, _MOST)) >= 1:
        if size == math.inf or rare > size:
            raise LikelierError(
                "rare is a share under 1, or a number of rows within the population."
            )
        share /= size
    if size == math.inf:
        n = _least(lambda own: own * math.log1p(-share) <= math.log1p(-chance) + 1e-12, 1, size)
        return math.ceil(n * deff), f"of a kind that makes up {percent(share, 6)}"
    count = max(math.ceil(share * size - 1e-6), 1)

    def enough(n: int) -> bool:
        if n > size - count:
            return True
        few, many = sorted((n, count))  # The chance of missing all is the same either way round.
        missed = special.betaln(size - few + 1, few) - special.betaln(size - many - few + 1, few)
        return bool(missed <= math.log1p(-chance) + 1e-10)

    n = min(math.ceil(_least(enough, 1, size) * deff), int(size))
    return n, f"of {count:,} such rows among {size:,.0f}"
