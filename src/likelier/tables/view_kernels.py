"""Numbering the distinct values of a column of text, straight from Arrow's string views.

A view is two words. It starts with the text's length in 32 bits. Text of up to 12 bytes fills the rest,
padded with zeros; for longer text the second word holds the number of a buffer and a place in it.
"""

from typing import Any

from numpy.typing import NDArray

from likelier.core.arrays import Codes, Flags
from likelier.core.instructions import MIXER, at, word_at
from likelier.core.jit import bare_kernel, step

_LOW, _HALF, _WORD, _INLINE = at(2**32 - 1), at(32), at(8), at(12)
RECENT_BITS = 12


@step
def _address(second: int, buffers: NDArray[Any]) -> int:
    return at(buffers[second & _LOW]) + (second >> _HALF)


@step
def _same(one: int, other: int, length: int) -> bool:
    """Long text is read by the word, the last of which overlaps so as not to pass its end."""
    place, last = at(0), length - _WORD
    while place < last and word_at(one + place) == word_at(other + place):
        place += _WORD
    return place >= last and word_at(one + last) == word_at(other + last)


@bare_kernel
def number_views(
    views: int,
    buffers: NDArray[Any],
    blank: Flags,
    slots: NDArray[Any],
    recent: NDArray[Any],
    firsts: Codes,
    out: Codes,
) -> int:
    """Codes count from 1 as values first appear, in the rows ``firsts``; a blank is 0. Returns how many
    there are, or -1 if ``firsts`` is too short. A slot has a view and its code, and most stay empty."""
    count, mask = 0, at(len(slots) - 1)
    for row in range(len(out)):
        if len(blank) and blank[row]:
            out[row] = 0
            continue
        head, tail = word_at(at(views) + at(16 * row)), word_at(at(views) + at(16 * row + 8))
        # Text that came from a dictionary repeats its very view, so most rows need not be read.
        seen = ((tail ^ tail >> _HALF) * MIXER + head) * MIXER >> at(64 - RECENT_BITS)
        if (recent[seen, 0] == head) & (recent[seen, 1] == tail) & (recent[seen, 2] != 0):
            out[row] = recent[seen, 2]
            continue
        length, mixed, text = head & _LOW, tail, at(0)
        if length > _INLINE:
            text, place = _address(tail, buffers), at(4)
            mixed = word_at(text + length - _WORD)
            while place + _WORD < length:
                mixed = (mixed ^ mixed >> _HALF) * MIXER + word_at(text + place)
                place += _WORD
        mixed = (mixed ^ mixed >> _HALF) * MIXER + head
        slot = (mixed ^ mixed >> _HALF) * MIXER >> _HALF & mask
        while slots[slot, 2] and not (
            slots[slot, 0] == head
            and (
                slots[slot, 1] == tail
                or (length > _INLINE and _same(text, _address(slots[slot, 1], buffers), length))
            )
        ):
            slot = (slot + at(1)) & mask
        if not slots[slot, 2]:
            if count == len(firsts):
                return -1
            firsts[count], count = row, count + 1
            slots[slot, 0], slots[slot, 1], slots[slot, 2] = head, tail, at(count)
        out[row] = recent[seen, 2] = slots[slot, 2]
        recent[seen, 0], recent[seen, 1] = head, tail
    return count
