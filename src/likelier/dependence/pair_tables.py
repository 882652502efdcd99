"""What the cross tables of all pairs show: their information, and a valid p-value for each."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy import special

from likelier.core import threads
from likelier.core.arrays import Flags, Floats, Ints, kernel_input, offsets_of
from likelier.dependence.pair_kernels import PACK, STATISTICS, cross_packs, strip_statistics
from likelier.dependence.tables import Fisher
from likelier.dependence.variables import Levels
from likelier.summaries.groups import UNWEIGHTED

#: The rows of what ``pair_figures`` gives.
FIGURES = ("n", "mutual_information", "strength", "p_value")


def pair_figures(
    levels: Sequence[Levels], binned: Flags, weights: Floats | None, *, first_only: bool
) -> Floats:
    """For each column against each later one, over the rows that have both.

    Every column has a slot for its blank, and then one for each level.
    """
    starts, rows = offsets_of(np.array([own.size + 1 for own in levels])), len(levels[0].codes)
    members: list[list[int]] = []
    packs, slots, used = (
        np.empty((len(levels), rows), np.uint8),
        np.full((len(levels), PACK, 6), -1),
        PACK,
    )
    sizes = np.zeros(len(levels), dtype=np.int64)
    for column, own in enumerate(levels):
        skipped = int(own.codes.min())
        size = own.size + 1 - skipped
        if used == PACK or used * size > PACK or len(members[-1]) == slots.shape[2]:
            packs[len(members)], used = 0, 1
            members.append([])
        pack = len(members) - 1
        packs[pack] += (own.codes.astype(np.uint8) - np.uint8(skipped)) * np.uint8(used)
        slots[pack, :, len(members[-1])] = starts[column] + skipped + np.arange(PACK) // used % size
        members[-1].append(column)
        sizes[pack] = used = used * size
    each = UNWEIGHTED if weights is None else kernel_input(weights)

    def figures(pack: int) -> list[Floats]:
        out, tally = np.zeros((sizes[pack], starts[-1])), np.zeros(2 * PACK * PACK, dtype=np.uint32)
        cross_packs(
            packs[: len(members)], sizes, pack, each, slots, tally, np.zeros(PACK * PACK), out
        )
        out[:, starts[:-1]] = 0
        found = []
        for position, column in enumerate(members[pack]):
            own = (
                np.arange(starts[column] + 1, starts[column + 1])[:, None]
                == slots[pack, : sizes[pack], position]
            )
            later = starts[column + 1 :]
            if len(later) > 1 and not (first_only and column):
                strip = np.ascontiguousarray(own @ out[:, later[0] :])
                found.append(
                    _figures(strip, later - later[0], binned[column], binned[column + 1 :])
                )
        return found

    parts = threads.spread(
        figures, range(1 if first_only else len(members)), rows * len(members) ** 2
    )
    return np.hstack([own for part in parts for own in part])


def _figures(strip: Floats, starts: Ints, own_binned: bool, binned: Flags) -> Floats:
    """Of one column's tables with several others, side by side."""
    found, room = np.full((len(binned), STATISTICS), np.nan), np.empty((PACK + 1, PACK + 1))
    strip_statistics(
        strip, starts, bool(own_binned), binned, room, room.T, np.empty((4, PACK + 1)), found
    )
    n, information, entropy, df, pearson, trend, part, pooled, pooled_df = found.T[:9]
    with np.errstate(divide="ignore", invalid="ignore"):
        # Linfoot's coefficient is a normal pair's correlation. Joe's scaling lets any pair reach 1.
        chance = np.minimum(df / (2 * n), 0.9 * entropy)
        strength = np.sqrt(
            np.expm1(-2 * np.maximum(information - chance, 0)) / np.expm1(-2 * (entropy - chance))
        )
    exact, merged = ~np.isnan(found[:, 9]), ~np.isnan(pooled)
    ordered = (own_binned | binned) & (df > part)
    # Where bins have an order, the trend along it and the rest are tested apart.
    rest = (
        np.where(ordered, np.maximum(pearson - trend, 0), pearson),
        np.where(ordered, df - part, df),
    )
    p_value = special.chdtrc(
        np.where(merged, pooled_df, rest[1]), np.where(merged, pooled, rest[0])
    )
    p_value[exact] = [_exact_p_value(*own) for own in found[exact, 9:].tolist()]
    least = np.minimum(special.chdtrc(part[ordered], trend[ordered]), p_value[ordered])
    p_value[ordered] = least * (2 - least)
    return np.array([n, information, np.minimum(strength, 1) + 0.0, p_value])


@lru_cache(2**16)
def _exact_p_value(*cells: float) -> float:
    return Fisher(np.reshape(cells, (2, 2))).p_value()
