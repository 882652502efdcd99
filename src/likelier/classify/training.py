"""What both models do before they learn: settle the columns' roles, and read classes and weights."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from likelier.classify.features import Bins
from likelier.classify.words import is_prose
from likelier.core import limits
from likelier.core.arrays import Codes, Floats
from likelier.core.errors import LikelierError, option
from likelier.core.words import counted, figure, listed, quoted
from likelier.summaries.crosstab import totals_by_class
from likelier.summaries.kernels import recode
from likelier.tables.batch import Batch
from likelier.tables.columns import coded, numbers
from likelier.tables.identifiers import identifier_notes, is_identifier, is_named_id
from likelier.tables.labels import Label, LabelIndex, is_blank
from likelier.tables.names import Named, as_names
from likelier.tables.table import Table
from likelier.tables.types import NUMBER, TEXT, ColumnType, Wanted


class Roles:
    """What the user said each column of a table is for."""

    def __init__(
        self,
        table: Table,
        target: str,
        ignore: Named,
        categorical: Named,
        text: Named,
        weights: str | None,
    ) -> None:
        if not isinstance(target, str | int):
            raise LikelierError("Name the column that holds each case's class, with target.")
        self.table = table
        self.target = table.find(str(target), "to be the target")
        self.weights = None if weights is None else table.find(str(weights), "to give the weights")
        if self.weights == self.target:
            raise LikelierError("The target cannot also be the weights.")
        ignored = {table.find(name, "to ignore") for name in as_names(ignore)}
        left_out = ignored | {self.target, self.weights}
        self._candidates = dict.fromkeys(name for name in table.columns if name not in left_out)
        self._categorical = {table.find(n, "to be categorical") for n in as_names(categorical)}
        #: Columns that the user has given a part to play, and that no rule of ours may leave out.
        self.insisted = self._categorical | {
            n for n, kind in table.declared.items() if kind is NUMBER
        }
        self._text = {self.feature(name, "text") for name in as_names(text)}
        if both := self._text & self._categorical:
            raise LikelierError(f"{listed(sorted(both))} cannot be both text and categorical.")
        #: The columns of free text, named or recognised. ``features`` settles them.
        self.worded: set[str] = set()

    def feature(self, name: str, argument: str) -> str:
        """The table's name for a column that an argument says how to use."""
        own = self.table.find(name, f"which {argument} names")
        if own not in self._candidates:
            raise LikelierError(f"{argument} names {quoted(own)}, which is not among the features.")
        self.insisted.add(own)
        return own

    @property
    def wanted(self) -> dict[str, Wanted]:
        wanted: dict[str, Wanted] = {
            name: TEXT if name in self._categorical or name in self._text else "infer"
            for name in self._candidates
        }
        wanted[self.target] = "stored"
        return wanted | ({self.weights: NUMBER} if self.weights else {})

    def features(
        self, batch: Batch, weights: Floats, least_labels: int = 0
    ) -> tuple[dict[str, ColumnType], list[str]]:
        """The columns to learn from, with their types, and notes on those left out.

        Text is taken for an identifier only on seeing ``least_labels`` rows.
        """
        features: dict[str, ColumnType] = {}
        left_out: dict[str, list[str]] = {"empty": [], "other": []}
        identifiers, self.worded = [], set(self._text)
        # A row that stands for several cases is not told apart by being different, and the user
        # who gives only one column means it.
        single = float(weights.sum()) <= 1.05 * len(weights) or len(weights) >= 1000
        for name in self._candidates:
            kind = batch.types[name]
            if kind.kind not in ("text", "other") and (
                name in self._categorical
                or name in self._text
                or self.table.declared.get(name) is TEXT
            ):
                kind = TEXT
            is_text = kind.kind == "text"
            if is_text and name not in self._categorical and is_prose(batch, name):
                self.worded.add(name)
            excused = (
                name in self.insisted
                or name in self.worded
                or (is_text and len(weights) < least_labels)
            )
            suspect = single and (is_text or len(self._candidates) > 1)
            if kind.kind in left_out:
                left_out[kind.kind].append(name)
            elif not excused and is_identifier(batch, name, kind, suspect):
                identifiers.append(name)
            else:
                features[name] = kind
        causes = {"empty": "no values", "other": "neither numbers, dates nor labels"}
        notes = [
            f"Left out {listed(names)}, holding {causes[k]}."
            for k, names in left_out.items()
            if names
        ]
        numbered = [
            name for name in identifiers if batch.types[name].is_numeric and not is_named_id(name)
        ]
        if found := [name for name in features if name in self.worded - self._text]:
            way = option("categorical", found[:1])
            notes.append(f"Took {listed(found)} for free text. If it holds labels, give {way}.")
        return features, [*notes, *identifier_notes(identifiers, numbered)]


class Outcomes(NamedTuple):
    """The rows of a batch that can be learnt from, with their classes and weights."""

    batch: Batch
    #: Classes as they are spelt in this batch, and the weight of each.
    spellings: list[Label]
    totals: Floats
    codes: Codes
    weights: Floats
    #: Rows that were left out for a blank target.
    unknown: int


def weights_of(batch: Batch, name: str | None) -> Floats:
    if name is None:
        return np.ones(batch.frame.height)
    [weights] = numbers(batch, [name])
    if not (proper := (weights >= 0) & (weights < np.inf)).all():
        row = int(proper.argmin())
        value = "blank" if np.isnan(weights[row]) else figure(weights[row])
        raise LikelierError(
            f"{batch.place(row)}: the weight {quoted(name)} is {value}. It must be 0 or more."
        )
    return weights.copy()


def outcomes(batch: Batch, target: str, weight_column: str | None) -> Outcomes:
    if batch.types[target].kind == "other":
        raise LikelierError(
            f"The target {quoted(target)} holds {batch.frame[target].dtype}, not labels."
        )
    weights = weights_of(batch, weight_column)
    [(codes, labels)] = coded(batch, [target])
    totals = totals_by_class(codes, len(labels), weights)
    named = np.array([not is_blank(label) for label in labels], dtype=np.bool_)
    known = named & (totals > 0)
    spellings = [cast(Label, label) for label, kept in zip(labels, known, strict=True) if kept]
    check_class_count(target, spellings)
    unknown = 0
    if totals[~named].any() or (weight_column and not weights.all()):
        unknown = int(np.count_nonzero(~named[codes]))
        keep = known[codes] & (weights > 0)
        batch, codes, weights = batch.where(keep), codes[keep], weights[keep]
    if not known[: len(spellings)].all():
        recode(codes, (np.cumsum(known) - known).astype(np.uint32), codes)
    return Outcomes(batch, spellings, totals[known], codes, weights, unknown)


def check_class_count(target: str, classes: Sequence[Label]) -> None:
    fractions = sum(isinstance(label, float) and not label.is_integer() for label in classes)
    if len(classes) > limits.CLASSES or fractions > 20:
        raise LikelierError(
            f"The target {quoted(target)} has {len(classes):,} different values, like "
            f"{listed(classes[:3])}. It must hold classes, at most {limits.CLASSES:,}; "
            "cut a quantity into ranges first."
        )


def thin_notes(target: str, totals: Floats) -> list[str]:
    if len(totals) <= 50 or totals.sum() >= 4 * len(totals):
        return []
    return [
        f"{quoted(target)} has {len(totals):,} classes in only {counted(totals.sum(), 'row')}. "
        "If it is a quantity, cut it into ranges first."
    ]


def no_rows(table: Table, target: str) -> LikelierError:
    return LikelierError(
        f"There are no rows with a value of {quoted(target)} in {table.name} to learn from."
    )


def unknown_note(target: str, rows: int) -> list[str]:
    return [f"Left out {counted(rows, 'row')} with a blank {quoted(target)}."] if rows else []


def stated_priors(priors: Any, classes: Sequence[Label]) -> Floats:
    """Priors in the order of the classes, from "uniform", a mapping or a sequence."""
    if isinstance(priors, str) and priors == "uniform":
        return np.full(len(classes), 1 / len(classes))
    if isinstance(priors, Mapping):
        index = LabelIndex(classes)
        by_position = {index.find(label): share for label, share in priors.items()}
        if by_position.keys() != set(range(len(classes))) or len(priors) != len(classes):
            raise LikelierError(
                f"priors names {listed(priors)}, but the classes are {listed(classes)}."
            )
        priors = [by_position[position] for position in range(len(classes))]
    try:
        shares = np.array(list(priors), dtype=np.float64)
    except TypeError, ValueError:
        shares = np.zeros(0)
    if shares.shape != (len(classes),) or not (shares > 0).all() or abs(shares.sum() - 1) > 0.005:
        raise LikelierError(
            f"priors must be 'uniform', or a share above 0 for each of {listed(classes)}, "
            "and the shares must sum to 1."
        )
    return shares / float(shares.sum())


def restates_target(counts: Floats, *, binned: bool) -> bool:
    """Whether a column all but gives the class away, from its counts of classes by values."""
    totals, commonest = counts.sum(axis=1).tolist(), counts.max(axis=0)
    # A value that occurs once is right by default, so it counts as a miss.
    misses = sum(totals) - float(commonest.dot(commonest > 1))
    guessing: float = sum(totals) - max(totals)
    if (
        binned and counts.shape[1] > 8 and misses <= 0.11 * guessing
    ):  # One bin may straddle the line between the classes.
        misses -= float((counts.sum(axis=0) - commonest).max())
    return guessing >= 5 and misses <= 0.01 * guessing


def leak_notes(names: Iterable[str], target: str) -> list[str]:
    return [
        f"{quoted(name)} all but restates {quoted(target)}, so it is a likely leak. If it is not "
        f"known when you decide, leave it out with {option('ignore', [name])}."
        for name in names
    ]


def truth_values(name: str, kind: ColumnType) -> Bins:
    return Bins(name, kind, np.array([0.5]))
