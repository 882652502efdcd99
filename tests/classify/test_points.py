import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

import likelier as lk


def holds(words, value):
    """Reads a row of the table as a person would."""
    if words == "blank" or value is None or isinstance(value, str):
        return ("blank" if value is None else value) in words.split(" or ")
    numbers = [float(own.replace(",", "")) for own in re.findall(r"[\d.,]+", words)]
    if words.startswith("under") or words.endswith("or more"):
        return (value < numbers[0]) == words.startswith("under")
    return words == "any value" or (
        numbers[0] <= value < numbers[1] if "under" in words else numbers[0] <= value <= numbers[-1]
    )


@pytest.mark.parametrize(
    ("options", "slack"),
    [
        ({"decimals": 9}, 1e-6),
        ({}, 6),
        ({"base": 0, "odds": 1, "double": 100, "good": "defaulted"}, 6),
    ],
)
def test_points_add_up_to_the_scaled_log_odds(options, slack, loans):
    model = lk.Scorecard.fit(loans, "outcome")
    (_, _, base), *rows = model.points(**options).table.rows()
    assert any("&" in term for term, _, _ in rows)
    totals = [
        base
        + sum(
            points
            for term, words, points in rows
            if all(map(holds, words.split(" & "), map(case.get, term.split(" & ")), strict=True))
        )
        for case in loans[:150].iter_rows(named=True)
    ]
    scale = {"base": 600, "odds": 50, "double": 20, "good": "repaid"} | options
    doublings = (model.log_odds(loans[:150], scale["good"]) - np.log(scale["odds"])) / np.log(2)
    assert_allclose(totals, scale["base"] + scale["double"] * doublings, atol=slack)


def test_refusals(loans, tickets):
    with pytest.raises(lk.LikelierError, match="two classes"):
        lk.Scorecard.fit(loans, "housing").points()
    with pytest.raises(lk.LikelierError, match="words of 'request'"):
        lk.Scorecard.fit(tickets.filter(tickets["team"] != "login"), "team").points()
    with pytest.raises(lk.LikelierError, match="double"):
        lk.Scorecard.fit(loans, "outcome").points(double=0)


def test_no_two_rows_read_alike(random):
    k = random.integers(0, 30, 3000)
    cases = {
        "x": 1e9 + k / 1000,
        "at": np.datetime64("2020-01-01", "ms") + 1000 * k,
        "y": random.random(3000) < k / 30,
    }
    cases["kind"] = [("blank", None, "a")[own // 10] for own in k]
    table = lk.Scorecard.fit(cases, "y", pairs=False).points(decimals=6).table
    assert not table["term", "value"].is_duplicated().any()
