"""A model's evidence, term by term: in full as a table, and the strongest as sentences."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from likelier.classify.evidence import Evidence, softmax
from likelier.classify.features import Encoded
from likelier.classify.words import WordTable
from likelier.core.arrays import Flags, Floats, Ints
from likelier.core.words import figure
from likelier.decision.policy import Policy, Stakes, first_least
from likelier.tables.labels import Label, label_text

PRIOR = "(prior)"
# Evidence below this would read "1 times the odds".
_NEGLIGIBLE = np.log(1.05)
_MOST_TENTHS = 10_000
_SHOWN_TERMS = 12


class _Strongest(NamedTuple):
    """By rank and row: a term, or -1 for none, and the log odds that it gives."""

    terms: NDArray[np.int32]
    strengths: Floats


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
    distinct, which = np.unique(keys, return_inverse=True)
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
    classes = list(map(label_text, evidence["class"].unique(maintain_order=True)))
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
    favoured, rival = _contest(policy, stakes, probabilities, actions)
    rows = np.arange(len(actions))
    # The strongest so far, kept sorted by one pass of insertion, so memory does not grow with terms.
    strengths = np.full((count, len(rows)), _NEGLIGIBLE)
    terms = np.full((count, len(rows)), -1, dtype=np.int32)
    cells, signs = (favoured * len(rows) + rows, rival * len(rows) + rows), 1.0 - 2 * referred
    for position in range(len(evidence.terms)):
        own = evidence.of_term(position, encoded).ravel()
        support = own.take(cells[0]) - own.take(cells[1])
        np.maximum(support, support * signs, out=support)
        better = np.flatnonzero(support > strengths[-1])
        strength, term = support[better], np.full(len(better), position)
        for rank in range(count):
            held, held_term = strengths[rank, better], terms[rank, better]
            wins = strength > held
            strengths[rank, better] = np.where(wins, strength, held)
            terms[rank, better] = np.where(wins, term, held_term)
            strength, term = np.where(wins, held, strength), np.where(wins, held_term, term)
    strongest = _Strongest(terms, strengths)
    return _sentences(
        evidence, encoded, policy.classes, strongest, np.array([favoured, rival]), referred
    )


def _contest(
    policy: Policy, stakes: Stakes, probabilities: Floats, actions: Ints
) -> tuple[Ints, Ints]:
    """The class that most speaks for each row's action over the next best, and the most against."""
    risks = stakes.risks(probabilities)[: len(policy.actions) - policy.loss.refers]
    own = np.where(actions < len(risks), actions, first_least(risks))
    risks[own, np.arange(len(own))] = np.inf
    gains = (stakes.given_actions(first_least(risks)) - stakes.given_actions(own)) * probabilities
    favoured = first_least(-gains)
    # Where no class speaks against the action, the likeliest other one is its rival.
    against = np.where(gains < 0, gains - 1, -probabilities)
    against[favoured, np.arange(len(own))] = np.inf
    return favoured, first_least(against)


def _sentences(
    evidence: Evidence,
    encoded: Encoded,
    classes: Sequence[Label],
    strongest: _Strongest,
    contests: Ints,
    referred: Flags,
) -> list[pl.Series]:
    """Each distinct sentence is written once. ``contests`` are the favoured and rival classes."""
    texts = list(map(label_text, classes))
    shares = softmax(evidence.prior[:, None])[:, 0].tolist()
    sentences: list[str | None] = [
        f"no column speaks for it, but a typical case has a {figure(100 * share, 2)}% chance of {text}"
        for share, text in zip(shares, texts, strict=True)
    ]
    chosen = np.full(strongest.terms.shape, len(sentences), dtype=np.uint32)
    chosen[0] = contests[0]
    sentences.append(None)
    for position, term in enumerate(evidence.terms):
        ranks, rows = np.divmod(np.flatnonzero(strongest.terms == position), len(referred))
        if not len(rows):
            continue
        favoured, rival = contests[:, rows]
        if referred[rows].any():  # Its evidence may point the other way.
            own = evidence.of_term(position, encoded)
            turned = own[favoured, rows] < own[rival, rows]
            favoured, rival = np.where(turned, rival, favoured), np.where(turned, favoured, rival)
        words, which = _worded(evidence, position, encoded, rows, (favoured, rival))
        parts = which, _tenths(strongest.strengths[ranks, rows]), favoured, rival
        shape = len(words), _MOST_TENTHS + 2, len(texts), len(texts)
        distinct, each = np.unique(np.ravel_multi_index(parts, shape), return_inverse=True)
        chosen[ranks, rows] = each + len(sentences)
        names = evidence.names(term)
        for value, tenths, own_class, other in np.transpose(
            np.unravel_index(distinct, shape)
        ).tolist():
            opening = " with ".join(map(" ".join, zip(names, words[value], strict=True)))
            ratio = "over 1,000" if tenths > _MOST_TENTHS else f"{tenths / 10:,g}"
            against = f" against {texts[other]}" if len(texts) > 2 else ""
            sentences.append(f"{opening}: {ratio} times the odds of {texts[own_class]}{against}")
    written = pl.Series(sentences, dtype=pl.String)
    return [written.gather(own).alias(f"reason_{rank}") for rank, own in enumerate(chosen, 1)]


def _tenths(strengths: Floats) -> Ints:
    """Odds ratios to two digits, in tenths."""
    ratios = np.exp(np.minimum(strengths, 7))
    units = np.where(ratios < 10, 1, np.where(ratios < 100, 10, 100))
    tenths: Floats = np.minimum(np.round(10 * ratios / units) * units, _MOST_TENTHS + 1)
    return tenths.astype(np.int64)
