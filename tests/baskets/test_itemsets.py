import _thread
import math
import os
import re
import signal
import subprocess
import sys
import threading
from collections import Counter
from itertools import combinations

import numpy as np
import polars as pl
import pytest

import likelier as lk
from likelier.baskets import search


def found(result):
    pairs = [(tuple(items), count) for items, count, _ in result.table.rows()]
    assert len(dict(pairs)) == len(pairs)
    assert result.table["count"].is_sorted(descending=True)
    return dict(pairs)


def of_kind(counts, least, kind):
    frequent = {items: count for items, count in counts.items() if count >= least}
    kept = dict(frequent)
    for items, count in frequent.items():
        for part in combinations(items, len(items) - 1):
            if kind == "maximal" or (kind == "closed" and frequent.get(part) == count):
                kept.pop(part, None)
    return kept


@pytest.mark.parametrize("seed", range(70))
def test_itemsets_are_those_of_brute_force(seed, drawn, brute_force):
    lists, random = drawn(seed)
    counts, baskets = brute_force(lists), lk.Baskets(lists)
    for kind in "all", "closed", "maximal":
        least = int(random.choice([1, 2, 3, len(lists) // 10 + 1]))
        expected = of_kind(counts, least, kind)
        assert found(lk.itemsets(baskets, min_count=least, kind=kind)) == expected
        low, high = sorted(random.integers(1, 6, 2))
        named = (
            baskets.items["item"]
            .head(6)
            .to_numpy()[random.integers(0, 6, seed % 3) % len(baskets.items)]
            .tolist()
        )
        bounded = lk.itemsets(
            baskets, min_count=least, kind=kind, min_size=low, max_size=high, containing=named
        )
        assert found(bounded) == {
            items: count
            for items, count in expected.items()
            if low <= len(items) <= high and set(named) <= set(items)
        }


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("kind", ["all", "closed"])
def test_the_top_needs_no_threshold(seed, kind, drawn, brute_force, monkeypatch):
    monkeypatch.setattr("likelier.baskets.itemsets.SPARE_ROWS", seed % 2 * 1000)
    lists, random = drawn(seed)
    expected, top = of_kind(brute_force(lists), 1, kind), int(random.choice([1, 5, 60]))
    best = found(lk.itemsets(lists, top=top, kind=kind))
    assert list(best.values()) == sorted(expected.values(), reverse=True)[:top]
    assert best.items() <= expected.items()


@pytest.mark.parametrize("seed", range(12))
def test_levels_are_aprioris(seed, drawn, brute_force):
    lists, _ = drawn(seed)
    counts = brute_force(lists)
    candidates, expected = {items for items in counts if len(items) == 1}, []
    while candidates:
        frequent = {items for items in candidates if counts[items] >= 3}
        size = len(expected) + 1
        expected.append((size, len(candidates), len(frequent)))
        last = {items[-1] for items in frequent}
        grown = ((*items, item) for items in frequent for item in last if item > items[-1])
        candidates = {items for items in grown if frequent.issuperset(combinations(items, size))}
    assert lk.itemsets(lists, min_count=3).levels().rows() == expected


@pytest.mark.parametrize("kind", ["all", "closed", "maximal"])
def test_buffers_that_run_out_grow_and_threads_change_nothing(kind, shopping, monkeypatch):
    baskets = lk.Baskets(shopping(4000, seed=1))
    expected = lk.itemsets(baskets, min_count=12, kind=kind, threads=1).table
    assert lk.itemsets(baskets, min_count=12, kind=kind).table.equals(expected)
    monkeypatch.setattr(
        search, "_first_sizes", lambda root, *_: (root["free_cells"] + 1, root["free_bits"], 1)
    )
    assert lk.itemsets(baskets, min_count=12, kind=kind).table.equals(expected)


def test_thresholds_are_exact():
    baskets = [["a", "b"]] * 7 + [["c"]] * 18
    assert lk.itemsets(baskets, 0.28).table.height == 4
    assert lk.itemsets(baskets, 0.2800001).table.height == 1
    assert lk.itemsets([["a"]] * 3 + [["b"]] * 7, 0.1 * 3).table.height == 2


def test_an_item_in_every_basket_is_found_and_a_repeat_counts_once():
    assert found(lk.itemsets([["a", "b"], ["a", "a", "b"], ["a"]], 1)) == {("a",): 3}


def test_size_has_no_hidden_cap():
    assert lk.itemsets([range(12)] * 2, min_count=2).table.height == 4095


def test_an_answer_too_large_is_refused_with_its_size():
    baskets = [range(50)] * 2
    with pytest.raises(lk.LikelierError, match=f"There are {2**50 - 1:,} itemsets.*--kind closed"):
        lk.itemsets(baskets, min_count=2)
    with pytest.raises(lk.LikelierError, match="itemsets to make rules from.*--max-size"):
        lk.rules(baskets, min_count=2)
    with pytest.raises(lk.LikelierError, match="more than 1e.300 itemsets"):
        lk.itemsets([range(3000)] * 2, min_count=2)
    for kind in "closed", "maximal":
        assert found(lk.itemsets(baskets, min_count=2, kind=kind)) == {tuple(range(50)): 2}
    sizes = Counter(map(len, found(lk.itemsets(baskets, top=60))))
    assert sizes == {1: 50, 2: 10}
    assert lk.itemsets(baskets, min_count=2, max_size=3).table.height == 50 + 1225 + math.comb(
        50, 3
    )


@pytest.mark.parametrize("mine", [lk.itemsets, lk.rules])
def test_the_threshold_that_a_refusal_offers_fits(mine, shopping):
    baskets = lk.Baskets(shopping(2000, seed=2))
    with pytest.raises(lk.LikelierError) as refusal:
        mine(baskets, min_count=8, memory=0.0005)
    count, rows = re.search(r"min-count (\d+)\) fits, with ([\d,]+)", str(refusal.value)).groups()
    assert f"{mine(baskets, min_count=int(count), memory=0.0005).table.height:,}" == rows


def test_ctrl_c_stops_a_search(random, request):
    # A process started in the background ignores the signal, and would search for ever.
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, usual))
    endless = lk.Baskets([np.flatnonzero(row) for row in random.random((400, 300)) < 0.7])
    lk.itemsets(endless, 0.9, kind="maximal")
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        lk.itemsets(endless, min_count=20, kind="maximal", min_size=40)


def test_many_distinct_items_need_no_matrix():
    baskets = lk.Baskets([[item] for item in range(300_000)])
    assert lk.itemsets(baskets, min_count=1).table.height == 300_000
    assert lk.rules(baskets, min_count=1).table.is_empty()
    assert lk.significant_rules(baskets).table.is_empty()


def test_an_empty_answer_has_the_usual_columns():
    none = lk.itemsets([["a"], ["b"]], 0.9)
    assert none.table.schema == lk.itemsets([["a"], ["b"]], 0.1).table.schema
    assert none.table.is_empty()
    assert none.levels().rows() == [(1, 2, 0)]
    assert lk.itemsets([[], []], 0.5).table.is_empty()
    assert lk.itemsets([[7]], 1).table["items"].dtype == pl.List(pl.Int32)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"min_support": 5}, "For 5%, give min_support=0.05"),
        ({"min_support": float("nan")}, "must be a number from 0 to 1"),
        ({"min_support": 0.1, "min_count": 2}, "not both"),
        ({"min_count": 0.5}, "whole number"),
        ({"kind": "maximal"}, "depends on the threshold"),
        ({"kind": "open"}, "'all', 'closed' or 'maximal'"),
        ({"containing": "mlik"}, "Did you mean 'milk'"),
        ({"min_size": 3, "max_size": 2}, "max_size must be"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(lk.LikelierError, match=message):
        lk.itemsets([["milk"]], **arguments)


def test_kernels_load_from_disk_in_another_process():
    code = "import likelier as lk; print(lk.rules([[1, 2], [1, 2]], 1).table.height)"
    lk.rules([[1, 2], [1, 2]], 1)
    assert subprocess.check_output([sys.executable, "-c", code], env=os.environ, text=True) == "2\n"
