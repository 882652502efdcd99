"""The order of the work: start from naive Bayes, backfit, add pairs, and backfit until it settles."""

import os
from collections.abc import Mapping, Sequence

import numpy as np

from likelier.classify.evidence import softmax
from likelier.classify.fitting.cases import Cases, Column
from likelier.classify.fitting.effects import Effect, naive_start
from likelier.classify.fitting.pairs import Pair, PairSearch
from likelier.classify.fitting.residuals import each_class
from likelier.classify.terms import Table
from likelier.core import progress
from likelier.core.arrays import Floats

_MOST_ROUNDS = int(os.environ.get("MR", 8))
#: A pass that wins less than this share of the classes' entropy ends the fit.
_SETTLED = float(os.environ.get("ST", 0.004))


def fit_tables(
    cases: Cases,
    columns: Sequence[Column],
    directions: Mapping[int, Sequence[int]],
    *,
    pairs: bool,
    seed: int,
) -> tuple[Floats, list[Table]]:
    """The prior and tables of an additive logistic model. A constant column gets no table."""
    effects = [
        Effect(position, column, directions.get(position))
        for position, column in enumerate(columns)
    ]
    effects = [effect for effect in effects if np.count_nonzero(effect.sizes) > 1]
    prior, scores = naive_start(cases, effects, seed)
    enough = _SETTLED * -float(np.exp(prior) @ prior) * float(cases.weights.sum())
    shares = np.maximum(softmax(scores), 1e-30)
    # Of two classes, the first is the reference.
    labels = range(cases.class_count == 2, cases.class_count)
    strongest = sorted(effects, key=lambda effect: -round(effect.strength, 6))

    def improve(terms: Mapping[int, Sequence[Effect | Pair]]) -> float:
        won = 0.0
        for label, residuals in each_class(cases, shares, labels):
            won += sum(term.improve(label, residuals) for term in terms[label])
        progress.watcher.advance()
        return won

    singles = dict.fromkeys(labels, strongest)
    tables: list[Table | None] = []
    with progress.watcher.task("Fitting"):
        improve(singles)
        if pairs and len(effects) > 1:
            search = PairSearch(cases, effects, seed)
            chosen = {
                label: search.best(residuals)
                for label, residuals in each_class(cases, shares, labels)
            }
            improve(chosen)
            improve(chosen)
        for rounds in range(_MOST_ROUNDS):
            if improve(singles) < enough:
                break
        if os.environ.get("V"):
            print("rounds", rounds + 1)
        if pairs and len(effects) > 1:
            tables = [pair.table() for pair in search.pairs.values()]
    return prior, [*(_centred(effect, prior) for effect in effects), *filter(None, tables)]


def _centred(effect: Effect, prior: Floats) -> Table:
    """Move a table's average into the prior. Then 0 is no evidence, which an unseen value gets."""
    evidence = effect.evidence
    average = evidence @ effect.sizes / effect.sizes.sum()
    prior += average
    return Table([effect.position], (evidence - average[:, None]) * (effect.sizes > 0))
