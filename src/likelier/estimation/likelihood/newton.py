"""Newton's method for many small problems at once: their maxima, and their profiles' bounds.

A point has one or two coordinates, on scales without limits, and a column for each problem.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from likelier.core.arrays import Flags, Floats, Ints
from likelier.estimation.likelihood.jets import Jet

#: The log likelihoods of some groups, each at its own point.
type Objective = Callable[[Ints, Floats], Jet]

_MOST_STEPS = 150
#: On a logarithmic scale, no step is longer than this.
_STRIDE = 2.0
#: A bound further than this from the estimate, on a logarithmic scale, is none.
_FAR = 200.0


class Problems(NamedTuple):
    objective: Objective
    groups: Ints
    #: By coordinate and problem: whether it may move.
    free: Flags
    #: By coordinate: whether its scale is a logarithm's.
    logarithmic: Flags

    def take(self, which: Ints | Flags) -> Problems:
        return self._replace(groups=self.groups[which], free=self.free[:, which])


class Summit(NamedTuple):
    """``value`` is NaN where no maximum was reached."""

    point: Floats
    value: Floats
    gradient: Floats
    hessian: Floats
    #: Twice what the last step promised: the square of its length in standard errors.
    gain: Floats


def solve(hessian: Floats, vector: Floats, free: Flags) -> tuple[Floats, Flags]:
    """The free part of -hessian, inverted, times a vector; and whether that part is positive
    definite. Where it is not, its pivots change sign, so that a step still leads uphill."""
    vector = np.where(free, vector, 0.0)
    first = np.where(free[0], -hessian[0, 0], 1.0)
    if len(vector) == 1:
        return vector / np.abs(first), first > 0
    lean = np.where(free[0] & free[1], -hessian[0, 1], 0.0) / np.abs(first)
    second = np.where(free[1], -hessian[1, 1], 1.0) - lean * lean * np.abs(first)
    last = (vector[1] - lean * vector[0]) / np.abs(second)
    return np.array([vector[0] / np.abs(first) - lean * last, last]), (first > 0) & (second > 0)


def maximise(problems: Problems, start: Floats, tolerance: float = 1e-11) -> Summit:
    """Climb until a step promises under ``tolerance``, and then take that step on trust."""
    size, count = start.shape
    found = Summit(
        *(np.full((*shape, count), np.nan) for shape in ((size,), (), (size,), (size, size), ()))
    )
    live = np.flatnonzero(np.isfinite(start).all(axis=0))
    base, trial, height = start[:, live], start[:, live], np.full(len(live), -np.inf)
    for _ in range(_MOST_STEPS):
        if not len(live):
            break
        jet, free = problems.objective(problems.groups[live], trial), problems.free[:, live]
        step, concave = solve(jet.hessian, jet.gradient, free)
        gain = np.where(free, step * jet.gradient, 0).sum(axis=0)
        stride = np.abs(step[problems.logarithmic]).max(axis=0, initial=0)
        better = np.isfinite(jet.value + gain) & ((jet.value >= height) | (concave & (gain < 1e-4)))
        done = better & concave & (gain < tolerance) & (stride < 0.5)
        gradient = jet.gradient + (jet.hessian * step).sum(axis=1)
        for kept, own in zip(
            found, (trial + step, jet.value + gain / 2, gradient, jet.hessian, gain), strict=True
        ):
            kept[..., live[done]] = np.broadcast_to(own, (*kept.shape[:-1], len(live)))[..., done]
        onward = trial + step / np.maximum(stride / _STRIDE, 1)
        base, trial = (
            np.where(better, trial, base),
            np.where(better, onward, (3 * base + trial) / 4),
        )
        height = np.where(better, jet.value, height)
        going = ~done & (height > -np.inf)
        live, base, trial, height = live[going], base[:, going], trial[:, going], height[going]
    return found


def profile_bounds(
    problems: Problems, point: Floats, top: Floats, axis: Ints, reach: Floats, z: float
) -> Floats:
    """Where the profile along each problem's ``axis`` has fallen by z²/2 from ``top``, at ``point``.

    ``reach`` is the first move, for every coordinate. The root of twice the fall is nearly straight in
    the distance, so Newton's method on it takes few steps; a bracket catches those that go astray.
    """
    count = len(top)
    live, out = np.arange(count), np.full(count, np.nan)
    origin, unit = point[axis, live], reach[axis, live]
    problems = problems._replace(free=problems.free & (np.arange(len(point))[:, None] != axis))
    trial, anchor, distance = point + reach, point.copy(), np.ones(count)
    near, far = np.zeros(count), np.full(count, np.inf)
    for _ in range(_MOST_STEPS):
        if not len(live):
            break
        own, lanes, axes = problems.take(live), np.arange(len(live)), axis[live]
        summit = maximise(own, trial[:, live], 1e-2)
        root = np.sqrt(np.maximum(2 * (top[live] - summit.value), 0))
        move = (root - z) * root / (summit.gradient[axes, lanes] * unit[live])
        here, clear = distance[live], ~(np.abs(root - z) < summit.gain)
        near[live] = np.where(clear & (root < z), here, near[live])
        far[live] = np.where(clear & ~(root < z), here, far[live])
        there, low, high = here + move, near[live], np.minimum(far[live], 3 * here)
        there = np.where(
            (low <= there) & (there <= high), there, np.minimum((low + far[live]) / 2, 3 * here)
        )
        done = (np.abs(root - z) < 1e-4) & (summit.gain < 1e-6)
        out[live[done]] = (origin[live] + (here + move) * unit[live])[done]
        endless = (root < z) & (
            np.abs(here * unit[live]) > np.where(problems.logarithmic[axes], _FAR, 1e100)
        )
        out[live[endless]] = np.inf * unit[live[endless]]
        # The other coordinate follows the ridge, or after a failure starts from where it last was.
        ridge = solve(summit.hessian, summit.hessian[:, axes, lanes], own.free)[0]
        drift = np.nan_to_num(ridge * (there - here) * unit[live])
        drift[problems.logarithmic] = np.clip(
            drift[problems.logarithmic], -5 * _STRIDE, 5 * _STRIDE
        )
        anchor[:, live] = np.where(np.isnan(root), anchor[:, live], summit.point)
        trial[:, live] = anchor[:, live] + drift
        trial[axes, live], distance[live] = origin[live] + there * unit[live], there
        live = live[~done & ~endless & (far[live] - near[live] > 1e-12 * here)]
    return out
