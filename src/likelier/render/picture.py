"""What is shown of a thing: its answer, tables and notes, and pictures that are drawn on demand."""

from collections.abc import Callable, Iterator
from functools import singledispatch
from typing import Any, NamedTuple

from likelier.core.errors import LikelierError
from likelier.core.result import Result
from likelier.decision.loss import Loss


class Given(NamedTuple):
    """What the user passes beside the thing; ``plot`` describes each."""

    data: Any = None
    loss: Loss | None = None
    columns: Any = None
    row: int | None = None
    prior: Any = None


class Chart(NamedTuple):
    #: Draws on matplotlib's ``Axes``.
    draw: Callable[[Any], None]
    #: In inches.
    height: float = 3.2


class Picture(NamedTuple):
    #: By which ``plot`` picks it.
    kind: str
    title: str
    chart: Chart
    #: How to read it.
    caption: str = ""


@singledispatch
def pictures(thing: object, given: Given) -> Iterator[Picture]:
    raise LikelierError(
        f"Cannot show the type {type(thing).__name__}. Give a result, a model, a sample, a belief, "
        "a loss, or the frame from decide or explain."
    )


@singledispatch
def told(thing: Any) -> Result:
    """The words and tables that go with the pictures."""
    return thing if isinstance(thing, Result) else thing.overview()


def some(shown: int, total: int, what: str) -> str:
    """A sentence for a caption, if a picture leaves something out."""
    return f" These are {shown:,} of the {total:,} {what}." * (shown < total)
