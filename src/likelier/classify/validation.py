"""Cross-validation: judging a way of fitting on cases that each fit has not seen."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from likelier.classify.model import Model
from likelier.classify.training import outcomes
from likelier.core import progress
from likelier.core import threads as threading
from likelier.core.errors import LikelierError, check_whole
from likelier.core.words import listed
from likelier.decision.evaluation import Evaluation, Trial, assess, normal_quantile
from likelier.decision.loss import Loss
from likelier.decision.policy import Policy
from likelier.summaries.sample import affordable_rows, bounded_sample, random_keys
from likelier.tables.labels import LabelIndex
from likelier.tables.part import Batch
from likelier.tables.table import Data, Table, scan
from likelier.tables.types import NUMBER


class TooFewCases(LikelierError):
    """No two classes have cases enough to be both learnt from and held out."""


def cross_validate(
    model: type[Model],
    data: Data,
    target: str,
    loss: Loss | None = None,
    folds: int = 5,
    *,
    max_refer: float | None = None,
    level: float = 0.95,
    seed: int = 0,
    threads: int | None = None,
    **options: Any,
) -> Evaluation:
    """Estimate how a model fitted to ``data`` will do on new cases.

    Parameters
    ----------
    model
        ``Scorecard`` or ``NaiveBayes``.
    folds
        Each class is dealt at random, by ``seed``, into so many parts. Each part is judged by a
        model of the others.
    **options
        Passed to the model's ``fit``.

    Examples
    --------
    >>> from likelier import Scorecard
    >>> past = {"late": [0, 0, 0, 1, 1] * 40, "risk": ["good", "good", "bad", "bad", "bad"] * 40}
    >>> cross_validate(Scorecard, past, target="risk")["accuracy"]
    0.8
    """
    if not (isinstance(model, type) and issubclass(model, Model)):
        raise LikelierError(
            "cross_validate takes the class Scorecard or NaiveBayes, not a fitted model."
        )
    check_whole("folds", folds, 2)
    table = scan(data)
    with threading.using(threads):
        fitted = model.fit(table, target, **{"seed": seed} | options)
        return validate(fitted, table, loss, folds, max_refer=max_refer, level=level, seed=seed)


def validate(
    model: Model,
    table: Table,
    loss: Loss | None,
    folds: int,
    *,
    max_refer: float | None,
    level: float,
    seed: int,
) -> Evaluation:
    """Cross-validate the settings of a model on the table that it was fitted to."""
    normal_quantile(level)
    policy = model.policy(loss)
    policy.check_quota(max_refer)
    whole, notes = _gather(model, table, policy, seed)
    known = outcomes(whole, model.target, model.weights)
    index = LabelIndex(model.classes)
    classes = np.array([index.find(label) or 0 for label in known.spellings], np.int64)[known.codes]
    sizes = np.bincount(classes, minlength=len(model.classes))
    if np.count_nonzero(sizes > 1) < 2 or not sizes.all():
        raise TooFewCases("There are too few rows of each class to cross-validate.")
    dealt = np.empty(len(classes), dtype=np.int64)
    dealt[np.lexsort((random_keys(seed + 1, 0, len(classes)), classes))] = (
        np.arange(len(classes)) % folds
    )
    # A class's only row cannot be held out: no model would be left that knows the class.
    dealt[sizes[classes] == 1] = -1
    if lone := [label for label, size in zip(model.classes, sizes, strict=True) if size == 1]:
        notes.append(f"The one row of {listed(lone)} was only learnt from, never judged.")

    def judge(fold: int) -> Trial:
        fitted = model.refit(known.batch.where(dealt != fold))
        held_out = outcomes(known.batch.where(dealt == fold), model.target, model.weights)
        scored = fitted.score(held_out.batch, model.features)
        return fitted.trial(scored, held_out, policy.stakes(table, held_out.batch))

    trials = []
    used = np.unique(dealt[dealt >= 0]).tolist()
    with progress.watcher.task("Cross-validating", len(used)):
        for fold in used:
            trials.append(judge(fold))
            progress.watcher.advance()
    setting = f"In {len(used)}-fold cross-validation on {{cases}}"
    return assess(
        trials,
        policy,
        max_refer=max_refer,
        level=level,
        setting=setting,
        notes=[*model.notes, *notes],
    )


def _gather(model: Model, table: Table, policy: Policy, seed: int) -> tuple[Batch, list[str]]:
    """The needed columns of all the rows, or of a sample if they are too many."""
    _, wanted = model.reading(table)
    wanted = policy.wanted(table) | wanted | {model.target: "stored"}
    wanted |= {model.weights: NUMBER} if model.weights else {}

    def checked(batches: Iterator[Batch]) -> Iterator[Batch]:
        for batch in batches:  # Here a fault can still be named by its row.
            if policy.loss.columns:
                policy.stakes(table, outcomes(batch, model.target, model.weights).batch)
            yield batch

    size = affordable_rows(len(table.columns) + 3 * len(model.classes))
    sample, total = table.stream(
        lambda batches: bounded_sample(checked(batches), size, seed), wanted
    )
    rows = sample.frame.height
    return sample, [
        f"Cross-validated on a random {rows:,} of the {total:,} rows."
    ] if rows < total else []
