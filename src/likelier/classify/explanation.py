"""A model's evidence, term by term: in full as a table, and the strongest as sentences."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from likelier.classify.evidence import Evidence, softmax
from likelier.classify.features import Encoded
from likelier.core.arrays import Flags, Floats, Ints
from likelier.core.words import figure
from likelier.decision.policy import Policy, Stakes, first_least
from likelier.tables.labels import Label, label_text

PRIOR = "(prior)"
# Evidence below this would read "1 times the odds".
_NEGLIGIBLE = np.log(1.05)


def _worded(
    evidence: Evidence, position: int, encoded: Encoded, rows: Ints
) -> tuple[list[list[str]], Ints]:
    """The words for each distinct value of a term among some rows, and which one each row has."""
    keys, words = evidence.terms[position].values(evidence.features, encoded, rows)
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
    terms = np.full((count, len(rows)), -1)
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
    return _sentences(
        evidence, encoded, policy.classes, terms, strengths, favoured, rival, referred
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
    terms: Ints,
    strengths: Floats,
    favoured: Ints,
    rival: Ints,
    referred: Flags,
) -> list[pl.Series]:
    texts = list(map(label_text, classes))
    openings: list[str | None] = [None]
    opening = np.zeros(terms.shape, dtype=np.int64)
    contest = np.tile(favoured * len(texts) + rival, (len(terms), 1))
    places = np.argsort(terms.astype(np.int32), axis=None, kind="stable")
    _, *by_term = np.split(places, np.cumsum(np.bincount(terms.ravel() + 1))[:-1])
    for position, own_places in enumerate(by_term):
        if not len(own_places):
            continue
        ranks, rows = np.divmod(own_places, len(favoured))
        words, which = _worded(evidence, position, encoded, rows)
        names = evidence.names(evidence.terms[position])
        opening[ranks, rows] = which + len(openings)
        openings += (" with ".join(map(" ".join, zip(names, own, strict=True))) for own in words)
        if referred[rows].any():  # Its evidence may point the other way.
            own = evidence.of_term(position, encoded)
            turned = own[favoured[rows], rows] < own[rival[rows], rows]
            contest[ranks[turned], rows[turned]] = (rival * len(texts) + favoured)[rows[turned]]
    contests, which_contest = _distinct(contest)
    endings = [
        f" times the odds of {texts[code // len(texts)]}"
        + (f" against {texts[code % len(texts)]}" if len(texts) > 2 else "")
        for code in contests.tolist()
    ]
    ratios, which_ratio = _ratios(strengths)
    pieces = pl.DataFrame(
        {
            "opening": pl.Series(openings, dtype=pl.String).gather(opening.ravel()),
            "ratio": pl.Series(ratios, dtype=pl.String).gather(which_ratio.ravel()),
            "ending": pl.Series(endings, dtype=pl.String).gather(which_contest.ravel()),
        }
    )
    sentences = pieces.select(pl.format("{}: {}{}", *pieces.columns)).to_series()
    columns = [sentences.slice(rank * len(favoured), len(favoured)) for rank in range(len(terms))]
    shares = softmax(evidence.prior[:, None])[:, 0]
    usual = [
        f"no column speaks for it, but a typical case has a {figure(100 * share, 2)}% chance of {text}"
        for share, text in zip(shares.tolist(), texts, strict=True)
    ]
    columns[0] = columns[0].fill_null(pl.Series(usual).gather(favoured))
    return [column.alias(f"reason_{rank}") for rank, column in enumerate(columns, 1)]


def _distinct(numbers: Ints) -> tuple[Ints, Ints]:
    """``numpy.unique`` with its inverse, without sorting, for small whole numbers."""
    occurs = np.bincount(numbers.ravel()) > 0
    return np.flatnonzero(occurs), (np.cumsum(occurs) - 1)[numbers]


def _ratios(strengths: Floats) -> tuple[list[str], Ints]:
    """Odds ratios to two digits: the distinct ones in words, and which each strength has."""
    ratios = np.exp(np.minimum(strengths, 7))
    tenths = np.where(ratios < 10, np.round(ratios * 10), np.round(ratios) * 10)
    tenths = np.minimum(np.where(ratios < 100, tenths, np.round(ratios / 10) * 100), 10_001)
    distinct, which = _distinct(tenths.astype(np.int64))
    return ["over 1,000" if x > 10_000 else figure(x / 10) for x in distinct.tolist()], which
