"""The order of the work: start from naive Bayes, backfit, add pairs, backfit until it settles."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from likelier.classify.fitting.cases import Cases, Column
from likelier.classify.fitting.effects import Effect, naive_start
from likelier.classify.fitting.pairs import Pair, PairSearch
from likelier.classify.fitting.residuals import Standing
from likelier.classify.fitting.texts import TextEffect
from likelier.classify.terms import Table
from likelier.core import progress
from likelier.core.arrays import Floats

type _Term = Effect | Pair | TextEffect

_MOST_ROUNDS = 8
#: A pass that wins less than this share of the classes' entropy ends the fit.
_SETTLED = 0.003
_PAIR_PASSES = 4
#: A pair gets another step while its last one gained this much.
_PROMISING = 20.0


def fit_tables(
    cases: Cases,
    columns: Sequence[Column],
    texts: Sequence[TextEffect],
    directions: Mapping[int, Sequence[int]],
    *,
    pairs: bool,
    seed: int,
) -> tuple[Floats, list[Table]]:
    """The prior and tables of an additive logistic model. A constant column gets no table."""
    total = float(cases.weights.sum())
    effects = [Effect(at, column, total, directions.get(at)) for at, column in enumerate(columns)]
    effects = [effect for effect in effects if np.count_nonzero(effect.sizes) > 1]
    prior, scores = naive_start(cases, effects, seed)
    enough = 2 * _SETTLED * -float(np.exp(prior) @ prior) * total
    for text in texts:
        scores += text.scores
    standing = Standing(cases, scores)
    strongest = sorted(effects, key=lambda effect: -round(effect.strength, 6))

    def improve(terms: Mapping[int, Sequence[_Term]]) -> dict[int, list[float]]:
        """One pass; the gain of each class's terms."""
        progress.watcher.advance()
        return {
            label: [term.improve(label, residuals) for term in terms[label]]
            for label, residuals in standing.each_class()
        }

    every: tuple[_Term, ...] = *texts, *strongest
    singles = dict.fromkeys(standing.labels, every)
    found: Collection[Pair] = ()
    with progress.watcher.task("Fitting"):
        improve(singles)
        if pairs and len(effects) > 1:
            search = PairSearch(cases, effects, seed)
            chosen = {label: search.best(own) for label, own in standing.each_class()}
            found = search.pairs.values()
            for _ in range(_PAIR_PASSES):
                if not any(chosen.values()):
                    break
                chosen = {
                    label: [
                        pair
                        for pair, gain in zip(chosen[label], gains, strict=True)
                        if gain > _PROMISING
                    ]
                    for label, gains in improve(chosen).items()
                }
        for _ in range(_MOST_ROUNDS):
            if sum(map(sum, improve(singles).values())) < enough:
                break
    for text in texts:
        prior += text.shifts
    tables = [_centred(effect, prior) for effect in effects]
    return prior, [*tables, *filter(None, (pair.table() for pair in found))]


def _centred(effect: Effect, prior: Floats) -> Table:
    """Move a table's average into the prior. Then 0 is no evidence, which an unseen value gets."""
    average, evidence = effect.centred()
    prior += average
    evidence *= np.sign(effect.sizes)
    return Table([effect.position], evidence)
