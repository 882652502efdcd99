"""The one SQLite file. docs/mail.md describes its tables.

Counts lie on shelves, by their keys' first bits. One delivery reads a thousand short rows, and a
mailbox reads or writes all counts in 65,536 rows rather than in millions.
"""

import os
import re
import sqlite3
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from likelier.core.errors import LikelierError
from likelier.mail import loops
from likelier.mail.calibration import Calibration
from likelier.mail.engines import Engine
from likelier.mail.evidence import Counts, Tokens
from likelier.text.scanner import KEY_BITS

_APPLICATION, _VERSION = 0x6C6B6D6C, 1
_FILE = "mail.db"
_SHELF_SHIFT = KEY_BITS - 16
#: How long to wait for another process, in seconds.
_PATIENCE = 120
_TABLES = (
    "CREATE TABLE state (spam INTEGER, ham INTEGER, changes INTEGER, intercept REAL, slope REAL)",
    "INSERT INTO state VALUES (0, 0, 0, 0, 0)",
    "CREATE TABLE messages (digest BLOB PRIMARY KEY, is_spam INTEGER NOT NULL, tokens BLOB NOT NULL)",
    "CREATE TABLE shelves (id INTEGER PRIMARY KEY, records BLOB NOT NULL)",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {_VERSION}",
)


def store_path(given: str | os.PathLike[str] | None, *, is_folder: bool = False) -> Path:
    if given is not None:
        path = Path(given).expanduser()
        return (
            path / _FILE
            if is_folder or path.is_dir() or str(given).endswith(("/", os.sep))
            else path
        )
    if folder := os.environ.get("BOGOFILTER_DIR"):
        return Path(folder) / _FILE
    usual = {"darwin": "Library/Application Support", "win32": "AppData/Local"}.get(
        sys.platform, ".local/share"
    )
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / usual) / "likelier" / _FILE


class State(NamedTuple):
    spam: int
    ham: int
    #: Messages added, moved or removed since the calibration was fitted.
    changes: int
    calibration: Calibration


def _address(path: Path) -> bytes:
    """For a file that must exist. ``Path.as_uri`` would load urllib, a third of a delivery's time."""
    name = os.fsencode(path.absolute().as_posix().removeprefix("/"))
    return b"file:///%b?mode=rw" % re.sub(rb"[%?#]", lambda found: b"%%%X" % found[0][0], name)


@contextmanager
def opened(path: Path, *, writing: bool = False) -> Iterator[Store]:
    """One transaction, which takes effect whole or not at all. Reading makes no file."""
    try:
        if writing:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Closing any handle on a file drops the process's locks, so an old one is never opened.
            with suppress(FileExistsError):
                path.touch(mode=0o600, exist_ok=False)
        try:
            name = _address(path) if path.stat().st_size or writing else b":memory:"
        except FileNotFoundError:
            name = b":memory:"
        with closing(
            sqlite3.connect(name, timeout=_PATIENCE, isolation_level=None, uri=True)
        ) as connection:
            if writing:  # Pages that stay in memory until the commit keep no reader waiting.
                connection.execute("PRAGMA cache_spill = OFF")
            connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            yield Store(connection, path)
            connection.execute("COMMIT" if writing else "ROLLBACK")
    except (OSError, sqlite3.Error, UnicodeDecodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise LikelierError(f"Cannot use the mail store {path}: {cause}.") from error


def _require(is_sound: object) -> None:
    """The compiled loops trust what the store gives them."""
    if not is_sound:
        raise sqlite3.DatabaseError("it is damaged")


def _numbers(engine: Engine, blobs: Sequence[bytes], width: int) -> Any:
    """Records of so many numbers, end to end. Each starts with a key."""
    _require(
        {*map(type, blobs)} <= {bytes} and not any(own % (8 * width) for own in {*map(len, blobs)})
    )
    numbers = engine.view(bytearray().join(blobs))
    _require(engine.fit_in(numbers[::width], KEY_BITS))
    _require(width == 1 or engine.fit_in(numbers[1::2], 62))
    return numbers


def as_tokens(engine: Engine, blobs: Sequence[bytes]) -> Tokens:
    keys = _numbers(engine, blobs, 1)
    return Tokens(keys, engine.numbers(accumulate(len(own) // 8 for own in blobs)))


class Store:
    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._run, self._run_many = connection.execute, connection.executemany
        application, version = (
            self._run(f"PRAGMA {own}").fetchone()[0] for own in ("application_id", "user_version")
        )
        if not application and not self._run("SELECT 1 FROM sqlite_master").fetchone():
            for statement in _TABLES:
                self._run(statement)
        elif application != _APPLICATION:
            raise LikelierError(f"{path} is a database, but no mail store.")
        elif version > _VERSION:
            raise LikelierError(f"{path} was written by a newer likelier. Upgrade to use it.")

    @property
    def state(self) -> State:
        row: tuple[Any, ...] = self._run("SELECT * FROM state").fetchone() or ()
        _require([*map(type, row)] == [int, int, int, float, float])
        spam, ham, changes, *line = row
        return State(spam, ham, changes, Calibration(*line))

    @property
    def token_count(self) -> int:
        return int(self._run("SELECT total(length(records)) / 16 FROM shelves").fetchone()[0])

    def counts(self, engine: Engine, keys: Any = None) -> Counts:
        """Of at least these keys; by default of all."""
        shelves = None if keys is None else engine.distinct_above(keys, _SHELF_SHIFT)
        return Counts(engine, self._records(engine, shelves), *self.state[:2])

    def _records(self, engine: Engine, shelves: list[int] | None) -> Any:
        some = shelves is not None and len(shelves) < 30_000
        which = f"WHERE id IN ({','.join(map(str, shelves or ()))})" if some else ""
        blobs = [row[0] for row in self._run(f"SELECT records FROM shelves {which} ORDER BY id")]
        return _numbers(engine, blobs, 2)

    def known(self, digest: bytes) -> tuple[int, bytes] | None:
        """Whether a message was learnt as spam, and its tokens then."""
        return next(iter(self._messages("WHERE digest = ?", digest)), None)

    def sample(self, most: int) -> list[tuple[int, bytes]]:
        """Digests are as good as random, and the same whatever the order of training."""
        return self._messages("ORDER BY digest LIMIT ?", most)

    def _messages(self, which: str, value: object) -> list[tuple[int, bytes]]:
        rows = self._run(f"SELECT is_spam, tokens FROM messages {which}", (value,)).fetchall()
        _require(all(label in {0, 1} and isinstance(tokens, bytes) for label, tokens in rows))
        return rows

    def calibrate(self, line: Calibration) -> None:
        self._run("UPDATE state SET changes = 0, intercept = ?, slope = ?", line)

    def change(
        self,
        engine: Engine,
        removed: Sequence[tuple[bytes, int, bytes]],
        added: Sequence[tuple[bytes, int, bytes]],
    ) -> None:
        """Each is a digest, whether it is spam, and its tokens."""
        if not (removed or added):
            return
        self._run_many("DELETE FROM messages WHERE digest = ?", (own[:1] for own in removed))
        self._run_many("INSERT INTO messages VALUES (?, ?, ?)", added)
        spam = sum(own[1] for own in added) - sum(own[1] for own in removed)
        self._run(
            "UPDATE state SET spam = spam + ?, ham = ham + ?, changes = changes + ?",
            (spam, len(added) - len(removed) - spam, len(added) + len(removed)),
        )
        keys, ends = as_tokens(engine, [own[2] for own in (*removed, *added)])
        actions = [loops.REMOVE + own[1] for own in removed] + [loops.ADD + own[1] for own in added]
        engine(loops.as_changes, keys, ends, engine.numbers(actions))
        self._merge(engine, engine.sorted(keys))

    def _merge(self, engine: Engine, changes: Any) -> None:
        shelves = engine.distinct_above(changes, _SHELF_SHIFT + 2)
        before = self._records(engine, shelves)
        out = engine.zeros(len(before) + 2 * len(changes))
        size = engine(loops.merge, before, changes, out)
        after, content = Counts(engine, out[:size], 0, 0), memoryview(out).cast("B")
        firsts, lasts = (
            after.places(engine.numbers(own + step << _SHELF_SHIFT for own in shelves)).tolist()
            for step in (0, 1)
        )
        rows = (
            (own, content[16 * first : 16 * last])
            for own, first, last in zip(shelves, firsts, lasts, strict=True)
        )
        self._run_many("INSERT OR REPLACE INTO shelves VALUES (?, ?)", rows)
