"""What a column holds, and what the user may say about how a source is written."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal

import msgspec
import polars as pl

from likelier.core import limits
from likelier.core.errors import LikelierError, check_choice, check_whole
from likelier.core.words import listed, quoted

type Kind = Literal["text", "boolean", "integer", "number", "date", "empty", "other"]


class ColumnType(msgspec.Struct, frozen=True, omit_defaults=True):
    """A column's kind and the habits of the file it came from.

    A model saves these. In a later file the kind rules, and the habits settle what that file
    leaves ambiguous.
    """

    kind: Kind
    decimal: Literal["", ".", ","] = ""
    date_order: Literal["", "dmy", "mdy", "ymd"] = ""
    keeps_na: bool = False

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("integer", "number")


TEXT = ColumnType("text")
NUMBER = ColumnType("number")
_PLAIN = {
    "text": TEXT,
    "number": NUMBER,
    "integer": ColumnType("integer"),
    "boolean": ColumnType("boolean"),
    "date": ColumnType("date"),
    "empty": ColumnType("empty"),
    "other": ColumnType("other"),
}

#: How to type a column when no kind is required of it.
#:
#: - ``"infer"``: from the cells, even if the source has stored them as text.
#: - ``"stored"``: as the source stores it; from the cells only where a source has no types.
#: - ``"carry"``: as the source stores it, and else as text, for a column that is only passed on.
type Wanted = ColumnType | Literal["infer", "stored", "carry"]


def type_of(dtype: pl.DataType) -> ColumnType:
    """The type of a column that its source has already typed."""
    if (known := _BY_CLASS.get(type(dtype))) is None:
        known = _BY_CLASS[type(dtype)] = _type_of(dtype)
    return known


_BY_CLASS: dict[type[pl.DataType], ColumnType] = {}


def _type_of(dtype: pl.DataType) -> ColumnType:
    if dtype.is_integer():
        return _PLAIN["integer"]
    if dtype.is_numeric() or isinstance(dtype, pl.Duration):
        return NUMBER
    if isinstance(dtype, pl.String | pl.Categorical | pl.Enum):
        return TEXT
    if isinstance(dtype, pl.Boolean):
        return _PLAIN["boolean"]
    if isinstance(dtype, pl.Date | pl.Datetime):
        return _PLAIN["date"]
    return _PLAIN["empty" if isinstance(dtype, pl.Null) else "other"]


@dataclass(frozen=True)
class Options:
    """Overrides of what the reader infers; ``scan`` describes each."""

    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    dates: str | None = None
    header: int | Sequence[int] | None = None
    skip_footer: int | None = None
    ragged: bool = False
    sheet: str | int | None = None
    missing: str | Sequence[str] = ()
    types: Mapping[str, str] = field(default_factory=dict)
    derive: Mapping[str, str] = field(default_factory=dict)
    ignore_design: bool = False

    def __post_init__(self) -> None:
        if self.separator is not None and (
            len(self.separator.encode()) != 1 or self.separator in '"\r\n'
        ):
            raise LikelierError(f"separator must be one ASCII character, not {self.separator!r}.")
        if self.decimal is not None:
            check_choice("decimal", self.decimal, (".", ","))
        if self.dates is not None:
            check_choice("dates", self.dates, ("dmy", "mdy", "ymd"))
        if self.skip_footer is not None:
            check_whole("skip_footer", self.skip_footer, 0)
            if self.skip_footer > limits.FOOTER_ROWS:
                raise LikelierError(f"skip_footer can be at most {limits.FOOTER_ROWS:,}.")
        for row in self.header_rows or ():
            check_whole("header", row, 1)
        for name, kind in self.types.items():
            check_choice(f"The type of {name!r}", kind, ("text", "number", "date", "boolean"))

    @classmethod
    def named(cls, given: Mapping[str, Any]) -> Options:
        known = [option.name for option in fields(cls)]
        for name in given.keys() - set(known):
            near = difflib.get_close_matches(name, known, 1) or known
            raise LikelierError(f"There is no option {quoted(name)}. Try {listed(near, 'or', 12)}.")
        return cls(**{name: value for name, value in given.items() if value is not None})

    @property
    def header_rows(self) -> list[int] | None:
        """Rows of the header, counted from 1: empty if there is none, None if it is to be found."""
        if self.header is None or self.header is True:
            return None
        if isinstance(self.header, Sequence):
            return sorted(self.header)
        return [int(self.header)] if self.header else []

    def declared(self) -> dict[str, ColumnType]:
        return {name: _PLAIN[kind] for name, kind in self.types.items()}
