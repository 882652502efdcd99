"""The tokens behind a verdict. The store has only their hashes, so the words come from the message."""

import re
from bisect import bisect_right
from pathlib import Path
from typing import Any

import polars as pl

from likelier.mail.engines import Engine
from likelier.mail.evidence import PARTS, SILENT, Tokens, scanned, segments_of
from likelier.mail.judging import is_ready
from likelier.mail.messages import PIECES, normal
from likelier.mail.store import opened
from likelier.text.scanner import HEADER, MARKUP

_SCHEMA = {
    "token": pl.String,
    "place": pl.String,
    "spam": pl.Int64,
    "ham": pl.Int64,
    "evidence": pl.Float64,
}


def token_table(path: Path, raw: bytes) -> pl.DataFrame:
    engine, segments = Engine(), segments_of([normal(raw)])
    keys, ends, spans = scanned(engine, segments, with_spans=True)
    firsts = {keys[position]: position for position in reversed(range(ends[-1]))}
    each = Tokens(engine.numbers(firsts), engine.numbers(range(1, len(firsts) + 1)))
    with opened(path) as store:
        state, counts = store.state, store.counts(engine, each.keys)
    if not is_ready(state):
        return pl.DataFrame([("(prior)", None, state.spam, state.ham, 0.0)], _SCHEMA, orient="row")
    sums, text, rows = counts.sums(each), b"".join(segments), list[tuple[Any, ...]]()
    scales = [
        state.calibration.slope * weight / (sum(sums[3 + part :: 6]) + SILENT)
        for part, weight in enumerate(PARTS)
    ]
    for at, ((key, position), record) in enumerate(
        zip(firsts.items(), counts.places(each.keys), strict=True)
    ):
        if log_odds := sums[6 * at + (part := key & 3)]:
            start, stop = spans[3 * position : 3 * position + 2]
            place = "markup" if part == MARKUP else PIECES[bisect_right(ends, position)]
            if part == HEADER:
                names = re.findall(rb"(?m)^([!-9;-~]+):", text[: start + 1])
                place = _words(b"".join(names[-1:]) + b" header")
            words = _words(re.sub(rb"<\S[^>]*>", b" ", text[start:stop]))
            rows.append(
                (
                    words,
                    place,
                    *divmod(counts.records[2 * record + 1], 2**32),
                    scales[part] * log_odds,
                )
            )
    rows.sort(key=lambda row: -abs(row[-1]))
    prior = "(prior)", None, state.spam, state.ham, state.calibration.intercept
    return pl.DataFrame([prior, *rows], _SCHEMA, orient="row")


def _words(raw: bytes) -> str:
    return " ".join(raw.decode(errors="replace").lower().split())
