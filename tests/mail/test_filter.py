import base64
import email
import gzip
import mailbox
import math
import re
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

import likelier as lk
from likelier.mail.calibration import Calibration
from likelier.mail.mailboxes import messages

PITCH = b"winner prize free cash claim urgent offer cheap pills guaranteed click lottery\n"


def test_new_mail_is_sorted(trained, spam, ham):
    table = trained.classify(spam[60:] + ham[60:]).table
    assert table.columns == ["source", "verdict", "p_spam"]
    p, verdicts = table["p_spam"].to_numpy(), table["verdict"].to_list()
    assert (p[:20, None] > p[20:]).mean() > 0.98
    assert ("ham" in verdicts[:20], "spam" in verdicts[20:]) == (False, False)
    assert verdicts.count("unsure") <= 10


def test_the_verdict_has_the_least_expected_loss(trained, spam, ham, random):
    for lost, missed, unsure in random.exponential([9, 1, 0.05], (10, 3)):
        own = lk.SpamFilter(trained.path, lost_ham=lost, missed_spam=missed, unsure=unsure)
        table, turns = own.classify(spam[60:] + ham[60:]).table, own.stats()
        p = table["p_spam"].to_numpy()
        best = np.argmin([missed * p, 0 * p + unsure, lost * (1 - p)], axis=0)
        assert table["verdict"].to_list() == [("ham", "unsure", "spam")[at] for at in best]
        assert np.array_equal(best, 1 - (p <= turns.ham_up_to) + (p > turns.spam_above))


def test_with_little_training_it_is_unsure(tmp_path, spam, ham):
    own = lk.SpamFilter(tmp_path / "new" / "mail.db")
    assert own.judge(spam[0])[1:] == ("unsure", 0.5)
    assert not own.path.parent.exists()
    own.train(spam=spam, ham=ham[:9])
    result = own.classify(spam[0])
    assert result.verdict == "unsure"
    assert "10 messages of each kind" in result.notes[0]


def test_labels_that_mean_nothing_earn_no_confidence(tmp_path, letters):
    mail, own = letters("ham", 400, seed=3), lk.SpamFilter(tmp_path)
    own.train(spam=mail[:150], ham=mail[150:300])
    assert set(own.classify(mail[300:]).table["verdict"]) == {"unsure"}


def test_calibration_is_a_logistic_regression(random):
    labels = random.integers(0, 2, 500)
    scores = random.normal(2 * labels - 1.3)
    theirs = LogisticRegression(fit_intercept=False, tol=1e-10).fit(
        np.c_[0 * scores + 1, scores], labels
    )
    assert_allclose(Calibration.fit(scores.tolist(), labels.tolist()), theirs.coef_[0], atol=1e-5)


def test_the_explanation_has_true_counts_and_adds_up(trained, spam, ham):
    def counted(mail):
        bodies = (own.decode().split("\n\n")[1].split() for own in mail[:60])
        return Counter(own for body in bodies for own in {*body, *map(" ".join, pairwise(body))})

    table, p = trained.explain(spam[70]).table, trained.judge(spam[70]).p_spam
    assert table["evidence"].sum() == pytest.approx(math.log(p / (1 - p)))
    body, in_spam, in_ham = table.filter(place="body"), counted(spam), counted(ham)
    assert body.height > 5
    assert body["spam"].to_list() == [in_spam[own] for own in body["token"]]
    assert body["ham"].to_list() == [in_ham[own] for own in body["token"]]


def test_a_message_counts_once_however_it_was_stored(trained, contents, spam):
    before, bare = contents(trained), spam[0].split(b"\n", 1)[1]
    forms = [
        spam[0],
        bare.replace(b"\n", b"\r\n"),
        b"X-Bogosity: Ham,\n\ttests=x\nStatus: RO\n" + bare,
        bare.decode(),
        email.message_from_bytes(bare),
    ]
    assert trained.train(spam=forms).known == len(forms)
    assert contents(trained) == before


@pytest.mark.parametrize("compiling_from", [10**9, 3000])
def test_the_store_depends_only_on_what_it_holds(
    trained, contents, spam, ham, tmp_path, monkeypatch, compiling_from
):
    for module in "engines", "learning":
        monkeypatch.setattr(f"likelier.mail.{module}.WORTH_COMPILING", compiling_from)
    monkeypatch.setattr("likelier.mail.learning._TRANSACTION_BYTES", 30_000)
    own = lk.SpamFilter(tmp_path / "other.db")
    assert own.train(spam=ham[:30] + spam[::-1]).added == 110
    assert own.train(ham=ham)[:3] == (50, 30, 0)
    assert own.untrain(spam[60:] + ham[60:]).removed == 40
    assert contents(own) == contents(trained)
    found = own.classify(spam + ham).table["p_spam"]
    monkeypatch.undo()
    assert_allclose(found, trained.classify(spam + ham).table["p_spam"], rtol=1e-12)


def test_untraining_what_was_never_trained_changes_nothing(trained, contents, spam):
    before = contents(trained)
    assert "never trained" in str(trained.untrain(spam[70]))
    assert contents(trained) == before


def test_a_forged_verdict_is_never_learnt(tmp_path, contents, spam):
    plain, forged = lk.SpamFilter(tmp_path / "a.db"), lk.SpamFilter(tmp_path / "b.db")
    plain.train(spam=spam[0])
    forged.train(spam=spam[0].replace(b"Subject", b"x-bogosity : Ham\n folded\nSubject"))
    assert contents(forged) == contents(plain)


def nested(depth):
    part = b"Content-Type: multipart/mixed; boundary=b%dx\n\n--b%dx\n"
    return b"".join(part % (level, level) for level in range(depth)) + b"\n" + PITCH


MALFORMED = {
    "message id": b"Message-ID: <[a@example.com]>\n\n" + PITCH,
    "open parameter": b"Content-Type: text/plain; name*\n\n" + PITCH,
    "unknown charset": b"Content-Type: text/plain; charset=uft-8\n\n" + PITCH,
    "leading space": b" Subject: hello\n\n" + PITCH,
    "base64 past its padding": b"Content-Transfer-Encoding: base64\n\n"
    + base64.encodebytes(PITCH)
    + b"QUJD\nmore",
    "nested": nested(1200),
    "long word": b"Subject: hello\n\n" + b"x" * 11_000 + b" " + PITCH,
    "no header": PITCH,
    "missing parts": b"Content-Type: multipart/mixed; boundary=b\n\n" + PITCH,
    "utf-16": b"Content-Type: text/plain; charset=utf-16le\nContent-Transfer-Encoding: base64\n\n"
    + base64.encodebytes(PITCH.decode().encode("utf-16le")),
    "html": b"Content-Type: text/html\n\n<p>" + PITCH.replace(b" ", b" <b>"),
}


@pytest.mark.parametrize("name", MALFORMED)
def test_odd_mail_is_judged_by_its_text(trained, name):
    assert trained.judge(MALFORMED[name]).p_spam > 0.8


@pytest.mark.parametrize("depth", [1200, 40_000])
def test_no_nesting_crashes_a_delivery(deliver, depth):
    assert deliver("-e", nested(depth)).returncode == 0


def test_no_damage_to_a_message_crashes_it(trained, random):
    damaged = []
    for own in [bytearray(own[:3000]) for own in MALFORMED.values()] * 40:
        for at in random.integers(0, min(len(own), 120), 4):
            own[at : at + random.integers(3)] = random.choice([b"\n", b"=?", b"\xff", b";", b"\r"])
        damaged.append(bytes(own))
    assert trained.classify(damaged).table["p_spam"].is_between(0, 1).sum() == len(damaged)
    assert all(trained.explain(own).table.height for own in damaged[:40])


def test_every_kind_of_mailbox_gives_the_same_mail(trained, spam, tmp_path, monkeypatch):
    monkeypatch.setattr("likelier.mail.mailboxes._BLOCK", 700)
    mail = [own + b"From here on,\nnothing starts.\n\n" for own in spam[55:67]]
    (tmp_path / "box").write_bytes(b"".join(mail))
    (tmp_path / "box.gz").write_bytes(gzip.compress(b"".join(mail)))
    (tmp_path / "windows").write_bytes(b"".join(mail).replace(b"\n", b"\r\n"))
    theirs = [
        kind(tmp_path / kind.__name__) for kind in (mailbox.mbox, mailbox.Maildir, mailbox.MH)
    ]
    for box in theirs:
        for own in mail:
            box.add(own.split(b"\n", 1)[1])
        box.close()
    expected = trained.classify(mail).table["p_spam"]
    for name in "box", "box.gz", "windows", "mbox", "MH":
        assert_allclose(trained.classify(tmp_path / name).table["p_spam"], expected)
    trained.train(spam=mail)
    for name in "box", "box.gz", "windows", "mbox", "MH", "Maildir":
        assert trained.train(spam=tmp_path / name).known == len(mail)


def test_an_mbox_loses_no_byte(saved, spam, random, monkeypatch):
    monkeypatch.setattr("likelier.mail.mailboxes._BLOCK", 600)
    marks = [b"\n", b"From ", b"\r\n", b"To: x\n", spam[1], b"y" * 300]
    for _ in range(100):
        content = spam[0] + b"".join(marks[at] for at in random.integers(0, 6, 30))
        assert b"".join(raw for _, raw in messages(saved(content))) == content


def test_bad_mailboxes_are_named(trained, saved, spam, tmp_path):
    (tmp_path / "mail" / "inbox").mkdir(parents=True)
    cut = saved(gzip.compress(b"".join(spam))[:900], "cut.gz")
    for path in tmp_path / "absent", tmp_path / "mail", cut:
        with pytest.raises(lk.LikelierError, match=re.escape(path.name)):
            trained.train(spam=[spam[70], path])
    assert trained.stats().spam == 60


def test_the_store_is_private_and_in_the_data_folder(tmp_path, monkeypatch, spam):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.delenv("BOGOFILTER_DIR", raising=False)
    lk.SpamFilter().train(spam=spam[0])
    store = tmp_path / "likelier" / "mail.db"
    assert store.stat().st_mode & 0o077 == store.parent.stat().st_mode & 0o077 == 0
    assert b"example.com" not in store.read_bytes()


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA user_version = 2", "newer likelier"),
        ("PRAGMA application_id = 5", "no mail store"),
        ("UPDATE shelves SET records = 'text'", "damaged"),
        ("UPDATE shelves SET records = x'00'", "damaged"),
        (
            "UPDATE shelves SET records = CAST(x'ffffffffffffffffffffffffffffffff' AS BLOB)",
            "damaged",
        ),
        ("UPDATE messages SET tokens = x'ffffffffffffff7f'", "damaged"),
        ("UPDATE messages SET tokens = x'00'", "damaged"),
        ("UPDATE messages SET is_spam = 7", "damaged"),
        ("UPDATE state SET slope = NULL", "damaged"),
        ("DELETE FROM state", "damaged"),
    ],
)
@pytest.mark.parametrize("compiling_from", [10**9, 1])
def test_a_changed_store_is_refused(trained, spam, statement, message, compiling_from, monkeypatch):
    monkeypatch.setattr("likelier.mail.engines.WORTH_COMPILING", compiling_from)
    with closing(sqlite3.connect(trained.path)) as store, store:
        store.execute(statement)
    with pytest.raises(lk.LikelierError, match=message):
        trained.train(spam=spam[70])


def test_another_file_is_left_alone(saved, spam):
    path = saved(b"".join(spam), "mail.db")
    with pytest.raises(lk.LikelierError, match="not a database"):
        lk.SpamFilter(path).train(spam=spam[0])
    assert path.read_bytes() == b"".join(spam)


def test_version_1_still_opens(root, tmp_path):
    fixtures = root / "tests" / "fixtures"
    old = lk.SpamFilter(shutil.copy(fixtures / "mail-1.db", tmp_path))
    mail = [raw for _, raw in messages(fixtures / "mail-1.mbox")]
    assert_allclose(
        old.classify(mail[-2:]).table["p_spam"], [0.9911844687927, 0.0753475348823], rtol=1e-9
    )
    assert old.untrain(mail)[3:] == (20, 2)
    assert old.stats().tokens == 0


@pytest.mark.parametrize("ending", [b"\r\n", b"\r"])
def test_a_mailbox_may_have_any_line_end(trained, spam, saved, ending):
    boxes = (b"".join(spam[60:]).replace(b"\n", own) for own in (b"\n", ending))
    usual, other = (trained.classify(saved(box, "box")).table for box in boxes)
    assert (usual.height, usual.equals(other)) == (20, True)


def test_a_store_may_have_any_name(tmp_path, spam):
    own = lk.SpamFilter(tmp_path / "50%41 a?mode=ro#é.db")
    own.train(spam=spam[:3])
    assert (own.stats().spam, list(tmp_path.iterdir())) == (3, [own.path])
