import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import likelier as lk


@pytest.fixture(scope="session")
def spam(letters):
    return letters("spam", 80, seed=21)


@pytest.fixture(scope="session")
def ham(letters):
    return letters("ham", 80, seed=22)


@pytest.fixture(scope="session")
def _store(spam, ham, tmp_path_factory):
    made = lk.SpamFilter(tmp_path_factory.mktemp("store"))
    made.train(spam=spam[:60], ham=ham[:60])
    return made.path


@pytest.fixture
def trained(_store, tmp_path):
    """Has learnt the first 60 of each kind."""
    return lk.SpamFilter(shutil.copy(_store, tmp_path))


@pytest.fixture
def contents():
    def read(spam_filter):
        spam_filter.calibrate()
        with closing(sqlite3.connect(spam_filter.path)) as store:
            return [
                store.execute(f"SELECT * FROM {own} ORDER BY 1").fetchall()
                for own in ("state", "messages", "shelves WHERE length(records)")
            ]

    return read


@pytest.fixture(scope="session")
def script():
    return Path(sys.executable).with_name("likelier-filter")


@pytest.fixture
def deliver(script, trained):
    def run(flags, message):
        line = [script, "-d", trained.path.parent, *flags.split()]
        return subprocess.run(line, input=message, capture_output=True, check=False)

    return run
