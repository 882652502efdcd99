import math

import numpy as np
import pytest
from scipy import stats

import likelier as lk
from likelier.baskets.ragged import Ragged
from likelier.baskets.strata import Strata
from likelier.baskets.strata_kernels import retest

MEALS = [{"pasta", "tomato sauce", "parmesan"}, {"tea", "biscuits"}, {"nachos", "salsa", "beer"}]


def unrelated(random, count=3000, items=40):
    """Baskets of very different sizes, whose items have nothing else in common."""
    chances = random.lognormal(0, 0.9, (count, 1)) / np.arange(3, items + 3)
    return random.random((count, items)) < chances


def lists(held):
    return [np.flatnonzero(row) for row in held]


def test_big_baskets_alone_give_no_rule(random):
    samples = [lk.Baskets(lists(unrelated(random))) for _ in range(40)]
    assert lk.rules(samples[0], min_count=10, min_confidence=0.5, min_lift=2).table.height > 500
    assert sum(lk.significant_rules(sample).table.height > 0 for sample in samples) <= 2


def test_equal_baskets_of_independent_columns_give_no_rule(random):
    tables = [{f"c{n}": random.choice(list("abcd"), 600) for n in range(6)} for _ in range(60)]
    assert sum(lk.significant_rules(table).table.height > 0 for table in tables) <= 5


def test_the_planted_meals_are_found_and_nothing_else(shopping):
    result = lk.significant_rules(shopping(3000, seed=5))
    sets = [{*before, *after} for before, after, *_ in result.table.rows()]
    assert all(any(own <= meal for meal in MEALS) for own in sets)
    assert sum(len(own) == 2 for own in sets) == 14
    assert result.table["p_value"].is_sorted()
    assert "Association is not cause" in repr(result)
    assert lk.significant_rules(shopping(3000, seed=5), threads=1).table.equals(result.table)


def test_a_rule_that_needs_two_items_is_found(random):
    held = random.random((3000, 12)) < 0.5
    held[:, 2] = np.where(random.random(3000) < 0.7, held[:, 0] == held[:, 1], held[:, 2])
    rules = lk.significant_rules(lists(held), consequent=2).table
    assert rules["antecedent", "consequent"].rows() == [([0, 1], [2])]
    assert lk.significant_rules(lists(held), max_size=2).table.is_empty()
    assert lk.significant_rules(lists(held), containing=7).table.is_empty()


def test_with_baskets_of_one_size_the_p_value_is_fishers_corrected():
    baskets = [["a", "x"]] * 30 + [["a", "y"]] * 10 + [["b", "x"]] * 12 + [["b", "y"]] * 28
    rule = lk.significant_rules(baskets, max_size=2, consequent="x")
    fisher = stats.fisher_exact([[30, 10], [12, 28]], alternative="greater").pvalue
    assert rule.p_value == pytest.approx(fisher * math.comb(4, 2))
    assert (rule.count, rule.confidence, rule.lift) == (30, 0.75, 30 * 80 / (40 * 42))


@pytest.mark.parametrize("seed", range(30))
def test_the_stratified_p_value_is_near_the_exact_one(seed):
    random = np.random.default_rng(seed)
    totals = random.integers(20, [100, 3000][seed % 2], random.integers(1, 30))
    left, right = (random.binomial(totals - 2, random.uniform(0.01, 0.4)) + 1 for _ in range(2))
    both = stats.nchypergeom_fisher.rvs(
        totals, left, right, random.uniform(2, 4), random_state=random
    )
    both = np.atleast_1d(both)
    chances = np.ones(1)
    for margins in zip(totals, left, right, strict=True):
        chances = np.convolve(chances, stats.hypergeom.pmf(np.arange(min(margins) + 1), *margins))
    exact = chances[both.sum() :].sum()
    log_p = np.full((1, 2), -np.inf)
    counts = np.array([totals, left, right, both], dtype=np.uint32)[:, None].copy()
    retest(counts, 0.0, np.empty((len(totals), 4)), log_p)
    if 1e-280 < exact < 0.05:
        assert np.exp(log_p[0]) == pytest.approx([exact] * 2, rel=0.15, abs=0)
    else:
        assert (log_p < -600).all() if exact < 0.05 else (log_p > np.log(0.04)).all()


def test_sets_are_counted_in_each_stratum(random):
    stock = lk.Baskets(lists(unrelated(random))).stock
    strata, held = Strata.by_size(stock), np.zeros((stock.size, 40), dtype=bool)
    held[stock.baskets.owners, stock.baskets.items] = True
    sets = [
        np.array([random.choice(40, size, replace=False) for _ in range(50)]) for size in (1, 2, 3)
    ]
    expected = [
        np.bincount(strata.of_basket, held[:, own].all(axis=1)) for part in sets for own in part
    ]
    assert (
        strata.counts(Ragged.of_matrices([s.astype(np.uint32) for s in sets])) == expected
    ).all()


def test_a_search_that_is_too_large_rises_to_a_threshold_that_it_states(shopping, monkeypatch):
    monkeypatch.setattr("likelier.core.limits.TESTED_SETS", 600)
    result = lk.significant_rules(shopping(3000, seed=5))
    assert "of 2 items in at least 5 baskets, of 3 in" in result.notes[-1]
    assert result.table.height >= 14
