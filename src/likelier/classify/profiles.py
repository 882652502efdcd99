"""A model's terms laid out value by value, for people: in pictures, and as points."""

from collections.abc import Iterator
from typing import NamedTuple, cast

import numpy as np

from likelier.classify.evidence import Evidence
from likelier.classify.features import FIRST, Bins, CodedFeature, described
from likelier.classify.terms import Curve, Table
from likelier.core.arrays import Codes, Floats
from likelier.core.words import figure


class Profile(NamedTuple):
    names: list[str]
    #: Classes by values; for a pair, by the first feature's by the second's. Each value's sum to 0.
    evidence: Floats
    #: The words for the values, along each axis.
    labels: list[list[str]]
    #: For a number or a date: the lowest number of each value. A last value beyond them is the blank.
    starts: Floats | None = None
    is_dated: bool = False

    @property
    def strength(self) -> float:
        """How much the evidence varies, with every value counted alike."""
        return float(self.evidence.reshape(len(self.evidence), -1).std(axis=1).mean())


def group_labels(feature: CodedFeature, groups: Codes) -> dict[int, str]:
    """The words for each group of codes that a pair uses."""
    spans = {own: np.flatnonzero(groups == own) for own in np.unique(groups).tolist()}
    return {own: described(feature, int(span[0]), int(span[-1])) for own, span in spans.items()}


def profiles(evidence: Evidence) -> Iterator[Profile]:
    """Words are known only by their hashes and a joint group has too many sides, so neither is here."""
    for term in evidence.terms:
        names, features = evidence.names(term), [evidence.features[at] for at in term.features]
        if isinstance(term, Curve):
            found = _of_curve(names, term)
        elif not isinstance(term, Table):
            continue
        elif term.groups:
            coded = cast(list[CodedFeature], features)
            sides = [
                {
                    at: words
                    for at, words in group_labels(own, groups).items()
                    if at in groups[FIRST:]
                }
                for own, groups in zip(coded, term.groups, strict=True)
            ]
            cells = term.evidence[:, list(sides[0])][:, :, list(sides[1])]
            found = Profile(names, cells, [list(own.values()) for own in sides])
        else:
            found = _of_table(names, cast(CodedFeature, features[0]), term.evidence)
        if found.evidence.size:
            yield found._replace(evidence=found.evidence - found.evidence.mean(axis=0))


def _of_table(names: list[str], feature: CodedFeature, evidence: Floats) -> Profile:
    codes = [*range(FIRST, feature.size), *[0] * bool(np.ptp(evidence[:, 0]))]
    found = Profile(names, evidence[:, codes], [[described(feature, own, own) for own in codes]])
    if isinstance(feature, Bins) and len(edges := feature.edges) > 2:
        starts = np.append(2 * edges[0] - edges[1], edges)
        return found._replace(starts=starts, is_dated=feature.type.kind == "date")
    return found


def _of_curve(names: list[str], curve: Curve) -> Profile:
    centre, height, slope, curvature = curve.parabolas.T[:, :, None]
    grid = np.arange(11.0)
    if not curve.is_count:
        spread = np.sqrt(-0.5 / curvature)
        grid = np.linspace((centre - 2 * spread).min(), (centre + 2 * spread).max(), 81)
    values = height + (grid - centre) * (slope + curvature * (grid - centre))
    return Profile(names, values, [[figure(own) for own in grid]], grid)
