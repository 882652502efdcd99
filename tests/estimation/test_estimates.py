import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import stats

import likelier as lk


@pytest.fixture
def table(random):
    size = 4000
    return pl.DataFrame({
        "shop": random.choice(["north", "south", "east"], size),
        "day": random.integers(0, 700, size) * 10**9,
        "y": random.lognormal(0, 1, size),
        "x": random.uniform(1, 2, size),
        "paid": random.choice(["yes", "no"], size),
        "times": random.integers(0, 4, size),
    })  # fmt: skip


@pytest.mark.parametrize("by", [["shop"], ["day"], ["shop", "day"]])
def test_groups_are_polars(by, table, small_batches):
    expected = (
        table.group_by(by)
        .agg(mean=pl.mean("y"), var=pl.var("y"), median=pl.median("y"), n=pl.len())
        .sort(by)
    )
    means = lk.mean(table, "y", by=by).table
    assert means[[*by, "n"]].equals(expected[[*by, "n"]])
    for name, estimator in ("mean", lk.mean), ("var", lk.variance), ("median", lk.quantile):
        np.testing.assert_allclose(
            estimator(table, "y", by=by).table["estimate"], expected[name], 1e-11
        )


def test_the_textbook_intervals_are_scipys(table):
    y = table["y"].to_numpy()
    result = lk.mean(table, "y", method="t", level=0.9)
    assert (result.low, result.high) == pytest.approx(
        stats.ttest_1samp(y, 0).confidence_interval(0.9)
    )
    assert result.se == pytest.approx(stats.sem(y))
    spread = lk.variance(table, "y", method="chi_square")
    assert [spread.high, spread.low] == pytest.approx(
        len(y) * y.var() / np.array(stats.chi2.interval(0.95, len(y) - 1))
    )


@pytest.mark.parametrize("n", [3, 6, 20, 501])
@pytest.mark.parametrize("p", [0.1, 0.5, 0.95])
def test_quantiles_are_scipys(n, p, random):
    x = random.normal(size=n)
    found = lk.quantile({"x": x}, "x", p)
    assert found.estimate == pytest.approx(np.quantile(x, p))
    expected = stats.quantile_test(x, p=p).confidence_interval()
    np.testing.assert_allclose(np.array([found.low, found.high], dtype=float), expected)


def test_the_skew_interval_is_halls_and_holds_students(table):
    y = table["y"].to_numpy()
    default, student = lk.mean(table, "y"), lk.mean(table, "y", method="t")
    assert default.low == student.low
    t, a = (y.mean() - default.high) / stats.sem(y), stats.skew(y) / np.sqrt(len(y))
    assert t + a * t**2 / 3 + a**2 * t**3 / 27 + a / 6 == pytest.approx(stats.norm.ppf(0.025))


def test_ratios_and_totals_are_linearised_means(table, small_batches):
    north = table.filter(shop="north")
    y, x = north["y"].to_numpy(), north["x"].to_numpy()
    ratio = y.sum() / x.sum()
    linear = lk.mean({"z": ratio + (y - ratio * x) / x.mean()}, "z").table
    np.testing.assert_allclose(lk.ratio(table, "y", "x", by="shop").table.row(1)[1:], linear.row(0))
    padded = lk.mean({"z": table["y"] * (table["shop"] == "north") * table.height}, "z")
    found = lk.total(table, "y", by="shop").table.row(1, named=True)
    assert (found["estimate"], found["se"]) == pytest.approx((y.sum(), padded.se))


@pytest.mark.parametrize(
    "estimator",
    [
        lambda data, **own: lk.mean(data, "y", **own),
        lambda data, **own: lk.total(data, "y", **own),
        lambda data, **own: lk.variance(data, "y", **own),
        lambda data, **own: lk.ratio(data, "y", "x", **own),
        lambda data, **own: lk.quantile(data, "y", [0.25, 0.5], **own),
        lambda data, **own: lk.proportion(data, "paid", **own),
        lambda data, **own: lk.compare(data, "y", **own),
        lambda data, **own: lk.bootstrap(data, "median", "y", **own),
        lambda data, **own: lk.fit(data, "y", observed="paid", **own),
    ],
)
def test_a_count_is_a_repeated_row(estimator, table, small_batches):
    table = table.with_columns(paid=pl.col("paid") == "yes")
    repeated = table[np.repeat(np.arange(table.height), table["times"])]
    weighted, plain = estimator(table, by="shop", counts="times"), estimator(repeated, by="shop")
    assert_frame_equal(weighted.table, plain.table, rel_tol=1e-6)


def test_a_large_mean_costs_no_digits(small_batches):
    values = [10_000_000.2] + [10_000_000.1, 10_000_000.3] * 500
    assert lk.variance({"x": values}, "x").sd == pytest.approx(0.1, rel=1e-8)


def test_blanks_are_left_out_and_counted_and_spellings_meet():
    data = {"g": ["a", "a ", "A", None, "b", "c"], "x": [1, 2, None, 4, 5, None]}
    result = lk.mean(data, "X", by="G")
    assert result.table["g", "estimate", "n"].rows() == [("a", 1.5, 2), ("b", 5, 1), ("c", None, 0)]
    assert result.table["se"].to_list() == [0.5, None, None]
    assert {"Left out 2 rows with a blank in 'x'.", "Left out 1 row with a blank in 'g'."} < {
        *result.notes
    }


def test_files_that_type_their_groups_differently(tmp_path):
    pl.DataFrame({"g": [1, 2], "x": [1.0, 2]}).write_parquet(tmp_path / "a.parquet")
    pl.DataFrame({"g": [1.0, 1.5], "x": [3.0, 4]}).write_parquet(tmp_path / "b.parquet")
    assert lk.mean(tmp_path / "*", "x", by="g").table["g", "estimate"].rows() == [
        (1, 2),
        (1.5, 4),
        (2, 2),
    ]


def test_what_is_undefined_is_blank():
    same = lk.mean({"x": [0.1] * 7}, "x")
    assert (same.estimate, same.se, same.low, same.high) == (0.1, 0, None, None)
    assert lk.variance({"x": [1]}, "x").estimate is None
    assert lk.ratio({"y": [1, 2, 3], "x": [0.1, 0.2, -0.3]}, "y", "x").estimate is None


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"x": []}, "no rows"),
        ({"x": [None, None]}, "no rows.*Left out 2"),
        ({"x": [1, np.inf]}, "Row 1.*is inf"),
        ({"x": ["a", "b"]}, "'a'"),
    ],
)
@pytest.mark.parametrize("estimator", [lk.mean, lk.quantile, lk.variance])
def test_bad_columns_are_refused(estimator, data, message):
    with pytest.raises(lk.LikelierError, match=message):
        estimator(data, "x")


@pytest.mark.parametrize(("hits", "n"), [(7, 10), (0, 100), (100, 100), (1, 3), (5000, 10**6)])
def test_binomial_intervals(hits, n):
    data = {"x": [1, 0], "times": [hits, n - hits]}
    expected = {
        method: stats.binomtest(hits, n).proportion_ci(method=method)
        for method in ("wilson", "exact")
    }
    expected["jeffreys"] = stats.beta.interval(0.95, hits + 0.5, n - hits + 0.5)
    for method, interval in expected.items():
        found = lk.proportion(data, "x", counts="times", method=method)
        assert (found.low, found.high) == pytest.approx(interval, abs=1e-10)
        assert 0 <= found.low < found.high <= 1
        assert (found.estimate, found.count, found.n) == (hits / n, hits, n)


def test_an_exact_bound_far_in_the_tail():
    found = lk.proportion({"k": 0, "n": 1000}, "k", trials="n", method="exact", level=1 - 1e-7)
    assert found.high == pytest.approx(0.01667, abs=5e-6)


def test_more_successes_than_trials_are_refused():
    with pytest.raises(lk.LikelierError, match="'k' is 12, more than its 'n'"):
        lk.proportion({"k": 12, "n": 10}, "k", trials="n")


def test_which_value_is_counted():
    data = {"g": [1, 1, 2, 2], "x": ["red", "blue", "Red", "red"], "t": [True, False, True, True]}
    assert lk.proportion(data, "x", by="g").table["g", "x", "estimate"].rows() == [
        (1, "blue", 0.5), (1, "red", 0.5), (2, "blue", 0), (2, "red", 1),
    ]  # fmt: skip
    assert lk.proportion(data, "x", "RED").estimate == lk.proportion(data, "t").estimate == 0.75
    assert lk.proportion(data, "t", 0).estimate == lk.proportion(data, "t", "no").estimate == 0.25
    assert lk.proportion(data, "g", "2").estimate == 0.5
    assert lk.proportion(data, "x", "green").estimate == 0
    with pytest.raises(lk.LikelierError, match="Did you mean 'blue'"):
        lk.proportion(data, "x", "bleu")


def test_an_empirical_prior_beats_the_raw_rates(random):
    rates, trials = random.beta(8, 32, 3000), random.integers(1, 30, 3000)
    data = {"g": range(3000), "k": random.binomial(trials, rates), "n": trials}
    raw, shrunk = (
        lk.proportion(data, "k", by="g", trials="n", prior=prior).table
        for prior in (None, "empirical")
    )
    assert ((shrunk["estimate"] - rates) ** 2).mean() < ((raw["estimate"] - rates) ** 2).mean() / 4
    assert (
        0.93
        < ((shrunk["low"] < pl.Series(rates)) & (shrunk["high"] > pl.Series(rates))).mean()
        < 0.97
    )
    alike = lk.Beta.from_groups([10] * 8, [100] * 8)
    assert alike.mean == pytest.approx(0.1, abs=0.01)
    assert alike.a + alike.b < 10_000


def test_an_empirical_prior_for_rare_events_lies_near_their_rate():
    assert lk.Beta.from_groups([1, 1, 0, 2, 1], [1000] * 5).mean == pytest.approx(0.001, rel=0.3)


def test_values_are_matched_in_any_type_and_several_count_together():
    assert lk.proportion({"x": np.float32([0.1, 0.1, 0.2, 0.3])}, "x", [0.1, 0.3]).estimate == 0.75
    assert lk.proportion({"x": ["inactive", "closed"]}, "x", "active").estimate == 0


def test_pandas_bins_and_zones_are_groups():
    frame = pd.DataFrame(
        {"x": [1, 2, 30], "day": pd.to_datetime(["2020-01-01"] * 3).tz_localize("Europe/Paris")}
    )
    frame["band"] = pd.cut(frame["x"], [0, 9, 100])
    band, day, estimate = lk.mean(frame, "x", by=["band", "day"]).table.row(0)[:3]
    assert (band, day.day, estimate) == ("(0, 9]", 1, 1.5)


@pytest.mark.parametrize(
    "values", [[1, 0, 1, 1], np.array([1, 0, 1, 1]), pl.Series([1, 0, 1, 1]), {"x": [1, 0, 1, 1]}]
)
def test_bare_values_need_no_column(values):
    found = [
        own(values).estimate
        for own in (lk.mean, lk.total, lk.variance, lk.quantile, lk.proportion, lk.fit)
    ]
    assert found == [0.75, 3, 0.25, 1, 0.75, pytest.approx(0.75)]
    with pytest.raises(lk.LikelierError, match="Name the column"):
        lk.mean({"x": [1], "y": [2]})
