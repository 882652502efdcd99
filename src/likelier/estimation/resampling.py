"""A statistic on resamples of the rows, and on the rows with some left out."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from likelier.core import progress, threads
from likelier.core.arrays import Floats, floats, kernel_input, offsets_of
from likelier.core.errors import LikelierError
from likelier.core.words import quoted
from likelier.estimation.bootstrap_kernels import BLOCK_BITS, resample_sums

#: Statistics that need only a sum and a sum of squares, from the count, the mean and the squares.
OF_MOMENTS: dict[str, Callable[[int, Any, Any], Any]] = {
    "mean": lambda n, mean, squares: mean,
    "total": lambda n, mean, squares: n * mean,
    "variance": lambda n, mean, squares: np.maximum(squares, 0) / (n - 1),
    "sd": lambda n, mean, squares: np.sqrt(np.maximum(squares, 0) / (n - 1)),
}
_RESAMPLES_A_TASK = 256
_JACKKNIFE_PARTS = 1000


class Resampled(NamedTuple):
    estimate: float
    replicates: Floats
    #: The statistic without each row, or each part of the rows.
    jackknife: Callable[[], Floats]


def of_moments(name: str, x: Floats, resamples: int, random: np.random.Generator) -> Resampled:
    """How many draws fall in each block is multinomial, and within it they are uniform."""
    statistic, n = OF_MOMENTS[name], len(x)
    mean = x[0] + (x - x[0]).mean()
    gaps, rest = kernel_input(x - mean), n % 2**BLOCK_BITS
    sizes = np.array(
        [2**BLOCK_BITS] * (n >> BLOCK_BITS) + [1 << b for b in range(BLOCK_BITS) if rest >> b & 1]
    )
    starts, sums, firsts = (
        offsets_of(sizes),
        np.zeros((resamples, 2)),
        range(0, resamples, _RESAMPLES_A_TASK),
    )

    def task(job: tuple[int, np.random.Generator]) -> None:
        out, own = sums[job[0] : job[0] + _RESAMPLES_A_TASK], job[1]
        draws = own.multinomial(n, sizes / n, len(out))
        resample_sums(
            gaps, starts, draws, int(own.integers(2**63)), name in ("variance", "sd"), out
        )

    threads.spread(
        task, list(zip(firsts, random.spawn(len(firsts)), strict=True)), n * resamples // 20
    )
    squares = float(gaps @ gaps)
    return Resampled(
        float(statistic(n, mean, squares)),
        statistic(n, mean + sums[:, 0] / n, sums[:, 1] - sums[:, 0] ** 2 / n),
        lambda: statistic(max(n - 1, 2), -gaps / (n - 1), squares - gaps**2 * n / (n - 1)),
    )


def of_median(x: Floats, resamples: int, random: np.random.Generator) -> Resampled:
    """A resample's middle is the sample's at the middle of so many uniform numbers, which is Beta."""
    x, n = np.sort(x), len(x)
    lower, upper = (n - 1) // 2, n // 2
    first = random.beta(lower + 1, n - lower, resamples)
    second = first + (1 - first) * random.beta(1, n - upper, resamples) * (upper > lower)

    def jackknife() -> Floats:
        left_out = np.arange(n)
        return floats(
            np.mean([x[rank + (left_out <= rank)] for rank in ((n - 2) // 2, (n - 1) // 2)], axis=0)
        )

    replicates = x.take((np.array([first, second]) * n).astype(np.int64), mode="clip").mean(axis=0)
    return Resampled(float(x[lower] + x[upper]) / 2, replicates, jackknife)


def as_number(value: Any, source: str) -> float:
    """What a user's function gave."""
    value = getattr(value, "estimate", value)
    value = value.item() if getattr(value, "shape", None) in ((), (1,), (1, 1)) else value
    if value is not None and not isinstance(value, Real):
        raise LikelierError(f"{source} must give one number, not {quoted(value)}.")
    return math.nan if value is None else float(value)


def of_function(
    statistic: Callable[[Any], Any], rows: Any, resamples: int, random: np.random.Generator
) -> Resampled:
    n = len(rows)

    def value(chosen: Any) -> float:
        progress.watcher.advance()
        return as_number(statistic(rows[chosen]), "statistic")

    def jackknife() -> Floats:
        parts = random.permutation(n) % _JACKKNIFE_PARTS
        return np.array(
            [value(np.flatnonzero(parts != part)) for part in range(min(n, _JACKKNIFE_PARTS))]
        )

    with progress.watcher.task("Resampling", resamples):
        estimate = value(np.arange(n))
        return Resampled(
            estimate,
            np.array([value(random.integers(0, n, n)) for _ in range(resamples)]),
            jackknife,
        )
