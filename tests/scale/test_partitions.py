"""Any executor gives what one process gives."""

import gzip
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from datetime import date

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import likelier as lk
from likelier.core import progress

COSTS = {
    "approve": {"repaid": 0, "defaulted": "0.6 * amount"},
    "decline": {"repaid": "0.1 * amount", "defaulted": 0},
}
LOSS = lk.Loss(COSTS, refer=300)
BASKETS = [list(np.random.default_rng(at).zipf(1.3, 9) % 60) for at in range(3000)]


def fitted(Model, **options):
    def job(data, model, **how):
        own = Model.fit(data, "outcome", ignore="application", **options, **how)
        return pl.DataFrame(own.predict_proba(lk.read(data)[:500]))

    return job


def drawn(**options):
    return lambda data, _, **how: lk.sample(data, seed=3, **options, **how).data


JOBS = {
    "scorecard": fitted(lk.Scorecard),
    "weighted scorecard": fitted(lk.Scorecard, weights="times"),
    "naive Bayes": fitted(lk.NaiveBayes),
    "binned naive Bayes": fitted(lk.NaiveBayes, numeric="binned"),
    "decide": lambda data, model, **how: model.decide(data, LOSS, 2, 0.3, keep=True, **how),
    "explain": lambda data, model, **how: model.explain(data, [3, 20_001], **how),
    "evaluate": lambda data, model, **how: model.evaluate(data, LOSS, max_refer=900, **how).table,
    "drift": lambda data, model, **how: model.drift(data, **how).table,
    "mean": lambda data, _, **how: lk.mean(data, "income", by=["region", "purpose"], **how).table,
    "total": lambda data, _, **how: (
        lk.total(data, "amount", by="region", counts="times", **how).table
    ),
    "ratio": lambda data, _, **how: lk.ratio(data, "amount", "income", by="region", **how).table,
    "variance": lambda data, _, **how: lk.variance(data, "days", **how).table,
    "proportion": lambda data, _, **how: lk.proportion(data, "purpose", by="region", **how).table,
    "quantile": lambda data, _, **how: (
        lk.quantile(data, "income", [0.1, 0.5], by="region", **how).table
    ),
    "gamma": lambda data, _, **how: (
        lk.fit(data, "days", "gamma", by="region", **how).sufficient.table
    ),
    "weibull": lambda data, _, **how: lk.fit(data, "days", "weibull", by="employment", **how).table,
    "joint": lambda data, _, **how: lk.joint(data, ["region", "outcome"], **how).table,
    "independence": lambda data, _, **how: lk.independence(data, "housing", "outcome", **how).table,
    "pairwise": lambda data, _, **how: lk.pairwise(data, **how).table,
    "simple": drawn(n=300),
    "fraction": drawn(fraction=0.02, strata="region"),
    "neyman": drawn(n=400, strata="region", allocation="neyman", column="amount"),
    "by size": drawn(n=100, size="amount", strata="housing"),
    "clusters": drawn(n=4, clusters="region", per_cluster=9),
    "systematic": drawn(n=150, method="systematic"),
    "itemsets": lambda *_, **how: lk.itemsets(BASKETS, min_count=8, **how).table,
    "closed": lambda *_, **how: lk.itemsets(BASKETS, kind="closed", top=50, **how).table,
    "rules": lambda *_, **how: lk.rules(BASKETS, min_count=30, consequent=[1, 2], **how).table,
}


@pytest.fixture(scope="module")
def model(loans):
    return lk.Scorecard.fit(loans, "outcome")


def assert_same(job, data, model, executor):
    alone, shared = JOBS[job](data, model), JOBS[job](data, model, executor=executor)
    assert alone.height
    assert_frame_equal(shared, alone, rel_tol=1e-12, abs_tol=1e-12)


@pytest.mark.parametrize("job", JOBS)
def test_a_cluster_agrees_with_one_process(job, files, model, client):
    assert_same(job, files["csv"], model, client)


@pytest.mark.parametrize("source", ["parquet", "glob", "frame"])
@pytest.mark.parametrize("job", list(JOBS)[:-3])
def test_partitions_of_every_source_agree(job, source, files, book, model, wire):
    assert_same(job, files.get(source, book), model, wire)
    assert len(wire.sent) > 3


@pytest.mark.parametrize("Pool", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_the_standard_executors_work(Pool, files, model):
    with Pool(2) as pool:
        assert_same("mean", files["parquet"], model, pool)


def test_a_killed_worker_changes_nothing(files, model, client, monkeypatch):
    victims = list(client.run(os.getpid).values())[:1]

    class Killer(progress.Watcher):
        def advance(self, steps=1):
            while victims:
                os.kill(victims.pop(), signal.SIGKILL)

    alone = JOBS["naive Bayes"](files["csv"], model)
    monkeypatch.setattr("likelier.tables.part.PARTITION_BATCHES", 1)
    monkeypatch.setattr(progress, "watcher", Killer())
    assert_frame_equal(
        JOBS["naive Bayes"](files["csv"], model, executor=client), alone, rel_tol=1e-12
    )
    assert not victims
    client.wait_for_workers(2)


def test_a_changed_file_is_read_anew(saved, client):
    for value in 1, 2:
        assert (
            lk.mean(saved(f"x\n{value}\n"), "x", executor=client.get_executor()).estimate == value
        )


def test_only_summaries_and_bounded_samples_travel(files, wire, model, tmp_path, monkeypatch):
    monkeypatch.setattr("likelier.core.limits.SAMPLE_ROWS", 1000)
    size = files["csv"].stat().st_size
    lk.NaiveBayes.fit(files["csv"], "outcome", ignore="application", executor=wire)
    lk.mean(files["csv"], "amount", by="region", executor=wire)
    assert max(wire.sent + wire.received) < size / 100
    for job in "scorecard", "simple":
        wire.received.clear()
        JOBS[job](files["csv"], model, executor=wire)
        assert sum(wire.received) < size / 5


UNTIDY = {
    "a late decimal": lambda rows: [*rows[:9000], "7.5,a,x", *rows[9000:]],
    "a late blank word": lambda rows: [*rows[:9000], "n/a,a,x", *rows[9000:]],
    "a late unit": lambda rows: [*rows[:9000], '"$1,200.50",a,x', *rows[9000:]],
    "breaks in quotes": lambda rows: [row.replace(",x", ',"x\ny"') for row in rows],
    "a stray quote": lambda rows: [*rows[:9000], '7,a,5" nail', *rows[9000:]],
    "repeated headers": lambda rows: [*rows[:5000], "n,g,t", *rows[5000:]],
    "a blank last cell": lambda rows: [*rows[:9000], "7,a,", *rows[9000:]],
    "a word": lambda rows: [*rows[:9000], "", "seven,a,x", *rows[9000:]],
    "a short row": lambda rows: [*rows[:9000], "7,a", *rows[9000:]],
    "a long row": lambda rows: [*rows[:9000], "7,a,x,y", *rows[9000:]],
    "a total far from the end": lambda rows: [*rows, "77,Total,", *[",,"] * 60_000],
    "a total": lambda rows: [*rows, "77,Total,"],
}


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("fault", UNTIDY)
def test_untidy_files_give_the_same_answer_or_error(fault, packed, saved, wire):
    rows = UNTIDY[fault]([f"{at % 97},{'ab'[at % 2]},x" for at in range(14_000)])
    content = "\n".join(["Report", "", "n,g,t", *rows]).encode()
    path = saved(gzip.compress(content) if packed else content)

    def outcome(**how):
        try:
            drawn = lk.sample(path, 50, strata="g", seed=1, **how)
            return lk.total(path, "n", by="g", **how).table["estimate"].to_list(), drawn.data.rows()
        except lk.LikelierError as error:
            return str(error)

    assert outcome(executor=wire) == outcome()


def test_files_may_store_a_column_in_several_ways(tmp_path, wire):
    forms = [pl.Enum(["b", "a"]), pl.String, pl.Categorical, pl.Enum(["b", "a"])]
    for at, dtype in enumerate(forms):
        rows = pl.DataFrame(
            {"g": pl.Series(["a", "b"] * 1500).cast(dtype), "x": np.arange(3000.0) + at}
        )
        rows.with_columns(day=date(2020, 1, 1)).write_parquet(tmp_path / f"{at}.parquet")
    for how in {}, {"executor": wire}:
        found = lk.quantile(tmp_path / "*.parquet", "x", by="g", **how)
        assert found.table["g", "estimate"].rows() == [("a", 1500.5), ("b", 1501.5)]


def test_passes_over_other_columns_have_other_partitions(files, wire, monkeypatch):
    monkeypatch.setattr("likelier.tables.batch.batch_rows", lambda columns: 4000 // columns)
    table = lk.scan(files["parquet"])
    lk.sample(table, 10, executor=wire)
    assert lk.mean(table, "amount", executor=wire).n == 24_000


def test_an_answer_too_large_is_refused_by_workers_too(wire):
    with pytest.raises(lk.LikelierError, match="itemsets"):
        lk.itemsets([list(range(40))] * 3, min_count=1, memory=0.01, executor=wire)


def test_other_things_are_no_executor():
    with pytest.raises(lk.LikelierError, match="executor must be"):
        lk.mean({"x": [1, 2]}, "x", executor="local")


def test_commands_take_a_cluster(files, client, tmp_path):
    def run(*more):
        line = ["estimate", str(files["glob"]), "amount", "--statistic", "total", "--json", *more]
        return subprocess.run(
            [sys.executable, "-m", "likelier", *line], capture_output=True, text=True
        )

    expected = lk.read(files["csv"])["amount"].sum()
    for address in "local", client.scheduler.address:
        done = run("--cluster", address)
        assert json.loads(done.stdout)[0]["estimate"] == expected
        assert all(line.startswith(("Note: ", "Compiling")) for line in done.stderr.splitlines())
    assert "Cannot use the cluster" in run("--cluster", "nowhere://").stderr
    assert "--clusters" in run("--cluster", "school").stderr
