"""One file or frame of a source, or a partition of one, and what can go wrong as it is read."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import NamedTuple

from likelier.core.errors import LikelierError
from likelier.tables.batch import Batch

#: Batches in a partition, which is what one worker reads and summarises at a time.
PARTITION_BATCHES = 8


class Restart(Exception):
    """A guess made at the start of a source proved wrong and was mended: read it again."""


def changed(name: str) -> LikelierError:
    return LikelierError(
        f"The rows of {name} changed, or came in another order, between two readings. "
        "Use a file or a frame that holds still."
    )


class Snag(Exception):
    """Rows that cannot be read as their file was taken to be written. Its part may know a remedy."""

    @property
    def kind(self) -> str:
        return str(self.args[0])


class Needs(NamedTuple):
    #: A part may leave out the others.
    columns: list[str]
    #: Those that need not come as text, should the part find plain numbers in them.
    numeric: Collection[str]


@dataclass
class Part:
    """A file or frame with its cells as they are stored. It yields at least one batch."""

    name: str
    columns: list[str]
    batches: Callable[[Needs], Iterator[Batch]]
    #: Whether the source has types of its own, so that text in it is text on purpose.
    typed: bool
    separator: str | None = None
    notes: Sequence[str] = ()
    #: Holds on to a spooled copy for as long as the part may be read.
    spool: object = None
    #: About how many it has, or somewhat more; 0 if that is not known.
    rows: int = 0
    #: Given how many columns are needed, parts that another process can read from the file.
    cut: Callable[[int], Iterator[Part]] | None = None
    mend: Callable[[Snag], None] | None = None

    def partition(self, batches: Callable[[Needs], Iterator[Batch]], rows: int) -> Part:
        return Part(self.name, [], batches, self.typed, self.separator, rows=rows)


def partitions(part: Part, width: int) -> Iterator[Part]:
    """What has no file that a worker can open is read here, and travels with its partitions."""
    if part.cut is not None:
        return part.cut(width)

    def holding(group: tuple[Batch, ...]) -> Part:
        return part.partition(lambda _: iter(group), sum(own.frame.height for own in group))

    return map(
        holding, batched(part.batches(Needs(part.columns, ())), PARTITION_BATCHES, strict=False)
    )
