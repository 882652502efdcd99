"""One sheet of a workbook, as a grid of text, so that it follows the rules for CSV."""

import zipfile

import fastexcel
import polars as pl

from likelier.core.errors import LikelierError, option
from likelier.core.words import listed, quoted
from likelier.tables.batch import numbered, slices
from likelier.tables.body import table_rows
from likelier.tables.files import File, check_expansion
from likelier.tables.header import TOP_ROWS, find_header
from likelier.tables.names import fold
from likelier.tables.part import Part
from likelier.tables.types import Options


def cells(file: File, options: Options) -> tuple[pl.DataFrame, list[str]]:
    """The chosen sheet's grid, and notes."""
    try:
        if zipfile.is_zipfile(file.path):
            with zipfile.ZipFile(file.path) as archive:
                expanded = sum(member.file_size for member in archive.infolist())
            check_expansion(file.name, file.path.stat().st_size, expanded)
        book = fastexcel.read_excel(file.path.read_bytes())
        name = _chosen(file.name, book.sheet_names, options.sheet)
        grid = _grid(book, name)
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        cause = str(error).splitlines()[0]
        raise LikelierError(
            f"{file.name} is a damaged workbook, or another archive, to be unzipped first: {cause}"
        ) from error
    if options.sheet is not None or len(book.sheet_names) == 1:
        return grid, []
    other = option("sheet", book.sheet_names[1])
    return grid, [f"Read the first sheet of {file.name}, {quoted(name)}; {other} reads the next."]


def sheet(file: File, options: Options) -> Part:
    grid, notes = cells(file, options)
    top = grid.head(TOP_ROWS + max(options.header_rows or [0])).fill_null("").rows()
    header = find_header(file.name, top, options)
    body = grid.slice(header.rows)
    return Part(
        file.name,
        header.names,
        lambda _: table_rows(
            numbered(slices(body), file.name, header.rows + 1), header.names, options
        ),
        typed=False,
        rows=body.height,
        notes=[*notes, *header.notes],
    )


def _chosen(source: str, names: list[str], wanted: str | int | None) -> str:
    by_name = {fold(name): name for name in names}
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    found = by_number.get("1") if wanted is None else (by_number | by_name).get(fold(str(wanted)))
    if found is None:
        raise LikelierError(f"{source} has no sheet {quoted(wanted)}. It has {listed(names)}.")
    return found


def _grid(book: fastexcel.ExcelReader, name: str) -> pl.DataFrame:
    text = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
    numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    # As text, numbers keep nine decimals; those that lose by it take their digits from the floats.
    return text.select(
        pl.when(pl.nth(position).cast(pl.Float64, strict=False) != exact)
        .then(exact.cast(pl.String))
        # A time of day comes with the date from which spreadsheets count.
        .otherwise(pl.nth(position).str.strip_prefix("1899-12-31 "))
        .alias(exact.name)
        for position, exact in enumerate(numbers)
    )
