"""Text as a term of evidence, and the words that carry it."""

from collections.abc import Sequence
from functools import cached_property
from typing import cast

import msgspec
import numpy as np
import polars as pl

from likelier.classify.features import Encoded, Feature, Words
from likelier.core.arrays import Floats, Ints
from likelier.core.envelope import require
from likelier.summaries.document_kernels import sum_tokens
from likelier.summaries.documents import Documents, are_keys, places_in, scanned
from likelier.tables.batch import Batch
from likelier.text.compiled import index_of

#: A damped sum is divided by the root of the number of known tokens plus this.
SILENT_TOKENS = 5
_NAMED, _CONSIDERED = 3, 8
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"


def is_prose(batch: Batch, name: str) -> bool:
    """Whether the first cells are mostly different, and have four words on average."""
    column = batch.frame.get_column(name)
    if all(cell and len(str(cell)) < 7 + 5 * str(cell).isascii() for cell in column[:6].to_list()):
        return False
    first = column.head(5000).drop_nulls().head(200).cast(pl.String)
    if len(first) < 6 or 2 * first.n_unique() < len(first):
        return False
    cells = first.to_list()
    if sum(cell.strip().count(" ") for cell in cells) >= 3 * len(cells):
        return True
    return not all(map(str.isascii, cells)) and first.str.count_matches(_UNSPACED).sum() >= 7 * len(
        cells
    )


class WordTable(msgspec.Struct, frozen=True, dict=True):
    """Evidence that adds up over the tokens of a text. One that training never saw gives none."""

    features: list[int]
    #: Sorted; and by key and class.
    keys: Ints
    evidence: Floats
    #: By class, for a text with any token: what the absence of every word would say.
    base: Floats
    #: Whether the sum is damped, since the words of one text say much the same.
    damped: bool

    def __post_init__(self) -> None:
        fits = self.evidence.shape == (len(self.keys), len(self.base)) and self.base.ndim == 1
        require(are_keys(self.keys) and fits and len(self.features) == 1, "words are malformed")

    @cached_property
    def _index(self) -> tuple[Ints, int]:
        return index_of(self.keys)

    def add(self, encoded: Encoded, scores: Floats) -> bool:
        documents = cast(Documents, encoded.columns[self.features[0]])
        sums, known = np.zeros(scores.shape[::-1]), np.zeros(scores.shape[1])
        places = places_in(self.keys, self._index, documents.keys)
        sum_tokens(places, documents.ends, self.evidence, sums, known)
        scores += sums.T / np.sqrt(known + SILENT_TOKENS) if self.damped else sums.T
        scores += np.outer(self.base, documents.filled)
        return True

    def named(
        self, features: Sequence[Feature], encoded: Encoded, rows: Ints, favoured: Ints, rival: Ints
    ) -> list[str]:
        """For some rows, the words that speak most for one class against another."""
        feature = cast(Words, features[self.features[0]])
        texts = cast(Documents, encoded.columns[self.features[0]]).texts
        return [
            words
            for some in np.array_split(np.arange(len(rows)), len(rows) // 2000 + 1)
            for words in self._named(texts[rows[some]], feature.mode, favoured[some], rival[some])
        ]

    def _named(self, texts: pl.Series, mode: int, favoured: Ints, rival: Ints) -> list[str]:
        text, keys, ends, spans = scanned(texts, mode, with_spans=True)
        sizes, places = np.diff(ends, prepend=0), places_in(self.keys, self._index, keys)
        tokens = np.flatnonzero(places >= 0)
        owners = np.repeat(np.arange(len(ends)), sizes)[tokens]
        gains = (
            self.evidence[places[tokens], favoured[owners]]
            - self.evidence[places[tokens], rival[owners]]
        )
        order = np.lexsort((-gains, owners))
        order = order[gains[order] > 0]
        firsts = np.searchsorted(owners[order], np.arange(len(ends) + 1)).tolist()
        ranked, found = spans[tokens[order], :2], []
        for row, size in enumerate(sizes.tolist()):
            chosen: dict[str, tuple[int, int]] = {}
            for start, stop in ranked[
                firsts[row] : min(firsts[row] + _CONSIDERED, firsts[row + 1])
            ].tolist():
                if len(chosen) < _NAMED and all(
                    stop <= a or start >= b for a, b in chosen.values()
                ):
                    chosen[" ".join(text[start:stop].decode().lower().split())[:60]] = start, stop
            words = ", ".join(f'"{own}"' for own in chosen)
            found.append(f"has {words}" if words else "has no telling word" if size else "blank")
        return found
