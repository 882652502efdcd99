"""Print the tables of docs/performance.md."""

import argparse
import os
import platform
import warnings
from importlib.metadata import version
from pathlib import Path

from benchmarks import (
    baskets,
    commands,
    dependence,
    estimation,
    mail,
    naive_bayes,
    reading,
    reports,
    sampling,
    scale,
    scorecard,
    wide,
)

SECTIONS = {
    "tables": scorecard.public_tables,
    "credit": scorecard.german_credit,
    "million": scorecard.million_rows,
    "bayes": naive_bayes.million_rows,
    "sparse": naive_bayes.sparse_counts,
    "reports": reports.each_kind,
    "command": commands.adult,
    "reading": reading.large_files,
    "reference": estimation.reference,
    "coverage": estimation.coverage,
    "estimates": estimation.speed,
    "alarms": dependence.alarms,
    "pairs": dependence.speed,
    "surveys": sampling.reference,
    "designs": sampling.designs,
    "domains": sampling.domains,
    "drawing": sampling.drawing,
    "spam": mail.accuracy,
    "mail": mail.speed,
    "text": mail.text_columns,
    "itemsets": baskets.itemsets,
    "rules": baskets.rules,
    "mining": baskets.whole_jobs,
    "significance": baskets.significance,
    "growth": scale.growth,
    "bare": scale.bare_pass,
    "files": scale.against_boosting,
    "cluster": scale.cluster,
    "wide": wide.every_job,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("folder", type=Path, help="holds the public files, in folders by their kind")
parser.add_argument("sections", nargs="*", help=f"some of {', '.join(SECTIONS)}; by default all")
arguments = parser.parse_args()
warnings.simplefilter("ignore")

libraries = [
    "likelier",
    "lightgbm",
    "scikit-learn",
    "pandas",
    "polars",
    "numba",
    "numpy",
    "pyfim",
    "rusket",
]
versions = ", ".join(f"{name} {version(name)}" for name in libraries)
print(f"{os.cpu_count()} cores, Python {platform.python_version()}, {versions}")
for name in arguments.sections or SECTIONS:
    print(f"\n## {name}\n")
    SECTIONS[name](arguments.folder)
