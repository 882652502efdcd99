"""The one sum over rows in a Weibull likelihood."""

import math

import numpy as np

from likelier.core.arrays import Floats, Ints
from likelier.core.instructions import at, float_from_bits, signed
from likelier.core.jit import bare_kernel, step

_TERMS = tuple(1 / math.factorial(power) for power in range(12, -1, -1))
_LOG_2 = math.log(2)


@step
def _exp(x: float) -> float:
    """For x of at most 0, to 14 digits. Unlike the C library's, it works on several rows at once."""
    x = x if x > -700 else -700.0
    twos = np.int32(x * (1 / _LOG_2) - 0.5)
    rest, value = x - twos * _LOG_2, 0.0
    for term in _TERMS:
        value = value * rest + term
    return value * float_from_bits(signed(twos) + 1023 << 52)


@bare_kernel
def power_sums(
    logs: Floats, weights: Floats, starts: Ints, ends: Ints, shapes: Floats, out: Floats
) -> None:
    """For each span of rows, the sum of exp(shape * log) and its two derivatives in the shape."""
    for span in range(len(shapes)):
        shape, total, slope, curvature = shapes[span], 0.0, 0.0, 0.0
        for row in range(at(starts[span]), at(ends[span])):
            term = weights[row] * _exp(shape * logs[row])
            total += term
            slope += term * logs[row]
            curvature += term * logs[row] * logs[row]
        out[span, 0], out[span, 1], out[span, 2] = total, slope, curvature
