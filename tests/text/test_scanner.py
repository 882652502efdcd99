import re
from itertools import pairwise

import numpy as np
import pytest

from likelier.mail.compiled import Compiled
from likelier.mail.engines import Engine
from likelier.mail.evidence import scanned, tokens_of
from likelier.text.scanner import PAIRS, TOKENS_A_BYTE, folded, scan


def tokens(text, mode=0):
    data = folded(text)
    keys, spans = [0] * TOKENS_A_BYTE * len(data), [0] * 3 * TOKENS_A_BYTE * len(data)
    count = scan(data, [0, len(data)], [mode], keys, spans, [0])
    return [
        (data[spans[3 * at] : spans[3 * at + 1]].decode().lower(), keys[at]) for at in range(count)
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Win $500, NOW!", ["win", "$", "500", "now"]),
        ("Größe—café", ["grösse", "café"]),
        ("Привет, мир", ["привет", "мир"]),
        ("नमस्ते दुनिया।", ["नमस्ते", "दुनिया"]),
        ("مرحبا، عالم", ["مرحبا", "عالم"]),
        ("免费。好", ["免", "费", "免费", "好"]),
        ("ok👍👍", ["ok", "👍", "👍"]),
        ("a " + "x" * 11_000 + " b", ["a", "b"]),
        ("", []),
    ],
)
def test_words(text, words):
    assert [word for word, _ in tokens(text)] == words


@pytest.mark.parametrize("disguised", ["FREE", "ｆｒｅｅ", "fr\u200bee", "fr\xadee", "𝐟𝐫𝐞𝐞"])
def test_a_disguised_word_has_the_plain_one_s_key(disguised):
    assert tokens(disguised)[0][1] == tokens("free")[0][1]


def test_keys_tell_words_and_pairs_apart_as_their_text_does(random):
    text = "".join(random.choice(list("abAB1  ,"), 20_000))
    words, found = re.findall(r"\w+", text.lower()), tokens(text, PAIRS)
    assert len(found) == 2 * len(words) - 1
    assert len({key for _, key in found}) == len({*words, *pairwise(words)})


def test_plain_and_compiled_agree_on_any_bytes(random):
    marks = [b"<", b">", b"\n", b"a:", b" ", b"\xe4\xb8", b"\xff", "字é€".encode(), b"word", b"\0"]
    segments = [
        b"".join(marks[at] for at in random.integers(0, len(marks), size)) + random.bytes(size % 7)
        for size in random.integers(0, 200, 200)
    ]
    plain, compiled = (scanned(own, segments, with_spans=True) for own in (Engine(), Compiled()))
    assert all(map(np.array_equal, plain, compiled, strict=True))
    blobs = tokens_of(Engine(), segments).blobs()
    assert blobs == tokens_of(Compiled(), segments).blobs()
    for blob, (first, last) in zip(blobs, pairwise([0, *compiled[1][3::4]]), strict=True):
        assert sorted(np.frombuffer(blob, np.int64)) == sorted(set(compiled[0][first:last]))
