import gzip
import itertools
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from scipy import sparse

import likelier as lk
from likelier.baskets.baskets import any_baskets

CLEAN = [["café", "whole milk"], ["whole milk"], ["café", "jam", "whole milk"], ["jam"]] * 10


def joined(separator, end="\n", width=0, spell=str):
    rows = ([*map(spell, basket), *[""] * (width - len(basket))] for basket in CLEAN)
    return "".join(separator.join(row) + end for row in rows)


@pytest.mark.parametrize(
    "content",
    [
        joined(","),
        joined(" ; ", "\r\n").encode("cp1252"),
        joined("\t").encode("utf-16"),
        joined("|", "\r"),
        "\ufeff" + joined(", ", "\n\n"),
        joined(",", width=4),
        joined(",", spell='"{}"'.format),
        joined(" ", spell='"{}"'.format),
        "Item 1,Item 2,Item 3\n" + joined(",", width=3),
        "Sales export\n\nitem1;item2;item3\n" + joined(";", width=3),
        "Baskets of March\n\n" + joined(","),
        "id,Item 1,Item 2,Item 3\n" + "".join(f"{n},{','.join(b)}\n" for n, b in enumerate(CLEAN)),
        "id,goods\n" + "".join(f'{n},"{",".join(b)}"\n' for n, b in enumerate(CLEAN)),
        "id,goods\n" + "".join(f'{n},"{b}"\n' for n, b in enumerate(CLEAN)),
        "".join(f'"{",".join(basket)}"\n' for basket in CLEAN),
        joined(",").replace("whole milk", "Whole  Milk", 3).replace("café", "cafe\u0301", 2),
        joined(",").replace("jam", "jam,N/A,jam", 1),
        "café,jam,whole milk\n" + "1,0,1\n0,0,1\n1,1,1\n0,1,0\n" * 10,
        "café;jam;whole milk\n" + "x;;x\n;;x\nx;X;x\n;x;\n" * 10,
        "café,jam,whole milk\n"
        + "True,False,True\nFalse,False,True\nTrue,True,True\nFalse,True,False\n" * 10,
        "sep=,\n" + joined(","),
        "V1,V2,V3\n" + joined(",", width=3).replace(",,", ",NA,NA").replace(",\n", ",NA\n"),
        "".join(f"T{n}\t{','.join(b)}\n" for n, b in enumerate(CLEAN)),
        "TID,Items\n" + "".join(f"{n + 7},{','.join(b)}\n" for n, b in enumerate(CLEAN)),
        "TID,Store,Items\n" + "".join(f'{n},north,"{", ".join(b)}"\n' for n, b in enumerate(CLEAN)),
        pd.DataFrame([[*basket, None, None][:3] for basket in CLEAN]).to_csv(),
        json.dumps(CLEAN),
        "".join(f"{basket}\n" for basket in CLEAN),
        "café,jam,whole milk\n" + "x,,x\n,,x\nx,x,x\n,x\n" * 10,
        "café,jam,whole milk\n"
        + "café,,whole milk\n,,whole milk\ncafé,jam,whole milk\n,jam,\n" * 10,
        "café,day,jam,whole milk\n"
        + "1,2024-01-02,0,1\n0,2024-01-02,0,1\n1,2024-01-03,1,1\n0,2024-01-03,1,0\n" * 10,
        gzip.compress(joined(",").encode(), mtime=0),
    ],
    ids=itertools.count(),
)
def test_files_as_people_save_them(content, saved):
    assert list(any_baskets(saved(content))) == CLEAN


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("V1,V2,Class\na,b,good\nb,a,bad\na,a,good\n", ["Class=good", "V1=a", "V2=b"]),
        ("item1,item2,item3\n1,2,2\n5,5,3\n4,2,1\n", ["item1=1", "item2=2", "item3=2"]),
        ("product1,product2\nyes,no\nno,no\n", ["product1"]),
        ("101,102,103\n1,0,1\n0,1,1\n1,1,0\n", ["101", "103"]),
        ("a,b,c,kind\n1,0,1,p\n0,1,1,q\n1,1,0,p\n", ["a", "c", "kind=p"]),
        ("caviar,lobster,milk\nmilk,tea,\ntea,,\nmilk,jam,tea\n", ["caviar", "lobster", "milk"]),
        ('name,city\nA,"Paris, TX"\nB,"Rome, GA"\n', ["city=Paris, TX", "name=A"]),
        ("Export\n\nmilk,tea\ntea\n", ["milk", "tea"]),
        ("1 2 3\n2 3\n3 4 5\n", [1, 2, 3]),
        ("7\n" * 1200 + "7,8\n" * 5, [7]),
    ],
)
def test_forms_that_look_alike(content, first, saved):
    assert next(iter(any_baskets(saved(content)))) == first


def test_order_lines_need_their_columns_named():
    with pytest.raises(lk.LikelierError, match="--basket order.*--item product"):
        lk.itemsets({"order": [1, 1, 2], "product": ["a", "b", "a"]})


def test_a_sheet_of_baskets(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "baskets.xlsx") as book:
        sheet = book.add_worksheet()
        for row, basket in enumerate(CLEAN):
            sheet.write_row(row, 0, basket)
    assert list(any_baskets(path)) == CLEAN


def test_numbers_are_numbers_unless_they_are_codes(saved):
    assert list(lk.Baskets.read(saved("10 2  3 \n2\n", "a.dat"))) == [[2, 3, 10], [2]]
    assert list(lk.Baskets.read(saved("007,7\n85123A,85123a\n"))) == [
        ["007", "7"],
        ["85123A", "85123a"],
    ]
    assert next(iter(lk.Baskets.read(saved('7" tape,"nuts, salted"\ntea,jam\n')))) == [
        '7" tape',
        "nuts, salted",
    ]
    assert list(lk.Baskets.read(saved("whole milk\ngreen tea\n"))) == [
        ["whole milk"],
        ["green tea"],
    ]


def test_options_and_globs(saved, tmp_path):
    for name in "a.txt", "b.txt":
        saved("top\nx:y\nx:-\nend\n", name)
    baskets = lk.Baskets.read(
        tmp_path / "*.txt", separator=":", header=1, skip_footer=1, missing="-"
    )
    assert list(baskets) == [["x", "y"], ["x"]] * 2


def test_blanks_are_left_out_with_a_note():
    baskets = lk.Baskets([["a", None, " ", float("nan")], None, ("007",)])
    assert list(baskets) == [["a"], [], ["007"]]
    assert baskets.notes == ("Left out 3 blank items.",)


@pytest.mark.parametrize(
    "given",
    [
        [[1, 2], [2]],
        (set(basket) for basket in [[1, 2], [2]]),
        [np.array([1, 2]), [np.int64(2)]],
        np.array([[1, 2], [2, np.nan]]),
        pl.Series([[1, 2], [2]]),
        pd.Series([[1, 2], [2, pd.NA]]),
        {"first": [1, 2], "second": [2]},
        sparse.csr_array([[0, 1, 1], [0, 0, 1]]),
        pl.DataFrame({"Item 1": [1, 2], "Item 2": [2, None]}),
        pl.DataFrame({"items": [[1, 2], [2]]}),
    ],
)
def test_lists_of_any_make(given):
    assert list(any_baskets(given)) == [[1, 2], [2]]


def test_mixed_items_are_text():
    assert list(lk.Baskets([[1, "a", 2.5]])) == [["1", "2.5", "a"]]
    assert list(lk.Baskets([[1, 2.5]])) == [["1", "2.5"]]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["tea, milk", "jam"], "Basket 0 is 'tea, milk'"),
        (np.eye(3, dtype=bool), "one-hot"),
        ([[1, 0, 1], [0, 0, 1]], "one-hot"),
        ([[["a"]]], "not further lists"),
        (5, "lists of items"),
        ([], "no baskets"),
    ],
)
def test_what_is_no_baskets_is_refused(given, message):
    with pytest.raises(lk.LikelierError, match=message):
        lk.itemsets(given, 0.5)


@pytest.mark.parametrize("form", [pl.DataFrame, pd.DataFrame, "file"])
def test_order_lines(form, saved, small_batches):
    lines = {
        "Order": ["9", "07", " 9", None, "5", "07", "9"] * 400,
        "Shop": ["n", "n", "s", "n", "n", "n", "n"] * 400,
        "Product": ["tea", "jam", "Milk ", "tea", None, "milk", "milk"] * 400,
    }
    data = saved(pl.DataFrame(lines)) if form == "file" else form(lines)
    baskets = lk.Baskets.from_lines(data, basket="order", item="product")
    assert list(baskets) == [["milk", "tea"], ["jam", "milk"]]
    assert baskets.ids.to_list() == ["9", "07"]
    assert {"Left out 400 lines with no 'Order'.", "Left out 400 lines with no 'Product'."} < {
        *baskets.notes
    }
    by_two = lk.Baskets.from_lines(data, basket=["order", "shop"], item="product")
    assert dict(zip(by_two.ids, by_two, strict=True)) == {
        "9, n": ["milk", "tea"], "07, n": ["jam", "milk"], "9, s": ["milk"],
    }  # fmt: skip


def test_an_ordinary_table(small_batches):
    table = pl.DataFrame({
        "id": range(4000), "age": np.arange(4000) % 40 + 20, "owner": [0, 1] * 2000,
        "town": ["Ayr", "ayr", "Ayr", None] * 1000,
    })  # fmt: skip
    baskets = lk.Baskets.from_columns(table)
    assert dict(baskets.items["item", "count"].rows()) == {
        "town=Ayr": 3000, "owner=0": 2000, "owner=1": 2000, "age=under 30": 1000,
        "age=30 to 39": 1000, "age=40 to 49": 1000, "age=50 or more": 1000,
    }  # fmt: skip
    assert next(iter(baskets)) == ["age=under 30", "owner=0", "town=Ayr"]
    assert len(lk.Baskets.from_columns(table, ignore=["town", "owner"], bins=2).items) == 2


def test_counts_are_repeated_rows(random):
    table = pl.DataFrame(
        {"x": random.normal(size=50), "y": ["a", "b"] * 25, "n": random.integers(0, 9, 50)}
    )
    repeated = table[np.repeat(np.arange(50), table["n"])].drop("n")
    assert list(lk.Baskets.from_columns(table, counts="n")) == list(
        lk.Baskets.from_columns(repeated)
    )
    with pytest.raises(lk.LikelierError, match="whole number"):
        lk.Baskets.from_columns(table, counts="x")


def test_quantities_with_names_are_one_hot(random, small_batches):
    amounts = random.poisson(0.1, (3000, 5)) * 2
    table = pl.DataFrame(amounts, list("abcde")).insert_column(0, pl.Series("order", range(3000)))
    baskets = lk.Baskets.from_columns(table)
    assert list(baskets) == [np.array(list("abcde"))[row > 0].tolist() for row in amounts]
    assert "a=0" in lk.Baskets.from_columns(table, one_hot=False).items["item"]


def test_items_and_large_baskets_can_be_left_out():
    baskets = lk.Baskets(CLEAN).without("Jam", over=1)
    assert list(baskets) == [["whole milk"], []] * 10
    assert baskets.ids[:2].to_list() == [1, 3]
    assert baskets.notes == ("Left out 'jam'.", "Left out 20 baskets of over 1 item.")


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet", "json"])
def test_lists_are_written_so_that_they_read_back(ending, tmp_path):
    sets = lk.itemsets([["=1+1", 'a, "b"', "c"]], 1, min_size=2).table["items"]
    lk.write(sets.to_frame(), path := tmp_path / f"sets.{ending}")
    assert list(lk.Baskets.from_columns(path)) == sets.to_list()
    assert ending != "csv" or "\n\"'=1+1" in path.read_text()
