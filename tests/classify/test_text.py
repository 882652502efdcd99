import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.pipeline import make_pipeline

import likelier as lk


def peer(model, known, new):
    counter = CountVectorizer(token_pattern=r"\w+")
    return (
        make_pipeline(counter, model)
        .fit(known["request"], known["team"])
        .predict_proba(new["request"])
    )


@pytest.mark.parametrize(
    ("numeric", "Theirs"), [("multinomial", MultinomialNB), ("bernoulli", BernoulliNB)]
)
def test_naive_bayes_is_the_textbook_model(tickets, numeric, Theirs):
    known = tickets[:600].select("request", "team")
    new = tickets[600:].with_columns(pl.col("request").str.to_uppercase() + ", unheard!")
    model = lk.NaiveBayes.fit(
        known, "team", text="request", numeric={"request": numeric}, alpha=0.5
    )
    assert_allclose(model.predict_proba(new), peer(Theirs(alpha=0.5), known, new), rtol=1e-9)


def test_a_scorecard_is_near_logistic_regression_and_gains_from_other_columns(tickets):
    known, new = tickets[:600], tickets[600:]
    alone, beside = (
        log_loss(new["team"], lk.Scorecard.fit(known, "team", ignore=own).predict_proba(new))
        for own in ("days_since_order", None)
    )
    assert beside < alone < 1.1 * log_loss(new["team"], peer(LogisticRegression(), known, new))


def test_words_that_tell_nothing_earn_no_confidence(tickets, random):
    noise = tickets.select("request", team=random.choice(["a", "b"], tickets.height, p=[0.8, 0.2]))
    assert lk.Scorecard.fit(noise[:600], "team").predict_proba(noise[600:])[:, 0].std() < 0.04


def test_free_text_is_recognised_and_labels_are_not(Model, tickets):
    assert any("free text" in own for own in Model.fit(tickets, "team").notes)
    labels = tickets.with_columns(request="a long label that says " + pl.col("team").shift(1))
    assert not any("free text" in own for own in Model.fit(labels, "team").notes)


@pytest.mark.parametrize(
    ("yes", "no", "filler", "gap"),
    [("ПРИЗ", "отчёт", ["мы", "вы", "да"], " "), ("奖", "会", list("我你的是了在"), "")],
)
def test_reasons_name_the_words_in_any_script(Model, random, yes, no, filler, gap):
    labels = ["yes", "no"] * 100
    texts = [gap.join([*random.choice(filler, 8), yes if own == "yes" else no]) for own in labels]
    model = Model.fit({"note": texts, "label": labels}, "label", text="note")
    decided = model.decide({"note": [yes, no]}, reasons=1)
    assert decided["action"].to_list() == ["yes", "no"]
    assert f'"{yes.lower()}"' in decided["reason_1"][0]


def test_evidence_adds_up_and_a_blank_gives_none(Model, tickets):
    model = Model.fit(tickets, "team")
    new = pl.DataFrame({"days_since_order": 7, "request": ["late parcel", None, "", "unheard"]})
    evidence = model.explain(new)
    sums = evidence.group_by("row", "class").agg(pl.sum("evidence")).sort("row", "class")
    odds = np.exp(sums["evidence"].to_numpy().reshape(4, 3))
    assert_allclose(model.predict_proba(new), odds / odds.sum(axis=1, keepdims=True))
    assert_allclose(odds[2:], odds[[1, 1]])


def test_a_weight_is_a_repeated_row(Model, tickets, random):
    weighted = tickets.with_columns(times=random.integers(1, 3, tickets.height))
    repeated = tickets[np.repeat(np.arange(tickets.height), weighted["times"])]
    assert_allclose(
        Model.fit(weighted, "team", weights="times", text="request").predict_proba(tickets),
        Model.fit(repeated, "team", text="request").predict_proba(tickets),
        atol=1e-4,
    )


def test_naive_bayes_merges_exactly(tickets, small_batches):
    tickets = pl.concat([tickets] * 3).with_columns(
        pl.format("{} n{}", "request", pl.row_index() // 9)
    )
    first, second, both = (
        lk.NaiveBayes.fit(own, "team", text="request")
        for own in (tickets[:500], tickets[500:], tickets)
    )
    assert_allclose((first + second).predict_proba(tickets), both.predict_proba(tickets))
    assert_allclose((both - second).predict_proba(tickets), first.predict_proba(tickets))


def test_a_model_comes_back_whole_from_a_file_and_without_the_words(
    Model, tickets, saved, tmp_path
):
    model = Model.fit(saved(tickets), "team")
    model.save(tmp_path / "model.json")
    assert "parcel" not in (tmp_path / "model.json").read_text()
    expected = Model.fit(tickets, "team").decide(tickets, reasons=2)
    assert lk.load(tmp_path / "model.json").decide(tickets, reasons=2).equals(expected)


def test_cross_validation_reads_the_text(Model, tickets):
    table = lk.cross_validate(Model, tickets, target="team").table
    assert table.filter(metric="accuracy")["estimate"].item() > 0.8
