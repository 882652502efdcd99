"""Deciding on the cases of a table: into a frame, or batch by batch into a file."""

from collections.abc import Iterable, Iterator
from functools import reduce
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import polars as pl

from likelier.classify import explanation
from likelier.classify.evidence import softmax
from likelier.classify.scoring import Scored, Scorer
from likelier.core import threads
from likelier.core.arrays import Floats, Ints
from likelier.core.atomic import PathLike, replacing
from likelier.core.errors import check_whole
from likelier.decision.decisions import Decisions, Digest
from likelier.decision.policy import Policy, Stakes
from likelier.tables.batch import Batch, stacked
from likelier.tables.names import Named, as_names, kept_names
from likelier.tables.readings import lossless_types
from likelier.tables.table import Table, mapped
from likelier.tables.types import Wanted
lazy from likelier.decision.quota import Queue, find_cut
lazy from likelier.tables.pieces import Piece, Pieces, pieces_in
lazy from likelier.tables.writing import check_output


class _Written(NamedTuple):
    digest: Digest
    unseen: Ints
    pieces: list[Piece]

    def merged(self, other: _Written) -> _Written:
        self.pieces.extend(other.pieces)
        return _Written(self.digest.merged(other.digest), self.unseen + other.unseen, self.pieces)


class Decider:
    def __init__(
        self, model: Scorer, table: Table, policy: Policy, reasons: int, max_refer: float | str | None,
        keep: Named | bool,
    ) -> None:  # fmt: skip
        check_whole("reasons", reasons, 0)
        max_refer = policy.quota(max_refer)
        table = table.for_work_of(len(policy.classes))
        self._model, self._table, self._policy, self._reasons = model, table, policy, reasons
        self._kept = (
            table.columns
            if keep is True
            else [table.find(n, "to keep") for n in as_names(keep or None)]
        )
        self._names, features = model.reading(table)
        self._used = policy.wanted(table) | features
        self._wanted: dict[str, Wanted] = dict.fromkeys(self._kept, "carry")
        self._wanted |= self._used
        #: The places of the columns that are text only because their file has no types.
        self._carried = [
            at for at, name in enumerate(self._kept)
            if table.is_text and name not in self._used and name not in table.declared
        ]  # fmt: skip
        self._max_refer, self._cut = max_refer, 0j

    def _weighed(self, scored: Scored) -> tuple[Stakes, Floats, Floats]:
        stakes, probabilities = (
            self._policy.stakes(self._table, scored.batch),
            softmax(scored.scores),
        )
        return stakes, probabilities, stakes.risks(probabilities)

    def _queue(self, batch: Batch, risks: Floats | None = None) -> Queue:
        risks = self._weighed(self._model.score(batch, self._names))[2] if risks is None else risks
        return Queue.of(self._policy.savings(risks), batch.positions)

    def _settle_quota(self) -> None:
        if self._max_refer is not None:
            self._cut = find_cut(self._table, self._used, self._queue, self._max_refer)

    def _decided(self, scored: Scored) -> pl.DataFrame:
        (stakes, probabilities, risks), policy = self._weighed(scored), self._policy
        referred = (
            None if self._max_refer is None else self._queue(scored.batch, risks).up_to(self._cut)
        )
        actions = policy.choose(risks, referred)
        columns = policy.decisions(probabilities, risks, actions)
        if self._reasons:
            columns += explanation.reasons(
                self._model.evidence,
                scored.encoded,
                policy,
                stakes,
                probabilities,
                actions,
                self._reasons,
            )
        names = zip(self._kept, kept_names(self._kept, [own.name for own in columns]), strict=True)
        return pl.DataFrame(
            [*(scored.batch.frame.get_column(a).alias(b) for a, b in names), *columns]
        )

    def frame(self) -> pl.DataFrame:
        self._settle_quota()
        decisions = stacked(self._model.run(self._table, self._decided, self._wanted))
        carried = (decisions.to_series(at) for at in self._carried)
        typed = [
            own.cast(kind) for own in carried if own.count() for kind in lossless_types(own)[:1]
        ]
        return decisions.with_columns(typed) if typed else decisions

    def _written(self, pieces: Pieces | None) -> tuple[Decisions, list[Piece]]:
        def work(batch: Batch) -> _Written:
            frame = self._decided(scored := self._model.score(batch, self._names))
            written = (
                [pieces.write(frame, [frame.columns[at] for at in self._carried])] if pieces else []
            )
            return _Written(Digest.of(frame), np.array(scored.encoded.unseen), written)

        def total(parts: Iterable[_Written]) -> _Written:
            return reduce(_Written.merged, parts)

        def summarise(batches: Iterator[Batch]) -> _Written:
            return total(mapped(work, batches))

        self._settle_quota()
        digest, unseen, written = self._table.fold(summarise, total, self._wanted)
        return digest.result(
            [*self._table.notes, *self._model.unseen_note(unseen.tolist())]
        ), written

    def to_file(self, path: PathLike | None) -> Decisions:
        if path is None:
            return self._written(None)[0]
        check_output(path, self._table.files)
        own = Path(path).expanduser()
        with replacing(path) as stream:
            return self.to_stream(own.suffix.lower(), stream, str(path), own.parent)

    def to_stream(
        self, ending: str, stream: IO[bytes], name: str, folder: Path | None = None
    ) -> Decisions:
        """Workers share the working folder, if any, and not the one for temporary files."""
        with pieces_in(
            folder or (None if threads.executor() is None else Path()), ending, name
        ) as pieces:
            decisions, written = self._written(pieces)
            pieces.join(written, stream)
        return decisions
