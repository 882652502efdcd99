"""What ``simulate`` draws from: a distribution, or a finite population."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice
from typing import Any

import numpy as np
lazy from scipy import stats

from likelier.core.arrays import Floats
from likelier.core.errors import LikelierError
from likelier.core.words import listed, quoted
from likelier.estimation.beliefs.belief import Belief
from likelier.estimation.bootstrap import as_table
from likelier.estimation.likelihood.families import family_named
from likelier.summaries.groups import GroupedReader
from likelier.summaries.segments import Segments

_CELLS = 2**18
#: The size of the sample that stands in for a distribution, where nothing better does.
_VAST = 2**20
_SUMMARIES: dict[str, Callable[[Floats], Any]] = {
    "mean": np.mean,
    "median": np.median,
    "variance": np.var,
    "sd": np.std,
}


@dataclass(frozen=True)
class Infinite:
    name: str
    draw: Callable[[np.random.Generator, int], Any]
    #: With the methods of a SciPy distribution, if it is one.
    exact: Any = None
    notes: tuple[str, ...] = ()

    def samples(self, n: int, repeats: int, random: np.random.Generator) -> Iterator[Floats]:
        step = _CELLS // n + 1 if self.exact else 1
        for first in range(0, repeats, step):
            count = min(step, repeats - first)
            values = np.asarray(self.draw(random, count * n), dtype=np.float64)
            if values.shape != (count * n,):
                raise LikelierError(
                    "population must take a NumPy generator and a count, and give so many numbers."
                )
            yield values.reshape(count, n)

    @cached_property
    def whole(self) -> Floats:
        """Evenly spaced quantiles in a random order, or else a very large sample."""
        random = np.random.default_rng(0)
        if self.exact is None or hasattr(self.exact, "pmf"):
            return np.asarray(self.draw(random, _VAST), dtype=np.float64)
        return np.asarray(self.exact.ppf((random.permutation(_VAST) + 0.5) / _VAST))

    def truth(self, target: str) -> float:
        if self.exact is None:
            return float(_SUMMARIES[target](self.whole))
        return float(getattr(self.exact, {"variance": "var", "sd": "std"}.get(target, target))())


@dataclass(frozen=True)
class Finite:
    name: str
    whole: Floats
    replace: bool
    notes: tuple[str, ...]

    def is_exhausted(self, n: int, repeats: int) -> bool:
        """Whether the possible samples are few enough to take each once."""
        size = len(self.whole)
        return not self.replace and min(n, size - n) < 40 and 0 < math.comb(size, n) <= repeats

    def samples(self, n: int, repeats: int, random: np.random.Generator) -> Iterator[Floats]:
        size = len(self.whole)
        if n > size and not self.replace:
            raise LikelierError(
                f"n is {n:,}, but the population has {size:,}. Give replace=True (--replace)."
            )
        draws: Iterator[Any] = (random.choice(size, n, self.replace) for _ in range(repeats))
        if self.is_exhausted(n, repeats):
            draws = map(random.permutation, combinations(range(size), n))
        while some := list(islice(draws, _CELLS // n + 1)):
            yield self.whole[np.array(some)]

    def truth(self, target: str) -> float:
        if target in ("variance", "sd") and not self.replace:
            return float(self.whole.var(ddof=1) ** (0.5 if target == "sd" else 1))
        return float(_SUMMARIES[target](self.whole))


def _written(name: str, arguments: str) -> Any:
    family = family_named(name)
    if family.name in ("binomial", "categorical"):
        raise LikelierError(
            f"{family.name} cannot be written as a population. Give a SciPy distribution."
        )
    given = {}
    for position, text in enumerate(filter(None, arguments.replace(" ", "").split(","))):
        key, _, number = text.rpartition("=")
        try:
            given[key or list(family.parameters)[position]] = float(number)
        except ValueError, IndexError:
            given.clear()
            break
    if family.stated(given, "population").keys() != family.parameters.keys():
        raise LikelierError(
            f"Write {family.name}({', '.join(family.parameters)}), with numbers, "
            f"not {quoted(arguments)}."
        )
    return family.distribution(stats, *(given[own] for own in family.parameters))


def as_population(given: Any, column: str | None, *, replace: bool) -> Infinite | Finite:
    name = "the distribution"
    if isinstance(given, str) and (written := re.fullmatch(r"\s*([A-Za-z]+)\s*\((.*)\)\s*", given)):
        name, given = given.strip(), _written(*written.groups())
    if isinstance(given, Belief):
        return Infinite(repr(given), lambda random, n: given.sample(n, random))
    if hasattr(given, "rvs"):
        return Infinite(name, lambda random, n: given.rvs(n, random_state=random), given)
    if hasattr(given, "icdf"):  # One of SciPy's newer distributions.
        return Infinite(name, lambda random, n: given.sample(n, rng=random))
    if callable(given):
        return Infinite(name, given)
    table, column = as_table(given, column)
    if column is None and len(table.columns) > 1:
        raise LikelierError(
            f"Name the column that is the population: {listed(table.columns, 'or')}."
        )
    rows, groups = Segments.read(GroupedReader(table, None, [column or table.columns[0]]))
    name = f"the {rows.offsets[-1]:,} values, {'with' if replace else 'without'} replacement"
    return Finite(name, rows.values[0], replace, tuple(groups.notes))
