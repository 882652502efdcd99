"""A uniform sample of bounded size, which is the whole table until that is too large."""

from collections.abc import Iterator

import numpy as np

from likelier.core import limits
from likelier.core.arrays import Floats
from likelier.tables.part import Batch, joined


def affordable_rows(cells_a_row: int) -> int:
    return min(max(limits.SAMPLE_CELLS // max(cells_a_row, 1), 1000), limits.SAMPLE_ROWS)


def generator(seed: int, stream: int = 0, skip: int = 0) -> np.random.Generator:
    """Not ``default_rng(seed)``: users make data with that, which the keys would then follow."""
    source = np.random.SeedSequence(seed, spawn_key=(0x6C6B, stream))
    return np.random.Generator(np.random.PCG64(source).advance(skip))


def random_keys(seed: int, start: int, count: int) -> Floats:
    """One uniform number a row, which depends only on the seed and the row's position."""
    return generator(seed, skip=start).random(count)


def bounded_sample(batches: Iterator[Batch], size: int, seed: int) -> tuple[Batch, int]:
    """The ``size`` rows with the smallest keys, in their order, and how many there were in all."""
    held: list[Batch] = []
    keys: Floats = np.empty(0)
    keyed = total = 0

    def prune() -> None:
        nonlocal held, keys, keyed
        keys = np.concatenate([keys, random_keys(seed, keyed, total - keyed)])
        keep = keys <= np.partition(keys, size - 1)[size - 1]
        held, keys, keyed = [joined(held).where(keep)], keys[keep], total

    for batch in batches:
        held.append(batch)
        total += batch.frame.height
        if len(keys) + total - keyed > 1.5 * size:
            prune()
    if len(keys) + total - keyed > size:
        prune()
    return joined(held), total
