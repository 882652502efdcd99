import numpy as np
import polars as pl
import pytest
from scipy import stats

import likelier as lk


def test_two_dice():
    dice = lk.Joint.uniform(x=range(1, 7), y=range(1, 7))
    assert dice.probability(x=3, y=3) == pytest.approx(1 / 36)
    assert dice.marginal("x").table["probability"].to_list() == pytest.approx([1 / 6] * 6)
    assert dice.independent("x", "y")
    assert (dice.expectation("x"), dice.variance("y")) == pytest.approx((3.5, 35 / 12))
    assert dice.probability(pl.col("x") + pl.col("y") == 7) == dice.probability(lambda x, y: x == y)
    assert dice.probability(x=7) == 0


def test_scores():
    scores = lk.joint({"score": range(101)}).derive(
        fail=pl.col("score") < 60, even=lambda score: score % 2 == 0, top=pl.col("score") == 100
    )
    assert (
        scores.probability(fail=True)
        == scores.probability(score=range(60))
        == pytest.approx(60 / 101)
    )
    assert scores.given(even=True).probability(fail=True) == pytest.approx(30 / 51)
    assert scores.probability(even=1, score=lambda own: own < 60) == pytest.approx(30 / 101)
    assert not scores.independent("even", "fail")
    assert scores.independent("even", "fail", given="top")
    assert scores.given(even=True).expectation("score") == pytest.approx(50)


def test_dependent_but_uncorrelated():
    pair = lk.Joint.uniform(x=[-1, 0, 1]).derive(y=lambda x: x * x)
    assert pair.covariance("x", "y") == pytest.approx(0, abs=1e-15)
    assert not pair.independent("x", "y")
    assert pair.mutual_information("x", "y") == pytest.approx(pair.entropy("y"))
    assert not lk.Joint.uniform(x=[0, 1]).derive(y="x").independent("x", "y")


def test_a_common_cause():
    def effect(smoker, other):
        return {True: {True: smoker, False: 1 - smoker}, False: {True: other, False: 1 - other}}

    model = lk.Joint.of(smokes={True: 0.3, False: 0.7})
    model = model.then("stained", "smokes", effect(0.6, 0.05)).then(
        "cancer", "smokes", effect(0.15, 0.01)
    )
    assert not model.independent("stained", "cancer")
    assert model.independent("stained", "cancer", given=["smokes"])
    assert model.given(cancer=True).probability(smokes=True) == pytest.approx(0.045 / 0.052)
    assert model.conditional("cancer", "smokes")["probability"].to_list() == pytest.approx(
        [0.99, 0.01, 0.85, 0.15]
    )


def test_rows_counts_and_probabilities_agree():
    rows = lk.joint({"a": ["x", "X", "x", "y", None], "b": [1, 1, 2, 2, 2]}, ["a", "b"])
    cells = {"a": ["x", "x", "y"], "b": [1, 2, 2]}
    assert lk.joint(cells | {"n": [2, 1, 1]}, counts="n").table.equals(rows.table)
    assert lk.Joint(cells | {"Probability": [0.5, 0.25, 0.25]}).table.equals(rows.table)


def test_densities_of_numbers(random):
    mean, covariance = [1, 2, 3], [[2, 1, 0.5], [1, 2, 1], [0.5, 1, 3]]
    x = random.multivariate_normal(mean, covariance, 200_000)
    data = pl.DataFrame(x, list("abc"))
    normal, twin = (
        lk.JointNormal.fit(data),
        stats.multivariate_normal(x.mean(axis=0), np.cov(x.T, bias=True)),
    )
    assert normal.density(a=0, b=1, c=2) == pytest.approx(twin.pdf([0, 1, 2]))
    assert normal.given(c=2, b=1).density(a=0) == pytest.approx(
        twin.pdf([0, 1, 2]) / normal.density(b=1, c=2)
    )
    seen = ((x[:, 0] < 1) & (x[:, 1] > 2) & (x[:, 1] < 3)).mean()
    assert normal.probability(a=(None, 1), b=(2, 3)) == pytest.approx(seen, abs=0.003)
    assert lk.JointNormal(dict(zip("abc", mean, strict=True)), covariance).independent(
        "a", "c", "b"
    )
    binned = lk.joint(data, ["a", "b"], bins=12)
    assert binned.density(a=1.1, b=2.1) == pytest.approx(normal.density(a=1.1, b=2.1), 0.1)
    assert binned.given(b=3).density(a=1.1) == pytest.approx(normal.given(b=3).density(a=1.1), 0.1)
    assert binned.expectation("a") == pytest.approx(x[:, 0].mean())
    cells = binned.binned
    assert (
        cells["density"] * (cells["a_high"] - cells["a_low"]) * (cells["b_high"] - cells["b_low"])
    ).sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lk.Joint.of(x={1: 0.5, 2: 0.6}), "add up to 1"),
        (lambda: lk.Joint.uniform(x=[1, 2]).given(x=3), "probability 0.*takes 1 and 2"),
        (lambda: lk.Joint.uniform(x=["a"]).expectation("x"), "not always a number"),
        (lambda: lk.Joint.uniform(x=[1]).marginal("y"), "no column 'y'"),
        (lambda: lk.JointNormal.fit({"x": [1, 2, 3], "y": [2, 4, 6]}), "no joint density"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(lk.LikelierError, match=message):
        call()


def test_slips_give_no_plausible_number():
    homes = lk.Joint.uniform(home=["renting", "owner"], a=range(1, 7), b=range(1, 7))
    assert homes.derive(q=lambda a, b: a * 0.1 + b * 0.1).probability(q=0.3) == pytest.approx(
        2 / 36
    )
    for event, message in (
        ({"home": "rentng"}, "Did you mean 'renting'"),
        ({"a": (None, 3)}, "a range"),
    ):
        with pytest.raises(lk.LikelierError, match=message):
            homes.probability(**event)
