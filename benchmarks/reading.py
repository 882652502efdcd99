"""Reading a clean CSV file of 200 MB, against Polars with none of the checks."""

import tempfile
from functools import partial
from pathlib import Path

import polars as pl

import likelier as lk
from benchmarks.measuring import applications, show, side_by_side


def large_files(folder):
    tables = {
        "Synthetic loans: 5 text, 5 whole, 1 decimal": applications(300_000, seed=4),
        "Adult, repeated: 9 text, 6 whole": lk.read(folder / "tables/adult.csv"),
        "Taiwan, repeated: 3 text, 8 whole, 13 decimal": lk.read(
            folder / "tables/taiwan_default.csv"
        ),
        "Spambase, repeated: 3 whole, 55 decimal": lk.read(folder / "tables/spambase.csv"),
    }
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "large.csv"
        for name, table in tables.items():
            pl.concat([table] * round(200e6 / len(table.write_csv()))).write_csv(path)
            (ours, theirs), times = side_by_side(partial(lk.read, path), partial(pl.read_csv, path))
            assert ours.equals(theirs)
            rows.append([name, *times, times[0] / times[1]])
    show(["Columns", "lk.read, ms", "pl.read_csv", "Ratio"], *rows)
