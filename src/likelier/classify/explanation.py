"""A model's evidence, term by term: in full as a table, and the strongest as sentences."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from likelier.classify.evidence import Evidence, softmax
from likelier.classify.features import Encoded
from likelier.classify.words import WordTable
from likelier.core.arrays import Floats, Ints
from likelier.core.words import figure
from likelier.decision.policy import Policy, Stakes, first_least, picked
from likelier.summaries.coding import Numbering
from likelier.tables.labels import Label, class_text

PRIOR = "(prior)"
# Evidence below this would read "1 times the odds".
_NEGLIGIBLE = np.log(1.05)
_MOST_TENTHS = 10_000
_SHOWN_TERMS = 12


def _distinct(keys: NDArray[Any]) -> tuple[NDArray[Any], Ints]:
    """The different keys, and which one each is. Hashing whole numbers is quicker than sorting them."""
    if len(keys) == 1:
        return keys, np.zeros(1, dtype=np.int64)
    if keys.dtype.kind == "f":
        return np.unique(keys, return_inverse=True)
    which, firsts = Numbering()(keys)
    return keys[firsts], which.astype(np.int64)


def _worded(
    evidence: Evidence,
    position: int,
    encoded: Encoded,
    rows: Ints,
    contest: tuple[Ints, Ints] | None = None,
) -> tuple[list[list[str]], Ints]:
    """The words for each distinct value of a term among some rows, and which one each row has.

    A text is told by its words for each row's favoured class, against its rival.
    """
    if isinstance(term := evidence.terms[position], WordTable):
        if contest is None:
            own = evidence.of_term(position, encoded)[:, rows]
            contest = own.argmax(axis=0), own.argmin(axis=0)
        named = term.named(evidence.features, encoded, rows, *contest)
        return [[own] for own in named], np.arange(len(rows))
    keys, words = term.values(evidence.features, encoded, rows)
    distinct, which = _distinct(keys)
    return [words(key) for key in distinct.tolist()], which


def explanation(
    evidence: Evidence, classes: Sequence[Label], encoded: Encoded, numbers: Ints
) -> pl.DataFrame:
    """One row for each case, term and class; ``numbers`` name the cases."""
    rows = np.arange(encoded.codes.shape[1])
    terms = len(evidence.terms) + 1
    amounts = np.empty((len(rows), terms, len(classes)))
    amounts[:, 0] = evidence.prior
    values: list[str | None] = [None]
    chosen = np.zeros((len(rows), terms), dtype=np.int64)
    for position in range(terms - 1):
        amounts[:, position + 1] = evidence.of_term(position, encoded).T
        words, which = _worded(evidence, position, encoded, rows)
        chosen[:, position + 1] = which + len(values)
        values += map(" & ".join, words)
    # Only differences between classes matter. Of two, the first is the reference.
    amounts -= amounts[..., :1].copy() if len(classes) == 2 else amounts.mean(axis=2, keepdims=True)
    names = [PRIOR, *(" & ".join(evidence.names(term)) for term in evidence.terms)]
    return pl.DataFrame(
        {
            "row": np.repeat(numbers, terms * len(classes)),
            "term": pl.Series(names).gather(
                np.tile(np.arange(terms).repeat(len(classes)), len(rows))
            ),
            "value": pl.Series(values, dtype=pl.String).gather(chosen.repeat(len(classes))),
            "class": pl.Series(classes).gather(np.tile(np.arange(len(classes)), len(rows) * terms)),
            "evidence": amounts.ravel(),
        }
    )


class Contest(NamedTuple):
    """One case's evidence for its likeliest class against the next."""

    verdict: str
    what: str
    #: A term, its value and its log odds: the prior first, then the strongest, and the total last.
    lines: list[tuple[str, str | None, float]]


def contest(evidence: pl.DataFrame) -> Contest:
    """From the rows that ``explanation`` gives for one case."""
    classes = list(map(class_text, evidence["class"].unique(maintain_order=True)))
    amounts = evidence["evidence"].to_numpy().reshape(-1, len(classes))
    chances = softmax(amounts.sum(axis=0)[:, None])[:, 0]
    first, second = np.resize(np.argsort(-chances, kind="stable"), 2).tolist()
    support = amounts[:, first] - amounts[:, second]
    order = np.r_[0, 1 + np.argsort(-np.abs(support[1:]), kind="stable")]
    shown, rest = order[: _SHOWN_TERMS + 1], order[_SHOWN_TERMS + 1 :]
    terms = evidence.gather_every(len(classes))[shown]
    lines = [*zip(terms["term"], terms["value"], support[shown].tolist(), strict=True)]
    if len(rest):
        lines.append((f"({len(rest)} more terms)", None, float(support[rest].sum())))
    return Contest(
        f"Row {evidence[0, 'row']}: {classes[first]} has probability {figure(chances[first])}.",
        f"evidence for {classes[first]} against {classes[second]}",
        [*lines, ("(total)", None, float(support.sum()))],
    )


def reasons(
    evidence: Evidence,
    encoded: Encoded,
    policy: Policy,
    stakes: Stakes,
    probabilities: Floats,
    actions: Ints,
    count: int,
) -> list[pl.Series]:
    """The terms that do most for each row's action; for a referral, the strongest either way."""
    referred = (actions == len(policy.actions) - 1) & policy.loss.refers
    favoured, rival, runner_up = _contest(policy, stakes, probabilities, actions)
    contests = np.array([favoured, rival])
    terms, supports = evidence.strongest(encoded, contests, referred, count, _NEGLIGIBLE)
    if not stakes.varying:
        return _sentences(evidence, encoded, policy.classes, terms, supports, contests)
    # Where the columns together speak against the action, it is the case's stakes that decide.
    usual = softmax(evidence.prior[:, None])[:, 0]
    rows = np.flatnonzero((picked(probabilities, favoured) < usual.take(favoured)) & ~referred)
    gaps = stakes.take(rows).given_actions(runner_up[rows]) - stakes.take(rows).given_actions(
        actions[rows]
    )
    gain, cost = picked(gaps, favoured[rows]), np.maximum(-picked(gaps, rival[rows]), 0)
    told = gain > cost
    rows, ratios = rows[told], np.log(gain[told]) - np.log(np.maximum(cost[told], 1e-300))
    terms[rows, 1:], supports[rows, 1:] = terms[rows, :-1], supports[rows, :-1]
    terms[rows, 0], supports[rows, 0] = len(evidence.terms), ratios
    return _sentences(evidence, encoded, policy.classes, terms, supports, contests)


def _contest(
    policy: Policy, stakes: Stakes, probabilities: Floats, actions: Ints
) -> tuple[Ints, Ints, Ints]:
    """The class most for each row's action, the one most against it, and the next best action."""
    risks = stakes.risks(probabilities)[: len(policy.actions) - policy.loss.refers]
    own = np.where(actions < len(risks), actions, first_least(risks))
    risks[own, np.arange(len(own))] = np.inf
    runner_up = first_least(risks)
    gains = (stakes.given_actions(runner_up) - stakes.given_actions(own)) * probabilities
    favoured = first_least(-gains)
    # Where no class speaks against the action, the likeliest other one is its rival.
    against = np.where(gains < 0, gains - 1, -probabilities)
    against[favoured, np.arange(len(own))] = np.inf
    return favoured, first_least(against), runner_up


def _sentences(
    evidence: Evidence,
    encoded: Encoded,
    classes: Sequence[Label],
    terms: Ints,
    supports: Floats,
    contests: Ints,
) -> list[pl.Series]:
    """Each distinct sentence is written once. ``contests`` are the favoured and rival classes."""
    texts = list(map(class_text, classes))
    shares = softmax(evidence.prior[:, None])[:, 0].tolist()
    sentences: list[str | None] = [
        f"no column speaks for it, but a typical case has a {figure(100 * share, 2)}% chance of {text}"
        for share, text in zip(shares, texts, strict=True)
    ]
    chosen = np.full(terms.shape, len(sentences), dtype=np.uint32)
    chosen[:, 0] = contests[0]
    sentences.append(None)
    places = terms.ravel() + 1
    order = np.argsort(places.astype(np.min_scalar_type(len(evidence.terms) + 1)), kind="stable")
    ends = np.bincount(places, minlength=1).cumsum()
    for position in np.flatnonzero(np.diff(ends)).tolist():
        cells, of_stakes = (
            order[ends[position] : ends[position + 1]],
            position == len(evidence.terms),
        )
        rows, support = cells // terms.shape[1], supports.take(cells)
        # A referral's evidence may point the other way.
        favoured, rival = (
            contests.take((support < 0 if first else support >= 0) * len(terms) + rows)
            for first in (True, False)
        )
        words, which = (
            ([[""]], 0 * rows)
            if of_stakes
            else _worded(evidence, position, encoded, rows, (favoured, rival))
        )
        shape = len(words), _MOST_TENTHS + 2, len(texts), len(texts)
        distinct, each = _distinct(
            np.ravel_multi_index((which, _tenths(np.abs(support)), favoured, rival), shape)
        )
        chosen.put(cells, each + len(sentences))
        names = [""] if of_stakes else evidence.names(evidence.terms[position])
        parts = (own.tolist() for own in np.unravel_index(distinct, shape))
        for value, tenths, own_class, other in zip(*parts, strict=True):
            opening = " with ".join(map(" ".join, zip(names, words[value], strict=True)))
            ratio = "over 1,000" if tenths > _MOST_TENTHS else f"{tenths / 10:,g}"
            against = f" against {texts[other]}" if len(texts) > 2 else ""
            sentences.append(
                f"the stakes: a mistake on {texts[own_class]} costs {ratio} times one on {texts[other]}"
                if of_stakes
                else f"{opening}: {ratio} times the odds of {texts[own_class]}{against}"
            )
    written = pl.Series(sentences, dtype=pl.String)
    return [
        written.gather(own).alias(f"reason_{rank}") for rank, own in enumerate(chosen.T.copy(), 1)
    ]


def _tenths(strengths: Floats) -> Ints:
    """Odds ratios to two digits, in tenths."""
    ratios = np.exp(np.minimum(strengths, 7))
    units = np.where(ratios < 10, 1, np.where(ratios < 100, 10, 100))
    tenths: Floats = np.minimum(np.round(10 * ratios / units) * units, _MOST_TENTHS + 1)
    return tenths.astype(np.int64)
