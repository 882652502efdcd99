import itertools

import numpy as np
import polars as pl
import pytest
from scipy import stats

import likelier as lk

# Bickel, Hammel and O'Connell (1975): admitted and rejected, women and then men, by department.
BERKELEY = [
    [[89, 19], [512, 313]], [[17, 8], [353, 207]], [[202, 391], [120, 205]],
    [[131, 244], [138, 279]], [[94, 299], [53, 138]], [[24, 317], [22, 351]],
]  # fmt: skip


def counted(cells):
    cells = np.array(cells, ndmin=3)
    rows = [(*map("v{}".format, place), cells[place]) for place in np.ndindex(cells.shape)]
    return pl.DataFrame(rows, ["z", "x", "y", "n"], orient="row")


def by_name(result):
    return {row["test"]: row for row in result.table.to_dicts()}


@pytest.mark.parametrize("seed", range(12))
def test_table_tests_are_scipys(seed):
    random = np.random.default_rng(seed)
    cells = random.integers(1, [8, 400][seed % 2], (2, 2) if seed < 8 else (3, 4))
    tests = by_name(lk.independence(counted(cells), "x", "y", counts="n"))
    for name, power in ("chi_square", 1), ("g", 0):
        expected = stats.chi2_contingency(cells, correction=False, lambda_=power)
        assert [tests[name][own] for own in ("statistic", "p_value", "df")] == pytest.approx(
            expected[:3], 1e-9
        )
    assert tests["chi_square"]["effect"] == pytest.approx(stats.contingency.association(cells))
    if seed < 8:
        odds = stats.contingency.odds_ratio(cells)
        expected = stats.fisher_exact(cells).pvalue, odds.statistic, *odds.confidence_interval()
        assert [
            tests["fisher"][own] for own in ("p_value", "effect", "low", "high")
        ] == pytest.approx(expected, 1e-7)


def test_berkeley_has_rs_values_and_both_findings():
    result = lk.independence(counted(BERKELEY), "x", "y", "z", counts="n")
    tests = by_name(result)
    common = [tests["mantel_haenszel"][own] for own in ("statistic", "effect", "low", "high")]
    assert common == pytest.approx(
        [1.5246066604434, 1.1053426615022, 0.9431028285161, 1.2954922436816], 1e-9
    )
    assert (tests["homogeneity"]["statistic"], tests["homogeneity"]["df"]) == (
        pytest.approx(20.204275327242, 1e-9),
        5,
    )
    assert (tests["g"]["statistic"], tests["g"]["df"]) == (pytest.approx(21.735506778133, 1e-9), 6)
    assert "differs by z (p = 0.0011)" in result.answer
    assert "no clear one (p = 0.22)" in result.answer
    third = lk.confounders(counted(BERKELEY), "x", "y", counts="n")
    assert (third.confounder, third.verdict) == ("z", "explains")
    assert (third.crude, third.adjusted) == pytest.approx((0.543, 1.105), abs=5e-4)
    assert "also differs by z (p = 0.0011)" in third.answer


def test_mantel_haenszel_of_one_stratum_is_pearsons_nearly(random):
    cells = random.integers(5, 50, (3, 4))
    tests = by_name(lk.independence(counted(cells), "x", "y", "z", counts="n"))
    assert tests["mantel_haenszel"]["statistic"] == pytest.approx(
        tests["chi_square"]["statistic"] * (1 - 1 / cells.sum())
    )
    assert tests["mantel_haenszel"]["df"] == 6


def test_a_sparse_table_gets_the_exact_p_value():
    x, y = list("aaabbbcc"), list("ppqqqrrr")

    def pearson(own):
        return stats.chi2_contingency(stats.contingency.crosstab(x, own).count).statistic

    exact = np.mean([pearson(own) >= pearson(y) - 1e-9 for own in set(itertools.permutations(y))])
    result = lk.independence({"x": x, "y": y}, "x", "y")
    assert (
        result.p_value
        == by_name(result)["permutation"]["p_value"]
        == pytest.approx(exact, abs=0.015)
    )
    assert "does not show that they are independent" in result.answer


def test_no_degrees_of_freedom_are_said_in_words():
    result = lk.independence(
        {"x": [0, 0, 1, 1], "y": [0, 1, 0, 1], "z": [0, 0, 1, 1]}, "x", "y", ["z"]
    )
    assert "no degree of freedom" in result.answer
    assert (result.p_value, result.table["p_value"].count()) == (None, 0)
    z = np.linspace(0, 1, 50)
    assert lk.independence({"x": 2 * z, "y": np.sin(9 * z), "z": z}, "x", "y", "z").p_value is None


def test_linear_tests_are_the_textbooks(random):
    z, label = random.normal(size=(2, 80)), random.integers(0, 3, 80)
    x, y = z[0] + label + random.normal(size=(2, 80))
    data = {"x": x, "y": y, "u": z[0], "v": z[1], "g": label.astype(str)}
    plain, expected = (
        by_name(lk.independence(data, "x", "y"))["partial_correlation"],
        stats.pearsonr(x, y),
    )
    assert [plain[own] for own in ("effect", "p_value", "low", "high")] == pytest.approx(
        [*expected, *expected.confidence_interval()]
    )
    design = np.column_stack([*z, np.eye(3)[label]])
    r = np.corrcoef(*(own - design @ np.linalg.lstsq(design, own)[0] for own in (x, y)))[0, 1]
    partial = by_name(lk.independence(data, "x", "y", ["u", "v", "g"]))["partial_correlation"]
    assert (partial["effect"], partial["df"]) == (pytest.approx(r), 74)
    anova = by_name(lk.independence(data, "g", "y"))["anova"]
    assert (anova["statistic"], anova["p_value"]) == pytest.approx(
        stats.f_oneway(*(y[label == n] for n in range(3)))
    )


def sparse(random):
    return {
        name: random.choice(list("abcde"), 30, p=[0.6, 0.2, 0.1, 0.05, 0.05]) for name in "xy"
    }, []


def curved(random):
    z = random.normal(size=400)
    return {
        "x": z**2 + random.normal(size=400),
        "y": np.abs(z) * (2 + random.normal(size=400)),
        "z": z,
    }, ["z"]


def thresholds(random):
    z = random.normal(size=(2, 600))
    x, y = 2 * z.sum(axis=0) > random.logistic(size=(2, 600))
    return {"x": x, "y": y, "u": z[0], "v": z[1]}, ["u", "v"]


def matched(random):
    z = np.arange(120) // 3
    x, y = random.random((2, 120)) < random.random(40)[z]
    return {"x": x, "y": y, "z": z.astype(str)}, ["z"]


@pytest.mark.parametrize("make", [sparse, curved, thresholds, matched])
def test_false_positives_are_near_the_level(make, random):
    cases = (make(random) for _ in range(200))
    assert (
        0.01
        <= np.mean([lk.independence(data, "x", "y", given).dependent for data, given in cases])
        <= 0.095
    )


def test_dependence_without_a_trend_is_found(random):
    x, z = random.normal(size=(2, 300))
    data = {"x": x + z, "y": x**2 + z + random.normal(size=300), "z": z}
    assert lk.independence(data, "x", "y", "z").p_value < 1e-6


def test_each_verdict_on_a_third_column(random):
    size = 4000
    z, other, noise = random.normal(size=(3, size))
    x = z + random.normal(size=size)
    for own, verdict in (0, "explains"), (0.5, "weakens"), (-0.4, "reverses"):
        y = 2 * z + own * x + other
        for data in {"x": x, "y": y}, {"x": x > 0, "y": y} if not own else {"x": y, "y": x}:
            table = lk.confounders(
                data | {"z": z, "noise": noise, "id": range(size)}, "x", "y"
            ).table
            assert table["confounder", "verdict"].rows() == [("z", verdict), ("noise", "unchanged")]
    labels = {
        name: np.digitize(z + random.normal(size=size), [-1, 0, 1]).astype(str) for name in "xy"
    }
    assert lk.confounders(labels | {"z": z}, "x", "y").verdict == "explains"
    assert (
        lk.confounders(
            {name: own > "1" for name, own in labels.items()} | {"z": z}, "x", "y"
        ).verdict
        == "explains"
    )


@pytest.mark.parametrize("kind", ["product", "slope by label", "code"])
def test_given_columns_may_act_together_or_be_codes(kind):
    random, alarms = np.random.default_rng(8), 0
    for _ in range(40):
        z, w = random.normal(size=(2, 400))
        if kind == "code":
            given = {"z": (code := random.integers(0, 40, 400))}
            shared = z[code]
        else:
            given = {"z": z, "w": w if kind == "product" else np.where(w > 0, "up", "down")}
            shared = z * (w if kind == "product" else np.sign(w))
        x, y = shared + random.normal(size=(2, 400))
        alarms += lk.independence({"x": x, "y": y} | given, "x", "y", list(given)).dependent
    assert alarms <= 6
