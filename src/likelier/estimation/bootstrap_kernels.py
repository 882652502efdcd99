"""Resampling a sum without building the resample."""

from likelier.core.arrays import Floats, Ints
from likelier.core.instructions import at
from likelier.core.jit import bare_kernel, step

#: A block has at most 2 to this power of values, so that it stays in the nearest cache.
BLOCK_BITS = 12
_GOLDEN = at(0x9E3779B97F4A7C15)
_MIXERS = at(0xBF58476D1CE4E5B9), at(0x94D049BB133111EB)


@step
def _mixed(state: int) -> int:
    """SplitMix64."""
    state = (state ^ state >> at(30)) * _MIXERS[0]
    state = (state ^ state >> at(27)) * _MIXERS[1]
    return at(state ^ state >> at(31))


@bare_kernel
def resample_sums(
    values: Floats, starts: Ints, draws: Ints, seed: int, squares: bool, out: Floats
) -> None:
    """Add to each resample's row the sum of its ``draws`` from each block, and of their squares.

    A block's length is a power of two, so bits pick a value fairly, and one random word picks five.
    """
    state = at(seed)
    for block in range(len(starts) - 1):
        own = values[starts[block] : starts[block + 1]]
        mask = at(len(own) - 1)
        for resample in range(len(draws)):
            total = square = 0.0
            for _ in range(draws[resample, block] // 5):
                state += _GOLDEN
                word = _mixed(state)
                a, b, c = own[word & mask], own[word >> at(12) & mask], own[word >> at(24) & mask]
                d, e = own[word >> at(36) & mask], own[word >> at(48) & mask]
                total += (a + b) + (c + d) + e
                if squares:
                    square += (a * a + b * b) + (c * c + d * d) + e * e
            state += _GOLDEN
            word = _mixed(state)
            for _ in range(draws[resample, block] % 5):
                a, word = own[word & mask], word >> at(12)
                total, square = total + a, square + a * a
            out[resample, 0] += total
            out[resample, 1] += square
