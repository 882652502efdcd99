"""Weight, mean and spread of a column, class by class."""

from typing import Self

import msgspec
import numpy as np

from likelier.core.arrays import Codes, Floats, Ints
from likelier.core.envelope import require
from likelier.core.errors import LikelierError
from likelier.summaries.kernels import class_moments

#: What is left of a difference below this share of its terms is rounding.
ROUNDING = 1e-12


class Moments(msgspec.Struct, frozen=True, tag="moments"):
    """Centred moments, which merge without the cancellation of raw sums of squares."""

    weight: Floats
    mean: Floats
    squares: Floats

    def __post_init__(self) -> None:
        require(
            self.weight.shape == self.mean.shape == self.squares.shape, "moments differ in size"
        )

    @classmethod
    def of(cls, values: Floats, classes: Codes, weights: Floats, totals: Floats) -> Self:
        """The moments of the values that are not blank; ``totals`` are the classes' weights."""
        out = np.zeros((3, len(totals)))
        class_moments(values, classes, weights, totals, out)
        return cls(out[0], out[1], out[2])

    @classmethod
    def pooled(cls, parts: list[Moments], signs: Floats, classes: Ints, count: int) -> Self:
        """Merge the parts' classes, laid end to end, into ``classes``; a sign of -1 takes one out."""
        weight = np.concatenate([part.weight for part in parts]) * signs
        mean = np.concatenate([part.mean for part in parts])
        squares = np.concatenate([part.squares for part in parts]) * signs

        def summed(terms: Floats) -> Floats:
            return np.bincount(classes, terms, count).astype(np.float64)

        def net(terms: Floats) -> Floats:
            total = summed(terms)
            return np.where(np.abs(total) > ROUNDING * summed(np.abs(terms)), total, 0.0)

        origin = np.zeros(count)
        origin[classes[weight > 0]] = mean[weight > 0]
        total = net(weight)
        centre = origin + summed(weight * (mean - origin[classes])) / np.where(total, total, np.inf)
        terms = squares + weight * (mean - centre[classes]) ** 2
        centre = np.where(net(weight * mean), centre, 0.0)
        pooled = cls(total, np.where(total, centre, 0.0), np.where(total, net(terms), 0.0))
        if (signs < 0).any():
            gross, left = (
                summed(np.abs(terms))[total > 0].max(initial=0),
                pooled.overall()[2],
            )
            if 1e-26 * gross < left < 1e-9 * gross:
                raise LikelierError(
                    "The rows to take out hold values so extreme that they have swamped the digits of "
                    "the rest. Fit the remaining rows anew."
                )
        return pooled

    @classmethod
    def each_pooled(
        cls, columns: list[list[Moments]], signs: Floats, classes: Ints, count: int
    ) -> list[Self]:
        """As ``pooled``, for many columns in one go."""
        if not columns or (signs < 0).any():
            return [cls.pooled(own, signs, classes, count) for own in columns]
        size, parts = len(columns), [part for own in columns for part in own]
        places = (np.arange(size)[:, None] * count + classes).ravel()
        whole = cls.pooled(parts, np.tile(signs, size), places, size * count)
        arrays = (own.reshape(size, count) for own in (whole.weight, whole.mean, whole.squares))
        return list(map(cls, *arrays, strict=True))

    @property
    def smallest(self) -> float:
        return float(min(self.weight.min(initial=0), self.squares.min(initial=0)))

    @property
    def classes(self) -> int:
        return len(self.weight)

    def overall(self) -> tuple[float, float, float]:
        """The weight, mean and centred squares of all classes together."""
        total, origin = float(self.weight.sum()), float(self.mean[self.weight.argmax()])
        centre = origin + float(self.weight @ (self.mean - origin)) / (total or 1)
        return total, centre, float(self.squares.sum() + self.weight @ (self.mean - centre) ** 2)
