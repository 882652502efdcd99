"""Naive Bayes against scikit-learn, on a million synthetic rows of 20 columns and 3 classes."""

from functools import partial

import numpy as np
import polars as pl
from scipy import sparse
from sklearn import naive_bayes
from sklearn.naive_bayes import MultinomialNB

import likelier as lk
from benchmarks.measuring import show, side_by_side
from benchmarks.scorecard import speeds
from likelier.sklearn import NaiveBayesClassifier


def million_rows(_):
    random, shape = np.random.default_rng(0), (1_000_000, 20)
    classes = random.integers(0, 3, shape[0])
    shift = classes[:, None] * random.uniform(0, 0.1, 20)
    names = [f"x{position}" for position in range(20)]
    cases = {
        "gaussian": (naive_bayes.GaussianNB(var_smoothing=0), lambda: random.normal(shift)),
        "multinomial": (naive_bayes.MultinomialNB(), lambda: random.poisson(2 + shift) * 1.0),
        "bernoulli": (
            naive_bayes.BernoulliNB(),
            lambda: (random.random(shape) < 0.3 + shift) * 1.0,
        ),
        "categorical": (naive_bayes.CategoricalNB(), lambda: random.binomial(7, 0.4 + shift)),
    }
    rows = []
    for kind, (peer, draw) in cases.items():
        values = draw()
        frame = pl.DataFrame(values, names).with_columns(y=classes)
        options = {"categorical": names} if kind == "categorical" else {"numeric": kind}
        (model, _), fits = side_by_side(
            partial(lk.NaiveBayes.fit, frame, "y", **options), partial(peer.fit, values, classes)
        )
        (ours, theirs), predictions = side_by_side(
            partial(model.predict_proba, frame), partial(peer.predict_proba, values)
        )
        rows.append([kind, *speeds(*fits, *predictions), f"{np.abs(ours - theirs).max():.0e}"])
    header = ["scikit-learn", "Times as fast"]
    show(["Likelihood", "Fit, ms", *header, "Predict, ms", *header, "Largest difference"], *rows)


def sparse_counts(_):
    random, rows = np.random.default_rng(8), []
    for count, width, each, classes in (
        (5_000, 8_000, 15, 2),
        (200_000, 100_000, 80, 2),
        (200_000, 100_000, 80, 20),
    ):
        columns = (random.zipf(1.2, count * each) * 7919 % width).astype(np.int32)
        X = sparse.csr_array(
            (
                np.ones(len(columns), np.int64),
                (np.arange(len(columns), dtype=np.int32) // each, columns),
            ),
            (count, width),
        )
        y = random.integers(0, classes, count)
        models, fits = side_by_side(
            *(partial(own().fit, X, y) for own in (NaiveBayesClassifier, MultinomialNB))
        )
        found, times = side_by_side(*(partial(own.predict_proba, X) for own in models))
        np.testing.assert_allclose(*found, atol=1e-9)
        _, labels = side_by_side(*(partial(own.predict, X) for own in models))
        name = f"{count:,} by {width:,}, {classes} classes"
        rows.append(
            [name, *(cell for own in (fits, times, labels) for cell in (own[0], own[1] / own[0]))]
        )
    heads = (
        head
        for own in ("fit", "predict_proba", "predict")
        for head in (f"`{own}`, ms", "Times as fast")
    )
    show(["Sparse counts", *heads], *rows)
