"""Bayes' decision rule for the probabilities of any model."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

from likelier.core.arrays import Floats
from likelier.core.errors import LikelierError, warn
from likelier.core.words import counted, figure, listed
from likelier.decision.loss import Loss, plain_label
from likelier.decision.policy import Policy, Stakes
from likelier.decision.quota import within_quota
from likelier.tables.columns import numbers
from likelier.tables.labels import Label, label_text
from likelier.tables.table import Data, scan
from likelier.tables.types import NUMBER

# Enough for probabilities that were rounded to three decimals, or held as 32-bit floats.
_SLACK = 0.005


def decide(
    probabilities: Any,
    loss: Loss | None = None,
    classes: Iterable[Any] | None = None,
    data: Data = None,
    max_refer: float | str | None = None,
) -> pl.DataFrame:
    """Give each case the action with the least expected loss.

    Parameters
    ----------
    probabilities
        An array with a row for each case and a column for each class, or a table whose columns
        are named after the classes (``bad`` or ``p_bad``).
    loss
        By default 0/1 loss, which picks the likeliest class.
    classes
        The class of each column of an array, such as scikit-learn's ``classes_``.
    data
        The same cases in the same order, if the loss has formulas over their columns.
    max_refer
        At most so many cases, or such a share below 1, are referred: those where it saves most.

    Returns
    -------
    polars.DataFrame
        ``action``, ``expected_loss`` and ``p_<class>``, one row a case.

    Examples
    --------
    >>> loss = Loss({"approve": {"good": 0, "bad": 5}, "decline": {"good": 1, "bad": 0}})
    >>> decide([[0.1, 0.9], [0.3, 0.7]], loss, classes=["bad", "good"])["action"].to_list()
    ['approve', 'decline']
    """
    labels = None if classes is None else [plain_label(label) for label in classes]
    labels, matrix = _matrix(probabilities, labels, loss)
    policy = Policy(Loss.zero_one(labels) if loss is None else loss, labels)
    max_refer = policy.quota(max_refer)
    risks = stakes_of(policy, data, matrix.shape[1]).risks(matrix)
    referred = None if max_refer is None else within_quota(policy.savings(risks), max_refer)
    return pl.DataFrame(policy.decisions(matrix, risks, policy.choose(risks, referred)))


def _matrix(
    given: Any, labels: list[Label] | None, loss: Loss | None
) -> tuple[list[Label], Floats]:
    """The classes, and checked probabilities as classes by cases."""
    if isinstance(given, np.ndarray | list | tuple):
        if labels is None:  # A guess at their order would silently swap the actions.
            raise LikelierError(
                "Say which class each column of probabilities is for, with classes=."
            )
        try:
            matrix = np.array(given, dtype=np.float64, ndmin=2).T
        except (TypeError, ValueError) as error:
            raise LikelierError(f"probabilities must be a table of numbers: {error}") from error
        matrix = matrix if matrix.size else np.empty((len(labels), 0))
    else:
        labels, matrix = _from_table(given, labels or (loss.classes if loss else None))
    if len(set(labels)) < len(labels):
        raise LikelierError(f"classes names a class twice: {listed(labels)}.")
    if matrix.ndim != 2 or len(matrix) != len(labels):
        raise LikelierError(
            f"probabilities must have one column for each of the {len(labels)} classes, "
            f"and has the shape {matrix.T.shape}."
        )
    matrix = np.ascontiguousarray(matrix)
    totals = matrix.sum(axis=0)
    if not (proper := (np.abs(totals - 1) <= _SLACK) & (matrix >= 0).all(axis=0)).all():
        row = int(proper.argmin())
        raise LikelierError(
            f"Row {row} of probabilities (counting from 0) holds "
            f"{', '.join(map(figure, matrix[:8, row]))}. They must be at least 0 and sum to 1."
        )
    return labels, matrix / np.where(np.abs(totals - 1) > 1e-12, totals, 1)


def _from_table(given: Data, labels: Sequence[Label] | None) -> tuple[list[Label], Floats]:
    table = scan(given)
    labels = list(labels or [name.removeprefix("p_") for name in table.columns])
    texts = list(map(label_text, labels))
    prefix = "p_" if f"p_{texts[0]}" in table.columns else ""
    names = [table.find(prefix + text, "for that class's probability") for text in texts]
    blocks = table.map(lambda batch: np.stack(numbers(batch, names)), dict.fromkeys(names, NUMBER))
    return labels, np.concatenate(blocks, axis=1)


def stakes_of(policy: Policy, data: Data, rows: int) -> Stakes:
    """The losses of all the cases."""
    if data is None or not policy.loss.columns:
        return policy.stakes()
    table = scan(data)
    counts, parts = zip(
        *table.map(lambda own: (own.frame.height, policy.stakes(table, own)), policy.wanted(table)),
        strict=True,
    )
    if sum(counts) != rows:
        raise LikelierError(
            f"data has {counted(sum(counts), 'row')}, but probabilities has {rows:,}."
        )
    warn(table.notes)
    return Stakes.joined(parts)
