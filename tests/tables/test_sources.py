import gzip
import subprocess
import sys
from datetime import date, datetime

import numpy as np
import openpyxl
import polars as pl
import pytest

import likelier as lk
from likelier.tables.views import text_codes

pytestmark = pytest.mark.filterwarnings("ignore::likelier.LikelierWarning")

FRAME = pl.DataFrame({
    "code": ["007", "010", None],
    "n": [1, None, 3],
    "x": [1 / 3, 1e-12, None],
    "day": [date(2024, 1, 2), None, date(2024, 3, 4)],
    "flag": [True, False, True],
})  # fmt: skip


@pytest.mark.parametrize("ending", ["csv", "tsv", "parquet", "arrow", "json", "jsonl", "XLSX"])
def test_every_format_comes_back_whatever_its_name(tmp_path, ending):
    path = tmp_path / f"table [1].{ending}"
    lk.write(FRAME, path)
    packed = tmp_path / "packed.bin"
    packed.write_bytes(gzip.compress(path.read_bytes()))
    for source in path, packed:
        assert lk.read(source).schema == FRAME.schema
        assert lk.read(source).equals(FRAME)


@pytest.mark.parametrize("ending", ["parquet", "arrow", "jsonl", "xlsx"])
def test_a_cut_file_is_refused(tmp_path, ending):
    lk.write(FRAME, path := tmp_path / f"table.{ending}")
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(lk.LikelierError, match=f"table.{ending}"):
        lk.read(path)


def test_a_workbook_follows_the_same_rules(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["about this file"])
    sheet = book.create_sheet("Loans")
    for row in [
        ["Loan book"],
        [],
        ["id", "amount", "when"],
        *[[n, n, datetime(2024, 1, 2, 9)] for n in range(1500)],
    ]:
        sheet.append(row)
    sheet.append(["007", "#DIV/0!", None])
    book.save(path := tmp_path / "book.xlsx")
    assert "first sheet" in lk.scan(path).notes[0]
    read = lk.read(path, sheet="loans")
    assert (read.row(1), read.row(-1)) == (("1", 1, datetime(2024, 1, 2, 9)), ("007", None, None))
    sheet.append([1, "plenty"])
    book.save(path)
    with pytest.raises(lk.LikelierError, match="row 1505, column 'amount': 'plenty'"):
        lk.read(path, sheet=2)
    with pytest.raises(lk.LikelierError, match="no sheet 'Lons'. It has 'Sheet' and 'Loans'"):
        lk.read(path, sheet="Lons")


def test_a_glob_is_one_table_with_one_set_of_types(saved, tmp_path):
    saved("code,x\n12,1\n", "1.csv"), saved("X,Code\n2.5,007\n", "2.csv")
    assert lk.read(tmp_path / "*.csv").rows() == [("12", 1.0), ("007", 2.5)]
    saved("code\n3\n", "3.csv")
    with pytest.raises(lk.LikelierError, match="no column 'x' in .*3.csv"):
        lk.read(tmp_path / "*.csv")
    for source, message in (
        (tmp_path / "*.txt", "no file"),
        (tmp_path, "is a folder"),
        (42, "data must be"),
    ):
        with pytest.raises(lk.LikelierError, match=message):
            lk.read(source)


def test_columns_of_unequal_length_are_refused():
    with pytest.raises(lk.LikelierError, match="do not form a table"):
        lk.read({"a": [1, 2], "b": [1, 2, 3]})


def test_a_stray_word_in_a_frame_is_refused_too():
    with pytest.raises(lk.LikelierError, match="Row 2 .*'x': 'n.k.'"):
        lk.Scorecard.fit({"x": [1.5, 2.5, "n.k.", 4], "y": list("abab")}, target="y")


@pytest.mark.parametrize("with_pyarrow", [True, False])
def test_pandas_types(with_pyarrow):
    script = f"""
import sys
if not {with_pyarrow}:
    sys.modules["pyarrow"] = None
import datetime, pandas as pd, likelier as lk
frame = pd.DataFrame({{
    "text": ["a", None], "string": pd.array(["a", None], dtype="string"),
    "object": pd.Series(["a", float("nan")], dtype=object),
    "category": pd.Categorical(["a", None], categories=["z", "a"]), "coded": pd.Categorical([5, None]),
    "int": pd.array([2**60 + 1, None], dtype="Int64"), "float": pd.array([0.5, None], dtype="Float64"),
    "flag": pd.array([True, None], dtype="boolean"), 7: [0.5, float("nan")],
    "when": pd.to_datetime(["2024-01-02", None]),
    "zoned": pd.to_datetime(["2024-01-02", None], utc=True),
}})
moment = datetime.datetime(2024, 1, 2)
first = ("a", "a", "a", "a", 5, 2**60 + 1, 0.5, True, 0.5, moment, moment.replace(tzinfo=datetime.UTC))
assert lk.read(frame).rows() == [first, (None,) * 11], lk.read(frame).rows()
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr


def test_a_number_cell_is_never_read_as_thousands(tmp_path):
    book = openpyxl.Workbook()
    for cell in "x", 1.234, "2,5", "3,5":
        book.active.append([cell])
    book.save(path := tmp_path / "book.xlsx")
    with pytest.raises(lk.LikelierError, match="column 'x'"):
        lk.read(path)


def test_a_long_whole_number_survives_a_workbook(tmp_path):
    lk.write(frame := pl.DataFrame({"id": [123456789012345679]}), tmp_path / "book.xlsx")
    assert lk.read(tmp_path / "book.xlsx").equals(frame)


@pytest.mark.parametrize("labels", [3, 2000, 40_000])
def test_text_is_coded_as_a_dict_would_code_it(labels, random):
    stems = ["", "é", "twelve bytes", "a long start that many share, " * 2]
    words = [f"{stems[at % 4]}{at // 8 or ''}{stems[at // 4 % 2 * 3]}" for at in range(labels)]
    cells = [
        [*words, None][at] if at < 0 else words[at] for at in random.integers(-1, labels, 50_000)
    ]
    column = pl.concat([pl.Series(cells[:9]), pl.Series(cells[9:])])
    for text in column, column.rechunk()[77:], column.gather(np.arange(5, 50_000, 3)):
        index = {None: 0}
        expected = [index.setdefault(cell, len(index)) for cell in text]
        codes, found = text_codes(text)
        assert codes.tolist() == expected
        assert found.to_list() == list(index)[1:]


def test_too_many_columns_are_refused_before_they_are_studied(saved):
    names = ",".join(f"c{at}" for at in range(100_001))
    with pytest.raises(lk.LikelierError, match="100,001 columns"):
        lk.scan(saved("\n".join([names, *[",".join("1" * 100_001)] * 3])))
