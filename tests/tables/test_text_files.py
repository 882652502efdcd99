"""One small table, saved in the many ways that people save tables."""

import bz2
import gzip
import lzma
import re
from datetime import date, datetime

import polars as pl
import pytest

import likelier as lk

pytestmark = pytest.mark.filterwarnings("ignore::likelier.LikelierWarning")

TEXT = """\
code,town,sales,day,grade
041,Malmö,1520.75,2023-11-03,high
042,Besançon,,2023-11-17,low
307,Leeds,2048300.5,2023-12-01,low
388,Malmö,-64.25,2023-12-25,high
"""
CLEAN = pl.DataFrame(
    {
        "code": ["041", "042", "307", "388"],
        "town": ["Malmö", "Besançon", "Leeds", "Malmö"],
        "sales": [1520.75, None, 2048300.5, -64.25],
        "day": [date(2023, 11, 3), date(2023, 11, 17), date(2023, 12, 1), date(2023, 12, 25)],
        "grade": ["high", "low", "low", "high"],
    }
)
SEMICOLONS = TEXT.replace(",", ";")


def sales(*cells, text=TEXT):
    for old, new in zip(["1520.75", "2048300.5", "-64.25"], cells, strict=True):
        text = text.replace(old, new)
    return text


def days(format):
    return re.sub(r"\d{4}-\d\d-\d\d", lambda day: format.format(date.fromisoformat(day[0])), TEXT)


SAME = {
    "clean": TEXT,
    "tabs": TEXT.replace(",", "\t"),
    "bars": TEXT.replace(",", "|"),
    "windows lines": TEXT.replace("\n", "\r\n"),
    "mac lines": TEXT.replace("\n", "\r"),
    "mixed lines": TEXT.replace("\n", "\r\n", 2),
    "no last line end": TEXT.rstrip(),
    "windows-1252": TEXT.encode("cp1252"),
    "marked utf-8": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf-16, big end first": ("\ufeff" + TEXT).encode("utf-16-be"),
    "separate accents": TEXT.replace("ö", "o\u0308"),
    "gzip": gzip.compress(TEXT.encode("cp1252")),
    "bzip2": bz2.compress(TEXT.encode()),
    "xz": lzma.compress(TEXT.encode()),
    "quotes": re.sub(r"[^,\n]+", r'"\g<0>"', TEXT),
    "spaces": TEXT.replace(",", " , "),
    "spaces before quotes": sales('"1,520.75"', "2048300.5", "-64.25").replace(',"', ', "'),
    "decimal commas": sales("1.520,75", "2.048.300,5", "-64,25", text=SEMICOLONS),
    "quoted decimal commas": sales('"1520,75"', '"2048300,5"', '"-64,25"'),
    "spaced thousands": sales("1\u00a0520,75 €", "2 048 300,5 €", "−64,25 €", text=SEMICOLONS),
    "accounting": sales('"$1,520.75"', '"$ 2,048,300.50"', "($64.25)"),
    "swiss": sales("CHF 1'520.75", "2’048’300.5", "64.25-"),
    "lakhs": sales('"1,520.75"', '"20,48,300.5"', "-6.425e1"),
    "title": "Sales, fourth quarter\n\n" + TEXT,
    "padded title": "Sales,,,,\n,,,,\n" + TEXT,
    "export details": 'Exported:;2024-01-05\nFilter:;"all; none"\n' + SEMICOLONS,
    "padded details": "Report,Sales,,,\nExported,2024-01-05,,,\n" + TEXT,
    "details as wide": "Report:,Sales,By:,Ann,x\nDate:,2024-01-05,,,\n\n" + TEXT,
    "comment": "# made by a script, v1, on, a, Friday\n" + TEXT,
    "joined files": TEXT.replace("307,", "code,town,sales,day,grade\n307,"),
    "a rule": TEXT.replace("grade\n", "grade\n----,----,-----,---,-----\n"),
    "guarded codes": TEXT.replace("041", '"=""041"""'),
    "end mark": TEXT + "\x1a",
    "sep line": "sep=;\n" + SEMICOLONS,
    "empty rows": "\n" + TEXT.replace("low\n", "low\n\n  \n") + ",,,,\n,,,,\n",
    "trailing separators": TEXT.replace("\n", ",,\n"),
    "one trailing separator": TEXT.replace("high\n", "high,\n"),
    **{
        f"blank as {word}": TEXT.replace(",,", f",{word},")
        for word in ["NA", "n/a", "NULL", "-", "nan", "#DIV/0!", "None"]
    },
    **{
        f"dates as {format}": days(format)
        for format in [
            "{:%d/%m/%Y}",
            "{0.month}/{0.day}/{0:%y}",
            "{:%d.%m.%Y}",
            "{:%Y/%m/%d}",
            "{:%d-%b-%y}",
            '"{:%B %d, %Y}"',
            "{:%Y-%m-%d 00:00:00}",
            '"{:%A, %d %B %Y}"',
        ]
    },
}


@pytest.mark.parametrize("form", SAME)
def test_an_ordinary_form_gives_the_clean_table(saved, form):
    read = lk.read(saved(SAME[form]))
    assert read.schema == CLEAN.schema
    assert read.equals(CLEAN)


UNCLEAR = {
    "dates": (
        days("{0.month}/{0.month}/{0:%Y}").replace("12/12", "12/1"),
        "row 4, column 'day'.*dates='dmy'",
        None,
    ),
    "totals": (
        TEXT + "Total,,2049757,,\n",
        "row 6, column 'code'.*skip_footer=1",
        {"skip_footer": 1},
    ),
    "bare totals": (
        TEXT.replace("-64", "64") + ",,2049885.5,,\n",
        "row 6, column 'sales'.*sum",
        None,
    ),
    "footnotes": (
        TEXT + "\nSource: till rolls\nAll rights kept\n",
        "row 7.*skip_footer=2",
        {"skip_footer": 2},
    ),
    "groups above": (",Place,Trade,,\n" + TEXT, r"rows 1 and 2.*header=\[1, 2\]", {"header": 2}),
    "units below": (TEXT.replace("grade\n", "grade\n,,EUR,,\n"), "rows 1 and 2", None),
    "no header": (TEXT.partition("\n")[2], "row 1.*header=0", None),
    "a stray word": (
        TEXT.replace(",,", ",about 9,"),
        "row 3, column 'sales': 'about 9'",
        {"missing": "about 9"},
    ),
    "two currencies": (sales("$1", "$2", "€3"), "row 5, column 'sales': '€3'", None),
    "some percentages": (sales("1%", "2%", "3"), "row 5, column 'sales': '3'", None),
    "a bad date": (TEXT.replace("12-25", "13-25"), "row 5, column 'day'.*not a date", None),
    "an extra field": (TEXT.replace("low\n", "low,late\n", 1), "row 3: 'late' lies beyond", None),
    "a lost field": (TEXT.replace("042,Besançon,", "042,"), "row 3", None),
    "an open quote": (TEXT.replace("Leeds", '"Leeds'), "row 4: a quote opens", None),
    "a lone mark": (
        sales("1.520", "2.048", "64", text=SEMICOLONS),
        "row 2, column 'sales'.*decimal=','",
        None,
    ),
    "subtotals": (TEXT.replace("307,", "Subtotal,,1520.75,,\n307,"), "row 4, column 'code'", None),
    "commas in one column": ("name\nSmith, John\nDoe, Jane\n", "row 1 or.*row 2", None),
    "a title as wide": ("Report,Q1\n\nname,city\nann,Rome\n", "row 1 or.*row 3", None),
    "remarks beside": ("name,city,,\nann,Rome,,\nbob,Oslo,x,y\ncy,Bern,x,y\n", "header=", None),
    "marks that clash": ('a,b\n1.234,"2,5"\n2.500,"3,75"\n', "row 2, column 'a'.*decimal=", None),
    "only a header": ("a,b\n", "no rows", None),
    "nothing": (" \n", "is empty", None),
    "cut gzip": (gzip.compress(TEXT.encode())[:40], "cut short", None),
    "binary": (bytes(range(256)) * 9, "encoding", None),
}


@pytest.mark.parametrize("form", UNCLEAR)
def test_what_is_unclear_is_named_with_the_way_out(saved, form):
    content, message, options = UNCLEAR[form]
    with pytest.raises(lk.LikelierError, match="data.csv.*" + message):
        lk.read(saved(content))
    if options:
        assert lk.read(saved(content), **options).equals(CLEAN)


def column(saved, cells, separator=",", **options):
    text = "".join(f"{cell}{separator}x\n" for cell in ["a", *cells]).replace("x", "b", 1)
    return lk.read(saved(text), **options)["a"].to_list()


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["US", "NA", "ZA", "N/A"], ["US", "NA", "ZA", None]),
        (["EMEA", "NA", "APAC"], ["EMEA", "NA", "APAC"]),
        (["red", "NA", "none", "None", "-", "#N/A"], ["red", None, "none", "None", "-", None]),
        (["none", "none"], ["none", "none"]),
        (["£5"], [5]),
        (["−0.5", "5 "], [-0.5, 5]),
        ([" $-  ", "$1.50"], [0, 1.5]),
        (["192.168.100.200", "172.116.254.101"], ["192.168.100.200", "172.116.254.101"]),
        (["12%", "7.5 %", "0"], [0.12, 0.075, 0]),
        (['"1,200"', "950"], [1200, 950]),
        (["TRUE", "false", ""], [True, False, None]),
        (["12345678901234567890123", "1"], ["12345678901234567890123", "1"]),
        (["536365", "C536379", "536380"], ["536365", "C536379", "536380"]),
        (["0", "1", "2", "3+"] * 3, ["0", "1", "2", "3+"] * 3),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (['5" disk', '3" tape', '"a ""b"""'], ['5" disk', '3" tape', 'a "b"']),
        (['"two\nlines"', "one"], ["two\nlines", "one"]),
        (
            ["3rd Sept 2024 1:05 PM", "2024-09-04T10:00:00+02:00"],
            [datetime(2024, 9, 3, 13, 5), datetime(2024, 9, 4, 8)],
        ),
    ],
)
def test_cells(saved, cells, values):
    assert column(saved, cells) == values


@pytest.mark.parametrize(
    ("usual", "late", "first", "last"),
    [
        ("2", "2.5", 2.0, 2.5),
        ("12", "007", "12", "007"),
        ("1.5", "n/a", 1.5, None),
        ("", "4", None, 4),
        ("NA", "US", "NA", "US"),
        ("true", "maybe", "true", "maybe"),
        ("York", "York ", "York", "York"),
        ('"1,234"', '"1,5"', 1.234, 1.5),
        ("01/02/2024", "13/02/2024", date(2024, 2, 1), date(2024, 2, 13)),
        ("01/02/2024", "02/13/2024", date(2024, 1, 2), date(2024, 2, 13)),
        ("2024-01-02", "2024-01-02 10:30", datetime(2024, 1, 2), datetime(2024, 1, 2, 10, 30)),
    ],
)
def test_a_type_comes_from_the_whole_column(saved, small_batches, usual, late, first, last):
    values = column(saved, [usual] * 5000 + [late])
    assert (values[0], values[-1], type(values[-1])) == (first, last, type(last))


@pytest.mark.parametrize(
    ("usual", "late", "message"),
    [
        ("2", "two", "row 5002, column 'a'"),
        ("1.100", '"2,5"', "row 5002, column 'a'"),
        ("0.45", "45%", "row 5002, column 'a'"),
        ("2.5", "2.5,y,z", "row 5002"),
        ("01/01/2024", "01/02/2024", "row 5002.*dates="),
    ],
)
def test_a_late_fault_is_named_by_its_row(saved, small_batches, usual, late, message):
    with pytest.raises(lk.LikelierError, match=message):
        column(saved, [usual] * 5000 + [late])


def test_a_late_accent_settles_the_encoding(saved):
    assert (
        lk.read(saved("a,b\n" + "plain,1\n" * 300_000 + "Café,2\n", encoding="cp1252"))[-1, "a"]
        == "Café"
    )


def test_another_column_settles_the_decimal_mark(saved):
    assert lk.read(saved("a;b\n1.234;0,5\n2.000;3\n"))["a"].to_list() == [1234, 2000]


def test_quotes_between_tabs_can_be_plain_text(saved):
    said = ['"Hello, she said', "plain", 'and "then" left', '"all" of it']
    assert column(saved, said, "\t") == said


def test_options_override(saved):
    assert column(saved, ["1/2/2024"], dates="mdy") == [date(2024, 1, 2)]
    assert column(saved, ["1,234"], ";", decimal=",") == [1.234]
    assert column(saved, ["007", "-999"], types={"A": "number"}, missing="-999") == [7, None]
    assert column(saved, ["1.50"], types={"a": "text"}) == ["1.50"]
    assert lk.read(saved("a:b\nŁódź:1\n", encoding="cp1250"), encoding="cp1250", separator=":").row(
        0
    ) == ("Łódź", 1)
    assert lk.read(saved("a,b,c\n1,2\n3,4,5\n"), ragged=True).rows() == [(1, 2, None), (3, 4, 5)]
    assert lk.read(saved("1,2\n3,4\n"), header=0).columns == ["column_1", "column_2"]
    assert lk.read(saved(",Sales,\nshop,Q1,Q2\nx,1,2\n"), header=[1, 2]).columns == [
        "shop",
        "Sales Q1",
        "Sales Q2",
    ]
    assert lk.read(saved("brand,n\nShell,1\nTotal,2\n"), skip_footer=0).height == 2
    with pytest.raises(lk.LikelierError, match="Try 'separator'"):
        lk.read(saved(TEXT), seperator=";")


@pytest.mark.parametrize(
    "names", [["country", "2021", "2022"], ["0", "1", "2"], ["", "a", "b"], ["a", "", "b"]]
)
def test_odd_headers_are_still_headers(saved, names):
    read = lk.read(saved(",".join(names) + "\n5,1.5,7\n6,2.5,8\n7,3.5,9\n"))
    assert read.columns == [name or f"unnamed_{n}" for n, name in enumerate(names, 1)]
    assert read.height == 3


def test_inferences_are_noted_once_and_a_clean_file_has_none(saved):
    table = lk.scan(saved("Sales\n\n" + SAME["decimal commas"], encoding="cp1252"))
    lk.read(table), lk.read(table)
    wanted = ["Windows-1252", "semicolons", "row 3", "decimal comma"]
    assert all(word in note for word, note in zip(wanted, table.notes, strict=True))
    lk.read(table := lk.scan(saved(TEXT)))
    assert table.notes == ()


def test_a_bomb_and_an_endless_line_are_refused(saved, monkeypatch):
    monkeypatch.setattr("likelier.core.limits.EXPANDED_BYTES", 2**20)
    with pytest.raises(lk.LikelierError, match="expands past"):
        lk.read(saved(gzip.compress(b"1,1\n" * 2**21)))
    for endless in saved(b"x" * 17 * 2**20), "/dev/zero":
        with pytest.raises(lk.LikelierError, match="a line of over 16 MB"):
            lk.read(endless)


def test_damaged_text_never_crashes(saved, random):
    marks, read = [*",;\t\n\r\"' .-/0e%(\0é", "NA", "Total"], 0
    for _ in range(400):
        pieces = list(TEXT[: random.integers(1, 2 * len(TEXT))])
        for position in random.integers(0, len(pieces), random.integers(1, 5)):
            pieces[position] = random.choice(marks)
        try:
            read += lk.read(saved("".join(pieces))).height > 0
        except lk.LikelierError as error:
            assert "data.csv" in str(error)  # noqa: PT017
    assert read > 50


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("amount\n1,5\n2,75\n", [(1.5,), (2.75,)]),
        ('x\n1\n\n""\n5\n', [(1,), (None,), (5,)]),
        (",name\nr1,x\nr2,y\nr3,z\n", [("r1", "x"), ("r2", "y"), ("r3", "z")]),
        ("Account:,12345\nDate:,2024-01-01\n\nname,sum\nann,1\nbob,2\n", [("ann", 1), ("bob", 2)]),
        ("a,b\n\nx,1\ny,2\n", [("x", 1), ("y", 2)]),
        ("a,b\n\nx,p\n\ny,q\n", [("x", "p"), ("y", "q")]),
    ],
)
def test_narrow_tables(saved, text, rows):
    assert lk.read(saved(text)).rows() == rows


def test_a_rare_leading_zero_is_pointed_out(saved):
    lk.read(table := lk.scan(saved("income\n" + "31000\n" * 50 + "044700\n")))
    assert "'044700'" in table.notes[0]


def test_a_late_cell_that_only_nearly_fits_ends_the_reading(saved, small_batches):
    with pytest.raises(lk.LikelierError, match="row 5002, column 'a'"):
        column(saved, [".5"] * 5000 + ["+nan"])
