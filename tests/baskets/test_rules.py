import numpy as np
import polars as pl
import pytest
from scipy import stats

import likelier as lk
from likelier.baskets import subset_kernels, subsets
from likelier.baskets.ragged import Ragged

PANTRY = [
    {"milk", "tea", "jam"}, {"milk", "jam"}, {"milk", "tea"}, {"jam"}, {"jam"}, {"milk", "jam"},
]  # fmt: skip


def found(result):
    rules = {(tuple(row[0]), tuple(row[1])): row[2:] for row in result.table.rows()}
    assert len(rules) == result.table.height
    return rules


@pytest.fixture
def all_rules(brute_force, subsets):
    def derive(lists, least, confidence):
        counts, total, rules = brute_force(lists), len(lists), {}
        for items, count in counts.items():
            for before in subsets(items) if count >= least else ():
                after = tuple(item for item in items if item not in before)
                if count / counts[before] >= confidence:
                    lift = count * total / (counts[before] * counts[after])
                    rules[before, after] = count, count / total, count / counts[before], lift
        return rules

    return derive


@pytest.mark.parametrize("seed", range(40))
def test_rules_are_those_of_brute_force(seed, drawn, all_rules, subsets):
    lists, random = drawn(seed)
    baskets = lk.Baskets(lists)
    least, confidence = int(random.integers(2, 5)), float(random.choice([0, 0.25, 0.6, 1]))
    expected = all_rules(lists, least, confidence)

    def mined(**arguments):
        return found(lk.rules(baskets, min_count=least, min_confidence=confidence, **arguments))

    def where(test):
        return {rule: own for rule, own in expected.items() if test(*rule, own)}

    assert mined() == expected
    assert mined(max_consequent=1, min_lift=1) == where(
        lambda _, y, own: len(y) == 1 and own[3] >= 1
    )
    assert mined(max_size=3) == where(lambda x, y, _: len(x + y) <= 3)
    common = baskets.items["item"].head(6).to_list()
    held, ends = ({common[i] for i in random.integers(0, len(common), n)} for n in (seed % 3, 3))
    assert mined(containing=held) == where(lambda x, y, _: held <= {*x, *y})
    simple = where(
        lambda x, y, own: all(expected.get((part, y), [0] * 3)[2] < own[2] for part in subsets(x))
    )
    assert mined(redundant=False) == simple
    constrained = where(lambda x, y, _: held <= {*x, *y} and set(y) <= ends and (x, y) in simple)
    assert mined(containing=held, consequent=ends, redundant=False) == constrained
    for order, place in ("count", 0), ("confidence", 2), (None, 3):
        best = sorted((own[place] for own in expected.values()), reverse=True)[:7]
        assert [own[place] for own in mined(top=7, order=order).values()] == best


def test_the_top_rules_need_no_threshold(shopping):
    baskets = lk.Baskets(shopping(1000, seed=1))
    expected = lk.rules(baskets, min_count=10, min_confidence=0.8).table["count"].head(50)
    assert lk.rules(baskets, min_confidence=0.8, top=50).table["count"].equals(expected)
    with pytest.raises(lk.LikelierError, match="need a threshold.*significant_rules"):
        lk.rules(baskets, min_confidence=0.8)


def test_the_worked_example():
    rules = found(lk.rules(PANTRY, min_count=1))
    assert rules[("milk",), ("tea",)] == (2, 1 / 3, 1 / 2, 3 / 2)
    assert rules[("tea",), ("milk",)][2] == 1
    assert {(("tea",), ("jam", "milk")), (("jam", "tea"), ("milk",))} <= rules.keys()


def test_a_confidence_on_the_threshold_passes(all_rules):
    lists = [[1, 2, 3]] * 3 + [[1, 2], [2, 3]]
    rules = found(lk.rules(lists, 0.4, min_confidence=0.8))
    assert rules == all_rules(lists, 2, 0.8)
    assert rules[(2,), (1,)][2] == 0.8


def test_no_rules_have_the_usual_columns():
    none = lk.rules([["a"], ["b"]], 0.9)
    assert none.table.columns == [
        "antecedent",
        "consequent",
        "count",
        "support",
        "confidence",
        "lift",
    ]
    assert none.with_measures().table.is_empty()
    assert none.recommend(["a"]).table.is_empty()


def test_measures():
    rules = lk.rules(PANTRY, min_count=2, containing="tea").with_measures(level=0.9)
    row = rules.table.filter(pl.col("confidence") < 1).row(0, named=True)
    assert row["leverage"] == pytest.approx(2 / 6 - 4 / 6 * 2 / 6)
    assert row["conviction"] == pytest.approx((1 - 2 / 6) / (1 - 1 / 2))
    assert (row["antecedent_support"], row["consequent_support"]) == (4 / 6, 2 / 6)
    wilson = stats.binomtest(2, 4).proportion_ci(0.9, "wilson")
    assert (row["confidence_low"], row["confidence_high"]) == pytest.approx(wilson)
    assert rules.table["conviction"].max() == np.inf
    everywhere = lk.rules([["a", "b"], ["b"]], 0.5, consequent="b").with_measures("conviction")
    assert everywhere.conviction is None
    assert "undefined" in everywhere.notes[0]


@pytest.mark.parametrize("cells", [(0.02, 0.08, 0.05, 0.85), (0.3, 0.1, 0.3, 0.3)])
def test_the_interval_for_lift_covers(cells, random):
    lift, covered = cells[0] / (cells[0] + cells[1]) / (cells[0] + cells[2]), []
    for counts in random.multinomial(600, cells, 300):
        lists = [[1, 2]] * counts[0] + [[1]] * counts[1] + [[2]] * counts[2] + [[]] * counts[3]
        rule = lk.rules(lists, min_count=1, top=1).with_measures("intervals")
        covered.append(rule.lift_low <= lift <= rule.lift_high)
    assert 0.92 <= np.mean(covered) <= 0.985


@pytest.mark.parametrize("seed", range(15))
def test_recommendations_are_each_items_surest_rule(seed, drawn):
    lists, _ = drawn(seed)
    rules, new, top = lk.rules(lists, min_count=3, max_size=4), lists[:12], seed % 4 + 1
    many = rules.recommend(new, top).table
    for position, basket in enumerate(new):
        best = {}
        for before, after, _, _, confidence, _ in rules.table.filter(pl.col("lift") > 1).rows():
            for item in set(after) - set(basket) if set(before) <= set(basket) else ():
                best[item] = max(best.get(item, 0), confidence)
        own = many.filter(basket=position).drop("basket")
        assert own["confidence"].to_list() == sorted(best.values(), reverse=True)[:top]
        assert dict(own["item", "confidence"].rows()).items() <= best.items()
        assert own["item"].n_unique() == own.height
        assert all(set(because) <= set(basket) for because in own["because"].to_list())
        assert rules.recommend(basket, top).table.equals(own)


def test_recommend_takes_other_spellings_and_names_unknown_items():
    rules = lk.rules(PANTRY, min_count=2)
    suggested = rules.recommend(["Tea ", "caviar"])
    assert (suggested.item, suggested.confidence) == ("milk", 1)
    assert "'caviar'" in suggested.notes[0]
    named = rules.recommend(lk.Baskets({"first": ["tea"], "second": ["milk", "tea", "jam"]}))
    assert named.table["basket"].to_list() == ["first"]


def test_an_index_refuses_sets_that_it_cannot_tell_apart():
    twice = Ragged(np.array([0, 2, 4]), np.array([1, 2, 1, 2], dtype=np.uint32))
    index = subset_kernels.Index(*twice, np.zeros(8, dtype=np.uint64), 1 << 32)
    assert not subset_kernels.fill(index, np.array([1, 2]), subsets.scratch())
