"""What holds for every model."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

import likelier as lk


@pytest.fixture
def model(Model, loans):
    return Model.fit(loans, target="outcome")


@pytest.fixture
def three(loans):
    grade = pl.when(pl.col("outcome") == "defaulted").then(7).when(pl.col("amount") > 9000).then(2)
    return loans.with_columns(outcome=grade.otherwise(4))


@pytest.mark.parametrize("many", [False, True])
def test_evidence_sums_to_the_probabilities(Model, loans, three, many, small_batches):
    data = three if many else loans
    model = Model.fit(data, target="outcome")
    sums = (
        model.explain(data)
        .group_by("row", "class")
        .agg(pl.col("evidence").sum())
        .sort("row", "class")
    )
    sums = sums["evidence"].to_numpy().reshape(len(data), -1)
    p = model.predict_proba(data)
    assert_allclose(softmax(sums, axis=1), p, atol=1e-12)
    assert model.classes == ([2, 4, 7] if many else ["defaulted", "repaid"])
    if many:
        assert_allclose(1 / (1 + np.exp(-model.log_odds(data, of=4))), p[:, 1], atol=1e-12)
    else:
        assert_allclose(sums[:, 1], model.log_odds(data), atol=1e-12)
    assert model.explain(data, [2500]).equals(model.explain(data).filter(row=2500))


def test_discriminants_give_the_same_regions(model, loans):
    best = model.predict_proba(loans).argmax(axis=1)
    for kind in "posterior", "joint", "risk":
        assert (model.discriminants(loans, kind).argmax(axis=1) == best).all()
    assert ((model.log_odds(loans) > 0) == best).all()
    assert (model.predict(loans) == np.array(model.classes)[best]).all()


@pytest.mark.parametrize("quota", [None, 25])
def test_decisions_follow_the_general_rule(model, loans, quota, small_batches):
    table = {
        "yes": {"repaid": 0, "defaulted": "0.6 * amount"},
        "no": {"repaid": "amount / 9", "defaulted": 0},
    }
    loss = lk.Loss(table, refer=400)
    general = lk.decide(model.predict_proba(loans), loss, model.classes, loans, quota)
    assert model.decide(loans, loss, max_refer=quota).equals(general)


def test_reasons_are_the_strongest_evidence_for_the_action(model, loans, lending):
    cases = loans.head(150)
    evidence = model.explain(cases).filter(pl.col("class") == "repaid", pl.col("term") != "(prior)")
    for row, case in enumerate(model.decide(cases, lending, reasons=2).iter_rows(named=True)):
        own = evidence.filter(row=row)
        support = {
            "approve": own["evidence"],
            "decline": -own["evidence"],
            "refer": own["evidence"].abs(),
        }
        order = support[case["action"]].arg_sort(descending=True)
        for reason, position in zip([case["reason_1"], case["reason_2"]], order, strict=False):
            _, term, value, _, amount = own.row(position)
            if support[case["action"]][position] <= np.log(1.05):
                assert reason is None or reason.startswith("no column speaks for it")
                continue
            opening, _, ending = reason.rpartition(": ")
            assert opening == " with ".join(
                map(" ".join, zip(term.split(" & "), value.split(" & "), strict=True))
            )
            assert ending.endswith("odds of repaid" if amount > 0 else "odds of defaulted")
            if not ending.startswith("over"):
                assert float(ending.split()[0].replace(",", "")) == pytest.approx(
                    np.exp(abs(amount)), rel=0.05
                )


def test_reasons_among_many_classes_name_the_rival(Model, three):
    decided = (
        Model.fit(three, target="outcome")
        .decide(three.filter(outcome=2), reasons=1)
        .filter(action=2)
    )
    assert decided["reason_1"].str.contains(r"times the odds of class 2 against class [47]$").all()


def test_an_unseen_category_gives_no_evidence(model, loans):
    new = loans.head(3).with_columns(purpose=pl.lit("yacht"))
    with pytest.warns(lk.LikelierWarning, match="3 cells .* never saw, in 'purpose'"):
        evidence = model.explain(new)
    assert not evidence.filter(pl.col("term").str.contains("purpose"))["evidence"].to_numpy().any()


def test_scaling_one_column_changes_nothing_else(Model, model, loans):
    scaled = loans.with_columns(pl.col("card_use") * 1e6)
    assert_allclose(
        Model.fit(scaled, target="outcome").predict_proba(scaled),
        model.predict_proba(loans),
        atol=1e-9,
    )


def test_a_weight_is_a_repeated_row(Model, loans, random):
    weights = random.integers(0, 4, len(loans))
    repeated = loans[random.permutation(np.repeat(np.arange(len(loans)), weights))]
    weighted = Model.fit(loans.with_columns(w=weights), target="outcome", weights="w")
    assert_allclose(
        weighted.predict_proba(loans),
        Model.fit(repeated, target="outcome").predict_proba(loans),
        atol=1e-8,
    )
    by_weight = weighted.evaluate(loans.with_columns(w=weights), weights="w").table[:, 1:]
    assert_allclose(by_weight, weighted.evaluate(repeated).table[:, 1:], atol=1e-8)


def test_other_priors_shift_the_odds(Model, model, loans):
    shifted = Model.fit(loans, target="outcome", priors={"repaid": 0.5, "DEFAULTED": 0.5})
    share = (loans["outcome"] == "repaid").mean()
    assert_allclose(model.log_odds(loans) - shifted.log_odds(loans), np.log(share / (1 - share)))


@pytest.mark.parametrize("rows", [2, 3, 11, 200])
def test_constant_columns_and_a_class_of_one_row(Model, random, rows):
    data = {
        "same": [0.1] * rows,
        "word": ["a"] * rows,
        "x": random.normal(size=rows),
        "y": ["odd"] + ["usual"] * (rows - 1),
    }
    p = Model.fit(data, target="y").predict_proba(data | {"same": [5] * rows})
    assert_allclose(p.sum(axis=1), 1)


def test_no_features_give_the_prior(Model):
    assert_allclose(
        Model.fit({"y": list("aaab")}, target="y").predict_proba({"z": [1]}), [[0.75, 0.25]]
    )


def test_identifiers_carry_no_evidence(Model, model, loans, random):
    count = len(loans)
    ordered = (
        loans.sort("outcome")
        .with_row_index("position")
        .with_columns(
            ref=pl.Series([f"K{n}" for n in random.permutation(count)]),
            application=np.cumsum(random.integers(1, 9, count)),
            customer_id=random.choice(10**9, count, replace=False),
        )
    )
    fitted = Model.fit(ordered, target="outcome")
    assert fitted.features == model.features
    said = " ".join(note for note in fitted.notes if "as an identifier" in note)
    assert all(repr(name) in said for name in ("position", "ref", "customer_id", "application"))
    assert (
        "position"
        in Model.fit(lk.scan(ordered, types={"position": "number"}), target="outcome").features
    )


@pytest.mark.parametrize(
    "leak",
    [
        pl.col("outcome").str.to_uppercase(),
        (pl.col("outcome") == "repaid") * 9 + pl.col("card_use"),
    ],
)
def test_a_leak_is_named(Model, model, loans, leak):
    assert not model.notes
    assert (
        "'status' all but restates"
        in Model.fit(loans.with_columns(status=leak), target="outcome").notes[0]
    )


def test_dates_are_dealt_with_and_said(Model, loans):
    days = [date(2020, 1, 1) + timedelta(n // 3) for n in range(len(loans))]
    model = Model.fit(loans.with_columns(opened=pl.Series(days)), target="outcome")
    assert "dates in 'opened'" in model.notes[0]
    latest, later = (loans.head(5).with_columns(opened=day) for day in (days[-1], date(2040, 1, 1)))
    assert_allclose(model.predict_proba(latest), model.predict_proba(later))


def test_spellings_of_a_label_are_one(Model, model, loans):
    every = pl.int_range(pl.len()) % 9 == 0
    untidy = loans.with_columns(
        pl.when(every).then(" " + pl.col(name).str.to_uppercase()).otherwise(name).alias(name)
        for name in ("outcome", "purpose")
    )
    fitted = Model.fit(untidy.rename(str.upper), target="outcome")
    assert fitted.classes == model.classes
    assert "as one label" in fitted.notes[0]
    assert_allclose(fitted.predict_proba(untidy), model.predict_proba(loans), atol=1e-9)


def test_item_codes_that_differ_in_case_stay_apart(Model):
    codes = [f"{n}{letter}" for n in range(100, 115) for letter in "aA"] * 20
    model = Model.fit({"item": codes, "y": [code[-1] == "a" for code in codes]}, target="y")
    assert model.predict({"item": ["100a", "100A"]}).tolist() == [True, False]


def test_the_models_types_rule_in_a_one_row_file(Model, saved, random):
    rows = [
        f"{zip_};{country};{day}/03/2024;{amount},5;"
        f"{'x' if (zip_ == '007') ^ (random.random() < 0.2) else 'y'}"
        for zip_, country, day, amount in zip(
            random.choice(["007", "70", "A7"], 400),
            random.choice(["NA", "ZA", "US"], 400),
            random.integers(1, 29, 400),
            random.integers(0, 3000, 400),
            strict=True,
        )
    ]
    model = Model.fit(saved("\n".join(["zip;country;day;amount;y", *rows])), target="y")
    expected = model.predict_proba(
        {"zip": "007", "country": "NA", "day": date(2024, 3, 4), "amount": 1234}
    )
    with pytest.warns(lk.LikelierWarning):
        read = model.explain(saved("ZIP;Country;day;amount\n007;NA;04/03/2024;1.234\n", "one.csv"))
    assert read.filter(term="country")["value"][0] == "NA"
    assert_allclose(
        softmax(
            read.group_by("class", maintain_order=True)
            .agg(pl.sum("evidence"))["evidence"]
            .to_numpy()
        ),
        expected[0],
    )
    # A spreadsheet has turned the code into a number.
    assert_allclose(
        model.predict_proba({"zip": 7, "country": "NA", "day": date(2024, 3, 4), "amount": 1234}),
        expected,
    )


def test_every_kind_of_source_gives_one_model(Model, model, loans, saved, tmp_path):
    loans.write_parquet(tmp_path / "loans.parquet")
    pandas = loans.to_pandas()
    sources = [
        saved(loans),
        tmp_path / "loans.parquet",
        loans.lazy(),
        loans.to_arrow(),
        pandas,
        pandas.convert_dtypes(),
        pandas.astype({"purpose": "category", "months": "category", "housing": object}),
        loans.to_dict(as_series=False),
        loans.cast({pl.String: pl.Categorical, pl.Float64: pl.Float32}),
    ]
    for source in sources:
        assert_allclose(
            Model.fit(source, target="outcome").predict_proba(loans),
            model.predict_proba(loans),
            atol=1e-9,
        )
        assert_allclose(model.predict_proba(source), model.predict_proba(loans), atol=1e-9)


def test_threads_change_nothing(Model, applications):
    data = applications(150_001, seed=3)
    one, two = (Model.fit(data, target="outcome", threads=n) for n in (1, 2))
    with ThreadPoolExecutor(3) as pool:
        for p in pool.map(two.predict_proba, [data] * 3):
            assert (p == one.predict_proba(data, threads=1)).all()


def test_no_rows(Model, model, loans, lending, saved):
    for empty in loans.clear(), saved(loans.clear()):
        assert model.predict_proba(empty).shape == (0, 2)
        assert (
            model.decide(empty, lending, reasons=2, max_refer=1).schema
            == model.decide(loans, lending, 2).schema
        )
        assert model.explain(empty).shape == (0, 5)
        with pytest.raises(lk.LikelierError, match="no rows"):
            Model.fit(empty, target="outcome")
        with pytest.raises(lk.LikelierError, match="no rows"):
            model.evaluate(empty)


def test_rows_without_a_class_are_left_out(Model, model, loans):
    fitted = Model.fit(
        pl.concat([loans.head(7).with_columns(outcome=None), loans], how="vertical_relaxed"),
        target="outcome",
    )
    assert fitted.notes == ("Left out 7 rows with a blank 'outcome'.",)
    assert_allclose(fitted.predict_proba(loans), model.predict_proba(loans), atol=1e-12)


def test_kept_columns_give_way_to_ours(model, loans):
    decided = model.decide(
        loans.head(2).with_columns(Action=pl.lit("old")), keep=["action", "amount"]
    )
    assert decided.columns[:3] == ["input_Action", "amount", "action"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "outcom"}, "Did you mean 'outcome'"),
        ({"target": "card_use"}, "must hold classes"),
        ({"ignore": "nothing"}, "no column 'nothing'"),
        ({"weights": "income"}, r"Row \d+ .*weight 'income' is blank"),
        ({"priors": {"repaid": 1}}, "the classes are"),
        ({"priors": [0.9, 0.9]}, "sum to 1"),
        ({"threads": 0}, "threads must be"),
    ],
)
def test_bad_arguments(Model, loans, options, message):
    with pytest.raises(lk.LikelierError, match=message):
        Model.fit(loans, **{"target": "outcome"} | options)


def test_bad_new_cases(model, loans):
    with pytest.raises(lk.LikelierError, match="no column 'months' .* which the model needs"):
        model.predict(loans.drop("months"))
    with pytest.raises(lk.LikelierError, match="Row 0 .*'amount': 'lots' is not a number"):
        model.predict(loans.with_columns(amount=pl.lit("lots")))
    with pytest.raises(lk.LikelierError, match="Row 0 .*the class 'lost'"):
        model.evaluate(loans.with_columns(outcome=pl.lit("lost")))


def test_kernels_stay_in_bounds_and_load_from_the_cache(tmp_path):
    script = """
import numpy as np, likelier as lk
random = np.random.default_rng(0)
for rows in 2, 3, 5, 70, 1025, 2050:
    x = random.normal(size=rows)
    x[1::7] = np.nan
    data = {"x": x, "n": random.poisson(1, rows), "c": random.choice(list("abcd"), rows)}
    data["y"] = np.arange(rows) % 3
    for model in lk.Scorecard.fit(data, "y"), lk.NaiveBayes.fit(data, "y", numeric={"n": "multinomial"}):
        assert model.decide(data, reasons=2).height == rows
"""
    settings = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    for _ in range(2):
        assert (
            subprocess.run([sys.executable, "-c", script], env=settings, check=False).returncode
            == 0
        )


def test_a_lone_column_that_counts_up_is_no_identifier(Model):
    assert Model.fit({"age": range(18, 78), "y": np.arange(18, 78) > 50}, target="y").features == [
        "age"
    ]
