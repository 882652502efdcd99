"""One pass over a source: its partitions are typed and summarised, here or on an executor's workers.

A partition is summarised on a guess about the columns' types, and about how many cases come before
it. It reports what it found, and if a guess was wrong the pass starts again with a better one.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from likelier.core import progress, threads
from likelier.core.arrays import Floats
from likelier.core.errors import LikelierError
from likelier.tables.batch import Batch
from likelier.tables.conversion import Converter, Findings
from likelier.tables.derived import Derived
from likelier.tables.part import Needs, Part, Restart, Snag, changed, partitions
from likelier.tables.sources import reading
from likelier.tables.types import Wanted
lazy from likelier.core import workers

#: How to summarise the batches of a partition, and how to merge such summaries, given in order.
type Fold[Summary, Answer] = tuple[
    Callable[[Iterator[Batch]], Summary], Callable[[Iterator[Summary]], Answer]
]


#: Of a partition: its part, its number in that, and the width that it was cut for.
type Place = tuple[int, int, int]


class Stretch(NamedTuple):
    """Parts that follow each other, each with its own names for the columns if they differ."""

    parts: Sequence[tuple[Part, list[str] | None]]
    #: How many cases come before.
    start: int
    #: Further columns, from that case on.
    added: Mapping[str, Floats]


class _Report(NamedTuple):
    findings: Findings
    summary: Any = None
    fault: LikelierError | Snag | None = None


@dataclass(frozen=True)
class Pass:
    converter: Converter
    #: The first part's names for the stored columns, and the columns that a batch is to hold.
    stored: list[str]
    columns: list[str]
    wanted: Mapping[str, Wanted]
    numeric: set[str]
    derived: Sequence[Derived]
    most_rows: int

    def cells(self, stretch: Stretch) -> Iterator[tuple[Part, Batch]]:
        """Batches as they are stored. Text comes with all its columns, which bear on each other."""
        start, needed = 0, {*self.columns, *self.wanted}
        for part, spelling in stretch.parts:
            names = self.stored
            if part.typed and len(needed) + len(stretch.added) < len(names):
                names = [name for name in names if name in needed] or names[:1]
            own = names
            if spelling:
                own = list(map(dict(zip(self.stored, spelling, strict=True)).__getitem__, names))
            with _mending(part):
                for batch in part.batches(Needs(own, self.numeric)):
                    frame, rows = batch.frame, slice(start, start := start + batch.frame.height)
                    if spelling or frame.width != len(own):
                        frame = frame[own]
                        frame.columns = names
                    if stretch.added:
                        frame = frame.hstack(
                            [pl.Series(n, v[rows]) for n, v in stretch.added.items()]
                        )
                    yield part, batch if frame is batch.frame else replace(batch, frame=frame)

    def batches(self, stretch: Stretch, findings: Findings) -> Iterator[Batch]:
        for batch in self.converter.typed(
            self.cells(stretch), self.wanted, findings, stretch.start
        ):
            for own in self.derived:
                batch = own.added_to(batch)
            yield from batch.only(self.columns).split(self.most_rows)

    def here(self, stretch: Stretch) -> Iterator[Batch]:
        for batch in self.batches(stretch, findings := Findings()):
            progress.watcher.advance(batch.frame.height)
            yield batch
        self.converter.conclude(findings, self.wanted)

    def fold[Summary, Answer](
        self,
        whole: Stretch,
        prepare: Callable[[Batch], Fold[Summary, Answer]],
        counted: dict[Place, int],
    ) -> Answer:
        """In one process the source is one partition. ``counted`` remembers the cases in others."""
        if threads.executor() is None:
            batches = self.here(whole)
            summarise, merge = prepare(first := next(batches))
            batches = chain([first], batches)
            del first
            return merge(iter([summarise(batches)]))
        return _Shared(self, whole, counted).fold(prepare)


@contextmanager
def _mending(part: Part) -> Iterator[None]:
    """A partition cannot mend itself: its snag passes on, to the part that it was cut from."""
    with reading(part.name):
        try:
            yield
        except Snag as snag:
            if part.mend is None:
                raise
            part.mend(snag)
            raise Restart from None


class _Task(NamedTuple):
    place: Place
    stretch: Stretch


class _Shared:
    """A pass on an executor."""

    def __init__(self, plan: Pass, whole: Stretch, counted: dict[Place, int]) -> None:
        self._pass, self._whole, self._counted = plan, whole, counted
        self._sent: deque[_Task] = deque()

    def fold[Summary, Answer](self, prepare: Callable[[Batch], Fold[Summary, Answer]]) -> Answer:
        tasks = self._tasks()
        first = next(tasks)
        summarise, merge = prepare(batch := self._meet(first))
        return merge(self._summaries(summarise, chain([first], tasks), Findings(kinds=batch.types)))

    def _tasks(self) -> Iterator[_Task]:
        start, plan = 0, self._pass
        for at, (part, spelling) in enumerate(self._whole.parts):
            width = len(plan.columns) if part.typed else len(plan.stored)
            with _mending(part):
                for number, own in enumerate(partitions(part, width)):
                    added = {
                        n: np.resize(v[start:], own.rows) for n, v in self._whole.added.items()
                    }
                    yield _Task((at, number, width), Stretch([(own, spelling)], start, added))
                    start += self._counted.get((at, number, width), own.rows)

    def _meet(self, task: _Task) -> Batch:
        """Guess the types from a partition's first batch, as a pass in one process would."""
        with _mending(self._whole.parts[task.place[0]][0]):
            batch = next(self._pass.batches(task.stretch, findings := Findings()), None)
        self._pass.converter.conclude(findings, self._pass.wanted, is_all=False)
        assert batch is not None
        return batch

    def _summaries[Summary](
        self,
        summarise: Callable[[Iterator[Batch]], Summary],
        tasks: Iterable[_Task],
        found: Findings,
    ) -> Iterator[Summary]:
        plan, kinds, cases, misplaced, learnt = self._pass, found.kinds, 0, False, False

        def work(stretch: Stretch) -> _Report:
            findings = Findings(kinds=kinds)

            def batches() -> Iterator[Batch]:
                yield from plan.batches(stretch, findings)
                if findings.refuted:
                    raise Restart

            try:
                return _Report(findings, summarise(batches()))
            except Restart:
                return _Report(findings)
            except (LikelierError, Snag) as fault:
                return _Report(findings, fault=fault)

        def stretches() -> Iterator[Stretch]:
            for task in tasks:
                self._sent.append(task)
                yield task.stretch

        for report in workers.each(work, stretches()):
            task = self._sent.popleft()
            if isinstance(snag := report.fault, Snag):
                if snag.kind == "unmet":
                    self._meet(task)
                    raise Restart
                self._counted.clear()
                with _mending(self._whole.parts[task.place[0]][0]):
                    raise snag
            found.absorb(report.findings)
            if report.fault is not None:
                if found.refuted:  # A pass in one process would not have come so far.
                    break
                raise report.fault
            misplaced |= task.stretch.start != cases
            learnt |= task.place not in self._counted
            self._counted[task.place] = report.findings.cases
            cases += report.findings.cases
            progress.watcher.advance(report.findings.cases)
            if not (misplaced or found.refuted):
                yield report.summary
        plan.converter.conclude(found, plan.wanted)
        if misplaced and not learnt:
            raise changed(self._whole.parts[0][0].name)
        if misplaced:
            raise Restart
