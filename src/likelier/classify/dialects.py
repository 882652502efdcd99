"""SQL for names, values and cells, in SQLite's dialect and in DuckDB's.

A cell that is no number or date stops the query, as it stops a model. It never passes for a blank.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from fractions import Fraction

from likelier.core.errors import LikelierError
from likelier.core.words import quoted
from likelier.tables.readings import BLANKS_AMONG_VALUES


def _enclosed(text: str, mark: str) -> str:
    if "\0" in text:
        raise LikelierError(f"SQL cannot spell {quoted(text)}, which holds a null character.")
    return mark + text.replace(mark, 2 * mark) + mark


def name(text: str) -> str:
    return _enclosed(text, '"')


def string(text: str) -> str:
    return _enclosed(text, "'")


def strings(texts: Iterable[str]) -> str:
    return f"({', '.join(map(string, sorted(texts)))})"


def real(value: float) -> str:
    """With an exponent, without which DuckDB takes it for a decimal."""
    text = repr(float(value))
    return text if "e" in text else f"{text}e0"


def joined(parts: Sequence[str], between: str, function: str = "") -> str:
    """In groups, since the engines limit an expression's depth and a function's arguments."""
    while len(parts) > 1:
        groups = (parts[at : at + 50] for at in range(0, len(parts), 50))
        parts = [f"{function}({between.join(own)})" if len(own) > 1 else own[0] for own in groups]
    return parts[0]


_BLANKS = strings(BLANKS_AMONG_VALUES)


class Dialect(ABC):
    least: str
    greatest: str
    character: str
    #: Ends a step that must be worked out once, and not wherever its columns are used.
    fence = ""
    #: The unit in which ``moment`` counts.
    ticks_a_day: int

    def edge(self, value: float) -> str:
        """A number that must be met to the last bit."""
        return real(value)

    def text(self, cell: str) -> str:
        return f"CAST({cell} AS TEXT)"

    def trimmed(self, text: str) -> str:
        spaces = " || ".join(f"{self.character}({code})" for code in (32, 9, 10, 13, 160))
        return f"trim({text}, {spaces})"

    def loose(self, text: str) -> str:
        """Lower case, with single spaces and no closing full stop."""
        for gap in f"{self.character}(9)", f"{self.character}(160)", "'    '", "'  '", "'  '":
            text = f"replace({text}, {gap}, ' ')"
        return f"rtrim(lower({text}), '.')"

    def truth(self, cell: str) -> str:
        text = f"lower(trim({self.text(cell)}))"
        return (
            f"CASE WHEN {text} IN ('true', 'yes', 't', 'y') THEN 1 "
            f"WHEN {text} IN ('false', 'no', 'f', 'n') THEN 0 ELSE {self.number(cell)} END"
        )

    @abstractmethod
    def number(self, cell: str) -> str: ...

    @abstractmethod
    def moment(self, cell: str) -> str:
        """Ticks since 1970."""

    @abstractmethod
    def decimal(self, text: str) -> str:
        """The number, if the text is nothing but a plain one."""


class SQLite(Dialect):
    least, greatest, character, fence, ticks_a_day = (
        "min",
        "max",
        "char",
        " LIMIT -1 OFFSET 0",
        86_400_000,
    )

    def edge(self, value: float) -> str:
        """Its reading of a decimal can be a bit off. A quotient of exact numbers is not."""
        for exact in Fraction(repr(value)), Fraction(value):
            if max(abs(exact.numerator), exact.denominator) < 2**53:
                return (
                    str(exact)
                    if exact.denominator == 1
                    else f"{exact.numerator} / {exact.denominator}.0"
                )
        share, power = math.frexp(value)
        steps, rest = divmod(abs(power - 53), 62)
        factors = [f"{int(share * 2**53)} * 1.0", str(2**rest), *[str(2**62)] * steps]
        return (" * " if power > 53 else " / ").join(factors)

    def _refused(self, cell: str, kind: str) -> str:
        """A query has no way to raise an error but to cause one. This one quotes the cell."""
        return f"json_extract('{{}}', 'not a {kind}: ' || {cell})"

    def number(self, cell: str) -> str:
        return (
            f"CASE WHEN typeof({cell}) <> 'text' OR {cell} = CAST({cell} AS REAL) "
            f"THEN CAST({cell} AS REAL) "
            f"WHEN lower(trim({cell})) IN {_BLANKS} THEN NULL ELSE {self._refused(cell, 'number')} END"
        )

    def moment(self, cell: str) -> str:
        return (
            f"CASE WHEN {cell} IS NULL OR lower(trim({cell})) IN {_BLANKS} THEN NULL "
            f"WHEN {cell} LIKE '____-__-__%' AND julianday({cell}) IS NOT NULL "
            f"THEN round((julianday({cell}) - 2440587.5) * 86400000) "
            f"ELSE {self._refused(cell, 'date')} END"
        )

    def decimal(self, text: str) -> str:
        number = f"CAST({text} AS REAL)"
        return f"CASE WHEN {text} = {number} AND {text} NOT GLOB '*[^-.0-9]*' THEN {number} END"


class DuckDB(Dialect):
    least, greatest, character, ticks_a_day = "least", "greatest", "chr", 86_400_000_000

    def _filled(self, cell: str) -> str:
        return (
            f"CASE WHEN lower(trim({self.text(cell)})) NOT IN {_BLANKS} THEN {self.text(cell)} END"
        )

    def number(self, cell: str) -> str:
        """A 32-bit number goes by way of its digits, so that 0.1 stays 0.1."""
        return (
            f"CASE WHEN typeof({cell}) IN ('FLOAT', 'VARCHAR') "
            f"THEN CAST({self._filled(cell)} AS DOUBLE) "
            f"ELSE nullif(CAST({cell} AS DOUBLE), 'NaN') END"
        )

    def moment(self, cell: str) -> str:
        zoned = f"regexp_matches({self.text(cell)}, ':[0-9.]+ ?(Z|[-+][0-9:]+)$')"
        return (
            f"CASE WHEN {zoned} THEN epoch_us(CAST({self.text(cell)} AS TIMESTAMPTZ)) "
            f"ELSE epoch_us(CAST({self._filled(cell)} AS TIMESTAMP)) END"
        )

    def decimal(self, text: str) -> str:
        return (
            f"CASE WHEN NOT regexp_matches({text}, '[^-.0-9]') THEN TRY_CAST({text} AS DOUBLE) END"
        )


DIALECTS: dict[str, Dialect] = {"sqlite": SQLite(), "duckdb": DuckDB()}
