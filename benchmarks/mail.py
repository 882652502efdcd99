"""The spam filter beside bogofilter, which must be installed, and text columns beside scikit-learn."""

import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import likelier as lk
from benchmarks.measuring import show, side_by_side
from likelier.mail.mailboxes import messages

#: easy-ham-1, easy-ham-2, hard-ham-1, spam-1 and spam-2.
GROUPS = 2500, 1400, 250, 500, 1396
SCRIPTS = Path(sys.executable).parent


def _corpus(folder):
    ham, spam = (
        [raw for _, raw in messages(folder / f"mail/spamassassin-{kind}.mbox.gz")]
        for kind in ("ham", "spam")
    )
    third = np.append(np.arange(len(ham)), np.arange(len(spam))) % 3 == 0
    return np.array(ham + spam, dtype=object), np.arange(len(third)) >= len(ham), third


def _run(line, scratch, given=None):
    with open(scratch / given if given else "/dev/null", "rb") as stream:  # noqa: PTH123
        done = subprocess.run(line, stdin=stream, cwd=scratch, capture_output=True, check=False)
    assert done.returncode < 3, done.stderr
    return done.stdout


def _write(scratch, **boxes):
    for name, own in boxes.items():
        (scratch / name).write_bytes(b"".join(own))


def _train_bogofilter(scratch, spam="spam", ham="ham"):
    shutil.rmtree(scratch / "bogo", ignore_errors=True)
    for flag, box in ("-s", spam), ("-n", ham):
        _run(["bogofilter", "-C", "-d", "bogo", flag], scratch, box)


def _train(scratch, spam="spam", ham="ham"):
    (scratch / "mail.db").unlink(missing_ok=True)
    _run(
        [SCRIPTS / "likelier", "mail", "train", "--db", ".", "--spam", spam, "--ham", ham],
        scratch,
    )


def _judged(is_spam, p, verdicts):
    counts = [
        np.sum(own)
        for own in (
            (verdicts == "spam") & ~is_spam,
            (verdicts == "ham") & is_spam,
            verdicts == "unsure",
        )
    ]
    return [
        100 * (1 - roc_auc_score(is_spam, p)),
        " / ".join(map(str, counts)),
        np.dot(counts, [9, 1, 0.2]),
    ]


def accuracy(folder):
    mail, is_spam, third = _corpus(folder)
    group = np.repeat(np.arange(5), GROUPS)
    late = np.concatenate([np.arange(size) / size for size in GROUPS]) >= 2 / 3
    first, second = np.isin(group, [0, 3]), np.isin(group, [1, 4])
    splits = {
        "Every third message": (~third, third),
        "The last third of each group": (~late, late),
        "Set 2, from set 1": (first, second),
        "Set 1, from set 2": (second, first),
    }
    rows = []
    for name, (known, new) in splits.items():
        with tempfile.TemporaryDirectory() as scratch:
            scratch = Path(scratch)
            _write(scratch, spam=mail[known & is_spam], ham=mail[known & ~is_spam], new=mail[new])
            _train(scratch), _train_bogofilter(scratch)
            ours = lk.SpamFilter(scratch).classify(scratch / "new").table
            p = np.array(
                _run(["bogofilter", "-C", "-d", "bogo", "-M", "-TT"], scratch, "new").split(), float
            )
        theirs = np.select([p >= 0.99, p < 0.45], ["spam", "ham"], "unsure")
        own = _judged(is_spam[new], ours["p_spam"], ours["verdict"].to_numpy())
        rows.append([name, *own, *_judged(is_spam[new], p, theirs)])
    heads = "1 − AUC, %", "Lost / missed / unsure", "Cost"
    show(["Tested on", *heads, f"bogofilter: {heads[0]}", *heads[1:]], *rows)


def speed(folder):
    mail, is_spam, third = _corpus(folder)
    with tempfile.TemporaryDirectory() as scratch:
        scratch = Path(scratch)
        _write(
            scratch,
            spam=mail[~third & is_spam],
            ham=mail[~third & ~is_spam],
            many=np.resize(mail, 20_000),
        )
        _write(scratch, one=[sorted(mail, key=len)[len(mail) // 2]], long=[max(mail, key=len)])
        classify = [
            SCRIPTS / "likelier",
            "mail",
            "classify",
            "many",
            "--db",
            ".",
            "--out",
            "verdicts.csv",
        ]
        deliver, run = (
            [SCRIPTS / "likelier-filter", "-d", ".", "-p", "-e"],
            partial(partial, _run, scratch=scratch),
        )
        theirs, bare = ["bogofilter", "-C", "-d", "bogo"], run([sys.executable, "-c", "pass"])
        copies = np.array(
            [b"%b\nCopy %d\n\n" % (own, copy) for copy in range(5) for own in mail], object
        )
        _write(scratch, spams=copies[np.tile(is_spam, 5)], hams=copies[~np.tile(is_spam, 5)])
        jobs = {
            "Training on 30,230: five numbered copies of each": (
                "bogofilter",
                2,
                partial(_train, scratch, "spams", "hams"),
                partial(_train_bogofilter, scratch, "spams", "hams"),
            ),
            "Training on 4,030 messages": (
                "bogofilter",
                4,
                partial(_train, scratch),
                partial(_train_bogofilter, scratch),
            ),
            "Classifying 20,000": (
                "bogofilter",
                3,
                run(classify),
                run([*theirs, "-M", "-T"], given="many"),
            ),
            "Delivering a message of median size": (
                "Python's start",
                20,
                run(deliver, given="one"),
                bare,
            ),
            "Delivering the largest": ("Python's start", 20, run(deliver, given="long"), bare),
            "The median one again": (
                "bogofilter",
                20,
                run(deliver, given="one"),
                run([*theirs, "-p", "-e"], given="one"),
            ),
        }
        rows = []
        for name, (peer, repeats, *works) in jobs.items():
            _, times = side_by_side(*works, repeats=repeats)
            rows.append([name, times[0], peer, times[1], times[1] / times[0]])
    show(["Whole process", "ms", "Against", "ms", "Times as fast"], *rows)


def text_columns(folder):
    lines = (folder / "mail/sms.tsv").read_text("utf-8").rstrip("\n").split("\n")
    sms = pl.DataFrame([line.split("\t", 1) for line in lines], ["label", "text"], orient="row")
    third = np.arange(sms.height) % 3 == 0
    random = np.random.default_rng(6)
    labels, lengths = random.integers(0, 5, 200_000), random.integers(10, 90, 200_000)
    ranks = random.zipf(1.2, lengths.sum()) % 60_000
    ranks += 977 * np.repeat(labels, lengths) * (ranks > 100) * (random.random(len(ranks)) < 0.2)
    words = np.array(
        [
            "".join(random.choice(list("abcdefghijklmnop"), random.integers(2, 10)))
            for _ in range(65_000)
        ]
    )
    texts = [" ".join(own) for own in np.split(words[ranks], lengths.cumsum()[:-1])]
    large = pl.DataFrame({"label": labels, "text": texts})
    tables = {
        "SMS": (sms.filter(~third), sms.filter(third)),
        "200,000 synthetic texts": (large[:150_000], large[150_000:]),
    }
    rows = []
    for name, (known, new) in tables.items():
        lists = known["text"].to_list(), known["label"].to_list(), new["text"].to_list()

        def theirs(lists=lists):
            return (
                make_pipeline(CountVectorizer(), MultinomialNB())
                .fit(*lists[:2])
                .predict_proba(lists[2])
            )

        def ours(model, known=known, new=new):
            return model.fit(known, "label", text="text").predict_proba(new)

        found, times = side_by_side(
            theirs, partial(ours, lk.NaiveBayes), partial(ours, lk.Scorecard), repeats=3
        )
        for model, p, own in zip(
            ("scikit-learn", "NaiveBayes", "Scorecard"), found, times, strict=True
        ):
            area = roc_auc_score(new["label"], p[:, 1] if p.shape[1] == 2 else p, multi_class="ovr")
            rows.append(
                [name, model, own, times[0] / own, 100 * (1 - area), log_loss(new["label"], p)]
            )
    show(["Fit and predict", "Model", "ms", "Times as fast", "1 − AUC, %", "Log loss"], *rows)
