"""Names for the arrays that pass between packages."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Flags = NDArray[np.bool_]
#: Unsigned, because a kernel must test every signed index for counting from the end.
type Codes = NDArray[np.uint32]

# Once glibc has freed one large block, it keeps freed memory up to that size for reuse (see mallopt).
# Without that, every array of every batch is fresh pages, which cost a third of a pass over a file.
np.empty(31 * 2**20, dtype=np.uint8)


def floats(values: Any) -> Floats:
    return np.asarray(values, dtype=np.float64)


def frozen[Scalar: np.generic](values: NDArray[Scalar]) -> NDArray[Scalar]:
    """A contiguous, read-only view, copied only if it must be.

    Numba compiles a kernel once for each layout and writability, and Polars' own buffers are
    read-only, so every column takes this one form.
    """
    view = np.ascontiguousarray(values).view()
    view.setflags(write=False)
    return view


def kernel_input(values: NDArray[Any]) -> Floats:
    return frozen(np.ascontiguousarray(values, dtype=np.float64))


def offsets_of(sizes: NDArray[Any]) -> Ints:
    """Where each of several runs starts, and then where the last one ends."""
    offsets = np.zeros(len(sizes) + 1, dtype=np.int64)
    np.cumsum(sizes, dtype=np.int64, out=offsets[1:])
    return offsets


def spans(offsets: Ints, runs: Ints) -> tuple[Ints, Ints]:
    """The offsets of some runs laid end to end, and where each of their entries comes from."""
    starts = offsets[runs]
    sizes = offsets[runs + 1] - starts
    ends = offsets_of(sizes)
    return ends, np.repeat(starts - ends[:-1], sizes) + np.arange(ends[-1])
