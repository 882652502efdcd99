"""Which likelihood naive Bayes gives each column, from the user's arguments and the column's type."""

from collections.abc import Mapping, Sequence

import numpy as np

from likelier.classify.features import ABOVE_ZERO, Bins, Categories, Feature, Measure, Words
from likelier.classify.tally import Likelihood
from likelier.classify.training import Roles, truth_values
from likelier.core.arrays import Floats
from likelier.core.errors import LikelierError, check_choice, check_whole, option
from likelier.core.words import listed, quoted
from likelier.summaries.bins import find_edges
from likelier.summaries.sample import sample_rows
from likelier.tables.batch import Batch
from likelier.tables.columns import numbers
from likelier.tables.names import as_names, fold
from likelier.tables.types import TEXT, ColumnType

_KINDS = ("gaussian", "binned", "bernoulli", "multinomial")
_EDGE_ROWS = 200_000
#: In a joint group, whole numbers with so few values are categories, and others are binned.
_FEW_VALUES = 20


class Specification:
    def __init__(
        self,
        roles: Roles,
        numeric: str | Mapping[str, str],
        bins: int | Mapping[str, Sequence[float]],
        joint: Sequence[str] | Sequence[Sequence[str]] | bool | None,
        seed: int,
    ) -> None:
        check_whole("seed", seed, 0)
        self._roles, self._seed = roles, seed
        self._notes: list[str] = []
        by_column = numeric if isinstance(numeric, Mapping) else {}
        self._usual = "gaussian" if isinstance(numeric, Mapping) else numeric
        self._kinds = {roles.feature(name, "numeric"): kind for name, kind in by_column.items()}
        for kind in self._usual, *self._kinds.values():
            check_choice("numeric", kind, _KINDS)
        given = bins if isinstance(bins, Mapping) else {}
        self._bins = 10 if isinstance(bins, Mapping) else bins
        check_whole("bins", self._bins, 2)
        self._edges = {
            roles.feature(name, "bins"): _checked(name, own) for name, own in given.items()
        }
        self._kinds = dict.fromkeys(self._edges, "binned") | self._kinds
        self._all_joint = joint is True or (isinstance(joint, str) and joint == "all")
        self._groups = [
            [roles.feature(name, "joint") for name in group]
            for group in ([] if self._all_joint else _groups(joint))
        ]
        members = [name for group in self._groups for name in group]
        if len(set(members)) < len(members):
            raise LikelierError("joint names a column twice. A column can be in only one group.")

    def likelihoods(
        self, types: dict[str, ColumnType], first: Batch
    ) -> tuple[list[Likelihood], list[str]]:
        """The likelihoods of the columns, and notes."""
        dates = [
            n for n, kind in types.items() if kind.kind == "date" and self._kind(n) != "binned"
        ]
        types = {name: kind for name, kind in types.items() if name not in dates}
        groups = (
            [[name for name in types if name not in self._roles.worded]]
            if self._all_joint
            else [[n for n in g if n in types] for g in self._groups]
        )
        grouped = {name for group in groups for name in group}
        features = {n: self._feature(n, kind, n in grouped, first) for n, kind in types.items()}
        uncut = [name for name, feature in features.items() if feature is None]
        cut = {
            name: Bins(name, types[name], edges) for name, edges in self._found_edges(uncut).items()
        }
        likelihoods = []
        for names in [*([name] for name in types if name not in grouped), *filter(None, groups)]:
            own = [features[name] or cut[name] for name in names]
            if isinstance(own[0], Words):
                likelihoods.append(Likelihood("words", own))
            elif not isinstance(own[0], Measure):
                suspect = (
                    len(own) == 1
                    and isinstance(own[0], Categories)
                    and names[0] not in self._roles.insisted
                )
                likelihoods.append(Likelihood("table", own, suspect))
            else:
                likelihoods.append(
                    Likelihood(
                        "gaussian" if self._kind(names[0]) == "gaussian" else "multinomial", own
                    )
                )
        notes = (
            [
                f"Left out the dates in {listed(dates)}, since new cases lie beyond any bell curve over "
                f"past ones. {option('numeric', {dates[0]: 'binned'})} uses them by period."
            ]
            if dates
            else []
        )
        return likelihoods, [*notes, *self._notes]

    def _kind(self, name: str) -> str:
        return self._kinds.get(name, self._usual)

    def _feature(self, name: str, kind: ColumnType, joint: bool, first: Batch) -> Feature | None:
        """None for a column whose edges are yet to be found."""
        if name in self._roles.worded:
            if joint or self._kinds.get(name) in ("gaussian", "binned"):
                raise LikelierError(
                    f"{quoted(name)} is free text: multinomial or bernoulli, and in no joint group."
                )
            return Words(name, TEXT, distinct=self._kind(name) == "bernoulli")
        if kind.kind == "text":
            if name in self._kinds:
                raise LikelierError(
                    f"{quoted(name)} holds text, so it cannot be {self._kinds[name]}."
                )
            return Categories(name, kind, [])
        wish = self._kind(name)
        if kind.kind == "boolean" and name not in self._kinds:
            return truth_values(name, kind)
        if wish == "bernoulli":
            return Bins(name, kind, np.array([ABOVE_ZERO]))
        if wish != "binned" and not joint:
            return Measure(name, kind)
        if name in self._edges:
            return Bins(name, kind, self._edges[name])
        if wish != "binned" and first.frame.get_column(name).n_unique() <= _FEW_VALUES:
            return Categories(name, TEXT, [])
        return None

    def _found_edges(self, names: list[str]) -> dict[str, Floats]:
        if not names:
            return {}
        roles = self._roles
        needed = {*names, roles.weights}
        wanted = {name: own for name, own in roles.wanted.items() if name in needed}
        sample, rows = sample_rows(roles.table, wanted, _EDGE_ROWS, self._seed)
        if rows > _EDGE_ROWS:
            self._notes = [
                f"Counted all {rows:,} rows, in bins that were cut on a random {_EDGE_ROWS:,} of them "
                f"(seed {self._seed})."
            ]
        weights = np.ones(sample.frame.height)
        if roles.weights:
            weights = np.fmax(numbers(sample, [roles.weights])[0], 0)
        return {
            name: find_edges(
                values[weights > 0], weights[weights > 0], self._bins, weighted=bool(roles.weights)
            )
            for name, values in zip(names, numbers(sample, names), strict=True)
        }


def _groups(joint: Sequence[str] | Sequence[Sequence[str]] | bool | None) -> list[list[str]]:
    if joint is None or isinstance(joint, bool):
        return []
    if all(isinstance(member, str) for member in joint):
        return [as_names(joint)]  # type: ignore[arg-type]
    return [as_names(group) for group in joint]


def _checked(name: str, edges: Sequence[float]) -> Floats:
    try:
        array = np.array(edges, dtype=np.float64)
    except TypeError, ValueError:
        array = np.array(np.nan)
    if array.ndim != 1 or not np.isfinite(array).all() or (np.diff(array) <= 0).any():
        raise LikelierError(
            f"The edges of {quoted(name)} must be a list of rising, finite numbers."
        )
    return array


def aligned(ours: Sequence[Likelihood], theirs: Sequence[Likelihood]) -> list[int]:
    """Where another model holds each of our likelihoods, which must all be alike."""

    def key(likelihood: Likelihood) -> str:
        return " & ".join(map(fold, likelihood.names))

    positions = {key(likelihood): position for position, likelihood in enumerate(theirs)}
    if odd := positions.keys() ^ set(map(key, ours)):
        raise LikelierError(
            f"The models cannot be combined: only one of them has {listed(sorted(odd))}. "
            "Fit both on the same columns, or use update."
        )
    for likelihood in ours:
        other = theirs[positions[key(likelihood)]]
        for own, twin in zip(likelihood.features, other.features, strict=True):
            counting = isinstance(own, Words) and own.distinct != getattr(twin, "distinct", None)
            if likelihood.kind != other.kind or type(own) is not type(twin) or counting:
                cause = "is modelled in two ways. Fit both with the same settings"
            elif (
                isinstance(own, Bins)
                and isinstance(twin, Bins)
                and not np.array_equal(own.edges, twin.edges)
            ):
                cause = "is cut at other edges. Fit the second with bins=first.edges"
            else:
                continue
            raise LikelierError(
                f"The models cannot be combined: {quoted(own.name)} {cause}, or use update."
            )
    return [positions[key(likelihood)] for likelihood in ours]
