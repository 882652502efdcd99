"""Adding messages to a store and taking them out, exactly."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from likelier.core import progress
from likelier.mail.calibration import Calibration
from likelier.mail.engines import WORTH_COMPILING, engine_for
from likelier.mail.evidence import segments_of, tokens_of
from likelier.mail.messages import digest, normal
from likelier.mail.store import Store, as_tokens, opened
lazy from likelier.core.threads import ahead

#: A digest, whether it is spam, and its tokens.
_Message = tuple[bytes, int, bytes]

_CALIBRATION_MESSAGES = 4000
#: Up to so many messages, calibrating after every change costs little.
_FEW_MESSAGES = 200
#: Bytes of tokens that one transaction adds: the store is rewritten for each, but others must wait.
_TRANSACTION_BYTES = 100_000_000


def in_chunks[Item](
    mail: Iterable[tuple[Item, bytes]],
) -> Iterator[tuple[list[tuple[Item, bytes]], int]]:
    """With the bytes so far, by which a full first chunk is worth compiling for."""
    chunk, size, total = [], 0, 0
    for tagged in mail:
        chunk.append(tagged)
        size += min(len(tagged[1]), 60_000) + len(tagged[1]) // 100
        if size >= WORTH_COMPILING:
            yield chunk, (total := total + size)
            progress.watcher.advance(len(chunk))
            chunk, size = [], 0
    if chunk:
        yield chunk, total + size


def learn(path: Path, mail: Iterable[tuple[int, bytes]], *, relabel: bool = True) -> Counter[str]:
    """Learn messages as spam (1) or ham (0); count those "added", "moved" and "known"."""
    parsed = (_parsed(*own) for own in in_chunks(mail))
    transactions = _gathered(_overlapped(_tokenized, parsed))
    return sum(
        _overlapped(lambda own: _commit(path, *own, relabel=relabel), transactions), Counter()
    )


def _overlapped[Item, Answer](
    work: Callable[[Item], Answer], items: Iterator[Item]
) -> Iterator[Answer]:
    """Work on each item while the next is made. One alone is not worth loading threads for."""
    if len(first := list(islice(items, 2))) < 2:
        return map(work, first)
    return ahead(work, chain((first.pop(0) for _ in range(2)), items), 1)


class _Parsed(NamedTuple):
    labels: list[int]
    messages: list[tuple[bytes, bytes]]
    segments: list[bytes]
    size: int


def _parsed(chunk: list[tuple[int, bytes]], size: int) -> _Parsed:
    messages = [normal(raw) for _, raw in chunk]
    return _Parsed([label for label, _ in chunk], messages, segments_of(messages), size)


def _tokenized(chunk: _Parsed) -> tuple[list[_Message], int]:
    blobs = tokens_of(engine_for(chunk.size), chunk.segments).blobs()
    digests = (digest(*own) for own in chunk.messages)
    return list(zip(digests, chunk.labels, blobs, strict=True)), chunk.size


def _gathered(
    chunks: Iterable[tuple[list[_Message], int]],
) -> Iterator[tuple[list[_Message], int]]:
    waiting, held, size = list[_Message](), 0, 0
    for messages, size in chunks:
        waiting += messages
        if (held := held + sum(len(own[2]) for own in messages)) > _TRANSACTION_BYTES:
            yield waiting, size
            waiting, held = [], 0
    if waiting:
        yield waiting, size


def _commit(path: Path, messages: list[_Message], size: int, *, relabel: bool) -> Counter[str]:
    outcomes, removed = Counter[str](), []
    added: dict[bytes, _Message] = {}
    with opened(path, writing=True) as store:
        for own in messages:
            known = added[own[0]][1:] if own[0] in added else store.known(own[0])
            if known and (known[0] == own[1] or not relabel):
                outcomes["known"] += 1
                continue
            outcomes["moved" if known else "added"] += 1
            if known and own[0] not in added:
                removed.append((own[0], *known))
            added[own[0]] = own
        store.change(engine_for(size), removed, list(added.values()))
        _keep_calibrated(store, eagerly=relabel)
    return outcomes


def forget(path: Path, mail: Iterable[tuple[int | None, bytes]]) -> Counter[str]:
    """Take out messages that were learnt with that label, or any; count "removed" and "unknown"."""
    wanted = [(digest(*normal(raw)), label) for label, raw in mail]
    removed: dict[bytes, _Message] = {}
    with opened(path, writing=path.exists()) as store:
        for own, label in wanted:
            if (known := store.known(own)) and label in (None, known[0]):
                removed[own] = own, *known
        store.change(
            engine_for(sum(len(own[2]) for own in removed.values())), list(removed.values()), []
        )
        _keep_calibrated(store, eagerly=True)
    return Counter(removed=len(removed), unknown=sum(own not in removed for own, _ in wanted))


def _keep_calibrated(store: Store, *, eagerly: bool) -> None:
    """A few more messages hardly move the line, and fitting it would make each delivery slow."""
    spam, ham, changes, _ = store.state
    if changes and (20 * changes >= spam + ham or (eagerly and spam + ham <= _FEW_MESSAGES)):
        store.calibrate(fitted(store))


def fitted(store: Store) -> Calibration:
    """It depends on which messages the store has, and not on how they came."""
    if not (sample := store.sample(_CALIBRATION_MESSAGES)):
        return Calibration()
    labels, blobs = zip(*sample, strict=True)
    engine = engine_for(sum(map(len, blobs)) // 2)
    return Calibration.fit(store.counts(engine).scores(as_tokens(engine, blobs), labels), labels)
