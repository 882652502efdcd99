"""Matching names and labels the way a person would: case, spacing and Unicode form aside."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from likelier.core.errors import LikelierError
from likelier.core.words import listed, quoted

#: Wherever columns are named: one name, several, or none.
type Named = str | Iterable[str] | None

_DESIGN = re.compile("lk (design|row|weight|(post)?stratum|(cluster|drawn|fraction)( [2-9])?)")


def fold(text: str) -> str:
    """The key under which spellings of one name or label meet. A full stop after it is no matter.

    >>> fold("  Good  RISK. ")
    'good risk'
    """
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    key = " ".join(text.casefold().split())
    return key.removesuffix(".") or key


def as_names(named: Named) -> list[str]:
    if named is None:
        return []
    if isinstance(named, str) or not isinstance(named, Iterable):
        return [str(named)]
    return [str(name) for name in named]


def literal(name: str) -> str:
    """Polars takes ``*`` and names like ``^a$`` for patterns, so they gain a ``_``."""
    return f"{name}_" if name == "*" or (name[:1], name[-1:]) == ("^", "$") else name


def distinct_names(names: Sequence[str]) -> list[str]:
    """Name the nameless columns, and number every repeat so that none passes for the others.

    >>> distinct_names(["", "a", "b", "a"])
    ['unnamed_1', 'a (1)', 'b', 'a (2)']
    """
    names = [name or f"unnamed_{position}" for position, name in enumerate(names, 1)]
    totals, seen, distinct = Counter(names), Counter[str](), []
    for name in names:
        if totals[name] > 1:
            seen[name] += 1
            while f"{name} ({seen[name]})" in totals:
                seen[name] += 1
            name = f"{name} ({seen[name]})"
        distinct.append(name)
    return distinct


def kept_names(kept: Sequence[str], ours: Sequence[str]) -> list[str]:
    """The names of an input's columns beside ours. One that is also ours gets ``input_`` before it."""
    own = {name.casefold() for name in ours}
    taken, names = own | {name.casefold() for name in kept}, []
    for name in kept:
        if name.casefold() in own:
            while name.casefold() in taken:
                name = f"input_{name}"
            taken.add(name.casefold())
        names.append(name)
    return names


def design_columns(names: Iterable[str]) -> dict[str, str]:
    """The columns in which a sample carries its design, by their part in it.

    >>> design_columns(["amount", "LK_Weight", "lk_drawn_2"])
    {'weight': 'LK_Weight', 'drawn_2': 'lk_drawn_2'}
    """
    found = ((_DESIGN.fullmatch(_name_key(own)), own) for own in names if own[:2].lower() == "lk")
    return {match[1].replace(" ", "_"): name for match, name in found if match}


def _name_key(name: str) -> str:
    return fold(name.replace("_", " "))


class Columns:
    """The column names of one source, to be found by any spelling."""

    def __init__(self, source: str, names: Sequence[str]) -> None:
        self._source = source
        self._exact = dict.fromkeys(names)
        self._folded: dict[str, list[str]] = {}

    def find(self, name: str, purpose: str = "") -> str:
        """Give the source's own spelling of ``name``; ``purpose`` tells an error who asked."""
        if name in self._exact or (name := literal(str(name))) in self._exact:
            return name
        if not self._folded:
            folded: dict[str, list[str]] = {}
            for own in self._exact:
                folded.setdefault(_name_key(own), []).append(own)
            self._folded = folded
        key = _name_key(str(name))
        matches = self._folded.get(key, [])
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise LikelierError(
                f"{quoted(name)} could be {listed(matches, 'or')} in {self._source}. "
                "Spell it exactly."
            )
        near = [self._folded[k][0] for k in difflib.get_close_matches(key, self._folded, 3, 0.5)]
        hint = f"Did you mean {listed(near, 'or')}?" if near else f"It has {listed(self._exact)}."
        purpose = f", {purpose}" if purpose else ""
        raise LikelierError(f"There is no column {quoted(name)} in {self._source}{purpose}. {hint}")
