"""The spam filter, for Python and for ``likelier mail``."""

import os
from collections import Counter
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

lazy import polars as pl

from likelier.core import progress
from likelier.core.errors import LikelierError, check_number, check_whole, option
from likelier.core.words import counted, percent
from likelier.mail.calibration import LEAST_MESSAGES, Losses
from likelier.mail.judging import Verdict, is_ready, judged
from likelier.mail.learning import fitted, forget, learn
from likelier.mail.mailboxes import Mail, messages
from likelier.mail.store import State, opened, store_path
lazy from likelier.core.result import Result
lazy from likelier.mail.explanation import token_table


class Change(NamedTuple):
    """How many messages were ``added``, ``moved`` to the other label, ``known`` already,
    ``removed``, or ``unknown`` and so not removed."""

    added: int = 0
    moved: int = 0
    known: int = 0
    removed: int = 0
    unknown: int = 0

    def __str__(self) -> str:
        words = {
            "added": "Learnt {}.",
            "moved": "Moved {} to the other label.",
            "known": "Changed nothing for {} already learnt.",
            "removed": "Forgot {}.",
            "unknown": "Changed nothing for {} never trained.",
        }
        told = (
            words[name].format(counted(count, "message"))
            for name, count in self._asdict().items()
            if count
        )
        return " ".join(told) or "There were no messages."


class SpamFilter:
    """Learns from mail, and calls each new message spam, ham or unsure by its expected loss.

    Wherever mail is taken, it may be a message as bytes or from the ``email`` package; the path of a
    message, an mbox, a Maildir or a folder; or several of these.

    Parameters
    ----------
    db
        The store, or its folder. By default it lies in the user's data folder.
    lost_ham, missed_spam, unsure
        What each costs.
    """

    def __init__(
        self,
        db: str | os.PathLike[str] | None = None,
        *,
        lost_ham: float = Losses().lost_ham,
        missed_spam: float = Losses().missed_spam,
        unsure: float = Losses().unsure,
    ) -> None:
        self.path = store_path(db)
        given = zip(Losses._fields, (lost_ham, missed_spam, unsure), strict=True)
        self.losses = Losses(*(check_number(name, own, 0, 1e300) for name, own in given))

    def train(self, *, spam: Mail = None, ham: Mail = None) -> Change:
        """A message counts once, under the label that it was last given; given both at once, as ham."""
        labelled = chain(
            ((1, raw) for _, raw in messages(spam)), ((0, raw) for _, raw in messages(ham))
        )
        with progress.watcher.task("Learning"):
            return Change(**learn(self.path, labelled))

    def untrain(self, mail: Mail) -> Change:
        """Leave the store as if these messages had never been learnt."""
        return Change(**forget(self.path, ((None, raw) for _, raw in messages(mail))))

    def calibrate(self) -> State:
        """Bring the calibration up to date, as all methods that judge do first."""
        with opened(self.path) as store:
            state = store.state
        if state.changes:
            with (
                suppress(LikelierError),
                opened(self.path, writing=True) as store,
            ):  # It may be read-only.
                store.calibrate(fitted(store))
                state = store.state
        return state

    def judge(self, message: Mail) -> Verdict:
        """The ``verdict`` and ``p_spam`` of one message."""
        self.calibrate()
        return next(judged(self.path, [_only(message)], self.losses))

    def classify(self, mail: Mail) -> Result:
        """``source``, ``verdict`` and ``p_spam`` of each message, in their order."""
        state = self.calibrate()
        with progress.watcher.task("Classifying"):
            found = list(judged(self.path, messages(mail), self.losses))
        tally = Counter(own.verdict for own in found)
        told = ", ".join(f"{name} {tally[name]:,}" for name in ("spam", "ham", "unsure"))
        schema = {"source": pl.String, "verdict": pl.String, "p_spam": pl.Float64}
        rows = [(own.source.encode(errors="replace").decode(), *own[1:]) for own in found]
        table = pl.DataFrame(rows, schema, orient="row")
        return Result(
            f"Classified {counted(len(found), 'message')}: {told}.", table, self.notes(state)
        )

    def explain(self, message: Mail, number: int | None = None) -> Result:
        """Each telling ``token`` with its ``place``, its counts, and its ``evidence`` in log odds.

        With the row ``(prior)``, the evidence adds up to the log odds of ``p_spam``. ``number``
        picks a message of a mailbox, from 1.
        """
        state, one = self.calibrate(), _only(message, number)
        _, verdict, p_spam = next(judged(self.path, [one], self.losses))
        answer = f"The verdict is {verdict}: the chance of spam is {percent(max(p_spam, 1e-15))}."
        return Result(answer, token_table(self.path, one[1]), self.notes(state))

    def stats(self) -> Result:
        """How many messages and tokens the store has, and the probabilities at which verdicts turn."""
        with opened(self.path) as store:
            state, tokens = store.state, store.token_count
        lost, missed, unsure = self.losses
        even = lost / ((lost + missed) or 1)
        row = {
            "spam": state.spam,
            "ham": state.ham,
            "tokens": tokens,
            "ham_up_to": min(unsure / missed, even) if missed else 1.0,
            "spam_above": max(1 - unsure / lost, even) if lost else 0.0,
        }
        answer = f"{self.path} has learnt {state.spam:,} spam and {state.ham:,} ham."
        answer = answer if self.path.exists() else f"There is no store {self.path} yet."
        return Result(answer, pl.DataFrame(row), self.notes(state))

    def notes(self, state: State) -> tuple[str, ...]:
        """What to tell the user of a store in this state."""
        note = (
            f"Every verdict is unsure until {self.path} has {LEAST_MESSAGES} messages of each kind."
        )
        return () if is_ready(state) else (note,)

    def __repr__(self) -> str:
        return f"SpamFilter({str(self.path)!r})"


def _only(mail: Mail, number: int | None = None) -> tuple[str, bytes]:
    check_whole("number", 1 if number is None else number, 1)
    found = list(islice(messages(mail), *((0, 2) if number is None else (number - 1, number))))
    if len(found) > 1:
        raise LikelierError(f"These are several messages. Pick one, as in {option('number', 1)}.")
    if not found:
        raise LikelierError(f"There is no message{f' {number}' * bool(number)}.")
    return found[0]
