"""From UTF-8 to tokens, each a 60-bit hash.

``scan`` runs as plain Python on one message and compiled on many, with the same result. Mail stores
hold these hashes, and models the words behind them, so a change here is a change of format.
"""

from typing import Any
from unicodedata import normalize

#: What a segment gives beside its words: each two neighbours; a word with its digits as 0. With
#: FIELDS it is a mail header, whose names salt their own words, and with TAGS it is HTML.
PAIRS, SHAPES, FIELDS, TAGS = 1, 2, 4, 8
#: The bits of a mode from here up salt its words.
SALT = 16
#: A key's last two bits say where it stood.
TEXT, HEADER, MARKUP = range(3)

KEY_BITS = 60
#: No byte gives more tokens than this.
TOKENS_A_BYTE = 3

# No product may pass 63 bits, where compiled code is undefined. So hashes work on halves of 30.
_LOW, _MIXER, _OTHER_MIXER, _ORIGIN = 2**30 - 1, 0x278DDE6F, 0x2FD611DB, 0x0BF29CE484222325
_LONGEST_WORD = 100
# A character parts words, is a letter, is a word by itself, is one in a script without spaces, or
# cannot be seen. Past ASCII, each kind holds from the code point before it on.
_GAP, _LETTER, _SIGN, _UNSPACED, _UNSEEN = range(5)
_KINDS = (
    0x80, _GAP, 0xA2, _SIGN, 0xA6, _GAP, 0xAD, _UNSEEN, 0xAE, _GAP, 0xC0, _LETTER, 0xD7, _GAP,
    0xD8, _LETTER, 0x589, _GAP, 0x590, _LETTER, 0x600, _GAP, 0x620, _LETTER, 0x6D4, _GAP,
    0x6D5, _LETTER, 0x964, _GAP, 0x966, _LETTER, 0xE00, _UNSPACED, 0x10A0, _LETTER, 0x1360, _GAP,
    0x1369, _LETTER, 0x1780, _UNSPACED, 0x1800, _LETTER, 0x2000, _GAP, 0x200B, _UNSEEN, 0x2010, _GAP,
    0x2060, _UNSEEN, 0x2070, _SIGN, 0x2C00, _LETTER, 0x2E00, _GAP, 0x3040, _UNSPACED, 0xA4D0, _LETTER,
    0xE000, _GAP, 0xF900, _UNSPACED, 0xFB00, _LETTER, 0xFE00, _UNSEEN, 0xFE10, _GAP, 0xFEFF, _UNSEEN,
    0xFF00, _GAP, 0x10000, _LETTER, 0x1F000, _SIGN, 0x20000, _UNSPACED, 0xE0000, _UNSEEN, 0x200000,
)  # fmt: skip


def folded(text: str) -> bytes:
    """The form that ``scan`` takes. It lowers ASCII by itself.

    >>> folded("ＦＲＥＥ Straße")
    b'free strasse'
    """
    if not text.isascii():
        text = normalize("NFKC", text).casefold()
    return text.encode(errors="replace")


def mixed(state: int, value: int) -> int:
    """Both together, times a 60-bit odd number modulo 2**60, with the high half folded in."""
    low, high = (state ^ value) & _LOW, (state ^ value) >> 30
    product = low * _MIXER
    high = (product >> 30) + high * _MIXER + low * _OTHER_MIXER & _LOW
    return high << 30 | (product ^ high) & _LOW


def emit(keys: Any, spans: Any, count: int, key: int, start: int, stop: int, flag: int) -> int:
    keys[count] = key
    if len(spans):
        spans[3 * count], spans[3 * count + 1], spans[3 * count + 2] = start, stop, flag
    return count + 1


#: What ``scan`` calls.
STEPS = mixed, emit


def scan(data: Any, bounds: Any, modes: Any, keys: Any, spans: Any, ends: Any) -> int:
    """Write the tokens of each segment, and in ``ends`` how many there are so far.

    Segment i lies from ``bounds[i]`` to ``bounds[i + 1]``. If ``spans`` has room, it gets where each
    token starts and stops, and the flag that made it.
    """
    count = 0
    for segment in range(len(modes)):
        at, last, mode = bounds[segment], bounds[segment + 1], modes[segment]
        salt, named = mixed(_ORIGIN, mode // SALT), not mode & FIELDS
        part = HEADER if mode & FIELDS else TEXT
        previous, before, joins = -1, at, False
        outside, outside_start = -1, at  # The word before a tag, which pairs with the one after.
        while at < last:
            if not named:
                salt, previous, named = _ORIGIN, -1, True
                while at < last and data[at] != 58 and data[at] != 10:
                    salt = mixed(salt, data[at] | 32)
                    at += 1
                continue
            start, word, shape, kind, width = at, salt, salt, _GAP, 0
            while at < last:
                point, width = int(data[at]), 1
                if 97 <= point | 32 <= 122:
                    point |= 32
                    word, at = (word & _LOW) * _MIXER + (word >> 30) + point, at + 1
                    shape = (shape & _LOW) * _MIXER + (shape >> 30) + point
                    continue
                kind = _LETTER if 48 <= point <= 57 else _SIGN if point == 36 else _GAP
                if point >= 192:
                    width = min(2 if point < 224 else 3 if point < 240 else 4, last - at)
                    point &= 127 >> width
                    for place in range(at + 1, at + width):
                        point = point << 6 | data[place] & 63
                    place = 0
                    while point >= _KINDS[place + 2]:
                        place += 2
                    kind = _KINDS[place + 1]
                if kind == _UNSEEN and at > start:
                    at += width
                    continue
                if kind in (_GAP, _UNSEEN) or (kind != _LETTER and at > start):
                    break
                word, at = (word & _LOW) * _MIXER + (word >> 30) + point, at + width
                shape = (
                    (shape & _LOW) * _MIXER + (shape >> 30) + (48 if 48 <= point <= 57 else point)
                )
                if kind != _LETTER:
                    break
            if at == start:
                at, joins = at + width, False
                following = data[at] if at < last else 0
                if mode & FIELDS and data[start] == 10 and following > 32:
                    named = False
                elif part == MARKUP and data[start] == 62:
                    part, previous, before = TEXT, outside, outside_start
                elif mode & TAGS and part == TEXT and data[start] == 60 and following > 32:
                    part, outside, outside_start, previous = MARKUP, previous, before, -1
            elif at - start <= _LONGEST_WORD:
                unspaced = kind == _UNSPACED and at - start == width and data[start] >= 224
                key = mixed(word, 0)
                count = emit(keys, spans, count, key & -4 | part, start, at, 0)
                if mode & SHAPES and shape != word:
                    count = emit(keys, spans, count, mixed(shape, 2) & -4 | part, start, at, SHAPES)
                if previous >= 0 and (mode & PAIRS or (joins and unspaced)):
                    count = emit(
                        keys,
                        spans,
                        count,
                        mixed(mixed(previous, 3), key) & -4 | part,
                        before,
                        at,
                        PAIRS,
                    )
                previous, before, joins = key, start, unspaced
        ends[segment] = count
    return count
