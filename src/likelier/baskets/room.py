"""How much an answer may take, stopping work that outgrows it, and finding a threshold that fits."""

import math
import time
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from likelier.baskets.search_kernels import COUNT, END, LOG, STOP
from likelier.core import progress, threads
from likelier.core.arrays import Floats
from likelier.core.errors import LikelierError, check_number, check_whole, option
from likelier.core.words import figure, quoted

#: Seconds spent on counting an answer that will be refused, and then on finding one that fits.
PATIENCE = 1.5
#: Bytes that an itemset or a rule takes while it is built, besides its items.
SET_BYTES, RULE_BYTES = 56, 72


class Size(NamedTuple):
    """Of an answer: its rows, and the items in all of them. These may pass any integer type."""

    rows: float
    entries: float


class Room(NamedTuple):
    """The most that an answer may take."""

    gigabytes: float
    row_bytes: int
    item_bytes: int
    rows: float = math.inf

    def taken(self, size: Size) -> float:
        return (size.rows * self.row_bytes + size.entries * self.item_bytes) / 1e9

    def holds(self, size: Size) -> bool:
        return size.rows <= self.rows and size.entries <= END and self.taken(size) <= self.gigabytes


class Watch:
    """Follows one piece of work. Once the answer has outgrown its room, the kernels only count it,
    for ``patience`` seconds. They stop at the ``deadline`` in any case, and on Ctrl-C."""

    def __init__(self, room: Room, patience: float = 0, deadline: float = math.inf) -> None:
        self.room, self._patience, self._deadline = room, patience, deadline
        self._totals: list[Floats] = []
        self.mode = np.array([LOG])

    def next(self, room: Room) -> Watch:
        """A watch over the next stage of the same work."""
        return Watch(room, self._patience, self._deadline)

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def lasting(self, seconds: float) -> Watch:
        """A like watch for a worker, whose clock is its own."""
        return Watch(self.room, self._patience, time.monotonic() + seconds)

    def absorb(self, size: Size, mode: int) -> None:
        """Take in how a worker's watch ended."""
        self.new_totals()[:2] = size
        if mode != LOG and self.mode[0] != STOP:
            self.mode[0] = mode

    @property
    def fits(self) -> bool:
        return self.mode[0] == LOG and self.room.holds(self.size)

    def new_totals(self) -> Floats:
        """Where one thread adds up its rows and entries; the third number is its own."""
        self._totals.append(totals := np.zeros(3))
        return totals

    @property
    def size(self) -> Size:
        return Size(*(sum(float(own[i]) for own in self._totals) for i in (0, 1)))

    def over[Answer](
        self, name: str, work: Callable[[], Answer], *, brief: bool = False
    ) -> Answer | None:
        """Do the work; None if its answer does not fit. What is surely ``brief`` needs no watching."""
        try:
            with progress.watcher.task(name):
                answer = work() if brief else threads.watched(work, self._look, self._stop)
        except MemoryError:
            self._stop()
            return None
        return answer if self.fits else None

    def _look(self) -> None:
        if self.mode[0] == LOG and not self.room.holds(self.size):
            self.mode[0] = COUNT
            self._deadline = min(self._deadline, time.monotonic() + self._patience)
        if time.monotonic() >= self._deadline:
            self._stop()

    def _stop(self) -> None:
        self.mode[0] = STOP

    def refusal(self, noun: str, threshold: str, fitting: str, others: str) -> LikelierError:
        size = self.size
        over = "more than " if self.mode[0] == STOP or math.isinf(size.rows) else ""
        rows, taken = min(size.rows, 1e300), min(self.room.taken(size), 1e300)
        limit = f"the limit is {option('memory', float(self.room.gigabytes))}"
        if taken <= self.room.gigabytes:
            limit = "that is more than can be held here"
        return LikelierError(
            f"There are {over}{f'{rows:,.0f}' if rows < 2**53 else figure(rows)} {noun} {threshold}, "
            f"which would take {over}{figure(taken, 2)} GB; {limit}. {fitting}{others}"
        )


def descend[Answer](
    attempt: Callable[[int, bool], Answer | None],
    start: int,
    floor: int,
    enough: Callable[[Answer], bool] = lambda _: False,
    finest: float = 1,
) -> tuple[int, Answer | None]:
    """Lower a threshold from above ``start`` until the answer is enough, or the next would not fit.

    ``attempt`` gives None for a threshold that is too low, and is told when no smaller step exists.
    A failure halves the step, down to a ratio of ``finest``.
    """
    count, best, step = start + 1, None, 0.5
    while count > floor and (best is None or not enough(best)):
        lower = max(min(int(count * step), count - 1), floor)
        found = attempt(lower, lower == count - 1)
        if found is not None:
            count, best = lower, found
        elif lower == count - 1 or step >= finest:
            break
        else:
            step = math.sqrt(max(step, lower / count))
    return count, best


def fitting(
    size_at: Callable[[int, float], float | None], start: int, floor: int, noun: str
) -> str:
    """A sentence with a threshold that fits. ``size_at`` takes one and a deadline."""
    deadline = time.monotonic() + PATIENCE
    count, rows = descend(
        lambda count, _: size_at(count, deadline) if time.monotonic() < deadline else None,
        start,
        floor + 1,
        finest=0.9,
    )
    return f"{option('min_count', count)} fits, with {rows:,.0f} {noun}. " if rows else ""


def share(name: str, value: object) -> float:
    """A threshold from 0 to 1, as the fraction that was meant: 0.1 * 3 is three tenths."""
    if isinstance(value, int | float) and 1 < value <= 100:
        raise LikelierError(
            f"{name} is a share from 0 to 1, not {quoted(value)}. "
            f"For {value:g}%, give {option(name, round(value / 100, 12))}."
        )
    return float(Fraction(check_number(name, value, 0, 1)).limit_denominator(10**9))


def least_count(min_support: float | None, min_count: int | None, baskets: int) -> int | None:
    """The fewest baskets that reach a threshold, if there is one.

    >>> least_count(0.28, None, 25), 0.28 * 25
    (7, 7.000000000000001)
    """
    if min_support is not None and min_count is not None:
        raise LikelierError("Give min_support or min_count, not both.")
    if min_count is not None:
        check_whole("min_count", min_count, 1)
        return min(int(min_count), 2**62)
    if min_support is None:
        return None
    support = share("min_support", min_support)
    count = math.floor(support * baskets)
    return max(count + (count / baskets < support), 1)
