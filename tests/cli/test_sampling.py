import json
import re

import polars as pl
import pytest

import likelier as lk


def records(result):
    return pl.DataFrame(json.loads(result.stdout))


def test_from_a_size_to_an_estimate(run):
    plan = run(
        "sample-size loans.csv amount --margin 300 --strata purpose --allocation neyman --out plan.csv"
    )
    drawn = run("sample loans.csv --strata purpose --allocation plan.csv --out sample.xlsx")
    seed = int(re.search(r"seed is (\d+)", drawn.stdout)[1])
    expected = lk.sample("loans.csv", strata="purpose", allocation="plan.csv", seed=seed)
    assert plan.stdout.startswith(f"{len(expected):,} rows of the 5,000")
    found = records(run("estimate sample.xlsx amount --json")).row(0)
    assert found == pytest.approx(lk.mean(expected, "amount").table.row(0))
    assert "cannot honour" in run("fit sample.xlsx amount", code=2).stderr
    assert "df" not in records(run("estimate sample.xlsx amount --ignore-design --json"))


def test_a_sample_through_a_pipe_keeps_its_design_and_tells_its_seed(run):
    drawn = run("sample loans.csv --fraction 2% --out -")
    assert "seed is" in drawn.stderr
    found = records(run("estimate - amount --statistic total --json", input=drawn.stdout))
    assert found[0, "n"] == 100
    assert found[0, "estimate"] == pytest.approx(
        50 * pl.read_csv(drawn.stdout_bytes)["amount"].sum()
    )


def test_design_options(run, saved):
    saved("housing,homes\nmortgage,3e4\nowner,2e4\nrenting,4e4\nwith family,1e4\n", "known.csv")
    flags = "--strata purpose --clusters months --weights amount --poststratify housing known.csv --json"
    survey = lk.Survey("loans.csv", strata="purpose", clusters="months", weights="amount")
    survey = survey.poststratify("housing", "known.csv")
    for line, expected in {
        "estimate loans.csv income": lk.mean(survey, "income"),
        "compare loans.csv income --by outcome": lk.compare(survey, "income", "outcome"),
        "relate loans.csv housing outcome": lk.independence(survey, "housing", "outcome"),
    }.items():
        assert json.loads(run(f"{line} {flags}").stdout) == expected.table.to_dicts()
    total = records(run("estimate loans.csv amount --population 10000 --statistic total --json"))
    assert total[0, "estimate"] == 2 * pl.read_csv("loans.csv")["amount"].sum()


def test_simulate_tries_each_design_and_all_together(run):
    line = (
        "simulate loans.csv amount --repeats 200 --estimator total --strata housing --size amount"
    )
    table = records(run(line + " --json"))
    assert table["design"].to_list() == ["simple", "stratified", "by size", "combined"]
    assert table["deff"][2:].to_list() == pytest.approx([0, 0], abs=1e-12)


@pytest.mark.parametrize(
    ("line", "call"),
    [
        ("relate loans.csv --ignore months", lambda f: lk.pairwise(f, ignore="months")),
        ("relate loans.csv Outcome", lambda f: lk.pairwise(f, against="outcome")),
        (
            "relate loans.csv housing outcome --given purpose",
            lambda f: lk.independence(f, "housing", "outcome", "purpose"),
        ),
        (
            "relate loans.csv income outcome --confounders",
            lambda f: lk.confounders(f, "income", "outcome"),
        ),
    ],
)
def test_relate_gives_the_librarys_tables(run, line, call):
    assert json.loads(run(line + " --json").stdout) == call("loans.csv").table.to_dicts()


def test_relate_shows_the_table_the_test_and_the_third_variables(run):
    text = run("relate loans.csv housing outcome").stdout
    assert all(part in text for part in ("housing \\ outcome", "chi_square", "confounder"))
