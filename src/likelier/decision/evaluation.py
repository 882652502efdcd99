"""How good decisions and probabilities turned out to be, on cases whose class is known."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from likelier.core.arrays import Floats, Ints
from likelier.core.errors import LikelierError
from likelier.core.result import Result
from likelier.core.words import counted, figure, quoted
from likelier.decision.curves import Curves
from likelier.decision.metrics import Cases, Estimate
from likelier.decision.policy import Policy, Stakes, first_least, picked, within_quota
from likelier.estimation.intervals import normal_quantile
from likelier.tables.labels import label_text
from likelier.tables.names import distinct_names


class Trial(NamedTuple):
    """A model's word on some cases, beside the truth. Arrays have the cases last."""

    log_probabilities: Floats
    truth: Ints
    weights: Floats
    stakes: Stakes


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation(Result):
    """``table`` has ``metric``, ``estimate``, ``low`` and ``high``; ``result["auc"]`` is one estimate.

    ``confusion`` counts the cases, with a row for each action and a column for each true class.
    ``curves`` has ``calibration()``, ``by_threshold()`` and ``by_referral()``.
    """

    confusion: pl.DataFrame
    curves: Curves

    def __getitem__(self, metric: str) -> float | None:
        estimates: dict[str, float | None] = dict(self.table[:, :2].iter_rows())
        return estimates[metric]

    def shown_tables(self) -> list[pl.DataFrame]:
        names = {name: f"truly {name}" for name in self.confusion.columns[1:]}
        return [self.table, self.confusion.rename(names)]


def assess(
    trials: Sequence[Trial],
    policy: Policy,
    *,
    max_refer: float | None,
    level: float,
    setting: str,
    notes: Sequence[str],
) -> Evaluation:
    """``setting`` opens the answer, and says on what cases, with ``{cases}`` for their number."""
    truth = np.concatenate([trial.truth for trial in trials])
    cases = Cases(np.concatenate([trial.weights for trial in trials]), normal_quantile(level))
    if not len(truth):
        raise LikelierError("There are no rows with a known class to evaluate on.")
    logs = np.concatenate([trial.log_probabilities for trial in trials], axis=1)
    probabilities = np.exp(logs)
    stakes = Stakes.joined([trial.stakes for trial in trials])
    risks = stakes.risks(probabilities)
    referred = None
    if max_refer is not None:
        referred = within_quota(policy.savings(risks), max_refer, cases.weights)
    actions = policy.choose(risks, referred)
    # Under a quota, referring everyone is no option.
    metrics, single = _losses(cases, stakes, truth, actions, len(risks) - (referred is not None))
    metrics |= {"expected_loss": cases.plain_mean(picked(risks, actions))}
    metrics |= _probabilities(cases, logs, probabilities, truth)
    metrics["referral_rate"] = (
        cases.rate(actions == len(risks) - 1) if policy.loss.refers else Estimate(0.0, 0.0, 0.0)
    )
    order = ["loss", "expected_loss", "baseline_loss", "saving"]
    table = pl.DataFrame(
        [(name, *metrics[name]) for name in dict.fromkeys([*order, *metrics])],
        {"metric": pl.String, "estimate": pl.Float64, "low": pl.Float64, "high": pl.Float64},
        orient="row",
    )
    loss, baseline = metrics["loss"], metrics["baseline_loss"]
    answer = (
        f"{setting.format(cases=counted(cases.total, 'case'))}, the decisions lose "
        f"{_shown(loss.estimate)} a case ({level * 100:g}% interval {_shown(loss.low)} to "
        f"{_shown(loss.high)}), against {_shown(baseline.estimate)} for the best single action, "
        f"{quoted(policy.actions[single])}."
    )
    remarks = [*notes]
    if (loss.estimate or 0) < 0:
        remarks.append("A negative loss is a gain.")
    if metrics["auc"].estimate is None:
        remarks.append("AUC is undefined, since only one class occurs.")
    curves = Curves(policy, cases, probabilities, truth, stakes)
    return Evaluation(
        answer, table, tuple(remarks), _confusion(policy, actions, truth, cases), curves
    )


def _shown(value: float | None) -> str:
    return "unknown" if value is None else figure(value)


def _losses(
    cases: Cases, stakes: Stakes, truth: Ints, actions: Ints, candidates: int
) -> tuple[dict[str, Estimate], int]:
    """Realised losses, and which of the first ``candidates`` actions would be best for all."""
    realised = stakes.given_classes(truth)
    single = int(np.argmin([cases.average(losses) for losses in realised[:candidates]]))
    ours, baseline = (
        stakes.given_actions(actions),
        stakes.given_actions(np.full_like(actions, single)),
    )

    def mean(by_class: Floats) -> Estimate:
        least, most = by_class.min(axis=0), by_class.max(axis=0)
        return cases.mean(
            picked(by_class, truth), _typical(cases, least, -1), _typical(cases, most, 1)
        )

    return {
        "loss": mean(ours),
        "baseline_loss": mean(baseline),
        "saving": mean(baseline - ours),
    }, single


def _typical(cases: Cases, extremes: Floats, sign: int) -> float:
    """The usual size of a bad surprise: the mean of the extremes, weighted by their own size."""
    excess = np.maximum(sign * extremes, 0)
    if (average := cases.average(excess)) > 0:
        return sign * cases.average(excess**2) / average
    return float(sign * (sign * extremes).max())


def _probabilities(
    cases: Cases, logs: Floats, probabilities: Floats, truth: Ints
) -> dict[str, Estimate]:
    surprise, likeliest = -picked(logs, truth), first_least(-probabilities)
    squares = (probabilities**2).sum(axis=0) - 2 * picked(probabilities, truth) + 1
    two = len(probabilities) == 2
    stated, happened = probabilities[-1], truth == len(probabilities) - 1
    if not two:
        stated, happened = picked(probabilities, likeliest), likeliest == truth
    usual_worst = max(_typical(cases, surprise, 1), math.log(max(len(probabilities), 2)))
    return {
        "log_loss": cases.mean(surprise, 0, usual_worst),
        "brier": cases.mean(np.maximum(squares, 0) / (1 + two), 0, 2 - two),
        "accuracy": cases.rate(likeliest == truth),
        "auc": cases.auc(probabilities, truth),
        "calibration_error": cases.calibration_error(stated, happened),
    }


def _confusion(policy: Policy, actions: Ints, truth: Ints, cases: Cases) -> pl.DataFrame:
    shape = len(policy.actions), len(policy.classes)
    counts = np.bincount(actions * shape[1] + truth, cases.weights, math.prod(shape)).reshape(shape)
    if (counts % 1 == 0).all():
        counts = counts.astype(np.int64)
    names = distinct_names(["action", *map(label_text, policy.classes)])
    return pl.DataFrame(dict(zip(names, [policy.actions, *counts.T], strict=True)))
