"""Numbers that carry their first and second derivatives, so that a family is only its formula."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from likelier.core.arrays import Floats


@dataclass(frozen=True, slots=True)
class Jet:
    """The last axis runs over separate problems; those before it over their parameters."""

    value: Floats
    gradient: Floats
    hessian: Floats

    __array_ufunc__ = None  # An array on the left then leaves the arithmetic to us.

    @classmethod
    def variables(cls, point: Floats) -> list[Jet]:
        units, flat = np.eye(len(point))[:, :, None], np.zeros((len(point), len(point), 1))
        return [cls(value, unit, flat) for value, unit in zip(point, units, strict=True)]

    def chain(self, value: Floats, slope: Any, curvature: Any) -> Jet:
        """A function of this number, from the function's own derivatives."""
        gradient = self.gradient
        return Jet(
            value, slope * gradient, slope * self.hessian + curvature * gradient * gradient[:, None]
        )

    def chain_with(self, other: Jet, derivatives: Any) -> Jet:
        """A function f of this number u and another v, from f, fu, fv, fuu, fuv and fvv."""
        value, fu, fv, fuu, fuv, fvv = derivatives
        both = self.chain(value, fu, fuu) + other.chain(0 * value, fv, fvv)
        cross = fuv * self.gradient * other.gradient[:, None]
        return Jet(value, both.gradient, both.hessian + cross + cross.swapaxes(0, 1))

    def __add__(self, other: Any) -> Jet:
        if isinstance(other, Jet):
            return Jet(
                self.value + other.value,
                self.gradient + other.gradient,
                self.hessian + other.hessian,
            )
        return Jet(self.value + other, self.gradient, self.hessian)

    def __mul__(self, other: Any) -> Jet:
        if not isinstance(other, Jet):
            return Jet(self.value * other, self.gradient * other, self.hessian * other)
        cross = self.gradient * other.gradient[:, None]
        gradient = self.gradient * other.value + other.gradient * self.value
        hessian = self.hessian * other.value + other.hessian * self.value
        return Jet(self.value * other.value, gradient, hessian + cross + cross.swapaxes(0, 1))

    def __neg__(self) -> Jet:
        return self * -1.0

    def __sub__(self, other: Any) -> Jet:
        return self.__add__(-other)

    def __rsub__(self, other: Any) -> Jet:
        return (-self).__add__(other)

    __radd__, __rmul__ = __add__, __mul__

    def exp(self) -> Jet:
        value = np.exp(self.value)
        return self.chain(value, value, value)

    def log(self) -> Jet:
        return self.chain(np.log(self.value), 1 / self.value, -1 / self.value**2)

    def log_gamma(self) -> Jet:
        x = self.value
        return self.chain(special.gammaln(x), special.digamma(x), special.zeta(2, x))

    def log_logistic(self) -> Jet:
        rest = special.expit(-self.value)
        return self.chain(special.log_expit(self.value), rest, -rest * special.expit(self.value))
