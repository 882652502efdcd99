import json

import pytest

import likelier as lk


@pytest.mark.parametrize(
    ("line", "call"),
    [
        (
            "estimate loans.csv Income --by housing,purpose",
            lambda f: lk.mean(f, "income", by=["housing", "purpose"]),
        ),
        (
            "estimate loans.csv outcome --level 90%",
            lambda f: lk.proportion(f, "outcome", level=0.9),
        ),
        (
            "estimate loans.csv months --value 12 --prior 2,38",
            lambda f: lk.proportion(f, "months", 12, prior=lk.Beta(2, 38)),
        ),
        ("estimate loans.csv amount -p 0.5,90%", lambda f: lk.quantile(f, "amount", [0.5, 0.9])),
        (
            "estimate loans.csv amount --denominator income",
            lambda f: lk.ratio(f, "amount", "income"),
        ),
        (
            "estimate loans.csv amount --statistic median --bootstrap",
            lambda f: lk.bootstrap(f, "median", "amount"),
        ),
        ("fit loans.csv income", lambda f: lk.fit(f, "income")),
        (
            "fit loans.csv amount --family gamma --fixed shape=2",
            lambda f: lk.fit(f, "amount", "gamma", fixed={"shape": 2}),
        ),
        (
            "compare loans.csv outcome --by purpose --value repaid",
            lambda f: lk.compare(f, "outcome", "purpose", "repaid"),
        ),
        (
            "simulate loans.csv income -n 30 --estimator median",
            lambda f: lk.simulate("median", f, column="income", n=30),
        ),
    ],
)
def test_commands_give_the_librarys_answer(run, line, call):
    expected = call("loans.csv")
    assert json.loads(run(f"{line} --json").stdout) == expected.table.to_dicts()
    assert run(line).stdout.startswith(expected.answer)


def test_yes_and_no_mark_what_was_observed(run):
    result = run(
        "fit - days --family exponential --observed failed --json",
        input="days;failed\n3,5;Yes\n4,5;no\n",
    )
    assert json.loads(result.stdout)[0]["estimate"] == pytest.approx(1 / 8)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("estimate loans.csv incme", "Did you mean 'income'"),
        ("estimate loans.csv amount --statistic total --value 3", "--value is not for the total"),
        ("estimate loans.csv outcome --prior strong", "--prior"),
        ("compare loans.csv amount", "--by"),
        ("simulate 'gamma(2)'", "gamma(shape, rate)"),
        ("simulate 'gamma(2, 1)' -n few", "n must be"),
    ],
)
def test_bad_input_exits_2(run, line, message):
    assert message in run(line, 2).stderr
