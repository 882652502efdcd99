"""The scorecard: the form of naive Bayes, with tables corrected so that its probabilities hold."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, Self, cast

import msgspec
import numpy as np
from msgspec.structs import astuple, replace

from likelier.classify.evidence import Evidence, Tables
from likelier.classify.features import FIRST, Bins, Categories, CodedFeature, Words
from likelier.classify.fitting.cases import Cases, Column, code_cases, some_rows
from likelier.classify.fitting.effects import MANY_LEVELS
from likelier.classify.fitting.schedule import fit_tables
from likelier.classify.fitting.texts import TextEffect
from likelier.classify.gathering import gather
from likelier.classify.model import Model, State, class_position
from likelier.classify.past import Counted, Measured, Past, Scores
from likelier.classify.points import Scaling, points
from likelier.classify.terms import Table, Term
from likelier.classify.training import (
    Outcomes,
    Roles,
    leak_notes,
    no_rows,
    outcomes,
    restates_target,
    stated_priors,
    thin_notes,
    unknown_note,
)
from likelier.classify.words import WordTable
from likelier.core.arrays import Floats
from likelier.core.envelope import require
from likelier.core.errors import LikelierError, check_choice, check_whole, option
from likelier.core.result import Result
from likelier.core.threads import AnyExecutor, using
from likelier.core.words import listed, quoted
from likelier.sampling.opening import weighted
from likelier.summaries.crosstab import regrouped, totals_by_class
from likelier.summaries.kernels import recode
from likelier.tables.batch import Batch
from likelier.tables.labels import Label, LabelIndex, label_text, merge_spellings
from likelier.tables.names import Named
from likelier.tables.table import Data
from likelier.tables.types import TEXT, ColumnType

_LEAST_OF_A_CLASS = 200
_SCORED_ROWS = 2**13


class Settings(msgspec.Struct, frozen=True):
    pairs: bool
    monotone: dict[str, Literal["increasing", "decreasing"]]
    positive: Label | None
    seed: int


class ScorecardState(State, frozen=True, tag="scorecard"):
    settings: Settings
    classes: list[Label]
    features: list[CodedFeature | Words]
    #: Each class's score for a typical training case.
    prior: Floats
    tables: list[Table]
    past: Past
    #: The classes' shares as stated for new cases, if they were.
    priors: Floats | None
    texts: tuple[WordTable, ...] = ()

    def __post_init__(self) -> None:
        """A kernel trusts every index that these tables give it."""
        count = len(self.classes)
        require(count > 1 and len(set(map(type, self.classes))) == 1, "the classes are malformed")
        require(len(set(map(label_text, self.classes))) == count, "a class is there twice")
        scores = [self.prior, *(table.evidence for table in self.tables)]
        require(
            all(np.abs(own).max(initial=0) < 1e6 for own in scores), "some evidence is out of range"
        )
        self.past.check(self.features, count)
        shares = self.past.totals if self.priors is None else self.priors
        require(
            self.prior.shape == shares.shape == (count,) and shares.min() > 0,
            "a prior is malformed",
        )
        coded = {at: own for at, own in enumerate(self.features) if not isinstance(own, Words)}
        worded = set(range(len(self.features))) - coded.keys()
        for text in self.texts:
            require(text.features[0] in worded and len(text.base) == count, "a text is malformed")
        for table in self.tables:
            require(coded.keys() >= set(table.features), "a feature is missing")
            sizes, shape = [coded[own].size for own in table.features], table.evidence.shape
            if len(sizes) == 1 and not table.groups:
                require(shape == (count, *sizes), "a table does not fit its feature")
                continue
            require(
                len(sizes) == len(table.groups) == len(shape) - 1 == 2 and shape[0] == count,
                "a pair is malformed",
            )
            for size, groups, limit in zip(sizes, table.groups, shape[1:], strict=True):
                require(
                    groups.shape == (size,) and groups.max() < limit,
                    "a pair does not fit its features",
                )


class Scorecard(Model):
    """The default model: calibrated, for two or many classes, with nothing to tune.

    It is an additive logistic model started from naive Bayes: a prior, one table of evidence for
    each column, and a few for pairs of columns.

    Examples
    --------
    >>> past = {"late": [0, 0, 0, 1, 1] * 40, "risk": ["good", "good", "bad", "bad", "bad"] * 40}
    >>> model = Scorecard.fit(past, target="risk")
    >>> model.decide({"late": [0, 2]})["action"].to_list()
    ['good', 'bad']
    """

    _state: ScorecardState

    def __init__(self, state: ScorecardState) -> None:
        shares = state.past.totals / state.past.totals.sum()
        self._past, self._priors = state.past, shares if state.priors is None else state.priors
        prior = state.prior + np.log(self._priors / shares)
        terms: list[Term] = [*state.tables, *state.texts]
        super().__init__(state, state.classes, Evidence(state.features, prior, terms), [])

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
        pairs: bool = True,
        monotone: Mapping[str, str] | None = None,
        positive: Label | None = None,
        seed: int = 0,
        threads: int | None = None,
        executor: AnyExecutor = None,
    ) -> Self:
        """Learn from past cases.

        Parameters
        ----------
        target
            The column that holds each case's class. Rows where it is blank are left out.
        ignore
            Columns not to learn from. Identifiers are left out unasked, with a note.
        categorical
            Columns whose numbers are labels rather than quantities.
        text
            Columns of free text, whose words are the evidence. Obvious ones are recognised.
        weights
            A column of row frequencies: a weight of 2 is a repeated row.
        priors
            The classes' shares among new cases, if they differ from training: a dict, a list in
            the order of ``classes``, or ``"uniform"``.
        pairs
            Whether to add tables for pairs of columns.
        monotone
            By column, ``"increasing"`` or ``"decreasing"``: with all else equal, the probability of
            ``positive`` only moves that way as the column grows.
        positive
            The class that ``monotone`` speaks of; by default the rarer of two.
        seed
            For the samples that some steps take of a large table.
        threads
            At most so many; by default one a core. The result does not depend on it.
        executor
            A Dask client or a ``concurrent.futures.Executor``, whose workers read the partitions.
        """
        check_whole("seed", seed, 0)
        table, weights = weighted(data, weights)
        roles = Roles(table, target, ignore, categorical, text, weights)
        if not isinstance(monotone or {}, Mapping):
            raise LikelierError("monotone must map columns to 'increasing' or 'decreasing'.")
        directions = {
            roles.feature(name, "monotone"): way for name, way in (monotone or {}).items()
        }
        for name, way in directions.items():
            check_choice(f"The direction of {quoted(name)}", way, ("increasing", "decreasing"))
        settings = Settings(bool(pairs), cast(Any, directions), positive, int(seed))

        with using(threads, executor):
            known, rows, totals, scarce = gather(
                table, roles.wanted, roles.target, roles.weights, seed, _LEAST_OF_A_CLASS
            )
            if not rows:
                raise no_rows(table, roles.target)
            types, left_out = roles.features(known.batch, known.weights)
            notes = [*table.notes, *unknown_note(roles.target, known.unknown), *left_out]
            if totals:
                more = f", with extra rows of {listed(scarce)}" * bool(scarce)
                notes.append(
                    f"Counted the classes in all {rows:,} rows, and learnt the evidence from a random "
                    f"{len(known.codes):,} of them (seed {seed}){more}."
                )
            base = State(roles.target, roles.weights, notes)
            model = cls(_learn(base, settings, known, types, roles.worded, totals))
        return model if priors is None else model.with_priors(priors)

    def with_priors(self, priors: Any) -> Self:
        """The same evidence under other class shares; None for those of the training rows."""
        shares = None if priors is None else stated_priors(priors, self._classes)
        return type(self)(replace(self._state, priors=shares))

    def points(
        self,
        base: float = 600,
        odds: float = 50,
        double: float = 20,
        *,
        good: Label | None = None,
        decimals: int = 0,
    ) -> Result:
        """The table that lenders use: ``term``, ``value``, and ``points`` that add up to a score.

        Parameters
        ----------
        base, odds
            The score at which the odds of ``good`` are so many to 1.
        double
            The points that double those odds.
        good
            The class that a high score speaks for; by default the commoner of the two.
        decimals
            Of the points. Neighbouring ranges that round alike are joined.
        """
        at = (
            int(self._past.totals.argmax())
            if good is None
            else class_position(self._classes, good, "good")
        )
        return points(self._evidence, self._classes, at, Scaling(base, odds, double, decimals))

    def refit(self, batch: Batch) -> Self:
        state = self._state
        types = {feature.name: feature.type for feature in state.features}
        known = outcomes(batch, state.target, state.weights)
        worded = {own.name for own in state.features if isinstance(own, Words)}
        return type(self)(_learn(state, state.settings, known, types, worded)).with_priors(
            state.priors
        )


def _learn(
    base: State,
    settings: Settings,
    known: Outcomes,
    types: Mapping[str, ColumnType],
    worded: set[str],
    counted: Mapping[Label, float] | None = None,
) -> ScorecardState:
    """``counted`` has the weights of the classes in the table of which these rows are a sample."""
    classes, positions, notes = merge_spellings(base.target, known.spellings, known.totals)
    if len(classes) < 2:
        raise LikelierError(
            f"Every row has {quoted(classes[0])} as its {quoted(base.target)}. "
            "It takes cases of at least two classes to learn what tells them apart."
        )
    codes = np.empty_like(known.codes)
    recode(known.codes, positions.astype(np.uint32), codes)
    totals = regrouped(known.totals, 0, positions, len(classes))
    if ordered := worded & settings.monotone.keys():
        raise LikelierError(f"{listed(ordered)} is text, which has no order to be monotone in.")
    words = [Words(name, TEXT, distinct=True, phrases=True) for name in types if name in worded]
    types = {name: kind for name, kind in types.items() if name not in worded}
    cases, columns = code_cases(known, codes, len(classes), types, settings.seed)
    features = [column.feature for column in columns]
    if settings.positive is not None or settings.monotone:
        settings = replace(settings, positive=classes[_positive(settings, classes, totals)])
    directions = _directions(settings, classes, features)
    texts = [
        TextEffect(at, own.documents(known.batch.frame[own.name]), cases, settings.seed)
        for at, own in enumerate(words, len(features))
    ]
    prior, tables = fit_tables(
        cases, columns, texts, directions, pairs=settings.pairs, seed=settings.seed
    )
    scale = np.ones(len(classes))
    if counted:
        index = LabelIndex(classes)
        whole = np.bincount([index.find(own) or 0 for own in counted], list(counted.values()))
        scale = whole / whole.sum() * totals.sum() / totals
        prior += np.log(scale)
    notes = [
        *base.notes,
        *notes,
        *thin_notes(base.target, totals),
        *_remarks(base.target, settings, columns),
    ]
    return ScorecardState(
        base.target,
        base.weights,
        notes,
        settings,
        classes,
        [*features, *words],
        prior,
        tables,
        _past(cases, columns, texts, prior, tables, scale, settings.seed),
        None,
        tuple(own.table() for own in texts),
    )


def _past(
    cases: Cases,
    columns: list[Column],
    texts: list[TextEffect],
    prior: Floats,
    tables: list[Table],
    scale: Floats,
    seed: int,
) -> Past:
    """The scores are of a sample. A text's leave the row's own words out, as a new case's would."""
    rows = some_rows(len(cases.classes), _SCORED_ROWS, seed)
    some, own = cases.sample(rows), slice(None) if rows is None else rows
    scores = np.repeat(prior[:, None], len(some.classes), axis=1)
    Tables(tables, len(prior)).add(some.codes, scores)
    for text in texts:
        scores += text.evidence_of(own)
    counted = [
        Measured(at, *astuple(own.moments)) if own.moments else Counted(at, own.counts)
        for at, own in enumerate(columns)
    ]
    totals = totals_by_class(cases.classes, len(prior), cases.weights)
    found = Scores.of(scores, some.weights * scale[some.classes])
    return Past(totals, [*counted, *(text.commonest() for text in texts)], found).scaled(scale)


def _positive(settings: Settings, classes: list[Label], totals: Floats) -> int:
    if settings.positive is not None:
        return class_position(classes, settings.positive, "positive")
    if len(classes) > 2:
        raise LikelierError(
            f"Say which class monotone speaks of, for example {option('positive', classes[0])}."
        )
    return int(totals[1] <= totals[0])


def _directions(
    settings: Settings, classes: list[Label], features: list[CodedFeature]
) -> dict[int, list[int]]:
    """For each constrained feature, the way that each class's table may go.

    If the positive class goes one way and all others the other, its probability is monotone.
    """
    directions = {}
    for position, feature in enumerate(features):
        if way := settings.monotone.get(feature.name):
            if not isinstance(feature, Bins):
                raise LikelierError(
                    f"{quoted(feature.name)} holds categories, which have no order to be monotone in."
                )
            sign = 1 if way == "increasing" else -1
            directions[position] = [
                sign if label == settings.positive else -sign for label in classes
            ]
    return directions


def _remarks(target: str, settings: Settings, columns: list[Column]) -> Iterator[str]:
    for column in columns:
        yield from column.notes
        feature = column.feature
        if isinstance(feature, Categories) and feature.size > MANY_LEVELS:
            yield (
                f"{quoted(feature.name)} has {feature.size - FIRST:,} categories. The fewer cases one "
                "has, the nearer its evidence is held to none."
            )
    if dates := [column.feature.name for column in columns if column.feature.type.kind == "date"]:
        yield f"Used the dates in {listed(dates)} by period; later ones count as the latest period."
    if settings.monotone:
        ways = ", ".join(f"{way} in {quoted(name)}" for name, way in settings.monotone.items())
        yield f"The probability of {quoted(settings.positive)} is held {ways}."
    leaks = (
        column.feature.name
        for column in columns
        if restates_target(column.counts, binned=isinstance(column.feature, Bins))
    )
    yield from leak_notes(leaks, target)
