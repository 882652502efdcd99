"""From messages to tokens, and from tokens and their counts to one score a message."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from likelier.mail import loops
from likelier.mail.engines import Engine
from likelier.mail.messages import MODES, pieces
from likelier.text.keys import keep_distinct, locate
from likelier.text.scanner import TOKENS_A_BYTE, scan

#: The weights of the mean evidence in the text, the header and the markup. A header tells where mail
#: comes from, which changes sooner than its words.
PARTS = 1.0, 0.5, 0.25
#: Each mean is taken to have so many silent tokens besides, so that a few telling ones count for less.
SILENT = 10


class Tokens(NamedTuple):
    """Each message's distinct keys, end to end."""

    keys: Any
    ends: Any

    def blobs(self) -> list[bytes]:
        return [
            self.keys[first:last].tobytes() for first, last in pairwise([0, *self.ends.tolist()])
        ]


def segments_of(messages: Sequence[tuple[bytes, bytes]]) -> list[bytes]:
    return [piece for header, body in messages for piece in pieces(header, body)]


def scanned(
    engine: Engine, segments: list[bytes], *, with_spans: bool = False
) -> tuple[Any, Any, Any]:
    """The keys, where each segment's end, and any spans."""
    text = b"".join(segments)
    room = TOKENS_A_BYTE * len(text)
    keys, spans, ends = map(engine.zeros, (room, 3 * room * with_spans, len(segments)))
    bounds = engine.numbers(accumulate(map(len, segments), initial=0))
    modes = engine.numbers(MODES * (len(segments) // len(MODES)))
    engine(scan, engine.text(text), bounds, modes, keys, spans, ends)
    return keys, ends, spans


def tokens_of(engine: Engine, segments: list[bytes]) -> Tokens:
    keys, ends, _ = scanned(engine, segments)
    last = ends.tolist()[len(MODES) - 1 :: len(MODES)]
    longest = max(after - before for before, after in pairwise([0, *last]))
    engine(keep_distinct, keys, ends := engine.numbers(last), engine.zeros(4 * longest + 64))
    return Tokens(keys[: ends[-1]], ends)


class Counts:
    """The records of some tokens or of all, and how many messages of each kind they come from."""

    def __init__(self, engine: Engine, records: Any, spam: int, ham: int) -> None:
        self.engine, self.records, self.spam, self.ham = engine, records, spam, ham
        self._index = engine.index(records)

    def places(self, keys: Any) -> Any:
        places = self.engine.zeros(len(keys))
        self.engine(locate, self.records, 2, *self._index, keys, places)
        return places

    def sums(self, tokens: Tokens, is_spam: Sequence[int] | None = None) -> list[float]:
        """As ``loops.weigh`` gives them. Messages with a label are each left out of the counts."""
        engine, (keys, ends) = self.engine, tokens
        own = (
            engine.zeros(len(ends))
            if is_spam is None
            else engine.numbers(1 + own for own in is_spam)
        )
        sums = engine.zeros(6 * len(ends), "d")
        engine(
            loops.weigh, self.records, keys, self.places(keys), ends, own, self.spam, self.ham, sums
        )
        return sums.tolist()  # type: ignore[no-any-return]

    def scores(self, tokens: Tokens, is_spam: Sequence[int] | None = None) -> list[float]:
        sums = self.sums(tokens, is_spam)
        parts = (
            [
                weight * total / (count + SILENT)
                for total, count in zip(sums[at::6], sums[3 + at :: 6], strict=True)
            ]
            for at, weight in enumerate(PARTS)
        )
        return list(map(sum, zip(*parts, strict=True)))
