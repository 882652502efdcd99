import contextlib

import numpy as np
import pytest

import likelier as lk
from likelier.core.formula import Formula


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2 + 3 * x", 14), ("-x ^ 2", -16), ("2 ** x / 8", 2), ("(x - 1) × 1e2", 300), ("50% * x", 2),
        ("MIN(x, 3, 9) + abs(-1)", 4), ("[net pay] - `class`", 3), ("class + sqrt(x)", 9), (".5*x", 2),
    ],
)  # fmt: skip
def test_formulas(text, value):
    columns = {"x": np.array([4.0]), "net pay": np.array([10.0]), "class": np.array([7.0])}
    assert Formula(text)(columns) == pytest.approx([value])


@pytest.mark.parametrize(
    "text",
    ["__import__('os')", "x[0]", "x if x else 1", "(select 1)", "x < 1", "1,5 * x", "min()",
     "min(x,1,000)", "abs(1, 2)",
     "x // 2", "'a'", "2 x", "min(*x)", "(" * 240 + "1" + ")" * 240, "1+" * 400 + "1", "x\0"],
)  # fmt: skip
def test_anything_but_arithmetic_is_refused(text):
    with pytest.raises(lk.LikelierError):
        Formula(text)


def test_random_text_is_a_formula_or_a_refusal(random):
    pieces, parsed = [*"+-*/^(),%` []._1e", "x", "min(", "abs("], 0
    for _ in range(3000):
        with contextlib.suppress(lk.LikelierError):
            formula = Formula("".join(random.choice(pieces, random.integers(1, 7))))
            formula(dict.fromkeys(formula.columns, np.ones(2)))
            parsed += 1
    assert parsed > 100


@pytest.mark.parametrize(
    "text",
    [
        "action,good,bad\napprove,0,1250.5\ndecline,0.1 * amount,0\nrefer,40,40\n",
        "Losses\n\n;good;bad\napprove;0;1.250,50 €\nRefer ;40;40\ndecline;0.1 * amount;0\n",
        'action,good,bad\r\napprove,$0,"$1,250.50"\r\ndecline,0.1 * amount,0\r\nrefer,40,40\r\n,,\r\n',
    ],
)
def test_loss_files(saved, text):
    table = {"approve": {"good": 0, "bad": 1250.5}, "decline": {"good": "0.1 * amount", "bad": 0}}
    assert repr(lk.Loss.read(saved(text))) == repr(lk.Loss(table, refer=40))


@pytest.mark.parametrize("classes", [(0, 1), (1, 0), (2, 7), (True, False)])
def test_a_file_names_classes_of_any_type(saved, classes):
    loss = lk.Loss.read(saved("action,{},{}\nyes,0,1\nno,1,0\n".format(*classes)))
    assert lk.decide([[0.9, 0.1]], loss, classes)["action"].to_list() == ["yes"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("action,a,b\nx,0,\ny,1,0\n", "'x' when the class is 'b' is blank"),
        ("action,a,b\nx,0,1\nx,1,0\n", "an action of its own"),
        ("action\nx\n", "a column of losses"),
        ("action;a;b\nx;0;1,250\ny;1;0\n", "decimal or a thousands mark"),
    ],
)
def test_bad_loss_files(saved, text, message):
    with pytest.raises(lk.LikelierError, match=message):
        lk.Loss.read(saved(text))


@pytest.mark.parametrize(
    "table",
    [
        {},
        {"a": 1},
        {"a": {"x": 1}, "b": {"y": 1}},
        {"a": {"x": float("nan")}},
        {"refer": {"x": 1}},
        {"a": {"x": "1/0"}},
    ],
)
def test_bad_tables(table):
    with pytest.raises(lk.LikelierError):
        lk.Loss(table)
