"""What one look at a large file's bytes can rule out, so that its cells need fewer checks.

Polars parses numbers fastest while it splits the fields, but then drops a code's leading zeros
unseen. And looking for stray spaces among the bytes costs less than in every cell.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from likelier.core import threads

#: Below this many bytes, there is too little time to save.
WORTHWHILE_BYTES = 4 * 2**20
_STRETCH = 2**18


class Habits(NamedTuple):
    #: Whether some field may start with a zero and another digit.
    zero_led: bool = True
    #: Whether some field may start or end with a space, or start with an apostrophe.
    padded: bool = True


def habits(path: Path, start: int, separator: str) -> Habits:
    """Look at the bytes from ``start`` on."""
    content = np.asarray(np.memmap(path, mode="r"))

    def look(offset: int) -> tuple[bool, bool]:
        own = content[offset : offset + _STRETCH + 2]
        # Line ends, tabs and the quote all come before "#". Taking a few more for edges is safe.
        space = own == ord(" ")
        edge = (own < ord("#")) > space
        edge |= own == ord(separator)
        zero_led = edge[:-2] & (own[1:-1] == ord("0")) & (own[2:] - ord("0") < 10)
        padded = (space[:-1] & edge[1:]) | (edge[:-1] & (space[1:] | (own[1:] == ord("'"))))
        return bool(zero_led.any()), bool(padded.any())

    found = threads.spread(look, range(max(start - 1, 0), len(content), _STRETCH), len(content))
    unfinished = content[-1] == ord(" ")
    return Habits(any(zero for zero, _ in found), any(pad for _, pad in found) or bool(unfinished))
