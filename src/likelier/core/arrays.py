"""Names for the arrays that pass between packages."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]
#: Unsigned, because a kernel must test every signed index for counting from the end.
Codes: TypeAlias = NDArray[np.uint32]


def kernel_input(values: NDArray[np.generic]) -> Floats:
    """View numbers as contiguous, read-only floats, copying only if they are not.

    Numba compiles a kernel once for each layout and writability, and Polars' own buffers are
    read-only, so every column takes this one form.
    """
    view = np.ascontiguousarray(values, dtype=np.float64).view()
    view.setflags(write=False)
    return view
