"""Loops over tokens. Like the scanner, they run as plain Python or compiled; see ``engines``.

``records`` are sorted by key, two numbers each: the key, and its spam count * 2**32 + its ham count.
Message i has the keys from ``ends[i - 1]`` to ``ends[i]``.
"""

import math
from typing import Any

#: What a change does to a count. Its last bit says spam.
ADD, REMOVE = 0, 2

#: Robinson's: a token's spam rate is drawn to 1/2 as if by so many messages.
_STRENGTH = 0.02
#: A rate nearer to 1/2 than this is no evidence.
_LEAST_DEVIATION = 0.45


def weigh(
    records: Any, keys: Any, places: Any, ends: Any, own: Any, spam: int, ham: int, sums: Any
) -> None:
    """For each message and each of its three parts, add up the log odds of the telling tokens, and
    then their number. ``own`` is 1 or 2 for a message that is to be left out of the ham or spam."""
    first = 0
    for message in range(len(ends)):
        less_ham, less_spam = own[message] & 1, own[message] >> 1
        balance = max(spam - less_spam, 1) / max(ham - less_ham, 1)
        for position in range(first, ends[message]):
            place, key = 2 * places[position], keys[position]
            if place < len(records) and records[place] == key:
                in_spam = (records[place + 1] >> 32) - less_spam
                in_ham = (records[place + 1] & 0xFFFFFFFF) - less_ham
                seen = in_spam + in_ham
                if seen > 0 and in_spam >= 0 and in_ham >= 0:
                    rate = (_STRENGTH / 2 + seen * in_spam / (in_spam + in_ham * balance)) / (
                        _STRENGTH + seen
                    )
                    if abs(rate - 0.5) >= _LEAST_DEVIATION:
                        sums[6 * message + (key & 3)] += math.log(rate / (1 - rate))
                        sums[6 * message + 3 + (key & 3)] += 1
        first = ends[message]


def as_changes(keys: Any, ends: Any, actions: Any) -> None:
    """Put each message's action in two bits after its keys."""
    first = 0
    for message in range(len(ends)):
        for position in range(first, ends[message]):
            keys[position] = keys[position] << 2 | actions[message]
        first = ends[message]


def merge(records: Any, changes: Any, out: Any) -> int:
    """Write the records with the sorted changes made; return how many numbers that is."""
    read = written = position = 0
    while position < len(changes):
        key, counts = changes[position] >> 2, 0
        while read < len(records) and records[read] < key:
            out[written], out[written + 1] = records[read], records[read + 1]
            read, written = read + 2, written + 2
        if read < len(records) and records[read] == key:
            counts, read = records[read + 1], read + 2
        while position < len(changes) and changes[position] >> 2 == key:
            unit = 1 << 32 * (changes[position] & 1)
            counts, position = (
                counts - unit if changes[position] & REMOVE else counts + unit,
                position + 1,
            )
        if counts:
            out[written], out[written + 1], written = key, counts, written + 2
    out[written : written + len(records) - read] = records[read:]
    return written + len(records) - read
