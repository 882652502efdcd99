import numpy as np
import pandas as pd
import polars as pl
import pytest

import likelier as lk

UNEQUAL = {"C1": {"C1": 0, "C2": 10}, "C2": {"C1": 5, "C2": 0}}


def actions(chances, loss, **options):
    both = [[p, 1 - p] for p in chances]
    return lk.decide(both, loss, classes=["C1", "C2"], **options)["action"].to_list()


def test_zero_one_loss_names_the_likeliest_class(random):
    p = random.dirichlet([1, 1, 1], 200)
    decided = lk.decide(p, lk.Loss.zero_one([3, 4, 5]), classes=np.array([3, 4, 5]))
    assert decided.columns == ["action", "expected_loss", "p_3", "p_4", "p_5"]
    assert decided["action"].to_list() == (p.argmax(axis=1) + 3).tolist()
    np.testing.assert_allclose(decided["expected_loss"], 1 - p.max(axis=1))


@pytest.mark.parametrize("cost", [0, 0.1, 0.35, 1, 2])
def test_reject_option_decides_above_one_minus_the_cost(random, cost):
    p = np.vstack([random.dirichlet([1, 1, 1], 300), [1, 0, 0]])
    decided = lk.decide(p, lk.Loss.zero_one("abc", refer=cost), classes="abc")
    assert (decided["action"] != "refer").to_list() == (p.max(axis=1) > 1 - cost).tolist()


def test_unequal_losses_and_their_thresholds():
    assert actions([0.66, 0.67], lk.Loss(UNEQUAL)) == ["C2", "C1"]
    assert lk.Loss(UNEQUAL).thresholds().table.rows() == [
        ("C2", "C1", 0, 2 / 3),
        ("C1", "C1", 2 / 3, 1),
    ]
    referring = lk.Loss(UNEQUAL, refer=1)
    assert actions([0.19, 0.2, 0.5, 0.9, 0.91], referring) == [
        "C2",
        "refer",
        "refer",
        "refer",
        "C1",
    ]
    assert referring.thresholds().table.drop("class").rows() == [
        ("C2", 0, 0.2),
        ("refer", 0.2, 0.9),
        ("C1", 0.9, 1),
    ]
    assert lk.Loss(UNEQUAL, refer=4).thresholds().notes == ("Never the best: 'refer'.",)


def test_thresholds_agree_with_decisions(random):
    for _ in range(30):
        table = {
            f"a{i}": dict(zip(["C1", "C2"], random.normal(size=2), strict=True)) for i in range(4)
        }
        loss = lk.Loss(table, refer=random.normal())
        for action, _, low, high in loss.thresholds().table.rows():
            assert actions([low + 1e-9, high - 1e-9], loss) == [action, action]


def test_many_actions_with_gains_match_brute_force(random):
    losses, p = random.normal(size=(5, 3)), random.dirichlet([1, 1, 1], 400)
    # The table lists its classes in another order and case than the model.
    table = {f"a{i}": {"Z": row[2], "X": row[0], "Y": row[1]} for i, row in enumerate(losses)}
    decided = lk.decide(p, lk.Loss(table), classes=["x", "y", "z"])
    risks = [[sum(own * row) for row in losses] for own in p]
    assert decided["action"].to_list() == [f"a{np.argmin(risk)}" for risk in risks]
    np.testing.assert_allclose(decided["expected_loss"], np.min(risks, axis=1))


def test_losses_that_follow_a_column(random, small_batches):
    amount, p = random.uniform(10, 900, 3000), random.random(3000)
    table = {"lend": {"C1": "0.6 * Amount", "C2": "-5% * amount"}, "pass": {"C1": 0, "C2": 0}}
    lend = p * 0.6 * amount - (1 - p) * 0.05 * amount < 0
    assert (
        actions(p, lk.Loss(table), data={"amount": amount})
        == np.where(lend, "lend", "pass").tolist()
    )


@pytest.mark.parametrize(("quota", "count"), [(0, 0), (7, 7), (0.1, 20), (500, None)])
def test_a_quota_refers_where_it_saves_most(random, quota, count):
    p = random.random(200)
    saving = np.minimum(10 * (1 - p), 5 * p) - 1
    best = np.argsort(-saving)[: (saving > 0).sum() if count is None else count]
    chosen = np.array(actions(p, lk.Loss(UNEQUAL, refer=1), max_refer=quota))
    assert set(np.flatnonzero(chosen == "refer")) == set(best)
    kept = chosen != "refer"
    assert chosen[kept].tolist() == actions(p[kept], lk.Loss(UNEQUAL))


def test_a_quota_holds_among_ties():
    assert actions([0.6] * 4, lk.Loss(UNEQUAL, refer=1), max_refer=2) == [
        "refer",
        "refer",
        "C2",
        "C2",
    ]


@pytest.mark.parametrize("kind", [pl.DataFrame, pd.DataFrame, dict])
@pytest.mark.parametrize("prefix", ["", "p_"])
def test_probabilities_in_named_columns(kind, prefix):
    table = kind({f"{prefix}C2": [0.1, 0.9], f"{prefix}C1": [0.9, 0.1]})
    assert lk.decide(table, lk.Loss(UNEQUAL))["action"].to_list() == ["C1", "C2"]


def test_no_cases_give_an_empty_result():
    assert lk.decide(np.empty((0, 2)), lk.Loss(UNEQUAL, 1), ["C1", "C2"], max_refer=3).shape == (
        0,
        4,
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"classes": ["C1", "C3"]}, "lacks the class 'C3' and names the unknown class 'C2'"),
        ({"classes": None}, "classes="),
        ({"probabilities": [[0.5, 0.6]]}, "Row 0 .* sum to 1"),
        ({"probabilities": [[np.nan, 1]]}, "Row 0"),
        ({"probabilities": [[0.2, 0.3, 0.5]]}, "one column for each of the 2"),
        ({"max_refer": 3}, "needs what one referral costs"),
        ({"loss": lk.Loss(UNEQUAL, 1), "max_refer": 1.5}, "max_refer must be"),
        ({"loss": UNEQUAL}, "must be a Loss"),
        ({"loss": lk.Loss(UNEQUAL, "x")}, "uses the column 'x'"),
        ({"loss": lk.Loss(UNEQUAL, "x"), "data": {"x": [None]}}, "Row 0 .*'x' is blank"),
        ({"loss": lk.Loss(UNEQUAL, "1 / x"), "data": {"x": [0]}}, "Row 0 .*infinite"),
        ({"loss": lk.Loss(UNEQUAL, "x"), "data": {"x": [1, 2]}}, "2 rows"),
        ({"loss": lk.Loss(UNEQUAL, "amont"), "data": {"amount": [1]}}, "Did you mean 'amount'"),
    ],
)
def test_faults_are_named(arguments, message):
    usual = {"probabilities": [[0.5, 0.5]], "loss": lk.Loss(UNEQUAL), "classes": ["C1", "C2"]}
    with pytest.raises(lk.LikelierError, match=message):
        lk.decide(**usual | arguments)
