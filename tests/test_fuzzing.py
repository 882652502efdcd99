"""Seeded damage to what our own parsers read. It is refused clearly, or it is read."""

import contextlib
import json
import sqlite3
import warnings

import pytest

import likelier as lk

PIECES = [
    *(bytes([own]) for own in b'\0\xff\n\r\t",;|()[]{}^*$-=.e9`\\ '),
    b"\nFrom ",
    b"1e999",
    b"=?",
    b"--",
]


def damaged(content, random):
    content = bytearray(content)
    for _ in range(random.integers(1, 6)):
        at = int(random.integers(len(content) + 1))
        content[at : at + random.choice([0, 1, 1, 30])] = PIECES[random.integers(len(PIECES))]
    return bytes(content)


def survivors(attempt, content, random, times):
    read = 0
    for _ in range(times):
        with contextlib.suppress(lk.LikelierError), warnings.catch_warnings(action="ignore"):
            attempt(damaged(content, random))
            read += 1
    return read


def test_formulas(random):
    def attempt(text):
        loss = lk.Loss({"go": {"a": text.decode("latin-1"), "b": 0}, "stop": {"a": 0, "b": 1}})
        lk.decide([[0.5, 0.5]], loss, ["a", "b"], {"x": [2], "y z": [3]})

    assert survivors(attempt, b"max(60% * x - `y z`, 0) ^ 2 / (1 + abs(x))", random, 1500)


@pytest.mark.parametrize(
    ("name", "attempt"),
    [
        ("loss.csv", lk.Loss.read),
        ("loans.csv", lk.read),
        ("baskets.csv", lambda path: lk.itemsets(path, top=5)),
        ("baskets.csv", lk.Baskets.read),
    ],
)
def test_tables_and_baskets(root, saved, random, name, attempt):
    content = b"".join((root / "examples" / name).read_bytes().splitlines(keepends=True)[:8])
    assert survivors(lambda own: attempt(saved(own)), content, random, 150)


def test_saved_samples(loans, saved, random):
    lk.sample(loans[["amount", "housing"]], 8, strata="housing", seed=1).save(path := saved(""))
    assert survivors(lambda own: lk.mean(saved(own), "amount"), path.read_bytes(), random, 150)


@pytest.fixture
def store(letters, tmp_path):
    lk.SpamFilter(path := tmp_path / "mail.db").train(
        spam=letters("spam", 30, 1), ham=letters("ham", 30, 2)
    )
    return path


def test_mailboxes(store, letters, saved, random):
    judge = lk.SpamFilter(store).classify
    assert survivors(
        lambda own: judge(saved(own, "box")), b"".join(letters("spam", 3, 5)), random, 150
    )


def test_damaged_stores(store, letters, saved):
    with contextlib.closing(sqlite3.connect(store, isolation_level=None)) as base:
        base.execute(
            "UPDATE shelves SET records = unhex(hex(substr(records, 1, 8)) || 'FFFFFF7FFFFFFF7F')"
        )
    content = store.read_bytes()
    for own in (
        content,
        content[:5000],
        content.replace(b"CREATE TABLE state", b"CREATE \xffABLE state"),
    ):
        with pytest.raises(lk.LikelierError, match="mail store"):
            lk.SpamFilter(saved(own, "other.db")).train(spam=letters("spam", 5, 9))


@pytest.mark.parametrize(
    "change", [{"classes": ["a", "a"]}, {"prior": {"shape": [2], "values": [1e30, 0]}}]
)
def test_impossible_models(loans, saved, change):
    lk.Scorecard.fit(loans, "outcome").save(path := saved("", "model.json"))
    content = json.loads(path.read_text())
    content["body"] |= change
    with pytest.raises(lk.LikelierError, match="damaged"):
        lk.load(saved(json.dumps(content), "model.json"))
