"""The scanner and its kin as kernels. This is the one module of the package that loads NumPy."""

from functools import cache

import numpy as np

from likelier.core.arrays import Ints, offsets_of
from likelier.core.jit import allow_steps, kernel
from likelier.text.scanner import KEY_BITS, STEPS

#: The compiled form of a loop that also runs as plain Python.
compiled = cache(kernel)
allow_steps(STEPS)


def index_of(keys: Ints) -> tuple[Ints, int]:
    """For sorted keys, the ``starts`` and ``shift`` with which ``locate`` takes about one step."""
    bits = max(len(keys).bit_length(), 1)
    sizes = np.bincount(keys >> KEY_BITS - bits, minlength=2**bits + 1)
    return offsets_of(sizes), KEY_BITS - bits
