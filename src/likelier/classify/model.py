"""What every fitted model can do: predict, decide, explain, evaluate and be saved."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal, Self

import msgspec
import numpy as np
import polars as pl

from likelier.classify import explanation
from likelier.classify.deciding import Decider
from likelier.classify.evidence import Evidence, log_total, softmax
from likelier.classify.past import Past
from likelier.classify.profiles import profiles
from likelier.classify.scoring import Scored, Scorer
from likelier.core.arrays import Floats
from likelier.core.atomic import PathLike
from likelier.core.errors import LikelierError, check_choice
from likelier.core.result import Result
from likelier.core.threads import AnyExecutor, using
from likelier.core.words import counted, listed, quoted
from likelier.decision.decisions import Decisions
from likelier.decision.loss import Loss
from likelier.decision.policy import Policy, first_least
from likelier.sampling.opening import weighted
from likelier.tables.batch import Batch, stacked
from likelier.tables.labels import Label, LabelIndex
from likelier.tables.names import Named, as_names
from likelier.tables.table import Data, Table, scan
lazy from likelier.classify.drift import Drift, drift
lazy from likelier.classify.evaluating import evaluate
lazy from likelier.classify.saved import save
lazy from likelier.classify.sql import select
lazy from likelier.decision.evaluation import Evaluation


class State(msgspec.Struct, frozen=True):
    """All that a model remembers, which is what it saves. Each kind of model adds to it."""

    target: str
    weights: str | None
    notes: list[str]


class Model(Scorer, ABC):
    """A fitted classifier. It never changes, so threads may share it."""

    _past: Past
    _priors: Floats

    def __init__(
        self, state: State, classes: list[Label], evidence: Evidence, notes: list[str]
    ) -> None:
        self._state, self._classes, self._evidence = state, classes, evidence
        self._notes = tuple(dict.fromkeys([*state.notes, *notes]))

    @classmethod
    @abstractmethod
    def fit(cls, data: Data, target: str) -> Self: ...

    @abstractmethod
    def refit(self, batch: Batch) -> Self:
        """A model with the same columns and settings, from other rows of the training table."""

    @abstractmethod
    def with_priors(self, priors: Any) -> Self: ...

    @property
    def target(self) -> str:
        return self._state.target

    @property
    def weights(self) -> str | None:
        """The column that held the frequencies of the training rows."""
        return self._state.weights

    @property
    def classes(self) -> list[Label]:
        """The labels, sorted, in the target's own type."""
        return list(self._classes)

    @property
    def priors(self) -> Floats:
        """The probability of each of ``classes`` before any evidence."""
        return self._priors.copy()

    @property
    def terms(self) -> list[str]:
        """The pieces of evidence, by their names in ``explain``."""
        return [" & ".join(self._evidence.names(term)) for term in self._evidence.terms]

    @property
    def notes(self) -> tuple[str, ...]:
        """What was inferred, left out or found suspicious in training."""
        return self._notes

    def predict_proba(
        self, data: Data, *, threads: int | None = None, executor: AnyExecutor = None
    ) -> Floats:
        """Posterior probabilities: a row for each case, a column for each of ``classes``."""
        return self._array(data, lambda scored: softmax(scored.scores), (threads, executor))

    def predict(
        self, data: Data, *, threads: int | None = None, executor: AnyExecutor = None
    ) -> np.ndarray[Any, Any]:
        """The likeliest class of each case."""
        with using(threads, executor):
            best = self.run(scan(data), lambda scored: first_least(-scored.scores))
        return np.array(self._classes)[np.concatenate(best)]

    def discriminants(
        self,
        data: Data,
        kind: Literal["posterior", "joint", "risk"] = "posterior",
        loss: Loss | None = None,
        *,
        threads: int | None = None,
        executor: AnyExecutor = None,
    ) -> Floats:
        """Functions whose largest value in a row marks the choice.

        ``"posterior"`` is the probability of each class; ``"joint"`` the log of its prior times its
        likelihood, which for a scorecard is known only up to a constant a row; ``"risk"`` minus the
        expected loss of each of the loss's actions, by default under 0/1 loss.
        """
        check_choice("kind", kind, ("posterior", "joint", "risk"))
        if kind != "risk":
            if loss is not None:
                raise LikelierError("A loss matters only to discriminants of kind='risk'.")
            return self._array(
                data,
                lambda s: s.scores if kind == "joint" else softmax(s.scores),
                (threads, executor),
            )
        table, policy = scan(data), self.policy(loss)

        def gains(scored: Scored) -> Floats:
            return -policy.stakes(table, scored.batch).risks(softmax(scored.scores))

        return self._array(table, gains, (threads, executor), policy.wanted(table))

    def log_odds(
        self,
        data: Data,
        of: Label | None = None,
        *,
        threads: int | None = None,
        executor: AnyExecutor = None,
    ) -> Floats:
        """The log odds of a class against all others.

        Of two classes it is by default the second's, so it is positive where that is likelier.
        With more, and none named, there is a column for each.
        """
        if len(self._classes) < 2:
            raise LikelierError("There are no odds with only one class.")
        chosen = (
            [class_position(self._classes, of, "of")]
            if of is not None
            else list(range(len(self._classes)))
        )
        chosen = chosen[-1:] if len(self._classes) == 2 else chosen

        def odds(scored: Scored) -> Floats:
            scores = scored.scores
            return np.stack([scores[k] - log_total(np.delete(scores, k, axis=0)) for k in chosen])

        table = self._array(data, odds, (threads, executor))
        return table[:, 0] if len(chosen) == 1 else table

    def decide(
        self,
        data: Data,
        loss: Loss | None = None,
        reasons: int = 0,
        max_refer: float | str | None = None,
        *,
        keep: Named | bool = None,
        threads: int | None = None,
        executor: AnyExecutor = None,
    ) -> pl.DataFrame:
        """Give each case the action with the least expected loss.

        Parameters
        ----------
        loss
            By default 0/1 loss, which picks the likeliest class.
        reasons
            How many to give: the terms that do most for the action over the next best one.
        max_refer
            At most so many cases, or such a share below 1, are referred: those where it saves most.
        keep
            Columns of ``data`` to put first; True for all.

        Returns
        -------
        polars.DataFrame
            ``action``, ``expected_loss``, ``p_<class>`` and ``reason_1`` on, one row a case.
        """
        with using(threads, executor):
            return Decider(self, scan(data), self.policy(loss), reasons, max_refer, keep).frame()

    def write_decisions(
        self,
        data: Data,
        path: PathLike,
        loss: Loss | None = None,
        reasons: int = 0,
        max_refer: float | str | None = None,
        *,
        keep: Named | bool = None,
        threads: int | None = None,
        executor: AnyExecutor = None,
    ) -> Decisions:
        """Write what ``decide`` gives to a file, a batch at a time, and say what it comes to.

        The path's ending names the format, as in ``write``. Any workers must reach its folder.
        """
        with using(threads, executor):
            return Decider(self, scan(data), self.policy(loss), reasons, max_refer, keep).to_file(
                path
            )

    def explain(
        self,
        data: Data,
        rows: Sequence[int] | None = None,
        *,
        threads: int | None = None,
        executor: AnyExecutor = None,
    ) -> pl.DataFrame:
        """All the evidence: ``row`` (from 0), ``term``, ``value``, ``class`` and ``evidence``.

        With the term ``(prior)``, a softmax of each class's sum is ``predict_proba``. Of two
        classes the first has evidence 0, so the second's sums to ``log_odds``; with more, evidence
        is relative to the average class. ``rows`` limits it to some cases.
        """

        def work(scored: Scored) -> tuple[pl.DataFrame, int]:
            start, count = scored.batch.start, scored.batch.frame.height
            numbers, encoded = np.arange(start, start + count), scored.encoded
            if rows is not None:
                chosen = np.isin(numbers, rows)
                some = self.score(scored.batch.where(chosen), self.reading(table)[0])
                numbers, encoded = numbers[chosen], some.encoded
            return explanation.explanation(self._evidence, self._classes, encoded, numbers), count

        table = scan(data)
        with using(threads, executor):
            frames, counts = zip(*self.run(table, work), strict=True)
        if (
            sum(counts)
            and rows is not None
            and (absent := [r for r in rows if not 0 <= r < sum(counts)])
        ):
            raise LikelierError(
                f"There is no row {absent[0]} in {table.name}: they count from 0 to {sum(counts) - 1}."
            )
        return stacked(frames)

    def evaluate(
        self,
        data: Data,
        loss: Loss | None = None,
        *,
        max_refer: float | str | None = None,
        weights: str | None = None,
        level: float = 0.95,
        threads: int | None = None,
        executor: AnyExecutor = None,
    ) -> Evaluation:
        """Judge the decisions and probabilities on cases whose class is known.

        Use cases that the model has not learnt from, or else ``cross_validate``. ``weights`` names
        a column of row frequencies; by default the one from training, if ``data`` has it.
        """
        with using(threads, executor):
            return evaluate(
                self, *self._weighted(data, weights), self.policy(loss), max_refer, level
            )

    def drift(
        self,
        data: Data,
        *,
        weights: str | None = None,
        level: float = 0.95,
        threads: int | None = None,
        executor: AnyExecutor = None,
    ) -> Drift:
        """Whether new cases are plausible under what the model saw, by column and for the score.

        It needs no classes. The result's ``priors`` estimate their new shares. ``weights`` is as in
        ``evaluate``, and ``1 - level`` is the chance of any false alarm.
        """
        with using(threads, executor), np.errstate(over="ignore"):
            try:
                return drift(self, self._past, *self._weighted(data, weights), level)
            except np.linalg.LinAlgError as error:
                raise LikelierError(
                    "The model's counts are too extreme to hold cases against. Is it damaged?"
                ) from error

    def to_sql(
        self,
        table: str | Sequence[str],
        loss: Loss | None = None,
        dialect: str = "sqlite",
        *,
        keep: Named = None,
    ) -> str:
        """One SELECT that gives ``action``, ``expected_loss`` and ``p_<class>`` for each row of a table.

        Parameters
        ----------
        table
            Its name, or a list of its schema's and its own.
        dialect : {"sqlite", "duckdb"}
        keep
            Columns to put first, such as the one that names a case.
        """
        return select(self._evidence, self.policy(loss), table, dialect, as_names(keep))

    def save(self, path: PathLike) -> None:
        """Write the model as versioned JSON, for ``likelier.load``."""
        save(self._state, path)

    def overview(self) -> Result:
        """Each ``term``, and the most that it can multiply the odds by: ``odds_ratio``. It is blank
        for text and for joint groups."""
        spans = {
            " & ".join(own.names): math.exp(min(np.ptp(own.evidence, axis=0).max(), 700))
            for own in profiles(self._evidence)
        }
        table = pl.DataFrame(
            {"term": self.terms, "odds_ratio": [spans.get(own) for own in self.terms]},
            {"term": pl.String, "odds_ratio": pl.Float64},
        )
        ranked = table.sort("odds_ratio", descending=True, nulls_last=True, maintain_order=True)
        return Result(repr(self).partition("\n")[0], ranked, self.notes)

    def __repr__(self) -> str:
        head = (
            f"{type(self).__name__} for {quoted(self.target)} ({listed(self._classes, 'or')}), with "
            f"{counted(len(self._evidence.terms), 'term')} from {counted(len(self.features), 'column')}."
        )
        return "\n".join([head, *self.notes])

    def _repr_html_(self) -> str:
        return self.overview()._repr_html_()

    def policy(self, loss: Loss | None) -> Policy:
        """A loss set against this model's classes."""
        return self._zero_one if loss is None else Policy(loss, self._classes)

    @cached_property
    def _zero_one(self) -> Policy:
        return Policy(Loss.zero_one(self._classes), self._classes)

    def _weighted(self, data: Data, weights: str | None) -> tuple[Table, str | None]:
        table, weights = weighted(data, weights)
        table = table.for_work_of(len(self._classes))
        if weights is not None:
            return table, table.find(weights, "to give the weights")
        with suppress(LikelierError):
            return table, self.weights and table.find(self.weights)
        return table, None


def class_position(classes: list[Label], label: Label, argument: str) -> int:
    if (position := LabelIndex(classes).find(label)) is None:
        raise LikelierError(f"{argument} must be {listed(classes, 'or')}, not {quoted(label)}.")
    return position
