"""The whole command against the script that an analyst would write instead."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.measuring import show

SCRIPT = """
import lightgbm, numpy as np, pandas as pd
past, new = pd.read_csv("past.csv"), pd.read_csv("new.csv")
high = past.pop("income") == ">50K"
types = {name: pd.CategoricalDtype(past[name].dropna().unique()) for name in past.select_dtypes("str")}
p = lightgbm.LGBMClassifier(verbose=-1).fit(past.astype(types), high).predict_proba(new.astype(types))
risks = p @ np.array([[1, 0], [0, 3]])
new.assign(action=np.array(["offer", "skip"])[risks.argmin(axis=1)], expected_loss=risks.min(axis=1),
           p_low=p[:, 0], p_high=p[:, 1]).to_csv("theirs.csv", index=False)
"""
# A child's peak memory starts from its parent's, so a small process in between does the measuring.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measured(arguments, folder, **settings):
    """Seconds, and peak megabytes."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | settings
    line = [sys.executable, "-c", MEASURE, sys.executable, *arguments]
    seconds, peak = map(float, subprocess.check_output(line, cwd=folder, env=environment).split())
    return seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)


def adult(folder):
    table = pl.read_csv(folder / "tables/adult.csv")
    decide = "-m likelier decide new.csv --history past.csv --target income --loss loss.csv"
    decide += " --out ours.csv"
    lines = {
        "likelier decide, with 3 reasons a case": decide.split(),
        "likelier decide --reasons 0": [*decide.split(), "--reasons", "0"],
        "pandas and LightGBM, without reasons": ["-c", SCRIPT],
    }
    with tempfile.TemporaryDirectory() as scratch:
        scratch = Path(scratch)
        table[:32_561].write_csv(scratch / "past.csv")
        table[32_561:].drop("income").write_csv(scratch / "new.csv")
        (scratch / "loss.csv").write_text("action,<=50K,>50K\noffer,1,0\nskip,0,3\n")
        runs = [[measured(line, scratch) for line in lines.values()] for _ in range(6)]
        rows = [[name, *min(own)] for name, *own in zip(lines, *runs, strict=True)]
        cold = measured(decide.split(), scratch, NUMBA_CACHE_DIR=str(scratch / "cache"))
        usage = min(measured(["-m", "likelier", "--help"], scratch) for _ in range(5))
    show(
        ["Whole process", "Seconds", "Peak MB"],
        *rows,
        ["likelier decide, first run", *cold],
        ["likelier --help", *usage],
    )
