from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import likelier as lk


def test_the_design_survives_a_spreadsheet(people, design, tmp_path):
    drawn = lk.sample(people, seed=3, **design)
    drawn.save(tmp_path / "sample.csv")
    sheet = pl.read_csv(tmp_path / "sample.csv").sort("group", "size")
    sheet = sheet.with_columns(pl.col("lk_weight", "lk_fraction").round_sig_figs(10), finding="y")
    sheet = sheet[sheet.columns[::-1]].rename(str.upper)
    sheet.write_csv(tmp_path / "back.csv", separator=";", decimal_comma=True)
    for estimate in lk.mean, lk.total:
        assert_frame_equal(
            estimate(tmp_path / "back.csv", "finding").table,
            estimate(drawn, "y").table,
            rel_tol=1e-7,
        )


@pytest.mark.parametrize("ending", ["csv", "parquet", "xlsx", "json"])
def test_a_declared_design_is_saved_too(people, ending, tmp_path):
    survey = lk.Survey(people, strata="region", clusters="town", weights="size")
    survey = survey.poststratify("group", {"a": 9000, "b": 5000, "c": 7000})
    survey.save(path := tmp_path / f"survey.{ending}")
    assert_frame_equal(
        lk.total(path, "y", by="region").table, lk.total(survey, "y", by="region").table
    )


def test_format_1_still_opens():
    """Two towns of 4 in a stratum and 2 rows of each; the values are worked by hand."""
    found = lk.total(Path(__file__).parents[1] / "fixtures/sample-1.csv", "y")
    between, within = 16 * (1 - 2 / 4) * 450 / 2, 2 * (36 * (1 - 2 / 6) * 2 / 2 + 0)
    assert (found.estimate, found.se**2) == pytest.approx((84, between + within))


def test_missing_rows_are_noticed(people, design):
    rows = lk.sample(people, seed=3, **design).data
    with pytest.raises(
        lk.LikelierError, match="1 of the .* rows drawn is missing.*reweight.*outside"
    ):
        lk.mean(rows[1:], "y")
    with pytest.raises(lk.LikelierError, match="added or repeated"):
        lk.mean(pl.concat([rows, rows[:1]]), "y")
    outside = lk.Survey(rows.filter(group="a"), absent="outside")
    expected = lk.total(rows, "y", by="group").table.row(0, named=True)
    found = lk.total(outside, "y")
    assert found.estimate == pytest.approx(expected["estimate"])
    # Unequal chances of the absent units are taken for the others' mean.
    assert found.se == pytest.approx(expected["se"], rel=0.01 if "size" in design else 1e-9)


def test_the_rest_can_stand_for_lost_rows(people):
    rows = lk.sample(people, 60, strata="region", seed=3).data.filter(pl.col("id") % 4 > 0)
    sizes = people.group_by("region").len("homes")
    bare = rows["region", "y"].join(sizes, on="region")
    expected = lk.total(lk.Survey(bare, strata="region", population="homes"), "y").table
    assert_frame_equal(lk.total(lk.Survey(rows, absent="reweight"), "y").table, expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.drop("lk_stratum"), "'lk_stratum' is gone"),
        (lambda rows: rows.drop("lk_design"), "'lk_design' is gone"),
        (lambda rows: rows.with_columns(pl.col("lk_weight").round()), "rounded or changed"),
        (lambda rows: pl.concat([rows[1:], rows[1]]), "Remove the repeat"),
        (lambda rows: pl.concat([rows, rows.clear(1)]), "every row needs its design"),
        (lambda rows: rows.with_columns(lk_design=pl.lit("hello")), "holds no design"),
        (lambda rows: rows.with_columns(lk_design=pl.lit("version=2")), "newer likelier"),
        (lambda rows: pl.concat([rows, lk.sample(rows[:, :6], 9).data]), "rows of 2 samples"),
    ],
)
def test_damage_is_refused(people, change, message):
    with pytest.raises(lk.LikelierError, match=message):
        lk.mean(change(lk.sample(people, 70, seed=1).data), "y")


def test_what_cannot_honour_a_design_refuses_it(people):
    drawn = lk.sample(people, 90, strata="region", allocation="equal", seed=1)
    jobs = [
        lambda data: lk.fit(data, "y", "normal"),
        lambda data: lk.bootstrap(data, "mean", "y"),
        lambda data: lk.simulate("mean", data, column="y", n=5, repeats=9),
        lambda data: lk.confounders(data, "y", "size"),
        lambda data: lk.independence(data, "y", "size", "group"),
        lambda data: lk.joint(data, ["group"]),
        lambda data: lk.proportion(data, "group", "a", prior="jeffreys"),
        lambda data: lk.rules(data, min_support=0.3),
        lambda data: lk.sample(data, 5),
        lk.pairwise,
    ]
    for job in jobs:
        for data in drawn, drawn.data:
            with pytest.raises(lk.LikelierError, match="cannot honour the design"):
                job(data)
        job(lk.scan(drawn.data, ignore_design=True))


def test_a_simple_sample_is_a_plain_table_too(people):
    drawn = lk.sample(people, 90, seed=1)
    assert_frame_equal(lk.pairwise(drawn).table, lk.pairwise(drawn.data[:, :6]).table)


@pytest.mark.parametrize("model", [lk.NaiveBayes, lk.Scorecard])
def test_classifiers_use_the_weights_at_the_effective_size(people, model):
    people = people.with_columns(high=pl.col("y") > 15).drop("y", "id")
    drawn = lk.sample(people, 150, strata="high", allocation="equal", seed=1)
    weights = drawn.data["lk_weight"].to_numpy()
    rows = drawn.data[:, :5].with_columns(w=weights * weights.sum() / np.square(weights).sum())
    expected, found = model.fit(rows, "high", weights="w"), model.fit(drawn.data, "high")
    np.testing.assert_allclose(
        found.predict_proba(people), expected.predict_proba(people), atol=1e-6
    )
    assert_frame_equal(found.evaluate(drawn).table, expected.evaluate(rows).table)
    assert_frame_equal(
        lk.cross_validate(model, drawn, "high").table,
        lk.cross_validate(model, rows, "high", weights="w").table,
    )


def test_no_file_is_lost_or_misread(people, tmp_path):
    people.write_csv(path := tmp_path / "people.csv")
    with pytest.raises(lk.LikelierError, match="destroy an input"):
        lk.sample(path, 10).save(path)
    survey = lk.Survey(path, weights="size")
    people.reverse()[1:].write_csv(path)
    with pytest.raises(lk.LikelierError, match="has changed"):
        lk.mean(survey, "y")


def test_weights_that_were_sorted_alone_are_refused(people):
    rows = lk.sample(people, 60, size="size", seed=1).data
    with pytest.raises(lk.LikelierError, match="does not fit its row's chance"):
        lk.total(rows.with_columns(rows["lk_weight"].sort()), "y")
