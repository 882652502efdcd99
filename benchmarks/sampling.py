"""Sampling: against R's values, every design by simulation, and speed."""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl

import likelier as lk
from benchmarks.commands import measured
from benchmarks.estimation import gap, r_values
from benchmarks.measuring import applications, show, side_by_side

DESIGNS = {
    "simple": {},
    "with replacement": {"replace": True},
    "systematic": {"method": "systematic"},
    "stratified": {"strata": "stype"},
    "stratified, equal": {"strata": "stype", "allocation": "equal"},
    "stratified, Neyman": {"strata": "stype", "allocation": "neyman", "column": "api00"},
    "by size": {"size": "api.stu"},
    "by size, systematic": {"size": "api.stu", "method": "systematic"},
    "40 districts": {"clusters": "dnum", "n": 40},
    "40 districts, 5 schools each": {"clusters": "dnum", "n": 40, "per_cluster": 5},
    "the same, by size": {"clusters": "dnum", "n": 40, "per_cluster": 5, "size": "api.stu"},
    "the same, within strata": {
        "clusters": "dnum", "n": 60, "per_cluster": 5, "size": "api.stu", "strata": "stype",
    },
}  # fmt: skip
PANDAS = """
import pandas as pd
table = pd.read_csv("large.csv", engine="pyarrow")
table.groupby("purpose").sample(frac=5000 / len(table), random_state=1).to_csv("theirs.csv")
"""
# One scan that keeps the smallest keys of each stratum is DuckDB's fastest exact draw.
DUCKDB = """
import duckdb
duckdb.sql('''copy (select unnest(rows[:share], recursive := true) from (
    select (5000 * count(*) / sum(count(*)) over ())::int as share, arg_min(t, random(), 2000) as rows
    from 'large.csv' t group by purpose
)) to 'theirs.csv' ''')
"""


def _survey(folder, entry):
    design = entry["design"]
    survey = lk.Survey(
        folder / entry["data"],
        strata=design["strata"],
        clusters=design["clusters"],
        weights=design["weight"],
        population=design["population_size"],
        lonely=design.get("lonely_psu"),
    )
    for column, totals in design.get("poststratify", {}).items():
        survey = survey.poststratify(column, totals)
    return survey


def _ours(survey, entry):
    kind, column, domain = entry["statistic"], entry.get("variable"), entry.get("domain", {})
    if kind == "mean_difference":
        table = lk.compare(survey, column, entry["groups"]).differences
    elif kind == "proportion":
        method = entry["method"].removeprefix("x")
        table = lk.proportion(survey, column, entry["level"], method=method).table
    elif kind == "quantile":
        table = lk.quantile(survey, column, entry["p"]).table
    else:
        table = getattr(lk, kind)(survey, *column.split(":"), by=list(domain), method="t").table
    return table.filter(True, **domain).row(0, named=True)


def reference(folder):
    gaps = defaultdict(list)
    for entry in r_values(folder, "survey"):
        survey, kind = _survey(folder, entry), entry["statistic"]
        if kind == "rao_scott_F":
            own = lk.independence(survey, *entry["variables"])
            ours = [own.statistic, own.df, own.df_denominator, own.p_value]
            theirs = [entry["estimate"], *entry["df"], entry["p_value"]]
        elif entry.get("method") == "logit":  # R fits this one by iteration; "xlogit" is its limit.
            continue
        else:
            own, entry["low"], entry["high"] = _ours(survey, entry), *entry["ci95"]
            names = ["estimate", "se", "df", "low", "high", "deff", "p_value"]
            assert all(own[name] is None for name in names if entry.get(name, 0) is None)
            names = [name for name in names if entry.get(name) is not None]
            ours, theirs = ([source[name] for name in names] for source in (own, entry))
        gaps[kind].append(gap(ours, theirs))
    show(
        ["Statistic", "Entries", "Largest relative gap"],
        *([kind, len(own), max(own)] for kind, own in gaps.items()),
    )


def designs(folder, draws=2000):
    """Inclusion is judged through ``sample`` itself: a row's weight, or 0, must average 1."""
    table = lk.read(folder / "survey/apipop.csv")
    table = table["dnum", "stype", "api00", "api.stu"].with_columns(
        pl.col("api.stu").fill_null(strategy="mean"), met=table["sch.wide"] == "Yes"
    )
    rows = []
    for name, design in DESIGNS.items():
        counts, chances = np.zeros((2, table.height))
        for seed in range(draws):
            drawn = lk.sample(table, seed=seed, **{"n": 200} | design).data
            np.add.at(counts, at := drawn["lk_row"].to_numpy() - 1, 1)
            chances[at] = 1 / drawn["lk_weight"].to_numpy()
        judged = (draws * chances > 10) & (chances < 1)
        spread = draws * chances * (1 if "replace" in design else 1 - chances)
        z = (counts - draws * chances)[judged] / np.sqrt(spread[judged])
        assert (counts[chances == 1] == draws).all()

        def tried(estimators, column, design=design):
            settings = {"column": column, "n": 200, "repeats": 10_000, "designs": {"own": design}}
            return lk.simulate(estimators, table, **settings).table.filter(design="own")

        means = tried(["mean", "mean_t", "total", "median"], "api00")
        covered = [*means["coverage"], *tried("proportion", "met")["coverage"]]
        rows.append(
            [
                name,
                means[0, "n"],
                f"{np.mean(z**2):.2f}",
                means[0, "deff"],
                f"{means[0, 'variance'] / means[0, 'formula']:.2f}",
                *(f"{100 * own:.1f}" for own in covered),
            ]
        )
    heads = (
        "Inclusion, mean z²",
        "deff",
        "Variance ÷ formula",
        "Mean",
        'Mean, "t"',
        "Total",
        "Median",
    )
    show(["Design", "Rows", *heads, "Proportion"], *rows)


def domains(_):
    import svy

    random, count, rows = np.random.default_rng(5), 2_000_000, []
    for name, clusters, ordered in (
        ("4,000 clusters, in order", 4000, True),
        ("100,000, shuffled", 100_000, False),
    ):
        cluster = random.integers(0, clusters, count)
        cluster = np.sort(cluster) if ordered else cluster
        frame = pl.DataFrame(
            {
                "stratum": cluster % 100,
                "cluster": cluster,
                "domain": random.integers(0, 50, count),
                "weight": random.uniform(10, 90, count),
                "y": random.normal(size=clusters)[cluster] + random.gamma(2, size=count),
            }
        )

        def ours(frame=frame):
            survey = lk.Survey(frame, strata="stratum", clusters="cluster", weights="weight")
            return lk.mean(survey, "y", by="domain").table

        def theirs(frame=frame):
            design = svy.Design(stratum="stratum", psu="cluster", wgt="weight")
            return svy.Sample(frame, design).estimation.mean("y", by="domain").to_polars()

        (own, other), times = side_by_side(ours, theirs, repeats=3)
        np.testing.assert_allclose(own["se"].sort(), other["se"].sort(), rtol=1e-9)
        rows.append([name, *times, times[1] / times[0]])
    show(["50 domain means of 2,000,000 rows", "ms", "svy", "Times as fast"], *rows)


def drawing(_):
    draw = "-m likelier sample large.csv --out ours.csv --seed 1 "
    lines = {
        "likelier sample, stratified": (draw + "-n 5000 --strata purpose").split(),
        "pandas with pyarrow": ["-c", PANDAS],
        "DuckDB": ["-c", DUCKDB],
        "likelier sample, by size, in two passes": (draw + "-n 5000 --size amount").split(),
    }
    with tempfile.TemporaryDirectory() as scratch:
        with (Path(scratch) / "large.csv").open("wb") as stream:
            for part in range(10):
                applications(1_000_000, part).write_csv(stream, include_header=not part)
        runs = [[measured(line, scratch) for line in lines.values()] for _ in range(4)]
    rows = ([name, *min(own)] for name, *own in zip(lines, *runs, strict=True))
    show(["5,000 of 10,000,000 rows, whole process", "Seconds", "Peak MB"], *rows)
