"""Dependence: false positives, and the speed of all pairs."""

from functools import partial
from itertools import combinations

import numpy as np
import polars as pl
from scipy import stats

import likelier as lk
from benchmarks.measuring import show, side_by_side

RUNS = 500


def _cases(random, n):
    """In each, x and y are independent given the rest."""
    z, noise, coins = (
        random.normal(size=(3, n)),
        random.normal(size=(2, n)),
        random.logistic(size=(2, n)),
    )
    shares, stratum = 0.5 ** np.arange(8), random.integers(0, 10, n)
    rare = random.choice(list("abcdefgh"), (2, n), p=shares / shares.sum())
    code = random.integers(0, n // 10 + 13, n)
    labels = np.digitize(z[0] + noise, [-1, 0, 1]).astype(str)
    return {
        "Two flags": (*(coins > 1), []),
        "8 by 8 labels, most of them rare": (*rare, []),
        "The same, given 10 strata": (*rare, [stratum]),
        "Flags that follow 10 strata": (*(coins > stratum / 3 - 1.5), [stratum]),
        "Skewed numbers": (*np.exp(1.5 * noise), []),
        "Rare labels and a skewed number": (rare[0], np.exp(noise[1]), []),
        "Numbers that follow a number": (*2 * z[0] + noise, z[:1]),
        "The same, on curves, with uneven noise": (*z[0] ** 2 + np.exp(z[0] / 2) * noise, z[:1]),
        "Numbers that follow three numbers": (*z.sum(axis=0) + noise, z),
        "Numbers that follow a product": (*z[0] * z[1] + noise, z[:2]),
        "Numbers that follow a numeric code": (*z[0, code] + noise, [code]),
        "Flags that follow a number": (*(2 * z[0] > coins), z[:1]),
        "Flags that follow three numbers": (*(z.sum(axis=0) > coins), z),
        "Labels that follow a number": (*labels, z[:1]),
        "A flag and a number that follow a number": (2 * z[0] > coins[0], z[0] + noise[1], z[:1]),
    }


def alarms(_, sizes=(40, 300, 3000), runs=RUNS):
    random, counts = np.random.default_rng(3), {}
    for column, n in enumerate(sizes):
        for _ in range(runs):
            for name, (x, y, rest) in _cases(random, n).items():
                given = {f"z{position}": own for position, own in enumerate(rest)}
                result = lk.independence({"x": x, "y": y} | given, "x", "y", list(given))
                counts.setdefault(name, np.zeros(len(sizes)))[column] += result.dependent
    rows = ([name, *(f"{100 * own / runs:.1f}" for own in found)] for name, found in counts.items())
    show(["Called dependent at 5%, %", *(f"n = {n:,}" for n in sizes)], *rows)


def speed(_):
    from pgmpy.ci_tests import ChiSquare

    random, rows = np.random.default_rng(4), []
    for most in 5, 20:
        codes = [random.integers(0, random.integers(2, most + 1), 200_000) for _ in range(50)]
        labels = pl.Enum([f"level {code}" for code in range(most)])
        frame = pl.DataFrame(
            {f"c{n}": pl.Series(own.astype(np.uint8)).cat.to(labels) for n, own in enumerate(codes)}
        )
        other = frame.to_pandas().apply(lambda column: column.cat.remove_unused_categories())

        def pgmpy(other=other):
            test = ChiSquare(data=other)
            return [test(x, y, []) for x, y in combinations(other.columns, 2)]

        def scipy(codes=codes):
            tables = (stats.contingency.crosstab(x, y).count for x, y in combinations(codes, 2))
            return [stats.chi2_contingency(table, correction=False).pvalue for table in tables]

        (result,), (own,) = side_by_side(partial(lk.pairwise, frame))
        (_, expected), times = side_by_side(pgmpy, scipy, repeats=1)
        np.testing.assert_allclose(result.table["p_value"].sort(), sorted(expected))
        rows.append(
            [f"2 to {most} labels", own, times[0], times[0] / own, times[1], times[1] / own]
        )
    show(
        [
            "All pairs of 200,000 by 50",
            "ms",
            "pgmpy",
            "Times as fast",
            "A SciPy loop",
            "Times as fast",
        ],
        *rows,
    )
