"""Progress on long work. The library only reports it; the command line shows it."""

from collections.abc import Iterator
from contextlib import contextmanager


class Watcher:
    """Hears of progress and does nothing. The command line puts its own in ``watcher``."""

    def compiling(self) -> None:
        """A kernel is about to be compiled."""

    @contextmanager
    def task(self, name: str, total: int | None = None) -> Iterator[None]:
        """Span a piece of work. Tasks nest."""
        yield

    def advance(self, steps: int = 1) -> None:
        """The innermost task has moved on."""


watcher = Watcher()
