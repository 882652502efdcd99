"""Timing, and printing figures as Markdown."""

import runpy
import time
from pathlib import Path

from likelier.core.words import figure

#: Makes synthetic loan applications from a count and a seed.
applications = runpy.run_path(str(Path(__file__).parents[1] / "examples/make_examples.py"))[
    "applications"
]


def side_by_side(*works, repeats=5):
    """Run the works in turn, several times; give each one's answer and its best milliseconds."""
    answers, best = [None] * len(works), [float("inf")] * len(works)
    for _ in range(repeats):
        for position, work in enumerate(works):
            time.sleep(0.02)  # The last one's threads stop spinning.
            start = time.perf_counter()
            answers[position] = work()
            best[position] = min(best[position], 1000 * (time.perf_counter() - start))
    return answers, best


def show(*rows):
    """Print a table whose first row is its header."""
    for row in rows[0], ["---"] * len(rows[0]), *rows[1:]:
        print("| " + " | ".join(c if isinstance(c, str) else figure(c) for c in row) + " |")
    print(flush=True)
