"""Columns that the user works out from others."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from likelier.core.errors import LikelierError
from likelier.core.formula import Formula
from likelier.core.words import quoted
from likelier.tables.batch import Batch
from likelier.tables.columns import numbers
from likelier.tables.names import Columns
from likelier.tables.types import NUMBER


class Derived(NamedTuple):
    name: str
    formula: Formula
    #: The table's own names for the formula's columns.
    sources: list[str]

    def added_to(self, batch: Batch) -> Batch:
        """It is blank where one of its columns is, or where the arithmetic is undefined."""
        columns = dict(zip(self.formula.columns, numbers(batch, self.sources), strict=True))
        values = np.broadcast_to(self.formula(columns), len(batch.rows))
        column = pl.Series(
            self.name, np.where(np.isfinite(values), values, np.nan), nan_to_null=True
        )
        return replace(
            batch, frame=batch.frame.hstack([column]), types=batch.types | {self.name: NUMBER}
        )


def derived(formulas: Mapping[str, str], source: str, columns: list[str]) -> list[Derived]:
    found, find = [], Columns(source, columns).find
    for name, text in formulas.items():
        if name in columns:
            raise LikelierError(
                f"{source} already has a column {quoted(name)}. Derive it under another name."
            )
        formula = Formula(str(text), "formula")
        found.append(
            Derived(name, formula, [find(own, "which derive uses") for own in formula.columns])
        )
    return found
