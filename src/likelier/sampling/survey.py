"""A table with the design by which its rows were chosen."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from likelier.core.atomic import PathLike
from likelier.core.errors import LikelierError, check_choice
from likelier.core.result import Result
from likelier.core.words import counted, figure
from likelier.sampling.carrying import ABSENT, as_columns, carried
from likelier.sampling.declaring import declared, sizes_named
from likelier.sampling.design import LONELY, Design
from likelier.sampling.domains import Domains
from likelier.sampling.figures import by_group
from likelier.tables.names import Named, as_names, design_columns
from likelier.tables.table import Data, Table, scan
from likelier.tables.types import Wanted
from likelier.tables.writing import check_output, write


class Survey(Table):
    """Rows and their design. It goes wherever ``data`` does, and estimates then follow the design.

    A sample that was saved with its design needs no arguments.

    Parameters
    ----------
    strata
        Columns that together name each row's stratum.
    clusters
        One column for each stage, the largest units first. Their names need differ only within a
        stratum.
    weights
        How many rows of the population each stands for; by default, what ``population`` implies.
    population
        For each stage, a column or a number: how many units there were to draw from, or else the
        sampling fraction. Without it, units count as drawn with replacement.
    lonely : {"error", "adjust", "average", "remove"}
        A stratum with one unit shows no variance. Measure it from the mean of all units, give it
        the mean variance of the others, or give it none.
    absent : {"error", "reweight", "outside"}
        If rows are missing from a saved sample: let the rest stand for them, or estimate only for
        the kind of row that is left.

    Examples
    --------
    >>> from likelier import mean
    >>> rows = {"area": list("aabb"), "homes": [90, 90, 10, 10], "rent": [5, 7, 15, 17]}
    >>> mean(Survey(rows, strata="area", population="homes"), "rent").estimate
    7.0
    """

    design: Design

    def __init__(
        self,
        data: Data,
        *,
        strata: Named = None,
        clusters: Named = None,
        weights: str | None = None,
        population: Any = None,
        lonely: str | None = None,
        absent: str = "error",
    ) -> None:
        check_choice("lonely", lonely or "error", LONELY)
        if not isinstance(weights, str | None):
            raise LikelierError("weights must be the name of one column.")
        check_choice("absent", absent, ABSENT)
        # A query need not give its rows in the same order twice.
        table = scan(data.collect() if isinstance(data, pl.LazyFrame) else data)
        self._adopt(table)
        self._stamps = self._stamped()
        layers = [
            [table.find(name, f"which {role} names") for name in as_names(names)]
            for role, names in (("strata", strata), ("clusters", clusters), ("weights", weights))
        ]
        sizes, own = sizes_named(table, population), design_columns(table.columns)
        self._facts: Mapping[str, object] = {}
        #: Columns that say how the rows were drawn, and nothing about them.
        self.bookkeeping = [*own.values(), *layers[2], *(s for s in sizes if isinstance(s, str))]
        if own and not any([*layers, sizes]):
            self.design, facts, notes = carried(table, lonely, absent)
            self._facts = {key: facts[key] for key in ("method", "seed", "replace") if key in facts}
        elif own and not (weights or sizes):
            raise LikelierError(
                f"{table.name} carries its own design, so it needs no strata or clusters. To replace "
                "that design, give weights or a population as well."
            )
        else:
            weights = layers[2][0] if layers[2] else None
            self.design, notes = declared(
                table, layers[0], layers[1], weights, sizes, lonely or "error"
            )
            notes += ["The design given replaces the one saved with the rows."] * bool(own)
        self._remarks = [*self._remarks, *notes]
        self._origins = self.files

    def _stamped(self) -> list[tuple[int, int]]:
        found = (file.stat() for file in self.files if file.is_file())
        return [(own.st_size, own.st_mtime_ns) for own in found]

    @property
    def seed(self) -> int | None:
        """What draws this sample again, if ``sample`` drew it."""
        seed = str(self._facts.get("seed"))
        return int(seed) if seed.isdecimal() else None

    @property
    def description(self) -> str:
        design, first = self.design, self.design.stages[0]
        words = [counted(len(design.weights), "row")]
        if first.units is not None:
            words.append(f"in {counted(len(first.parents), 'cluster')}")
        sure = np.bincount(design.strata, ~design.certain) == 0
        if whole := int(sure[design.strata].sum()):
            words.append(f"({whole:,} taken for certain)")
        if (strata := int(np.count_nonzero(~sure | (first.drawn > 1)))) > 1:
            words.append(f"from {strata:,} strata")
        size = design.weights.sum()
        about = "about " * bool(abs(size - round(size)) > 1e-3)
        text = f"{' '.join(words)}, standing for {about}{figure(round(size, 6))}"
        return text + ", post-stratified" * (design.poststrata is not None)

    def noted(self, notes: list[str], origin: Table) -> Self:
        """With notes on its drawing from ``origin``, whose files it must not be saved over."""
        self._remarks, self._origins = [*notes, *self._remarks], origin.files
        return self

    def domains(self, by: Named, columns: list[str], labels: tuple[str, ...] = ()) -> Domains:
        self._check_unchanged()
        found = Domains.read(self, self.design, by, columns, labels)
        found.groups.notes.append(f"The estimates follow the sample's design: {self.description}.")
        return found

    def _check_unchanged(self) -> None:
        if self._stamps != self._stamped():
            raise LikelierError(f"{self.name} has changed since it was opened. Open it again.")

    def collect(self, want: Wanted = "stored") -> pl.DataFrame:
        self._check_unchanged()
        names = design_columns(self.columns)
        frame = super().collect(want).drop(name for key, name in names.items() if key != "row")
        return frame.hstack(as_columns(self.design, self._facts))

    @cached_property
    def data(self) -> pl.DataFrame:
        """The rows, with the design as plain columns: add findings, and estimates still follow it."""
        return self.collect()

    def save(self, path: PathLike) -> None:
        """Write the rows with the design as plain columns, in any format of ``write``."""
        check_output(path, self._origins)
        write(self.data, path)

    def poststratify(self, column: Named, totals: Any) -> Self:
        """Scale the weights so that each group adds up to its known size in the population.

        ``totals`` maps each group to its size, or is a table with the groups and one more column.
        """
        if self.design.poststrata is not None:
            raise LikelierError("It is post-stratified already. Name all the columns in one call.")
        design = self.design
        found = Domains.read(
            self, replace(design, weights=np.ones(len(design.weights))), column, []
        )
        if not as_names(column) or len(found.rows) < len(design.weights):
            raise LikelierError("To post-stratify, name a column that is known for every row.")
        known = by_group(found.groups.keys, totals, "totals")
        seen = found.sums(design.weights)
        if not (known * seen > 0).all():
            raise LikelierError("Each group needs a total above 0, and some weight in the sample.")
        other = copy(self)
        vars(other).pop("data", None)
        weights = design.weights * (known / seen)[found.codes]
        other.design = replace(design, weights=weights, poststrata=found.codes)
        return other

    def __len__(self) -> int:
        return len(self.design.weights)

    def overview(self) -> Result:
        """The design in a sentence, over the rows."""
        seed = f" Its seed is {self.seed}." * (self.seed is not None)
        rows = self.data.drop(design_columns(self.data.columns).values())
        return Result(f"A sample of {self.description}.{seed}", rows, self.notes)

    def __repr__(self) -> str:
        return self.overview().text()

    def _repr_html_(self) -> str:
        return self.overview()._repr_html_()
