import numpy as np
import polars as pl
import pytest
from scipy import stats

import likelier as lk

FUNCTIONS = {
    "mean": np.mean, "total": np.sum, "median": np.median,
    "variance": lambda x, axis=None: np.var(x, axis, ddof=1),
    "sd": lambda x, axis=None: np.std(x, axis, ddof=1),
}  # fmt: skip


@pytest.mark.parametrize("method", ["bca", "percentile"])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_bootstrap_is_scipys(name, method, random):
    x = random.lognormal(0, 0.5, 150)
    expected = stats.bootstrap([x], FUNCTIONS[name], n_resamples=40_000, method=method, rng=random)
    se, estimate = expected.standard_error, FUNCTIONS[name](x)
    for statistic, resamples in (name, 40_000), (lambda own: FUNCTIONS[name](own), 9999):
        found = lk.bootstrap(x, statistic, method=method, resamples=resamples)
        assert (found.estimate, found.se) == (pytest.approx(estimate), pytest.approx(se, 0.03))
        assert (found.low, found.high) == pytest.approx(expected.confidence_interval, abs=0.25 * se)
        assert found.bias == pytest.approx(
            expected.bootstrap_distribution.mean() - estimate, abs=0.05 * se
        )


def test_every_row_of_many_blocks_is_drawn_fairly():
    x = np.arange(20_011.0) ** 2
    found = lk.bootstrap(x, np.mean)
    assert found.se == pytest.approx(x.std() / np.sqrt(len(x)), 0.03)
    assert abs(found.bias) < 0.04 * found.se
    assert lk.bootstrap(x, threads=1).table.equals(found.table)
    assert not lk.bootstrap(x, seed=1).table.equals(found.table)


def test_a_statistic_of_whole_rows_by_group(random):
    x = random.normal(size=400)
    table = pl.DataFrame({"g": ["a", "b"] * 200, "x": x, "y": x + random.normal(size=400)})
    found = lk.bootstrap(
        table, lambda rows: np.corrcoef(rows["x"], rows["y"])[0, 1], by="g", resamples=999
    )
    expected = stats.pearsonr(table["x"][::2], table["y"][::2]).confidence_interval()
    assert found.table["low", "high"].row(0) == pytest.approx(expected, abs=0.03)


def test_equal_values_have_no_interval():
    assert lk.bootstrap([3, 3, 3]).low is None
    with pytest.raises(lk.LikelierError, match="must give one number"):
        lk.bootstrap([1, 2, 3], np.sort)


def test_the_variance_with_divisor_n_is_biased():
    row = lk.simulate("variance_mle", "normal(0, 1)", n=3, repeats=40_000)
    assert row.bias == pytest.approx(-1 / 3, abs=4 * row.bias_se)
    assert row.mse == pytest.approx(row.bias**2 + row.variance)
    assert row.coverage is None


def test_a_small_finite_population_is_exact():
    row = lk.simulate(np.mean, [1, 2, 4, 7, 11], n=2)
    assert (row.bias, row.variance) == pytest.approx((0, 4.95))
    assert lk.simulate("variance", [1, 2, 4, 7, 11], n=3).bias == pytest.approx(0)


def test_the_spread_of_a_mean_falls_with_the_sample(random):
    points = stats.zscore(random.normal(size=2000), ddof=1)
    table = lk.simulate("mean", {"x": points}, column="x", n=[10, 100, 1000], repeats=2000).table
    assert table["variance"].sqrt().to_list() == pytest.approx([0.3154, 0.0975, 0.0224], 0.06)


def test_the_default_interval_covers_on_skewed_data():
    skewed = lk.simulate(["mean", "mean_t"], stats.lognorm(1.5), n=400, repeats=6000).table[
        "coverage"
    ]
    assert skewed[0] > 0.935 > 0.915 > skewed[1]
    assert lk.simulate("mean", "normal(0, 1)", n=400, repeats=6000).coverage == pytest.approx(
        0.95, abs=0.01
    )


def test_own_estimators_with_intervals():
    own = {
        "result": lambda x: lk.mean({"x": x}, "x"),
        "tuple": lambda x: (x[0], -1.96, 1.96),
        "named": "mean",
    }
    table = lk.simulate(
        own, lambda random, n: random.normal(size=n), n=20, repeats=60, truth=0
    ).table
    assert table.row(0)[1:] == pytest.approx(table.row(2)[1:])
    assert table[1, "coverage"] == 1


def test_a_function_that_settles_on_nothing_needs_its_truth():
    with pytest.raises(lk.LikelierError, match="keeps changing"):
        lk.simulate(np.max, stats.expon(), n=10)
    assert lk.simulate(np.max, stats.uniform(), n=9).bias == pytest.approx(-0.1, abs=0.01)
