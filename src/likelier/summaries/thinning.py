"""Values by group from a file that has too many to hold: a seeded sample of each group."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from likelier.core import limits
from likelier.core.arrays import Floats
from likelier.summaries.groups import GroupedReader, Groups, Rows, code_weights
from likelier.summaries.sample import keys_at, thinned_weights
from likelier.summaries.segments import Segments, held

_LEAST_OF_A_GROUP = 1000


class Thinned(NamedTuple):
    batches: list[Rows]
    groups: Groups
    #: How many there are in all, if some were left out.
    rows: int | None


def thinned(
    reader: GroupedReader,
    check: Callable[[Iterator[Rows]], Iterator[Rows]] = iter,
    *,
    fair: bool = True,
) -> Thinned:
    """``check`` sees all rows. If ``fair``, a second pass keeps any small groups whole."""
    table, most = reader.table, limits.SAMPLE_ROWS
    if table.in_memory or 0 < table.rows <= most:
        batches = reader.fold(lambda own: held(check(own)))
        return Thinned(batches, reader.groups(Segments.uses(batches)), None)

    def draw(rates: Floats) -> tuple[Floats, list[Rows]]:
        """One rate, or one for each code. Gives each code's weight and rows, and those drawn."""

        def summarise(batches: Iterator[Rows]) -> tuple[Floats, list[Rows]]:
            kept = []

            def counted(rows: Rows) -> Rows:
                keys, own = keys_at(0, rows.positions), rates[rows.codes] if rates.ndim else rates
                if rates.ndim and reader.counts:  # It is cases that are drawn.
                    weights = thinned_weights(rows.weights, keys, own)
                    kept.append(rows._replace(weights=weights).where(weights > 0))
                else:
                    kept.append(rows.where(keys < own))
                return rows._replace(values=[1 / rows.weights] * bool(reader.counts))

            return code_weights(map(counted, check(batches)))[[0, -1]], kept

        return reader.fold(summarise, again=rates.ndim > 0)

    (uses, rows), batches = draw(rate := np.array(most / table.rows if table.rows else 0.0))
    groups = reader.groups(uses)
    sizes = groups.totals(rows.round())
    cap = _most_of_each(sizes, most)
    rates = np.where(sizes > cap, cap / np.maximum(groups.totals(uses), 1), 1)
    if not rate or (fair and (reader.counts or rates.min() == 1 or rates.max() > 2 * rate)):
        del batches
        batches = draw(np.append(rates, 0)[groups.positions])[1]
    drawn = sum(np.count_nonzero(groups.positions[own.codes] >= 0) for own in batches)
    return Thinned(batches, groups, None if drawn == sizes.sum() else int(sizes.sum()))


def _most_of_each(sizes: Floats, most: int) -> float:
    """The cap on a group's rows at which all groups together have about ``most``."""
    ranked = np.sort(sizes)
    caps = (most - ranked.cumsum() + ranked) / np.arange(len(ranked), 0, -1)
    return max(float(caps.max()), _LEAST_OF_A_GROUP)
