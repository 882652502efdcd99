"""The variance of weighted totals under a design, in many domains at once.

Every estimate is linearised to such a total. A unit with no row in a domain has a total of 0 there;
those are counted but never stored, so the work follows the rows, not units times domains.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
lazy from scipy import sparse

from likelier.core import limits
from likelier.core.arrays import Floats, Ints, floats
from likelier.core.errors import LikelierError
from likelier.sampling.design import Design, Term
from likelier.summaries.coding import Numbering

_BLOCK_CELLS = 2**20


class Scores(NamedTuple):
    """What some rows add to the totals of their domains, weights included."""

    rows: Ints
    domains: Ints
    values: Floats
    size: int


class Uncertainty(NamedTuple):
    """By domain."""

    variance: Floats
    skewness: Floats
    df: Floats
    #: How many units of the first stage have rows in it.
    units: Floats


def paired(owners: Ints, count: int, domains: Ints, size: int) -> tuple[Ints, Ints, Ints]:
    """Number the pairs that occur: each entry's number, and each number's owner and domain."""
    keys = owners * size + domains
    if count * size > 4 * len(keys) + 10_000:
        numbers, firsts = Numbering()(keys)
        return numbers.astype(np.int64), owners[firsts], domains[firsts]
    seen = np.zeros(count * size, dtype=np.bool_)
    seen[keys] = True
    distinct = np.flatnonzero(seen)
    owners = distinct // size
    return keys if seen.all() else (seen.cumsum() - 1)[keys], owners, distinct - owners * size


class _Totals:
    """One stage's totals by unit and domain (cells), and their means by parent and domain (pairs)."""

    def __init__(self, term: Term, scores: Scores, lonely: str) -> None:
        stage, (self.units, self.domains, self.totals, size) = term.stage, scores
        if stage.units is not None:
            back, self.units, self.domains = paired(
                stage.units[scores.rows], len(stage.parents), scores.domains, size
            )
            self.totals = floats(np.bincount(back, scores.values))
        self.pairs, self.parents, self.pair_domains = paired(
            stage.parents[self.units], len(stage.drawn), self.domains, size
        )
        self.present, drawn = np.bincount(self.pairs), stage.drawn[self.parents]
        self.centres = np.bincount(self.pairs, self.totals) / drawn
        self.coefficients, self.whole = term.coefficients[self.units], term.whole[self.parents]
        self.complete, self.inflation = self.present == drawn, np.ones(size)
        alone = term.lonely[self.parents]
        if lonely == "adjust":  # Measured from the mean of all units, since it is its own mean.
            overall = np.bincount(self.domains, self.totals, size) / stage.drawn.sum()
            self.centres = np.where(alone, overall[self.pair_domains], self.centres)
        elif lonely == "average":
            every, others = (np.bincount(self.pair_domains, own, size) for own in (None, ~alone))
            self.inflation = np.where(others > 0, every / np.maximum(others, 1), 1)


def _moments(design: Design, scores: Scores) -> Floats:
    """By domain: the variance, the third moment, the degrees of freedom and the first units."""
    size, found = scores.size, np.zeros((4, scores.size))
    for term in design.terms:
        own = _Totals(term, scores, design.lonely)
        gaps = own.totals - own.centres[own.pairs]
        absent = (own.whole - np.bincount(own.pairs, own.coefficients)).clip(0) * ~own.complete
        squares, unseen = own.coefficients * gaps * gaps, absent * own.centres**2
        found[0] += own.inflation * (
            np.bincount(own.domains, squares, size) + np.bincount(own.pair_domains, unseen, size)
        )
        # Skewness fades with the share of the population that is left, as the variance does.
        squares *= gaps
        squares *= own.coefficients
        unseen *= own.centres * own.whole / term.stage.drawn[own.parents]
        found[1] += np.bincount(own.domains, squares, size)
        found[1] -= np.bincount(own.pair_domains, unseen, size)
        freedom = (own.present - 1) * term.counted[own.parents]
        found[2] += np.bincount(own.pair_domains, freedom, size)
        if term is design.terms[0]:
            found[3] = np.bincount(own.pair_domains, own.present, size)
    return found


def _residuals(design: Design, scores: Scores, width: int) -> Iterator[Scores]:
    """What is left of the scores beyond their post-strata's means, ``width`` domains at a time."""
    cells, weights = design.poststrata, design.weights
    assert cells is not None
    rows, sizes = np.arange(len(weights)), np.bincount(cells, weights)
    for first in range(0, scores.size, width):
        count = min(width, scores.size - first)
        inside = (scores.domains >= first) & (scores.domains < first + count)
        values = np.zeros((count, len(rows)))
        values[scores.domains[inside] - first, scores.rows[inside]] = scores.values[inside]
        for own in values:
            before = np.abs(own).max()
            own -= weights * (np.bincount(cells, own) / sizes)[cells]
            own *= np.abs(own).max() > 1e-13 * before
        domains = np.repeat(np.arange(count), len(rows))
        yield Scores(np.tile(rows, count), domains, values.ravel(), count)


def uncertainty(design: Design, scores: Scores) -> Uncertainty:
    found = _moments(design, scores)
    if design.poststrata is not None:
        blocks = _residuals(design, scores, _BLOCK_CELLS // len(design.weights) + 1)
        found[:2] = np.concatenate([_moments(design, block)[:2] for block in blocks], axis=1)
    variance, third, df, units = found
    # What is left where totals cancel exactly is rounding.
    variance *= variance > 1e-26 * np.bincount(scores.domains, scores.values**2, scores.size)
    with np.errstate(all="ignore"):
        return Uncertainty(variance, third / variance**1.5, df, units)


def covariance(design: Design, scores: Scores) -> Floats:
    """Between the domains' totals."""
    size = scores.size
    if design.poststrata is not None:
        if len(design.weights) * size > limits.POSTSTRATIFIED_CELLS:
            raise LikelierError(
                f"{size:,} groups in {len(design.weights):,} post-stratified rows are too many to "
                "weigh against each other. Use fewer groups."
            )
        (scores,) = _residuals(design, scores, size)

    def products(owners: Ints, domains: Ints, left: Floats, right: Floats) -> Floats:
        shape = int(owners.max()) + 1, size
        one, other = (sparse.csr_array((own, (owners, domains)), shape) for own in (left, right))
        return floats((one.T @ other).toarray())

    found = np.zeros((size, size))
    for term in design.terms:
        own = _Totals(term, scores, design.lonely)
        scaled = own.coefficients * own.totals
        pull = np.bincount(own.pairs, scaled) - own.whole * own.centres / 2
        cross = products(own.parents, own.pair_domains, own.centres, pull)
        part = products(own.units, own.domains, scaled, own.totals) - cross - cross.T
        found += part * np.sqrt(np.outer(own.inflation, own.inflation))
    return found
