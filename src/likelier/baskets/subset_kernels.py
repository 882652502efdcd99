"""Kernels that look up the subsets of frequent sets: rules, Apriori's candidates and Fisher's test.

A set's key is the exclusive or of its items' keys, so leaving an item out takes one instruction. A
slot of the index holds the high half of a key and a number above 0. ``fill`` fails if a set meets its
own half-key on the way to its slot, so the first match in a search for a set that is in the index is
that very set. Every subset of a frequent set is in it; a match for any other set must be confirmed.

Since all its subsets are held too, a set has fewer than 32 items, and a subset is a mask of them.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from likelier.baskets.search_kernels import LOG, STOP
from likelier.core.arrays import Codes, Flags, Floats, Ints
from likelier.core.instructions import at, popcount, prefetch, signed
from likelier.core.jit import bare_kernel, step

#: A logged rule is its set, the mask of its consequent, and the counts of its two sides.
RULE = 4
_LOW = 2**32 - 1
_LOG_FACTORIALS = np.array([math.lgamma(count + 1) for count in range(2048)])
_STIRLING = math.log(2 * math.pi) / 2
_MIXERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


class Index(NamedTuple):
    offsets: Ints
    items: NDArray[Any]
    #: A power of two of them, and more than there are sets.
    slots: NDArray[np.uint64]
    seed: int


class Demands(NamedTuple):
    baskets: int
    min_confidence: float
    min_lift: float
    max_consequent: int
    redundant: bool


@step
def _key(index: Index, entry: int) -> int:
    key = (at(index.items[at(entry)]) + at(index.seed)) * _MIXERS[0]
    key = (key ^ key >> at(31)) * _MIXERS[1]
    key = (key ^ key >> at(29)) * _MIXERS[0]
    return at(key ^ key >> at(32))


@step
def _keys(index: Index, row: int, keys: Any) -> tuple[int, int]:
    """Write the keys of a set's items; return their number and the set's key."""
    first, whole = index.offsets[at(row)], at(0)
    size = index.offsets[at(row + 1)] - first
    for position in range(size):
        keys[at(position)] = key = _key(index, first + position)
        whole ^= key
    return size, whole


@step
def _place(slots: Any, key: int) -> int:
    """The slot with this key's high half, or else the empty one where it would go."""
    last = at(len(slots) - 1)
    place = key & last
    while slots[place] and (slots[place] ^ key) >> at(32):
        place = (place + at(1)) & last
    return place


@step
def _find(slots: Any, key: int) -> int:
    return signed(slots[_place(slots, key)] & at(_LOW))


@bare_kernel
def fill(index: Index, numbers: Ints, keys: Any) -> bool:
    """Put each set in the index with its number, unless two of them cannot be told apart."""
    slots, batch = index.slots, keys[1]
    for first in range(0, len(numbers), len(batch)):
        rows = min(len(batch), len(numbers) - first)
        for row in range(rows):
            batch[row] = key = _keys(index, first + row, keys[0])[1]
            prefetch(slots, key & at(len(slots) - 1))
        for row in range(rows):
            place = _place(slots, batch[row])
            if slots[place]:
                return False
            slots[place] = batch[row] >> at(32) << at(32) | at(numbers[first + row])
    return True


@step
def _is_redundant(index: Index, keys: Any, side: int, then: int, count: int, before: int) -> bool:
    """Whether a part of the antecedent, the mask ``side``, gives the consequent as surely."""
    part = (side - 1) & side
    while part:
        key, rest, position = at(0), part, 0
        while rest:
            key ^= keys[position] * at(rest & 1)
            rest, position = rest >> 1, position + 1
        if _find(index.slots, key ^ then) * before >= count * _find(index.slots, key):
            return True
        part = (part - 1) & side
    return False


@bare_kernel
def find_rules(
    index: Index, counts: Ints, span: tuple[int, int], demands: Demands, allowed: Flags,
    scratch: Any, log: Codes, totals: Floats, mode: Ints,
) -> int:  # fmt: skip
    """Count the rules of a span of sets, log them while there is room, and return their number.

    Confidence only falls as a consequent grows, so one grows only by items that pass alone.
    ``allowed`` marks the entries that may be in a consequent, or is empty if all may.
    """
    slots, rules = index.slots, 0
    keys, passed, chosen, grown = scratch[0], scratch[1], scratch[2], scratch[3]
    for row in range(span[0], span[1]):
        if mode[0] == STOP:
            break
        if row + 2 < span[1]:
            size, whole = _keys(index, row + 2, keys)
            for position in range(size):
                prefetch(slots, (whole ^ keys[at(position)]) & at(len(slots) - 1))
        size, whole = _keys(index, row, keys)
        count, found, earlier = counts[row], 0, rules
        for position in range(size if size > 1 else 0):
            if not len(allowed) or allowed[index.offsets[row] + position]:
                passed[at(found)] = position
                found += count / _find(slots, whole ^ keys[at(position)]) >= demands.min_confidence
        depth, mask, chosen[0], grown[0] = 0, 0, 0, 0
        while depth or signed(chosen[0]) < found:
            if signed(chosen[at(depth)]) == found:
                depth -= 1
                mask ^= 1 << signed(passed[chosen[at(depth)] - at(1)])
                continue
            position = signed(passed[chosen[at(depth)]])
            chosen[at(depth)] += at(1)
            then, wider = grown[at(depth)] ^ keys[at(position)], mask | 1 << position
            before = _find(slots, whole ^ then)
            if count / before < demands.min_confidence:
                continue
            after, side = _find(slots, then), ((1 << size) - 1) ^ wider
            if count * demands.baskets / (before * after) >= demands.min_lift and (
                demands.redundant or not _is_redundant(index, keys, side, then, count, before)
            ):
                if mode[0] == LOG and RULE * rules < len(log):
                    cell = at(RULE * rules)
                    log[cell], log[cell + at(1)] = row, wider
                    log[cell + at(2)], log[cell + at(3)] = before, after
                rules += 1
            if depth + 1 < min(size - 1, demands.max_consequent):
                depth, mask = depth + 1, wider
                chosen[at(depth)], grown[at(depth)] = chosen[at(depth - 1)], then
        totals[0] += rules - earlier
        totals[1] += (rules - earlier) * size
    return rules


@bare_kernel
def measure_rules(offsets: Ints, log: Codes) -> tuple[int, int]:
    """The entries of the antecedents and of the consequents."""
    both = after = 0
    for cell in range(0, len(log), RULE):
        both += offsets[log[cell] + 1] - offsets[log[cell]]
        after += signed(popcount(at(log[cell + 1])))
    return both - after, after


@bare_kernel
def write_rules(
    sets: tuple[Ints, NDArray[Any], Ints], log: Codes, baskets: int, starts: tuple[int, int, int],
    ends: Ints, items: NDArray[Any], counts: Ints, measures: Floats,
) -> None:  # fmt: skip
    """Write from the rule and the two entries in ``starts``. Both sides share ``items``."""
    offsets, members, set_counts = sets
    rule, left, right = at(starts[0]), at(starts[1]), at(starts[2])
    for cell in range(0, len(log), RULE):
        row, mask = log[at(cell)], at(log[at(cell + 1)])
        for entry in range(at(offsets[row]), at(offsets[row + 1])):
            bit, mask = mask & at(1), mask >> at(1)
            items[right if bit else left] = members[entry]
            left, right = left + at(1) - bit, right + bit
        count, before, after = set_counts[row], signed(log[at(cell + 2)]), signed(log[at(cell + 3)])
        counts[rule], measures[0, rule], measures[1, rule] = count, count / baskets, count / before
        measures[2, rule] = count * baskets / (before * after)
        rule += at(1)
        ends[0, rule], ends[1, rule] = left, right


@bare_kernel
def count_candidates(index: Index, order: Ints, groups: Ints, keys: Any, out: Ints) -> None:
    """Join the sets of each group, which differ only in their last items, and count by size the
    unions whose other subsets are frequent too. The index holds each set's row, from 1."""
    offsets, items = index.offsets, index.items
    for group in range(len(groups) - 1):
        for one in range(groups[group], groups[group + 1]):
            size, whole = _keys(index, order[one], keys)
            start = offsets[order[one]]
            for other in range(one + 1, groups[group + 1]):
                added, held = offsets[order[other] + 1] - 1, True
                for dropped in range(size - 1):
                    row = _find(index.slots, whole ^ keys[dropped] ^ _key(index, added)) - 1
                    held = row >= 0 and offsets[row + 1] - offsets[row] == size
                    for position in range(size if held else 0):
                        entry = start + position + (position >= dropped)
                        own = items[added if position == size - 1 else entry]
                        held &= items[offsets[row] + position] == own
                    if not held:
                        break
                out[size + 1] += held


@step
def _log_factorial(count: int) -> float:
    if count < len(_LOG_FACTORIALS):
        return _LOG_FACTORIALS[at(count)]  # type: ignore[no-any-return]
    return (count + 0.5) * math.log(count) - count + _STIRLING + 1 / (12 * count)


@step
def _log_choose(whole: int, part: int) -> float:
    return _log_factorial(whole) - _log_factorial(part) - _log_factorial(whole - part)


@step
def _log_fisher(both: int, left: int, right: int, total: int, limit: float) -> float:
    """The logarithm of Fisher's one-sided p-value, or 0 if that is surely above the limit."""
    if both * total <= left * right:
        return 0.0
    first = _log_choose(left, both) + _log_choose(total - left, right - both)
    first -= _log_choose(total, right)
    if first > limit:
        return 0.0
    term = tail = 1.0
    while term > 1e-9 * tail:
        term *= (left - both) / (both + 1) * (right - both) / (total - left - right + both + 1)
        tail, both = tail + term, both + 1
    return first + math.log(tail)


@bare_kernel
def productive(
    index: Index, rows: Ints, baskets: int, limit: float, scratch: Any, counts: Ints, out: Floats,
    sides: Ints,
) -> None:  # fmt: skip
    """For each set and each of its items as the consequent: the largest log p-value of the rule
    against a rule with only part of its antecedent, or any that is above the limit. ``sides`` gets
    the count of the antecedent."""
    keys, subsets = scratch[0], scratch[1]
    for place in range(len(rows)):
        size = _keys(index, rows[place], keys)[0]
        whole, subsets[0], counts[0] = (1 << size) - 1, 0, baskets
        for position in range(size):
            for mask in range(1 << position):
                subsets[mask | 1 << position] = key = subsets[mask] ^ keys[position]
                counts[mask | 1 << position] = _find(index.slots, key)
        for position in range(size):
            then, worst = 1 << position, -math.inf
            part = side = whole ^ then
            while part and worst <= limit:
                part = (part - 1) & side
                both, left, right = counts[whole], counts[side], counts[part | then]
                worst = max(worst, _log_fisher(both, left, right, counts[part], limit))
            out[place, position], sides[place, position] = worst, counts[side]
