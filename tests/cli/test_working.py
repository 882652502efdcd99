"""What whole jobs need of the commands."""

import json

import polars as pl
import pytest

import likelier as lk


def test_a_percentage_is_of_the_mean_or_the_total(run):
    amounts = pl.read_csv("loans.csv")["amount"]
    expected = lk.sample_size("loans.csv", "amount", margin=0.05 * amounts.mean()).n
    for more in "", "--total":
        assert (
            json.loads(run(f"sample-size loans.csv amount --margin 5% --json {more}").stdout)[0][
                "n"
            ]
            == expected
        )
    assert "1,068 rows" in run("sample-size --margin 3%").stdout
    assert "share of the mean" in run("sample-size --margin 3% --sd 5", 2).stderr


def test_a_derived_column_is_like_a_stored_one(run):
    rows = pl.read_csv("loans.csv").with_columns(burden=pl.col("amount") / pl.col("income"))
    rows.write_csv("stored.csv")
    for line in (
        "estimate {} burden --by housing",
        "sample {} -n 20 --size burden --min-size 0.1 --seed 1",
    ):
        derived = run(line.format("loans.csv") + " --derive 'burden=Amount / income' --json")
        assert json.loads(derived.stdout) == json.loads(
            run(line.format("stored.csv") + " --json").stdout
        )
    assert "already has" in run("estimate loans.csv amount --derive amount=1", 2).stderr


def test_stakes_are_the_reason_where_the_evidence_is_against(run):
    model = lk.Scorecard.fit("loans.csv", "outcome")
    loss = lk.Loss(
        {
            "approve": {"repaid": 0, "defaulted": "amount"},
            "decline": {"repaid": 100, "defaulted": 0},
        }
    )
    found = model.decide("applicants.csv", loss, reasons=1, keep="amount")
    found = found.filter(pl.col("p_defaulted") < 0.05, action="decline")
    amount, reason = found.filter(pl.col("amount") < 9900)["amount", "reason_1"].row(0)
    assert reason == f"the stakes: a mistake on defaulted costs {amount // 100} times one on repaid"


def test_explain_gives_each_actions_loss_and_decide_keeps_columns(run):
    common = "applicants.csv --history loans.csv --target outcome --loss loss.csv"
    decided = json.loads(run(f"decide {common} --keep amount --reasons 0 --json").stdout)[1]
    assert list(decided)[:2] == ["amount", "action"]
    assert f"Row 1: {decided['action']} has the least" in run(f"explain {common} --row 1").stdout


def test_python_takes_what_the_command_takes(run):
    model = lk.NaiveBayes.fit("loans.csv", "outcome")
    assert model.decide("applicants.csv", "loss.csv").equals(
        model.decide("applicants.csv", lk.Loss.read("loss.csv"))
    )
    referred = (
        model.decide("applicants.csv", lk.Loss.read("loss.csv", refer=1), max_refer="5%")["action"]
        == "refer"
    )
    assert referred.sum() == 10


def test_one_message_of_a_mailbox_has_a_path(run):
    assert "has 1 spam" in run("mail train --spam junk.mbox:3 --db m.db").stdout
    assert "no message 9999" in run("mail train --spam junk.mbox:9999 --db m.db", 2).stderr


def test_returns_are_noted_and_can_be_left_out(run, saved):
    saved("order,item,Qty\n1,tea,2\n1,jam,1\nC1,tea,-2\n", "lines.csv")
    line = "itemsets lines.csv --basket order --item item --min-count 1"
    assert "Took 1 line with a 'Qty' of 0 or less" in run(line).stderr
    assert "of 1 basket " in run(f"{line} --quantity qty").stdout


@pytest.mark.parametrize("name", ["^a$", "*"])
@pytest.mark.parametrize(
    "column", ["application", "amount", "purpose", "income", "card_use", "outcome"]
)
def test_no_name_is_a_pattern(run, name, column):
    rows = pl.read_csv("loans.csv", n_rows=300)
    rows.columns = [name if own == column else own for own in rows.columns]
    lk.write(rows, "odd.csv")
    for line in (
        "decide odd.csv --history odd.csv --target outcome --out o.csv",
        "drift odd.csv --history odd.csv --target outcome --method naive-bayes",
        "estimate odd.csv income --by purpose",
        "estimate odd.csv outcome --by purpose",
        "sample odd.csv -n 20 --strata purpose --out o.parquet",
        "relate odd.csv",
        "relate odd.csv purpose outcome",
        "itemsets odd.csv --min-support 0.3",
    ):
        assert run(line.replace(column, f"'{name}'")).stdout
