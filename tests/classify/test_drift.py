import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import likelier as lk


def moved(result):
    return set(result.table.filter(pl.col("verdict") != "stable")["column"]) - {"(score)"}


def test_the_figures_are_the_textbooks(Model, random):
    old, new = (
        random.choice(list("abc"), 4000, p=[0.5, 0.3, 0.2]),
        random.choice(list("abc"), 3000, p=[0.45, 0.3, 0.25]),
    )
    found = (
        Model.fit({"x": old, "y": random.random(4000) < 0.5}, "y")
        .drift({"x": new})
        .table.filter(column="x")
    )
    counts = np.array([np.unique(own, return_counts=True)[1] for own in (old, new)])
    before, now = counts / counts.sum(axis=1, keepdims=True)
    assert_allclose(found["psi"], (now - before) @ np.log(now / before), rtol=0.005)
    assert_allclose(found["p_value"], stats.chi2_contingency(counts).pvalue)
    assert found[0, "change"].startswith("c: from")


@pytest.mark.parametrize("rows", [1, 25, 1500])
def test_false_alarms_are_rare(Model, rows, applications, random):
    def cases(count, seed):
        shops = random.zipf(1.3, count) % 3000
        return (
            applications(count, seed)
            .drop("application")
            .with_columns(shop=np.char.add("s", shops.astype(str)))
        )

    alarms = [
        Model.fit(cases(1500, seed), "outcome").drift(cases(rows, 100 + seed)).drifted
        for seed in range(60)
    ]
    assert sum(alarms) <= 7


@pytest.mark.parametrize(
    "change",
    [
        pl.col("income") * 1.3,
        pl.col("purpose").replace("car", "yacht"),
        pl.when(pl.col("late_payments") == 0).then("months").alias("months"),
        (pl.col("card_use") - pl.col("card_use").mean()) * 1.6 + pl.col("card_use").mean(),
    ],
    ids=["shift", "new category", "blanks", "spread"],
)
def test_the_changed_column_comes_first(Model, change, loans, applications):
    result = Model.fit(loans, "outcome").drift(applications(1500, seed=3).with_columns(change))
    assert moved(result) == {change.meta.output_name()}
    assert change.meta.output_name() in result.table["column"][:2]
    assert change.meta.output_name() in result.answer


def test_other_words_are_noticed(Model, tickets):
    model, new = Model.fit(tickets[:600], "team"), tickets[600:]
    assert not model.drift(new).drifted
    assert moved(
        model.drift(new.with_columns(pl.col("request").str.replace_all("invoice", "bill")))
    ) == {"request"}


def test_new_shares_are_found_though_columns_overlap(Model, random):
    def cases(count, shares):
        y = random.choice(3, count, p=shares)
        x, z = random.normal([y > 0, y > 1])
        return pl.DataFrame(
            {f"x{n}": x + random.normal(0, 0.1, count) for n in range(4)} | {"z": z, "y": y}
        )

    truth, tables = np.array([0.2, 0.3, 0.5]), []
    for _ in range(40):
        model = Model.fit(cases(3000, [0.6, 0.3, 0.1]), "y")
        result = model.drift(cases(2000, truth).drop("y"))
        tables.append(result.shares["estimate", "low", "high"].to_numpy().T)
    estimate, low, high = np.stack(tables, axis=1)
    assert_allclose(estimate.mean(axis=0), truth, atol=0.025)
    assert ((low < truth) & (truth < high)).mean() > 0.88
    assert result.table.filter(column="(score)")[0, "psi"] > 0.1
    assert_allclose(model.with_priors(result.priors).priors, estimate[-1])


def test_idle_columns_give_no_shares(Model, random):
    frame = pl.DataFrame(random.normal(size=(2000, 30))).with_columns(y=random.random(2000) < 0.3)
    result = Model.fit(frame[:1000], "y").drift(frame[1000:])
    assert "cannot be estimated" in " ".join(result.notes)
    with pytest.raises(lk.LikelierError, match="cannot be estimated"):
        result.priors  # noqa: B018


def test_it_depends_on_neither_saving_nor_priors_nor_batches(Model, loans, tmp_path, request):
    model, new = Model.fit(loans[:500], "outcome"), loans[500:]
    model.with_priors("uniform").save(tmp_path / "model.json")
    expected = model.drift(new).table["psi", "p_value"]
    request.getfixturevalue("small_batches")
    assert_allclose(
        lk.load(tmp_path / "model.json").drift(new).table["psi", "p_value"], expected, rtol=1e-7
    )
    twice = model.drift(pl.concat([new, new])).table["psi", "p_value"]
    assert_allclose(
        model.drift(new.with_columns(n=2), weights="n").table["psi", "p_value"], twice, rtol=1e-7
    )


@pytest.mark.parametrize(
    "options", [{"numeric": "multinomial"}, {"numeric": "binned"}, {"joint": ["income", "housing"]}]
)
def test_training_rows_are_plausible_under_every_likelihood(options, loans):
    result = lk.NaiveBayes.fit(loans, "outcome", **options).drift(loans)
    assert result.table["psi"].max() < 0.01
    assert_allclose(result.shares["estimate"], result.shares["before"], atol=0.005)


def test_no_rows_are_refused(Model, loans):
    with pytest.raises(lk.LikelierError, match="no rows"):
        Model.fit(loans, "outcome").drift(loans[:0])


@pytest.mark.parametrize("numeric", ["gaussian", "multinomial"])
def test_rare_large_values_raise_no_alarm(numeric, random):
    def cases(count):
        values = random.lognormal(0, 1.5, (count, 20)) * (random.random((count, 20)) < 0.1)
        return pl.DataFrame(values).with_columns(y=random.random(count) < 0.3)

    models = (lk.NaiveBayes.fit(cases(3000), "y", numeric=numeric) for _ in range(20))
    assert sum(own.drift(cases(rows)).drifted for own in models for rows in (40, 200, 2000)) <= 6


def test_a_constant_that_changes_is_noticed(Model, loans, tmp_path):
    Model.fit(loans.with_columns(c=1), "outcome").save(tmp_path / "model.json")
    model = lk.load(tmp_path / "model.json")
    assert [moved(model.drift(loans.with_columns(c=own))) for own in (1, 9)] == [set(), {"c"}]
