"""From the batches of any table to scores, with a clear word on the cells that cannot be scored."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from likelier.classify.evidence import Evidence
from likelier.classify.features import Categories, Encoded, Feature, encode
from likelier.core.arrays import Floats
from likelier.core.errors import LikelierError, warn
from likelier.core.threads import AnyExecutor, using
from likelier.core.words import counted, listed, quoted
from likelier.tables.batch import Batch
from likelier.tables.table import Data, Table, scan
from likelier.tables.types import Wanted


class Scored(NamedTuple):
    batch: Batch
    encoded: Encoded
    #: The prior plus all evidence, classes by rows.
    scores: Floats


class Scorer:
    _evidence: Evidence

    @property
    def evidence(self) -> Evidence:
        """The prior and the terms, as the rest of the package takes them."""
        return self._evidence

    @property
    def features(self) -> list[str]:
        """The columns that the model reads."""
        return [feature.name for feature in self._evidence.features]

    def reading(
        self, table: Table, features: Sequence[Feature] = ()
    ) -> tuple[list[str], dict[str, Wanted]]:
        """A table's names for the features' columns, and their types in training, which rule."""
        features = features or self._evidence.features
        names = [table.find(feature.name, "which the model needs") for feature in features]
        types = (own.reading if isinstance(own, Categories) else own.type for own in features)
        return names, dict(zip(names, types, strict=True))

    def score(self, batch: Batch, names: list[str]) -> Scored:
        encoded = encode(self._evidence.features, batch, names)
        scores, taken = self._evidence.scores(encoded)
        if not taken:
            raise self._refusal(batch, encoded, names)
        return Scored(batch, encoded, scores)

    def run[Answer](
        self,
        table: Table,
        work: Callable[[Scored], Answer],
        also: Mapping[str, Wanted] | None = None,
    ) -> list[Answer]:
        """What ``work`` makes of each batch. Notes become warnings."""
        names, wanted = self.reading(table)

        def one(batch: Batch) -> tuple[Answer, list[int]]:
            scored = self.score(batch, names)
            return work(scored), scored.encoded.unseen

        table = table.for_work_of(len(self._evidence.prior))
        answers, unseen = zip(*table.map(one, {**also, **wanted} if also else wanted), strict=True)
        warn([*table.notes, *self.unseen_note(list(map(sum, zip(*unseen, strict=True))))])
        return list(answers)

    def _array(
        self,
        data: Data,
        work: Callable[[Scored], Floats],
        means: tuple[int | None, AnyExecutor],
        also: Mapping[str, Wanted] | None = None,
    ) -> Floats:
        with using(*means):
            blocks = self.run(scan(data), work, also)
        return (blocks[0] if len(blocks) == 1 else np.concatenate(blocks, axis=1)).T

    def unseen_note(self, counts: Sequence[int]) -> list[str]:
        if not any(counts):
            return []
        totals = dict(zip(self.features, counts, strict=True))
        names = sorted((name for name in totals if totals[name]), key=lambda name: -totals[name])
        return [
            f"Took no evidence from {counted(sum(totals.values()), 'cell')} with a category that "
            f"training never saw, in {listed(names)}."
        ]

    def _refusal(self, batch: Batch, encoded: Encoded, names: list[str]) -> LikelierError:
        for position, term in enumerate(self._evidence.terms):
            proper = np.isfinite(self._evidence.of_term(position, encoded)).all(axis=0)
            if not proper.all():
                row, name = int(proper.argmin()), names[term.features[0]]
                value = batch.frame[row, name]
                fault = (
                    "a negative count"
                    if getattr(term, "is_count", False) and value < 0
                    else "too large"
                )
                return LikelierError(
                    f"{batch.place(row)}: {quoted(name)} is {value}, which is {fault}."
                )
        return LikelierError(f"Some values in {batch.source} are too large to have a likelihood.")
