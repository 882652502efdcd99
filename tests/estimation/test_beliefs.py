import math

import numpy as np
import pytest
from scipy import integrate, stats

import likelier as lk

TWINS = [
    (lk.Beta(12, 8), stats.beta(12, 8)),
    (lk.Beta(2000, 2000), stats.beta(2000, 2000)),
    (lk.Beta(0.5, 9), stats.beta(0.5, 9)),
    (lk.Beta(0.4, 0.7), stats.beta(0.4, 0.7)),
    (lk.Gamma(3, 2), stats.gamma(3, scale=0.5)),
    (lk.Gamma(0.7, 2), stats.gamma(0.7, scale=0.5)),
    (lk.Normal(1, 2), stats.norm(1, 2)),
    (lk.NormalInverseGamma(1, 4, 3, 12), stats.t(6, 1, 1)),
]


@pytest.mark.parametrize(("belief", "twin"), TWINS, ids=lambda own: type(own).__name__)
def test_beliefs_are_scipys_distributions(belief, twin):
    x = twin.ppf([0.01, 0.4, 0.9])
    assert (belief.mean, belief.sd) == pytest.approx((twin.mean(), twin.std()))
    np.testing.assert_allclose([belief.density(x), belief.cdf(x)], [twin.pdf(x), twin.cdf(x)], 1e-9)
    assert belief.interval(0.9) == pytest.approx(twin.interval(0.9))
    low, high = belief.interval(0.9, shortest=True)
    below = np.linspace(0, 0.1, 2001)
    assert twin.cdf(high) - twin.cdf(low) == pytest.approx(0.9)
    assert high - low <= (twin.ppf(np.minimum(below + 0.9, 1)) - twin.ppf(below)).min() + 1e-12


def test_the_worked_examples():
    prior = lk.Beta(5, 5)
    posterior = prior.update(successes=7, trials=10)
    assert posterior == lk.Beta(12, 8) == prior.update(3, 4).update([1, 1, 0, 1, 0, 1])
    assert (posterior.mean, posterior.mode, posterior.sd) == pytest.approx(
        (0.6, 11 / 18, 0.106904), abs=1e-6
    )
    strengths = [lk.Beta(*own).sd for own in ((5, 5), (145, 145), (45, 50))]
    assert strengths == pytest.approx([0.150756, 0.029311, 0.050960], abs=1e-6)
    assert prior.predictive(7, 10) == pytest.approx(0.125030, abs=1e-6)
    assert prior.log_evidence(7, 10) == pytest.approx(math.log(prior.predictive(trials=10)[7]))
    assert lk.Beta.jeffreys().update(successes=7, trials=10) == lk.Beta(7.5, 3.5)
    normal = lk.Normal(1, 2).update(3, variance=2)
    assert (normal.mean, normal.sd**2) == pytest.approx((7 / 3, 4 / 3))


X, TIMES, SEEN = np.array([2, 0, 5, 3]), np.array([1, 0.5, 2, 4]), np.array([1, 0, 1, 1])


@pytest.mark.parametrize(
    ("prior", "data", "likelihood"),
    [
        (lk.Beta(2, 3), {"successes": X, "trials": X + 2}, lambda p: stats.binom.pmf(X, X + 2, p)),
        (
            lk.Gamma(2, 1),
            {"counts": X, "exposure": TIMES},
            lambda r: stats.poisson.pmf(X, r * TIMES),
        ),
        (
            lk.Gamma(2, 1),
            {"durations": TIMES, "observed": SEEN},
            lambda r: r**SEEN * np.exp(-r * TIMES),
        ),
        (lk.Normal(1, 2), {"values": X, "sd": 1.5}, lambda mean: stats.norm.pdf(X, mean, 1.5)),
    ],
)
def test_updates_are_bayes_rule_in_any_batches(prior, data, likelihood):
    evidence = integrate.quad(
        lambda t: prior.density(t) * likelihood(t).prod(), *prior.interval(1 - 1e-12), epsabs=0
    )[0]
    assert prior.log_evidence(**data) == pytest.approx(math.log(evidence))
    posterior = prior.update(**data)
    assert posterior.density(0.7) == pytest.approx(
        prior.density(0.7) * likelihood(0.7).prod() / evidence
    )
    for part in slice(1), slice(1, 4):
        prior = prior.update(
            **{name: own[part] if np.ndim(own) else own for name, own in data.items()}
        )
    assert vars(prior) == pytest.approx(vars(posterior))


def test_an_unknown_variance():
    prior = belief = lk.NormalInverseGamma(1, 2, 3, 4)
    expected = stats.multivariate_t(np.ones(4), 4 / 3 * (np.eye(4) + 1 / 2), df=6).logpdf(X)
    one_by_one = 0
    for x in X:
        one_by_one, belief = one_by_one + math.log(belief.predictive(x)), belief.update(x)
    assert [prior.log_evidence(X), one_by_one] == pytest.approx([expected] * 2)
    assert vars(belief) == pytest.approx(vars(prior.update(X)))
    flat = lk.NormalInverseGamma.jeffreys().update(X[:1]).update(X[1:])
    assert flat.interval() == pytest.approx(stats.ttest_1samp(X, 0).confidence_interval())
    assert lk.Normal.jeffreys().update(X, 2) == lk.Normal(2.5, 1)


def test_categories():
    prior = lk.Dirichlet({"a": 1, "b": 2, "c": 3})
    posterior = prior.update({"A": 2}).update(labels=["c", "c", "b"])
    assert posterior == prior.update([2, 1, 2])
    assert list(posterior.sd.values()) == pytest.approx(stats.dirichlet([3, 3, 5]).var() ** 0.5)
    assert (posterior.marginal("c"), posterior.mode["c"]) == (lk.Beta(5, 6), 0.5)
    assert prior.predictive([2, 1, 2]) == pytest.approx(
        stats.dirichlet_multinomial.pmf([2, 1, 2], [1, 2, 3], 5)
    )
    assert lk.Dirichlet.jeffreys(2).update([1, 0]).mean == [0.75, 0.25]
    assert lk.Dirichlet([50, 50]).check([90, 10]).surprising


@pytest.mark.parametrize("kind", [lk.Beta, lk.Gamma, lk.Normal])
@pytest.mark.parametrize(("about", "bound"), [(0.05, 0.1), (0.001, 0.3), (0.9, 0.5), (0.5, 0.501)])
def test_a_stated_belief(kind, about, bound):
    prior = kind.from_belief(about, **{"under" if bound > about else "over": bound})
    assert prior.cdf([about, bound]) == pytest.approx([0.5, 0.95 if bound > about else 0.05], 1e-6)


@pytest.mark.parametrize(("hits", "trials"), [(7, 10), (0, 30), (95, 100), (4000, 20_000)])
def test_a_check_is_the_predictive_tail(hits, trials):
    chances = stats.betabinom(trials, 20, 30).pmf(np.arange(trials + 1))
    expected = min(2 * min(chances[: hits + 1].sum(), chances[hits:].sum()), 1)
    assert lk.Beta(20, 30).check(hits, trials).p_value == pytest.approx(expected, 1e-3)


def test_checks_are_quiet_under_the_model_and_not_otherwise(random):
    def alarms(make):
        return np.mean([make().surprising for _ in range(100)])

    gamma, normal, both = lk.Gamma(4, 2), lk.Normal(0, 1), lk.NormalInverseGamma(0, 1, 3, 3)
    assert alarms(lambda: gamma.check(random.poisson(gamma.sample(1, random), 60))) < 0.05
    assert alarms(lambda: gamma.check(random.negative_binomial(1, 0.3, 60))) > 0.9
    assert alarms(lambda: gamma.check(durations=random.exponential(0.5, 60))) < 0.05
    assert alarms(lambda: gamma.check(durations=random.gamma(4, 0.125, 60))) > 0.9
    assert alarms(lambda: normal.check(random.normal(random.normal(), 2, 60), sd=2)) < 0.05
    assert alarms(lambda: normal.check(random.normal(0, 2, 60), sd=1)) > 0.9
    assert alarms(lambda: both.check(random.lognormal(0, 1, 60))) > 0.9
    assert alarms(lambda: lk.Beta(2, 2).check(random.binomial(20, 0.4, 30), 20)) < 0.05
    assert alarms(lambda: lk.Beta(2, 2).check(random.binomial(20, random.random(30)), 20)) > 0.9


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lk.Beta(1, 1).update(successes=12, trials=10), "12 successes in 10 trials"),
        (lambda: lk.Beta(1, 1).update(-1, 10), "whole numbers of 0 or more"),
        (lambda: lk.Beta(1, 1).update(None), "Give successes"),
        (lambda: lk.Beta(0, 1), "a must be a finite number above 0"),
        (lambda: lk.Gamma.jeffreys().mean, "improper"),
        (lambda: lk.Normal.jeffreys().interval(), "improper"),
        (lambda: lk.Normal(0, 1).update([1]), "known sd"),
        (lambda: lk.Beta.from_belief(0.1, under=0.05), "lies above about"),
        (lambda: lk.Dirichlet({"a": 1, "b": 1}).update(labels=["z"]), "'z' is not among"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(lk.LikelierError, match=message):
        call()
