import numpy as np
import polars as pl
import pytest
from scipy import stats

import likelier as lk
from likelier.sampling import reservoir


def test_each_row_is_drawn_as_often_as_its_weight_says(people, design):
    draws, counts, chances = 150, np.zeros(600), np.zeros(600)
    for seed in range(draws):
        rows = lk.sample(people, seed=seed, **design).data
        assert (rows["town"].n_unique() if "clusters" in design else rows.height) == design["n"]
        assert (rows["id"] + 1).equals(rows["lk_row"])
        np.add.at(counts, rows["id"].to_numpy(), 1)
        chances[rows["id"]] = 1 / rows["lk_weight"]
    expected = stats.poisson(draws * chances)
    tail = np.minimum(expected.cdf(counts), expected.sf(counts - 1))
    assert tail[chances > 0].min() > 1e-6
    assert (counts[chances == 1] == draws).all()
    assert np.count_nonzero(counts) > 560
    assert np.mean((counts / draws)[chances > 0.05] / chances[chances > 0.05]) == pytest.approx(
        1, abs=0.03
    )


def test_totals_are_unbiased_and_intervals_cover(people, design):
    table = lk.simulate(
        ["total", "mean"], people, column="y", repeats=1000, designs={"own": design}
    ).table
    total, mean = table.filter(design="own").iter_rows(named=True)
    assert abs(total["bias"]) < 4 * total["bias_se"]
    assert min(total["coverage"], mean["coverage"]) > 0.915
    # These two gain from the order of the rows, which the formula does not know.
    if "method" not in design and ("size" not in design or "clusters" in design):
        assert total["variance"] == pytest.approx(total["formula"], rel=0.2)


def test_rows_do_not_depend_on_batches_threads_or_format(people, design, tmp_path, monkeypatch):
    expected = lk.sample(people, seed=5, **design).data
    people.write_csv(tmp_path / "people.csv")
    assert lk.sample(tmp_path / "people.csv", seed=5, **design).data.equals(expected)
    monkeypatch.setattr("likelier.tables.batch.batch_rows", lambda _: 37)
    monkeypatch.setattr(reservoir, "_SPARE_ROWS", 10)
    assert lk.sample(people, seed=5, threads=1, **design).data.equals(expected)
    assert not lk.sample(people, seed=6, **design).data["id"].equals(expected["id"])


def test_a_seed_keeps_drawing_the_same_rows():
    assert lk.sample({"x": range(1000)}, 4, seed=1).data["x"].to_list() == [331, 905, 925, 941]


def test_a_second_pass_mends_limits_that_proved_too_tight(monkeypatch):
    """The first stratum's spread shows only at the end."""
    y = np.append(np.zeros(5000), np.append(np.arange(4000) % 7, [1e6, -1e6] * 5))
    table = pl.DataFrame({"g": [0] * 5000 + [1] * 4000 + [0] * 10, "y": y})
    settings = {"n": 400, "strata": "g", "allocation": "neyman", "column": "y", "seed": 2}
    expected = lk.sample(table, **settings).data
    monkeypatch.setattr("likelier.tables.batch.batch_rows", lambda _: 500)
    monkeypatch.setattr(reservoir, "_SPARE_ROWS", 10)
    assert lk.sample(table, **settings).data.equals(expected)


def test_a_chosen_seed_is_told():
    drawn = lk.sample({"x": range(1000)}, 10)
    assert str(drawn.seed) in repr(drawn)
    assert lk.sample({"x": range(1000)}, 10, seed=drawn.seed).data.equals(drawn.data)


def test_keys_do_not_follow_data_made_from_the_same_seed():
    x = np.random.default_rng(0).random(10_000)
    assert lk.mean(lk.sample({"x": x}, 200, seed=0), "x").estimate == pytest.approx(0.5, abs=0.08)


def test_sizes_are_exact():
    assert len(lk.sample({"x": np.arange(100_000)}, fraction=0.01)) == 1000
    table = {"g": ["a"] * 100 + ["b"] * 100 + ["c"] * 4}
    rows = lk.sample(table, fraction=0.1, strata="g").data
    found = rows.group_by("g").agg(pl.len(), pl.sum("lk_weight")).sort("g").rows()
    assert found == [("a", 10, 100), ("b", 10, 100), ("c", 2, 4)]
    stated = lk.sample(table, strata="g", allocation={"A": 5, "b": 7, "c": 4}).data
    assert stated["g"].value_counts().sort("g")["count"].to_list() == [5, 7, 4]


def test_strata_get_different_positions():
    rows = lk.sample({"g": np.arange(300) // 100}, 30, strata="g", seed=1).data
    assert len({tuple(own["lk_row"] % 100) for own in rows.partition_by("g")}) == 3


def test_spellings_are_one_stratum_and_blanks_another():
    drawn = lk.sample({"g": ["North", "north ", "south", None] * 25}, 12, strata="g", seed=1)
    assert drawn.data["lk_stratum"].value_counts().sort("lk_stratum")["count"].to_list() == [
        6,
        3,
        3,
    ]
    assert drawn.data["lk_weight"].sum() == pytest.approx(100)


def test_neyman_follows_the_spread():
    table = {"g": [0] * 200 + [1] * 200, "y": [0, 1] * 100 + [0, 9] * 100}
    rows = lk.sample(table, 100, strata="g", allocation="neyman", column="y").data
    assert rows["g"].sum() == 90


def test_large_units_are_certain_and_their_own_total_is_exact():
    amounts = np.append(np.linspace(1, 9, 200), [5000, 600, 600])
    drawn = lk.sample({"amount": amounts}, 13, size="amount", seed=1)
    assert drawn.data.filter(lk_weight=1)["amount"].to_list() == [5000, 600, 600]
    total = lk.total(drawn, "amount")
    assert (total.estimate, total.se, total.df) == (pytest.approx(amounts.sum()), 0, 9)


@pytest.mark.parametrize("size", [None, "one"])
@pytest.mark.parametrize(
    ("rows", "n"), [(10, 5), (20, 10), (1000, 100), (1000, 250), (200_000, 100)]
)
def test_a_period_is_caught(rows, n, size):
    table = {"sex": ["husband", "wife"] * (rows // 2), "one": np.ones(rows)}
    with pytest.raises(lk.LikelierError, match="period in 'sex'.*method='simple'"):
        lk.sample(table, n, method="systematic", size=size)


def test_periods_in_numbers_and_rare_rows_are_caught_but_trends_are_not():
    day, noise = np.arange(7000), np.random.default_rng(1).normal(size=7000)
    for column in noise + 1.5 * (day % 7 > 4), day % 70 == 0:
        with pytest.raises(lk.LikelierError, match="period"):
            lk.sample({"y": column}, 100, method="systematic")
    plain = {"day": day, "y": noise, "sorted": np.sort(noise), "rare": noise > 3, "week": day % 7}
    assert [len(lk.sample(plain, n, method="systematic")) for n in (37, 113, 701)] == [37, 113, 701]


def test_other_columns_are_typed_and_doubtful_ones_kept_as_spelt(tmp_path):
    lines = [f"{row:04};{row},5;0{row % 9 + 1}/02/2020" for row in range(5000)]
    (tmp_path / "a.csv").write_text("\n".join(["code;amount;day", *lines]))
    rows = lk.sample(tmp_path / "a.csv", 5, seed=1).data
    for code, amount, day, row in rows["code", "amount", "day", "lk_row"].iter_rows():
        assert (code, amount, day) == (f"{row - 1:04}", row - 0.5, f"0{(row - 1) % 9 + 1}/02/2020")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "how much to draw"),
        ({"n": 5, "fraction": 0.1}, "only one"),
        ({"n": 601}, "only 600 rows"),
        ({"n": 61, "clusters": "town"}, "only 60 clusters"),
        ({"n": 5, "strata": "region"}, "at least 6 rows"),
        ({"fraction": 5}, "fraction must be"),
        ({"n": 9, "strata": "region", "allocation": "neyman"}, "needs a column"),
        ({"strata": "region", "allocation": {"north": 5, "south": 5}}, "no number for 'west'"),
        ({"strata": "group", "allocation": {"a": 5, "b": 1, "c": 5}}, "asks for 1 from 'b'"),
        ({"n": 9, "per_cluster": 2}, "needs clusters"),
        ({"n": 9, "size": "id"}, "could never be drawn.*min_size"),
    ],
)
def test_refusals(people, settings, message):
    with pytest.raises(lk.LikelierError, match=message):
        lk.sample(people, **settings)


def test_a_step_of_a_week_is_caught_from_the_dates_alone():
    days = pl.Series(np.arange(700), dtype=pl.Int32).cast(pl.Date)
    with pytest.raises(lk.LikelierError, match="period in 'day'"):
        lk.sample({"day": days}, 100, method="systematic")
