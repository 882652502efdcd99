"""Kernels that decide on each unit as it passes. Their state is by group, and lasts between batches.

``left`` is how many units of a group are still to come, not counting the certain ones: those of at
least the group's cutoff in size. Each kernel returns how many positions it wrote to ``out``.
"""

from likelier.core.arrays import Floats, Ints
from likelier.core.jit import bare_kernel


@bare_kernel
def select_in_turn(groups: Ints, keys: Floats, left: Ints, needed: Ints, out: Ints) -> int:
    """Taking each with the chance needed / left makes every set of that size equally likely."""
    count = 0
    for unit in range(len(groups)):
        group = groups[unit]
        if keys[unit] * left[group] < needed[group]:
            out[count], count = unit, count + 1
            needed[group] -= 1
        left[group] -= 1
    return count


@bare_kernel
def select_by_size(
    groups: Ints, sizes: Floats, keys: Floats, cutoffs: Floats, rates: Floats, wanted: Ints,
    left: Ints, expected: Floats, taken: Ints, out: Ints,
) -> int:  # fmt: skip
    """Chromy's (1979) method. The number taken is always the number expected so far, rounded up with
    the chance of its fraction and else down. So each chance is exact, and so is the total."""
    count = 0
    for unit in range(len(groups)):
        group = groups[unit]
        chosen = sizes[unit] >= cutoffs[group]
        if not chosen:
            left[group] -= 1
            before = expected[group]
            after = min(before + rates[group] * sizes[unit], wanted[group])
            expected[group] = after = after if left[group] else wanted[group]
            was, now, ahead = before - int(before), after - int(after), taken[group] > int(before)
            if int(after) > int(before):
                chosen = not ahead or keys[unit] * was < now
            else:
                chosen = not ahead and keys[unit] * (1 - was) < now - was
            taken[group] += chosen
        if chosen:
            out[count], count = unit, count + 1
    return count


@bare_kernel
def select_at_points(
    groups: Ints, sizes: Floats, cutoffs: Floats, points: Floats, cursors: Ints, ends: Ints,
    left: Ints, passed: Floats, out: Ints, hits: Ints,
) -> int:  # fmt: skip
    """A group's units lie end to end, each as long as its size, or 1. One is taken for each of the
    group's sorted points that it covers, and ``hits`` says which; -1 if it is certain."""
    count = 0
    for unit in range(len(groups)):
        group, size = groups[unit], sizes[unit] if len(sizes) else 1.0
        if size >= cutoffs[group]:
            out[count], hits[count], count = unit, -1, count + 1
            continue
        left[group] -= 1
        passed[group] += size
        while cursors[group] < ends[group] and (
            points[cursors[group]] < passed[group] or not left[group]
        ):
            out[count], hits[count], count = unit, cursors[group], count + 1
            cursors[group] += 1
    return count
