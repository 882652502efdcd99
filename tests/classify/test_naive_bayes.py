import itertools

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn import naive_bayes as reference

import likelier as lk


def table(x, y):
    return pl.DataFrame({f"x{i}": column for i, column in enumerate(x.T)}).with_columns(y=y)


@pytest.mark.parametrize("kind", ["gaussian", "multinomial", "bernoulli", "categorical", "binned"])
@pytest.mark.parametrize("classes", [2, 4])
def test_probabilities_match_scikit_learn(random, kind, classes, small_batches):
    y, weights = random.integers(0, classes, 3001), random.uniform(0.5, 3, 3001)
    x = np.minimum(random.poisson(1 + 0.3 * y[:, None], (3001, 5)), 4)
    peer, options, seen = {
        "gaussian": (reference.GaussianNB(var_smoothing=0), {}, x),
        "multinomial": (reference.MultinomialNB(alpha=0.5), {"numeric": kind}, x),
        "bernoulli": (reference.BernoulliNB(alpha=0.5), {"numeric": kind}, x),
        "categorical": (
            reference.CategoricalNB(alpha=0.5),
            {"categorical": [f"x{i}" for i in range(5)]},
            x,
        ),
        "binned": (
            reference.CategoricalNB(alpha=0.5),
            {"bins": {f"x{i}": [1, 3] for i in range(5)}},
            np.digitize(x, [1, 3]),
        ),
    }[kind]
    data = table(x, y).with_columns(w=weights)
    model = lk.NaiveBayes.fit(data, target="y", weights="w", alpha=0.5, **options)
    peer.fit(seen, y, sample_weight=weights)
    assert_allclose(model.predict_proba(data), peer.predict_proba(seen), atol=1e-12)
    assert_allclose(
        model.discriminants(data, "joint"), peer.predict_joint_log_proba(seen), atol=1e-10
    )


def test_mixed_columns_with_blanks_by_hand():
    data = {
        "x": [1.0, 3.0, None, 6.0, 10.0],
        "sky": ["sun", None, "rain", "sun", "sun"],
        "flag": [True, True, False, False, None],
        "y": list("aaabb"),
    }
    model = lk.NaiveBayes.fit(data, target="y")
    new = {"x": [4.0, None], "sky": ["rain", "sun"], "flag": [True, None]}
    likelihood = [
        [stats.norm.pdf(4, 2, 1) * 2 / 4 * 3 / 5, stats.norm.pdf(4, 8, 2) * 1 / 4 * 1 / 3],
        [2 / 4, 3 / 4],
    ]
    assert_allclose(np.exp(model.log_likelihood(new)), likelihood)
    assert_allclose(model.priors, [0.6, 0.4])
    assert_allclose(np.exp(model.log_evidence(new)), likelihood @ model.priors)
    assert model.parameter_count == 2 * (2 + 1 + 1)


def test_without_ghost_counts_probabilities_are_frequencies():
    model = lk.NaiveBayes.fit(
        {"a": list("xxy"), "b": list("ppq"), "y": [0, 0, 1]}, target="y", alpha=0
    )
    p = model.predict_proba({"a": list("xx"), "b": list("pq")})
    assert_allclose(p, [[1, 0], [2 / 3, 1 / 3]], atol=1e-12)


def test_fifty_thousand_features_do_not_underflow(random):
    data = table(random.random((6, 50_000)) < 0.3, np.arange(6) % 2)
    assert_allclose(
        lk.NaiveBayes.fit(data, target="y").predict_proba(data),
        np.eye(2)[np.arange(6) % 2],
        atol=1e-12,
    )


def test_parameter_counts(random):
    data = table(random.random((200, 30)) < 0.5, np.arange(200) % 2)
    assert lk.NaiveBayes.fit(data, target="y").parameter_count == 60
    assert lk.NaiveBayes.fit(data, target="y", joint=["x0", "x1", "x2"]).parameter_count == 54 + 14
    with pytest.raises(
        lk.LikelierError, match="2,147,483,646 parameters, where naive Bayes has 60"
    ):
        lk.NaiveBayes.fit(data, target="y", joint=True)


def test_the_full_table_is_the_conditional_frequency_and_sums_blanks_out(random):
    x = random.integers(0, 3, (2000, 3))
    y = ((x.sum(axis=1) % 2 == 0) ^ (random.random(2000) < 0.2)).astype(int)
    model = lk.NaiveBayes.fit(table(x, y), target="y", joint=True, alpha=0)
    cases = list(itertools.product([0, 1, 2, None], repeat=3))
    p = model.predict_proba({f"x{i}": [case[i] for case in cases] for i in range(3)})
    for case, own in zip(cases, p, strict=True):
        rows = np.all(
            [(x[:, i] == value) | (value is None) for i, value in enumerate(case)], axis=0
        )
        assert own[1] == pytest.approx(y[rows].mean())


@pytest.mark.parametrize(
    "options",
    [
        {},
        {
            "numeric": {
                "late_payments": "multinomial",
                "months": "multinomial",
                "years_in_job": "bernoulli",
            }
        },
        {"joint": [["purpose", "housing"]], "bins": {"amount": [3000, 9000]}},
    ],
)
def test_sums_and_differences_equal_a_fit(loans, options):
    extra = loans.head(40).with_columns(outcome=pl.lit("fraud"), purpose=pl.lit("yacht"))
    first, second = loans[:1000], pl.concat([loans[1000:], extra])
    a, b, whole = (
        lk.NaiveBayes.fit(d, target="outcome", **options)
        for d in (first, second[:, ::-1], pl.concat([first, second]))
    )
    for combined in a + b, b + a, a.update(second):
        assert combined.classes == ["defaulted", "fraud", "repaid"]
        assert_allclose(combined.predict_proba(loans), whole.predict_proba(loans), atol=1e-10)
    assert (whole - b).classes == a.classes
    assert (whole - b).parameter_count == a.parameter_count
    assert_allclose((whole - b).predict_proba(loans), a.predict_proba(loans), atol=1e-10)
    with pytest.raises(lk.LikelierError, match="negative"):
        a - b
    with pytest.raises(lk.LikelierError, match="No rows"):
        a - a


def test_batches_of_very_different_scale():
    first, second = {"x": [0, 1, 2, 3], "y": list("abab")}, {"x": [0, 1e6], "y": list("ab")}
    whole = lk.NaiveBayes.fit({key: first[key] + second[key] for key in first}, target="y")
    updated = lk.NaiveBayes.fit(first, target="y").update(second)
    assert_allclose(updated.log_likelihood(first), whole.log_likelihood(first), rtol=1e-12)


def test_a_first_batch_may_have_one_class():
    model = lk.NaiveBayes.fit({"c": ["p"], "y": ["a"]}, target="y").update({"c": ["q"], "y": ["b"]})
    assert_allclose(model.predict_proba({"c": ["q"]}), [[1 / 3, 2 / 3]])


def test_binned_models_add_only_on_the_same_edges(loans):
    a, b = (
        lk.NaiveBayes.fit(d, target="outcome", numeric="binned") for d in (loans[:900], loans[900:])
    )
    with pytest.raises(lk.LikelierError, match="bins=first.edges"):
        a + b
    b = lk.NaiveBayes.fit(loans[900:], target="outcome", bins=a.edges)
    assert_allclose((a + b).predict_proba(loans), a.update(loans[900:]).predict_proba(loans))


@pytest.mark.parametrize(
    ("value", "numeric", "fault"),
    [
        (-1, "multinomial", "negative"),
        (np.inf, "gaussian", "too large"),
        (1e200, "gaussian", "too large"),
    ],
)
def test_impossible_values_are_named(value, numeric, fault):
    good, bad = (
        {"u": [1, 2, last, 5], "v": [3, 1, 1, 0], "y": list("abab")} for last in (4, value)
    )
    with pytest.raises(lk.LikelierError, match=f"Row 2 .*'u' .*{fault}"):
        lk.NaiveBayes.fit(bad, target="y", numeric=numeric)
    with pytest.raises(lk.LikelierError, match=f"Row 2 .*'u' .*{fault}"):
        lk.NaiveBayes.fit(good, target="y", numeric=numeric).predict(bad)


def test_a_difference_that_cannot_be_exact_is_refused(random):
    usual = pl.DataFrame({"x": random.normal(size=1000), "y": np.arange(1000) % 2})
    extreme = pl.DataFrame({"x": [99999999.0], "y": [0]})
    with pytest.raises(lk.LikelierError, match="swamped"):
        lk.NaiveBayes.fit(pl.concat([usual, extreme]), "y") - lk.NaiveBayes.fit(extreme, "y")
    with pytest.raises(lk.LikelierError, match="variance is negative"):
        lk.NaiveBayes.fit(usual, "y") - lk.NaiveBayes.fit({"x": [100], "y": [0]}, "y")


@pytest.mark.parametrize("constant", [0, 0.1])
def test_a_difference_can_leave_a_constant(random, constant):
    rest = pl.DataFrame({"x": [float(constant)] * 50, "y": np.arange(50) % 2})
    gone = pl.DataFrame({"x": random.normal(size=9), "y": np.arange(9) % 2})
    left = lk.NaiveBayes.fit(pl.concat([gone, rest]), "y") - lk.NaiveBayes.fit(gone, "y")
    assert_allclose(left.predict_proba({"x": [constant, 3]}), 0.5)


def test_labels_that_only_later_repeat_are_no_identifier(random):
    data = pl.DataFrame(
        {"shop": [f"s{n % 500}" for n in range(3000)], "y": random.integers(0, 2, 3000)}
    )
    first = lk.NaiveBayes.fit(data[:25], "y")
    assert first.features == []
    assert_allclose(
        first.update(data[25:]).predict_proba(data),
        lk.NaiveBayes.fit(data, "y").predict_proba(data),
    )
