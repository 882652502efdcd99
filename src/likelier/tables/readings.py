"""Ways to read cells of text as values.

Each reading has a thorough form, which gives null wherever a cell does not fit, and may have a
quick one for tidy files. A column takes the quick form whenever that is sure of every cell.
"""

import unicodedata
from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from likelier.tables.dates import ORNAMENTS
from likelier.tables.types import Kind

#: Cells that stand for a blank in any column.
BLANKS = frozenset({
    "", "N/A", "n/a", "N/a", "N.A.", "n.a.", "NaN", "nan", "NULL", "null", "Null", "<NA>", "NaT",
    "\\N", "?", "#N/A", "#NA", "#N/A N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!",
    "#NULL!", "#SPILL!", "#CALC!", "#ERROR!", "#NV", "#WERT!",
})  # fmt: skip
#: More of them, in lower case, which among words could be values: "none" is a category.
BLANKS_AMONG_VALUES = frozenset(
    {cell.lower() for cell in BLANKS}
    | {"na", "none", "nil", "missing", "(blank)", "n.a", "-nan", "-", "--", "–", "—", "."}
)
#: What a spreadsheet would run. CSV output puts an apostrophe before it, and this takes it off.
FORMULA = r"'*[\s]*[=+\-@\t\r]"

_EDGES = " \t\r\n\0\u00a0\u2009\u202f\u200b\u3000\ufeff"
_LOOKALIKES = {"−": "-", "’": "'", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "．": "."} | {
    chr(0xFF10 + digit): str(digit) for digit in range(10)
}
_TRUTHS = {"true": True, "false": False}
_ANSWERS = _TRUTHS | dict.fromkeys(["yes", "y", "t", "1", "1.0"], True)
_ANSWERS |= dict.fromkeys(["no", "n", "f", "0", "0.0"], False)


def tidy(cells: pl.Series) -> pl.Series:
    return cells.str.strip_chars(_EDGES)


def is_tidy(cell: str) -> bool:
    """Whether reading would surely leave a cell of text as it is."""
    return cell.strip(_EDGES + "'=") == cell and unicodedata.is_normalized("NFC", cell)


def unescaped(cells: pl.Series) -> pl.Series:
    """Without the apostrophe, or the ="007", that keeps a spreadsheet from interpreting text."""
    return cells.str.replace(f'^(?:\'({FORMULA})|="([^"]*)"$)', "${1}${2}")


def lossless_types(cells: pl.Series) -> list[pl.DataType]:
    """The types of number that write the very same text: 1.10 and +49 may be codes."""
    found: list[pl.DataType] = []
    for dtype in (pl.Int64(), pl.Float64()) if cells.dtype == pl.String else ():
        if cells.head(100).cast(dtype, strict=False).count() == cells.head(100).count():
            written = cells.cast(dtype, strict=False).cast(pl.String)
            if (written.eq_missing(cells) | (written == cells + ".0").fill_null(False)).all():
                found.append(dtype)
    return found


@dataclass(frozen=True)
class Reading:
    """One way to read a column."""

    kind: Kind
    decimal: str = "."
    #: A currency sign that numbers may carry, or "%", which they must.
    unit: str = ""
    date_order: str = ""
    formats: tuple[str, ...] = ()
    has_time: bool = False
    keeps_na: bool = False
    #: Whether an apostrophe before a formula is there only to keep it from running, as in CSV.
    escaped: bool = False
    #: Whether yes, no, 1 and 0 are truth values too.
    answers: bool = False

    def present(self, cells: pl.Series, missing: Collection[str]) -> pl.Series:
        """The cells without surrounding spaces, and null where they spell a blank."""
        cell = pl.first()
        if self.kind == "text":
            cells = tidy(cells).str.normalize("NFC")
            cells, blank = (
                unescaped(cells) if self.escaped else cells,
                cell.is_in(self._text_blanks(missing)),
            )
        else:
            cells, blank = tidy(cells), cell.str.to_lowercase().is_in(list(BLANKS_AMONG_VALUES))
            blank |= cell.is_in(list(missing))
        return cells.to_frame().select(pl.when(~blank).then(cell)).to_series()

    def _text_blanks(self, missing: Collection[str]) -> list[str]:
        return [*BLANKS, *missing, *([] if self.keeps_na else ["NA"])]

    def parse(self, present: pl.Series) -> pl.Series:
        """Values of the ``present`` cells; null where one does not fit."""
        cell = pl.first()
        if self.kind == "empty":
            return present.clear(present.len())
        if self.kind == "boolean":
            words = _ANSWERS if self.answers else _TRUTHS
            value = cell.str.to_lowercase().replace_strict(
                words, default=None, return_dtype=pl.Boolean
            )
        elif self.kind == "date":
            value = self._moment(cell)
        else:
            return self._number(present)
        return present.to_frame().select(value).to_series()

    def quick(self, cell: pl.Expr, missing: Collection[str]) -> tuple[pl.Expr, pl.Expr] | None:
        """Values, and where to doubt them. A value that is null for a filled cell is in doubt too."""
        if self.kind == "text":
            # Spaces, control codes and the apostrophe sort before the parenthesis.
            untidy = (cell < "(") | cell.str.ends_with(" ")
            return cell, untidy | cell.is_in(
                [word for word in self._text_blanks(missing) if word > "("]
            )
        listed = cell.is_in(list(missing)) if missing else pl.lit(False)
        if self.kind == "integer":
            code = (cell > "0") & (cell < "1")  # It has a leading zero.
            return cell.cast(pl.Int64, strict=False), code | listed
        if self.kind == "number" and self.decimal == "." and not self.unit:
            return cell.cast(pl.Float64, strict=False).fill_nan(None), listed
        if self.formats == ("%Y-%m-%d",):
            return cell.str.to_date("%Y-%m-%d", strict=False), (cell.str.len_bytes() != 10) | listed
        return None

    def _number(self, present: pl.Series) -> pl.Series:
        text = present.str.replace_many(_LOOKALIKES)
        has_unit = text.str.contains(self.unit, literal=True)
        if self.unit:
            unit = pl.escape_regex(self.unit)
            text = text.str.replace(rf"^([-+(]?) *{unit} *| *{unit}(\)?)$", "${1}${2}")
        # Accountants write zero as a dash after the currency, and a negative number as (5) or 5-.
        text = text.str.replace("^-$", "0")
        text = text.str.replace(r"^\((.*)\)$|^(.*[0-9])-$", "-${1}${2}")
        point, group = (r"\.", ",") if self.decimal == "." else (",", r"\.")
        grouped = (
            rf"[1-9][0-9]{{0,2}}(?:[{group} '][0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}"
        )
        if self.kind == "integer":
            form = rf"0|[1-9][0-9]*|{grouped}"
        else:
            digits = rf"(?:[0-9]+|{grouped})(?:{point}[0-9]*)?|{point}[0-9]+"
            form = rf"(?:{digits})(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity)"
        fits = text.str.contains(rf"^[-+]?(?:{form})$")
        plain = text.str.replace_all(f"[{group} ']", "").str.replace(",", ".", literal=True)
        if self.unit == "%":
            plain += "e-2"
        values = plain.cast(pl.Int64 if self.kind == "integer" else pl.Float64, strict=False)
        if self.unit == "%":  # Beside 12%, a bare 12 or 0.12 could mean either.
            fits &= has_unit | (values == 0)
        return values.to_frame().select(pl.when(fits).then(pl.first())).to_series()

    def _moment(self, cell: pl.Expr) -> pl.Expr:
        cell = cell.str.replace_all(ORNAMENTS, "${1}")
        attempts = (
            cell.str.to_datetime(format, time_unit="us", strict=False).dt.replace_time_zone(None)
            for format in self.formats
        )
        moment = pl.coalesce(attempts)
        fits = moment.dt.year() >= 1000
        if self.has_time:
            return pl.when(fits).then(moment)
        return pl.when(fits & (moment == moment.dt.truncate("1d"))).then(moment.dt.date())
