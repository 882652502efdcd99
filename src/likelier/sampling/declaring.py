"""Reading a design from the columns that state it."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import NoReturn

import numpy as np
import polars as pl

from likelier.core.arrays import Flags, Floats, Ints, floats
from likelier.core.errors import LikelierError, check_number, option
from likelier.core.words import counted, figure, listed, quoted
from likelier.sampling.design import Design, Stage
from likelier.summaries.groups import GroupedReader, Rows
from likelier.summaries.segments import Segments, held
from likelier.tables.labels import label_text
from likelier.tables.table import Table


class Layout:
    """Every row's stratum, clusters and numbers, none of which may be blank."""

    def __init__(
        self, table: Table, strata: Sequence[str], clusters: Sequence[str], numbers: Sequence[str]
    ) -> None:
        self.strata, self.clusters = list(strata), list(clusters)
        reader = GroupedReader(table, [*strata, *clusters], list(dict.fromkeys(numbers)))
        self._batches: list[Rows] = reader.stream(held)
        for rows in self._batches:
            if rows.kept is not None:
                _refuse_blank(rows.batch.place(int(rows.kept.argmin())), reader.columns)
        groups = reader.groups(Segments.uses(self._batches))
        self._keys, self.notes = groups.keys, groups.notes
        self._cells = np.concatenate([groups.positions[rows.codes] for rows in self._batches])
        if self._cells.min() < 0:
            _refuse_blank(self.place(int(self._cells.argmin())), reader.by)
        self.numbers = {
            name: np.concatenate([rows.values[position] for rows in self._batches])
            for position, name in enumerate(reader.columns)
        }

    def place(self, row: int) -> str:
        rows = next(own for own in reversed(self._batches) if own.batch.start <= row)
        return rows.batch.place(row - rows.batch.start)

    def refuse(self, wrong: Flags, name: str, cause: str) -> None:
        """Name the first of the ``wrong`` rows, if there is one."""
        if wrong.any():
            row = int(wrong.argmax())
            value = figure(self.numbers[name][row], 9)
            raise LikelierError(f"{self.place(row)}: {quoted(name)} is {value}, {cause}")

    def _level(self, depth: int) -> Ints:
        """The stratum of each distinct key, or its cluster so many stages down. Keys are sorted."""
        starts = np.zeros(max(self._keys.height, 1), dtype=np.bool_)
        for name in *self.strata, *self.clusters[:depth]:
            column = self._keys[name]
            starts[1:] |= (column[1:] != column[:-1]).to_numpy()
        return starts.cumsum()

    def stages(self, count: int) -> list[Stage]:
        """With no fractions yet. A stage past the clusters draws rows."""
        stages, above = [], self._level(0)
        for depth in range(1, count + 1):
            if depth > len(self.clusters):
                units, parents = None, above[self._cells]
            else:
                level = self._level(depth)
                units = self._cells if level[-1] + 1 == len(level) else level[self._cells]
                parents, above = above[np.flatnonzero(np.diff(level, prepend=-1))], level
            stages.append(Stage.of(units, parents, np.zeros(len(parents))))
        return stages

    def parent_name(self, depth: int, parent: int) -> str:
        names = list(dict.fromkeys([*self.strata, *self.clusters[:depth]]))
        if not names:
            return "the sample"
        row = self._keys[names].row(int(np.searchsorted(self._level(depth), parent)))
        pairs = (f"{name} {quoted(label_text(own))}" for name, own in zip(names, row, strict=True))
        return f"the {'cluster' if depth else 'stratum'} with {' and '.join(pairs)}"

    def by_unit(self, stage: Stage, name: str) -> Floats:
        if stage.units is None:
            return self.numbers[name]
        return self.constant(name, stage.units, "cluster")

    def constant(self, name: str, owners: Ints, kind: str) -> Floats:
        """The one value that a column has in each stratum or cluster."""
        values, own = self.numbers[name], np.zeros(owners.max() + 1)
        own[owners[::-1]] = values[::-1]
        self.refuse(own[owners] != values, name, f"unlike in an earlier row of the same {kind}.")
        return own


def _refuse_blank(place: str, names: Sequence[str]) -> NoReturn:
    raise LikelierError(f"{place}: {listed(names, 'or')} is blank, but every row needs its design.")


def row_parents(stage: Stage) -> Ints:
    return stage.parents if stage.units is None else stage.parents[stage.units]


def _with_fractions(layout: Layout, stage: Stage, depth: int, size: str | float) -> Stage:
    """``size`` is the population of each parent; or, where none is above 1, each unit's chance."""
    if isinstance(size, str):
        values = layout.numbers[size]
        layout.refuse(values <= 0, size, "but a population must be above 0.")
        if values.max() <= 1:
            return stage._replace(fractions=layout.by_unit(stage, size))
        sizes = layout.constant(size, row_parents(stage), "cluster" if depth else "stratum")
    elif check_number("population", size, 1e-300) <= 1:
        return stage._replace(fractions=np.full(len(stage.parents), float(size)))
    elif len(stage.drawn) > 1 and not depth:
        raise LikelierError("With strata, population must name a column of each stratum's size.")
    else:
        sizes = np.full(len(stage.drawn), float(size))
    if (over := stage.drawn > sizes).any():
        parent = int(over.argmax())
        units = counted(stage.drawn[parent], "row" if stage.units is None else "cluster")
        raise LikelierError(
            f"There are {units} in {layout.parent_name(depth, parent)}, but its population is "
            f"given as {figure(sizes[parent])}."
        )
    return stage._replace(fractions=(stage.drawn / sizes)[stage.parents])


def declared(
    table: Table, strata: list[str], clusters: list[str], weights: str | None,
    population: list[str | float], lonely: str,
) -> tuple[Design, list[str]]:  # fmt: skip
    if len(population) > len(clusters) + 1:
        raise LikelierError(
            f"population has {len(population)} sizes, but clusters has only {len(clusters)} "
            "stages, and the rows within them."
        )
    # Below a stage that is taken as drawn with replacement, nothing adds to the variance.
    count = max(min(len(clusters), len(population) + 1), len(population), 1)
    names = [own for own in (weights, *population) if isinstance(own, str)]
    layout = Layout(table, strata, clusters[:count], names)
    stages, notes = layout.stages(count), list(layout.notes)
    for depth, size in enumerate(population):
        stages[depth] = _with_fractions(layout, stages[depth], depth, size)
    if weights is not None:
        each = layout.numbers[weights]
        layout.refuse(each < 0, weights, "but a weight must be 0 or more.")
        if not each.any():
            raise LikelierError(f"Every weight in {quoted(weights)} is 0.")
    elif not population:
        each = np.ones(len(row_parents(stages[0])))
        notes.append("With no weights or population, every row has the weight 1.")
    elif len(population) < len(clusters):
        raise LikelierError("Give weights, or a population for each stage of clusters.")
    else:
        each = floats(1 / np.prod([own.by_row(own.fractions) for own in stages], axis=0))
    design = Design(each, tuple(stages))
    return settled(design, layout, lonely), notes


def settled(design: Design, layout: Layout, lonely: str) -> Design:
    """Refuse a stratum or cluster from which chance drew one unit, unless told how to treat it."""
    for term in design.terms * (lonely == "error"):
        if term.lonely.any():
            depth = [own is term.stage for own in design.stages].index(True)
            name = layout.parent_name(depth, int(term.lonely.argmax()))
            more = int(term.lonely.sum()) - 1
            raise LikelierError(
                f"Only one {'row' if term.stage.units is None else 'cluster'} was drawn in {name}"
                f"{f', and in {more:,} more' * bool(more)}, so its variance is unknown. Merge it with "
                f"a similar one, or give {option('lonely', 'adjust')}, 'average' or 'remove'."
            )
    return design if lonely == design.lonely else replace(design, lonely=lonely)


def sizes_named(table: Table, population: object) -> list[str | float]:
    """One or several of a column's name and a number."""
    several = isinstance(population, list | tuple | pl.Series)
    given = list(population) if several else [population] * (population is not None)  # type: ignore[call-overload]
    return [
        own if isinstance(own, Real) else table.find(str(own), "which population names")  # type: ignore[misc]
        for own in given
    ]
