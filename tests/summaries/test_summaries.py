import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import likelier as lk
from likelier.core.arrays import kernel_input
from likelier.summaries.bins import find_edges
from likelier.summaries.kernels import find_bins
from likelier.summaries.moments import Moments
from likelier.summaries.sample import sample_rows


def moments(values):
    count = len(values)
    return Moments.of(
        kernel_input(values), np.zeros(count, np.uint32), np.ones(count), np.array([float(count)])
    )


def test_moments_survive_a_large_offset():
    values = 1e7 + np.r_[0.2, np.tile([0.1, 0.3], 500)]
    merged = Moments.pooled(
        [moments(values[:333]), moments(values[333:])], np.ones(2), np.zeros(2, int), 1
    )
    for own in moments(values), merged:
        assert np.sqrt(own.squares[0] / 1000) == pytest.approx(0.1, abs=1e-8)


def test_weighted_moments_with_blanks(random):
    for count in 7, 100, 101:
        values, weights = random.normal(size=count), random.uniform(1, 2, count)
        values[::3] = np.nan
        classes = np.arange(count, dtype=np.uint32) % 2
        found = Moments.of(kernel_input(values), classes, weights, np.bincount(classes, weights))
        rows = (classes == 1) & ~np.isnan(values)
        assert_allclose(found.mean[1], np.average(values[rows], weights=weights[rows]))
        assert_allclose(
            found.squares[1] / found.weight[1], np.cov(values[rows], aweights=weights[rows], ddof=0)
        )


@pytest.mark.parametrize("count", [0, 1, 2, 3, 7, 8, 254])
def test_bins_match_a_plain_search(random, count):
    edges = np.sort(random.normal(size=count))
    values = np.r_[random.normal(size=700), edges, np.inf, -np.inf, np.nan]
    codes = np.empty(len(values), np.uint32)
    find_bins(kernel_input(values), edges, 2, codes)
    assert codes.tolist() == [*(2 + np.searchsorted(edges, values[:-1], side="right")), 0]


def test_a_frequent_value_has_its_own_bin_and_the_rest_share_evenly(random):
    values = np.r_[np.zeros(9000), random.exponential(size=900)]
    sizes = np.bincount(
        np.searchsorted(find_edges(values, np.ones(9900), 10, weighted=False), values, "right")
    )
    assert_allclose(sizes, [9000, *[100] * 9], atol=1)


def test_a_sample_is_uniform_and_ignores_batches(monkeypatch):
    def draw(seed):
        table = lk.scan(pl.DataFrame({"n": range(20_000)}))
        return sample_rows(table, {"n": "stored"}, 1000, seed)[0].frame["n"]

    whole = draw(1)
    monkeypatch.setattr("likelier.tables.batch.batch_rows", lambda columns: 777)
    assert draw(1).equals(whole)
    assert not draw(2).equals(whole)
    assert whole.is_sorted()
    assert whole.n_unique() == 1000
    assert whole.mean() == pytest.approx(10_000, abs=600)
