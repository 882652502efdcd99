"""Counting given sets in each stratum of baskets, and testing them across the strata."""

import math
from typing import Any

from likelier.core.arrays import Codes, Floats, Ints
from likelier.core.instructions import at, popcount
from likelier.core.jit import bare_kernel, step


@bare_kernel
def tally(
    baskets: tuple[Ints, Codes], holders: tuple[Ints, Codes], strata: Ints, sets: tuple[Ints, Codes],
    groups: tuple[Ints, Codes], slots: Ints, words: Ints, bits: Any, out: Codes,
) -> None:  # fmt: skip
    """Count sets, which are grouped by their rarest items, in the baskets that hold those.

    A group's other items get bitsets over these baskets, in which a word has one stratum's bits
    alone. ``holders`` lists each item's baskets by rising stratum. ``slots`` is all 0, before and
    after. Those other items are in no fewer baskets each, which bounds ``bits``.
    """
    for rarest in range(len(groups[0]) - 1):
        first, last, used = groups[0][rarest], groups[0][rarest + 1], 0
        if first == last:
            continue
        width = (holders[0][rarest + 1] - holders[0][rarest]) // 64 + out.shape[1]
        for member in range(first, last):
            for entry in range(sets[0][groups[1][member]], sets[0][groups[1][member] + 1]):
                if not slots[sets[1][entry]]:
                    used += 1
                    slots[sets[1][entry]] = used * width
        for word in range((used + 1) * width):
            bits[at(word)] = 0
        bit = 0
        for holder in range(holders[0][rarest], holders[0][rarest + 1]):
            basket = holders[1][holder]
            if bit & 63 and words[bit >> 6] != strata[basket]:
                bit = (bit | 63) + 1
            words[bit >> 6], entry = strata[basket], at(baskets[0][basket])
            while True:  # A basket's items rise, so this one is the last that matters.
                item = baskets[1][entry]
                bits[at(slots[item] + (bit >> 6))] |= at(1) << at(bit & 63)
                if item == rarest:
                    break
                entry += at(1)
            bit += 1
        filled = at((bit + 63) >> 6)
        for member in range(first, last):
            row = groups[1][member]
            for word in range(filled):
                bits[word] = ~at(0)
            for entry in range(sets[0][row], sets[0][row + 1]):
                own = at(slots[sets[1][entry]])
                for word in range(filled):
                    bits[word] &= bits[own + word]
            for word in range(filled):
                out[row, at(words[word])] += popcount(bits[word])
        for member in range(first, last):
            for entry in range(sets[0][groups[1][member]], sets[0][groups[1][member] + 1]):
                slots[sets[1][entry]] = 0


@step
def _fitted(left: float, right: float, total: float, odds: float) -> float:
    """The first cell of the table with these margins and this odds ratio."""
    linear = total + (left + right) * (odds - 1)
    root = math.sqrt(max(linear * linear - 4 * (odds - 1) * odds * left * right, 0.0))
    return 2 * odds * left * right / (linear + root)


@step
def _log_tail(score: float) -> float:
    if score < 30:
        return math.log(math.erfc(score / math.sqrt(2)) / 2)
    return -score * score / 2 - math.log(score * math.sqrt(2 * math.pi))


@step
def _log_stratified(margins: Floats, strata: int, observed: float, limit: float) -> float:
    """The log p-value of so many baskets with both sides, given each stratum's margins; or 0 if
    the Mantel-Haenszel score leaves it no hope of reaching the limit.

    This is Skovgaard's double saddlepoint approximation to the exact conditional test, with his
    second continuity correction. Unlike a chi-square, it holds far into the tail of small counts.
    """
    excess, variance = observed - 0.5, 0.0
    for stratum in range(strata):
        left, right, total = margins[stratum, 0], margins[stratum, 1], margins[stratum, 2]
        excess -= left * right / total
        variance += left * right * (total - left) * (total - right) / total**3
    if excess <= math.sqrt(max(-limit - 3, 1.0) * variance) or not strata:
        return 0.0
    low, high = 0.0, 50.0
    log_odds = math.log1p(excess / variance)
    for _ in range(100):  # Newton's method, kept inside a bracket.
        gap, variance, odds = observed - 0.5, 0.0, math.exp(log_odds)
        for stratum in range(strata):
            left, right, total = margins[stratum, 0], margins[stratum, 1], margins[stratum, 2]
            margins[stratum, 3] = both = _fitted(left, right, total, odds)
            neither = total - left - right + both
            gap -= both
            variance += 1 / (1 / both + 1 / (left - both) + 1 / (right - both) + 1 / neither)
        if abs(gap) < 1e-5 * math.sqrt(variance):
            break
        low, high = (log_odds, high) if gap > 0 else (low, log_odds)
        log_odds += gap / variance
        log_odds = log_odds if low < log_odds < high else (low + high) / 2
    deviance = log_ratio = 0.0
    for stratum in range(strata):
        left, right, total = margins[stratum, 0], margins[stratum, 1], margins[stratum, 2]
        both = margins[stratum, 3]
        one, other = max(left - both, 1e-300), max(right - both, 1e-300)
        neither, rest, others = total - left - right + both, total - left, total - right
        deviance += both * math.log(both * total / (left * right))
        deviance += one * math.log(one * total / (left * others))
        deviance += other * math.log(other * total / (rest * right))
        deviance += neither * math.log(neither * total / (rest * others))
        spread = both * neither * (one + other) + one * other * (both + neither)
        log_ratio += math.log(spread * total / (left * right * rest * others))
    root = math.sqrt(2 * deviance)
    log_wald = math.log(2 * math.sinh(log_odds / 2)) + (math.log(variance) + log_ratio) / 2
    return _log_tail(root + (log_wald - math.log(root)) / root)


@bare_kernel
def retest(counts: Codes, limit: float, margins: Floats, log_p: Floats) -> None:
    """Repeat the tests of ``productive`` within strata, and keep each rule's largest log p-value.

    ``counts`` is by mask of a set's items, by set and by stratum.
    """
    whole = len(counts) - 1
    for row in range(len(log_p)):
        for position in range(log_p.shape[1]):
            then, worst = 1 << position, log_p[row, position]
            part = side = whole ^ then
            if whole == 3 and position and log_p[row, 0] <= limit:  # A pair is one test.
                worst, part = log_p[row, 0], 0
            while part and worst <= limit:
                part, strata, observed = (part - 1) & side, 0, 0.0
                for stratum in range(counts.shape[2]):
                    left, right = counts[side, row, stratum], counts[part | then, row, stratum]
                    total = counts[part, row, stratum]
                    if 0 < left < total and 0 < right < total:
                        margins[strata, 0], margins[strata, 1] = left, right
                        margins[strata, 2] = total
                        strata, observed = strata + 1, observed + counts[whole, row, stratum]
                worst = max(worst, _log_stratified(margins, strata, observed, limit))
            log_p[row, position] = worst
