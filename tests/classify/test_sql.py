import sqlite3
from contextlib import closing
from datetime import date, datetime, timedelta

import duckdb
import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import likelier as lk
from likelier.classify.dialects import SQLite

pytestmark = pytest.mark.filterwarnings("ignore::likelier.LikelierWarning")
FAILURES = sqlite3.Error, duckdb.Error


@pytest.fixture(params=["sqlite", "duckdb"])
def run(request):
    def query(model, frame, loss=None, table="cases", **options):
        text, name = (
            model.to_sql(table, loss, request.param, **options),
            '"{}"'.format(table.replace('"', '""')),
        )
        assert text.startswith("SELECT")
        with closing(
            sqlite3.connect(":memory:") if request.param == "sqlite" else duckdb.connect()
        ) as base:
            if request.param == "duckdb":
                base.register("given", frame.to_arrow())
                base.execute(f"CREATE TABLE {name} AS FROM given")
            else:
                columns = ", ".join('"{}"'.format(own.replace('"', '""')) for own in frame.columns)
                base.execute(f"CREATE TABLE {name} ({columns})")
                rows = frame.with_columns(pl.selectors.temporal().cast(pl.String)).rows()
                base.executemany(
                    f"INSERT INTO {name} VALUES ({', '.join('?' * frame.width)})", rows
                )
            found = base.execute(text)
            return pl.DataFrame(
                found.fetchall(),
                [own[0] for own in found.description],
                orient="row",
                infer_schema_length=None,
            )

    return query


@pytest.fixture
def agrees(run):
    def check(model, frame, loss=None, **options):
        ours, theirs = (
            model.decide(frame, loss, keep=options.get("keep")),
            run(model, frame, loss, **options),
        )
        assert ours.columns == theirs.columns
        for own in ours:
            if own.dtype.is_float():
                assert_allclose(theirs[own.name], own, rtol=1e-9, atol=1e-12)
            else:
                assert theirs[own.name].to_list() == own.to_list()

    return check


@pytest.fixture
def varied(loans, random):
    risky, days = loans["outcome"].to_numpy() == "defaulted", random.uniform(0, 300, loans.height)
    frame = loans.with_columns(
        online=random.random(loans.height) < 0.3 + 0.4 * risky,
        opened=pl.Series([date(2024, 1, 1) + timedelta(int(own)) for own in days + 90 * risky]),
        at=pl.Series(
            [datetime(2024, 1, 1) + timedelta(seconds=int(997 * own)) for own in days - 90 * risky]
        ),
        ratio=random.lognormal(risky - 9.0),
        branch=random.integers(0, 4, loans.height) + risky,
    )
    blanked = (name for name in frame.columns if name not in ("outcome", "amount"))
    return frame.with_columns(
        pl.when(pl.Series(random.random(frame.height) > 0.05)).then(name) for name in blanked
    )


def test_the_query_equals_the_model(Model, varied, agrees, root):
    model = Model.fit(varied, "outcome", categorical="branch")
    new = varied.with_columns(
        pl.col("purpose").replace("car", "yacht"), pl.col("branch").cast(pl.Float64) + 1
    )
    for frame in varied, new:
        agrees(model, frame, lk.Loss.read(root / "examples/loss.csv", refer=800))


@pytest.mark.parametrize("numeric", ["gaussian", "binned", "bernoulli", "multinomial"])
def test_each_likelihood_with_many_classes_and_a_joint_group(numeric, varied, agrees):
    model = lk.NaiveBayes.fit(
        varied, "purpose", numeric=numeric, joint=["housing", "employment", "months"]
    )
    agrees(model, varied, lk.Loss.zero_one(model.classes, refer=0.7))


def test_pairs_with_many_classes(random, agrees):
    a, b = random.integers(0, 4, (2, 3000))
    frame = pl.DataFrame(
        {"a": a, "b": b.astype(str), "y": (a + b + (random.random(3000) < 0.1)) % 3}
    )
    model = lk.Scorecard.fit(frame, "y", categorical="b")
    assert "a & b" in model.terms or "b & a" in model.terms
    agrees(model, frame)


def test_labels_in_other_spellings(Model, agrees, random):
    labels = ["Car loan", "Öl", "007", "2.5", "NA", "x"]
    picks = random.integers(0, 7, 900)
    model = Model.fit(
        {"kind": [[*labels, None][at] for at in picks], "y": random.random(900) < (picks + 1) / 8},
        "y",
    )
    spellings = [
        " car  LOAN. ",
        "ÖL",
        "öl",
        "7",
        "7.0",
        "2.50",
        "na",
        "N/A",
        "",
        "?",
        None,
        "7x",
        "X\t",
        "1e0",
    ]
    agrees(model, pl.DataFrame({"kind": [*labels, *spellings, "car\tloan", "Car     loan"]}))


def test_quotes_stay_text(Model, agrees, random):
    odd = ['a"; DROP TABLE cases; --', "it's", "/* ? */", "\\'", "x0", "line\nbreak"]
    picks = random.integers(0, 6, 600)
    frame = pl.DataFrame(
        {name: [odd[at] for at in (picks + random.integers(0, 2, 600)) % 6] for name in odd}
        | {"action": range(600), "y": [odd[at % 2] for at in picks]}
    )
    model = Model.fit(frame, "y", ignore="action")
    loss = lk.Loss(
        {own: dict(zip(odd[:2], [at, 2.1 - at], strict=True)) for at, own in enumerate(odd[1:4])}
    )
    for table in odd[0], "lk_cells":
        agrees(model, frame, loss, table=table, keep=["action", odd[1]])


def test_formulas_and_ties(loans, agrees, run):
    model = lk.Scorecard.fit(loans, "outcome")
    formula = "max(amount / months, 100, -card_use) ^ 1.1 + sqrt(abs(-amount))"
    formula += " - log(months) * min(exp(card_use), 2) - -1"
    loss = lk.Loss(
        {"a": {"repaid": -50, "defaulted": formula}, "b": {"repaid": "7 / 2", "defaulted": 0}}
    )
    agrees(model, loans, loss)
    even = {own: {"repaid": 1, "defaulted": 1} for own in "ab"}
    agrees(model, loans[:50], lk.Loss(even))
    agrees(model, loans[:50], lk.Loss(even, refer=1))
    assert run(model, loans[:1].with_columns(amount=pl.lit(None, pl.Int64)), loss)[
        "action"
    ].to_list() == [None]


def test_numbers_held_as_text(Model, varied, agrees, run):
    model = Model.fit(varied, "outcome")
    text = varied.select(pl.all().cast(pl.String).fill_null(""))
    agrees(model, text)
    with pytest.raises(FAILURES):
        run(model, text.with_columns(amount=pl.lit("12 dollars")))
    with pytest.raises(FAILURES):
        run(model, varied.drop("purpose"))


def test_a_wide_model(agrees, random):
    frame = pl.DataFrame(random.normal(size=(140, 1200))).with_columns(y=np.arange(140) % 2)
    agrees(lk.NaiveBayes.fit(frame, "y"), frame)


def test_sqlite_meets_every_edge_exactly(random):
    values = [
        *(random.normal(size=500) * 10.0 ** random.integers(-300, 300, 500)),
        *random.random(500).round(9),
        0.0,
    ]
    with closing(sqlite3.connect(":memory:")) as base:
        assert [
            base.execute(f"SELECT {SQLite().edge(float(own))}").fetchone()[0] for own in values
        ] == values


def test_refusals(Model, tickets, loans):
    with pytest.raises(lk.LikelierError, match="words of 'request'"):
        Model.fit(tickets, "team").to_sql("cases")
    with pytest.raises(lk.LikelierError, match="'sqlite' or 'duckdb'"):
        Model.fit(loans, "outcome").to_sql("cases", dialect="oracle")


def test_truth_values_and_dates_as_categories(Model, varied, agrees):
    frame = varied.with_columns(pl.col("opened").dt.month_start(), pl.col("at").dt.truncate("1d"))
    agrees(Model.fit(frame, "outcome", categorical=["online", "opened", "at"]), frame)


def test_a_moment_is_the_same_in_any_zone(varied, agrees):
    frame = varied.with_columns(pl.col("at").dt.replace_time_zone("America/New_York"))
    model = lk.Scorecard.fit(frame, "outcome")
    agrees(model, frame)
    agrees(model, frame.with_columns(pl.col("at").cast(pl.String)))
    moved = frame.with_columns(pl.col("at").dt.convert_time_zone("Asia/Tokyo"))
    assert_allclose(model.predict_proba(moved), model.predict_proba(frame))
