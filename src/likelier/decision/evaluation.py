"""How good decisions and probabilities turned out to be, on cases whose class is known."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from likelier.core.arrays import Floats
from likelier.core.errors import LikelierError
from likelier.core.result import Result
from likelier.core.words import counted, figure, quoted
from likelier.decision.curves import Curves
from likelier.decision.ledger import Ledger, Trial
from likelier.decision.metrics import Average, Estimate, Weighted
from likelier.decision.policy import Policy, first_least, picked
from likelier.estimation.intervals import normal_quantile
from likelier.tables.labels import label_text
from likelier.tables.names import distinct_names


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
    trial: Trial,
    ledger: Ledger,
    policy: Policy,
    *,
    level: float,
    setting: str,
    notes: Sequence[str],
) -> Evaluation:
    """``ledger`` is of all cases, and ``trial`` has them or a sample, for what needs their ranks.

    ``setting`` opens the answer, and says on what cases, with ``{cases}`` for their number.
    """
    logs, truth, weights, stakes, _ = trial
    if not len(truth):
        raise LikelierError("There are no rows with a known class to evaluate on.")
    cases, probabilities = Weighted(weights, z := normal_quantile(level)), np.exp(logs)
    metrics, single = _losses(cases, trial, ledger, policy, probabilities)
    metrics |= {"expected_loss": ledger.named("expected_loss").plain(z)}
    metrics |= _probabilities(cases, trial, ledger, probabilities)
    metrics["referral_rate"] = (
        ledger.named("referral_rate").rate(z) if policy.loss.refers else Estimate(0.0, 0.0, 0.0)
    )
    order = ["loss", "expected_loss", "baseline_loss", "saving"]
    table = pl.DataFrame(
        [(name, *metrics[name]) for name in dict.fromkeys([*order, *metrics])],
        {"metric": pl.String, "estimate": pl.Float64, "low": pl.Float64, "high": pl.Float64},
        orient="row",
    )
    loss, baseline = metrics["loss"], metrics["baseline_loss"]
    answer = (
        f"{setting.format(cases=counted(ledger.confusion.sum(), 'case'))}, the decisions lose "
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
    return Evaluation(answer, table, tuple(remarks), _confusion(policy, ledger.confusion), curves)


def _shown(value: float | None) -> str:
    return "unknown" if value is None else figure(value)


def _losses(
    cases: Weighted, trial: Trial, ledger: Ledger, policy: Policy, probabilities: Floats
) -> tuple[dict[str, Estimate], int]:
    """Realised losses, and which action would be best for all."""
    actions = policy.choose(trial.stakes.risks(probabilities), trial.referred)
    # Under a quota, referring everyone is no option.
    single, alone, saving = ledger.best_single(len(policy.actions) - (trial.referred is not None))
    ours, baseline = map(trial.stakes.given_actions, (actions, np.full_like(actions, single)))

    def mean(measure: Average, by_class: Floats) -> Estimate:
        least, most = by_class.min(axis=0), by_class.max(axis=0)
        return measure.bounded(_typical(cases, least, -1), _typical(cases, most, 1), cases.z)

    return {
        "loss": mean(ledger.named("loss"), ours),
        "baseline_loss": mean(alone, baseline),
        "saving": mean(saving, baseline - ours),
    }, single


def _typical(cases: Weighted, extremes: Floats, sign: int) -> float:
    """The usual size of a bad surprise: the mean of the extremes, weighted by their own size."""
    excess = np.maximum(sign * extremes, 0)
    if (average := cases.average(excess)) > 0:
        return sign * cases.average(excess**2) / average
    return float(sign * (sign * extremes).max())


def _probabilities(
    cases: Weighted, trial: Trial, ledger: Ledger, probabilities: Floats
) -> dict[str, Estimate]:
    truth, two = trial.truth, len(probabilities) == 2
    stated, happened = probabilities[-1], truth == len(probabilities) - 1
    if not two:
        likeliest = first_least(-probabilities)
        stated, happened = picked(probabilities, likeliest), likeliest == truth
    surprise = -picked(trial.log_probabilities, truth)
    usual_worst = max(_typical(cases, surprise, 1), math.log(max(len(probabilities), 2)))
    return {
        "log_loss": ledger.named("log_loss").bounded(0, usual_worst, cases.z),
        "brier": ledger.named("brier").bounded(0, 2 - two, cases.z),
        "accuracy": ledger.named("accuracy").rate(cases.z),
        "auc": cases.auc(probabilities, truth),
        "calibration_error": cases.calibration_error(stated, happened),
    }


def _confusion(policy: Policy, counts: NDArray[Any]) -> pl.DataFrame:
    if (counts % 1 == 0).all():
        counts = counts.astype(np.int64)
    names = distinct_names(["action", *map(label_text, policy.classes)])
    return pl.DataFrame(dict(zip(names, [policy.actions, *counts.T], strict=True)))
