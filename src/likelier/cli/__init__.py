"""The ``likelier`` command. Its modules import numerical libraries only once a command runs."""

import atexit
import gc
import os
import signal
import sys
from contextlib import suppress
from typing import Any

import click

from likelier import __version__
from likelier.cli import terminal
from likelier.cli.compare import compare
from likelier.cli.completion import complete_files, completion
from likelier.cli.decide import decide
from likelier.cli.drift import drift
from likelier.cli.estimate import estimate
from likelier.cli.evaluate import evaluate
from likelier.cli.explain import explain
from likelier.cli.export import export
from likelier.cli.fit import fit
from likelier.cli.itemsets import itemsets
from likelier.cli.mail import mail
from likelier.cli.relate import relate
from likelier.cli.rules import rules
from likelier.cli.sample import sample
from likelier.cli.sample_size import sample_size
from likelier.cli.simulate import simulate
from likelier.cli.train import train
from likelier.core.errors import LikelierError


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            with terminal.attended():
                return super().invoke(context)
        except LikelierError as error:
            terminal.say(f"Error: {error}")
            context.exit(2)


@click.group(
    cls=_Commands,
    commands=[
        decide,
        train,
        evaluate,
        explain,
        drift,
        export,
        estimate,
        fit,
        compare,
        simulate,
        sample_size,
        sample,
        relate,
        itemsets,
        rules,
        mail,
        completion,
    ],
)
@click.version_option(__version__, prog_name="likelier")
def likelier() -> None:
    """Turn tables into decisions, and say how sure they are.

    \b
    likelier decide new.csv --history past.csv --target outcome --loss loss.csv
    """


complete_files(likelier)


def main() -> None:
    # No command needs BLAS threads, and starting them costs time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The libraries make many lasting objects. Searching them for cycles slows the start and the end.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for stream in sys.stdout, sys.stderr:  # A terminal that lacks a character shows its code.
        with suppress(AttributeError):
            stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Unwinding removes drafts and spooled copies, which dying on the spot would leave.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        try:
            likelier(
                prog_name="likelier", help_option_names=["-h", "--help"], max_content_width=100
            )
        finally:
            sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Or Python would try again as it ends.
        if isinstance(error, BrokenPipeError):
            sys.exit(1)
        terminal.say(
            f"Error: {error.filename or 'Cannot write the answer'}: {error.strerror or error}."
        )
        sys.exit(2)
