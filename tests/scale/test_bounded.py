"""What is worked out without holding the rows, against what holding them gives."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import stats

import likelier as lk


@pytest.fixture(scope="module")
def model(loans):
    return lk.Scorecard.fit(loans, "outcome")


@pytest.mark.parametrize("column", ["days", "income", "late_payments"])
@pytest.mark.parametrize("counts", [None, "times"])
def test_quantiles_stay_exact(book, files, column, counts):
    asked = column, [0, 0.001, 0.37, 0.5, 0.99, 1]
    found = lk.quantile(files["parquet"], *asked, by="employment", counts=counts)
    assert_frame_equal(
        found.table,
        lk.quantile(book, *asked, by="employment", counts=counts).table,
        check_exact=True,
    )
    assert "a further pass" in " ".join(found.notes)
    own = book.filter(employment="permanent").drop_nulls(column)
    values = np.repeat(own[column], own[counts] if counts else 1)
    assert found.table.filter(employment="permanent")["estimate"].to_list() == pytest.approx(
        np.quantile(values, asked[1])
    )


def test_quantiles_stay_exact_where_the_sample_misleads(saved):
    rows = pl.DataFrame({"x": np.arange(30_000.0), "times": 1})
    for heavy in 28_001, 28_002, 28_003:
        path = saved(rows.with_columns(times=1 + 10**6 * (pl.col("x") == heavy)))
        assert lk.quantile(path, "x", counts="times").estimate == heavy


def test_a_fit_on_a_sample_says_so_and_keeps_small_groups_whole(book, saved):
    rows = book.with_columns(
        size=pl.when(pl.int_range(pl.len()) % 400 == 0)
        .then(pl.lit("few"))
        .otherwise(pl.lit("many"))
    )
    found = lk.fit(saved(rows), "days", "weibull", by="size")
    assert any("of the 24,000 rows, drawn group by group" in note for note in found.notes)
    shape, _, scale = stats.weibull_min.fit(rows.filter(size="few")["days"], floc=0)
    assert found.table.filter(size="few")["estimate"].to_list() == pytest.approx(
        [shape, scale], rel=1e-4
    )
    assert found.table.filter(size="many")["estimate"].to_list() == pytest.approx(
        [1.5, 30], rel=0.05
    )


def test_a_test_of_labels_counts_every_row(book, files):
    counts = book.group_by("housing", "outcome").len().pivot("outcome", index="housing")[:, 1:]
    found = lk.independence(files["csv"], "housing", "outcome").table.filter(test="chi_square")
    assert found["statistic"].item() == pytest.approx(
        stats.chi2_contingency(counts.to_numpy()).statistic
    )


@pytest.mark.parametrize("max_refer", [0, 1, 7000, 0.31, 0.999])
@pytest.mark.parametrize("columns", [["late_payments"], ["amount", "income", "card_use"]])
def test_a_quota_is_met_exactly_however_many_tie(book, columns, max_refer):
    model = lk.NaiveBayes.fit(book[[*columns, "outcome"]], "outcome")
    loss = lk.Loss.zero_one(model.classes, refer=0.02)
    savings = model.predict_proba(book).min(axis=1) - 0.02
    first = np.argsort(-savings, kind="stable")[
        : int(max_refer * 24_000 if max_refer < 1 else max_refer)
    ]
    found = model.decide(book, loss, max_refer=max_refer)["action"] == "refer"
    assert found.arg_true().to_list() == sorted(first[savings[first] >= 0])


def test_evaluation_counts_all_rows_and_ranks_a_sample(model, book, lending, monkeypatch):
    found = model.evaluate(book, lending, max_refer=0.1, weights="times")
    monkeypatch.setattr("likelier.core.limits.SAMPLE_ROWS", 10**6)
    whole = model.evaluate(book, lending, max_refer=0.1, weights="times")
    assert "random sample of 5,000" in found.notes[-1]
    assert found.confusion.equals(whole.confusion)
    for metric, estimate, low, high in found.table.rows():
        if metric in ("auc", "calibration_error"):
            assert low <= whole[metric] <= high
        else:
            assert estimate == pytest.approx(whole[metric], rel=1e-12)


def test_a_scorecard_counts_every_class_and_loses_none(book):
    rare = pl.when(pl.int_range(pl.len()) % 3000 == 7).then(pl.lit("fraud")).otherwise("outcome")
    rows = book.with_columns(outcome=rare)
    model = lk.Scorecard.fit(rows, "outcome", ignore="application")
    shares = rows["outcome"].value_counts(normalize=True).sort("outcome")["proportion"].to_numpy()
    assert model.priors == pytest.approx(shares, rel=1e-12)
    assert model.predict_proba(rows).mean(axis=0) == pytest.approx(shares, rel=0.3)
    assert "in all 24,000 rows" in model.notes[0]
    assert not model.drift(rows).table["verdict"].is_in(["moderate", "major"]).any()
    assert "random 5,00" in " ".join(lk.cross_validate(lk.Scorecard, rows, "outcome").notes)


@pytest.mark.parametrize("ending", ["csv", "tsv", "parquet", "arrow", "json", "jsonl"])
@pytest.mark.parametrize("shared", [False, True])
def test_written_decisions_are_those_of_decide(
    model, files, lending, tmp_path, ending, shared, client
):
    held = model.decide(files["glob"], lending, 2, 0.05, keep=True)
    lk.write(held, tmp_path / f"held.{ending}")
    path = tmp_path / f"written.{ending}"
    found = model.write_decisions(
        files["glob"], path, lending, 2, 0.05, keep=True, executor=client if shared else None
    )
    assert_frame_equal(lk.read(path), lk.read(tmp_path / f"held.{ending}"), rel_tol=1e-12)
    assert dict(found.table["action", "count"].rows()) == dict(held["action"].value_counts().rows())
    assert len(list(tmp_path.iterdir())) == 2


def test_a_late_fault_leaves_the_old_file_and_no_pieces(model, book, saved, tmp_path):
    cases, old = saved(book.write_csv() + "A1,lots" + ",1" * 12 + "\n"), saved("old", "out.csv")
    with pytest.raises(lk.LikelierError, match="row 24002"):
        model.write_decisions(cases, old)
    assert old.read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2


def test_heavy_rows_count_for_their_weight_in_every_sample(saved, random, monkeypatch):
    x = np.r_[random.normal(size=20_000), 2, -2]
    y = np.r_[x[:-2] + random.normal(size=20_000) > 0, False, True]
    rows = pl.DataFrame(
        {"x": x, "y": y, "days": np.exp(x), "times": [*[1] * 20_000, 20_000, 20_000]}
    )
    path, model = saved(rows), lk.NaiveBayes.fit(rows[:20_000, :2], "y")

    def figures():
        return [
            model.evaluate(path, weights="times")["auc"],
            lk.Scorecard.fit(path, "y", weights="times", ignore="days").predict_proba({"x": 2})[
                0, 0
            ],
            lk.fit(path, "days", "weibull", counts="times").table[1, "estimate"],
            lk.pairwise(path, ["x", "y"], counts="times").correlation,
        ]

    found = figures()
    monkeypatch.setattr("likelier.core.limits.SAMPLE_ROWS", 10**6)
    assert found == pytest.approx(figures(), rel=0.1)


def test_batches_without_a_value_do_no_harm(saved):
    path = saved(pl.DataFrame({"x": [*range(1, 8002), *[None] * 4000], "times": 2}))
    assert lk.quantile(path, "x", counts="times").estimate == 4001
    assert lk.fit(path, "x", "weibull", counts="times").table[1, "estimate"] > 4000


@pytest.mark.parametrize("name", ["^a.*$", "*"])
def test_no_name_is_a_pattern(name, tmp_path):
    rows = pl.DataFrame({name: ["a", "=b"] * 20, "x": np.arange(40.0) % 7, "y": [0, 1, 1, 1] * 10})
    model = lk.NaiveBayes.fit(rows, "y")
    assert lk.mean(rows, "x", by=name).table.height == len(lk.sample(rows, 4, strata=name)) / 2
    for path in tmp_path / "a.csv", tmp_path / "a.parquet":
        model.write_decisions(rows, path, keep=True)
        assert lk.read(path).get_column(f"{name}_").to_list() == ["a", "=b"] * 20


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ([7], [date(2024, 5, 1)], ["7", "2024-05-01"]),
        ([2**53 + 1], [0.5], ["9007199254740993", "0.5"]),
        ([7], [0.5], [7, 0.5]),
        (
            pl.Series(["a"], dtype=pl.Enum(["a"])),
            pl.Series(["b"], dtype=pl.Enum(["b"])),
            ["a", "b"],
        ),
    ],
)
def test_kept_columns_of_several_types_lose_nothing(one, other, expected, tmp_path):
    model = lk.NaiveBayes.fit({"x": [1, 2, 3, 4], "y": [0, 0, 1, 1]}, "y")
    for at, own in enumerate([one, other]):
        pl.DataFrame({"key": own, "x": [1]}).write_parquet(tmp_path / f"{at}.parquet")
    assert model.decide(tmp_path / "*.parquet", keep="key")["key"].to_list() == expected
    model.write_decisions(tmp_path / "*.parquet", tmp_path / "out.arrow", keep="key")
    assert pl.read_ipc(tmp_path / "out.arrow")["key"].to_list() == expected
