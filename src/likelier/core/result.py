"""What an analysis returns."""

from dataclasses import dataclass
from html import escape
from typing import Any

import polars as pl

from likelier.core.display import html_table, text_table
from likelier.core.words import printable


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """An answer in a sentence, the table behind it, and notes on the method.

    A result with one row has its columns as attributes too.
    """

    answer: str
    table: pl.DataFrame
    notes: tuple[str, ...]

    def __getattr__(self, name: str) -> Any:
        table = self.__dict__.get("table")
        if table is not None and table.height == 1 and name in table.columns:
            return table[0, name]
        raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")

    def shown_tables(self) -> list[pl.DataFrame]:
        return [self.table]

    def findings(self) -> list[str]:
        """Sentences that follow the answer."""
        return []

    def text(self, *, notes: bool = True) -> str:
        found = "\n".join(map(printable, self.findings()))
        tables = (text_table(table) for table in self.shown_tables() if table.height)
        parts = [printable(self.answer), *filter(None, [found]), *tables]
        if notes and self.notes:
            parts.append("\n".join(map(printable, self.notes)))
        return "\n\n".join(parts)

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        tables = "".join(html_table(table) for table in self.shown_tables() if table.height)
        notes = "".join(f"<li>{escape(printable(note))}</li>" for note in self.notes)
        found = "".join(f"<p>{escape(printable(finding))}</p>" for finding in self.findings())
        answer = f"<p><strong>{escape(printable(self.answer))}</strong></p>"
        # Without these classes a notebook sets what stands between two dollar signs as mathematics.
        opening = '<div class="tex2jax_ignore mathjax_ignore">'
        return f"{opening}{answer}{found}{tables}<ul>{notes}</ul></div>"
