import re
from html.parser import HTMLParser

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import likelier as lk
from likelier.render.style import labels

ODD = "_$a^$ <script>alert(1)</script> & $\\bad 日本"
BASKETS = [[ODD, "b"]] * 30 + [["c", "d"]] * 30 + [["b", "e"]] * 5
PLAIN_LOSS = lk.Loss({ODD: {"a": 0, ODD: 5}, "no": {"a": 1, ODD: 0}}, refer=0.5)
THINGS = {
    "scorecard": lambda d: lk.Scorecard.fit(d, "y"),
    "many classes": lambda d: lk.Scorecard.fit(d, "housing"),
    "naive Bayes": lambda d: lk.NaiveBayes.fit(d, "y", joint=["housing", "y2"]),
    "evaluation": lambda d: lk.cross_validate(lk.Scorecard, d, "y", PLAIN_LOSS),
    "evaluation of many": lambda d: lk.cross_validate(lk.NaiveBayes, d, "housing"),
    "decisions": lambda d: lk.Scorecard.fit(d, "y").decide(d, PLAIN_LOSS, 2),
    "evidence": lambda d: lk.Scorecard.fit(d, "y").explain(d, [0]),
    "drift": lambda d: lk.Scorecard.fit(d, "y").drift(d[:300]),
    "points": lambda d: lk.Scorecard.fit(d, "y").points(),
    "loss": lambda d: PLAIN_LOSS,
    "thresholds": lambda d: PLAIN_LOSS.thresholds(),
    "mean": lambda d: lk.mean(d, ODD, by="y"),
    "many groups": lambda d: lk.quantile(d, ODD, 0.9, by="income"),
    "proportion": lambda d: lk.proportion(d, "y"),
    "bootstrap": lambda d: lk.bootstrap(d, "median", ODD),
    "comparison": lambda d: lk.compare(d, ODD, by="y"),
    "ranking": lambda d: lk.fit(d, ODD, by="y"),
    "many fits": lambda d: lk.fit(d, ODD, "gamma", by="purpose"),
    "censored": lambda d: lk.fit(d, ODD, "weibull", observed="y2"),
    "counts": lambda d: lk.fit(d, "late_payments"),
    "bernoulli": lambda d: lk.fit(d, "y2"),
    "categorical": lambda d: lk.fit(d, "housing"),
    "study": lambda d: lk.simulate("mean", [1, 2, 4, 7, 11], n=[2, 5]),
    "study of designs": lambda d: lk.simulate(
        "mean", d, column=ODD, repeats=50, designs={ODD: {"strata": "y"}}
    ),
    "size": lambda d: lk.sample_size(d, ODD, margin=500, strata="y"),
    "gamma": lambda d: lk.Gamma(0.5, 2),
    "dirichlet": lambda d: lk.Dirichlet({ODD: 2, "b": 3}),
    "check": lambda d: lk.Beta(5, 5).check(successes=7, trials=10),
    "pairs": lk.pairwise,
    "against one": lambda d: lk.pairwise(d, against="y"),
    "independence": lambda d: lk.independence(d, ODD, "y"),
    "odds": lambda d: lk.confounders(d, "y", "y2"),
    "correlation": lambda d: lk.confounders(d, ODD, "income"),
    "joint": lambda d: lk.joint(d, ["y", "housing"]),
    "joint normal": lambda d: lk.JointNormal.fit(d, [ODD, "months"]),
    "sample": lambda d: lk.sample(d, n=60, strata="y", seed=1),
    "clusters": lambda d: lk.sample(d, n=3, clusters="purpose", seed=1),
    "itemsets": lambda d: lk.itemsets(BASKETS, min_count=2),
    "rules": lambda d: lk.significant_rules(BASKETS),
    "recommendation": lambda d: lk.rules(BASKETS, min_count=2).recommend(["b"]),
}


@pytest.fixture(scope="module")
def data(loans):
    own = loans[:800].rename({"amount": ODD})
    return own.with_columns(
        y=own["outcome"].replace({"repaid": "a", "defaulted": ODD}), y2=own["card_use"] > 0.4
    ).drop("outcome")


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]


@pytest.mark.parametrize("name", THINGS)
def test_everything_has_a_picture_and_an_offline_page_where_text_stays_text(name, data, tmp_path):
    thing = THINGS[name](data)
    lk.report(thing, tmp_path / "page.html", title=ODD, data=data)
    text = (tmp_path / "page.html").read_text("utf-8")
    page = Page(text)
    assert page.tags.index("h1") < page.tags.index("svg") < page.tags.index("table")
    assert "script" not in page.tags
    assert all(link.startswith(("#", "data:")) for link in page.links)
    assert not re.search("https?:", text)
    assert len(text) < 2_000_000
    if hasattr(thing, "_repr_html_"):
        assert "script" not in Page(thing._repr_html_()).tags


def test_a_figure_draws_with_dollar_signs_and_leaves_settings_alone(data):
    import matplotlib

    before = dict(matplotlib.rcParams.find_all("axes|text|font"))
    figure = lk.plot(lk.Scorecard.fit(data, "y"), data=data, loss=PLAIN_LOSS)
    assert figure._repr_png_().startswith(b"\x89PNG")
    with pytest.warns(UserWarning, match="Glyph"):
        figure.draw_without_rendering()
    assert dict(matplotlib.rcParams.find_all("axes|text|font")) == before


def test_the_likelihood_lies_between_prior_and_posterior():
    posterior, prior, likelihood = lk.plot(lk.Beta(12, 8), prior=lk.Beta(5, 5)).axes[0].lines
    for line, shape in (posterior, (12, 8)), (prior, (5, 5)), (likelihood, (8, 4)):
        assert_allclose(line.get_ydata(), stats.beta(*shape).pdf(line.get_xdata()), rtol=0.005)


def test_a_fit_is_drawn_over_its_own_counts(random):
    values = random.poisson(3, 500)
    seen, fitted = lk.plot(lk.fit({"x": values}, "x", "poisson"), "data").axes[0].lines
    assert_allclose(fitted.get_ydata(), stats.poisson(values.mean()).pmf(fitted.get_xdata()))
    assert_allclose(seen.get_ydata()[1:6], np.bincount(values)[:5] / 500)


def test_the_regions_are_the_models_decisions(random):
    x, z = random.uniform(0, 1, (2, 4000))
    cases = pl.DataFrame(
        {"x": x, "z": z, "y": np.where(x + random.normal(0, 0.1, 4000) > 0.5, "b", "a")}
    )
    model = lk.Scorecard.fit(cases, "y")
    figure = lk.plot(
        model, "regions", data=cases, loss=lk.Loss.zero_one("ab", refer=0.2), columns=["X", "z"]
    )
    assert figure.axes[0].images[0].get_array()[60, [0, 60, -1]].tolist() == [0, 2, 1]


@pytest.mark.parametrize("row", [None, 7])
def test_the_waterfall_ends_at_the_log_odds(loans, row):
    model = lk.Scorecard.fit(loans, "outcome")
    *steps, total = lk.plot(model, "case", data=loans, row=row).axes[0].patches
    assert_allclose(
        [sum(own.get_width() for own in steps), total.get_width()],
        abs(model.log_odds(loans)[row or 0]),
    )


def test_curves_are_what_other_thresholds_and_quotas_lose(loans, lending):
    model = lk.Scorecard.fit(loans, "outcome")
    curves = model.evaluate(loans, lending).curves
    p, bad = model.predict_proba(loans)[:, 0], loans["outcome"].to_numpy() == "defaulted"
    thresholds, losses = curves.by_threshold()
    assert_allclose(losses, [np.where(p >= own, ~bad, 5 * bad).mean() for own in thresholds])
    assert_allclose(
        curves.by_referral().filter(referred=0.1)["loss"],
        model.evaluate(loans, lending, max_refer=0.1)["loss"],
    )
    stated, observed, _, _, n = curves.calibration()
    assert_allclose(
        [np.average(own, weights=n) for own in (stated, observed)], [p.mean(), bad.mean()]
    )


def test_the_association_within_levels():
    stones = {
        "care": list("AAAABBBB"),
        "size": list("SSLLSSLL"),
        "cured": [1, 0] * 4,
        "n": [81, 6, 192, 71, 234, 36, 55, 25],
    }
    within = lk.confounders(stones, "care", "cured", counts="n").within
    assert_allclose(within["estimate"], [71 * 55 / (192 * 25), 6 * 234 / (81 * 36)])


def test_long_names_stay_apart():
    names = [
        f"How satisfied were you with the {own} during your last visit to us?"
        for own in ("food", "staff")
    ]
    assert [own.split()[0] for own in labels(names, 20, 1)] == ["…food", "…staff"]


def test_mail_and_empty_results(letters, tmp_path):
    spam_filter = lk.SpamFilter(tmp_path)
    spam_filter.train(spam=(spam := letters("spam", 20, 1)), ham=letters("ham", 20, 2))
    empty = [
        lk.rules(BASKETS, min_count=99),
        lk.itemsets(BASKETS, min_count=99),
        spam_filter.classify([]),
    ]
    lk.report(
        [spam_filter.classify(spam), spam_filter.explain(spam[0]), spam_filter.stats(), *empty],
        tmp_path / "page.html",
    )
    assert Page((tmp_path / "page.html").read_text("utf-8")).tags.count("svg") == 4


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lk.plot(3), "Cannot show the type int"),
        (lambda: lk.plot(pl.DataFrame({"a": [1]})), "nothing to draw"),
        (lambda: lk.plot(lk.Beta(1, 2), "map"), "'belief'"),
        (lambda: lk.plot(lk.Beta(1, 2), prior=lk.Normal(0, 1)), "must be the Beta"),
        (lambda: lk.report(lk.Beta(1, 2), "loans.csv"), "end loans.csv in .html"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(lk.LikelierError, match=message):
        call()


def test_a_likelihood_far_from_the_prior_is_drawn_whole():
    x, y = lk.plot(lk.Normal(5, 0.5**0.5), prior=lk.Normal(0, 1)).axes[0].lines[2].get_data()
    assert_allclose(y, stats.norm(10).pdf(x), rtol=0.01)


def test_no_two_actions_share_a_colour(random):
    y = random.integers(0, 30, 6000)
    cases = pl.DataFrame(
        {"x": y + random.random(6000), "z": y + random.normal(0, 30, 6000), "y": y}
    )
    image = lk.plot(lk.Scorecard.fit(cases, "y"), "regions", data=cases).axes[0].images[0]
    assert len({tuple(image.cmap(own)) for own in range(image.cmap.N)}) == image.cmap.N == 9
