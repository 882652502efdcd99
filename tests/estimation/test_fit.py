import numpy as np
import polars as pl
import pytest
from scipy import integrate, optimize, stats

import likelier as lk

MODELS = {
    "normal": (stats.norm, [50, 3]),
    "lognormal": (lambda m, s: stats.lognorm(s, scale=np.exp(m)), [1, 0.8]),
    "exponential": (lambda rate: stats.expon(scale=1 / rate), [0.02]),
    "gamma": (lambda shape, rate: stats.gamma(shape, scale=1 / rate), [2.5, 0.1]),
    "weibull": (lambda shape, scale: stats.weibull_min(shape, scale=scale), [1.7, 300]),
    "geometric": (stats.geom, [0.2]),
    "beta": (stats.beta, [2, 0.7]),
    "poisson": (stats.poisson, [3.5]),
    "bernoulli": (stats.bernoulli, [0.3]),
}
CASES = [(name, False) for name in MODELS] + [(name, True) for name in list(MODELS)[:6]]


def drawn(family, censored, n, random):
    make, truth = MODELS[family]
    x = make(*truth).rvs(n, random_state=random)
    cut = make(*truth).rvs(n, random_state=random) if censored else x
    data = {"x": np.minimum(x, cut), "seen": x <= cut}

    def loglik(parameters):
        model, x = make(*parameters), data["x"]
        density = model.logpmf if hasattr(model, "pmf") else model.logpdf
        return density(x[data["seen"]]).sum() + model.logsf(x[~data["seen"]]).sum()

    return data, loglik


@pytest.mark.parametrize("n", [12, 300])
@pytest.mark.parametrize(("family", "censored"), CASES)
def test_a_fit_is_the_maximum_of_scipys_likelihood(family, censored, n, random):
    data, loglik = drawn(family, censored, n, random)
    fit = lk.fit(data, "x", family, observed="seen" if censored else None)
    best, se = fit.table["estimate"].to_numpy(), fit.table["se"].to_numpy()
    top, steps = loglik(best), np.diag(se * 1e-3)
    assert fit.table[0, "loglik"] == pytest.approx(top, rel=1e-10)
    assert fit.table[0, "aic"] == pytest.approx(2 * len(best) - 2 * top)
    assert max(abs(loglik(best + step) - loglik(best - step)) for step in steps) < 2e-8
    curvature = (
        [
            [
                loglik(best + a - b)
                + loglik(best - a + b)
                - loglik(best + a + b)
                - loglik(best - a - b)
                for a in steps
            ]
            for b in steps
        ]
        / np.outer(se, se)
        / 4e-6
    )
    np.testing.assert_allclose(
        fit.information * np.outer(se, se), curvature * np.outer(se, se), 1e-4, 1e-4
    )
    np.testing.assert_allclose(se**2, np.diag(np.linalg.inv(curvature)), 1e-3)
    for position, (name, *bounds) in enumerate(fit.table["parameter", "low", "high"].rows()):
        for bound, curve in zip(bounds, fit.likelihood(name, bounds)["loglik"], strict=True):

            def fall(u, at=position, own=bound):
                return -loglik(np.insert(best[np.arange(len(best)) != at] * np.exp(u), at, own))

            profile = -(
                optimize.minimize_scalar(fall, (-0.01, 0.01)).fun if len(best) > 1 else fall(0)
            )
            assert 2 * (top - profile) == pytest.approx(stats.chi2.ppf(0.95, 1), abs=1e-5)
            assert curve == pytest.approx(profile, abs=1e-6)


@pytest.mark.parametrize(("family", "censored"), CASES)
def test_tiny_groups_all_get_an_answer_and_the_one_they_get_alone(family, censored, random):
    data = pl.DataFrame(drawn(family, censored, 2400, random)[0] | {"g": np.arange(2400) // 4})
    observed = "seen" if censored else None
    fit = lk.fit(data, "x", family, by="g", observed=observed)
    assert not any("converge" in note for note in fit.notes)
    found = fit.table.filter(pl.col("loglik").is_not_null())
    assert found.select(
        (pl.col("estimate").is_between("low", "high")).fill_null(False).all()
    ).item()
    alone = lk.fit(data.filter(g=found[0, "g"]), "x", family, observed=observed).table
    np.testing.assert_allclose(found["low"].head(alone.height), alone["low"], 1e-6)


@pytest.mark.parametrize("family", ["normal", "lognormal", "gamma", "weibull"])
@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_the_unit_and_a_small_spread_are_no_matter(family, scale, random):
    data = {"x": random.normal(1, 1e-3, 50), "seen": random.random(50) < 0.7}
    plain = lk.fit(data, "x", family, observed="seen").table
    scaled = lk.fit(data | {"x": data["x"] * scale}, "x", family, observed="seen").table
    assert scaled[0, "loglik"] == pytest.approx(
        plain[0, "loglik"] - data["seen"].sum() * np.log(scale), abs=1e-4
    )
    assert scaled["low"].count() == 2


@pytest.mark.parametrize(("n", "se"), [(10, 0.144914), (100, 0.045826), (1000, 0.014491)])
def test_the_binomial_likelihood_narrows(n, se):
    fit = lk.fit({"k": 7 * n // 10, "n": n}, "k", "binomial", trials="n")
    assert (fit.estimate, fit.se) == pytest.approx((0.7, se), abs=1e-6)
    assert fit.loglik == pytest.approx(stats.binom.logpmf(7 * n // 10, n, 0.7))
    curve = fit.likelihood("p")
    assert curve[curve["relative"].arg_max(), "value"] == pytest.approx(0.7)
    assert curve["value"].max() - curve["value"].min() < 8 * se


def test_the_normal_variance_has_the_divisor_n_and_may_be_known(random):
    x = random.normal(5, 2, 9)
    assert lk.fit({"x": x}, "x", "normal").table["estimate"].to_list() == pytest.approx(
        [x.mean(), x.std()], 1e-12
    )
    known = lk.fit({"x": x}, "x", "normal", fixed={"sd": 3}).table
    assert known["estimate", "se", "high"].rows() == [
        pytest.approx((x.mean(), 1, x.mean() + stats.norm.ppf(0.975))), (3, None, None),
    ]  # fmt: skip
    assert known[0, "aic"] == pytest.approx(2 - 2 * stats.norm.logpdf(x, x.mean(), 3).sum())
    assert lk.fit({"x": [2, 2]}, "x", "normal", fixed={"mean": 5}).table[
        1, "estimate"
    ] == pytest.approx(3)
    shape_one = lk.fit({"x": x}, "x", "weibull", fixed={"shape": 1})
    assert shape_one.table[1, "estimate"] == pytest.approx(x.mean())


def test_equal_summaries_give_the_same_likelihood_and_posterior():
    one, other = [1, 5, 6], [2, 3, 7]
    curves = (lk.fit({"x": x}, "x", "normal").likelihood("sd", [1, 2, 3]) for x in (one, other))
    np.testing.assert_allclose(*(curve.to_numpy() for curve in curves))
    assert lk.NormalInverseGamma(0, 1, 1, 1).update(one) == lk.NormalInverseGamma(
        0, 1, 1, 1
    ).update(other)


@pytest.mark.parametrize("family", [*MODELS.keys() - {"weibull"}, "categorical"])
def test_sufficient_statistics_add_up(family, random):
    data = pl.DataFrame(drawn(family.replace("categorical", "poisson"), False, 200, random)[0])
    data = data.with_columns(g=pl.int_range(200) // 70)
    parts = [lk.fit(part, "x", family, by="g").sufficient for part in (data[:100], data[100:])]
    whole, merged = lk.fit(data, "x", family, by="g").table, lk.fit(sum(parts)).table
    if family == "categorical":
        whole, merged = (own.filter(pl.col("estimate") > 0) for own in (whole, merged))
    np.testing.assert_allclose(merged[:, 3:].to_numpy(), whole[:, 3:].to_numpy(), 1e-7)
    assert parts[0].table["n"].sum() == 100


def test_categories():
    fit = lk.fit({"x": list("aaabbc")}, "x")
    assert fit.table["family", "parameter", "estimate"].rows()[0] == ("categorical", "a", 0.5)
    assert fit.table[0, "aic"] == pytest.approx(4 - 2 * np.log(0.5**3 / 9 / 6))


def test_an_estimate_on_an_edge_has_an_interval():
    reach = stats.chi2.ppf(0.95, 1) / 2 / 100
    none, every = (lk.fit({"x": [value] * 100}, "x", "bernoulli") for value in (0, 1))
    assert (none.estimate, none.se, none.low, none.high) == (
        0,
        None,
        0,
        pytest.approx(1 - np.exp(-reach)),
    )
    assert (every.low, every.high) == (pytest.approx(np.exp(-reach)), 1)
    assert lk.fit({"x": [0] * 100}, "x", "poisson").high == pytest.approx(reach)
    assert none.likelihood()["relative"][0] == 1


def test_geometric_values_count_failures_if_one_is_zero():
    assert lk.fit({"x": [1, 2, 3]}, "x", "geometric").estimate == pytest.approx(1 / 2)
    assert lk.fit({"x": [0, 2, 4]}, "x", "geometric").estimate == pytest.approx(1 / 3)


@pytest.mark.parametrize("family", ["gamma", "weibull", "lognormal", "normal", "poisson"])
@pytest.mark.parametrize("censored", [False, True])
def test_the_true_family_ranks_first(family, censored, random):
    censored &= family != "poisson"
    data, _ = drawn(family, censored, 20_000, random)
    fit = lk.fit(data, "x", observed="seen" if censored else None)
    assert fit.table[0, "family"] == family
    assert fit.table["aic"].is_sorted()
    x, model = data["x"], fit.distribution
    steps = stats.ecdf(stats.CensoredData(x[data["seen"]], right=x[~data["seen"]])).cdf
    points = np.concatenate([x, x - (1 if family == "poisson" else 1e-9)])
    assert fit.table[0, "ks"] == pytest.approx(
        np.abs(steps.evaluate(points) - model.cdf(points)).max(), 1e-4
    )


@pytest.mark.parametrize("family", MODELS)
def test_fishers_information_is_the_variance_of_the_score(family):
    make, truth = MODELS[family]
    model, steps = make(*truth), np.diag(1e-5 * np.array(truth))
    discrete = hasattr(model, "pmf")
    x = model.ppf((np.arange(400_000) + 0.5) / 400_000)
    density = "logpmf" if discrete else "logpdf"
    scores = [
        (getattr(make(*truth + s), density)(x) - getattr(make(*truth - s), density)(x))
        / (2 * s.sum())
        for s in steps
    ]
    names = lk.fit({"x": x[::4000]}, "x", family).table["parameter"]
    information = lk.fisher_information(family, **dict(zip(names, truth, strict=True)))
    np.testing.assert_allclose(information, np.cov(scores), 5e-3, 1e-9)


def test_jeffreys_prior_is_the_root_of_the_information():
    def root(p):
        return lk.fisher_information("bernoulli", p=p) ** 0.5

    assert lk.Beta.jeffreys().density(0.2) == pytest.approx(
        root(0.2) / integrate.quad(root, 0, 1)[0]
    )


@pytest.mark.parametrize(
    ("family", "x", "arguments", "message"),
    [
        ("weibull", [1, 2], {"observed": "none"}, "every row is censored"),
        ("exponential", [1, 2], {"observed": "none"}, "every row is censored"),
        (None, [1.5, 2], {"observed": "none"}, "every row is censored"),
        ("gamma", [2, 2], {}, "no maximum"),
        ("normal", [2, 1], {"observed": "first"}, "no maximum"),
        ("exponential", [0, 0], {}, "no maximum"),
        ("normal", [2, 2], {"fixed": {"mean": 2}}, "no maximum"),
        ("lognormal", [1, 0], {}, "Row 1.*only values above 0"),
        ("poisson", [1, 1.5], {}, "whole numbers"),
        ("binomial", [1, 12], {"trials": 10}, "more than its"),
        ("binomial", [1, 2], {}, "needs trials"),
        ("beta", [0.1, 0.2], {"observed": "first"}, "takes no censored"),
        ("weibull", [1, 2], {"observed": "x"}, "must be 1 where"),
        ("normal", [1, 2], {"fixed": {"sigma": 1}}, "has 'mean' and 'sd'"),
        ("normal", [1, 2], {"fixed": {"sd": 0}}, "above 0"),
        ("gauss", [1, 2], {}, "family must be"),
    ],
)
def test_what_cannot_be_fitted_says_why(family, x, arguments, message):
    with pytest.raises(lk.LikelierError, match=message):
        lk.fit({"x": x, "none": [0, 0], "first": [1, 0]}, "x", family, **arguments)


@pytest.mark.parametrize(
    ("family", "draw"),
    [
        ("geometric", lambda random: random.geometric(0.3, 3000)),
        ("normal", lambda random: random.normal(2000, 2, 500).round()),
    ],
)
def test_coarse_values_are_ranked_by_their_probabilities(family, draw, random):
    fit = lk.fit({"x": (x := draw(random))}, "x")
    own = fit.table.filter(family=family)
    assert own[0, "delta_aic"] < 3
    assert own[0, "ks"] < 0.04
    normal = fit.table.filter(family="normal")
    chances = np.diff(stats.norm(*normal["estimate"]).cdf([x - 0.5, x + 0.5]), axis=0)
    assert normal[0, "loglik"] == pytest.approx(np.log(chances).sum(), abs=0.6)


def test_an_event_may_have_any_mark():
    data = {"x": [3, 5, 8], "status": [2, 1, 2], "state": ["dead", "alive", "Dead"]}
    for observed, value in ("status", "2"), ("state", "dead"):
        assert lk.fit(
            data, "x", "exponential", observed=observed, value=value
        ).estimate == pytest.approx(1 / 8)


def test_bounds_survive_a_likelihood_that_rounding_swamps():
    fit = lk.fit({"x": [5e6, 5.002e6, 4.999e6], "n": [10**5] * 3}, "x", "poisson", counts="n")
    assert fit.high - fit.low == pytest.approx(3.92 * fit.se, 0.02)


def test_summaries_of_different_events_do_not_add_up():
    one, other = (lk.fit({"x": list("abb")}, "x", value=value).sufficient for value in "ab")
    with pytest.raises(lk.LikelierError, match="same family, value"):
        one + other
