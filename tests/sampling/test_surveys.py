from itertools import combinations, product

import numpy as np
import polars as pl
import pytest
from scipy import stats

import likelier as lk


@pytest.fixture
def rows():
    """Synthetic: 3 strata of 5 clusters, whose names repeat, with 2 to 6 rows each."""
    random = np.random.default_rng(2)
    cluster = np.repeat(np.arange(15), random.integers(2, 7, 15))
    n = len(cluster)
    return pl.DataFrame(
        {
            "h": cluster // 5,
            "c": cluster % 5,
            "N1": 8 + 4 * (cluster // 5),
            "N2": 6 + cluster,
            "w": random.uniform(1, 9, n),
            "d": random.choice(["a", "b", "c"], n),
            "e": random.choice(["p", "q"], n),
            "x": random.uniform(1, 2, n),
            "y": random.gamma(2, size=n) + cluster / 5,
        }
    )


def surveyed(rows):
    return lk.Survey(rows, strata="h", clusters="c", weights="w", population=["N1", "N2"])


def textbook(rows, z):
    """The two-stage variance of a total, written as loops."""
    found = 0
    for stratum in rows.with_columns(z=z).partition_by("h"):
        clusters = stratum.partition_by("c")
        f = len(clusters) / stratum[0, "N1"]
        found += (1 - f) * len(clusters) * np.var([own["z"].sum() for own in clusters], ddof=1)
        found += f * sum(
            (1 - len(own) / own[0, "N2"]) * len(own) * own["z"].var() for own in clusters
        )
    return found


@pytest.mark.parametrize("known", [None, {"p": 200, "q": 90}])
def test_domains_agree_with_the_textbook(rows, known):
    survey, (w, x, y, d, e) = surveyed(rows), (rows[name].to_numpy() for name in "wxyde")
    if known:
        survey = survey.poststratify("e", known)
        w = w * [known[own] / w[e == own].sum() for own in e]

    def se(u):
        means = [np.average(u[e == own], weights=w[e == own]) if known else 0 for own in e]
        return textbook(rows, w * (u - means)) ** 0.5

    def linear(inside, below):
        ratio = (w * y)[inside].sum() / (w * below)[inside].sum()
        return ratio, inside * (y - ratio * below) / (w * below)[inside].sum()

    for row, inside in enumerate(d == own for own in "abc"):
        total = lk.total(survey, "y", by="d").table.row(row)[1:3]
        assert total == pytest.approx(((w * y)[inside].sum(), se(y * inside)))
        for result, below in (
            (lk.mean(survey, "y", by="d"), 1),
            (lk.ratio(survey, "y", "x", by="d"), x),
        ):
            estimate, u = linear(inside, below)
            assert result.table.row(row)[1:3] == pytest.approx((estimate, se(u)))
    (a, u), (b, v) = linear(d == "a", 1), linear(d == "b", 1)
    found = lk.compare(survey, "y", "d").differences.row(0, named=True)
    assert (found["estimate"], found["se"]) == pytest.approx((b - a, se(v - u)))


def test_the_variance_is_unbiased_over_every_two_stage_sample():
    towns = [[1, 5, 6], [2, 2, 9], [4, 8, 20]]
    found = []
    for pair in combinations(range(3), 2):
        for picks in product(*(combinations(towns[own], 2) for own in pair)):
            rows = {"town": np.repeat(pair, 2), "y": np.ravel(picks)}
            total = lk.total(lk.Survey(rows, clusters="town", population=[3, 3]), "y")
            found.append((total.estimate, total.se**2))
    estimates, variances = np.transpose(found)
    assert (estimates.mean(), variances.mean()) == pytest.approx((57, estimates.var()))


def test_a_simple_sample_has_the_finite_population_correction():
    y = np.random.default_rng(1).normal(32, 30, 200)
    found = lk.mean(lk.Survey({"y": y}, population=6194), "y", method="t")
    se = stats.sem(y) * np.sqrt(1 - 200 / 6194)
    assert (found.se, found.deff, found.df) == pytest.approx((se, 1, 199))
    assert (found.low, found.high) == pytest.approx(stats.t.interval(0.95, 199, y.mean(), se))
    assert lk.variance(lk.Survey({"y": y}), "y").estimate == pytest.approx(y.var(ddof=1))


def test_the_default_interval_is_wider_on_the_long_side(rows):
    survey = surveyed(rows.with_columns(pl.col("y") ** 4))
    default, textbook = lk.mean(survey, "y"), lk.mean(survey, "y", method="t")
    assert default.high - textbook.high > textbook.low - default.low >= 0


def test_large_offsets_lose_no_digits(rows):
    expected = lk.mean(surveyed(rows), "y").se
    assert lk.mean(surveyed(rows.with_columns(pl.col("y") + 1e9)), "y").se == pytest.approx(
        expected, 1e-6
    )


def test_lonely_strata():
    rows = {"h": [1, 1, 2], "y": [1, 3, 8], "N": [10, 10, 1]}
    with pytest.raises(lk.LikelierError, match="stratum with h '2'.*lonely"):
        lk.Survey(rows, strata="h")
    assert lk.total(lk.Survey(rows, strata="h", population="N"), "y").se ** 2 == pytest.approx(80)
    for lonely, variance in {"remove": 4, "average": 8, "adjust": 4 + (8 - 4) ** 2}.items():
        assert lk.total(lk.Survey(rows, strata="h", lonely=lonely), "y").se ** 2 == pytest.approx(
            variance
        )


def test_a_domain_in_one_cluster_has_no_interval():
    rows = {"c": [1, 1, 2, 2, 3, 3], "d": list("aaaabb"), "y": [1, 2, 4, 7, 0.1, 0.7]}
    a, b = lk.mean(lk.Survey(rows, clusters="c"), "y", by="d").table.iter_rows(named=True)
    assert a["low"] < a["estimate"] < a["high"]
    assert (b["estimate"], b["se"], b["low"], b["high"]) == (pytest.approx(0.4), None, None, None)


def test_a_census_is_exact():
    drawn = lk.sample({"y": [1, 2, 6], "k": [0, 0, 1]}, fraction=1)
    for found in lk.mean(drawn, "y"), lk.proportion(drawn, "k"), lk.quantile(drawn, "y"):
        assert found.low == found.estimate == found.high


@pytest.mark.parametrize("count", [0, 7, 100])
def test_proportions_are_clopper_and_pearsons_at_the_effective_size(count):
    found = lk.proportion(lk.Survey({"k": np.arange(100) < count}), "k")
    n = 99 if count == 7 else 100
    low = stats.beta.ppf(0.025, n * count / 100, n - n * count / 100 + 1) if count else 0
    high = stats.beta.ppf(0.975, n * count / 100 + 1, n - n * count / 100) if count < 100 else 1
    assert (found.estimate, found.low, found.high) == pytest.approx((count / 100, low, high))


def test_each_share_is_the_mean_of_its_mark(rows):
    found = lk.proportion(surveyed(rows), "d", by="e").table.filter(d="b")
    expected = lk.mean(surveyed(rows.with_columns(k=pl.col("d") == "b")), "k", by="e").table
    np.testing.assert_allclose(found["estimate", "se", "deff"], expected["estimate", "se", "deff"])


def test_quantiles_are_numpys_weighted_ones(rows):
    found = lk.quantile(surveyed(rows), "y", [0, 0.3, 0.5, 1], by="d").table
    for own in rows.partition_by("d"):
        expected = np.quantile(
            own["y"], [0, 0.3, 0.5, 1], weights=own["w"].to_numpy(), method="inverted_cdf"
        )
        assert found.filter(d=own[0, "d"])["estimate"].to_list() == expected.tolist()


def test_rao_scott_discounts_copies_within_clusters():
    random = np.random.default_rng(4)
    x, y = random.integers(0, 3, 400), random.integers(0, 2, 400)
    simple = lk.independence(lk.Survey({"x": x, "y": y}), "x", "y")
    pearson = stats.chi2_contingency(stats.contingency.crosstab(x, y).count).statistic
    assert simple.statistic == pytest.approx(pearson / 2, rel=0.03)
    copies = {"x": np.repeat(x, 9), "y": np.repeat(y, 9), "c": np.arange(3600) // 9}
    assert lk.independence(lk.Survey(copies, clusters="c"), "x", "y").p_value == pytest.approx(
        simple.p_value
    )


def test_chances_of_being_best_allow_for_shared_clusters():
    random = np.random.default_rng(5)
    cluster, group = np.repeat(np.arange(30), 3), np.tile([0, 1, 2], 30)
    y = 50 * random.normal(size=30)[cluster] + group + random.normal(size=90) / 2
    table = lk.compare(lk.Survey({"c": cluster, "g": group, "y": y}, clusters="c"), "y", "g").table
    assert table["p_best"][2] > 0.999
    assert table["expected_loss"].to_numpy() == pytest.approx(
        table[2, "estimate"] - table["estimate"], abs=0.01
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"strata": "h", "population": "N2"}, "unlike in an earlier row of the same stratum"),
        ({"population": 9}, "population is given as 9"),
        ({"strata": "h", "population": 900}, "must name a column"),
        ({"population": ["N1", "N2"]}, "population has 2 sizes"),
        ({"weights": "minus"}, "must be 0 or more"),
        ({"clusters": "gap"}, "Row 3 .*'gap' is blank"),
        ({"weights": "gap"}, "Row 3 .*'gap' is blank"),
    ],
)
def test_refusals(rows, settings, message):
    rows = rows.with_columns(minus=-pl.col("w"), gap=rows["N1"].clone().scatter(3, None))
    with pytest.raises(lk.LikelierError, match=message):
        lk.Survey(rows, **settings)


def test_poststrata_need_every_total_and_no_other(rows):
    for totals, message in ({"p": 9}, "no number for 'q'"), ({"p": 9, "q": 9, "r": 9}, "names 'r'"):
        with pytest.raises(lk.LikelierError, match=message):
            surveyed(rows).poststratify("e", totals)
    table = {"E": ["P", "Q"], "people": [30, 70]}
    assert lk.proportion(
        surveyed(rows).poststratify("e", table), "e", "q"
    ).estimate == pytest.approx(0.7)


def test_a_group_seen_only_in_certain_units_is_not_known():
    rows = {
        "amount": [1e6, 2e6] + [10] * 1000,
        "g": list("BB" + "A" * 999 + "B"),
        "y": np.arange(1002),
    }
    found = lk.mean(lk.sample(rows, 12, size="amount", seed=1), "y", by="g").table
    assert found["low", "high"].row(1) == (None, None)


def test_a_declared_design_stays_with_its_rows(rows):
    expected = lk.mean(surveyed(rows), "y").table
    for data in surveyed(rows).data, lk.read(surveyed(rows)):
        np.testing.assert_allclose(lk.mean(data, "y").table, expected)
    with pytest.raises(lk.LikelierError, match="carries its own design"):
        lk.Survey(surveyed(rows).data, strata="h")


def test_stringers_bound():
    amounts = np.append(np.linspace(10, 90, 2000), 50_000)
    rows = lk.sample({"amount": amounts}, 101, size="amount", seed=1).data.with_columns(error=0.0)
    assert lk.ratio(rows, "error", "amount", method="stringer").high == pytest.approx(
        (1 - 0.05**0.01) * 2 / 3
    )
    shares = np.append(np.append([0.25, 1], np.zeros(98)), 0.01)
    limits = stats.beta.ppf(0.95, [1, 2, 3], [100, 99, 98])
    expected = (100_000 * (limits[1] + 0.25 * (limits[2] - limits[1])) + 500) / 150_000
    found = lk.ratio(
        rows.with_columns(error=rows["amount"] * shares), "error", "amount", method="stringer"
    )
    assert (found.low, found.high) == (None, pytest.approx(expected))


def test_stringers_bound_with_returns_and_zeros():
    amounts = np.r_[np.linspace(10, 90, 2000), np.full(200, -50), np.zeros(500)]
    rows = lk.sample({"amount": amounts}, 300, size="amount", min_size=20, seed=1).data
    assert (rows["amount"] < 0).any()
    assert (rows["amount"] == 0).any()
    found = lk.ratio(rows.with_columns(error=0.0), "error", "amount", method="stringer")
    bound = (1 - 0.05 ** (1 / 300)) * np.maximum(np.abs(amounts), 20).sum()
    assert f"at most {bound:,.0f} is overstated" in found.answer
    with pytest.raises(lk.LikelierError, match="lacking in 300|no rows"):
        lk.ratio(
            rows.with_columns(error=pl.lit(None, pl.Float64)), "error", "amount", method="stringer"
        )
    equal = lk.sample({"amount": amounts}, 300, seed=1).data.with_columns(error=0.0)
    with pytest.raises(lk.LikelierError, match="in proportion"):
        lk.ratio(equal, "error", "amount", method="stringer")
