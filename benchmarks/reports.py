"""The time and size of a report of each kind, once its result exists."""

import tempfile
from functools import partial
from pathlib import Path

import likelier as lk
from benchmarks.measuring import show, side_by_side


def each_kind(folder):
    def model(name):
        cases = lk.read(folder / f"tables/{name}.csv")
        target = "letter" if "letter" in cases else cases.columns[-1]
        return [
            lk.cross_validate(lk.Scorecard, cases, target),
            lk.Scorecard.fit(cases, target),
        ], cases

    adult, schools = lk.read(folder / "tables/adult.csv"), folder / "survey/apipop.csv"
    fitted, berkeley = (
        lk.Scorecard.fit(adult[:30_000], "income"),
        folder / "estimate/ucb_admissions.csv",
    )
    things = {
        "A model of Adult, with its evaluation": model("adult"),
        "The same of Letter, with 26 classes": model("letter"),
        "Decisions and drift on Adult": (
            [fitted.decide(adult, reasons=3), fitted.drift(adult[30_000:])],
            None,
        ),
        "Means by group": (lk.mean(adult, "age", by="native_country"), None),
        "Ranked fits": (lk.fit(folder / "estimate/groundbeef.csv", "serving"), None),
        "A simulation": (lk.simulate(["mean", "median"], schools, column="api00"), None),
        "All pairs of Spambase": (lk.pairwise(folder / "tables/spambase.csv"), None),
        "Confounders": (lk.confounders(berkeley, "Gender", "Admit"), None),
        "A million rules of Retail": (
            lk.rules(folder / "baskets/retail.dat", min_count=10, min_confidence=0.5),
            None,
        ),
        "A sample": (lk.sample(schools, 200, strata="stype", seed=1), None),
    }
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, (thing, data) in things.items():
            _, (time,) = side_by_side(
                partial(lk.report, thing, path := Path(scratch) / "page.html", data=data), repeats=1
            )
            rows.append([name, time / 1000, round(path.stat().st_size / 1000)])
    show(["Report", "Seconds", "kB"], *rows)
