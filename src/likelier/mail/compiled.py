"""The engine for whole mailboxes: the same loops, compiled, on NumPy's arrays."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from likelier.mail.engines import Engine
from likelier.text.compiled import compiled, index_of


class Compiled(Engine):
    is_compiled = True

    def __call__(self, loop: Callable[..., Any], *arguments: Any) -> Any:
        return compiled(loop)(*arguments)

    def text(self, content: bytes) -> Any:
        return np.frombuffer(content, np.uint8)

    def view(self, content: bytearray) -> Any:
        return np.frombuffer(content, np.int64)

    def zeros(self, count: int, kind: Any = "q") -> Any:
        return np.zeros(count, np.int64 if kind == "q" else np.float64)

    def numbers(self, values: Iterable[int]) -> Any:
        return np.fromiter(values, np.int64)

    def sorted(self, values: Any) -> Any:
        values.sort()
        return values

    def fit_in(self, values: Any, bits: int) -> bool:
        return not np.bitwise_or.reduce(values) >> bits

    def distinct_above(self, values: Any, shift: int) -> list[int]:
        starts = np.arange(values[-1] // 2**shift + 2 if len(values) else 0) << shift
        return np.flatnonzero(np.diff(np.searchsorted(values, starts))).tolist()

    def index(self, records: Any) -> tuple[Any, int]:
        return index_of(records[::2])
