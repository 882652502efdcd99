"""Standard error: notes, each said once, and progress on long work."""

import sys
import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

lazy from rich.console import Console
lazy from rich.live import Live
lazy from rich.progress_bar import ProgressBar
lazy from rich.table import Table
lazy from rich.text import Text

from likelier.core import progress
from likelier.core.errors import LikelierWarning
from likelier.core.words import printable

#: Seconds of work before progress is shown.
_PATIENCE = 0.7

_said: set[str] = set()


def say(message: str) -> None:
    if message not in _said:
        _said.add(message)
        print(printable(message), file=sys.stderr)


def note(notes: Iterable[str]) -> None:
    for text in notes:
        say(f"Note: {text}")


@dataclass
class _Task:
    name: str
    total: int | None
    done: int = 0

    def __str__(self) -> str:
        return printable(self.name) + f" {self.done:,}" * bool(self.done and not self.total)


class _Watcher(progress.Watcher):
    def __init__(self) -> None:
        self._tasks: list[_Task] = []
        self._began = time.monotonic()

    def compiling(self) -> None:
        say("Compiling for this machine, which takes some seconds, but only the first time.")

    @contextmanager
    def task(self, name: str, total: int | None = None) -> Iterator[None]:
        with ExitStack() as stack:
            if not self._tasks and sys.stderr.isatty():
                console = Console(stderr=True, soft_wrap=True)
                stack.enter_context(
                    Live(
                        console=console,
                        transient=True,
                        redirect_stdout=False,
                        get_renderable=self._line,
                    )
                )
            self._tasks.append(_Task(name, total))
            stack.callback(self._tasks.pop)
            yield

    def advance(self, steps: int = 1) -> None:
        if self._tasks:
            self._tasks[-1].done += steps

    def _line(self) -> Any:
        if (seconds := time.monotonic() - self._began) < _PATIENCE or not self._tasks:
            return Text()
        tasks = self._tasks[:]
        line = Table.grid(padding=(0, 1))
        cells: list[Any] = [Text(f"{seconds:3.0f} s", style="dim")]
        if measured := next((own for own in tasks if own.total), None):
            share = min(measured.done / (measured.total or 1), 1)
            cells += [ProgressBar(1, share, 24), Text(f"{share:4.0%}")]
        line.add_row(*cells, Text(": ".join(map(str, tasks)), style="dim", no_wrap=True))
        return line


@contextmanager
def attended() -> Iterator[None]:
    """Show the library's progress, and its warnings as notes."""
    _said.clear()
    previous, progress.watcher = progress.watcher, _Watcher()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", LikelierWarning)
            warnings.showwarning = lambda message, *_, **__: note([str(message)])
            yield
    finally:
        progress.watcher = previous
