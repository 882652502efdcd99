"""How decisions turned out, and what they are judged by."""

from collections.abc import Iterator
from typing import Any

from likelier.decision.evaluation import Evaluation
from likelier.decision.loss import Loss
from likelier.render import charts
from likelier.render.charts import Axis
from likelier.render.picture import Chart, Given, Picture, pictures
from likelier.render.style import BLUE, GREY, scale

_LOSS = Axis("loss a case")


@pictures.register
def _evaluation(result: Evaluation, given: Given) -> Iterator[Picture]:
    curves, loss = result.curves, result["loss"]
    rows = result.table.filter(result.table["metric"].is_in(["loss", "baseline_loss"]))[
        :, 1:
    ].rows()
    chart = charts.intervals(["these decisions", "the best single action"], rows, _LOSS, 0)
    yield Picture(
        "loss", "What the decisions lose", chart, "Lines show the intervals. Less is better."
    )
    focus = "the likeliest class" if curves.focus is None else curves.policy.classes[curves.focus]
    yield Picture(
        "calibration", "Do the probabilities hold?", _calibration(result, focus),
        "Each point is a tenth of the cases. Points on the diagonal can be taken at their word.",
    )  # fmt: skip
    if curves.focus is not None:
        x, y = curves.by_threshold()
        across = Axis(f"threshold on the probability of {focus}", "share")
        chart = charts.lines(
            {"one threshold": (x, y)}, across, _LOSS, {"these decisions": (None, loss)}
        )
        yield Picture(
            "threshold", "Loss by threshold", chart,
            f"If every case above one threshold were taken for {focus}, and none were referred.",
        )  # fmt: skip
    x, y = curves.by_referral()
    refers = curves.policy.loss.refers
    marks = {"these decisions": (result["referral_rate"], loss)}
    chart = charts.lines({"": (x, y)}, Axis("share referred to a person", "share"), _LOSS, marks)
    caption = (
        "Cases are referred in order of what that is expected to save, and its cost is included."
    )
    if not refers:
        caption = (
            "The loss on the cases that are left, if the most doubtful went to a person for free."
        )
    yield Picture("referral", "Loss by share referred", chart, caption)


def _calibration(result: Evaluation, focus: object) -> Chart:
    stated, observed, low, high, _ = result.curves.calibration()

    def draw(axes: Any) -> None:
        axes.vlines(stated, low, high, colors=BLUE, linewidth=1.2)
        axes.plot(stated, observed, "o", markersize=5)
        top = min(max(axes.get_xlim()[1], axes.get_ylim()[1]), 1.02)
        axes.plot([0, top], [0, top], color=GREY, linewidth=1, zorder=1)
        scale(axes.xaxis, "share", f"stated probability of {focus}")
        scale(axes.yaxis, "share", "how often it was so")

    return Chart(draw)


@pictures.register
def _loss(loss: Loss, given: Given) -> Iterator[Picture]:
    if len(loss.classes) == 2 and not loss.columns:
        series = {
            action: ([0, 1], costs[::-1])
            for action, costs in zip(loss.actions[:8], loss.costs, strict=False)
        }
        chart = charts.lines(
            series, Axis(f"probability of {loss.classes[0]}", "share"), Axis("expected loss")
        )
        yield Picture("risk", "The expected loss of each action", chart, loss.thresholds().answer)
