"""Two ways to run the scanner and the loops. Loading the compiler takes as long as some hundreds of
messages do without it."""

import sys
from array import array
from collections.abc import Callable, Iterable
from typing import Any

from likelier.text.scanner import KEY_BITS
lazy from likelier.mail.compiled import Compiled

#: From so many bytes of mail, or of stored tokens, compiled code is sooner done; once it is loaded,
#: from far fewer.
WORTH_COMPILING = 600_000


class Engine:
    """Plain Python, on memory views of 64-bit numbers."""

    is_compiled = False

    def __call__(self, loop: Callable[..., Any], *arguments: Any) -> Any:
        return loop(*arguments)

    def text(self, content: bytes) -> Any:
        return content

    def view(self, content: bytearray) -> Any:
        return memoryview(content).cast("q")

    def zeros(self, count: int, kind: Any = "q") -> Any:
        return memoryview(bytearray(8 * count)).cast(kind)

    def numbers(self, values: Iterable[int]) -> Any:
        return memoryview(array("q", values))

    def sorted(self, values: Any) -> Any:
        """The values given may be overwritten."""
        return self.numbers(sorted(values))

    def fit_in(self, values: Any, bits: int) -> bool:
        return not len(values) or bool(min(values) >= 0 and max(values) < 2**bits)

    def distinct_above(self, values: Any, shift: int) -> list[int]:
        """The values of the bits above ``shift``, in order. Compiled, it needs sorted values."""
        return sorted({value >> shift for value in values})

    def index(self, records: Any) -> tuple[Any, int]:
        """The ``starts`` and ``shift`` of ``locate``, which also serve for a key past the last."""
        return [0, len(records) // 2, len(records) // 2], KEY_BITS


def engine_for(size: int) -> Engine:
    if size < WORTH_COMPILING / (100 if "likelier.mail.compiled" in sys.modules else 1):
        return Engine()
    return Compiled()
