"""A joint distribution over named variables, as a table of probabilities."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from functools import reduce
from operator import mul
from typing import Any

import numpy as np
import polars as pl
from scipy import special

from likelier.core import limits
from likelier.core.arrays import Flags, Floats
from likelier.core.errors import LikelierError
from likelier.core.result import Result
from likelier.core.words import counted, listed, quoted
from likelier.tables.frames import as_frame
from likelier.tables.labels import LabelIndex
from likelier.tables.names import Columns, Named, as_names
from likelier.tables.table import Data, scan

P = "probability"
#: A name; a Polars expression; or a function whose parameters are named after variables.
Quantity = str | pl.Expr | Callable[..., Any]


class Joint(Result):
    """The ``probability`` of each combination of values that can occur.

    An event is given by keywords, each a value, several values, or a test of one; or by a Polars
    expression; or by a function whose parameters are named after the variables.

    Parameters
    ----------
    table
        Any table with a column ``probability`` that adds up to 1. ``joint`` counts one from data.

    Examples
    --------
    >>> dice = Joint.uniform(a=range(1, 7), b=range(1, 7)).derive(total=lambda a, b: a + b)
    >>> round(dice.given(total=10).expectation("a"), 9), dice.independent("a", "b")
    (5.0, True)
    """

    _edges: dict[str, Floats]

    def __init__(self, table: Data) -> None:
        source = scan(table)
        frame, name = source.collect(), source.find(P, "to give the probabilities")
        chances = frame[name].cast(pl.Float64, strict=False)
        if (
            chances.has_nulls()
            or not (chances >= 0).all()
            or not abs(float(chances.sum()) - 1) < 1e-6
        ):
            raise LikelierError(
                "Probabilities must be numbers of 0 or more that add up to 1, and these "
                f"make {chances.sum():.9g}. "
                "For counts or weights there is joint(data, columns, counts=)."
            )
        self._fill(frame.drop(name), chances.to_numpy(), source.notes, {})

    def _fill(
        self,
        values: pl.DataFrame,
        weights: Floats,
        notes: Iterable[str],
        edges: Mapping[str, Floats],
    ) -> None:
        if P in values.columns or not values.width:
            raise LikelierError(
                f"A joint distribution needs a variable, and none may be named {P!r}."
            )
        every = pl.nth(range(values.width))
        table = values.with_columns(pl.Series(P, weights)).filter(pl.col(P) > 0)
        table = (
            table.group_by(every, maintain_order=True).agg(pl.sum(P)).sort(every, nulls_last=True)
        )
        table = table.with_columns(table[P] / math.fsum(table[P].to_numpy()))
        answer = (
            f"The distribution of {', '.join(values.columns)}, over "
            f"{counted(table.height, 'outcome')}."
        )
        own = {name: ends for name, ends in edges.items() if name in values.columns}
        vars(self).update(answer=answer, table=table, notes=tuple(notes), _edges=own)

    @classmethod
    def weighted(
        cls,
        values: pl.DataFrame,
        weights: Floats,
        notes: Iterable[str] = (),
        edges: Mapping[str, Floats] | None = None,
    ) -> Joint:
        """From rows in proportion to weights. A variable with ``edges`` stands for its bin."""
        own = cls.__new__(cls)
        own._fill(values, weights, notes, edges or {})
        return own

    @classmethod
    def of(cls, **variables: Mapping[Any, float]) -> Joint:
        """Independent variables, each from its values' probabilities."""
        if not variables or not all(isinstance(own, Mapping) for own in variables.values()):
            raise LikelierError(
                "Give each variable a dict of probabilities, like sick={True: 0.01, False: 0.99}."
            )
        return reduce(
            mul, (cls({name: list(own), P: list(own.values())}) for name, own in variables.items())
        )

    @classmethod
    def uniform(cls, **variables: Iterable[Any]) -> Joint:
        """Independent variables, each with equally likely values."""
        frames = [as_frame({name: values}) for name, values in variables.items()]
        if not frames or not all(own.height for own in frames):
            raise LikelierError("Give each variable its values, like die=range(1, 7).")
        return reduce(mul, (cls.weighted(own, np.ones(own.height)) for own in frames))

    @property
    def columns(self) -> list[str]:
        return self.table.columns[:-1]

    @property
    def _chances(self) -> Floats:
        return self.table[P].to_numpy()

    def _names(self, *named: Named) -> list[str]:
        find = Columns("this distribution", self.columns).find
        return list(dict.fromkeys(find(name) for own in named for name in as_names(own)))

    def _frame(self, names: Iterable[str]) -> pl.DataFrame:
        return pl.DataFrame([self.table[name] for name in names])

    def _like(self, values: pl.DataFrame, weights: Floats) -> Joint:
        return self.weighted(values, weights, self.notes, self._edges)

    def __mul__(self, other: Joint) -> Joint:
        """The two together, independent of each other."""
        if shared := set(self.columns) & set(other.columns):
            raise LikelierError(f"Both distributions have {listed(shared)}.")
        if self.table.height * other.table.height > limits.TABLE_CELLS:
            raise LikelierError(
                f"Together they have over {limits.TABLE_CELLS:,} outcomes, the limit."
            )
        both = self.table.drop(P).join(
            other.table.drop(P), how="cross", maintain_order="left_right"
        )
        return self.weighted(
            both, np.outer(self._chances, other._chances).ravel(), (), self._edges | other._edges
        )

    def then(self, name: str, given: Named, chances: Mapping[Any, Mapping[Any, float]]) -> Joint:
        """Add a variable, from its probabilities for each value, or tuple of values, of those ``given``.

        Examples
        --------
        >>> test = {True: {"+": 0.9, "-": 0.1}, False: {"+": 0.1, "-": 0.9}}
        >>> model = Joint.of(sick={True: 0.1, False: 0.9}).then("test", "sick", test)
        >>> round(model.given(test="+").probability(sick=True), 9)
        0.5
        """
        parts, weights = [], []
        for key, rows in self.table.partition_by(self._names(given), as_dict=True).items():
            if (own := chances.get(key, chances.get(key[0]) if len(key) == 1 else None)) is None:
                raise LikelierError(
                    f"There are no probabilities of {quoted(name)} for {listed(key)}."
                )
            both = self.weighted(rows.drop(P), rows[P].to_numpy()) * self.of(**{name: own})
            parts.append(both.table.drop(P))
            weights.append(both._chances * float(rows[P].sum()))
        return self._like(pl.concat(parts, how="vertical_relaxed"), np.concatenate(weights))

    def _evaluated(self, quantity: Quantity) -> pl.Series:
        if isinstance(quantity, str):
            return self.table[self._names(quantity)[0]]
        if isinstance(quantity, pl.Expr):
            try:
                return self.table.with_columns(quantity.alias(P))[P]
            except pl.exceptions.PolarsError as error:
                raise LikelierError(
                    f"The expression fails: {str(error).splitlines()[0]}"
                ) from error
        if not callable(quantity):
            raise LikelierError(
                f"Give a variable's name, a Polars expression or a function, not {quoted(quantity)}."
            )
        rows = self._frame(self._names(list(inspect.signature(quantity).parameters))).rows()
        return as_frame({"": [quantity(*row) for row in rows]}).to_series()

    def derive(self, **quantities: Quantity) -> Joint:
        """Add variables that are functions of the others."""
        own = self
        for name, quantity in quantities.items():
            if name in own.columns:
                raise LikelierError(f"There is already a variable {quoted(name)}.")
            values = own._evaluated(quantity).alias(name)
            if values.dtype.is_float():  # So that 0.1 + 0.2 and 0.3 are one value.
                values = values.round_sig_figs(14)
            own = own._like(own.table.drop(P).with_columns(values), own._chances)
        return own

    def _holds(self, name: str, wanted: Any) -> Flags:
        column = self.table[name]
        distinct = column.unique()
        if callable(wanted):
            return column.is_in(
                distinct.filter([bool(wanted(own)) for own in distinct]).implode()
            ).to_numpy()
        values = (
            [wanted]
            if isinstance(wanted, str) or not isinstance(wanted, Iterable)
            else list(wanted)
        )
        if isinstance(wanted, tuple) and None in wanted and column.dtype.is_numeric():
            raise LikelierError(f"For a range, give a test, as in {name}=lambda value: value <= 5.")
        if name in self._edges:
            ends = self._edges[name]
            inside = [own for own in values if ends[0] <= own <= ends[-1]]
            return np.isin(
                np.searchsorted(ends[1:-1], column, "right"),
                np.searchsorted(ends[1:-1], inside, "right"),
            )
        index = LabelIndex(distinct.to_list())
        # Each of these keys also matches its number.
        twins: dict[Any, list[Any]] = {True: [True, 1], False: [False, 0]}
        if column.dtype == pl.Boolean:
            twins |= {"yes": [True], "no": [False]}
        for own in values:
            unknown = (
                isinstance(own, str) and not any(map(str.isdigit, own)) and index.find(own) is None
            )
            if unknown and (near := get_close_matches(own, list(index.exact)[:5000], 1, 0.85)):
                raise LikelierError(
                    f"{quoted(own)} is never in {quoted(name)}. Did you mean {quoted(near[0])}?"
                )
        found = [index.find(spelt) for own in values for spelt in twins.get(own, [own])]
        return column.is_in(
            distinct[[own for own in found if own is not None]].implode(), nulls_equal=True
        ).to_numpy()

    def _event(self, events: Iterable[Any], values: Mapping[str, Any]) -> Flags:
        holds, named = np.ones(self.table.height, dtype=np.bool_), list(values.items())
        for event in events:
            if isinstance(event, Mapping):
                named += event.items()
            elif (column := self._evaluated(event)).dtype == pl.Boolean:
                holds &= column.fill_null(False).to_numpy()
            else:
                raise LikelierError(
                    f"An event is true or false, but this one gives {column.dtype}."
                )
        for name, wanted in named:
            holds &= self._holds(self._names(name)[0], wanted)
        return holds

    def probability(self, /, *events: Any, **values: Any) -> float:
        """Of all these events together."""
        return min(math.fsum(self._chances[self._event(events, values)]), 1.0)

    def given(self, /, *events: Any, **values: Any) -> Joint:
        """The distribution once these events are known to hold: Bayes' rule."""
        if not (holds := self._event(events, values)).any():
            seen = "".join(
                f" {name} takes {listed(self.table[name].unique().sort())}."
                for name in self._names(values)
            )
            raise LikelierError(f"That has probability 0, so nothing can be given it.{seen}")
        return self._like(self.table.drop(P), self._chances * holds)

    def marginal(self, *columns: Named) -> Joint:
        return self._like(self._frame(self._names(*columns)), self._chances)

    def _margin(self, names: list[str]) -> Floats:
        """For each outcome, the probability of its values of these variables."""
        if not names:
            return np.ones(self.table.height)
        return (
            self.table.select(pl.sum(P).over([pl.nth(self.columns.index(name)) for name in names]))
            .to_series()
            .to_numpy()
        )

    def conditional(self, of: Named, given: Named) -> pl.DataFrame:
        """The probabilities of some variables, for each value of others."""
        own = self.marginal(given, of)
        return own.table.with_columns(pl.Series(P, own._chances / own._margin(self._names(given))))

    def density(self, /, **values: float) -> float:
        """The probability of these values' bins, over the bins' widths."""
        volume = 1.0
        for name, value in values.items():
            if (ends := self._edges.get(self._names(name)[0])) is None:
                raise LikelierError(
                    f"{quoted(name)} has no bins, and so no density. Give joint some bins."
                )
            volume *= np.diff(ends)[np.searchsorted(ends[1:-1], value, "right")]
        return self.probability(values) / float(volume)

    def _numbers(self, quantity: Quantity | None) -> Floats:
        if quantity is None and len(self.columns) > 1:
            raise LikelierError(f"Name one of {listed(self.columns, 'or')}.")
        column = self._evaluated(self.columns[0] if quantity is None else quantity)
        if not (column.dtype.is_numeric() or column.dtype == pl.Boolean) or column.has_nulls():
            raise LikelierError(f"{quoted(column.name or 'The quantity')} is not always a number.")
        return column.cast(pl.Float64).to_numpy()

    def expectation(self, quantity: Quantity | None = None) -> float:
        return math.fsum(self._numbers(quantity) * self._chances)

    def covariance(self, x: Quantity, y: Quantity) -> float:
        left, right = (own - math.fsum(own * self._chances) for own in map(self._numbers, (x, y)))
        return math.fsum(left * right * self._chances)

    def variance(self, quantity: Quantity | None = None) -> float:
        values = self._numbers(quantity)
        return math.fsum((values - math.fsum(values * self._chances)) ** 2 * self._chances)

    def correlation(self, x: Quantity, y: Quantity) -> float:
        if not all(np.ptp(self._numbers(own)) for own in (x, y)):
            raise LikelierError("A correlation is undefined where one of the two is constant.")
        return self.covariance(x, y) / math.sqrt(self.variance(x) * self.variance(y))

    def _lifts(self, x: Named, y: Named, given: Named) -> tuple[Floats, Floats]:
        """Each outcome's probability, and what independence would make it."""
        own = self.marginal(x, y, given)
        left, right, both = (own._margin(self._names(*names, given)) for names in ([x], [y], []))
        return own._chances, left * right / both

    def independent(self, x: Named, y: Named, given: Named = None) -> bool:
        """Exactly, but for rounding. For a sample of data, ``independence`` is the test."""
        seen, product = self._lifts(x, y, given)
        return bool((np.abs(seen / product - 1) < 1e-9).all())

    def mutual_information(self, x: Named, y: Named, given: Named = None) -> float:
        """In nats."""
        return max(math.fsum(special.rel_entr(*self._lifts(x, y, given))), 0.0)

    def entropy(self, *columns: Named) -> float:
        """In nats."""
        return math.fsum(special.entr(self.marginal(*columns or self.columns)._chances))

    def shown_tables(self) -> list[pl.DataFrame]:
        return [self.binned if self._edges else self.table]

    @property
    def binned(self) -> pl.DataFrame:
        """The table with each bin's ``<name>_low`` and ``<name>_high``, and the ``density``."""
        table, density = self.table, self._chances
        for name, ends in self._edges.items():
            bins = np.searchsorted(ends[1:-1], table[name], "right")
            table = table.with_columns(
                pl.Series(f"{name}_low", ends[bins]), pl.Series(f"{name}_high", ends[bins + 1])
            )
            density = density / np.diff(ends)[bins]
        return table.with_columns(density=density)
