import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss

import likelier as lk
from likelier.classify.fitting import table_kernels


def drawn(random, x, log_odds):
    columns = x if isinstance(x, dict) else {f"x{i}": column for i, column in enumerate(x.T)}
    return pl.DataFrame(columns).with_columns(y=random.random(len(log_odds)) < expit(log_odds))


def held_out_loss(data, rows, **options):
    return lk.Scorecard.fit(data[:rows], target="y", **options).evaluate(data[rows:])["log_loss"]


def test_it_nears_the_true_model_and_is_calibrated(random):
    x = random.normal(size=(40_000, 6))
    x[:, 1] += x[:, 0]
    truth = x[:, 0] + np.sin(2 * x[:, 1]) + (x[:, 2] > 1) - 1.5 * np.sign(x[:, 3] * x[:, 4]) - 1
    data = drawn(random, x, truth)
    model = lk.Scorecard.fit(data[:20_000], target="y")
    result = model.evaluate(data[20_000:])
    assert result["log_loss"] < 1.04 * log_loss(data[20_000:, "y"], expit(truth[20_000:]))
    assert result["calibration_error"] < 0.015
    assert {"x3 & x4", "x4 & x3"} & set(model.terms)
    assert lk.Scorecard.fit(data, target="y", pairs=False).terms == model.features


def test_many_classes_keep_up_with_boosting(random):
    x = random.normal(size=(9000, 5))
    y = (
        x @ random.normal(size=(5, 5))
        + np.outer(x[:, 0] * x[:, 1], np.arange(5)) / 2
        + random.gumbel(size=(9000, 5))
    ).argmax(axis=1)
    peer = HistGradientBoostingClassifier(early_stopping=True, random_state=0).fit(
        x[:5000], y[:5000]
    )
    assert held_out_loss(pl.DataFrame(x).with_columns(y=y), 5000) < log_loss(
        y[5000:], peer.predict_proba(x[5000:])
    )


@pytest.mark.parametrize(("rows", "columns"), [(1000, 30), (500, 100), (200, 1000)])
def test_noise_earns_no_confidence_and_drowns_no_signal(random, rows, columns):
    x = random.normal(size=(rows + 2000, columns))
    assert held_out_loss(drawn(random, x, 0 * x[:, 0]), rows) < 1.05 * np.log(2)
    data = drawn(random, x, 6 * x[:, 0])
    assert held_out_loss(data, rows) < 1.15 * held_out_loss(data["x0", "y"], rows)


def test_a_true_constraint_among_three_classes_costs_nothing(random):
    x = random.normal(size=8000)
    data = pl.DataFrame({"x": x, "y": np.digitize(x + 0.4 * random.normal(size=8000), [-0.5, 0.5])})
    held = held_out_loss(data, 4000, monotone={"x": "increasing"}, positive=2)
    assert held < 1.03 * held_out_loss(data, 4000)


@pytest.mark.parametrize("others", [0, 3])
def test_a_feature_copied_ten_times_counts_once(random, others):
    x = random.normal(size=(22_000, 1 + others))
    data = drawn(random, x, 2 * x[:, 0] + x[:, 1:].sum(axis=1) / 2)
    copied = data.with_columns(pl.col("x0").alias(f"copy{n}") for n in range(9))
    assert held_out_loss(copied, 2000) == pytest.approx(held_out_loss(data, 2000), rel=0.02)


def test_blanks_are_evidence_only_where_training_had_them(random):
    blank = random.random(4000) < 0.3
    columns = {
        "x": np.where(blank, np.nan, random.normal(size=4000)),
        "z": random.normal(size=4000),
    }
    model = lk.Scorecard.fit(drawn(random, columns, 3 * blank - 1.5 + columns["z"]), target="y")
    evidence = model.explain({"x": [None, 0.0], "z": [None, None]}).filter(pl.col("class"))
    assert -np.diff(evidence.filter(term="x")["evidence"]) == pytest.approx(3, abs=0.4)
    assert evidence.filter(term="z").select("value", "evidence").rows() == [("blank", 0)] * 2


@pytest.mark.parametrize("spread", [0, 1])
def test_a_hundred_thousand_categories(random, spread):
    codes, x = random.integers(0, 100_000, 600_000), random.normal(size=600_000)
    data = drawn(
        random,
        {"shop": pl.Series(codes).cast(pl.String), "x": x},
        x + spread * random.normal(size=100_000)[codes],
    )
    model = lk.Scorecard.fit(data[:500_000], target="y")
    assert "categories" in model.notes[0]
    result, without = model.evaluate(data[500_000:]), held_out_loss(data, 500_000, ignore="shop")
    assert result["log_loss"] < (0.97 if spread else 1.002) * without
    assert result["calibration_error"] < 0.02


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("seed", range(3))
def test_monotone_holds_for_the_whole_model(classes, seed):
    random = np.random.default_rng(seed)
    up, down, free = random.normal(size=(3, 6000))
    group = random.choice(["a", "b", "c", None], 6000)
    score = (
        up * (1 + (group == "a"))
        + np.sin(3 * up)
        + 2 * up * free
        - down
        + up * down
        + random.logistic(size=6000)
    )
    y = np.where(score > 1, "hit", np.where((score < -1) & (classes == 3), "far", "miss"))
    down[::13] = np.nan
    data = pl.DataFrame({"up": up, "down": down, "free": free, "group": group.tolist(), "y": y})
    ways = {"UP": "increasing", "down": "decreasing"}
    model = lk.Scorecard.fit(
        data, target="y", monotone=ways, positive="hit" if classes == 3 else None
    )
    assert any("&" in term and "up" in term.split(" & ") for term in model.terms)
    grid = np.linspace(-4, 4, 120)
    for name, sign in ("up", 1), ("down", -1):
        cases = (
            data.head(150)
            .drop(name)
            .join(pl.DataFrame({name: grid}), how="cross", maintain_order="left_right")
        )
        p = model.predict_proba(cases)[:, model.classes.index("hit")].reshape(150, -1)
        assert (sign * np.diff(p, axis=1)).min() > -1e-12
        assert (sign * (p[:, -1] - p[:, 0])).mean() > 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"monotone": {"purpose": "increasing"}}, "no order"),
        ({"monotone": {"amount": "up"}}, "'increasing' or 'decreasing'"),
        ({"monotone": {"outcome": "increasing"}}, "not among the features"),
        ({"positive": "lost"}, "positive must be"),
        ({"target": "housing", "monotone": {"amount": "increasing"}}, "Say which class"),
    ],
)
def test_bad_constraints(loans, options, message):
    with pytest.raises(lk.LikelierError, match=message):
        lk.Scorecard.fit(loans, **{"target": "outcome"} | options)


def test_one_class_is_refused():
    with pytest.raises(lk.LikelierError, match="at least two classes"):
        lk.Scorecard.fit({"x": [1, 2], "y": ["a", "A"]}, target="y")


def test_the_tridiagonal_step_matches_a_dense_gaussian_process(random):
    for _ in range(20):
        positions = np.r_[np.nan, np.nan, np.sort(random.random(12))]
        curvature = random.uniform(0.5, 40, 14)
        gradient = curvature * random.uniform(0, 2) * np.sin(
            random.uniform(1, 30) * np.nan_to_num(positions)
        ) + np.sqrt(curvature) * random.normal(size=14)
        trend = np.nan_to_num(positions - 0.5)
        candidates = []
        for length in table_kernels._LENGTHS:
            near = np.nan_to_num(
                np.exp(-np.abs(positions[:, None] - positions) / max(length, 1e-300))
            )
            np.fill_diagonal(near, 1)
            for spread in table_kernels._SPREADS:
                prior = (
                    spread**2 * near + 100 + table_kernels._TREND_SPREAD**2 * np.outer(trend, trend)
                )
                marginal = prior + np.diag(1 / curvature)
                pulled = np.linalg.solve(marginal, gradient / curvature)
                candidates.append(
                    (
                        -pulled @ (gradient / curvature) - np.linalg.slogdet(marginal)[1],
                        prior @ pulled,
                    )
                )
        step = table_kernels.correct(
            np.r_[gradient, curvature], np.zeros(14), positions, True, 0.0, 99.0
        )
        assert_allclose(step, max(candidates, key=lambda own: own[0])[1], atol=1e-7)


def test_a_reason_states_a_range_that_holds_the_value(loans):
    model = lk.Scorecard.fit(loans, target="outcome")
    values = model.explain(loans).filter(pl.col("class") == "repaid", term="amount")["value"]
    for amount, words in zip(loans["amount"], values.str.replace_all(",", ""), strict=True):
        match words.split():
            case ["under", high]:
                assert amount < int(high)
            case [low, "or", "more"]:
                assert amount >= int(low)
            case [low, _, high]:
                assert int(low) <= amount <= int(high)
            case _:
                assert amount == int(words)


def test_many_faint_signals_add_up(random):
    x = random.normal(size=(4000, 200))
    assert held_out_loss(drawn(random, x, x.sum(axis=1) / 7), 1000) < 0.65
