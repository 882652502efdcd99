"""Itemsets and rules, against pyfim, rusket and mlxtend."""

import multiprocessing
import os
import queue
import tempfile
from contextlib import suppress
from functools import cache, partial
from random import Random
from statistics import geometric_mean

import polars as pl

import likelier as lk
from benchmarks.commands import measured
from benchmarks.measuring import show, side_by_side

os.environ["RAYON_NUM_THREADS"] = "1"  # rusket's threads.

#: The numbers of all, closed and maximal sets.
ITEMSETS = {
    ("groceries", 10): (13_492, 13_464, 7_794),
    ("retail", 10): (189_400, 159_396, 62_996),
    ("retail", 4): (4_106_008, 732_061, 319_380),
    ("T10I4D100K", 20): (129_875, 107_822, 50_258),
    ("T10I4D100K", 4): (3_159_067, 1_023_614, 400_730),
    ("bms2", 20): (634_064, 239_405, 30_405),
    ("online", 70): (95_503, 89_659, 46_196),
    ("online", 50): (952_025, 658_001, 265_194),
    ("chess", 1598): (1_272_932, 369_450, 11_463),
    ("mushroom", 406): (3_755_705, 12_854, 1_452),
    ("connect42", 47290): (4_129_839, 35_875, 1_220),
}
RULES = {
    ("groceries", 10, 0.5): 5_668,
    ("retail", 10, 0.5): 241_246,
    ("T10I4D100K", 20, 0.5): 243_833,
    ("bms2", 20, 0.5): 4_255_166,
    ("online", 70, 0.5): 199_077,
    ("chess", 1918, 0.95): 1_296_396,
    ("mushroom", 812, 0.95): 3_668_766,
}
KINDS = {"all": "s", "closed": "c", "maximal": "m"}
#: Seconds after which a trial of a slower peer is given up.
PATIENCE = 10


@cache
def order_lines(folder):
    lines = pl.read_csv(folder / "baskets/online_retail.csv.gz", infer_schema_length=None)
    sold = (pl.col("Quantity") > 0) & (pl.col("UnitPrice") > 0)
    return lines.filter(sold, ~pl.col("InvoiceNo").str.starts_with("C"))


def as_lists(lines):
    return lines.group_by("InvoiceNo").agg(pl.col("StockCode").unique())["StockCode"].to_list()


@cache
def lists(folder, name):
    if name == "online":
        return as_lists(order_lines(folder))
    return list(lk.Baskets.read(next((folder / "baskets").glob(f"{name}.*"))))


def pyfim(baskets, target, count, **settings):
    import fim

    miners = fim.eclat, fim.fpgrowth
    return [partial(mine, baskets, target, supp=-count, **settings) for mine in miners]


def _trial(peer, method, baskets, count, answers):
    """A peer's time from its own one-hot input, which is made before the clock starts."""
    import pandas as pd
    import rusket
    from mlxtend import frequent_patterns, preprocessing

    support = (count - 0.5) / len(baskets)
    if peer == "rusket":
        work = partial(rusket.fpgrowth, rusket.from_transactions(baskets), support, method=method)
    else:
        held = preprocessing.TransactionEncoder().fit_transform(baskets, sparse=True)
        work = partial(frequent_patterns.fpgrowth, pd.DataFrame.sparse.from_spmatrix(held), support)
    answers.put(None)
    for _ in range(3 if peer == "rusket" else 1):
        answers.put(side_by_side(work, repeats=1)[1][0])
    answers.put(None)


def slower_peer(*trial):
    """Milliseconds in a process of its own, which can be stopped."""
    context = multiprocessing.get_context("spawn")
    answers, times = context.Queue(), [float("inf")]
    process = context.Process(target=_trial, args=(*trial, answers))
    process.start()
    answers.get()
    with suppress(queue.Empty):
        times += iter(partial(answers.get, timeout=PATIENCE), None)
    process.kill()
    return min(times)


def _time(milliseconds):
    return milliseconds if milliseconds < float("inf") else f"over {PATIENCE} s"


def itemsets(folder):
    for position, (kind, target) in enumerate(KINDS.items()):
        rows = []
        for (name, count), expected in ITEMSETS.items():
            baskets = lists(folder, name)
            mine = partial(lk.itemsets, min_count=count, kind=kind)
            answers, (whole, one, two, *theirs) = side_by_side(
                partial(mine, baskets, threads=1),
                partial(mine, held := lk.Baskets(baskets), threads=1),
                partial(mine, held, threads=2),
                *pyfim(baskets, target, count),
                repeats=3,
            )
            assert answers[1].table.height == expected[position]
            del answers
            peers, others = [min(theirs)], []
            if kind == "all":
                peers.append(
                    min(slower_peer("rusket", m, baskets, count) for m in ("eclat", "fpgrowth"))
                )
                others = [slower_peer("mlxtend", "", baskets, count)]
            gains = [min(peers) / one, min(peers) / whole, one / two]
            rows.append(
                [f"{name} {count}", expected[position], one, *map(_time, peers + others), *gains]
            )
        names = ["pyfim", "rusket", "mlxtend"][: len(peers + others)]
        _show_gains([kind.capitalize(), "Sets", "ms", *names], rows)


def _show_gains(header, rows):
    means = [geometric_mean(row[column] for row in rows) for column in (-3, -2, -1)]
    last = ["Geometric mean", *[""] * (len(header) - 1), *means]
    show([*header, "Times as fast", "From lists", "Two threads"], *rows, last)


def _pyfim_rules(baskets, count, confidence):
    return pyfim(baskets, "r", count, conf=100 * confidence, mode="o", zmin=2, report="ascl")


def rules(folder):
    rows = []
    for (name, count, confidence), expected in RULES.items():
        baskets = lists(folder, name)
        mine = partial(lk.rules, min_count=count, min_confidence=confidence, max_consequent=1)
        answers, (whole, one, two, *theirs) = side_by_side(
            partial(mine, baskets, threads=1),
            partial(mine, held := lk.Baskets(baskets), threads=1),
            partial(mine, held, threads=2),
            *_pyfim_rules(baskets, count, confidence),
            repeats=3,
        )
        assert answers[1].table.height == expected
        del answers
        gains = [min(theirs) / one, min(theirs) / whole, one / two]
        rows.append([f"{name} {count}, {confidence}", expected, one, min(theirs), *gains])
    _show_gains(["Rules", "Rules", "ms", "pyfim"], rows)


def whole_jobs(folder):
    lines = order_lines(folder)

    def ours():
        baskets = lk.Baskets.from_lines(lines, basket="InvoiceNo", item="StockCode")
        return lk.rules(baskets, min_count=70, min_confidence=0.5, max_consequent=1, threads=1)

    theirs = [lambda n=n: _pyfim_rules(as_lists(lines), 70, 0.5)[n]() for n in range(2)]
    _, (own, *times) = side_by_side(ours, *theirs, repeats=3)
    show(
        ["Job", "ms", "Polars and pyfim", "Times as fast"],
        ["Online Retail, from order lines in a frame to rules", own, min(times), min(times) / own],
    )
    rows = []
    for name, count, confidence in (
        ("retail", 4, 0), ("T10I4D100K", 4, 0), ("connect42", 47290, 0), ("bms2", 20, 0.5),
        ("mushroom", 812, 0.95),
    ):  # fmt: skip
        path = str((folder / f"baskets/{name}.dat").resolve())
        call = f"itemsets(b, min_count={count})"
        settings = f"'s', supp=-{count}"
        if confidence:
            call = f"rules(b, min_count={count}, min_confidence={confidence}, max_consequent=1)"
            settings = (
                f"'r', supp=-{count}, conf={100 * confidence}, mode='o', zmin=2, report='ascl'"
            )
        scripts = (
            (f"import likelier as lk; b = [[1, 2]]; lk.{call}", f"b = {path!r}; lk.{call}"),
            (
                "import fim",
                f"fim.eclat([[*map(int, x.split())] for x in open({path!r})], {settings})",
            ),
        )
        peaks = [
            measured(["-c", f"{start}; {job}"], ".")[1] - measured(["-c", start], ".")[1]
            for start, job in scripts
        ]
        rows.append([f"{name} {count}" + f", {confidence}" * bool(confidence), *peaks])
    show(["Peak MB from the file, imports aside", "likelier", "pyfim"], *rows)
    command = "-m likelier rules baskets/online_retail.csv.gz --basket InvoiceNo --item Description"
    with tempfile.TemporaryDirectory() as scratch:
        cold, warm = (measured(command.split(), folder, NUMBA_CACHE_DIR=scratch) for _ in range(2))
    show(
        ["likelier rules on the raw Online Retail file", "Seconds", "Peak MB"],
        ["First run", *cold],
        ["Later runs", *warm],
    )


def _traded(baskets, random):
    """Keeps each basket's size and each item's count: random pairs of baskets deal out afresh the
    items that they do not share (the curveball algorithm)."""
    held = [set(basket) for basket in baskets]
    for _ in range(25):
        order = random.sample(held, len(held))
        for one, other in zip(order[::2], order[1::2], strict=False):
            free, size, both = sorted(one ^ other), len(one - other), one & other
            random.shuffle(free)
            one &= both
            other &= both
            one.update(free[:size])
            other.update(free[size:])
    return held


def _planted(baskets, pair, count, random):
    """Trade the second item into baskets with the first, which again keeps sizes and counts."""
    first, second = pair
    takers = [b for b in baskets if first in b and second not in b and len(b) > 1]
    givers = [b for b in baskets if second in b and first not in b]
    missing = count - sum(first in basket and second in basket for basket in baskets)
    for taker, giver in zip(
        *(random.sample(own, len(own)) for own in (takers, givers)), strict=False
    ):
        if missing and (spare := sorted(taker - giver - {first})):
            traded = {random.choice(spare), second}
            taker ^= traded
            giver ^= traded
            missing -= 1
    return baskets


def significance(folder, runs=100):
    real, random = lists(folder, "groceries"), Random(1)
    counts, alarms, found = lk.Baskets(real).items["count"], [0, 0], []
    for _ in range(runs):
        scattered = [[] for _ in real]
        for item, count in enumerate(counts):
            for basket in random.sample(scattered, count):
                basket.append(item)
        traded = _traded(real, random)
        for position, baskets in enumerate([scattered, traded]):
            alarms[position] += lk.significant_rules(baskets).table.height > 0
        pairs = lk.itemsets(traded, min_count=90, min_size=2, max_size=2).table
        pair = random.choice(pairs.filter(pl.col("count") <= 110)["items"].to_list())
        rules = lk.significant_rules(_planted(traded, pair, 200, random)).table
        found.append((pair[:1], pair[1:]) in rules["antecedent", "consequent"].rows())
    show(
        ["Groceries", "Result"],
        ["As they are", f"{lk.significant_rules(real).table.height} rules"],
        ["Each item shuffled", f"a rule in {alarms[0]} of {runs} runs"],
        ["Shuffled, with basket sizes kept", f"a rule in {alarms[1]} of {runs} runs"],
        [
            "The same, with a pair raised from about 100 baskets to 200",
            f"found in {sum(found)} of {runs}",
        ],
    )
