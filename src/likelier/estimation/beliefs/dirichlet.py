"""A belief about the shares of several categories."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import special
lazy from scipy import stats

from likelier.core.arrays import Floats
from likelier.core.errors import LikelierError, warn
from likelier.core.words import counted, listed, quoted
from likelier.estimation.beliefs.belief import (
    TINY,
    Check,
    Surprise,
    observations,
    surprise,
)
from likelier.estimation.beliefs.beta import Beta
from likelier.tables.labels import LabelIndex, is_blank


@dataclass(frozen=True)
class Dirichlet:
    """A belief about the shares of categories, worth so many of each.

    ``weights`` and data are dicts by category, or lists in one order. ``labels`` are single cases.

    Examples
    --------
    >>> Dirichlet({"red": 1, "blue": 1}).update(labels=["red", "red"]).mean
    {'red': 0.75, 'blue': 0.25}
    """

    weights: Any

    def __post_init__(self) -> None:
        given = self.weights
        named = isinstance(given, Mapping)
        (values,) = observations(TINY, weights=list(given.values()) if named else given)
        if len(values) < 2 or len(values) != len(given):
            raise LikelierError(
                "A Dirichlet needs a weight above 0 for each of two or more categories."
            )
        weights = (
            dict(zip(given, values.tolist(), strict=True)) if named else tuple(values.tolist())
        )
        object.__setattr__(self, "weights", weights)

    @classmethod
    def jeffreys(cls, categories: int | Sequence[Any]) -> Self:
        return cls(
            [0.5] * categories if isinstance(categories, int) else dict.fromkeys(categories, 0.5)
        )

    @property
    def categories(self) -> list[Any]:
        return list(self.weights if isinstance(self.weights, dict) else range(len(self.weights)))

    @property
    def _array(self) -> Floats:
        return np.array([self.weights[category] for category in self.categories])

    def _each(self, values: Any) -> Any:
        """In the form that the weights were given in."""
        own = values.tolist() if isinstance(values, np.ndarray) else list(values)
        return (
            dict(zip(self.categories, own, strict=True)) if isinstance(self.weights, dict) else own
        )

    def _marginals(self) -> list[Beta]:
        total = self._array.sum()
        return [Beta(own, total - own) for own in self._array]

    def marginal(self, category: Any) -> Beta:
        """The belief about one category's share."""
        return self._marginals()[int(np.argmax(self._data({category: 1}, None)))]

    @property
    def mean(self) -> Any:
        return self._each(own.mean for own in self._marginals())

    @property
    def sd(self) -> Any:
        return self._each(own.sd for own in self._marginals())

    @property
    def mode(self) -> Any:
        """None where the density is flat or unbounded."""
        excess = self._array - 1
        return self._each(excess / excess.sum()) if excess.min() >= 0 and excess.any() else None

    def interval(self, level: float = 0.95, *, shortest: bool = False) -> Any:
        return self._each(own.interval(level, shortest=shortest) for own in self._marginals())

    def sample(self, n: int, seed: int | np.random.Generator | None = None) -> Floats:
        return np.random.default_rng(seed).dirichlet(self._array, n)

    def _data(self, counts: Any, labels: Any) -> Floats:
        if (counts is None) == (labels is None):
            raise LikelierError("Give either counts or labels.")
        counts = (
            Counter([labels] if isinstance(labels, str) else labels) if counts is None else counts
        )
        if not isinstance(counts, Mapping):
            if len(counts) != len(self.weights):
                raise LikelierError(
                    f"counts must have a number for each of {listed(self.categories)}."
                )
            counts = dict(zip(self.categories, counts, strict=True))
        found, index = np.zeros(len(self.weights)), LabelIndex(self.categories)
        for label, count in counts.items():
            if (position := index.find(label)) is not None:
                found[position] += observations(0, whole=True, counts=count)[0].sum()
            elif is_blank(label):
                warn([f"Left out {counted(count, 'blank')}."])
            else:
                raise LikelierError(f"{quoted(label)} is not among {listed(self.categories)}.")
        return found

    def update(self, counts: Any = None, *, labels: Any = None) -> Self:
        return type(self)(self._each(self._array + self._data(counts, labels)))

    def log_evidence(self, counts: Any = None, *, labels: Any = None) -> float:
        """The log probability of the counts, or of the labels in their order."""
        found, weights, log_gamma = self._data(counts, labels), self._array, special.gammaln
        ordered = (log_gamma(weights + found) - log_gamma(weights)).sum()
        ordered -= log_gamma(weights.sum() + found.sum()) - log_gamma(weights.sum())
        orders = 0 if counts is None else log_gamma(found.sum() + 1) - log_gamma(found + 1).sum()
        return float(ordered + orders)

    def predictive(self, counts: Any = None) -> Any:
        """The probability of further counts; by default, of each category for the next case."""
        return self.mean if counts is None else math.exp(self.log_evidence(counts))

    def forecast(self, trials: int = 1) -> Any:
        """The predictive distribution of the counts in further trials, as SciPy's."""
        return stats.dirichlet_multinomial(self._array, np.array(trials))

    def check(self, counts: Any = None, *, labels: Any = None) -> Surprise:
        """Whether any category's count is too surprising."""
        found, checks = self._data(counts, labels), []
        for name, count, own in zip(self.categories, found, self._marginals(), strict=True):
            _, *figures = own.check(count, found.sum()).table.row(0)
            checks.append(Check(f"count of {name}", *figures))
        return surprise(checks)
