"""A column of text as tokens, and their counts by class."""

from itertools import pairwise
from typing import NamedTuple, Self

import msgspec
import numpy as np
import polars as pl

from likelier.core import threads
from likelier.core.arrays import Codes, Flags, Floats, Ints, offsets_of
from likelier.core.envelope import require
from likelier.summaries.coding import Numbering
from likelier.summaries.document_kernels import count_tokens
from likelier.summaries.moments import ROUNDING
from likelier.text.compiled import compiled
from likelier.text.keys import keep_distinct, locate
from likelier.text.scanner import KEY_BITS, TOKENS_A_BYTE, folded, scan

_CHUNK_BYTES = 2**18


class Scanned(NamedTuple):
    text: bytes
    keys: Ints
    ends: Ints
    #: By token: its start and stop in the text, and the flag that made it.
    spans: Ints


def scanned(texts: pl.Series, mode: int, *, with_spans: bool = False) -> Scanned:
    texts = texts.fill_null("")
    if len(foreign := (texts.str.len_bytes() != texts.str.len_chars()).arg_true()):
        own = [folded(text).decode() for text in texts[foreign]]
        texts = texts.clone().scatter(foreign, own)
    text, bounds = (
        texts.str.join("").cast(pl.Binary)[0],
        offsets_of(texts.str.len_bytes().to_numpy()),
    )
    room = TOKENS_A_BYTE * len(text)
    keys, spans, ends = (
        np.empty(size, np.int64) for size in (room, 3 * room * with_spans, len(texts))
    )
    modes = np.full(len(texts), mode, np.int64)
    count = compiled(scan)(np.frombuffer(text, np.uint8), bounds, modes, keys, spans, ends)
    return Scanned(text, keys[:count], ends, spans[: 3 * count].reshape(-1, 3))


class Documents(NamedTuple):
    """Row i has the keys from ``ends[i - 1]`` to ``ends[i]``."""

    texts: pl.Series
    keys: Ints
    ends: Ints

    @classmethod
    def of(cls, column: pl.Series, mode: int, *, distinct: bool) -> Documents:
        texts = column.cast(pl.String)
        reached = offsets_of(texts.str.len_bytes().fill_null(0).to_numpy())
        cuts = np.searchsorted(reached, np.arange(_CHUNK_BYTES, reached[-1], _CHUNK_BYTES)).tolist()

        def tokens(rows: tuple[int, int]) -> tuple[Ints, Ints]:
            _, keys, ends, _ = scanned(texts[rows[0] : rows[1]], mode)
            if distinct and len(ends):
                slots = np.zeros(4 * np.diff(ends, prepend=0).max() + 64, np.int64)
                compiled(keep_distinct)(keys, ends, slots)
                keys = keys[: ends[-1]]
            return keys.copy(), np.diff(ends, prepend=0)

        parts = threads.spread(tokens, list(pairwise([0, *cuts, len(texts)])), int(reached[-1]))
        keys, sizes = map(np.concatenate, zip(*parts, strict=True))
        return cls(texts, keys, sizes.cumsum())

    @property
    def filled(self) -> Flags:
        return np.diff(self.ends, prepend=0) > 0

    def counted(self, classes: Codes, count: int, weights: Floats) -> tuple[Codes, Ints, Floats]:
        """Each token's number; and for each number, its key and its weight in each class."""
        codes, firsts = Numbering()(self.keys)
        counts = np.zeros((len(firsts), count))
        count_tokens(codes, self.ends, classes, weights, counts)
        return codes, self.keys[firsts], counts


def places_in(vocabulary: Ints, index: tuple[Ints, int], keys: Ints) -> Ints:
    """Where each key lies among sorted ones; -1 if it is not there."""
    places = np.empty(len(keys), np.int64)
    compiled(locate)(vocabulary, 1, *index, keys, places)
    if len(vocabulary):
        return np.where(vocabulary.take(places, mode="clip") == keys, places, -1)
    return places - 1


def are_keys(keys: Ints) -> bool:
    return keys.ndim == 1 and bool((np.diff(keys, prepend=-1, append=2**KEY_BITS) > 0).all())


class WordCounts(msgspec.Struct, frozen=True, tag="words"):
    #: Sorted.
    keys: Ints
    #: By class: the weight of each word, and last that of the texts that have any.
    counts: Floats

    def __post_init__(self) -> None:
        require(
            are_keys(self.keys) and self.counts.shape[1:] == (len(self.keys) + 1,),
            "words are malformed",
        )

    @classmethod
    def of(cls, documents: Documents, classes: Codes, count: int, weights: Floats) -> Self:
        _, keys, counts = documents.counted(classes, count, weights)
        order, texts = np.argsort(keys), np.bincount(classes, weights * documents.filled, count)
        return cls(keys[order], np.vstack([counts[order], texts]).T)

    @classmethod
    def pooled(cls, parts: list[WordCounts], signs: Floats, classes: Ints, count: int) -> Self:
        """As ``CrossTab.pooled``. A word that is left with no weight is dropped."""
        keys, back = np.unique(np.concatenate([part.keys for part in parts]), return_inverse=True)
        total, gross = np.zeros((2, count, len(keys) + 1))
        places = np.split(back, np.cumsum([len(part.keys) for part in parts])[:-1])
        rows = (
            (row, np.append(own, -1))
            for part, own in zip(parts, places, strict=True)
            for row in part.counts
        )
        for (row, columns), sign, label in zip(rows, signs, classes, strict=True):
            total[label, columns] += sign * row
            gross[label, columns] += row
        total *= np.abs(total) > ROUNDING * gross
        used = np.append(total[:, :-1].any(axis=0), True)
        return cls(keys[used[:-1]], total[:, used])

    @property
    def smallest(self) -> float:
        return float(self.counts.min(initial=0))

    @property
    def classes(self) -> int:
        return len(self.counts)
