"""What a likelihood sees of the data: a few means by group, and rows only where those do not do."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from likelier.core import threads
from likelier.core.arrays import Floats, Ints, floats, kernel_input, spans
from likelier.estimation.likelihood.jets import Jet
from likelier.estimation.likelihood.weibull_kernels import power_sums
from likelier.summaries.powers import Powers
from likelier.summaries.segments import Segments

#: From rows and two parameters: log survival and its derivatives, as ``Jet.chain_with`` takes them.
type Survival = Callable[[Floats, Floats, Floats], Any]

_PIECE = 2**15


@dataclass(frozen=True)
class Kept:
    """Rows by group. Long groups are cut into pieces, so that threads share them."""

    rows: Segments

    @cached_property
    def _pieces(self) -> tuple[Ints, Ints]:
        """Where the pieces start, and for each group where its pieces start."""
        offsets = self.rows.offsets
        cuts = np.union1d(offsets, np.arange(0, offsets[-1], _PIECE))
        return cuts, np.searchsorted(cuts, offsets)

    @cached_property
    def largest(self) -> Floats:
        out, filled = np.full(len(self.rows.offsets) - 1, -np.inf), np.diff(self.rows.offsets) > 0
        out[filled] = np.maximum.reduceat(self.rows.values[0], self.rows.offsets[:-1][filled])
        return out

    @cached_property
    def weights(self) -> Floats:
        return kernel_input(self.rows.full_weights)

    @cached_property
    def logs(self) -> Floats:
        """Of each value over its group's largest."""
        return kernel_input(
            np.log(self.rows.values[0] / np.repeat(self.largest, np.diff(self.rows.offsets)))
        )

    def summed(
        self, groups: Ints, work: Callable[[Ints, Ints], Floats], width: int, cost: int
    ) -> Floats:
        """Add up, by position in ``groups``, what ``work`` makes of pieces and their positions."""
        cuts, firsts = self._pieces
        ends, pieces = spans(firsts, groups)
        owners, running = (
            np.repeat(np.arange(len(groups)), np.diff(ends)),
            np.diff(cuts)[pieces].cumsum(),
        )
        starts = np.flatnonzero(np.diff(running * cost // (8 * _PIECE), prepend=-1))
        tasks = [slice(*span) for span in pairwise([*starts, len(pieces)])]
        parts = threads.spread(
            lambda own: work(pieces[own], owners[own]), tasks, running[-1:].sum() * cost // 4
        )
        sums = np.concatenate([np.empty((0, width)), *parts])
        return np.array(
            [np.bincount(owners, column, len(groups)) for column in sums.T], dtype=np.float64
        )

    def power_sums(self, groups: Ints, shapes: Floats) -> Floats:
        cuts, logs, weights = self._pieces[0], self.logs, self.weights

        def work(pieces: Ints, owners: Ints) -> Floats:
            out = np.empty((len(pieces), 3))
            power_sums(logs, weights, cuts[pieces], cuts[pieces + 1], shapes[owners], out)
            return out

        return self.summed(groups, work, 3, 1)

    def survival(self, groups: Ints, terms: Survival, u: Floats, v: Floats) -> Floats:
        def work(pieces: Ints, owners: Ints) -> Floats:
            ends, rows = spans(self._pieces[0], pieces)
            own, weights = np.repeat(owners, np.diff(ends)), self.weights[rows]
            with np.errstate(all="ignore"):
                found = terms(self.rows.values[0][rows], u[own], v[own])
                return np.array([np.add.reduceat(term * weights, ends[:-1]) for term in found]).T

        return self.summed(groups, work, 6, 16)


@dataclass(frozen=True)
class Statistics:
    """Some groups' statistics, by name. A group may come more than once."""

    powers: dict[str, Powers]
    groups: Ints
    #: The censored rows; or all rows, for a family with no sufficient statistics.
    kept: Kept | None = None

    def take(self, groups: Ints) -> Self:
        return replace(self, groups=groups)

    @property
    def n(self) -> Floats:
        return next(iter(self.powers.values())).weight[self.groups]

    def mean(self, name: str) -> Floats:
        return floats(self.powers[name].origin[0, self.groups])

    def variance(self, name: str) -> Floats:
        """With the divisor n."""
        return floats(self.powers[name].sums[2, self.groups] / self.n)

    def censored(self, terms: Survival, u: Jet, v: Jet) -> Jet | float:
        """What the censored rows add to the log likelihood."""
        if self.kept is None:
            return 0.0
        return u.chain_with(v, self.kept.survival(self.groups, terms, u.value, v.value))
