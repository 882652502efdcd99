"""The one look. Its colours are Okabe and Ito's, which people with colour blindness can tell apart."""

import math
import textwrap
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from typing import Any

from cycler import cycler
from matplotlib import style, ticker
from matplotlib.colors import LinearSegmentedColormap

from likelier.core.words import figure, printable, shortened
from likelier.tables.labels import label_text

BLUE, ORANGE, GREY, INK = "#0072b2", "#d55e00", "#999999", "#222222"
COLOURS = BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", INK, "#f0e442"
DASHES = "-", "--", ":", "-."
SHADES = LinearSegmentedColormap.from_list("shades", ["#ffffff", BLUE, "#003553"])
EITHER_WAY = LinearSegmentedColormap.from_list("either way", [BLUE, "#ffffff", ORANGE])
#: Inches. On a phone, a picture this wide still has legible text.
WIDTH = 4.8

_SETTINGS: dict[str, Any] = {
    "axes.axisbelow": True, "axes.edgecolor": GREY, "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False, "axes.spines.top": False, "font.size": 9.5, "grid.color": "#e8e8e8",
    "legend.frameon": False, "legend.columnspacing": 1.2, "lines.linewidth": 1.8,
    "xtick.color": GREY, "ytick.color": GREY, "xtick.labelcolor": INK, "ytick.labelcolor": INK,
    "svg.fonttype": "none", "svg.hashsalt": "likelier", "text.parse_math": False,
}  # fmt: skip
_settings_lock = threading.RLock()


@contextmanager
def look() -> Iterator[None]:
    """Matplotlib's settings belong to the whole process, so one thread draws at a time."""
    with _settings_lock, style.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


def label(value: object, width: int = 26, lines: int = 2) -> str:
    """A user's value, in at most so many lines of so many characters."""
    text = "blank" if value is None else printable(label_text(value))
    for most in range(width * lines, 0, -2):
        wrapped = textwrap.wrap(shortened(text, max(most, 4)), width)
        if len(wrapped) <= lines:
            break
    return "\n".join(wrapped)


def labels(values: Sequence[object], width: int = 26, lines: int = 2) -> list[str]:
    """Values that would look alike once shortened are shown from the word at which they differ."""
    texts = [label(own, width, lines) for own in values]
    for text in dict.fromkeys(texts):
        alike = {
            at: label(values[at], 9999).split(" ") for at, own in enumerate(texts) if own == text
        }
        columns = enumerate(zip_longest(*alike.values()))
        if shared := next((at for at, words in columns if len(set(words)) > 1), 0):
            for at, words in alike.items():
                texts[at] = label("…" + " ".join(words[shared:])[: width * lines - 4], width, lines)
    return texts


def _number(value: float, _: object) -> str:
    for size, sign in (1e9, "bn"), (1e6, "M"):
        if size <= abs(value) < 1e13:
            return figure(value / size, 9) + sign
    return figure(value, 9)


def scale(axis: Any, unit: str, name: str = "", ticks: int = 5) -> None:
    """Mark an axis in ``"number"``, ``"count"``, ``"share"``, or ``"ratio"`` for logarithms of them."""
    axis.set_label_text(label(name, 44 if axis.axis_name == "x" else 32))
    axis.grid(visible=True)
    axis.set_major_locator(ticker.MaxNLocator(ticks, steps=[1, 2, 5, 10], integer=unit == "count"))
    if unit == "ratio":
        axis.set_major_locator(_RoundRatios())
        axis.set_major_formatter(lambda log, _: figure(math.exp(max(min(log, 700), -700)), 3))
    elif unit == "share":
        axis.set_major_formatter(lambda share, _: f"{figure(round(100 * share, 10), 9)}%")
    else:
        axis.set_major_formatter(_number)


class _RoundRatios(ticker.Locator):
    def __call__(self) -> list[float]:
        assert self.axis is not None
        low, high = (max(min(own, 690), -690) for own in sorted(self.axis.get_view_interval()))
        if high - low < 1.7:
            plain = ticker.MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(
                math.exp(low), math.exp(high)
            )
            return [math.log(own) for own in plain if own > 0]
        steps, stride = (1, 2, 5) if high - low < 5 else (1,), math.ceil((high - low) / 12)
        return [
            math.log(step) + power * stride * math.log(10)
            for power in range(-9, 10)
            for step in steps
        ]


def legend(axes: Any, handles: list[Any], names: list[Any], title: str = "") -> None:
    """Above the picture, where it hides nothing."""
    texts = labels(names, 22)
    longest = max((len(line) for text in texts for line in text.split("\n")), default=0)
    axes.figure.legend(
        handles, texts, loc="outside upper center", ncols=max(52 // (longest + 6), 1),
        title=label(title, 44, 1) if title else None,
    )  # fmt: skip
