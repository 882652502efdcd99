"""One family's maximum in every group, with its information, bounds and profile."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from likelier.core.arrays import Flags, Floats, Ints, floats
from likelier.estimation.likelihood.families import GEOMETRIC, GEOMETRIC_FROM_ZERO, REAL, Family
from likelier.estimation.likelihood.jets import Jet
from likelier.estimation.likelihood.newton import Problems, Summit, maximise, profile_bounds, solve
from likelier.estimation.likelihood.sufficient import Reduced

FAILURES = (
    "every row is censored, so no estimate exists",
    "the values do not vary, so the likelihood has no maximum",
    "the likelihood has no maximum, or the search for it did not converge",
)


@dataclass(frozen=True)
class Maximum:
    """Arrays are by parameter and group. Use them with NumPy's warnings off: a failure is NaN."""

    named: Family
    data: Reduced
    fixed: dict[str, float]

    @cached_property
    def family(self) -> Family:
        from_zero = self.named is GEOMETRIC and self.data.sample.mean("zero").any()
        return GEOMETRIC_FROM_ZERO if from_zero else self.named

    @cached_property
    def free(self) -> Flags:
        return np.array([name not in self.fixed for name in self.family.parameters])

    def _problems(self, groups: Ints) -> Problems:
        def objective(some: Ints, point: Floats) -> Jet:
            return self.family.log_likelihood(self.data.sample.take(some), *Jet.variables(point))

        logarithmic = np.array([scale is not REAL for scale in self.family.parameters.values()])
        return Problems(
            objective, groups, np.repeat(self.free[:, None], len(groups), 1), logarithmic
        )

    def _scaled(self, direction: str, values: Floats) -> Floats:
        scales = self.family.parameters.values()
        return np.array([getattr(s, direction)(own) for s, own in zip(scales, values, strict=True)])

    @cached_property
    def _hopeless(self) -> tuple[Flags, Flags]:
        """Groups with no event; and those with one value, past which nothing was censored."""
        sample, name = self.data.sample, self.family.statistics[0]
        flat = (sample.variance(name) == 0) & (self.free.sum() == 2)
        if sample.kept is not None:
            largest = sample.kept.largest
            flat &= ~((np.log(largest) if name == "log" else largest) > sample.mean(name))
        return self.data.events == 0, flat

    @cached_property
    def summit(self) -> Summit:
        start = self._scaled("to", np.array(self.family.start(self.data.rough)))
        for position, (name, scale) in enumerate(self.family.parameters.items()):
            if name in self.fixed:
                start[position] = scale.to(self.fixed[name])
        if len(start) > 1:
            start[~np.isfinite(start)] = 0
        start[:, np.any(self._hopeless, axis=0)] = np.nan
        summit = maximise(self._problems(np.arange(start.shape[1])), start)
        # With no success, say, the estimate lies on an edge, where the data have probability 1.
        edge = np.isinf(start[0]) & (self.family.name != "exponential")
        summit.point[0, edge], summit.value[edge] = start[0, edge], 0
        return summit

    @property
    def failures(self) -> list[Flags]:
        """The groups that have each of ``FAILURES``."""
        censored, flat = self._hopeless
        return [
            censored & (self.data.n > 0),
            flat & ~censored,
            np.isnan(self.summit.value) & ~flat & ~censored,
        ]

    @cached_property
    def estimate(self) -> Floats:
        estimate = self._scaled("back", self.summit.point)
        estimate[~self.free] = np.array(
            [self.fixed[n] for n in self.family.parameters if n in self.fixed]
        )[:, None]
        return estimate

    @property
    def aic(self) -> Floats:
        return floats(2 * self.free.sum() - 2 * self.summit.value)

    @cached_property
    def _covariance(self) -> Floats:
        hessian, free = self.summit.hessian, self.free[:, None]
        return np.array(
            [solve(hessian, unit[:, None] + 0 * hessian[0], free)[0] for unit in np.eye(len(free))]
        )

    @property
    def _spread(self) -> Floats:
        return np.where(self.free[:, None], np.sqrt(np.diagonal(self._covariance).T), np.nan)

    @property
    def se(self) -> Floats:
        return self._spread * self._scaled("slope", self.estimate)

    @property
    def information(self) -> Floats:
        """Observed, by group and free parameter twice."""
        slope = self._scaled("slope", self.estimate)
        return np.moveaxis(
            (-self.summit.hessian / slope / slope[:, None])[self.free][:, self.free], -1, 0
        )

    @cached_property
    def by_wald(self) -> Flags:
        """The groups for which ``bounds`` has had to take the likelihood for a parabola."""
        return np.zeros(len(self.data.n), dtype=np.bool_)

    def bounds(self, z: float) -> Floats:
        """The lower and the upper limits of the likelihood-ratio intervals."""
        point, top = self.summit.point, self.summit.value
        side, axis, group = np.nonzero(
            np.ones((2, 1, 1), dtype=bool) & self.free[:, None] & ~np.isnan(top)
        )
        sign, start = 2.0 * side - 1, point[:, group]
        reach = self._covariance[axis, :, group].T / self._spread[axis, group] * sign * z
        # From an edge, the search starts where the data are all but certain, and goes inwards.
        edge = np.isinf(start[0])
        outwards = edge & (np.sign(start[0]) == sign)
        start[0, edge] = np.sign(start[0, edge]) * 45
        reach[0, edge] = sign[edge] * (45 - np.log(self.data.n[group[edge]]))
        out, own = np.full((2, *point.shape), np.nan), ~outwards
        out[side[outwards], 0, group[outwards]] = sign[outwards] * np.inf
        out[side[own], axis[own], group[own]] = profile_bounds(
            self._problems(group[own]), start[:, own], top[group[own]], axis[own], reach[:, own], z
        )
        lost = np.isnan(out[side, axis, group])
        out[side[lost], axis[lost], group[lost]] = (start + reach)[axis[lost], np.flatnonzero(lost)]
        self.by_wald[group[lost]] = True
        return np.array([self._scaled("back", own) for own in out])

    def profile(self, axis: int, values: Floats) -> Floats:
        """The greatest log likelihood at each of a parameter's values, which are by group and point."""
        groups = np.repeat(np.arange(len(values)), values.shape[1])
        problems, start = self._problems(groups), self.summit.point[:, groups]
        start[axis] = list(self.family.parameters.values())[axis].to(values.ravel())
        problems.free[axis] = False
        found = maximise(problems, start).value
        on_edge = np.isinf(start[axis])
        found[on_edge] = np.where(start[axis] == self.summit.point[axis, groups], 0, -np.inf)[
            on_edge
        ]
        return found.reshape(values.shape)
