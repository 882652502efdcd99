import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from click.shell_completion import ShellComplete

import likelier as lk
from likelier.cli import likelier

PAST = "--history loans.csv --target outcome"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (f"decide applicants.csv {PAST} --loss loss.csv --refer 800", "grey band"),
        (f"explain applicants.csv {PAST} --row 4", "Row 4"),
        (f"drift applicants.csv {PAST}", "plausible"),
        (f"export --points {PAST}", "600"),
        ("evaluate loans.csv --target outcome", "Do the probabilities hold?"),
        ("estimate loans.csv amount --by purpose", "furniture"),
        ("compare loans.csv amount --by housing", "being the best"),
        ("fit parts.csv hours --observed failed", "Kaplan"),
        ("relate loans.csv housing outcome", "within each"),
        ("sample loans.csv -n 90 --strata purpose", "design effect"),
        ("sample-size --margin 0.03", "Rows to draw"),
        ("itemsets baskets.csv --min-support 5% --levels", "by size"),
        ("rules baskets.csv", "Support against confidence"),
    ],
)
def test_out_writes_a_report(run, line, words):
    result = run(f"{line} --out page.HTML")
    assert words in Path("page.HTML").read_text("utf-8")
    assert "Wrote a report" in result.stderr
    assert result.stdout


def test_train_reports_beside_the_model(run):
    run("train loans.csv --target outcome --out model.json --report model.html")
    assert "Loss by threshold" in Path("model.html").read_text("utf-8")
    assert "--report" in run("train loans.csv --target outcome --out model.html", 2).stderr


def test_drift_can_fail_a_job(run):
    run(f"drift applicants.csv {PAST} --check")
    new = lk.read("applicants.csv")
    lk.write(new.with_columns(new["amount"] * 100), "cents.csv")
    first = json.loads(run(f"drift cents.csv {PAST} --check --json", 1).stdout)[0]
    assert (first["column"], first["verdict"]) == ("amount", "major")


def test_an_exported_query_runs_on_an_imported_file(run):
    run("train loans.csv --target outcome --out model.json --folds 0")
    query = run(
        "export model.json --table new --keep application --loss loss.csv --refer 800"
    ).stdout
    names, *rows = (line.split(",") for line in Path("applicants.csv").read_text().splitlines())
    with closing(sqlite3.connect(":memory:")) as base:
        base.execute(f"CREATE TABLE new ({', '.join(f'{name} TEXT' for name in names)})")
        base.executemany(f"INSERT INTO new VALUES ({', '.join('?' * len(names))})", rows)
        found = [row[:2] for row in base.execute(query)]
    ours = lk.load("model.json").decide(
        "applicants.csv", lk.Loss.read("loss.csv", 800), keep="application"
    )
    assert found == ours[:, :2].rows()
    assert "destroy an input" in run("export model.json --table new --out model.json", 2).stderr
    assert "--points" in run("export model.json", 2).stderr


def test_completion(run):
    assert "_LIKELIER_COMPLETE" in run("completion bash").stdout
    complete = ShellComplete(likelier, {}, "likelier", "_LIKELIER_COMPLETE").get_completions
    assert [own.value for own in complete([], "dr")] == ["drift"]
    for words in ["decide"], ["decide", "a.csv", "--loss"], ["mail", "train", "--spam"]:
        assert [own.type for own in complete(words, "")] == ["file"]
