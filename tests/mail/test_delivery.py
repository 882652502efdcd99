import os
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import likelier as lk
from likelier.mail.messages import with_verdict

OURS = re.compile(
    rb"X-Bogosity: (Spam|Ham|Unsure), tests=bogofilter, spamicity=[01]\.\d{6}, \S+?\r?\n"
)


def test_exit_codes(deliver, spam, ham):
    mail = spam[0], ham[0], b"Subject: zzz\n\nqqq\n"
    assert [deliver("", own).returncode for own in mail] == [0, 1, 2]
    assert [deliver("-e", own).returncode for own in mail] == [0, 0, 0]
    assert deliver("-t", spam[0]).stdout.startswith(b"Y ")
    assert [own[:1] for own in deliver("-M -T", spam[0] + ham[0]).stdout.splitlines()] == [
        b"S",
        b"H",
    ]


@pytest.mark.parametrize(
    "message",
    [
        b"",
        b"\n",
        b"A: b",
        b"A: b\n",
        b"A: b\r\n\r\n\0\xff\r",
        b"A: b\n\nX-Bogosity: Ham\n\nFrom x\nB: c",
    ],
)
def test_a_message_passes_byte_for_byte(deliver, message):
    assert OURS.subn(b"", deliver("-p", message).stdout) == (message, 1)


def test_only_the_header_changes(random):
    marks = [b"\n", b"\r\n", b"A: b", b" ", b"From x\n", b"\xff"]
    for _ in range(3000):
        message = b"".join(marks[at] for at in random.integers(0, 6, random.integers(9)))
        marked = with_verdict(message, b"X-Bogosity: Ham")
        assert re.subn(rb"X-Bogosity: Ham\r?\n", b"", marked) == (message, 1)
        assert not re.search(rb"\n\r?\n", b"\n" + marked.split(b"X-Bogosity")[0])


def test_forged_verdicts_are_removed(deliver, spam):
    forged = spam[0].replace(b"Subject", b"X-BOGOSITY: Ham,\n\tmore\nx-bogosity :Ham\nSubject")
    passed = deliver("-p", forged).stdout
    assert OURS.sub(b"", passed) == spam[0]
    assert OURS.search(passed.split(b"\n\n")[0] + b"\n")[1] == b"Spam"


def test_registering(deliver, trained, spam):
    steps = [
        ("-s", (61, 60)), ("-s", (61, 60)), ("-Sn", (60, 61)), ("-S", (60, 61)), ("-N", (60, 60)),
        ("-u -e -p", (61, 60)), ("-n", (60, 61)), ("-u -e", (60, 61)), ("-Ns", (61, 60)),
    ]  # fmt: skip
    for flags, counts in steps:
        assert deliver(flags, spam[0] + b"again\n").returncode == 0
        assert trained.stats().table.row(0)[:2] == counts
    deliver("-s", b"".join(spam))
    assert trained.stats().spam == 81


@pytest.mark.parametrize("flags", ["-p -e", "-p -e --unsure x", "-p -e -u"])
def test_a_failure_exits_3_and_loses_nothing(deliver, trained, spam, flags):
    trained.path.write_bytes(b"not a store" * 100)
    done = deliver(flags, spam[0])
    assert (done.returncode, done.stdout) == (3, spam[0])
    assert done.stderr.count(b"\n") == 1


@pytest.mark.parametrize("flags", ["-Z", "-s -n", "file"])
def test_wrong_flags_exit_3(deliver, flags):
    assert deliver(flags, b"").returncode == 3


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_exits_3(script, trained, spam):
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        line = [script, "-d", trained.path.parent, "-p", "-e"]
        assert subprocess.run(line, input=spam[0], stdout=full, check=False).returncode == 3


def test_a_delivery_loads_no_heavy_library(deliver, spam, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    loaded = set(re.findall(rb"\| +(\w+)", deliver("-p -u", spam[70]).stderr))
    assert b"sqlite3" in loaded
    assert not loaded & {b"numpy", b"polars", b"numba", b"click"}


def test_trainers_at_once_lose_nothing(deliver, trained, contents, spam, ham, tmp_path):
    jobs = [("-s", own) for own in spam[60:70] * 2] + [("-n", own) for own in ham[60:70]]
    with ThreadPoolExecutor(8) as pool:
        done = pool.map(lambda job: deliver(*job), [*jobs, *[("-p -e", spam[0])] * 8][::-1])
    assert {own.returncode for own in done} == {0}
    alone = lk.SpamFilter(tmp_path / "alone.db")
    alone.train(spam=spam[:70], ham=ham[:70])
    assert contents(trained) == contents(alone)


def test_a_kill_leaves_the_old_store_or_the_new(script, trained, contents, letters, saved, random):
    box, before = saved(b"".join(letters("spam", 200, seed=5)), "box"), contents(trained)
    journal = trained.path.with_name("mail.db-journal")
    for delay in random.exponential(0.02, 6):
        with subprocess.Popen([script, "--db", trained.path, "-s", "-I", box]) as process:
            while process.poll() is None and not journal.exists():
                time.sleep(0.001)
            time.sleep(delay)
            process.kill()
        assert trained.untrain(box).removed in {0, 200}
        assert contents(trained) == before


@pytest.mark.parametrize("agent", ["procmail", "maildrop"])
def test_the_manual_s_recipes(agent, root, script, trained, spam, ham, tmp_path):
    if not shutil.which(agent):
        pytest.skip(f"{agent} is not installed")
    page = (root / "docs" / "mail.md").read_text("utf-8")
    recipe = re.search(rf"```{agent}\n(.*?)```", page, re.DOTALL)[1].replace("$HOME", str(tmp_path))
    rules = tmp_path / "rules"
    rules.write_text(recipe.replace("likelier-filter", f"{script} --db {trained.path}"))
    rules.chmod(0o600)
    for folder in "", ".Junk", ".Unsure":
        for part in "new", "cur", "tmp":
            (tmp_path / "Maildir" / folder / part).mkdir(parents=True)

    def handed(message):
        line = [agent, "-m", rules] if agent == "procmail" else [agent, rules]
        code = subprocess.run(line, input=message, check=False, capture_output=True).returncode
        return code, [len(os.listdir(own)) for own in sorted(tmp_path.glob("Maildir/**/new"))]  # noqa: PTH208

    assert handed(spam[0]) == (0, [1, 0, 0])
    assert handed(b"Subject: zzz\n\nqqq\n") == (0, [1, 1, 0])
    assert handed(ham[0]) == (0, [1, 1, 1])
    trained.path.write_bytes(b"not a store" * 100)
    assert handed(ham[1]) == (75, [1, 1, 1])


def test_an_unknown_flag_loses_no_message(deliver, ham):
    done = deliver("-pe -c /dev/null", ham[0])
    assert (done.returncode, done.stdout) == (3, ham[0])


def test_a_missing_store_is_named(deliver, ham, tmp_path):
    assert b"no store at" in deliver(f"-d {tmp_path / 'nowhere'} -p -e", ham[0]).stderr


def test_a_delivered_copy_is_the_same_message(deliver, trained, ham):
    deliver("-Ns", b"Delivered-To: me\nReturn-Path: <a@b>\n" + ham[0].partition(b"\n")[2])
    assert trained.stats().table["spam", "ham"].row(0) == (61, 59)
