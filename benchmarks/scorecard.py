"""The scorecard against LightGBM. Each starts from its own best input, with categories coded."""

from functools import partial
from statistics import geometric_mean

import lightgbm
import numpy as np
import polars as pl
from sklearn.datasets import make_classification
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold, train_test_split

import likelier as lk
from benchmarks.measuring import applications, show, side_by_side

TARGETS = {
    "german_credit": "class",
    "adult": "income",
    "taiwan_default": "default_payment_next_month",
    "bank_marketing": "y",
    "spambase": "spam",
    "contraceptive": "method",
    "letter": "letter",
    "mushroom": "type",
}
SPEEDS = ["Fit, ms", "LightGBM", "Times as fast", "Predict, ms", "LightGBM", "Times as fast"]


def prepared(frame, target):
    """The table for us and for LightGBM, and the classes as numbers."""
    text = [column for column in frame if column.dtype == pl.String]
    frame = frame.with_columns(c.cast(pl.Enum(c.drop_nulls().unique().sort())) for c in text)
    classes = np.unique(frame[target].to_numpy(), return_inverse=True)[1]
    return frame, frame.drop(target).to_pandas(), classes


def race(frame, peer_frame, classes, target, past, new, repeats):
    """Log losses, ours and default LightGBM's; then the milliseconds of both fits and predictions."""
    ours, theirs = frame[past], peer_frame.iloc[past]
    (model, peer), fits = side_by_side(
        lambda: lk.Scorecard.fit(ours, target),
        lambda: lightgbm.LGBMClassifier(verbose=-1).fit(theirs, classes[past]),
        repeats=repeats,
    )
    both, predictions = side_by_side(
        partial(model.predict_proba, frame[new].drop(target)),
        partial(peer.predict_proba, peer_frame.iloc[new]),
        repeats=repeats,
    )
    return [*(log_loss(classes[new], p) for p in both), *fits, *predictions]


def early_stopped_loss(features, classes, past, new):
    learn, watch = train_test_split(past, test_size=0.15, random_state=0, stratify=classes[past])
    peer = lightgbm.LGBMClassifier(
        n_estimators=1000,
        learning_rate=0.05,
        num_leaves=15,
        colsample_bytree=0.7,
        reg_lambda=1,
        verbose=-1,
    )
    peer.fit(
        features.iloc[learn],
        classes[learn],
        eval_set=[(features.iloc[watch], classes[watch])],
        callbacks=[lightgbm.early_stopping(30, verbose=False)],
    )
    return log_loss(classes[new], peer.predict_proba(features.iloc[new]))


def speeds(fit, peer_fit, predict, peer_predict):
    return [fit, peer_fit, peer_fit / fit, predict, peer_predict, peer_predict / predict]


def public_tables(folder):
    losses, times = [], []
    for name, target in TARGETS.items():
        frame, features, classes = prepared(lk.read(folder / f"tables/{name}.csv"), target)
        folds = list(StratifiedKFold(3, shuffle=True, random_state=0).split(classes, classes))
        ours, default, *taken = np.mean(
            [race(frame, features, classes, target, *f, 5) for f in folds], axis=0
        )
        stopped = np.mean([early_stopped_loss(features, classes, *fold) for fold in folds])
        losses.append([name, ours, default, stopped, ours / stopped])
        times.append([name, *speeds(*taken)])
    mean = geometric_mean(row[4] for row in losses[:6])
    losses = [[*row[:4], f"{row[4]:.3f}"] for row in losses]
    show(
        ["Log loss", "Scorecard", "LightGBM, default", "LightGBM, early-stopped", "Ratio"],
        *losses,
        ["Geometric mean of the first six", "", "", "", f"{mean:.3f}"],
    )
    fit, predict = (geometric_mean(row[column] for row in times) for column in (3, 6))
    show(["Table", *SPEEDS], *times, ["Geometric mean", "", "", fit, "", "", predict])


def german_credit(folder):
    loss = lk.Loss({"approve": {"good": 0, "bad": 5}, "decline": {"good": 1, "bad": 0}})
    rows = []
    for model in lk.Scorecard, lk.NaiveBayes:
        runs = [
            lk.cross_validate(model, folder / "tables/german_credit.csv", "class", loss, seed=s)
            for s in range(20)
        ]
        own = [run["loss"] for run in runs]
        rows.append(
            [model.__name__, own[0], np.mean(own), min(own), max(own), runs[0]["baseline_loss"]]
        )
    show(
        ["Loss a case", "Default seed", "Mean of 20 seeds", "Least", "Most", "Best single action"],
        *rows,
    )


def million_rows(_):
    numbers, classes = make_classification(
        1_200_000, 20, n_informative=8, n_redundant=4, random_state=0
    )
    tables = {
        "Loans, 9 mixed columns": applications(1_200_000, seed=3).drop("application"),
        "make_classification, 20 numbers": pl.DataFrame(numbers).with_columns(outcome=classes),
    }
    rows = []
    for name, table in tables.items():
        past, new = np.split(np.arange(1_200_000), [1_000_000])
        ours, theirs, *taken = race(*prepared(table, "outcome"), "outcome", past, new, 3)
        rows.append([name, *speeds(*taken), ours, theirs])
    show(["Synthetic table", *SPEEDS, "Log loss", "LightGBM"], *rows)
