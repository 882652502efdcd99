import numpy as np
import pytest
from scipy import special, stats

import likelier as lk


def rates(hits, trials, **arguments):
    return lk.compare(
        {"g": range(len(hits)), "k": hits, "n": trials}, "k", by="g", trials="n", **arguments
    )


@pytest.mark.parametrize(
    ("hits", "trials"),
    [
        ([3, 7], [10, 10]),
        ([0, 0], [5, 900]),
        ([50_000, 50_384], [10**6] * 2),
        ([2, 300_000], [9, 10**6]),
    ],
)
def test_two_rates_have_the_exact_chance(hits, trials):
    (a, c), (b, d) = np.array(hits) + 1, np.array(trials) - hits + 1
    i = np.arange(c)
    exact = np.exp(
        special.betaln(a + i, b + d)
        - np.log(d + i)
        - special.betaln(1 + i, d)
        - special.betaln(a, b)
    ).sum()
    result = rates(hits, trials, prior=lk.Beta(1, 1))
    assert result.table["p_best"].to_list() == pytest.approx([1 - exact, exact], abs=2e-6)
    assert result.differences[0, "p_above"] == pytest.approx(exact, abs=1e-7)


def check_against(draws, result, sign):
    best = (sign * draws).max(axis=1, keepdims=True)
    np.testing.assert_allclose(
        result.table["p_best"], (sign * draws == best).mean(axis=0), atol=0.005
    )
    np.testing.assert_allclose(
        result.table["expected_loss"], (best - sign * draws).mean(axis=0), 0.03, 1e-4
    )
    for one, other, estimate, low, high, above in result.differences.head(3).rows():
        gaps = draws[:, int(one)] - draws[:, int(other)]
        assert estimate == pytest.approx(gaps.mean(), abs=0.01 * gaps.std())
        assert [(gaps < low).mean(), (gaps > high).mean(), (gaps > 0).mean()] == pytest.approx(
            [0.025, 0.025, above], abs=0.004
        )


@pytest.mark.parametrize("groups", [3, 60])
@pytest.mark.parametrize(("best", "sign"), [("highest", 1), ("lowest", -1)])
def test_rates_agree_with_simulation(groups, best, sign, random):
    trials = random.choice([3, 40, 5000], groups)
    hits = random.binomial(trials, 0.3)
    draws = random.beta(hits + 0.5, trials - hits + 0.5, (150_000, groups))
    check_against(draws, rates(hits, trials, best=best), sign)


@pytest.mark.parametrize("groups", [2, 4, 20])
def test_means_agree_with_simulation(groups, random):
    samples = [
        random.normal(100, random.uniform(1, 5), random.choice([6, 300])) for _ in range(groups)
    ]
    data = {"g": np.repeat(range(groups), list(map(len, samples))), "x": np.concatenate(samples)}
    draws = np.array(
        [x.mean() + stats.sem(x) * random.standard_t(len(x) - 1, 300_000) for x in samples]
    )
    check_against(draws.T, lk.compare(data, "x", by="g", baseline=1), 1)


def test_a_prior_for_means_is_each_groups_update():
    prior, data = lk.NormalInverseGamma(0, 2, 2, 2), {"g": list("aabbb"), "x": [1, 2, 4, 2, 3.5]}
    found = lk.compare(data, "x", by="g", prior=prior).table.row(1, named=True)
    assert (found["low"], found["high"]) == pytest.approx(prior.update([4, 2, 3.5]).interval())


def test_groups_too_small_take_no_part():
    data = {"g": list("aaabbbc"), "x": [1, 2, 3, 2, 3, 5, 9]}
    assert lk.compare(data, "x", by="g").table["p_best"].is_null().to_list() == [False, False, True]
    with pytest.raises(lk.LikelierError, match="not two groups"):
        lk.compare({"g": list("aaab"), "x": [1, 2, 3, 4]}, "x", by="g")
    with pytest.raises(lk.LikelierError, match="Which value"):
        lk.compare(data, "g", by="x")


def test_a_group_with_no_trials_cannot_win():
    result = rates([0, 40, 50], [0, 1000, 1000])
    assert result.table[0, "p_best"] is None
    assert result.answer.startswith("2 is likeliest")
    assert "leaves out the rows for '0'" in result.answer
