"""The one error, the one warning, and the checks of arguments that raise the error."""

import re
import shlex
import sys
import warnings
from collections.abc import Collection, Iterable
from math import inf
from numbers import Integral, Real
from typing import Any

from likelier.core.words import listed, quoted


class LikelierError(ValueError):
    """Bad input. The message names the file, row, column or argument, and the way out."""


class LikelierWarning(UserWarning):
    """A note from a function whose result, a bare frame or array, has no room for notes."""


def warn(notes: Iterable[str]) -> None:
    """Raise each note as a warning that points at the caller's own line."""
    for note in notes:
        frame, depth = sys._getframe(), 1
        while frame.f_back and frame.f_globals.get("__name__", "").startswith("likelier."):
            frame, depth = frame.f_back, depth + 1
        warnings.warn(note, LikelierWarning, stacklevel=depth)


def option(name: str, value: object) -> str:
    """Spell a way out for both kinds of user.

    >>> option("skip_footer", 1)
    'skip_footer=1 (--skip-footer 1)'
    """
    flag = "--" + name.replace("_", "-")
    if isinstance(value, dict):
        flag = " ".join(
            f"{flag.removesuffix('s')} {shlex.quote(f'{k}={v}')}" for k, v in value.items()
        )
    elif isinstance(value, list | tuple):
        flag += " " + shlex.quote(",".join(map(str, value)))
    elif value is not True:
        flag += " " + shlex.quote(str(value))
    return f"{name}={value!r} ({flag})"


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    if not any(value == choice for choice in choices):
        raise LikelierError(f"{name} must be {listed(choices, 'or', 12)}, not {quoted(value)}.")


def check_whole(name: str, value: object, least: int, most: float = inf) -> None:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        span = f"of at least {least}" if most == inf else f"from {least} to {most:,}"
        raise LikelierError(f"{name} must be a whole number {span}, not {quoted(value)}.")


def check_number(name: str, value: Any, least: float = 0, most: float = inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= float(value) <= most:
        span = f"of at least {least:g}" if most == inf else f"from {least:g} to {most:g}"
        raise LikelierError(f"{name} must be a number {span}, not {quoted(value)}.")
    return float(value)


def check_chance(name: str, value: Any, example: float) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise LikelierError(
            f"{name} must lie between 0 and 1, like {example}, not {quoted(value)}."
        )
    return float(value)


def share_of(text: str) -> float:
    """A number, or a percentage with its sign.

    >>> share_of("2.5%"), share_of("40")
    (0.025, 40.0)
    """
    try:
        return float(re.sub(r"\s*%", "e-2", text))
    except ValueError:
        raise LikelierError(
            f"{quoted(text)} is neither a number nor a percentage like 5%."
        ) from None
