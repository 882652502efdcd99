"""Naive Bayes as the textbook has it: exact, and made of summaries that add and subtract."""

from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
from msgspec.structs import replace

from likelier.classify.evidence import Evidence, log_total
from likelier.classify.features import Bins
from likelier.classify.likelihoods import Estimates
from likelier.classify.model import Model, State
from likelier.classify.specification import Specification, aligned
from likelier.classify.tally import Likelihood, Tally, regroup
from likelier.classify.training import (
    Roles,
    leak_notes,
    no_rows,
    outcomes,
    stated_priors,
    thin_notes,
    unknown_note,
    weights_of,
)
from likelier.core.arrays import Floats
from likelier.core.envelope import require
from likelier.core.errors import LikelierError, option
from likelier.core.threads import AnyExecutor, using
from likelier.core.words import listed, quoted
from likelier.sampling.opening import SCALED, weighted
from likelier.tables.batch import Batch
from likelier.tables.identifiers import identifier_notes
from likelier.tables.labels import label_text, merge_spellings
from likelier.tables.names import Named, fold
from likelier.tables.passes import Fold
from likelier.tables.table import Data, Table, mapped
from likelier.tables.types import NUMBER, TEXT

#: With fewer rows, text that differs in each is still counted, since more rows may repeat it.
_SURE_ROWS = 20_000


class NaiveBayesState(State, frozen=True, tag="naive_bayes"):
    likelihoods: list[Likelihood]
    tally: Tally
    alpha: float
    #: As the user gave them, since a later batch may bring another class.
    priors: dict[str, float] | str | None

    def __post_init__(self) -> None:
        summaries = self.tally.summaries
        require(len(summaries) == len(self.likelihoods), "a likelihood lacks its summary")
        require(
            all(map(Likelihood.fits, self.likelihoods, summaries, strict=True)),
            "a summary does not fit",
        )
        require(self.alpha >= 0 and self.tally.totals.any(), "the counts are empty")
        require(
            len({isinstance(label, str) for label in self.tally.classes}) == 1, "classes mix types"
        )
        if min([self.tally.totals.min(), *(summary.smallest for summary in summaries)]) < 0:
            raise LikelierError(
                "A count or variance is negative: only rows that were learnt can be taken out."
            )


class NaiveBayes(Model):
    """The textbook model: within a class, columns are independent.

    ``a + b``, ``a - b`` and ``update`` give the model of the combined, or the remaining, rows.
    Columns that overlap are counted twice, which makes the probabilities too extreme; to decide
    with them, prefer ``Scorecard``.

    Examples
    --------
    >>> past = {"sky": ["sun", "sun", "rain", "rain"], "play": ["yes", "yes", "no", "yes"]}
    >>> model = NaiveBayes.fit(past, target="play")
    >>> model.classes, model.predict_proba({"sky": ["rain"]}).round(3)
    (['no', 'yes'], array([[0.357, 0.643]]))
    """

    _state: NaiveBayesState

    def __init__(self, state: NaiveBayesState) -> None:
        tally = state.tally
        merged = merge_spellings(state.target, tally.classes, tally.totals)
        if not (count := len(merged.labels)):
            raise LikelierError("No class has any rows.")
        # A class that has lost all its rows goes to a spare place after the others.
        places = np.where(merged.positions < 0, count, merged.positions)
        totals, summaries = regroup(
            state.likelihoods, [tally], np.ones(len(places)), places, count + 1
        )
        estimates = Estimates(state.likelihoods, summaries, totals[:count], state.alpha)
        self._parameters, self._past = estimates.parameters, estimates.past
        self._priors = totals[:count] / totals[:count].sum()
        if state.priors is not None:
            self._priors = stated_priors(state.priors, merged.labels)
        evidence = Evidence(estimates.features, np.log(self._priors), estimates.terms)
        notes = [
            *identifier_notes(estimates.identifiers),
            *merged.notes,
            *thin_notes(state.target, totals[:count]),
            *estimates.notes,
            *leak_notes(estimates.leaks, state.target),
        ]
        if spikes := estimates.spikes:
            notes.append(
                f"Some class never varies in {listed(spikes)}, so its bell curve is a spike that "
                f"outweighs all other evidence. {option('numeric', {spikes[0]: 'binned'})} avoids that."
            )
        super().__init__(state, merged.labels, evidence, notes)

    @classmethod
    def fit(
        cls,
        data: Data,
        target: str,
        *,
        ignore: Named = None,
        categorical: Named = None,
        text: Named = None,
        weights: str | None = None,
        priors: Any = None,
        alpha: float = 1,
        numeric: str | Mapping[str, str] = "gaussian",
        bins: int | Mapping[str, Sequence[float]] = 10,
        joint: Sequence[str] | Sequence[Sequence[str]] | bool | None = None,
        seed: int = 0,
        threads: int | None = None,
        executor: AnyExecutor = None,
    ) -> Self:
        """Count and average the rows, in one pass.

        Parameters
        ----------
        data, target, ignore, categorical, text, weights, priors, seed, threads, executor
            As in ``Scorecard.fit``.
        alpha
            Ghost counts added to every category, bin and multinomial column in every class.
        numeric
            The likelihood of number columns, for all or by column: ``"gaussian"``, ``"binned"``,
            ``"bernoulli"`` (above 0 or not) or ``"multinomial"`` (counts). Labels are categorical,
            and truth values Bernoulli. Free text is multinomial, unless this says ``"bernoulli"``.
        bins
            How many bins of equal frequency, or by column the edges themselves, as in another
            model's ``edges``. Finding edges takes one more pass.
        joint
            A list of columns, or several lists, to model together in one table. True joins all,
            which is the full Bayes table.
        """
        if not isinstance(alpha, Real) or not 0 <= alpha < np.inf:
            raise LikelierError(f"alpha must be a number of at least 0, not {quoted(alpha)}.")
        table, weights = weighted(data, weights)
        roles = Roles(table, target, ignore, categorical, text, weights)
        specification = Specification(roles, numeric, bins, joint, seed)

        likelihoods: list[Likelihood] = []
        remarks: list[str] = []

        def prepare(first: Batch) -> Fold[_Counted, _Counted]:
            features, left_out = roles.features(first, weights_of(first, roles.weights), _SURE_ROWS)
            likelihoods[:], more = specification.likelihoods(features, first)
            remarks[:] = *left_out, *more
            names = [name for likelihood in likelihoods for name in likelihood.names]
            return _counting(likelihoods, names, roles.target, roles.weights)

        with using(threads, executor):
            tally, unknown = _checked(table, roles.target, table.fold_from(prepare, roles.wanted))
        notes = [*table.notes, *remarks, *unknown]
        model = cls(
            NaiveBayesState(
                roles.target, roles.weights, notes, likelihoods, tally, float(alpha), None
            )
        )
        return model if priors is None else model.with_priors(priors)

    def with_priors(self, priors: Any) -> Self:
        """The same likelihoods under other class shares; None for those of the training rows."""
        if priors is not None and not isinstance(priors, str):
            shares = stated_priors(priors, self._classes).tolist()
            priors = dict(zip(map(label_text, self._classes), shares, strict=True))
        return type(self)(replace(self._state, priors=priors))

    def update(
        self, data: Data, *, threads: int | None = None, executor: AnyExecutor = None
    ) -> Self:
        """A new model that has also learnt from these rows."""
        state, (table, scaled) = self._state, weighted(data, None)
        names, wanted = self.reading(table, [f for own in state.likelihoods for f in own.features])
        target = table.find(state.target, "which holds the classes")
        weights = scaled
        if not scaled and state.weights not in (None, SCALED):
            weights = table.find(str(state.weights), "which holds the weights")
        wanted |= {target: TEXT if isinstance(self._classes[0], str) else "stored"}
        wanted |= {weights: NUMBER} if weights else {}
        with using(threads, executor):
            found = table.fold(*_counting(state.likelihoods, names, target, weights), wanted)
        tally, notes = _checked(table, target, found)
        return self._combined(tally, 1, [*table.notes, *notes])

    def refit(self, batch: Batch) -> Self:
        state = self._state
        used = set(self.features)
        likelihoods = [own for own in state.likelihoods if own.names[0] in used]
        tally = Tally.of(likelihoods, outcomes(batch, state.target, state.weights), self.features)
        return type(self)(replace(state, likelihoods=likelihoods, tally=tally))

    def __add__(self, other: NaiveBayes) -> Self:
        if not isinstance(other, NaiveBayes):
            return NotImplemented
        return self._combined(self._matching(other._state), 1, other._state.notes)

    def __sub__(self, other: NaiveBayes) -> Self:
        if not isinstance(other, NaiveBayes):
            return NotImplemented
        return self._combined(self._matching(other._state), -1, [])

    def _matching(self, other: NaiveBayesState) -> Tally:
        """Another model's tally in our order, if the two were set up alike."""
        state = self._state
        settings = {
            "target": (fold(state.target), fold(other.target)),
            "alpha": (state.alpha, other.alpha),
            "priors": (state.priors, other.priors),
        }
        if differing := [name for name, (ours, theirs) in settings.items() if ours != theirs]:
            raise LikelierError(
                f"The models cannot be combined: they differ in {listed(differing)}."
            )
        order = aligned(state.likelihoods, other.likelihoods)
        return replace(
            other.tally, summaries=[other.tally.summaries[position] for position in order]
        )

    def _combined(self, other: Tally, sign: int, notes: list[str]) -> Self:
        state = self._state
        tally = Tally.pooled(state.target, state.likelihoods, [state.tally, other], [1, sign])
        if not tally.totals.any():
            raise LikelierError("No rows would be left to learn from.")
        notes = list(dict.fromkeys([*state.notes, *notes]))
        return type(self)(
            NaiveBayesState(
                state.target,
                state.weights,
                notes,
                state.likelihoods,
                tally,
                state.alpha,
                state.priors,
            )
        )

    @property
    def parameter_count(self) -> int:
        """The free parameters of the likelihoods, the priors aside."""
        return self._parameters

    @property
    def edges(self) -> dict[str, list[float]]:
        """The edges of the binned columns, to pass as ``bins`` to a model that is to be added."""
        binned = (feature for feature in self._evidence.features if isinstance(feature, Bins))
        return {
            feature.name: feature.edges.tolist() for feature in binned if not feature.is_two_valued
        }

    def log_likelihood(
        self, data: Data, *, threads: int | None = None, executor: AnyExecutor = None
    ) -> Floats:
        """log P(case | class), a column for each of ``classes``.

        Multinomial counts get the probability of one sequence that has them: the coefficient,
        equal for all classes, is left out.
        """
        return self._array(
            data, lambda scored: scored.scores - self._evidence.prior[:, None], (threads, executor)
        )

    def log_evidence(
        self, data: Data, *, threads: int | None = None, executor: AnyExecutor = None
    ) -> Floats:
        """log P(case): the denominator of Bayes' rule."""
        return self._array(
            data, lambda scored: log_total(scored.scores)[None], (threads, executor)
        )[:, 0]

    def __repr__(self) -> str:
        head, _, notes = super().__repr__().partition("\n")
        return f"{head} It has {self._parameters:,} parameters.\n{notes}".rstrip()


#: A tally, and the rows that it leaves out for a blank class.
type _Counted = tuple[Tally, int]


def _counting(
    likelihoods: list[Likelihood], names: list[str], target: str, weights: str | None
) -> Fold[_Counted, _Counted]:
    def count(batch: Batch) -> _Counted:
        known = outcomes(batch, target, weights)
        return Tally.of(likelihoods, known, names), known.unknown

    def pooled(held: list[Tally]) -> Tally:
        return (
            held[0] if len(held) == 1 else Tally.pooled(target, likelihoods, held, [1] * len(held))
        )

    def merge(parts: Iterator[_Counted]) -> _Counted:
        held: list[Tally] = []
        unknown = 0
        for tally, left_out in parts:
            held, unknown = (
                [*(held if len(held) < 16 else [pooled(held)]), tally],
                unknown + left_out,
            )
        return pooled(held), unknown

    return lambda batches: merge(mapped(count, batches)), merge


def _checked(table: Table, target: str, found: _Counted) -> tuple[Tally, list[str]]:
    if not found[0].totals.any():
        raise no_rows(table, target)
    return found[0], unknown_note(target, found[1])
