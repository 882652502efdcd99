import runpy
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import likelier as lk

ROOT = Path(__file__).parent.parent
EXAMPLES = runpy.run_path(str(ROOT / "examples" / "make_examples.py"))


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def applications():
    """Makes synthetic loan applications from a count and a seed."""
    return EXAMPLES["applications"]


@pytest.fixture(scope="session")
def shopping():
    """Makes synthetic shopping baskets from a count and a seed."""
    return EXAMPLES["shopping"]


@pytest.fixture(scope="session")
def letters():
    """Makes synthetic mail from "spam" or "ham", a count and a seed."""
    return EXAMPLES["letters"]


@pytest.fixture(scope="session")
def tickets():
    return EXAMPLES["tickets"](900, seed=12)


@pytest.fixture(scope="session")
def loans(applications):
    return applications(3000, seed=11).drop("application")


@pytest.fixture(params=[lk.Scorecard, lk.NaiveBayes], ids=lambda model: model.__name__)
def Model(request):
    return request.param


@pytest.fixture
def random():
    return np.random.default_rng(7)


@pytest.fixture
def lending():
    table = {"approve": {"repaid": 0, "defaulted": 5}, "decline": {"repaid": 1, "defaulted": 0}}
    return lk.Loss(table, refer=0.6)


@pytest.fixture
def saved(tmp_path):
    """Writes text, bytes or a frame to a file, and gives its path."""

    def save(content, name="data.csv", encoding="utf-8"):
        path = tmp_path / name
        if isinstance(content, pl.DataFrame):
            content.write_csv(path)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture
def small_batches(monkeypatch):
    """Makes a few thousand rows span several batches."""
    monkeypatch.setattr("likelier.tables.batch.batch_rows", lambda columns: 1100)
