"""What ``sample`` was asked for, checked against the table."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from likelier.core import limits
from likelier.core.arrays import Floats, Ints, floats
from likelier.core.errors import LikelierError, check_choice, check_number, check_whole, option
from likelier.core.result import Result
from likelier.core.words import counted, quoted
from likelier.sampling.allocation import ALLOCATIONS, LEAST, allocated, rounded, shares_of
from likelier.sampling.figures import by_group, entries
from likelier.tables.names import Named, as_names
from likelier.tables.table import Table


@dataclass(frozen=True)
class Plan:
    n: int | None
    fraction: float | None
    method: str
    replace: bool
    strata: list[str]
    #: A rule's name, or the size of each stratum's sample.
    allocation: Any
    #: Whose spread Neyman's allocation follows.
    column: str | None
    clusters: list[str]
    per_cluster: int | None
    size: str | None
    min_size: float | None

    @classmethod
    def of(
        cls, table: Table, *, n: int | None = None, fraction: float | None = None,
        method: str = "simple", replace: bool = False, strata: Named = None, allocation: Any = None,
        column: str | None = None, clusters: Named = None, per_cluster: int | None = None,
        size: str | None = None, min_size: float | None = None,
    ) -> Self:  # fmt: skip
        def found(names: Named, role: str) -> list[str]:
            own = (table.find(name, f"which {role} names") for name in as_names(names))
            return list(dict.fromkeys(own))

        if isinstance(n, Result):  # What sample_size gives.
            n, allocation = (None, n) if n.table.height > 1 else (n.n, allocation)
        if isinstance(allocation, str) and "." not in allocation:
            check_choice("allocation", allocation := allocation.lower(), ALLOCATIONS)
        plan = cls(
            n, fraction, method, bool(replace), found(strata, "strata"),
            "proportional" if allocation is None else allocation,
            None if column is None else found(str(column), "column")[0], found(clusters, "clusters"),
            per_cluster, None if size is None else found(str(size), "size")[0], min_size,
        )  # fmt: skip
        plan._check()
        return plan

    @property
    def rule(self) -> str | None:
        """None where the user gives each stratum's size."""
        named = isinstance(self.allocation, str) and self.allocation in ALLOCATIONS
        return self.allocation if named else None

    @cached_property
    def most_stated(self) -> float:
        given = entries(self.strata, self.allocation, "allocation")
        return max((check_number("allocation", own) for _, own in given), default=0)

    @property
    def unit(self) -> str:
        return "cluster" if self.clusters else "row"

    def _check(self) -> None:
        check_choice("method", self.method, ("simple", "systematic"))
        if isinstance(self.n, float) and 0 < self.n < 1:
            raise LikelierError(f"n is a count. For a share, give {option('fraction', self.n)}.")
        if self.n is not None:
            check_whole("n", self.n, 1, limits.DRAWN_ROWS)
        if self.fraction is not None:
            check_number("fraction", self.fraction, 1e-12, 1)
        if self.per_cluster is not None:
            check_whole("per_cluster", self.per_cluster, 1)
        if self.min_size is not None:
            check_number("min_size", self.min_size, 1e-300, 1e300)
        amounts = [self.n is not None, self.fraction is not None, self.rule is None].count(True)
        faults = {
            "Say how much to draw, with n or fraction.": not amounts,
            "Give only one of n, fraction and each stratum's size.": amounts > 1,
            "allocation needs strata.": self.rule != "proportional" and not self.strata,
            f"Neyman's allocation needs a column, as in {option('column', 'amount')}.": (
                self.rule == "neyman" and self.column is None
            ),
            "column is only for allocation='neyman'.": self.column and self.rule != "neyman",
            "per_cluster needs clusters.": self.per_cluster and not self.clusters,
            "min_size needs size.": self.min_size and not self.size,
            "A systematic draw has no replacement.": self.replace and self.method == "systematic",
            "Clusters are drawn at random without replacement, not systematically or with it.": (
                self.clusters and (self.replace or self.method == "systematic")
            ),
        }  # fmt: skip
        for message, found in faults.items():
            if found:
                raise LikelierError(message)

    def quotas(self, keys: pl.DataFrame, units: Floats, sizes: Floats, sds: Floats | None) -> Ints:
        """How many to draw from each stratum, given its units and their total size."""
        most = np.full(len(units), float(limits.DRAWN_ROWS)) if self.replace else units
        least = np.minimum(most, LEAST if self.strata else 1).astype(np.int64)
        if self.rule is None:
            return self._stated(keys, most, least)
        shares, whole = shares_of(self.rule, sizes, sds), int(units.sum())
        if self.n is None:
            total = int(whole * (self.fraction or 0) + 0.5)
            if self.rule == "proportional" and self.size is None:  # That share of each.
                return np.maximum(rounded(units * (total / whole), total), least)
            total = max(total, int(least.sum()))
        elif (total := int(self.n)) > most.sum():
            way = "" if self.clusters else f", or give {option('replace', True)}"
            raise LikelierError(
                f"n is {total:,}, but there are only {counted(whole, self.unit)}. Draw fewer{way}."
            )
        elif total < least.sum():
            raise LikelierError(
                f"{len(units):,} strata need at least {counted(int(least.sum()), self.unit)}, two "
                f"from each, but n is {total:,}. Draw more, or use fewer strata."
            )
        return allocated(total, shares, most) if self.strata else np.array([total])

    def _stated(self, keys: pl.DataFrame, most: Floats, least: Ints) -> Ints:
        wanted = by_group(keys, self.allocation, "allocation")
        if (wrong := (wanted % 1 != 0) | (wanted < least) | (wanted > most)).any():
            at = int(wrong.argmax())
            raise LikelierError(
                f"allocation asks for {wanted[at]:g} from {quoted(', '.join(map(str, keys.row(at))))}, "
                f"but must be a whole number from {least[at]} to {most[at]:,.0f}."
            )
        return floats(wanted).astype(np.int64)
