import json
from pathlib import Path

import polars as pl
import pytest

import likelier as lk


def test_rules_without_a_threshold_are_tested_and_told_in_sentences(run):
    result = run("rules baskets.csv")
    assert "more than chance" in result.stdout
    assert "Association is not cause" in result.stdout
    records = json.loads(run("rules - --json", input=Path("baskets.csv").read_text()).stdout)
    assert records == lk.significant_rules("baskets.csv").table.to_dicts()


def test_rules_at_thresholds_are_the_librarys(run):
    line = (
        "--min-support 1% --min-confidence 0.5 --consequent pasta,beer --ignore milk --max-basket 9"
    )
    run(f"rules baskets.csv {line} --no-redundant --measures --out rules.parquet")
    baskets = lk.Baskets.read("baskets.csv").without("milk", over=9)
    expected = lk.rules(
        baskets, 0.01, min_confidence=0.5, consequent=["pasta", "beer"], redundant=False
    )
    assert expected.table.height
    assert pl.read_parquet("rules.parquet").equals(expected.with_measures().table)


def test_order_lines_give_what_their_baskets_give(run):
    lines = pl.DataFrame({"item": list(lk.Baskets.read("baskets.csv"))}).with_row_index("order")
    lines.explode("item").write_csv("lines.csv", separator=";")
    given = run("itemsets lines.csv --basket Order --item Item --min-count 30 --out -").stdout
    assert given == run("itemsets baskets.csv --min-count 30 --out -").stdout
    assert "basket and another for the item" in run("rules lines.csv --item item", 2).stderr


def test_a_table_gives_items_like_column_equals_value(run):
    result = run(
        "rules loans.csv --consequent outcome=defaulted --ignore months --ignore housing=owner"
    )
    assert "also hold outcome=defaulted" in result.stdout
    assert "Left out 'application'" in result.stderr
    assert "months=" not in run("itemsets loans.csv --ignore months --out -").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("itemsets baskets.csv --out baskets.csv", "input"),
        ("itemsets baskets.csv --min-support lots", "--min-support"),
        ("itemsets baskets.csv --min-count 1 --memory 0.001", "fits, with"),
        ("rules baskets.csv --consequent past", "Did you mean 'pasta'"),
        ("rules baskets.csv --order lift", "--order needs"),
    ],
)
def test_bad_input_exits_2(run, line, message):
    assert message in run(line, 2).stderr
