import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn import metrics

import likelier as lk
from likelier.decision.evaluation import assess
from likelier.decision.ledger import Ledger, Trial
from likelier.decision.policy import Policy


def judged(p, truth, loss, level=0.95):
    policy = Policy(loss, list(range(p.shape[1])))
    trial = Trial(np.log(p.T), truth, np.ones(len(truth)), policy.stakes())
    return assess(
        trial, Ledger.of(trial, policy), policy, level=level, setting="On {cases}", notes=[]
    )


def calibrated(random, count, classes):
    p = random.dirichlet(np.arange(1, classes + 1) * 0.5, count)
    return p, (random.random(count)[:, None] > p.cumsum(axis=1)).sum(axis=1)


@pytest.mark.parametrize("classes", [2, 4])
def test_estimates_match_scikit_learn(random, classes):
    p, truth = calibrated(random, 500, classes)
    p[::2] = p[1::2]  # Ties.
    result = judged(p, truth, lk.Loss.zero_one(range(classes)))
    scores = p[:, 1] if classes == 2 else p
    assert result["log_loss"] == pytest.approx(metrics.log_loss(truth, p))
    assert result["brier"] == pytest.approx(metrics.brier_score_loss(truth, scores))
    assert result["auc"] == pytest.approx(metrics.roc_auc_score(truth, scores, multi_class="ovr"))
    assert result["accuracy"] == pytest.approx(metrics.accuracy_score(truth, p.argmax(axis=1)))
    assert result["loss"] == pytest.approx(1 - result["accuracy"])
    assert result["baseline_loss"] == pytest.approx(1 - np.bincount(truth).max() / 500)
    assert (
        result.confusion[:, 1:].to_numpy() == metrics.confusion_matrix(truth, p.argmax(axis=1)).T
    ).all()
    wilson = stats.binomtest(round(result["accuracy"] * 500), 500).proportion_ci(method="wilson")
    assert result.table.filter(metric="accuracy").row(0)[2:] == pytest.approx(wilson)


@pytest.mark.parametrize("count", [60, 600])
def test_intervals_cover(random, count):
    loss = lk.Loss({"a": {0: 0, 1: 1}, "b": {0: 12, 1: 0}}, refer=0.5)
    true = judged(*calibrated(random, 400_000, 2), loss).table["estimate"].to_numpy().copy()
    names = judged(*calibrated(random, 50, 2), loss).table["metric"].to_list()
    true[names.index("calibration_error")] = 0
    tables = [judged(*calibrated(random, count, 2), loss).table for _ in range(400)]
    covered = np.mean(
        [(t["low"].to_numpy() <= true) & (true <= t["high"].to_numpy()) for t in tables], axis=0
    )
    assert covered.min() > 0.91, dict(zip(names, covered, strict=True))


def test_miscalibration_is_detected(random):
    p, truth = calibrated(random, 5000, 2)
    cubed = p**3 / (p**3).sum(axis=1, keepdims=True)
    row = judged(cubed, truth, lk.Loss.zero_one([0, 1])).table.filter(metric="calibration_error")
    assert 0 < row["low"].item() < np.abs(cubed - p).mean() < row["high"].item()


def test_no_mistakes_is_no_proof_of_none():
    truth = np.arange(40) % 2
    table = judged(np.eye(2)[truth] * 0.98 + 0.01, truth, lk.Loss.zero_one([0, 1])).table
    rows = table.filter(pl.col("metric").is_in(["loss", "accuracy", "auc"]))
    assert (rows["high"] - rows["low"]).min() > 0.05


def test_auc_of_one_class_is_null_with_a_note():
    result = judged(np.full((5, 2), 0.5), np.zeros(5, dtype=int), lk.Loss.zero_one([0, 1]))
    assert result["auc"] is None
    assert "AUC is undefined" in result.notes[0]
