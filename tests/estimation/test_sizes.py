import numpy as np
import polars as pl
import pytest
from scipy import stats

import likelier as lk


@pytest.mark.parametrize(
    ("settings", "n"),
    [
        ({"margin": 0.03}, 1068),
        ({"margin": 0.05, "population": 1000}, 278),
        ({"margin": 0.05, "deff": 2}, 769),
        ({"margin": 0.02, "p": 0.1, "level": 0.99}, 1493),
        ({"margin": 2, "sd": 15}, 217),
        ({"margin": 2000, "sd": 15, "population": 1000, "total": True}, 178),
        ({"difference": 1, "sd": 1, "power": 0.9}, 23),  # R: power.t.test(delta=1, power=0.9)
        ({"difference": 0.25, "p": 0.5, "power": 0.9}, 77),  # power.prop.test(0.5, 0.75, power=0.9)
        ({"rare": 0.05}, 59),
    ],
)
def test_textbook_sizes(settings, n):
    assert lk.sample_size(**settings).n == n


@pytest.mark.parametrize(("size", "count"), [(100, 1), (1000, 10), (50, 49), (10**7, 300)])
def test_a_rare_kind_in_a_finite_population(size, count):
    n = lk.sample_size(rare=count, population=size).n
    assert (
        stats.hypergeom.pmf(0, size, count, n)
        <= 0.05 + 1e-9
        < stats.hypergeom.pmf(0, size, count, n - 1)
    )


def test_a_plan_gives_its_margin_and_neyman_needs_least():
    random = np.random.default_rng(1)
    g = np.repeat([0, 1, 2], [5000, 900, 40])
    table = pl.DataFrame({"g": g, "y": random.normal(size=len(g)) * np.array([1, 8, 300])[g]})
    plans = [
        lk.sample_size(table, "y", margin=0.5, strata="g", allocation=own)
        for own in ("neyman", "equal", "proportional")
    ]
    assert plans[0].n < min(plans[1].n, plans[2].n)
    for plan in plans:
        n, size, sd = (plan.table[name].to_numpy() for name in ("n", "population", "sd"))
        assert (
            0.48 < 1.96 * np.sqrt(((size * sd) ** 2 * (1 / n - 1 / size)).sum()) / len(g) < 0.50001
        )
        assert len(lk.sample(table, strata="g", allocation=plan)) == plan.n == n.sum()


def test_a_pilot_gives_the_spread_and_not_the_size():
    pilot = {"y": [10, 20, 30, 40], "late": ["no"] * 4}
    assert lk.sample_size(pilot=pilot, column="y", margin=1).n == np.ceil(1.959964**2 * 500 / 3)
    assert lk.sample_size(pilot=pilot, column="late", margin=0.05).n > 100
    drawn = lk.sample({"y": np.arange(1000)}, 50, seed=1)
    assert lk.sample_size(pilot=drawn, column="y", margin=5).population == 1000


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "one aim"),
        ({"margin": 3}, "under 1"),
        ({"margin": 5, "sd": 1, "total": True}, "population's size"),
        ({"difference": 0.6}, "cannot change by"),
        ({"margin": 1e-12}, "over 1e"),
        ({"rare": 5}, "within the population"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(lk.LikelierError, match=message):
        lk.sample_size(**settings)


def test_blanks_and_rare_cases_take_more_rows():
    full, gappy = ({"y": [1.0, 5, 9, 13] * 50 + [None] * blanks} for blanks in (0, 200))
    sizes = [lk.sample_size(pilot=own, column="y", margin=0.2).n for own in (full, gappy)]
    assert sizes[1] == pytest.approx(2 * sizes[0], abs=1)
    n = lk.sample_size(margin=0.01, p=0.001).n
    assert lk.proportion({"k": [0] * n}, "k").high < 0.011
