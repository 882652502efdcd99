"""Kernels over compressed rows. They check each index, since SciPy does not."""

from likelier.core.arrays import Floats, Ints
from likelier.core.instructions import at, prefetch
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
    sound, width, classes = True, at(len(evidence)), at(evidence.shape[1])
    for row in range(len(scores)):
        own, first, last = scores[row], at(offsets[row]), at(offsets[row + 1])
        for entry in range(first, last):
            sound &= (at(columns[entry]) < width) & (values[entry] >= 0) & (values[entry] < 1e300)
        if not sound:
            break
        if classes == 1:  # A sum that stays in a register.
            total = 0.0
            for entry in range(first, last):
                total += values[entry] * evidence[at(columns[entry]), 0]
            own[0] = total
            continue
        for entry in range(first, last):
            prefetch(evidence, at(columns[min(entry + at(8), last - at(1))]) * classes)
            line, value = evidence[at(columns[entry])], values[entry]
            for label in range(classes):
                own[label] += value * line[label]
    return sound
