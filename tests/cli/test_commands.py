import json
import shlex
import subprocess
import sys

import polars as pl
import pytest

import likelier as lk

PAST = "--history loans.csv --target outcome"


def test_decide_gives_the_librarys_answer_beside_the_input(run):
    line = f"decide applicants.csv {PAST} --loss loss.csv --refer 300 --max-refer 5%"
    result = run(f"{line} --out out.parquet")
    model = lk.Scorecard.fit("loans.csv", target="outcome")
    expected = model.decide(
        "applicants.csv", lk.Loss.read("loss.csv", 300), reasons=3, max_refer=10
    )
    written = pl.read_parquet("out.parquet")
    assert written.equals(pl.read_csv("applicants.csv").hstack(expected))
    assert result.stdout.startswith("Decided 200 cases: approve")
    assert "refer 10." in result.stdout
    assert result.stderr.count("Left out 'application'") == 1
    assert json.loads(run(f"{line} --json").stdout) == written.to_dicts()
    assert pl.read_csv(run(f"{line} --out -").stdout_bytes).equals(written)


@pytest.mark.parametrize(
    "options",
    [
        "--monotone income=decreasing",
        "--method naive-bayes --numeric binned --joint purpose,housing --alpha 0.5",
    ],
)
def test_train_then_use_the_saved_model(run, options):
    options = f"--target OUTCOME --ignore months,card_use --categorical late_payments {options}"
    trained = run(f"train loans.csv {options} --loss loss.csv --out model.json")
    assert trained.stdout.startswith("In 5-fold cross-validation on 5,000 cases")
    assert run(f"evaluate loans.csv {options} --loss loss.csv").stdout.rstrip() in trained.stdout
    fresh = run(f"decide applicants.csv --history loans.csv {options} --json")
    assert run("decide applicants.csv --model model.json --json").stdout == fresh.stdout
    figures = json.loads(run("evaluate loans.csv --model model.json --json").stdout)
    assert figures == lk.load("model.json").evaluate("loans.csv").table.to_dicts()
    assert run("explain applicants.csv --model model.json --row 3").stdout.startswith("Row 3: ")
    assert (
        json.loads(run("explain applicants.csv --model model.json --json").stdout)[-1]["row"] == 199
    )


def test_standard_input_and_an_untidy_history(run, tmp_path):
    lk.read("loans.csv").write_csv(tmp_path / "untidy.csv", separator=";", decimal_comma=True)
    piped = run(
        "decide - --history untidy.csv --target outcome",
        input=(tmp_path / "applicants.csv").read_text(),
    )
    assert piped.stdout == run(f"decide applicants.csv {PAST}").stdout
    assert "semicolons" in piped.stderr


def test_a_column_that_is_only_carried_never_stops_a_decision(run):
    lk.read("applicants.csv").head(1).with_columns(
        seen=pl.lit("01/02/2024"), memo=pl.lit("=1"), code=pl.lit("1.10"), phone=pl.lit("+4915")
    ).write_csv("one.csv")
    assert ",01/02/2024,'=1,1.10,+4915," in run(f"decide one.csv {PAST} --out -").stdout


def test_control_codes_do_not_reach_the_terminal(run):
    lk.read("loans.csv").with_columns(
        pl.col("application", "outcome", "purpose") + "\x1b[2J\x9b"
    ).write_csv("loans.csv")
    for line in (
        f"decide loans.csv {PAST}",
        f"explain loans.csv {PAST}",
        "train loans.csv --target outcome",
    ):
        output = run(line, color=True).output
        assert "\\x1b[2J" in output
        assert not {"\x1b", "\x9b"} & set(output)


def test_a_tiny_history_trains_without_figures(run, saved):
    saved("x,y\n1,a\n2,b\n", "tiny.csv")
    assert "too few rows" in run("train tiny.csv --target y --out model.json").stderr
    assert lk.load("model.json").classes == ["a", "b"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("decide applicants.csv", "either a saved --model"),
        ("decide applicants.csv --history loans.csv", "--target"),
        (f"decide absent.csv {PAST}", "no file absent.csv"),
        ("decide applicants.csv --model loans.csv", "not a likelier model"),
        (f"decide applicants.csv {PAST} --out ./applicants.csv", "destroy an input"),
        (f"decide applicants.csv {PAST} --loss loss.csv --out loss.csv", "destroy an input"),
        ("train 'loan*.csv' --target outcome --out loans.csv", "destroy an input"),
        (f"decide applicants.csv {PAST} --max-refer 3", "needs what one referral costs"),
        (f"decide applicants.csv {PAST} --alpha 0", "--alpha needs --method naive-bayes"),
        (f"explain applicants.csv {PAST} --row 200", "no row 200"),
        (f"evaluate applicants.csv {PAST}", "no column 'outcome'"),
    ],
)
def test_bad_input_exits_2_with_one_message(run, root, tmp_path, line, message):
    result = run(line, code=2)
    assert message in result.stderr
    assert not result.stdout
    for example in (root / "examples").glob("*.csv"):
        assert (tmp_path / example.name).read_bytes() == example.read_bytes()


def test_a_closed_pipe_is_quiet(run):
    line = f"{shlex.quote(sys.executable)} -m likelier explain loans.csv {PAST} --out - | head -1"
    done = subprocess.run(line, shell=True, capture_output=True, text=True, check=False)
    assert done.stdout == "row,term,value,class,evidence\n"
    assert "Traceback" not in done.stderr


def test_the_historys_footer_is_not_taken_from_the_new_cases(run, tmp_path):
    with (tmp_path / "loans.csv").open("a") as history:
        history.write("Total,1,,,,,,,,,\n")
    assert "--history-skip-footer 1" in run(f"decide applicants.csv {PAST}", code=2).stderr
    assert "200 cases" in run(f"decide applicants.csv {PAST} --history-skip-footer 1").stdout
