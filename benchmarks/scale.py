"""Files larger than memory, and a cluster of two worker processes."""

import os
import signal
import tempfile
import time
from concurrent.futures import Executor, Future
from pathlib import Path

import lightgbm
import numpy as np
import polars as pl
from sklearn.metrics import log_loss

import likelier as lk
from benchmarks.commands import measured
from benchmarks.measuring import show, side_by_side
from benchmarks.synthetic import loan_files, loans
from likelier.cli.cluster import connected
from likelier.core import limits, progress

LOSS = "action,repaid,defaulted\napprove,0,0.6 * amount\ndecline,0.1 * amount,0\n"
COMMANDS = {
    "train": "train {} --target outcome --loss loss.csv",
    "train --method naive-bayes --folds 0": "train {} --target outcome --method naive-bayes --folds 0",
    "decide --out": "decide {} --model model.json --loss loss.csv --reasons 1 --out o.parquet",
    "decide --max-refer 5%": "decide {} --model model.json --loss loss.csv --refer 99 --max-refer 5%",
    "evaluate": "evaluate {} --model model.json --loss loss.csv",
    "drift": "drift {} --model model.json",
    "estimate --by": "estimate {} income --by branch",
    "estimate -p": "estimate {} balance -p 0.5,0.99",
    "fit": "fit {} tenure",
    "relate": "relate {}",
    "sample --strata": "sample {} -n 10000 --strata branch --out sample.csv",
}


def growth(_):
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / "loss.csv").write_text(LOSS)
        lk.Scorecard.fit(loans(200_000, 99), "outcome").save(Path(scratch) / "model.json")
        loans(300_000, 98).write_parquet(warm := Path(scratch) / "warm.parquet")
        for ending in "parquet", "csv":
            for name, line in COMMANDS.items():
                paths = [warm, *(loan_files(size).with_suffix(f".{ending}") for size in (5, 50))]
                _, small, large = (
                    measured(["-m", "likelier", *line.format(own).split()], scratch)
                    for own in paths
                )
                rows.append(
                    [
                        name,
                        ending,
                        small[0],
                        large[0],
                        large[0] / small[0],
                        small[1],
                        large[1],
                        large[1] / small[1],
                    ]
                )
    show(
        ["Command", "File", "5M rows, s", "50M, s", "Times", "5M, peak MB", "50M, MB", "Times"],
        *rows,
    )


def _boosted(path):
    frame = (pl.read_parquet if path.suffix == ".parquet" else pl.read_csv)(path)
    classes = (frame["outcome"] == "defaulted").to_numpy()
    text = [own for own in frame.drop("outcome") if own.dtype == pl.String]
    types = {own.name: pl.Enum(own.unique().sort()) for own in text}
    matrix = _matrix(frame, types)
    del frame
    categorical = [
        at for at, name in enumerate(loans(1, 0).drop("outcome").columns) if name in types
    ]
    return lightgbm.LGBMClassifier(verbose=-1).fit(
        matrix, classes, categorical_feature=categorical
    ), types


def _matrix(frame, types):
    return (
        frame.drop("outcome").cast(types).select(pl.all().to_physical().cast(pl.Float32)).to_numpy()
    )


def bare_pass(_):
    path = loan_files(20).with_suffix(".parquet")
    touch = pl.col(pl.String).str.len_bytes().sum(), pl.exclude(pl.String).sum()
    _, (ours, bare) = side_by_side(
        lambda: lk.NaiveBayes.fit(path, "outcome"),
        lambda: pl.scan_parquet(path).select(touch).collect(engine="streaming"),
    )
    show(
        ["20M rows of Parquet", "Seconds", "A bare Polars pass", "Times"],
        ["Naive Bayes", ours / 1000, bare / 1000, ours / bare],
    )


def against_boosting(_):
    stem, new = loan_files(20), loans(1_000_000, 1000)
    rows, truth = [], new["outcome"] == "defaulted"
    for path in stem.with_suffix(".parquet"), stem.with_suffix(".csv"):
        (model,), (ours,) = side_by_side(
            lambda path=path: lk.Scorecard.fit(path, "outcome"), repeats=3
        )
        ((peer, types),), (theirs,) = side_by_side(lambda path=path: _boosted(path), repeats=1)
        losses = (
            log_loss(truth, model.predict_proba(new)[:, 0]),
            log_loss(truth, peer.predict_proba(_matrix(new, types))),
        )
        rows.append(
            [
                path.suffix[1:],
                ours / 1000,
                theirs / 1000,
                theirs / ours,
                *(f"{own:.5f}" for own in losses),
            ]
        )
    usual, limits.SAMPLE_ROWS, limits.SAMPLE_CELLS = (
        (limits.SAMPLE_ROWS, limits.SAMPLE_CELLS),
        10**9,
        10**10,
    )
    whole = lk.Scorecard.fit(pl.read_parquet(stem.with_suffix(".parquet")), "outcome")
    limits.SAMPLE_ROWS, limits.SAMPLE_CELLS = usual
    every = f"{log_loss(truth, whole.predict_proba(new)[:, 0]):.5f}"
    show(
        [
            "20M rows",
            "Scorecard, s",
            "Polars and LightGBM, s",
            "Times as fast",
            "Log loss",
            "LightGBM",
            "Scorecard on every row",
        ],
        *([*row, every] for row in rows),
    )


class _Meter(Executor):
    """Runs each task at once, and notes its seconds and the bytes that would travel."""

    def __init__(self):
        self.tasks = []

    def submit(self, function, task):
        start, future = time.perf_counter(), Future()
        future.set_result(answer := function(task))
        self.tasks.append(
            (time.perf_counter() - start, len(function.args[0]) + len(task[0]), len(answer))
        )
        return future


class _Killer(progress.Watcher):
    def __init__(self, client):
        self.victims = list(client.run(os.getpid).values())[:1]

    def advance(self, steps=1):
        while self.victims:
            os.kill(self.victims.pop(), signal.SIGKILL)


def _gap(one, other):
    """The largest relative difference of two tables, which must be equal in all but their floats."""
    floats = pl.selectors.float()
    assert one.drop(floats).equals(other.drop(floats))
    one, other = (own.select(floats).to_numpy() for own in (one, other))
    return float(np.nanmax(np.abs(one - other) / np.maximum(np.abs(one), 1e-300), initial=0))


def cluster(_):
    path, new = loan_files(20).with_suffix(".parquet"), loans(10_000, 1000)
    model = lk.Scorecard.fit(new, "outcome")
    baskets = lk.Baskets(np.random.default_rng(0).zipf(1.2, (200_000, 20)) % 500)
    with tempfile.TemporaryDirectory() as scratch, connected("local") as client:
        out = Path(scratch) / "decisions.csv"
        jobs = {
            "NaiveBayes.fit": lambda **how: pl.DataFrame(
                lk.NaiveBayes.fit(path, "outcome", **how).predict_proba(new)
            ),
            "Scorecard.fit": lambda **how: pl.DataFrame(
                lk.Scorecard.fit(path, "outcome", **how).predict_proba(new)
            ),
            "write_decisions, to CSV": lambda **how: model.write_decisions(path, out, **how).table,
            "evaluate": lambda **how: model.evaluate(path, **how).table,
            "mean, 400 groups": lambda **how: lk.mean(path, "income", by="branch", **how).table,
            "sample, 10,000 rows": lambda **how: (
                lk.sample(path, 10_000, strata="purpose", seed=1, **how).data
            ),
            "itemsets, 200,000 baskets": lambda **how: (
                lk.itemsets(baskets, min_count=60, **how).table
            ),
        }
        agreement, traffic = [], []
        for name, job in jobs.items():
            (alone, shared), taken = side_by_side(
                job, lambda job=job: job(executor=client), repeats=2
            )
            usual, progress.watcher = progress.watcher, (killer := _Killer(client))
            survived = job(executor=client)
            progress.watcher = usual
            client.wait_for_workers(2)
            killed = "" if killer.victims else f"{_gap(alone, survived):.0e}"
            agreement.append(
                [name, taken[0] / 1000, taken[1] / 1000, f"{_gap(alone, shared):.0e}", killed]
            )
            start = time.perf_counter()
            job(executor=(meter := _Meter()))
            seconds, sent, received = np.array(meter.tasks).T
            rest = time.perf_counter() - start - seconds.sum()
            traffic.append(
                [name, len(sent), sent.mean() / 1000, received.mean() / 1000, seconds.mean(), rest]
            )
    show(
        [
            "20M rows",
            "One process, s",
            "Two workers, s",
            "Largest relative gap",
            "With a worker killed",
        ],
        *agreement,
    )
    show(
        [
            "20M rows",
            "Partitions",
            "kB sent to each",
            "kB sent back",
            "Seconds each",
            "Seconds in the caller",
        ],
        *traffic,
    )
