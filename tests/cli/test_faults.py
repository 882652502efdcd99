"""Whole processes, in a world that goes wrong."""

import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import likelier as lk

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and signals")
DRAW = "sample loans.csv -n 4000 --seed 1"


def start(line, **options):
    Path("spool").mkdir(exist_ok=True)
    settings = os.environ | {"TMPDIR": str(Path("spool").absolute())} | options.pop("env", {})
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True} | options
    return subprocess.Popen(
        [sys.executable, "-m", "likelier", *line.split()], env=settings, **options
    )


def little_room():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))


def litter():
    return [*Path().glob(".*.part"), *Path("spool").iterdir()]


@pytest.mark.parametrize(
    "line",
    [
        *(f"{DRAW} --out old.{ending}" for ending in ("csv", "parquet", "xlsx", "html")),
        "train loans.csv --target outcome --folds 0 --out old.json",
        "decide applicants.csv --history loans.csv --target outcome --out old.parquet",
    ],
)
def test_a_full_disk_leaves_the_old_file(run, line):
    run(line)
    (old := Path(line.split()[-1])).write_text("old")
    with start(line, preexec_fn=little_room, env={"PYTHONDONTWRITEBYTECODE": "1"}) as process:
        last = process.communicate()[1].splitlines()[-1]
    assert (process.returncode, old.read_text(), litter()) == (2, "old", [])
    assert last.startswith("Error: Cannot write old.")


def test_a_full_disk_does_not_stop_compiling(run):
    settings = {"NUMBA_CACHE_DIR": "kernels", "PYTHONDONTWRITEBYTECODE": "1"}
    with start("estimate loans.csv amount", preexec_fn=little_room, env=settings) as process:
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 0


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_while_writing_leaves_the_old_file(run, applications, sent):
    applications(300_000, seed=1).write_parquet("many.parquet")
    lk.Scorecard.fit("loans.csv", "outcome").save("model.json")
    (old := Path("old.csv")).write_text("old")
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with start(
        "decide many.parquet --model model.json --out old.csv", preexec_fn=restore
    ) as process:
        while not list(Path().glob(".likelier-*.part")) and process.poll() is None:
            time.sleep(0.002)
        process.send_signal(sent)
        assert "Traceback" not in process.communicate()[1]
    assert old.read_text() == "old" or lk.read(old).height == 300_000
    assert sent == signal.SIGKILL or not litter()


@pytest.mark.parametrize("line", [f"{DRAW} --out -", "mail stats --db none.db", "--help"])
def test_standard_output_may_be_closed_or_full(run, line):
    reader, writer = os.pipe()
    os.close(reader)
    with start(line, stdout=writer) as process:
        os.close(writer)
        assert "rror" not in process.communicate()[1]
    with Path("/dev/full").open("w") as full, start(line, stdout=full) as process:
        said = process.communicate()[1]
    assert (process.returncode, "Traceback" in said, "Exception" in said) == (2, False, False)
    assert "No space left" in said


def test_no_cache_need_be_writable(run):
    Path("blocked").write_text("a file, where a folder is wanted")
    settings = {
        "NUMBA_CACHE_DIR": "blocked/kernels",
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
    }
    with start("estimate loans.csv amount", stdout=subprocess.PIPE, env=settings) as process:
        assert "The mean of amount is" in process.communicate()[0]
