"""Estimates: against R's values, their coverage, and their speed."""

import json
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy import stats

import likelier as lk
from benchmarks.commands import measured
from benchmarks.measuring import applications, show, side_by_side

FAMILIES = {"norm": "normal", "lnorm": "lognormal", "exp": "exponential"}
METHODS = {"clopper_pearson": "exact", "jeffreys_unmodified": "jeffreys"}
TESTS = {name: name for name in ("chi_square", "fisher", "mantel_haenszel")}
TESTS |= {"g_test": "g", "conditional_g_test": "g", "homogeneity_g_test": "homogeneity"}
REPEATS = 10_000


def r_values(folder, kind):
    entries = json.loads((folder / "reference/r_values.json").read_text())["entries"]
    return [entry for entry in entries if entry["kind"] == kind]


def gap(ours, theirs):
    return max(abs(a - b) / (abs(b) or 1) for a, b in zip(ours, theirs, strict=True))


def reference(folder):
    fits, intervals = [], []
    for entry in r_values(folder, "mle"):
        family = FAMILIES.get(entry["distribution"], entry["distribution"])
        path, observed = folder / entry["data"], entry.get("event_column")
        table = lk.fit(path, entry["variable"], family, observed=observed).table
        own = [
            gap(table[name], map(entry[name].get, table["parameter"]))
            for name in ("estimate", "se")
        ]
        fits.append([*own, gap(table["loglik"][:1], [entry["loglik"]])])
    for entry in r_values(folder, "binomial_interval"):
        method = METHODS.get(entry["method"], entry["method"])
        own = lk.proportion(
            {"k": entry["successes"], "n": entry["n"]}, "k", trials="n", method=method
        )
        intervals.append(np.abs(np.subtract([own.low, own.high], entry["ci95"])).max())
    tables, odds = [], []
    for entry in r_values(folder, "table"):
        if name := TESTS.get(entry["statistic"]):
            data = lk.read(folder / entry["data"])
            data = data.filter(**entry["subset"]) if "subset" in entry else data
            x, y, *given = entry["variables"]
            own = lk.independence(data, x, y, given).table.filter(test=name).row(0, named=True)
            tables.append(
                gap(
                    [own["p_value"], own["statistic"] or 0],
                    [entry["p_value"], entry.get("value", 0)],
                )
            )
            if "odds_ratio" in entry:
                odds.append(
                    gap(
                        [own["effect"], own["low"], own["high"]],
                        [entry["odds_ratio"], *entry["ci95"]],
                    )
                )
    nist = lk.scan(folder / "estimate/nist_numacc4.csv")
    names = "estimates", "standard errors", "log likelihoods"
    show(
        ["Against", "Largest gap"],
        *(
            [f"R's {len(fits)} fits: {name}, relative", own]
            for name, own in zip(names, np.max(fits, axis=0), strict=True)
        ),
        [f"R's {len(intervals)} binomial intervals", max(intervals)],
        [f"R's {len(tables)} tests on tables: statistics and p-values, relative", max(tables)],
        ["Their odds ratios and bounds, which R finds to about 1e-3", max(odds)],
        ["NIST's NumAcc4: sd, relative", gap([lk.variance(nist, nist.columns[0]).sd], [0.1])],
    )


def _covered(table, truth):
    """A missing interval is a miss, but an open end is not."""
    low, high = table["low"].fill_null(-np.inf), table["high"].fill_null(np.inf)
    given = table["low"].is_not_null() | table["high"].is_not_null()
    return f"{100 * (given & (low <= truth) & (high >= truth)).mean():.1f}"


def coverage(_):
    random, sizes = np.random.default_rng(1), (10, 30, 100, 400)

    def row(name, model, estimate, truth, repeats=REPEATS):
        cells = []
        for n in sizes:
            x, cut = model.rvs((2, repeats * n), random_state=random)
            data = {"g": np.arange(repeats * n) // n, "x": x, "z": random.uniform(1, 3, len(x))}
            data |= {"cut": np.minimum(x, cut), "seen": x <= cut}
            table = estimate(data).table
            value = truth(n) if callable(truth) else truth
            if isinstance(truth, tuple):
                table, value = table.filter(parameter=truth[0]), truth[1]
            cells.append(_covered(table, float(value)))
        return [name, *cells]

    def of(function, *arguments, **settings):
        return lambda data: function(data, *arguments, by="g", **settings)

    shapes = {
        "normal": stats.norm(),
        "exponential": stats.expon(),
        "lognormal(0, 1.5)": stats.lognorm(1.5),
    }
    skewed, rows = stats.expon(), []
    for shape, model in shapes.items():
        rows.append(row(f"mean, {shape}", model, of(lk.mean, "x"), model.mean()))
        rows.append(
            row(f'mean, {shape}, `method="t"`', model, of(lk.mean, "x", method="t"), model.mean())
        )

    def scattered(data):
        return lk.total(data | {"g": random.integers(0, REPEATS, len(data["g"]))}, "x", by="g")

    rows.append(row("total, exponential, in groups of chance size", skewed, scattered, lambda n: n))
    rows.append(row("ratio, exponential to uniform", skewed, of(lk.ratio, "x", "z"), 0.5))
    rows += [
        row(f"variance, {shape}", own, of(lk.variance, "x"), own.var())
        for shape, own in shapes.items()
    ]
    rows += [
        row(f"quantile {p}, exponential", skewed, of(lk.quantile, "x", p), skewed.ppf(p))
        for p in (0.5, 0.9)
    ]
    rows += [
        row(f"proportion {p}", stats.bernoulli(p), of(lk.proportion, "x"), p) for p in (0.03, 0.3)
    ]
    for family, model, truth in (
        ("bernoulli", stats.bernoulli(0.3), ("p", 0.3)),
        ("geometric", stats.geom(0.3), ("p", 0.3)),
        ("poisson", stats.poisson(2), ("rate", 2)),
        ("exponential", stats.expon(), ("rate", 1)),
        ("normal", stats.norm(), ("mean", 0)),
        ("lognormal", stats.lognorm(1), ("sdlog", 1)),
        ("gamma", stats.gamma(2), ("shape", 2)),
        ("weibull", stats.weibull_min(2), ("shape", 2)),
        ("beta", stats.beta(2, 5), ("a", 2)),
    ):
        rows.append(row(f"fit, {family} {truth[0]}", model, of(lk.fit, "x", family), truth))
    censored = of(lk.fit, "cut", "weibull", observed="seen")
    rows.append(
        row("fit, weibull scale, half censored", stats.weibull_min(2), censored, ("scale", 1))
    )
    for name, truth in ("mean", 1), ("median", np.log(2)):
        resampled = of(lk.bootstrap, name, "x", resamples=1999)
        rows.append(row(f"bootstrap {name}, exponential", skewed, resampled, truth, REPEATS // 4))
    show(["Coverage of 95% intervals, %", *(f"n = {n}" for n in sizes)], *rows)


def _weibull(rows, size, censored):
    random = np.random.default_rng(size)
    x, cut = random.weibull(random.uniform(0.7, 3, (1000, 1)), (2, 1000, size)) * random.uniform(
        1, 900, (1000, 1)
    )
    seen, x = (x <= 1.5 * cut, np.minimum(x, 1.5 * cut)) if censored else (x > 0, x)
    table = pl.DataFrame({"g": np.arange(x.size) // size, "x": x.ravel(), "seen": seen.ravel()})

    def loop():
        groups = (
            stats.CensoredData.right_censored(a, ~b) if censored else a
            for a, b in zip(x[:100], seen, strict=False)
        )
        return [stats.weibull_min.fit(group, floc=0)[0] for group in groups]

    ours = partial(lk.fit, table, "x", "weibull", by="g", observed="seen" if censored else None)
    ((fit,), (own,)), ((shapes,), (theirs,)) = side_by_side(ours), side_by_side(loop, repeats=1)
    assert np.median(np.abs(fit.table["estimate"][:200:2].to_numpy() / shapes - 1)) < 1e-4
    name = f"Weibull fits of 1,000 groups of {size:,}{', censored' * censored}"
    rows.append([name, own, "A SciPy loop, without intervals", 10 * theirs, 10 * theirs / own])


def speed(_):
    rows, random = [], np.random.default_rng(2)
    for size in 30, 1000:
        for censored in False, True:
            _weibull(rows, size, censored)
    x = random.lognormal(size=1_000_000)
    theirs = partial(stats.bootstrap, [x], np.mean, n_resamples=1000, batch=4, method="percentile")
    _, times = side_by_side(partial(lk.bootstrap, x, resamples=1000), theirs, repeats=2)
    rows.append(
        [
            "Bootstrap of a mean of 1M, 1,000 times",
            times[0],
            "`scipy.stats.bootstrap`, percentile",
            times[1],
            times[1] / times[0],
        ]
    )
    table = pl.DataFrame(
        {"whole": random.integers(0, 100_000, 10**7), "x": random.lognormal(size=10**7)}
    )
    table = table.with_columns(text="shop " + pl.col("whole").cast(pl.String))
    for key in "whole", "text":
        bare = partial(table.group_by(key).agg, mean=pl.mean("x"), sd=pl.std("x"), n=pl.len())
        _, times = side_by_side(partial(lk.mean, table, "x", by=key), bare)
        name = f"Means of 10M rows in 100,000 groups, {key} keys"
        rows.append(
            [name, times[0], "A Polars group-by, without intervals", times[1], times[1] / times[0]]
        )
    with tempfile.TemporaryDirectory() as scratch:
        applications(5000, seed=1).write_csv(Path(scratch) / "loans.csv")
        lines = (
            ["-m", "likelier", "estimate", "loans.csv", "income", "--by", "housing"],
            ["-c", "import pandas, scipy.stats"],
        )
        own, theirs = (1000 * min(measured(line, scratch)[0] for _ in range(5)) for line in lines)
        job = "import likelier as lk, numpy as np; lk.bootstrap(np.random.default_rng(0).random(10**6))"
        peak = measured(["-c", job], scratch)[1]
    rows.append(
        [
            "`likelier estimate` on 5,000 rows",
            own,
            "Importing pandas and `scipy.stats`",
            theirs,
            theirs / own,
        ]
    )
    show(["Job", "ms", "Peer", "ms", "Times as fast"], *rows)
    show(["Whole process", "Peak MB"], ["Bootstrap of a mean of 1M, 9,999 times", peak])
