"""One message: its identity, the pieces of it that are read, and our header in it."""

import binascii
import re
from contextlib import suppress
from hashlib import sha256

from fast_mail_parser import parse_email

from likelier.text.scanner import FIELDS, PAIRS, SALT, TAGS, folded

#: How much of each piece is read, in characters.
_MOST = 20_000
#: The parser recurses into parts, and some thousands deep it overflows the stack.
_MOST_PARTS = 250
#: The scanner's mode for each of the pieces that ``pieces`` gives.
MODES = FIELDS | PAIRS, PAIRS | SALT, PAIRS, PAIRS | TAGS
PIECES = "header", "subject", "body", "body"

_FIELD = rb"\n(?:%b)[ \t]*:[^\n]*(?:\n[ \t][^\n]*)*"
_OURS = re.compile(_FIELD % b"x-bogosity", re.IGNORECASE)
# Mail readers and mailbox formats add the others after delivery.
_ADDED = re.compile(
    _FIELD % rb"x-(?:bogosity|status|keywords|uid|mozilla-\w+)|status|content-length|lines",
    re.IGNORECASE,
)
# These tell of a message, but an agent may add them after the filter has seen it.
_DELIVERED = re.compile(_FIELD % b"delivered-to|return-path|x-original-to", re.IGNORECASE)
_HAS_HEADER = re.compile(rb"[!-9;-~]+[ \t]*:")
_QUOTED_FROM = re.compile(rb"\n>+From ")
_SCAFFOLD = re.compile(rb"\n(?:--|content-)[^\n]*", re.IGNORECASE)
_BASE64 = re.compile(rb"\n\n((?:[A-Za-z0-9+/]{4}){4}[A-Za-z0-9+/\n]*)")


def _past_envelope(raw: bytes) -> int:
    """Where the message starts, after any line that an mbox puts before it."""
    return raw.find(b"\n") + 1 if raw.startswith(b"From ") and not _HAS_HEADER.match(raw) else 0


def normal(raw: bytes) -> tuple[bytes, bytes]:
    """The header, and the body from its blank line on, the same however the message was stored."""
    text = b"\n" + raw[_past_envelope(raw) :].rstrip()
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n")
    end = text.find(b"\n\n")
    end = len(text) if end < 0 else end
    return _ADDED.sub(b"", text[:end])[1:], text[end:]


def digest(header: bytes, body: bytes) -> bytes:
    if b">From " in body:
        body = _QUOTED_FROM.sub(b"\nFrom ", body)
    return sha256(_DELIVERED.sub(b"", b"\n" + header)[1:] + body).digest()[:16]


def pieces(header: bytes, body: bytes) -> tuple[bytes, bytes, bytes, bytes]:
    """The header, the subject, plain text and HTML, for the scanner."""
    if not _HAS_HEADER.match(header):  # It may all be text.
        return _raw(header, b"\n\n" + header + body)
    if body.count(b"\n--") > _MOST_PARTS and body.lower().count(b"content-type") > _MOST_PARTS:
        return _raw(header, body)
    try:
        mail = parse_email(header + body, mode="lazy")
        subject, plain, html = mail.subject, "\n".join(mail.text_plain), "\n".join(mail.text_html)
        if not (plain or html or mail.attachments):
            return _raw(header, body, subject)
        plain = " ".join([*(own.filename for own in mail.attachments[:20]), plain[:_MOST]])
    except KeyboardInterrupt, MemoryError:
        raise
    except BaseException:  # A panic in the parser is no Exception.
        return _raw(header, body)
    return _folded(header), folded(subject[:_MOST]), folded(plain[:_MOST]), folded(html[:_MOST])


def _folded(raw: bytes) -> bytes:
    raw = raw[:_MOST]
    return raw if raw.isascii() else folded(raw.decode(errors="replace"))


def _raw(header: bytes, body: bytes, subject: str = "") -> tuple[bytes, bytes, bytes, bytes]:
    """What the parser rejects, with as much of any base64 as can be decoded."""
    decoded, body = [], _SCAFFOLD.sub(b"", body[: 50 * _MOST])
    for run in _BASE64.findall(body[: 4 * _MOST]):
        with suppress(binascii.Error):
            run = run.replace(b"\n", b"")
            decoded.append(binascii.a2b_base64(run[: len(run) - (len(run) % 4 == 1)] + b"=="))
    text = b"\n".join(own for own in decoded if b"\0" not in own)
    return _folded(header), folded(subject[:_MOST]), _folded(body), _folded(text)


def with_verdict(raw: bytes, field: bytes | None) -> bytes:
    """The message with any verdict that it came with taken out, and ``field`` at its header's end."""
    start = _past_envelope(raw)
    envelope, text = raw[:start], b"\n" + raw[start:]
    first = text.find(b"\n", 1)
    ending = b"\r\n" if first > 0 and text[first - 1] == 13 else b"\n"

    def blank(*kinds: bytes) -> int:
        return min((at for own in kinds if (at := text.find(b"\n" + own)) >= 0), default=len(text))

    # Among lines that end in a line feed, an agent may not take a carriage return for a blank line.
    end = blank(b"\n", ending)
    text = _OURS.sub(b"", text[:end]) + text[end:]
    if field is None:
        return envelope + text[1:]
    if (end := blank(b"\n", b"\r\n")) == len(text):  # All is header, and its last line may be open.
        end = len(text) - 1 if text.endswith(b"\n") else 0
    return envelope + text[1 : end + 1] + field + ending + text[end + 1 :]
