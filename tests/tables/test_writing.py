import csv

import openpyxl
import polars as pl
import pytest

import likelier as lk

RISKY = [
    "=1+1",
    "+SUM(A1)",
    "-2+3",
    "@cmd",
    "\t=1",
    " =1",
    "\r=1",
    "'=kept",
    "{=1}",
    "it's",
    "-5",
    "https://example.com",
]


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical])
def test_formulas_stay_text_in_csv_and_come_back(tmp_path, kind):
    frame = pl.DataFrame({"=name": pl.Series(RISKY, dtype=kind), "n": -1.5})
    lk.write(frame, path := tmp_path / "out.csv")
    with path.open(newline="", encoding="utf-8") as stream:
        texts, numbers = zip(*csv.reader(stream), strict=True)
    assert [text for text in texts if text.lstrip()[0] in "=+-@"] == ["-5"]
    assert set(numbers) == {"n", "-1.5"}
    assert lk.read(path).to_dict(as_series=False) == frame.to_dict(as_series=False)


def test_formulas_stay_text_in_a_workbook_and_come_back(tmp_path):
    frame = pl.DataFrame({"=name": RISKY, "n": -1.5})
    lk.write(frame, path := tmp_path / "out.xlsx")
    rows = list(openpyxl.load_workbook(path).active)
    assert {(text.data_type, text.hyperlink) for text, _ in rows} == {("s", None)}
    assert {number.value for _, number in rows[1:]} == {-1.5}
    assert lk.read(path)["=name"].to_list() == [text.strip() for text in RISKY]


@pytest.mark.parametrize(
    ("frame", "name", "message"),
    [
        (pl.DataFrame({"a": [1]}), "out.doc", "Cannot tell the format"),
        (pl.DataFrame({"a": [1]}), "absent/out.csv", "no folder"),
        (pl.DataFrame({"a": [[[1]]]}), "out.csv", "Cannot write"),
        (pl.DataFrame({"a": ["x" * 40_000]}), "out.xlsx", "A sheet holds"),
    ],
)
def test_what_cannot_be_written_leaves_nothing(tmp_path, frame, name, message):
    with pytest.raises(lk.LikelierError, match=message):
        lk.write(frame, tmp_path / name)
    assert not list(tmp_path.iterdir())
