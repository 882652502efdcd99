"""Kernels over compressed rows. They check each index, since SciPy does not."""

from likelier.core.arrays import Floats, Ints
from likelier.core.instructions import at
from likelier.core.jit import bare_kernel


@bare_kernel
def add_rows(
    offsets: Ints, columns: Ints, values: Floats, classes: Ints, weights: Floats, sums: Floats
) -> bool:
    """Add each row to the sums of its class; return whether all entries are counts in range."""
    sound, width = True, at(sums.shape[1])
    for row in range(len(classes)):
        own, weight = sums[classes[row]], weights[row]
        for entry in range(at(offsets[row]), at(offsets[row + 1])):
            if at(columns[entry]) >= width:
                return False
            own[at(columns[entry])] += weight * values[entry]
            sound &= (values[entry] >= 0) & (values[entry] < 1e300)
    return sound


@bare_kernel
def add_evidence(
    offsets: Ints, columns: Ints, values: Floats, evidence: Floats, scores: Floats
) -> bool:
    """``evidence`` is columns by classes, and ``scores`` rows by classes. Returns as ``add_rows``."""
    sound, width, classes = True, at(len(evidence)), evidence.shape[1]
    for row in range(len(scores)):
        first = 0.0
        for entry in range(at(offsets[row]), at(offsets[row + 1])):
            column, value = at(columns[entry]), values[entry]
            if column >= width:
                return False
            sound &= (value >= 0) & (value < 1e300)
            first += value * evidence[column, 0]
            for label in range(1, classes):
                scores[row, label] += value * evidence[column, label]
        scores[row, 0] += first
    return sound
