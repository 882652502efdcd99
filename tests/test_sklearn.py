import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

import likelier as lk
from likelier.sklearn import MinimumRiskClassifier, NaiveBayesClassifier, ScorecardClassifier

ESTIMATORS = [
    ScorecardClassifier(),
    NaiveBayesClassifier(),
    NaiveBayesClassifier(numeric="multinomial"),
    NaiveBayesClassifier(numeric="bernoulli"),
    MinimumRiskClassifier(),
    MinimumRiskClassifier(LogisticRegression()),
]


@pytest.fixture
def frame(loans):
    return loans.drop("outcome").to_pandas(), loans["outcome"].to_pandas()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_scikit_learns_own_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert {
        own["check_name"]: str(own["exception"])[:300]
        for own in results
        if own["status"] == "failed"
    } == {}
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


def test_a_frame_gives_the_librarys_own_model(loans, frame):
    options = {"monotone": {"income": "increasing"}, "positive": "repaid", "priors": [0.4, 0.6]}
    fitted = ScorecardClassifier(**options).fit(*frame)
    assert_allclose(
        fitted.predict_proba(frame[0]),
        lk.Scorecard.fit(loans, "outcome", **options).predict_proba(loans),
    )
    assert list(fitted.feature_names_in_) == list(frame[0]) == fitted.model_.features
    assert_allclose(
        ScorecardClassifier().fit(frame[0].to_numpy(), frame[1]).predict_proba(frame[0].to_numpy()),
        ScorecardClassifier().fit(*frame).predict_proba(frame[0]),
    )


def test_labels_that_differ_in_case_stay_apart():
    X, y = [[0], [1], [2]] * 30, ["a", "A", "N/A"] * 30
    assert ScorecardClassifier().fit(X, y).predict(X).tolist() == y


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize(
    "form", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array, np.asarray]
)
@pytest.mark.parametrize(
    ("numeric", "Peer"), [("multinomial", MultinomialNB), ("bernoulli", BernoulliNB)]
)
def test_counts_give_scikit_learns_probabilities(numeric, Peer, form, classes, random, monkeypatch):
    monkeypatch.setattr("likelier.classify.sparse._SPAN_ENTRIES", 500)
    X, y, weights = (
        random.poisson(0.3, (400, 30)),
        random.integers(0, classes, 400),
        random.random(400),
    )
    ours = NaiveBayesClassifier(numeric=numeric, alpha=0.5).fit(form(X), y, weights)
    expected = Peer(alpha=0.5).fit(X, y, weights).predict_proba(X)
    for new in X, sparse.csr_array(X):
        assert_allclose(ours.predict_proba(new), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("form", "peer"),
    [(sparse.csr_array, MultinomialNB()), (np.asarray, GaussianNB(var_smoothing=0))],
)
def test_partial_fits_add_up_though_classes_come_late(form, peer, random):
    X, y, ours = (
        random.poisson(3, (300, 6)),
        np.repeat(["c", "a", "b"], 100),
        NaiveBayesClassifier(),
    )
    for rows in np.array_split(np.arange(300), 4):
        ours.partial_fit(form(X[rows]), y[rows], classes=["a", "b", "c"])
        assert (ours.predict_proba(form(X)).sum(axis=0) > 0).tolist() == [
            own in y[: rows[-1]] for own in "abc"
        ]
    assert_allclose(ours.predict_proba(form(X)), peer.fit(X, y).predict_proba(X), atol=1e-10)
    with pytest.raises(ValueError, match="those of the first call"):
        ours.partial_fit(form(X[:1]), ["d"])


@pytest.mark.parametrize(
    ("part", "value"),
    [("data", -1), ("data", np.nan), ("indices", 99), ("indices", -1), ("indptr", 99)],
)
def test_a_faulty_sparse_matrix_is_refused(part, value):
    X = sparse.csr_array(np.eye(4))
    fitted = NaiveBayesClassifier().fit(X, [0, 1, 0, 1])
    getattr(X, part)[1] = value
    for call in fitted.predict, lambda X: clone(fitted).fit(X, [0, 1, 0, 1]):
        with pytest.raises(ValueError, match="sparse matrix"):
            call(X)


def test_a_pipeline_on_words(tickets):
    texts, teams = tickets["request"].to_list(), tickets["team"].to_list()
    scores = (
        cross_val_score(make_pipeline(CountVectorizer(), own), texts, teams)
        for own in (NaiveBayesClassifier(), MultinomialNB())
    )
    assert_allclose(*scores)


def test_a_search_finds_the_least_loss(frame):
    loss = {
        "approve": {"repaid": 0, "defaulted": "0.6 * amount"},
        "decline": {"repaid": "0.12 * amount", "defaulted": 0},
    }
    wrapper = MinimumRiskClassifier(ScorecardClassifier(), loss, refer=800)
    search = GridSearchCV(wrapper, {"estimator__priors": [[0.99, 0.01], None]}, cv=3).fit(*frame)
    assert search.best_params_ == {"estimator__priors": None}
    (X, y), actions = frame, search.predict(frame[0])
    costs = np.select(
        [actions == "refer", actions == "approve"],
        [800, 0.6 * X["amount"] * (y == "defaulted")],
        0.12 * X["amount"] * (y == "repaid"),
    )
    assert set(actions) == {"approve", "decline", "refer"}
    assert_allclose(search.score(X, y), -costs.mean())


def test_unequal_losses_move_the_threshold(random):
    X = pd.DataFrame({"x": random.normal(size=500)})
    y = (X["x"] > random.logistic(size=500)).astype(int)
    wrapper = MinimumRiskClassifier(LogisticRegression(), {0: {0: 0, 1: 5}, 1: {0: 10, 1: 0}}).fit(
        X, y
    )
    assert np.array_equal(wrapper.predict(X), wrapper.predict_proba(X)[:, 1] > 2 / 3)


def test_weights_may_sum_to_one(frame):
    fits = (ScorecardClassifier().fit(*frame, own) for own in (None, np.full(3000, 1 / 3000)))
    assert_allclose(*(own.predict_proba(frame[0]) for own in fits), atol=0.02)


def test_lists_may_mix_numbers_and_labels():
    X, y = [[1.0, "u"], [2.0, "v"]] * 30, [0, 1] * 30
    assert ScorecardClassifier().fit(X, y).predict(X).tolist() == y
