"""Verdicts on messages."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from likelier.mail.calibration import LEAST_MESSAGES, Losses
from likelier.mail.engines import engine_for
from likelier.mail.evidence import segments_of, tokens_of
from likelier.mail.learning import in_chunks
from likelier.mail.messages import normal
from likelier.mail.store import State, opened
lazy from likelier.core.threads import ahead


class Verdict(NamedTuple):
    source: str
    #: "spam", "ham" or "unsure".
    verdict: str
    p_spam: float


def is_ready(state: State) -> bool:
    return min(state.spam, state.ham) >= LEAST_MESSAGES


def _verdicts(
    sources: list[str], scores: list[float], state: State, losses: Losses
) -> list[Verdict]:
    if not is_ready(state):
        return [Verdict(source, "unsure", 0.5) for source in sources]
    chances = zip(sources, map(state.calibration.p_spam, scores), strict=True)
    return [Verdict(source, losses.verdict(p), p) for source, p in chances]


def judged(path: Path, mail: Iterable[tuple[str, bytes]], losses: Losses) -> Iterator[Verdict]:
    """The store is read once, and is free while the messages are scored."""
    chunks = (
        ([source for source, _ in chunk], segments_of([normal(raw) for _, raw in chunk]), size)
        for chunk, size in in_chunks(mail)
    )
    sources, segments, size = next(chunks, ([], [], 0))
    if not sources:
        return
    tokens = tokens_of(engine := engine_for(size), segments)
    with opened(path) as store:
        state, counts = (
            store.state,
            store.counts(engine, None if engine.is_compiled else tokens.keys),
        )
    yield from _verdicts(sources, counts.scores(tokens), state, losses)
    if not engine.is_compiled:
        return

    def judge(chunk: tuple[list[str], list[bytes], int]) -> list[Verdict]:
        return _verdicts(chunk[0], counts.scores(tokens_of(engine, chunk[1])), state, losses)

    for verdicts in ahead(judge, chunks, 1):
        yield from verdicts
