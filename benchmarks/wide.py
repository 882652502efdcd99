"""Every function and command, on three sizes of input. Each is timed in a process of its own."""

import json
import re
import shutil
import subprocess
import sys
import time
import warnings
from pathlib import Path

from benchmarks.commands import measured
from benchmarks.inputs import Inputs
from benchmarks.jobs import COMMANDS, JOBS, ROWS
from benchmarks.measuring import show
from likelier.core.words import figure

#: A peer is not run on an input for which it would need about this many seconds.
_PATIENCE = 12


def _megabytes(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def _timed(work, inputs):
    """The best milliseconds in about half a second, after a run that makes the inputs."""
    made, start = len(vars(inputs)), time.perf_counter()
    work(inputs)
    taken = [time.perf_counter() - start]
    taken = taken if taken[0] > 3 and made == len(vars(inputs)) else []
    while not taken or (sum(taken) < 0.5 and len(taken) < 50):
        start = time.perf_counter()
        work(inputs)
        taken.append(time.perf_counter() - start)
    return 1000 * min(taken)


def _measure(job):
    """Our times and the peer's; and the most that our last size adds to the process's memory."""
    times, last = [], 0
    for rows, smaller in zip(job.sizes, [job.sizes[0], *job.sizes], strict=False):
        inputs = Inputs(rows, job.shape)
        inputs.frame  # noqa: B018
        Path("/proc/self/clear_refs").write_text("5")
        before, ours = _megabytes("VmRSS"), _timed(job.ours, inputs)
        peak = _megabytes("VmHWM") - before
        patient = (
            job.theirs and last is not None and last * (rows / smaller) ** 0.7 < 1000 * _PATIENCE
        )
        times.append((ours, last := _timed(job.theirs, inputs) if patient else None))
    return times, peak


def _cell(ours, theirs):
    return figure(ours, 2) + (f" ({figure(theirs / ours, 2)}×)" if theirs else "")


def _function(position):
    job, line = JOBS[position], [sys.executable, "-m", "benchmarks.wide", str(position)]
    times, peak = json.loads(subprocess.check_output(line).splitlines()[-1])
    return [job.name, job.peer, f"{job.sizes[-1]:,}", *(_cell(*own) for own in times), round(peak)]


def _commands():
    sizes = [Inputs(rows) for rows in ROWS]
    for inputs in sizes:
        for name in " ".join(COMMANDS.values()).split():
            getattr(inputs, name)
    script = ["-c", "import pandas; pandas.read_csv('t.csv')"]
    baselines = [min(measured(script, own.folder) for _ in range(3))[0] for own in sizes]

    def run(line, inputs, **settings):
        (inputs.folder / "new.db").unlink(missing_ok=True)
        if "untrain" in line:
            shutil.copy(inputs.folder / "mail.db", inputs.folder / "new.db")
        return measured(["-m", "likelier", *line.split()], inputs.folder, **settings)

    for at, line in enumerate(COMMANDS):
        found = [min(run(line, own) for _ in range(2)) for own in sizes]
        first = run(line, sizes[0], NUMBA_CACHE_DIR=str(sizes[0].folder / f"cache{at}"))[0]
        cells = (
            _cell(1000 * own[0], 1000 * peer) for own, peer in zip(found, baselines, strict=True)
        )
        name = line.split(" --")[0].replace(" t.csv", "").replace(" b.csv", "")
        yield [
            f"`{name}`; first run {first:.1f} s",
            "pandas, only reading",
            f"{ROWS[-1]:,}",
            *cells,
            round(found[-1][1]),
        ]


def every_job(_):
    header = ["Job", "Beside", "Most rows", "Small, ms", "Large", "Ten times larger", "MB"]
    show(header, *map(_function, range(len(JOBS))), *_commands())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(json.dumps(_measure(JOBS[int(sys.argv[1])])))
