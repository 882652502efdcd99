"""What many decisions come to, for those that are written out and not held."""

from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from likelier.core.result import Result
from likelier.core.words import counted, figure
from likelier.tables.batch import stacked
from likelier.tables.labels import class_text

#: The steps in which probabilities are counted.
STEPS = 40
_FIRST_ROWS = 100


@dataclass(frozen=True, repr=False, eq=False)
class Decisions(Result):
    """``table`` has each ``action`` with its ``count``, ``share`` and mean ``expected_loss``."""

    #: The first 100 decisions.
    first: pl.DataFrame
    #: The ``count`` of cases by ``action`` and, of two classes, by their rounded probabilities.
    spread: pl.DataFrame

    @property
    def cases(self) -> int:
        return int(self.table["count"].sum())

    def shown_tables(self) -> list[pl.DataFrame]:
        return [self.table, self.first]


class Digest(NamedTuple):
    first: pl.DataFrame
    counts: pl.DataFrame

    @classmethod
    def of(cls, decisions: pl.DataFrame) -> Digest:
        own = decisions.columns[decisions.get_column_index("expected_loss") :]
        chances = [name for name in own if name.startswith("p_")]
        steps = (
            (pl.col(chances if len(chances) <= 2 else []) * STEPS).floor().clip(0, STEPS - 1) + 0.5
        ) / STEPS
        counts = decisions.group_by("action", steps).agg(
            pl.len().cast(pl.Int64).alias("count"), pl.sum("expected_loss")
        )
        return cls(decisions.head(_FIRST_ROWS), counts)

    def merged(self, other: Digest) -> Digest:
        first = self.first
        if first.height < _FIRST_ROWS:
            first = stacked([first, other.first]).head(_FIRST_ROWS)
        both = pl.concat([self.counts, other.counts])
        return Digest(first, both.group_by(both.columns[:-2]).sum())

    def result(self, notes: list[str]) -> Decisions:
        table = self.counts.group_by("action").agg(pl.sum("count", "expected_loss"))
        table = table.sort(["count", "action"], descending=[True, False])
        cases, loss, count = (
            int(table["count"].sum()),
            float(table["expected_loss"].sum()),
            pl.col("count"),
        )
        actions = ", ".join(
            f"{class_text(action)}{':' * str(action)[-1:].isdigit()} {own:,}"
            for action, own in table[:8, :2].iter_rows()
        )
        answer = "There are no cases to decide."
        if cases:
            answer = (
                f"Decided {counted(cases, 'case')}: {actions}{', and others' * (table.height > 8)}. "
                f"The expected {'loss' if loss >= 0 else 'gain'} is {figure(abs(loss) / cases)} a case."
            )
        table = table.select(
            "action", count, share=count / cases, expected_loss=pl.col("expected_loss") / count
        )
        return Decisions(answer, table, tuple(notes), self.first, self.counts.drop("expected_loss"))
