import polars as pl
import pytest

import likelier as lk


def test_it_foretells_the_loss_on_new_cases(Model, loans, applications, lending):
    result = lk.cross_validate(Model, loans, target="outcome", loss=lending, level=0.99)
    later = Model.fit(loans, target="outcome").evaluate(applications(50_000, seed=12), lending)
    for metric in "loss", "log_loss", "auc", "referral_rate":
        _, _, low, high = result.table.filter(metric=metric).row(0)
        assert low < later[metric] < high
    assert result.confusion[:, 1:].to_numpy().sum() == len(loans)
    assert result.table.equals(
        lk.cross_validate(Model, loans, target="outcome", loss=lending, level=0.99).table
    )


def test_held_out_rows_are_not_learnt_from(Model, random):
    data = {f"c{n}": random.integers(0, 150, 600) for n in range(8)} | {
        "y": random.integers(0, 2, 600)
    }
    assert lk.cross_validate(Model, data, target="y", categorical=list(data)[:-1])["auc"] < 0.58


def test_a_class_of_one_row_stays_in_training(Model, loans):
    data = pl.concat([loans, loans.head(1).with_columns(outcome=pl.lit("fraud"))])
    result = lk.cross_validate(Model, data, target="outcome")
    assert "one row of 'fraud'" in result.notes[-1]
    assert result.table["estimate"].is_finite().all()


def test_a_quota_and_a_loss_over_an_ignored_column(loans):
    table = {
        "yes": {"repaid": 0, "defaulted": "amount"},
        "no": {"repaid": "amount / 5", "defaulted": 0},
    }
    result = lk.cross_validate(
        lk.Scorecard, loans, "outcome", lk.Loss(table, 10), max_refer=30, ignore="amount"
    )
    assert result["referral_rate"] == pytest.approx(0.01)
    assert result.answer.endswith(("'yes'.", "'no'."))


def test_a_blank_amount_is_named_by_its_row(loans, saved):
    row = loans["income"].is_null().arg_max() + 2
    with pytest.raises(lk.LikelierError, match=f"data.csv, row {row}: 'income' is blank"):
        lk.cross_validate(
            lk.Scorecard,
            saved(loans),
            "outcome",
            lk.Loss.zero_one(["repaid", "defaulted"], "income"),
        )


def test_a_table_of_counts_does_as_well_as_its_cases(Model, loans):
    cases = loans["purpose", "housing", "late_payments", "outcome"]
    counts = cases.group_by(cases.columns, maintain_order=True).len("n")
    result = lk.cross_validate(Model, counts, target="outcome", weights="n")
    assert result.confusion[:, 1:].to_numpy().sum() == len(cases)
    assert result["auc"] == pytest.approx(
        lk.cross_validate(Model, cases, target="outcome")["auc"], abs=0.02
    )
    model = Model.fit(counts, target="outcome", weights="n")
    assert model.evaluate(counts)["auc"] == pytest.approx(model.evaluate(cases)["auc"])
