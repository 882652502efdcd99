"""Loops over tokens' keys. Like the scanner, they run as plain Python or compiled.

Document i has the keys from ``ends[i - 1]`` to ``ends[i]``.
"""

from typing import Any


def keep_distinct(keys: Any, ends: Any, slots: Any) -> None:
    """Close up the keys so that each document has each once. ``slots`` is all 0, and a power of two
    over twice any document's keys. A slot holds where its key went, which frees an earlier one's."""
    read = written = 0
    for document in range(len(ends)):
        first, size = written, 64
        while size < 2 * (ends[document] - read):
            size *= 2
        for position in range(read, ends[document]):
            key = keys[position]
            slot = key >> 2 & size - 1
            while slots[slot] > first and keys[slots[slot] - 1] != key:
                slot = slot + 1 & size - 1
            if slots[slot] <= first:
                keys[written], written = key, written + 1
                slots[slot] = written
        read, ends[document] = ends[document], written


def locate(records: Any, width: int, starts: Any, shift: int, keys: Any, places: Any) -> None:
    """The first record at or after each key. Records are sorted, and are ``width`` numbers each.
    ``starts`` has the first for each value of the bits above ``shift``."""
    for position in range(len(keys)):
        key = keys[position]
        low, high = starts[key >> shift], starts[(key >> shift) + 1]
        while low < high:
            middle = (low + high) // 2
            if records[width * middle] < key:
                low = middle + 1
            else:
                high = middle
        places[position] = low
