import contextlib
import json
import warnings

import pytest
from numpy.testing import assert_allclose

import likelier as lk


@pytest.fixture(params=["scorecard", "naive-bayes", "text-scorecard", "text-naive-bayes"])
def fixture(request, root):
    return root / "tests" / "fixtures" / f"{request.param}-1.json"


@pytest.fixture
def cases(fixture):
    return lk.read(fixture.with_name("text-cases.csv" if "text" in fixture.name else "cases.csv"))


def test_a_model_comes_back_whole(Model, loans, lending, tmp_path):
    model = Model.fit(loans, target="outcome", priors="uniform")
    model.save(tmp_path / "model.json")
    loaded = lk.load(tmp_path / "model.json")
    assert repr(loaded) == repr(model)
    assert loaded.decide(loans, lending, reasons=2).equals(model.decide(loans, lending, reasons=2))


def test_version_1_still_opens(fixture, cases):
    assert_allclose(lk.load(fixture).predict_proba(cases)[:, 0], cases[fixture.stem], rtol=1e-9)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: text.replace('"version":1', '"version":2'), "Upgrade likelier"),
        (lambda text: "a,b\n1,2\n", "not a likelier model"),
        (lambda text: "[" * 100_000, "not a likelier model"),
    ],
)
def test_other_files_are_refused(fixture, saved, change, message):
    with pytest.raises(lk.LikelierError, match=message):
        lk.load(saved(change(fixture.read_text(encoding="utf-8"))))


def places(node):
    keys = list(node) if isinstance(node, dict) else range(min(len(node), 3))
    for key in keys:
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def test_a_changed_file_is_refused_or_still_safe(fixture, cases, saved, random):
    refused = 0
    for _ in range(400):
        content = json.loads(fixture.read_text(encoding="utf-8"))
        every = list(places(content))
        node, key = every[random.integers(len(every))]
        node[key] = [-1, 0, 10**6, 10**30, "x", None, [], [1]][random.integers(8)]
        refused += 1
        with contextlib.suppress(lk.LikelierError), warnings.catch_warnings(action="ignore"):
            assert lk.load(saved(json.dumps(content))).decide(cases, reasons=1).height == len(cases)
            refused -= 1
    assert refused > 200
