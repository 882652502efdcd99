"""How a sample's rows were chosen: their weights, and the units of each stage."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from likelier.core.arrays import Flags, Floats, Ints, floats

LONELY = ("error", "remove", "adjust", "average")


class Stage(NamedTuple):
    """Units drawn within parents, which are the strata or else the units of the stage before."""

    #: By row; None where the units are the rows.
    units: Ints | None
    #: By unit.
    parents: Ints
    #: By parent: how many units were drawn, those that are absent from the rows too.
    drawn: Floats
    #: By unit: its chance within its parent; 0 if drawn with replacement.
    fractions: Floats

    @classmethod
    def of(cls, units: Ints | None, parents: Ints, fractions: Floats) -> Stage:
        return cls(units, parents, floats(np.bincount(parents)), fractions)

    def by_row(self, by_unit: Floats) -> Floats:
        return by_unit if self.units is None else by_unit[self.units]


class Term(NamedTuple):
    """A stage's part in the variance: the units' squared distances from their parent's mean total,
    each times its coefficient."""

    stage: Stage
    coefficients: Floats
    #: By parent: the coefficients of all its units together.
    whole: Floats
    #: By parent: whether chance chose one unit alone in it, so that it shows no spread.
    lonely: Flags
    #: By parent: whether its units add degrees of freedom.
    counted: Flags


@dataclass(frozen=True)
class Design:
    weights: Floats
    stages: tuple[Stage, ...]
    lonely: str = "error"
    #: By row, if the weights were scaled to known totals.
    poststrata: Ints | None = None

    @property
    def strata(self) -> Ints:
        """By row."""
        units, parents = self.stages[0][:2]
        return parents if units is None else parents[units]

    @property
    def is_simple(self) -> bool:
        """Whether the rows may be taken as they would be from a plain table."""
        first = self.stages[0]
        alike = np.ptp(self.weights) <= 1e-9 * self.weights[0]
        return bool(alike and len(first.drawn) == 1 and len(first.parents) == len(self.weights))

    @cached_property
    def terms(self) -> list[Term]:
        """A later stage counts only as far as the one before was drawn without replacement."""
        terms: list[Term] = []
        reach = np.ones(len(self.stages[0].drawn))
        for stage in self.stages:
            _, parents, drawn, fractions = stage
            scale = reach * drawn / np.maximum(drawn - 1, 1)
            coefficients = scale[parents] * (1 - fractions)
            present = np.maximum(np.bincount(parents, minlength=len(drawn)), 1)
            whole = np.bincount(parents, coefficients, len(drawn)) * drawn / present
            counted = (reach == 1) & (whole > 0) if terms else reach > 0
            if not terms or whole.any():
                terms.append(Term(stage, coefficients, whole, (drawn == 1) & (whole > 0), counted))
            if stage is not self.stages[-1]:
                reach = reach[parents] * fractions
        return terms

    @cached_property
    def df(self) -> float:
        present = (np.bincount(term.stage.parents)[term.counted] for term in self.terms)
        return float(sum((own - 1).sum() for own in present))

    @cached_property
    def certain(self) -> Flags:
        """By row: whether it could not have been left out."""
        chances = floats([own.by_row(own.fractions) for own in self.stages])
        return np.asarray(chances.min(axis=0) == 1)

    @property
    def effective_size(self) -> float:
        """Kish's: the rows of equal weight that would tell as much."""
        return float(self.weights.sum() ** 2 / np.square(self.weights).sum())
