"""Cross-validation: judging a way of fitting on cases that each fit has not seen."""

from functools import partial
from typing import Any

import numpy as np

from likelier.classify.evaluating import trial_of
from likelier.classify.gathering import class_codes, gather
from likelier.classify.model import Model
from likelier.classify.training import outcomes
from likelier.core import limits, progress
from likelier.core.arrays import Floats, Ints
from likelier.core.errors import LikelierError, check_whole
from likelier.core.threads import AnyExecutor, using
from likelier.core.words import listed
from likelier.decision.evaluation import Evaluation, assess
from likelier.decision.ledger import Ledger, Trial
from likelier.decision.loss import Loss
from likelier.decision.quota import within_quota
from likelier.estimation.intervals import normal_quantile
from likelier.sampling.opening import opened, weighted
from likelier.summaries.sample import random_keys
from likelier.tables.batch import Batch
from likelier.tables.labels import LabelIndex
from likelier.tables.table import Data, Table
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
    max_refer: float | str | None = None,
    level: float = 0.95,
    seed: int = 0,
    threads: int | None = None,
    executor: AnyExecutor = None,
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
    table = opened(data)
    with using(threads, executor):
        fitted = model.fit(table, target, **{"seed": seed} | options)
        return validate(fitted, table, loss, folds, max_refer=max_refer, level=level, seed=seed)


def validate(
    model: Model,
    table: Table,
    loss: Loss | None,
    folds: int,
    *,
    max_refer: float | str | None,
    level: float,
    seed: int,
) -> Evaluation:
    """Cross-validate the settings of a model on the table that it was fitted to."""
    normal_quantile(level)
    check_whole("folds", folds, 2)
    if folds > limits.FOLDS:
        raise LikelierError(f"folds can be at most {limits.FOLDS}.")
    policy = model.policy(loss)
    max_refer = policy.quota(max_refer)
    table = weighted(table, None)[0]
    wanted = policy.wanted(table) | model.reading(table)[1]
    wanted[model.target] = "stored"
    wanted |= {model.weights: NUMBER} if model.weights else {}
    known, rows, totals, _ = gather(
        table, wanted, model.target, model.weights, seed, 1, partial(policy.stakes, table)
    )
    notes = [f"Cross-validated on a random {len(known.codes):,} of the {rows:,} rows."] * bool(
        totals
    )
    classes = class_codes(known, LabelIndex(model.classes))
    held_out = _dealt(classes, known.weights, len(model.classes), folds, seed)
    judged = np.bincount(classes, held_out.sum(axis=0), len(model.classes))
    if np.count_nonzero(judged) < 2 or len(np.unique(classes)) < len(model.classes):
        raise TooFewCases("There are too few rows of each class to cross-validate.")
    if lone := [label for label, size in zip(model.classes, judged, strict=True) if not size]:
        notes.append(f"The one row of {listed(lone)} was only learnt from, never judged.")

    def share(weights: Floats) -> Batch:
        batch = known.batch.with_column(model.weights, weights) if model.weights else known.batch
        return batch.where(weights > 0)

    def judge(fold: int) -> Trial:
        fitted = model.refit(share(known.weights - held_out[fold]))
        own = outcomes(share(held_out[fold]), model.target, model.weights)
        return trial_of(fitted, own, fitted.features, policy.stakes(table, own.batch))[0]

    trials = []
    used = np.flatnonzero(held_out.any(axis=1)).tolist()
    with progress.watcher.task("Cross-validating", len(used)):
        for fold in used:
            trials.append(judge(fold))
            progress.watcher.advance()
    setting = f"In {len(used)}-fold cross-validation on {{cases}}"
    trial = Trial.joined(trials)
    if max_refer is not None:  # A sample gets its share of a count.
        quota = max_refer
        if totals and max_refer >= 1:
            quota = min(max_refer / sum(totals.values()), 1 - 1e-13)
        trial = trial._replace(referred=within_quota(trial.savings(policy), quota, trial.weights))
    ledger, notes = Ledger.of(trial, policy), [*model.notes, *notes]
    return assess(trial, ledger, policy, level=level, setting=setting, notes=notes)


def _dealt(classes: Ints, weights: Floats, class_count: int, folds: int, seed: int) -> Floats:
    """The weight of each row that each fold holds out.

    Whole weights count cases, and cases are what is dealt: were a row of counts held out whole,
    training would see only the other classes of its cell.
    """
    rows, counts = np.arange(len(classes)), bool((weights % 1 == 0).all())
    first = np.empty_like(rows)
    first[np.lexsort((random_keys(seed + 1, 0, len(rows)), classes))] = rows % folds
    held_out = np.zeros((folds, len(rows)))
    held_out[first, rows] = 1 if counts else weights
    # Every fold must leave some of each class to learn from.
    lone = np.bincount(classes, minlength=class_count)[classes] == 1
    if counts and weights.max(initial=0) > 1:
        second = lone & (weights > 1)
        held_out[(first + 1) % folds, rows] += second
        rest = (weights - 1 - second).astype(np.int64)
        held_out += np.random.default_rng(seed).multinomial(rest, [1 / folds] * folds).T
        lone &= ~second
    held_out[:, lone] = 0
    return held_out
