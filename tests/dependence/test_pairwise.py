import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import stats
from sklearn.metrics import mutual_info_score

import likelier as lk


def test_every_pair_is_scipys_on_the_rows_that_have_both(random, small_batches):
    sizes = [2, 2, 3, 9, 2, 2, 2, 2, 2, 2, 2, 5, 12, 1]
    frame = pl.DataFrame({f"c{n}": random.integers(0, size, 5001) for n, size in enumerate(sizes)})
    frame = frame.with_columns(
        frame[n].scatter(random.choice(5001, 400), None) for n in ("c1", "c3")
    )
    table = lk.pairwise(frame).table
    assert table.height == 14 * 13 / 2
    assert table.filter(pl.col("p_value").is_null())["y"].to_list() == ["c13"] * 13
    table = table.drop_nulls("p_value")
    for row in table.to_dicts():
        x, y = frame[row["x"], row["y"]].drop_nulls().to_numpy().T
        p_value = stats.chi2_contingency(
            stats.contingency.crosstab(x, y).count, correction=False
        ).pvalue
        expected = [
            len(x),
            p_value,
            mutual_info_score(x, y),
            np.cov(x, y)[0, 1],
            np.corrcoef(x, y)[0, 1],
        ]
        assert [
            row[name]
            for name in ("n", "p_value", "mutual_information", "covariance", "correlation")
        ] == pytest.approx(expected)
    np.testing.assert_allclose(table["q_value"], stats.false_discovery_control(table["p_value"]))


def test_strength_is_comparable_across_types(random):
    x, noise = random.normal(size=(2, 20_000))
    y = 0.6 * x + 0.8 * noise
    labels = np.array(list("qwertyui"))[np.digitize(y, np.quantile(y, np.arange(1, 8) / 8))]
    result = lk.pairwise(
        {"x": x, "y": y, "labels": labels, "copy": x, "square": x * x}, against="x"
    )
    found = dict(result.table["y", "strength"].rows())
    assert [found[name] for name in ("y", "labels", "copy")] == pytest.approx(
        [0.6, 0.6, 1], abs=0.03
    )
    assert result.table.filter("uncorrelated")["y"].to_list() == ["square"]
    assert "x and square are dependent" in repr(result)


@pytest.mark.parametrize("rows", [25, 200, 3000])
def test_p_values_hold_for_unrelated_columns(rows, random):
    shares = 0.5 ** np.arange(1, 11)
    data = {
        f"t{n}": random.choice(list("abcdefghij"), rows, p=shares / shares.sum()) for n in range(25)
    }
    data |= {f"n{n}": random.lognormal(size=rows) for n in range(25)}
    p_values = lk.pairwise(data).table["p_value"]
    assert 0.02 < (p_values < 0.05).mean() < 0.07
    assert (p_values < 0.001).mean() < 0.005


def test_a_count_is_a_repeated_row(loans, random):
    table = loans.with_columns(times=random.integers(0, 3, loans.height))
    repeated = table[np.repeat(np.arange(table.height), table["times"])].drop("times")
    assert_frame_equal(lk.pairwise(table, counts="times").table, lk.pairwise(repeated).table)
    for pair in ("outcome", "housing"), ("amount", "income"):
        weighted = lk.independence(table, *pair, "months", counts="times")
        assert_frame_equal(weighted.table, lk.independence(repeated, *pair, "months").table)
